"""A hash-consed DAG of bit-vector and IEEE operations that normalises as it is built.

A Boolean is a bit-vector of width 1. A float term has one NaN, with no sign or payload: the semantics keeps those.
"""

from llfp.terms import bits as bits  # first, since `Term`'s operators need it
