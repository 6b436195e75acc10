"""The operations that are tested, each as one small function for each of its forms."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from llfp.backend.conformance.platforms import Platform
from llfp.backend.conformance.subject import C_MODES, Number, Subject
from llfp.errors import InputError
from llfp.ieee.formats import CLASS_NAMES, FINITE, NAN, NEGATIVE, POSITIVE, QUAD, Format
from llfp.ieee.rounding import MODE_NAMES, NEAREST, NEAREST_AWAY
from llfp.ir import intrinsic_name, intrinsic_suffix
from llfp.ir.analysis.operations import CONSTRAINABLE, OPCODES, TAKES_ROUNDING
from llfp.ir.catalogue.intrinsics import CONSTRAINED_PREFIX
from llfp.ir.catalogue.operations import Trait, intrinsics_with
from llfp.ir.opcodes import PREDICATES
from llfp.ir.types import I1, FloatType, IntType
from llfp.semantics.library import libm

ARITHMETIC = ("fadd", "fsub", "fmul", "fdiv", "sqrt", "fma")
APPROXIMATE = frozenset({*libm.UNARY, "pow", "powi", "atan2", "hypot", "sincos", "sincospi"})
_CONVERSIONS = ("fptrunc", "fpext", "fptosi", "fptoui", "sitofp", "uitofp")
_EXTREMES = intrinsics_with(Trait.EXTREMUM)
_FIRST = (*ARITHMETIC, "fmuladd", "frem", "fcmp", "fcmps", *_CONVERSIONS, "fptosi.sat", "fptoui.sat", *_EXTREMES)
OPERATIONS = (
    *_FIRST,
    *("is.fpclass", "canonicalize"),
    *sorted(CONSTRAINABLE.difference(_FIRST), key=lambda name: (name in APPROXIMATE, name)),
)

_ARITY = dict.fromkeys(("fadd", "fsub", "fmul", "fdiv", "frem", "pow", "atan2", *_EXTREMES), 2) | {
    "fma": 3,
    "fmuladd": 3,
}
_COMMUTING = dict.fromkeys(("fadd", "fmul", *_EXTREMES), 2) | {"fma": 3, "fmuladd": 3}
INEXACT_IS_OPEN = frozenset({"fptosi", "fptoui", "rint", "floor", "ceil", "trunc", "round", "roundeven"})
_OPEN_FLAGS = {
    **dict.fromkeys(INEXACT_IS_OPEN, ("inexact",)),
    **dict.fromkeys(APPROXIMATE, ("overflow",)),
    "powi": ("overflow", "divide-by-zero"),  # It may divide by a product that has underflowed.
}
_WIDTHS = (64, 32, 16, 8, 128)
_MASKS = sorted({*CLASS_NAMES.values(), FINITE, NEGATIVE, POSITIVE} - {CLASS_NAMES["all"]})


def operation_named(word: str) -> str:
    name = intrinsic_name(word).removeprefix(CONSTRAINED_PREFIX).removeprefix("llvm.").removeprefix("constrained.")
    if name not in OPERATIONS:
        raise InputError(f"the operation must be one of {', '.join(OPERATIONS)}, not {word!r}")
    return name


def default_cases(operation: str) -> int:
    return 16_000 if operation in ARITHMETIC else 1_000 if operation in APPROXIMATE else 4_000


def _subject(
    operation: str, variant: str, result: Number, parameters: Sequence[Number], last: Sequence[str], constrained: bool
) -> Subject:
    """`last` are the arguments that follow the parameters."""
    given = [f"{type_} %{name}" for type_, name in zip(parameters, "xyz", strict=False)]
    is_strict = constrained or operation == "is.fpclass"
    overloaded = [parameters[0]] if result == I1 or operation == "powi" else list(dict.fromkeys([result, *parameters]))
    callee = ".".join(
        [(CONSTRAINED_PREFIX if constrained else "llvm.") + operation, *map(intrinsic_suffix, overloaded)]
    )
    attribute = " strictfp" * is_strict
    step = f"call {result} @{callee}({', '.join([*given, *last])}){attribute}"
    if operation in OPCODES and not constrained:
        step = f"{operation} {given[0]} to {result}"
    name = "_".join(
        [
            "test",
            operation,
            str(result if operation.endswith("tofp") else parameters[0]),
            *variant.replace(",", "").split(),
        ]
    ).replace(".", "_")
    return Subject(
        name,
        variant,
        f"define {result} @{name}({', '.join(given)}){attribute} {{\n  %r = {step}\n  ret {result} %r\n}}\n",
        tuple(parameters),
        (result,),
        modes=C_MODES if is_strict else (NEAREST,),
        keeps_flags=is_strict,
        open_flags=frozenset(_OPEN_FLAGS.get(operation, ())),
        approximate=operation in APPROXIMATE,
        commuting=_COMMUTING.get(operation, 0),
    )


def _signatures(
    operation: str, f: Format, formats: Sequence[Format]
) -> Iterator[tuple[str, Number, Sequence[Number], Sequence[str]]]:
    """Each form's name, result, parameters and first constant arguments."""
    x = FloatType(f)
    if operation in ("fpext", "fptrunc"):
        for other in (each for each in formats if each.stored_width != f.stored_width):
            if (other.stored_width > f.stored_width) == (operation == "fpext"):
                yield f"to {other}", FloatType(other), [x], []
    elif operation.startswith("fpto"):
        yield from ((f"to i{width}", IntType(width), [x], []) for width in _WIDTHS)
    elif operation.endswith("tofp"):
        yield from ((f"from i{width}", x, [IntType(width)], []) for width in _WIDTHS)
    elif operation.startswith("fcmp"):
        for predicate in sorted(PREDICATES["fcmp"] - {"true", "false"}):
            yield predicate, I1, [x, x], [f'metadata !"{predicate}"']
    elif operation == "is.fpclass":
        masks = [*_MASKS, *(CLASS_NAMES["all"] ^ each for each in _MASKS), NAN | CLASS_NAMES["zero"]]
        yield from ((f"mask {mask}", I1, [x], [f"i32 {mask}"]) for mask in dict.fromkeys(masks))
    elif operation in ("lrint", "llrint", "lround", "llround"):
        yield "", IntType(64), [x], []
    else:
        yield "", x, [x, IntType(32)] if operation in ("ldexp", "powi") else [x] * _ARITY.get(operation, 1), []


def subjects_of(operation: str, f: Format, target: Platform) -> list[Subject]:
    """The constrained forms under `fpexcept.strict`, and for conversions and min/max the plain ones too."""
    subjects = []
    modes = (*C_MODES, *[NEAREST_AWAY] * (target.rounds_ties_away and operation in ARITHMETIC and f is not QUAD))
    for variant, result, parameters, last in _signatures(operation, f, target.formats):
        if operation in CONSTRAINABLE:
            # Some targets write a named mode into the instruction.
            for mode in (None, *(modes if operation in ARITHMETIC else ())):
                rounding = "dynamic" if mode is None else MODE_NAMES[mode]
                words = [f"round.{rounding}"] * (operation in TAKES_ROUNDING) + ["fpexcept.strict"]
                metadata = [*last, *(f'metadata !"{word}"' for word in words)]
                name = variant if mode is None else words[0]
                subject = _subject(operation, name, result, parameters, metadata, constrained=True)
                subjects.append(replace(subject, modes=modes if mode is None else (mode,)))
        if operation not in CONSTRAINABLE or operation in (*_CONVERSIONS, *_EXTREMES):
            name = f"plain {variant}".strip() if operation in CONSTRAINABLE else variant
            subjects.append(_subject(operation, name, result, parameters, last, constrained=False))
    return subjects
