"""Counterexamples, their causes, and advice."""
