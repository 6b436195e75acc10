"""Conversions between formats, and to and from integers."""

from llfp.ieee.formats import HALF, Format
from llfp.ieee.rounding import NEAREST_AWAY, TOWARD_ZERO, UPWARD
from llfp.ieee.targets import INEXACT, INVALID
from llfp.semantics.float.arithmetic import has_fraction, unspecified_if
from llfp.semantics.float.floating import Arithmetic, FloatDefinitions
from llfp.semantics.state.records import Poisoner
from llfp.semantics.state.values import Float, Int
from llfp.terms import floats
from llfp.terms.bits import first_of, resize, top_bit
from llfp.terms.term import Term, constant

DEFINITIONS = FloatDefinitions()


def _to_format(a: Arithmetic, x: Float, f: Format) -> Float:
    return a.rounded(lambda mode, to: floats.convert(mode, x.number, to), f, x)


@DEFINITIONS.floating("fptrunc", "fptrunc.round", rounds=True)
@DEFINITIONS.floating("fpext")
def to_other_format(a: Arithmetic, x: Float) -> Float:
    return _to_format(a, x, a.op.format)


@DEFINITIONS.floating("convert.to.fp16", rounds=True)
def to_half_bits(a: Arithmetic, x: Float) -> Int:
    return Int(_to_format(a, x, HALF).bits)


@DEFINITIONS.floating("convert.from.fp16")
def from_half_bits(a: Arithmetic, bits: Int) -> Float:
    return _to_format(a, a.read(Float.from_bits(HALF, bits.bits)), a.op.format)


@DEFINITIONS.floating("sitofp", "uitofp", rounds=True)
def from_integer(a: Arithmetic, n: Int) -> Float:
    value, f = n.bits if a.op.name == "sitofp" else resize(n.bits, n.bits.sort + 1), a.op.format
    result = a.rounded(
        lambda mode, to: floats.from_int(mode, value, to), f, overflows=value.sort > f.max_exponent, underflows=False
    )
    if "nneg" in a.op.flags:
        cause = "has nneg and is given a negative number"
        return result.poisoned(a.machine.poison_cause(top_bit(n.bits), cause, Poisoner.FLAG))
    return result


class Truncation:
    """A float cut to an integer type, and how it may fail to fit."""

    def __init__(self, x: Term, width: int, signed: bool) -> None:
        self.least, self.most = (-1 << width - 1, (1 << width - 1) - 1) if signed else (0, (1 << width) - 1)
        # Rounding a bound away from zero gives the first float that is out of range, or infinity.
        above = floats.number(x.sort, self.most + 1, rounding=UPWARD)
        below = floats.neg(floats.number(x.sort, 1 - self.least, rounding=UPWARD))
        self.too_small, self.too_large = floats.at_most(x, below), floats.at_most(above, x)
        self.fails = floats.is_nan(x) | self.too_small | self.too_large
        self.value = resize(floats.to_int(x, width + (not signed)), width)


def raise_for(a: Arithmetic, x: Float, truncation: Truncation) -> None:
    a.signal(INVALID, lambda: truncation.fails)
    a.signal(INEXACT, lambda: ~truncation.fails & has_fraction(x.number))


@DEFINITIONS.floating("fptosi", "fptoui")
def to_integer(a: Arithmetic, x: Float) -> Int:
    truncation = Truncation(x.number, a.op.width, a.op.name == "fptosi")
    raise_for(a, x, truncation)
    return Int(truncation.value, a.machine.poison_cause(truncation.fails, "is given a number that does not fit"))


@DEFINITIONS.floating("fptosi.sat", "fptoui.sat")
def to_integer_saturating(a: Arithmetic, x: Float) -> Int:
    width = a.op.width
    truncation = Truncation(x.number, width, a.op.name == "fptosi.sat")
    value = first_of(
        (truncation.too_small, constant(width, truncation.least)),
        (truncation.too_large, constant(width, truncation.most)),
        (x.is_nan, constant(width, 0)),
        otherwise=truncation.value,
    )
    return Int(value)


def _round_to_integer(a: Arithmetic, x: Float, mode: Term) -> Int:
    rounded = x.number if mode.value == TOWARD_ZERO else floats.round_(mode, x.number)
    truncation = Truncation(rounded, a.op.width, signed=True)
    raise_for(a, x, truncation)
    return unspecified_if(a, truncation.fails, truncation.value)


@DEFINITIONS.floating("lrint", "llrint", rounds=True)
def lrint(a: Arithmetic, x: Float) -> Int:
    return _round_to_integer(a, x, a.mode)


@DEFINITIONS.floating("lround", "llround")
def lround(a: Arithmetic, x: Float) -> Int:
    return _round_to_integer(a, x, floats.mode(NEAREST_AWAY))
