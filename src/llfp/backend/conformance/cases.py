"""Operands: the boundaries of each type, and seeded random ones that lean towards hard roundings."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import chain, cycle, product
from random import Random
from typing import TypeVar

from llfp.backend.conformance.aims import Aim, Aimer
from llfp.backend.conformance.judge import applied, batch_of
from llfp.backend.conformance.platforms import Platform
from llfp.backend.conformance.subject import InputCase, Number, Row, Subject
from llfp.errors import UnsupportedError
from llfp.ieee.arithmetic import convert
from llfp.ieee.formats import FINITE, IEEE_FORMATS, Format
from llfp.ieee.rounding import NEAREST, round_ratio, round_scaled
from llfp.interpreter import Batch
from llfp.ir.model import Aggregate, Function, Scalar, Splat, Value
from llfp.ir.types import FloatType, IntType
from llfp.terms.operations import signed

T = TypeVar("T")
_INTEGER_WIDTHS = (8, 16, 32, 64, 128)
_BASES, _TRIPS = 8, 3


def _number(f: Format, magnitude: int, exponent: int = 0) -> int:
    return round_scaled(f, NEAREST, False, magnitude, exponent)


def _both_signs(f: Format, magnitudes: Sequence[int]) -> list[int]:
    return [each | sign for each in dict.fromkeys(magnitudes) if 0 <= each < f.sign_bit for sign in (0, f.sign_bit)]


@cache
def _classes(f: Format) -> list[int]:
    """One of each class and then some, simplest first."""
    numbers = _both_signs(f, [f.one, 0, f.infinity])
    return [*numbers, f.nan, f.infinity | f.quiet_bit >> 1, f.sign_bit | f.nan | 1, 1, f.largest, f.least_normal]


@cache
def _float_boundaries(f: Format) -> list[int]:
    plain = [_number(f, *each) for each in ((1,), (0,), (2,), (3,), (1, -1), (3, -1), (5, -1), (1, -2), (10,))]
    special = [f.infinity, f.nan, f.infinity | f.quiet_bit >> 1, f.nan | 1, f.infinity | 1, f.sign_bit - 1]
    centres = [f.one, f.least_normal, 2, f.largest - 1, _number(f, 1, -1), _number(f, 1, -f.precision)]
    centres += [_number(f, 1, f.precision + step) for step in (-2, -1, 0)]
    for width in _INTEGER_WIDTHS:  # where a conversion to an integer stops fitting
        centres += [_number(f, (1 << bits) + step, -1) for bits in (width, width + 1) for step in (0, -1, -2, 2)]
    for narrow in (each for each in IEEE_FORMATS if each.precision < f.precision):  # and one to a narrower format
        top = (2 << narrow.precision) - 1
        centres += [_number(f, top, narrow.max_exponent - narrow.precision), _number(f, 1, narrow.least_exponent - 1)]
        centres += [_number(f, each, narrow.min_exponent - each.bit_length()) for each in (top >> 1, top)]
        centres.append(_number(f, (1 << narrow.precision) + 1, -narrow.precision))
    near = [each + step for step in (0, -1, 1) for each in centres if each < f.infinity]
    return _both_signs(f, [*plain, *special, round_ratio(f, NEAREST, False, 1, 3), *near])


@cache
def _integer_boundaries(width: int) -> list[int]:
    powers = {width - 1, *(f.precision + step for f in IEEE_FORMATS for step in (0, 1))}
    near = [(1 << bits) + step for bits in sorted(powers) if bits < width for step in (0, -1, 1, 3)]
    # Just past a tie, where rounding through a wider format goes wrong.
    near += [
        (1 << top) + (1 << top - f.precision) + 1
        for top in (width - 2, width - 1)
        for f in IEEE_FORMATS
        if top > f.precision
    ]
    limits = [each for f in IEEE_FORMATS for each in (f.max_exponent + 1, -f.least_exponent, 1 - f.least_exponent)]
    magnitudes = [1, 0, 2, 3, 4, *near, *limits, 65519, 65520]
    return list(dict.fromkeys(each * sign % (1 << width) for each in magnitudes for sign in (1, -1)))


def _boundaries(type_: Number) -> list[int]:
    return _integer_boundaries(type_.width) if isinstance(type_, IntType) else _float_boundaries(type_.format)


def _stored(types: Sequence[Number], values: Sequence[int]) -> Row:
    return tuple(t.format.to_stored(v) if isinstance(t, FloatType) else v for t, v in zip(types, values, strict=True))


@cache
def simple_values(type_: Number) -> dict[int, int]:
    """The stored bits of the boundaries, each with its rank in simplicity."""
    return {_stored([type_], [each])[0]: rank for rank, each in enumerate(_boundaries(type_))}


def complexity(types: Sequence[Number], case: InputCase) -> tuple[int, bool, int]:
    ranks = (simple_values(t).get(bits, 1000 + bits.bit_count()) for t, bits in zip(types, case.row, strict=True))
    return sum(ranks), case.mode != NEAREST, case.mode


class _Source:
    def __init__(self, random: Random) -> None:
        self._random = random

    def _pattern(self, width: int) -> int:
        """Random bits, or runs of equal ones, which make ties and long carries."""
        random = self._random
        if random.random() < 0.5:
            return random.getrandbits(width)
        bits = 0
        for _ in range(random.randrange(4)):
            bits ^= (1 << random.randint(0, width)) - 1
        return bits

    def _float(self, f: Format, earlier: Sequence[int]) -> int:
        random, top = self._random, 2 * f.max_exponent
        sign, kind = f.sign_bit * random.getrandbits(1), random.random()
        if earlier and kind < 0.45 and all(f.classify(each) & FINITE for each in earlier):
            return sign | min(max(self._partner(f, earlier) + random.randint(-2, 2), 0), f.largest)
        spread = random.choice((2, f.precision + 2, 70, 130, f.max_exponent))
        centre = random.choice((f.max_exponent,) * 4 + (0, top))
        return (
            sign
            | min(max(centre + random.randint(-spread, spread), 0), top) << f.fraction_bits
            | self._pattern(f.fraction_bits)
        )

    def _partner(self, f: Format, earlier: Sequence[int]) -> int:
        """A magnitude that cancels what came before, ties with it, or takes it to the edge of the range."""
        random, (_, m, e) = self._random, f.unpack(earlier[-1])
        if len(earlier) > 1:
            _, other, scale = f.unpack(earlier[-2])
            m, e = m * other, e + scale
        if not m or (kind := random.randrange(5)) == 0:
            return _number(f, m, e)
        if kind < 3:
            shift = f.precision if kind == 1 else random.randint(0, f.precision + 2)
            return _number(f, f.least_normal | self._pattern(f.fraction_bits), e + m.bit_length() - f.precision - shift)
        edge = random.choice((f.min_exponent, f.min_exponent, f.least_exponent - 1, f.max_exponent + 1))
        return round_ratio(f, NEAREST, False, 1, m, edge - e) if kind == 3 else _number(f, m, e - edge)

    def row(self, types: Sequence[Number], small_integers: float) -> Row:
        random, values = self._random, list[int]()
        chance = min(0.3, 0.6 / max(len(types), 1)) if random.random() < 0.8 else 1
        for type_ in types:
            if isinstance(type_, IntType) and random.random() < small_integers:
                values.append(random.randint(-2, 8) % (1 << type_.width))
            elif random.random() < chance:
                values.append(random.choice(_boundaries(type_)))
            elif isinstance(type_, IntType):
                width = random.choice((type_.width, random.randint(1, type_.width)))
                values.append(self._pattern(width) * random.choice((1, -1)) % (1 << type_.width))
            else:
                values.append(
                    self._float(type_.format, [v for t, v in zip(types, values, strict=False) if t == type_][-2:])
                )
        return _stored(types, values)

    def tame_row(self, types: Sequence[Number], is_short: bool) -> Row:
        """Numbers near 1. Short ones have so few digits that sums and products of a few are exact in any order."""
        random, values = self._random, list[int]()
        has_signs, digits, scale = random.getrandbits(1), random.randint(2, 5), random.choice((0, 0, 0, -1, -2))
        for type_ in types:
            if isinstance(type_, IntType):
                values.append(random.randint(-2 * has_signs, 8) % (1 << type_.width))
                continue
            f = type_.format
            if is_short:
                bits = _number(f, random.randint(1 - has_signs, 1 << min(digits, f.precision // 4 + 1)), scale)
            else:
                bits = f.max_exponent + random.randint(-digits, digits) << f.fraction_bits | self._pattern(
                    f.fraction_bits
                )
            values.append(bits | f.sign_bit * (has_signs & random.getrandbits(1)))
        return _stored(types, values)

    def sample(self, choices: Sequence[T], count: int) -> list[T]:
        return self._random.sample(choices, count)


def _corners(types: Sequence[Number]) -> list[Row]:
    """Every boundary of one operand, or every combination of classes of two or three."""
    if len(types) > 3:
        return []
    columns = [_boundaries(each) for each in types]
    if len(types) > 1:
        columns = [_classes(t.format) if isinstance(t, FloatType) else _boundaries(t) for t in types]
        columns = [each[: 12 if len(types) == 2 else 9] for each in columns]
    return [_stored(types, each) for each in product(*columns)]


def _corners_in_lanes(subject: Subject, most: int) -> list[Row]:
    """The corners of vector arguments: each in some lane, and in more of them if there is room."""
    arguments = defaultdict[str, list[int]](list)
    for at, label in enumerate(subject.labels[: len(subject.parameters)]):
        arguments[label.partition("[")[0]].append(at)
    groups, types = list(arguments.values()), subject.parameters
    if len(groups) == len(types) or any(types[at] != types[each[0]] for each in groups for at in each):
        return []
    corners = _corners([types[each[0]] for each in groups])
    stride = -(-len(corners) // min(map(len, groups)))
    return [
        tuple(
            corners[(start + lane * stride) % len(corners)][at]
            for at, each in enumerate(groups)
            for lane in range(len(each))
        )
        for start in range(min(len(corners), max(stride, most)))
    ]


def _scalars(value: Value) -> Iterator[Scalar]:
    if isinstance(value, Scalar):
        yield value
    elif isinstance(value, Splat | Aggregate):
        for each in value.elements if isinstance(value, Aggregate) else [value.element]:
            yield from _scalars(each)


def _near_constants(subject: Subject, function: Function) -> dict[Number, list[int]]:
    """For each type of parameter: the constants in the code, their neighbours and their negations."""
    instructions = (instruction for each in function.module.functions.values() for instruction in each.instructions())
    operands = (
        value
        for each in instructions
        if each.opcode not in ("insertelement", "extractelement", "shufflevector", "getelementptr", "alloca")
        for value in each.operands
    )
    found: dict[Number, list[int]] = {each: [] for each in subject.parameters}
    for scalar in dict.fromkeys(chain.from_iterable(map(_scalars, operands))):
        for type_, values in found.items():
            if isinstance(type_, IntType) and isinstance(scalar.type, IntType):
                value = signed(scalar.bits, scalar.type.width)
                values += [each % (1 << type_.width) for each in (value, value - 1, value + 1, -value)]
            elif isinstance(type_, FloatType) and isinstance(scalar.type, FloatType):
                f, given = type_.format, scalar.type.format
                bits = convert(given, f, NEAREST, given.from_stored(scalar.bits))
                near = [bits + step for step in (0, -1, 1) if 0 <= bits % f.sign_bit + step < f.sign_bit]
                values += map(f.to_stored, [*near, bits ^ f.sign_bit])
    return {type_: list(dict.fromkeys(values)) for type_, values in found.items()}


def _packed(aims: Sequence[Aim], fill: Callable[[], Row]) -> list[Row]:
    """Aims at different parameters, such as the lanes of a vector, share a row."""
    rows: list[Aim] = []
    first_free = defaultdict[int, int](int)
    for aim in {tuple(each.items()): each for each in aims if each}.values():
        if (at := max(first_free[place] for place in aim)) == len(rows):
            rows.append({})
        rows[at].update(aim)
        first_free.update(dict.fromkeys(aim, at + 1))
    return [tuple(row.get(place, bits) for place, bits in enumerate(fill())) for row in rows]


def _at_boundaries(subject: Subject, target: Platform, count: int) -> list[Row]:
    """These do not depend on the seed. Where a loop depends on the arguments, the integers are fixed."""
    types, source = subject.parameters, _Source(Random(0))
    fixed: Aim = {}
    if subject.runs_whole:
        batch = batch_of(subject, target, target.hardware)
    else:
        fixed = {at: min(_TRIPS, (1 << e.width) - 1) for at, e in enumerate(types) if isinstance(e, IntType)}
        parameters = ", ".join(f"{each} %a{at}" for at, each in enumerate(types))
        arguments = [str(fixed.get(at, f"%a{at}")) for at in range(len(types))]
        batch = Batch(applied(subject, arguments, target, parameters), target=target.hardware)
    try:
        traced = batch.traced(NEAREST, on_hardware=True)
    except UnsupportedError:  # A float decides how long it runs.
        return []

    def ordinary() -> Row:
        return tuple(fixed.get(at, bits) for at, bits in enumerate(source.tame_row(types, True)))

    return _packed(Aimer(traced, types, [ordinary() for _ in range(_BASES)], count).aims(), ordinary)


def _aimed(subject: Subject, target: Platform, count: int, source: _Source) -> list[Row]:
    """Rows for what a user's function does."""
    types, rows = subject.parameters, _at_boundaries(subject, target, count)
    if subject.runs_whole and len(types) > 3:
        rows += _corners_in_lanes(subject, count // 4)
    constants = _near_constants(subject, batch_of(subject, target, target.hardware).function)
    # One parameter at a time, among ordinary values.
    singles = [(at, each) for at, type_ in enumerate(types) for each in constants[type_]]
    if len(types) > 3 or not subject.runs_whole:
        floats = ((at, each.format) for at, each in enumerate(types) if isinstance(each, FloatType))
        singles += [(at, f.to_stored(each)) for at, f in floats for each in _classes(f)]
    for at, bits in singles if len(singles) <= count // 3 else source.sample(singles, count // 3):
        row = source.tame_row(types, True)
        rows.append((*row[:at], bits, *row[at + 1 :]))
    return rows


def cases_for(subject: Subject, count: int, seed: str) -> list[InputCase]:
    """The corners and aims in every rounding mode, then random cases up to `count`, but at least half as many."""
    types, modes, source = subject.parameters, cycle(subject.modes), _Source(Random(seed))
    rows = _corners(types) if subject.runs_whole else []
    if subject.platform and len(types) == 3 and len(rows) > 2 * count:
        rows = source.sample(rows, 2 * count)
    if subject.platform and types:
        rows += _aimed(subject, subject.platform, count, source)
    cases = dict.fromkeys(InputCase(row, mode) for row in rows for mode in subject.modes)
    wanted = max(count, len(cases) + count // 2)
    # Beside other operands an integer is often an exponent, an index or a count.
    small_integers = 0.95 if not subject.runs_whole else 0.5 if len(types) > 1 else 0
    # Wild operands are of little use where they give poison, or where a rewrite may overflow.
    tame_share = 3 if subject.is_rewritable or subject.implied_flags else 1 if subject.platform else 0
    for number in range(4 * count):  # a narrow type runs out of values
        if len(cases) >= wanted:
            break
        row = source.tame_row(types, number % 2 == 0) if number % 5 < tame_share else source.row(types, small_integers)
        cases[InputCase(row, next(modes))] = None
    return list(cases)
