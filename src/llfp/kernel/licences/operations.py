"""Which instructions a rewrite flag has a bearing on."""

import re

from llfp.ir.analysis.callgraph import reached_instructions
from llfp.ir.catalogue.intrinsics import intrinsic_name
from llfp.ir.catalogue.operations import Trait, operations_with
from llfp.ir.catalogue.vector_libraries import called_variant
from llfp.ir.model import REWRITE_FLAGS, Function, Instruction

_ROUNDING_OPCODES = frozenset({"fadd", "fsub", "fmul", "fdiv", "frem", "fptrunc"})
_EXACT_CALLS = operations_with(Trait.TO_INTEGRAL | Trait.EXTREMUM | Trait.MOVES) | {
    "fabs", "copysign", "arithmetic.fence", "canonicalize", "fminimum", "fmaximum",
    "ssa.copy",
}  # fmt: skip


def operation_of(instruction: Instruction) -> str:
    """Its opcode, or what it calls, without the types and whatever the spelling."""
    if not (name := instruction.callee_name):
        return instruction.opcode
    if name.startswith("llvm."):
        name = intrinsic_name(name).removeprefix("llvm.")
        return re.sub(r"^(experimental\.constrained|vector\.reduce|vp\.reduce|vp)\.", "", name)
    name = variant.scalar if (variant := called_variant(instruction)) else name
    return name[:-1] if name[-1] in "fl" and name[:-1] in _EXACT_CALLS else name


def may_round(instruction: Instruction, function: Function) -> bool:
    """Whether a rewrite flag would license anything there."""
    if not (name := instruction.callee_name):
        return instruction.opcode in _ROUNDING_OPCODES or instruction.call is not None
    is_exact = operation_of(instruction) in _EXACT_CALLS or intrinsic_name(name)[5:] in _EXACT_CALLS
    return not is_exact and not function.module.defines(name)


def is_fence(instruction: Instruction) -> bool:
    return (instruction.callee_name or "").startswith("llvm.arithmetic.fence")


def has_rewrite_flags(function: Function) -> bool:
    return any(each.flags & REWRITE_FLAGS for each in reached_instructions(function))
