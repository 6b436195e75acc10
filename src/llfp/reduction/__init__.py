"""Shrinking a refuted pair for a bug report."""
