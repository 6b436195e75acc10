"""Unoptimized code in SSA form, which is how the checks see it."""
