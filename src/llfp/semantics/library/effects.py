"""Calls of the C library outside `<math.h>`: unknown functions that keep its promises, unless constants say more.

Output whose result is not used is one event however it is spelled, since LLVM trades `printf` for `puts` and so on.
"""

import re
from dataclasses import replace

from llfp.ir.analysis.calls import callee_of
from llfp.ir.analysis.uses import used_names
from llfp.ir.catalogue.c_functions import Promises, letters_of, promises_of
from llfp.ir.catalogue.effects import ARGUMENT_ACCESSES, SIDE_EFFECTS, WRITES, Effect, Effects, ruled_out
from llfp.ir.model import Attributes, Local
from llfp.ir.types import POINTER, IntType, PointerType
from llfp.semantics.calls.unknown import UnknownCall
from llfp.semantics.float.value_flags import flip_zero, hold_to_flags
from llfp.semantics.instructions.accesses import store, the_pointer
from llfp.semantics.instructions.attributes import constrain
from llfp.semantics.library.strings import FOLDS, byte_at, constant_of, peek, read
from llfp.semantics.memory import promises
from llfp.semantics.memory.contents import type_of
from llfp.semantics.operation import Definitions, Operation
from llfp.semantics.state.blocks import moved
from llfp.semantics.state.frames import Frame
from llfp.semantics.state.values import Int, Lanes
from llfp.terms.bits import equals, first_of
from llfp.terms.term import FALSE, TRUE, constant

DEFINITIONS = Definitions()
C_CALL = "C library call"
_STREAMS = {"fprintf": 0, "fputs": 1, "fputc": 1, "putc": 1, "fwrite": 3}
"""The place of the stream among the arguments."""
_PLAINER = {
    ("printf", b"%s\n"): "puts", ("printf", b"%c"): "putchar", ("fprintf", b"%s"): "fputs", ("fprintf", b"%c"): "fputc",
}  # fmt: skip
_ONLY_LOOKS = dict.fromkeys(("nocallback", "nofree", "nounwind", "willreturn"), "") | {"memory": "none"}
_OF_ANY_RESULT = frozenset({"noundef", "signext", "zeroext", "noext", "inreg"})
Strings = list[tuple[Lanes, int]]
"""The constant strings that a call reads, with their sizes."""


class _LibraryCall(UnknownCall):
    def __init__(self, op: Operation, name: str, kept: Promises, label: str = "") -> None:
        assert op.instruction.call
        super().__init__(op, replace(op.instruction.call, attributes=kept.own, return_attributes={}), None)
        self.name, self.label = name, f"call of @{name}{label}"

    def _possible_behaviours(self) -> Effects:
        """These do not depend on what either side declares."""
        possible = SIDE_EFFECTS - self.own
        if not any(isinstance(each.type, PointerType) for each in self.op.written):
            possible -= ARGUMENT_ACCESSES
        return possible if possible & WRITES else possible - {Effect.SYNCHRONISES}


def _formatted(op: Operation, arguments: list[Lanes], strings: Strings) -> bytes | None:
    """What a format gives, if it has only constant strings and characters to fill in."""
    if (form := _string(op, arguments[0], strings)) is None:
        return None
    rest, text = arguments[1:], b""
    for piece in re.findall(rb"(?s)%.?|[^%]+", form):
        if piece in (b"%s", b"%c") and rest:
            found = _string(op, rest.pop(0), strings) if piece == b"%s" else _character(rest.pop(0))
        else:
            found = b"%" if piece == b"%%" else None if piece.startswith(b"%") else piece
        if found is None:
            return None
        text += found
    return text


def _string(op: Operation, pointer: Lanes, strings: Strings, count: int | None = None) -> bytes | None:
    if (text := peek(op.machine, pointer, count)) is not None:
        strings.append((pointer, len(text) + (count is None)))
    return text


def _character(lanes: Lanes) -> bytes | None:
    return None if (code := constant_of(lanes)) is None else bytes([code & 0xFF])


def _text_written(op: Operation, arguments: list[Lanes], strings: Strings) -> bytes | None:
    if op.name in ("printf", "fprintf", "sprintf"):
        return _formatted(op, arguments[op.name != "printf" :], strings)
    if op.name in ("puts", "fputs"):
        text = _string(op, arguments[0], strings)
        return None if text is None else text + b"\n" * (op.name == "puts")
    if op.name == "fwrite":
        size, count = map(constant_of, arguments[1:3])
        return None if size is None or count is None else _string(op, arguments[0], strings, size * count)
    return _character(arguments[0]) if op.name in ("putchar", "putc", "fputc") else None


def _event(op: Operation, name: str, arguments: list[Lanes], label: str = "", own: Attributes | None = None) -> Lanes:
    """As a call of another function, with these arguments."""
    kept, result = promises_of(name), op.machine.filled(op.type)
    kept = kept._replace(own=own or kept.own)
    op.written = [Local(type_of(lanes[0]), "") for lanes in arguments]
    _LibraryCall(op, name, kept, label).run(arguments, kept.parameters[: len(arguments)], [])
    return result


def _is_result_used(op: Operation) -> bool:
    """An attribute that makes a promise of it is a use too."""
    call, callee = op.instruction, callee_of(op.function.module, op.instruction)
    assert call.call and callee
    marks = *call.call.argument_attributes, *(each.attributes for each in callee.parameters)
    is_promised = (call.call.return_attributes | callee.return_attributes).keys() - _OF_ANY_RESULT
    if is_promised or "range" in call.metadata or any("returned" in each for each in marks):
        return True
    return call.name in used_names(op.function)


def _in_force(op: Operation, parameters: list[Attributes]) -> list[Attributes]:
    if "null_pointer_is_valid" not in op.function.attributes:
        return parameters
    return [{name: value for name, value in each.items() if name != "nonnull"} for each in parameters]


def _as_output(op: Operation, arguments: list[Lanes]) -> Lanes | None:
    machine, strings = op.machine, Strings()
    if op.name != "sprintf" and (machine.world.program_start or _is_result_used(op)):
        return None
    stream = [arguments[_STREAMS[op.name]]] if op.name in _STREAMS else []
    if (text := _text_written(op, arguments, strings)) is not None:
        for pointer, size in strings:
            machine.undefined_if(read(machine, pointer, size), "prints poison")
        if op.name == "sprintf":
            for place, byte in enumerate(text + b"\0"):
                store(machine, moved(the_pointer(arguments[0]), place), IntType(8), [Int(constant(8, byte))], 1)
            return [Int(constant(op.width, len(text)))]
        name = "fprintf" if stream else "printf"
        if not (text or stream):
            return machine.filled(op.type)
        # Writing nothing may be left out, but it is not safe to add: the stream may be none.
        return _event(op, name, stream, f" with {text!r}", None if text else _ONLY_LOOKS)
    if op.name not in ("printf", "fprintf") or len(arguments) != len(stream) + 2:
        return None
    form, value = arguments[-2:]
    text = peek(machine, form) or b""
    name = _PLAINER.get((op.name, text), "")
    if not name or op.written[-1].type != (POINTER if name.endswith("s") else op.type):
        return None
    read(machine, form, len(text) + 1)
    given = zip([value, *stream], _in_force(op, promises_of(name).parameters), strict=True)
    return _event(op, name, [constrain(machine, lanes, [marks], lasting=False) for lanes, marks in given])


def _with_first_byte(op: Operation, string: Lanes, length: Lanes) -> Lanes:
    """An unknown length is zero just where the string starts with its end, which is all that LLVM makes of it."""
    first, bits = byte_at(op.machine, string, 0), op.machine.bits_of(length[0])
    op.machine.doubt(op.machine.path & first.poison, "only where a string has poison in it")
    is_empty, one = equals(first.bits, 0), constant(bits.sort, 1)
    return [Int(first_of((is_empty, constant(bits.sort, 0)), (equals(bits, 0), one), otherwise=bits), first.poison)]


def _promises(op: Operation, arguments: tuple[Lanes, ...]) -> Promises:
    letters = letters_of(op.name)[1]
    kept = promises_of(op.name, constant_of(arguments[letters.index("z")]) or 0 if "z" in letters else 0)
    parameters = [*kept.parameters, *[Attributes()] * (len(arguments) - len(letters))]
    if op.name.startswith("strto") and the_pointer(arguments[1]).is_null is TRUE:  # there is nowhere to keep the end
        parameters[0] = parameters[0] | {"captures": "none"}
    return kept._replace(parameters=_in_force(op, parameters))


@DEFINITIONS.whole(C_CALL)
def library_call(op: Operation, *operands: Lanes) -> Lanes:
    machine, op.name = op.machine, op.library_name
    kept, around = _promises(op, operands), machine.ruled_out
    sets = [[each] for each in kept.parameters]
    arguments = [constrain(machine, lanes, each, lasting=False) for lanes, each in zip(operands, sets, strict=True)]
    if "nsz" in op.flags:
        arguments = [[flip_zero(op, lane) for lane in lanes] for lanes in arguments]
    frame = Frame(f"the library's {op.name}", op.function, ruled_out(kept.own) - {Effect.RETURNS})
    call, arguments = machine.frames[-1], promises.enter(machine.memory, frame, arguments, sets)
    for parameter in frame.parameters_with("noalias"):  # so the call's own attributes may say it too
        machine.promise((call.key, parameter.number, "noalias"), machine.path)
    result = FOLDS[op.name](op, *arguments) if op.name in FOLDS else _as_output(op, arguments)
    if result is None:
        result = _LibraryCall(op, op.name, kept).run(arguments, kept.parameters, [])
        result = next((a for a, marks in zip(arguments, kept.parameters, strict=True) if "returned" in marks), result)
        result = _with_first_byte(op, arguments[0], result) if op.name == "strlen" else result
    promises.leave(machine.memory, result)
    machine.ruled_out = around
    if "noreturn" in kept.own:
        machine.undefined_if(TRUE, "returns from a noreturn call")
    result = [flip_zero(op, lane) for lane in result] if "nsz" in op.flags else result
    result = [replace(lane, poison=FALSE) for lane in result] if "noundef" in kept.result else result
    return hold_to_flags(op, [lane for lanes in operands for lane in lanes], result)[0]
