"""Proofs of loops that do not run in step: each iteration of the target stands for some number of the source's."""
