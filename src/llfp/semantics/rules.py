"""The choice among rival semantics."""

from dataclasses import dataclass, field, fields
from typing import Self

from llfp.errors import InputError
from llfp.ieee.targets import TARGETS

PRACTICE = {
    "rewrite_flags": "outermost",
    "contract": "tangents",
    "constrained_nan": "plain",
    "minnum_snan": "quiet",
    "noop_flush": "optional",
    "memcpy": "integer",
}
"""Where LLVM's passes depart from LangRef on purpose. Each reading only adds to what a source may become."""


def _one_of(summary: str, *choices: str) -> str:
    return field(default=choices[0], metadata={"choices": choices, "help": summary})


@dataclass(frozen=True)
class Rules:
    """One semantics of LLVM IR. The first choice of each field is the default, which is LangRef 22's."""

    nan: str = _one_of(
        "which NaNs an operation may return",
        *("langref", "any", "any-quiet", "passthrough", "preferred", "ieee", *TARGETS),
    )
    nan_bits: str = _one_of("whether two NaN results must have the same bits", "compare", "ignore")
    constrained_nan: str = _one_of("whether a signalling NaN may pass an fpexcept.ignore operation", "quiet", "plain")
    value_flags: str = _one_of("what a violated nnan or ninf yields", "poison", "freeze", "fixed", "strip", "weak")
    input_flush: str = _one_of("whether a flushing mode must flush subnormal operands", "required", "optional")
    afn: str = _one_of("what afn licenses", "approximate", "algebraic")
    rewrite_flags: str = _one_of("which instructions of a rewritten expression need the flag", "all", "outermost")
    langref: str = _one_of("the version of LangRef", "22", "main")
    contract: str = _one_of("whether contract also licenses tan = sin / cos", "fusing", "tangents")
    minnum_snan: str = _one_of("what a target's minnum or maxnum takes a signalling NaN for", "either", "quiet")
    noop_flush: str = _one_of("whether x * 1.0 and its kin must flush a subnormal operand", "required", "optional")
    memcpy: str = _one_of("whether a copy keeps poison in its byte, or may spread it", "bytes", "integer")

    @classmethod
    def practice(cls, **overrides: str) -> Self:
        """The readings that LLVM's own passes follow on purpose, but for `overrides`."""
        return cls(**PRACTICE | overrides)

    def __post_init__(self) -> None:
        for each in fields(self):
            value, choices = getattr(self, each.name), each.metadata["choices"]
            if value not in choices:
                raise InputError(f"{each.name} must be one of {', '.join(choices)}, not {value!r}")
