"""What the source is sure to require later, which the target may rely on now.

A load that is hoisted out of a loop is defined because the first iteration makes it. A test of whether two arrays
overlap means what it should because the last iteration accesses their ends.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from llfp.ir.analysis.cfg import Loop
from llfp.kernel.simulation import memory
from llfp.kernel.simulation.arithmetic import Arithmetic
from llfp.kernel.simulation.control import Control
from llfp.kernel.simulation.lanes import SIGNED, Address, Integer, Lane, UnprovedError, any_number, type_of
from llfp.kernel.simulation.matching import has_value
from llfp.kernel.simulation.state import Duty, State
from llfp.solver.polynomials import (
    WRAP,
    Polynomial,
    at_least,
    atoms_below,
    depends_on_data,
    flag,
    number,
    unknown,
    unknowns_of,
    within,
)
from llfp.terms.bits import all_
from llfp.terms.term import FALSE, Term

Slot = tuple[str, int]
"""A register, and one of its lanes."""
_SHORT, _MOST_BLOCKS, _WIDEST = 16, 2000, 64


class Count(NamedTuple):
    """A guess: the loop goes round so often, and each time these variables grow by so much."""

    laps: Polynomial
    steps: Mapping[Slot, Polynomial]
    is_strided: bool = False
    """Whether its accesses move only by strides of unknown length, so that its later iterations show little."""


def stepped(first: Lane, distance: Polynomial | None, is_data: bool = True) -> Lane:
    """A variable in some iteration: so far from its first value, or else anything in the same object."""
    if isinstance(first, Address):
        if distance is None:
            return Address(first.root, unknown(-first.root.modulus // 2, first.root.modulus // 2), flag(), None)
        trail = None if first.trail is None else first.root.in_bounds(number(0))
        return Address(first.root, first.offset + distance, flag(), trail)
    if isinstance(first, Integer) and distance is not None:
        return replace(first, value=first.value + distance, poison=flag(), fits=0)
    return any_number(type_of(first), flag(), is_data)


def _has_compared_addresses(state: State) -> bool:
    return any(each.is_data and each.divisor >= WRAP for each in atoms_below(state.facts.stated()))


def _is_about_poison(duty: Duty) -> bool:
    return any(isinstance(each, Term) for each in unknowns_of(duty.holds))


def _is_as_expected(state: State, actual: Lane, expected: Lane) -> Term:
    if isinstance(actual, Integer) and isinstance(expected, Integer) and expected.fits:
        actual = Integer(actual.width, Arithmetic(state.facts).read(actual, SIGNED), actual.poison, SIGNED)
    return has_value(actual, expected)


class Foresight:
    def __init__(self, source: Control, count: Callable[[State, Loop], Count | None], to_the_end: bool) -> None:
        self._source, self._program, self._count, self._to_the_end = source, source.program, count, to_the_end
        self._budget = self._written = 0
        self._outermost: Loop | None = None

    def look_into(self, state: State, loop: Loop, lanes: int = 0) -> None:
        """The source is at the header, and the target may have read for so many of its iterations."""
        ahead, self._budget, self._outermost = state.copy(), _MOST_BLOCKS, loop
        ahead.source.accesses, ahead.source.effects = [], []
        ahead.loads = {key: each for key, each in state.loads.items() if not key[1]}
        ahead.looks_ahead, ahead.learnt, ahead.made, ahead.operands = True, [], {}, {}
        with suppress(UnprovedError):
            self._visit(ahead, loop, min(lanes, _WIDEST))
        for guard, fact in ahead.learnt:
            if fact is FALSE and not depends_on_data(guard):
                state.take(~guard)
            else:
                state.facts.assume_where(guard, fact)
        state.source.accesses += ahead.source.accesses
        state.tidy()

    def past_idle_loop(self, state: State, loop: Loop) -> list[State] | None:
        """The ways out of a loop of the source that has no effect on this path, which the target may drop."""
        trial, self._budget = state.copy(), _MOST_BLOCKS
        trial.source.writes = memory.changes(state, 0)
        trial.looks_ahead, trial.is_idle, self._written = True, True, len(trial.source.writes)
        trial.loads = {key: each for key, each in state.loads.items() if not key[1]}
        try:
            ways = self._skipped(trial, loop)
        except UnprovedError:
            return None
        found = []
        for way in ways:
            found.append(after := state.copy())
            after.source.registers, after.source.block = way.source.registers, way.source.block
            after.source.previous, after.facts = way.source.previous, way.facts
            after.steering, after.read_back = way.steering, way.read_back
            after.source.laps = {each: laps for each, laps in state.source.laps.items() if each in way.source.laps}
        return found

    def _visit(self, state: State, loop: Loop, lanes: int = 0) -> None:
        """The first iteration, so many from there, and perhaps the last."""
        ends = self._iterate(state.copy(), loop, visits=True)
        if loop is self._outermost and not loop.children and any(map(_is_about_poison, state.duties)):
            for each in (each for each in ends if each.source.block is loop.header):
                self._iterate(each, loop, visits=True)  # a stride is first used in the second iteration
        if not (count := self._count(state, loop)):
            return
        if count.is_strided and loop is self._outermost and not loop.children and not _has_compared_addresses(state):
            return
        last = count.laps.value
        is_short = last is not None and last <= _SHORT
        wanted = [] if loop.children else list(map(number, range(1, (last or 0) + 1 if is_short else lanes)))
        far = 1 << state.setting.layout.pointer_width() - 3
        if not (count.is_strided or state.facts.is_likely_proved(~at_least(count.laps, far))):
            wanted.append(number(far))  # no array of floats is that long
        if self._to_the_end and (loop.children or not is_short):
            ways_on = {each for latch in loop.latches for each in self._program.successors(latch)}
            wanted.append(count.laps - int(ways_on == {loop.header}))  # the last time round may only test
        for laps in wanted if wanted and self._goes_round(state, loop, count) else ():
            later = self._at(state, loop, count.steps, laps)
            later.take(later.facts.simplified(at_least(laps) & at_least(count.laps - laps)))
            self._iterate(later, loop, visits=True)

    def _at(self, state: State, loop: Loop, steps: Mapping[Slot, Polynomial], laps: Polynomial) -> State:
        """The state at the header after so many laps."""
        later = state.copy()
        later.source.effects, later.pairs, later.made, later.operands = [], [], {}, {}
        if not state.is_idle:
            later.source.writes, later.loads = [], {}
        for name in self._program.variables(loop):
            later.source.registers[name] = [
                stepped(each, steps[name, lane] * laps if (name, lane) in steps else None)
                for lane, each in enumerate(state.source.registers[name])
            ]
            first, *others = state.source.registers[name]
            if isinstance(first, Integer) and not others and (name, 0) in steps and self._cannot_wrap(loop, name):
                value, half = Arithmetic(state.facts).read(first, SIGNED) + steps[name, 0] * laps, 1 << first.width - 1
                is_poison = flag() | later.facts.simplified(~within(value, -half, half - 1))
                later.source.registers[name] = [Integer(first.width, value, is_poison, SIGNED)]
        return later

    def _cannot_wrap(self, loop: Loop, name: str) -> bool:
        """A guess, from the `nsw` on its step."""
        made = self._program.definitions
        later = made[name].operands[made[name].labels.index(loop.latches[0].name)]
        return "nsw" in getattr(made.get(getattr(later, "name", "")), "flags", ())

    def _unheard(self, state: State) -> State:
        state.learnt, state.source.accesses = [], []
        return state

    def _goes_round(self, state: State, loop: Loop, count: Count) -> bool:
        """Whether each earlier iteration comes back with its variables as guessed, unless it is undefined."""
        laps = unknown(0, max(count.laps.limits[1], 1))
        start = self._unheard(self._at(state, loop, count.steps, laps))
        start.facts.assume(at_least(count.laps - laps, 1))
        expected = self._at(state, loop, count.steps, laps + 1).source.registers
        try:
            ends = self._iterate(start, loop, visits=False)
        except UnprovedError:
            return False
        for end in ends:
            actual = end.source.registers
            claims = (_is_as_expected(end, actual[name][lane], expected[name][lane]) for name, lane in count.steps)
            stays = self._keeps_objects(state, end, loop) and end.source.block is loop.header
            if not end.facts.holds(all_(claims) if stays else FALSE):
                return False
        return True

    def _keeps_objects(self, first: State, end: State, loop: Loop) -> bool:
        names = self._program.variables(loop)
        pairs = (zip(first.source.registers[each], end.source.registers[each], strict=True) for each in names)
        return all(getattr(a, "root", None) is getattr(b, "root", None) for each in pairs for a, b in each)

    def _iterate(self, state: State, loop: Loop, visits: bool) -> list[State]:
        """Each way to go round once or to leave. Raises `UnprovedError` at what may never come back."""
        program, ends, pending = self._program, list[State](), self._source.step(state)
        while pending:
            block = (each := pending.pop()).source.block
            self._budget -= 1
            if each.is_idle and (each.source.effects or memory.changes(each, self._written)):
                raise UnprovedError("a loop of the source has an effect")
            if block is None or block is loop.header or block not in program.members[loop]:
                ends.append(each)
            elif block in program.events or self._budget < 0:
                raise UnprovedError("the source cannot be followed further")
            elif inner := program.loops.get(block):
                if visits:
                    self._visit(each, inner)
                once = self._iterate(each.copy(), inner, visits=False) if each.is_idle else []
                is_empty = once and all(one.source.block is not inner.header for one in once)
                pending += once if is_empty else self._skipped(each, inner)
            else:
                pending += self._source.step(each)
        return ends

    def _skipped(self, state: State, loop: Loop) -> list[State]:
        """The ways out of an inner loop, from its last iteration, of which nothing is known."""
        if self._program.has_events(loop) or not self._program.must_progress(loop):
            raise UnprovedError("a loop of the source may never end")
        last = self._unheard(self._at(state, loop, {}, number(0)))
        ends = self._iterate(last, loop, visits=False)
        if not all(self._keeps_objects(state, each, loop) for each in ends if each.source.block is loop.header):
            raise UnprovedError("a pointer of the source may move to another object")
        ways = [each for each in ends if each.source.block is not loop.header]
        for each in ways:
            each.learnt, each.source.accesses = state.learnt, state.source.accesses
            each.guard = state.guard if len(ways) == 1 else each.guard
        return ways
