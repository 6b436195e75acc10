"""The routines that compiled code calls and a target's libraries lack, as IR.

The conversions of `half` and `bfloat` are integer code: correctly rounded in the current mode, with IEEE 754's flags.
Bridges let RISC-V code with a soft-float ABI reach the processor's arithmetic and the hard-float libraries.
"""

import re
import struct
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from pathlib import Path

from llfp.backend.conformance.platforms import Platform, Tools
from llfp.ieee.formats import BFLOAT, DOUBLE, FLOAT, HALF, QUAD, X87, Format
from llfp.ieee.rounding import DOWNWARD, NEAREST, NEAREST_AWAY, UPWARD
from llfp.ir import intrinsic_suffix
from llfp.ir.types import FloatType

PREFIX = "llfp.runtime."
"""Code calls a supplied routine by this and its name, so that a bridge can call the library's own."""
SOFT_COMPARISON = re.compile(r"__(eq|ne|lt|le|ge|gt|unord)([sd]f)2")
_FORMATS = {"hf": HALF, "bf": BFLOAT, "sf": FLOAT, "df": DOUBLE, "xf": X87, "tf": QUAD}
_INTEGERS = {"si": "i32", "di": "i64", "ti": "i128"}
_RESIZING = re.compile(r"__(trunc|extend)([hbsdxt]f)([hbsdt]f)2")
_TO_INTEGER = re.compile(r"__fix(uns)?([hbsd]f)([sdt]i)")
_FROM_INTEGER = re.compile(r"__float(un)?([sdt]i)([hbsd]f)")
_ARITHMETIC = re.compile(r"__(add|sub|mul|div)([sd]f)3")
_OLD_NAMES = {"__gnu_h2f_ieee": "__extendhfsf2", "__gnu_f2h_ieee": "__truncsfhf2"}
_SHORT = (HALF, BFLOAT)
_DYNAMIC_SYMBOLS = 11

_Type = Format | str


@cache
def symbols_of(library: str) -> frozenset[str]:
    """What a 64-bit shared object defines."""
    image = Path(library).read_bytes()
    order = "<" if image[5] == 1 else ">"
    start, count = struct.unpack_from(f"{order}40xQ12xH", image)
    sections = list(struct.iter_unpack(f"{order}4xI16xQQI20x", image[start : start + 64 * count]))
    _, at, size, link = next(each for each in sections if each[0] == _DYNAMIC_SYMBOLS)
    entries = struct.iter_unpack(f"{order}I2xH16x", image[at : at + size])
    starts = (sections[link][1] + name for name, section in entries if section)
    return frozenset(image[each : image.index(0, each)].decode(errors="replace") for each in starts)


def library_symbols(tools: Tools) -> frozenset[str]:
    return _union(tools.libraries)


@cache
def _union(libraries: tuple[str, ...]) -> frozenset[str]:
    return frozenset().union(*map(symbols_of, libraries))


class Runtime:
    """For code that passes the formats in `soft` in integer registers."""

    def __init__(self, tools: Tools, soft: Collection[Format] = ()) -> None:
        self._target, self._soft, self._present = tools.platform, soft, library_symbols(tools)
        self._maths = symbols_of(next(each for each in tools.libraries if each.endswith("libm.so.6")))

    def supplies(self, name: str) -> bool:
        if name in self._present and not self._soft:
            return False
        return bool(self._routine(name))

    def module(self, names: Iterable[str]) -> str:
        text = "".join(map(self._routine, names))
        helpers = [
            _conversion(a, b, self._target) for a in _FORMATS.values() for b in _FORMATS.values() if _name(a, b) in text
        ]
        text += "".join(helpers)
        text += "".join(_rounder(f, self._target) for f in _FORMATS.values() if f"@round.{f}(" in text)
        return f"{text}declare i32 @fegetround()\ndeclare i32 @feraiseexcept(i32)\n"

    def _routine(self, name: str) -> str:
        """Its definition, or nothing if it is not ours to give."""
        spelling = _OLD_NAMES.get(name, name)
        if match := _RESIZING.fullmatch(spelling):
            a, b = _FORMATS[match[2]], _FORMATS[match[3]]
            if a in _SHORT or b in _SHORT:
                return self._define(name, b, [a], f"%r = call {b} {_name(a, b)}{a} %x0)")
            return self._bridge(name, b, [a], f"%r = fp{'trunc' if a.width > b.width else 'ext'} {a} %x0 to {b}")
        if match := _TO_INTEGER.fullmatch(name):
            f, type_, opcode = _FORMATS[match[2]], _INTEGERS[match[3]], f"fpto{'u' if match[1] else 's'}i"
            if f in _SHORT:
                widening = f"%wide = call float {_name(f, FLOAT)}{f} %x0)"
                return self._define(name, type_, [f], f"{widening}\n%r = {opcode} float %wide to {type_}")
            return self._bridge(name, type_, [f], f"%r = {opcode} {f} %x0 to {type_}")
        if match := _FROM_INTEGER.fullmatch(name):
            type_, f = _INTEGERS[match[2]], _FORMATS[match[3]]
            if f in _SHORT:
                return self._define(name, f, [type_], _from_integer(type_, f, is_signed=not match[1]))
            return self._bridge(name, f, [type_], f"%r = {'u' if match[1] else 's'}itofp {type_} %x0 to {f}")
        if match := _ARITHMETIC.fullmatch(name):
            f = _FORMATS[match[2]]
            return self._bridge(name, f, [f, f], f"%r = f{match[1]} {f} %x0, %x1")
        if match := SOFT_COMPARISON.fullmatch(name):
            f = _FORMATS[match[2]]
            return self._bridge(name, "i64", [f, f], _comparison(match[1], f))
        if match := re.fullmatch(r"__powi([sd]f)2", name):
            f = _FORMATS[match[1]]
            callee = f"@llvm.powi.{intrinsic_suffix(FloatType(f))}.i32"
            return self._bridge(name, f, [f, "i32"], f"%r = call {f} {callee}({f} %x0, i32 %x1)")
        return self._library_bridge(name) if name in self._maths else ""

    def _library_bridge(self, name: str) -> str:
        """Spare arguments do no harm in registers, so most functions can be called as if they had three."""
        has_suffix = name[-1] in "fl" and name[:-1] in self._maths
        if name.startswith("fe") or name.endswith("f128") or (has_suffix and name[-1] == "l"):
            return ""
        f, stem = FLOAT if has_suffix else DOUBLE, name[:-1] if has_suffix else name
        takes_integers = stem in ("ldexp", "scalbn", "scalbln", "frexp", "modf", "sincos")
        parameters: list[_Type] = [f, "i64", "i64"] if takes_integers else [f, f, "i64" if stem == "remquo" else f]
        result = "i64" if re.fullmatch(r"ll?(rint|round)|ilogb", stem) else f
        arguments = ", ".join(f"{each} %x{at}" for at, each in enumerate(parameters))
        bridge = self._bridge(name, result, parameters, f"%r = call {result} @{name}({arguments}) nobuiltin")
        return bridge and f"{bridge}declare {result} @{name}({', '.join(map(str, parameters))})\n"

    def _bridge(self, name: str, result: _Type, parameters: Sequence[_Type], body: str) -> str:
        is_needed = any(each in self._soft for each in (result, *parameters))
        return self._define(name, result, parameters, body) if is_needed else ""

    def _define(self, name: str, result: _Type, parameters: Sequence[_Type], body: str) -> str:
        """`body` makes `%r` of `%x0`, `%x1` and so on."""

        def passed(type_: _Type) -> str:
            return f"i{type_.width}" if isinstance(type_, Format) and type_ in self._soft else str(type_)

        header = ", ".join(f"{passed(each)} %a{at}" for at, each in enumerate(parameters))
        casts = "".join(f"%x{at} = bitcast {passed(each)} %a{at} to {each}\n" for at, each in enumerate(parameters))
        return (
            f"define {'signext ' * (result == 'i32')}{passed(result)} @{PREFIX}{name}({header}) {{\n{casts}{body}\n"
            f"%out = bitcast {result} %r to {passed(result)}\nret {passed(result)} %out\n}}\n"
        )


def _name(a: Format, b: Format) -> str:
    return f"@convert.{a}.{b}("


def _comparison(kind: str, f: Format) -> str:
    """As libgcc answers: the sign of the difference, and for a NaN whatever makes the relation false."""
    unordered = f"%nan = fcmp uno {f} %x0, %x1\n"
    if kind == "unord":
        return f"{unordered}%r = zext i1 %nan to i64"
    return f"""{unordered}%less = fcmp olt {f} %x0, %x1
%more = fcmp ogt {f} %x0, %x1
%above = zext i1 %more to i64
%order = select i1 %less, i64 -1, i64 %above
%r = select i1 %nan, i64 {-1 if kind in ("ge", "gt") else 1}, i64 %order"""


def _from_integer(type_: str, f: Format, is_signed: bool) -> str:
    widening = "bitcast" if type_ == "i128" else "sext" if is_signed else "zext"
    return f"""%wide = {widening} {type_} %x0 to i128
%negative = icmp {"slt" if is_signed else "ult"} i128 %wide, 0
%negated = sub i128 0, %wide
%size = select i1 %negative, i128 %negated, i128 %wide
%r = call {f} @round.{f}(i1 %negative, i128 %size, i32 0)"""


def _resize(value: str, width: int, to: int) -> str:
    return f"{'bitcast' if width == to else 'zext' if width < to else 'trunc'} i{width} {value} to i{to}"


def _finish(f: Format) -> str:
    """Raises `%flags`, and returns `%magnitude` with the sign `%negative`."""
    return f"""call i32 @feraiseexcept(i32 %flags)
%sign = select i1 %negative, i128 {f.sign_bit}, i128 0
%signed = or i128 %magnitude, %sign
%narrow = {_resize("%signed", 128, f.width)}
%result = bitcast i{f.width} %narrow to {f}
ret {f} %result"""


def _conversion(a: Format, b: Format, target: Platform) -> str:
    hardware, gap = target.hardware, b.fraction_bits - a.fraction_bits
    keeps_nans = hardware.propagation != "none"
    return f"""define internal {b} {_name(a, b)}{a} %x) {{
%stored = bitcast {a} %x to i{a.stored_width}
%bits = {_resize("%stored", a.stored_width, 128)}
%minus = icmp slt i{a.stored_width} %stored, 0
%fraction = and i128 %bits, {a.least_normal - 1}
%high = lshr i128 %bits, {a.stored_width - 1 - a.exponent_bits}
%field = trunc i128 %high to i32
%biased = and i32 %field, {2 * a.max_exponent + 1}
%is_special = icmp eq i32 %biased, {2 * a.max_exponent + 1}
br i1 %is_special, label %special, label %finite
finite:
%is_normal = icmp ne i32 %biased, 0
%hidden = select i1 %is_normal, i128 {a.least_normal}, i128 0
%significand = or i128 %fraction, %hidden
%binade = select i1 %is_normal, i32 %biased, i32 1
%exponent = add i32 %binade, {a.least_exponent - 1}
%rounded = call {b} @round.{b}(i1 %minus, i128 %significand, i32 %exponent)
ret {b} %rounded
special:
%is_nan = icmp ne i128 %fraction, 0
%is_low = icmp ult i128 %fraction, {a.quiet_bit}
%signals = and i1 %is_nan, %is_low
%flags = select i1 %signals, i32 {hardware.exception_bits[0]}, i32 0
%payload = {"shl" if gap > 0 else "lshr"} i128 {"%fraction" if keeps_nans else 0}, {abs(gap)}
%nan = or i128 %payload, {b.nan}
%magnitude = select i1 %is_nan, i128 %nan, i128 {b.infinity}
%signed_nan = and i1 %minus, {int(keeps_nans)}
%negative = select i1 %is_nan, i1 %signed_nan, i1 %minus
{_finish(b)}
}}
"""


def _rounder(f: Format, target: Platform) -> str:
    """Of `%m` times two to the `%e`. `%full` and `%cut` are significands with a rounding bit and a sticky one."""
    hardware, spare = target.hardware, 126 - f.precision
    *_, overflow, underflow, inexact = hardware.exception_bits
    codes = hardware.mode_codes
    return f"""define internal {f} @round.{f}(i1 %negative, i128 %m, i32 %e) {{
%zeros = call i128 @llvm.ctlz.i128(i128 %m, i1 false)
%shift = and i128 %zeros, 127
%normalized = shl i128 %m, %shift
%leading = trunc i128 %shift to i32
%last = sub i32 %e, %leading
%height = add i32 %last, {127 - f.min_exponent}
%head = lshr i128 %normalized, {spare}
%tail = and i128 %normalized, {(1 << spare) - 1}
%has_tail = icmp ne i128 %tail, 0
%sticky = zext i1 %has_tail to i128
%full = or i128 %head, %sticky
%depth = sub i32 0, %height
%short = call i32 @llvm.smax.i32(i32 %depth, i32 0)
%clamped = call i32 @llvm.smin.i32(i32 %short, i32 {f.precision + 2})
%drop = zext i32 %clamped to i128
%kept = lshr i128 %full, %drop
%back = shl i128 %kept, %drop
%has_lost = icmp ne i128 %back, %full
%lost = zext i1 %has_lost to i128
%cut = or i128 %kept, %lost
%mode = call i32 @fegetround()
%outward_mode = select i1 %negative, i32 {codes[DOWNWARD]}, i32 {codes[UPWARD]}
%is_outward = icmp eq i32 %mode, %outward_mode
%is_nearest = icmp eq i32 %mode, {codes[NEAREST]}
%is_away = icmp eq i32 %mode, {NEAREST_AWAY if target.rounds_ties_away else -1}
%away = select i1 %is_away, i128 2, i128 0
%directed = select i1 %is_outward, i128 3, i128 %away
%whole = lshr i128 %cut, 2
%odd = and i128 %whole, 1
%to_even = add i128 %odd, 1
%step = select i1 %is_nearest, i128 %to_even, i128 %directed
%sum = add i128 %cut, %step
%rounded = lshr i128 %sum, 2
%is_zero = icmp eq i128 %m, 0
%above = call i32 @llvm.smax.i32(i32 %height, i32 0)
%binade = select i1 %is_zero, i32 0, i32 %above
%field = zext i32 %binade to i128
%base = shl i128 %field, {f.fraction_bits}
%unbounded = add i128 %base, %rounded
%overflows = icmp uge i128 %unbounded, {f.infinity}
%truncates = icmp eq i128 %step, 0
%limit = select i1 %truncates, i128 {f.largest}, i128 {f.infinity}
%magnitude = select i1 %overflows, i128 %limit, i128 %unbounded
%full_step = select i1 %is_nearest, i128 2, i128 %directed
%full_sum = add i128 %full, %full_step
%carries = icmp uge i128 %full_sum, {(8 if hardware.tiny_before_rounding else 4) << f.precision}
%carry = zext i1 %carries to i32
%is_tiny = icmp sgt i32 %short, %carry
%rest = and i128 %cut, 3
%is_exact = icmp eq i128 %rest, 0
%if_inexact = select i1 %is_tiny, i32 {underflow | inexact}, i32 {inexact}
%in_range = select i1 %is_exact, i32 0, i32 %if_inexact
%flags = select i1 %overflows, i32 {overflow | inexact}, i32 %in_range
{_finish(f)}
}}
"""
