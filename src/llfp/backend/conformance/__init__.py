"""Compiling operations for a target, running them, and comparing bits and flags with the model."""
