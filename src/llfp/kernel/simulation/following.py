"""The source catches up with the target, and what both have done on the way is compared."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from llfp import clock
from llfp.ir.model import Block
from llfp.kernel.simulation import memory
from llfp.kernel.simulation.lanes import (
    MayWrapError,
    UnprovedError,
)
from llfp.kernel.simulation.merging import common_facts
from llfp.kernel.simulation.program import Program
from llfp.kernel.simulation.start import Start
from llfp.kernel.simulation.state import Duty, State
from llfp.solver.ladder import UndecidedError
from llfp.terms.bits import all_, any_
from llfp.terms.term import FALSE, TRUE, Term

_MOST_BLOCKS, _MOST_FORKS, _LONG, _FEW_TESTS = 3000, 70, 600, 4
_OF_TESTS = {"facts", "source", "target", "steering", "required", "taken"}


def _drags(first: tuple[int, int], blocks: int, forks: int) -> bool:
    """Whether a loop of the source, first met at these counts, seems to have no end in sight."""
    return forks > first[1] or blocks > max(first[0], 0) + _LONG


def _differ_only_in_facts(a: State, b: State, live: list[str]) -> bool:
    def rest(state: State) -> object:
        side = state.source
        own = side.block, [side.registers[name] for name in live], side.writes, side.accesses, side.effects, side.laps
        return own, state.target, {name: value for name, value in vars(state).items() if name not in _OF_TESTS}

    return rest(a) == rest(b)


def _next(pending: list[State], program: Program) -> State:
    """Take the path that is furthest behind, as one with those that other ways through `&&` and `||` have led there."""
    first = min(reversed(pending), key=lambda each: program.rank[each.source.block] if each.source.block else -1)
    block, paths = first.source.block, [first]
    if block and block not in program.innermost and not first.facts.is_contradictory:
        here = (e for e in pending if e is not first and e.source.block is block and not e.facts.is_contradictory)
        paths += [each for each in here if _differ_only_in_facts(first, each, program.live[block])]
    pending[:] = [each for each in pending if each not in paths]
    if len(paths) > 1:
        facts = common_facts(paths)
        facts.assume(any_(facts.simplified(all_(each.facts.stated())) for each in paths))
        first.facts, first.required = facts, first.required.intersection(*(each.required for each in paths))
        first.steering = first.steering.union(*(each.steering for each in paths))
    return first


class Following(Start):
    def _unless_impossible(self, state: State, check: Callable[..., list[State] | None], *given: object) -> list[State]:
        facts = state.facts.copy()
        try:
            return check(state, *given) or []
        except MayWrapError:
            raise
        except UnprovedError:
            if facts.holds(FALSE):
                return []
            raise

    def _advance(self, state: State, stops: Callable[[State], object]) -> Iterator[State]:
        """Run the source up to where it stops, on each path that it may take."""
        pending, blocks, forks, loops = [state], -self._slack, 0, self._source.program.loops
        seen, busy, tests = dict[Block, tuple[int, int]](), set[Block](), 0
        while pending:
            block = (each := _next(pending, self._source.program) if tests > _FEW_TESTS else pending.pop()).source.block
            if each.facts.is_contradictory:
                continue
            if block in loops and each.source.previous not in self._source.program.members[loops[block]]:
                seen.pop(block, None)
            if stops(each):
                yield each
            elif block is None or block in self._source.program.events or blocks > _MOST_BLOCKS or forks > _MOST_FORKS:
                if not each.facts.holds(FALSE):
                    raise UnprovedError("the source does not come to the same point")
            elif block in loops and block not in busy and (first := seen.get(block)) and _drags(first, blocks, forks):
                ways = self._foresight.past_idle_loop(each, loops[block])
                busy.update(() if ways else [block])
                pending += ways or [each]
            else:
                seen.setdefault(block, (blocks, forks))
                pending += (after := self._source.step(each))[::-1]
                blocks, is_in_loop = blocks + 1, block in self._source.program.innermost
                if len(after) > 1:
                    forks, tests = forks + is_in_loop, tests + (not is_in_loop)
                if clock.now() > self._deadline:
                    raise UndecidedError("timed out")

    def _settle(self, state: State, is_final: bool = False) -> None:
        """Check all that the target has done so far. Unless it is final, the source may be ahead in its stores."""
        source, target = self._machines
        source.state = target.state = state
        target.retype_zeros(state)
        memory.settle_writes(state, source.choose, target.choose)
        left = memory.changes(state, state.settled) if is_final else []
        if any(state.source.block or not each.location.root.is_local for each in left):  # a return ends the locals
            raise UnprovedError("the source makes a store that the target may not")
        self.contracts.check_accesses(state)
        state.checked = len(state.target.accesses)
        self._matcher.prove_pairs(state, self._matcher.unmatched_calls(state))
        self._check_duties(state)

    def _check_duties(self, state: State) -> None:
        by_guard: dict[Term, list[Duty]] = {}
        for each in state.duties:
            by_guard.setdefault(each.guard, []).append(each)
        state.duties = []
        for guard, duties in by_guard.items():
            facts = state.facts.under(guard)
            left = [each for each in duties if facts.simplified(each.holds) is not TRUE]
            if left and not facts.holds(all_(each.holds for each in left)):
                for each in left:
                    if not facts.holds(each.holds):
                        raise UnprovedError(f"in the target, {each.reason}")

    def _each(self, paths: Iterator[State], check: Callable[[State], None]) -> list[State]:
        def checked(state: State) -> list[State]:
            check(state)
            return [state]

        return [after for each in paths for after in self._unless_impossible(each, checked)]
