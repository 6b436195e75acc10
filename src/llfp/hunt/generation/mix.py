"""How often each construct is written, by what the functions are for."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from llfp.ieee.formats import BFLOAT, DOUBLE, FLOAT, HALF, QUAD, X87, Format

_FORMATS = {HALF: 12, FLOAT: 50, DOUBLE: 30, BFLOAT: 3, X87: 2, QUAD: 3}

_SHARES = {
    # The share of functions that have each trait.
    "value flags": 0.6, "rewrite flags": 0.06, "classes": 0.25, "assumptions": 0.05, "vector": 0.06, "strict": 0.04,
    "denormal mode": 0.05, "constant": 0.06, "undef": 0.04, "second use": 0.02, "array loop": 0.0, "lanes": 0.0,
    "from integers": 0.04, "libm": 0.3, "errno": 0.25, "unused": 0.0,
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
    "loop-(vectorize|idiom|unroll|distribute|versioning|load)|licm": {"array loop": 0.5, "rewrite flags": 0.3},
    "default<O[23s]": {"rewrite flags": 0.15, "loop": 4, "array loop": 0.02, "lanes": 0.05},
    "slp-vectorizer|load-store-vectorizer": {"lanes": 0.9, "vector": 0.0, "rewrite flags": 0.2},
    "vector-combine|scalariz|expand-reductions": {"vector": 0.7, "shuffle": 50, "more operations": 2},
    "sroa|mem2reg|gvn|cse|dse|memcpyopt": {"memory": 10},
    "reassociate": {"rewrite flags": 0.7, "arithmetic": 90, "more operations": 2},
    "float2int": {"from integers": 0.9, "arithmetic": 150, "more operations": 1},
    "attributor|function-attrs|sccp|instsimplify": {"classes": 0.6},
    "libcalls": {"elementary": 60, "library": 20, "root": 25, "libm": 1, "errno": 0.9},
    "shrinkwrap|adce|bdce": {"unused": 0.7},
    "aggressive-instcombine": {"root": 12, "integer": 15, "libm": 0.7, "errno": 0.7},
}  # fmt: skip
_WITH_COSTS = re.compile(r"vectorize|vector-combine|partially-inline|aggressive-instcombine|default<O[23sz]")
"""These do little or nothing without a processor."""
_X86 = 'target triple = "x86_64-unknown-linux-gnu"'
_FOR_BACK_ENDS: dict[str, float] = {
    # The model must fix the outcome of a run.
    "undef": 0, "elementary": 0, "library": 0, "assumptions": 0, "constant": 0, "rewrite flags": 0.1,
    "value flags": 0.35, "classes": 0.1, "vector": 0.3, "strict": 0.15, "denormal mode": 0.03, "fused": 5, "integer": 9,
    "resize": 8, "bits": 5, "extremum": 9, "rounding": 5, "shuffle": 6, "branch": 2, "loop": 0.5, "memory": 0.5,
    "more operations": 3, "libm": 0,
}  # fmt: skip


class Mix(NamedTuple):
    shares: dict[str, float]
    formats: dict[Format, int]
    """With their weights."""
    is_run: bool = False
    """Whether the functions are compiled and run, so that each must end and have an outcome that the model fixes."""
    target: str = ""
    """The line that gives a triple, if they need one."""


def mix_for(passes: str = "", backend: bool = False, formats: Sequence[Format] = ()) -> Mix:
    """`passes` has the pipeline and any other arguments of opt."""
    shares = dict(_SHARES)
    for pattern, changes in _BY_PASS.items():
        if re.search(pattern, passes):
            shares |= changes
    chosen = formats or ((HALF, FLOAT, DOUBLE, QUAD) if backend else _FORMATS)
    weights = {each: _FORMATS[each] for each in chosen}
    if backend:
        return Mix(shares | _FOR_BACK_ENDS, weights, is_run=True)
    return Mix(shares, weights, target=_X86 if _WITH_COSTS.search(passes) and "-mtriple" not in passes else "")
