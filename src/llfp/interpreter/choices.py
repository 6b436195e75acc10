"""The values of terms whose only variables are choices: by enumeration where that is cheap, else by a solver."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import repeat
from random import Random
from typing import NamedTuple

from llfp.engines.exact import Model, evaluate_columns, meaning_of
from llfp.terms.bits import all_, equals
from llfp.terms.term import FALSE, TRUE, Term, variables, walk

_ENUMERATED_BITS = 10
_SAMPLES = 128
_SOLVER_SECONDS = 3

Examples = dict[tuple[int, ...], Model]
"""Each combination of values, with choices that give it."""


class Found(NamedTuple):
    examples: Examples
    complete: bool


def are_few(term: Term) -> bool:
    """Whether its choices can all be tried."""
    return sum(each.sort for each in variables([term])) <= _ENUMERATED_BITS


def _in_order_of_choosing(roots: Sequence[Term]) -> list[Term]:
    """Every subterm, each right after the last choice that it depends on. A choice's name ends in its number."""
    times: dict[Term, int] = {}
    for term in walk(roots):
        number = term.data.name.rpartition(".")[2] if term.op == "var" else ""
        times[term] = int(number) if number.isdecimal() else max(map(times.__getitem__, term.args), default=-1)
    return sorted(times, key=times.__getitem__)


def _enumerated(terms: Sequence[Term], where: Term) -> Found | None:
    """Enumerate the choices one by one, merging the assignments that agree on all live terms.

    A long sum of `fmuladd` has many choices, but few values at any time. Gives None if those are too many too.
    """
    order = _in_order_of_choosing([where, *terms])
    last_user = {arg: term for term in order for arg in term.args if arg is not where and arg not in terms}
    columns: dict[Term, list[int]] = {}
    ways: list[dict[Term, int]] = [{}]
    for term in order:
        if term.op == "var":
            rows = {tuple(row): way for way, *row in zip(ways, *columns.values(), strict=True)}
            if len(rows) << term.sort > 1 << _ENUMERATED_BITS:
                return None
            values = range(1 << term.sort)
            columns = {each: [row[at] for row in rows for _ in values] for at, each in enumerate(columns)}
            columns[term] = [*values] * len(rows)
            ways = [way | {term: value} if value else way for way in rows.values() for value in values]
        elif term.op == "apply":
            return None
        elif term.value is None:
            columns[term] = list(map(meaning_of(term), *[columns.get(arg) or repeat(arg.value) for arg in term.args]))
            for arg in term.args:
                if last_user.get(arg) is term:
                    columns.pop(arg, None)
    held, *found = (columns.get(each) or [each.value or 0] * len(ways) for each in (where, *terms))
    return Found(_examples(held, found, ways), True)


def _sampled(terms: Sequence[Term], where: Term) -> Found:
    everything, random = walk([where, *terms]), Random(0)
    unknowns = [each for each in everything if each.op == "var"]
    ways = [{}, {each: (1 << each.sort) - 1 for each in unknowns}]
    ways += [{each: random.getrandbits(each.sort) for each in unknowns} for _ in range(_SAMPLES)]
    values = evaluate_columns(everything, len(ways), lambda each: [way.get(each, 0) for way in ways])
    return Found(_examples(values[where], [values[each] for each in terms], ways), False)


def _examples(held: Sequence[int], columns: Sequence[Sequence[int]], ways: Sequence[dict[Term, int]]) -> Examples:
    examples: Examples = {}
    for holds, way, *values in zip(held, ways, *columns, strict=True):
        if holds:
            examples.setdefault(tuple(map(int, values)), Model(way))
    return examples


def values_of(terms: Sequence[Term], where: Term = TRUE, limit: int = 16) -> Found:
    """The values that the terms take together where a condition holds. It may stop once it has more than `limit`."""
    if where is FALSE:
        return Found({}, True)
    if where is TRUE and all(each.value is not None for each in terms):
        return Found({tuple(each.value or 0 for each in terms): Model()}, True)
    examples, complete = _enumerated(terms, where) or _sampled(terms, where)
    if complete or len(examples) > limit:
        return Found(examples, complete)
    from llfp.solver.ladder import Ladder, UndecidedError  # most runs need no solver

    ladder = Ladder.within(_SOLVER_SECONDS)
    with suppress(UndecidedError):
        while len(examples) <= limit:
            if (model := ladder.satisfy(where & all_(~all_(map(equals, terms, key)) for key in examples))) is None:
                return Found(examples, True)
            values = model.evaluate(terms)
            examples[tuple(values[each] for each in terms)] = model
    return Found(examples, False)


def can_hold(condition: Term) -> bool | None:
    """Whether some choices make it true, or None if that could not be settled."""
    examples, complete = values_of((), condition, limit=0)
    return True if examples else False if complete else None
