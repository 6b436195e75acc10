"""Rewrite flags: whether a pair that is not bit-exact is licensed, and what precision it loses."""
