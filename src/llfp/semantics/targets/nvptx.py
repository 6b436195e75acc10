"""NVPTX's intrinsics, after the PTX ISA and LLVM's NVPTXUsage.

The words of a name say all: the rounding, `ftz`, `sat` and the type. No mode of the function bears on an instruction,
and none raises an exception.
"""

from collections.abc import Callable, Sequence
from itertools import product

from llfp.ieee.formats import DOUBLE, HALF, NAN, SUB, Format
from llfp.ieee.rounding import DOWNWARD, NEAREST, TOWARD_ZERO, UPWARD
from llfp.ir.address_spaces import CONSTANT, GLOBAL, PRIVATE, SHARED
from llfp.semantics.float.floating import Arithmetic
from llfp.semantics.float.nans import NAN_RULES, NanResult, may_be_nan
from llfp.semantics.operation import F, Operation
from llfp.semantics.state.environment import IEEE
from llfp.semantics.state.values import Float, Int, Lanes
from llfp.semantics.targets import estimates
from llfp.semantics.targets.estimates import Estimate, estimated
from llfp.semantics.targets.generic import apply
from llfp.semantics.targets.launch import add_segment_tests, register
from llfp.semantics.targets.numbers import extremum, flushed
from llfp.semantics.targets.signatures import Intrinsics
from llfp.terms import floats
from llfp.terms.bits import concat, equals, extract, first_of, has_class, ite, resize, ult
from llfp.terms.floats import abs_, at_most, is_inf, is_nan, is_negative, is_zero, less, number
from llfp.terms.term import FALSE, Term, constant

DEFINITIONS = Intrinsics("nvvm")
add_segment_tests(
    DEFINITIONS,
    {"isspacep.global": GLOBAL, "isspacep.shared": SHARED, "isspacep.local": PRIVATE, "isspacep.const": CONSTANT},
)
has_its_types = DEFINITIONS.has_its_types
_MODES = {"rn": NEAREST, "rz": TOWARD_ZERO, "rm": DOWNWARD, "rp": UPWARD}
_TYPES = {
    "f": "float", "f32": "float", "d": "double", "f64": "double", "f16": "half", "bf16": "bfloat",
    "f16x2": "<2 x half>", "v2f16": "<2 x half>", "bf16x2": "<2 x bfloat>", "v2bf16": "<2 x bfloat>",
}  # fmt: skip
_ROUNDING, _SMALL = "rn|rz|rm|rp", "f16|f16x2|bf16|bf16x2"


def _names(pattern: str) -> list[str]:
    """Each name that a pattern spells. In it `|` parts the forms of a word, and `?` marks one that may be left out."""
    words = (each.rstrip("?").split("|") + [""] * each.endswith("?") for each in pattern.split())
    return [".".join(filter(None, each)) for each in product(*words)]


def _instruction(signature: str, *patterns: str) -> Callable[[F], F]:
    """Define lanewise instructions. `T` is the type that ends the name."""
    keys = {
        DEFINITIONS.declare(name, *(_TYPES[name.rpartition(".")[2]] if t == "T" else t for t in signature.split()))
        for pattern in patterns
        for name in _names(pattern)
    }
    return DEFINITIONS.floating(*keys, bitwise=True, zero_sign_matters=(0, 1, 2))


def _has(a: Arithmetic, word: str) -> bool:
    return word in a.op.name.split(".")


def _kind(a: Arithmetic) -> str:
    return a.op.name.split(".")[1]


def _mode(a: Arithmetic) -> Term:
    return floats.mode(next(mode for word, mode in _MODES.items() if _has(a, word)))


def _read(a: Arithmetic, x: Float) -> Term:
    return flushed(x.number) if _has(a, "ftz") else x.number


def _result(a: Arithmetic, value: Term, operands: Sequence[Float], rule: str = "any-quiet") -> Float:
    """Only the exact instructions on doubles say anything of their NaN."""
    if not value.classes & NAN:
        return Float.of(value)
    if value.sort is DOUBLE and rule == "any-quiet" and not _has(a, "approx"):
        rule = "langref" if a.world.nan_target else a.op.rules.nan
    nan = NanResult(a.machine.choices, value, may_be_nan(operands), False, a.world.platform)
    return Float(value, *NAN_RULES[rule](nan))


def _saturated(x: Term) -> Term:
    zero, one = constant(x.sort, 0), number(x.sort, 1)
    return first_of((less(one, x), one), (less(zero, x), x), otherwise=zero)


def _rounded(a: Arithmetic, value: Term, *operands: Float) -> Float:
    """A result that has been rounded, with what the name does to it after that."""
    f, machine = value.sort, a.machine
    if _has(a, "ftz"):
        is_least = floats.equal(abs_(value), constant(f, f.least_normal))
        machine.doubt(machine.path & is_least, "only where PTX does not say whether a result is flushed")
        # LLVM takes a flushing denormal mode for `ftz`, although LangRef does not oblige it to flush a result.
        is_implied = ~equals(a.op.denormal_mode(f, of_input=False), IEEE) & has_class(value, SUB)
        machine.doubt(machine.path & is_implied, "only where the denormal mode leaves a result unflushed")
        value = flushed(value)
    if _has(a, "satfinite"):
        value = ite(is_inf(value), floats.with_sign(is_negative(value), constant(f, f.largest)), value)
    if _has(a, "relu"):
        zero = constant(f, 0)
        keeps_sign = a.left_to_library("relu keeps -0", FALSE)
        machine.doubt(machine.path & is_zero(value) & is_negative(value), "only where `relu` is given -0")
        value = ite(is_negative(value) & ~(is_zero(value) & keeps_sign), zero, value)
    return _result(a, _saturated(value) if _has(a, "sat") else value, operands)


_ARITHMETIC: dict[str, Callable[..., Term]] = {
    "add": floats.add,
    "mul": floats.multiply,
    "div": floats.divide,
    "fma": floats.fma,
    "sqrt": floats.sqrt,
    "rcp": lambda mode, x: floats.divide(mode, number(x.sort, 1), x),
}


@_instruction("T T", f"sqrt|rcp {_ROUNDING} ftz? f", f"sqrt|rcp {_ROUNDING} d")
@_instruction("T T T", f"add {_ROUNDING} ftz? sat? f", f"mul|div {_ROUNDING} ftz? f", f"add|mul|div {_ROUNDING} d")
@_instruction("T T T T", f"fma {_ROUNDING} ftz? sat? f", f"fma {_ROUNDING} d", f"fma rn ftz? sat|relu? {_SMALL}")
def arithmetic(a: Arithmetic, *operands: Float) -> Float:
    return _rounded(a, _ARITHMETIC[_kind(a)](_mode(a), *(_read(a, each) for each in operands)), *operands)


@DEFINITIONS.whole(DEFINITIONS.declare("sqrt.f", "float", "float"))
def plain_root(op: Operation, x: Lanes) -> Lanes:
    """This one alone follows the function's denormal mode."""
    return [apply(op, "sqrt", op.type, x[0])]


_TO_INTEGRAL = {"floor": DOWNWARD, "ceil": UPWARD, "trunc": TOWARD_ZERO, "round": NEAREST}


@_instruction("T T", "floor|ceil|trunc|round ftz? f", "floor|ceil|trunc|round d")
def to_integral(a: Arithmetic, x: Float) -> Float:
    """`round` is `cvt.rni`, whose ties go to even."""
    return _result(a, floats.round_(floats.mode(_TO_INTEGRAL[_kind(a)]), _read(a, x)), [x])


@_instruction("T T", "saturate ftz? f", "saturate d")
def saturate(a: Arithmetic, x: Float) -> Float:
    return Float.of(_saturated(_read(a, x)))


@_instruction("T T", "fabs ftz? f32|f16|v2f16", "fabs f64|bf16|v2bf16", "neg bf16|bf16x2")
def change_sign(a: Arithmetic, x: Float) -> Float:
    return _result(a, abs_(_read(a, x)) if _kind(a) == "fabs" else floats.neg(x.number), [x], "any")


@_instruction("T T T", f"fmin|fmax ftz? nan? xorsign.abs? f|{_SMALL}", "fmin|fmax d")
def minimum_or_maximum(a: Arithmetic, x: Float, y: Float) -> Float:
    p, q = (abs_(_read(a, each)) if _has(a, "abs") else _read(a, each) for each in (x, y))
    value = extremum(p, q, greater=_kind(a) == "fmax")
    if _has(a, "xorsign"):
        value = floats.negate_if(x.sign ^ y.sign, value)
    return _result(a, ite(is_nan(p) | is_nan(q), floats.nan(x.format), value) if _has(a, "nan") else value, [x, y])


def _sinusoid(name: str) -> Callable[[Term], Estimate]:
    """Its error is bounded only within 100π."""
    return lambda x: estimates.sinusoid(
        x, name == "cos", lambda: floats.library(name, x), ~has_class(x, SUB) & at_most(abs_(x), number(x.sort, 314))
    )


_ESTIMATES = {
    "rcp": estimates.reciprocal,
    "sqrt": estimates.root,
    "rsqrt": estimates.reciprocal_root,
    "ex2": estimates.binary_exponential,
    "lg2": estimates.binary_logarithm,
    "sin": _sinusoid("sin"),
    "cos": _sinusoid("cos"),
}


@_instruction("T T", "sqrt|lg2|sin|cos approx ftz? f", "rcp approx ftz f|d", "rsqrt approx ftz? f|d")
@_instruction("T T", "ex2 approx f32|f16|v2f16", "ex2 approx ftz f32|bf16|v2bf16")
def approximate(a: Arithmetic, x: Float) -> Float:
    if x.format is DOUBLE and _has(a, "ftz"):
        a.machine.cannot_refute(f"`@llvm.{a.op.name}` computes only the upper half of a double")
    value = estimated(a, a.op.name, _read(a, x), _ESTIMATES[_kind(a)](_read(a, x)))
    return _result(a, flushed(value) if _has(a, "ftz") else value, [x])


def _narrowed(a: Arithmetic, x: Float, f: Format) -> Float:
    return _rounded(a, floats.convert(_mode(a), x.number, f), x)


@_instruction("float double", f"d2f {_ROUNDING} ftz?")
@_instruction("half float", "f2f16 rn|rz relu? satfinite?")
@_instruction("bfloat float", "f2bf16 rn|rz relu? satfinite?")
def narrow(a: Arithmetic, x: Float) -> Float:
    return _narrowed(a, x, a.op.format)


_PAIRS = {
    DEFINITIONS.declare(name, type_, "float", "float")
    for kind, type_ in (("ff2f16x2", "<2 x half>"), ("ff2bf16x2", "<2 x bfloat>"))
    for name in _names(f"{kind} rn|rz relu? satfinite?")
}


@DEFINITIONS.whole(*_PAIRS)
def narrow_two(op: Operation, high: Lanes, low: Lanes) -> Lanes:
    """It is `narrow` on two lanes, which reads its words from this name."""
    return DEFINITIONS["nvvm.f2f16.rn"](op, low + high)


@_instruction("i16 float", "f2h rn ftz?")
def to_half_bits(a: Arithmetic, x: Float) -> Int:
    """`ftz` bears on floats alone, and a subnormal one rounds to zero anyway."""
    return Int(_result(a, floats.convert(_mode(a), x.number, HALF), [x]).bits)


@_instruction("i32 float", f"f2i|f2ui {_ROUNDING} ftz?")
@_instruction("i64 float", f"f2ll|f2ull {_ROUNDING} ftz?")
@_instruction("i32 double", f"d2i|d2ui {_ROUNDING}")
@_instruction("i64 double", f"d2ll|d2ull {_ROUNDING}")
def to_integer(a: Arithmetic, x: Float) -> Int:
    """It saturates. A NaN gives 0 from `float` to `i32`, and otherwise the top bit alone."""
    width, whole = a.op.width, Float.of(floats.round_(_mode(a), _read(a, x)))
    clamped = apply(a.op, "fptoui.sat" if "u" in _kind(a) else "fptosi.sat", a.op.type, whole)
    of_nan = constant(width, 0 if width == x.format.width == 32 else 1 << width - 1)
    return Int(ite(x.is_nan, of_nan, a.machine.bits_of(clamped)))


@_instruction("float i32", f"i2f|ui2f {_ROUNDING}")
@_instruction("float i64", f"ll2f|ull2f {_ROUNDING}")
@_instruction("double i32", f"i2d|ui2d {_ROUNDING}")
@_instruction("double i64", f"ll2d|ull2d {_ROUNDING}")
def from_integer(a: Arithmetic, n: Int) -> Float:
    value = resize(n.bits, n.bits.sort + 1) if "u" in _kind(a) else n.bits
    return Float.of(floats.from_int(_mode(a), value, a.op.format))


@_instruction("i32 double", "d2i lo|hi")
def half_of_double(a: Arithmetic, x: Float) -> Int:
    return Int(extract(x.bits, 32 * _has(a, "hi"), 32))


@_instruction("double i32 i32", "lohi i2d")
def double_of_halves(_: Arithmetic, low: Int, high: Int) -> Float:
    return Float.from_bits(DOUBLE, concat(high.bits, low.bits))


_MOST_THREADS = {"x": 1024, "y": 1024, "z": 64}
_MOST_BLOCKS = {"x": (1 << 31) - 1, "y": 65535, "z": 65535}
_REGISTERS = {
    "warpsize": (32, 32),
    **{f"n{kind}.{axis}": (1, most) for kind, limits in (("tid", _MOST_THREADS), ("ctaid", _MOST_BLOCKS))
       for axis, most in limits.items()},
}  # fmt: skip
_INDICES = [name[1:] for name in _REGISTERS if name[0] == "n"]


@DEFINITIONS.whole(*(DEFINITIONS.declare(f"read.ptx.sreg.{name}", "i32") for name in (*_REGISTERS, *_INDICES)))
def special_register(op: Operation) -> Lanes:
    """The index of a thread or a block, or how many there are."""
    name = op.name.partition("sreg.")[2]
    if name in _REGISTERS:
        return [Int(register(op, name, *_REGISTERS[name]))]
    most = _REGISTERS[f"n{name}"][1]
    count, index = register(op, f"n{name}", 1, most), register(op, name, 0, most - 1)
    return [Int(ite(ult(index, count), index, constant(32, 0)))]
