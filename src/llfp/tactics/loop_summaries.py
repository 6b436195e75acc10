"""A rough picture of a loop, from one run of its blocks in which nothing wraps and no branch is followed."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from llfp.ir.analysis.cfg import Loop
from llfp.ir.analysis.uses import names_read
from llfp.ir.layout import DataLayout
from llfp.ir.model import Block, Instruction, Scalar
from llfp.ir.types import IntType, PointerType, Type, scalar_of
from llfp.kernel.simulation.decoding import ACCESSES
from llfp.kernel.simulation.foresight import Count, Slot, stepped
from llfp.kernel.simulation.hoisting import PEEK
from llfp.kernel.simulation.lanes import (
    SIGNED,
    UNSIGNED,
    Address,
    Bit,
    Integer,
    Lane,
    Lanes,
    Root,
    UnprovedError,
    any_value,
    position,
)
from llfp.kernel.simulation.machine import Machine
from llfp.kernel.simulation.state import Location, Setting, Side, State
from llfp.kernel.simulation.strips import VECTOR_LENGTH
from llfp.semantics.state.values import lane_types
from llfp.solver.facts import Facts, literals
from llfp.solver.polynomials import (
    AT_LEAST,
    ZERO,
    Atom,
    Polynomial,
    Substitution,
    at_least,
    atom_of,
    floor,
    is_zero,
    of_atom,
    remainder,
    unknown,
    without_multiples,
)
from llfp.terms.term import FALSE, Term


class _Hopeful(Facts):
    def holds(self, condition: Term) -> bool:
        return True

    def is_likely_proved(self, condition: Term) -> bool:
        return False

    def quotient(self, p: Polynomial, divisor: int, seldom_wraps: bool = False) -> Polynomial:
        return ZERO if seldom_wraps else floor(p, divisor)


class Touch(NamedTuple):
    location: Location
    writes: bool
    lane: Lane


class Stream(NamedTuple):
    """The accesses of one kind to one object that move at one pace."""

    root: Root
    writes: bool
    stride: Polynomial
    offsets: list[Polynomial]


class _Symbols(dict[str, Lanes]):
    """Registers, of which any that has not been set is a new unknown."""

    def __init__(self, layout: DataLayout, types: dict[str, Type]) -> None:
        self._layout, self._types = layout, types
        self.slots: dict[Atom, Slot] = {}
        self.roots: dict[Root, Slot] = {}

    def __missing__(self, name: str) -> Lanes:
        types = lane_types(self._types[name])
        self[name] = lanes = [any_value(self._layout, each, FALSE, is_data=False) for each in types]
        for place, lane in enumerate(lanes):
            if isinstance(lane, Address):
                self.roots[lane.root], lane.offset = (name, place), unknown(-1 << 63, 1 << 63)
            if (value := position(lane)) is not None:
                self.slots[atom_of(value)] = name, place
        return lanes


def _constants(machine: Machine) -> Iterator[Instruction]:
    """The instructions that make integers from literals alone, as from a fixed `vscale`."""
    names = set[str]()
    for each, op in machine.decoded.items():
        is_pure = each.opcode != "phi" and not (op.operator or op.name in ACCESSES)
        is_pure &= bool(op.operands) and op.name not in (VECTOR_LENGTH, PEEK)
        if each.name and is_pure and isinstance(scalar_of(each.type), IntType) and names.issuperset(names_read(each)):
            names.add(each.name)
            yield each


def _margins(stays: Term) -> Iterator[tuple[Polynomial, bool]]:
    """For each part of a loop's test, what is positive while it holds. With True, it holds while that is not zero."""
    for each in literals(stays):
        plain = each.args[0] if each.op == "not" else each
        if plain.op == AT_LEAST:
            margin = plain.data[0].plus(1 - plain.data[1])
            yield margin if plain is each else -margin + 1, False
        elif plain is not each and plain.op == "and" and len(plain.args) == 2:
            bounds = [one for one in plain.args if one.op == AT_LEAST]
            if len(bounds) == 1 and is_zero(margin := bounds[0].data[0].plus(-bounds[0].data[1])) is plain:
                yield margin, True


class Summary:
    """Its polynomials are over the values that the variables have at the header, and those from before the loop."""

    def __init__(self, machine: Machine, loop: Loop, facts: Facts) -> None:
        self.machine, self.loop, program = machine, loop, machine.program
        types = {name: each.type for name, each in program.definitions.items()}
        self.registers = symbols = _Symbols(
            machine.layout, types | {each.name: each.type for each in program.function.parameters}
        )
        self.variables = program.variables(loop)
        self.touches: list[Touch] = []
        self.stays: list[Term] = []
        """The conditions on which its own blocks do not leave it."""
        self._inside = {each.name for each in program.instructions(loop)} - {*self.variables}
        saved = getattr(machine, "state", None)
        machine.state = state = State(
            Setting(machine.layout, wraps=False), _Hopeful(facts.solver), Side(None, symbols), Side(None, symbols)
        )
        state.looks_ahead = True
        self._inner: dict[Block, Summary] = {}
        for each in _constants(machine):
            with suppress(UnprovedError):
                machine.run(each)
        for block in loop.blocks:
            self._run(block)
        if loop.children:  # once more, with each inner loop in its last iteration
            touches, self.touches, self.stays = self.touches, [], []
            self._inner = {each.header: Summary(machine, each, facts) for each in loop.children}
            for block in loop.blocks:
                self._run(block)
            self.touches = touches
        self.upcoming = {name: self._next_value(name) for name in self.variables}
        self.steps: dict[Slot, Polynomial] = dict(self._steps())
        self.trailing = dict(self._trailing_steps())
        self.steps |= self.trailing
        self._margins = [each for stays in self.stays for each in _margins(stays)]
        self.margins = [each for each in self._margins if self.is_over(each[0].linear.unknowns)]
        """Those that depend only on counters."""
        if saved:
            machine.state = saved

    def count(self, registers: dict[str, Lanes], facts: Facts | None = None) -> Count | None:
        """From a state at its header."""
        moving = [each for each in self._margins if self.growth(each[0]) is not ZERO or each not in self.margins]
        if len(moving) != 1 or moving[0] not in self.margins:
            return None
        now, [(margin, is_exact)] = self.at(registers), moving
        if not (fall := -(self.growth(margin).value or 0)) or (fall < 0 and not is_exact):
            return None
        laps = floor(now(margin) * (1 if fall > 0 else -1) + (0 if is_exact else fall - 1), abs(fall))
        if facts and is_exact and abs(fall) == 1 and not facts.is_likely_proved(at_least(laps)):
            # A counter that starts past its limit goes all the way round.
            lanes = (
                registers[name][place]
                for atom, (name, place) in self.registers.slots.items()
                if atom in margin.linear.unknowns
            )
            laps = remainder(laps, 1 << max(getattr(each, "width", 0) for each in lanes))
        growths = (self.growth(each.location.offset) for each in self.touches if facts)
        strides = [facts.solved(now(each)).value for each in growths] if facts else []
        steps = {slot: now(step) for slot, step in self.steps.items()}
        return Count(laps, steps, is_strided=None in strides and not any(strides))

    def _to_the_end(self, inner: Summary) -> None:
        count = inner.count(self.registers)
        for name in inner.variables:
            self.registers[name] = [
                stepped(lane, count.steps[name, place] * count.laps if count and (name, place) in count.steps else None)
                for place, lane in enumerate(self.registers[name])
            ]

    def _run(self, block: Block) -> None:
        machine, program, state = self.machine, self.machine.program, self.machine.state
        side = state.side(machine.is_source)
        for each in program.phis[block]:
            self._join(block, each)
        if block in self._inner:
            self._to_the_end(self._inner[block])
        for each in block.instructions[len(program.phis[block]) : -1]:
            if each.opcode == "icmp" and isinstance(each.operands[0].type, PointerType):
                a, b = (
                    Integer(64, position(machine.value(e)[0]) or ZERO, FALSE, SIGNED | UNSIGNED) for e in each.operands
                )
                self.registers[each.name or ""] = [machine.integers.compare(each.predicate, a, b)]
            elif each in machine.decoded:
                state.facts, side.writes, side.accesses = _Hopeful(state.facts.solver), [], []
                try:
                    machine.run(each)
                except UnprovedError:
                    continue
                self.touches += (Touch(one.location, one.writes, one.lane) for one in side.accesses)
                for lane in self.registers.get(each.name or "", ()):
                    if isinstance(lane, Integer):
                        lane.fits = SIGNED | UNSIGNED if lane.value.value is None else lane.fits
        last, stays = (
            block.instructions[-1],
            [each in program.members[self.loop] for each in program.successors(block)],
        )
        if last.opcode == "br" and len(set(stays)) == 2:
            [test] = machine.value(last.operands[0])
            assert isinstance(test, Bit)
            self.stays.append(test.holds if stays[0] else ~test.holds)

    def _join(self, block: Block, phi: Instruction) -> None:
        """An inner loop is seen in its first iteration."""
        program = self.machine.program
        if block is self.loop.header:
            for lane in self.registers[phi.name or ""]:
                if isinstance(lane, Integer):
                    lane.fits = SIGNED | UNSIGNED
            return
        rows = zip(phi.operands, phi.labels, strict=True)
        earlier = {label: v for v, label in rows if program.rank[program.named[label]] < program.rank[block]}
        staying = [value for label, value in earlier.items() if not self._leaves_from(block, label)]
        first, *others = map(self.machine.value, staying or earlier.values())
        self.registers.pop(phi.name or "", None)
        if all(list(map(position, each)) == list(map(position, first)) for each in others) and (
            position(first[0]) or (not others and len(earlier) > 1)
        ):
            self.registers[phi.name or ""] = first
        elif len(others) == 1 and isinstance(first[0], Integer | Bit) and (test := self._test_for(block, phi)):
            self.registers[phi.name or ""] = [self.machine.choose(test, *e) for e in zip(first, *others, strict=True)]

    def _leaves_from(self, block: Block, label: str) -> bool:
        """Whether its test is then a constant that ends the loop, as after the first half of `a && b`."""
        program, last = self.machine.program, block.instructions[-1]
        test = program.definitions.get(getattr(last.operands[0], "name", "")) if last.operands else None
        if last.opcode != "br" or not test or test not in program.phis[block]:
            return False
        value = test.operands[test.labels.index(label)]
        return isinstance(value, Scalar) and program.successors(block)[not value.bits] not in program.members[self.loop]

    def _test_for(self, block: Block, phi: Instruction) -> Bit | None:
        """When the first of two values is chosen, as in an unoptimized `a < b ? a : b`."""
        program = self.machine.program
        for fork in (each for each in self.loop.blocks if each.instructions[-1].opcode == "br"):
            last = fork.instructions[-1]
            arms = tuple(fork.name if each == block.name else each for each in last.labels)
            if len(arms) == 2 and arms in (phi.labels, phi.labels[::-1]) and program.rank[fork] < program.rank[block]:
                [test] = self.machine.value(last.operands[0])
                assert isinstance(test, Bit)
                return Bit(test.holds if arms == phi.labels else ~test.holds)
        return None

    def _next_value(self, name: str) -> Lanes:
        phi = self.machine.program.definitions[name]
        return self.machine.value(phi.operands[phi.labels.index(self.loop.latches[0].name)])

    def _steps(self) -> Iterator[tuple[Slot, Polynomial]]:
        for name in self.variables:
            for place, (now, later) in enumerate(zip(self.registers[name], self.upcoming[name], strict=True)):
                before, after = position(now), position(later)
                if before and after and getattr(now, "root", None) is getattr(later, "root", None):
                    step, modulus = after - before, 1 << getattr(getattr(now, "root", now), "width", 1)
                    step = without_multiples(step, modulus).linear.plus(
                        (step.constant + modulus // 2) % modulus - modulus // 2
                    )
                    if self.is_over(step.linear.unknowns, variables=False):
                        yield (name, place), step

    def _trailing_steps(self) -> Iterator[tuple[Slot, Polynomial]]:
        """A variable that is made anew from counters, as `-i` from the last `i`, may grow as they do."""
        for name in self.variables if not self.machine.is_source else ():
            for place, later in enumerate(self.upcoming[name]):
                is_open = isinstance(later, Integer) and (name, place) not in self.steps
                if is_open and (value := position(later)) and self.is_over(value.linear.unknowns):
                    step = self.growth(value)
                    if step is not ZERO and self.is_over(step.linear.unknowns, variables=False):
                        yield (name, place), step

    def streams(self, state: State) -> list[Stream]:
        registers, found = state.side(self.machine.is_source).registers, dict[object, Stream]()
        now = self.at(registers)
        for (symbol, offset, *_), writes, _ in self.touches:
            is_known = (root := self.root_at(registers, symbol)) and self.is_over(offset.linear.unknowns)
            if root and is_known and self.is_over((growth := self.growth(offset)).linear.unknowns, variables=False):
                stride = state.facts.solved(now(growth))
                stream = found.setdefault((root, writes, stride), Stream(root, writes, stride, []))
                stream.offsets.append(state.facts.solved(now(offset)))
        return list(found.values())

    def is_affine(self, state: State) -> bool:
        """Whether each access is in a stream."""
        return sum(len(each.offsets) for each in self.streams(state)) == len(self.touches)

    def origin(self, slot: Slot) -> tuple[int, Lane]:
        """Through how many other variables its next value comes, and what that was at first."""
        later = {a: b for e in self.variables for a, b in zip(self.registers[e], self.upcoming[e], strict=True)}
        age, lane = 0, self.upcoming[slot[0]][slot[1]]
        while lane in later and age < len(later):
            age, lane = age + 1, later[lane]
        return age, lane

    def is_over(self, unknowns: frozenset[Atom | Term], variables: bool = True) -> bool:
        """Whether they are all values from before the loop, or perhaps its counters."""
        slots = [self.registers.slots.get(each) if isinstance(each, Atom) else None for each in unknowns]
        return all(
            slot
            and slot[0] not in self._inside
            and (slot[0] not in self.variables or (variables and slot in self.steps))
            for slot in slots
        )

    def at(self, registers: dict[str, Lanes]) -> Substitution:
        """From the unknowns to what these registers hold."""
        slots = self.registers.slots.items()
        known = (
            (atom, registers[name][place]) for atom, (name, place) in slots if place < len(registers.get(name, ()))
        )
        return Substitution({atom: value for atom, lane in known if (value := position(lane)) is not None})

    def root_at(self, registers: dict[str, Lanes], root: Root) -> Root | None:
        """None for one that is loaded in the loop, or that an inner loop leaves."""
        if root.name:
            return root
        name, place = self.registers.roots.get(root, ("", 0))
        return getattr(registers[name][place], "root", None) if name in registers and name not in self._inside else None

    def growth(self, value: Polynomial) -> Polynomial:
        """By how much a value over the counters grows in an iteration."""
        slots = self.registers.slots.items()
        return (
            Substitution({a: of_atom(a) + self.steps[slot] for a, slot in slots if slot in self.steps})(value) - value
        )
