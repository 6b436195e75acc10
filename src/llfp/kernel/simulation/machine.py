"""Running one side's instructions on whole values."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, reduce
from typing import Any

from llfp.errors import UnsupportedError
from llfp.ir.model import Instruction
from llfp.ir.types import FloatType, IntType, OtherType, StructType, Type, scalar_of
from llfp.kernel.simulation.arithmetic import NO_FLAGS, Flags, as_integer, constant
from llfp.kernel.simulation.decoding import (
    ACCESSES,
    ERRNO,
    LANE_MASK,
    MARKERS,
    REDUCTIONS,
    WITH_OVERFLOW,
    WRITES,
    Decoded,
)
from llfp.kernel.simulation.extrema import IGNORE_NANS, MEET_SIGNALLING_NANS, are_numbers
from llfp.kernel.simulation.hoisting import PEEK
from llfp.kernel.simulation.idioms import ALIGNED, APART
from llfp.kernel.simulation.lanes import (
    POISON,
    SIGNED,
    UNSIGNED,
    Address,
    Bit,
    Expression,
    Integer,
    Lane,
    Lanes,
    Operator,
    UnprovedError,
    type_of,
)
from llfp.kernel.simulation.operations import EXCLUSIONS, is_tame
from llfp.kernel.simulation.punning import PunningMachine
from llfp.kernel.simulation.scalars import rows
from llfp.kernel.simulation.state import Access
from llfp.kernel.simulation.strips import FIRST_SET, REVERSE, VECTOR_LENGTH
from llfp.semantics.state.values import lane_types
from llfp.solver.polynomials import ONE, ZERO, Polynomial, at_least, is_zero, number, unknown
from llfp.terms.term import FALSE, TRUE, Term

_MOST_CHOICES = 32


class Machine(PunningMachine):
    errno: Access | None = None
    """If there is one, a library call that may set `errno` is such a write too, which orders it with accesses."""

    def run(self, instruction: Instruction) -> None:
        op = self.decoded[instruction]
        operands = list(map(self.value, op.operands))
        side = self.state.side(self.is_source)
        before, lanes = len(side.effects), self._result(instruction, op, operands)
        if self.errno and op.effect == ERRNO and not self.state.looks_ahead:
            for _, call, guard in side.effects[before:]:
                location = self.errno.location._replace(type=OtherType(f"errno after {call.serial}"))
                side.writes.append(self.errno._replace(location=location, guard=guard))
        for place in op.defined:
            for lane in lanes if place < 0 else operands[place]:
                refined = self.state.refined(lane) if self.is_source else lane
                self.require(~(lane.poison | refined.poison), "a value that is `noundef` may be poison")
        for place, flags in op.finite:
            for lane in (e for e in operands[place] if isinstance(e, Expression) and not is_tame(e, flags)):
                checked = self.make(Operator("fabs", lane.type), (lane,), flags)
                self.require(~checked.poison, "an argument may break its `nofpclass`")
        if instruction.name:
            side.registers[instruction.name] = lanes

    def _result(self, instruction: Instruction, op: Decoded, operands: list[Lanes]) -> Lanes:
        name = op.name
        if name == REVERSE:
            return operands[0]
        if name in ACCESSES and op.is_scalable:
            return self._access(instruction, op, self._mirrored(instruction, op, operands))
        if name in ACCESSES:
            return self._access(instruction, op, operands)
        if name == PEEK:
            return [self._peek(instruction, op, *operands[0])]
        if name in MARKERS:
            self._mark(instruction, op, *operands[0])
            return []
        if name == "alloca":
            return [Address(self.locals[instruction])]
        if name == "getelementptr":
            return self._element_pointer(instruction, op.flags, operands)
        if name in ("assume", "noundef"):
            for lane in operands[0]:
                holds = lane.holds if name == "assume" and isinstance(lane, Bit) else TRUE
                self.require(~lane.poison & holds, "an assumption may be false")
            return []
        if name in (APART, ALIGNED):
            self._hold_range(instruction, *(lane for [lane] in operands))
            return []
        if name in REDUCTIONS and op.is_scalable:
            return [self._into_total(instruction, op, [lane for [lane] in operands])]
        if name == FIRST_SET:
            return [self._first_set(instruction, *operands)]
        if name in REDUCTIONS:
            return [self._reduce(op, [lane for each in operands for lane in each])]
        if name in WITH_OVERFLOW:
            pairs = zip(*(map(_integer, each) for each in operands), strict=True)
            results = [self.integers.with_overflow(name.partition(".")[0], a, b) for a, b in pairs]
            values = (self.integers.as_bit(each) if each.width == 1 else each for each, _ in results)
            return [*values, *(each for _, each in results)]
        if name == "bitcast" and len(operands[0]) != len(lane_types(instruction.type)):
            return self._repacked(instruction, operands[0])
        if name == "bitcast" and self._is_punned(instruction):
            return [self.cast(each, scalar_of(instruction.type)) for each in operands[0]]
        if op.picks is not None:
            pool, types = [lane for each in operands for lane in each], lane_types(instruction.type)
            return [self.filler(e) if at is None else pool[at] for at, e in zip(op.picks, types, strict=True)]
        if name in ("extractelement", "insertelement"):
            return self._at_index(instruction, name, *operands)
        if name in ("vscale", "stepvector", VECTOR_LENGTH):
            return [self._of_strip(name, scalar_of(instruction.type), operands)]
        if name == LANE_MASK:
            return self._lane_mask(len(lane_types(instruction.type)), *(each for [each] in operands))
        if op.operator:
            return self._arithmetic(instruction, op, operands)
        return [self._lane(instruction, op, row) for row in rows(operands)]

    def _arithmetic(self, instruction: Instruction, op: Decoded, operands: list[Lanes]) -> Lanes:
        """Each field of a structure is an operation of its own."""
        assert op.operator
        if isinstance(instruction.type, StructType):
            fields = enumerate(map(scalar_of, instruction.type.fields))
            operators = [op.operator._replace(type=each, field=place) for place, each in fields]
            return [self._floating(op._replace(operator=each), row) for each in operators for row in rows(operands)]
        if not op.is_masked:
            return [self._under_masks(op, row) for row in rows(operands)]
        state, found = self.state, Lanes()
        for *row, bit in rows(operands):
            self.require(~bit.poison, "a mask may be poison")
            state.guard, outside = state.guard & bit.holds, state.guard
            found.append(self.choose(Bit(bit.holds), self._floating(op, row), self.filler(op.operator.type)))
            state.guard = outside
        return found

    @cached_property
    def _stops_at_nans(self) -> bool:
        return any(
            REDUCTIONS.get(e.name) in MEET_SIGNALLING_NANS and "nnan" not in e.flags for e in self.decoded.values()
        )

    def _under_masks(self, op: Decoded, row: Sequence[Lane]) -> Lane:
        """An operation on what a mask has left poison is itself under that mask, so that the source can follow it."""
        # A loop that stops at a NaN tests what it has loaded, so its extremum and its test must see the same lanes.
        is_plain = self.is_source or op.effect or self._stops_at_nans
        masked = [None if is_plain else _as_masked(each) for each in row]
        if not (masks := dict.fromkeys((each[0].holds, each[0].poison) for each in masked if each)):
            return self._floating(op, row)
        found = self._floating(op, [each[1] if each else lane for each, lane in zip(masked, row, strict=True)])
        for holds, poison in masks:
            if isinstance(found, Integer | Bit):
                found = replace(found, poison=found.poison | poison | ~holds)
            else:
                found = self.choose(Bit(holds, poison), found, self.filler(type_of(found)))
        return found

    def choose(self, test: Bit, a: Any, b: Any, flags: Flags = NO_FLAGS) -> Lane:
        """An integer that is poison may as well have the other's value."""
        if isinstance(a, Integer) and TRUE in (a.poison, b.poison):
            a, b = (replace(b, poison=TRUE), b) if a.poison is TRUE else (a, replace(a, poison=TRUE))
        return super().choose(test, a, b, flags)

    def _at_index(self, instruction: Instruction, name: str, vector: Lanes, *rest: Lanes) -> Lanes:
        index, facts = _integer(rest[-1][0]), self.state.facts
        at = facts.solved(self.integers.read(index, UNSIGNED))
        poison = facts.simplified(index.poison | at_least(at, len(vector)))
        if at.value is not None and poison is FALSE:
            return [vector[at.value]] if len(rest) == 1 else vector[: at.value] + rest[0] + vector[at.value + 1 :]
        if self.program.strip or len(vector) > _MOST_CHOICES:
            raise UnsupportedError(f"this `{name}`", instruction.span)
        rows = [(Bit(is_zero(at - place), poison), lane) for place, lane in enumerate(vector)]
        if name == "insertelement":
            return [self.choose(test, rest[0][0], lane) for test, lane in rows]
        return [reduce(lambda others, row: self.choose(row[0], row[1], others), rows, vector[0])]

    def _of_strip(self, name: str, type_: Type, operands: list[Lanes]) -> Integer:
        assert isinstance(type_, IntType)
        if name == "stepvector":
            return Integer(type_.width, self.followed_lane)
        value = self.vscale if name == "vscale" else self._length(_integer(operands[0][0]))
        is_large = self.state.facts.simplified(at_least(value, 1 << type_.width - 1))  # so that both readings agree
        return Integer(type_.width, value, is_large, SIGNED | UNSIGNED)

    def _length(self, left: Integer) -> Polynomial:
        """From here on, the lane that is followed is one of those that are taken."""
        state, count = self.state, self.integers.read(left, UNSIGNED)
        if state.looks_ahead:
            return ONE
        if not state.facts.holds(~left.poison & at_least(count, 1)):
            raise UnprovedError("a vector may have no lanes")
        state.length = length = unknown(1, max(self.all_lanes.limits[1], 2))
        state.facts.assume(at_least(count - length) & at_least(self.all_lanes - length))
        state.facts.assume(at_least(length - self.lane, 1) & (is_taken := at_least(count - self.lane, 1)))
        if state.iteration and state.iteration.is_over(count.linear.unknowns):
            state.iteration = state.iteration._replace(invariant=state.iteration.invariant & is_taken)
        return length

    def lanes_left(self, base: Lane, limit: Lane) -> Polynomial:
        first, end = (self.integers.read(_integer(each), UNSIGNED) for each in (base, limit))
        return self.state.facts.solved(end - first)

    def _lane_mask(self, count: int, base: Lane, limit: Lane) -> Lanes:
        facts, left = self.state.facts, self.lanes_left(base, limit)
        return [Bit(facts.simplified(at_least(left, place + 1)), base.poison | limit.poison) for place in range(count)]

    def _repacked(self, instruction: Instruction, lanes: Lanes) -> Lanes:
        """Each lane is an operation on those that it overlaps."""
        if isinstance(lanes[0], Bit):
            return [self._packed(instruction, lanes)]
        types, found = lane_types(instruction.type), Lanes()
        for place, each in enumerate(types):
            first, last = place * len(lanes) // len(types), ((place + 1) * len(lanes) - 1) // len(types)
            operator = Operator("bitcast", each, field=place * len(lanes) - first * len(types))
            operator = operator._replace(detail=f"{len(lanes)} to {len(types)}")
            found.append(self._typed(self.make(operator, tuple(map(self._as_operand, lanes[first : last + 1])))))
        return found

    def _packed(self, instruction: Instruction, lanes: Lanes) -> Lane:
        """A mask as an integer."""
        bits = [each for each in lanes if isinstance(each, Bit)]
        if not (bits and isinstance(instruction.type, IntType)) or self.layout.big_endian:
            raise UnsupportedError("this `bitcast`", instruction.span)
        value = sum((as_integer(each).value * (1 << place) for place, each in enumerate(bits)), ZERO)
        return Integer(len(bits), value, reduce(Term.__or__, (each.poison for each in bits)), UNSIGNED)

    def _mirrored(self, instruction: Instruction, op: Decoded, operands: list[Lanes]) -> list[Lanes]:
        """An access whose lanes are reversed gets the pointer from which the followed lane finds its own element."""
        assert self.program.strip
        place = int(op.name in WRITES)
        if getattr(op.operands[place], "name", None) not in self.program.strip.reversed:
            return operands
        size = self.layout.store_size(scalar_of(op.operands[0].type if place else instruction.type))
        [pointer], length = operands[place], self.state.length or ONE
        if not isinstance(pointer, Address) or size % op.align:
            raise UnsupportedError("this use of scalable vectors", instruction.span)
        moved = Address(
            pointer.root, pointer.offset + (length - 1 - self.followed_lane * 2) * size, pointer.poison, None
        )
        return [*operands[:place], [moved], *operands[place + 1 :]]

    def _first_set(self, instruction: Instruction, lanes: Lanes, none_is_poison: Lanes) -> Lane:
        """The lanes after the first that is set are not looked at."""
        type_, [is_poison] = instruction.type, none_is_poison
        assert isinstance(type_, IntType) and isinstance(is_poison, Bit)
        if len(lanes) >> type_.width - 1:
            raise UnsupportedError("a count of lanes in so narrow a type", instruction.span)
        found: Lane = Integer(type_.width, number(len(lanes)), is_poison.holds, SIGNED | UNSIGNED)
        for place, each in reversed(list(enumerate(map(_integer, lanes)))):
            is_set = self.integers.compare("ne", each, constant(each.width, 0))
            found = self.choose(is_set, constant(type_.width, place), found)
        return found

    def _into_total(self, instruction: Instruction, op: Decoded, lanes: Lanes) -> Lane:
        """What the lane that is followed does in a reduction of a scalable vector."""
        assert self.program.strip
        if instruction.name in self.program.strip.totals.finals:
            total, promised = lanes[-1], op.flags & EXCLUSIONS
            if isinstance(total, Expression) and not is_tame(total, promised):
                return self.operations.flagged(self.state, self.is_source, total, promised)
            return total
        start, *rest = lanes
        total = self._reduce(op, [start, rest[0]]) if rest else start
        if len(rest) < 2 or not isinstance(mask := rest[1], Bit):
            return total
        self.require(~mask.poison, "a mask may be poison")
        if isinstance(start, Expression) and mask.holds is not TRUE:  # a lane that is left out is a step too
            assert isinstance(start.type, FloatType) and isinstance(rest[0], Expression)
            f, name = start.type.format, REDUCTIONS[op.name]
            if name not in ("fadd", "fmul"):
                return self.choose(Bit(mask.holds), total, start, op.flags & EXCLUSIONS)
            neutral = self.operations.constant(start.type, f.sign_bit if name == "fadd" else f.one)
            return self._reduce(op, [start, self.choose(Bit(mask.holds), rest[0], neutral)])
        return self.choose(Bit(mask.holds), total, start)

    def _reduce(self, op: Decoded, lanes: Lanes) -> Lane:
        name, (total, *rest) = REDUCTIONS[op.name], lanes
        if isinstance(total, Expression) and not rest:
            raise UnsupportedError("a reduction of one lane")
        if name in MEET_SIGNALLING_NANS and "nnan" not in op.flags and not self.is_source:
            floats = (each for each in lanes if isinstance(each, Expression))
            self.require(are_numbers(self.state, floats), "a reduction may meet a NaN in any order")
            if any(each.name == IGNORE_NANS[name] for each in self.decoded.values()):
                name = IGNORE_NANS[name]  # so that it goes on with the loop's own operation
        for lane in rest:
            if isinstance(total, Expression) and isinstance(lane, Expression):
                total = self.make(Operator(name, total.type), (total, lane), op.flags)
            else:
                total = self._binary(name, total, lane, NO_FLAGS)
        return total


def _as_masked(lane: Lane) -> tuple[Bit, Expression] | None:
    """The condition and the value of a float that is otherwise poison."""
    if not isinstance(lane, Expression) or lane.name != "select" or lane.flags:
        return None
    test, a, b = lane.args
    if not isinstance(test.integer, Bit) or POISON not in (a.name, b.name):
        return None
    holds = test.integer.holds
    return (Bit(holds, test.poison), a) if b.name == POISON else (Bit(~holds, test.poison), b)


def _integer(lane: Lane) -> Integer:
    assert isinstance(lane, Integer | Bit)
    return as_integer(lane)
