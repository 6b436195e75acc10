"""Library functions in each rounding mode, against this machine's glibc and against MPFR's own flags."""

import ctypes
import math
import platform
import struct
from itertools import product

import gmpy2
import pytest
from semantics.strict import DECLARATIONS, define

import llfp
from llfp.ieee.targets import TARGETS
from llfp.kernel.options import Options
from llfp.kernel.sides import Goal, Sides
from llfp.semantics.library.libm import UNARY
from llfp.solver.ladder import Ladder

LARGEST, LEAST_NORMAL, LEAST = 1.7976931348623157e308, 2.2250738585072014e-308, 5e-324
EDGES = [0.0, -0.0, LEAST, -LEAST_NORMAL, 0.5, 1.0, -1.0, 30.0, -740.0, 800.0, -2000.0, LARGEST, -math.inf, math.inf]
FEWER = [-0.0, LEAST, 1.0, -3.0, LARGEST, -LARGEST, math.inf]
CALLS = {
    **{name: [(x,) for x in EDGES] for name in [*UNARY, "sqrt", "logb"] if not name.endswith("pi")},
    **dict.fromkeys(("pow", "atan2", "hypot", "fdim", "fmod", "remainder"), tuple(product(FEWER, FEWER))),
    **dict.fromkeys(("ldexp", "scalbn"), tuple(product(FEWER, (1, -1, 3000, -3000)))),
}
X86 = TARGETS["x86"]
MPFR_MODES = (gmpy2.RoundToZero, gmpy2.RoundToNearest, gmpy2.RoundUp, gmpy2.RoundDown)


def bits(x):
    return struct.unpack("<q", struct.pack("<d", x))[0]


def may_give(name, arguments, mode, value, flags, errno=None, ideal=False):
    """Whether the model lets a call give this value, these flags (a mask and its bits) and this `errno`."""
    types = ["i32" if isinstance(each, int) else "double" for each in arguments]
    literals = [each if isinstance(each, int) else f"0x{bits(each) % (1 << 64):016X}" for each in arguments]
    same = "call i1 @llvm.is.fpclass(double %y, i32 3)" if math.isnan(value) else f"icmp eq i64 %b, {bits(value)}"
    body = f"""%e = call ptr @__errno_location(); store i32 0, ptr %e; call i32 @feclearexcept(i32 61)
    ; call void @llvm.set.rounding(i32 {mode})
    ; %y = call double @{name}({", ".join(f"{t} {x}" for t, x in zip(types, literals, strict=True))})
    ; %f = call i32 @fetestexcept(i32 {flags[0]}); %n = load i32, ptr %e; %b = bitcast double %y to i64
    ; %v = {same}; %g = icmp eq i32 %f, {flags[1]}; %m = icmp eq i32 %n, {"%n" if errno is None else errno}
    ; %w = and i1 %v, %g; %r = and i1 %w, %m"""
    text = f"{DECLARATIONS}declare ptr @__errno_location()\ndeclare double @{name}({', '.join(types)})\n"
    function = llfp.parse(text + define("f", body, "i1 ()", "strictfp")).functions["f"]
    sides = Sides(Goal(function, function, Options(), ideal_libm=ideal))
    [result] = sides.source.events[-1].values
    return Ladder.within(60).satisfy(result.bits & ~result.poison & ~sides.excuse) is not None


def observe(name, arguments, mode):
    libm = ctypes.CDLL("libm.so.6", use_errno=True)
    function = libm[name]
    function.restype = ctypes.c_double
    given = [each if isinstance(each, int) else ctypes.c_double(each) for each in arguments]
    set_mode, clear, test = libm.fesetround, libm.feclearexcept, libm.fetestexcept
    set_mode(X86.mode_codes[mode])
    ctypes.set_errno(0)
    clear(61)
    value = function(*given)
    flags, errno = test(61), ctypes.get_errno()
    set_mode(0)
    return value, (61, flags), errno


@pytest.mark.skipif((platform.machine(), platform.libc_ver()[0]) != ("x86_64", "glibc"), reason="needs x86-64 glibc")
@pytest.mark.parametrize("name", CALLS)
def test_the_model_allows_what_glibc_does(name):
    cases = ((arguments, mode, *observe(name, arguments, mode)) for arguments in CALLS[name] for mode in range(4))
    assert not [case for case in cases if not may_give(name, *case)]


@pytest.mark.parametrize(
    "name", ["exp", "exp2", "exp10", "expm1", "sinh", "cosh", "erfc", "log", "atanh", "pow", "hypot"]
)
def test_the_ideal_library_raises_what_mpfr_does(name):
    for arguments, mode in product(CALLS[name], range(4)):
        context = gmpy2.ieee(64)
        context.round = MPFR_MODES[mode]
        value = float(getattr(context, name)(*map(gmpy2.mpfr, arguments)))
        raised = 4 * context.divzero + 8 * context.overflow + 32 * context.inexact
        assert may_give(name, arguments, mode, value, (44, raised), ideal=True), (arguments, mode)
        assert not may_give(name, arguments, mode, value, (44, raised ^ 8), ideal=True), (arguments, mode)
