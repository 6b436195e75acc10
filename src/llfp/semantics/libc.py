"""What the model knows of C's run time: library functions, by name and signature, and thread-local variables."""

import re
from fractions import Fraction
from functools import cache

from llfp.errors import UnsupportedError
from llfp.ieee.formats import DOUBLE, FINITE, FLOAT, HALF, QUAD, ZERO
from llfp.ir.model import Instruction
from llfp.ir.types import VOID, FloatType, IntType, PointerType, StructType, Type
from llfp.semantics import fenv, libm
from llfp.semantics.accesses import store, the_pointer
from llfp.semantics.blocks import moved
from llfp.semantics.operation import DEFINITIONS, Operation, whole
from llfp.semantics.value_flags import hold_to_flags
from llfp.semantics.values import Float, Int, Lanes, lane_types
from llfp.terms.bits import concat, ite, negate
from llfp.terms.term import constant

_INT = IntType(32)

# Signatures are the result's lanes and the arguments', as f for float, i for integer and p for pointer.
_MATH = {
    **dict.fromkeys((*libm.UNARY, "sqrt", "fabs", "floor", "ceil", "trunc", "round", "roundeven"), "f:f"),
    **dict.fromkeys(("rint", "nearbyint", "logb"), "f:f"),
    **dict.fromkeys(("pow", "atan2", "hypot", "cabs", "copysign", "fmin", "fmax", "fmod", "remainder", "fdim"), "f:ff"),
    **dict.fromkeys(("fminimum", "fmaximum", "fminimum_num", "fmaximum_num"), "f:ff"),
    **dict.fromkeys(("lrint", "llrint", "lround", "llround", "ilogb"), "i:f"),
    **dict.fromkeys(("ldexp", "scalbn", "scalbln"), "f:fi"),
    **dict.fromkeys(("frexp", "modf"), "f:fp"),
    "fma": "f:fff",
    "sincos": ":fpp",
    "remquo": "f:ffp",
    "nan": "f:p",
    "sincospi_stret": "ff:f",
}
_DEFINED_AS = {
    "trunc": "float trunc", "fmod": "frem", "scalbn": "ldexp", "scalbln": "ldexp",
    "fminimum": "minimum", "fmaximum": "maximum", "fminimum_num": "minimumnum", "fmaximum_num": "maximumnum",
    "frexp": "C frexp", "modf": "C modf", "sincos": "C sincos", "sincospi_stret": "sincospi",
}  # fmt: skip
_OTHERS = {"__errno_location": "p:"}

# LLVM knows more of these than their declarations say, and trades one for another.
_KNOWN_TO_LLVM = re.compile(
    r"_[^ZR].*|_Z(n[wa]|d[la]|GV|\d+(native_|half_)?(pow|root|sin|cos|tan|exp|log|sqrt|fma|mad|ldexp)).*"
    r"|(str|stp|mem|wcs|ato|ffs|fls|f?put[cs]|f?get[cs]|v?[sf]?n?i?printf|f?write|f?read)\w*"
    r"|bcmp|bcopy|bzero|isdigit|isascii|toascii"
    r"|[mc]alloc|realloc|aligned_alloc|free|l*abs|exit|abort|(c?(sqrt|exp|log|pow|sin|cos|tan)|[lt]gamma|next\w+|[jy][01n])[fl]?"
)


def is_known_to_llvm(name: str) -> bool:
    return bool(_KNOWN_TO_LLVM.fullmatch(name)) or _math_function(name) is not None or name in fenv.C_FUNCTIONS


@cache
def _math_function(name: str) -> tuple[str, str] | None:
    """A name as that of the `double` function, and the suffix that it had."""
    name = re.sub(r"^__(sinpi|cospi|exp10|\w+(?=_finite$))(f?)(_finite)?$", r"\1\2", name)
    if stret := re.fullmatch(r"__sincospi(f?)_stret", name):
        return "sincospi_stret", stret[1]
    for suffix in ("", "f", "l", "f128", "f16"):
        if name.endswith(suffix) and (base := name.removesuffix(suffix)) in _MATH:
            return base, suffix
    return None


def _letters(types: list[Type]) -> str:
    kinds = {FloatType: "f", IntType: "i", PointerType: "p"}
    return "".join(kinds[type(lane)] for each in types for lane in lane_types(each))


def definition_of(name: str, call: Instruction, strict: bool) -> str | None:
    """The name under which a library function is defined, if the call has the right types for it."""
    math = _math_function(name)
    expected = _MATH[math[0]] if math else _OTHERS.get(name) or (fenv.C_FUNCTIONS.get(name) if strict else None)
    types = [each.type for each in call.operands]
    if expected is None or expected != f"{_letters([call.type])}:{_letters(types)}":
        return None
    if math is None:
        return name
    base, suffix = math
    formats = {lane.format for each in (call.type, *types) for lane in lane_types(each) if isinstance(lane, FloatType)}
    wanted = {"": DOUBLE, "f": FLOAT, "f16": HALF, "f128": QUAD}.get(suffix)
    if len(formats) > 1 or (wanted and formats != {wanted}):
        return None
    return _DEFINED_AS.get(base, base)


def _as(op: Operation, name: str, type_: Type, *operands: Lanes) -> Lanes:
    op.name, op.type = name, type_
    return DEFINITIONS[name](op, *operands)


@whole("cabs")
def complex_magnitude(op: Operation, *operands: Lanes) -> Lanes:
    return _as(op, "hypot", op.type, *([lane] for operand in operands for lane in operand))


@whole("C frexp", "C modf", "C sincos")
def with_results_in_memory(op: Operation, x: Lanes, *pointers: Lanes) -> Lanes:
    name, first, returns = op.name.removeprefix("C "), op.written[0].type, op.type != VOID
    fields = (first, _INT if name == "frexp" else first)
    results = _as(op, name, StructType(fields), x)
    for pointer, type_, lane in zip(pointers, fields[returns:], results[returns:], strict=True):
        store(op.machine, the_pointer(pointer), type_, [lane])
    return results[:returns]


@whole("remquo")
def remquo(op: Operation, x: Lanes, y: Lanes, pointer: Lanes) -> Lanes:
    """The quotient has the right sign and its last three bits right; C promises no more."""
    machine, (a, b), f = op.machine, (x[0], y[0]), op.format
    assert isinstance(a, Float) and isinstance(b, Float)
    [result] = _as(op, "remainder", op.type, x, y)
    assert isinstance(result, Float)
    known = [each.number.value for each in (a, b) if each.number.value is not None and each.number.classes & FINITE]
    if len(known) == 2 and not b.number.classes & ZERO:
        p, q = (m * Fraction(2) ** e for _, m, e in map(f.unpack, known))
        last = constant(3, round(p / q))
    else:
        machine.refutation_gaps.add("the quotient of `remquo` is modelled only for constants")
        last = machine.world.response(f"remquo {f}", 3, a.bits, b.bits)
    size = concat(machine.choices.make("quotient", last, width=28), last)
    size = concat(constant(1, 0), size)
    quotient = Int(ite(a.sign ^ b.sign, negate(size), size), a.poison | b.poison | result.is_nan)
    store(machine, the_pointer(pointer), _INT, [quotient])
    return [result]


@whole("nan")
def nan_from_text(op: Operation, operand: Lanes) -> Lanes:
    """Some quiet NaN. An ideal library reads the text as the payload."""
    machine, pointer, f, text = op.machine, the_pointer(operand), op.format, ""
    while byte := machine.memory.read_byte(moved(pointer, len(text)), machine.reach, None).bits.value:
        text += chr(byte)
    machine.memory.check_access(pointer, len(text) + 1, 1, writes=False)
    machine.uses_libm = True
    if byte is None:
        machine.proof_gaps.add("`nan` is given a string that is not constant")
    payload = machine.world.response(f"nan {text!r}", f.fraction_bits)
    if machine.world.ideal_libm and byte == 0 and re.fullmatch(r"|0[xX][0-9a-fA-F]+|[1-9][0-9]*|0[0-7]*", text):
        payload = constant(
            f.fraction_bits, int(text or "0", 16 if "x" in text.lower() else 8 if text[:1] == "0" else 10)
        )
    result = Float(constant(f, f.nan), constant(1, 0), payload | constant(f.fraction_bits, f.quiet_bit))
    return hold_to_flags(op, [], [result])[0]


@whole("threadlocal.address")
def in_this_thread(op: Operation, variable: Lanes) -> Lanes:
    """A function runs in one thread, so it sees one copy of the variable."""
    if "presplitcoroutine" in op.function.attributes:
        raise UnsupportedError("a thread-local variable in a coroutine, which may move to another thread")
    return variable
