"""What is known of the integers on one path. Bounds are found by eliminating atoms, and the rest is left to Z3."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from copy import copy

from llfp.solver.integer_smt import FULL, GUESS, HOPE, Effort, IntegerSolver
from llfp.solver.polynomials import (
    AT_LEAST,
    CHOICE,
    FLOOR,
    NOTHING,
    ONE,
    PRODUCT,
    UNKNOWN,
    WRAP,
    ZERO,
    Atom,
    Linear,
    Polynomial,
    Substitution,
    Unknowns,
    atom_of,
    atoms_below,
    bound,
    choices,
    combination,
    depends_on_data,
    excess_of,
    floor,
    hard_atoms,
    is_data,
    is_zero,
    named_parts,
    number,
    of_atom,
    unknowns_of,
    weakened,
    within,
    without_wrapping,
)
from llfp.terms.bits import all_, implies
from llfp.terms.rewriting import rebuild
from llfp.terms.term import FALSE, TRUE, Term, walk

Interval = tuple[int, int]
_MOST_MISSES, _SHORT_CLAUSE, _MANY_TERMS = 4, 8, 60
_DEPTH = 4  # atoms that are eliminated in a row


def literals(condition: Term) -> Iterator[Term]:
    """Its conjuncts, through nested and negated junctions."""
    pending = [condition]
    while pending:
        each = pending.pop()
        if each.op == "and":
            pending += each.args
        elif each.op == "not" and each.args[0].op == "or":
            pending += (~part for part in each.args[0].args)
        elif each is not TRUE:
            yield each


class Facts:
    def __init__(self, solver: IntegerSolver) -> None:
        self.solver = solver
        self.table: dict[Linear, Interval] = {}
        """The bounds of forms in lowest terms."""
        self.others: dict[Term, None] = {}
        self.guarded: dict[Term, frozenset[Term]] = {}
        """What holds wherever a condition does."""
        self.solved = Substitution({})
        """The unknowns that an equation has given a value."""
        self.is_contradictory = False
        self._by_newest: dict[Atom, tuple[Linear, ...]] = {}
        self._found: tuple[dict[Linear, Interval], dict[Linear, Interval]] = {}, {}
        """The bounds that have been worked out: without data, and with it."""
        self._unproved: set[Term] = set()
        self._as_terms: dict[object, list[Term]] = {}
        """For entries of `table` and `guarded`. All copies share it."""
        self._listed: tuple[object, Iterable[Term]] = None, ()

    def copy(self) -> Facts:
        other = copy(self)
        other.table, other.others, other.guarded = dict(self.table), dict(self.others), dict(self.guarded)
        other._by_newest = dict(self._by_newest)
        return other

    def under(self, condition: Term) -> Facts:
        if condition is TRUE:
            return self
        (other := self.copy()).assume(condition)
        other._propagate(unknowns_of(condition))
        for guard, facts in self.guarded.items():
            if guard is condition or (guard.args and other.simplified(guard) is TRUE):
                for each in facts:
                    other.assume(each)
        return other

    def assume(self, condition: Term) -> None:
        for each in literals(condition):
            plain = each.args[0] if each.op == "not" else each
            if plain.op == AT_LEAST:
                unit, least = plain.data
                self.narrow(unit, *((least, unit.high) if plain is each else (unit.low, least - 1)))
            elif (simpler := self.simplified(each)) is FALSE:
                self.is_contradictory = True
            elif simpler is not each:
                self.assume(simpler)
            else:
                self.others[each] = None

    def _propagate(self, changed: Unknowns) -> None:
        """Assume what is left of each short clause on these unknowns: of `a || b`, `b` once `a` is false."""
        for clause in [each for each in self.others if not changed.isdisjoint(unknowns_of(each))]:
            plain = clause.args[0] if clause.op == "not" else clause
            if plain.args and len(unknowns_of(clause)) <= _SHORT_CLAUSE:
                left = rebuild(plain, list(map(self.simplified, plain.args)))
                if left is not plain and self.simplified(left := left if plain is clause else ~left) is not TRUE:
                    self.assume(left)
                    self._propagate(unknowns_of(left) - changed)

    def assume_where(self, guard: Term, condition: Term) -> None:
        if (guard := self.simplified(guard)) is TRUE:
            self.assume(condition)
        elif guard is not FALSE:
            self.guarded[guard] = self.guarded.get(guard, frozenset()).union(literals(condition))

    def narrow(self, unit: Linear, low: int, high: int) -> None:
        before = self.table.get(unit) or (unit.low, unit.high)
        if (after := (max(low, before[0]), min(high, before[1]))) != before:
            if unit not in self.table:
                newest = unit.items[-1][0]
                self._by_newest[newest] = (*self._by_newest.get(newest, ()), unit)
            self.table[unit] = after
            self.is_contradictory |= after[0] > after[1]
            self._found = self._found[0] if unit.is_data else {}, {}

    def branch(self, condition: Term) -> None:
        """Assume it, and solve the equations that it gives, so that equal polynomials stay alike."""
        self.assume(condition)
        self._propagate(unknowns_of(condition))
        self._unproved = set()
        for atom in (each for each in choices() if each not in self.solved.values):
            is_asked = not atom.unknowns.isdisjoint(unknowns_of(condition))
            if (way := (self.decided if is_asked else self.simplified)(atom.condition)).value is not None:
                self._replace(atom, self.solved(atom.operands[way is FALSE]))
        tests = (each.args[0] if each.op == "not" else each for each in literals(condition))
        for each in (part for part in tests if part.op == AT_LEAST and not part.data[0].is_data):
            low, high = self.table.get(each.data[0], (0, 1))
            if low == high:
                self._solve(self.solved(each.data[0].plus(-low)))

    def settle(self, values: Iterable[Polynomial]) -> None:
        """Give their value to the quotients in these that have only one left, as where a count cannot wrap."""
        for atom in (atom for each in values for atom, _ in self.solved(each).linear.items if atom.kind == FLOOR):
            low, high = self.bounds(of_atom(atom))
            if low == high and not atom.is_data and atom not in self.solved.values:
                self._replace(atom, number(low))

    def tidy(self, values: Sequence[Polynomial]) -> None:
        """Find once which integers and addresses have not wrapped, so that no later query has to.

        Where a product in `values` may have wrapped, as the start of a row may, what is left becomes an unknown."""
        atoms = atoms_below(self._every(), values)
        rows = {atom for each in values for atom, _ in self.solved(each).linear.items if atom.kind == PRODUCT}
        for atom in (each for each in atoms if each.divisor > WRAP**2 and not each.is_data):
            product, times = atom.operands[0].linear.items[-1]
            if times == 1 and product in rows and self.solved(of_atom(atom)) is of_atom(atom):
                rest, quotient = named_parts(atom)
                whole = quotient * atom.divisor + rest + atom.divisor // 2
                self._replace(product, whole - (atom.operands[0] - of_atom(product)))
        for atom in atoms:
            now = self.solved(of_atom(atom))
            if len(now.linear.items) != 1 or (part := atom_of(now)).kind not in (FLOOR, CHOICE):
                continue
            plain = without_wrapping(whole := of_atom(part))
            if part.operands == (ONE, ZERO) and (way := self.decided(part.condition)).value is not None:
                self._replace(part, part.operands[way is FALSE])
            elif plain is not whole and self.is_proved_with(GUESS, is_zero(whole - plain)):
                self._replace(part, plain)

    def resolved(self, p: Polynomial) -> Polynomial:
        """With each choice made that is plainly decided."""
        ways = ((atom, self.simplified(atom.condition)) for atom, _ in p.linear.items if atom.kind == CHOICE)
        return Substitution({atom: atom.operands[way is FALSE] for atom, way in ways if way.value is not None})(p)

    def _solve(self, zero: Polynomial) -> None:
        if not zero.linear.items or zero.constant % (lowest := zero.linear.in_lowest_terms())[1]:
            return
        zero = lowest[0].plus(zero.constant // lowest[1])
        # An older unknown is used in more places, which would then no longer look alike.
        atom, times = max(zero.linear.items, key=lambda each: max(one.rank for one in _atoms_in(each[0].unknowns)))
        value = (of_atom(atom) * times - zero) * times
        if atom.kind == UNKNOWN and abs(times) == 1 and atom not in value.linear.unknowns:
            self._replace(atom, value)

    def _replace(self, atom: Atom, value: Polynomial) -> None:
        step = Substitution({atom: value})
        self.solved = Substitution({**{key: step(each) for key, each in self.solved.values.items()}, atom: value})
        for unit, (low, high) in list(self.table.items()):
            if atom.unknowns <= unit.unknowns:
                self.assume(within(step(unit.plus(0)), low, high))
        self.assume(within(value, atom.low, atom.high))

    def bounds(self, p: Polynomial) -> Interval:
        low, high = self._bounds(p.linear, _DEPTH)
        return low + p.constant, high + p.constant

    def _bounds(self, linear: Linear, depth: int) -> Interval:
        if not linear.items:
            return 0, 0
        unit, factor = linear.in_lowest_terms()
        if (found := self._found[unit.is_data].get(unit)) is None:
            found = self._eliminated(unit, depth) if depth else self.table.get(unit) or (unit.low, unit.high)
            if depth > 1:
                self._found[unit.is_data][unit] = found
        return (found[0] * factor, found[1] * factor) if factor > 0 else (found[1] * factor, found[0] * factor)

    def _eliminated(self, unit: Linear, depth: int) -> Interval:
        """Each fact about its newest atom leaves a form in older ones."""
        newest, times = unit.items[-1]
        low, high = self.table.get(unit) or (unit.low, unit.high)
        known = [(each, *self.table[each]) for each in self._by_newest.get(newest, ())]
        known.append((of_atom(newest).linear, *self._own_bounds(newest, depth)))
        if newest.kind == FLOOR:
            excess = of_atom(newest) * newest.divisor - newest.operands[0]
            known.append((excess.linear, 1 - newest.divisor - excess.constant, -excess.constant))
        if over := excess_of(newest):
            least, most = (each + over.constant for each in self._bounds(over.linear, depth - 1))
            known.append((of_atom(newest).linear, max(least, 0), max(most, 0)))
            known.append(
                ((of_atom(newest) - over).linear, max(-most, 0) + over.constant, max(-least, 0) + over.constant)
            )
        for fact, least, most in known:
            scale = fact.items[-1][1]
            rest = self._bounds(combination(combination(NOTHING, unit, scale), fact, -times), depth - 1)
            low, high = max(low, -(-(rest[0] + times * least) // scale)), min(high, (rest[1] + times * most) // scale)
        return low, high

    def _own_bounds(self, atom: Atom, depth: int) -> Interval:
        if atom.kind != PRODUCT:
            return atom.low, atom.high
        ends = [1]
        for each in atom.operands:
            corners = [x * y for x in ends for y in self._bounds(each.linear, depth - 1)]
            ends = [min(corners), max(corners)]
        return ends[0], ends[1]

    def _leaf(self, term: Term) -> Term:
        if term.op == AT_LEAST:
            unit, least = term.data
            low, high = self.table.get(unit) or (unit.low, unit.high)
            if low < least <= high:
                low, high = self._bounds(unit, _DEPTH)
            return TRUE if least <= low else FALSE if least > high else term
        return TRUE if term in self.others else FALSE if ~term in self.others else term

    def simplified(self, condition: Term) -> Term:
        """Without what is plainly true or false."""
        if not condition.args:
            return condition if condition.value is not None else self._leaf(condition)
        if condition.op == "not":
            return ~self.simplified(condition.args[0])
        done: dict[Term, Term] = {}
        for each in walk([condition]):
            if each.op == "not":
                done[each] = ~done[each.args[0]]
            elif (known := self._leaf(each)) is each and any(done[arg] is not arg for arg in each.args):
                done[each] = self._leaf(rebuild(each, [done[arg] for arg in each.args]))
            else:
                done[each] = known
        return done[condition]

    def stated(self) -> Iterator[Term]:
        for entry in self.table.items():
            if (found := self._as_terms.get(entry)) is None:
                unit, (low, high) = entry
                found = self._as_terms[entry] = [e for e in (bound(unit, low), ~bound(unit, high + 1)) if e is not TRUE]
            yield from found
        yield from self.others

    def telling(self, used: Unknowns) -> list[Term]:
        """For a merge of paths, those that are not about data. Of many, only those about unknowns still in use."""
        own = [each for each in self.stated() if not depends_on_data(each)]
        if sum(1 for _ in walk(own)) <= _MANY_TERMS:
            return own
        products = frozenset(each for each in hard_atoms(all_(own)) if each.kind == PRODUCT)
        # An earlier merge has the newest unknown of the fact that it has left.
        kept = (e for e in own if max(_atoms_in(unknowns_of(e)), key=lambda atom: atom.rank, default=None) in used)
        return [weakened(each, products) for each in kept]

    def _every(self) -> Iterable[Term]:
        """Without the unknowns that have a value, and so without many products."""
        if self._listed[0] != (version := (*self.table.values(), *self.others, *self.guarded.values(), self.solved)):
            every = list(self.stated())
            for guard, facts in self.guarded.items():
                if (entry := (left := self.simplified(guard), facts)) not in self._as_terms:
                    self._as_terms[entry] = [implies(left, each) for each in facts if left is not FALSE]
                every += self._as_terms[entry]
            self._listed = version, dict.fromkeys(map(self.solved.condition, every) if self.solved.values else every)
        return self._listed[1]

    def _bearing_on(self, goal: Term, is_wide: bool = False) -> list[Term]:
        """All facts about counters, and those about data that a chain of facts links to the goal."""
        found, waiting = list[Term](), list[tuple[Term, Unknowns]]()
        new = set(filter(is_data, unknowns_of(goal)))
        if is_wide and not new and (wraps := {each for each in atoms_below([goal]) if each.divisor >= WRAP}):
            # A counter may be kept from wrapping by a limit from memory.
            limits = (unit for unit in self.table if any(atom in wraps for atom, _ in unit.items))
            new = {each for unit in limits for each in unit.unknowns if is_data(each)}
        for each in self._every():
            if goal is FALSE or not depends_on_data(each):
                found.append(each)
            elif new:
                waiting.append((each, unknowns_of(each)))
        while new and waiting:
            linked = [each for each in waiting if not new.isdisjoint(each[1])]
            waiting = [each for each in waiting if new.isdisjoint(each[1])]
            found += (each for each, _ in linked)
            new = {one for _, each in linked for one in each if is_data(one)}
        return found

    def relates(self, unit: Linear) -> bool:
        """Whether one fact speaks of all the data in it."""
        data = frozenset(filter(is_data, unit.unknowns))
        return any(data <= each.unknowns for each in self.table) or any(data <= unknowns_of(e) for e in self.others)

    def _follows(self, goal: Term, effort: Effort) -> bool:
        """Products and alignments make a query slow, and those that the goal does not have seldom help."""
        every, own = [~goal, *self._bearing_on(goal, effort is FULL)], hard_atoms(goal)
        if effort is not GUESS and self.solver.is_met(every):
            return False
        if any(each.kind == CHOICE for each in own):  # the other side has a chain of its own
            own = own.union(atom for each in every for atom in hard_atoms(each) if atom.kind == CHOICE)
        few = [e if not (atoms := hard_atoms(e)) else weakened(e, own & atoms) for e in every]
        if goal is FALSE:  # a path is mostly impossible for its counters
            few = [each for each in few if not depends_on_data(each)]
        if (effort is GUESS or few != every) and self.solver.is_impossible(few, GUESS):
            return True
        return effort is not GUESS and self.solver.is_impossible(every, HOPE if goal is FALSE else effort)

    def holds(self, condition: Term) -> bool:
        """Whether it is proved. It is then a fact."""
        return self.is_proved_with(FULL, condition)

    def is_proved_with(self, effort: Effort, condition: Term) -> bool:
        if self.is_contradictory or (goal := self.simplified(condition)) is TRUE:
            return True
        if (solved := self.simplified(self.solved.condition(goal)) if self.solved.values else goal) is TRUE:
            return True
        if not self._follows(solved, effort):
            return False
        self.assume(goal)
        return True

    def is_likely_proved(self, condition: Term) -> bool:
        """As `holds`, for what is only worth asking once on a path, and not about data."""
        if (goal := self.simplified(condition)).value is not None:
            return goal is TRUE
        if goal in self._unproved or depends_on_data(goal):
            return False
        bound = goal.args[0] if goal.op == "not" else goal
        is_of_sign = bound.op == AT_LEAST and len(bound.data[0].items) == 1 and bound.data[1] == 0
        if is_of_sign and self.solver.misses[goal] >= _MOST_MISSES:  # as for the sign of a size, on path after path
            return False
        if not (is_proved := self.is_proved_with(GUESS, goal)):
            self.solver.misses[goal] += 1
            self._unproved = self._unproved | {goal}
        return is_proved

    def decided(self, condition: Term) -> Term:
        """A constant if it is known on this path, and else what is left of it."""
        condition = self.simplified(condition)
        return TRUE if self.is_likely_proved(condition) else FALSE if self.is_likely_proved(~condition) else condition

    def quotient(self, p: Polynomial, divisor: int, seldom_wraps: bool = False) -> Polynomial:
        low, high = (each // divisor for each in self.bounds(p))
        if low == high:
            return number(low)
        return ZERO if seldom_wraps and self.is_likely_proved(within(p, 0, divisor - 1)) else floor(p, divisor)


def _atoms_in(unknowns: Iterable[Atom | Term]) -> Iterator[Atom]:
    return (each for each in unknowns if isinstance(each, Atom))
