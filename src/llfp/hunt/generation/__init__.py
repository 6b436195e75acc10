"""Small random functions of floating point, as text."""
