"""Carrying a proof over to arguments that are undef."""
