"""Planning an induction over loops that run in step: where to cut each, what it changes, and what holds at the cut."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from llfp.ieee.formats import ALL, NAN
from llfp.ir.analysis.addresses import Addresses
from llfp.ir.analysis.cfg import Loop, natural_loops
from llfp.ir.analysis.locals import LIFETIME, Place, place_of, private_places, written_through
from llfp.ir.catalogue.atomics import is_atomic
from llfp.ir.catalogue.effects import WRITES, Effect, ruled_out_at
from llfp.ir.layout import layout_of
from llfp.ir.model import Function, Instruction, Local, Scalar, Verbatim
from llfp.ir.types import IntType, PointerType, holds_pointer
from llfp.kernel.plans import Cell, Claim, Copy, Cut, Fact, LoopEntry, Relation, Variable, operand
from llfp.semantics.calls.resolution import TARGETS
from llfp.semantics.instructions.integers import compare, overflows
from llfp.semantics.library.recognition import library_function
from llfp.semantics.state.values import Float, Int, Lanes, lane_types
from llfp.tactics.loop_pairing import Body, Description, pair
from llfp.terms import floats
from llfp.terms.bits import boolean, eq, has_class, plus, top_bit
from llfp.terms.term import FALSE, TRUE, constant

_CLASSES = (NAN, *(1 << bit for bit in range(NAN.bit_length(), ALL.bit_length())))
_REPEATABLE = frozenset(
    """phi br load fcmp icmp add sub mul sdiv udiv srem urem shl lshr ashr and or xor sext zext trunc
    getelementptr""".split()  # noqa: SIM905
)


def _tests_at_top(loop: Loop) -> bool:
    """Whether its header does nothing but decide on another iteration, and its latch does not."""
    inside, header = {block.name for block in loop.blocks}, loop.header.instructions
    return (
        sorted(label in inside for label in header[-1].labels) == [False, True]
        and len(loop.latches) == 1
        and inside.issuperset(loop.latches[0].instructions[-1].labels)
        and all(
            each.opcode in _REPEATABLE and not (each.flags and each.opcode in ("load", "fcmp", "phi"))
            for each in header
        )
    )


def loops_that_test_at_top(function: Function) -> int:
    return sum(map(_tests_at_top, natural_loops(function).loops)) if len(function.blocks) > 2 else 0


def _is_plain_intrinsic(call: Instruction) -> bool:
    """A target's own may be taken for an unknown function."""
    name = call.callee_name or ""
    return name.startswith("llvm.") and not name[5:].startswith(TARGETS)


def _has_pointer(instruction: Instruction) -> bool:
    """Among the operands that it may pass on."""
    passed = instruction.operands[:1] if instruction.opcode == "store" else instruction.operands
    passed = passed[1:] if instruction.opcode in ("atomicrmw", "cmpxchg") else passed
    types = (lane for each in passed if not isinstance(each, Verbatim) for lane in lane_types(each.type))
    return any(isinstance(each, PointerType) for each in types)


def _may_write(function: Function, instruction: Instruction) -> bool:
    if not instruction.call:
        return instruction.opcode == "store" or "volatile" in instruction.flags or is_atomic(instruction)
    if _is_plain_intrinsic(instruction):
        return _has_pointer(instruction)
    if isinstance(instruction.call.callee, Verbatim) and "sideeffect" in instruction.call.callee.text:
        return True
    return not ruled_out_at(instruction.call, function.module.functions.get(instruction.callee_name or "")) >= WRITES


def _may_free(function: Function, instruction: Instruction) -> bool:
    if not instruction.call or _is_plain_intrinsic(instruction) or library_function(function, instruction, False):
        return is_atomic(instruction)
    callee = function.module.functions.get(instruction.callee_name or "")
    return Effect.FREES not in ruled_out_at(instruction.call, callee)


def _may_escape(instruction: Instruction, addresses: Addresses, own: set[str]) -> bool:
    """Whether it may pass on one of the function's own parameters and locals."""
    passes_on = instruction.call or instruction.opcode in ("store", "ptrtoint", "atomicrmw", "cmpxchg")
    if not passes_on or (instruction.callee_name or "").startswith(LIFETIME) or not _has_pointer(instruction):
        return False
    passed = instruction.operands[:1] if instruction.opcode == "store" else instruction.operands
    return any(own & addresses.roots(each) for each in passed if holds_pointer(each.type))


def _may_leave_bounds(function: Function, instruction: Instruction) -> bool:
    if instruction.call:
        return function.module.defines(instruction.callee_name or "") or not instruction.callee_name
    return instruction.opcode == "getelementptr" and "inbounds" not in instruction.flags


def _body(loop: Loop) -> list[Instruction]:
    return [each for block in loop.blocks for each in block.instructions]


def _is_unchanging(phi: Instruction, loop: Loop) -> bool:
    inside = {block.name for block in loop.blocks}
    again = (value for value, label in zip(phi.operands, phi.labels, strict=True) if label in inside)
    return all(isinstance(each, Local) and each.name == phi.name for each in again)


@dataclass(frozen=True)
class InStep:
    """It guesses that a counter is never negative, and that a pointer stays in its object."""

    rotates: bool = False
    """Whether to cut a loop that tests at its top after that test."""
    of_classes: bool = False
    """Whether to guess also that a float is never in this or that class."""
    refuted: frozenset[str] = frozenset()
    _places: dict[Function, dict[str, Place]] = field(default_factory=dict)
    _of_source: dict[str, dict[int, Description]] = field(default_factory=dict)

    def without(self, refuted: set[str]) -> InStep:
        return replace(self, refuted=self.refuted | refuted)

    def _may_hold(self, subject: str, claim: str) -> bool:
        return f"{subject} {claim}" not in self.refuted

    def _places_in(self, function: Function) -> dict[str, Place]:
        if function not in self._places:
            self._places[function] = private_places(function, layout_of(function.module))
        return self._places[function]

    def _private(self, entry: LoopEntry, function: Function) -> dict[str, int]:
        """The blocks of a running function's locals that are only read and written."""
        blocks, places = {alloca: block for block, alloca in entry.locals.items()}, self._places_in(function)
        return {
            e.name: blocks[e] for e in function.blocks[0].instructions if e.name and e.name in places and e in blocks
        }

    def cut(self, entry: LoopEntry) -> Cut:
        function, body = entry.functions[-1], _body(entry.loop)
        places, own = self._places_in(function), self._private(entry, function)
        writers: dict[int, dict[Cell | None, list[Instruction]]] = defaultdict(lambda: defaultdict(list))
        others = []
        for each in body:
            if not ((place := place_of(written_through(each), places)) and place.local in own):
                others.append(each)
            elif (block := own[place.local]) not in entry.dead:
                is_cell = each.opcode == "store" and place.offset is not None
                writers[block][Cell(block, place.offset or 0, each.operands[0].type) if is_cell else None].append(each)
        given_up = {block for block, cells in writers.items() if None in cells}
        others += (each for block in given_up for some in writers[block].values() for each in some)
        addresses = Addresses(function)
        roots = addresses.locals | {f"%{each.name}" for each in function.parameters}
        is_wild = not self._may_hold(entry.name, Claim.FRAME)
        return Cut(
            after_test=self.rotates and _tests_at_top(entry.loop),
            kept=frozenset(block for each in entry.functions for block in self._private(entry, each).values())
            - given_up,
            cells=tuple(cell for block, cells in writers.items() if block not in given_up for cell in cells if cell),
            escapes=is_wild or any(_may_escape(each, addresses, roots) for each in others),
            leaves_bounds=is_wild or any(_may_leave_bounds(function, each) for each in body),
            writes=is_wild or any(_may_write(function, each) for each in others),
            frees=is_wild or any(_may_free(function, each) for each in others),
            stores_undef=not self._may_hold(entry.name, Claim.STORES_NO_UNDEF),
        )

    def relation(self, entry: LoopEntry, cut: Cut, first: Sequence[Lanes]) -> Relation:
        function, loop = entry.functions[-1], entry.loop
        phis = [each for each in loop.header.instructions if each.opcode == "phi"]
        names = {block: name for name, block in self._private(entry, function).items()}
        body = Body(_body(loop), self._places_in(function))
        constants = {
            place
            for place, phi in enumerate(phis)
            if _is_unchanging(phi, loop) and self._may_hold(entry.variable(place), Claim.IS_CONSTANT)
        }
        described = {
            place: body.describe(each.name or "", each.type, first[place])
            for place, each in enumerate(phis)
            if place not in constants
        }
        for place, cell in enumerate(cut.cells, len(phis)):
            described[place] = body.describe(Place(names[cell.local], cell.offset), cell.type, first[place])
        if entry.is_source:
            self._of_source[entry.name] = described
        copies = {} if entry.is_source else pair(described, self._of_source.get(entry.name, {}))
        variables, facts = dict.fromkeys(constants, Variable(is_constant=True)), list[Fact]()
        for place in described:
            name, copy = entry.variable(place), copies.get(place)
            is_natural = all(isinstance(each, Int) and top_bit(each.bits) is FALSE for each in first[place])
            variables[place] = Variable(
                copy=copy,
                high_bits=is_natural and self._may_hold(name, Claim.KEEPS_BITS),
                keeps_object=self._may_hold(name, Claim.KEEPS_OBJECT),
                may_be_undef=not self._may_hold(name, Claim.IS_NOT_UNDEF),
            )
            if copy and copy.lead:
                facts.append(_keeps_its_lead(name, place, first[place], copy))
            if self.of_classes and not copy:
                facts += _classes(name, place, first[place])
        if entry.is_source and not cut.after_test:
            facts += _bounds(entry, phis)
        return Relation(variables, [each for each in facts if each.name not in self.refuted])


def _keeps_its_lead(name: str, place: int, first: Lanes, copy: Copy) -> Fact:
    width = first[0].terms()[1].sort
    wraps = overflows("add", plus(operand(0, width), -copy.lead), constant(width, copy.lead), signed=True)
    return Fact(f"{name} keeps its lead", ~wraps, ((place, 0),))


def _classes(name: str, place: int, first: Lanes) -> Iterator[Fact]:
    for index, lane in enumerate(first):
        for mask in _CLASSES:
            if isinstance(lane, Float) and (lane.poison | ~lane.has_class(mask)) is TRUE:
                number = floats.from_bits(lane.format, operand(0, lane.format.width))
                yield Fact(f"{name}.{index} is not {mask}", ~has_class(number, mask), ((place, index),))


def _bounds(entry: LoopEntry, phis: list[Instruction]) -> Iterator[Fact]:
    """A counter that the end of each iteration compares with a bound stays within it."""
    loop = entry.loop
    latch, made = loop.latches[0], {each.name: each for each in _body(loop)}
    branch = latch.instructions[-1]
    test = made.get(getattr(branch.operands[0], "name", "")) if branch.opcode == "br" and branch.operands else None
    if len(loop.latches) > 1 or not test or test.opcode != "icmp" or len(set(branch.labels)) < 2:
        return
    counted, bound = test.operands
    if (
        not isinstance(bound.type, IntType)
        or not isinstance(bound, Local | Scalar)
        or getattr(bound, "name", "") in made
    ):
        return
    width, goes_on = bound.type.width, boolean(branch.labels[0] == loop.header.name)
    limit, outside = (
        (operand(1, width), [(bound.name, 0)]) if isinstance(bound, Local) else (constant(width, bound.bits), [])
    )
    for place, phi in enumerate(phis):
        if phi.operands[phi.labels.index(latch.name)] == counted:
            is_within = eq(compare(test.predicate, operand(0, width), limit), goes_on)
            yield Fact(f"{entry.variable(place)} is within its bound", is_within, ((place, 0), *outside))
