"""Instrument IR to record each NaN and infinity that meets a promise that there is none."""

import math
import re
import struct
import threading
from pathlib import Path
from typing import NamedTuple

from llfp.triage.editing.listing import FLOAT_TYPE, TextFunction, TextInstruction
from llfp.triage.editing.sites import flags_of, is_class_test
from llfp.triage.editing.withdrawal import ARITHMETIC, Withdrawal, operands
from llfp.triage.licences import VALUE_FLAGS
from llfp.triage.plan import Extent

RECORD = struct.Struct("=Qddd")
"""What the run-time support writes: the watchpoint, the value, and the operands that made it."""

_NAN_OR_INFINITE = 0x207
_RESULT_TYPE = re.compile(rf"(?: noundef| nofpclass\([^)]*\))* ({FLOAT_TYPE}) ")
_ROLES = {
    "fcmp": "is compared",
    "ret": "is returned",
    "store": "is returned",
    "call": "is passed to a function",
    "invoke": "is passed to a function",
}


class Watchpoint(NamedTuple):
    place: Extent
    flags: frozenset[str]
    message: str
    """A template for `str.format`, of the value and the two operands."""
    weight: int
    """How much it tells, against the other watchpoints of its line."""


class Watcher:
    def __init__(self) -> None:
        self._numbers: dict[Watchpoint, int] = {}
        self._lock = threading.Lock()

    def __call__(self, edit: Withdrawal, function: TextFunction, instruction: TextInstruction, text: str) -> str:
        flags = _promises(function, instruction)
        if not flags or instruction.position is None:
            return text
        place, opcode = instruction.position.place, instruction.opcode
        inputs = [(kind, text[start:end]) for kind, start, end in operands(instruction, text)]
        role = "is tested" if is_class_test(instruction) else _ROLES.get(opcode, f"is an operand of {opcode}")
        point = Watchpoint(place, flags, "{0} " + role, 2 if opcode == "fcmp" or is_class_test(instruction) else 0)
        lines = [*(self._call(edit, point, kind, value, value, value) for kind, value in inputs), text]
        result = _RESULT_TYPE.match(instruction.text, instruction.flags[1])
        if instruction.result and result and "musttail " not in text:
            if opcode in ARITHMETIC and len(inputs) == 2:
                point = Watchpoint(place, flags, f"{{1}} {ARITHMETIC[opcode]} {{2}} gives {{0}}", 3)
                lines.append(self._call(edit, point, result[1], instruction.result, inputs[0][1], inputs[1][1]))
            elif opcode == "call":
                point = Watchpoint(place, flags, _name_of_callee(edit, instruction.callee or "") + " returns {0}", 1)
                lines.append(self._call(edit, point, result[1], *[instruction.result] * 3))
        return "\n".join(lines)

    def read(self, log: Path) -> dict[tuple[Extent, str], str]:
        """For each line and flag whose promise was broken, the sighting that tells most."""
        best: dict[tuple[Extent, str], tuple[int, str]] = {}
        points = list(self._numbers)
        for number, value, *inputs in RECORD.iter_unpack(log.read_bytes() if log.exists() else b""):
            point, flag = points[number], "nnan" if math.isnan(value) else "ninf"
            merely_passes_on = point.weight == 3 and any(_show(each) == _show(value) for each in inputs)
            weight = 1 if merely_passes_on else point.weight
            if flag in point.flags and weight > best.get((point.place, flag), (-1, ""))[0]:
                best[point.place, flag] = weight, point.message.format(*map(_show, (value, *inputs)))
        return {key: message for key, (_, message) in best.items()}

    def _call(self, edit: Withdrawal, point: Watchpoint, kind: str, *values: str) -> str:
        with self._lock:
            number = self._numbers.setdefault(point, len(self._numbers))
        arguments = "".join(f", {kind} {value}" for value in values)
        return f"  call void {_helper(edit, kind)}(i32 {number}{arguments})"


def _promises(function: TextFunction, instruction: TextInstruction) -> frozenset[str]:
    """Which of `nnan` and `ninf` this instruction relies on."""
    text = instruction.text
    has_return_slot = len(function.body) > 1 and function.body[1].result == "%retval"
    if (instruction.opcode == "ret" and not has_return_slot) or (instruction.opcode == "store" and "%retval," in text):
        text = function.header.partition("@")[0]
    elif is_class_test(instruction):
        return VALUE_FLAGS
    classes = " ".join(re.findall(r"nofpclass\((.*?)\)", text)).split()
    return VALUE_FLAGS & (flags_of(instruction) | {f"n{kind}" for kind in classes})


def _name_of_callee(edit: Withdrawal, callee: str) -> str:
    defined = edit.module.functions.get(callee)
    name = defined.scope.name if defined and defined.scope else callee.removeprefix("llvm.").partition(".")[0]
    return name if re.fullmatch(r"(?!_Z)\w+", name) else "a call"


def _helper(edit: Withdrawal, kind: str) -> str:
    """The name of a function that reports a value of this type if it is not finite."""
    name, names = f'@"llfp.watch.{kind}"', ("%v", "%a", "%b")
    if vector := re.fullmatch(r"<(\d+) x (\w+)>", kind):
        body = []
        for lane in range(int(vector[1])):
            body += [f"{each}{lane} = extractelement {kind} {each}, i32 {lane}" for each in names]
            arguments = "".join(f", {vector[2]} {each}{lane}" for each in names)
            body.append(f"call void {_helper(edit, vector[2])}(i32 %point{arguments})")
    else:
        convert = "bitcast" if kind == "double" else "fpext" if kind in ("half", "bfloat", "float") else "fptrunc"
        body = [
            f"%bad = call i1 @llvm.is.fpclass({kind} %v, i32 {_NAN_OR_INFINITE})",
            "br i1 %bad, label %report, label %done\nreport:",
            *(f"{each}d = {convert} {kind} {each} to double" for each in names),
            "call void @__llfp_saw(i32 %point, double %vd, double %ad, double %bd)",
            "br label %done\ndone:",
        ]
    edit.additions["declare void @__llfp_saw(i32, double, double, double) cold nounwind\n"] = None
    header = f"define internal void {name}(i32 %point, {kind} %v, {kind} %a, {kind} %b) alwaysinline nounwind {{"
    edit.additions["\n  ".join([header, *body, "ret void\n}\n"])] = None
    return name


def _show(value: float) -> str:
    return "NaN" if math.isnan(value) else f"{value:+}" if math.isinf(value) else f"{value:.9g}"
