"""Floating-point operations, and the flags, NaN rules and exceptions around them."""
