"""Induction over loops that run in step, by a plan that is checked.

Each loop is cut at one point, and an arrival there is an event, so the sides must arrive together. After the first
arrival all that the loop may change is forgotten, and the body runs from there to the next arrival or to an exit. The
plan's relation is assumed of the forgotten state, and proved at both arrivals.

The source's undefined behaviour in that iteration also excuses the way into the loop. So nothing that is assumed may
rule out the source's first state: a claim is about a variable's own first value, or holds only if it does at first.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from enum import IntEnum
from typing import NamedTuple

from llfp.ir.analysis.cfg import Loop
from llfp.ir.attachments import must_progress
from llfp.ir.catalogue.effects import ACCESSES, Effect
from llfp.ir.model import Function
from llfp.ir.types import IntType, Type
from llfp.kernel.frame import LoopFrame
from llfp.kernel.obligations import Obligation, carried_value, refines
from llfp.kernel.plans import Claim, Copy, Cut, Fact, LoopEntry, Planner, Relation, Variable, operand
from llfp.semantics.behaviour import Behaviour
from llfp.semantics.execution import OpenLoop
from llfp.semantics.instructions.integers import loses_bits
from llfp.semantics.machine import Machine
from llfp.semantics.memory import promises
from llfp.semantics.state.blocks import locals_in
from llfp.semantics.state.path import Edge
from llfp.semantics.state.records import Event
from llfp.semantics.state.values import Float, Int, Lane, Lanes, Pointer, depends_on_undef, poison_of
from llfp.terms import floats
from llfp.terms.bits import all_, any_, eq, extract, implies, join, plus, resize
from llfp.terms.rewriting import substitute
from llfp.terms.term import CHOICE, FALSE, UNDEF, Term, walk

LOOP = "loop"


class _Ending(IntEnum):
    """What a function promises of one of its loops."""

    NOTHING = 0
    ENDS_OR_INTERACTS = 1
    ENDS = 2


class Arrival(NamedTuple):
    event: Event
    values: list[Lanes]


class CutLoop(NamedTuple):
    """Those of the two sides that have the same number run in step."""

    function: Function
    loop: Loop
    marks: list[int]
    """How many steps had run at the loop's entry, at its cut, after its iterations, and after its last test."""


class _CutLoop:
    """One side's loop."""

    def __init__(self, machine: Machine, loop: OpenLoop, entry: LoopEntry, source: _CutLoop | None) -> None:
        self._machine, self.loop, self.entry, self._source = machine, loop, entry, source
        self.arrivals: list[Arrival] = []
        self.claims: list[Obligation] = []
        self.copies: dict[int, Copy] = {}
        self.ending = _Ending.NOTHING
        self.inner_loops = 0
        self.marks: list[int] = []
        self._invariants: list[tuple[str, Callable[[list[Lanes]], Term]]] = []
        self._any_pointers: list[int] = []

    def mark(self) -> None:
        self.marks.append(len(self._machine.trace.steps))

    def _go_to(self, edge: Edge) -> None:
        self._machine.path, self._machine.memory.now = edge.path, edge.moment
        self.loop.begin()

    def test(self, edge: Edge) -> Edge:
        """Go past the header's exit test. The header runs again after the cut, so it must do the same twice."""
        machine, memory = self._machine, self._machine.memory

        def effects() -> object:
            done = memory.history, memory.objects, machine.behaviour.events, machine.trace.unknown_calls
            choices = sum(not each.depends & UNDEF for each in machine.choices.made)
            return *map(len, done), choices, machine.environment, machine.running, memory.marks()

        before, onward = effects(), self.loop.test(edge)
        if effects() != before:
            machine.cannot_prove("a loop's test cannot be repeated")
        return onward

    def enter(self, edge: Edge, cut: Cut, relate: Callable[[Cut, list[Lanes]], Relation]) -> Edge:
        """Arrive for the first time, and give the arrival of any iteration."""
        machine, source = self._machine, self._source
        self._go_to(edge)
        if any(each.opcode == "landingpad" for each in self.entry.loop.header.instructions):
            machine.cannot_prove("a loop carries an exception")
        if source:
            cut = cut._replace(writes=source.cut.writes, frees=source.cut.frees, stores_undef=source.cut.stores_undef)
        self.frame = LoopFrame(machine, cut)
        self.cut: Cut = self.frame.cut
        if source and self.cut.writes != source.cut.writes:
            self._claim(self.entry.name, Claim.FRAME, FALSE)
        self.types = [each.type for each in self.loop.phis] + [each.type for each in self.cut.cells]
        self.first = [*edge.values, *self.frame.cell_values()]
        self.relation = relate(self.cut, self.first)
        self.frame.expose()
        self.variables: list[Variable] = []
        self.unknowns: dict[int, Lanes] = {}
        """The variables that are forgotten, as a copy takes them."""
        now = [self._any_value(place) for place in range(len(self.first))]
        for fact in self.relation.facts:
            self._assume(fact, now)
        position = self._arrive(self.entry.name, self.first)
        self.choices_before, self._events_before = len(machine.choices.made), len(machine.behaviour.events)
        self.frame.forget(position, now[len(edge.values) :])
        return Edge(edge.path, now[: len(edge.values)], machine.memory.now)

    def come_back(self, edge: Edge) -> None:
        machine = self._machine
        self._go_to(edge)
        values = [*edge.values, *self.frame.cell_values()]
        for name, holds in self._invariants:
            self._claim(name, "", holds(values))
        self._claim(self.entry.name, Claim.FRAME, ~any_(self.frame.violations()))
        self._arrive(f"{self.entry.name} again", values)
        if machine.callers:
            machine.stop_if(edge.path)  # the caller goes on only from the loop's exits

    def _claim(self, subject: str, claim: str, holds: Term) -> None:
        if (fails := ~holds) is not FALSE and (
            guard := self._machine.path & self._machine.running
        ) & fails is not FALSE:
            self.claims.append(Obligation("invariant", guard, holds, detail=f"{subject} {claim}".strip()))

    def _arrive(self, name: str, values: list[Lanes]) -> Term:
        machine, memory = self._machine, self._machine.memory
        for place, copy in self.copies.items():
            if not self.variables[place].may_be_undef and machine.may_be_undef(values[place]):
                self._claim(self.entry.variable(copy.place, of_source=True), Claim.IS_NOT_UNDEF, FALSE)
        if self._source and self.cut.writes and not self.cut.stores_undef and machine.has_stored_undef():
            self._claim(self.entry.name, Claim.STORES_NO_UNDEF, FALSE)
        if blocks := [e.block for place in self._any_pointers for e in values[place] if isinstance(e, Pointer)]:
            is_watched = any(
                frame.ruled_out & ACCESSES or any(any(each.attributes) for each in frame.parameters)
                for frame in machine.frames
            )
            if is_watched or memory.captured or any(map(locals_in, blocks)):
                machine.cannot_prove("a loop carries a pointer that may come from a local or a marked parameter")
        promises.lose_sight(memory, of_accesses=True)
        position = machine.emit(name, [], sees=self.frame.may_change if self.cut.writes else None)
        self.arrivals.append(Arrival(machine.behaviour.events[-1], values))
        return position

    def promised_ending(self, comes_back: Term) -> _Ending:
        machine, function = self._machine, self.entry.functions[-1]
        if Effect.NEVER_RETURNS in machine.ruled_out:
            return _Ending.ENDS
        marked = must_progress(function.module, self.entry.loop, surely=self.entry.is_source)
        if not (marked or "mustprogress" in function.attributes):
            return _Ending.NOTHING
        events = (each for each in machine.behaviour.events[self._events_before :] if not each.name.startswith(LOOP))
        interacts = any(each.guard & comes_back & machine.running is not FALSE for each in events)
        return _Ending.ENDS_OR_INTERACTS if interacts else _Ending.ENDS

    def _copied(self, place: int, variable: Variable) -> Variable | None:
        """What is claimed of the source's variable that this one copies, if it can."""
        source, copy, type_ = self._source, variable.copy, self.types[place]
        if variable.is_constant or not (source and copy and copy.place in source.unknowns):
            return None
        theirs, claims = source.types[copy.place], source.variables[copy.place]
        is_plain = theirs == type_ and not copy.lead
        if not (is_plain or (_widens(type_, theirs) and not claims.may_be_undef)):
            return None
        self.copies[place] = copy
        return claims

    def _any_value(self, place: int) -> Lanes:
        """A variable at any arrival."""
        machine, first, name = self._machine, self.first[place], self.entry.variable(place)
        own = self.relation.variables.get(place, Variable())
        self.variables.append(variable := self._copied(place, own) or own)
        copy, is_settled = self.copies.get(place), not depends_on_undef(first)
        if variable.is_constant and is_settled:
            self._invariants.append((f"{name} {Claim.IS_CONSTANT}", lambda values: _are_same(first, values[place])))
            return first
        if variable.may_be_undef:
            name = self.entry.variable(copy.place, of_source=True) if copy else name
            self.unknowns[place] = lanes = machine.as_set(f"{name} as a set", self.types[place])
        elif copy and self._source:
            pairs = zip(self._source.unknowns[copy.place], first, strict=True)
            lanes = [_as_copied(each, copy, like) for each, like in pairs]
        else:
            pairs = zip(machine.world.unknown_value(name, self.types[place]), first, strict=True)
            self.unknowns[place] = lanes = [self._with_bits(place, lane, *each) for lane, each in enumerate(pairs)]
        if Pointer not in map(type, first):
            return lanes
        if variable.may_be_undef or not variable.keeps_object:
            self._any_pointers.append(place)
            return lanes
        if not is_settled:
            machine.cannot_prove("a loop starts from an undef pointer")

        def keeps_object(values: list[Lanes]) -> Term:
            pairs = zip(values[place], _in_objects(values[place], first), strict=True)
            return all_(a.poison | _are_same([a], [b]) for a, b in pairs)

        subject = self.entry.variable(copy.place, of_source=True) if copy else name
        self._invariants.append((f"{subject} {Claim.KEEPS_OBJECT}", keeps_object))
        return _in_objects(lanes, first)

    def _with_bits(self, place: int, lane: int, unknown: Lane, first: Lane) -> Lane:
        """An unknown integer with those bits of its first value that it keeps."""
        high, low = self.variables[place].high_bits, self.variables[place].low_bits
        if not (
            isinstance(unknown, Int) and isinstance(first, Int) and 0 <= min(high, low) < high + low < first.bits.sort
        ):
            return unknown
        width = first.bits.sort

        def ends(bits: Term) -> list[list[Term]]:
            return [[extract(bits, start, count)] if count else [] for start, count in ((0, low), (width - high, high))]

        below, above = ends(first.bits)
        if any(each.value is None for each in below + above):
            return unknown

        def keeps_bits(values: list[Lanes]) -> Term:
            poison, bits = values[place][lane].terms()
            return poison | all_(map(eq, sum(ends(bits), []), below + above))  # noqa: RUF017

        self._invariants.append((f"{self.entry.variable(place)} {Claim.KEEPS_BITS}", keeps_bits))
        return Int(join([*below, extract(unknown.bits, low, width - high - low), *above]), unknown.poison)

    def _assume(self, fact: Fact, now: list[Lanes]) -> None:
        """A fact that is not well formed is left out."""
        outside = {name: self.loop.value_of(name) for name, _ in fact.operands if isinstance(name, str)}

        def operands(values: list[Lanes]) -> Lanes:
            known: dict[int | str, Lanes] = {**dict(enumerate(values)), **outside}  # type: ignore[dict-item]
            return [each for key, lane in fact.operands for each in known.get(key, [])[lane:][:1]]

        def holds(values: list[Lanes]) -> Term:
            bits = map(_bits, lanes := operands(values))
            return poison_of(lanes) | substitute(fact.formula, dict(zip(symbols, bits, strict=True)))

        symbols = [operand(number, _bits(each).sort) for number, each in enumerate(operands(self.first))]
        mentioned = {each for each in walk([fact.formula]) if each.op in ("var", "apply")}
        if fact.formula.sort != 1 or not mentioned <= set(symbols) or self._machine.may_be_undef(operands(now)):
            return
        premise, starts = holds(self.first), operands(self.first)
        for place, lane in (each for each in fact.operands if each[0] in self.copies):
            # The copy of the source's first value is what must not be ruled out.
            assert self._source and isinstance(place, int)
            copy = self.copies[place]
            for theirs, ours in list(zip(self._source.first[copy.place], self.first[place], strict=True))[lane:][:1]:
                if any(each.depends & CHOICE for each in theirs.terms()):
                    return
                premise &= refines(_as_copied(theirs, copy, ours), ours)[0]
        if not depends_on_undef(starts):
            self._machine.assume(implies(premise, holds(now)))
            self._invariants.append((fact.name, lambda values: implies(premise, holds(values))))

    def as_in_source(self, place: int, lanes: Lanes) -> Lanes:
        """A value of a copy, as the source's variable should be."""
        assert self._source
        copy = self.copies[place]
        return [_as_original(*each, copy) for each in zip(lanes, self._source.first[copy.place], strict=True)]


def _widens(ours: Type, theirs: Type) -> bool:
    return isinstance(ours, IntType) and isinstance(theirs, IntType) and ours.width >= theirs.width


def _bits(lane: Lane) -> Term:
    return (
        floats.to_bits(lane.number) if isinstance(lane, Float) else lane.bits if isinstance(lane, Int) else lane.offset
    )


def _are_same(a: Lanes, b: Lanes) -> Term:
    pairs = [(x.terms(), y.terms()) for x, y in zip(a, b, strict=True)]
    return all_(all_(map(eq, x, y)) if len(x) == len(y) else FALSE for x, y in pairs)


def _in_objects(lanes: Lanes, models: Lanes) -> Lanes:
    return [
        replace(each, block=model.block, basis=model.basis)
        if isinstance(each, Pointer) and isinstance(model, Pointer)
        else each
        for each, model in zip(lanes, models, strict=True)
    ]


def _as_copied(lane: Lane, copy: Copy, like: Lane) -> Lane:
    if isinstance(lane, Int) and isinstance(like, Int):
        return Int(resize(plus(lane.bits, copy.lead), like.bits.sort, copy.is_signed), lane.poison)
    return lane


def _as_original(lane: Lane, like: Lane, copy: Copy) -> Lane:
    if isinstance(lane, Int) and isinstance(like, Int):
        # One that does not fit can stand only for poison.
        does_not_fit = loses_bits(lane.bits, like.bits.sort, copy.is_signed)
        return Int(plus(resize(lane.bits, like.bits.sort), -copy.lead), lane.poison | does_not_fit)
    return lane


class Induction:
    """The cut loops of a pair. The source runs first, and may run once more after the target."""

    def __init__(self, planner: Planner | None) -> None:
        self._planner = planner
        self.source: list[_CutLoop] = []
        self.target: list[_CutLoop] = []
        self._earlier: list[_CutLoop] | None = None
        """Those of the source that the target's were planned with, if the source has run again since."""

    def start(self, is_source: bool) -> None:
        if is_source:
            self._earlier, self.source = self.source if self.target else None, []

    def cut(self, machine: Machine, is_source: bool, loop: OpenLoop, edge: Edge) -> None:
        cuts = self.source if is_source else self.target
        memory, number, planner = machine.memory, len(cuts), self._planner
        assert planner
        locals_ = {each: memory.objects[each].made_by for each in memory.live_locals()}
        dead = frozenset(each for each in locals_ if memory.dead.get(each, FALSE).value)
        functions = [each.function for each in machine.frames]
        entry = LoopEntry(f"{LOOP} {number}", is_source, loop.loop, functions, locals_, dead)
        earlier = self._earlier[number] if self._earlier and number < len(self._earlier) else None
        own = _CutLoop(machine, loop, entry, None if is_source or number >= len(self.source) else self.source[number])
        cut = earlier.cut if earlier else planner.cut(entry)
        if cut.after_test or cut.steps > 1:
            loop.merge_at_exits()
        own.mark()
        if (edge := own.test(edge) if cut.after_test else edge).path is FALSE:
            return
        cuts.append(own)
        own.mark()
        edge = own.enter(edge, cut, lambda *given: earlier.relation if earlier else planner.relation(entry, *given))
        for step in range(max(1, cut.steps)):
            edge = loop.iterate(edge, has_passed=cut.after_test and not step)
        own.mark()
        edge = own.test(edge) if cut.after_test else edge
        own.mark()
        # A loop that never comes back may still be endless, in an inner loop.
        own.ending, own.inner_loops = own.promised_ending(edge.path), len(cuts) - number - 1
        if edge.path is not FALSE:
            own.come_back(edge)

    def gaps(self, target: Behaviour) -> Iterator[str]:
        if self._earlier is not None and list(map(_as_copies_saw, self._earlier)) != list(
            map(_as_copies_saw, self.source)
        ):
            yield "the source took another course"
        for ours, theirs in zip(self.source, self.target, strict=False):
            if ours.ending < theirs.ending:
                yield "the target promises that a loop ends"
            if ours.inner_loops != theirs.inner_loops:
                yield "the loops are nested in different ways"
            if theirs.frame.renews_a_local_of(ours.frame):
                yield "the target shows a new local in each iteration, and the source the same one"
        if any(each.cut.steps > 1 for each in self.source + self.target):
            kinds = {kind for step in target.trace.steps for kind in step.instruction.metadata}
            if kinds & {"alias.scope", "llvm.access.group"}:
                yield "what the target promises of each iteration is compared only where the iterations are one to one"

    def obligations(self, source: Behaviour, target: Behaviour) -> Iterator[Obligation]:
        """Besides those of the arrivals as events."""
        for each in self.source + self.target:
            yield from each.claims
        for ours, theirs in zip(self.source, self.target, strict=False):
            for a, b in zip(ours.arrivals, theirs.arrivals, strict=False):
                for place, copy in theirs.copies.items():
                    wanted, lanes = a.values[copy.place], theirs.as_in_source(place, b.values[place])
                    # A later value must also meet the source's claims, and one with two copies must equal both.
                    is_alone = sum(each.place == copy.place for each in theirs.copies.values()) == 1
                    if a is ours.arrivals[0] and is_alone and _is_plain_undef(wanted):
                        yield Obligation("value", a.event.guard & b.event.guard, ~lanes[0].poison, (a.event, b.event))
                    else:
                        yield from carried_value(source, target, (a.event, b.event), wanted, lanes, copy.place)

    def cut_loops(self, is_source: bool) -> list[CutLoop]:
        cuts = self.source if is_source else self.target
        return [CutLoop(each.entry.functions[-1], each.entry.loop, each.marks) for each in cuts]

    def carried(self, is_source: bool) -> Iterator[tuple[Event, int, Lanes]]:
        """The variables of a side at each arrival. The target's are its copies, by their places in the source."""
        for cut in self.source if is_source else self.target:
            places = {each: each for each in cut.unknowns} if is_source else {a: b.place for a, b in cut.copies.items()}
            yield from ((event, shown, values[own]) for event, values in cut.arrivals for own, shown in places.items())


def _is_plain_undef(lanes: Lanes) -> bool:
    lane = lanes[0] if len(lanes) == 1 else None
    bits = lane.stored if isinstance(lane, Float) else lane.bits if isinstance(lane, Int) else None
    return bits is not None and bits.op == "var" and bool(bits.depends & UNDEF)


def _as_copies_saw(cut: _CutLoop) -> object:
    unknowns = {place: [each.terms() for each in lanes] for place, lanes in cut.unknowns.items()}
    return cut.entry.loop.header, cut.cut, unknowns
