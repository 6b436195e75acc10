"""A function under test, and what is seen of one run of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from llfp.backend.conformance.platforms import Platform
from llfp.ieee.formats import Format
from llfp.ieee.rounding import DOWNWARD, NEAREST, TOWARD_ZERO, UPWARD
from llfp.ir import print_value
from llfp.ir.model import Scalar
from llfp.ir.types import FloatType, IntType

Number = IntType | FloatType
Row = tuple[int, ...]
"""The stored bits of each parameter."""

C_MODES = (NEAREST, UPWARD, DOWNWARD, TOWARD_ZERO)


class InputCase(NamedTuple):
    row: Row
    mode: int


class Observed(NamedTuple):
    bits: tuple[int, ...]
    flags: frozenset[str]
    failure: str = ""
    """How the program died instead."""
    excused: tuple[int, ...] = ()
    """The places of the results that a licence covers."""


@dataclass(frozen=True)
class Subject:
    """A function of numbers that returns a number, or a struct of them."""

    name: str
    variant: str
    """What tells it from the other forms of its operation."""
    text: str
    """Its definition, and all that this refers to."""
    parameters: tuple[Number, ...]
    results: tuple[Number, ...]
    labels: tuple[str, ...] = ()
    """What to call each parameter and then each result, if not by place alone."""
    modes: tuple[int, ...] = C_MODES
    keeps_flags: bool = True
    """Whether its flags are promised at all."""
    adds_no_flags: bool = True
    """False if some of its operations ignore exceptions."""
    open_flags: frozenset[str] = frozenset()
    """Those on which LangRef is silent."""
    approximate: bool = False
    """Whether it is a library function that promises no accuracy."""
    commuting: int = 0
    """How many leading operands a compiler may exchange, which changes only which NaN comes out."""
    variables: tuple[str, ...] = ()
    """The globals that must be put back before each case."""
    shown: str = ""
    """The function that a report is about, if this one only adapts it."""
    steps: int = field(default=1, compare=False)
    """About how many instructions one case executes."""
    runs_whole: bool = True
    """Whether one symbolic execution serves all cases. A loop whose trip count depends on an argument prevents that."""
    platform: Platform | None = None
    """What a user's function was adapted for. Cases are aimed at its comparisons and constants."""
    is_rewritable: bool = False
    """Whether a flag, an attribute or `!fpmath` lets a compiler change its roundings."""
    implied_flags: frozenset[str] = frozenset()
    """The fast-math flags that its attributes stand for."""
    flush_bits: int = 0
    """To be set in MXCSR or FPCR while it runs."""
    flushing: frozenset[Format] = frozenset()
    """The formats for which it declares a flushing mode."""
    unmatched: frozenset[Format] = frozenset()
    """Those of them for which the processor cannot be put in that mode."""

    @property
    def return_type(self) -> str:
        return return_type(self.results)

    def call(self, arguments: Sequence[str]) -> str:
        """A call whose results are `%r0`, `%r1` and so on."""
        given = ", ".join(f"{type_} {each}" for type_, each in zip(self.parameters, arguments, strict=True))
        call = f"call {self.return_type} @{self.name}({given}) strictfp"
        if len(self.results) == 1:
            return f"  %r0 = {call}\n"
        fields = (f"  %r{at} = extractvalue {self.return_type} %r, {at}\n" for at in range(len(self.results)))
        return f"  %r = {call}\n" + "".join(fields)

    def literals(self, row: Row) -> list[str]:
        return [print_value(Scalar(type_, bits)) for type_, bits in zip(self.parameters, row, strict=True)]


def return_type(results: Sequence[Number]) -> str:
    return str(results[0]) if len(results) == 1 else "{ " + ", ".join(map(str, results)) + " }"


def stored_width(type_: Number) -> int:
    return type_.width if isinstance(type_, IntType) else type_.format.stored_width
