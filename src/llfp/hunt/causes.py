"""Telling faults apart by what is rewritten into what.

A shape is a function's operations as trees, with their flags: `fneg ninf(fdiv)`. It has no types, constants, arguments,
predicates or order of operands. Reduction has left only the operations and flags that a fault needs, so the shapes of
what differs between the two sides name it.
"""

import re
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from llfp import ir
from llfp.check.result import Kind, Result
from llfp.ir.analysis.effects import has_effects
from llfp.ir.analysis.uses import names_read, needed_by
from llfp.ir.attributes import declared_denormal_modes
from llfp.ir.model import Function, Instruction, Local

_FAMILIES = {
    "maxnum": "minnum", "maximum": "minimum", "maximumnum": "minimumnum", "uitofp": "sitofp", "fptoui": "fptosi",
    "fptoui.sat": "fptosi.sat",
    **dict.fromkeys(("floor", "ceil", "trunc", "rint", "nearbyint", "roundeven"), "round"),
    **dict.fromkeys(("tan", "sinh", "tanh", "asin", "atan", "asinh", "atanh", "erf", "cbrt"), "sin"), "cosh": "cos",
}  # fmt: skip
"""Operations that LLVM's folds treat alike."""
_ENDING_LIKE_A_FORMAT = ("erf", "modf", "ceil")
_CHOSEN: dict[Kind | None, str] = {Kind.NAN_BITS: "NaN", Kind.ZERO_SIGN: "zero of either sign"}
_MOVES = ("load", "store", "getelementptr", "extractelement", "insertelement", "shufflevector")
_DEEPEST = 12
_TOKEN = re.compile(r"[(),]|[^(),]+")
_NOTHING, _ANY = "_", "*"


class Beside(Enum):
    """What a shape shows of the values that a rewrite only reads."""

    NOTHING = auto()
    FLAGS = auto()
    """Any operation with the same flags. One that has none is named."""
    OPERATIONS = auto()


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
        """The two functions whole."""
        return cls(*(shape_of(each, (), Beside.OPERATIONS) for each in (source, target) if each))

    @classmethod
    def between(cls, source: Function, target: Function, beside: Beside = Beside.NOTHING) -> "Rewrite":
        """What differs. Where nothing is taken from the source, the operations that are left say which fault it is."""
        sides = source, target
        found = cls(*map(shape_of, sides, kept := _kept(sides), (beside, beside)))
        if beside is Beside.NOTHING and all(each.operation in ("ret", "flushing") for each in _all_nodes(found.source)):
            return cls(*map(shape_of, sides, kept, (Beside.OPERATIONS, Beside.NOTHING)))
        return found

    @classmethod
    def read(cls, text: str) -> "Rewrite":
        source, _, target = text.partition(" -> ")
        return cls(*(_read(iter(_TOKEN.findall(each))) for each in (source, target)))

    def __str__(self) -> str:
        source, target = (", ".join(map(str, each)) for each in self)
        return f"{source or _NOTHING} -> {target}" if target else source or _NOTHING

    def without_users(self) -> "Rewrite":
        """Without the operations that stand alike on both sides and only take the value that was rewritten."""
        match self:
            case ([Node(ours, marks, [one])], [Node(theirs, others, [other])]) if (ours, marks) == (theirs, others):
                return Rewrite((one,), (other,)).without_users() if one != other else self
        return self

    def explains(self, other: "Rewrite") -> bool:
        """Whether this rewrite is plainly a part of the other, which may have more operations and flags."""
        if not (self.source and _is_in(self.source, other.source) and _is_in(self.target, other.target)):
            return False
        # What was there already shows nothing, and then the source's operations must be gone.
        is_new = self.target and not _is_in(self.target, other.source)
        return bool(is_new) or not _is_in(self.source, other.target)


def general_cause(result: Result, source: Function, target: Function) -> str:
    """One of the few faults that show in any fold that meets them, and are named for what they are. Else empty."""
    if result.kind is Kind.GAINED_LICENCE and "fence" in result.reason:
        return "drops a fence"
    if result.kind in _CHOSEN and "not together with the rest" in result.reason:
        return f"computes twice a {_CHOSEN[result.kind]} that the source computes once"
    steps, (kept, _) = result.counterexample.source.steps if result.counterexample else (), _kept([source, target])
    free = {f"%{each.name}" for each in source.instructions() if each.name in kept and "nsz" in each.flags}
    meets_one = any(each.name in free and any("zero" in lane.kind for lane in each.lanes) for each in steps)
    is_of_signs = result.kind in (Kind.ZERO_SIGN, Kind.WRONG_NUMBER)
    return "relies on the sign of a zero that nsz leaves free" if meets_one and is_of_signs else ""


def cause_of_rewrite(culprit: str, result: Result, source: Function, target: Function) -> str:
    if general := general_cause(result, source, target):
        return f"{culprit}: {general}"
    rewrite = Rewrite.between(source, target).without_users()
    if any(each.operation == "store" for each in rewrite.source) and _without_moves(rewrite.source):
        rewrite = Rewrite(*map(_without_moves, rewrite))  # A vectoriser's findings differ in how many lanes they have.
    return f"{culprit}, {result.kind}: {rewrite}{'' if rewrite.target else f' -> {_NOTHING}'}"


def _without_moves(shape: Shape) -> Shape:
    """Its arithmetic alone, with like trees once."""
    found: set[Node] = set()
    for each in shape:
        operands = _without_moves(each.operands)
        found.update(operands if each.operation in _MOVES else [each._replace(operands=operands)])
    return tuple(sorted(found, key=str))


def shape_of(function: Function, kept: Collection[str] = (), beside: Beside = Beside.NOTHING) -> Shape:
    """An operation that has several users stands under the first. Those that are `kept` are cut off."""
    unseen = {each.name: each for each in function.instructions() if each.name}
    promised = {each.name for each in function.parameters if "nofpclass" in each.attributes}

    def nodes(instruction: Instruction, depth: int) -> list[Node]:
        operation, marks = _operation(instruction), instruction.flags | ({"fpmath"} & instruction.metadata.keys())
        if instruction.name in kept:
            is_any = beside is Beside.FLAGS and marks
            return [] if beside is Beside.NOTHING else [Node(_ANY if is_any else operation, marks, ())]
        names = list(names_read(instruction)) if depth < _DEEPEST else []
        operands = [each for name in names if name in unseen for each in nodes(unseen.pop(name), depth + 1)]
        if beside is not Beside.NOTHING and not promised.isdisjoint(names):
            operands.append(Node("nofpclass", frozenset(), ()))
        if instruction.opcode == "ret":
            marks = frozenset({"nofpclass", "noundef"} & function.return_attributes.keys())
        is_shown = marks or instruction.opcode not in ("ret", "br")
        return [Node(operation, marks, tuple(sorted(operands, key=str)))] if is_shown else operands

    roots: list[Node] = []
    for each in reversed(list(function.instructions())):
        if has_effects(each) and (not each.name or unseen.pop(each.name, None) is not None):
            roots += nodes(each, 0)
    if not set(declared_denormal_modes(function.attributes)) <= {"", "ieee"}:
        roots.append(Node("flushing", frozenset(), ()))
    return tuple(sorted(roots, key=str))


def _kept(sides: Sequence[Function]) -> list[set[str]]:
    """For each side, the values that the other computes in the same way, and uses."""
    numbers: dict[Hashable, int] = {}
    tables: list[dict[str, int]] = []
    for side in sides:
        table: dict[str, int] = {}
        live = needed_by(side, filter(has_effects, side.instructions()))
        for each in side.instructions():
            if each.name and each in live:
                operands = (table.get(one.name, one) if isinstance(one, Local) else one for one in each.operands)
                key = each.opcode, each.callee_name, each.type, each.flags, each.predicate, *operands
                table[each.name] = numbers.setdefault(key, len(numbers))
        tables.append(table)
    shared = set.intersection(*(set(each.values()) for each in tables))
    return [{name for name, number in each.items() if number in shared} for each in tables]


def _operation(instruction: Instruction) -> str:
    if not (name := instruction.callee_name):
        return _FAMILIES.get(instruction.opcode, instruction.opcode) if instruction.opcode != "trunc" else "itrunc"
    if name.startswith("llvm."):
        name = ir.intrinsic_name(name).removeprefix("llvm.").removeprefix("experimental.")
        prefix = "constrained." * name.startswith("constrained.")
        return prefix + _FAMILIES.get(name := name.removeprefix(prefix), name)
    name = name[:-1] if name.endswith(("f", "l")) and name not in _ENDING_LIKE_A_FORMAT else name
    return "@" + re.sub(r"[^\w.]", "_", _FAMILIES.get(name, name), flags=re.ASCII)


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
    is_alike = pattern.operation in (node.operation, _ANY) and pattern.marks <= node.marks
    return is_alike and _each_fits(pattern.operands, node.operands)
