"""What a `!tbaa` tag says of an access, and a `!tbaa.struct` of the bytes of a copy."""

from typing import NamedTuple

from llfp.ir.model import Instruction, Module
from llfp.ir.nodes import NodeContents, is_distinct, node_contents, node_integer, node_operands, node_string

AccessType = tuple[str, ...]
"""The names of a scalar type and its ancestors, from the root down. Empty if nothing is promised."""

_DEPTH_LIMIT = 64


class Tag(NamedTuple):
    path: tuple[tuple[NodeContents, int], ...]
    """Types with the offset in each, from the base type to the root. A tag that is not understood is its own root."""
    is_constant: bool = False

    def is_apart_from(self, other: "Tag") -> bool:
        has_one_root = self.path[-1] == other.path[-1]
        return has_one_root and self.path[0] not in other.path and other.path[0] not in self.path

    def implies(self, other: "Tag") -> bool:
        """Whether it cannot alias any tag that the other cannot."""
        return other.path[0] in self.path and self.is_constant >= other.is_constant


def _path(module: Module, node: str, offset: int) -> list[tuple[str, int]]:
    """The types at that offset of a type, out to the root. Empty if one is not understood."""
    path = [(node, offset)]
    while len(operands := node_operands(module, node)) > 1:
        starts = [node_integer(each) for each in operands[2::2]] or [0]
        fields = zip(starts, operands[1::2], strict=False)
        before = [(offset - start, each) for start, each in fields if start is not None and start <= offset]
        if not before or node_string(operands[0]) is None or len(path) > _DEPTH_LIMIT:
            return []
        offset, node = before[-1]
        path.append((node, offset))
    return path


def read_tag(module: Module, node: str) -> Tag:
    operands = node_operands(module, node)
    numbers = [node_integer(each) for each in operands[2:]]
    if operands and node_string(operands[0]) is not None:  # the old form, in which a scalar type is its own tag
        operands, numbers = (node, node), [0, *numbers]
    elif len(operands) not in (3, 4):
        numbers = [None]
    path = [] if numbers[0] is None else _path(module, operands[0], numbers[0])
    types = tuple((node_contents(module, each), offset) for each, offset in path)
    if types and (node_contents(module, operands[1]), 0) in types:
        return Tag(types, any(numbers[1:]))
    return Tag(((node_contents(module, node), -1),))


def struct_fields(module: Module, node: str, size: int) -> list[tuple[int, int, str | None]] | None:
    """The start, end and tag of each part of so many bytes. Padding has no tag. None if the node is not understood."""
    operands, found, end = node_operands(module, node), list[tuple[int, int, str | None]](), 0
    if len(operands) % 3:
        return None
    for first, second, tag in zip(operands[::3], operands[1::3], operands[2::3], strict=True):
        start, length = node_integer(first), node_integer(second)
        if start is None or length is None:
            return None
        found += [(end, start, None), (start, start + length, tag)]
        end = max(end, start + length)
    found.append((end, size, None))
    return [(start, min(stop, size), tag) for start, stop, tag in found if start < min(stop, size)]


def access_type(module: Module, instruction: Instruction) -> AccessType:
    is_typed = instruction.opcode in ("load", "store") and "tbaa" in instruction.metadata
    return _scalar_type(module, instruction.metadata["tbaa"]) if is_typed else ()


def errno_tags(module: Module) -> tuple[str, ...]:
    return node_operands(module, module.metadata.get("!llvm.errno.tbaa", ""))


def errno_type(module: Module) -> AccessType:
    return _scalar_type(module, tags[0]) if len(tags := errno_tags(module)) == 1 else ()


def _scalar_type(module: Module, tag: str) -> AccessType:
    operands, names = node_operands(module, tag), []
    if len(operands) not in (3, 4) or None in map(node_integer, operands[2:]) or node_string(operands[0]) is not None:
        return ()
    for node, _ in _path(module, operands[1], 0):
        own = node_operands(module, node)
        if not 0 < len(own) <= 3 or is_distinct(module, node) or (name := node_string(own[0])) is None:
            return ()  # its name does not identify it
        names.append(name)
    return tuple(reversed(names))


def are_apart(a: AccessType, b: AccessType) -> bool:
    """Whether they have one root, and neither is an ancestor of the other."""
    return bool(a and b) and a[0] == b[0] and a[: len(b)] != b[: len(a)]
