"""Running one side's instructions. What would be undefined becomes a fact in the source, and a duty in the target."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import repeat
from typing import Any

from llfp.errors import UnsupportedError
from llfp.ir.analysis.constants import elements
from llfp.ir.layout import DataLayout
from llfp.ir.model import ConstantExpression, Global, Instruction, Keyword, Local, Scalar, Value
from llfp.ir.types import POINTER, ArrayType, FloatType, IntType, StructType, Type, VectorType, scalar_of
from llfp.kernel.simulation import arithmetic, memory
from llfp.kernel.simulation.arithmetic import NO_FLAGS, Arithmetic, Flags, as_integer, bits_of
from llfp.kernel.simulation.decoding import INTEGER_BINARY, MASKED, REDUCTIONS, WITH_OVERFLOW, Decoded
from llfp.kernel.simulation.extrema import MEET_SIGNALLING_NANS, are_numbers
from llfp.kernel.simulation.idioms import ALIGNED, APART, DOWNWARD
from llfp.kernel.simulation.lanes import (
    NULL,
    SIGNED,
    SPACE,
    UNSIGNED,
    Address,
    Bit,
    Expression,
    Integer,
    Lane,
    Lanes,
    Operator,
    Root,
    UnprovedError,
    any_integer,
)
from llfp.kernel.simulation.operations import Operations
from llfp.kernel.simulation.program import Program
from llfp.kernel.simulation.state import Access, Duty, Location, Span, State
from llfp.solver.polynomials import CHOICE, ZERO, at_least, choose, is_zero, remainder, within
from llfp.terms.bits import boolean, ite
from llfp.terms.term import FALSE, TRUE, Term

_ON_BITS: dict[str, Callable[[Term, Term], Term]] = {"and": Term.__and__, "or": Term.__or__, "xor": Term.__xor__}
_WIDE = 64


def lane_count(type_: Type) -> int:
    return type_.count if isinstance(type_, VectorType) else 1


class Machine:
    def __init__(
        self,
        program: Program,
        decoded: dict[Instruction, Decoded],
        layout: DataLayout,
        operations: Operations,
        variable: Callable[[str], Root],
    ) -> None:
        self.program, self.decoded, self.is_source = program, decoded, program.is_source
        self._layout, self.operations, self._variable = layout, operations, variable
        self._constants: dict[Value, Lanes] = {}
        self.is_refused: Callable[[Access], bool] = lambda _: False
        """Whether an access may be of what a library call writes."""
        self.state: State

    @property
    def integers(self) -> Arithmetic:
        return Arithmetic(self.state.facts)

    def require(self, condition: Term, reason: str, where: Term = TRUE) -> None:
        state = self.state
        if (condition := state.facts.simplified(condition)) is TRUE:
            return
        if not self.is_source:
            state.duties.append(Duty(state.guard & where, condition, reason))
            return
        state.facts.assume_where(where, condition)
        if state.guard is not TRUE or state.looks_ahead:
            state.learnt.append((state.guard & where, condition))

    def value(self, operand: Value) -> Lanes:
        if isinstance(operand, Local):
            return self.state.side(self.is_source).registers[operand.name]
        inner = operand.instruction if isinstance(operand, ConstantExpression) else None
        if inner and inner.opcode == "getelementptr" and not inner.detail:
            return self._element_pointer(inner, inner.flags, list(map(self.value, inner.operands)))
        if operand not in self._constants:
            lanes = list(map(self._constant, elements(operand)))
            self._constants[operand] = lanes * (lane_count(operand.type) // len(lanes))
        return self._constants[operand]

    def _constant(self, value: Value) -> Lane:
        """`undef` is zero in the source, which it may be, and poison in the target, which is worse."""
        if isinstance(value, Global):
            return Address(self._variable(value.name))
        if isinstance(value, Keyword) and value.word == "null" and value.type == POINTER:
            return Address(self._variable(NULL))
        if isinstance(value, Scalar) and not isinstance(value.type, IntType | FloatType):
            raise UnsupportedError("a vector of null pointers")
        if isinstance(value, Keyword) and value.word in ("undef", "poison"):
            return self.filler(scalar_of(value.type), is_poison=value.word == "poison" or not self.is_source)
        if not isinstance(value, Scalar):
            raise UnsupportedError("a constant of this kind")
        if not isinstance(value.type, IntType):
            return self.operations.constant(value.type, value.bits)
        return Bit(boolean(value.bits)) if value.type.width == 1 else arithmetic.constant(value.type.width, value.bits)

    def filler(self, type_: Type, is_poison: bool = True) -> Lane:
        if isinstance(type_, FloatType):
            return self.operations.constant(type_, None if is_poison else 0)
        poison = boolean(is_poison)
        if isinstance(type_, IntType):
            return Bit(FALSE, poison) if type_.width == 1 else Integer(type_.width, ZERO, poison, SIGNED | UNSIGNED)
        return Address(Root(), ZERO, poison)

    def run(self, instruction: Instruction) -> None:
        op = self.decoded[instruction]
        operands = list(map(self.value, op.operands))
        lanes = self._result(instruction, op, operands)
        for place in op.defined:
            for lane in lanes if place < 0 else operands[place]:
                self.require(~lane.poison, "a value that is `noundef` may be poison")
        if instruction.name:
            self.state.side(self.is_source).registers[instruction.name] = lanes

    def _result(self, instruction: Instruction, op: Decoded, operands: list[Lanes]) -> Lanes:
        name = op.name
        if name in ("load", "store") or name in MASKED:
            return self._access(instruction, op, operands)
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
        if name in REDUCTIONS:
            return [self._reduce(op, [lane for each in operands for lane in each])]
        if name in WITH_OVERFLOW and len(operands[0]) == 1:
            [a], [b] = operands
            if isinstance(a, Integer) and isinstance(b, Integer):
                return list(self.integers.with_overflow(name.partition(".")[0], a, b))
        if name == "bitcast" and len(operands[0]) != lane_count(instruction.type):
            return [self._packed(instruction, operands[0])]
        if name.endswith(("element", "value", "vector", "reverse")):
            return self._moved(instruction, op, operands)
        return [self._lane(instruction, op, row) for row in _rows(operands)]

    def _moved(self, instruction: Instruction, op: Decoded, operands: list[Lanes]) -> Lanes:
        first = operands[0]
        if op.name == "vector.reverse" and not op.flags:
            return first[::-1]
        if op.name == "extractvalue":
            return [first[instruction.indices[0]]]
        indices = [each.value.value if isinstance(each, Integer) else None for each in operands[-1]]
        if op.name == "shufflevector":
            pool, unset = first + operands[1], self.filler(scalar_of(instruction.type))
            written = elements(op.operands[2])
            is_set = [isinstance(each, Scalar) for each in written] * (len(indices) // len(written))
            return [pool[index or 0] if is_given else unset for index, is_given in zip(indices, is_set, strict=True)]
        index = indices[0]
        if op.name.endswith("element") and isinstance(op.operands[-1], Scalar) and index in range(len(first)):
            assert index is not None
            return [first[index]] if op.name == "extractelement" else first[:index] + operands[1] + first[index + 1 :]
        raise UnsupportedError(f"this `{op.name}`", instruction.span)

    def _packed(self, instruction: Instruction, lanes: Lanes) -> Lane:
        """A mask as an integer."""
        bits = [each for each in lanes if isinstance(each, Bit)]
        if not (bits and isinstance(instruction.type, IntType)) or self._layout.big_endian:
            raise UnsupportedError("this `bitcast`", instruction.span)
        value = sum((as_integer(each).value * (1 << place) for place, each in enumerate(bits)), ZERO)
        return Integer(len(bits), value, reduce(Term.__or__, (each.poison for each in bits)), UNSIGNED)

    def _reduce(self, op: Decoded, lanes: Lanes) -> Lane:
        name, (total, *rest) = REDUCTIONS[op.name], lanes
        if isinstance(total, Expression) and not rest:
            raise UnsupportedError("a reduction of one lane")
        if name in MEET_SIGNALLING_NANS and "nnan" not in op.flags and not self.is_source:
            floats = (each for each in lanes if isinstance(each, Expression))
            self.require(are_numbers(self.state, floats), "a reduction may meet a NaN in any order")
        for lane in rest:
            if isinstance(total, Expression) and isinstance(lane, Expression):
                total = self.make(Operator(name, total.type), (total, lane), op.flags)
            else:
                total = self._binary(name, total, lane, NO_FLAGS)
        return total

    def after_phi(self, state: State, name: str, value: Expression) -> Expression:
        """With the licence of a variable's phi, which a source need not use."""
        phi = self.program.definitions[name]
        flags = NO_FLAGS if phi in self.program.owners else self.decoded[phi].flags
        return self.operations.flagged(state, self.is_source, value, flags)

    def make(self, operator: Operator, args: tuple[Expression, ...], flags: Flags = NO_FLAGS) -> Expression:
        return self.operations.make(self.state, self.is_source, operator, args, flags)

    def _lane(self, instruction: Instruction, op: Decoded, row: Sequence[Any]) -> Lane:
        name, x, type_ = op.name, row[0], scalar_of(instruction.type)
        if op.operator:
            return self._floating(op, row)
        if name in INTEGER_BINARY:
            return self._binary(name, x, row[1], op.flags)
        if name == "icmp":
            return self._compare(instruction.predicate, x, row[1], op.flags)
        if name == "select":
            return self.choose(x, row[1], row[2], op.flags)
        if name == "freeze":
            return self._frozen(x)
        if name == "bitcast" and isinstance(x, Expression) != isinstance(type_, FloatType):
            return self._typed(self.make(Operator(name, type_), (self._as_operand(x),)))
        if name == "abs" and isinstance(x, Integer):
            value = self.integers.read(x, SIGNED)
            overflows = row[1].holds & ~at_least(value, 1 - (1 << x.width - 1))
            return Integer(x.width, choose(at_least(value), value, -value), x.poison | overflows, UNSIGNED)
        if name in ("trunc", "zext", "sext") and isinstance(type_, IntType):
            return self.integers.cast(name, as_integer(x), type_.width, op.flags)
        if name == "ptrtoint" and type_ == IntType(_WIDE) and not self.is_source:
            return bits_of(x)
        raise UnsupportedError(f"this `{name}`", instruction.span)

    def _typed(self, made: Expression) -> Lane:
        return self.operations.integer_of(self.state, self.is_source, made) if made.integer else made

    def _as_operand(self, x: Lane) -> Expression:
        if isinstance(x, Expression):
            return x
        if isinstance(x, Address):
            raise UnsupportedError("an operation on a pointer")
        known_as = x.holds if isinstance(x, Bit) else self.state.facts.solved(self.integers.read(x, SIGNED))
        return self.operations.operand(self.state, self.is_source, x, known_as)

    def _floating(self, op: Decoded, row: Sequence[Any]) -> Lane:
        operator, flags = op.operator, op.flags
        assert operator
        if operator.name == "fcmp":
            return self.operations.compare(self.state, self.is_source, operator.detail, row[0], row[1], flags)
        is_signed = op.name == "sitofp" or "nneg" in flags
        if op.name in ("sitofp", "uitofp") and (x := as_integer(row[0])).width < _WIDE + is_signed:
            # Only the value matters, so that a counter which has been widened or narrowed is still the same.
            wide = self.integers.cast("sext" if op.name == "sitofp" else "zext", x, _WIDE, flags)
            name = operator.name.replace("uitofp", "sitofp")
            operator, flags, row = operator._replace(name=name), flags - {"nneg"}, [wide]
            assert isinstance(wide, Integer)
            chosen = None if op.effect else self._converted(operator, wide, flags)
            if chosen and self.state.facts.holds(~(chosen.poison ^ wide.poison)):
                return chosen
        made = self.make(operator, tuple(map(self._as_operand, row)), flags)
        if op.effect:
            self.state.side(self.is_source).effects.append((op.effect, made, self.state.guard))
        return self._typed(made)

    def _converted(self, operator: Operator, x: Integer, flags: Flags) -> Lane | None:
        """An integer that comparisons choose among constants, as a choice among floats."""
        if (value := x.value).value is not None:
            return self.make(operator, (self._as_operand(Integer(_WIDE, value, FALSE, SIGNED)),), flags)
        [(atom, times), *others] = value.linear.items
        if others or atom.kind != CHOICE or not (test := self.operations.comparison(atom.condition)):
            return None
        arms = (Integer(_WIDE, each * times + value.constant, x.poison) for each in atom.operands)
        a, b = (self._converted(operator, each, flags) for each in arms)
        return self.choose(Bit(test.holds) if x.poison is FALSE else test, a, b) if a and b else None

    def _binary(self, name: str, a: Any, b: Any, flags: Flags) -> Lane:
        if isinstance(a, Bit):
            if name not in _ON_BITS:
                raise UnsupportedError(f"`{name}` on `i1`")
            overlaps = a.holds & b.holds if "disjoint" in flags else FALSE
            return Bit(_ON_BITS[name](a.holds, b.holds), a.poison | b.poison | overlaps)
        if found := self.integers.binary(name, a, b, flags):
            return found
        if name.endswith(("div", "rem")):
            x, y = self.integers.read(a, SIGNED), self.integers.read(b, SIGNED)
            overflows = is_zero(y + 1) & (a.poison | is_zero(x + (1 << a.width - 1))) if name[0] == "s" else FALSE
            self.require(~(b.poison | is_zero(y) | overflows), "a division may be undefined")
        shifts = frozenset(["exact shift"] * (name in ("shl", "lshr", "ashr")))  # too far a shift is poison
        args = self._as_operand(a), self._as_operand(b)
        return self._typed(self.make(Operator(name, IntType(a.width)), args, flags | shifts))

    def _compare(self, predicate: str, a: Any, b: Any, flags: Flags) -> Bit:
        if not isinstance(a, Address):
            return self.integers.compare(predicate, as_integer(a), as_integer(b), flags)
        if not flags and (found := self.integers.compare_offsets(predicate, a, b)):
            return found
        if self.is_source:
            raise UnsupportedError("a comparison of addresses in the source")
        return self.integers.compare(predicate, bits_of(a), bits_of(b), flags)

    def _frozen(self, x: Lane) -> Lane:
        """The source may take zero for poison."""
        if (poison := self.state.facts.simplified(x.poison)) is FALSE:
            return x
        if isinstance(x, Address):
            raise UnsupportedError("a frozen pointer")
        if isinstance(x, Expression):
            return self.make(Operator("freeze", x.type), (x,))
        width = x.width if isinstance(x, Integer) else 1
        other = self.filler(IntType(width), is_poison=False) if self.is_source else None
        plain = Bit(x.holds) if isinstance(x, Bit) else Integer(x.width, x.value, FALSE, x.fits)
        return self.choose(Bit(poison), other or any_integer(width, FALSE), plain)

    def choose(self, test: Bit, a: Any, b: Any, flags: Flags = NO_FLAGS) -> Lane:
        if (holds := self.state.facts.simplified(test.holds)).value is not None or isinstance(a, Integer | Address):
            test = Bit(holds, self.state.facts.simplified(test.poison))
        if isinstance(a, Expression):
            return self.operations.select(self.state, self.is_source, test, a, b, flags)
        if test.poison is FALSE and (a is b or holds.value is not None):
            chosen: Lane = b if holds is FALSE else a
            return chosen
        if isinstance(a, Integer):
            return self.integers.select(test, a, b)
        poison = test.poison | ite(holds, a.poison, b.poison)
        if isinstance(a, Bit):
            return Bit(ite(holds, a.holds, b.holds), poison)
        if a.root is not b.root:
            raise UnprovedError("a pointer may be into either of two objects")
        trail = None if a.trail is None or b.trail is None else ite(holds, a.trail, b.trail)
        return Address(a.root, choose(holds, a.offset, b.offset), poison, trail)

    def _element_pointer(self, instruction: Instruction, flags: Flags, operands: list[Lanes]) -> Lanes:
        layout, found = self._layout, Lanes()
        for base, *indices in _rows(operands):
            type_, steps = instruction.element_type, list[tuple[Integer, int]]()
            for place, index in enumerate(map(as_integer, indices)):
                if place and isinstance(type_, StructType):
                    field = index.value.constant
                    steps.append((arithmetic.constant(_WIDE, layout.field_offset(type_, field)), 1))
                    type_ = type_.fields[field]
                    continue
                if place and not isinstance(type_, ArrayType):
                    raise UnsupportedError("an index into a vector", instruction.span)
                type_ = type_.element if place and isinstance(type_, ArrayType) else type_
                if type_ is None or getattr(type_, "scalable", False) or not layout.alloc_size(type_):
                    raise UnsupportedError("a step of no fixed size", instruction.span)
                steps.append((index, layout.alloc_size(type_)))
            found.append(self.integers.moved(base, steps, flags, self.is_source))
        return found

    def _access(self, instruction: Instruction, op: Decoded, operands: list[Lanes]) -> Lanes:
        state, writes = self.state, op.name.endswith("store")
        side, type_ = state.side(self.is_source), op.operands[0].type if writes else instruction.type
        [pointer], element, count = operands[writes], scalar_of(type_), lane_count(type_)
        assert isinstance(pointer, Address)
        size = self._layout.store_size(element)
        if self._layout.bit_size(element) != 8 * size:
            raise UnsupportedError(f"an access of type {type_}", instruction.span)
        mask: Sequence[Any] = operands[writes + 1] if op.name in MASKED else [Bit(TRUE)] * count
        if op.name not in MASKED:
            self._hold_valid(pointer, op.align, 0, size * count, TRUE)
        if op.scopes and any(state.facts.simplified(each.holds) is not FALSE for each in mask):
            state.spans.append(Span(op.scopes, pointer.root, pointer.offset, size * count, writes))
        start, found = state.facts.solved(pointer.offset), Lanes()
        if self.is_source and not state.looks_ahead:
            start = memory.as_in_target(state, pointer.root, start)
            state.steering |= start.linear.unknowns
        # An integer from outside the innermost loops is often a count or a stride.
        is_data = state.looks_ahead or self.program.is_in_innermost_loop(side.block)
        for place, bit in enumerate(mask):
            if op.name in MASKED:
                if self.is_source and state.facts.simplified(bit.poison) is not FALSE:
                    raise UnprovedError("a mask of the source may be poison")
                self.require(~bit.poison, "a mask may be poison")
                if (bit := Bit(state.facts.simplified(bit.holds), bit.poison)).holds is FALSE:
                    found += [] if writes else [self.choose(bit, operands[2][place], operands[2][place], op.flags)]
                    continue
                self._hold_valid(pointer, op.align, place * size, size, bit.holds)
            location = Location(pointer.root, start + place * size, element, size)
            access = Access(location, state.guard & bit.holds, op, operands[0][place] if writes else pointer, writes)
            if side.block and self.is_refused(access):
                raise UnsupportedError("an access that may be of `errno`", instruction.span)
            if writes:
                side.writes.append(access)
            else:
                access = access._replace(lane=memory.read(state, self.is_source, access, self.choose, is_data))
                is_whole = op.name not in MASKED
                found.append(access.lane if is_whole else self.choose(bit, access.lane, operands[2][place], op.flags))
            side.accesses.append(access)
        return found

    def _hold_range(self, instruction: Instruction, *given: Any) -> None:
        """What a copy or a fill requires beyond its accesses."""
        first, *rest = given
        address = first.root.address + first.offset
        if not rest:
            self.require(is_zero(remainder(address, instruction.align)), "an access may be misaligned")
        elif not first.root.is_apart_from(rest[0].root):
            distance, length = address - rest[0].root.address - rest[0].offset, self.integers.read(rest[1], UNSIGNED)
            is_below = at_least(-distance if instruction.flags == DOWNWARD else -distance - length)
            self.require(at_least(distance - length) | is_below, "a copy may overlap itself")

    def _hold_valid(self, pointer: Address, align: int, distance: int, size: int, where: Term) -> None:
        root, offset = pointer.root, pointer.offset + distance
        if self.is_source and pointer.trail is None:
            is_near = at_least(offset + SPACE - root.capacity, 1) & at_least(root.start + SPACE - offset, 1)
            if not self.state.facts.holds(within(offset, -SPACE >> 3, SPACE >> 3) | is_near):
                raise UnprovedError("an offset of the source may wrap")
        inside = at_least(offset - root.start) & at_least(root.end(self.state.epoch) - offset, size)
        if self.is_source:
            inside &= at_least(root.capacity - offset, size) & (
                TRUE if pointer.trail is None or distance else pointer.trail
            )
        self.require(inside, "an access may be out of bounds", where)
        if self.is_source and pointer.trail is not None:  # said of the counters alone, it keeps them from wrapping
            self.require(within(pointer.offset, 1 - SPACE // 2, SPACE // 2 - 1), "an object may be too large", where)
        self.require(~pointer.poison, "a pointer may be poison", where)
        self.require(is_zero(remainder(root.address + pointer.offset, align)), "an access may be misaligned", where)


def _rows(operands: list[Lanes]) -> Iterator[tuple[Any, ...]]:
    """The operands of each lane. A scalar goes with all."""
    count = max(map(len, operands))
    return zip(*(each if len(each) == count else repeat(each[0], count) for each in operands), strict=True)
