"""Running both functions together. The target leads, and the source catches up at each cut, call and return.

Each loop of the target is cut at its header, with the source at the header of some loop. The paths that arrive there
are merged and generalised to any iteration, which is run once. So every execution of the target is a chain of steps,
each of which the source can follow or is undefined in.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from llfp import clock
from llfp.ir.analysis.cfg import Loop
from llfp.ir.analysis.uses import names_read
from llfp.ir.model import Block
from llfp.kernel.simulation import memory
from llfp.kernel.simulation.control import Control
from llfp.kernel.simulation.cuts import Cut
from llfp.kernel.simulation.joins import Joins
from llfp.kernel.simulation.lanes import (
    Lanes,
    MayWrapError,
    UnprovedError,
)
from llfp.kernel.simulation.merging import Merger, after_a_call, roots_in_use
from llfp.kernel.simulation.state import State
from llfp.solver.ladder import UndecidedError
from llfp.solver.polynomials import at_least, is_zero, unknown
from llfp.terms.term import FALSE, TRUE, Term

_MOST_PLANS, _BLOCKS_A_LAP = 24, 32


def _split(state: State, tests: Sequence[Term]) -> list[State]:
    """One path for each way that the tests may go."""
    paths = [state]
    for test in tests:
        for path in list(paths):
            if (left := path.facts.simplified(test)).value is None:
                paths.append(other := path.copy())
                path.take(left)
                other.take(~left)
    return [each for each in paths if not each.facts.is_contradictory][::-1]


class Simulation(Joins):
    def run(self) -> None:
        """Raises `UnprovedError` or `UndecidedError` unless the target refines the source."""
        self._region([self._entry()], None)
        self.contracts.check_observed()
        self.contracts.check_speculation(self._may_pass_pointers)

    def _region(self, pending: list[State], cut: Cut | None) -> list[State]:
        """Follow the target through one iteration of a loop, or through the function. Gives the paths that leave."""
        program, leaving, waiting = self._target.program, list[State](), dict[Block, list[State]]()
        pending = [after for each in pending for after in self._step(each, cut)]
        while pending or waiting:
            if not pending:
                paths = waiting.pop(first := min(waiting, key=program.rank.__getitem__))
                if first in program.loops:
                    pending = self._through(program.loops[first], paths, cut.source_loop if cut else None)
                elif first in self._joins:
                    pending = [after for each in self._joined(paths) for after in self._step(each, cut)]
                else:
                    called = [after for each in paths for after in self._step(each, cut)]
                    pending = list(after_a_call(called, (program, self._source.program), self._operations))
                continue
            block = (state := pending.pop()).target.block
            if cut and block is cut.loop.header:
                self._unless_impossible(state, self._come_back, cut)
            elif cut and block not in program.members[cut.loop]:
                leaving.append(state)
            elif block is None:
                self._unless_impossible(state, self._return)
            elif (
                block in program.events
                or block in self._joins
                or (
                    block in program.loops
                    and (program.must_be_cut(program.loops[block]) or not self._planner.unrolls(state))
                )
            ):
                waiting.setdefault(block, []).append(state)
            else:
                self._slack += _BLOCKS_A_LAP * (block in program.loops)
                pending += self._step(state, cut)
        return leaving

    def _step(self, state: State, cut: Cut | None) -> list[State]:
        if clock.now() > self._deadline:
            raise UndecidedError("timed out")
        if (block := state.target.block) in self._target.program.events:
            return self._unless_impossible(state, self._call)
        self._target.run_body(state)
        if cut and cut.is_strip:
            return self._unless_impossible(state, self._after_lane, cut)
        if cut and cut.plan.settles_at_latch and cut.loop.latches == [block]:
            paths = self._unless_impossible(state, self._at_latch, cut)
            return [after for each in paths for after in self._target.branch(each)]
        return self._target.branch(state)

    def _has_gone_round(self, state: State, cut: Cut) -> bool:
        loop = cut.source_loop
        return state.source.block is loop.header and state.source.laps.get(loop, 0) >= cut.plan.laps

    def _at_latch(self, state: State, cut: Cut) -> list[State]:
        """Doing the source's iterations here spares doing them again on each way out of the loop."""
        loop, members = cut.source_loop, self._source.program.members[cut.source_loop]

        def next_values(control: Control, each: State, own: Loop, latch: Block) -> dict[str, Lanes]:
            names = (phi.name or "" for phi in control.program.phis[own.header])
            return dict(zip(names, control.incoming(each, latch, own.header), strict=True))

        def check(each: State) -> None:
            if each.source.block is loop.header and any(memory.uncovered(each)):
                self._foresight.look_into(each, loop)  # a gap after the last element lies before the next one
            self._settle(each)
            last = each.source.previous
            if last and (each.source.block is loop.header or last in loop.latches):
                is_back = each.source.block is loop.header
                ours = dict(each.source.registers) if is_back else next_values(self._source, each, loop, last)
                cut.follow_reductions(each, next_values(self._target, each, cut.loop, cut.loop.latches[0]), ours)

        return self._each(
            self._advance(state, lambda e: e.source.block not in members or self._has_gone_round(e, cut)), check
        )

    def _after_lane(self, state: State, cut: Cut) -> list[State]:
        """The source does the iteration of the lane that is followed. Only after the last lane do both sides go on."""
        target, members = self._target.machine, self._source.program.members[cut.source_loop]
        if len(cut.loop.blocks) > 1 or state.target.effects:
            raise UnprovedError("the lanes of a scalable vector may have effects in another order")
        is_last, going_on = is_zero((state.length or target.all_lanes) - target.lane - 1), list[State]()

        def check(each: State) -> None:
            if not memory.are_lanes_independent(each, target.lane):
                raise UnprovedError("the lanes of a scalable vector may depend on each other")
            self._settle(each, is_final=True)
            each.forget_memory()  # the other lanes have written too
            (earlier := each.copy()).facts.assume(~is_last)
            self._unless_impossible(earlier, check_earlier)
            each.facts.assume(is_last)
            going_on.extend(self._target.branch(each))

        def check_earlier(each: State) -> None:
            cut.pass_lane(each)
            for after in self._target.branch(each):
                if after.target.block is cut.loop.header:
                    self._unless_impossible(after, cut.carry_lane)

        self._each(self._advance(state, lambda e: e.source.block not in members or self._has_gone_round(e, cut)), check)
        return going_on

    def _come_back(self, state: State, cut: Cut) -> None:
        def check(each: State) -> None:
            self._settle(each)
            cut.come_back(each)

        members = self._source.program.members[cut.source_loop]
        if state.source.block not in members:
            raise UnprovedError("the source may leave its loop sooner")
        for each in self._advance(
            state, lambda each: each.source.block not in members or self._has_gone_round(each, cut)
        ):
            if each.source.block in members:
                self._each(iter([each]), check)
            elif not each.facts.holds(FALSE):
                raise UnprovedError("the source may leave its loop sooner")

    def _through(self, loop: Loop, arrivals: list[State], around: Loop | None) -> list[State]:
        """Gives the paths that leave the loop."""
        self.loop, groups = loop, dict[tuple[Loop, int, object], list[State]]()
        loops = self._source.program.loops

        def arrive(state: State, case: Term) -> None:
            laps: dict[int, int] = {}

            def is_aligned(each: State) -> bool:
                for (name, place), value in self._planner.spellings(each) if each.source.block in loops else ():
                    each.respell(name, place, value)
                laps[id(each)] = (each.source.block in loops and self._planner.laps(each, around)) or 0
                return laps[id(each)] > 0

            def check(each: State) -> None:
                assert each.source.block
                own = loops[each.source.block]
                if around and (own is around or own.header not in self._source.program.members[around]):
                    raise UnprovedError("the loops are nested in different ways")
                made = each.target.accesses[each.checked :]
                # A load is hoisted, a vector loop has given up, or one starts without a test of its count.
                if each.duties or made or self._target.program.is_strip(loop):
                    read = Counter(one.location.root for one in made if not one.writes)
                    self._foresight.look_into(each, own, max(read.values(), default=0))
                self._settle(each)
                for pair in self._planner.equals(each):
                    self._matcher.try_pair(each, pair)
                roots = roots_in_use(each, [self._target.program])
                groups.setdefault((own, laps[id(each)], (case, roots, self._planner.kind(each))), []).append(each)

            self._each(self._advance(state, is_aligned), check)

        for each in arrivals:
            cases = [TRUE]
            for test in self._planner.cases(each):
                cases = [case & way for case in cases for way in (test, ~test)]
            for case in cases:
                state = each.copy() if len(cases) > 1 else each
                state.facts = state.facts.under(case)
                self._unless_impossible(state, arrive, case)
        return [each for (own, laps, _), paths in groups.items() for each in self._induction(loop, own, laps, paths)]

    def _induction(self, loop: Loop, own: Loop, laps: int, paths: list[State]) -> list[State]:
        source, target = self._source.program, self._target.program
        promises = target.must_progress(loop) or self.contracts.may_promise_to_end()
        is_promised = source.must_progress(own) and not (self.contracts.may_promise_to_end() and source.has_events(own))
        entering = [each for each in paths if each.source.previous not in source.members[own]]
        for each in entering if len(entering) < len(paths) else ():
            self._foresight.look_into(each, own)
        used = {name for each in source.instructions(own) for name in (each.name, *names_read(each))}
        merger = Merger(paths, (target, source), self._operations, {*source.live[own.header]} - used)
        if len(entering) == len(paths):
            self._foresight.look_into(merger.state, own)
            merger.state.forget_memory()
        counter, refuted = unknown(0, 1 << 200), set[object]()
        for _ in range(_MOST_PLANS):
            provisos = dict(self.lemmas.provisos)
            try:
                cut = Cut(
                    self._machines, self._matcher, merger, counter, self._planner.plan(merger, counter, laps, refuted)
                )
                wanted = self._planner.invariants(cut.state, counter)
                state = cut.enter([each for each in wanted if ("invariant", each[0]) not in refuted])
                if promises and not is_promised and not state.facts.holds(~at_least(counter, 1 << 128)):
                    raise UnprovedError("the target promises that a loop ends")
                leaving = self._region(_split(state, () if cut.is_strip else self._planner.splits(state)), cut)
                if not loop.children:  # in a nest, scopes speak of one entry to the inner loop
                    self.contracts.check_other_ways(cut.returning, leaving)
                return leaving
            except MayWrapError:
                raise
            except UnprovedError as error:
                if refuted.issuperset(error.claims):
                    raise UnprovedError(str(error)) from None
                refuted |= set(error.claims)
                self.loop, self.lemmas.provisos = loop, provisos
        raise UnprovedError("no relation between the loops was found")
