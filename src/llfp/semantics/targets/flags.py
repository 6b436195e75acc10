"""Fast-math flags on a processor's intrinsic, where none of LLVM's own operations applies them."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace

from llfp.ir.model import REWRITE_FLAGS
from llfp.semantics.float.value_flags import flip_zero, hold_to_flags
from llfp.semantics.operation import Operation
from llfp.semantics.state.values import Float, Lane, Origin


def flagged(op: Operation, lane: Lane) -> Lane:
    """An operand or a result under the call's `nsz`, `nnan` and `ninf`."""
    return held(op, [], flip_zero(op, lane) if "nsz" in op.flags else lane)


def held(op: Operation, operands: Sequence[Lane], result: Lane) -> Lane:
    """A lane of the result under the call's `nnan` and `ninf`."""
    return hold_to_flags(op, operands, [result])[0][0]


def unheld(op: Operation) -> Operation:
    """For steps that may meet a NaN or an infinity which is neither an operand nor the result. `held` follows them."""
    plain = copy(op)
    plain.flags = op.flags - {"nnan", "ninf"}
    return plain


def on_bits_alone(op: Operation) -> Operation:
    """For a mask in floats, whose set lanes are NaNs. The function's fast-math attributes say nothing of those."""
    plain = copy(op)
    plain.flags = op.instruction.flags
    return plain


def made_from(op: Operation, operands: Sequence[Lane], result: Lane) -> Lane:
    """A result that none of LLVM's own operations gave. Licences are traced through it, and the algebra stops at it."""
    if not isinstance(result, Float):
        return result
    return replace(result, origin=Origin(f"llvm.{op.name}", tuple(operands), op.flags, op.instruction))


def hides_rewrites(op: Operation) -> None:
    if op.flags & REWRITE_FLAGS:
        op.machine.cannot_refute(f"what rewrite flags allow on `@{op.instruction.callee_name}` is not modelled")
