"""What an instruction may do besides computing its result."""

from llfp.ir.analysis.calls import excluded_behaviours
from llfp.ir.analysis.operations import decode
from llfp.ir.catalogue.effects import INACCESSIBLE_ACCESSES, AccessKind
from llfp.ir.catalogue.intrinsics import intrinsic_name
from llfp.ir.catalogue.operations import Trait, intrinsics_with
from llfp.ir.model import Function, Instruction
from llfp.ir.opcodes import CASTS, INTEGER_BINARY
from llfp.ir.types import VOID

PURE_OPCODES = CASTS | INTEGER_BINARY | {
    "icmp", "select", "phi", "freeze", "extractelement", "insertelement", "shufflevector", "extractvalue", "insertvalue"
}  # fmt: skip
"""These compute a value from values. Of them, only a division can be undefined."""
PURE_INTRINSICS = frozenset(f"llvm.{name}" for name in intrinsics_with(Trait.PURE))
ACCESSING_INTRINSICS = frozenset(f"llvm.{name}" for name in intrinsics_with(Trait.ACCESSES))
"""These only access memory through their pointer arguments, and keep no copy of one."""
_HAS_EFFECTS = ("call", "invoke", "callbr", "atomicrmw", "cmpxchg", "va_arg", "landingpad")
_ACCESSES = {("load", 0): AccessKind.READ, ("store", 1): AccessKind.WRITE}
_ANNOTATIONS = ("llvm.dbg.", "llvm.donothing", "llvm.experimental.noalias.scope.decl", "llvm.pseudoprobe")


def is_annotation(callee: str) -> bool:
    return callee.startswith(_ANNOTATIONS)


def is_marker(callee: str) -> bool:
    """Whether a call of it leaves no code."""
    return is_annotation(callee) or callee.startswith("llvm.lifetime.")


def is_debug_call(instruction: Instruction) -> bool:
    return (instruction.callee_name or "").startswith("llvm.dbg.")


def has_effects(instruction: Instruction) -> bool:
    """A guess at whether it matters even if its result is unused. `is_removable` is the one to rely on."""
    if (callee := instruction.callee_name or "").startswith("llvm.") and instruction.type != VOID:
        return "constrained" in callee
    return instruction.type == VOID or instruction.opcode in _HAS_EFFECTS or "volatile" in instruction.flags


def is_removable(instruction: Instruction) -> bool:
    """Whether deleting it, once its result is unused, is sure to refine the function."""
    op = decode(instruction)
    return not op.is_strict if op else instruction.opcode in PURE_OPCODES


def may_touch_environment(function: Function, instruction: Instruction) -> bool:
    """Whether it is a call, other than an operation, that may read or change the modes, flags or traps."""
    if instruction.call is None or decode(instruction):
        return False
    if instruction.callee_name is None:
        return True
    name = intrinsic_name(instruction.callee_name)
    if is_annotation(name) or name in PURE_INTRINSICS or name in ACCESSING_INTRINSICS:
        return False
    return not excluded_behaviours(function.module, instruction) >= INACCESSIBLE_ACCESSES


def operand_access(instruction: Instruction, place: int) -> AccessKind | None:
    """How a pointer operand is accessed, if the instruction does nothing else with it."""
    if instruction.call is None:
        return _ACCESSES.get((instruction.opcode, place))
    name = intrinsic_name(instruction.callee_name or "")
    if name not in ACCESSING_INTRINSICS or place >= len(instruction.operands):
        return None
    return AccessKind.READ if place and name.startswith("llvm.mem") else AccessKind.WRITE
