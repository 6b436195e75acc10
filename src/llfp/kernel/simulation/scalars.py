"""One side's constants, and its instructions on single lanes.

What would be undefined becomes a fact in the source, and a duty in the target.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import repeat
from typing import Any

from llfp.errors import UnsupportedError
from llfp.ir.analysis.constants import elements
from llfp.ir.attributes import ADDRESS, NULLNESS, WHOLLY, Capture
from llfp.ir.layout import DataLayout
from llfp.ir.model import ConstantExpression, Global, Instruction, Keyword, Local, Scalar, Value
from llfp.ir.types import POINTER, ArrayType, FloatType, IntType, PointerType, StructType, Type, VectorType, scalar_of
from llfp.kernel.simulation import arithmetic
from llfp.kernel.simulation.arithmetic import NO_FLAGS, Arithmetic, Flags, as_integer, bits_of, is_in_an_object
from llfp.kernel.simulation.canonical import canonical, quiet_result
from llfp.kernel.simulation.decoding import (
    ERRNO,
    INTEGER_BINARY,
    OPAQUE_INTEGER,
    POINTER_CASTS,
    Decoded,
)
from llfp.kernel.simulation.lanes import (
    NULL,
    SIGNED,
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
    type_of,
)
from llfp.kernel.simulation.lemmas import Lemmas
from llfp.kernel.simulation.operations import Operations
from llfp.kernel.simulation.program import Program
from llfp.kernel.simulation.state import Access, Duty, State
from llfp.semantics.state.values import lane_types
from llfp.solver.polynomials import CHOICE, ONE, ZERO, Polynomial, at_least, choose, is_zero, number, unknown
from llfp.terms.bits import boolean, ite
from llfp.terms.term import FALSE, TRUE, Term

_ON_BITS: dict[str, Callable[[Term, Term], Term]] = {"and": Term.__and__, "or": Term.__or__, "xor": Term.__xor__}
_AS_ON_BITS = {"add": "xor", "sub": "xor", "mul": "and", "umin": "and", "smax": "and", "umax": "or", "smin": "or"}
_AS_COMPARISON = {3: ("uno", False), 1020: ("ord", False), 516: ("oeq", True), 504: ("one", True)}
"""Tests for a NaN, a number, an infinity and a finite number, by their masks."""
_WIDE = 64


class LaneMachine:
    def __init__(
        self,
        program: Program,
        decoded: dict[Instruction, Decoded],
        layout: DataLayout,
        operations: Operations,
        variable: Callable[[str], Root],
    ) -> None:
        self.program, self.decoded, self.is_source = program, decoded, program.is_source
        self.layout, self.operations, self._variable = layout, operations, variable
        self._constants: dict[Value, Lanes] = {}
        self.may_be_errno: Callable[[State, Access], bool] = lambda *_: False
        """Whether an access may be of what a library call writes."""
        self.vscale = self.all_lanes = ONE
        self.lane = ZERO
        """Which lane of the scalable vectors is followed."""
        if strip := program.strip:
            least, most = strip.vscales
            self.vscale = unknown(least, most) if least < most else number(least)
            self.all_lanes, self.lane = self.vscale * strip.least_lanes, unknown(0, most * strip.least_lanes)
        self.locals: dict[Instruction, Root] = {}
        self.observed: dict[Root, frozenset[Capture]] = {}
        """What it has found out of each pointer."""
        self.state: State
        self.lemmas: Lemmas | None = None

    @property
    def followed_lane(self) -> Polynomial:
        """A rough run sees the first."""
        return ZERO if self.state.looks_ahead else self.lane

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
        if inner and inner.opcode in POINTER_CASTS and not isinstance(inner.type, VectorType):
            return [self._pointer_cast(inner, self.value(inner.operands[0])[0])]
        if operand not in self._constants:
            types = lane_types(operand.type)
            if isinstance(operand, Keyword) and operand.word in ("undef", "poison"):
                lanes = [self._constant(Keyword(each, operand.word)) for each in types]
            elif isinstance(operand.type, StructType):
                raise UnsupportedError("a constant of this kind")
            else:
                lanes = list(map(self._constant, elements(operand)))
            self._constants[operand] = lanes * (len(types) // len(lanes))
        return self._constants[operand]

    def _constant(self, value: Value) -> Lane:
        """`undef` is zero in the source, which it may be, and poison in the target, which is worse."""
        if isinstance(value, Global):
            return Address(self._variable(value.name))
        if value in (Keyword(POINTER, "null"), Scalar(POINTER, 0)):
            return Address(self._variable(NULL))
        if isinstance(value, Scalar) and not isinstance(value.type, IntType | FloatType):
            raise UnsupportedError("null in another address space")
        if isinstance(value, Keyword) and value.word in ("undef", "poison"):
            return self.filler(scalar_of(value.type), is_poison=value.word == "poison" or not self.is_source)
        if not isinstance(value, Scalar):
            raise UnsupportedError("a constant of this kind")
        if (
            isinstance(value.type, FloatType)
            and (f := value.type.format).to_stored(f.from_stored(value.bits)) != value.bits
        ):
            raise UnsupportedError("a constant that is not canonical")
        if not isinstance(value.type, IntType):
            return self.operations.constant(value.type, value.bits)
        return Bit(boolean(value.bits)) if value.type.width == 1 else arithmetic.constant(value.type.width, value.bits)

    def filler(self, type_: Type, is_poison: bool = True) -> Lane:
        if isinstance(type_, FloatType):
            return self.operations.constant(type_, None if is_poison else 0)
        poison = boolean(is_poison)
        if isinstance(type_, IntType):
            return Bit(FALSE, poison) if type_.width == 1 else Integer(type_.width, ZERO, poison, SIGNED | UNSIGNED)
        assert isinstance(type_, PointerType)
        return Address(Root(self.layout, type_), ZERO, poison)

    def after_phi(self, state: State, name: str, value: Expression) -> Expression:
        """With the licence of a variable's phi, which a source need not use."""
        phi = self.program.definitions[name]
        flags = NO_FLAGS if phi in self.program.owners else self.decoded[phi].flags
        return self.operations.flagged(state, self.is_source, value, flags)

    def make(self, operator: Operator, args: tuple[Expression, ...], flags: Flags = NO_FLAGS) -> Expression:
        return self.operations.make(self.state, self.is_source, operator, args, flags)

    def _lane(self, instruction: Instruction, op: Decoded, row: Sequence[Any]) -> Lane:
        name, x, type_ = op.name, row[0], scalar_of(instruction.type)
        if name in INTEGER_BINARY:
            return self._binary(name, x, row[1], op.flags)
        if name == "icmp":
            return self._compare(instruction.predicate, x, row[1], op.flags)
        if name == "select":
            return self.choose(x, row[1], row[2], op.flags)
        if name == "freeze":
            return self._frozen(x)
        if name == "bitcast" and type_of(x) == type_:
            same: Lane = x
            return same
        if name == "bitcast" and isinstance(type_, IntType) and x.name == "fabs" and not x.flags:
            bits = self._lane(instruction, op, x.args)  # LLVM writes a cleared sign bit in this way
            return self._binary("and", bits, arithmetic.constant(type_.width, (1 << type_.width - 1) - 1), NO_FLAGS)
        if name == "bitcast":
            return self._typed(self.make(Operator(name, type_), (self._as_operand(x),)))
        if name == "abs" and isinstance(x, Integer):
            value = self.integers.read(x, SIGNED)
            overflows = row[1].holds & ~at_least(value, 1 - (1 << x.width - 1))
            return Integer(x.width, choose(at_least(value), value, -value), x.poison | overflows, UNSIGNED)
        if name in ("trunc", "zext", "sext") and isinstance(type_, IntType):
            return self.integers.cast(name, as_integer(x), type_.width, op.flags)
        if name in POINTER_CASTS:
            return self._pointer_cast(instruction, x)
        if name == "usub.sat" and isinstance(x, Integer):
            excess = self.integers.read(x, UNSIGNED) - self.integers.read(row[1], UNSIGNED)
            value = choose(self.state.facts.simplified(at_least(excess)), excess, ZERO)
            return Integer(x.width, value, x.poison | row[1].poison, UNSIGNED)
        if name in OPAQUE_INTEGER:
            may_poison = name.endswith("shl.sat") or (name in ("ctlz", "cttz") and row[1].holds is not FALSE)
            flags = frozenset(["exact count"] * may_poison)
            return self._typed(self.make(Operator(name, type_), tuple(map(self._as_operand, row)), flags))
        raise UnsupportedError(f"this `{name}`", instruction.span)

    def _observe(self, pointer: Address, what: frozenset[Capture]) -> None:
        self.observed[pointer.root] = self.observed.get(pointer.root, what) | what

    def _pointer_cast(self, instruction: Instruction, x: Any) -> Lane:
        """A pointer that is made by a cast is an unknown function of the operand."""
        type_, state = scalar_of(instruction.type), self.state
        if isinstance(x, Address):
            self._observe(x, WHOLLY)
        if isinstance(type_, IntType):
            bits, name = bits_of(x), "trunc" if type_.width < x.root.width else "zext"
            return bits if type_.width == bits.width else self.integers.cast(name, bits, type_.width)
        assert isinstance(type_, PointerType)
        # After a call, another object may have that address.
        origin = x.root if isinstance(x, Address) else state.epoch
        value = state.facts.solved(x.offset if isinstance(x, Address) else self.integers.read(as_integer(x), UNSIGNED))
        state.steering |= value.linear.unknowns if self.is_source else frozenset()
        if (key := (type_, origin, value)) not in self.operations.casts:
            self.operations.casts[key] = Root(self.layout, type_)
        state.facts.assume((root := self.operations.casts[key]).lies_in_memory())
        return Address(root, ZERO, x.poison)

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
        if operator.name == "is.fpclass" and not flags and row[1].value.value in _AS_COMPARISON:
            return self._class_test(row[0], *_AS_COMPARISON[row[1].value.value])
        if op.name == "uitofp" and isinstance(row[0], Integer) and row[0].width == _WIDE:
            is_small = self.state.facts.simplified(at_least(self.integers.read(row[0], SIGNED))) is TRUE
            flags |= {"nneg"} if is_small else NO_FLAGS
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
        args, lemmas, state = tuple(map(self._as_operand, row)), self.lemmas, self.state
        made = (
            canonical(self.operations, lemmas, state, self.is_source, operator, args) if lemmas and not flags else None
        )
        made = made or self.make(operator, args, flags)
        if op.effect == ERRNO and lemmas and (quiet := quiet_result(self.operations, lemmas, state, made)):
            return quiet
        if op.effect:
            self.state.side(self.is_source).effects.append((op.effect, made, self.state.guard))
        return self._typed(made)

    def _class_test(self, x: Expression, predicate: str, is_of_magnitude: bool) -> Bit:
        """As the comparison that LLVM makes of it. No denormal mode changes the result."""
        assert isinstance(x.type, FloatType)
        limit = self.operations.constant(x.type, (f := x.type.format).to_stored(f.infinity * is_of_magnitude))
        tested = self.make(Operator("fabs", x.type), (x,)) if is_of_magnitude else x
        return self.operations.compare(self.state, self.is_source, predicate, tested, limit, NO_FLAGS)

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
            if (name := name if flags else _AS_ON_BITS.get(name, name)) not in _ON_BITS:
                raise UnsupportedError(f"`{name}` on `i1`")
            overlaps = a.holds & b.holds if "disjoint" in flags else FALSE
            return Bit(_ON_BITS[name](a.holds, b.holds), a.poison | b.poison | overlaps)
        if found := self.integers.binary(name, a, b, flags):
            return found
        if name in ("udiv", "urem") and b.poison is FALSE and (found := self._by_length(name, a, b, flags)):
            return found
        if name == "and" and (found := self._by_mask(a, b) or self._by_mask(b, a)):
            return found
        if name.endswith(("div", "rem")):
            x, y = self.integers.read(a, SIGNED), self.integers.read(b, SIGNED)
            overflows = is_zero(y + 1) & (a.poison | is_zero(x + (1 << a.width - 1))) if name[0] == "s" else FALSE
            self.require(~(b.poison | is_zero(y) | overflows), "a division may be undefined")
        shifts = frozenset(["exact shift"] * (name in ("shl", "lshr", "ashr")))  # too far a shift is poison
        if name in _ON_BITS and not flags:
            return self._bitwise(name, a, b)
        args = self._as_operand(a), self._as_operand(b)
        return self._typed(self.make(Operator(name, IntType(a.width)), args, flags | shifts))

    def _by_length(self, name: str, a: Integer, b: Integer, flags: Flags) -> Integer | None:
        """A division by a multiple of `vscale` has an unknown quotient, of which the facts say all."""
        facts, divisor = self.state.facts, self.integers.read(b, UNSIGNED)
        is_length = self.program.strip and divisor.linear.unknowns == self.vscale.linear.unknowns
        if flags or not is_length or divisor.limits[0] < 1:
            return None
        value = facts.solved(self.integers.read(a, UNSIGNED))
        quotient = self.operations.unknown_of(
            (value, divisor), -(most := max(1, *map(abs, value.limits))), most, value.linear.is_data
        )
        rest = value - quotient * divisor
        facts.assume(at_least(rest) & at_least(divisor - rest, 1) & (at_least(quotient) | ~at_least(value)))
        return Integer(a.width, rest if name == "urem" else quotient, a.poison, UNSIGNED)

    def _by_mask(self, x: Integer, mask: Integer) -> Integer | None:
        """`vscale` is a power of two, so a mask may round down to a multiple of it, or give the remainder."""
        if not (self.program.strip and self.program.strip.is_bounded):
            return None
        for length, keeps_rest in ((-mask.value, False), (mask.value + 1, True)):
            times = length.linear.items[0][1] if length.linear.items else 0
            if (
                length is self.vscale * times
                and times > 0
                and times.bit_count() == 1
                and not length.limits[1] >> x.width
            ):
                divisor = Integer(x.width, length, fits=UNSIGNED)
                if rest := self._by_length("urem", x, divisor, NO_FLAGS):
                    value = rest.value if keeps_rest else self.integers.read(x, UNSIGNED) - rest.value
                    return Integer(x.width, value, x.poison | mask.poison, UNSIGNED)
        return None

    def _bitwise(self, name: str, a: Integer, b: Integer) -> Lane:
        """A chain of one operation is an unknown function of the set of its operands, whose order does not show."""
        state, chains, parts = self.state, self.operations.chains, frozenset[Polynomial]()
        for x in (a, b):
            value = state.facts.solved(self.integers.read(x, SIGNED))
            own = chains.get((name, a.width, value)) or frozenset([value])
            parts = parts ^ own if name == "xor" else parts | own
            state.steering |= value.linear.unknowns if self.is_source else frozenset()
        if len(parts) < 2:
            return Integer(a.width, next(iter(parts), ZERO), a.poison | b.poison, SIGNED)
        result = self.operations.unknown_of((name, a.width, parts), -1 << a.width - 1, (1 << a.width - 1) - 1)
        chains[name, a.width, result] = parts
        return Integer(a.width, result, a.poison | b.poison, SIGNED)

    def _compare(self, predicate: str, a: Any, b: Any, flags: Flags) -> Bit:
        if not isinstance(a, Address):
            return self.integers.compare(predicate, as_integer(a), as_integer(b), flags)
        if not flags and (found := self.integers.compare_offsets(predicate, a, b)):
            return found
        is_null_test = predicate in ("eq", "ne") and any(e.root.name == NULL and e.offset is ZERO for e in (a, b))
        if is_null_test and not flags and self.state.facts.simplified(is_in_an_object(a) | is_in_an_object(b)) is TRUE:
            return Bit(boolean(predicate == "ne"), a.poison | b.poison)
        for each in (a, b):
            self._observe(each, NULLNESS if is_null_test and each.offset is ZERO else ADDRESS)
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
        layout, found = self.layout, Lanes()
        for base, *indices in rows(operands):
            type_, steps = instruction.element_type, list[tuple[Integer, int]]()
            for place, index in enumerate(map(as_integer, indices)):
                if place and isinstance(type_, StructType):
                    field = index.value.constant
                    steps.append((arithmetic.constant(_WIDE, layout.field_offset(type_, field)), 1))
                    type_ = type_.fields[field]
                    continue
                if place:
                    assert isinstance(type_, ArrayType | VectorType)
                    whole, type_ = type_, type_.element
                    if isinstance(whole, VectorType) and layout.bit_size(type_) != 8 * layout.alloc_size(type_):
                        raise UnsupportedError("an index into such a vector", instruction.span)
                is_idle = type_ is not None and not layout.alloc_size(type_)
                if type_ is None or (is_idle and index.value is not ZERO):
                    raise UnsupportedError("a step of no fixed size", instruction.span)
                steps.append((index, layout.alloc_size(type_)))
            found.append(self.integers.moved(base, steps, flags, self.is_source))
        return found


def rows(operands: list[Lanes]) -> Iterator[tuple[Any, ...]]:
    """The operands of each lane. A scalar goes with all."""
    count = max(map(len, operands))
    return zip(*(each if len(each) == count else repeat(each[0], count) for each in operands), strict=True)
