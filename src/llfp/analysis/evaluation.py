"""One operation run by the semantics: on constants to fold it, and on classes to learn what it may give and raise."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, reduce
from itertools import product
from operator import or_
from typing import NamedTuple

from llfp.errors import Span, UnsupportedError
from llfp.ieee.formats import (
    ALL,
    DOUBLE_DOUBLE,
    FLOAT,
    INF,
    NAN,
    NEGATIVE,
    NZERO,
    POSITIVE,
    PZERO,
    QNAN,
    SNAN,
    ZERO,
    Format,
    mirrored,
)
from llfp.ieee.rounding import MODE_NAMES
from llfp.ir.analysis.constants import elements, format_of
from llfp.ir.analysis.operations import BITWISE, FloatOperation
from llfp.ir.attributes import declared_denormal_modes
from llfp.ir.model import Aggregate, Function, Instruction, Keyword, Module, Scalar, Splat, Value
from llfp.ir.types import VOID, ArrayType, FloatType, IntType, StructType, Type, VectorType
from llfp.semantics.definitions import DEFINITIONS
from llfp.semantics.instructions.constants import constant_lanes
from llfp.semantics.library import libm
from llfp.semantics.machine import Machine
from llfp.semantics.operation import Operation
from llfp.semantics.rules import Rules
from llfp.semantics.state.choices import NAN_OPERAND, NAN_QUIET, Choices
from llfp.semantics.state.environment import NO_FLAGS, Environment
from llfp.semantics.state.values import Float, Int, Lane, Lanes, count_of
from llfp.semantics.state.world import World
from llfp.terms import floats
from llfp.terms.term import FALSE, SOURCE_CHOICE, TRUE, Symbol, Term, constant, variable

_BY_CORNERS = frozenset({"fadd", "fsub", "fmul", "fdiv", "fptrunc", "fpext", "sqrt", "fneg", "fabs"})


class KnownLane(NamedTuple):
    """What is known of one lane of an operand."""

    sort: Format | int
    """A format, or an integer's width."""
    classes: int = 0
    bits: int | None = None
    identity: int = 0
    """Operands with the same identity are one value."""


class _UsualChoices(Choices):
    """Makes each choice as hardware usually does: a NaN operand comes out quieted, and nothing is flushed."""

    def make(self, role: str, *context: Term, width: int = 1, f: Format | None = None, undef: bool = False) -> Term:
        return constant(width, int(role in (NAN_OPERAND, NAN_QUIET, "fuse", "signalling")))


def is_foldable(value: Value) -> bool:
    """Whether it is a constant made only of numbers, `undef` and poison."""
    if isinstance(value, Aggregate | Splat):
        return all(map(is_foldable, elements(value)))
    return isinstance(value, Scalar) or (isinstance(value, Keyword) and value.word not in ("null", "none"))


def only_value(f: Format, classes: int) -> int | None:
    """The value of a class that has just one: a zero or an infinity."""
    if classes & classes - 1 or not classes & (ZERO | INF) or f is DOUBLE_DOUBLE:
        return None
    return (f.infinity if classes & INF else 0) | (f.sign_bit if classes & NEGATIVE else 0)


def _lane(known: KnownLane) -> Lane:
    f, classes, bits, _ = known

    def unknown(part: str, width: int) -> Term:
        return variable(width, Symbol(f"{part} of {known}"))

    if isinstance(f, int):
        return Int(unknown("bits", f) if bits is None else constant(f, bits))
    if bits is not None or (bits := only_value(f, classes)) is not None:
        return Float.of(constant(f, bits))
    if classes & ~NAN:
        # The variable's name holds its classes, so this term means the same wherever it is met.
        number = floats.from_bits(f, unknown("bits", f.width))
        number.classes = classes | NAN if classes & NAN else classes
    else:
        number = floats.nan(f)
    quiet = constant(f.fraction_bits, 0 if classes & SNAN else f.quiet_bit)
    return Float(number, unknown("sign", 1), unknown("fraction", f.fraction_bits) | quiet)


def _as_constant(type_: Type, lanes: Iterator[Lane]) -> Value | None:
    if isinstance(type_, IntType | FloatType):
        lane = next(lanes)
        if lane.poison is TRUE:
            return Keyword(type_, "poison")
        bits = lane.bits.value if isinstance(lane, Int | Float) and lane.poison is FALSE else None
        return None if bits is None else Scalar(type_, bits)
    if not isinstance(type_, StructType | VectorType | ArrayType):
        return None
    fields = type_.fields if isinstance(type_, StructType) else [type_.element] * count_of(type_)
    parts = [part for each in fields if (part := _as_constant(each, lanes))]
    if len(parts) < len(fields):
        return None
    if isinstance(type_, VectorType) and len(set(parts)) == 1:
        return Splat(type_, parts[0]) if isinstance(parts[0], Scalar) else Keyword(type_, "poison")
    return None if isinstance(type_, VectorType) and type_.scalable else Aggregate(type_, tuple(parts))


class Evaluator:
    """Runs operations as they would run in any function with the given denormal modes and target."""

    def __init__(self, denormal_modes: tuple[str, ...], triple: str, data_layout: str, rules: Rules) -> None:
        self.rules, self._modes = rules, denormal_modes
        attributes = {'"denormal-fp-math"': ",".join(denormal_modes[:2])}
        if denormal_modes[2]:
            attributes['"denormal-fp-math-f32"'] = ",".join(denormal_modes[2:])
        self._function = Function(Module("", triple, data_layout), "", VOID, [], Span(""), attributes=attributes)
        self._worlds = {strict: World(self._function, rules, always_flags=strict) for strict in (False, True)}
        self._environment: Environment = self._worlds[False].environment
        self._memory = Machine(self._worlds[False], self._function, Choices(SOURCE_CHOICE)).memory
        self.classes = lru_cache(maxsize=1 << 16)(self._classes)

    def denormal_modes(self, f: Format) -> tuple[str, str]:
        """Those of results and of operands."""
        place = 2 if f is FLOAT and self._modes[2] else 0
        return self._modes[place], self._modes[place + 1]

    def must_quiet(self, op: FloatOperation) -> bool:
        """Whether no signalling NaN can come out of it."""
        return op.constrained and not (self.rules.constrained_nan == "plain" and op.exceptions == "ignore")

    def _machine(self, op: FloatOperation, choices: type[Choices] = Choices) -> Machine:
        machine = Machine(self._worlds[op.is_strict], self._function, choices(SOURCE_CHOICE), self._environment)
        machine.memory = machine.behaviour.memory = self._memory  # Its own would make a cycle, and outlive it.
        return machine

    def _run(self, machine: Machine, op: FloatOperation, rounding: str, operands: Sequence[Lanes]) -> Lanes:
        name = "float trunc" if op.name == "trunc" and format_of(op.type) else op.name
        instruction = Instruction(name, op.type, op.operands, None, op.flags, op.predicate)
        running = Operation(machine, self._function, instruction, name)
        if rounding == "dynamic":
            running.rounding = Environment.arbitrary(machine.world.input).rounding
        elif rounding:
            running.rounding = floats.mode(MODE_NAMES.index(rounding))
        running.assumes_rounding, running.exceptions, running.constrained = False, op.exceptions, op.constrained
        return DEFINITIONS[name](running, *operands)

    def fold(self, op: FloatOperation) -> Value | None:
        """The result on constants, if all possible rounding modes agree on it and no flag would be lost."""
        # A result that is rounded once lies between its upward and its downward rounding in any mode.
        deciding = MODE_NAMES if op.name == "powi" else ("upward", "downward")
        machine = self._machine(op, _UsualChoices)
        try:
            given = [constant_lanes(machine, self._function.module, each, lambda _: []) for each in op.operands]
            first, *others = [
                self._run(machine, op, each, given)
                for each in (deciding if op.rounding == "dynamic" else [op.rounding])
            ]
        except UnsupportedError:
            return None
        if machine.behaviour.undefined or machine.behaviour.proof_gaps or machine.environment.must != NO_FLAGS:
            return None
        agree = all(a.terms() == b.terms() for other in others for a, b in zip(first, other, strict=True))
        return _as_constant(op.type, iter(first)) if agree else None

    def is_silent(self, op: FloatOperation, operands: Sequence[KnownLane]) -> bool:
        """Whether the operation, on scalars like these, owes no exception."""
        if not op.is_strict or any(isinstance(each.sort, Format) and not each.classes for each in operands):
            return True
        machine = self._machine(op)
        self._run(machine, op, op.rounding, [[_lane(each)] for each in operands])
        return machine.environment.must == NO_FLAGS

    def _classes(self, name: str, f: Format, operands: tuple[KnownLane, ...], rounding: str, nsz: bool) -> int:
        """The classes of a lanewise operation's result. Both NaN bits stand for any NaN."""
        if name not in BITWISE and DOUBLE_DOUBLE in (f, *(each.sort for each in operands)):
            return ALL
        if name == "frem" and any(not each.classes & ~NAN for each in operands):
            return NAN
        if name in ("fma", "fmuladd"):
            # Fused or not, the product lies between its two roundings.
            middle = KnownLane(f, self.classes("fmul", f, operands[:2], "dynamic", nsz), identity=-1)
            return self.classes("fadd", f, (middle, operands[2]), "dynamic", nsz)
        op = FloatOperation(name, FloatType(f), [], frozenset(["nsz"] * nsz))
        found = 0
        for case in [operands] if name in _BY_CORNERS else product(*map(_by_sign, operands)):
            [result] = self._run(self._machine(op), op, rounding, [[_lane(each)] for each in case])
            assert isinstance(result, Float)
            found |= result.number.classes
        is_exact = not nsz and self.denormal_modes(f) == ("ieee", "ieee")
        return found & _bounds(name, f, operands, rounding) if is_exact else found


def _bounds(name: str, f: Format, operands: Sequence[KnownLane], rounding: str) -> int:
    """What the terms do not show of a result's classes. The bits of a mask are in numeric order."""
    found = ALL
    if name in libm.UNARY:
        return reduce(or_, (_library_range(name, f, each) for each in _by_sign(operands[0])))
    if name in ("fadd", "fsub") and rounding not in ("downward", "dynamic"):
        second = NZERO if name == "fadd" else PZERO
        return ALL if operands[0].classes & NZERO and operands[1].classes & second else ALL & ~NZERO
    for classes in (each.classes for each in operands if name[:3] in ("min", "max") and not each.classes & NAN):
        found &= NAN | (-(classes & -classes) if name[:3] == "max" else (1 << classes.bit_length()) - 1)
    return found


def _by_sign(known: KnownLane) -> list[KnownLane]:
    """Cases that cover the operand. In each, more of an operation's selections fold away."""
    if isinstance(known.sort, int) or known.bits is not None:
        return [known]
    groups = (SNAN, QNAN, NEGATIVE & ~ZERO, NZERO, PZERO, POSITIVE & ~ZERO)
    return [known._replace(classes=known.classes & group) for group in groups if known.classes & group]


def _library_range(name: str, f: Format, known: KnownLane) -> int:
    """The classes between the bounds that C gives a function, and those of its special cases."""
    x = _lane(known)
    assert isinstance(x, Float)
    if not known.classes & ~NAN:
        return NAN
    is_symmetric = name in libm.ODD or name in libm.EVEN
    shape = libm.UNARY[name](floats.abs_(x.number) if is_symmetric else x.number, libm.numbers(f))
    ends = shape.least.classes | shape.most.classes
    between = (1 << ends.bit_length()) - (ends & -ends)
    found = 0
    for condition, value in [*shape.exact, (TRUE, None)]:
        found |= 0 if condition is FALSE else between if value is None else value.classes
        if condition is TRUE:
            break
    return mirrored(found) if name in libm.ODD and known.classes & NEGATIVE else found


_evaluator = lru_cache(maxsize=64)(Evaluator)


def evaluator_for(function: Function, rules: Rules) -> Evaluator:
    module = function.module
    return _evaluator(declared_denormal_modes(function.attributes), module.triple, module.data_layout, rules)
