"""Calls of intrinsics, of library functions, of definitions and of unknown functions."""
