"""What the fast-math flags, attributes and denormal modes of a user's function leave open in a run of it."""

from collections.abc import Iterator, Mapping, Sequence
from enum import Enum, auto
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from flint import ctx

from llfp.backend.conformance import bounds
from llfp.backend.conformance.bounds import ESTIMATE, UNBOUNDED, Bound
from llfp.backend.conformance.catalogue import APPROXIMATE
from llfp.backend.conformance.subject import Row, Subject
from llfp.ieee.formats import DOUBLE_DOUBLE, FINITE, INF, NAN, SUB, ZERO
from llfp.interpreter import Traced, can_hold, columns_of
from llfp.ir.analysis.effects import is_annotation
from llfp.ir.attachments import fpmath_of
from llfp.ir.model import REWRITE_FLAGS, Function, Instruction
from llfp.kernel.licences.operations import may_round, operation_of
from llfp.kernel.licences.reach import computed_in, has_leeway
from llfp.reals.balls import PRECISION, of_float
from llfp.reals.expressions import CONVERSIONS, FENCE, FUNCTIONS
from llfp.semantics.operation import by_lane
from llfp.semantics.state.records import Step
from llfp.semantics.state.values import Float, Int, Lane, Pointer
from llfp.terms import floats
from llfp.terms.bits import all_, any_, eq, has_class
from llfp.terms.operations import signed
from llfp.terms.rewriting import substitute
from llfp.terms.term import CHOICE, TRUE, UNDEF, Term, constant, walk

_COPIES = frozenset({"chosen", FENCE})
_COMPARISONS = ("fcmp", "fcmps")
_TO_INTEGER = ("fptosi", "fptoui", "fptosi.sat", "fptoui.sat")
_TO_INTEGRAL = ("floor", "ceil", "float trunc", "round", "roundeven", "rint", "nearbyint")


class Standing(Enum):
    """Of one result of one run."""

    FIXED = auto()
    """No licence explains it, so it is held to the model."""
    BOUNDED = auto()
    """It is within the bound on licensed rewrites."""
    OPEN = auto()
    """Nothing is promised of it."""


class _Value(NamedTuple):
    bound: Bound
    is_licensed: bool = False
    rests_on: frozenset[Term] = frozenset()
    """The terms, of those that its bound was worked out from, that depend on a choice."""

    @property
    def is_loose(self) -> bool:
        """A sum or a product that stands alone has no other form."""
        return self.is_licensed and self.bound.tally.roundings > 1


def _floats(lanes: Sequence[Lane]) -> list[Float]:
    return [each for each in lanes if isinstance(each, Float)]


def _chosen(*terms: Term) -> frozenset[Term]:
    return frozenset(each for each in terms if each.depends & CHOICE)


class Licences:
    def __init__(self, subject: Subject, function: Function, traced: Traced) -> None:
        self._subject, self._function, self._traced = subject, function, traced
        self._implied = subject.implied_flags
        self._leeway = {
            each: bool(self._implied & REWRITE_FLAGS) or has_leeway(each)
            for each in {step.instruction for step in traced.steps}
        }
        operands = (lane for step in traced.steps for lane in chain(step.lanes, *step.operands))
        self._computed = list(computed_in([*operands, *traced.results])) if subject.is_rewritable else []
        self._licensed: set[Float] = set()
        for lane in self._computed:
            if self._has_licence(lane) or (lane.origin and not self._licensed.isdisjoint(lane.origin.operands)):
                self._licensed.add(lane)
        self._numbers = {each.number for each in self._licensed if each.number.op != "from_bits"}
        self._follows: dict[Term, bool] = {}
        self._steering = list(self._steering_steps())

    def _has_licence(self, lane: Float) -> bool:
        each = lane.origin.instruction if lane.origin else None
        return bool(each and self._leeway.get(each) and (may_round(each, self._function) or each.opcode == "fpext"))

    def _follows_licence(self, term: Term) -> bool:
        """Whether a value that has lost its origin, as bits do, was made from a licensed one."""
        for each in walk([term], known=self._follows):
            is_licensed = each.value is None and each in self._numbers
            self._follows[each] = is_licensed or any(self._follows[arg] for arg in each.args)
        return self._follows[term]

    def _steering_steps(self) -> Iterator[tuple[Step, str, list[Float]]]:
        """Those that make an integer or mere bits of floats which a rewrite may change, each with those floats."""
        stored: dict[Lane, None] = {}
        are_constant = any(each.value is not None for each in self._numbers)  # then terms do not show what follows
        for step in self._traced.steps:
            each, given = step.instruction, list(chain(*step.operands))
            if is_annotation(each.callee_name or "") or self._function.module.defines(each.callee_name or ""):
                continue
            moved = set(given)
            made = [e for e in step.lanes if not (e in moved or e.poison is TRUE or getattr(e, "origin", None))]
            name = operation_of(each) if made else ""
            taken = [e for e in _floats(given) if e in self._licensed]
            if name in _COMPARISONS and self._leeway[each]:
                taken = _floats(given)
            elif not step.lanes:
                stored.update(dict.fromkeys(given))
            elif any(isinstance(e, Pointer) for e in given):
                pieces = (e for e in made if e not in stored and not isinstance(e, Pointer))
                if any(are_constant or self._follows_licence(e.terms()[1]) for e in pieces):
                    taken += [e for e in _floats(list(stored)) if e in self._licensed]
            if made and taken:
                yield step, name, taken

    @cached_property
    def _is_outside(self) -> Term:
        """Whether a run meets a value that the attributes rule out, or that the processor treats otherwise."""
        subject, found = self._subject, []
        ruled_out = NAN * ("nnan" in self._implied) | INF * ("ninf" in self._implied)
        for step in self._traced.steps:
            name, given = operation_of(step.instruction), _floats(list(chain(*step.operands)))
            for lane in (*given, *_floats(step.lanes)):
                found.append(step.path & has_class(lane.number, ruled_out | SUB * (lane.format in subject.unmatched)))
            for lane in _floats(step.lanes):  # A processor may flush what would have rounded up to a normal number.
                if lane.format in subject.flushing and lane.origin and lane.origin.instruction is step.instruction:
                    least = constant(lane.format, lane.format.least_normal)
                    is_made = all_(~eq(floats.abs_(e.number), least) for e in given if e.format is lane.format)
                    is_made = TRUE if name in ("fmul", "fdiv", "fma", "fmuladd") else is_made
                    found.append(step.path & is_made & eq(floats.abs_(lane.number), least))
            if "nsz" in self._implied and name in ("bitcast", "is.fpclass", "copysign", "fdiv"):
                shown = given if name == "bitcast" else given[-len(step.lanes) :]
                found += [step.path & floats.is_zero(each.number) for each in shown]
        return any_(found)

    @cached_property
    def _terms(self) -> list[Term]:
        """All that a row's standings are worked out from."""
        steps = [step for step, _, _ in self._steering]
        lanes = [*self._computed, *self._traced.results, *(e for step in steps for e in chain(*step.operands))]
        lanes += [each for lane in self._computed if lane.origin for each in lane.origin.operands]
        return [self._is_outside, *(step.path for step in steps), *(each.terms()[1] for each in lanes)]

    def standings(self, rows: Sequence[Row], observed: Sequence[Row]) -> list[list[Standing] | None]:
        """For each result of each run, or None where a licence may have changed the course of the run."""
        columns = columns_of(self._terms, self._traced.arguments, rows)
        with ctx.workprec(PRECISION):
            return [
                None if columns[self._is_outside][at] else _Run(self, rows[at], columns, at).standings(seen)
                for at, seen in enumerate(observed)
            ]

    def _error(self, lane: Float, name: str, each: Instruction) -> float:
        """The relative error that an approximation may add."""
        flags = each.flags | self._implied
        if name in APPROXIMATE - {"powi"} or ("afn" in flags and name in FUNCTIONS | {"fdiv"}):
            return ESTIMATE
        if name == "fdiv" and "arcp" in flags:
            return ESTIMATE
        ulps = fpmath_of(each, self._function.module) if "fpmath" in each.metadata else None
        return float(ulps) * 2.0 ** (1 - lane.format.precision) if ulps else 0


class _Run:
    """The bounds at one input."""

    def __init__(self, licences: Licences, row: Row, columns: Mapping[Term, Sequence[int]], at: int) -> None:
        self._of, self._row, self._columns, self._at = licences, row, columns, at
        self._values: dict[Float, _Value] = {}

    def _bits(self, term: Term) -> int:
        return int(self._columns[term][self._at])

    def _operands(self, lane: Float) -> list[Float]:
        if not lane.origin:
            return []
        if lane.origin.name == "select":
            condition, *arms = lane.origin.operands
            return _floats([arms[not self._bits(condition.terms()[1])]])
        return _floats(lane.origin.operands)

    def _value(self, root: Float) -> _Value:
        pending, values = [root], self._values
        while pending:
            if (lane := pending[-1]) in values:
                pending.pop()
            elif waiting := [each for each in self._operands(lane) if each not in values]:
                pending += waiting
            else:
                values[lane] = self._result(lane, [values[each] for each in self._operands(lane)])
        return values[root]

    def _as_computed(self, lane: Float) -> _Value:
        return _Value(bounds.of_number(lane.format, self._bits(lane.number)), False, _chosen(lane.number))

    def _result(self, lane: Float, operands: list[_Value]) -> _Value:
        f, origin = lane.format, lane.origin
        if origin is None:
            is_unknown = lane.number.depends & UNDEF or self._of._follows_licence(lane.number)
            return _Value(UNBOUNDED, True) if is_unknown else self._as_computed(lane)
        name, given = origin.name, [each.bound for each in operands]
        integers = [each.bits for each in origin.operands if isinstance(each, Int)]
        rests_on = _chosen(*integers).union(*(each.rests_on for each in operands))
        has_licence = self._of._has_licence(lane)
        is_licensed = has_licence or any(each.is_licensed for each in operands)
        bound: Bound | None = None
        if name == "select" or name in _COPIES:
            bound = given[0]
        elif name == "fpext":  # What it widens may never be rounded.
            bound = bounds.rounded(given[0], f) if given[0].tally.roundings else given[0]
        elif name in CONVERSIONS:
            value = self._bits(integers[0])
            bound = bounds.of_integer(value if name == "uitofp" else signed(value, integers[0].sort))
            bound = bound if bound.real == of_float(f, self._bits(lane.number)) else bounds.rounded(bound, f)
        elif given and origin.instruction and f is not DOUBLE_DOUBLE:
            given += [bounds.of_integer(signed(self._bits(each), each.sort)) for each in integers]
            bound = bounds.of_operation(name, f, given, self._of._error(lane, name, origin.instruction))
            if bound and has_licence and ("fpmath" in origin.instruction.metadata or "nsz" in self._of._implied):
                bound = bounds.rounded(bound, f)
        if bound:
            return _Value(bound, is_licensed, rests_on)
        if has_licence or not all(self._is_settled(each, name) for each in self._operands(lane)):
            return _Value(UNBOUNDED, True)
        computed = self._as_computed(lane)
        return computed._replace(rests_on=rests_on | computed.rests_on)

    def _is_settled(self, lane: Float, operation: str) -> bool:
        """Whether the operation makes the same of every licensed form of the float."""
        value = self._value(lane)
        if not value.is_loose:
            return True
        ball = value.bound.ball
        if operation in _TO_INTEGER:
            return ball.is_exact() or abs(ball).floor().unique_fmpz() is not None or bool(abs(ball) < 1)
        if operation in _TO_INTEGRAL and not ball.is_exact():
            return (2 * ball).floor().unique_fmpz() is not None and not (2 * ball).contains_integer()
        return ball.is_finite() and ball.is_exact() and not ball.is_zero()

    def _is_decided(self, x: Float, y: Float, has_licence: bool) -> bool:
        a, b = self._value(x), self._value(y)
        if not (a.is_loose or b.is_loose or (has_licence and a.bound.tally.roundings + b.bound.tally.roundings)):
            return True
        for special, lane, other in ((a, x, b), (b, y, a)):
            if not (special.bound.tally.roundings or lane.format.classify(self._bits(lane.number)) & FINITE):
                return bool(other.bound.ball.is_finite())
        ball = bounds.rounded(bounds.difference(a.bound, b.bound), x.format).ball
        return bool(ball > 0 or ball < 0 or ball.is_zero())

    def _is_steady(self) -> bool:
        """Whether no rewrite changes a branch, an address or an integer."""
        for step, name, taken in self._of._steering:
            if not (self._bits(step.path) or step.path.depends & CHOICE):
                continue
            if name in _COMPARISONS:
                pairs = (_floats(row) for row in by_lane(step.operands))
                if not all(self._is_decided(x, y, self._of._leeway[step.instruction]) for x, y in pairs):
                    return False
            elif not all(self._is_settled(each, name) for each in taken):
                return False
        return True

    def _is_certain(self, terms: frozenset[Term]) -> bool:
        """Whether no choice changes these terms, but for the sign of a zero."""
        if not terms:
            return True
        same = []
        for term in terms:
            value = constant(term.sort, self._bits(term))
            same.append(eq(term, value) if isinstance(term.sort, int) else eq(term, value) | floats.equal(term, value))
        given = {
            each: constant(each.sort, bits) for each, bits in zip(self._of._traced.arguments, self._row, strict=True)
        }
        return can_hold(substitute(~all_(same), given)) is False

    def _standing(self, lane: Lane, seen: int) -> Standing:
        if not isinstance(lane, Float):
            return Standing.FIXED
        f = lane.format
        bits, computed = f.from_stored(seen), self._bits(lane.number)
        if "nsz" in self._of._implied and f.classify(bits) & ZERO and f.classify(computed) & ZERO:
            return Standing.BOUNDED
        if bits == computed or not self._of._subject.is_rewritable or not (value := self._value(lane)).is_loose:
            return Standing.FIXED
        if not value.bound.ball.is_finite():
            return Standing.OPEN
        if f.classify(bits) & FINITE and value.bound.ball.overlaps(of_float(f, bits)):
            return Standing.BOUNDED
        return Standing.FIXED if self._is_certain(value.rests_on) else Standing.OPEN

    def standings(self, observed: Row) -> list[Standing] | None:
        """`observed` is empty if the program died."""
        if not self._is_steady():
            return None
        steered = frozenset[Term]().union(*(each.rests_on for each in self._values.values()))
        found = list(map(self._standing, self._of._traced.results, observed))
        return found if self._is_certain(steered) else None
