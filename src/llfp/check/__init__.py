"""Refinement: pairing functions, deciding each pair, and explaining the verdict. `api` is the way in."""
