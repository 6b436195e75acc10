"""The floats of the two sides as expressions over the reals, read from the origins of their lanes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import islice

from llfp.ieee.arithmetic import as_fraction
from llfp.ieee.formats import DOUBLE_DOUBLE, FINITE, FLOAT, SUB, Format
from llfp.ir.analysis.callgraph import reached_functions
from llfp.ir.attributes import declared_denormal_modes
from llfp.ir.catalogue.operations import Trait, intrinsics_with
from llfp.ir.model import REWRITE_FLAGS, Function, Instruction
from llfp.ir.spelling import label_of
from llfp.semantics.behaviour import Behaviour
from llfp.semantics.library.libm import UNARY
from llfp.semantics.state.choices import ANY_VALUE
from llfp.semantics.state.values import Float, Int, Origin
from llfp.terms import floats
from llfp.terms.rewriting import resolve_symbols
from llfp.terms.term import CHOICE, Term, constant

SUMS = frozenset({"fadd", "fsub"})
FUSED = frozenset({"fma", "fmuladd"})
ARITHMETIC = SUMS | FUSED | {"fmul", "fdiv"}
FUNCTIONS = frozenset({*UNARY, "sqrt", "pow", "powi", "ldexp", "hypot", "atan2"})
CONVERSIONS = frozenset({"sitofp", "uitofp"})
ROUNDING = ARITHMETIC | FUNCTIONS | {"fptrunc"}
MINIMA = frozenset({"minnum", "minimum", "minimumnum"})
EXTREMA = frozenset(intrinsics_with(Trait.EXTREMUM))
IGNORE_NANS = frozenset(name for name in EXTREMA if name.endswith("num"))
FENCE, SAME, LEAF = "arithmetic.fence", "same", "leaf"
_KNOWN = ROUNDING | EXTREMA | CONVERSIONS | {"fneg", "fabs", "copysign", "select", FENCE, SAME}
_SYNONYMS = {
    "fpext": SAME, "chosen": SAME, "fmin": "minnum", "fmax": "maxnum",
    "sincos.0": "sin", "sincos.1": "cos", "sincospi.0": "sinpi", "sincospi.1": "cospi",
}  # fmt: skip

Atom = tuple[Hashable, bool]
"""What a value is up to its sign, and whether it is the negation of that."""


@dataclass(slots=True, eq=False)
class Expression:
    name: str
    args: tuple[Expression, ...]
    lane: Float
    term: Term
    """Its number, with 0 for each choice that affects only the sign of a zero or the bits of a NaN."""
    atom: Atom
    constant: Fraction | None = None
    integer: Int | None = None
    """The condition of a `select`, or an integer operand, with plain terms."""
    flags: frozenset[str] = frozenset()
    instruction: Instruction | None = None
    denormals: tuple[str, ...] = ()
    """The output and input denormal modes of its function."""
    mode: Term | None = None
    """In strict code, the rounding mode in which it is computed."""

    @property
    def format(self) -> Format:
        return self.lane.format

    @property
    def key(self) -> Hashable:
        return self.atom[0]

    @property
    def is_free(self) -> bool:
        """Whether anything lets it be computed in another way."""
        return self.name in ROUNDING and bool(self.flags & REWRITE_FLAGS or self.name == "powi" or self.has_fpmath)

    @property
    def has_fpmath(self) -> bool:
        return self.instruction is not None and "fpmath" in self.instruction.metadata

    @property
    def label(self) -> str:
        return label_of(self.instruction) if self.instruction else "the value"

    def negated(self) -> Expression:
        sign = self.lane.nan_sign if self.lane.stored is None else self.lane.sign
        lane = self.lane.with_sign(floats.neg(self.lane.number), ~sign)
        value = None if self.constant is None else -self.constant
        return Expression("fneg", (self,), lane, floats.neg(self.term), (self.key, not self.atom[1]), value)


def is_opaque(origin: Origin) -> bool:
    """Whether the algebra takes the result of that operation for an input."""
    return _SYNONYMS.get(origin.name, origin.name) not in _KNOWN


def below(roots: Iterable[Expression], stops: Callable[[Expression], object] = lambda _: False) -> list[Expression]:
    """Each subexpression once, operands first. Nothing is visited beneath one that stops the walk."""
    seen: dict[Expression, None] = {}
    stack = [(root, False) for root in roots]
    while stack:
        each, expanded = stack.pop()
        if each in seen:
            continue
        if expanded or not each.args or stops(each):
            seen[each] = None
        else:
            stack.append((each, True))
            stack.extend((arg, False) for arg in reversed(each.args))
    return list(seen)


class Plain:
    """Terms without the choices of zero signs and NaN bits, so that equal computations of the sides are one term."""

    def __init__(self, *machines: Behaviour) -> None:
        self._machines, self._read = machines, [0] * len(machines)
        self._done: dict[Term, Term] = {}
        self._first: dict[Hashable, Term] = {}
        self._counts: Counter[Hashable] = Counter()

    def _read_choices(self) -> None:
        """A choice that changes a number is kept. The other side's choice in the same situation maps to it."""
        for side, machine in enumerate(self._machines):
            made = list(islice(machine.choices.made.items(), self._read[side], None))
            self._read[side] += len(made)
            for choice, context in made:
                role = choice.data.role
                if role in (ANY_VALUE, "fuse"):
                    situation = (role, choice.sort, *(map(self, context) if role == "fuse" else ()))
                    self._counts[side, situation] += 1
                    self._done[choice] = self._first.setdefault((situation, self._counts[side, situation]), choice)
                else:
                    self._done[choice] = constant(choice.sort, 0)

    def _plain_choice(self, choice: Term) -> Term:
        self._read_choices()
        return self._done.get(choice, choice)

    def __call__(self, root: Term) -> Term:
        return resolve_symbols(root, self._done, CHOICE, self._plain_choice)


class Expressions:
    """The expressions of one side."""

    def __init__(self, plain: Plain, function: Function) -> None:
        self._plain, self._function = plain, function
        self._callee_of = {
            each: f for f in reached_functions(function) if f is not function for each in f.instructions()
        }
        self._built: dict[int, Expression] = {}
        self.keys: set[Hashable] = set()

    def expressions(self) -> list[Expression]:
        return list(self._built.values())

    def of(self, root: Float) -> Expression:
        pending = [root]
        while pending:
            lane = pending[-1]
            if id(lane.origin or lane) not in self._built:
                operands = [each for each in lane.origin.operands if isinstance(each, Float)] if lane.origin else []
                if missing := [each for each in operands if id(each.origin or each) not in self._built]:
                    pending += missing
                    continue
                built = self._build(lane, tuple(self._built[id(each.origin or each)] for each in operands))
                self._built[id(lane.origin or lane)] = built  # which keeps the lane, and so its id, alive
                self.keys.add(built.key)
            pending.pop()
        return self._built[id(root.origin or root)]

    def _build(self, lane: Float, args: tuple[Expression, ...]) -> Expression:
        term, origin, f = self._plain(lane.number), lane.origin, lane.format
        negative = term.op == "fneg" or (term.value is not None and term.value >= f.sign_bit)
        key: Hashable = floats.neg(term) if negative else term
        value = as_fraction(f, term.value) if term.value is not None and term.classes & FINITE else None
        name = _SYNONYMS.get(origin.name, origin.name) if origin else LEAF
        if f is DOUBLE_DOUBLE and (bits := self._plain(lane.bits)).value != term.value:
            key, negative, value = bits, False, None
        elif f is DOUBLE_DOUBLE and term.value is None:
            key, negative = bits, False
        if name == FENCE:
            key, value = (FENCE, key), None
        if origin is None or is_opaque(origin):
            return Expression(LEAF, (), lane, term, (key, negative), value)
        integers = [Int(*map(self._plain, (each.bits, each.poison))) for each in origin.operands if type(each) is Int]
        integer = integers[0] if integers else None
        modes = self._denormals(origin.instruction, args[0].format if args else f)
        if modes[1] != "ieee" and (name in ROUNDING | EXTREMA or origin.name == "fpext"):
            args = tuple(self._as_read(each, modes[1]) for each in args)
        atom = key, negative
        return Expression(name, args, lane, term, atom, value, integer, origin.flags, origin.instruction, modes)

    def _denormals(self, instruction: Instruction | None, f: Format) -> tuple[str, ...]:
        callee = self._callee_of.get(instruction) if instruction else None
        declared = declared_denormal_modes((callee or self._function).attributes)
        return tuple(declared[2:] if f is FLOAT and declared[2] else declared[:2])

    def _as_read(self, operand: Expression, mode: str) -> Expression:
        """A subnormal literal is zero where inputs are flushed, and no known number where they may be."""
        if operand.name == "select":
            arms = tuple(self._as_read(each, mode) for each in operand.args)
            return operand if arms == operand.args else replace(operand, args=arms)
        if operand.name in ROUNDING or operand.constant is None or not operand.term.classes & SUB:
            return operand
        if mode == "dynamic":
            return Expression(LEAF, (), operand.lane, operand.term, ((mode, operand.term), False))
        sign = operand.format.sign_bit if mode == "preserve-sign" and operand.constant < 0 else 0
        return self._build(Float.of(constant(operand.format, sign)), ())
