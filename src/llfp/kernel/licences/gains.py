"""Licences that only the target has. They change no value, but let later passes do what the source forbids."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterator, Sequence

from llfp.ir.analysis.callgraph import reached_functions, reached_instructions
from llfp.ir.attributes import is_true
from llfp.ir.catalogue.intrinsics import constraints
from llfp.ir.demangling import display_name
from llfp.ir.model import REWRITE_FLAGS, Function, Instruction
from llfp.kernel.licences.operations import is_fence, may_round, operation_of
from llfp.kernel.objection import Objection
from llfp.kernel.sides import Sides
from llfp.semantics.behaviour import Behaviour
from llfp.semantics.function_flags import FLAG_ATTRIBUTES, can_carry_flags
from llfp.semantics.state.records import Step

_ATTRIBUTES = (*FLAG_ATTRIBUTES, '"unsafe-fp-math"', '"approx-func-fp-math"', '"less-precise-fpmad"')


def _operations(side: Behaviour, among: Container[Instruction]) -> set[object]:
    """What those instructions compute, as shapes, which are the same for the two sides' choices."""
    steps = (each for each in side.trace.steps if each.instruction in among)
    return {(operation_of(each.instruction), lane.terms()[1].shape) for each in steps for lane in each.lanes}


def _cleared(sides: Sides, theirs: list[Function], with_powi: bool) -> set[Instruction] | None:
    """None if the target has no licence, or has only flags that all of the source has, and on the same operations.

    Otherwise places matter, but not for the instructions given: those that one path of the target runs, perhaps ahead
    of their branch, and that the source has with those flags on some path. A run on all paths would find them there."""
    flagged: set[Instruction] = set()
    for function in theirs:
        for each in function.instructions():
            if "fpmath" in each.metadata or (with_powi and operation_of(each) == "powi"):
                return set()
            if not REWRITE_FLAGS.isdisjoint(each.flags) and may_round(each, function):
                flagged.add(each)
    flags, ours = REWRITE_FLAGS & {flag for each in flagged for flag in each.flags}, set()
    for function in reached_functions(sides.goal.source):
        for each in function.instructions():
            if is_fence(each):
                return set()
            if flags and can_carry_flags(each) and may_round(each, function):
                if not flags <= each.flags:
                    return set()
                ours.add(each)
    if not flagged or _operations(sides.target, flagged) <= _operations(sides.source, ours):
        return None
    return _also_computed(sides.target, flagged, sides.unsteered, ours) if sides.unsteered else set()


def _also_computed(
    target: Behaviour, theirs: set[Instruction], source: Behaviour, ours: set[Instruction]
) -> set[Instruction]:
    """Those of the target's instructions that compute only what some of the source's do."""
    from llfp.reals.expressions import Plain

    plain = Plain(target, source)

    def computed(step: Step) -> set[object]:
        return {(operation_of(step.instruction), plain(lane.terms()[1])) for lane in step.lanes}

    known = set[object]().union(*(computed(each) for each in source.trace.steps if each.instruction in ours))
    steps = (each for each in target.trace.steps if each.instruction in theirs)
    return theirs - {each.instruction for each in steps if not computed(each) <= known}


def gained_attributes(source: Function, theirs: list[Function]) -> Iterator[Objection]:
    for function in theirs:
        for name in (name for name in _ATTRIBUTES if is_true(function.attributes, name)):
            before = source if function is theirs[0] else source.module.functions.get(function.name, source)
            if not is_true(before.attributes, name):
                whose = "the target" if function is theirs[0] else f"the target's {display_name(function.name)}"
                yield Objection(f"{whose} gains {name}", is_certain=True)
            elif name not in FLAG_ATTRIBUTES and (lacking := _inlined_without(name, before, function)):
                yield Objection(f"{display_name(lacking)} lacks {name}, and may be inlined under it", is_certain=False)


def _inlined_without(attribute: str, before: Function, after: Function) -> str | None:
    """A callee that lacks the attribute and is called less often than it was."""
    ours, theirs = (Counter(each.callee_name for each in reached_instructions(side)) for side in (before, after))
    lost = (each for each in reached_functions(before) if theirs[each.name] < ours[each.name])
    return next((each.name for each in lost if not is_true(each.attributes, attribute)), None)


def _ignores_exceptions(function: Function) -> bool:
    return any(each.call and constraints(each).exceptions == "ignore" for each in reached_instructions(function))


def _gains(sides: Sides, with_powi: bool, is_callee: bool) -> Iterator[Objection]:
    source, theirs = sides.goal.source, list(reached_functions(sides.goal.target))
    yield from () if is_callee else gained_attributes(source, theirs)
    is_strict = sides.world.strict and not (sides.source.ignores_exceptions or _ignores_exceptions(source))
    if is_strict and _ignores_exceptions(sides.goal.target):
        yield Objection("the target gains `fpexcept.ignore`, so later passes may raise more", is_certain=False)
    if (cleared := _cleared(sides, theirs, with_powi)) is not None:
        from llfp.kernel.licences.places import gains_by_place  # it needs FLINT

        yield from gains_by_place(sides, with_powi, is_callee, cleared)


def gained_licence(runs: Sequence[Sides], with_powi: bool) -> Objection | None:
    """The runs cover the target: its own first, and then one for each changed callee that it left out."""
    gains = (each for sides in runs for each in _gains(sides, with_powi, is_callee=sides is not runs[0]))
    if (gain := max(gains, key=lambda each: each.is_certain, default=None)) and gain.is_certain:
        return gain._replace(reason=f"{gain.reason}, so later passes may do what the source does not allow")
    return gain
