"""Refuting by testing: special values, the formula's constants and their neighbours, then random values."""

from collections.abc import Iterable, Sequence
from functools import cache
from random import Random

from llfp.engines.exact import Model, evaluate_columns
from llfp.ieee import arithmetic
from llfp.ieee.formats import FINITE, IEEE_FORMATS, Format
from llfp.ieee.rounding import NEAREST, round_ratio
from llfp.solver.simplification import parts_of
from llfp.terms.term import FALSE, TRUE, Symbol, Term, walk

_BYTES_OF_FLOATS = (0, 0, 0x3F, 0x40, 0x80, 0xBF, 0x7F, 0xFF)
_BYTES_OF_ORDINARY_FLOATS = (0x3F, 0x40, 0xBF, 0xC0)
_MANY_INPUTS = 16


@cache
def simple_floats(f: Format) -> list[int]:
    """Values that are easy to think about, the easiest first."""
    ratios = [(1, 1), (0, 1), (2, 1), (3, 1), (1, 2), (5, 1), (10, 1), (3, 2), (7, 1), (1, 10), (100, 1)]
    ordinary = [round_ratio(f, NEAREST, False, *each) for each in ratios]
    extreme = [f.infinity, f.nan, f.largest, f.least_normal, 1, f.nan | 1, f.infinity | f.quiet_bit >> 1, f.one + 1]
    return [each | sign for each in (*ordinary, *extreme) for sign in (0, f.sign_bit)]


def stated_answers(facts: Iterable[Term]) -> dict[tuple[Symbol, tuple[int, ...]], int]:
    """The values that some facts give to unknown functions at constant arguments, such as the size of a variable."""
    answers = {}
    for fact in facts:
        call, value = fact.args if fact.op == "eq" else (fact.args[0], FALSE) if fact.op == "not" else (fact, TRUE)
        if call.op == "apply" and value.value is not None and all(each.value is not None for each in call.args):
            answers[call.data, tuple(each.value or 0 for each in call.args)] = value.value
    return answers


class Sampler:
    """Draws values for the symbols of some terms, which are listed operands first."""

    def __init__(self, terms: list[Term]) -> None:
        self.terms, self.random = terms, Random(0)
        self._constants = [term for term in self.terms if term.value is not None and term.sort != 1]
        self._pools: dict[Format | int, list[int]] = {}
        inputs = sum(term.op in ("var", "apply") and term.sort > 3 for term in terms)
        self._has_many_inputs = inputs >= _MANY_INPUTS

    def _float_pool(self, f: Format) -> list[int]:
        near = [
            arithmetic.convert(each.sort, f, NEAREST, each.value or 0) & ~f.sign_bit
            for each in self._constants
            if each.classes & FINITE
        ]
        near += [each.value or 0 for each in self._constants if each.sort in (f.width, f.width - 1)]
        magnitudes = [(bits + step) % f.sign_bit for bits in near for step in (0, 0, 1, -1)]
        return [each | sign for each in magnitudes for sign in (0, f.sign_bit)]

    def _float(self, f: Format) -> int:
        random = self.random
        kind = random.random()
        if f not in self._pools:
            self._pools[f] = self._float_pool(f) or simple_floats(f)
        if kind < 0.3:
            return random.choice(simple_floats(f))
        if kind < 0.45:
            return random.choice(self._pools[f])
        if kind < 0.5:
            return random.getrandbits(f.width)
        # Few set bits give ties and exact results. Close exponents give cancellation, and distant ones sticky bits.
        fraction = random.getrandbits(f.fraction_bits)
        if kind < 0.75:
            fraction = 0
            for _ in range(random.randrange(3)):
                fraction |= 1 << min(f.fraction_bits - 1, int(random.triangular(0, f.precision)))
        spread = min(f.max_exponent, random.choice((1, 3, 3, f.precision, 3 * f.precision, f.max_exponent)))
        exponent = f.max_exponent + random.randint(-spread, spread)
        return (f.sign_bit if random.random() < 0.35 else 0) | exponent << f.fraction_bits | fraction

    def near_a_tie(self, f: Format, other: int) -> int:
        """About half a unit in the last place of another value, in this format or a narrower one."""
        precisions = [each.precision for each in IEEE_FORMATS if each.precision <= f.precision] or [f.precision]
        exponent = max(0, (other & f.infinity) - (self.random.choice(precisions) << f.fraction_bits))
        magnitude = (exponent + self.random.choice((0, 1, -1, 1 << f.fraction_bits // 2))) % f.sign_bit
        return magnitude | self.random.getrandbits(1) * f.sign_bit

    def _integer(self, width: int) -> int:
        random = self.random
        if width not in self._pools:
            near = [each.value or 0 for each in self._constants if not each.classes]
            self._pools[width] = [each + step for each in (0, 1 << width - 1, *near) for step in (0, 1, -1)]
        kind = random.random()
        if kind < 0.3:
            return random.choice(self._pools[width])
        if kind < 0.6:
            return random.randint(-4, 12)
        return random.getrandbits(random.randint(1, width)) * random.choice((1, -1))

    def _ordinary(self, symbol: Symbol, width: int, args: Sequence[int]) -> int | None:
        """Among many inputs some are nearly always special or poison, which hides all else. So some rows have none."""
        random, f = self.random, symbol.format
        if f:
            exponent = f.max_exponent + random.randint(-1, 1)
            size = exponent << f.fraction_bits | random.getrandbits(f.fraction_bits)
            return f.encoded(size | f.sign_bit * random.getrandbits(1), width)
        if symbol.role == "byte":
            has_exponent = not args or args[-1] % 4 == 3
            return random.choice(_BYTES_OF_ORDINARY_FLOATS) if has_exponent else random.getrandbits(8)
        return 0 if symbol.role in ("rare", "offset") else None

    def value(self, symbol: Symbol, width: int, row: int = 0, args: Sequence[int] = ()) -> int:
        random = self.random
        if row % 2 and self._has_many_inputs and (found := self._ordinary(symbol, width, args)) is not None:
            return found
        if symbol.format:
            return symbol.format.encoded(self._float(symbol.format), width)
        if symbol.role in ("rare", "offset"):
            return random.getrandbits(min(width, 4)) if random.random() < 0.03 else 0
        if symbol.role == "block":
            return random.randint(1, 40)
        if symbol.role == "byte":
            return random.choice((*_BYTES_OF_FLOATS, random.getrandbits(8), random.getrandbits(8)))
        return random.getrandbits(width) if width <= 3 else self._integer(width) % (1 << width)

    def search(self, rows: int) -> Model | None:
        """A model of the last term among some more samples."""
        samples = Samples(self, rows)
        answers = stated_answers(parts_of(self.terms[-1]))
        for table in samples.tables if answers else ():
            table.update(answers)
        columns = evaluate_columns(self.terms, rows, samples.of_variable, samples.of_call)
        row = next((row for row, holds in enumerate(columns[self.terms[-1]]) if holds), None)
        if row is None:
            return None
        return Model({term: columns[term][row] for term in self.terms if term.op == "var"}, samples.tables[row])


class Samples:
    """One batch of inputs."""

    def __init__(self, sampler: Sampler, rows: int) -> None:
        self._sampler, self._rows = sampler, rows
        self.tables: list[dict[tuple[Symbol, tuple[int, ...]], int]] = [{} for _ in range(rows)]
        self._earlier: dict[tuple[int, Format | None], Sequence[int]] = {}
        self._columns: dict[Term, Sequence[int]] = {}

    def of_variable(self, term: Term) -> list[int]:
        sampler, rows, f = self._sampler, self._rows, term.data.format
        values = [sampler.value(term.data, term.sort, row) for row in range(rows)]
        if term.sort > 3 and (other := self._earlier.get((term.sort, f))):
            for row in range(0, rows, 8):  # equal and opposite operands
                values[row] = other[row] ^ (sampler.random.getrandbits(1) << term.sort - 1 if f else 0)
            for row in range(4, rows, 8) if f and f.width == term.sort else ():
                values[row] = sampler.near_a_tie(f, other[row])
        self._earlier[term.sort, f] = values
        return values

    def of_call(self, term: Term, row: int, args: tuple[int, ...]) -> int:
        if (term.data, args) not in self.tables[row]:
            self.tables[row][term.data, args] = self._sampler.value(term.data, term.sort, row, args)
        return self.tables[row][term.data, args]

    def column(self, term: Term) -> Sequence[int]:
        """The term's value on each input. Nothing is computed twice."""
        if term not in self._columns:
            terms = walk([term], known=self._columns)
            evaluate_columns(terms, self._rows, self.of_variable, self.of_call, self._columns)
        return self._columns[term]
