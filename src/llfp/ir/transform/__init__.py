"""Changing, copying and extracting IR."""
