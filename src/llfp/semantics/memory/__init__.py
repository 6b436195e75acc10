"""Objects, their contents, and what attributes promise of them."""
