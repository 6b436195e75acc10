"""One side's loads and stores."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from llfp.errors import UnsupportedError
from llfp.ir.model import Instruction, Scalar
from llfp.ir.types import POINTER, VOID, FloatType, IntType, OtherType, PointerType, VectorType, scalar_of
from llfp.kernel.simulation import memory
from llfp.kernel.simulation.arithmetic import Flags
from llfp.kernel.simulation.decoding import MASKED, WRITES, Decoded
from llfp.kernel.simulation.idioms import DOWNWARD
from llfp.kernel.simulation.inputs import constant_at
from llfp.kernel.simulation.lanes import (
    UNSIGNED,
    Address,
    Bit,
    Expression,
    Lane,
    Lanes,
    MayWrapError,
    UnprovedError,
)
from llfp.kernel.simulation.respelling import bits_of
from llfp.kernel.simulation.scalars import LaneMachine
from llfp.kernel.simulation.state import Access, Location, Span, State
from llfp.semantics.state.values import lane_types
from llfp.solver.polynomials import (
    ONE,
    ZERO,
    Polynomial,
    at_least,
    is_zero,
    reduced,
    remainder,
    with_least_factors,
    within,
)
from llfp.terms.term import FALSE, TRUE, Term


class MemoryMachine(LaneMachine):
    def _access(self, instruction: Instruction, op: Decoded, operands: list[Lanes]) -> Lanes:
        state, writes = self.state, op.name in WRITES
        type_ = op.operands[0].type if writes else instruction.type
        pointers, element, count = operands[writes], scalar_of(type_), len(lane_types(type_))
        size = self.layout.store_size(element)
        if self.layout.bit_size(element) != 8 * size:
            raise UnsupportedError(f"an access of type {type_}", instruction.span)
        mask: Sequence[Any] = operands[writes + 1] if op.name in MASKED else [Bit(TRUE)] * count
        found, length = Lanes(), count // len(pointers)
        is_contiguous = not isinstance(op.operands[writes].type, VectorType)
        skipped = self.followed_lane * size if op.is_scalable and is_contiguous else ZERO
        for number, pointer in enumerate(pointers):
            assert isinstance(pointer, Address)
            pointer = self._nearest(pointer)
            bits = [self._as_mask(each) for each in mask[number * length : (number + 1) * length]]
            if op.name not in MASKED:
                self._hold_valid(pointer, op.align, skipped, size * count, TRUE)
            if op.scopes and any(each.holds is not FALSE for each in bits):
                state.spans.append(Span(op.scopes, pointer.root, pointer.offset + skipped, size * length, writes))
            start = self._spelled(pointer) + skipped
            for place, bit in enumerate(bits):
                lane = number * length + place
                if op.name in MASKED and bit.holds is not FALSE:
                    self._hold_valid(pointer, op.align, skipped + place * size, size, bit.holds)
                location = Location(pointer.root, start + place * size, element, size)
                access = Access(location, state.guard & bit.holds, op, operands[0][lane] if writes else pointer, writes)
                loaded = None if bit.holds is FALSE else self._made(instruction, access)
                if not writes:
                    otherwise = operands[2][lane] if op.name in MASKED else None
                    found.append(self._unless_masked(bit, loaded, otherwise, op.flags))
        return found

    def _nearest(self, pointer: Address) -> Address:
        """An offset that is only congruent to the real one is best without the times that an index has wrapped."""
        if pointer.trail is not None or not (solved := self.state.facts.solved).values:
            return pointer
        return replace(pointer, offset=with_least_factors(solved(pointer.offset), pointer.root.modulus))

    def _peek(self, load: Instruction, op: Decoded, pointer: Any) -> Lane:
        location = Location(pointer.root, self._spelled(pointer), load.type, self.layout.store_size(load.type))
        access = Access(location, self.state.guard, op, pointer, writes=False)
        return self._read(access, is_data=self.state.looks_ahead)

    def _read(self, access: Access, is_data: bool) -> Lane:
        known = self._in_table(access.location) if access.location.root.name else None
        return known or memory.read(self.state, self.is_source, access, self.choose, is_data)

    def _in_table(self, location: Location) -> Lane | None:
        """What a constant has at a fixed offset, or at either of two that a test chooses from."""
        root, offset, type_, _ = location
        if offset.value is not None:
            known = constant_at(self.program.function.module, root.name, offset.value, type_)
            return self.value(known)[0] if known else None
        [(atom, times), *others] = offset.linear.items
        if others or atom.operands != (ONE, ZERO) or isinstance(type_, PointerType):
            return None
        a, b = (self._in_table(location._replace(offset=each * times + offset.constant)) for each in atom.operands)
        return self.choose(Bit(atom.condition), a, b) if a and b else None

    def retype_zeros(self, state: State) -> None:
        """Give the target's stores of zero the types of the source's, as after a `memset` of several fields."""
        ours = {each.location for each in state.source.writes[state.settled :]}
        types = {
            e._replace(type=VOID): e.type for e in ours if isinstance(e.type, IntType | FloatType) or e.type == POINTER
        }

        def retyped(each: Access) -> Access:
            is_zero = getattr(each.lane, "value", None) is ZERO or (
                type(each.lane) is Expression and bits_of(each.lane) == 0
            )
            type_ = types.get(each.location._replace(type=VOID))
            if not (each.writes and is_zero and type_) or each.location in ours or each.lane.poison is not FALSE:
                return each
            return each._replace(location=each.location._replace(type=type_), lane=self.value(Scalar(type_, 0))[0])

        if not ours.issuperset(each.location for each in state.target.writes[state.settled :]):
            for made, first in ((state.target.writes, state.settled), (state.target.accesses, state.checked)):
                made[first:] = map(retyped, made[first:])

    def _mark(self, call: Instruction, op: Decoded, pointer: Any) -> None:
        """A lifetime marker is a write of the whole local, so it keeps its order with all that may touch that."""
        state, root = self.state, pointer.root
        if (strip := self.program.strip) and getattr(state.target.block, "name", None) == strip.header:
            raise UnsupportedError("a lifetime marker in a loop over scalable vectors", call.span)
        if not root.is_local or pointer.offset is not ZERO or pointer.poison is not FALSE:
            if state.looks_ahead and not state.is_idle:  # a summary of a loop does not know its objects
                return
            raise UnsupportedError("a lifetime marker on anything but an `alloca`", call.span)
        whole = Location(root, ZERO, OtherType(op.name), root.capacity.constant)
        state.side(self.is_source).writes.append(Access(whole, state.guard, op, Bit(TRUE), writes=True))

    def _as_mask(self, bit: Bit) -> Bit:
        facts = self.state.facts
        if self.is_source and facts.simplified(bit.poison) is not FALSE:
            raise UnprovedError("a mask of the source may be poison")
        self.require(~bit.poison, "a mask may be poison")
        return Bit(facts.simplified(bit.holds), bit.poison)

    def _unless_masked(self, bit: Bit, loaded: Lane | None, otherwise: Lane | None, flags: Flags) -> Lane:
        if otherwise is None:
            assert loaded
            return loaded
        if isinstance(otherwise, Address) and isinstance(loaded, Address) and otherwise.poison is TRUE:
            otherwise = Address(loaded.root, loaded.offset, TRUE)
        return self.choose(bit, loaded or otherwise, otherwise, flags)

    def _spelled(self, pointer: Address) -> Polynomial:
        state, start = self.state, self.state.facts.solved(pointer.offset)
        start = reduced(start, pointer.root.modulus) if state.setting.wraps else start
        if self.is_source and not state.looks_ahead:
            start = memory.as_in_target(state, pointer.root, start)
            state.steering |= start.linear.unknowns
        return start

    def _made(self, instruction: Instruction, access: Access) -> Lane:
        """Gives what is read or written."""
        state, side = self.state, self.state.side(self.is_source)
        # An integer from outside the innermost loops is often a count or a stride.
        is_data = state.looks_ahead or self.program.is_in_innermost_loop(side.block)
        may_be_errno = bool(side.block) and self.may_be_errno(state, access)
        if may_be_errno and not state.looks_ahead:
            raise UnsupportedError("an access that may be of `errno`", instruction.span)
        if may_be_errno and not (access.writes or instruction.name):  # its value has been taken before the loop
            raise UnprovedError("a library call may change what is loaded")
        if (loop := self.program.parallel.get(instruction)) and not state.looks_ahead:
            lap = side.laps.get(loop) if self.is_source else 0
            access = access if lap is None else access._replace(lap=(loop, lap))
        if access.writes:
            side.writes.append(access)
        elif may_be_errno:
            access = access._replace(lane=memory.anything(state, access.location.type, is_data))
        else:
            access = access._replace(lane=self._read(access, is_data))
        side.accesses.append(access)
        return access.lane

    def _hold_range(self, instruction: Instruction, *given: Any) -> None:
        """What a copy or a fill requires beyond its accesses."""
        first, *rest = given
        address = first.root.address + first.offset
        if not rest:
            self.require(is_zero(remainder(address, instruction.align)), "an access may be misaligned")
        elif not first.root.is_apart_from(rest[0].root):
            if self.state.setting.wraps:
                raise UnprovedError("a copy may overlap itself")
            distance, length = address - rest[0].root.address - rest[0].offset, self.integers.read(rest[1], UNSIGNED)
            is_below = at_least(-distance if instruction.flags == DOWNWARD else -distance - length)
            self.require(at_least(distance - length) | is_below, "a copy may overlap itself")

    def _hold_valid(self, pointer: Address, align: int, distance: Polynomial, size: int, where: Term) -> None:
        root, offset, modulus = pointer.root, pointer.offset + distance, pointer.root.modulus
        if self.state.setting.wraps and (pointer.trail is None or self.is_source):
            wrapped = remainder(reduced(offset, modulus) - root.start, modulus)
            if pointer.trail is None:
                offset = root.start + wrapped
            else:  # said also as a target would that has lost `inbounds`
                is_inside = at_least(root.end(self.state.epoch) - root.start - wrapped, size)
                self.require(is_inside, "an access may be out of bounds", where)
        elif self.is_source and pointer.trail is None:
            is_near = at_least(offset + modulus - root.capacity, 1) & at_least(root.start + modulus - offset, 1)
            if not self.state.facts.holds(within(offset, -modulus >> 3, modulus >> 3) | is_near):
                raise MayWrapError("an offset of the source may wrap")
        inside = at_least(offset - root.start) & at_least(root.end(self.state.epoch) - offset, size)
        if self.is_source:
            inside &= at_least(root.capacity - offset, size) & (
                TRUE if pointer.trail is None or distance is not ZERO else pointer.trail
            )
        self.require(inside, "an access may be out of bounds", where)
        if self.is_source and pointer.trail is not None:  # said of the counters alone, it keeps them from wrapping
            self.require(
                within(pointer.offset, 1 - modulus // 2, modulus // 2 - 1), "an object may be too large", where
            )
        self.require(~pointer.poison, "a pointer may be poison", where)
        self.require(is_zero(remainder(root.address + pointer.offset, align)), "an access may be misaligned", where)
