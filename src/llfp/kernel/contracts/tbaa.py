"""What a `!tbaa` tag says of an access, and a `!tbaa.struct` of the bytes of a copy."""

from typing import NamedTuple

from llfp.ir.model import Module
from llfp.ir.nodes import Contents, node_contents, node_integer, node_operands

_DEPTH_LIMIT = 64


class Tag(NamedTuple):
    path: tuple[tuple[Contents, int], ...]
    """Types with the offset in each, from the base type to the root. A tag that is not understood is its own root."""
    is_constant: bool = False

    def is_apart_from(self, other: "Tag") -> bool:
        is_one_language = self.path[-1] == other.path[-1]
        return is_one_language and self.path[0] not in other.path and other.path[0] not in self.path

    def implies(self, other: "Tag") -> bool:
        """Whether it is apart from all that the other is."""
        return other.path[0] in self.path and self.is_constant >= other.is_constant


def _path(module: Module, node: str, offset: int) -> list[tuple[Contents, int]] | None:
    path = [(node_contents(module, node), offset)]
    while len(operands := node_operands(module, node)) > 1:
        starts = [node_integer(each) for each in operands[2::2]] or [0]
        fields = [
            (start, each)
            for start, each in zip(starts, operands[1::2], strict=False)
            if start is not None and start <= offset
        ]
        if not (fields and operands[0].startswith('!"')) or len(path) > _DEPTH_LIMIT:
            return None
        start, node = fields[-1]
        offset -= start
        path.append((node_contents(module, node), offset))
    return path


def read_tag(module: Module, node: str) -> Tag:
    operands = node_operands(module, node)
    numbers = [node_integer(each) for each in operands[2:]]
    path, is_constant = None, False
    if operands and operands[0].startswith('!"'):  # a scalar type, from before there were tags
        path, is_constant = _path(module, node, 0), any(numbers)
    elif len(operands) in (3, 4) and numbers[0] is not None:
        path, is_constant = _path(module, operands[0], numbers[0]), any(numbers[1:])
        if path and (node_contents(module, operands[1]), 0) not in path:
            path = None
    return Tag(tuple(path), is_constant) if path else Tag(((node_contents(module, node), -1),))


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
