"""Telling faults apart by what is rewritten into what.

A shape is a function's operations as trees, with their flags: `fneg ninf(fdiv)`. It has no types, constants, arguments,
predicates or order of operands. Reduction has left only the operations and flags that a fault needs, so the shapes of
the two sides name it.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from llfp import ir
from llfp.ir.analysis.effects import has_effects
from llfp.ir.analysis.uses import names_read
from llfp.ir.attributes import declared_denormal_modes
from llfp.ir.model import Function, Instruction

_FAMILIES = {
    "maxnum": "minnum", "maximum": "minimum", "maximumnum": "minimumnum", "uitofp": "sitofp", "fptoui": "fptosi",
    "fptoui.sat": "fptosi.sat",
    **dict.fromkeys(("floor", "ceil", "trunc", "rint", "nearbyint", "roundeven"), "round"),
}  # fmt: skip
"""Operations that LLVM's folds treat alike."""
_DEEPEST = 12
_TOKEN = re.compile(r"[(),]|[^(),]+")
_NOTHING = "_"


class Node(NamedTuple):
    operation: str
    marks: frozenset[str]
    operands: tuple["Node", ...]

    def __str__(self) -> str:
        operands = f"({', '.join(map(str, self.operands))})" if self.operands else ""
        return " ".join([self.operation, *sorted(self.marks)]) + operands


Shape = tuple[Node, ...]


class Rewrite(NamedTuple):
    source: Shape
    target: Shape = ()

    @classmethod
    def of(cls, source: Function, target: Function | None = None) -> "Rewrite":
        return cls(shape_of(source), shape_of(target) if target else ())

    @classmethod
    def read(cls, text: str) -> "Rewrite":
        source, _, target = text.partition(" -> ")
        return cls(*(_read(iter(_TOKEN.findall(each))) for each in (source, target)))

    def __str__(self) -> str:
        return " -> ".join(", ".join(map(str, each)) or _NOTHING for each in self)

    def explains(self, other: "Rewrite") -> bool:
        """Whether this rewrite is plainly a part of the other, which may have more operations and flags."""
        if not (self.source and _is_in(self.source, other.source) and _is_in(self.target, other.target)):
            return False
        # What was there already shows nothing, and then the source's operations must be gone.
        is_new = self.target and not _is_in(self.target, other.source)
        return bool(is_new) or not _is_in(self.source, other.target)


def shape_of(function: Function) -> Shape:
    """An operation that has several users stands under the first."""
    unseen = {each.name: each for each in function.instructions() if each.name}
    promised = {each.name for each in function.parameters if "nofpclass" in each.attributes}

    def node(instruction: Instruction, depth: int) -> Node:
        names = list(names_read(instruction)) if depth < _DEEPEST else []
        operands = [node(unseen.pop(name), depth + 1) for name in names if name in unseen]
        operands += [Node("nofpclass", frozenset(), ())] * (not promised.isdisjoint(names))
        marks = instruction.flags | ({"fpmath"} & instruction.metadata.keys())
        return Node(_operation(instruction), marks, tuple(sorted(operands, key=str)))

    roots: list[Node] = []
    for each in reversed(list(function.instructions())):
        if has_effects(each) and (not each.name or unseen.pop(each.name, None) is not None):
            root = node(each, 0)
            if each.opcode == "ret" and "nofpclass" in function.return_attributes:
                roots.append(root._replace(marks=frozenset({"nofpclass"})))
            else:
                roots += root.operands if each.opcode in ("ret", "br") else [root]
    if not set(declared_denormal_modes(function.attributes)) <= {"", "ieee"}:
        roots.append(Node("flushing", frozenset(), ()))
    return tuple(sorted(roots, key=str))


def _operation(instruction: Instruction) -> str:
    if not (name := instruction.callee_name):
        return _FAMILIES.get(instruction.opcode, instruction.opcode) if instruction.opcode != "trunc" else "itrunc"
    if name.startswith("llvm."):
        name = ir.intrinsic_name(name).removeprefix("llvm.").removeprefix("experimental.")
        prefix = "constrained." * name.startswith("constrained.")
        return prefix + _FAMILIES.get(name := name.removeprefix(prefix), name)
    return "@" + re.sub(r"[^\w.]", "_", name, flags=re.ASCII)


def _read(tokens: Iterator[str]) -> Shape:
    nodes: list[Node] = []
    for token in tokens:
        if token == ")":
            break
        if token == "(" and nodes:
            nodes[-1] = nodes[-1]._replace(operands=_read(tokens))
        elif (words := token.split()) and words[0] not in (",", "(", _NOTHING):
            nodes.append(Node(words[0], frozenset(words[1:]), ()))
    return tuple(nodes)


def _all_nodes(nodes: Iterable[Node]) -> Iterator[Node]:
    for each in nodes:
        yield each
        yield from _all_nodes(each.operands)


def _is_in(pattern: Shape, shape: Shape) -> bool:
    return _each_fits(pattern, list(_all_nodes(shape)))


def _each_fits(patterns: Sequence[Node], nodes: Sequence[Node]) -> bool:
    """Each takes the first node that fits it. A match that this misses costs only a reduction."""
    free = list(nodes)
    for pattern in patterns:
        if (found := next((each for each in free if _fits(pattern, each)), None)) is None:
            return False
        free.remove(found)
    return True


def _fits(pattern: Node, node: Node) -> bool:
    is_alike = pattern.operation == node.operation and pattern.marks <= node.marks
    return is_alike and _each_fits(pattern.operands, node.operands)
