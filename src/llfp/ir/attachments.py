"""The metadata of instructions as typed values. `!tbaa` is in `analysis.type_aliasing`."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from llfp.errors import UnsupportedError
from llfp.ieee.arithmetic import as_fraction
from llfp.ieee.formats import ALL, FLOAT
from llfp.ir import limits
from llfp.ir.analysis.cfg import Loop
from llfp.ir.analysis.reachability import reachable
from llfp.ir.literals import read_float
from llfp.ir.model import Attributes, Instruction, Module
from llfp.ir.nodes import is_distinct, node_identity, node_integer, node_operands, node_string
from llfp.ir.types import IntType, Type, scalar_of

_SIZE = "i64", lambda size: size >= 0, "one i64 that is not negative"
_ONE_INTEGER: dict[str, tuple[str, Callable[[int], bool], str]] = {
    "nofpclass": ("i32", lambda mask: 0 < mask <= ALL, f"one i32 from 1 to {ALL}"),
    "align": ("i64", lambda align: align > 0 and align.bit_count() == 1, "one i64 that is a power of two"),
    "dereferenceable": _SIZE,
    "dereferenceable_or_null": _SIZE,
}
VERIFIED = frozenset({*_ONE_INTEGER, "range", "fpmath"})
"""The kinds whose nodes the reader checks."""


def _integers(operands: tuple[str, ...], type_: str) -> list[int]:
    """Empty unless all are integers of this type."""
    values = [value for each in operands if (value := node_integer(each)) is not None and each.split()[0] == type_]
    return values if len(values) == len(operands) else []


def _is_range(operands: tuple[str, ...], lane: Type) -> bool:
    ends = [each % (1 << lane.width) for each in _integers(operands, str(lane))] if isinstance(lane, IntType) else []
    return bool(ends) and len(ends) % 2 == 0 and all(map(int.__ne__, ends[::2], ends[1::2]))


def _accuracy(operands: tuple[str, ...]) -> Fraction | None:
    with suppress(ValueError):
        [(type_, literal)] = map(str.split, operands)
        bits = read_float(literal, FLOAT) if type_ == "float" and len(literal) <= limits.LITERAL_LENGTH else 0
        if 0 < bits < FLOAT.infinity:
            return as_fraction(FLOAT, bits)
    return None


def attachment_fault(module: Module, instruction: Instruction, kind: str) -> str | None:
    """What is wrong with an attachment of a `VERIFIED` kind, if anything."""
    operands = node_operands(module, instruction.metadata[kind])
    if kind == "range":
        fits = _is_range(operands, scalar_of(instruction.type))
        wanted = "pairs of different bounds, of the integer type of the result"
    elif kind == "fpmath":
        fits, wanted = bool(_accuracy(operands)), "one positive, finite float"
    else:
        type_, is_allowed, wanted = _ONE_INTEGER[kind]
        fits = len(values := _integers(operands, type_)) == 1 and is_allowed(values[0])
    return None if fits else f"!{kind} takes {wanted}"


def fpmath_of(instruction: Instruction, module: Module) -> Fraction | None:
    """The error in ULPs that its `!fpmath` allows."""
    return _accuracy(node_operands(module, instruction.metadata.get("fpmath", "")))


def metadata_as_attributes(module: Module, instruction: Instruction) -> Attributes:
    """The attachments that say of a result what an attribute could."""
    found = {}
    for kind, node in instruction.metadata.items():
        if kind == "noundef" and instruction.opcode != "load":
            raise UnsupportedError("`!noundef` on anything but a load")
        if kind in _ONE_INTEGER:
            found[kind] = str(node_integer(node_operands(module, node)[0]))
        elif kind in ("range", "noundef", "nonnull"):
            found[kind] = module.metadata.get(node, node) if kind == "range" else ""
    return found


def loop_properties(module: Module, branch: Instruction) -> Iterator[tuple[str, str]]:
    """The name and the node of each property in an `!llvm.loop`, which also holds itself and debug locations."""
    node = branch.metadata.get("llvm.loop", "")
    for each in node_operands(module, node):
        if each != node and (operands := node_operands(module, each)):
            yield node_string(operands[0]) or operands[0], each


def loop_branches(loop: Loop, surely: bool) -> list[Instruction]:
    """A loop surely promises what all its latches do. It may promise what any branch of its own does."""
    inner = {block for child in loop.children for block in child.blocks}
    blocks = loop.latches + [each for each in loop.blocks if not surely and each not in inner]
    return [each.instructions[-1] for each in blocks]


def _property(module: Module, branch: Instruction, name: str, surely: bool) -> list[tuple[str, ...]]:
    """The operands of each such property. One in a malformed list, or in the list for a later loop, is not sure."""
    node = branch.metadata.get("llvm.loop", "")
    own = node_operands(module, node)
    nodes = own * (own[:1] == (node,)) if surely else reachable(own, lambda each: node_operands(module, each))
    found = (node_operands(module, each) for each in nodes)
    return [each[1:] for each in found if each and node_string(each[0]) == name]


def must_progress(module: Module, loop: Loop, surely: bool) -> bool:
    found = [_property(module, each, "llvm.loop.mustprogress", surely) for each in loop_branches(loop, surely)]
    return all(each[:1] == [()] for each in found) if surely else any(found)


def _identity(module: Module, node: str) -> str:
    if (identity := node_identity(module, node)) is None:
        raise UnsupportedError("an alias scope or an access group of an unusual form")
    return identity


def parallel_groups(module: Module, loop: Loop, surely: bool) -> set[str]:
    """The access groups in which no iteration of the loop depends on another."""
    found = (_property(module, each, "llvm.loop.parallel_accesses", surely) for each in loop_branches(loop, surely))
    groups = [{_identity(module, group) for listed in each for group in listed} for each in found]
    return set.intersection(*groups) if surely else set.union(*groups)


def access_groups(module: Module, instruction: Instruction) -> set[str]:
    """A group is an empty node, and may stand alone or in a list."""
    node = instruction.metadata.get("llvm.access.group")
    return {_identity(module, each) for each in node_operands(module, node) or [node]} if node else set()


class Scope(NamedTuple):
    identity: str
    domain: str
    is_named: bool
    """Whether any function, of any module, can name it too."""


def listed_scopes(module: Module, node: str) -> set[Scope]:
    domains = {each: "".join(node_operands(module, each)[1:2]) for each in node_operands(module, node)}
    return {Scope(_identity(module, a), _identity(module, b), not is_distinct(module, a)) for a, b in domains.items()}


def alias_scopes(module: Module, instruction: Instruction) -> dict[str, tuple[set[Scope], set[Scope]]]:
    """By domain, the scopes of its `!alias.scope` and those of its `!noalias`."""
    domains: dict[str, tuple[set[Scope], set[Scope]]] = defaultdict(lambda: (set(), set()))
    for side, kind in enumerate(("alias.scope", "noalias")):
        for scope in listed_scopes(module, instruction.metadata.get(kind, "")):
            domains[scope.domain][side].add(scope)
    return domains
