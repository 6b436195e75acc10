"""The check that each arrival at a pair of headers is an instance of the state of any iteration."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from llfp.errors import UnsupportedError
from llfp.ir.analysis.reachability import reachable
from llfp.ir.model import Instruction, Local, Value
from llfp.kernel.simulation import memory
from llfp.kernel.simulation.arithmetic import Arithmetic
from llfp.kernel.simulation.copies import check_copies
from llfp.kernel.simulation.extrema import are_numbers, is_extremum
from llfp.kernel.simulation.foresight import Slot, stepped
from llfp.kernel.simulation.generalising import AnyIteration, is_from_outside
from llfp.kernel.simulation.lanes import (
    CONSTANT,
    LEAF,
    REGROUPED,
    SIGNED,
    Address,
    Bit,
    Expression,
    Integer,
    Lane,
    Lanes,
    Operator,
    UnprovedError,
    any_number,
    type_of,
)
from llfp.kernel.simulation.machine import Machine
from llfp.kernel.simulation.matching import has_value
from llfp.kernel.simulation.operations import EXCLUSIONS, is_tame
from llfp.kernel.simulation.plans import Recipe
from llfp.kernel.simulation.progressions import MULTIPLIED, as_written
from llfp.kernel.simulation.regrouping import frees_its_zero, kind_of
from llfp.kernel.simulation.state import Iteration, Location, Pair, State
from llfp.solver.polynomials import (
    ONE,
    ZERO,
    Atom,
    Polynomial,
    Substitution,
    at_least,
    atom_of,
    depends_on_data,
    unknowns_of,
)
from llfp.terms.bits import all_
from llfp.terms.term import FALSE, TRUE, Term

Values = Mapping[Atom, Polynomial]


class Cut(AnyIteration):
    def enter(self, invariants: Sequence[tuple[object, Term]]) -> State:
        """Check each first arrival, and give the state of any iteration. Invariants that fail at once are left out."""
        merger, state, start = self._merger, self.state, self._start
        first = {atom_of(self._counter): ZERO}
        paths = [(path.copy(), {**values, **first}) for path, values in zip(merger.paths, merger.values, strict=True)]
        oldest = self._counter.linear.items[0][0].rank[1]

        def is_known(each: Atom | Term) -> bool:
            if isinstance(each, Term):
                return False
            if self.is_strip and (each in self._forgotten or each in self._target.lane.linear.unknowns):
                return False  # only the last lane comes back to have it checked
            return each.rank[1] <= oldest or each in self._forgotten or each in merger.values[0]

        at_first = Substitution(first)
        for name, condition in (each for each in invariants if all(map(is_known, unknowns_of(each[1])))):
            is_plain = unknowns_of(condition).isdisjoint(self._forgotten)
            is_kept = is_plain and start.facts.holds(at_first.condition(condition))
            if not is_kept and (not is_plain or (len(paths) > 1 and depends_on_data(condition))):
                is_kept = all(p.facts.holds(self._instance(p, values).condition(condition)) for p, values in paths)
            self._invariants = [*self._invariants, *[(name, condition)] * is_kept]
        for place, (path, values) in enumerate(paths):
            self._check_common(path, values, place)
        state.facts.assume(all_(each for _, each in self._invariants))
        self._fill_in(paths)
        plain = all_(each for _, each in self._invariants if unknowns_of(each).isdisjoint(self._forgotten))
        if self.is_strip:
            plain &= at_least(self._target.all_lanes - self._target.lane, 1)
        state.iteration = None if self.loop.children else Iteration(self._counter, plain)
        return self._at_lane(state.copy()) if self.is_strip else state.copy()

    def _at_lane(self, state: State) -> State:
        """The source has gone round once for each lower lane, as `pass_lane` shows."""
        registers, lane = state.source.registers, self._target.lane
        state.facts.assume(at_least(self._target.all_lanes - lane, 1))
        for name in self._variables(self._source):
            for place, first in enumerate(registers[name]):
                if (name, place) not in self.plan.recipes:
                    step = self.plan.source_steps.get((name, place))
                    _set(registers, (name, place), stepped(first, step and step * lane))
        return state

    def pass_lane(self, state: State) -> None:
        """After any lane but the last, the source is ready for the next."""
        if state.source.block is not self.source_loop.header or state.source.laps.get(self.source_loop) != 1:
            raise UnprovedError("the source may leave its loop sooner")
        self._check_steps(state, self._source, self.plan.source_steps, self._target.lane + 1)
        if self._totals:  # the next lane gets them as the next iteration would
            self._target.state = after = state.copy()
            phis = map(self._target.program.definitions.__getitem__, sorted(self._totals))
            values = {e.name or "": self._target.value(e.operands[e.labels.index(self.loop.header.name)]) for e in phis}
            after.target.registers.update(values)
            self._check_common(after, {})

    def carry_lane(self, state: State) -> None:
        """The target is at its header again, with a lane of each vector that was not the last."""
        self._check_steps(state, self._target, self.plan.target_steps, state.length or ONE)
        self._check_defined(state)

    def _fill_in(self, paths: list[tuple[State, dict[Atom, Polynomial]]]) -> None:
        """Give the source the values that the plan makes from the target's."""
        state = self.state
        for subject, recipe in self.plan.recipes.items():
            lane = self._cooked(state, state.target.registers, recipe)
            if isinstance(lane, Expression) and recipe.is_counter:
                self._matcher.reals.counters[lane] = set(self._matcher.reals[lane].inputs)
                state.counters += (lane,)
            elif isinstance(lane, Expression) and _is_regrouped(recipe, lane):
                promised, starts = lane.flags & EXCLUSIONS, (self._held(path, subject) for path, _ in paths)
                is_kept = all(isinstance(each, Expression) and is_tame(each, promised) for each in starts)
                lane = Expression(Operator(REGROUPED, lane.type), (lane,), promised if is_kept else frozenset())
                lane.is_own = True
            if isinstance(subject, Location):
                state.cells.append(origin := self._origins[subject]._replace(location=subject, lap=None))
                state.source.writes.append(origin._replace(lane=lane, writes=True, is_real=False))
            else:
                _set(state.source.registers, subject, lane)
                if isinstance(lane, Expression) and lane.name in (LEAF, REGROUPED) and self._has_nsz_steps(subject[0]):
                    firsts = (self._held(path, subject) for path, _ in paths)
                    lane.frees_its_zero = all(isinstance(each, Expression) and frees_its_zero(each) for each in firsts)
        for location, _ in self.plan.cells:
            lane = state.loads[location, ()].lane
            state.cells.append(self._origins[location]._replace(location=location, lane=lane, writes=False, lap=None))

    def _has_nsz_steps(self, name: str) -> bool:
        """Whether each iteration leaves a variable of the source alone, or gives it a result under `nsz`."""
        made, ops = self._source.program.definitions, self._source.decoded
        if name not in self._variables(self._source):
            return False
        phi, inside = made[name], {each.name for each in self.source_loop.blocks}

        def is_free(each: Instruction | None) -> bool:
            return each is phi or (each in ops and "nsz" in ops[each].flags)

        def makers(values: Iterable[Value]) -> list[Instruction | None]:
            return [made.get(each.name) if isinstance(each, Local) else None for each in values]

        def arms(each: Instruction | None) -> list[Instruction | None]:
            if not each or is_free(each) or each.opcode not in ("select", "phi"):
                return []
            return makers(each.operands[each.opcode == "select" :])

        later = makers(value for value, label in zip(phi.operands, phi.labels, strict=True) if label in inside)
        return all(arms(each) or is_free(each) for each in reachable(later, arms))

    def _instance(self, state: State, values: Values) -> Substitution:
        """What the cut's unknowns are at an arrival. A forgotten integer that is poison may be anything."""
        found = dict(values)
        for atom, at in self._forgotten.items():
            if isinstance(at, Location):
                lane = self._peek(state, False, at, Substitution(values)(at.offset))
            else:
                lane = state.target.registers[at[0]][at[1]]
            if not isinstance(lane, Integer):
                raise UnprovedError("a bound may not be in memory", ("cell", getattr(at, "root", None), None))
            is_exact = state.facts.simplified(lane.poison) is FALSE
            found[atom] = Arithmetic(state.facts).read(lane if is_exact else Integer(lane.width, lane.value), SIGNED)
        return Substitution(found)

    def _cooked(self, state: State, registers: dict[str, Lanes], recipe: Recipe) -> Lane:
        if recipe.instructions:
            self._target.state = scratch = state.copy()
            scratch.target.registers = registers = registers | {new: registers[old] for new, old in recipe.renamed}
            for each in recipe.instructions:
                if each.opcode == "freeze":  # the source is poison where the target has to freeze
                    registers[each.name or ""] = self._target.value(each.operands[0])
                else:
                    self._target.run(each)
            if scratch.target.effects != state.target.effects or scratch.target.accesses != state.target.accesses:
                raise UnsupportedError("a recipe with effects")
            state.operands = scratch.operands if recipe.is_counter else state.operands
        return registers[recipe.result[0]][recipe.result[1]]

    def _peek(self, state: State, is_source: bool, named: Location, offset: Polynomial) -> Lane | None:
        """What memory holds at a place that has been accessed, so that what keeps accesses apart holds of it too."""
        location = named._replace(offset=state.facts.solved(offset))
        every = (*state.cells, *state.target.accesses, *state.source.accesses)
        made = (each for each in every if each.location == location and each.guard is TRUE)
        wanted = self._origins.get(named)
        if not (origin := next((e for e in made if not wanted or wanted.made_by.tag in (None, e.made_by.tag)), None)):
            return None
        # The origin must stand for the promises of each load that may have given the value, and that the source lacks.
        ours = (each for each in state.source.accesses if each.location == location and each.guard is TRUE)
        kept = [tag for each in (self._origins.setdefault(named, origin), *ours) if (tag := each.made_by.tag)]
        for each in (each for each in state.target.accesses if each.location == location and not each.writes):
            if each.made_by.tag and not any(tag.implies(each.made_by.tag) for tag in kept):
                return None
        machine = self._source if is_source else self._target
        machine.state = state
        return memory.read(state, is_source, origin, machine.choose)

    def _held(self, state: State, subject: Slot | Location) -> Lane | None:
        if isinstance(subject, Location):
            return self._peek(state, True, subject, subject.offset)
        return state.source.registers[subject[0]][subject[1]]

    def _check_common(self, state: State, values: Values, path: int | None = None) -> None:
        """What is claimed at every arrival, but for counters."""
        plan, registers, instance = self.plan, state.target.registers, Substitution(values)
        deferred = {
            each._replace(offset=state.facts.solved(each.offset)) for each in plan.recipes if isinstance(each, Location)
        }
        pending = memory.changes(state, state.settled)
        if any(each.location not in deferred for each in pending):
            raise UnprovedError("the source makes a store that the target may not")
        stale = []
        for cell in plan.cells:
            lane = registers[cell.value[0]][cell.value[1]] if isinstance(cell.value, tuple) else cell.value
            if cell.value and not isinstance(cell.value, tuple) and path is not None:
                lane = self._merger.on_path(cell.value, path)
            held = self._peek(state, False, cell.location, instance(cell.location.offset))
            if held is None or held is not (lane or held) or (not lane and not isinstance(held, Integer)):
                stale.append(("cell", cell.location.root, cell.value))
        if stale:
            raise UnprovedError("a value that the target keeps may not be the one in memory", *stale)
        if plan.numbers and not state.facts.holds(are_numbers(state, self._floats(state, plan.numbers))):
            raise UnprovedError("a minimum or a maximum may meet a NaN", ("numbers",))
        check_copies(state, plan.copies)
        self._check_defined(state)
        masks = ((registers[name][place], Bit(instance.condition(each))) for (name, place), each in plan.masks.items())
        if not all(state.facts.holds(has_value(*each)) for each in masks):
            raise UnprovedError("a mask may not follow the counter", ("masks",))
        for subject, recipe in plan.recipes.items():
            claim, ours = ("recipe", subject, recipe.result), self._held(state, subject)
            is_fixed = not isinstance(subject, Location) or instance(subject.offset) is subject.offset
            theirs = self._cooked(state, registers, recipe)
            is_variable = isinstance(subject, Location) or subject[0] in self._variables(self._source)
            if ours is None or type_of(ours) != type_of(theirs) or not (is_fixed and is_variable):
                raise UnprovedError("a variable of the source has no counterpart", claim)
            if isinstance(subject, Location):
                at, origin = subject._replace(offset=state.facts.solved(subject.offset)), self._origins[subject]
                if not all(memory.promises_as_much(each, origin) for each in pending if each.location == at):
                    raise UnprovedError("a store that the target defers promises less than a load", claim)
            is_step = isinstance(ours, Expression) and self._matcher.reals.is_step(ours)
            if recipe.is_counter and path is None and not is_step:
                raise UnprovedError("a counter may not grow by a fixed step", claim)
            if (
                path is not None
                and (recipe.is_counter or recipe.result in self._expected)
                and isinstance(theirs, Expression)
            ):
                theirs = as_written(theirs, state.refined(ours))  # its flags are compared with the source's in the loop
                self._matcher.lemmas.provisos[MULTIPLIED] = None
                if not isinstance(subject, Location) and isinstance(ours, Expression):
                    ours = self._source.after_phi(state, subject[0], ours)
            starts = (lane for _, name in recipe.renamed for lane in registers[name] if _is_regrouped(recipe, theirs))
            state.pairs.append(Pair(ours, theirs, TRUE, claim, frozenset(starts), is_carried=True))
        self._matcher.prove_pairs(state)

    def _check_steps(self, state: State, machine: Machine, steps: Mapping[Slot, Polynomial], times: Polynomial) -> None:
        ours, claims = self.state.side(machine.is_source).registers, dict[Slot, Term]()
        for name in self._variables(machine):
            lanes = state.side(machine.is_source).registers[name]
            for place, (before, actual) in enumerate(zip(ours[name], lanes, strict=True)):
                if machine.is_source and (name, place) in self.plan.recipes:
                    continue
                if (step := steps.get((name, place))) is not None:
                    if isinstance(actual, Integer) and (machine.is_source, (name, place)) in self.plan.exact:
                        actual = Integer(
                            actual.width, Arithmetic(state.facts).read(actual, SIGNED), actual.poison, SIGNED
                        )
                    claims[name, place] = has_value(actual, _further(before, step * times))
                elif (machine.is_source, name) in self._roaming:
                    claims[name, place] = TRUE if is_from_outside(actual) else FALSE
                elif isinstance(before, Address) and getattr(actual, "root", None) is not before.root:
                    claims[name, place] = FALSE
        if not state.facts.holds(all_(claims.values())):
            wrong = ((machine.is_source, slot) for slot, claim in claims.items() if not state.facts.holds(claim))
            blamed = (("exact" if each in self.plan.exact else "step", *each) for each in wrong)
            raise UnprovedError("a counter may not grow by a fixed step", *blamed)

    def _check_defined(self, state: State) -> None:
        registers, by_name = state.target.registers, dict[tuple[str, Term | Slot], list[Term]]()
        for (name, place), excuse in self.plan.defined.items():
            by_name.setdefault((name, excuse), []).append(self._excuse(state, excuse) | ~registers[name][place].poison)
        failed: list[object] = [("defined", *key) for key, each in by_name.items() if not state.facts.holds(all_(each))]
        for name, place in self.plan.tame:
            if not (isinstance(held := registers[name][place], Expression) and is_tame(held)):
                failed.append(("tame", name))
        if failed:
            raise UnprovedError("a variable of the target may be poison, or not finite", *failed)

    def come_back(self, state: State) -> None:
        """Both sides are at their headers again, and memory has been settled."""
        advance = (self.is_strip and state.length) or ONE
        values = {atom_of(self._counter): self._counter + advance}
        if not state.source.laps.get(self.source_loop):
            raise UnprovedError("the target may go round while the source stands still")
        self._check_steps(state, self._target, self.plan.target_steps, advance)
        self._check_steps(state, self._source, self._source_steps, advance)
        for slot, expected in self._expected.items():
            if not self._matcher.reals.has_reached(self._floats(state, {slot})[0], expected, state.facts):
                raise UnprovedError("a counter may not grow by a fixed step", ("counter", slot[0]))
        for name, place in self.plan.fixed:
            first = self._start.source.registers[name][place]
            if getattr(first, "name", "") != CONSTANT or state.source.registers[name][place] is not first:
                raise UnprovedError("a variable of the source may change", ("fixed", (name, place)))
        instance = self._instance(state, values)
        if failed := [name for name, each in self._invariants if not state.facts.holds(instance.condition(each))]:
            raise UnprovedError("a bound may not hold in the next iteration", *(("invariant", each) for each in failed))
        self._check_common(state, values)
        self.returning.append(state)

    def follow_reductions(self, state: State, upcoming: dict[str, Lanes], ours: dict[str, Lanes]) -> None:
        """At the latch, give the source each reduction as the target would compute it on leaving the loop.

        `upcoming` and `ours` have the next values of the target's and the source's variables."""
        for subject, recipe in self.plan.recipes.items():
            old = self._held(state, subject) if isinstance(subject, Location) else ours[subject[0]][subject[1]]
            # After the loop, the target makes a counter's value anew.
            is_open = isinstance(old, Expression) and old.is_own and recipe.result not in self._expected
            if old is None or recipe.is_counter or not (recipe.instructions or is_open):
                continue
            # On the way out of a folded tail, the target reduces other vectors than those that would go round.
            is_left = state.source.block is not self.source_loop.header
            renamed = tuple(each for each in recipe.renamed if not (is_left and each[0] in state.target.registers))
            new = self._cooked(state, state.target.registers | upcoming, recipe._replace(renamed=renamed))
            state.pairs.append(Pair(old, new, TRUE, ("recipe", subject, recipe.result), is_carried=True))
            self._matcher.prove_pairs(state)
            if isinstance(old, Expression) and old.is_own and isinstance(new, Expression):
                state.proved[old] = new
            for name, lanes in state.source.registers.items():
                if old in lanes:
                    state.source.registers[name] = [new if each is old else each for each in lanes]


def _is_regrouped(recipe: Recipe, made: Lane) -> bool:
    """Whether the source's variable is only a regrouping of what the recipe has made, and not that very value."""
    is_made = recipe.instructions and not recipe.is_counter
    return bool(is_made and isinstance(made, Expression) and kind_of(made) and not is_extremum(made))


def _further(lane: Lane, step: Polynomial) -> Lane:
    if isinstance(lane, Integer):
        return replace(lane, value=lane.value + step)
    if isinstance(lane, Address):
        return replace(lane, offset=lane.offset + step)
    return any_number(type_of(lane), FALSE)


def _set(registers: dict[str, Lanes], slot: Slot, lane: Lane) -> None:
    name, place = slot
    registers[name] = [lane if number == place else each for number, each in enumerate(registers[name])]
