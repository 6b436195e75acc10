"""What an operation takes for granted about the environment that it runs in."""

from llfp.ir.analysis.operations import CONSTRAINABLE
from llfp.ir.catalogue.effects import WRITES, ruled_out_at
from llfp.semantics.operation import Operation
from llfp.terms.bits import eq
from llfp.terms.term import TRUE


def assume_rounding(op: Operation) -> None:
    """Another mode than the stated one is undefined, except where LangRef is of two minds.

    It says that the mode of `frem` has no effect, and it gives strict code no other way to write `exp10`."""
    machine = op.machine
    differs = ~eq(machine.environment.rounding, op.rounding)
    has_no_other_form = "strictfp" in op.function.attributes and _name(op) not in CONSTRAINABLE
    if machine.world.program_start or not (op.name == "frem" if op.constrained else has_no_other_form):
        machine.undefined_if(differs, "assumes another rounding mode")
        return
    machine.promise(key := (op.name, "rounding mode"), machine.path & differs)
    machine.breach(key, differs, "may assume another rounding mode", is_sure=False, casts_doubt=True)


def _name(op: Operation) -> str:
    """A step of a reduction goes by the name of the whole."""
    return "vector.reduce" if (op.instruction.callee_name or "").startswith("llvm.vector.reduce.") else op.name


def note_mobility(op: Operation) -> None:
    """For an operation that may raise: where later passes may move it, only the source can vouch for it."""
    machine, call, name = op.machine, op.instruction.call, op.instruction.callee_name or ""
    is_strict = "strictfp" in op.function.attributes
    if not machine.world.strict:
        if call and op.constrained and not is_strict and (op.exceptions != "ignore" or not op.assumes_rounding):
            machine.cannot_prove("a function that is not strictfp has a constrained operation")
        return
    if not op.constrained and (is_strict or op.function is not machine.trace.function):
        machine.promise(key := ("plain", _name(op) if is_strict else ""))
        machine.breach(key, TRUE, f"gains a plain `{_name(op)}`, which may raise anywhere", is_sure=False)
    if call and not name.startswith("llvm.") and ruled_out_at(call, None) >= WRITES:
        machine.promise((name, "writes nothing"))
        reason = f"marks a strict call of @{name} to write nothing, so that it may be moved or deleted"
        machine.breach((name, "writes nothing"), TRUE, reason, is_sure=False)
