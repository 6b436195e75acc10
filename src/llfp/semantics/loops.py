"""Loops cut at their headers, for a proof by induction.

A loop's variables are its header's phis and the parts of private locals that it assigns. Each variable of the target
is paired with one of the source where one fits. Every arrival at the header is an event at which the pairs must agree,
and the body runs once, from any values. Guessed invariants narrow those values, and are checked at each arrival too.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from llfp.errors import UnsupportedError
from llfp.ieee.formats import ALL, NAN
from llfp.ir.analysis.cfg import Loop
from llfp.ir.analysis.locals import LIFETIME, Place, place_of, written_through
from llfp.ir.attachments import must_progress
from llfp.ir.catalogue.effects import ACCESSES, WRITES, Effect, ruled_out_at
from llfp.ir.catalogue.intrinsics import intrinsic_name
from llfp.ir.model import Function, Instruction, Local, Scalar, Value, Verbatim
from llfp.ir.types import IntType, PointerType, Type, VectorType, scalar_of
from llfp.semantics.calls.resolution import TARGETS
from llfp.semantics.definitions import table_of
from llfp.semantics.instructions.accesses import as_writes, extent, fetch, lane_offsets, the_pointer
from llfp.semantics.instructions.integers import compare, overflows
from llfp.semantics.library.recognition import library_function
from llfp.semantics.loop_pairing import Body, Partner, pair
from llfp.semantics.machine import LOOP, Invariant, Machine, depends_on_undef
from llfp.semantics.memory import promises
from llfp.semantics.memory.blocks import BlockTest, anywhere, is_constant, is_local, map_blocks, moved
from llfp.semantics.memory.history import After, Entry, Join, Moment, Overwrite
from llfp.semantics.state.values import Float, Int, Lane, Lanes, LaneType, Pointer, lane_types
from llfp.semantics.state.world import LOCAL_BLOCKS, LoopScene
from llfp.terms.bits import all_, boolean, concat, eq, extract, plus, resize, top_bit
from llfp.terms.term import FALSE, TRUE, Term, constant

_MAY_SPIN, _PROGRESSES, _ENDS = range(3)
_INTERACTIONS = frozenset({"llvm.sideeffect", "llvm.debugtrap"})
_CLASSES = (NAN, *(1 << bit for bit in range(NAN.bit_length(), ALL.bit_length())))


class Guesses(NamedTuple):
    """Which invariants to guess. By default, that a counter is never negative and a pointer stays in its object."""

    of_classes: bool = False
    """Also that a float is never in this or that class."""
    refuted: frozenset[str] = frozenset()


class _Cell(NamedTuple):
    """A part of a private local that the loop assigns."""

    place: Place
    type: Type
    pointer: Pointer


def _is_modelled_intrinsic(name: str) -> bool:
    """A target's own may be taken for an unknown function."""
    short = intrinsic_name(name)[5:]
    return name.startswith("llvm.") and (not short.startswith(TARGETS) or short in table_of(short))


def _may_write(function: Function, instruction: Instruction) -> bool:
    """Whether a call may write memory."""
    name = instruction.callee_name or ""
    if not instruction.call:
        return "volatile" in instruction.flags
    if _is_modelled_intrinsic(name):
        return any(isinstance(each.type, PointerType) for each in instruction.operands)
    if isinstance(instruction.call.callee, Verbatim) and "sideeffect" in instruction.call.callee.text:
        return True
    return not ruled_out_at(instruction.call, function.module.functions.get(name)) >= WRITES


def _may_free(function: Function, instruction: Instruction) -> bool:
    name = instruction.callee_name or ""
    if not instruction.call or _is_modelled_intrinsic(name) or library_function(function, instruction, False):
        return False
    return Effect.FREES not in ruled_out_at(instruction.call, function.module.functions.get(name))


def _may_let_out(instruction: Instruction) -> bool:
    """Whether it may turn a pointer into something else, as even a call that writes nothing may."""
    if instruction.call and not _is_modelled_intrinsic(instruction.callee_name or ""):
        return any(isinstance(each, PointerType) for operand in instruction.operands for each in _lanes_of(operand))
    return instruction.opcode == "ptrtoint"


def _lanes_of(operand: Value) -> tuple[LaneType, ...]:
    return () if isinstance(operand, Verbatim) else lane_types(operand.type)


def _may_stray(function: Function, instruction: Instruction) -> bool:
    """Whether it may take a pointer out of its object."""
    if instruction.call:
        return function.module.defines(instruction.callee_name or "") or not instruction.callee_name
    return instruction.opcode == "getelementptr" and "inbounds" not in instruction.flags


class CutLoop:
    def __init__(self, machine: Machine, function: Function, loop: Loop, places: dict[str, Place]) -> None:
        self.machine, self.function, self.loop, self.places = machine, function, loop, places
        self.body = [each for block in loop.blocks for each in block.instructions]
        if any(each.opcode == "alloca" for each in self.body):
            raise UnsupportedError("induction over a loop that allocates")
        self.phis = [each for each in loop.header.instructions if each.opcode == "phi"]
        self.writers: dict[str, list[Instruction]] = defaultdict(list)
        """By private local."""
        self.writes_memory = False
        for each in self.body:
            if place := place_of(pointer := written_through(each), places):
                self.writers[place.local].append(each)
            else:
                self.writes_memory |= pointer is not None or _may_write(function, each)
        self.frees_memory = any(_may_free(function, each) for each in self.body)
        self.name = ""
        self.given_up: set[str] = set()
        self.cells: list[_Cell] = []
        self.partners: dict[int, Partner] = {}
        """For each variable that is compared, the source's."""
        self.sets: set[int] = set()
        """The variables that are a set of values, since they are computed from undef."""
        self.guesses: list[tuple[str, int, int, Callable[[Lane], Term]]] = []
        """Each with its name, its variable, its lane and its test."""
        self._start: Moment | None = None
        """Memory at the start of the iteration."""
        self.refuted: frozenset[str] = frozenset()
        self.modes = machine.environment.modes
        self.dead: dict[int, Term] = {}

    def _is_unchanging(self, phi: Instruction) -> bool:
        inside = {block.name for block in self.loop.blocks}
        again = (value for value, label in zip(phi.operands, phi.labels, strict=True) if label in inside)
        return all(isinstance(each, Local) and each.name == phi.name for each in again)

    def _state(self, phis: list[Lanes]) -> list[Lanes]:
        return [*phis, *(fetch(self.machine, each.pointer, each.type) for each in self.cells)]

    def _ending(self) -> int:
        """What the function promises of this loop."""
        if Effect.NEVER_RETURNS in self.machine.ruled_out:
            return _ENDS
        marked = all(must_progress(self.function.module, latch.instructions[-1]) for latch in self.loop.latches)
        if not (marked or "mustprogress" in self.function.attributes):
            return _MAY_SPIN
        interacts = any(
            "volatile" in each.flags
            or (_may_write(self.function, each) and not library_function(self.function, each, False))
            for each in self.body
            if not _is_modelled_intrinsic(each.callee_name or "")
        )
        interacts |= any(intrinsic_name(each.callee_name or "") in _INTERACTIONS for each in self.body)
        return _PROGRESSES if interacts else _ENDS

    def _cells_of(self, local: str, start: Pointer) -> list[_Cell]:
        """What the loop assigns of a private local. One that is written in another way is given up as memory."""
        machine, memory = self.machine, self.machine.memory
        if memory.is_dead(start.block) is TRUE:
            return []  # it stays so at the header, and gets new contents when it comes to life
        writers = self.writers[local]
        if all(each.opcode == "store" for each in writers):
            stored = dict.fromkeys(
                (place_of(each.operands[-1], self.places), each.operands[0].type) for each in writers
            )
            cells = [
                _Cell(place, type_, moved(start, place.offset))
                for place, type_ in stored
                if place and place.offset is not None and self._is_whole(moved(start, place.offset), type_)
            ]
            spans = sorted((each.place.offset or 0, extent(machine, each.type)) for each in cells)
            if len(cells) == len(stored) and all(sum(a) <= b[0] for a, b in pairwise(spans)):
                return cells
        memory.private.discard(start.block.value or 0)
        self.given_up.add(local)
        self.writes_memory = True
        return []

    def _is_whole(self, pointer: Pointer, type_: Type) -> bool:
        """Whether a value lies there in one piece. Otherwise one poison byte would be taken to spoil the others."""
        machine = self.machine
        if not isinstance(scalar_of(type_), LaneType) or (isinstance(type_, VectorType) and type_.scalable):
            return False
        if machine.width_of(lane_types(type_)[0]) % 8:
            return False
        size = machine.world.layout.store_size
        return all(
            machine.memory.read_whole(moved(pointer, offset), each, size(each), 1, machine.reach, None)
            for offset, each in lane_offsets(machine, type_)
        )

    def enter(self, phis: list[Lanes], value_of: Callable[[str], Lanes], guesses: Guesses) -> list[Lanes]:
        """Arrive for the first time, and give the phis' values in any turn."""
        machine, memory, world = self.machine, self.machine.memory, self.machine.world
        self._start = None
        self.guesses, self.modes, self.refuted = [], machine.environment.modes, guesses.refuted
        self.name = f"{LOOP} {len(machine.choices_before_loop)}"
        self.cells = [cell for local in self.writers for cell in self._cells_of(local, the_pointer(value_of(local)))]
        state, self.dead = self._state(phis), {block: memory.dead.get(block, FALSE) for block in memory.objects}
        named: list[tuple[str | Place, Type]] = [(phi.name or "", phi.type) for phi in self.phis]
        named += [(each.place, each.type) for each in self.cells]
        body = Body(self.body, self.places)
        variables = {
            place: body.variable(name, type_, lanes)
            for place, ((name, type_), lanes) in enumerate(zip(named, state, strict=True))
            if place >= len(phis) or not self._is_unchanging(self.phis[place])
        }
        if machine.is_source:
            world.loops[self.name] = LoopScene(variables, self._ending(), self.writes_memory, self.frees_memory)
            self.partners = {place: Partner(place, each.type) for place, each in variables.items()}
        else:
            scene = world.loops.get(self.name, LoopScene({}, _MAY_SPIN))
            self.partners = pair(variables, scene.variables)
            if self._ending() > scene.ending:
                machine.proof_gaps.add("the target promises that a loop ends")
            if self.writes_memory and not scene.writes_memory:
                machine.proof_gaps.add("only the target's loop writes memory")
            self.writes_memory, self.frees_memory = scene.writes_memory, scene.frees_memory
        memory.may_stray |= any(_may_stray(self.function, each) for each in self.body)
        if self.writes_memory or any(map(_may_let_out, self.body)):
            self._give_up_privacy()
        anew = {place: self._any_value(place, each.type, state[place], guesses) for place, each in variables.items()}
        if machine.is_source:
            self._assume_bound(state, anew, value_of)
        position = self.arrive(phis)
        machine.choices_before_loop.append(len(machine.choices.made))
        if self.writes_memory:
            holds_undef = f"{self.name} stores no undef" in guesses.refuted
            memory.overwrite(machine.reach, self._what_may_change(), position, anywhere if holds_undef else is_local)
        if self.frees_memory:
            memory.may_free(machine.reach, memory.within_reach(), position)
        machine.scramble_environment(position)
        machine.synchronise()
        for place, cell in enumerate(self.cells, len(phis)):
            for write in as_writes(machine, cell.pointer, cell.type, anew[place], 1, machine.reach):
                memory.write(*write)
        self._start = memory.now
        return [anew.get(place, lanes) for place, lanes in enumerate(phis)]

    def _what_may_change(self) -> BlockTest:
        private = frozenset(self.machine.memory.private)
        return lambda block: map_blocks(block, lambda each: boolean(each.value not in private) & ~is_constant(each))

    def _exposed_locals(self) -> list[int]:
        memory = self.machine.memory
        return [each for each in memory.objects if each >= LOCAL_BLOCKS and each not in memory.private]

    def _give_up_privacy(self) -> None:
        """Share the other locals. If the loop may let a pointer out, an earlier turn may have let out any."""
        memory = self.machine.memory
        leaks = any(
            isinstance(lane, PointerType)
            for each in self.body
            if each.call or each.opcode in ("store", "ptrtoint")
            if not (each.callee_name or "").startswith(LIFETIME) and not self._stays_private(each)
            for operand in (each.operands[:1] if each.opcode == "store" else each.operands)
            for lane in _lanes_of(operand)
        )
        for block in self._exposed_locals():
            memory.lose_track_of(block, leaks)
        if leaks:
            frames = self.machine.frames
            memory.let_out.update((each.basis, TRUE) for frame in frames for each in frame.parameters)

    def _stays_private(self, instruction: Instruction) -> bool:
        place = place_of(written_through(instruction), self.places)
        return place is not None and place.local not in self.given_up

    def _any_value(self, place: int, type_: Type, first: Lanes, guesses: Guesses) -> Lanes:
        """A variable in any turn. Its first value must plainly be among these, and the target may rule out none of the
        source's: otherwise undefined behaviour in turns that never happen would excuse the way into the loop."""
        own = f"{self.name} value {place} of the {'source' if self.machine.is_source else 'target'}"
        shared = f"{self.name} value {partner.place}" if (partner := self.partners.get(place)) else own
        world, is_fixed = self.machine.world, f"{shared} is not undef"
        if is_fixed in guesses.refuted and partner and partner.type == type_ and not partner.lead:
            if Pointer in map(type, first):
                self._carry_any_pointer()
            self.sets.add(place)
            return self.machine.as_set(f"{shared} as a set", type_)
        lanes = world.unknown_value(shared, partner.type if partner else type_)
        is_own = self.machine.is_source or not partner
        for index, (start, lane) in enumerate(zip(first, lanes, strict=True)):
            name = f"{shared}.{index}"
            if isinstance(start, Pointer) and isinstance(lane, Pointer):
                if name in guesses.refuted:
                    self._carry_any_pointer()
                else:
                    lanes[index] = replace(lane, block=start.block, basis=start.basis)
                    self.guesses.append((name, place, index, _stays_with(start)))
            elif isinstance(start, Int) and isinstance(lane, Int):
                lanes[index] = self._any_count(name, (place, index), start, lane, guesses)
            elif isinstance(start, Float) and isinstance(lane, Float) and guesses.of_classes and is_own:
                for mask in _CLASSES:
                    holds_at_first = (start.poison | ~start.has_class(mask)) is TRUE
                    if holds_at_first and (guess := f"{name} is not {mask}") not in guesses.refuted:
                        self.machine.assumptions.append(lane.poison | ~lane.has_class(mask))
                        self.guesses.append((guess, place, index, partial(_is_outside, mask)))
        return lanes

    def _any_count(self, name: str, where: tuple[int, int], start: Int, shared: Int, guesses: Guesses) -> Int:
        """An integer variable, from the value that it shares with its partner."""
        partner, width = self.partners.get(where[0]), shared.bits.sort

        def guess(what: str, test: Callable[[Term], Term]) -> bool:
            if f"{name}{what}" in guesses.refuted:
                return False
            self.guesses.append((f"{name}{what}", *where, lambda lane: test(lane.terms()[1])))
            return True

        def as_shared(bits: Term) -> Term:
            return plus(resize(bits, width), -partner.lead) if partner else bits

        bits = shared.bits
        if width > 1 and top_bit(as_shared(start.bits)) is FALSE and guess("", lambda each: ~top_bit(as_shared(each))):
            bits = concat(FALSE, extract(bits, 0, width - 1))
        if partner and partner.lead:

            def keeps_its_lead(own: Term) -> Term:
                return ~overflows("add", as_shared(own), constant(width, partner.lead), signed=True)

            bits = plus(bits, partner.lead)
            if guess(" keeps its lead", keeps_its_lead):
                # Only where it holds at first, so that the first value is not ruled out.
                self.machine.assumptions.append(
                    start.poison | ~keeps_its_lead(start.bits) | shared.poison | keeps_its_lead(bits)
                )
        return Int(resize(bits, start.bits.sort, signed=bool(partner and partner.is_signed)), shared.poison)

    def _assume_bound(self, first: list[Lanes], anew: dict[int, Lanes], value_of: Callable[[str], Lanes]) -> None:
        """A counter that the end of each turn compares with a bound stays within it, if it starts so."""
        latch, made = self.loop.latches[0], {each.name: each for each in self.body}
        branch = latch.instructions[-1]
        test = made.get(getattr(branch.operands[0], "name", "")) if branch.opcode == "br" and branch.operands else None
        if len(self.loop.latches) > 1 or not test or test.opcode != "icmp" or len(set(branch.labels)) < 2:
            return
        counted, bound = test.operands
        if (
            not isinstance(bound.type, IntType)
            or not isinstance(bound, Local | Scalar)
            or getattr(bound, "name", "") in made
        ):
            return
        lanes = value_of(bound.name) if isinstance(bound, Local) else [Int(constant(bound.type.width, bound.bits))]
        limit, goes_on = self.machine.bits_of(lanes[0]), boolean(branch.labels[0] == self.loop.header.name)

        def is_within(lane: Lane) -> Term:
            return eq(compare(test.predicate, self.machine.bits_of(lane), limit), goes_on)

        for place, phi in enumerate(self.phis):
            if place in anew and phi.operands[phi.labels.index(latch.name)] == counted:
                [start], [now] = first[place], anew[place]
                if not depends_on_undef([start, *lanes]):
                    self.machine.assumptions.append(start.poison | ~is_within(start) | now.poison | is_within(now))

    def _carry_any_pointer(self) -> None:
        machine = self.machine
        is_watched = any(
            frame.ruled_out & ACCESSES or any(any(each.attributes) for each in frame.parameters)
            for frame in machine.frames
        )
        if is_watched or self._exposed_locals():
            machine.proof_gaps.add("a loop carries a pointer that may come from a local or a marked parameter")

    def _invariants(self, state: list[Lanes]) -> Iterator[Invariant]:
        for name, place, index, test in self.guesses:
            yield Invariant(name, state[place][index].poison | test(state[place][index]))
        for place, partner in () if self.machine.is_source else self.partners.items():
            if place not in self.sets and self.machine.may_be_undef(state[place]):
                is_new = (guess := f"{self.name} value {partner.place} is not undef") not in self.refuted
                if is_new and (self.machine.world.undef_arguments or not depends_on_undef(state[place])):
                    yield Invariant(guess, FALSE)
                else:
                    self.machine.proof_gaps.add("undef is carried round a loop")
        is_new = (guess := f"{self.name} stores no undef") not in self.refuted
        if self.writes_memory and is_new and not self.machine.is_source and self.machine.has_stored_undef():
            yield Invariant(guess, FALSE)
        if not self.machine.world.strict:
            yield Invariant("", all_(map(eq, self.modes, self.machine.environment.modes)))
        for block, dead in self.dead.items():
            yield Invariant("", eq(dead, self.machine.memory.dead.get(block, FALSE)))

    def _entries_of_the_iteration(self) -> Iterator[Entry]:
        memory, seen = self.machine.memory, {self._start}
        pending = [memory.now] if self._start else []
        while pending:
            if (moment := pending.pop()) not in seen:
                seen.add(moment)
                if isinstance(moment, After):
                    yield memory.history[moment.place]
                    pending.append(moment.before)
                elif isinstance(moment, Join):
                    pending += moment.if_true, moment.if_false

    def _outlasts_the_iteration(self, entry: Entry) -> bool:
        if isinstance(entry, Overwrite):
            return entry.position is not None and entry.guard is not FALSE
        return self._what_may_change()(entry.pointer.block) is not FALSE

    def arrive(self, phis: list[Lanes]) -> Term:
        """Show the loop's state as an event, and give its position."""
        machine, state = self.machine, self._state(phis)
        shown = {each.place: [each.seen(lane) for lane in state[own]] for own, each in self.partners.items()}
        if not self.writes_memory and any(map(self._outlasts_the_iteration, self._entries_of_the_iteration())):
            machine.proof_gaps.add("a loop writes memory that it was taken to leave alone")
        promises.lose_sight(machine, of_accesses=True)
        position = machine.emit(self.name, [], sees=self._what_may_change() if self.writes_memory else None)
        machine.events[-1] = machine.events[-1]._replace(variables=shown, invariants=list(self._invariants(state)))
        return position


def _is_outside(mask: int, lane: Lane) -> Term:
    assert isinstance(lane, Float)
    return ~lane.has_class(mask)


def _stays_with(start: Pointer) -> Callable[[Lane], Term]:
    def test(lane: Lane) -> Term:
        assert isinstance(lane, Pointer)
        return eq(lane.block, start.block) & eq(lane.basis, start.basis)

    return test
