"""One state that covers several paths. Where they differ it has an unknown, and a fact says which values that takes."""

from collections.abc import Hashable, Sequence
from functools import reduce
from math import gcd
from operator import and_

from llfp.kernel.simulation.lanes import Address, Bit, Expression, Integer, Lane, UnprovedError, leaf
from llfp.kernel.simulation.operations import Operations
from llfp.kernel.simulation.program import Program
from llfp.kernel.simulation.state import Side, State
from llfp.solver.facts import Facts
from llfp.solver.polynomials import (
    Atom,
    Polynomial,
    Substitution,
    atom_of,
    depends_on_data,
    flag,
    floor,
    is_zero,
    number,
    unknown,
)
from llfp.terms.bits import all_, any_
from llfp.terms.term import FALSE, Term


class Merger:
    def __init__(self, paths: Sequence[State], programs: Sequence[Program], operations: Operations) -> None:
        """All paths are at the same two blocks, and have nothing left to check. Memory is forgotten."""
        self.paths, self._operations = paths, operations
        self.values: list[dict[Atom, Polynomial]] = [{} for _ in paths]
        """What each new unknown is on each path."""
        self._lanes: dict[Hashable, Lane] = {}
        self._polynomials: dict[Hashable, Polynomial] = {}
        first = paths[0]
        self.state = state = State(self._common_facts(), Side(first.source.block, {}), Side(first.target.block, {}))
        state.epoch = first.epoch if all(each.epoch is first.epoch for each in paths) else object()
        state.earlier_spans = tuple({id(span): span for each in paths for span in each.earlier_spans}.values())
        for path in paths:
            state.made.update((key, runs) for key, runs in path.made.items() if len(runs) > len(state.made.get(key, ())))
        state.operands = {key: e for key, e in first.operands.items() if all(p.operands.get(key) is e for p in paths)}
        self._live = {
            column
            for program in programs
            for name in program.live[first.side(program.is_source).block]
            for column in zip(*(map(lambda e: each.proved.get(e, e), each.side(program.is_source).registers[name]) for each in paths), strict=True)
        }
        for program in programs:
            side, sides = state.side(program.is_source), [each.side(program.is_source) for each in paths]
            assert side.block
            side.laps = {loop: min(each.laps.get(loop, 0) for each in sides) for loop in sides[0].laps}
            for name in program.live[side.block]:
                columns = zip(*(each.registers[name] for each in sides), strict=True)
                side.registers[name] = list(map(self.lane, columns))

    def _common_facts(self) -> Facts:
        first, *others = every = [each.facts for each in self.paths]
        if not others:
            return first.copy()
        facts = Facts(first.solver)
        for unit in dict.fromkeys(unit for each in every for unit in each.table):
            if all(unit in each.table or unit.unknowns <= known for each, known in zip(every, self._known, strict=True)):
                lows, highs = zip(*(each.bounds(unit.plus(0)) for each in every), strict=True)
                facts.narrow(unit, min(lows), max(highs))
        facts.others = {term: None for term in first.others if all(term in each.others for each in others)}
        for guard, held in first.guarded.items():
            if common := held.intersection(*(each.guarded.get(guard, ()) for each in others)):
                facts.guarded[guard] = common
        solved = first.solved.values.items()
        facts.solved = Substitution({a: v for a, v in solved if all(e.solved.values.get(a) is v for e in others)})
        return facts

    @property
    def _known(self) -> list[frozenset[object]]:
        if not hasattr(self, "_known_"):
            self._known_ = [frozenset().union(*(unit.unknowns for unit in each.facts.table)) for each in self.paths]
        return self._known_

    def finish(self) -> State:
        """With the fact that one of the paths was taken."""
        state = self.state.copy()
        state.taken = {key: len(runs) for key, runs in state.made.items()}
        if len(self.paths) > 1:
            ways = []
            for path, values in zip(self.paths, self.values, strict=True):
                own = (each for each in path.facts.stated() if not depends_on_data(each))
                equations = (is_zero(_of(atom) - value) for atom, value in values.items() if not atom.is_data)
                ways.append(state.facts.simplified(all_([*own, *equations])))
            state.facts.others[any_(ways)] = None
        return state

    def polynomial(self, values: Sequence[Polynomial]) -> Polynomial:
        if all(each is values[0] for each in values):
            return self.state.facts.solved(values[0])
        solved = tuple(path.facts.solved(each) for path, each in zip(self.paths, values, strict=True))
        if solved not in self._polynomials:
            self._polynomials[solved] = self._from_earlier(solved) or self._new(solved)
        return self._polynomials[solved]

    def _from_earlier(self, values: Sequence[Polynomial]) -> Polynomial | None:
        """A multiple of a new unknown, plus what is the same on all paths."""
        if all(each is values[0] for each in values):
            return values[0]
        for atom in self.values[0]:
            theirs = [each[atom] for each in self.values]
            changes = ((a - values[0], b - theirs[0]) for a, b in zip(values, theirs, strict=True) if b is not theirs[0])
            ours, other = next(changes)
            size, unit = (each.linear.items[-1][1] if each.linear.items else each.constant for each in (ours, other))
            rests = {a - b * (size // unit) for a, b in zip(values, theirs, strict=True)}
            if len(rests) == 1:
                return _of(atom) * (size // unit) + rests.pop()
        for earlier, made in self._polynomials.items():
            assert isinstance(earlier, tuple)
            rows = zip(self.paths, values, earlier, strict=True)
            if made.value is None and all(p.facts.is_likely_proved(is_zero(a - b)) for p, a, b in rows):
                return made
        return None

    def _new(self, values: Sequence[Polynomial]) -> Polynomial:
        """What all are congruent to stays in sight."""
        base = values[0].constant
        step = gcd(*(times for each in values for _, times in each.linear.items), *(e.constant - base for e in values))
        reduced = [floor(each - base % step, step) for each in values]
        lows, highs = zip(*(path.facts.bounds(each) for path, each in zip(self.paths, reduced, strict=True)), strict=True)
        made = unknown(min(lows), max(*highs, min(lows) + 1), any(each.linear.is_data for each in values))
        for known, each in zip(self.values, reduced, strict=True):
            known[atom_of(made)] = each
        return made * step + base % step

    def _poison(self, lanes: Sequence[Lane]) -> Term:
        rows = list(zip(self.paths, lanes, strict=True))
        if all(path.facts.simplified(each.poison) is FALSE for path, each in rows):
            return FALSE
        if all(each.poison is lanes[0].poison for each in lanes):
            return lanes[0].poison
        is_asked = not isinstance(lanes[0], Expression)
        return FALSE if is_asked and all(path.facts.holds(~each.poison) for path, each in rows) else flag()

    def lane(self, lanes: Sequence[Lane]) -> Lane:
        """A value of the source's own becomes an unknown, since its choices are made by now."""
        if isinstance(lanes[0], Expression):
            rows = zip(self.paths, lanes, strict=True)
            lanes = [path.proved.get(each, each) if isinstance(each, Expression) else each for path, each in rows]
        if (key := tuple(lanes)) not in self._lanes:
            self._lanes[key] = self._lane(key)
        return self._lanes[key]

    def on_path(self, merged: Lane, values: object) -> Lane | None:
        """What one of its values is on the path whose unknowns are given."""
        return next((lanes[values] for lanes, each in self._lanes.items() if each is merged), None)

    def invariants(self, variables) -> list:
        """The values from before the loop that the target still has a use for, and the floats that they are made from."""
        for name, lanes in self.state.target.registers.items():
            for lane in lanes if name not in variables else ():
                for each in lane.leaves if isinstance(lane, Expression) else ():
                    if each not in self._lanes.values():
                        self._lanes[(each,) * len(self.paths)] = each
        used = {each for name, lanes in self.state.target.registers.items() if name not in variables for lane in lanes for each in (lane, *getattr(lane, "leaves", ()))}
        atoms = {a for lane in used if isinstance(lane, Integer | Address) for a in (lane.value if isinstance(lane, Integer) else lane.offset).linear.unknowns}
        for each in (*self.paths[0].cells, *self.paths[0].target.accesses):
            if isinstance(each.lane, Integer) and each.lane.value.linear.unknowns & atoms or isinstance(each.lane, Address) and any(getattr(u, "root", None) is each.lane.root for u in used):
                self._lanes.setdefault((each.lane,) * len(self.paths), each.lane)
                used.add(self._lanes[(each.lane,) * len(self.paths)])
        return [(lanes, each) for lanes, each in self._lanes.items() if each in used]

    def _lane(self, lanes: tuple[Lane, ...]) -> Lane:
        first = lanes[0]
        if isinstance(first, Expression):
            return self._expression([each for each in lanes if isinstance(each, Expression)])
        is_same = all(each is first for each in lanes)
        if is_same and not (len(lanes) == 1 and self.state.facts.solved.values):
            return first
        poison = self._poison(lanes)
        if isinstance(first, Bit):
            is_one = all(isinstance(each, Bit) and each.holds is first.holds for each in lanes)
            return Bit(first.holds if is_one else flag(), poison)
        if isinstance(first, Integer):
            integers = [each for each in lanes if isinstance(each, Integer)]
            value = self.polynomial([each.value for each in integers])
            merged = Integer(first.width, value, poison, reduce(and_, (each.fits for each in integers)))
            return first if is_same and value is first.value else merged
        addresses = [each for each in lanes if isinstance(each, Address) and each.root is first.root]
        if len(addresses) < len(lanes):
            raise UnprovedError("a pointer may be into either of two objects")
        offset = self.polynomial([each.offset for each in addresses])
        trail = None if any(each.trail is None for each in addresses) else first.root.in_bounds(number(0))
        return first if is_same and offset is first.offset else Address(first.root, offset, poison, trail)

    def _expression(self, nodes: list[Expression], depth: int = 3) -> Expression:
        first, is_own = nodes[0], any(each.is_own for each in nodes)
        if all(each is first for each in nodes) and not is_own:
            return first
        is_alike = all((each.operator, each.flags) == (first.operator, first.flags) for each in nodes)
        is_pure = first.args and not first.name.startswith(("@", "experimental.")) and not any(e.integer for e in first.args)
        columns = list(zip(*(node.args for node in nodes), strict=False))
        if is_alike and is_pure and not is_own and all(e in self._live or len(e[0].leaves) <= depth for e in columns):
            args = map(self.lane, columns)
            plain = tuple(each for each in args if isinstance(each, Expression))
            return self._operations.make(self.state, False, first.operator, plain, first.flags)
        return leaf(first.type, FALSE if len(first.leaves) <= depth and self._poison(nodes) is FALSE else None)


def _of(atom: Atom) -> Polynomial:
    from llfp.solver.polynomials import of_atom

    return of_atom(atom)
