"""A choice that the source makes once, as `freeze` does, cannot follow an undef that differs at each use."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

from llfp.kernel.obligations import Obligation
from llfp.kernel.sides import Sides
from llfp.semantics.state.choices import NAN_OPERAND, NAN_QUIET
from llfp.solver.instantiation import Counterparts
from llfp.terms.term import SOURCE_CHOICE, UNDEF, Term, variables


def steering(sides: Sides, owed: Sequence[Obligation], inputs: Callable[[Term], frozenset[Term]]) -> Iterator[Term]:
    """The inputs that a proof may make a choice of the source from, though its instruction does not use them.

    A choice that the target makes too is taken to be copied. Which payload a NaN has is left out."""
    claims = [[each.holds] for each in owed if each.holds.depends & SOURCE_CHOICE]
    copied = Counterparts(sides.contexts, [each for [each] in claims]).of if claims else {}
    for terms in (*claims, *sides.pinned.items()):
        for choice in variables(terms, SOURCE_CHOICE):
            if not (choice in copied or choice.depends & UNDEF or choice.data.role in (NAN_OPERAND, NAN_QUIET)):
                used = map(inputs, sides.source.choices.made.get(choice, ()))
                yield from inputs(terms[-1]).difference(*used)


def steering_arguments(sides: Sides, places: Sequence[int]) -> set[int]:
    """Those among some arguments."""
    arguments = sides.world.arguments()
    parts = {each: place for place in places for lane in arguments[place] for each in variables(lane.terms()[1:])}
    inputs = cache(lambda term: frozenset(variables([term])).intersection(parts))
    return {parts[each] for each in steering(sides, sides.obligations, inputs)}
