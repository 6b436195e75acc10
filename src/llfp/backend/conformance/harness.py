"""The IR that runs subjects on a table of cases. It is a module of its own, apart from the code under test.

The table is the program's standard input, mapped into memory and filled in place, so what was done survives a crash.
Each row is a header (subject, rounding mode, flags, done, length) and then a slot for each argument and result.
"""

import re
import struct
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Literal

from llfp.backend.conformance.platforms import Platform
from llfp.backend.conformance.subject import InputCase, Number, Observed, Subject, stored_width
from llfp.backend.conformance.tools import BuildError
from llfp.ieee.rounding import NEAREST, NEAREST_AWAY
from llfp.ieee.targets import EXCEPTION_NAMES
from llfp.ir import parse
from llfp.ir.model import Function, Module
from llfp.ir.names import symbols_in_text
from llfp.ir.spelling import print_attributes
from llfp.ir.transform.scalable import is_scalable
from llfp.ir.types import IntType, VectorType

ENTRY = "llfp.start"
_HEADER = 32
C_FUNCTIONS = {
    "fesetround": "i32 (i32)", "feclearexcept": "i32 (i32)", "fetestexcept": "i32 (i32)", "_exit": "void (i32)",
    "lseek": "i64 (i32, i64, i32)", "mmap": "ptr (ptr, i64, i32, i32, i32, i64)", "printf": "i32 (ptr, ...)",
    "fegetround": "i32 ()",
}  # fmt: skip
_ABOUT_THE_ABI = (
    '"target-cpu"', '"target-features"', '"min-legal-vector-width"', '"prefer-vector-width"', '"use-soft-float"',
    "vscale_range",
)  # fmt: skip
_TYPE_DEFINITION = re.compile(r'^[ \t]*%(?:[-\w$.]+|"[^"]*") *= *type\b.*', re.MULTILINE)
_VECTOR = re.compile(r"<\d+ x \w+>")
_SHORT_INSERTION = re.compile(r"(%[\w.]+) = insertelement <(\d+) x (half|bfloat)> (\S+), \w+ (\S+), (.*)")
_SHORT_EXTRACTION = re.compile(r"(%[\w.]+) = extractelement <(\d+) x (half|bfloat)> (\S+), (.*)")


def declarations(text: str, names: Sequence[str]) -> str:
    """Of those C functions that a module does not have yet."""
    present = parse(text).functions if text else {}
    return "".join(
        "declare " + C_FUNCTIONS[name].replace(" (", f" @{name}(") + "\n" for name in names if name not in present
    )


def abi_attributes(function: Function) -> str:
    """Those that decide where its arguments go, and which processor it needs."""
    return print_attributes({key: value for key, value in function.attributes.items() if key in _ABOUT_THE_ABI})


def adapter_of(subject: Subject, code: Module) -> str:
    """The function through which the model calls a user's, which ends the subject's text, for calling that in `code`.

    The model's vectors have a fixed length. Scalable ones are made of them in memory.
    """
    text, function = subject.text[subject.text.rindex("\ndefine ") :], code.functions[subject.shown]
    types = [function.return_type, *(each.type for each in function.parameters)]
    if not any(map(is_scalable, types)):
        return text
    call = re.search(rf"  (?:(%v\d+) = )?(call .*@{re.escape(function.name)})\((.*)\)(.*)\n", text)
    assert call
    lines, after, result, head = "", "", call[1], call[2]
    arguments = re.findall(r"(.*?) (%[av]\d+)(?:, |$)", call[3])
    for at, type_ in enumerate(types):
        if not is_scalable(type_):
            continue
        if not isinstance(type_, VectorType) or not (fixed := _VECTOR.search(arguments[at - 1][0] if at else head)):
            raise BuildError(f"a {type_} cannot be passed")
        if at:
            lines += _recast(f"%scalable{at}", arguments[at - 1][1], fixed[0], str(type_), fixed[0])
            arguments[at - 1] = arguments[at - 1][0].replace(fixed[0], str(type_)), f"%scalable{at}"
        else:
            after = _recast(result, "%scalable", str(type_), fixed[0], fixed[0])
            result, head = "%scalable", head.replace(fixed[0], str(type_))
    lines += f"  {f'{result} = ' if result else ''}{head}({', '.join(map(' '.join, arguments))}){call[4]}\n"
    return text[: call.start()] + lines + after + text[call.end() :]


def _recast(name: str, value: str, given: str, wanted: str, room: str) -> str:
    """A vector as another type with the same lanes. Masks go as bytes."""
    a, b, room = (each.replace(" i1>", " i8>") for each in (given, wanted, room))
    return f"""  {name}.room = alloca {room}, align 16
  {name}.given = {"bitcast" if a == given else "zext"} {given} {value} to {a}
  store {a} {name}.given, ptr {name}.room, align 16
  {name}.taken = load {b}, ptr {name}.room, align 16
  {name} = {"bitcast" if b == wanted else "trunc"} {b} {name}.taken to {wanted}
"""


def switching_flushing(subject: Subject, target: Platform) -> list[str]:
    """The instructions before and after a call of the subject."""
    switches = [each.replace("BITS", str(subject.flush_bits)) for each in target.flushing if subject.flush_bits]
    return [f"  call void asm sideeffect {each}() strictfp\n" for each in switches] or ["", ""]


def _bytes(type_: Number) -> int:
    return -(-stored_width(type_) // 8)


def _slot(subject: Subject) -> int:
    return -(-max(map(_bytes, subject.parameters + subject.results), default=1) // 16) * 16


def _in_memory(type_: Number) -> str:
    return f"i{8 * _bytes(type_)}" if isinstance(type_, IntType) else str(type_)


def _call(subject: Subject, code: Module) -> str:
    """From `%a0`, `%a1` and so on to `%r0`, `%r1` and so on."""
    if not subject.shown:
        return subject.call([f"%a{at}" for at in range(len(subject.parameters))])
    _, *body, last, _ = adapter_of(subject, code).strip().split("\n")
    value, type_ = last.split()[-1], subject.return_type
    if len(subject.results) == 1:
        body.append(f"  %r0 = bitcast {type_} {value} to {type_}")
    else:
        body += [f"  %r{at} = extractvalue {type_} {value}, {at}" for at in range(len(subject.results))]
    # A target without such lanes would move them through `float`, which quiets a NaN.
    text = _SHORT_INSERTION.sub(
        r"\1.v = bitcast <\2 x \3> \4 to <\2 x i16>\n  \1.e = bitcast \3 \5 to i16\n"
        r"  \1.i = insertelement <\2 x i16> \1.v, i16 \1.e, \6\n  \1 = bitcast <\2 x i16> \1.i to <\2 x \3>",
        "\n".join(body) + "\n",
    )
    return _SHORT_EXTRACTION.sub(
        r"\1.v = bitcast <\2 x \3> \4 to <\2 x i16>\n  \1.e = extractelement <\2 x i16> \1.v, \5\n"
        r"  \1 = bitcast i16 \1.e to \3",
        text,
    )


class CaseTable:
    def __init__(self, target: Platform, subjects: Sequence[Subject]) -> None:
        self._target, self._subjects = target, subjects
        self._order: Literal["big", "little"] = "big" if target.data_layout[0] == "E" else "little"
        self._header = struct.Struct(f"{'>' if self._order == 'big' else '<'}4IQ8x")
        self._all_flags = sum(target.hardware.exception_bits)

    def row_size(self, number: int) -> int:
        subject = self._subjects[number]
        return _HEADER + _slot(subject) * (len(subject.parameters) + len(subject.results))

    def pack(self, number: int, cases: Sequence[InputCase]) -> bytes:
        subject, order = self._subjects[number], self._order
        sizes, slot = list(map(_bytes, subject.parameters)), _slot(subject)
        codes = (*self._target.hardware.mode_codes, NEAREST_AWAY)
        headers = [self._header.pack(number, code, 0, 0, self.row_size(number)) for code in codes]
        rest = bytes(slot * len(subject.results))
        parts = []
        for row, mode in cases:
            parts.append(headers[mode])
            parts += [bits.to_bytes(size, order).ljust(slot, b"\0") for bits, size in zip(row, sizes, strict=True)]
            parts.append(rest)
        return b"".join(parts)

    def unpack(self, number: int, table: bytes) -> Iterator[Observed]:
        """The rows that were done, of a table that has only this subject's."""
        subject, slot = self._subjects[number], _slot(self._subjects[number])
        places = [
            (_HEADER + slot * at, _bytes(each)) for at, each in enumerate(subject.results, len(subject.parameters))
        ]
        names: dict[int, frozenset[str]] = {}
        for start in range(0, len(table), self.row_size(number)):
            _, _, flags, done, _ = self._header.unpack_from(table, start)
            if not done:
                return
            if flags not in names:
                raised = (flags & bit for bit in self._target.hardware.exception_bits)
                names[flags] = frozenset(compress(EXCEPTION_NAMES, raised))
            bits = [int.from_bytes(table[start + at : start + at + size], self._order) for at, size in places]
            yield Observed(tuple(bits), names[flags])

    def module(self, code: Module) -> str:
        """`code` defines what the subjects test."""
        callers = [self._caller(number, code) for number in range(len(self._subjects))]
        lines = [*_TYPE_DEFINITION.findall(code.text), declarations("", list(C_FUNCTIONS))]
        for name in dict.fromkeys(symbols_in_text("".join(callers))):
            if name in code.globals:
                lines.append(f"@{name} = external {code.globals[name].thread_local} global {code.globals[name].type}")
            elif code.defines(name):
                lines.append(f"declare void @{name}()")
        return "\n".join([*lines, *callers, self._driver()])

    def _caller(self, number: int, code: Module) -> str:
        """From a row to a call and back. It only moves bits, so that every flag is the subject's."""
        subject, slot = self._subjects[number], _slot(self._subjects[number])
        attributes = abi_attributes(code.functions[subject.shown or subject.name])
        lines, restoring = [f"define internal void @llfp.call{number}(ptr %row) strictfp {attributes} {{"], []
        for at, each in enumerate(code.globals[name] for name in subject.variables):
            size = f"ptrtoint (ptr getelementptr ({each.type}, ptr null, i32 1) to i64)"
            copy = "  call void @llvm.memcpy.p0.p0.i64(ptr {}, ptr {}, i64 {}, i1 false) strictfp".format
            lines += [f"  %saved{at} = alloca {each.type}", copy(f"%saved{at}", f"@{each.name}", size)]
            restoring.append(copy(f"@{each.name}", f"%saved{at}", size))
        for at in range(len(subject.parameters) + len(subject.results)):
            lines.append(f"  %p{at} = getelementptr i8, ptr %row, i64 {_HEADER + slot * at}")
        for at, type_ in enumerate(subject.parameters):
            stored = _in_memory(type_)
            lines.append(f"  %m{at} = load {stored}, ptr %p{at}")
            lines.append(f"  %a{at} = {'bitcast' if stored == str(type_) else 'trunc'} {stored} %m{at} to {type_}")
        lines.append(_call(subject, code).join(switching_flushing(subject, self._target)))
        for at, type_ in enumerate(subject.results):
            stored = _in_memory(type_)
            lines.append(f"  %s{at} = {'bitcast' if stored == str(type_) else 'zext'} {type_} %r{at} to {stored}")
            lines.append(f"  store {stored} %s{at}, ptr %p{at + len(subject.parameters)}")
        return "\n".join([*lines, *restoring, "  ret void", "}\n"])

    def _driver(self) -> str:
        callers = ", ".join(f"ptr @llfp.call{number}" for number in range(len(self._subjects)))
        nearest = self._target.hardware.mode_codes[NEAREST]
        ties_away = "  br label %run"
        if self._target.rounds_ties_away:  # a mode that `fesetround` refuses
            ties_away = f"""  %is_away = icmp eq i32 %mode, {NEAREST_AWAY}
  br i1 %is_away, label %away, label %run
away:
  call void asm sideeffect "csrwi frm, {NEAREST_AWAY}", ""() strictfp
  br label %run"""
        return f"""@llfp.callers = private constant [{len(self._subjects)} x ptr] [{callers}]

define void @{ENTRY}() strictfp noreturn "stackrealign" {{
entry:
  %size = call i64 @lseek(i32 0, i64 0, i32 2) strictfp
  %table = call ptr @mmap(ptr null, i64 %size, i32 3, i32 1, i32 0, i64 0) strictfp
  br label %next
next:
  %at = phi i64 [ 0, %entry ], [ %after, %run ]
  %row = getelementptr i8, ptr %table, i64 %at
  %number = load i32, ptr %row
  %caller_at = getelementptr ptr, ptr @llfp.callers, i32 %number
  %caller = load ptr, ptr %caller_at
  %mode_at = getelementptr i32, ptr %row, i64 1
  %mode = load i32, ptr %mode_at
  call i32 @fesetround(i32 %mode) strictfp
{ties_away}
run:
  call i32 @feclearexcept(i32 {self._all_flags}) strictfp
  call void %caller(ptr %row) strictfp
  %flags = call i32 @fetestexcept(i32 {self._all_flags}) strictfp
  call i32 @fesetround(i32 {nearest}) strictfp
  %flags_at = getelementptr i32, ptr %row, i64 2
  store i32 %flags, ptr %flags_at
  %done_at = getelementptr i32, ptr %row, i64 3
  store volatile i32 1, ptr %done_at
  %length_at = getelementptr i64, ptr %row, i64 2
  %length = load i64, ptr %length_at
  %after = add i64 %at, %length
  %more = icmp ult i64 %after, %size
  br i1 %more, label %next, label %end
end:
  call void @_exit(i32 0) strictfp
  unreachable
}}
"""
