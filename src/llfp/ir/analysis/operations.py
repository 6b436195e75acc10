"""One view of a floating-point operation, whether it is an instruction, an intrinsic or a constrained intrinsic."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from llfp.ieee.formats import INF, NAN, NORM, SNAN, SUB, ZERO
from llfp.ir.catalogue.intrinsics import CONSTRAINED_PREFIX, constraints, intrinsic_name
from llfp.ir.catalogue.operations import OPERATIONS, Trait, intrinsics_with, operations_with
from llfp.ir.model import Function, Instruction, Value, Verbatim
from llfp.ir.opcodes import FLOAT_BINARY, shape
from llfp.ir.types import I1, FloatType, IntType, Type, scalar_of

OPCODES = FLOAT_BINARY | {"fneg", "fcmp", "fptrunc", "fpext", "fptosi", "fptoui", "sitofp", "uitofp"}
CONSTRAINABLE = frozenset(name for name, row in OPERATIONS.items() if row.constrained)
TAKES_ROUNDING = CONSTRAINABLE & operations_with(Trait.ROUNDS)
CLASS_TESTS = {
    "isnan": NAN, "issignaling": SNAN, "isinf": INF, "isfinite": NORM | SUB | ZERO,
    "isnormal": NORM, "issubnormal": SUB, "iszero": ZERO,
}  # fmt: skip
"""Proposed intrinsics, which LLVM 22 spells with `is.fpclass`."""
PROPOSED = frozenset({*CLASS_TESTS, "signbit", "fpclassify"})
CLASSIFIERS = operations_with(Trait.CLASSIFIES)
BITWISE = operations_with(Trait.BITWISE) | {"fneg"}
_INTRINSICS = frozenset(intrinsics_with(Trait.FLOAT))
REDUCTIONS = frozenset(name for name in _INTRINSICS if name.startswith("vector.reduce."))


@dataclass(slots=True)
class FloatOperation:
    name: str
    """The opcode, or the intrinsic's name without prefix and types: `fadd`, `sqrt`, `fcmps`, `is.fpclass`."""
    type: Type
    operands: list[Value]
    """Without the metadata arguments."""
    flags: frozenset[str] = frozenset()
    predicate: str = ""
    rounding: str = "tonearest"
    """Without `round.`. Empty for a constrained operation that has no such argument."""
    exceptions: str = "ignore"
    """Without `fpexcept.`."""
    constrained: bool = False

    @property
    def is_strict(self) -> bool:
        return self.exceptions == "strict"

    @property
    def in_default_environment(self) -> bool:
        return self.rounding in ("tonearest", "") and self.exceptions == "ignore"


@lru_cache(maxsize=4096)
def _operation_name(callee: str) -> tuple[str, bool] | None:
    name = intrinsic_name(callee)
    if name.startswith(CONSTRAINED_PREFIX):
        name = name.removeprefix(CONSTRAINED_PREFIX)
        return (name, True) if name in CONSTRAINABLE else None
    return (name[5:], False) if name.startswith("llvm.") and name[5:] in _INTRINSICS else None


def decode(instruction: Instruction) -> FloatOperation | None:
    """The instruction as a floating-point operation, if it is one. `select`, `phi` and library calls are not."""
    opcode, call = instruction.opcode, instruction.call
    if opcode in OPCODES:
        return FloatOperation(opcode, instruction.type, instruction.operands, instruction.flags, instruction.predicate)
    if (
        call is None
        or opcode != "call"
        or call.bundles
        or not (found := _operation_name(instruction.callee_name or ""))
    ):
        return None
    name, constrained = found
    operands = [each for each in instruction.operands if not (type(each) is Verbatim and each.text[0] == "!")]
    op = FloatOperation(name, instruction.type, operands, instruction.flags, constrained=constrained)
    if constrained or len(operands) < len(instruction.operands):
        op.rounding, exceptions, op.predicate = constraints(instruction)
        op.exceptions = exceptions or op.exceptions
    return None if name in CLASSIFIERS and not _is_well_typed(op) else op


def _is_well_typed(op: FloatOperation) -> bool:
    """The reader knows no signature for the proposed intrinsics, nor for SystemZ's."""
    types = [each.type for each in op.operands]
    if op.name == "fpclassify":
        fits, tested = len(types) == 7 and set(types[:6]) <= {op.type, scalar_of(op.type)}, types[6:]
    elif op.name in PROPOSED:
        fits, tested = len(types) == 1 and scalar_of(op.type) == I1, types
    else:
        fits, tested = len(types) == 2 and isinstance(types[1], IntType), types
    return (
        fits
        and isinstance(scalar_of(op.type), IntType)
        and isinstance(scalar_of(tested[0]), FloatType)
        and shape(tested[0]) == shape(op.type)
    )


def operations(function: Function, names: Iterable[str] | None = None) -> list[tuple[Instruction, FloatOperation]]:
    """The function's floating-point operations, or those with these names, unreachable ones included."""
    wanted = None if names is None else frozenset(names)
    decoded = ((each, decode(each)) for each in function.instructions())
    return [(each, op) for each, op in decoded if op and (wanted is None or op.name in wanted)]


def is_strict(function: Function) -> bool:
    return "strictfp" in function.attributes or any(
        op and op.constrained for op in map(decode, function.instructions())
    )
