"""Each x86 intrinsic that this processor has, against the processor: every bit of the result, and every flag."""

import ctypes
import os
import platform
import re
import subprocess
from pathlib import Path
from random import Random
from typing import NamedTuple

import pytest
from support import needs_clang, tool

from llfp.ieee.formats import FORMATS
from llfp.ieee.targets import EXCEPTION_NAMES, TARGETS
from llfp.interpreter import Batch
from llfp.semantics.targets.x86 import SIGNATURES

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
NOT_A_FUNCTION_OF_BITS = "rcp|rsqrt|xop|dpbf16|maskload|maskstore|maskmov|ldu"
COMMUTES = r"add|\.mul\.|\.dp"
"""LLVM may exchange their operands, and so which NaN comes out."""
NEVER_ROUNDS = r"cvtt|m(in|ax)|cmp|comi|get|range|reduce|rndscale|fixup|s2[ps]d|cvt[ps]h2[ps][sd]"
ALL_MASKED, FLUSHING, SLOT = 0x1F80, 0x8040, 64
CALLER = """
.globl call_in_mode
call_in_mode: push %rcx; ldmxcsr (%rsp); call *%rdx; stmxcsr (%rsp); mov (%rsp), %eax
  movl $0x1f80, (%rsp); ldmxcsr (%rsp); pop %rcx; ret
.section .note.GNU-stack,"",@progbits
"""


def shape(type_):
    """The number of lanes, their type and their width."""
    count, element = type_[1:-1].split(" x ") if type_[0] == "<" else (1, type_)
    return int(count), element, FORMATS[element].width if element in FORMATS else int(element[1:])


class Call(NamedTuple):
    name: str
    result: str
    operands: list[str]
    """A type, or an immediate with its type."""
    flushes: bool = False

    @property
    def types(self):
        return [each for each in self.operands if not re.fullmatch(r"i\d+ \d+", each)]

    @property
    def text(self):
        numbers = iter(range(len(self.operands)))
        given = (f"{each} %a{next(numbers)}" if each in self.types else each for each in self.operands)
        return f"%r = call {self.result} @{self.name}({', '.join(given)})\n"

    def on_values(self):
        parameters = ", ".join(f"{each} %a{n}" for n, each in enumerate(self.types))
        mode = '"denormal-fp-math"="preserve-sign"' * self.flushes
        return f"define {self.result} @f({parameters}) {mode} {{\n{self.text}ret {self.result} %r\n}}\n"

    def on_memory(self, number):
        loads = "".join(
            f"%p{n} = getelementptr i8, ptr %in, i32 {SLOT * n}\n%a{n} = load {each}, ptr %p{n}, align 1\n"
            for n, each in enumerate(self.types)
        )
        store = f"store {self.result} %r, ptr %out, align 1"
        return f"define void @f{number}(ptr %in, ptr %out) {{\n{loads}{self.text}{store}\nret void\n}}\n"


def some_call(random, name, flushes):
    result, *types = SIGNATURES[name]
    has_control = "avx512" in name and types[-1] == "#i32" and not re.search(r"fpclass|pternlog", name)

    def operand(place, type_):
        if type_[0] != "#":
            return type_
        if has_control and place == len(types) - 1:
            return f"i32 {random.choice((4, 4, 8) if re.search(NEVER_ROUNDS, name) else (4, 8, 9, 10, 11))}"
        limit = 32 if re.search("cmp|comi", name) else 16 if re.search(r"\.round\.|range|getmant", name) else 256
        return f"{type_[1:]} {random.randrange(limit)}"

    return Call(name, result, [operand(*each) for each in enumerate(types)], flushes)


def some_lane(random, element, width):
    if element not in FORMATS:
        edge = (1 << random.randrange(width)) + random.randint(-1, 1)
        return random.choice((0, -1, random.randrange(70), edge, -edge, *[random.getrandbits(width)] * 3)) % (
            1 << width
        )
    f = FORMATS[element]
    fraction = random.getrandbits(f.fraction_bits) >> (cut := random.choice((0, 0, f.fraction_bits - 3))) << cut
    power = random.choice((-25, -15, -14, -3, -2, -1, 0, 0, 1, 2, 7, 15, 16, 23, 31, 32, 63, 64, 127, -127, -149))
    exponent = random.choice((0, 1, 2 * f.max_exponent, *[min(max(power + f.max_exponent, 0), 2 * f.max_exponent)] * 9))
    special = (0, 0, 1, f.one, f.infinity, f.infinity, f.nan | fraction, f.infinity | fraction >> 1 | 1)
    below = max((exponent << f.fraction_bits) - random.randrange(2), 0)
    magnitude = random.choice((*special, below, below, *[exponent << f.fraction_bits | fraction] * 10))
    return magnitude | random.getrandbits(1) << width - 1


def some_operands(random, call):
    """Half the rows repeat one lane, so that no other lane hides its flags."""
    is_uniform, operands = random.random() < 0.5, []
    for count, element, width in map(shape, call.types):
        lanes = [some_lane(random, element, width) for _ in range(1 if is_uniform else count)]
        if "psr" in call.name or "psl" in call.name:
            lanes = lanes if not operands or random.random() < 0.3 else [random.randrange(66), *[0] * (len(lanes) - 1)]
        operands.append((lanes * count)[:count])
    if len(operands) > 1 and call.types[0] == call.types[1] and random.random() < 0.15:
        operands[1] = [each ^ random.getrandbits(1) << shape(call.types[0])[2] - 1 for each in operands[0]]
    return operands


def is_here(name):
    needed = " ".join(features for pattern, features in NEEDS.items() if re.search(pattern, name))
    return set(needed.split()) <= FEATURES and not re.search(NOT_A_FUNCTION_OF_BITS, name)


def some_calls():
    """The narrowest forms are cheap to model, so those get more immediates, and the denormal modes."""
    random = Random(0)
    for name in filter(is_here, SIGNATURES):
        result, *types = SIGNATURES[name]
        is_narrow = DEPTH > 1 or bool(re.search(r"\.s[sd]\b|dpp|insertps|pternlog.q.128|x86.vcvtps2ph.128", name))
        repeats = (DEPTH if DEPTH > 1 else 6) if is_narrow and any("#" in each for each in types) else 1
        yield from (some_call(random, name, False) for _ in range(repeats))
        if is_narrow and re.search("float|double", str([result, *types])) and not re.search("ph|half", name):
            yield from (some_call(random, name, True) for _ in range(1 + repeats // 4))


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    """Each call, and a function that gives its bits and its flags on the processor."""
    calls, folder = list(some_calls()), tmp_path_factory.mktemp("x86")
    (folder / "calls.ll").write_text("".join(each.on_memory(n) for n, each in enumerate(calls)))
    (folder / "caller.s").write_text(CALLER)
    command = [tool("clang"), "-w", "-march=native", "-shared", "-nostdlib", "calls.ll", "caller.s", "-o", "calls.so"]
    subprocess.run(command, cwd=folder, check=True)
    return calls, ctypes.CDLL(str(folder / "calls.so"))


def observe(library, number, call, operands):
    packed = (sum(x << n * shape(t)[2] for n, x in enumerate(xs)) for t, xs in zip(call.types, operands, strict=True))
    given, made = b"".join(each.to_bytes(SLOT, "little") for each in packed), ctypes.create_string_buffer(SLOT)
    status = library.call_in_mode(given, made, library[f"f{number}"], ALL_MASKED | FLUSHING * call.flushes)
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


def test_bits_and_flags(compiled):
    calls, library = compiled
    assert len({each.name for each in calls}) > 50
    found = [disagreement(library, *each) for each in enumerate(calls)]
    assert not any(found), "\n".join(filter(None, found))
