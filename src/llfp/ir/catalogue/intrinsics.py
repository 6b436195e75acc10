"""The names and signatures of intrinsics."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from llfp.ieee.formats import ALL
from llfp.ir.model import Function, Instruction, Scalar, Value, Verbatim
from llfp.ir.opcodes import PREDICATES, can_cast, shape
from llfp.ir.types import (
    I1,
    METADATA,
    ArrayType,
    FloatType,
    IntType,
    OtherType,
    PointerType,
    StructType,
    Type,
    VectorType,
    scalar_of,
)

_FLOAT_SUFFIXES = {
    "half": "f16", "bfloat": "bf16", "float": "f32", "double": "f64", "x86_fp80": "f80", "fp128": "f128",
    "ppc_fp128": "ppcf128",
}  # fmt: skip
_SUFFIX = re.compile(r"\.(?:(?:(?:nx)?v\d+|a\d+)*(?:[if]\d+|bf16|ppcf128|p\d+\w*)|sl?_\w+|isVoid)(?=\.|$)")


def intrinsic_suffix(type_: Type) -> str:
    """A type as an overloaded intrinsic's name spells it: `f32`, `v4f32`, `p0`."""
    if isinstance(type_, FloatType):
        return _FLOAT_SUFFIXES[type_.format.name]
    if isinstance(type_, PointerType):
        return f"p{type_.address_space}"
    if isinstance(type_, VectorType):
        return f"{'nx' if type_.scalable else ''}v{type_.count}{intrinsic_suffix(type_.element)}"
    if isinstance(type_, ArrayType):
        return f"a{type_.count}{intrinsic_suffix(type_.element)}"
    if isinstance(type_, StructType):
        return f"s_{type_.name}s" if type_.name else f"sl_{''.join(map(intrinsic_suffix, type_.fields))}s"
    return str(type_)


@lru_cache(maxsize=4096)
def intrinsic_name(callee_name: str) -> str:
    """An intrinsic's name without its type suffixes: `llvm.sqrt` for `llvm.sqrt.v4f32`. Other names are unchanged."""
    if not callee_name.startswith("llvm."):
        return callee_name
    parts = callee_name.split(".")
    # As in LLVM, whatever follows a known name is taken for suffixes, even if it is misspelled.
    for count in range(min(len(parts), 6), 1, -1):
        name = ".".join(parts[:count])
        if name in _SIGNATURES and (count == len(parts) or _is_suffix(parts[count], name)):
            return name
    while len(parts) > 2 and _SUFFIX.fullmatch("." + parts[-1]):
        parts.pop()
    return ".".join(parts)


def _is_suffix(part: str, name: str) -> bool:
    return bool(_SUFFIX.fullmatch("." + part)) or part not in _LONGER_NAMES.get(name, ())


# Words that make the name of another intrinsic out of a known one.
_LONGER_NAMES = {
    "llvm.memcpy": ("element", "inline"),
    "llvm.memmove": ("element",),
    "llvm.memset": ("element", "inline"),
    "llvm.expect": ("with",),
    "llvm.vector.extract": ("last",),
}

# A signature is the result and then the parameters. Each letter stands for one type throughout:
#   F G  float or vector of floats      I J  integer or vector of integers      B  i1 in the shape of the others
#   V    vector of floats               W    vector of integers                 e  element of that vector
#   n    scalar integer                 p q  pointer                            {..}  struct
#   k    integer, or vector of integers in the shape of the others
#   f    scalar float                   A Z  vectors of one element type        M  i1 in the shape of A
#   T    any value
#   R X C  metadata: rounding mode, exception behaviour, predicate.
# F, G, I, J and B have one shape. A `#` marks an argument that must be a constant, and `|` parts two forms.
_LIBM = "sqrt sin cos tan asin acos atan sinh cosh tanh exp exp2 log log2 log10 rint nearbyint"
_EXTREMES = ("smin", "smax", "umin", "umax")
_TABLE = {
    "F F": f"{_LIBM} exp10 fabs floor ceil trunc round roundeven canonicalize arithmetic.fence",
    "F F F": "pow atan2 copysign minnum maxnum minimum maximum minimumnum maximumnum",
    "F F F F": "fma fmuladd",
    "F F I": "ldexp",
    "F F k": "powi",
    "{F,I} F": "frexp",
    "{F,F} F": "modf sincos sincospi",
    "I F": "lrint llrint lround llround fptosi.sat fptoui.sat",
    "B F #i32": "is.fpclass",
    "G F R": "fptrunc.round",
    "i16 F": "convert.to.fp16",
    "F i16": "convert.from.fp16",
    "e e V": "vector.reduce.fadd vector.reduce.fmul",
    "e V": "vector.reduce.fmin vector.reduce.fmax vector.reduce.fminimum vector.reduce.fmaximum",
    "e W": " ".join(f"vector.reduce.{name}" for name in ("add", "mul", "and", "or", "xor", *_EXTREMES)),
    "I I": "ctpop bswap bitreverse",
    "I I I": "smin smax umin umax sadd.sat uadd.sat ssub.sat usub.sat sshl.sat ushl.sat expect",
    "I I I I": "fshl fshr",
    "I I #i1": "abs ctlz cttz",
    "J I I": "scmp ucmp",
    "{I,B} I I": " ".join(f"{name}.with.overflow" for name in ("sadd", "uadd", "ssub", "usub", "smul", "umul")),
    "p p": "threadlocal.address",
    "void i1": "assume",
    "void": "trap debugtrap sideeffect donothing reset.fpenv reset.fpmode",
    "i32": "get.rounding flt.rounds",
    "void i32": "set.rounding",
    "n": "get.fpenv get.fpmode vscale",
    "W": "stepvector",
    "T T": "ssa.copy",
    "A A": "vector.reverse",
    "A Z #i64": "vector.extract",
    "A A Z #i64": "vector.insert",
    "A p M A | A p #i32 M A": "masked.load",
    "void A p M | void A p #i32 M": "masked.store",
    "void p | void #i64 p": "lifetime.start lifetime.end",
    "p": "stacksave",
    "void p": "stackrestore",
    "i1 T": "is.constant",
    "void #i8": "ubsantrap",
    "I I I double": "expect.with.probability",
    "B F": "isnan issignaling isinf isfinite isnormal issubnormal iszero signbit",
    "I I I I I I I F": "fpclassify",
    "i32 f i64": "s390.tdc",
    "void n": "set.fpenv set.fpmode",
    "void p q n #i1": "memcpy memmove memcpy.inline",
    "void p i8 n #i1": "memset memset.inline",
}
_CONSTRAINED = {
    "F F R X": _LIBM,
    "F F X": "floor ceil trunc round roundeven",
    "F F F R X": "fadd fsub fmul fdiv frem pow atan2",
    "F F F X": "minnum maxnum minimum maximum",
    "F F F F R X": "fma fmuladd",
    "F F I R X": "ldexp",
    "F F i32 R X": "powi",
    "I F X": "fptosi fptoui lround llround",
    "I F R X": "lrint llrint",
    "F I R X": "sitofp uitofp",
    "G F R X": "fptrunc",
    "G F X": "fpext",
    "B F F C X": "fcmp fcmps",
}
_SIGNATURES = {
    prefix + name: [form.split() for form in signature.split("|")]
    for prefix, table in (("llvm.", _TABLE), ("llvm.experimental.constrained.", _CONSTRAINED))
    for signature, names in table.items()
    for name in names.split()
}
_LANE_KINDS = {"F": FloatType, "G": FloatType, "I": IntType, "J": IntType, "B": IntType}
_KINDS = {"n": IntType, "f": FloatType, "p": PointerType, "q": PointerType, **dict.fromkeys("AZM", VectorType)}
_STRINGS = {
    "R": [f"round.{mode}" for mode in ("dynamic", "tonearest", "downward", "upward", "towardzero", "tonearestaway")],
    "X": ["fpexcept.ignore", "fpexcept.maytrap", "fpexcept.strict"],
    "C": sorted(PREDICATES["fcmp"] - {"true", "false"}),
}
_DESCRIPTIONS = {
    **dict.fromkeys("FG", "float"), **dict.fromkeys("IJk", "integer"), **dict.fromkeys("RXC", "metadata"),
    **dict.fromkeys("pq", "ptr"), "B": "i1", "V": "float vector", "W": "integer vector", "e": "element",
    "n": "scalar integer", "f": "scalar float", "A": "vector", "Z": "vector", "M": "i1 vector", "T": "value",
}  # fmt: skip


def call_fault(call: Instruction, callee_name: str, declaration: Function | None) -> str | None:
    """What is wrong with a call of an intrinsic, if anything."""
    types = [operand.type for operand in call.operands]
    if declaration is not None:
        declared = [parameter.type for parameter in declaration.parameters]
        given = types[: len(declared)] if declaration.variadic else types
        if given != declared or (call.type is not declaration.return_type and call.type != declaration.return_type):
            return f"@{callee_name} is declared as {declaration.return_type} ({', '.join(map(str, declared))})"
    name = intrinsic_name(callee_name)
    if name not in _SIGNATURES:
        return None
    signature = _matching_form(name, (call.type, *types))
    if signature is None:
        result, *parameters = (_described(pattern) for pattern in _SIGNATURES[name][0])
        return (
            f"{name} has the form {result} ({', '.join(parameters)}) with matching types, "
            f"not {call.type} ({', '.join(map(str, types))})"
        )
    for number, operand in enumerate(call.operands, 1):
        if signature[number][0] in "#RXC" and (wanted := _unmet(name, signature[number], operand)):
            return f"argument {number} of {name} must be {wanted}"
    return _index_fault(name, call) if name in ("llvm.vector.extract", "llvm.vector.insert") else None


class Constraints(NamedTuple):
    """The metadata arguments of an intrinsic, without `round.` and `fpexcept.`. One that it lacks is empty."""

    rounding: str = ""
    exceptions: str = ""
    predicate: str = ""


def constraints(call: Instruction) -> Constraints:
    found = {}
    for operand in call.operands:
        if type(operand) is Verbatim and operand.type == METADATA:
            kind, _, word = operand.text[2:-1].rpartition(".")
            found[kind] = word
    return Constraints(found.get("round", ""), found.get("fpexcept", ""), found.get("", ""))


def has_signature(name: str) -> bool:
    """Whether the reader holds the calls of an intrinsic to its types."""
    return name in _SIGNATURES


def _index_fault(name: str, call: Instruction) -> str | None:
    whole, index = call.operands[0].type, call.operands[-1]
    part = call.type if name.endswith("extract") else call.operands[1].type
    assert isinstance(whole, VectorType) and isinstance(part, VectorType) and isinstance(index, Scalar)
    if part.scalable and not whole.scalable:
        return f"{name} cannot have a scalable part of a fixed vector"
    if index.bits % part.count or (part.scalable == whole.scalable and index.bits + part.count > whole.count):
        return f"the index of {name} must be a multiple of {part.count}, with the part inside the vector"
    return None


def _described(pattern: str) -> str:
    if pattern[0] == "{":
        return "{ " + ", ".join(map(_described, pattern[1:-1].split(","))) + " }"
    return _DESCRIPTIONS.get(pattern, pattern.lstrip("#"))


def _unmet(name: str, pattern: str, operand: Value) -> str | None:
    if pattern in _STRINGS:
        strings = _STRINGS[pattern][name == "llvm.fptrunc.round" :]
        met = isinstance(operand, Verbatim) and operand.text[:2] == '!"' and operand.text[2:-1] in strings
        return None if met else "one of " + ", ".join(strings)
    if not isinstance(operand, Scalar):
        return "an integer constant"
    if name.startswith("llvm.masked.") and operand.bits.bit_count() != 1:
        return "a power of two"
    return f"a mask of classes, at most {ALL}" if name == "llvm.is.fpclass" and operand.bits > ALL else None


@lru_cache(maxsize=4096)
def _matching_form(name: str, types: tuple[Type, ...]) -> list[str] | None:
    return next((form for form in _SIGNATURES[name] if _fits(name, form, types)), None)


def _fits(name: str, signature: list[str], types: tuple[Type, ...]) -> bool:
    bound: dict[str, Type] = {}
    if len(types) != len(signature) or not all(map(_binds, signature, types, [bound] * len(types))):
        return False
    if len({shape(type_) for letter, type_ in bound.items() if letter in _LANE_KINDS}) > 1:
        return False
    if "Z" in bound:
        return scalar_of(bound["A"]) == scalar_of(bound["Z"])
    if "M" in bound:
        return scalar_of(bound["M"]) == I1 and shape(bound["M"]) == shape(bound["A"])
    if "e" in bound:
        return bound["e"] == scalar_of(types[-1])
    if "G" in bound:
        return can_cast("fpext" if name.endswith("fpext") else "fptrunc", bound["F"], bound["G"])
    result = scalar_of(types[0])
    if name == "llvm.bswap":
        return isinstance(result, IntType) and result.width % 16 == 0
    return "J" not in bound or result != I1


def _binds(pattern: str, type_: Type, bound: dict[str, Type]) -> bool:
    if pattern[0] == "{":
        letters = pattern[1:-1].split(",")
        fields = type_.fields if isinstance(type_, StructType) else ()
        return len(fields) == len(letters) and all(map(_binds, letters, fields, [bound] * len(fields)))
    if len(pattern) > 1:
        return str(type_) == pattern.lstrip("#")
    if bound.setdefault(pattern, type_) != type_:
        return False
    if pattern in _LANE_KINDS:
        return scalar_of(type_) == I1 if pattern == "B" else isinstance(scalar_of(type_), _LANE_KINDS[pattern])
    if pattern == "k":
        return isinstance(scalar_of(type_), IntType) and shape(type_) in (None, shape(bound["F"]))
    if pattern in "VW":
        return isinstance(type_, VectorType) and isinstance(type_.element, FloatType if pattern == "V" else IntType)
    if pattern in _STRINGS:
        return type_ == METADATA
    return isinstance(type_, _KINDS[pattern]) if pattern in _KINDS else not isinstance(type_, OtherType)
