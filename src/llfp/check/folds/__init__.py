"""General proofs for review: conditions on arguments, every format, preconditions and Markdown."""
