"""Guessing which floats of a simulation are the same number, by computing them for one choice of their leaves."""

import math
import operator
from collections.abc import Callable
from random import Random

from llfp.ieee.arithmetic import as_fraction
from llfp.ir.types import FloatType
from llfp.kernel.simulation.lanes import LEAF, REGROUPED, Expression
from llfp.kernel.simulation.operations import bits_of

_TOLERANCE = 1e-5  # for constants that have been folded
_MEANINGS: dict[str, Callable[..., float]] = {
    "fadd": operator.add, "fsub": operator.sub, "fmul": operator.mul, "fdiv": operator.truediv, "fneg": operator.neg,
    "fabs": abs, "pow": math.pow, "exp": math.exp, "exp2": math.exp2, "sqrt": lambda x: math.sqrt(abs(x)),
    **dict.fromkeys(("fma", "fmuladd"), lambda a, b, c: a * b + c),
    **dict.fromkeys(("phi", "fpext", "fptrunc", "sitofp", "uitofp", REGROUPED), float),
    **dict.fromkeys(("maxnum", "maximum"), max),
    **dict.fromkeys(("minnum", "minimum"), min),
}  # fmt: skip


class Fingerprints:
    def __init__(self, tests_hold: bool) -> None:
        self._arm = 1 if tests_hold else 2
        self._found: dict[Expression, float] = {}

    def are_alike(self, a: Expression, b: Expression) -> bool:
        return a.type == b.type and math.isclose(self._of(a), self._of(b), rel_tol=_TOLERANCE)

    def _of(self, node: Expression) -> float:
        if node not in self._found:
            try:
                self._found[node] = self._computed(node)
            except (ArithmeticError, ValueError):
                self._found[node] = math.nan
        return self._found[node]

    def _computed(self, node: Expression) -> float:
        if (bits := bits_of(node)) is not None:
            return float(as_fraction(node.type.format, bits)) if isinstance(node.type, FloatType) else bits
        if node.name == "select":
            return self._of(node.args[self._arm])
        values = list(map(self._of, node.args))
        if meaning := _MEANINGS.get(node.name.removeprefix("@")):
            return meaning(*values)
        return Random(node.serial if node.name == LEAF else f"{node.name} {sum(values):.4g}").uniform(1, 2)
