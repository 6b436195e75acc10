"""Inputs that put a computed value on a boundary of a user's function, and next to it on each side.

A boundary is where a comparison turns, or where a conversion stops fitting or would go wrong by rounding twice.
Bisection on one argument reaches most of them, and the solver is asked for the equalities that it misses.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, cycle, islice, pairwise
from typing import NamedTuple

from llfp import clock
from llfp.backend.conformance.subject import Number, Row
from llfp.engines.exact import Model, meaning_of
from llfp.ieee.formats import DOUBLE, FLOAT, Format
from llfp.ieee.rounding import NEAREST, round_scaled
from llfp.interpreter import Traced, columns_of
from llfp.ir.types import IntType
from llfp.kernel.licences.operations import operation_of
from llfp.semantics.operation import by_lane
from llfp.semantics.state.records import Step
from llfp.semantics.state.values import Float, Int, Pointer
from llfp.terms import floats
from llfp.terms.bits import any_, eq
from llfp.terms.operations import signed
from llfp.terms.rewriting import substitute_all
from llfp.terms.term import FALSE, INPUT, TRUE, Term, constant, variables, walk

Aim = dict[int, int]
"""The stored bits of some of the parameters, by place."""

_COMPARISONS = frozenset({"fcmp", "fcmps", "icmp"})
_EXTREMA = frozenset(
    {"smin", "smax", "umin", "umax"}
    | {f"{f}{end}{how}" for f in ("", "f") for end in ("min", "max") for how in ("", "num", "imum", "imumnum")}
)
_TO_INTEGER = ("fptosi", "fptoui", "lround", "llround", "lrint", "llrint")
_TO_INTEGRAL = ("floor", "ceil", "trunc", "round", "rint", "nearbyint", "lround", "llround", "lrint", "llrint")
_TRIES = 4
_BASES = 24
_STEPS_PER_CASE, _LEAST_STEPS = 100, 20_000
"""The budget of the searches, in operations evaluated."""
_CASES_PER_SOLVER_SECOND, _FEWEST_CASES_TO_SOLVE, _SECONDS_PER_QUERY = 4_000, 200, 1.0


class _Boundary(NamedTuple):
    value: Term
    limit: Term
    path: Term = TRUE
    condition: Term | None = None
    """The comparison that turns there, if there is one."""
    is_unsigned: bool = False


def _float(f: Format, value: int, exponent: int = 0) -> int:
    return round_scaled(f, NEAREST, value < 0, abs(value), exponent)


def _near_ties(top: int, precision: int) -> list[int]:
    """Integers with that leading bit which a first rounding would put on a tie, and so send the wrong way."""
    half = 1 << top - precision
    return [(1 << top) + half + 1, (1 << top) + 3 * half - 1, (1 << top) + half, (2 << top) - half - 1]


def hard_integers(width: int, f: Format, is_signed: bool) -> list[int]:
    """For a conversion to the format."""
    highest = width - 1 - is_signed
    tops = {highest, f.max_exponent, f.precision + 1, 30, 31, 62, 63, *(w.precision + 1 for w in (FLOAT, DOUBLE))}
    found = [
        each
        for top in sorted(tops, reverse=True)
        if f.precision < top <= highest
        for each in _near_ties(top, f.precision)
    ]
    overflows = f.max_exponent + 1
    found += [1 << top for top in (overflows, overflows + 3, highest) if overflows <= top <= highest]
    return [each * sign % (1 << width) for sign in (1, -1)[: 1 + is_signed] for each in found]


def _hard_floats(name: str, f: Format, result: Float | Int) -> list[int]:
    """For an operation on one float."""
    found = []
    if name == "fptrunc" and isinstance(result, Float):
        narrow, top = result.format, f.fraction_bits
        ties = _near_ties(top, narrow.precision)
        found += [_float(f, each, -top) for each in ties[:3]]
        found += [_float(f, ties[3], narrow.max_exponent - top), _float(f, 1, narrow.least_exponent - 1) + 1]
    if name.startswith(_TO_INTEGER) and isinstance(result, Int):
        width = result.bits.sort
        found += [_float(f, *each) for each in ((1, width - 1), (-1, width - 1), (1, width), (-1, 0))]
    if name.startswith(_TO_INTEGRAL):
        found += [_float(f, *each) for each in ((1, -1), (-1, -1), (5, -1), (1, 0), (1, f.fraction_bits))]
    if name == "is.fpclass":
        found += [0, f.least_normal, f.sign_bit | f.least_normal, f.largest, f.sign_bit | f.largest]
    return found


def _boundaries_of(step: Step) -> Iterator[_Boundary]:
    each = step.instruction
    name = operation_of(each) if step.operands and all(step.operands) and step.lanes else ""
    is_wanted = name in _COMPARISONS or name in _EXTREMA
    if not (is_wanted or name.startswith((*_TO_INTEGER, *_TO_INTEGRAL, "fptrunc", "is.fpclass", "sitofp", "uitofp"))):
        return
    for (x, *others), result in zip(by_lane(step.operands), step.lanes, strict=False):
        if isinstance(x, Pointer) or isinstance(result, Pointer):
            return
        value = x.terms()[1]
        if is_wanted and others and others[0].terms()[1].sort == value.sort:
            condition = result.terms()[1] if name in _COMPARISONS else None
            is_unsigned = (each.predicate if name == "icmp" else name).startswith("u")
            yield _Boundary(value, others[0].terms()[1], step.path, condition, is_unsigned)
        elif isinstance(x, Float):
            yield from (
                _Boundary(value, constant(x.format, e), step.path) for e in _hard_floats(name, x.format, result)
            )
        elif isinstance(result, Float):
            for hard in hard_integers(value.sort, result.format, name == "sitofp"):
                yield _Boundary(value, constant(value.sort, hard), step.path, None, name == "uitofp")


def _boundaries(traced: Traced) -> list[_Boundary]:
    """Comparisons first."""
    found = list(chain.from_iterable(map(_boundaries_of, traced.steps)))
    # A `switch` is no step, and shows only in the paths of those after it.
    met = {frozenset(each[:2]) for each in found}
    ends = [*dict.fromkeys(step.path for step in traced.steps), *(each.terms()[1] for each in traced.results)]
    if any(step.instruction.opcode == "phi" or step.path is not TRUE for step in traced.steps):
        equations = (each for each in walk(ends) if each.op == "eq" and isinstance(each.args[0].sort, int))
        found += [
            _Boundary(each.args[0], each.args[1], TRUE, each) for each in equations if frozenset(each.args) not in met
        ]
    found = [each for each in dict.fromkeys(found) if (each.value.depends | each.limit.depends) & INPUT]
    return sorted(found, key=lambda each: each.condition is None)


def _atoms(condition: Term) -> list[Term]:
    if condition.op in ("not", "and", "or"):
        return list(chain.from_iterable(map(_atoms, condition.args)))
    return [condition] if condition.value is None else []


class _Axis:
    """The values of a parameter in their order, as consecutive integers."""

    def __init__(self, type_: Number) -> None:
        self._type = type_
        if isinstance(type_, IntType):
            self._top = (1 << type_.width - 1) - 1
            magnitudes = [1 << each for each in (0, 4, 8, 14, 22, 30, 46, 62) if each < type_.width - 1]
        else:
            f = type_.format
            self._top = f.infinity
            exponents = (0, 2, -4, 6, 14, -14, f.max_exponent // 4, f.max_exponent // 2, f.min_exponent // 2)
            magnitudes = [1, f.largest, *(_float(f, 1, each) for each in exponents)]
        self.probes = sorted({0, *(sign * each for each in (*magnitudes, self._top) for sign in (1, -1))})

    def bits(self, rank: int) -> int:
        if isinstance(self._type, IntType):
            return rank % (1 << self._type.width)
        f = self._type.format
        return f.to_stored(min(abs(rank), self._top) | f.sign_bit * (rank < 0))

    def rank(self, bits: int) -> int:
        if isinstance(self._type, IntType):
            return signed(bits, self._type.width)
        return self._type.format.rank(self._type.format.from_stored(bits))


def _last(holds: Callable[[int], bool], good: int, bad: int) -> int:
    """A rank at which it holds, and next to which, towards `bad`, it does not."""
    while abs(good - bad) > 1:
        middle = (good + bad) // 2
        good, bad = (middle, bad) if holds(middle) else (good, middle)
    return good


def _crossing(side: Callable[[int], int | None], low: int, high: int) -> list[int]:
    """The ranks on each side of a change of sign. Of those that give equality: both ends, and the shortest number."""
    before, after = side(low), side(high)
    first = _last(lambda rank: side(rank) == before, low, high) + 1
    if not (before and after) or side(first) != 0:
        return [first, first - 1]
    last = first if side(first + 1) != 0 else _last(lambda rank: side(rank) == 0, first, high)
    small, large = sorted((abs(first), abs(last)))
    dropped = max(((small - 1) ^ large).bit_length() - 1, 0)
    shortest = 0 if first <= 0 <= last else (large >> dropped << dropped) * (1 if first > 0 else -1)
    return list(dict.fromkeys((shortest, first, last, first - 1, last + 1)))


class Aimer:
    def __init__(self, traced: Traced, types: Sequence[Number], bases: Sequence[Row], count: int) -> None:
        """Searches start from `bases`. Their budget grows with `count`, the number of cases that is asked for."""
        self._traced, self._bases = traced, list(bases)
        axes = {each: _Axis(each) for each in set(types)}
        self._axes = [axes[each] for each in types]
        self._places = {each: at for at, each in enumerate(traced.arguments)}
        self._steps = _LEAST_STEPS + _STEPS_PER_CASE * count
        self._seconds = (
            max(count / _CASES_PER_SOLVER_SECOND, _SECONDS_PER_QUERY) if count >= _FEWEST_CASES_TO_SOLVE else 0
        )
        self._cones: list[tuple[Term, Term, set[Term]]] = []

    def _places_in(self, *roots: Term) -> list[int]:
        return sorted(self._places[each] for each in variables(roots) if each in self._places)

    def _shows(self, boundary: _Boundary) -> Term:
        """The condition on which the comparison is reached, and a result depends on its outcome."""
        reached = boundary.path & ~self._traced.undefined
        if boundary.condition is None:
            return reached
        if not self._cones:
            self._cones = [(e.terms()[1], e.poison, set(walk([e.terms()[1]]))) for e in self._traced.results]
        changes = []
        for atom in _atoms(boundary.condition):
            for value, poison, cone in self._cones:
                if atom in cone:
                    self._steps -= 10 * len(cone)
                    [a], [b] = (substitute_all([value], {atom: outcome}) for outcome in (TRUE, FALSE))
                    changes.append(~poison & ~eq(a, b))
        return reached & any_(changes) if changes else reached

    def _holds(self, condition: Term, rows: Sequence[Row]) -> Sequence[int]:
        if condition.value is not None or not rows:
            return [condition.value or 0] * len(rows)
        columns = columns_of([condition], self._traced.arguments, rows)
        self._steps -= len(columns) * len(rows)
        return columns[condition]

    def _side(self, boundary: _Boundary, base: Row, place: int) -> Callable[[int], int | None]:
        """The sign of the value less the limit, as a function of one parameter's rank. None for a NaN."""
        x, y, unknown, sort = boundary.value, boundary.limit, self._traced.arguments[place], boundary.value.sort
        values = Model(dict(zip(self._traced.arguments, base, strict=True))).evaluate([x, y])
        moving, program = {unknown}, []
        for term in values:
            if term.op != "apply" and not moving.isdisjoint(term.args):
                moving.add(term)
                program.append((term, meaning_of(term), term.args))
        self._steps -= len(values)

        def side(rank: int) -> int | None:
            self._steps -= len(program) + 1
            values[unknown] = self._axes[place].bits(rank)
            for term, meaning, args in program:
                values[term] = meaning(*map(values.__getitem__, args))
            a, b = values[x], values[y]
            if isinstance(sort, Format):
                if sort.is_nan(a) or sort.is_nan(b):
                    return None
                a, b = sort.rank(a), sort.rank(b)
            elif not boundary.is_unsigned:
                a, b = signed(a, sort), signed(b, sort)
            return (a > b) - (a < b)

        return side

    def _ranks(self, boundary: _Boundary, base: Row, place: int) -> list[int]:
        """Values of one parameter about the boundary."""
        axis, unknown = self._axes[place], self._traced.arguments[place]
        for own, other in (boundary[:2], boundary[1::-1]):
            is_bare = own is unknown or (own.op == "from_bits" and own.args[0] is unknown)
            if is_bare and (other.value is not None or place not in self._places_in(other)):
                given = Model(dict(zip(self._traced.arguments, base, strict=True))) if other.value is None else Model()
                rank = axis.rank(given.value(other))
                return [rank, rank - 1, rank + 1] if boundary.condition is not None or own is not unknown else [rank]
        side = self._side(boundary, base, place)
        sides = [(rank, side(rank)) for rank in sorted({*axis.probes, axis.rank(base[place])})]
        brackets = [(a, b) for (a, s), (b, t) in pairwise(each for each in sides if each[1] != 0) if s and t and s != t]
        brackets = brackets or [(a, b) for (a, s), (b, t) in pairwise(sides) if None not in (s, t) and s != t]
        wanted = brackets[-2:] if boundary.condition is not None else brackets[-1:]
        return [rank for low, high in wanted for rank in _crossing(side, low, high)]

    def _search(self, boundary: _Boundary, shows: Term, found: list[Row]) -> bool:
        """Adds rows about the boundary, and says whether one of them is on it and shows."""
        places, bases = self._places_in(boundary.value, boundary.limit), self._bases[::-1][:_BASES]
        is_comparison = boundary.condition is not None
        if shows is not TRUE:
            holding = dict(zip(bases, self._holds(shows, bases), strict=True))
            bases.sort(key=lambda each: not holding[each])
        is_alone = len(places) == 1 and self._places_in(shows) in ([], places)
        for base, place in islice(zip(bases, cycle(places)), _TRIES if is_comparison and not is_alone else 1):
            rows = [self._with(base, place, rank) for rank in self._ranks(boundary, base, place)]
            found += rows
            if not is_comparison:
                return True
            if hits := [row for row, hit in zip(rows, self._holds(_on(boundary) & shows, rows), strict=True) if hit]:
                self._bases.append(hits[0])  # A later comparison may count only where this one is met.
                return True
        return False

    def _with(self, row: Row, place: int, rank: int) -> Row:
        return (*row[:place], self._axes[place].bits(rank), *row[place + 1 :])

    def _solved(self, boundary: _Boundary, shows: Term) -> list[Row]:
        from llfp.solver.ladder import Ladder, UndecidedError  # most functions need no solver

        started, model, formula = clock.now(), None, _on(boundary) & shows
        if isinstance(boundary.value.sort, Format) and boundary.limit.value is None:
            formula &= floats.is_finite(boundary.value)
        with suppress(UndecidedError):
            model = Ladder.within(min(self._seconds, _SECONDS_PER_QUERY)).satisfy(formula)
        self._seconds -= clock.now() - started
        if model is None:
            return []
        given = zip(self._axes, (model.values.get(each, 0) for each in self._traced.arguments), strict=True)
        row = tuple(bits if axis.bits(axis.rank(bits)) == bits else axis.bits(axis.rank(bits)) for axis, bits in given)
        places = self._places_in(boundary.value, boundary.limit)[:3]
        return [row, *(self._with(row, at, self._axes[at].rank(row[at]) + step) for at in places for step in (-1, 1))]

    def aims(self) -> list[Aim]:
        aims: list[Aim] = []
        missed = []

        def keep(boundary: _Boundary, shows: Term, rows: list[Row]) -> None:
            places = self._places_in(boundary.value, boundary.limit, shows)
            aims.extend({at: row[at] for at in places} for row in rows)

        for boundary in _boundaries(self._traced):
            if self._steps > 0:
                shows, rows = self._shows(boundary), list[Row]()
                missed += [] if self._search(boundary, shows, rows) else [(boundary, shows)]
                keep(boundary, shows, rows)
        for boundary, shows in missed:
            rows = []
            if not (self._steps > 0 and self._search(boundary, shows, rows)) and self._seconds > 0:
                rows += self._solved(boundary, shows)
            keep(boundary, shows, rows)
        return aims


def _on(boundary: _Boundary) -> Term:
    x, y = boundary[:2]
    return floats.equal(x, y) if isinstance(x.sort, Format) else eq(x, y)
