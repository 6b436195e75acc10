"""Inputs on which to run a pair with loops: trip counts, the layout of the pointers, and data."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from random import Random
from typing import NamedTuple

from llfp.ieee.formats import Format
from llfp.ieee.rounding import NEAREST, round_scaled
from llfp.ir.analysis.callgraph import reached_functions, reached_instructions
from llfp.ir.analysis.cfg import natural_loops
from llfp.ir.model import Function, Instruction, Local, Scalar
from llfp.ir.types import FloatType, IntType, PointerType, scalar_of
from llfp.semantics.state.values import LaneType, lane_types

_WIDEST_STEP = 128
_FEW = 4  # every count up to this is tried
_SMALL = 9
_SPECIAL_SHARE = 1 / 6


class Data(Enum):
    """What the floats are. The first four keep sums and products exact, so that a licensed regrouping shows nothing."""

    MIXED = auto()
    POSITIVE = auto()
    SPARSE = auto()
    """Mostly zero, so that one element decides a sum or a search."""
    RISING = auto()
    ROUNDED = auto()
    """Full significands and many sizes, so that any regrouping shows."""
    QUIET_NANS = auto()
    SPECIAL = auto()
    """With zeros of both signs, infinities and signalling NaNs."""
    POISON = auto()


class Trial(NamedTuple):
    count: int
    data: Data = Data.MIXED
    stagger: int | None = None
    """If the pointers share an object, how many elements each lies past the one before."""
    seed: int = 0

    def _random(self, place: int) -> Random:
        return Random(place * 1009 + self.seed)

    def argument(self, type_: LaneType, place: int, is_count: bool) -> int:
        """The bits of a number among the arguments."""
        if not isinstance(type_, FloatType):
            return self.count if is_count and type_ != IntType(1) else self._random(place).choice((0, 1, 1, 2, 3))
        f, draw = type_.format, self._random(place)
        if self.data is Data.ROUNDED:
            return f.to_stored(_rounded(f, draw))
        return f.to_stored(_whole(f, (2, 3, -2, 4, -3, 1, 0)[(self.seed + place * bool(self.seed)) % 7]))

    def element(self, type_: LaneType, block: int, index: int) -> int | None:
        """The bits of an element of an array, or None for poison. They are the same at every count."""
        draw = self._random(block << 32 | index)
        is_special = draw.random() < _SPECIAL_SHARE
        if is_special and self.data is Data.POISON:
            return None
        if not isinstance(type_, FloatType):
            return draw.randint(0, _SMALL) if isinstance(type_, IntType) else 0  # it may be an index
        f = type_.format
        if self.data is Data.ROUNDED:
            return f.to_stored(_rounded(f, draw))
        if is_special and self.data is Data.QUIET_NANS:
            return f.to_stored(f.infinity | f.quiet_bit)
        if is_special and self.data is Data.SPECIAL:
            return f.to_stored(draw.choice((0, f.infinity, f.infinity | 1)) | f.sign_bit * draw.getrandbits(1))
        value = draw.randint(1 if self.data is Data.POSITIVE else -_SMALL, _SMALL)
        if self.data is Data.RISING:
            value = (index + 1) * (-1) ** self.seed
        return f.to_stored(_whole(f, value if is_special or self.data is not Data.SPARSE else 0))


def _whole(f: Format, value: int) -> int:
    return round_scaled(f, NEAREST, value < 0, abs(value), 0)


def _rounded(f: Format, draw: Random) -> int:
    significand = draw.getrandbits(f.precision) | 1 << f.precision - 1
    return round_scaled(f, NEAREST, draw.random() < 1 / 2, significand, draw.randint(-2, 3) - f.precision)


def has_loops(function: Function) -> bool:
    return any(len(each.blocks) > 1 and natural_loops(each).loops for each in reached_functions(function))


def _step_of(instruction: Instruction, phis: set[str | None]) -> int:
    """By how much it moves a counter, if it does."""
    match instruction.opcode, instruction.operands:
        case "add" | "sub", [Local(name=name), Scalar(IntType(width=width), bits)] if name in phis:
            return min(bits, (1 << width) - bits)
    return 0


def _steps(function: Function) -> Iterator[int]:
    """How many elements one iteration may take."""
    for each in reached_functions(function):
        phis = {one.name for one in each.instructions() if one.opcode == "phi"}
        carried = {v.name for one in each.instructions() if one.name in phis for v in one.operands if type(v) is Local}
        for instruction in each.instructions():
            if instruction.name in carried:
                yield _step_of(instruction, phis)
            if instruction.opcode in ("load", "store"):
                yield getattr(_accessed(instruction), "count", 0)


def _accessed(instruction: Instruction) -> object:
    return instruction.operands[0].type if instruction.opcode == "store" else instruction.type


def trip_counts(source: Function, target: Function) -> list[int]:
    """In rising order: a few, then for each step one iteration and two, with and without a remainder."""
    steps = {each for side in (source, target) for each in _steps(side) if 1 < each <= _WIDEST_STEP}
    widest = max(steps, default=1)
    counts = {times * step + rest for step in steps for times in (1, 2) for rest in (0, 3)}
    # A narrower loop takes what the widest leaves.
    counts |= {widest + 2 * step + 3 for step in steps if 2 * step < widest}
    return sorted(counts | set(range(_FEW + 1)))


def element_size(function: Function) -> int:
    """In bytes, that of the first float that it loads or stores, or else of any number."""
    accesses = (each for each in reached_instructions(function) if each.opcode in ("load", "store"))
    types = [scalar_of(each.operands[0].type if each.opcode == "store" else each.type) for each in accesses]
    widths = [each.format.stored_width for each in types if isinstance(each, FloatType)]
    widths += [each.width for each in types if isinstance(each, IntType)]
    return 1 << max(next(iter(widths), 8) - 1, 7).bit_length() - 3


def may_overlap(function: Function) -> list[int]:
    """The places of the pointer parameters that may share an object."""
    return [
        place
        for place, each in enumerate(function.parameters)
        if isinstance(each.type, PointerType) and "noalias" not in each.attributes
    ]


def takes(function: Function, kind: type[LaneType]) -> bool:
    return any(isinstance(lane, kind) for each in function.parameters for lane in lane_types(each.type))


def rounds(source: Function, counts: Sequence[int], rounding_shows: bool) -> Iterator[list[Trial]]:
    """Series of trials, the likeliest to refute first. Within a series only the count changes."""
    kinds: list[tuple[Data, int | None]] = [(Data.MIXED, None), (Data.ROUNDED, None), (Data.POSITIVE, None)]
    if rounding_shows and len(counts) == 1:  # a loop of fixed length may leave time for only one run
        kinds[:2] = kinds[1::-1]
    overlaps = [(Data.MIXED, stagger) for stagger in (-1, 1, 0) if len(may_overlap(source)) > 1]
    kinds += [*overlaps[:2], (Data.QUIET_NANS, None), (Data.SPARSE, None), (Data.RISING, None), (Data.RISING, None)]
    kinds += [(Data.SPECIAL, None), (Data.POISON, None), *overlaps[2:], (Data.MIXED, None), (Data.SPARSE, None)]
    for seed, (data, stagger) in enumerate(kinds if source.parameters or source.module.globals else kinds[:1]):
        yield [Trial(count, data, stagger, seed) for count in counts]
