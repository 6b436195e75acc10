"""Vector variants of scalar functions: those of the vector maths libraries, and those that an attribute offers."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from llfp.ieee.formats import DOUBLE, FLOAT, Format
from llfp.ir.catalogue.headers import convention
from llfp.ir.catalogue.operations import Trait, c_functions_with
from llfp.ir.model import Attributes, Function, Instruction
from llfp.ir.types import I1, POINTER, VOID, FloatType, IntType, PointerType, Type, VectorType, scalar_of

VARIANTS = '"vector-function-abi-variant"'
PROVISO = "it is exact if the vector library gives the results of the scalar functions"
"""No library promises that, so a proof that rests on it gives `allowed`."""
CONVENTIONS = ("", "aarch64_vector_pcs", "aarch64_sve_vector_pcs", "intel_svmlcc", "riscv_vector_cc")
_MANGLED = re.compile(r"_ZGV(?:[bcdenrs]|_LLVM_)([MN])(x|[1-9]\d*)((?:(?:[uv]|l(?:n?[1-9]\d*)?))+)_([^()]+)")
"""Without the parameters that are references, are aligned or have a variable step."""
_OF_NUMBERS = c_functions_with(Trait.FLOAT) - {"cabs", "nan", "sincospi_stret"}
ACCELERATE = r"v(a?(?:sin|cos|tan)h?|atan2|ceil|floor|fabs|sqrt|exp(?:m1)?|log(?:10|1p|b)?)f"
"""These names are not reserved, so any other of the kind is a program's own."""
_SCALABLE = ("Sleef_", "armpl_sv")
_STORE_FLOATS = ("modf", "sincos", "sincospi")
_NAMES = (
    (ACCELERATE, FLOAT),
    (r"_simd_(\w+)_{letter}{lanes}", None),  # Darwin's libsystem_m
    (r"__(\w+){letter}{lanes}(?:_massv|_P(?:7|8|9|10))?", None),  # MASSV
    (r"__svml_(\w+){f}{lanes}", None),
    (r"amd_vr{precision}{lanes}_(\w+){f}", None),
    (r"Sleef_(\w+){letter}x_(?:u\d\d)?rvvm[12]", None),
    (r"armpl_v(\w+)q_f{width}", None),
    (r"armpl_sv(\w+)_f{width}_x", None),
)
"""How each library names its variant of a function, and the only format that it has. The group is the `double` name."""


class Variant(NamedTuple):
    """A function that does in each lane what a scalar function does."""

    scalar: str
    """The scalar function's name, such as `sinf`."""
    steps: tuple[int | None, ...]
    """For each of its parameters, None if that is a vector. Otherwise what each lane adds: in bytes for a pointer."""
    is_masked: bool
    """Whether a mask follows those. A lane that is off has no effect, and an arbitrary result."""
    lanes: int
    is_scalable: bool
    """Whether its name is that of a function of scalable vectors, which travel in other registers."""


def _lanes(result: Type, parameters: Sequence[Type]) -> int:
    """The length of all the vectors among them, or 0."""
    shapes = {(each.count, each.scalable) for each in (result, *parameters) if isinstance(each, VectorType)}
    return shapes.pop()[0] if len(shapes) == 1 and (result == VOID or isinstance(result, VectorType)) else 0


def _if_typed(variant: Variant, parameters: Sequence[Type]) -> Variant | None:
    wanted = [step is None for step in variant.steps] + [True] * variant.is_masked
    fits = variant.lanes and wanted == [isinstance(each, VectorType) for each in parameters]
    return variant if fits and not (variant.is_masked and scalar_of(parameters[-1]) != I1) else None


def demangled(name: str, result: Type, parameters: Sequence[Type]) -> Variant | None:
    """What a name of the Vector Function ABI says, if it fits these types."""
    lanes = _lanes(result, parameters)
    if not (found := _MANGLED.fullmatch(name)) or found[2] not in ("x", str(lanes)):
        return None
    steps = tuple(
        {"v": None, "u": 0, "l": 1}[word] if len(word) == 1 else int(word[1:].replace("n", "-"))
        for word in re.findall(r"[uvl]n?\d*", found[3])
    )
    if any(step and not isinstance(each, IntType | PointerType) for step, each in zip(steps, parameters, strict=False)):
        return None
    return _if_typed(Variant(found[4], steps, found[1] == "M", lanes, found[2] == "x"), parameters)


def _by_library(name: str, f: Format, lanes: int, parameters: Sequence[Type]) -> Iterator[Variant]:
    letter, suffix, precision = ("f", "f", "s") if f is FLOAT else ("d", "", "d")
    is_masked = name.startswith("armpl_sv")
    steps = tuple(f.width // 8 if each == POINTER else None for each in parameters[: len(parameters) - is_masked])
    if name.startswith(("v", "_simd_", "armpl_v")) and lanes * f.width != 128:
        return
    for pattern, only in _NAMES:
        spelled = pattern.format(f=suffix, letter=letter, precision=precision, lanes=lanes, width=f.width)
        found = re.fullmatch(spelled, name) if only in (None, f) else None
        if found and (found[1] in _STORE_FLOATS or not any(steps)):
            yield Variant(found[1] + suffix, steps, is_masked, lanes, name.startswith(_SCALABLE))


def plain_name(name: str) -> str:
    """A function of the C library without glibc's promise of finite arguments."""
    return name[2:].removesuffix("_finite") if name.startswith("__") and name.endswith("_finite") else name


@cache
def library_variant(name: str, result: Type, parameters: tuple[Type, ...]) -> Variant | None:
    """Which function of `<math.h>` a vector library has under this name, with these types.

    Whether the scalar function has those types in C is left to the caller."""
    first = parameters[0].element if parameters and isinstance(parameters[0], VectorType) else None
    if not (isinstance(first, FloatType) and first.format in (FLOAT, DOUBLE)):
        return None
    if name.startswith("_ZGV"):
        found = [demangled(name, result, parameters)]
    else:
        named = _by_library(name, first.format, _lanes(result, parameters), parameters)
        found = [_if_typed(each, parameters) for each in named]
    suffix = "f" * (first.format is FLOAT)
    for each in filter(None, found):
        if (scalar := plain_name(each.scalar)).endswith(suffix) and scalar.removesuffix(suffix) in _OF_NUMBERS:
            return each._replace(scalar=scalar)
    return None


def if_passed_alike(variant: Variant | None, call: Instruction) -> Variant | None:
    """Only if the call's vectors are scalable, or stand for such, just where the name says so."""
    types = call.type, *(each.type for each in call.operands)
    is_scalable = any(isinstance(each, VectorType) and each.scalable for each in types)
    is_scalable |= bool(call.call and '"scalable-values"' in call.call.attributes)
    return variant if variant and variant.is_scalable == is_scalable else None


def called_variant(call: Instruction) -> Variant | None:
    """`library_variant` of a call, by its name and types alone."""
    name, types = call.callee_name, tuple(each.type for each in call.operands)
    is_candidate = name and types and isinstance(types[0], VectorType)
    return if_passed_alike(library_variant(name, call.type, types), call) if is_candidate else None


def _types(function: Function) -> tuple[Type, tuple[Type, ...]]:
    return function.return_type, tuple(each.type for each in function.parameters)


def _is_plain_declaration(function: Function) -> bool:
    return not (function.is_definition or function.variadic) and convention(function.qualifiers) in CONVENTIONS


def declared_variant(function: Function) -> Variant | None:
    """`library_variant` of a declaration."""
    return library_variant(function.name, *_types(function)) if _is_plain_declaration(function) else None


def offers(attributes: Attributes) -> dict[str, str]:
    """The functions that a vectorizer may call instead, each with its name in the Vector Function ABI."""
    entries = (each.partition("(") for each in attributes.get(VARIANTS, "").split(",") if each)
    return {custom.removesuffix(")") or mangled: mangled for mangled, _, custom in entries}


def offered_variant(mangled: str, function: Function) -> Variant | None:
    """What an entry of the attribute says of a declared function."""
    return demangled(mangled, *_types(function)) if _is_plain_declaration(function) else None
