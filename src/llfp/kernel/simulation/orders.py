"""What comparisons of floats say of each other. Each float has a rank among the numbers, or else is a NaN."""

from llfp.ieee.arithmetic import as_fraction
from llfp.ir.types import FloatType
from llfp.kernel.simulation.lanes import Bit, Expression
from llfp.kernel.simulation.operations import EQUAL, GREATER, LESS, PREDICATES
from llfp.kernel.simulation.respelling import bits_of, exact_integer, is_finite
from llfp.kernel.simulation.state import State
from llfp.solver.polynomials import Polynomial, at_least, choose, flag, is_zero, number, unknown
from llfp.terms.bits import any_, boolean, ite
from llfp.terms.term import TRUE, Term

_KEEP_THE_MAGNITUDE = ("fabs", "fneg", "phi")


def _origins(test: Expression) -> set[Expression]:
    """What it compares, but for constants and signs."""
    found = set[Expression]()
    for node in test.args:
        while node.name in _KEEP_THE_MAGNITUDE:
            node = node.args[0]
        found.update([node] * (bits_of(node) is None))
    return found


def _fraction(state: State, node: Expression) -> tuple[Polynomial, int] | None:
    """The numerator and the denominator of a converted integer, or of a constant."""
    if isinstance(node.type, FloatType) and is_finite(node):
        value = as_fraction(node.type.format, bits_of(node) or 0)
        return number(value.numerator), value.denominator
    return None if (integer := exact_integer(state, node, node.flags)) is None else (integer, 1)


class Orders:
    """Only for a function that does not flush denormals."""

    def __init__(self) -> None:
        self._ranks: dict[Expression, tuple[Polynomial, Term]] = {}

    def relate(self, state: State, test: Expression) -> None:
        """Learn what a comparison means, and what the target's mean that are of the same floats."""
        origins = _origins(test)
        made = (each for runs in state.made.values() for each in runs if each.name == "fcmp")
        for each in (test, *(each for each in made if not origins.isdisjoint(_origins(each)))):
            assert isinstance(each.integer, Bit)
            meaning = each.poison | ~(each.integer.holds ^ self._outcome(state, each))
            state.facts.assume(meaning)
            state.learnt += [(state.guard, meaning)] * (state.guard is not TRUE)

    def _outcome(self, state: State, test: Expression) -> Term:
        """Its predicate is an ordered one."""
        a, b = (_fraction(state, each) for each in test.args)
        if a and b:
            excess, is_ordered = a[0] * b[1] - b[0] * a[1], TRUE
        else:
            (x, x_is_nan), (y, y_is_nan) = map(self._rank, test.args)
            excess, is_ordered = x - y, ~x_is_nan & ~y_is_nan
        ways = (EQUAL, is_zero(excess)), (GREATER, at_least(excess, 1)), (LESS, at_least(-excess, 1))
        return is_ordered & any_(holds for bit, holds in ways if bit & PREDICATES.index(test.operator.detail))

    def _rank(self, node: Expression) -> tuple[Polynomial, Term]:
        if node not in self._ranks:
            self._ranks[node] = self._new_rank(node)
        return self._ranks[node]

    def _new_rank(self, node: Expression) -> tuple[Polynomial, Term]:
        """Both zeros have rank 0. That of a NaN or of poison says nothing."""
        assert isinstance(node.type, FloatType)
        f = node.type.format
        if (bits := bits_of(node)) is not None:
            return number((bits & ~f.sign_bit) * (-1 if bits & f.sign_bit else 1)), boolean(f.is_nan(bits))
        if node.name in _KEEP_THE_MAGNITUDE:
            rank, is_nan = self._rank(node.args[0])
            return choose(at_least(rank) if node.name == "fabs" else boolean(node.name == "phi"), rank, -rank), is_nan
        if node.name == "select" and isinstance(test := node.args[0].integer, Bit):
            (a, a_is_nan), (b, b_is_nan) = map(self._rank, node.args[1:])
            return choose(test.holds, a, b), ite(test.holds, a_is_nan, b_is_nan)
        return unknown(-f.infinity, f.infinity, is_data=True), flag()
