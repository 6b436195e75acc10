"""What a `!tbaa` tag says of an access, and a `!tbaa.struct` of the bytes of a copy."""

from typing import NamedTuple

from llfp.ir.model import Instruction, Module
from llfp.ir.nodes import (
    NodeContents,
    is_distinct,
    node_contents,
    node_identity,
    node_integer,
    node_operands,
    node_string,
)

AccessType = tuple[str, ...]
"""The identities of a scalar type and its ancestors, from the root down. Empty if nothing is promised."""

_DEPTH_LIMIT = 64


class Tag(NamedTuple):
    path: tuple[tuple[str, int], ...]
    """Types with the offset in each, from the base type to the root. Empty if the tag is not understood."""
    is_constant: bool
    """A tag that is not understood may say so."""
    contents: NodeContents = ()
    """Of a tag that is not understood."""

    def is_apart_from(self, other: "Tag") -> bool:
        """Whether they may rule out that two accesses alias."""
        if not (self.path and other.path):
            return self != other
        has_one_root = self.path[-1] == other.path[-1]
        return has_one_root and self.path[0] not in other.path and other.path[0] not in self.path

    def implies(self, other: "Tag") -> bool:
        """Whether it cannot alias any tag that the other cannot."""
        is_general = bool(other.path) and self.path[-len(other.path) :] == other.path
        return self == other or (is_general and self.is_constant >= other.is_constant)


def _path(module: Module, node: str, offset: int) -> list[tuple[str, int]]:
    """The types at that offset of a type, out to the root. Empty if one is not understood, or is distinct."""
    path: list[tuple[str, int]] = []
    while len(path) < _DEPTH_LIMIT and (identity := node_identity(module, node)) and not is_distinct(module, node):
        path.append((identity, offset))
        if len(operands := node_operands(module, node)) <= 1:
            return path
        starts = [node_integer(each) for each in operands[2::2]] or [0]
        fields = zip(starts, operands[1::2], strict=False)
        before = [(offset - start, each) for start, each in fields if start is not None and start <= offset]
        if not before or None in starts or node_string(operands[0]) is None:
            break
        offset, node = before[-1]
    return []


def read_tag(module: Module, node: str) -> Tag:
    operands = node_operands(module, node)
    numbers = [node_integer(each) for each in operands[2:]]
    if operands and node_string(operands[0]) is not None:  # the old form, in which a scalar type is its own tag
        operands, numbers = (node, node), [0, *numbers]
    elif len(operands) not in (3, 4):
        numbers = [None]
    path = [] if numbers[0] is None or not {*numbers[1:]} <= {0, 1} else _path(module, operands[0], numbers[0])
    if path and (node_identity(module, operands[1]), 0) in path:
        return Tag(tuple(path), any(numbers[1:]))
    return Tag((), True, node_contents(module, node))


def struct_fields(module: Module, node: str, size: int) -> list[tuple[int, int, str | None]] | None:
    """The start, end and tag of each part of so many bytes. Padding has no tag. None if the node is not understood."""
    operands, found, end = node_operands(module, node), list[tuple[int, int, str | None]](), 0
    if len(operands) % 3:
        return None
    for first, second, tag in zip(operands[::3], operands[1::3], operands[2::3], strict=True):
        start, length = node_integer(first), node_integer(second)
        if start is None or length is None or start < end or length < 0:
            return None
        found += [(end, start, None), (start, start + length, tag)]
        end = start + length
    found.append((end, size, None))
    return [(start, min(stop, size), tag) for start, stop, tag in found if start < min(stop, size)]


def access_type(module: Module, instruction: Instruction) -> AccessType:
    is_typed = instruction.opcode in ("load", "store") and "tbaa" in instruction.metadata
    return scalar_type(module, instruction.metadata["tbaa"]) if is_typed else ()


def errno_tags(module: Module) -> tuple[str, ...]:
    return node_operands(module, module.metadata.get("!llvm.errno.tbaa", ""))


def errno_type(module: Module) -> AccessType:
    return scalar_type(module, tags[0]) if len(tags := errno_tags(module)) == 1 else ()


def scalar_type(module: Module, tag: str) -> AccessType:
    operands = node_operands(module, tag)
    if not read_tag(module, tag).path or node_string(operands[0]) is not None:
        return ()
    return tuple(identity for identity, _ in reversed(_path(module, operands[1], 0)))


def are_apart(a: AccessType, b: AccessType) -> bool:
    """Whether they have one root, and neither is an ancestor of the other."""
    return bool(a and b) and a[0] == b[0] and a[: len(b)] != b[: len(a)]
