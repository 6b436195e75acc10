"""The two ways in which one value becomes several lanes.

The lanes of a splat are uses of their own, so they differ where the value is undef. Those that a `select` picks by one
condition, or that a `bitcast` cuts from one number, go together. A target may not trade the second way for the first.
"""

from llfp.ir.model import Aggregate, Instruction, Local, Scalar, Value
from llfp.ir.types import ArrayType, FloatType, IntType, StructType, Type, VectorType, scalar_of
from llfp.semantics.calls.resolution import TARGETS

_MIX_LANES = (*TARGETS, "matrix.multiply", "vector.partial.", "experimental.vector.", "experimental.vp.splat")
WIDEST = 1 << 32
_WHOLES = VectorType | ArrayType | StructType


def mixes_lanes(instruction: Instruction) -> bool:
    """Whether it calls an intrinsic, such as a processor's, that may copy and combine lanes."""
    return (instruction.callee_name or "").removeprefix("llvm.").startswith(_MIX_LANES)


def copies_a_lane(instruction: Instruction) -> bool:
    if instruction.opcode != "shufflevector":
        return mixes_lanes(instruction) and isinstance(instruction.type, _WHOLES)
    if not isinstance(mask := instruction.operands[2], Aggregate):
        return True
    picked = [each.bits for each in mask.elements if isinstance(each, Scalar)]
    return len(set(picked)) < len(picked)


def lane_width(type_: Type) -> int:
    """Any other than a number's is taken for the widest."""
    lane = scalar_of(type_)
    return lane.width if isinstance(lane, IntType) else lane.format.width if isinstance(lane, FloatType) else WIDEST


def spread_operands(instruction: Instruction) -> list[Value]:
    """Those of which one lane may go into several of the result, as one use."""
    opcode, operands = instruction.opcode, instruction.operands
    if not isinstance(instruction.type, _WHOLES) or opcode in ("insertvalue", "load"):
        return []
    if opcode == "insertelement":
        operands = operands[2:]
    elif not (
        mixes_lanes(instruction)
        or (opcode == "bitcast" and lane_width(operands[0].type) != lane_width(instruction.type))
    ):
        operands = [each for each in operands if not isinstance(each.type, _WHOLES)]
    return [each for each in operands if isinstance(each, Local)]
