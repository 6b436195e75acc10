"""Polynomials over the mathematical integers, and the conditions on them.

Counters and addresses are kept in this normal form, so that equal ones are one object and most comparisons need no
solver. A condition is a Boolean term whose leaves are flags and lower bounds on linear forms.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import reduce
from itertools import count
from math import gcd
from operator import is_, mul

from llfp.terms.bits import any_, boolean
from llfp.terms.rewriting import rebuild
from llfp.terms.term import FALSE, TRUE, Symbol, Term, intern, variable, walk

UNKNOWN, FLOOR, PRODUCT, CHOICE = "unknown", "floor", "product", "choice"
AT_LEAST = "at least"
WRAP = 1 << 31
"""A quotient by so much or more is taken for the number of times that an integer has wrapped."""
_FEW, _PLAIN_CHOICES = 8, 2

_serial = count()
_atoms: dict[tuple[object, ...], Atom] = {}
_linears: dict[tuple[tuple[Atom, int], ...], Linear] = {}
_sums: dict[tuple[Linear, Linear, int], Linear] = {}
_choices: list[Atom] = []
_weakened: dict[tuple[Term, frozenset[Atom], bool], Term] = {}
_on_data: dict[Term, bool] = {}
_unknowns_of_terms: dict[Term, Unknowns] = {}
_hard_atoms: dict[Term, frozenset[Atom]] = {}


class Atom:
    """An unknown, the floor of a quotient, a product of atoms, or a choice between two polynomials."""

    __slots__ = (
        "condition",
        "divisor",
        "hard_atoms",
        "high",
        "is_data",
        "kind",
        "low",
        "operands",
        "origin",
        "rank",
        "unknowns",
    )

    def __init__(self, kind: str, low: int, high: int, *operands: Polynomial, is_data: bool = False) -> None:
        self.kind, self.low, self.high, self.operands = kind, low, high, operands
        self.divisor, self.condition = 1, TRUE
        self.origin: tuple[Atom, int] | None = None
        """For one of `named_parts`, the quotient and which part it is."""
        self.unknowns: Unknowns = frozenset().union(*(e.linear.unknowns for e in operands) if operands else [[self]])
        self.is_data: bool = is_data or any(each.linear.is_data for each in operands)
        """Whether it depends on memory or on an address, and not only on arguments and counters."""
        self.hard_atoms: frozenset[Atom] = frozenset([self] * (kind == PRODUCT)).union(
            *(atom.hard_atoms for each in operands for atom, _ in each.linear.items)
        )
        """The products in it, the long chains of choices, and the quotients of data that state an alignment."""
        self.rank = self.is_data, next(_serial)

    def __repr__(self) -> str:
        if self.kind == UNKNOWN:
            return f"{'d' if self.is_data else 'x'}{self.rank[1]}"
        return f"{self.kind}({', '.join(map(repr, self.operands))}, {self.divisor})"


Unknowns = frozenset[Atom | Term]


class Linear:
    """A sum of multiples of atoms, the newest last."""

    __slots__ = ("high", "is_data", "items", "low", "polynomials", "serial", "unit", "unknowns")

    def __init__(self, items: tuple[tuple[Atom, int], ...]) -> None:
        self.items, self.serial = items, next(_serial)
        self.low = sum(times * (atom.low if times > 0 else atom.high) for atom, times in items)
        self.high = sum(times * (atom.high if times > 0 else atom.low) for atom, times in items)
        self.is_data = bool(items) and items[-1][0].is_data
        self.unknowns: Unknowns = frozenset().union(*(atom.unknowns for atom, _ in items))
        self.polynomials: dict[int, Polynomial] = {}
        self.unit: tuple[Linear, int] | None = None

    def plus(self, constant: int) -> Polynomial:
        if (found := self.polynomials.get(constant)) is None:
            found = self.polynomials[constant] = Polynomial(self, constant)
        return found

    def in_lowest_terms(self) -> tuple[Linear, int]:
        """The form of which it is a multiple, whose newest atom has a positive factor; and that multiple."""
        if self.unit is None:
            factor = gcd(*(times for _, times in self.items)) * (1 if self.items[-1][1] > 0 else -1)
            self.unit = _linear((atom, times // factor) for atom, times in self.items), factor
        return self.unit


def _linear(items: Iterable[tuple[Atom, int]]) -> Linear:
    key = tuple(items)
    if (found := _linears.get(key)) is None:
        found = _linears[key] = Linear(key)
    return found


def combination(a: Linear, b: Linear, times: int) -> Linear:
    """`a + times * b`."""
    if not b.items:
        return a
    if (found := _sums.get((a, b, times))) is None:
        total = dict(a.items)
        for atom, each in b.items:
            total[atom] = total.get(atom, 0) + times * each
        kept = (each for each in total.items() if each[1])
        found = _sums[a, b, times] = _linear(sorted(kept, key=lambda each: each[0].rank))
    return found


class Polynomial:
    """Equal ones are one object."""

    __slots__ = ("constant", "linear")

    def __init__(self, linear: Linear, constant: int) -> None:
        self.linear, self.constant = linear, constant

    @property
    def value(self) -> int | None:
        return None if self.linear.items else self.constant

    @property
    def limits(self) -> tuple[int, int]:
        return self.linear.low + self.constant, self.linear.high + self.constant

    def __add__(self, other: Polynomial | int) -> Polynomial:
        if isinstance(other, int):
            return self.linear.plus(self.constant + other)
        return combination(self.linear, other.linear, 1).plus(self.constant + other.constant)

    def __sub__(self, other: Polynomial | int) -> Polynomial:
        if isinstance(other, int):
            return self.linear.plus(self.constant - other)
        return combination(self.linear, other.linear, -1).plus(self.constant - other.constant)

    def __neg__(self) -> Polynomial:
        return self * -1

    def __mul__(self, other: Polynomial | int) -> Polynomial:
        if isinstance(other, int):
            return combination(NOTHING, self.linear, other).plus(self.constant * other)
        total = self * other.constant + other.linear.plus(0) * self.constant
        for a, first in self.linear.items:
            for b, second in other.linear.items:
                total += _product(a, b) * (first * second)
        return total

    def __repr__(self) -> str:
        return " + ".join([*(f"{times}*{atom}" for atom, times in self.linear.items), str(self.constant)])


NOTHING = _linear(())
ZERO, ONE = NOTHING.plus(0), NOTHING.plus(1)


def forget() -> None:
    """Empty the tables. No polynomial but a constant may be used afterwards."""
    for table in (
        _atoms,
        _linears,
        _sums,
        _choices,
        _unknowns_of_terms,
        _hard_atoms,
        _on_data,
        _weakened,
        NOTHING.polynomials,
    ):
        table.clear()
    _linears[()] = NOTHING
    NOTHING.polynomials.update({0: ZERO, 1: ONE})


def number(value: int) -> Polynomial:
    return NOTHING.plus(value)


def of_atom(atom: Atom) -> Polynomial:
    return _linear([(atom, 1)]).plus(0)


def atom_of(p: Polynomial) -> Atom:
    """The newest."""
    return p.linear.items[-1][0]


def unknown(low: int, high: int, is_data: bool = False) -> Polynomial:
    return of_atom(Atom(UNKNOWN, low, high, is_data=is_data))


def flag() -> Term:
    """A new unknown condition, which counts as data."""
    serial = next(_serial)
    return variable(1, Symbol(f"flag {serial}"), serial)


def _product(a: Atom, b: Atom) -> Polynomial:
    if a is b and (over := excess_of(a)):  # so that the square of a magnitude is the plain square
        return of_atom(a) * over
    if a.kind == b.kind == CHOICE and a.condition is b.condition:
        return choose(a.condition, *map(mul, a.operands, b.operands))
    parts = (part for each in (a, b) for part in (each.operands if each.kind == PRODUCT else [of_atom(each)]))
    factors = sorted(parts, key=lambda each: atom_of(each).rank)
    if (key := (PRODUCT, *factors)) not in _atoms:
        corners = [x * y for x in (a.low, a.high) for y in (b.low, b.high)]
        _atoms[key] = Atom(PRODUCT, max(min(corners), 0) if a is b else min(corners), max(corners), *factors)
    return of_atom(_atoms[key])


def without_multiples(p: Polynomial, modulus: int) -> Polynomial:
    """A polynomial that is congruent to it."""
    return _linear(each for each in p.linear.items if each[1] % modulus).plus(p.constant % modulus)


def with_least_factors(p: Polynomial, modulus: int) -> Polynomial:
    """A congruent polynomial whose factors and constant are nearest to zero."""
    half = modulus // 2
    if -half <= p.constant < half and all(-half <= times < half for _, times in p.linear.items):
        return p
    items = ((atom, (times + half) % modulus - half) for atom, times in p.linear.items if times % modulus)
    return _linear(items).plus((p.constant + half) % modulus - half)


def reduced(p: Polynomial, modulus: int) -> Polynomial:
    """A congruent polynomial without the multiples of the modulus, also those within its choices and products."""
    total = number(p.constant)
    for atom, times in without_multiples(p, modulus).linear.items:
        parts = [with_least_factors(reduced(each, modulus), modulus) for each in atom.operands if atom.kind != FLOOR]
        if not parts or all(map(is_, parts, atom.operands)):
            total += of_atom(atom) * times
        else:
            total += (choose(atom.condition, *parts) if atom.kind == CHOICE else reduce(mul, parts)) * times
    return total


def floor(p: Polynomial, divisor: int) -> Polynomial:
    """The quotient by a positive number, rounded down."""
    whole = _linear((atom, times // divisor) for atom, times in p.linear.items if not times % divisor)
    outside, rest = whole.plus(p.constant // divisor), without_multiples(p, divisor)
    low, high = (each // divisor for each in rest.limits)
    if low == high:
        return outside + low
    if (common := gcd(divisor, *(times for _, times in rest.linear.items))) > 1:
        smaller = _linear((atom, times // common) for atom, times in rest.linear.items)
        return outside + floor(smaller.plus(rest.constant // common), divisor // common)
    if (inner := atom_of(rest)).kind == FLOOR and rest.linear.items == ((inner, 1),):
        return outside + floor(inner.operands[0] + rest.constant * inner.divisor, divisor * inner.divisor)
    if (key := (FLOOR, rest, divisor)) not in _atoms:
        _atoms[key] = atom = Atom(FLOOR, low, high, rest)
        atom.divisor = divisor
        atom.hard_atoms |= {atom} if atom.is_data and high - low > _FEW else set()
    return outside + of_atom(_atoms[key])


def remainder(p: Polynomial, divisor: int) -> Polynomial:
    return (rest := without_multiples(p, divisor)) - floor(rest, divisor) * divisor


def _parts(p: Polynomial, divisor: int) -> tuple[Polynomial, Polynomial]:
    return remainder(p, divisor) - divisor // 2, floor(p, divisor)


def named_parts(quotient: Atom) -> tuple[Polynomial, Polynomial]:
    """Unknowns that stand for the remainder of its division, less half the divisor, and for itself.

    They hide the operand from the solver, but not from a substitution."""
    half, found = quotient.divisor // 2, list[Polynomial]()
    for place, limits in enumerate(((-half, quotient.divisor - half - 1), (quotient.low, quotient.high))):
        if (key := (UNKNOWN, quotient, place)) not in _atoms:
            _atoms[key] = atom = Atom(UNKNOWN, *limits, is_data=quotient.is_data)
            atom.origin, atom.unknowns = (quotient, place), atom.unknowns | quotient.unknowns
        found.append(of_atom(_atoms[key]))
    return found[0], found[1]


def choose(condition: Term, a: Polynomial, b: Polynomial) -> Polynomial:
    """What both have in common stays outside, so that a conditional sum is a sum."""
    if condition.value is not None or a is b:
        return b if condition is FALSE else a
    if condition.op == "not":
        return choose(~condition, b, a)
    if (step := (a - b).value) is not None:
        return b + _choice(condition, ONE, ZERO) * step
    if condition.op == AT_LEAST and (a - b).linear.in_lowest_terms()[0] is condition.data[0]:
        (unit, least), (_, factor) = condition.data, (a - b).linear.in_lowest_terms()
        for tie in (each for each in (least, least - 1) if unit.plus(-each) * factor is a - b):
            return b + _choice(bound(unit, tie + 1), unit.plus(-tie), ZERO) * factor  # a minimum or a maximum
    common = _linear(each for each in a.linear.items if each in b.linear.items).plus(0)
    a, b, factor = a - common, b - common, 1
    if ZERO in (a, b):  # so that a multiple of it, or its negation, is the same atom
        other = a + b
        factor = gcd(times := other.linear.in_lowest_terms()[1], other.constant) * (1 if times > 0 else -1)
        a, b = (floor(each * factor, factor * factor) for each in (a, b))
    return common + _choice(condition, a, b) * factor


def excess_of(atom: Atom) -> Polynomial | None:
    """The polynomial of which it is the positive part, if there is one."""
    is_one = atom.kind == CHOICE and atom.operands[1] is ZERO and atom.condition is at_least(atom.operands[0], 1)
    return atom.operands[0] if is_one else None


def _choice(condition: Term, a: Polynomial, b: Polynomial) -> Polynomial:
    if condition.value is not None:
        return b if condition is FALSE else a
    if (key := (CHOICE, condition, a, b)) not in _atoms:
        ends = (0, a.limits[1]) if b is ZERO and condition is at_least(a, 1) else (*a.limits, *b.limits)
        _atoms[key] = atom = Atom(CHOICE, min(ends), max(ends), a, b, is_data=depends_on_data(condition))
        atom.condition = condition
        atom.unknowns |= unknowns_of(condition)
        atom.hard_atoms |= hard_atoms(condition)
        inner = (each for each in atoms_below((), (a, b)) if each.kind == CHOICE)
        atom.hard_atoms |= {atom} if len(list(inner)) > _PLAIN_CHOICES else set()
        _choices.extend([] if atom.is_data else [atom])
    return of_atom(_atoms[key])


def without_wrapping(p: Polynomial) -> Polynomial:
    """What it would be if no integer wrapped."""
    total = number(p.constant)
    for atom, times in p.linear.items:
        if atom.kind == CHOICE:
            total += choose(atom.condition, *map(without_wrapping, atom.operands)) * times
        elif atom.kind != FLOOR or atom.divisor < WRAP:
            total += of_atom(atom) * times
    return total


def atoms_below(conditions: Iterable[Term], values: Iterable[Polynomial] = ()) -> list[Atom]:
    """Those that are made of others, at any depth, each after its parts."""
    linears = [each.data[0] for each in walk(conditions) if each.op == AT_LEAST] + [each.linear for each in values]
    found: set[Atom] = set()
    while linears:
        for atom, _ in linears.pop().items:
            if atom.operands and atom not in found:
                found.add(atom)
                linears += (each.linear for each in atom.operands)
    return sorted(found, key=lambda each: each.rank[1])


def choices() -> list[Atom]:
    """The first few that depend on no data, such as a count that is held to zero."""
    return _choices[:_FEW]


def bound(unit: Linear, least: int) -> Term:
    """That a form in lowest terms is at least so much."""
    if not unit.low < least <= unit.high:
        return boolean(least <= unit.low)
    if least == 1 and all(times > 0 and atom.operands == (ONE, ZERO) for atom, times in unit.items):
        return any_(atom.condition for atom, _ in unit.items)
    return intern(AT_LEAST, 1, (), (unit, least), hash((unit.serial, least)))


def at_least(p: Polynomial, least: int = 0) -> Term:
    if not p.linear.items:
        return boolean(p.constant >= least)
    unit, factor = p.linear.in_lowest_terms()
    if factor > 0:
        return bound(unit, -((p.constant - least) // factor))
    return ~bound(unit, (p.constant - least) // -factor + 1)


def within(p: Polynomial, least: int, most: int) -> Term:
    return at_least(p, least) & ~at_least(p, most + 1)


def is_zero(p: Polynomial) -> Term:
    return within(p, 0, 0)


def hard_atoms(condition: Term) -> frozenset[Atom]:
    if condition not in (known := _hard_atoms):
        for each in walk([condition], known=known):
            own = (atom.hard_atoms for atom, _ in each.data[0].items) if each.op == AT_LEAST else ()
            known[each] = frozenset().union(*own, *map(known.__getitem__, each.args))
    return known[condition]


def weakened(condition: Term, kept: frozenset[Atom], is_denied: bool = False) -> Term:
    """What follows from it without the bounds that have only other hard atoms. If denied, what it follows from."""
    if (atoms := hard_atoms(condition)) <= kept:
        return condition
    if (key := (condition, kept := kept & atoms, is_denied)) not in _weakened:
        if condition.op in ("not", "and", "or"):
            parts = [weakened(each, kept, is_denied != (condition.op == "not")) for each in condition.args]
            _weakened[key] = rebuild(condition, parts)
        else:
            _weakened[key] = condition if kept else boolean(not is_denied)
    return _weakened[key]


def unknowns_of(condition: Term) -> Unknowns:
    if condition in (known := _unknowns_of_terms):
        return known[condition]
    for each in walk([condition], known=known):
        own: Unknowns = each.data[0].unknowns if each.op == AT_LEAST else frozenset([each] * (each.op == "var"))
        known[each] = own.union(*map(known.__getitem__, each.args))
    return known[condition]


def is_data(each: Atom | Term) -> bool:
    return isinstance(each, Term) or each.is_data


def depends_on_data(condition: Term) -> bool:
    if (found := _on_data.get(condition)) is None:
        found = _on_data[condition] = any(map(is_data, unknowns_of(condition)))
    return found


class Substitution:
    """Puts polynomials in the place of atoms, all at once."""

    def __init__(self, values: Mapping[Atom, Polynomial]) -> None:
        self.values = values
        self._unknowns: Unknowns = frozenset().union(*(each.unknowns for each in values))
        self._linears: dict[Linear, Polynomial] = {}
        self._terms: dict[Term, Term] = {}

    def __call__(self, p: Polynomial) -> Polynomial:
        if (found := self._linears.get(p.linear)) is None:
            found = p.linear.plus(0)
            if not self._unknowns.isdisjoint(p.linear.unknowns):
                found = sum((self._atom(atom) * times for atom, times in p.linear.items), ZERO)
            self._linears[p.linear] = found
        return found + p.constant

    def _atom(self, atom: Atom) -> Polynomial:
        if atom.origin and atom not in self.values:
            quotient, place = atom.origin
            if (operand := self(quotient.operands[0])) is not quotient.operands[0]:
                return _parts(operand, quotient.divisor)[place]
        if atom in self.values or atom.kind == UNKNOWN or self._unknowns.isdisjoint(atom.unknowns):
            return self.values.get(atom) or of_atom(atom)
        first, *rest = map(self, atom.operands)
        if atom.kind == FLOOR:
            return floor(first, atom.divisor)
        if atom.kind == CHOICE:
            return choose(self.condition(atom.condition), first, rest[0])
        for each in rest:
            first *= each
        return first

    def condition(self, root: Term) -> Term:
        if root in (done := self._terms):
            return done[root]
        for each in walk([root], known=done):
            if self._unknowns.isdisjoint(unknowns_of(each)):
                done[each] = each
            elif each.op == AT_LEAST:
                done[each] = at_least(self(each.data[0].plus(0)), each.data[1])
            else:
                done[each] = rebuild(each, [done[arg] for arg in each.args]) if each.args else each
        return done[root]
