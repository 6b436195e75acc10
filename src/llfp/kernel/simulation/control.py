"""Following one side from block to block. Arms that meet again are merged, and any other branch forks the path."""

from collections.abc import Iterator

from llfp.ir.analysis.constants import is_keyword
from llfp.ir.model import Block
from llfp.kernel.simulation.arithmetic import as_integer
from llfp.kernel.simulation.lanes import Bit, Expression, Integer, Lanes
from llfp.kernel.simulation.machine import Machine
from llfp.kernel.simulation.memory import last_values
from llfp.kernel.simulation.state import State
from llfp.semantics.state.values import lane_types
from llfp.solver.facts import Facts, literals
from llfp.solver.polynomials import depends_on_data, unknowns_of
from llfp.terms.bits import any_
from llfp.terms.term import FALSE, TRUE, Term


def _cases(condition: Term) -> list[Term]:
    """A loop that is left on its data or on its count goes on differently after each."""
    parts = [~each for each in literals(~condition)]
    on_data, on_counts = (any_(each for each in parts if depends_on_data(each) == kind) for kind in (True, False))
    return [condition] if FALSE in (on_data, on_counts) else [on_data, ~on_data & on_counts]


class Control:
    def __init__(self, machine: Machine) -> None:
        self.machine, self.program, self.is_source = machine, machine.program, machine.is_source

    def step(self, state: State) -> list[State]:
        self.run_body(state)
        return self.branch(state)

    def run_body(self, state: State) -> None:
        self.machine.state, block = state, state.side(self.is_source).block
        assert block
        self._run(block)

    def _run(self, block: Block) -> None:
        for instruction in block.instructions[len(self.program.phis[block]) : -1]:
            self.machine.run(instruction)

    def incoming(self, state: State, block: Block, successor: Block) -> list[Lanes]:
        self.machine.state = state
        return [
            self.machine.value(each.operands[each.labels.index(block.name)]) for each in self.program.phis[successor]
        ]

    def _ways(self, block: Block) -> list[tuple[Term, Block]]:
        """The successors that may be taken, each with its condition."""
        machine, last, successors = self.machine, block.instructions[-1], self.program.successors(block)
        if not (last.operands and successors):
            return [(TRUE, each) for each in successors]
        [test], *cases = map(machine.value, last.operands)
        assert isinstance(test, Integer | Bit)
        machine.require(~test.poison, "a branch may be on poison")
        if last.opcode == "br" and isinstance(test, Bit):
            machine.state.required |= {test.poison}
            conditions = [test.holds, ~test.holds]
        else:
            values = (as_integer(each) for [each] in cases if isinstance(each, Integer | Bit))
            conditions = [machine.integers.compare("eq", as_integer(test), each).holds for each in values]
            conditions.insert(0, ~any_(conditions))
        found, facts = list[tuple[Term, Block]](), machine.state.facts
        for condition, successor in zip(conditions, successors, strict=True):
            if (decided := self._decided(facts, condition)) is TRUE:
                return [(TRUE, successor)]
            found += [(decided, successor)] * (decided is not FALSE)
        return found

    def _decided(self, facts: Facts, condition: Term) -> Term:
        """The target may have tested it together with others, or in another form."""
        left = facts.decided(condition)
        if left.value is not None or not self.is_source or self.machine.state.looks_ahead or not depends_on_data(left):
            return left
        unknowns = unknowns_of(left)
        if not any(not unknowns.isdisjoint(unknowns_of(each)) for each in facts.others):
            return left
        return TRUE if facts.holds(left) else FALSE if facts.holds(~left) else left

    def _merges(self, block: Block, ways: list[tuple[Term, Block]]) -> Block | None:
        """Outside its innermost loops, the target's own tests of counts say how far the source has to go."""
        is_of_counts = not (self.program.is_in_innermost_loop(block) or any(depends_on_data(e) for e, _ in ways))
        return None if len(ways) < 2 or (is_of_counts and not self.is_source) else self.program.join_of(block)

    def branch(self, state: State) -> list[State]:
        machine, side = self.machine, state.side(self.is_source)
        machine.state, block = state, side.block
        assert block
        if (last := block.instructions[-1]).opcode == "ret":
            side.block, side.result = None, machine.value(last.operands[0]) if last.operands else []
            side.returns_undef = any(is_keyword(each, "undef") for each in last.operands)
            return [state]
        if last.opcode == "unreachable":
            machine.require(FALSE, "`unreachable` may be reached")
            side.block, side.result = None, []
            return [state]
        if join := self._merges(block, ways := self._ways(block)):
            first, written = len(state.learnt), len(side.writes)
            self._arrive(state, block, join, self._merged(block, ways, join, is_last=True), is_flagged=True)
            for guard, fact in state.learnt[first:]:
                state.facts.assume_where(guard, fact)
            side.writes[written:] = last_values(state, side.writes[written:], machine.choose)
            return [state]
        ways = ways if self.is_source else [(case, to) for condition, to in ways for case in _cases(condition)]
        paths = [state.copy() for _ in ways[1:]] + [state][: len(ways)]
        for path, (condition, successor) in zip(paths, ways, strict=True):
            if condition is not TRUE:
                path.take(condition)
            self._arrive(path, block, successor, self.incoming(path, block, successor))
        return [each for each in paths if not each.facts.is_contradictory]

    def _arrive(self, state: State, origin: Block, block: Block, values: list[Lanes], is_flagged: bool = False) -> None:
        side, loop = state.side(self.is_source), self.program.loops.get(block)
        self.machine.state, side.previous, side.block = state, origin, block
        self._set_phis(block, values, is_flagged)
        if loop in side.laps and origin in self.program.members[loop]:
            side.laps[loop] += 1
        elif loop:
            side.laps.pop(loop, None)  # what is defined outside the loop may have changed

    def _set_phis(self, block: Block, values: list[Lanes], is_flagged: bool = False) -> None:
        machine = self.machine
        for phi, lanes in zip(self.program.phis[block], values, strict=True):
            # A source's variable need not use the licence that its phi would have.
            if (flags := machine.decoded[phi].flags) and not is_flagged and phi in self.program.owners:
                flagged = machine.operations.flagged
                lanes = [
                    flagged(machine.state, self.is_source, e, flags) if type(e) is Expression else e for e in lanes
                ]
            machine.state.side(self.is_source).registers[phi.name or ""] = lanes

    def _merged(self, block: Block, ways: list[tuple[Term, Block]], join: Block, is_last: bool) -> list[Lanes]:
        """What the phis of the join get. The last choice has their flags."""
        machine, state = self.machine, self.machine.state
        arms = [(condition, self._arm(block, condition, successor, join)) for condition, successor in ways]
        if not arms:  # the path cannot be taken
            return [list(map(machine.filler, lane_types(e.type))) for e in self.program.phis[join]]
        values = arms.pop()[1]
        while arms:
            condition, others = arms.pop()
            values = list(self._chosen(Bit(condition), others, values, join, is_last and not arms))
        machine.state = state
        return values

    def _chosen(self, test: Bit, first: list[Lanes], second: list[Lanes], join: Block, flags: bool) -> Iterator[Lanes]:
        for phi, a, b in zip(self.program.phis[join], first, second, strict=True):
            is_needed = flags and (a != b or phi in self.program.owners)
            own = self.machine.decoded[phi].flags if is_needed else frozenset()
            yield [self.machine.choose(test, x, y, own) for x, y in zip(a, b, strict=True)]

    def _arm(self, origin: Block, condition: Term, block: Block, join: Block) -> list[Lanes]:
        state = self.machine.state
        saved = state.guard, state.facts, state.required
        state.guard, state.facts = state.guard & condition, state.facts.under(condition)
        state.outside_arms = (outer := state.outside_arms) or saved[1]
        values = self.incoming(state, origin, block)
        if block is not join:
            self._set_phis(block, values)
            self._run(block)
            values = self._merged(block, self._ways(block), join, is_last=False)
        (state.guard, state.facts, state.required), state.outside_arms = saved, outer
        return values
