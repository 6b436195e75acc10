"""Each x86 intrinsic that this processor has, against the processor: every bit of the result, and every flag."""

import ctypes
import os
import platform
import re
import subprocess
from pathlib import Path
from random import Random

import pytest
from semantics.targets.x86_calls import SIGNATURES, SLOT, Call, shape, some_call, some_operands
from support import needs_clang, tool

import llfp
from llfp.ieee.formats import FORMATS
from llfp.ieee.targets import EXCEPTION_NAMES, TARGETS
from llfp.interpreter import Batch

pytestmark = [needs_clang, pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 processor")]

DEPTH = int(os.environ.get("LLFP_X86_DEPTH", "1"))
"""More than 1 tries that many immediates for each intrinsic, each on more inputs, and also with flushing."""
FEATURES = set(Path("/proc/cpuinfo").read_text().split()) if Path("/proc/cpuinfo").exists() else {"sse", "sse2"}
AVX512 = "avx512f avx512dq avx512bw avx512vl"
NEEDS = {
    r"\.qi\.": "avx512vbmi", r"(compress|expand)\.v\d+i(8|16)": "avx512_vbmi2",
    "avx512fp16|round.v.*f16": "avx512_fp16",
    "avx512bf16": "avx512_bf16", "x86.vcvtne": "avx_ne_convert", "x86.vcvtps2ph": "f16c", "avx512": AVX512,
    r"\.avx2\.": "avx2", r"\.avx\.|\.cmp\.": "avx", r"\.fma\.": "fma", r"\.sse41\.": "sse4_1", r"\.ssse3\.": "ssse3",
    r"\.sse3\.": "pni",
}  # fmt: skip
NOT_A_FUNCTION_OF_BITS = "rcp|rsqrt|xop|dpbf16"
COMMUTES = r"add|\.mul\.|\.dp"
"""LLVM may exchange their operands, and so which NaN comes out."""
ALL_MASKED, FLUSHING = 0x1F80, 0x8040
CALLER = """
.globl call_in_mode
call_in_mode: push %rcx; ldmxcsr (%rsp); call *%rdx; stmxcsr (%rsp); mov (%rsp), %eax
  movl $0x1f80, (%rsp); ldmxcsr (%rsp); pop %rcx; ret
.section .note.GNU-stack,"",@progbits
"""


def is_here(name):
    needed = " ".join(features for pattern, features in NEEDS.items() if re.search(pattern, name))
    return set(needed.split()) <= FEATURES and not re.search(NOT_A_FUNCTION_OF_BITS, name)


def some_calls():
    """The narrowest forms are cheap to model, so those get more immediates, and the denormal modes."""
    random = Random(0)
    for name, (result, *types) in SIGNATURES.items():
        if not is_here(name) or "ptr" in types:
            continue
        is_narrow = DEPTH > 1 or bool(re.search(r"\.s[sd]\b|dpp|insertps|pternlog.q.128|x86.vcvtps2ph.128", name))
        repeats = (DEPTH if DEPTH > 1 else 6) if is_narrow and any("#" in each for each in types) else 1
        yield from (some_call(random, name, False) for _ in range(repeats))
        if is_narrow and re.search("float|double", str([result, *types])) and not re.search("ph|half", name):
            yield from (some_call(random, name, True) for _ in range(1 + repeats // 4))


def compiled(folder, calls):
    (folder / "calls.ll").write_text("".join(each.on_memory(n) for n, each in enumerate(calls)))
    (folder / "caller.s").write_text(CALLER)
    command = [tool("clang"), "-w", "-march=native", "-shared", "-nostdlib", "calls.ll", "caller.s", "-o", "calls.so"]
    subprocess.run(command, cwd=folder, check=True)
    return ctypes.CDLL(str(folder / "calls.so"))


def observe(library, number, call, operands):
    packed = (sum(x << n * shape(t)[2] for n, x in enumerate(xs)) for t, xs in zip(call.types, operands, strict=True))
    given, made = b"".join(each.to_bytes(SLOT, "little") for each in packed), ctypes.create_string_buffer(SLOT)
    status = library.call_in_mode(given, made, library[f"f{number}"], ALL_MASKED | FLUSHING * call.flushes)
    if call.result == "void":
        return [], set()
    (count, _, width), bits = shape(call.result), int.from_bytes(made.raw, "little")
    flags = {name for name, bit in zip(EXCEPTION_NAMES, TARGETS["x86"].exception_bits, strict=True) if status & bit}
    return [(bits >> n * width) % (1 << width) for n in range(count)], flags


def disagreement(library, number, call):
    random, f = Random(number), FORMATS.get(shape(call.result)[1])
    rows = [some_operands(random, call) for _ in range(24 if DEPTH == 1 else 150)]
    modelled = Batch(call.on_values(), target="x86-64").evaluate([sum(each, []) for each in rows])  # noqa: RUF017

    def shown(lanes):
        return ["nan" if f and f.is_nan(each) and re.search(COMMUTES, call.name) else hex(each) for each in lanes]

    for operands, ours in zip(rows, modelled, strict=True):
        lanes, flags = observe(library, number, call, operands)
        if (shown(lanes), flags) != (shown(ours.bits), ours.must_raise) or any(ours.poison) or ours.undefined:
            given = [[hex(each) for each in lanes] for lanes in operands]
            return f"{call} on {given} gives {shown(lanes)} {flags}, not {shown(ours.bits)} {set(ours.must_raise)}"
    return None


def test_bits_and_flags(tmp_path):
    calls = list(some_calls())
    library = compiled(tmp_path, calls)
    assert len({each.name for each in calls}) > 50
    found = [disagreement(library, *each) for each in enumerate(calls)]
    assert not any(found), "\n".join(filter(None, found))


def test_accesses(tmp_path):
    """The base is in the middle of a buffer, so indices may be negative."""
    random, calls = Random(0), []
    for name, (result, *types) in SIGNATURES.items():
        if is_here(name) and "ptr" in types:
            operands = [f"{each[1:]} {random.choice((1, 2, 4, 8))}" if each[0] == "#" else each for each in types]
            calls.append(Call(name, result, operands))
    library, middle = compiled(tmp_path, calls), 64
    assert calls
    for number, call in enumerate(calls * 2):
        before = random.randbytes(2 * middle)
        buffer, place = ctypes.create_string_buffer(before, len(before)), call.types.index("ptr")
        operands = [[random.getrandbits(width) for _ in range(count)] for count, _, width in map(shape, call.types)]
        if re.search("gather|scatter", call.name):
            operands[2] = [random.randrange(-8, 8) % (1 << shape(call.types[2])[2]) for _ in operands[2]]
        operands[place] = [ctypes.addressof(buffer) + middle]
        lanes, _ = observe(library, number % len(calls), call, operands)
        arguments = [", ".join(map(hex, each)).join("<>") for each in operands]
        arguments[place] = f"i8 [{', '.join(map(str, before))}]"
        text = call.on_values().replace(f"ptr %a{place}", "ptr %p", 1)
        text = text.replace("{\n", f"{{\n%a{place} = getelementptr i8, ptr %p, i32 {middle}\n")
        run = llfp.run(llfp.parse(text), *arguments)
        assert [each.bits for each in (run.result.lanes if lanes else ())] == [{each} for each in lanes], call
        assert [each.bits for each in run.memory[0].lanes] == [{each} for each in buffer.raw], call
