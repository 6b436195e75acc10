"""The start value that a reduction can do without, so that it is the same term as the plain chain of its lanes."""

from llfp.semantics.operation import Operation
from llfp.semantics.state.values import Float, Lane, has_several_encodings
from llfp.terms.term import FALSE


def is_idle_start(op: Operation, start: Lane) -> bool:
    """Whether the second step has the same outcomes without the first. It may quiet a NaN or free a zero itself."""
    if op.name not in ("fadd", "fmul") or not isinstance(start, Float) or start.poison is not FALSE:
        return False
    f, world = start.format, op.machine.world
    frees_zero = "nsz" in op.flags and op.nsz_frees_result
    neutral = (f.one,) if op.name == "fmul" else (f.sign_bit, 0) if frees_zero else (f.sign_bit,)
    is_plain = op.rules.nan == "langref" and op.rules.value_flags == "poison" and not (world.nan_target or world.strict)
    return start.number.value in neutral and is_plain and not (op.may_flush(f) or has_several_encodings(f))
