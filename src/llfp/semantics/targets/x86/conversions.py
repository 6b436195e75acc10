"""Conversions between formats, and to and from integers."""

from functools import partial

from llfp.ieee.formats import BFLOAT, HALF
from llfp.ieee.rounding import TOWARD_ZERO
from llfp.ir.types import FloatType
from llfp.semantics.float.conversions import Truncation, raise_for
from llfp.semantics.float.floating import Arithmetic
from llfp.semantics.operation import Operation
from llfp.semantics.state.values import Float, Int, Lane, Lanes
from llfp.semantics.targets.flags import flagged, made_from
from llfp.semantics.targets.generic import apply, lane_operation, unknown_function
from llfp.semantics.targets.numbers import TO_NEAREST, flushed
from llfp.semantics.targets.x86.forms import (
    ELEMENTS,
    SIZES,
    WIDTHS,
    Compute,
    Site,
    Table,
    Vector,
    family_of,
    mode_of,
    the_float,
)
from llfp.terms import floats
from llfp.terms.bits import boolean, extract, ite
from llfp.terms.term import constant

DEFINITIONS = Table()
_PACKED = {
    "ph": "half", "ps": "float", "pd": "double", "w": "i16", "uw": "i16", "dq": "i32", "udq": "i32", "qq": "i64",
    "uqq": "i64",
}  # fmt: skip
_ROUNDED_FROM = {"half": (16, 32, 64), "float": (32, 64), "double": (64,)}


@lane_operation(rounds=True)
def _rounded_to_integer(a: Arithmetic, x: Float, is_signed: Int) -> Int:
    """What does not fit gives the least signed integer, or the greatest unsigned one."""
    width, signed = a.op.width, bool(is_signed.bits.value)
    truncation = Truncation(x.number if a.mode.value == TOWARD_ZERO else floats.round_(a.mode, x.number), width, signed)
    raise_for(a, x, truncation)
    return Int(ite(truncation.fails, constant(width, truncation.least if signed else -1), truncation.value))


def _to_integer(signed: bool, truncates: bool, site: Site, x: Lane) -> Lane:
    mode = TOWARD_ZERO if truncates else site.mode
    return apply(site.op, _rounded_to_integer, site.type, x, Int(boolean(signed)), mode=mode)


def _from_integer(signed: bool, site: Site, n: Lane) -> Lane:
    return site.apply("sitofp" if signed else "uitofp", n)


def _to_format(site: Site, x: Lane) -> Lane:
    assert isinstance(site.type, FloatType)
    return site.apply("fpext" if site.type.format.holds(the_float(x).format) else "fptrunc", x)


def _to_half_bits(site: Site, x: Lane) -> Lane:
    """F16C flushes no half, whatever the denormal modes."""
    op = site.op
    if op.may_flush(HALF):
        return unknown_function(op, f"x86 cvtps2ph {site.immediate % 8}", site.type, x)
    half = apply(op, "fptrunc", FloatType(HALF), x, mode=mode_of(site.immediate))
    return Int(op.machine.bits_of(half), half.poison)


def _from_half_bits(site: Site, bits: Lane) -> Lane:
    op = site.op
    if op.may_flush(HALF):
        return unknown_function(op, "x86 cvtph2ps", site.type, bits)
    return site.apply("fpext", Float.from_bits(HALF, op.machine.bits_of(bits), bits.poison))


def _bfloat(op: Operation, lane: Lane) -> Lane:
    """It ignores the environment: it flushes its operand, rounds to nearest and raises nothing."""
    x = the_float(flagged(op, lane))
    number = floats.convert(TO_NEAREST, flushed(x.number), BFLOAT)
    fraction = extract(x.nan_fraction, 16, 7) | constant(7, BFLOAT.quiet_bit)
    return made_from(op, [lane], flagged(op, Float(number, x.nan_sign, fraction, x.poison)))


def _to_bfloat(site: Site, x: Lane) -> Lane:
    return _bfloat(site.op, x)


def _two_to_bfloat(op: Operation, high: Lanes, low: Lanes) -> Lanes:
    return [_bfloat(op, each) for each in (*low, *high)]


def _conversion(source: str, result: str, truncates: bool = False) -> Compute:
    """By the two words of a mnemonic."""
    if source[0] != "p":
        return partial(_from_integer, source[0] != "u")
    return _to_format if result[0] == "p" else partial(_to_integer, result[0] != "u", truncates)


def _add_packed(name: str, source: str, result: str, size: int, roles: str) -> None:
    """`size` is that of the wider side. The other has as many lanes, in a register of at least 128 bits."""
    elements = _PACKED[source], _PACKED[result]
    count = size // max(WIDTHS[each] for each in elements)
    given, made = (Vector(each, max(128, count * WIDTHS[each])) for each in elements)
    DEFINITIONS.add_by_lane(name, _conversion(source, result, "cvtt" in name), roles, made, a=given)


def _add_masked(mnemonic: str, source: str, result: str, sizes: tuple[int, ...] = SIZES) -> None:
    for size in sizes:
        name = f"{family_of(_PACKED[source], _PACKED[result])}.mask.{mnemonic}.{size}"
        _add_packed(name, source, result, size, "aok" + "r" * (size == 512))


def _add_packed_forms() -> None:
    """LLVM has an intrinsic only where its own casts and a `select` will not do."""
    for verb, source, result in (*((v, s, "dq") for v in ("cvt", "cvtt") for s in ("ps", "pd")), ("cvt", "pd", "ps")):
        _add_packed(f"sse2.{verb}{source}2{result}", source, result, 128, "a")
        _add_packed(f"avx.{verb}.{source}2{result.replace('ps', '.ps')}.256", source, result, 256, "a")
    fewer = {"cvtpd2dq": (128, 512), "cvttpd2dq": (128, 512), "cvttps2dq": (512,)}
    for verb in ("cvt", "cvtt"):
        for result in ("w", "uw", "dq", "udq", "qq", "uqq"):
            _add_masked(f"v{verb}ph2{result}", "ph", result)
            for source in () if "w" in result else ("ps", "pd"):
                mnemonic = f"{verb}{source}2{result}"
                _add_masked(mnemonic, source, result, fewer.get(mnemonic, SIZES))
    for unsigned in ("", "u"):
        _add_masked(f"cvt{unsigned}qq2ps", f"{unsigned}qq", "ps", (128,))
        _add_masked(f"vcvt{unsigned}dq2ph", f"{unsigned}dq", "ph", (128,))
        _add_masked(f"vcvt{unsigned}qq2ph", f"{unsigned}qq", "ph", (128, 256))
    _add_packed("avx512.mask.cvtpd2ps", "pd", "ps", 128, "aok")
    _add_masked("cvtpd2ps", "pd", "ps", (512,))
    _add_masked("cvtps2pd", "ps", "pd", (512,))
    for mnemonic in ("vcvtph2psx", "vcvtph2pd", "vcvtps2phx", "vcvtpd2ph"):
        _add_masked(mnemonic, mnemonic[4:6], mnemonic[7:9])
    for element, integer in ((each, f"i{n}") for each, widths in _ROUNDED_FROM.items() for n in widths):
        count = 512 // max(WIDTHS[element], WIDTHS[integer])
        given, made = (Vector(each, count * WIDTHS[each]) for each in (integer, element))
        for sign in "su":
            name = f"avx512.{sign}itofp.round.v{count}f{WIDTHS[element]}.v{count}{integer}"
            DEFINITIONS.add_by_lane(name, partial(_from_integer, sign == "s"), "ar", made, a=given)


def _add_scalar_forms() -> None:
    add = partial(DEFINITIONS.add_by_lane, scalar=True)
    for letter, element in ELEMENTS.items():
        vector, family = Vector(element), family_of(element)
        for bits, unsigned, t in ((n, u, t) for n in (32, 64) for u in ("", "u") for t in ("", "t")):
            compute, stem = partial(_to_integer, not unsigned, bool(t)), f"cvt{t}s{letter}2{unsigned}si"
            older = stem + "64" * (bits == 64)
            add(f"{family}.{older if t and letter != 'h' else f'v{stem}{bits}'}", compute, "ar", f"i{bits}", a=vector)
            if letter != "h" and not unsigned:
                add(f"sse{'2' * (letter == 'd')}.{older}", compute, "a", f"i{bits}", a=vector)
        for other, source in ((other, each) for other, each in ELEMENTS.items() if other != letter):
            name = f"{family_of(element, source)}.mask.{'v' * ('h' in (letter, other))}cvts{other}2s{letter}.round"
            add(name, _to_format, "uaokr", vector, a=Vector(source))
    add("sse2.cvtsd2ss", _to_format, "ua", Vector("float"), a=Vector("double"))
    for name in (
        "cvtsi2ss32", "cvtsi2ss64", "cvtsi2sd64", "cvtusi2ss", "cvtusi642ss", "cvtusi642sd", "vcvtsi2sh", "vcvtsi642sh",
        "vcvtusi2sh", "vcvtusi642sh",
    ):  # fmt: skip
        element, integer = ELEMENTS[name.rstrip("3264")[-1]], "i64" if "64" in name else "i32"
        add(
            f"{family_of(element)}.{name}", partial(_from_integer, "usi" not in name), "uar", Vector(element), a=integer
        )


def _add_short_formats() -> None:
    for size in SIZES:
        wide, bits, short = (
            Vector("float", size),
            Vector("i16", max(128, size // 2)),
            Vector("bfloat", max(128, size // 2)),
        )
        DEFINITIONS.add_by_lane(f"avx512.mask.vcvtps2ph.{size}", _to_half_bits, "aiok", bits, a=wide)
        DEFINITIONS.add(f"avx512bf16.cvtne2ps2bf16.{size}", _two_to_bfloat, Vector("bfloat", size), wide, wide)
        name, roles = ("mask.cvtneps2bf16", "aom") if size == 128 else ("cvtneps2bf16", "a")
        DEFINITIONS.add_by_lane(f"avx512bf16.{name}.{size}", _to_bfloat, roles, short, a=wide)
        if size == 512:
            DEFINITIONS.add_by_lane("avx512.mask.vcvtph2ps.512", _from_half_bits, "aokr", wide, a=bits)
        else:
            DEFINITIONS.add_by_lane(f"vcvtps2ph.{size}", _to_half_bits, "ai", bits, a=wide)
            DEFINITIONS.add_by_lane(f"vcvtneps2bf16{size}", _to_bfloat, "a", short, a=wide)


_add_packed_forms()
_add_scalar_forms()
_add_short_formats()
