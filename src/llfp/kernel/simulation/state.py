"""One path through both functions: where each side is, what is known there, and what is yet to be checked."""

from __future__ import annotations

from collections.abc import Hashable
from copy import copy
from dataclasses import dataclass, field
from typing import NamedTuple

from llfp.ir.analysis.cfg import Loop
from llfp.ir.layout import DataLayout
from llfp.ir.model import Block
from llfp.ir.types import Type
from llfp.kernel.simulation.arithmetic import Arithmetic
from llfp.kernel.simulation.decoding import Decoded, Scopes
from llfp.kernel.simulation.lanes import LEAF, SIGNED, Expression, Integer, Lane, Lanes, Root, position
from llfp.solver.facts import Facts
from llfp.solver.polynomials import (
    Atom,
    Linear,
    Polynomial,
    Substitution,
    Unknowns,
    atom_of,
    is_zero,
    unknowns_of,
)
from llfp.terms.term import TRUE, Term


class Location(NamedTuple):
    root: Root
    offset: Polynomial
    type: Type
    size: int


class Access(NamedTuple):
    location: Location
    guard: Term
    made_by: Decoded
    lane: Lane
    writes: bool
    is_real: bool = True
    """False for one that only stands for what is in memory at a cut."""
    lap: tuple[Loop, int] | None = None
    """The innermost loop and its iteration since the cut, if that loop promises that no other depends on it."""


class Pair(NamedTuple):
    """Where the guard holds, the target's value must refine the source's."""

    source: Lane
    target: Lane
    guard: Term = TRUE
    claim: object = None
    starts: frozenset[Lane] = frozenset()
    """At a cut where a regrouping may start, the variables that the target's value is made of."""
    is_carried: bool = False
    """Whether it goes round a loop or is returned, so that a counter may be rewritten apart from its other uses."""


class Duty(NamedTuple):
    """What must hold where the guard does, for the target to be defined."""

    guard: Term
    holds: Term
    reason: str


class Loaded(NamedTuple):
    lane: Lane
    written: tuple[Lane, ...]
    """The values of the writes that it may have seen."""
    is_source: bool


class Span(NamedTuple):
    """The bytes that a scoped access touches in some iteration, of which `exists` says what is known."""

    scopes: Scopes
    root: Root
    offset: Polynomial
    size: int
    writes: bool
    exists: Term = TRUE


class Iteration(NamedTuple):
    counter: Polynomial
    invariant: Term

    def is_over(self, unknowns: Unknowns) -> bool:
        """Whether they are the counter, or were there before it."""
        last = atom_of(self.counter).rank[1]
        return all(isinstance(each, Atom) and each.rank[1] <= last for each in unknowns)


LoadKey = tuple[Location, tuple[tuple[Location, Term], ...]]


class Setting(NamedTuple):
    layout: DataLayout
    wraps: bool
    """Whether an offset that `inbounds` has not made is only congruent to the real one. That is slower."""


@dataclass(slots=True)
class Side:
    block: Block | None
    """The next to run, whose phis are set. None after the return."""
    registers: dict[str, Lanes]
    previous: Block | None = None
    result: Lanes = field(default_factory=list)
    writes: list[Access] = field(default_factory=list)
    """Since the last cut."""
    accesses: list[Access] = field(default_factory=list)
    effects: list[tuple[str, Expression, Term]] = field(default_factory=list)
    """The operations that raise or set `errno`, each with its kind of effect and its guard."""
    laps: dict[Loop, int] = field(default_factory=dict)
    """How often it has gone back to each header since that loop's cut, unless it has entered the loop anew."""

    returns_undef: bool = False

    def copy(self) -> Side:
        lists = list(self.writes), list(self.accesses), list(self.effects)
        registers, laps = dict(self.registers), dict(self.laps)
        return Side(self.block, registers, self.previous, self.result, *lists, laps, self.returns_undef)


class State:
    def __init__(self, setting: Setting, facts: Facts, source: Side, target: Side) -> None:
        self.setting, self.facts, self.source, self.target = setting, facts, source, target
        self.guard = TRUE
        """The arm of a branch that is running, within the path."""
        self.learnt: list[tuple[Term, Term]] = []
        """What the source has shown under a guard, by being defined."""
        self.outside_arms: Facts | None = None
        """The facts of the path, while an arm has its own."""
        self.steering: Unknowns = frozenset()
        """What has decided the path, an address, or an integer that a float is made of."""
        self.own_integers: dict[Atom | Term, Expression] = {}
        """The unknowns that stand for integers which the source has made of its own floats. All paths share it."""
        self.read_back: frozenset[Expression] = frozenset()
        """The source's own floats that a load which only it makes may have seen."""
        self.required: frozenset[Term] = frozenset()
        """The conditions for poison that a branch on the way here has ruled out."""
        self.gaps: dict[Polynomial, tuple[tuple[int, int, bool], ...]] = {}
        """The intervals that each distance between accesses was asked to avoid, with the answers."""
        self.spellings: dict[tuple[Root, Linear], Polynomial] = {}
        """What is zero on this path, and makes the source's offsets look like the target's."""
        self.looks_ahead = False
        """Whether only the source runs, to see what it will require."""
        self.is_idle = False
        """Whether it must then have no effect."""
        self.epoch = object()
        """It changes with each call of an unknown function."""
        self.made: dict[Hashable, tuple[Expression, ...]] = {}
        """The target's executions of each operation, by operator and operands."""
        self.taken: dict[Hashable, int] = {}
        """How many of those the source has followed."""
        self.operands: dict[tuple[Type, Polynomial | Term], Expression] = {}
        """The leaves that stand for integers."""
        self.loads: dict[LoadKey, Loaded] = {}
        self.same: dict[Expression, Expression] = {}
        """Loads that have turned out to be of one place, each with an earlier one."""
        self.cells: list[Access] = []
        """The accesses that what is known of memory at the cut comes from."""
        self.settled = self.checked = 0
        """How many writes are common to the sides, and how many of the target's accesses have been checked."""
        self.duties: list[Duty] = []
        self.pairs: list[Pair] = []
        self.proved: dict[Expression, Expression] = {}
        self.spent: dict[Expression, tuple[Pair, ...]] = {}
        """The source's own operations that a lemma has made the choices of, with that lemma's pairs."""
        self.counters: tuple[Expression, ...] = ()
        """The target's floats that grow by a fixed step in this loop."""
        self.spans: list[Span] = []
        self.checked_spans: tuple[Span, ...] = ()
        """Those of this iteration."""
        self.earlier_spans: tuple[Span, ...] = ()
        self.iteration: Iteration | None = None
        self.initialized: dict[tuple[int | None, int], Term] = {}
        """Where the target has written each byte that it promises to initialize, by parameter and offset."""
        self.length: Polynomial | None = None
        """How many lanes this iteration of a scalable loop takes, if the target has asked."""

    def copy(self) -> State:
        other = copy(self)
        other.facts, other.source, other.target = self.facts.copy(), self.source.copy(), self.target.copy()
        for name in (
            "made",
            "taken",
            "operands",
            "loads",
            "cells",
            "duties",
            "pairs",
            "proved",
            "spent",
            "spans",
            "gaps",
            "spellings",
        ):
            setattr(other, name, copy(getattr(self, name)))
        if self.looks_ahead:  # all paths report to one list
            other.source.accesses = self.source.accesses
        return other

    @property
    def path_facts(self) -> Facts:
        """Those that hold outside the arm that is running, too."""
        return self.outside_arms or self.facts

    def side(self, is_source: bool) -> Side:
        return self.source if is_source else self.target

    def refined(self, lane: Lane) -> Lane:
        """The target's value that a lemma has put in its place, if there is one."""
        return self.proved.get(lane, lane) if isinstance(lane, Expression) else lane

    def respell(self, name: str, place: int, value: Polynomial) -> None:
        """Give an integer of the source another polynomial, if that is its signed value."""
        lanes = list(self.source.registers[name])
        if isinstance(lane := lanes[place], Integer):
            if self.facts.holds(lane.poison | is_zero(Arithmetic(self.facts).read(lane, SIGNED) - value)):
                lanes[place] = Integer(lane.width, value, lane.poison, SIGNED)
            self.source.registers[name] = lanes

    def forget_memory(self) -> None:
        """From here on it holds anything, and the same on both sides."""
        for side in (self.source, self.target):
            side.writes, side.accesses, side.effects = [], [], []
        self.loads, self.cells, self.settled, self.checked = {}, [], 0, 0

    def take(self, condition: Term) -> None:
        """Follow one way of a branch."""
        self.steering |= unknowns_of(condition)
        if self.looks_ahead:
            self.guard &= condition
            self.facts.assume(condition)
            return
        before = self.facts.solved
        self.facts.branch(condition)
        if self.facts.solved is not before:
            self._rewrite(self.facts.solved)

    def tidy(self) -> None:
        """Simplify the target's values by what the source has shown."""
        before, lanes = self.facts.solved, (lane for each in self.target.registers.values() for lane in each)
        self.facts.tidy([value for each in lanes if (value := position(each))])
        if self.facts.solved is not before:
            self._rewrite(self.facts.solved)

    def _rewrite(self, solved: Substitution) -> None:
        """Spell the places that have been accessed as later accesses will."""

        def moved(each: Location) -> Location:
            return Location(each.root, solved(each.offset), each.type, each.size)

        def all_moved(accesses: list[Access]) -> list[Access]:
            return [Access(moved(each[0]), *each[1:]) for each in accesses]

        for side in (self.source, self.target):
            side.writes, side.accesses = all_moved(side.writes), all_moved(side.accesses)
        self.cells = all_moved(self.cells)
        loads, self.loads = self.loads, {}
        for (at, seen), loaded in loads.items():
            kept = self.loads.setdefault((moved(at), tuple((moved(a), b) for a, b in seen)), loaded)
            if kept is not loaded and not seen and isinstance(lane := loaded.lane, Expression) and lane.name == LEAF:
                assert isinstance(kept.lane, Expression)
                self.same = self.same if lane in kept.lane.leaves else self.same | {lane: kept.lane}
        # The old spellings are those that other paths have too.
        self.operands |= {(t, solved(v)): e for (t, v), e in self.operands.items() if isinstance(v, Polynomial)}
