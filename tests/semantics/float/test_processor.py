"""`--target x86` against this processor: every bit of every result, and every flag."""

import ctypes
import platform
import subprocess
from pathlib import Path
from random import Random

import pytest
from semantics.strict import operand_rows, strict_function
from support import tool

from llfp.ieee.formats import FORMATS, X87
from llfp.ieee.rounding import MODE_NAMES
from llfp.ieee.targets import EXCEPTION_NAMES, TARGETS
from llfp.interpreter import Batch

COMPILER = tool("clang") or tool("cc")
FEATURES = set(Path("/proc/cpuinfo").read_text().split()) if Path("/proc/cpuinfo").exists() else set()
pytestmark = pytest.mark.skipif(
    not (COMPILER and platform.machine() == "x86_64" and {"fma", "f16c", "sse4_1"} <= FEATURES),
    reason="needs a C compiler and an x86-64 processor with FMA and F16C",
)

ROWS = 400
X86 = TARGETS["x86"]
FLUSH_TO_ZERO, DENORMALS_ARE_ZERO, ALL_MASKED = 0x8000, 0x40, 0x1F80


def instructions():
    """Each operation with its assembly. The operands are at 0, 16 and 32 from rdi, and the result goes to rsi."""

    def sse(code):
        return f"movups (%rdi), %xmm0; movups 16(%rdi), %xmm1; movups 32(%rdi), %xmm2; {code}; movups %xmm0, (%rsi)"

    def x87(code, count=1):
        return "fldt 16(%rdi); " * (count - 1) + f"fldt (%rdi); {code}"

    for f, s in (("float", "ss"), ("double", "sd")):
        for name in ("add", "sub", "mul", "div"):
            yield f"f{name}", f, (f, f), sse(f"{name}{s} %xmm1, %xmm0")
        yield "sqrt", f, (f,), sse(f"sqrt{s} %xmm0, %xmm0")
        yield "fma", f, (f, f, f), sse(f"vfmadd231{s} %xmm1, %xmm0, %xmm2; movaps %xmm2, %xmm0")
        for name, code in {"roundeven": 8, "floor": 9, "ceil": 10, "trunc": 11, "nearbyint": 12, "rint": 4}.items():
            yield name, f, (f,), sse(f"round{s} ${code}, %xmm0, %xmm0")
        for name, code in {"fcmp.oeq": 0, "fcmps.olt": 1, "fcmp.uno": 3, "fcmp.ole": 18, "fcmps.une": 20}.items():
            yield name, "i1", (f, f), sse(f"vcmp{s} ${code}, %xmm1, %xmm0, %xmm0")
        for integer, register in (("i32", "%eax"), ("i64", "%rax")):
            yield "sitofp", f, (integer,), sse(f"mov (%rdi), {register}; cvtsi2{s} {register}, %xmm0")
            for name, verb in (("fptosi", "cvtt"), ("lrint", "cvt")):
                yield name, integer, (f,), sse(f"{verb}{s}2si %xmm0, {register}; movq %rax, %xmm0")
    yield "fpext", "double", ("float",), sse("cvtss2sd %xmm0, %xmm0")
    yield "fptrunc", "float", ("double",), sse("cvtsd2ss %xmm0, %xmm0")
    yield "fpext", "float", ("half",), sse("vcvtph2ps %xmm0, %xmm0")
    yield "fptrunc", "half", ("float",), sse("vcvtps2ph $4, %xmm0, %xmm0")
    f = "x86_fp80"
    for name in ("fadd", "fsub", "fmul", "fdiv"):
        yield name, f, (f, f), x87(f"{name} %st(1), %st; fstpt (%rsi)", 2)
    yield "frem", f, (f, f), x87("1: fprem; fnstsw %ax; test $4, %ah; jnz 1b; fstpt (%rsi)", 2)
    yield "sqrt", f, (f,), x87("fsqrt; fstpt (%rsi)")
    yield "rint", f, (f,), x87("frndint; fstpt (%rsi)")
    yield "fcmp.ult", "i1", (f, f), x87("fucomi %st(1), %st; setb (%rsi)", 2)
    yield "fcmps.ueq", "i1", (f, f), x87("fcomi %st(1), %st; sete (%rsi)", 2)
    yield "lrint", "i64", (f,), x87("fistpll (%rsi)")
    yield "fptosi", "i16", (f,), x87("fisttps (%rsi)")
    yield "sitofp", f, ("i64",), "fildll (%rdi); fstpt (%rsi)"
    for narrow, suffix in (("float", "s"), ("double", "l")):
        yield "fptrunc", narrow, (f,), x87(f"fstp{suffix} (%rsi)")
        yield "fpext", f, (narrow,), f"fld{suffix} (%rdi); fstpt (%rsi)"


CASES = list(instructions())


@pytest.fixture(scope="module")
def processor(tmp_path_factory):
    """A library of `flags case_N(operands, result, mxcsr, x87 control word)`."""
    before = "stmxcsr -4(%rsp); mov %edx, -8(%rsp); ldmxcsr -8(%rsp); fninit; mov %cx, -8(%rsp); fldcw -8(%rsp)"
    after = "fnstsw %ax; stmxcsr -8(%rsp); or -8(%rsp), %eax; fninit; ldmxcsr -4(%rsp); ret"
    folder = tmp_path_factory.mktemp("processor")
    functions = [f".globl case_{n}\ncase_{n}: {before}; {case[3]}; {after}\n" for n, case in enumerate(CASES)]
    (folder / "cases.s").write_text("".join(functions) + '.section .note.GNU-stack,"",@progbits\n')
    subprocess.run([COMPILER, "-shared", "-nostdlib", "cases.s", "-o", "cases.so"], cwd=folder, check=True)
    return ctypes.CDLL(str(folder / "cases.so"))


def observe(compiled, row, width, mode, flushing):
    result, code = ctypes.create_string_buffer(16), X86.mode_codes[mode]
    operands = b"".join(each.to_bytes(16, "little") for each in row).ljust(48, b"\0")
    flags = compiled(operands, result, ALL_MASKED | code << 3 | flushing, 0x37F | code)
    names = {name for name, bit in zip(EXCEPTION_NAMES, X86.exception_bits, strict=True) if flags & bit}
    return int.from_bytes(result.raw, "little") % (1 << width), names


def stored(random, type_, bits):
    """For x87, now and then with the wrong integer bit."""
    return X87.to_stored(bits) ^ (random.random() < 0.08) << 63 if type_ == "x86_fp80" else bits


@pytest.mark.parametrize("number", range(len(CASES)), ids=[f"{c[0]}-{c[2][0]}-{c[1]}" for c in CASES])
def test_bits_and_flags(processor, number):
    name, result, types, _ = CASES[number]
    random, compiled = Random(number), getattr(processor, f"case_{number}")
    rows = [
        [stored(random, *each) for each in zip(types, row, strict=True)]
        for row in operand_rows(random, name, result, types, ROWS)
    ]
    width = FORMATS[result].stored_width if result in FORMATS else int(result[1:])
    text = strict_function(name, result, types).replace("strictfp {", 'strictfp "denormal-fp-math"="dynamic" {')
    flush_modes = {
        "ieee": 0,
        "preserve-sign": FLUSH_TO_ZERO | DENORMALS_ARE_ZERO,
        "preserve-sign,ieee": FLUSH_TO_ZERO,
        "ieee,preserve-sign": DENORMALS_ARE_ZERO,
    }
    for denormals, flushing in flush_modes.items() if "x86_fp80" not in (result, *types) else [("ieee", 0)]:
        batch = Batch(text, target="x86-64", denormals=denormals)
        for mode in range(4) if denormals == "ieee" else [random.randrange(4)]:
            observed = [observe(compiled, row, width, mode, flushing) for row in rows]
            for row, ours, (bits, flags) in zip(rows, batch.evaluate(rows, mode), observed, strict=True):
                case = (denormals, MODE_NAMES[mode], [hex(each) for each in row])
                assert ours.must_raise == ours.may_raise == flags, case
                assert ours.bits == (bits,) or (name in ("fptosi", "lrint") and "invalid" in flags), case
        if denormals == "ieee":
            assert all(batch.allows(rows, observed, mode)), "LangRef allows what the processor does"
