"""Giving a floating-point operation another form: an instruction, an intrinsic or a constrained intrinsic."""

from llfp.ir.analysis.operations import OPCODES, TAKES_ROUNDING, FloatOperation
from llfp.ir.catalogue.intrinsics import CONSTRAINED_PREFIX, intrinsic_suffix
from llfp.ir.model import FAST_MATH_FLAGS, Call, Function, Global, Instruction, Verbatim
from llfp.ir.opcodes import FLAGS, takes_fast_math_flags
from llfp.ir.transform.edit import declare
from llfp.ir.types import METADATA, POINTER

_NAMED_BY_BOTH_TYPES = frozenset(
    {"fptrunc", "fpext", "fptosi", "fptoui", "sitofp", "uitofp", "lrint", "llrint", "lround", "llround"}
)
_ON_ANY_OPERATION = ("dbg", "fpmath", "annotation", "pcsections")
"""The metadata that a call keeps when it becomes an instruction. LLVM refuses other kinds there, such as `!prof`."""


def _callee_name(op: FloatOperation) -> str:
    types = [op.operands[0].type]
    if op.name in _NAMED_BY_BOTH_TYPES:
        types.insert(0, op.type)
    elif op.name == "ldexp" or (op.name == "powi" and not op.constrained):
        types.append(op.operands[1].type)
    return ".".join([(CONSTRAINED_PREFIX if op.constrained else "llvm.") + op.name, *map(intrinsic_suffix, types)])


def respell(function: Function, instruction: Instruction, op: FloatOperation) -> None:
    """Make the instruction into the operation, with those of its flags that the new form can carry."""
    was_call = instruction.call is not None
    instruction.operands, instruction.predicate, instruction.call = list(op.operands), "", None
    if op.name in OPCODES and not op.constrained:
        carried = FLAGS.get(op.name, frozenset()) - (FAST_MATH_FLAGS if op.name.endswith("itofp") else set())
        instruction.opcode, instruction.predicate, instruction.flags = op.name, op.predicate, op.flags & carried
        if was_call:
            instruction.metadata = {k: node for k, node in instruction.metadata.items() if k in _ON_ANY_OPERATION}
        return
    if op.constrained:
        words = [op.predicate, f"round.{op.rounding}" * (op.name in TAKES_ROUNDING), f"fpexcept.{op.exceptions}"]
        instruction.operands += [Verbatim(METADATA, f'!"{word}"') for word in words if word]
    callee = declare(function.module, _callee_name(op), op.type, [each.type for each in instruction.operands])
    attributes = {"strictfp": ""} if "strictfp" in function.attributes else {}
    instruction.call = Call(Global(POINTER, callee.name), [{} for _ in instruction.operands], attributes=attributes)
    instruction.opcode = "call"
    instruction.flags = op.flags & FAST_MATH_FLAGS if takes_fast_math_flags(op.type) else frozenset()
