"""The maths library: its special cases, ranges and `errno` against MPFR and the C library, and folds of calls."""

import ctypes
import ctypes.util
import math
import platform
import random
import struct
from itertools import product

import pytest
from case import bodies, check, table, twins
from support import needs_llvm

import llfp
from llfp import ir
from llfp.engines.exact import Model
from llfp.ieee import libm as mpfr
from llfp.ieee.formats import BFLOAT, DOUBLE, FLOAT, HALF, QUAD, X87
from llfp.ieee.rounding import NEAREST, round_ratio
from llfp.semantics.definitions import DEFINITIONS
from llfp.semantics.execution import execute
from llfp.semantics.library import libm
from llfp.semantics.machine import Machine
from llfp.semantics.operation import Operation
from llfp.semantics.state.choices import Choices
from llfp.semantics.state.values import Float, Int
from llfp.semantics.state.world import ERRNO_BLOCK, World
from llfp.terms.term import SOURCE_CHOICE, TRUE, constant

BINARY = ("pow", "atan2", "hypot")


def landmarks(f):
    """The numbers at which some function changes its ways, with their neighbours and in both signs."""
    ratios = ((1, 2), (1, 1), (2, 1), (3, 1), (355, 226), (355, 113), (1065, 226), (1000, 1))
    middle = [round_ratio(f, NEAREST, False, top, bottom, 0) + step for top, bottom in ratios for step in (-1, 0, 1)]
    sizes = [0, 1, f.least_normal, *middle, f.largest, f.infinity]
    return [f.nan, *sizes, *(each | f.sign_bit for each in sizes)]


def arguments_for(name, f, count):
    generator, marks = random.Random(f"{name} {f}"), landmarks(f)
    if name in BINARY:
        plain = [0, f.one, round_ratio(f, NEAREST, False, 3, 1, 0), f.one - 1, f.largest, f.infinity]
        plain = [f.nan, *plain, *(each | f.sign_bit for each in plain)]
        return [*((x, y) for x in plain for y in plain), *(generator.sample(marks, 2) for _ in range(count))]
    drawn = (generator.getrandbits(f.width) for _ in range(count))
    return [(x,) for x in (*marks, *(each for each in drawn if not f.is_nan(each)))]


def modelled(name, f, arguments):
    """The number that the model gives with an ideal library. A wrong range or special case would show in it."""
    function = ir.parse(f"define {f} @f({f} %x) {{\n%r = fneg {f} %x\nret {f} %r\n}}").functions["f"]
    world, instruction = World(function, ideal_libm=True), function.blocks[0].instructions[0]
    for each in arguments:
        op = Operation(Machine(world, function, Choices(SOURCE_CHOICE)), function, instruction, name)
        [result] = DEFINITIONS[name](op, *([Float.of(constant(f, x))] for x in each))
        yield Model().evaluate([result.number])[result.number]


@pytest.mark.parametrize("f", [HALF, BFLOAT, FLOAT, DOUBLE, X87, QUAD], ids=str)
def test_what_is_claimed_of_any_library_holds_of_the_correctly_rounded_one(f):
    for name in (*libm.UNARY, *BINARY):
        arguments = arguments_for(name, f, 10)
        for each, value in zip(arguments, modelled(name, f, arguments), strict=True):
            assert value == mpfr.evaluate(name, f, *each), (name, list(map(hex, each)))


def as_float(bits):
    return struct.unpack("<d", struct.pack("<Q", bits))[0]


def with_errno(name, arguments):
    """The model's result and `errno`, each None where the library is free."""
    parameters = ", ".join(f"double %x{place}" for place in range(len(arguments)))
    text = f"declare double @{name}({parameters}) memory(errnomem: write)\ndefine double @f({parameters}) {{\n"
    function = ir.parse(text + f"%r = call double @{name}({parameters})\nret double %r\n}}").functions["f"]
    world = World(function)
    machine = Machine(world, function, Choices(SOURCE_CHOICE))
    errno = machine.memory.pointer(ERRNO_BLOCK)
    machine.memory.write(TRUE, errno, Int(constant(32, 0)), 4, 4)
    lanes = [[Float.of(constant(DOUBLE, x))] for x in arguments]
    [result] = execute(machine, arguments=lanes).events[-1].values
    return result.number.value, machine.memory.read_byte(errno, TRUE, None).bits.value


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc")
@pytest.mark.parametrize("name", [each for each in (*libm.UNARY, *BINARY) if not each.endswith("pi")])
def test_special_cases_and_errno_agree_with_the_c_library(name):
    function = getattr(ctypes.CDLL(ctypes.util.find_library("m"), use_errno=True), name)
    function.restype, settled = ctypes.c_double, 0
    for arguments in arguments_for(name, DOUBLE, 0):
        value, errno = with_errno(name, arguments)
        if value is not None:
            ctypes.set_errno(0)
            actual = function(*(ctypes.c_double(as_float(x)) for x in arguments))
            assert (repr(as_float(value)), errno) == (repr(actual), ctypes.get_errno()), list(map(as_float, arguments))
            settled += 1
    assert settled >= 3


@needs_llvm
def test_constants_that_llvm_folds_with_its_hosts_library_are_allowed():

    names = ("sinh", "cosh", "tanh", "log10", "log1p")
    text = "".join(f"declare double @{name}(double)\n" for name in names) + "".join(
        f"define double @{name}{place}() {{\n%r = call double @{name}(double {x})\nret double %r\n}}\n"
        for name in names
        for place, x in enumerate((0.7, 2.0, 10.0))
    )
    assert [each.verdict for each in llfp.check(ir.parse(text), passes="instsimplify", jobs=1)] == ["allowed"] * 15


@pytest.mark.parametrize(("ulps", "verdict"), [(0, "allowed"), (-2, "allowed"), (1, "allowed"), (3, "incorrect")])
def test_how_far_a_folded_double_may_be_off(ulps, verdict):
    exact = mpfr.evaluate("sin", DOUBLE, DOUBLE.one)
    assert as_float(exact) == pytest.approx(math.sin(1))
    source = "%r = call double @llvm.sin.f64(double 1.0)"
    assert check(bodies("double ()", source, f"ret double 0x{exact + ulps:X}")).verdict == verdict


MODULE = """
declare double @sqrt(double)
declare double @sin(double)
declare double @log(double)
declare double @frexp(double, ptr)
declare void @sincos(double, ptr, ptr)
declare float @fabsl(float)
declare ptr @__errno_location()
"""
X, XP = "double (double %x)", "double (double %x, ptr %p)"
STRICT = 'metadata !"round.tonearest", metadata !"fpexcept.strict"'


def of(name, *arguments, result="%r"):
    return f"{result} = call double @llvm.{name}.f64({', '.join(f'double {each}' for each in arguments)})"


test_folds = table(
    twins("even", X, f"%n = fneg double %x; {of('cos', '%n')}", correct=of("cos", "%x"), incorrect=of("sin", "%x")),
    twins("odd", X, f"%n = fneg double %x; {of('sin', '%n')}",
          correct=f"{of('sin', '%x', result='%s')}; %r = fneg double %s", incorrect=of("sin", "%x")),
    twins("range", "i1 (double %x)", f"{of('sin', '%x', result='%s')}; %r = fcmp ogt double %s, 1.0",
          correct="ret i1 false"),
    twins("sign", "i1 (double %x)", f"{of('exp', '%x', result='%s')}; %r = fcmp ole double %s, 0.0",
          incorrect="ret i1 false"),
    twins("square", X, of("pow", "%x", "2.0"), allowed="%r = fmul double %x, %x", incorrect="%r = fadd double %x, %x"),
    twins("root", X, of("pow", "%x", "0.5"), incorrect=of("sqrt", "%x")),
    twins("exact power", X, of("pow", "2.0", "3.0"),
          allowed="ret double 8.0", incorrect="ret double 0x4020000000000001"),
    twins("narrow fold", "float ()", "%r = call float @llvm.exp.f32(float 1.0)",
          allowed="ret float 0x4005BF0A80000000", incorrect="ret float 0x4005BF0AA0000000"),
    twins("errno", X, "%r = call double @sqrt(double %x)", incorrect=[of("sqrt", "%x"), f"{X} memory(none) =>"],
          correct=f"{X} memory(errnomem: write) =>"),
    twins("no error", X, f"{of('fabs', '%x', result='%a')}; %r = call double @sqrt(double %a)",
          correct=f"{of('fabs', '%x', result='%a')}; {of('sqrt', '%a')}"),
    twins("no errno", X, "%r = call double @sin(double %x) memory(none)", correct=of("sin", "%x")),
    twins("not built in", X, "%r = call double @sqrt(double 4.0) nobuiltin", unproved="ret double 2.0"),
    twins("errno is read", "i32 ()",
          "%y = call double @log(double 0.0); %p = call ptr @__errno_location(); %r = load i32, ptr %p",
          correct="%y = call double @log(double 0.0); ret i32 34",
          incorrect="%y = call double @log(double 0.0); ret i32 33"),
    twins("frexp", XP, "%r = call double @frexp(double 8.0, ptr %p)",
          correct="store i32 4, ptr %p; ret double 0.5", incorrect="store i32 3, ptr %p; ret double 1.0"),
    twins("sincos", XP, "%q = alloca double; call void @sincos(double %x, ptr %p, ptr %q); %r = load double, ptr %q",
          correct=f"%s = call double @sin(double %x); store double %s, ptr %p; {of('cos', '%x')}"),
    twins("narrow long double", "float (float %x)", "%r = call float @fabsl(float %x)",
          correct="%r = call float @llvm.fabs.f32(float %x)"),
    twins("huge exponent", "half () strictfp",
          f"%r = call half @llvm.experimental.constrained.powi.f16(half 0.5, i32 -8388608, {STRICT}) strictfp",
          unproved="ret half 0xH7C00"),
    twins("larger double first", "i128 ()", "%r = bitcast ppc_fp128 0xM3FF00000000000000000000000000000 to i128",
          'target datalayout = "E"', correct=f"ret i128 {0x3FF << 116}", incorrect=f"ret i128 {0x3FF << 52}"),
    module=MODULE,
)  # fmt: skip


def test_nextafter_agrees_with_the_c_library():
    module = llfp.parse(
        "declare double @nextafter(double, double)\n"
        "define double @f(double %x, double %y) { %r = call double @nextafter(double %x, double %y) ret double %r }"
    )
    sizes = (0.0, 5e-324, 2.2250738585072014e-308, 1.0, 1.7976931348623157e308, math.inf)
    for x, y in product([sign * each for each in sizes for sign in (1, -1)], repeat=2):
        result = llfp.run(module, x, y).result
        assert repr(float(result.lanes[0].values[0].text)) == repr(math.nextafter(x, y)), (x, y)


@pytest.mark.parametrize("name", ["tgamma", "lgamma"])
def test_gamma_agrees_with_the_c_library(name):
    theirs = ctypes.CDLL("libm.so.6")[name]
    theirs.restype = ctypes.c_double
    module = llfp.parse(
        f"declare double @{name}(double) memory(none)\n"
        f"define double @f(double %x) {{ %r = call double @{name}(double %x) ret double %r }}"
    )
    sizes = (0.0, 5e-324, 0.5, 1.0, 1.5, 2.0, 3.0, 171.5, 172.5, 200.5, 201.5, 1e306, math.inf, math.nan)
    for x in (sign * size for size in sizes for sign in (1, -1)):
        ours = float(llfp.run(module, x).result.lanes[0].values[0].text)
        expected = theirs(ctypes.c_double(x))
        is_near = 0 < abs(ours) < math.inf and abs(ours - expected) <= 16 * math.ulp(ours)
        assert is_near or repr(ours) == repr(expected), x
