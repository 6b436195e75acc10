"""Minima and maxima without flags, which are the same in any order if they meet no NaN."""

from collections.abc import Callable, Iterable

from llfp.ir.analysis.reachability import reachable
from llfp.ir.attributes import declared_denormal_modes
from llfp.ir.model import Function
from llfp.ir.types import FloatType
from llfp.kernel.simulation.lanes import Bit, Expression
from llfp.kernel.simulation.respelling import bits_of
from llfp.kernel.simulation.state import Pair, State
from llfp.kernel.simulation.totals import ASSOCIATIVE
from llfp.terms.bits import all_, any_, boolean, ite
from llfp.terms.term import Term

MEET_SIGNALLING_NANS = ("maxnum", "minnum")
"""Their result depends on when such a NaN is met."""
IGNORE_NANS = {"maxnum": "maximumnum", "minnum": "minimumnum"}
"""For each of those, one that is the same on numbers, and takes any number over any NaN."""
EXTREMA = (*MEET_SIGNALLING_NANS, *ASSOCIATIVE)


def flushes_denormals(function: Function) -> bool:
    return not {*declared_denormal_modes(function.attributes)} <= {"", "ieee"}


def is_extremum(node: Expression) -> bool:
    """One whose order is free only as long as it meets no NaN."""
    return node.name in MEET_SIGNALLING_NANS and not node.flags


def may_keep_numbers(node: Expression) -> bool:
    """Whether a variable that it makes is worth knowing to be no NaN."""
    return is_extremum(node) or (node.name in IGNORE_NANS.values() and not node.flags)


def are_numbers(state: State, values: Iterable[Expression]) -> Term:
    """A condition under which one of them is poison, or else none is a NaN."""
    values, tests = list(values), dict[Expression, list[Term]]()
    for made in (each for runs in state.made.values() for each in runs if each.operator.detail == "ord"):
        assert isinstance(made.integer, Bit)
        for each in made.args:
            tests.setdefault(each, []).append(made.integer.holds & ~made.poison)

    def is_number(node: Expression) -> Term:
        if (bits := bits_of(node)) is not None and isinstance(node.type, FloatType):
            return boolean(not node.type.format.is_nan(bits))
        if node.is_tame or "nnan" in node.flags:
            return ~node.poison
        known = any_([node.is_number, *tests.get(node, ())])
        if node.name == "select" and isinstance(test := node.args[0].integer, Bit):
            return known | ite(test.holds, *map(is_number, node.args[1:]))
        junction = any_ if node.name in IGNORE_NANS.values() else all_
        return known | junction(map(is_number, node.args)) if node.name in EXTREMA else known

    return any_(each.poison for each in values) | all_(map(is_number, values))


def is_reordered(state: State, pair: Pair, plain: Callable[[Expression, bool], Expression]) -> bool:
    """Whether both sides take one extremum of the same values. `plain` looks past the selects that are decided."""
    assert isinstance(pair.source, Expression) and isinstance(pair.target, Expression)
    source, target = plain(pair.source, True), plain(pair.target, False)
    if target.name not in EXTREMA or target.flags:
        return False

    def parts(root: Expression, is_source: bool) -> set[Expression]:
        def operands(node: Expression) -> list[Expression]:
            is_open = node.name == target.name and not node.flags
            return [plain(each, is_source) for each in node.args] if is_open else []

        return {each for each in reachable([root], operands) if not operands(each)}

    ours = parts(source, True)
    return ours == parts(target, False) and state.facts.under(pair.guard).holds(are_numbers(state, ours))
