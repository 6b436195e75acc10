"""Loops as LLVM vectorises them for other processors and libraries. Each is proved, and its wrong twin is not."""

import re
from typing import NamedTuple

import pytest
from kernel.simulation.test_shapes import CLEAN, IN_PLACE, MAP, REGROUP, SUM, decided, output, over, reducing
from support import needs_clang, tool

pytestmark = needs_clang

RVV, SVE = "--target=riscv64-linux-gnu -march=rv64gcv", "--target=aarch64-linux-gnu -march=armv8-a+sve"
MVE = "--target=thumbv8.1m.main-none-eabihf -march=armv8.1-m.main+mve.fp"
AVX, I386 = "--target=x86_64-linux-gnu -march=skylake-avx512", "--target=i686-linux-gnu -msse2"
ONCE = "-passes=loop-vectorize -force-vector-interleave=1 -enable-epilogue-vectorization=false"
PREDICATED = f"{ONCE} -prefer-predicate-over-epilogue=predicate-dont-vectorize"
LIBRARY = "-passes=inject-tli-mappings,loop-vectorize -vector-library=LIBMVEC -force-vector-width=4"
TWICE = r"fmul ", "fadd "


class Shape(NamedTuple):
    kernel: str
    flags: str
    passes: str
    shows: str
    edit: tuple[str, str]
    verdict: str = "correct"


SHAPES = {
    "explicit length": Shape(MAP, RVV, ONCE, r"llvm\.vp\.store", TWICE),
    "explicit length, with a test for overlap": Shape(
        IN_PLACE, RVV, ONCE, r"get\.vector\.length", (r"br i1 %diff\.check,", "br i1 false,")
    ),
    "explicit length, with a counter": Shape(
        over("a[i] = (float) i"), RVV, ONCE, "stepvector", (r"(vec\.ind\.next = )add", r"\1sub")
    ),
    "every length": Shape(MAP, SVE, ONCE, "vscale x 4", (r"br i1 %cmp\.n,", "br i1 true,")),
    "every length, with a mask": Shape(over("if (b[i] > 0) a[i] = b[i] * 3"), SVE, ONCE, "masked.store", TWICE),
    "each length of a reduction": Shape(
        reducing("s += a[i]", type_="double"),
        f"{SVE} {REGROUP}",
        ONCE,
        "vscale x 2",
        (r"(fadd reassoc nsz <)", r"fsub reassoc nsz <"),
        "allowed",
    ),
    "a carried mask": Shape(
        over("a[i] = b[i] * 3", "double *restrict a, double *b"),
        f"{SVE} -msve-vector-bits=256",
        PREDICATED,
        r"active\.lane\.mask = phi",
        (r"(active\.lane\.mask\.entry = .*i64 )0", r"\g<1>1"),
    ),
    "a lane mask": Shape(
        SUM, f"{MVE} -ffast-math", PREDICATED, r"active\.lane\.mask", ("fadd fast <", "fsub fast <"), "allowed"
    ),
    "narrow pointers": Shape(IN_PLACE, I386, ONCE, "<4 x float>", (r"br i1 %diff\.check,", "br i1 false,")),
    "a gather": Shape(
        over("a[i] = b[k[i]] * 3", "float *restrict a, float *b, int *k"), AVX, ONCE, "masked.gather", TWICE
    ),
    "a scatter": Shape(over("a[9 * i] = b[i] * 3"), AVX, f"{ONCE} -force-vector-width=8", "masked.scatter", TWICE),
    "a vector library": Shape(
        "float sinf(float); " + over("a[i] = sinf(b[i])"),
        f"{AVX} -fno-math-errno",
        f"{LIBRARY} -force-vector-interleave=1",
        r"call .*@_ZGV",
        (r"(_ZGV\w+_)sinf", r"\1cosf"),
        "allowed",
    ),
    "an exclusive or": Shape(
        reducing("s ^= a[i]", type_="int"), AVX, f"{ONCE} -force-vector-width=4", "reduce.xor", ("= xor <", "= or <")
    ),
}


@pytest.mark.parametrize("name", SHAPES)
def test_a_shape_is_proved_and_its_twin_is_not(name):
    kernel, flags, passes, shows, edit, verdict = SHAPES[name]
    options = f"-O2 -ffp-contract=off {flags} -Xclang -disable-llvm-passes -S -emit-llvm -xc - -o -"
    source = output(tool("opt"), "-S", f"-passes={CLEAN}", text=output(tool("clang"), *options.split(), text=kernel))
    target = output(tool("opt"), "-S", *passes.split(), text=source)
    assert re.search(shows, target) and not re.search(shows, source)
    result = decided(source, target)
    assert (result.verdict, result.method) == (verdict, "simulation"), (result.reason, result.notes)

    twin = re.sub(*edit, target, count=0 if "library" in name else 1)
    assert twin != target
    result = decided(source, twin)
    assert result.verdict == "incorrect", (result.reason, result.notes)
