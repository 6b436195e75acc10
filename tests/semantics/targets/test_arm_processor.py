"""Each intrinsic of AArch64 and of 32-bit ARM against LLVM's verifier, and against QEMU.

With LLFP_THOROUGH set, each is run in every type that it has, on more inputs and at more lengths."""

import os
import random
import re
import subprocess
from typing import NamedTuple

import pytest
from support import needs, needs_llvm, tool

import llfp
from llfp.ieee.formats import BFLOAT, DOUBLE, FLOAT, HALF
from llfp.ir.transform.scalable import at_vscale
from llfp.semantics.targets import aarch64, arm

THOROUGH = bool(os.environ.get("LLFP_THOROUGH"))
FORMATS = {"f16": HALF, "bf16": BFLOAT, "f32": FLOAT, "f64": DOUBLE}
SLOT = 256
"""The bytes of the longest vector. A record has a function's number, its operands, its results, and memory."""
RESULTS, MEMORY, RECORD = 9 * SLOT, 13 * SLOT, 17 * SLOT
UNKNOWN_FUNCTIONS = r"recpe|rsqrte"
NOT_RUN = (
    rf"{UNKNOWN_FUNCTIONS}|fama|fami|sve\.(frint\d|fclamp|revd)|sve\.f\w+(\.u|\.lane)? .*nxv8bf16|nxv1i1|v2p0"
    r"|\dq\b.* nxv|ldff1|ldnf1|ld1ro|scalar\.offset|\.index .*i8"
)
"""Newer than QEMU 7, modelled only with no active lane, on addresses, or without an instruction."""
OTHER_NAN = r"fmlal|fmlsl|frecps|frsqrts|fcmla|vcmla"
"""Of several NaN operands, these may pass on another than the processor."""


class Shape(NamedTuple):
    """A type as an intrinsic's name spells it."""

    vector: str
    count: int
    element: str

    @staticmethod
    def all_in(spelling):
        found = re.findall(r"(?:(n?x?v)(\d+))?((?:bf|[fip])\d+)", spelling)
        return [Shape(vector, int(count or 1), element) for vector, count, element in found]

    def __str__(self):
        element = FORMATS[self.element].name if self.element in FORMATS else self.element.replace("p0", "ptr")
        return f"<{'vscale x ' * (self.vector == 'nxv')}{self.count} x {element}>" if self.vector else element

    @property
    def width(self):
        return int(self.element.lstrip("bfip"))

    @property
    def stored(self):
        return self._replace(element="i8") if self.element == "i1" else self

    def lanes(self, vscale):
        return self.count * (vscale if self.vector == "nxv" else 1)


class Call:
    """An intrinsic with one of its signatures, and values for its constants."""

    def __init__(self, name, signature, generator):
        self.name, self.label = name, " ".join([name, *(each.type for each in signature)])
        self.results = Shape.all_in(signature[0].type)
        self.type = ", ".join(map(str, self.results)) or "void"
        self.type = f"{{{self.type}}}" if len(self.results) > 1 else self.type
        self.operands, arguments = [], []
        for type_, values in signature[1:]:
            [shape] = Shape.all_in(type_)
            if values is None:
                arguments.append(f"{shape} %a{len(self.operands)}")
                self.operands.append(shape)
            else:
                arguments.append(f"{shape} {self._constant(generator, list(values))}")
        self.text = f"{'%r = ' * bool(self.results)}call {self.type} @llvm.{name}({', '.join(arguments)})"

    @staticmethod
    def _constant(generator, values):
        if 1 << 30 in values:  # an alignment
            return generator.choice(values[:5])
        return generator.choice(values[:20] if len(values) > 32 and generator.random() < 0.7 else values)

    def function(self, name):
        parameters = ", ".join(f"{each} %a{place}" for place, each in enumerate(self.operands))
        returned = f"{self.type} %r" if self.results else "void"
        return f"define {self.type} @{name}({parameters}) {{\n{self.text}\nret {returned}\n}}\n"

    def on_record(self, name):
        lines = []
        for place, each in enumerate(self.operands):
            if each.element == "p0":
                lines.append(f"%a{place} = getelementptr i8, ptr %record, i32 {MEMORY}")
                continue
            lines.append(f"%p{place} = getelementptr i8, ptr %record, i32 {SLOT * (place + 1)}")
            lines.append(f"%{'a' if each == each.stored else 'b'}{place} = load {each.stored}, ptr %p{place}")
            lines += [f"%a{place} = trunc {each.stored} %b{place} to {each}"] * (each != each.stored)
        lines.append(self.text)
        for place, each in enumerate(self.results):
            value = "%r" if len(self.results) == 1 else f"%r{place}"
            lines += [f"{value} = extractvalue {self.type} %r, {place}"] * (len(self.results) > 1)
            if each != each.stored:
                lines.append(f"%wide = zext {each} {value} to {each.stored}")
                value = "%wide"
            lines.append(f"%q{place} = getelementptr i8, ptr %record, i32 {RESULTS + SLOT * place}")
            lines.append(f"store {each.stored} {value}, ptr %q{place}")
        return f"define void @{name}(ptr %record) {{\n" + "\n".join(lines) + "\nret void\n}\n"


def calls_of(tables, generator):
    """For each intrinsic, a call with each signature."""
    names = ((table, name) for table in tables for name in sorted(table))
    return [[Call(name, each, generator) for each in table.signatures(name)] for table, name in names]


@needs_llvm
def test_the_signatures_are_llvms():
    calls = [each for group in calls_of((*aarch64.TABLES, *arm.TABLES), random.Random(1)) for each in group]
    text = "".join(each.function(f"f{number}") for number, each in enumerate(calls))
    # An intrinsic that is not declared must be one that LLVM knows, with these types.
    done = subprocess.run(
        [tool("opt"), "-passes=verify", "-disable-output"], input=text, text=True, capture_output=True
    )
    assert not done.stderr


def interesting(generator, shape):
    width, f = shape.width, FORMATS.get(shape.element)
    if generator.random() < 0.15:
        return generator.getrandbits(width)
    if f is None:
        small = generator.choice((0, 1, 2, generator.randrange(width + 3), generator.randrange(40)))
        return generator.choice((small, small, -small, (1 << width - 1) - small, small << width // 2)) % (1 << width)
    unit = f.least_normal
    near = f.one + generator.choice((-2, -1, 0, 0, 1, 2, 7, 14, 15, 31, 32, 63)) * unit % (f.infinity - f.one)
    ordinary = near % f.infinity + generator.choice((0, unit // 2, unit // 4, unit - 1, generator.randrange(unit)))
    special = 0, 1, unit - 1, unit, f.one - 1, f.largest, f.infinity, f.infinity | f.quiet_bit | 2, f.infinity | 1
    return generator.choice((ordinary, generator.choice(special))) | f.sign_bit * generator.getrandbits(1)


def operand(generator, call, place, vscale):
    shape = call.operands[place]
    count = shape.lanes(vscale)
    if shape.element == "p0":
        return list(generator.randbytes(4 * 16 * vscale))
    if shape.element == "i1":
        share = 1 if call.name.endswith(".u") else generator.choice((0, 0.2, 0.7, 0.7, 0.7, 1))
        return [int(generator.random() < share) for _ in range(count)]
    if re.search(r"gather|scatter", call.name) and place == len(call.operands) - 1:
        return [generator.randrange(8 * vscale) for _ in range(count)]
    return [interesting(generator, shape) for _ in range(count)]


def record(number, call, operands):
    data = bytearray(RECORD)
    data[:4] = number.to_bytes(4, "little")
    for place, (shape, lanes) in enumerate(zip(call.operands, operands, strict=True)):
        start, size = (MEMORY, 1) if shape.element == "p0" else (SLOT * (place + 1), shape.stored.width // 8)
        data[start : start + size * len(lanes)] = b"".join(each.to_bytes(size, "little") for each in lanes)
    return bytes(data)


class Processor(NamedTuple):
    tables: tuple
    triple: str
    features: str
    emulator: str
    cpu: str
    vscales: tuple = (1,)

    def system_call(self, name, descriptor):
        registers = ("x8", "x0", "x1", "x2") if self.triple == "aarch64" else ("r7", "r0", "r1", "r2")
        number = {"read": (63, 3), "write": (64, 4), "exit": (93, 1)}[name][self.triple != "aarch64"]
        inputs, word = ",".join(f"{{{each}}}" for each in registers), "i64" if self.triple == "aarch64" else "i32"
        return (
            f'%{name} = call {word} asm sideeffect "svc #0", "={{{registers[1]}}},{inputs},~{{memory}}"'
            f"({word} {number}, {word} {descriptor}, ptr @record, {word} {RECORD})\n"
            f"%{name}.full = icmp eq {word} %{name}, {RECORD}"
        )

    def build(self, calls, folder):
        """A program that applies to each record of its input the function that it names, and writes it out."""
        names = [f"f{number}" for number in range(len(calls))]
        text = "".join(map(Call.on_record, calls, names))
        text += f"""
        @record = global [{RECORD} x i8] zeroinitializer, align 256
        @functions = constant [{len(names)} x ptr] [{", ".join(f"ptr @{each}" for each in names)}]
        define void @_start() "frame-pointer"="none" {{
          br label %next
        next:
          {self.system_call("read", 0)}
          br i1 %read.full, label %apply, label %end
        apply:
          %number = load i32, ptr @record
          %entry = getelementptr ptr, ptr @functions, i32 %number
          %function = load ptr, ptr %entry
          call void %function(ptr @record)
          {self.system_call("write", 1)}
          br label %next
        end:
          {self.system_call("exit", 0)}
          unreachable
        }}"""
        options = ["-O1", "-filetype=obj", f"-mtriple={self.triple}", f"-mattr={self.features}", "-o", "test.o"]
        subprocess.run([tool("llc"), *options], input=text, text=True, cwd=folder, check=True)
        subprocess.run([tool("ld.lld"), "test.o", "-o", "test"], cwd=folder, check=True)

    def run(self, records, vscale, folder):
        (folder / "input").write_bytes(b"".join(records))
        with (folder / "input").open("rb") as given:
            command = [tool(self.emulator), "-cpu", self.cpu.format(16 * vscale), folder / "test"]
            output = subprocess.run(command, stdin=given, capture_output=True, check=True).stdout
        return [output[start : start + RECORD] for start in range(0, len(output), RECORD)]


PROCESSORS = {
    "neon": Processor(aarch64.TABLES[:2], "aarch64", "+v8.6a,+fullfp16,+fp16fml,+bf16", "qemu-aarch64", "max"),
    "sve": Processor(
        aarch64.TABLES[2:],
        "aarch64",
        "+sve2,+bf16",
        "qemu-aarch64",
        "max,sve-default-vector-length={}",
        (1, 2, 4, 16) if THOROUGH else (1, 2),
    ),
    "neon32": Processor(arm.TABLES[:1], "armv8.2a-none-eabihf", "+neon,+fullfp16,+bf16", "qemu-arm", "max"),
}
"""MVE is not among them: QEMU 7 cannot start a program for an M-profile processor."""


def differences(call, function, operands, output, vscale):
    arguments = [
        f"i8{lanes}" if shape.element == "p0" else list(map(hex, lanes))
        for shape, lanes in zip(call.operands, operands, strict=True)
    ]
    ran = llfp.run(function, *arguments, target="arm")
    if ran.ending != "returns":
        yield ran.interruptions
        return
    seen = []
    for place, shape in enumerate(call.results):
        size, start = shape.stored.width // 8, RESULTS + SLOT * place
        lanes = (output[start + size * lane :][:size] for lane in range(shape.lanes(vscale)))
        seen += [(FORMATS.get(shape.element), int.from_bytes(each, "little")) for each in lanes]
    modelled = list(ran.result.lanes if ran.result else ())
    for buffer in ran.memory:
        modelled += buffer.lanes
        seen += [(None, each) for each in output[MEMORY:][: len(buffer.lanes)]]
    for place, (possible, (f, bits)) in enumerate(zip(modelled, seen, strict=True)):
        is_other_nan = f and re.search(OTHER_NAN, call.name) and all(map(f.is_nan, {bits, *possible.bits}))
        if possible.bits != {bits} and not (is_other_nan and possible.bits):
            yield f"lane {place} is {bits:#x}, not {possible.text}, for {arguments}"


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=needs("llc", "ld.lld", each.emulator)) for name, each in PROCESSORS.items()]
)
def test_the_processor_agrees(name, tmp_path):
    processor, generator = PROCESSORS[name], random.Random(os.environ.get("LLFP_THOROUGH", "1"))
    groups = [[e for e in group if not re.search(NOT_RUN, e.label)] for group in calls_of(processor.tables, generator)]
    calls = [each for group in groups if group for each in (group if THOROUGH else [generator.choice(group)])]
    processor.build(calls, tmp_path)
    module, wrong = llfp.parse("".join(each.function(f"f{number}") for number, each in enumerate(calls))), {}
    for vscale in processor.vscales:
        cases = [
            (number, call, [operand(generator, call, place, vscale) for place in range(len(call.operands))])
            for number, call in enumerate(calls)
            for _ in range(1 if vscale > 1 else 4 if THOROUGH else 2)
            if vscale < 16 or not number % 5
        ]
        outputs = processor.run([record(*each) for each in cases], vscale, tmp_path)
        for (number, call, operands), output in zip(cases, outputs, strict=True):
            function = at_vscale(module.functions[f"f{number}"], vscale)
            for each in differences(call, function, operands, output, vscale):
                wrong.setdefault(call.name, f"{call.text}: {each}")
    assert not wrong, "\n".join(wrong.values())
