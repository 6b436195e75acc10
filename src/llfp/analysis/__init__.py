"""Analyses that the tools share, and that need the semantics: classes of values, effects, dependences, scheduling."""
