"""The kind of a replayed failure, read from its obligation and from the values that the sides computed."""

import re
from collections.abc import Iterator

from llfp.check.explain.causes import Explanation
from llfp.check.result import Kind
from llfp.engines.exact import Model
from llfp.ieee.formats import NAN, NORM, QNAN, SNAN, SUB, ZERO
from llfp.ieee.rounding import NEAREST
from llfp.ir.attributes import declared_denormal_modes
from llfp.semantics.behaviour import Behaviour
from llfp.semantics.state.records import Poisoner
from llfp.semantics.state.values import Float, Lane, depends_on_undef

_OF_OBLIGATION = {
    "errno": Kind.ERRNO,
    "mode": Kind.ENVIRONMENT,
    "promise": Kind.BROKEN_PROMISE,
    **dict.fromkeys(("event", "race", "ordering"), Kind.SIDE_EFFECT),
    **dict.fromkeys(("lost flag", "added flag", "lost trap", "added trap"), Kind.EXCEPTIONS),
}
_OF_POISON = {Poisoner.FLAG: Kind.POISON_FLAG, Poisoner.ATTRIBUTE: Kind.POISON_ATTRIBUTE}
_PASS_OVER_NANS = ("minnum", "maxnum", "fmin", "fmax")
_REDUCTION = re.compile(r"llvm\.vector\.reduce\.f(min|max)\b")
_SET_ROUNDING = ("llvm.set.rounding", "fesetround")
_MAY_UNDERFLOW = ("fmul", "fdiv", "pow", "powi", "ldexp", "fptrunc")


def _class_of(failure: Explanation, lane: Lane) -> int:
    """The bit of `is.fpclass` that a float has. 0 for poison and for any other value."""
    if not isinstance(lane, Float):
        return 0
    values = failure.values if all(map(failure.values.__contains__, lane.terms())) else None
    values = values or failure.model.evaluate(lane.terms())
    if values[lane.poison]:
        return 0
    if not (found := lane.format.classify(values[lane.number])) & NAN:
        return found
    return QNAN if values[lane.nan_fraction] & lane.format.quiet_bit else SNAN


def _floats(failure: Explanation, side: Behaviour) -> Iterator[Float]:
    """What a side computed, and what it computed that from."""
    values = (lanes for step in failure.steps(side) for lanes in (step.lanes, *step.operands))
    return (lane for lanes in values for lane in lanes if isinstance(lane, Float))


def _extremum_signals(failure: Explanation) -> bool:
    """Whether a `minnum` of the target gives a NaN for a signalling operand, and not its other operand."""
    for step in failure.steps(failure.sides.target):
        reduces = _REDUCTION.match(step.instruction.callee_name or "") and "nnan" not in step.instruction.flags
        if reduces and any(_class_of(failure, lane) == SNAN for lanes in step.operands for lane in lanes):
            return True
        for lane in step.lanes:
            origin = lane.origin if isinstance(lane, Float) else None
            if origin and origin.name in _PASS_OVER_NANS and origin.instruction is step.instruction:
                classes = [_class_of(failure, each) for each in origin.operands]
                is_lost = not _class_of(failure, lane) & ~NAN and isinstance(lane, Float)
                if SNAN in classes and is_lost and "nnan" not in origin.flags and any(e & ~NAN for e in classes):
                    return True
    return False


def _meets_a_flushing_mode(failure: Explanation) -> bool:
    sides = failure.sides.source, failure.sides.target
    modes = {
        mode for side in sides for each in side.trace.functions_run for mode in declared_denormal_modes(each.attributes)
    }
    floats = (lane for side in sides for lane in _floats(failure, side))
    return not modes <= {"", "ieee"} and any(_class_of(failure, lane) & SUB for lane in floats)


def _may_round_otherwise(failure: Explanation) -> bool:
    """Whether the source starts in another mode than to nearest, is seen in one, or sets the mode."""
    source = failure.sides.source
    seen = [each.environment for each in source.events if each.environment and failure.values[each.guard]]
    if any(failure.model.value(each.rounding) != NEAREST for each in (failure.world.environment, *seen)):
        return True
    return any(step.instruction.callee_name in _SET_ROUNDING for step in failure.steps(source))


def _needs_a_flipped_zero(failure: Explanation) -> bool:
    """Whether the obligation is met once the target's `nsz` leaves each zero as it is."""
    flips = {each: 0 for each in failure.sides.target.choices.made if each.data.role == "zero-sign"}
    return bool(flips) and Model(failure.model.values | flips, failure.model.tables).holds(failure.failed.holds)


def _of_classes(ours: int, theirs: int) -> Kind | None:
    if ours & NAN and theirs & NAN:
        return Kind.SIGNALLING_NAN if (ours, theirs) == (QNAN, SNAN) else Kind.NAN_BITS
    return Kind.ZERO_SIGN if ours & ZERO and theirs & ZERO else None


def _underflows(failure: Explanation, zero: Lane) -> bool:
    """Whether it stands for a tiny number, whose sign is that of a number."""
    origin = zero.origin if isinstance(zero, Float) else None
    if not origin or origin.name not in _MAY_UNDERFLOW or "nsz" in origin.flags:
        return False
    return all(_class_of(failure, each) & (NORM | SUB) for each in origin.operands if isinstance(each, Float))


def _of_first_difference(failure: Explanation) -> Kind | None:
    """A zero's sign or a NaN's bits may show as something else, after a division or a `bitcast`."""
    ours = {step.instruction.name: step.lanes for step in reversed(failure.steps(failure.sides.source))}
    seen: set[str | None] = {None}
    for step in failure.steps(failure.sides.target):
        name = step.instruction.name
        for a, b in zip(() if name in seen else ours.get(name, ()), step.lanes, strict=False):
            if isinstance(a, Float) and isinstance(b, Float) and failure.shown(a) != failure.shown(b):
                return _of_classes(_class_of(failure, a), _class_of(failure, b))
        seen.add(name)
    return None


def kind_of(failure: Explanation) -> Kind:
    """A circumstance that the failure needs comes before the way in which it shows."""
    failed, world = failure.failed, failure.world
    if world.undef_arguments:
        return Kind.UNDEF
    is_about_floats = failed.lanes and isinstance(failed.lanes[0], Float)  # a pointer may alias `errno`
    if failed.kind in _OF_OBLIGATION and not is_about_floats:
        return _OF_OBLIGATION[failed.kind]
    if _extremum_signals(failure):
        return Kind.SIGNALLING_NAN
    if _meets_a_flushing_mode(failure):
        return Kind.DENORMAL_MODE
    if not failed.lanes:
        return Kind.UNDEFINED_BEHAVIOUR
    ours, theirs = failed.lanes
    if failure.model.value(theirs.poison) and (poisoner := failure.poisoner()) in _OF_POISON:
        return _OF_POISON[poisoner]
    if depends_on_undef([ours, theirs]):
        return Kind.UNDEF
    if failure.model.value(theirs.poison):
        return Kind.POISON
    shown = _of_classes(_class_of(failure, ours), _class_of(failure, theirs))
    if shown is Kind.ZERO_SIGN and _underflows(failure, ours) and _underflows(failure, theirs):
        return Kind.WRONG_NUMBER
    if shown in (None, Kind.ZERO_SIGN) and world.strict and _may_round_otherwise(failure):
        return Kind.ROUNDING_MODE
    if not is_about_floats and failure.sides.source.trace.reads_flags:
        return Kind.EXCEPTIONS
    if not shown and _needs_a_flipped_zero(failure):
        return Kind.ZERO_SIGN
    return shown or _of_first_difference(failure) or Kind.WRONG_NUMBER
