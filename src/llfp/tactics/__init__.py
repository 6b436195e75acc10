"""Guesses for the kernel to check. A bad one costs time, never a verdict."""
