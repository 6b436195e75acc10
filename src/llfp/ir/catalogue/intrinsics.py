"""The names of intrinsics, and the check of a call against its signature in `operations`."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from llfp.ieee.formats import ALL
from llfp.ir.catalogue.operations import OPERATIONS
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
    "llvm.vp.load": ("ff",),
}

CONSTRAINED_PREFIX = "llvm.experimental.constrained."
_SIGNATURES = {
    prefix + name: [form.split() for form in signature.split("|")]
    for name, row in OPERATIONS.items()
    for prefix, signature in (("llvm.", row.intrinsic), (CONSTRAINED_PREFIX, row.constrained))
    if signature
}
_LANE_KINDS = {"F": FloatType, "G": FloatType, "I": IntType, "J": IntType, "B": IntType, "P": PointerType}
_KINDS = {"n": IntType, "f": FloatType, "p": PointerType, "q": PointerType, **dict.fromkeys("AYZM", VectorType)}
_STRINGS = {
    "R": [f"round.{mode}" for mode in ("dynamic", "tonearest", "downward", "upward", "towardzero", "tonearestaway")],
    "X": ["fpexcept.ignore", "fpexcept.maytrap", "fpexcept.strict"],
    "C": sorted(PREDICATES["fcmp"] - {"true", "false"}),
    "D": sorted(PREDICATES["icmp"]),
}
_NAMED_BY_NUMBERS = re.compile(r"[FGIJBkVWeRXC]|\{[FI],[FIB]\}|#?i\d+|void")
_BY_POINTERS = ("llvm.masked.gather", "llvm.masked.scatter")  # in their old forms, an alignment of 0 is the element's
_DESCRIPTIONS = {
    **dict.fromkeys("FG", "float"), **dict.fromkeys("IJk", "integer"), **dict.fromkeys("RXCD", "metadata"),
    **dict.fromkeys("pq", "ptr"), "B": "i1", "V": "float vector", "W": "integer vector", "e": "element",
    "n": "scalar integer", "f": "scalar float", **dict.fromkeys("AYZ", "vector"), "M": "i1 vector", "T": "value",
    "P": "ptr or ptr vector",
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
        if signature[number][0] in "#RXCD" and (wanted := _unmet(name, signature[number], operand)):
            return f"argument {number} of {name} must be {wanted}"
    if name.startswith("llvm.matrix."):
        return _dimension_fault(name, call)
    if ".fix" in name:
        element, scale = scalar_of(call.type), call.operands[-1]
        assert isinstance(element, IntType) and isinstance(scale, Scalar)
        most = element.width - name.startswith("llvm.s")
        return f"the scale of {name} must be at most {most}" if scale.bits > most else None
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


@lru_cache(maxsize=4096)
def mangled(name: str, types: tuple[Type, ...]) -> str | None:
    """The full name of an intrinsic on numbers, given the types of its result and operands. None if they do not fit."""
    form = _matching_form(name, types) if name in _SIGNATURES else None
    if form is None or name.startswith("llvm.vp.") or not all(map(_NAMED_BY_NUMBERS.fullmatch, form)):
        return None
    overloads: dict[str, Type] = {}
    for pattern, type_ in zip(form, types, strict=True):
        parts = type_.fields if isinstance(type_, StructType) else (type_,)
        overloads |= zip(pattern.strip("{}").split(","), parts, strict=True)
    return ".".join([name, *(intrinsic_suffix(each) for letter, each in overloads.items() if letter in "FGIJkVW")])


def _index_fault(name: str, call: Instruction) -> str | None:
    whole, index = call.operands[0].type, call.operands[-1]
    part = call.type if name.endswith("extract") else call.operands[1].type
    assert isinstance(whole, VectorType) and isinstance(part, VectorType) and isinstance(index, Scalar)
    if part.scalable and not whole.scalable:
        return f"{name} cannot have a scalable part of a fixed vector"
    if index.bits % part.count or (part.scalable == whole.scalable and index.bits + part.count > whole.count):
        return f"the index of {name} must be a multiple of {part.count}, with the part inside the vector"
    return None


def _dimension_fault(name: str, call: Instruction) -> str | None:
    sizes = [each.bits for each in call.operands[-3:] if isinstance(each, Scalar)]
    vectors = [each.type for each in (call, *call.operands) if isinstance(each.type, VectorType)]
    counts = [sizes[-2] * sizes[-1]] * len(vectors)
    if name.endswith("multiply"):
        counts = [sizes[0] * sizes[2], sizes[0] * sizes[1], sizes[1] * sizes[2]]
    if [shape(each) for each in vectors] != [(each, False) for each in counts]:
        return f"the dimensions of {name} do not fit its vectors"
    return f"{name} takes integers or floats" if isinstance(vectors[0].element, PointerType) else None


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
    if name.startswith("llvm.masked.") and operand.bits.bit_count() != 1 and (operand.bits or name not in _BY_POINTERS):
        return "a power of two"
    return f"a mask of classes, at most {ALL}" if name.endswith("is.fpclass") and operand.bits > ALL else None


@lru_cache(maxsize=4096)
def _matching_form(name: str, types: tuple[Type, ...]) -> list[str] | None:
    return next((form for form in _SIGNATURES[name] if _fits(name, form, types)), None)


def _fits(name: str, signature: list[str], types: tuple[Type, ...]) -> bool:
    bound: dict[str, Type] = {}
    if len(types) != len(signature) or not all(map(_binds, signature, types, [bound] * len(types))):
        return False
    alike = {*_LANE_KINDS, *("MAVW" if "M" in bound else "")}
    if len({shape(type_) for letter, type_ in bound.items() if letter in alike}) > 1:
        return False
    if scalar_of(bound.get("M", I1)) != I1 or len({scalar_of(bound[each]) for each in "AYZVWe" if each in bound}) > 1:
        return False
    if "Z" in bound:
        return _parts_fit(name, bound["A"], bound["Z"])
    if name in ("llvm.vp.trunc", "llvm.vp.zext", "llvm.vp.sext"):
        return can_cast(name.removeprefix("llvm.vp."), bound["I"], bound["J"])
    if "G" in bound:
        return can_cast("fpext" if name.endswith("fpext") else "fptrunc", bound["F"], bound["G"])
    result = scalar_of(types[0])
    if name.endswith("bswap"):
        return isinstance(result, IntType) and result.width % 16 == 0
    return "J" not in bound or result != I1


def _parts_fit(name: str, a: Type, z: Type) -> bool:
    assert isinstance(a, VectorType) and isinstance(z, VectorType)
    if "interleave" in name:
        return shape(a) == (z.count * int(name[-1]), z.scalable)
    if "partial.reduce" in name:
        kind = FloatType if name.endswith("fadd") else IntType
        return isinstance(a.element, kind) and a.scalable == z.scalable and z.count % a.count == 0
    return not name.endswith("match") or (isinstance(a.element, IntType) and not z.scalable)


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
