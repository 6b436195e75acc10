"""The passes other than `simplify`."""
