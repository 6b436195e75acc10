"""A choice that the source makes once, as `freeze` does, cannot follow an undef that differs at each use."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain

from llfp.kernel.sides import Sides
from llfp.semantics.behaviour import Behaviour
from llfp.semantics.state.records import Step
from llfp.solver.ladder import Ladder, UndecidedError
from llfp.terms.term import CHOICE, UNDEF, Term, variables, walk

_SECONDS = 0.2


def _first_steps(side: Behaviour) -> dict[Term, Step]:
    """For each term with a choice in it, the step that made it."""
    found: dict[Term, Step] = {}
    for step in side.trace.steps:
        terms = (term for lane in step.lanes for term in lane.terms())
        found.update(dict.fromkeys(walk(terms, CHOICE, known=found), step))
    return found


def steering(sides: Sides, guesses: dict[Term, Term], inputs: Callable[[Term], frozenset[Term]]) -> Iterator[Term]:
    """The inputs that the proof has made a choice of the source from, though its instruction does not use them."""
    contexts = sides.contexts

    @cache
    def made_from(term: Term) -> frozenset[Term]:
        """A choice is made anew wherever the operands of its instruction are."""
        operands = (each for choice in variables([term], CHOICE) for each in contexts.get(choice, ()))
        return inputs(term).union(*map(inputs, operands))

    steps = _first_steps(sides.source)
    for choice, term in (guesses | sides.pinned).items():
        if term.value is None and not choice.depends & UNDEF and (others := made_from(term) - made_from(choice)):
            operands = chain(*steps[choice].operands) if choice in steps else ()
            yield from others.difference(*(inputs(each) for lane in operands for each in lane.terms()[1:]))


def steering_arguments(sides: Sides, places: Sequence[int]) -> set[int]:
    """Those among some arguments."""
    arguments = sides.world.arguments()
    parts = {each: place for place in places for lane in arguments[place] for each in variables(lane.terms()[1:])}
    inputs = cache(lambda term: frozenset(variables([term])).intersection(parts))
    if found := set(steering(sides, sides.guesses, inputs)):
        # A guess that goes back from the result draws on all of it, where one for each step need not.
        search = sides.search(Ladder.within(_SECONDS, thorough=False))
        with suppress(UndecidedError):
            if not search.refutation(ties=True):
                found = min(found, set(steering(sides, search.guesses(), inputs)), key=len)
    return {parts[each] for each in found}
