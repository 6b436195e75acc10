"""Which calls are of the C library: those with the right name, types and convention, that may be built in."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

from llfp.ieee.formats import FLOAT, HALF, QUAD, Format
from llfp.ir.analysis.callgraph import reached_instructions
from llfp.ir.analysis.calls import callee_of, excluded_behaviours, fits_fixed_parameters, has_types_of
from llfp.ir.catalogue import c_functions
from llfp.ir.catalogue.attributes import NAME_A_TYPE
from llfp.ir.catalogue.c_library import CLibrary, c_library
from llfp.ir.catalogue.effects import Effect
from llfp.ir.catalogue.headers import convention
from llfp.ir.catalogue.operations import C_FUNCTIONS, FENV_FUNCTIONS
from llfp.ir.catalogue.vector_libraries import (
    ACCELERATE,
    CONVENTIONS,
    Variant,
    called_variant,
    if_passed_alike,
    offered_variant,
    offers,
)
from llfp.ir.model import Attributes, Function, Instruction
from llfp.ir.types import POINTER, VOID, FloatType, IntType, Type, scalar_of
from llfp.semantics.state.values import lane_types

_DEFINED_AS = {"trunc": "float trunc"} | {name: f"C {name}" for name in ("frexp", "modf", "sincos", "sincospi")}
"""Where the operation's name is taken by an instruction, or by an intrinsic that returns its results."""
_MATH = C_FUNCTIONS.keys() - FENV_FUNCTIONS
_OTHER_SPELLINGS = (
    r"__((?:sinpi|cospi|exp10)f?)"
    r"|__((?:a?cosh?|asin|sinh|atan[2h]|(?:exp|log)(?:2|10)?|pow|sqrt|fmod|hypot|remainder)(?:[fl]|f128)?)_finite"
)
ERRNO_LOCATION = "__errno_location"
"""The name under which any library's function for the address of `errno` is defined."""
_ANY_LIBRARY = CLibrary()
_FOREIGN_ABI = NAME_A_TYPE | {"inreg", "nest", "swiftasync", "swifterror", "swiftself", "zeroext"}
"""No modelled function takes an argument so: their integers are all signed."""

# LLVM knows more of these than their declarations say, and trades one for another.
_KNOWN_TO_LLVM = (
    r'_[^ZR].*|"\?\?.*|_Z(n[wa]|d[la]|GV|St9terminate|\d+(native_|half_)?(pow|root|sin|cos|tan|exp|log|sqrt|fma|mad|ldexp)).*'
    r"|(str|stp|mem|wcs|ato|ffs|fls|f?put[cs]|f?get[cs]|v?[sf]?n?i?printf|v?[sf]?scanf|[fp]?write|[fp]?read)\w*"
    r"|bcmp|bcopy|bzero|isdigit|isascii|toascii|hton[ls]|ntoh[ls]|qsort|l*abs|exit|abort|atexit"
    r"|(vec_)?([mc]alloc|realloc|free)|p?valloc|realloc(f|array)|aligned_alloc|posix_memalign"
    r"|([fp]|fd)?(open|close)(64|dir)?|f(eof|error|flush|ileno|[gs]etpos|seeko?|tello?|(try|un)?lockfile)(64)?"
    r"|[fl]?stat(vfs)?(64)?|tmpfile(64)?|l?ch(mod|own)|exec[lv][epP]*|(mk|rm)dir|[gs]etitimer|setv?buf|(get|unset)env"
    r"|access|clearerr|ctermid|fork|getlogin_r|getpwnam|gettimeofday|mktime|perror|realpath|remove|rename|rewind"
    r"|system|times|uname|ungetc|unlink|utimes?"
    r"|(c?(sqrt|exp|log|pow|sin|cos|tan)|[lt]gamma|next\w+|[jy][01n])[fl]?"
    # The vector libraries whose names are not reserved ones: SLEEF, AMD's, Arm's and Accelerate.
    rf"|(Sleef_|amd_vr[sd]|armpl_)\w+|{ACCELERATE}"
)


@cache
def math_function(name: str) -> tuple[str, str] | None:
    """A name as that of the `double` function, and the suffix that it had."""
    if other := re.fullmatch(_OTHER_SPELLINGS, name):
        name = other[1] or other[2]
    if stret := re.fullmatch(r"__sincospi(f?)_stret", name):
        return "sincospi_stret", stret[1]
    for suffix in ("", "f", "l", "f128", "f16"):
        if name.endswith(suffix) and (base := name.removesuffix(suffix)) in _MATH and base != "sincospi_stret":
            return base, suffix
    return None


def _has_types(letters: str, types: Sequence[Type], f: Format | None, library: CLibrary) -> bool:
    if letters == "c":
        return f is not None and [lane for each in types for lane in lane_types(each)] == [FloatType(f)] * 2
    widths = {"i": (library.int_width,), "l": library.long_widths, "L": (64,)}
    others = {"f": f and FloatType(f), "p": POINTER, "v": VOID}
    return len(letters) == len(types) and all(
        isinstance(each, IntType) and each.width in widths[letter] if letter in widths else each == others[letter]
        for letter, each in zip(letters, types, strict=True)
    )


def _has_signature(call: Instruction, signature: str, f: Format | None, library: CLibrary) -> bool:
    result, _, parameters = signature.partition(":")
    types = [each.type for each in call.operands]
    return _has_types(result, [call.type], f, library) and _has_types(parameters, types, f, library)


def definition_of(name: str, call: Instruction, strict: bool, library: CLibrary = _ANY_LIBRARY) -> str | None:
    """The name under which a library function is defined, if the call has the right types for it."""
    if math := math_function(name):
        base, suffix = math
        formats = {"": (library.double,), "f": (FLOAT,), "l": library.long_doubles, "f16": (HALF,), "f128": (QUAD,)}
        operation, signature = C_FUNCTIONS[base]
        fits = any(_has_signature(call, signature, f, library) for f in formats[suffix])
        return _DEFINED_AS.get(operation if base != "sincospi_stret" else base, operation) if fits else None
    if name == library.errno_function:
        return ERRNO_LOCATION if _has_signature(call, "p:", None, library) else None
    is_fenv = strict and name in FENV_FUNCTIONS
    return name if is_fenv and _has_signature(call, C_FUNCTIONS[name].signature, None, library) else None


def _may_be_built_in(caller: Function, call: Instruction, conventions: Sequence[str]) -> bool:
    """Whether a call means the library's function of that name, and not one of the program's own."""
    site, name = call.call, call.callee_name or ""
    assert site
    declared = caller.module.functions.get(name)
    is_marked = "nobuiltin" in site.attributes or (declared and "nobuiltin" in declared.attributes)
    if is_marked and "builtin" not in site.attributes:
        return False
    if '"no-builtins"' in caller.attributes or f'"no-builtin-{name}"' in caller.attributes:
        return False
    used = convention(site.convention)
    return used in conventions and (not declared or convention(declared.qualifiers) == used)


def _is_as_declared(caller: Function, call: Instruction) -> bool:
    site, name, module = call.call, call.callee_name or "", caller.module
    assert site
    if site.variadic_signature or any(not _FOREIGN_ABI.isdisjoint(each) for each in site.argument_attributes):
        return False
    if (declared := module.functions.get(name)) is None:
        return f"@{name}" not in module.names_in_text
    is_plain = not declared.variadic and all(_FOREIGN_ABI.isdisjoint(each.attributes) for each in declared.parameters)
    return is_plain and has_types_of(call, declared)


def library_function(caller: Function, call: Instruction, strict: bool) -> str | None:
    """The name under which the library function that a call means is defined, if it means one."""
    name, library = call.callee_name, c_library(caller.module.triple)
    if name is None or library.name == "none" or name.startswith(library.lacks):
        return None
    if (defined := definition_of(name, call, strict, library)) is None:
        return None
    if defined == "lgamma" and Effect.WRITES_OTHER not in excluded_behaviours(caller.module, call):
        return None  # it sets `signgam`
    is_plain = _is_as_declared(caller, call) and _may_be_built_in(caller, call, library.conventions)
    return defined if is_plain and not caller.module.defines(name) else None


def may_be_library_function(caller: Function, call: Instruction) -> bool:
    """Whether nothing says that the callee is the program's own, whatever its types."""
    library = c_library(caller.module.triple)
    is_own = library.name == "none" or caller.module.defines(call.callee_name or "")
    return not is_own and _may_be_built_in(caller, call, library.conventions)


def one_lane(call: Instruction, variant: Variant) -> Instruction:
    """The call of a vector function with the types of its scalar function."""
    operands = [replace(each, type=scalar_of(each.type)) for each in call.operands[: len(variant.steps)]]
    return replace(call, type=scalar_of(call.type), operands=operands)


def vector_function(caller: Function, call: Instruction) -> tuple[Variant, str] | None:
    """The function of a vector library that a call means, and the name under which one lane of it is defined."""
    if not (variant := called_variant(call)) or caller.module.defines(call.callee_name or ""):
        return None
    library = c_library(caller.module.triple)
    if library.name == "none" or not (_is_as_declared(caller, call) and _may_be_built_in(caller, call, CONVENTIONS)):
        return None
    defined = definition_of(variant.scalar, one_lane(call, variant), False, library)
    return (variant, defined) if defined else None


def _offered_at(caller: Function, call: Instruction) -> dict[str, str]:
    if not call.call or call.opcode != "call":
        return {}
    declared = callee_of(caller.module, call)
    return offers((declared.attributes if declared else {}) | call.call.attributes)


def offered_function(source: Function, caller: Function, call: Instruction) -> tuple[Variant, Instruction] | None:
    """The call of the source whose attribute says that this one's callee is a vector variant of its own."""
    module, declared = source.module, callee_of(caller.module, call)
    if not (declared and call.call and declared.name in module.functions and _is_as_declared(caller, call)):
        return None
    if convention(call.call.convention) != convention(declared.qualifiers):
        return None
    for each in reached_instructions(source):
        mangled = _offered_at(source, each).get(declared.name)
        variant = if_passed_alike(offered_variant(mangled, declared), call) if mangled else None
        if variant and variant.scalar == each.callee_name:
            lane = one_lane(call, variant)
            if lane.type == each.type and [i.type for i in lane.operands] == [i.type for i in each.operands]:
                return variant, each
    return None


def _kind(type_: Type) -> str:
    return {POINTER: "p", VOID: "v"}.get(type_) or {IntType: "i", FloatType: "f"}.get(type(type_), "")


def has_c_signature(declared: Function) -> bool:
    """Whether it is declared as one of the functions outside `<math.h>` that the catalogue knows."""
    if declared.name not in c_functions.SIGNATURES or declared.is_definition:
        return False
    (result, letters, is_variadic), library = c_functions.letters_of(declared.name), c_library(declared.module.triple)
    types, wanted = [declared.return_type, *(each.type for each in declared.parameters)], [result, *letters]
    is_wide = all(each.width >= library.int_width for each in types if isinstance(each, IntType))
    is_typed = list(map(_kind, types)) == list(map(c_functions.kind_of, wanted)) and declared.variadic == is_variadic
    return is_typed and is_wide and library.name != "none"


def is_c_call(caller: Function, call: Instruction) -> bool:
    """Whether it means such a function."""
    declared, site = callee_of(caller.module, call), call.call
    if not (declared and site and has_c_signature(declared) and fits_fixed_parameters(call, declared)):
        return False
    marks = *site.argument_attributes, *(each.attributes for each in declared.parameters)
    is_plain = all(map(_FOREIGN_ABI.isdisjoint, marks)) and all(_kind(each.type) for each in call.operands)
    return is_plain and declared.variadic == bool(site.variadic_signature) and may_be_library_function(caller, call)


def library_promises(caller: Function, call: Instruction) -> list[Attributes] | None:
    """What such a call keeps to: the function itself, its result, and each parameter."""
    if not is_c_call(caller, call):
        return None
    own, result, parameters = c_functions.promises_of(call.callee_name or "")
    return [own, result, *parameters]


def _llvm_may_know(caller: Function, call: Instruction) -> bool:
    """LLVM asks less than C does: it takes any `long` and `long double`, any of ARM's conventions, and any
    format for `fmin` and `fmax`."""
    name, library = call.callee_name or "", c_library(caller.module.triple)
    if name in FENV_FUNCTIONS or name == library.errno_function:
        return True
    if not _may_be_built_in(caller, call, (*library.conventions, "arm_apcscc", "arm_aapcscc", "arm_aapcs_vfpcc")):
        return False
    if math_function(name) is None or name.startswith(("cabs", "fmin", "fmax")):
        return True
    lenient = CLibrary(int_width=library.int_width, long_widths=(16, 32, 64))
    return bool(definition_of(name, call, False, lenient) or definition_of(name, call, False, library))


def _is_vector_variant(name: str, callers: Iterable[Function]) -> bool:
    """Whether a call offers it to the vectorizers in place of its callee, or offers another in its place."""
    sites = ((each, _offered_at(caller, each)) for caller in callers for each in caller.instructions())
    return any(offered and (name in offered or name == each.callee_name) for each, offered in sites)


def is_known_to_llvm(name: str, *sides: Iterable[Function]) -> bool:
    """Whether LLVM may know what a function does, though the model does not.

    `sides` are the functions that the source runs, then the target. The first that calls it shows how it is meant."""
    groups = [list(each) for each in sides]
    if not (re.fullmatch(_KNOWN_TO_LLVM, name) or math_function(name) or name in FENV_FUNCTIONS):
        return any(_is_vector_variant(name, callers) for callers in groups)
    for callers in groups:
        calls = [(caller, each) for caller in callers for each in caller.instructions() if each.callee_name == name]
        if calls:
            return any(_llvm_may_know(*each) for each in calls)
    return True
