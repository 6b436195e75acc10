"""One state that covers several paths. Where they differ it has an unknown, and a fact says which values that takes."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from functools import reduce
from math import gcd
from operator import and_

from llfp.kernel.simulation.arithmetic import Arithmetic
from llfp.kernel.simulation.lanes import (
    SIGNED,
    Address,
    Bit,
    Expression,
    Integer,
    Lane,
    Root,
    UnprovedError,
    leaf,
    position,
    unknowns_in,
)
from llfp.kernel.simulation.operations import Operations
from llfp.kernel.simulation.postponing import postponed
from llfp.kernel.simulation.program import Program
from llfp.kernel.simulation.state import Location, Side, State
from llfp.solver.facts import Facts
from llfp.solver.polynomials import (
    CHOICE,
    ONE,
    ZERO,
    Atom,
    Polynomial,
    Substitution,
    at_least,
    atom_of,
    choose,
    depends_on_data,
    flag,
    floor,
    is_zero,
    number,
    of_atom,
    unknown,
)
from llfp.terms.bits import all_, any_
from llfp.terms.term import FALSE, TRUE, Term

Column = tuple[Lane, ...]
"""One value on each of the paths."""
_FEW_LEAVES, _MANY_PATHS = 3, 4


def roots_in_use(state: State, programs: Sequence[Program]) -> tuple[Root, ...]:
    """Paths can be merged only if they agree on these."""
    return tuple(each.root for each in _in_use(state, programs) if isinstance(each, Address))


def _in_use(state: State, programs: Sequence[Program]) -> Iterator[Lane]:
    for program in programs:
        side = state.side(program.is_source)
        yield from (lane for name in (program.live[side.block] if side.block else ()) for lane in side.registers[name])


def _are_equal(facts: Facts, a: Polynomial, b: Polynomial) -> bool:
    """Of data, that is only asked for two choices among the same, as of the first status that is not zero."""
    are_choices = any(atom.kind == CHOICE for atom, _ in (a - b).linear.items)
    ask = facts.holds if are_choices and not a.linear.unknowns.isdisjoint(b.linear.unknowns) else facts.is_likely_proved
    return ask(is_zero(a - b))


def after_a_call(paths: list[State], programs: Sequence[Program], operations: Operations) -> Iterator[State]:
    """Paths on which both sides have just made a call, merged where they are many. Each check that may report an error
    would otherwise double them."""
    groups: dict[object, list[State]] = {}
    for each in paths:
        is_open = any(getattr(each.refined(lane), "is_own", False) for lane in _in_use(each, programs[1:]))
        place = each.source.block, frozenset(each.source.laps.items()), each.iteration, each.counters
        groups.setdefault(each if is_open else (place, roots_in_use(each, programs)), []).append(each)
    for group in groups.values():
        if len(group) < _MANY_PATHS or any(each.checked_spans for each in group):
            yield from group
        else:
            state = Merger(group, programs, operations).finish()
            state.iteration, state.counters = group[0].iteration, group[0].counters
            _keep_common_cells(state, group)
            yield state


def common_facts(paths: Sequence[State]) -> Facts:
    first, *others = every = [each.facts for each in paths]
    if not others:
        return first.copy()
    facts, spoken_of = Facts(first.solver), [frozenset().union(*(u.unknowns for u in e.table)) for e in every]
    for unit in dict.fromkeys(unit for each in every for unit in each.table):
        if all(unit.unknowns <= each for each in spoken_of):
            lows, highs = zip(*(each.bounds(unit.plus(0)) for each in every), strict=True)
            facts.narrow(unit, min(lows), max(highs))
    facts.others = {term: None for term in first.others if all(term in each.others for each in others)}
    for guard, held in first.guarded.items():
        if common := held.intersection(*(each.guarded.get(guard, ()) for each in others)):
            facts.guarded[guard] = common
    solved = first.solved.values.items()
    facts.solved = Substitution({a: v for a, v in solved if all(e.solved.values.get(a) is v for e in others)})
    return facts


def _keep_common_cells(state: State, paths: Sequence[State]) -> None:
    """What memory still holds after the call, where that is the same on each path and was found by the same tags."""

    def known(path: State, at: Location) -> object:
        return path.loads.get((at, ())), {each.made_by.tag for each in path.cells if each.location == at}

    first, *others = paths
    state.cells = [e for e in first.cells if all(known(p, e.location) == known(first, e.location) for p in others)]
    state.loads = {(each.location, ()): first.loads[each.location, ()] for each in state.cells}


class Merger:
    def __init__(
        self, paths: Sequence[State], programs: Sequence[Program], operations: Operations, unused: Container[str] = ()
    ) -> None:
        """All paths are at the same two blocks, and have nothing left to check. Memory is forgotten.

        The source's `unused` registers are not read before it has left its loop."""
        self.paths, self._operations = paths, operations
        self.values: list[dict[Atom, Polynomial]] = [{} for _ in paths]
        """What each new unknown is on each path."""
        self.columns: dict[Lane, Column] = {}
        """What each merged value is on each path."""
        self._lanes: dict[Column, Lane] = {}
        self._choices: dict[Polynomial, None] = {}
        self._flags: dict[tuple[Term, ...], Term] = {}
        self._polynomials: dict[tuple[Polynomial, ...], Polynomial] = {}
        first = paths[0]
        self.state = state = State(
            first.setting, common_facts(paths), Side(first.source.block, {}), Side(first.target.block, {})
        )
        written = (e for e in first.initialized if all(p.facts.holds(p.initialized.get(e, FALSE)) for p in paths))
        state.initialized = dict.fromkeys(written, TRUE)
        state.epoch = first.epoch if all(each.epoch is first.epoch for each in paths) else object()
        state.earlier_spans = tuple({id(span): span for each in paths for span in each.earlier_spans}.values())
        for path in paths:
            state.made.update(
                (key, runs) for key, runs in path.made.items() if len(runs) > len(state.made.get(key, ()))
            )
        state.operands = {key: e for key, e in first.operands.items() if all(p.operands.get(key) is e for p in paths)}
        columns = {
            (each.is_source, name): self._columns(each.is_source, name)
            for each in programs
            if (block := first.side(each.is_source).block)
            for name in each.live[block]
        }
        self._live = {column for each in columns.values() for column in each}
        for (is_source, name), each in columns.items():
            state.side(is_source).registers[name] = list(map(self.lane, each))
        for name, node in postponed(paths, {n: e for (own, n), e in columns.items() if own}, unused, self.lane):
            state.source.registers[name] = [node]
        lanes = (lane for each in state.target.registers.values() for lane in each)
        state.facts.settle(value for each in lanes if (value := position(each)))
        entered = (loop for loop in first.source.laps if all(loop in each.source.laps for each in paths))
        state.source.laps = {loop: min(each.source.laps[loop] for each in paths) for loop in entered}

    def _columns(self, is_source: bool, name: str) -> list[Column]:
        rows = (
            [path.refined(each) if is_source else each for each in path.side(is_source).registers[name]]
            for path in self.paths
        )
        return list(zip(*rows, strict=True))

    def finish(self) -> State:
        """With the fact that one of the paths was taken."""
        state = self.state.copy()
        state.taken = {key: len(runs) for key, runs in state.made.items()}
        if len(self.paths) > 1:
            ways, sides = [], (state.source, state.target)
            live = frozenset().union(
                *(unknowns_in(e) for side in sides for lanes in side.registers.values() for e in lanes)
            )
            for path, values in zip(self.paths, self.values, strict=True):
                own = path.facts.telling(live.union(*(each.linear.unknowns for each in values.values())))
                equations = (is_zero(of_atom(atom) - value) for atom, value in values.items() if not atom.is_data)
                ways.append(state.facts.simplified(all_([*own, *equations])))
            state.facts.others[any_(ways)] = None
        return state

    def polynomial(self, values: Sequence[Polynomial]) -> Polynomial:
        if all(each is values[0] for each in values):
            if any(atom.kind == CHOICE and not atom.is_data for atom, _ in values[0].linear.items):
                self._choices[values[0]] = None
            return self.state.facts.solved(values[0])
        solved = tuple(path.facts.solved(each) for path, each in zip(self.paths, values, strict=True))
        if len(ends := {end for path, e in zip(self.paths, solved, strict=True) for end in path.facts.bounds(e)}) == 1:
            return number(ends.pop())
        if solved not in self._polynomials:
            rows = list(zip(self.paths, solved, strict=True))
            common = (one for one in solved if all(path.facts.solved(one) is each for path, each in rows))
            found = next(common, None) or self._as_chosen(solved) or self._from_earlier(solved)
            self._polynomials[solved] = found or self._new(solved)
        return self._polynomials[solved]

    def _as_chosen(self, values: Sequence[Polynomial]) -> Polynomial | None:
        """A choice that one side has made once, and the other on each path."""
        rows = list(zip(self.paths, values, strict=True))
        alike = (e for e in self._choices if all(value.linear.unknowns <= e.linear.unknowns for value in values))
        return next((e for e in alike if all(p.facts.is_likely_proved(is_zero(e - value)) for p, value in rows)), None)

    def _from_earlier(self, values: Sequence[Polynomial]) -> Polynomial | None:
        """A multiple of a new unknown, plus what is the same on all paths."""
        for atom in self.values[0]:
            theirs = [each[atom] for each in self.values]
            changes = (
                (a - values[0], b - theirs[0]) for a, b in zip(values, theirs, strict=True) if b is not theirs[0]
            )
            ours, other = next(changes)
            size, unit = (each.linear.items[-1][1] if each.linear.items else each.constant for each in (ours, other))
            rests = {a - b * (size // unit) for a, b in zip(values, theirs, strict=True)}
            if len(rests) == 1:
                return of_atom(atom) * (size // unit) + rests.pop()
        for earlier, made in self._polynomials.items():
            rows = zip(self.paths, values, earlier, strict=True)
            if made.value is None and all(_are_equal(p.facts, a, b) for p, a, b in rows):
                return made
        return None

    def _new(self, values: Sequence[Polynomial]) -> Polynomial:
        """What all are congruent to stays in sight."""
        base = values[0].constant
        step = gcd(*(times for each in values for _, times in each.linear.items), *(e.constant - base for e in values))
        reduced = [floor(each - base % step, step) for each in values]
        lows, highs = zip(
            *(path.facts.bounds(each) for path, each in zip(self.paths, reduced, strict=True)), strict=True
        )
        made = unknown(min(lows), max(*highs, min(lows) + 1), any(each.linear.is_data for each in values))
        for known, each in zip(self.values, reduced, strict=True):
            known[atom_of(made)] = each
        return made * step + base % step

    def _common_condition(self, conditions: Sequence[Term]) -> Term | None:
        """One of them that each path spells, or has decided, as its own."""

        def spelled(path: State, condition: Term) -> Term:
            return path.facts.simplified(path.facts.solved.condition(condition))

        rows = list(zip(self.paths, conditions, strict=True))
        fits = (a for a in dict.fromkeys(conditions) if all(a is b or spelled(p, a) is spelled(p, b) for p, b in rows))
        return next(fits, None)

    def _poison(self, lanes: Sequence[Lane]) -> Term:
        rows = list(zip(self.paths, lanes, strict=True))
        if all(path.facts.simplified(each.poison) is FALSE for path, each in rows):
            return FALSE
        if (common := self._common_condition([each.poison for each in lanes])) is not None:
            return common
        is_asked = not isinstance(lanes[0], Expression)
        return (
            FALSE
            if is_asked and all(path.facts.holds(~each.poison) for path, each in rows)
            else self._flag([each.poison for each in lanes])
        )

    def _flag(self, conditions: Sequence[Term]) -> Term:
        """A new condition, which is the same for all that are the same on each path."""
        key = tuple(path.facts.simplified(each) for path, each in zip(self.paths, conditions, strict=True))
        if not any(map(depends_on_data, key)):
            return at_least(self.polynomial([choose(each, ONE, ZERO) for each in key]), 1)
        if (opposite := tuple(~each for each in key)) in self._flags:
            return ~self._flags[opposite]
        return self._flags.setdefault(key, flag())

    def lane(self, column: Column) -> Lane:
        """A value of the source's own becomes an unknown, since its choices are made by now."""
        if column not in self._lanes:
            self._lanes[column] = self._lane(column)
            self.columns[self._lanes[column]] = column
        return self._lanes[column]

    def on_path(self, merged: Lane, path: int) -> Lane:
        return self.columns[merged][path] if merged in self.columns else merged

    def _lane(self, lanes: Column) -> Lane:
        first = lanes[0]
        if isinstance(first, Expression):
            return self._expression([each for each in lanes if isinstance(each, Expression)])
        is_same = all(each is first for each in lanes)
        if is_same and not (len(lanes) == 1 and self.state.facts.solved.values):
            return first
        poison = self._poison(lanes)
        if isinstance(first, Bit):
            tests = [each.holds for each in lanes if isinstance(each, Bit)]
            if (common := self._common_condition(tests)) is not None:
                return Bit(common, poison)
            if any(map(depends_on_data, tests)):
                return Bit(self._flag(tests), poison)
            return Bit(at_least(self.polynomial([choose(each, ONE, ZERO) for each in tests]), 1), poison)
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

    def _is_stored(self, column: Column) -> bool:
        rows = zip(self.paths, column, strict=True)
        return all(any(each.lane is lane for each in (*path.cells, *path.target.writes)) for path, lane in rows)

    def _operand(self, leaves: Sequence[Expression]) -> Expression | None:
        """For an integer that each path has converted, and may have spelled in its own way."""
        known = [replace(one, poison=each.poison) for each in leaves if isinstance(one := each.integer, Integer)]
        if len(known) < len(leaves) or not isinstance(merged := self.lane(tuple(known)), Integer):
            return None
        value = self.state.facts.solved(Arithmetic(self.state.facts).read(merged, SIGNED))
        return self._operations.operand(self.state, False, merged, value)

    def _expression(self, nodes: list[Expression]) -> Expression:
        """What each path computes alike from values that are still in use is computed from the merged ones."""
        first, is_own = nodes[0], any(each.is_own for each in nodes)
        if all(each is first for each in nodes) and not is_own:
            return first
        is_alike = len({(each.operator, each.flags, *(arg.type for arg in each.args)) for each in nodes}) == 1
        is_pure = (
            first.args and not first.name.startswith(("@", "experimental.")) and not any(e.integer for e in first.args)
        )
        columns = list(zip(*(node.args for node in nodes), strict=False))
        if is_alike and not is_own and first.name in ("sitofp", "uitofp") and (operand := self._operand(columns[0])):
            return self._operations.make(self.state, False, first.operator, (operand,), first.flags)
        if (
            is_alike
            and is_pure
            and not is_own
            and all(e in self._live or len(e[0].leaves) <= _FEW_LEAVES or self._is_stored(e) for e in columns)
        ):
            args = map(self.lane, columns)
            plain = tuple(each for each in args if isinstance(each, Expression))
            return self._operations.make(self.state, False, first.operator, plain, first.flags)
        return leaf(first.type, FALSE if len(first.leaves) <= _FEW_LEAVES and self._poison(nodes) is FALSE else None)
