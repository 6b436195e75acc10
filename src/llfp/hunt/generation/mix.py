"""How often each construct is written, by what the functions are for."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from llfp.ieee.formats import BFLOAT, DOUBLE, FLOAT, HALF, QUAD, X87, Format

_FORMATS = {HALF: 12, FLOAT: 50, DOUBLE: 30, BFLOAT: 3, X87: 2, QUAD: 3}

_SHARES = {
    # The share of functions that have each trait.
    "value flags": 0.6, "rewrite flags": 0.1, "classes": 0.25, "assumptions": 0.05, "vector": 0.06, "strict": 0.04,
    "denormal mode": 0.05, "constant": 0.03, "undef": 0.04, "second use": 0.02, "array loop": 0.0, "lanes": 0.0,
    "from integers": 0.04,
    "more operations": 0,  # at most so many, on top of the one to four of a fold
    # The weight of each family of operations.
    "arithmetic": 24, "sign": 18, "select": 12, "extremum": 6, "rounding": 3, "scaling": 4, "fused": 2, "root": 2,
    "elementary": 5, "library": 2, "resize": 6, "integer": 5, "bits": 3, "shuffle": 1.5, "other": 1, "branch": 0.7,
    "loop": 0.1, "memory": 0.1,
}  # fmt: skip
_BY_PASS: dict[str, dict[str, float]] = {
    # Most passes leave straight arithmetic as it is.
    "simplifycfg|jump-thr|correlated|sccp|gvn|cse|sink|specul|constraint|default<": {
        "branch": 14, "assumptions": 0.15, "more operations": 2,
    },
    "loop|licm|indvars|unswitch|default<": {"loop": 25, "more operations": 2},
    "loop-(vectorize|idiom|unroll|distribute|versioning|load)|licm": {"array loop": 0.5},
    "default<O[23s]": {"loop": 4, "array loop": 0.02, "lanes": 0.05},
    "slp-vectorizer|load-store-vectorizer": {"lanes": 0.9, "vector": 0.0},
    "vector-combine|scalariz|expand-reductions": {"vector": 0.7, "shuffle": 50, "more operations": 2},
    "sroa|mem2reg|gvn|cse|dse|memcpyopt": {"memory": 10},
    "reassociate": {"rewrite flags": 0.7, "arithmetic": 90, "more operations": 2},
    "float2int": {"from integers": 0.9, "arithmetic": 150, "more operations": 1},
    "attributor|function-attrs|sccp|instsimplify": {"classes": 0.6},
    "libcalls": {"elementary": 40, "library": 20},
}  # fmt: skip
_FOR_BACK_ENDS: dict[str, float] = {
    # The model must fix the outcome of a run.
    "undef": 0, "elementary": 0, "library": 0, "assumptions": 0, "constant": 0, "rewrite flags": 0.1,
    "value flags": 0.35, "classes": 0.1, "vector": 0.3, "strict": 0.15, "denormal mode": 0.03, "fused": 5, "integer": 9,
    "resize": 8, "bits": 5, "extremum": 9, "rounding": 5, "shuffle": 6, "branch": 2, "loop": 0.5, "memory": 0.5,
    "more operations": 3,
}  # fmt: skip


class Mix(NamedTuple):
    shares: dict[str, float]
    formats: dict[Format, int]
    """With their weights."""
    is_run: bool = False
    """Whether the functions are compiled and run, so that each must end and have an outcome that the model fixes."""


def mix_for(passes: str = "", backend: bool = False, formats: Sequence[Format] = ()) -> Mix:
    shares = dict(_SHARES)
    for pattern, changes in _BY_PASS.items():
        if re.search(pattern, passes):
            shares |= changes
    chosen = formats or ((HALF, FLOAT, DOUBLE, QUAD) if backend else _FORMATS)
    return Mix(shares | _FOR_BACK_ENDS if backend else shares, {each: _FORMATS[each] for each in chosen}, backend)
