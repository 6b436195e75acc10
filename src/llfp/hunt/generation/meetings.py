"""Every pair of the common operations, one feeding the other, with one flag on one of them.

A fold of two operations easily gives one of them the other's flag. Chance seldom writes such a pair with no constant
and no other flag in the way, so they are listed.
"""

from collections.abc import Sequence
from functools import cache
from itertools import product
from random import Random

from llfp.hunt.generation.expressions import Expressions
from llfp.hunt.generation.mix import Mix
from llfp.hunt.generation.writer import Operand
from llfp.hunt.units import Unit
from llfp.ir.types import FloatType, Type, scalar_of

_OPERATIONS = (
    "fneg", "fabs", "copysign", "fadd", "fsub", "fmul", "fdiv", "select", "minnum", "maximum", "sqrt", "fpext",
    "fptrunc", "ldexp", "fma",
)  # fmt: skip
_LEFT_OUT = ("strict", "classes", "undef", "constant", "from integers", "rewrite flags", "libm")

_Meeting = tuple[str, str, str, int]
"""The outer operation, the inner one, the flag, and the depth of the one that has it."""


@cache
def _meetings(seed: int) -> list[_Meeting]:
    listed = list(product(_OPERATIONS, _OPERATIONS, ("nnan", "ninf", "nsz"), (1, 2)))
    Random(seed).shuffle(listed)
    return listed


class _Pair(Expressions):
    def __init__(self, random: Random, mix: Mix, meeting: _Meeting, is_general: bool) -> None:
        super().__init__(random, mix._replace(shares=mix.shares | dict.fromkeys(_LEFT_OUT, 0)))
        self._meeting, self._is_general, self._depth = meeting, is_general, 0

    def _float(self, type_: Type, size: int) -> str:
        name = self._meeting[0] if self._depth == 0 else self._meeting[1]
        self._depth += 1
        found = self.rules[name](type_, size) if name in self.rules else self._applied(name, type_, size)
        self._depth -= 1
        return found or self.leaf(type_)

    def flags(self, type_: Type) -> str:
        _, _, flag, depth = self._meeting
        return f"{flag} " if depth == self._depth and isinstance(scalar_of(type_), FloatType) else ""

    def leaf(self, type_: Type) -> str:
        return self.parameter(type_) if self._is_general else super().leaf(type_)

    def operands(self, types: Sequence[Type], size: int, constant_rate: float = 0.5) -> list[Operand]:
        return super().operands(types, size, 0 if self._is_general else constant_rate)


def meeting(random: Random, name: str, mix: Mix, seed: int, number: int) -> Unit:
    """The first time through the list all operands are distinct arguments. Later some repeat, or are constants."""
    lap, place = divmod(number, len(listed := _meetings(seed)))
    pair = _Pair(random, mix, listed[place], is_general=lap == 0)
    result = pair.value(pair.type, 2)
    header = f"define {pair.type} @{name}({', '.join(pair.parameters)}) {{"
    return Unit("\n".join([header, *pair.lines, f"  ret {pair.type} {result}", "}"]), pair.declarations, mix.target)
