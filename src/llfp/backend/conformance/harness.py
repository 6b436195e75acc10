"""The IR that runs subjects on a table of cases.

The table is the program's standard input, mapped into memory and filled in place, so what was done survives a crash.
Each row is four 32-bit words (subject, rounding mode, flags, done) and then a slot for each argument and result.
"""

import struct
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Literal

from llfp.backend.conformance.platforms import Platform
from llfp.backend.conformance.subject import InputCase, Number, Observed, Subject, stored_width
from llfp.ieee.rounding import NEAREST, NEAREST_AWAY
from llfp.ieee.targets import EXCEPTION_NAMES
from llfp.ir import parse, print_value
from llfp.ir.types import IntType

ENTRY = "llfp.start"
_HEADER = 16
_C_FUNCTIONS = {
    "fesetround": "i32 (i32)", "feclearexcept": "i32 (i32)", "fetestexcept": "i32 (i32)", "_exit": "void (i32)",
    "lseek": "i64 (i32, i64, i32)", "mmap": "ptr (ptr, i64, i32, i32, i32, i64)", "printf": "i32 (ptr, ...)",
}  # fmt: skip


def declarations(text: str, names: Sequence[str]) -> str:
    """Of those C functions that a module does not have yet."""
    present = parse(text).functions
    return "".join(
        "declare " + _C_FUNCTIONS[name].replace(" (", f" @{name}(") + "\n" for name in names if name not in present
    )


def _bytes(type_: Number) -> int:
    return -(-stored_width(type_) // 8)


def _in_memory(type_: Number) -> str:
    return f"i{8 * _bytes(type_)}" if isinstance(type_, IntType) else str(type_)


class CaseTable:
    def __init__(self, target: Platform, subjects: Sequence[Subject]) -> None:
        self._target, self._subjects = target, subjects
        lanes = [each.parameters + each.results for each in subjects]
        self._slot = -(-max((_bytes(type_) for each in lanes for type_ in each), default=1) // 16) * 16
        self._row = _HEADER + self._slot * max(map(len, lanes))
        self._order: Literal["big", "little"] = "big" if target.data_layout[0] == "E" else "little"
        self._header = struct.Struct(">4I" if self._order == "big" else "<4I")
        self._all_flags = sum(target.hardware.exception_bits)

    def pack(self, number: int, cases: Sequence[InputCase]) -> bytes:
        sizes, order, slot = list(map(_bytes, self._subjects[number].parameters)), self._order, self._slot
        codes = (*self._target.hardware.mode_codes, NEAREST_AWAY)
        headers = [self._header.pack(number, code, 0, 0) for code in codes]
        rest = bytes(self._row - _HEADER - slot * len(sizes))
        parts = []
        for row, mode in cases:
            parts.append(headers[mode])
            parts += [bits.to_bytes(size, order).ljust(slot, b"\0") for bits, size in zip(row, sizes, strict=True)]
            parts.append(rest)
        return b"".join(parts)

    def unpack(self, table: bytes) -> Iterator[Observed]:
        """The rows that were done."""
        places = [
            [(_HEADER + self._slot * at, _bytes(each)) for at, each in enumerate(one.results, len(one.parameters))]
            for one in self._subjects
        ]
        names: dict[int, frozenset[str]] = {}
        for start in range(0, len(table), self._row):
            number, _, flags, done = self._header.unpack_from(table, start)
            if not done:
                return
            if flags not in names:
                raised = (flags & bit for bit in self._target.hardware.exception_bits)
                names[flags] = frozenset(compress(EXCEPTION_NAMES, raised))
            bits = [int.from_bytes(table[start + at : start + at + size], self._order) for at, size in places[number]]
            yield Observed(tuple(bits), names[flags])

    def module(self) -> str:
        text = "".join(each.text for each in self._subjects)
        needed = declarations(text, [name for name in _C_FUNCTIONS if name != "printf"])
        return "\n".join([text, needed, *map(self._caller, range(len(self._subjects))), self._driver()])

    def _caller(self, number: int) -> str:
        """From a row to a call and back. It only moves bits, so that every flag is the subject's."""
        subject, before = self._subjects[number], ""
        lines = [f"define internal void @llfp.call{number}(ptr %row) strictfp noinline {{"]
        if subject.variables:
            variables = parse(subject.text).globals
            for at, each in enumerate(variables[name] for name in subject.variables):
                assert each.initializer
                before += f"@llfp.initial{at} = private constant {each.type} {print_value(each.initializer)}\n"
                size = f"ptrtoint (ptr getelementptr ({each.type}, ptr null, i32 1) to i64)"
                lines.append(
                    f"  call void @llvm.memcpy.p0.p0.i64(ptr @{each.name}, ptr @llfp.initial{at}, i64 {size}, i1 false)"
                )
        for at in range(len(subject.parameters) + len(subject.results)):
            lines.append(f"  %p{at} = getelementptr i8, ptr %row, i64 {_HEADER + self._slot * at}")
        for at, type_ in enumerate(subject.parameters):
            stored = _in_memory(type_)
            lines.append(f"  %m{at} = load {stored}, ptr %p{at}")
            lines.append(f"  %a{at} = {'bitcast' if stored == str(type_) else 'trunc'} {stored} %m{at} to {type_}")
        lines.append(subject.call([f"%a{at}" for at in range(len(subject.parameters))]))
        for at, type_ in enumerate(subject.results):
            stored = _in_memory(type_)
            lines.append(f"  %s{at} = {'bitcast' if stored == str(type_) else 'zext'} {type_} %r{at} to {stored}")
            lines.append(f"  store {stored} %s{at}, ptr %p{at + len(subject.parameters)}")
        return before + "\n".join([*lines, "  ret void", "}\n"])

    def _driver(self) -> str:
        callers = ", ".join(f"ptr @llfp.call{number}" for number in range(len(self._subjects)))
        nearest = self._target.hardware.mode_codes[NEAREST]
        ties_away = "  br label %run"
        if self._target.rounds_ties_away:  # a mode that `fesetround` refuses
            ties_away = f"""  %is_away = icmp eq i32 %mode, {NEAREST_AWAY}
  br i1 %is_away, label %away, label %run
away:
  call void @llvm.set.rounding(i32 {NEAREST_AWAY}) strictfp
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
  %after = add i64 %at, {self._row}
  %more = icmp ult i64 %after, %size
  br i1 %more, label %next, label %end
end:
  call void @_exit(i32 0) strictfp
  unreachable
}}
"""
