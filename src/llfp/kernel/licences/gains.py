"""Licences that only the target has. They change no value, but let later passes do what the source forbids."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from llfp.check.exactness import Finding
from llfp.check.result import Options, Result, Verdict
from llfp.errors import UnsupportedError
from llfp.ir import display_name
from llfp.ir.analysis.callgraph import reached_functions
from llfp.ir.attributes import is_true
from llfp.ir.catalogue.intrinsics import intrinsic_name
from llfp.ir.catalogue.operations import Trait, operations_with
from llfp.ir.model import REWRITE_FLAGS, Function, Instruction
from llfp.kernel.callees import shared_callees
from llfp.kernel.identity import is_unchanged
from llfp.kernel.sides import Sides, world_of
from llfp.semantics.execution import Limits
from llfp.semantics.float.function_flags import FLAG_ATTRIBUTES, can_carry_flags
from llfp.solver.ladder import UndecidedError
from llfp.terms.term import FALSE, TRUE

_ATTRIBUTES = (*FLAG_ATTRIBUTES, '"unsafe-fp-math"', '"approx-func-fp-math"', '"less-precise-fpmad"')
_ROUNDING_OPCODES = frozenset({"fadd", "fsub", "fmul", "fdiv", "frem", "fptrunc"})
_EXACT_CALLS = operations_with(Trait.TO_INTEGRAL | Trait.EXTREMUM) | {
    "fabs", "copysign", "arithmetic.fence", "canonicalize", "fminimum", "fmaximum",
    "masked.load", "masked.gather", "vector.reverse", "vector.extract", "vector.insert", "ssa.copy",
}  # fmt: skip


class Gain(NamedTuple):
    reason: str
    is_certain: bool = True


def operation_of(instruction: Instruction) -> str:
    """Its opcode, or what it calls, without the types and whatever the spelling."""
    if not (name := instruction.callee_name):
        return instruction.opcode
    if name.startswith("llvm."):
        name = intrinsic_name(name).removeprefix("llvm.")
        return name.removeprefix("experimental.constrained.").removeprefix("vector.reduce.")
    return name[:-1] if name[-1] in "fl" and name[:-1] in _EXACT_CALLS else name


def may_round(instruction: Instruction, function: Function) -> bool:
    """Whether a rewrite flag would license anything there."""
    if not (name := instruction.callee_name):
        return instruction.opcode in _ROUNDING_OPCODES or instruction.call is not None
    return operation_of(instruction) not in _EXACT_CALLS and not function.module.defines(name)


def is_fence(instruction: Instruction) -> bool:
    return (instruction.callee_name or "").startswith("llvm.arithmetic.fence")


def _places_matter(ours: Iterable[Function], theirs: list[Function], with_powi: bool) -> bool:
    """False if the target has no licence, or only flags that the source has wherever it may round."""
    flags: set[str] = set()
    for function in theirs:
        for each in function.instructions():
            if "fpmath" in each.metadata or (with_powi and operation_of(each) == "powi"):
                return True
            if not REWRITE_FLAGS.isdisjoint(each.flags) and may_round(each, function):
                flags |= each.flags & REWRITE_FLAGS
    is_carried = not flags
    for function in ours:
        for each in function.instructions():
            if is_fence(each):
                return True
            if flags and can_carry_flags(each) and may_round(each, function):
                if not flags <= each.flags:
                    return True
                is_carried = True
    return not is_carried


def _gained_attributes(source: Function, theirs: list[Function]) -> Iterator[Gain]:
    for function in theirs:
        for name in (name for name in _ATTRIBUTES if is_true(function.attributes, name)):
            before = source if function is theirs[0] else source.module.functions.get(function.name, source)
            if not is_true(before.attributes, name):
                whose = "the target" if function is theirs[0] else f"the target's {display_name(function.name)}"
                yield Gain(f"{whose} gains {name}")


def _runs(finding: Finding, theirs: list[Function], with_powi: bool) -> Iterator[Sides]:
    """Runs that together cover the target: the proof's own, with whole loops, and each callee that it left out."""
    sides, cut = finding.sides, Limits(cut_loops=True)
    yield sides.again(limits=cut) if finding.method == "induction" and not sides.limits.cut_loops else sides
    options = Options(sides.world.rules)
    for callee in (each for each in theirs if sides.world.opaque and each not in sides.target.functions_run):
        before = sides.world.source.module.functions.get(callee.name)
        if before and _places_matter([before], [callee], with_powi) and not is_unchanged(before, callee):
            world = replace(world_of(before, callee, options), opaque=shared_callees(before, callee, options.rules))
            yield Sides(world, callee, cut)


def _gains(finding: Finding, with_powi: bool) -> Iterator[Gain]:
    source, theirs = finding.sides.world.source, list(reached_functions(finding.sides.target.function))
    yield from _gained_attributes(source, theirs)
    if not _places_matter(reached_functions(source), theirs, with_powi):
        return
    from llfp.kernel.licences.places import gains_by_place

    try:
        for sides in _runs(finding, theirs, with_powi):
            yield from gains_by_place(sides, with_powi, is_callee=sides.target.function is not theirs[0])
            if sides.limits.cut_loops and sides.unfinished is not FALSE:
                raise UndecidedError("a callee was not run to its end")
    except (UndecidedError, UnsupportedError) as error:
        yield Gain(f"the licences of the two sides were not compared: {error}", is_certain=False)


def unless_it_gains(result: Result, finding: Finding) -> Result:
    """The verdict that a finding leads to, unless it accepts a target which is freer than its source."""
    if not result.verdict.is_right or finding.sides.source_is_undefined is TRUE:
        return result
    # A `powi` whose order of products shows has been proved only as if it were correctly rounded.
    gains = _gains(finding, with_powi=result.verdict is Verdict.ALLOWED)
    if not (gain := max(gains, key=lambda each: each.is_certain, default=None)):
        return result
    if gain.is_certain:
        reason = f"{gain.reason}, so later passes may do what the source does not allow"
        return Result("", "", Verdict.INCORRECT, reason, "licences")
    return Result("", "", Verdict.UNKNOWN, gain.reason, "licences")
