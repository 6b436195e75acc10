"""Deciding formulas: whether one has a model, and whether the source has choices that make one valid."""
