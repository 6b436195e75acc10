"""How each attribute, metadata kind and header field bears on a check. What is not listed must match."""
