"""Which differences in a run on constants no licensed rewrite could make.

A licensed rewrite keeps the real value of an expression. So each float gets a ball that holds both that value and the
computed one. Two floats differ beyond any licence if their balls are apart and no rounding can have steered the run.
"""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from functools import reduce
from itertools import chain
from typing import NamedTuple

from flint import arb, ctx

from llfp.check.concrete import TrialRun
from llfp.check.leeway import is_short
from llfp.ieee.arithmetic import as_fraction
from llfp.ieee.formats import FINITE, NAN, SUB, ZERO
from llfp.ir.analysis.effects import is_annotation
from llfp.kernel.licences.operations import may_round, operation_of
from llfp.kernel.licences.reach import ESTIMATED_BITS, computed_in, float_inputs, has_leeway
from llfp.kernel.obligations import Obligation
from llfp.reals.balls import PRECISION, Ball, of_float, operate
from llfp.reals.expressions import ARITHMETIC, CONVERSIONS, EXTREMA, FENCE, FUNCTIONS, ROUNDING
from llfp.semantics.behaviour import Behaviour
from llfp.semantics.memory.contents import type_of
from llfp.semantics.operation import by_lane
from llfp.semantics.state.history import Write
from llfp.semantics.state.records import Step
from llfp.semantics.state.values import Float, Lane, Origin, Pointer
from llfp.semantics.state.world import ERRNO_BLOCK
from llfp.terms.term import FALSE, TRUE, Term

_COPIES = frozenset({"chosen", "fpext", FENCE})
_KNOWN = (ROUNDING | EXTREMA | {"fneg", "fabs"}) - {"powi", "ldexp", "atan2"}
_SPARE_BITS = 4  # a constant that was folded from several may be so far off
_OF_CONTROL = frozenset({"defined", "event", "race", "promise"})


class _Value(NamedTuple):
    ball: Ball
    is_free: bool = False
    """Whether a rewrite may change it."""
    is_estimate: bool = False


def _bits(lane: Float) -> int:
    return lane.format.nan if lane.number.value is None else lane.number.value


def _widened(ball: Ball, bits: int) -> Ball:
    return ball * arb(1, (1, -bits))


class _Side:
    def __init__(self, run: TrialRun, side: Behaviour, results: list[Float], has_long_inputs: bool) -> None:
        self._side, self._is_source, self._has_long_inputs = side, side is run.source, has_long_inputs
        self._afn_approximates = run.world.rules.afn == "approximate"
        self._values: dict[Float, _Value] = {}
        self._alike = defaultdict[Term, list[_Value]](list)
        """Results by their numbers, for a float that has lost its origin in a copy."""
        self._whole = {*run.elements.values(), *(each.lane for each in side.memory.history if isinstance(each, Write))}
        """What a read gives if it does not put a value together from bytes."""
        self.may_overflow = False
        for lane in results:
            assert lane.origin
            self._values[lane] = value = self._result(lane, lane.origin)
            if value.is_free and lane.poison is FALSE and not (value.ball.is_exact() and self._alike[lane.number]):
                self._alike[lane.number].append(value)

        self._loose_bytes = {
            (each.pointer.block, (each.pointer.offset.value or 0) + byte)
            for each in side.memory.history
            if isinstance(each, Write) and isinstance(each.lane, Float) and not self._is_settled(each.lane)
            for byte in range(each.size)
        }
        """Where a float has been stored whose bits a rewrite may change."""

    def __getitem__(self, lane: Float) -> _Value:
        if lane in self._values:
            return self._values[lane]
        alike = self._alike.get(lane.number, ()) if lane.stored is None else ()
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

    def _is_licensed(self, origin: Origin) -> bool:
        """A library function counts, since a compiler may fold it with a library that is slightly off."""
        if not (each := origin.instruction):
            return False
        is_library = each.call and origin.name not in ARITHMETIC | CONVERSIONS | {"sqrt", "fptrunc"}
        return has_leeway(each) or bool(is_library and may_round(each, self._side.trace.function))

    def _result(self, lane: Float, origin: Origin) -> _Value:
        f, name, operands = lane.format, origin.name, float_inputs(lane)
        computed, is_moved = of_float(f, _bits(lane)), name in _COPIES or name in EXTREMA or name in ("fneg", "fabs")
        is_licensed = self._is_licensed(origin)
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

    def splits_a_float(self, at: Pointer, size: int, lanes: Sequence[Lane]) -> bool:
        """Whether a read takes bits that a rewrite may change for something else than the float that they are."""
        if lanes and all(isinstance(e, Float) and (e.origin or e in self._whole or e.poison is TRUE) for e in lanes):
            return False
        block, start = self._side.memory.as_own(at).block, at.offset.value or 0
        return any((block, offset) in self._loose_bytes for offset in range(start, start + size))

    def is_steady(self) -> bool:
        """Whether no rounding can have decided a branch, an address or an integer."""
        steps, reads = self._side.trace.steps, [each for each in self._side.memory.accesses if not each.writes]
        if self._side.trace.reads_flags or any(each.pointer.block.value == ERRNO_BLOCK for each in reads):
            return False  # a rewrite may leave other flags, and another `errno`
        return all(map(self._is_firm, steps)) and not any(
            self.splits_a_float(each.pointer, each.size.value or 0, steps[each.step].lanes)
            for each in (reads if self._loose_bytes else ())
            if each.step < len(steps)
        )


class Margins:
    """For a run in which every choice is made."""

    def __init__(self, run: TrialRun) -> None:
        self._width_of = run.source.memory.state.width_of
        results = [list(computed_in(chain(*(e.lanes for e in side.trace.steps)))) for side in (run.source, run.target)]
        rounded = (lane for lane in chain(*results) if lane.origin and lane.origin.name in ROUNDING)
        inputs = {
            each.number for lane in rounded for each in float_inputs(lane) if not each.origin and each.poison is FALSE
        }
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
            with ctx.workprec(PRECISION):
                if isinstance(ours, Float) and not self._source[ours].is_free:
                    return True
            # An overflow that a rewrite adds may give poison.
            return (bool(ours) or failed.kind in _OF_CONTROL) and not self._target.may_overflow
        if isinstance(at := failed.detail, Pointer):
            size = self._width_of(type_of(ours)) // 8
            if self._source.splits_a_float(at, size, [ours]) or self._target.splits_a_float(at, size, [theirs]):
                return False
        if not (isinstance(ours, Float) and isinstance(theirs, Float)):
            return failed.kind != "errno"
        with ctx.workprec(PRECISION):
            a, b = self._source[ours], self._target[theirs]
            if not a.is_free:
                return True
            if not (a.ball.is_finite() and b.ball.is_finite()) or a.ball.overlaps(b.ball):
                return False
            x, y = (of_float(each.format, _bits(each)) for each in (ours, theirs))
            return not a.is_estimate or bool(abs(x - y) > abs(x) / 2)
