"""The function attributes that act as a fast-math flag on every operation."""

from llfp.ir.attributes import is_true
from llfp.ir.model import Function, Instruction
from llfp.ir.types import ArrayType, FloatType, StructType, scalar_of
from llfp.semantics.machine import Machine

FLAG_ATTRIBUTES = {'"no-nans-fp-math"': "nnan", '"no-infs-fp-math"': "ninf", '"no-signed-zeros-fp-math"': "nsz"}
OF_A_VARIABLE, OF_MEMORY = "variable", "memory"
"""The `detail` of a `phi` that stands for a local of one type, and of one for other bytes or for a return."""
_CARRIERS = frozenset({"fneg", "fadd", "fsub", "fmul", "fdiv", "frem", "fptrunc", "fpext", "select", "phi", "call"})
_BITWISE_INTRINSICS = (
    "llvm.fabs", "llvm.copysign", "llvm.arithmetic.fence", "llvm.masked.load", "llvm.masked.gather", "llvm.vp.load",
    "llvm.vp.gather", "llvm.vp.merge", "llvm.vp.select", "llvm.experimental.vp.reverse", "llvm.experimental.vp.splice",
    "llvm.vector.reverse", "llvm.vector.splice", "llvm.vector.interleave", "llvm.vector.deinterleave",
)  # fmt: skip


def can_carry_flags(instruction: Instruction) -> bool:
    if instruction.opcode not in _CARRIERS:
        return instruction.opcode == "fcmp"
    type_ = instruction.type
    while isinstance(type_, ArrayType):
        type_ = type_.element
    fields = type_.fields if isinstance(type_, StructType) else (type_,)
    return len(set(fields)) == 1 and isinstance(scalar_of(fields[0]), FloatType)


def implied_flags(function: Function) -> set[str]:
    return {flag for name, flag in FLAG_ATTRIBUTES.items() if is_true(function.attributes, name)}


def flags_in_force(machine: Machine, function: Function, instruction: Instruction) -> frozenset[str]:
    """An instruction's own flags, and those that its function's attributes stand for.

    Passes freely turn memory, branches and integer masks, which carry no flag, into `phi`, `select`, bitwise
    operations and calls of outlined code. So a waived attribute is not held against those, and nor is the `nsz` that
    SROA copies from it to a `phi`."""
    if not (can_carry_flags(instruction) and (implied := implied_flags(function))):
        return instruction.flags
    if instruction.detail in (OF_A_VARIABLE, OF_MEMORY):  # SROA would give the first no more than this
        return frozenset(implied & {"nsz"} if instruction.detail == OF_A_VARIABLE else ())
    chooses = instruction.opcode in ("phi", "select")
    is_bitwise = instruction.opcode == "fneg" or (instruction.callee_name or "").startswith(_BITWISE_INTRINSICS)
    is_outlined = function.module.defines(instruction.callee_name or "")
    if not (chooses or is_bitwise or is_outlined):
        return instruction.flags | implied
    kept = machine.latitude.waived_flags(function)
    return (instruction.flags - (kept & {"nsz"}) if chooses else instruction.flags) | (implied - kept)
