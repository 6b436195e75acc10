"""What comparisons of floats say of each other. Each float has a rank among the numbers, or else is a NaN."""

from collections.abc import Iterator, Mapping, Set

from llfp.ieee.arithmetic import as_fraction
from llfp.ieee.formats import NAN, PINF, PNORM, PSUB, ZERO, mirrored
from llfp.ir.types import FloatType
from llfp.kernel.simulation.lanes import Bit, Expression
from llfp.kernel.simulation.operations import EQUAL, EXCLUSIONS, GREATER, LESS, PREDICATES
from llfp.kernel.simulation.respelling import bits_of, exact_integer, is_finite
from llfp.kernel.simulation.state import State
from llfp.solver.polynomials import Polynomial, at_least, choose, flag, is_zero, number, unknown, within
from llfp.terms.bits import all_, any_, boolean, ite
from llfp.terms.term import FALSE, TRUE, Term

CLASS_TEST = "is.fpclass"
TESTS = ("fcmp", CLASS_TEST)
_KEEP_THE_MAGNITUDE = ("fabs", "fneg", "phi")


def _origins(test: Expression) -> set[Expression]:
    """What it compares, but for constants and signs."""
    found = set[Expression]()
    for node in test.args[: 1 if test.name == CLASS_TEST else 2]:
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

    def __init__(self, classes: Mapping[Expression, str]) -> None:
        """`classes` has the `nofpclass` of parameters."""
        self._classes_of = classes
        self._ranks: dict[Expression, tuple[Polynomial, Term]] = {}

    def relate(self, state: State, test: Expression) -> None:
        """Learn what a comparison means, and what the target's mean that are of the same floats."""
        origins = _origins(test)
        made = (each for runs in state.made.values() for each in runs if each.name in TESTS)
        for each in (test, *(each for each in made if not origins.isdisjoint(_origins(each)))):
            assert isinstance(each.integer, Bit)
            surely, perhaps = self._classes(each) if each.name == CLASS_TEST else [self._outcome(state, each)] * 2
            meaning = (each.poison | ite(each.integer.holds, perhaps, ~surely)) & all_(self._promises(each))
            state.facts.assume(meaning)
            state.learnt += [(state.guard, meaning)] * (state.guard is not TRUE)

    def _promises(self, node: Expression) -> Iterator[Term]:
        """What `nnan` and `ninf` say of a comparison and its operands. The source's own may yet be rewritten."""
        is_open = node.name in (*TESTS, *_KEEP_THE_MAGNITUDE)
        floats = [each for each in (node.args if is_open else [node]) if isinstance(each.type, FloatType)]
        flags = node.flags | {f"n{word}" for word in self._classes_of.get(node, "").split() if word in ("nan", "inf")}
        if not node.is_own and not flags.isdisjoint(EXCLUSIONS):
            broken = any_(self._breaks(each, flags) for each in floats)
            is_exact = is_open and not any(" " in each for each in flags)
            yield ~(node.poison ^ any_([broken, *(e.poison for e in node.args)])) if is_exact else node.poison | ~broken
        for each in floats if is_open else ():
            yield from self._promises(each)

    def _breaks(self, node: Expression, flags: Set[str]) -> Term:
        assert isinstance(node.type, FloatType)
        (rank, is_nan), largest = self._rank(node), node.type.format.largest
        is_infinite = ~is_nan & ~within(rank, -largest, largest)
        return (is_nan & boolean("nnan" in flags)) | (is_infinite & boolean("ninf" in flags))

    def _classes(self, test: Expression) -> list[Term]:
        """Where it surely holds, and where it may. A rank shows neither the sign of a zero nor the kind of a NaN."""
        (value, classes), type_ = test.args, test.args[0].type
        if (mask := bits_of(classes)) is None or not isinstance(type_, FloatType):
            return [FALSE, TRUE]
        (rank, is_nan), normal, infinity = self._rank(value), type_.format.least_normal, type_.format.infinity
        spans = {PSUB: (1, normal - 1), PNORM: (normal, infinity - 1), PINF: (infinity, infinity), ZERO: (0, 0)}
        parts = {NAN: is_nan} | {
            bits if sign > 0 else mirrored(bits): ~is_nan & within(rank * sign, *span)
            for bits, span in spans.items()
            for sign in (1, -1)
        }
        surely = any_(holds for bits, holds in parts.items() if mask & bits == bits)
        return [surely, any_(holds for bits, holds in parts.items() if mask & bits)]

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
