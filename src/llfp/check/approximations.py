"""Promises about pointers that the semantics can check only in part."""

from llfp.check.sides import Sides
from llfp.ir import display_name
from llfp.ir.model import Function
from llfp.semantics.behaviours import ruled_out

_LIMITS_USE = frozenset({"readnone", "readonly", "writeonly", "captures", "nocapture"})


def _adds_noalias(sides: Sides) -> bool:
    pairs = zip(sides.source.function.parameters, sides.target.function.parameters, strict=True)
    return any("noalias" in theirs.attributes and "noalias" not in ours.attributes for ours, theirs in pairs)


def _rests_on_lost_parameter(sides: Sides) -> bool:
    """Whether the target limits the use of a parameter, when not every use of it is seen as one."""
    source, target, lost = sides.source.function, sides.target.function, sides.target.memory.parameters_lost
    if not lost:
        return False
    pairs = enumerate(zip(source.parameters, target.parameters, strict=True), 1)
    gained = (theirs.attributes.items() - ours.attributes.items() for n, (ours, theirs) in pairs if {n, None} & lost)
    return any(name in _LIMITS_USE for each in gained for name, _ in each) or any(
        "argmem" in each for each in ruled_out(target.attributes) - ruled_out(source.attributes)
    )


def _promises_more(ours: Function | None, theirs: Function) -> bool:
    """Whether a callee has gained a limit on a pointer parameter, or a tail call that may use its locals."""

    def promises(function: Function) -> set[object]:
        limits = {
            (number, *each)
            for number, parameter in enumerate(function.parameters)
            for each in parameter.attributes.items()
            if each[0] in _LIMITS_USE or each[0] == "noalias"
        }
        has_locals = any(each.opcode == "alloca" for each in function.instructions())
        tails = (each.callee_name for each in function.instructions() if has_locals and each.call and each.call.tail)
        return {*limits, *tails}

    return ours is not theirs and not promises(theirs) <= (promises(ours) if ours else set())


def unchecked_promises(sides: Sides) -> list[str]:
    source, target, gaps = sides.source, sides.target, []
    if (target.unknown_callees or target.choices_before_loop) and _adds_noalias(sides):
        gaps.append("the target adds `noalias`, which is not checked across calls or turns of a loop")
    for callee in sorted(target.functions_run - {target.function}, key=lambda each: each.name):
        if _promises_more(source.function.module.functions.get(callee.name), callee):
            gaps.append(f"{display_name(callee.name)} gains a promise that is not checked when it is run")
    if _rests_on_lost_parameter(sides):
        gaps.append("the target promises more of a pointer that has been let out, and may have come back")
    return gaps
