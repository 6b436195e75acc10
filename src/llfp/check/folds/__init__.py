"""General proofs for review: conditions on arguments, every format, preconditions and Markdown."""

ASSUMES = '"llfp-assume"'
"""The function attribute that states a condition on the arguments."""
