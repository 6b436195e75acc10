"""Opcodes by family, the flags that each takes, and the rules for their types."""

from llfp.ir import types
from llfp.ir.model import FAST_MATH_FLAGS
from llfp.ir.types import ArrayType, FloatType, IntType, PointerType, StructType, Type, VectorType, scalar_of

FLOAT_BINARY = frozenset({"fadd", "fsub", "fmul", "fdiv", "frem"})
INTEGER_BINARY = frozenset(
    {"add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor"}
)
TERMINATORS = frozenset({
    "ret", "br", "switch", "indirectbr", "invoke", "callbr", "resume", "catchswitch", "catchret", "cleanupret",
    "unreachable",
})  # fmt: skip

_CAST_KINDS: dict[str, tuple[type, type, int]] = {
    # The kinds of operand and result, and the sign of the change in width where it is fixed.
    "trunc": (IntType, IntType, -1),
    "zext": (IntType, IntType, 1),
    "sext": (IntType, IntType, 1),
    "fptrunc": (FloatType, FloatType, -1),
    "fpext": (FloatType, FloatType, 1),
    "fptoui": (FloatType, IntType, 0),
    "fptosi": (FloatType, IntType, 0),
    "uitofp": (IntType, FloatType, 0),
    "sitofp": (IntType, FloatType, 0),
    "ptrtoint": (PointerType, IntType, 0),
    "ptrtoaddr": (PointerType, IntType, 0),
    "inttoptr": (IntType, PointerType, 0),
    "addrspacecast": (PointerType, PointerType, 0),
}
CASTS = frozenset({*_CAST_KINDS, "bitcast"})

PREDICATES = {
    "icmp": frozenset({"eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"}),
    "fcmp": frozenset({
        "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule", "une", "uno",
        "true",
    }),
}  # fmt: skip

_FAST = FAST_MATH_FLAGS | {"fast"}
FLAGS: dict[str, frozenset[str]] = {
    **dict.fromkeys((*FLOAT_BINARY, "fneg", "fcmp", "fptrunc", "fpext", "sitofp", "select", "phi", "call"), _FAST),
    **dict.fromkeys(("add", "sub", "mul", "shl", "trunc"), frozenset({"nuw", "nsw"})),
    **dict.fromkeys(("udiv", "sdiv", "lshr", "ashr"), frozenset({"exact"})),
    **dict.fromkeys(("load", "store"), frozenset({"atomic", "volatile"})),
    "uitofp": _FAST | {"nneg"},
    "zext": frozenset({"nneg"}),
    "or": frozenset({"disjoint"}),
    "icmp": frozenset({"samesign"}),
    "getelementptr": frozenset({"inbounds", "nusw", "nuw"}),
    "alloca": frozenset({"inalloca", "swifterror"}),
    "cmpxchg": frozenset({"weak", "volatile"}),
    "atomicrmw": frozenset({"volatile"}),
    "landingpad": frozenset({"cleanup"}),
}


def shape(type_: Type) -> tuple[int, bool] | None:
    return (type_.count, type_.scalable) if isinstance(type_, VectorType) else None


def _width(type_: Type) -> int:
    """The bits in a number or a vector of numbers, and 0 for other types."""
    if isinstance(type_, IntType):
        return type_.width
    if isinstance(type_, FloatType):
        return type_.format.stored_width
    if isinstance(type_, VectorType):
        return type_.count * _width(type_.element)
    return {"x86_mmx": 64, "x86_amx": 8192}.get(str(type_), types.byte_width(type_))


def can_cast(opcode: str, source: Type, to: Type) -> bool:
    before, after = scalar_of(source), scalar_of(to)
    if opcode == "bitcast":
        shapes = shape(source) or (1, False), shape(to) or (1, False)
        if any(
            isinstance(one, PointerType) and types.byte_width(other)
            for one, other in ((before, after), (after, before))
        ):
            return True  # Their widths agree or not by the data layout.
        if isinstance(before, PointerType):
            return before == after and shapes[0] == shapes[1]
        return _width(source) == _width(to) != 0 and shapes[0][1] == shapes[1][1]
    operand_kind, result_kind, growth = _CAST_KINDS[opcode]
    if not (isinstance(before, operand_kind) and isinstance(after, result_kind) and shape(source) == shape(to)):
        return False
    if opcode == "addrspacecast":
        return before != after
    return not growth or (_width(after) - _width(before)) * growth > 0


def takes_fast_math_flags(type_: Type) -> bool:
    """Whether a `call`, `select` or `phi` of this type may have them."""
    if isinstance(type_, StructType):
        return len(set(type_.fields)) == 1 and isinstance(scalar_of(type_.fields[0]), FloatType)
    while isinstance(type_, ArrayType):
        type_ = type_.element
    return isinstance(scalar_of(type_), FloatType)
