"""Expressions over the reals: when two are equal, and which flags license the step from one to the other."""
