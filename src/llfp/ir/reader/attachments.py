"""The shapes of the metadata nodes that give an instruction part of its meaning. Other nodes stay as text."""

from __future__ import annotations

import re
from collections.abc import Callable

from llfp.ieee.formats import ALL
from llfp.ir.types import IntType, Type, scalar_of

Operands = list[tuple[str, str]]
"""The type and the value of each operand of a node."""

_NODE = re.compile(r"(?:distinct\s*)?!\s*\{(.*)\}", re.DOTALL)
_OPERAND = re.compile(r"\s*(\w+)\s+([-+.\w]+)\s*")
_INTEGER = re.compile(r"-?[0-9]{1,4000}")


def _integers(operands: Operands, type_: str) -> list[int]:
    """Empty unless all are integers of this type."""
    values = [{"true": "1", "false": "0"}.get(value, value) if type_ == "i1" else value for _, value in operands]
    are_integers = all(each == type_ for each, _ in operands) and all(map(_INTEGER.fullmatch, values))
    return list(map(int, values)) if are_integers else []


def _is_range(operands: Operands, type_: Type) -> bool:
    if not isinstance(lane := scalar_of(type_), IntType):
        return False
    ends = [each % (1 << lane.width) for each in _integers(operands, str(lane))]
    return bool(ends) and len(ends) % 2 == 0 and all(map(int.__ne__, ends[::2], ends[1::2]))


def _one(type_: str, is_allowed: Callable[[int], bool]) -> Callable[[Operands, Type], bool]:
    return lambda operands, _: len(found := _integers(operands, type_)) == 1 and is_allowed(found[0])


def _is_accuracy(operands: Operands, _: Type) -> bool:
    if len(operands) != 1 or operands[0][0] != "float":
        return False
    value = operands[0][1]
    if re.fullmatch("0x[0-9A-Fa-f]{1,16}", value):
        return 0 < int(value, 16) < 0x7FF << 52
    return not re.fullmatch(r"-.*|\+?[0.]+(e.*)?|\+?(inf|[qs]?nan)|undef|poison|zeroinitializer", value)


_SIZE = _one("i64", lambda size: size >= 0), "one i64 that is not negative"
SHAPES = {
    "range": (_is_range, "pairs of different bounds, of the integer type of the result"),
    "nofpclass": (_one("i32", lambda mask: 0 < mask <= ALL), f"one i32 from 1 to {ALL}"),
    "align": (_one("i64", lambda align: align > 0 and align.bit_count() == 1), "one i64 that is a power of two"),
    "dereferenceable": _SIZE,
    "dereferenceable_or_null": _SIZE,
    "fpmath": (_is_accuracy, "one positive, finite float"),
}


def attachment_fault(kind: str, node: str, type_: Type) -> str | None:
    """What is wrong with attaching `node` as one of `SHAPES` to an instruction of this type."""
    has_shape, wanted = SHAPES[kind]
    inside = _NODE.fullmatch(node.strip())
    operands = [_OPERAND.fullmatch(each) for each in inside[1].split(",")] if inside else [None]
    if all(operands) and has_shape([(each[1], each[2]) for each in operands if each], type_):
        return None
    return f"!{kind} takes {wanted}"
