"""Which differences in a run on constants no licensed rewrite could make.

A licensed rewrite keeps the real value of an expression. So each float gets a ball that holds both that value and the
computed one, and two floats differ beyond any licence if their balls are apart and no rounding can have steered the run.
"""

from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from itertools import chain
from typing import NamedTuple

from flint import arb, ctx

from llfp.check.concrete import TrialRun
from llfp.check.leeway import ESTIMATED_BITS, has_leeway, is_short
from llfp.ieee.arithmetic import as_fraction
from llfp.ieee.formats import FINITE, NAN, SUB, ZERO
from llfp.ir.analysis.effects import is_annotation
from llfp.kernel.licences.operations import operation_of
from llfp.kernel.obligations import Obligation
from llfp.reals.balls import PRECISION, Ball, of_float, operate
from llfp.reals.expressions import ARITHMETIC, CONVERSIONS, EXTREMA, FENCE, FUNCTIONS, ROUNDING
from llfp.semantics.behaviour import Behaviour
from llfp.semantics.operation import by_lane
from llfp.semantics.state.records import Step
from llfp.semantics.state.values import Float, Int, Origin, Pointer
from llfp.terms.term import FALSE, Term

_COPIES = frozenset({"chosen", "fpext", FENCE})
_KNOWN = (ROUNDING | EXTREMA | {"fneg", "fabs"}) - {"powi", "ldexp", "atan2"}
_LIBRARY = FUNCTIONS - {"sqrt"}
_SPARE_BITS = 4  # a constant that was folded from several may be so far off
_OF_CONTROL = frozenset({"defined", "event", "race", "promise"})


class _Value(NamedTuple):
    ball: Ball
    is_free: bool = False
    """Whether a rewrite may change it."""
    is_estimate: bool = False


def _bits(lane: Float) -> int:
    return lane.format.nan if lane.number.value is None else lane.number.value


def _inputs(lane: Float) -> list[Float]:
    return [each for each in lane.origin.operands if isinstance(each, Float)] if lane.origin else []


def _computed(side: Behaviour) -> Iterator[Float]:
    """The results of its operations, operands first."""
    seen = set[Float]()
    pending = [lane for step in side.trace.steps for lane in step.lanes if isinstance(lane, Float) and lane.origin]
    pending.reverse()
    while pending:
        if (lane := pending[-1]) in seen:
            pending.pop()
        elif waiting := [each for each in _inputs(lane) if each.origin and each not in seen]:
            pending += waiting
        else:
            seen.add(lane)
            yield lane


def _widened(ball: Ball, bits: int) -> Ball:
    return ball * arb(1, (1, -bits))


class _Side:
    def __init__(self, run: TrialRun, side: Behaviour, results: list[Float], has_long_inputs: bool) -> None:
        self._side, self._is_source, self._has_long_inputs = side, side is run.source, has_long_inputs
        self._afn_approximates = run.world.rules.afn == "approximate"
        self._values: dict[Float, _Value] = {}
        self._alike = defaultdict[Term, list[_Value]](list)
        """Results by their numbers, for a float that has lost its origin on a way through bits."""
        reads = (step.lanes for step in side.trace.steps if step.instruction.opcode in ("load", "call"))
        self._inputs = {*run.elements.values(), *chain(*run.world.arguments())}
        self._loaded = set(chain(*reads))
        self.may_overflow = False
        for lane in results:
            assert lane.origin
            self._values[lane] = value = self._result(lane, lane.origin)
            if value.is_free and lane.poison is FALSE and not (value.ball.is_exact() and self._alike[lane.number]):
                self._alike[lane.number].append(value)

    def __getitem__(self, lane: Float) -> _Value:
        return self.value(lane, is_shown=False)

    def value(self, lane: Float, is_shown: bool) -> _Value:
        if lane in self._values:
            return self._values[lane]
        is_own = lane in self._inputs or not (is_shown or lane.stored is None or lane in self._loaded)
        alike = () if is_own else self._alike.get(lane.number, ())
        ball = reduce(arb.union, (each.ball for each in alike), of_float(lane.format, _bits(lane)))
        return _Value(ball, bool(alike), any(each.is_estimate for each in alike))

    def _operand(self, lane: Float, rounds: bool) -> Ball:
        is_doubted = rounds and self._has_long_inputs and not lane.origin
        return _widened(self[lane].ball, lane.format.precision - _SPARE_BITS) if is_doubted else self[lane].ball

    def _is_estimate(self, origin: Origin) -> bool:
        afn = "afn" in origin.flags and self._afn_approximates
        if origin.name == "fdiv":
            return afn or "arcp" in origin.flags
        return afn and origin.name in FUNCTIONS | {"fma"}

    def _result(self, lane: Float, origin: Origin) -> _Value:
        f, name, operands = lane.format, origin.name, _inputs(lane)
        computed, is_moved = of_float(f, _bits(lane)), name in _COPIES or name in EXTREMA or name in ("fneg", "fabs")
        is_licensed = bool(origin.instruction and has_leeway(origin.instruction)) or name in _LIBRARY
        # Of the target's operations it is not known which stand for licensed ones.
        is_free = any(self[each].is_free for each in operands) or (
            not is_moved and (is_licensed or not self._is_source)
        )
        if name in _COPIES:
            return self[operands[0]]
        if name in CONVERSIONS:
            is_exact = f.classify(_bits(lane)) & FINITE and abs(as_fraction(f, _bits(lane))) < Fraction(
                1 << f.precision
            )
            return _Value(computed if is_exact else _widened(computed, f.precision - _SPARE_BITS), not is_exact)
        if name not in _KNOWN or (origin.instruction and "fpmath" in origin.instruction.metadata):
            ball = arb.nan() if is_free else computed
        else:
            ball = operate(name, *(self._operand(each, name in ROUNDING) for each in operands)).union(computed)
        if f.classify(_bits(lane)) & SUB:
            ball = arb.nan()
        elif name in ROUNDING and not ball.is_exact():
            ball = _widened(ball, f.precision - (2 if name in ARITHMETIC else _SPARE_BITS))
        if is_estimate := self._is_source and self._is_estimate(origin):
            is_zero = name != "fdiv" and f.classify(_bits(lane)) & ZERO
            ball = ball + arb(0, (1, -ESTIMATED_BITS)) if is_zero else _widened(ball, ESTIMATED_BITS)
        if is_free and not computed.is_finite() and all(each.poison is FALSE for each in operands):
            # No rewrite may take the root of what is negative over the reals.
            self.may_overflow |= not (name == "sqrt" and self[operands[0]].ball < 0)
        return _Value(ball, is_free, is_estimate or any(self[each].is_estimate for each in operands))

    def _is_settled(self, lane: Float) -> bool:
        """Whether every licensed form gives its very bits."""
        value = self[lane]
        return not value.is_free or (value.ball.is_exact() and not lane.format.classify(_bits(lane)) & (ZERO | NAN))

    def _is_firm(self, step: Step) -> bool:
        """Whether no rewrite changes the integers that it makes of floats."""
        each = step.instruction
        floats = (lane for lane in chain(*step.operands) if isinstance(lane, Float))
        given = [lane for lane in floats if self[lane].is_free or (lane.origin and has_leeway(each))]
        if each.opcode == "load":  # it may read the bits of a float
            loaded = {lane.bits.value for lane in step.lanes if isinstance(lane, Int) and lane.bits.value}
            alike = (number for number in self._alike if number.value in loaded)
            return all(value.ball.is_exact() for number in alike for value in self._alike[number])
        if not given or is_annotation(each.callee_name or ""):
            return True
        if each.opcode != "bitcast" and all(isinstance(lane, Float) for lane in step.lanes):
            return True
        if operation_of(each) in ("fcmp", "fcmps"):
            rows = (row for row in by_lane(step.operands) if any(lane in given for lane in row))
            pairs = ([self[lane].ball for lane in row if isinstance(lane, Float)] for row in rows)
            return all(a < b or a > b or a == b for a, b in pairs)
        if operation_of(each) in ("fptosi", "fptoui"):
            return all(self[lane].ball.floor().unique_fmpz() is not None for lane in given)
        return all(map(self._is_settled, given))

    def stores_free_floats(self, failed: Obligation) -> bool:
        """Whether the place, which is compared as an integer, may hold part of a float that a rewrite may change."""
        assert isinstance(failed.detail, Pointer)
        lanes = (each.lane for each in self._side.memory.writes_seen(self._side.memory.as_own(failed.detail)))
        return any(isinstance(each, Float) and not self._is_settled(each) for each in lanes)

    def is_steady(self) -> bool:
        return all(map(self._is_firm, self._side.trace.steps))


class Margins:
    """For a run in which every choice is made."""

    def __init__(self, run: TrialRun) -> None:
        results = [list(_computed(side)) for side in (run.source, run.target)]
        rounded = (lane for lane in chain(*results) if lane.origin and lane.origin.name in ROUNDING)
        inputs = {each.number for lane in rounded for each in _inputs(lane) if not each.origin and each.poison is FALSE}
        # Where there are long constants, even a short one may be the rounded result of folding them.
        has_long_inputs = not all(each.value is not None and is_short(each.sort, each.value) for each in inputs)
        with ctx.workprec(PRECISION):
            self._source = _Side(run, run.source, results[0], has_long_inputs)
            self._target = _Side(run, run.target, results[1], has_long_inputs)
            self._is_steady = self._source.is_steady() and self._target.is_steady()

    def is_beyond_licence(self, failed: Obligation) -> bool:
        if not self._is_steady:
            return False
        ours, theirs = failed.lanes or (None, None)
        if not (ours and theirs and theirs.poison is FALSE):
            # An overflow that a rewrite adds may give poison.
            return (bool(ours) or failed.kind in _OF_CONTROL) and not self._target.may_overflow
        if not (isinstance(ours, Float) and isinstance(theirs, Float)):
            return failed.kind == "value" or (failed.kind == "memory" and not self._source.stores_free_floats(failed))
        with ctx.workprec(PRECISION):
            a, b = self._source.value(ours, is_shown=True), self._target.value(theirs, is_shown=True)
            if not a.is_free:
                return True
            if not (a.ball.is_finite() and b.ball.is_finite()) or a.ball.overlaps(b.ball):
                return False
            x, y = (of_float(each.format, _bits(each)) for each in (ours, theirs))
            return not a.is_estimate or bool(abs(x - y) > abs(x) / 2)
