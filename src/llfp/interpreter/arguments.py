"""Arguments as a user writes them."""

import re
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from llfp.errors import InputError
from llfp.ieee.formats import FORMATS, Format
from llfp.ir.demangling import display_name
from llfp.ir.literals import read_float
from llfp.ir.model import Function, Local, Parameter
from llfp.ir.types import ArrayType, FloatType, IntType, PointerType, Type, scalar_of
from llfp.semantics.instructions.accesses import as_writes
from llfp.semantics.machine import Machine
from llfp.semantics.state.values import Lane, Lanes, LaneType, Pointer, lane_types
from llfp.terms.term import TRUE, constant

Argument: TypeAlias = str | int | float | Sequence["Argument"]
"""Text as on the command line, a number, or a sequence for a vector, a struct or a buffer."""

BUFFER_ALIGNMENT = 4096

_TYPE = rf"(?:{'|'.join(FORMATS)}|i[1-9]\d{{0,3}})"
_BUFFER = re.compile(rf"({_TYPE})?\s*\[(.*)\]", re.DOTALL)
_BLANK_BUFFER = re.compile(rf"\[\s*(\d{{1,9}})\s*x\s*({_TYPE})\s*\]")
_NAN = re.compile(r"([qs]?)nan(?:\((\w+)\))?")
_DECIMAL = re.compile(r"(?=\.?\d)(\d*)\.?(\d*)(e[-+]?\d+)?")
_HEXADECIMAL = re.compile(r"0x(?=\.?[\da-f])([\da-f]*)\.?([\da-f]*)(p[-+]?\d+)?")
_FORMS = "write it like 1.5, 0x1.8p0, a bit pattern, inf, nan, snan(0x1) or poison"


class Buffer(NamedTuple):
    name: str
    pointer: Pointer
    type: Type


def float_bits(text: str, f: Format) -> int:
    """The stored bits that the text stands for. A decimal is rounded to nearest. Raises `ValueError`."""
    if pattern := re.fullmatch(r"0[xX]([\da-fA-F]+)", text):
        if 4 * len(pattern[1]) <= f.stored_width:
            return int(text, 16)
        if len(pattern[1]) != 16:
            raise ValueError(f"a bit pattern has at most {f.stored_width // 4} digits")
    if re.fullmatch(r"(f0x|0x[HRKLM]?)[\da-fA-F]+", text):
        return read_float(text, f)
    sign, word = ("-", text[1:].lower()) if text.startswith("-") else ("+", text.removeprefix("+").lower())
    named = {"inf": f.infinity, "infinity": f.infinity, "max": f.largest, "min": f.least_normal, "denorm-min": 1}
    if word in named:
        return f.to_stored(named[word] | (f.sign_bit if sign == "-" else 0))
    if nan := _NAN.fullmatch(word):
        kind = "snan" if nan[1] == "s" else "nan"
        return read_float(f"{sign}{kind}({_integer(nan[2] or str(int(kind == 'snan'))):#x})", f)
    if decimal := _DECIMAL.fullmatch(word):
        return read_float(f"{sign}0{decimal[1]}.{decimal[2]}{decimal[3] or ''}", f)
    if (hexadecimal := _HEXADECIMAL.fullmatch(word)) and ("." in word or hexadecimal[3]):
        return read_float(f"{sign}0x0{hexadecimal[1]}.{hexadecimal[2]}{hexadecimal[3] or 'p0'}", f)
    raise ValueError(_FORMS)


def _integer(text: str) -> int:
    try:
        return int(text, 10 if text.lstrip("+-").isdigit() else 0)
    except ValueError:
        raise ValueError(f"{text!r} is not an integer") from None


def _integer_bits(text: str, width: int) -> int:
    value = int(text.lower() == "true") if text.lower() in ("true", "false") else _integer(text)
    if not -1 << width - 1 <= value < 1 << width:
        raise ValueError("it does not fit")
    return value


def _spelled(argument: Argument) -> str:
    if isinstance(argument, float):
        return argument.hex()
    if isinstance(argument, str | int):
        return str(argument).strip()
    return f"[{', '.join(map(_spelled, argument))}]"


def _words(text: str) -> list[str]:
    """The scalars of a list, whatever its brackets, and without the types that IR would write."""
    return [word for word in re.findall(r"[^\s,<>\[\]{}]+", text) if not re.fullmatch(_TYPE, word)]


def _lane(machine: Machine, word: str, type_: LaneType) -> Lane:
    if word in ("poison", "zeroinitializer") or (word == "null" and isinstance(type_, PointerType)):
        return machine.filled(type_, constant(1, word == "poison"))[0]
    try:
        if isinstance(type_, PointerType):
            raise ValueError("write null, a list such as [1.0, 2.0] or i32[1, 2], or [8 x float] for zeros")
        bits = _integer_bits(word, type_.width) if isinstance(type_, IntType) else float_bits(word, type_.format)
    except ValueError as error:
        raise ValueError(f"{word!r} is no {type_}: {error}") from None
    return machine.lane_from(type_, constant(machine.width_of(type_), bits))


def _lanes(machine: Machine, words: list[str], type_: Type) -> Lanes:
    types = lane_types(type_)
    if len(words) not in (1, len(types)):
        raise ValueError(f"{type_} takes {len(types)} {'value' if len(types) == 1 else 'values'}, not {len(words)}")
    return [_lane(machine, words[place % len(words)], each) for place, each in enumerate(types)]


def _element_type(function: Function, parameter: Parameter) -> Type:
    """What is loaded and stored through the parameter, or else the one float type that the function has."""
    derived, accessed = {parameter.name}, set()
    floats = {scalar_of(each.type) for each in function.parameters}
    for instruction in function.instructions():
        from_parameter = [isinstance(each, Local) and each.name in derived for each in instruction.operands]
        type_ = scalar_of(instruction.operands[0].type if instruction.opcode == "store" else instruction.type)
        floats.add(type_)
        if instruction.opcode in ("load", "store"):
            accessed.update([type_] if from_parameter[-1] and isinstance(type_, FloatType | IntType) else [])
        elif isinstance(type_, PointerType) and instruction.name and any(from_parameter):
            derived.add(instruction.name)
    if len(found := accessed or {each for each in floats if isinstance(each, FloatType)}) != 1:
        raise ValueError("say what the buffer holds, as in float[1.0, 2.0]")
    return found.pop()


def _type_named(name: str) -> Type:
    return FloatType(FORMATS[name]) if name in FORMATS else IntType(int(name[1:]))


def _buffer(machine: Machine, parameter: Parameter, text: str) -> Buffer | None:
    if blank := _BLANK_BUFFER.fullmatch(text):
        type_, words = ArrayType(int(blank[1]), _type_named(blank[2])), ["zeroinitializer"]
    elif listed := _BUFFER.fullmatch(text):
        words = _words(listed[2])
        element = _type_named(listed[1]) if listed[1] else _element_type(machine.function, parameter)
        type_ = ArrayType(len(words), element)
    else:
        return None
    lanes = _lanes(machine, words, type_)
    pointer = machine.memory.allocate(machine.world.layout.alloc_size(type_), BUFFER_ALIGNMENT)
    for write in as_writes(machine, pointer, type_, lanes, BUFFER_ALIGNMENT, TRUE):
        machine.memory.write(*write)
    return Buffer(f"%{parameter.name}", pointer, type_)


def pass_arguments(machine: Machine, arguments: Sequence[Argument]) -> tuple[list[Lanes], list[Buffer]]:
    """The value of each parameter, and the buffers that were made for them."""
    function, values, buffers = machine.function, [], []
    if len(arguments) != len(function.parameters):
        wanted = ", ".join(f"{each.type} %{each.name}" for each in function.parameters)
        message = f"{display_name(function.name)} takes ({wanted}), but was given {len(arguments)} of them"
        raise InputError(message, function.span)
    for number, (parameter, argument) in enumerate(zip(function.parameters, arguments, strict=True), 1):
        try:
            text = _spelled(argument)
            if isinstance(parameter.type, PointerType) and (buffer := _buffer(machine, parameter, text)):
                buffers.append(buffer)
                values.append(list[Lane]([buffer.pointer]))
            else:
                values.append(_lanes(machine, _words(text), parameter.type))
        except ValueError as error:
            place = f"argument {number} of {display_name(function.name)}, %{parameter.name}"
            raise InputError(f"{place}: {error}") from None
    return values, buffers
