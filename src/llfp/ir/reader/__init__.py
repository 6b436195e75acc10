"""The parser. Each layer extends the one before: tokens, types, values, attributes, instructions, bodies."""
