"""Ordinary inputs, on which terms are evaluated as floats."""

from collections.abc import Iterator
from functools import cache
from math import ldexp
from random import Random

from llfp.engines.exact import Model, meaning_of
from llfp.ieee.formats import X87, Format
from llfp.ieee.rounding import NEAREST, round_ratio
from llfp.semantics.behaviour import Behaviour
from llfp.terms.bits import conjuncts
from llfp.terms.operations import Meaning
from llfp.terms.term import CHOICE, Term, walk

GENERIC, SIMPLE, DECIMAL, NEAR_ONE, SPREAD = range(10), range(10, 34), range(34, 50), range(50, 54), range(54, 70)
"""Kinds of row: full significands, small round numbers, short decimals, huge powers of nearly 1, mixed magnitudes."""
SPECIAL = range(70, 190)
"""Small whole numbers, which make parts of an expression zero. The later rows also have an infinity or a NaN."""
_FIRST_BLOCK = 1000  # above the globals
_INTEGER_BIT = 63  # which an x87 number has only in memory


@cache
def _float(f: Format, row: int, place: int) -> int:
    random = Random(row << 20 | place)
    negative = bool(row >> place % 3 & 1) if place < 3 else random.random() < 0.4
    if row in GENERIC:
        negative &= row >= 4
        ratio = random.uniform(*((0.2, 0.9) if row == 0 else (1.1, 3) if row == 1 else (0.1, 4))).as_integer_ratio()
    elif row in SIMPLE:
        negative &= row != SIMPLE[0]
        small = row < SIMPLE[8] and place < 6
        ratio = ((2, 3, 5, 7, 4, 6)[place], 1) if small else (random.randint(1, 12), random.choice((1, 1, 2, 4)))
    elif row in DECIMAL:
        negative &= row >= DECIMAL[6]
        ratio = random.choice((1, 3, 7, 9, 11, 13, 17, 23, 37)), random.choice((10, 10, 100, 1))
    elif row in SPECIAL:
        if row >= SPECIAL[96] and place % 6 == row % 6:
            return (f.infinity, f.nan, f.infinity | f.sign_bit, f.nan)[row // 6 % 4]
        if row < SPECIAL[64] and place < 3:  # every combination
            return (f.one, 0, f.one | f.sign_bit, f.sign_bit)[row - SPECIAL[0] >> 2 * place & 3]
        negative = random.random() < 0.4
        if not (size := random.choice((0, 1, 1, 2, 3) if row < SPECIAL[96] else (1, 2, 3))):
            return f.sign_bit * negative
        ratio = size, 1
    elif row in NEAR_ONE:
        return f.one + (1 if row & 1 else -1)
    else:
        negative &= row >= SPREAD[6]
        reach = min(f.precision // 3, f.max_exponent // 4) * (row & 1) + 1
        significand = random.uniform(1, 1.05 if row % 4 == 0 else 2)
        ratio = ldexp(significand, random.randrange(-reach, reach)).as_integer_ratio()
    return round_ratio(f, NEAREST, negative, *ratio)


@cache
def _integer(width: int, row: int, place: int) -> int:
    random = Random(row << 20 | place)
    if width == 1 and place < 8:
        return row >> place % 3 & 1 ^ (row >> 3 & place & 1)
    if row in NEAR_ONE and width > 8:
        return (1 << width - 2) + 1 if row < NEAR_ONE[2] else 1 << width - 1
    return (random.randint(1, 5) if row % 3 < 2 and width > 2 else random.randint(-4, 7)) % (1 << width)


class Points:
    """A table of inputs whose columns appear as they are needed."""

    def __init__(self, *machines: Behaviour) -> None:
        """An input that an assumption of these runs fixes, such as the size of a global, gets that value."""
        self._machines = machines
        self._programs: dict[Term, list[tuple[Term, Meaning | None]]] = {}
        self._rows: dict[int, Point] = {}
        self._places: dict[object, int] = {}
        self.found: list[Point] = []
        """Special inputs that the solver has found."""
        self.bytes: dict[Term, tuple[Term, int]] = {}
        """For a byte of memory, the float that it is read as part of, and its lowest bit there."""

    def rows(self, *kinds: range) -> Iterator["Point"]:
        for row in (row for kind in kinds for row in kind):
            if row not in self._rows:
                self._rows[row] = Point(self, row, Model())
            yield self._rows[row]
        if SPECIAL in kinds:
            yield from self.found

    def at(self, model: Model) -> "Point":
        return Point(self, None, model)

    def assumed(self, term: Term) -> int:
        facts = (each for machine in self._machines for fact in machine.assumptions for each in conjuncts(fact))
        others = (arg for each in facts if each.op == "eq" and term in each.args for arg in each.args)
        return next((each.value for each in others if each.value is not None), 0)

    def place(self, column: object) -> int:
        return self._places.setdefault(column, len(self._places))

    def program(self, root: Term) -> list[tuple[Term, Meaning | None]]:
        if root not in self._programs:
            self._programs[root] = steps = []
            for term in walk([root]):
                steps.append((term, meaning_of(term) if term.args and term.op != "apply" else None))
                if term.op == "from_bits":
                    self._note_bytes(term, term.args[0], 0)
        return self._programs[root]

    def _note_bytes(self, whole: Term, part: Term, low: int, depth: int = 4) -> None:
        if part.op == "concat":
            self._note_bytes(whole, part.args[1], low, depth)
            self._note_bytes(whole, part.args[0], low + part.args[1].sort, depth)
        elif part.op == "ite" and depth:
            for arm in part.args[1:]:
                self._note_bytes(whole, arm, low, depth - 1)
        elif part.op == "extract" and part.args[0].op == "apply" and whole.sort is X87:
            self._note_bytes(whole, part.args[0], low - low % 8 if low < _INTEGER_BIT else low - (low + 1) % 8, depth)
        elif part.op == "apply" and part.data.role == "byte":
            low += whole.sort is X87 and low >= _INTEGER_BIT
            self.bytes.setdefault(part, (whole, low))


class Point:
    """One input: a row of the table, or a model that was found elsewhere."""

    def __init__(self, points: Points, row: int | None, model: Model) -> None:
        self._points, self.row, self.model = points, row, model
        self._values: dict[Term, int] = {}

    def __getitem__(self, root: Term) -> int:
        values = self._values
        if root not in values:
            for term, compute in self._points.program(root):
                if term not in values:
                    args = [values[arg] for arg in term.args]
                    values[term] = int(compute(*args)) if compute else self._input(term, tuple(args))
        return values[root]

    def _input(self, term: Term, args: tuple[int, ...]) -> int:
        if term.value is not None:
            return term.value
        if term.op == "apply":
            return self.model.tables.setdefault((term.data, args), self._draw(term))
        return 0 if term.depends & CHOICE else self.model.values.setdefault(term, self._draw(term))

    def _draw(self, term: Term) -> int:
        row, symbol, place = self.row, term.data, self._points.place
        if row is None or symbol.role in ("rare", "offset"):
            return self._points.assumed(term)
        if isinstance(f := symbol.format, Format):
            return f.encoded(_float(f, row, place(term)), term.sort)
        if term in self._points.bytes:
            whole, low = self._points.bytes[term]
            value: int = whole.sort.to_stored(_float(whole.sort, row, place(whole)))
            return value >> low & 0xFF
        if symbol.role == "mode":
            return NEAREST if term.sort == 3 else 0
        return _FIRST_BLOCK + term.order[1] % 1000 if symbol.role == "block" else _integer(term.sort, row, place(term))
