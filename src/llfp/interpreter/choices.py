"""Questions about terms in which only choices are left: by trying each where they are few, else by a solver."""

from collections.abc import Mapping, Sequence
from random import Random
from typing import NamedTuple

from llfp.engines.exact import Model, evaluate_columns
from llfp.terms.bits import all_, equals
from llfp.terms.term import FALSE, TRUE, Term, variables, walk

_ENUMERATED_BITS = 10
_SAMPLES = 128
_SOLVER_SECONDS = 3


class Found(NamedTuple):
    examples: dict[tuple[int, ...], Model]
    """Each combination of values, with choices that give it."""
    complete: bool


def are_few(term: Term) -> bool:
    """Whether its choices can all be tried."""
    return sum(each.sort for each in variables([term])) <= _ENUMERATED_BITS


def _tried(terms: Sequence[Term], where: Term) -> Found:
    """Every choice if they are few, else a sample."""
    everything = walk([where, *terms])
    unknowns = [each for each in everything if each.op == "var"]
    width = sum(each.sort for each in unknowns)
    exhaustive = width <= _ENUMERATED_BITS
    random = Random(0)
    rows = range(1 << width) if exhaustive else [0, -1, *(random.getrandbits(width) for _ in range(_SAMPLES))]
    columns: dict[Term, list[int]] = {}
    for each in unknowns:
        width -= each.sort
        columns[each] = [row >> width & (1 << each.sort) - 1 for row in rows]
    values = evaluate_columns(everything, len(rows), columns.__getitem__, lambda *_: 0)
    examples: dict[tuple[int, ...], Model] = {}
    for row, holds in enumerate(values[where]):
        if holds and (key := tuple(int(values[each][row]) for each in terms)) not in examples:
            examples[key] = Model({each: column[row] for each, column in columns.items()})
    return Found(examples, exhaustive and not any(each.op == "apply" for each in everything))


def values_of(terms: Sequence[Term], where: Term = TRUE, limit: int = 16) -> Found:
    """The values that the terms take together where a condition holds. It may stop once it has more than `limit`."""
    if where is FALSE:
        return Found({}, True)
    if where is TRUE and all(each.value is not None for each in terms):
        return Found({tuple(each.value or 0 for each in terms): Model()}, True)
    examples, complete = _tried(terms, where)
    if complete or len(examples) > limit:
        return Found(examples, complete)
    from llfp.check.prover.ladder import Ladder, UndecidedError  # most runs need no solver

    ladder = Ladder.within(_SOLVER_SECONDS)
    try:
        while len(examples) <= limit:
            if (model := ladder.satisfy(where & all_(~all_(map(equals, terms, key)) for key in examples))) is None:
                return Found(examples, True)
            values: Mapping[Term, int] = model.evaluate(terms)
            examples[tuple(values[each] for each in terms)] = model
    except UndecidedError:
        pass
    return Found(examples, False)


def can_hold(condition: Term) -> bool | None:
    """Whether some choices make it true, or None if that could not be settled."""
    examples, complete = values_of((), condition, limit=0)
    return True if examples else False if complete else None
