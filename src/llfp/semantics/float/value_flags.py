"""The fast-math flags that speak of values: `nsz`, `nnan` and `ninf`."""

from collections.abc import Sequence
from dataclasses import replace

from llfp.ieee.formats import ALL, INF, NAN, ZERO
from llfp.ir.model import Aggregate, Keyword, Scalar, Splat
from llfp.semantics.memory.contents import type_of
from llfp.semantics.operation import Operation
from llfp.semantics.state.records import Poisoner
from llfp.semantics.state.values import Float, Lane, choose
from llfp.terms import floats
from llfp.terms.bits import any_, has_class
from llfp.terms.term import FALSE, Term

_FORBIDDEN = {"nnan": (NAN, "a NaN"), "ninf": (INF, "an infinity")}
# These have no pole, so they make an infinity in just one way.
_ONLY_OVERFLOW = ("fadd", "fsub", "fmul", "fma", "fmuladd", "fptrunc", "sitofp", "uitofp", "ldexp")


def flip_zero(op: Operation, x: Lane) -> Lane:
    """`nsz` on one value."""
    if not isinstance(x, Float) or not x.number.classes & ZERO:
        return x
    flip = op.machine.choices.make("zero-sign", x.number)
    if x.stored is not None and x.format.stored_width != x.format.width:
        flipped = x.with_sign(floats.flip_zero(flip, x.number), x.sign ^ (flip & floats.is_zero(x.number)))
        return replace(flipped, origin=x.origin)
    return x.with_number(floats.flip_zero(flip, x.number))


def _checked_flags(op: Operation, operands: Sequence[Lane]) -> list[str]:
    """Which of `nnan` and `ninf` hold the operation to their promise."""
    present = [flag for flag in _FORBIDDEN if flag in op.flags]
    if op.rules.value_flags not in ("strip", "weak"):
        return present
    literals = [
        lane
        for lane, written in zip(operands, op.written, strict=False)
        if isinstance(written, Scalar | Aggregate | Splat | Keyword)
    ]
    if op.rules.value_flags == "weak" and 0 < len(literals) == len(operands):
        return []
    classes = [lane.number.classes for lane in literals if isinstance(lane, Float) and lane.number.classes != ALL]
    return [flag for flag in present if not any(each & _FORBIDDEN[flag][0] for each in classes)]


def hold_to_flags(op: Operation, operands: Sequence[Lane], results: Sequence[Lane]) -> tuple[list[Lane], Term]:
    """The results under `nnan` and `ninf`, and the condition on which one of those is violated."""
    machine, violated = op.machine, FALSE
    for flag in _checked_flags(op, operands):
        mask, what = _FORBIDDEN[flag]
        given, made = (
            any_(has_class(x.number, mask) for x in each if isinstance(x, Float)) for each in (operands, results)
        )
        violated |= machine.poison_cause(given, f"has {flag} and is given {what}", Poisoner.FLAG)
        overflows = flag == "ninf" and op.name in _ONLY_OVERFLOW
        outcome = "overflows" if overflows else f"gives {what}"
        violated |= machine.poison_cause(made, f"has {flag} and {outcome}", Poisoner.FLAG)
    if violated is FALSE or op.rules.value_flags in ("poison", "strip"):
        return [each.poisoned(violated) for each in results], violated
    spoiled = []
    for place, each in enumerate(results):
        type_ = type_of(each)
        if op.rules.value_flags == "fixed":
            name = f"{op.name} {op.predicate} {place} {type_} of {[str(type_of(lane)) for lane in operands]}"
            value = machine.world.response(name, machine.width_of(type_), *map(machine.bits_of, operands))
            arbitrary = machine.lane_from(type_, value)
        else:
            arbitrary = machine.any_value(type_, violated)
        spoiled.append(choose(violated, arbitrary.poisoned(each.poison), each))
    return spoiled, violated
