"""Tests for NaN that are made of ordinary comparisons, such as `!(x >= 0 || x < 0)`, by logic or by branches.

The constants that a value is compared with cut the number line into regions. A set of regions is a mask: NaN, then in
order each stretch and each constant. Two variables are ordered as their difference is against the one constant 0.
"""

from collections.abc import Iterator
from typing import NamedTuple

from llfp.analysis.segments import swapped
from llfp.ieee.arithmetic import convert
from llfp.ieee.formats import DOUBLE_DOUBLE, QUAD
from llfp.ieee.rounding import NEAREST
from llfp.ir.analysis.cfg import Dominators
from llfp.ir.analysis.constants import format_of, uniform_bits
from llfp.ir.analysis.definitions import Definitions
from llfp.ir.analysis.dominator_walk import edge_condition, entering_blocks
from llfp.ir.analysis.operations import decode
from llfp.ir.model import Block, Instruction, Local, Value
from llfp.semantics.float.arithmetic import FCMP_PREDICATES

_NAN, _EVERYWHERE = 1, -1
_MOST_SUBJECTS = 8
"""Only the latest are remembered along a path, which keeps the time linear."""

Subject = tuple[Local, ...]
"""A value, or the two sides of a comparison."""
Facts = dict[Subject, int]
Comparisons = dict[Subject, list[tuple[Instruction, str, int]]]
"""Each with its predicate and the rank of its constant."""


class _Condition(NamedTuple):
    subject: Subject
    regions: int
    """Exactly where it is true."""
    compare: Instruction
    """The last comparison in it."""


class NanTest(NamedTuple):
    subject: Subject
    last: Instruction
    """The comparison that completes it."""
    compares: list[Instruction]
    """All those of its subject."""


def combined_nan_tests(definitions: Definitions) -> Iterator[NanTest]:
    compares = _comparisons(definitions)
    if not compares:
        return
    conditions, start = _conditions(definitions, compares)
    parts = {subject: [each for each, _, _ in found] for subject, found in compares.items()}
    tree, leaving = Dominators(definitions.function), dict[Block, Facts]()
    for block in tree.order:
        facts = leaving[block] = _facts_at(block, tree, leaving, conditions)
        for instruction in block.instructions:
            name = instruction.name or ""
            if found := conditions.get(name) or _of_logic(instruction, conditions):
                possible = facts.get(found.subject, _EVERYWHERE) & start[found.subject]
                conditions[name] = found
                if possible != _NAN and _NAN in (possible & found.regions, possible & ~found.regions):
                    del conditions[name]
                    if not _is_last_else_if(name, bool(found.regions & _NAN), block, tree):
                        yield NanTest(found.subject, found.compare, parts[found.subject])


def _comparisons(definitions: Definitions) -> Comparisons:
    """Those that may take part in a test."""
    by_subject: Comparisons = {}
    for instruction in definitions.by_name.values():
        op = decode(instruction) if instruction.opcode in ("fcmp", "call") else None
        if op and op.predicate not in ("", "true", "false", "ord", "uno"):
            (x, y), predicate = (_unwidened(definitions, each) for each in op.operands), op.predicate
            if type(x) is not Local or (type(y) is Local and y.name < x.name):
                x, y, predicate = y, x, swapped(predicate)
            if type(x) is Local and x != y and (limit := 0 if type(y) is Local else _rank(y)) is not None:
                by_subject.setdefault((x, y) if type(y) is Local else (x,), []).append((instruction, predicate, limit))
    return {each: found for each, found in by_subject.items() if len(found) > 1 or _is_magnitude(definitions, each)}


def _conditions(definitions: Definitions, compares: Comparisons) -> tuple[dict[str, _Condition], Facts]:
    """The comparisons by their names, and the regions that each subject may be in at all."""
    conditions, start = {}, {}
    for subject, found in compares.items():
        limits = sorted({0, *(limit for _, _, limit in found)})
        bits = {limit: 4 << 2 * place for place, limit in enumerate(limits)}
        start[subject] = _NAN | -bits[0] if _is_magnitude(definitions, subject) else _EVERYWHERE
        for instruction, predicate, limit in found:
            accepted, at = FCMP_PREDICATES.index(predicate), bits[limit]
            outcomes = (at, -2 * at, at - 2, _NAN)  # Equal, greater, less and unordered.
            regions = sum(each for place, each in enumerate(outcomes) if accepted >> place & 1)
            conditions[instruction.name or ""] = _Condition(subject, regions, instruction)
    return conditions, start


def _unwidened(definitions: Definitions, value: Value) -> Value:
    op = definitions.operation(value)
    return op.operands[0] if op and op.name == "fpext" else value


def _rank(value: Value) -> int | None:
    """A constant's place among the numbers of any format."""
    f, bits = format_of(value.type), uniform_bits(value)
    if f is None or f is DOUBLE_DOUBLE or bits is None or f.is_nan(number := f.from_stored(bits)):
        return None
    return QUAD.rank(convert(f, QUAD, NEAREST, number))


def _is_magnitude(definitions: Definitions, subject: Subject) -> bool:
    op = definitions.operation(subject[0]) if len(subject) == 1 else None
    return op is not None and (op.name == "fabs" or (op.name == "fmul" and op.operands[0] == op.operands[1]))


def _of_logic(instruction: Instruction, conditions: dict[str, _Condition]) -> _Condition | None:
    """An integer that is 0 or 1 counts as a condition, as it does in C."""
    opcode = instruction.opcode
    if opcode not in ("zext", "trunc", "and", "or", "xor", "icmp", "select"):
        return None
    given = [conditions.get(each.name) if type(each) is Local else None for each in instruction.operands]
    parts = [each for each in given if each]
    if not parts or any(each.subject != parts[0].subject for each in parts):
        return None
    masks = []
    for operand, part in zip(instruction.operands, given, strict=True):
        if not part and uniform_bits(operand) not in (0, 1):
            return None
        masks.append(part.regions if part else -(uniform_bits(operand) or 0))
    a, b = masks[0], masks[-1]
    if opcode == "select":
        regions = None if format_of(instruction.type) else a & masks[1] | ~a & b
    elif opcode == "icmp":
        regions = {"ne": a ^ b, "eq": ~(a ^ b)}.get(instruction.predicate)
    else:
        regions = {"and": a & b, "or": a | b, "xor": a ^ b}.get(opcode, a)
    return None if regions is None else parts[-1]._replace(regions=regions)


def _facts_at(block: Block, tree: Dominators, leaving: dict[Block, Facts], conditions: dict[str, _Condition]) -> Facts:
    """What every path to the block has shown. Back edges are left out, since they only add facts."""
    arriving = []
    for source in entering_blocks(tree, block):
        facts, (tested, truth) = dict(leaving.get(source, {})), edge_condition(source, block) or (None, False)
        if type(tested) is Local and (found := conditions.get(tested.name)):
            regions = found.regions if truth else ~found.regions
            facts[found.subject] = facts.pop(found.subject, _EVERYWHERE) & regions
        arriving.append(facts)
    joined = dict(list(arriving[0].items())[-_MOST_SUBJECTS:]) if arriving else {}
    for facts in arriving[1:]:
        joined = {subject: regions | facts[subject] for subject, regions in joined.items() if subject in facts}
    return joined


def _is_last_else_if(name: str, nan_passes: bool, block: Block, tree: Dominators) -> bool:
    """In `if (x < 0) ... else if (x >= 0) ...` with no `else`, a NaN has no code of its own and was not thought of."""
    branch = block.instructions[-1]
    if branch.opcode != "br" or [getattr(each, "name", None) for each in branch.operands] != [name]:
        return False
    of_nan, of_numbers = tree.successors[block][:: 1 if nan_passes else -1]
    return len(tree.predecessors[of_nan]) > 1 and len(tree.predecessors[of_numbers]) == 1
