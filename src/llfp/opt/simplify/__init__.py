"""The pass `simplify`."""
