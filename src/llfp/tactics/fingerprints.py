"""Guessing which floats of a simulation are the same number, by computing them for one choice of their leaves."""

import math
import operator
from collections.abc import Callable
from random import Random

from llfp.ieee.arithmetic import as_fraction
from llfp.ir.types import FloatType
from llfp.kernel.simulation.lanes import LEAF, REGROUPED, Bit, Expression, Integer
from llfp.kernel.simulation.operations import EQUAL, GREATER, LESS, PREDICATES
from llfp.kernel.simulation.respelling import bits_of, is_finite
from llfp.terms.term import FALSE, TRUE, Term

_TOLERANCE = 1e-5  # for constants that have been folded
_MEANINGS: dict[str, Callable[..., float]] = {
    "fadd": operator.add, "fsub": operator.sub, "fmul": operator.mul, "fdiv": operator.truediv, "fneg": operator.neg,
    "fabs": abs, "pow": math.pow, "exp": math.exp, "exp2": math.exp2, "sqrt": lambda x: math.sqrt(abs(x)),
    **dict.fromkeys(("fma", "fmuladd"), lambda a, b, c: a * b + c),
    **dict.fromkeys(("phi", "fpext", "fptrunc", "sitofp", "uitofp", REGROUPED), float),
    **dict.fromkeys(("maxnum", "maximum"), max),
    **dict.fromkeys(("minnum", "minimum"), min),
}  # fmt: skip
_LOGIC: dict[str, Callable[[list[bool]], bool]] = {
    "and": all, "or": any, "not": lambda e: not e[0], "xor": lambda e: e[0] != e[1], "ite": lambda e: e[2 - e[0]],
}  # fmt: skip
_WRAP = 1 << 31


def _typical(integer: Integer) -> float:
    """Its value where each unknown is small, and nothing wraps."""
    items = (each for each in integer.value.linear.items if abs(each[1]) < _WRAP)
    half = 1 << integer.width - 1
    constant = (integer.value.constant + half) % (2 * half) - half
    return constant + sum(times * Random(atom.rank[1]).uniform(1, 2) for atom, times in items)


class Fingerprints:
    def __init__(self, tests_hold: bool, compares: bool = False) -> None:
        """If it `compares`, only the tests that are no plain comparison are taken to hold or not."""
        self._compares = compares
        self._tests_hold = tests_hold
        self._found: dict[Expression, float] = {}
        self._tests = {TRUE: True, FALSE: False}

    def are_alike(self, a: Expression, b: Expression) -> bool:
        if a.type != b.type:
            return False
        x, y = self._of(a), self._of(b)
        return math.isclose(x, y, rel_tol=_TOLERANCE) or (math.isnan(x) and math.isnan(y))

    def _of(self, node: Expression) -> float:
        if node not in self._found:
            try:
                self._found[node] = self._computed(node)
            except (ArithmeticError, ValueError):
                self._found[node] = math.nan
        return self._found[node]

    def _holds(self, test: Term) -> bool:
        if test not in self._tests:
            parts = list(map(self._holds, test.args))
            self._tests[test] = _LOGIC[test.op](parts) if test.op in _LOGIC else self._tests_hold
        return self._tests[test]

    def _computed(self, node: Expression) -> float:
        if isinstance(node.integer, Integer) and not node.args:
            return _typical(node.integer)
        if (bits := bits_of(node)) is not None and isinstance(node.type, FloatType):
            f = node.type.format
            return float(as_fraction(f, bits)) if is_finite(node) else math.nan if f.is_nan(bits) else math.inf
        if node.name == "select" and isinstance(test := node.args[0].integer, Bit):
            is_known = self._compares and node.args[0].name == "fcmp"
            return self._of(node.args[1 if (self._of(node.args[0]) if is_known else self._holds(test.holds)) else 2])
        if node.name == "fcmp":
            x, y = map(self._of, node.args)
            return float(
                bool(PREDICATES.index(node.operator.detail) & (EQUAL if x == y else LESS if x < y else GREATER))
            )
        values = list(map(self._of, node.args))
        if meaning := _MEANINGS.get(node.name.removeprefix("@")):
            return meaning(*values)
        return Random(node.serial if node.name == LEAF else f"{node.name.removeprefix('@')} {sum(values):.4g}").uniform(
            1, 2
        )
