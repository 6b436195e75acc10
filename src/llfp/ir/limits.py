"""Bounds on input, well above real use. Past them the reader refuses at once."""

FILE_BYTES = 1 << 30
NESTING = 100
INTEGER_WIDTH = 1 << 16
VECTOR_LENGTH = 1 << 16
TYPE_PARTS = 1 << 20
"""The size of a type with its named structs written out, which a few lines can make exponential."""
LITERAL_LENGTH = 20_000
"""Characters in a number: enough for the widest integer, and for any `fp128` in exact decimal."""
