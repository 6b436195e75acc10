"""A choice that the source makes once, as `freeze` does, cannot follow an undef that differs at each use."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache

from llfp.ir.opcodes import FLOAT_BINARY
from llfp.kernel.sides import Sides
from llfp.kernel.undef.calls import seen_once
from llfp.kernel.undef.fixed import is_lanewise
from llfp.semantics.behaviour import Behaviour
from llfp.semantics.state.records import Step
from llfp.semantics.state.values import Float, Lane
from llfp.solver.instantiation import default_for
from llfp.solver.ladder import Ladder, UndecidedError
from llfp.solver.search import Search
from llfp.terms.rewriting import substitute
from llfp.terms.term import CHOICE, SOURCE_CHOICE, TARGET_CHOICE, UNDEF, Term, variables, walk

FOLLOWS_UNDEF = "a choice of the source may follow an undef"
_SECONDS = 0.2


def _is_arithmetic(step: Step) -> bool:
    """Whether each lane is computed from the same lane of all its operands."""
    instruction = step.instruction
    is_known = instruction.opcode in FLOAT_BINARY or (instruction.callee_name or "").startswith("llvm.")
    return is_known and is_lanewise(step) and all(isinstance(lane, Float) for each in step.operands for lane in each)


def _operands(side: Behaviour) -> dict[Term, list[Term]]:
    """For each term with a choice in it, the operands of the arithmetic that made it."""
    found: dict[Term, list[Term]] = {}
    for step in side.trace.steps:
        operands = step.operands if _is_arithmetic(step) else ()
        for place, lane in enumerate(step.lanes):
            row = [term for each in operands for term in each[place % len(each)].terms()[1:]]
            found.update(dict.fromkeys(walk(lane.terms(), CHOICE, known=found), row))
    return found


def steering(sides: Sides, search: Search, is_input: Callable[[Term], bool]) -> Iterator[Term]:
    """The inputs that a proof has made a choice of the source from, though it is not made anew at their uses."""
    contexts, known = sides.contexts, dict[Term, frozenset[Term]]()

    def made_from(root: Term) -> frozenset[Term]:
        for term in walk([root], known=known):
            # A choice is made anew wherever its context is.
            parts = contexts.get(term, term.args)
            known[term] = frozenset([term]) if is_input(term) else frozenset().union(*map(made_from, parts))
        return known[root]

    guesses = [(choice, term) for choice, term in search.guesses() if term.value is None and not choice.depends & UNDEF]
    for choice in contexts if guesses else ():  # in order, so that the recursion is shallow
        made_from(choice)
    operands = cache(lambda: _operands(sides.source))
    for choice, term in guesses:
        if others := made_from(term) - made_from(choice):
            yield from others.difference(*map(made_from, operands().get(choice, ())))


def steering_arguments(sides: Sides, places: Sequence[int]) -> set[int]:
    """Those among some arguments."""
    if not sides.proving_search:
        return set()
    arguments = sides.world.arguments()
    parts = {each: place for place in places for lane in arguments[place] for each in variables(lane.terms()[1:])}
    if found := set(steering(sides, sides.proving_search, parts.__contains__)):
        # A guess that goes back from the result draws on all of it, where one for each step need not.
        search = sides.search(Ladder.within(_SECONDS, thorough=False))
        with suppress(UndecidedError):
            if not search.refutation(ties=True):
                found = min(found, set(steering(sides, search, parts.__contains__)), key=len)
    return {parts[each] for each in found}


def _varies_in_target(terms: Iterable[Term]) -> bool:
    return any(each.depends & TARGET_CHOICE for each in variables(terms, UNDEF))


def _mixed_choices(lane: Lane) -> list[Term]:
    """Those that the source has made once, in a value that has undef too."""
    made = variables(lane.terms(), SOURCE_CHOICE)
    once = [each for each in made if not each.depends & UNDEF]
    return once if len(once) < len(made) else []


def without_steering(sides: Sides, search: Search, ladder: Ladder) -> Search | None:
    """A search that has proved the same, in which no choice follows the target's own undef.

    Two looks at a value show that only where the source's value has no undef of its own."""
    if not (sides.source.choices.has_undef and sides.target.choices.has_undef):
        return search
    if any(map(_mixed_choices, seen_once(sides.source))):
        return None
    shown = (each.lanes for each in sides.obligations if each.lanes and _varies_in_target(each.lanes[1].terms()))
    once = {each for ours, _ in shown for each in _mixed_choices(ours)}

    def follows(guesses: Iterable[tuple[Term, Term]]) -> bool:
        return _varies_in_target(term for choice, term in guesses if choice in once)

    if not (once and follows(search.guesses())):
        return search
    firsts = {choice: term for choice, term in reversed(search.guesses()) if choice in once}
    plain = {each: default_for(each) for each in variables(firsts.values(), UNDEF)}
    again = sides.search(ladder, pinned={choice: substitute(term, plain, UNDEF) for choice, term in firsts.items()})
    return None if follows(again.pinned.items()) or again.refutation() else again
