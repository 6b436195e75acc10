"""Inputs on which to run a pair with loops: trip counts, the layout of the pointers, and data."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from itertools import product
from math import prod
from random import Random

from llfp.ieee.arithmetic import as_fraction
from llfp.ieee.formats import Format
from llfp.ieee.rounding import NEAREST, round_scaled
from llfp.ir.analysis.callgraph import reached_functions, reached_instructions
from llfp.ir.analysis.cfg import Loop, natural_loops
from llfp.ir.analysis.reachability import reachable
from llfp.ir.analysis.uses import names_read, used_names
from llfp.ir.model import Function, Instruction, Local, Scalar
from llfp.ir.types import FloatType, IntType, PointerType, scalar_of
from llfp.semantics.state.values import LaneType
from llfp.terms.operations import signed

_WIDEST_STEP = 128
_FEW = 4  # every count up to this is tried
_REMAINDER = 3
_REPEATS = 8
_FIXED_STEPS, _SPARE_STEPS, _SPARE_TURNS = 4000, 300, 16
_SMALL, _LARGE, _TIE = 9, 64, 2
_SPECIAL_SHARE = 1 / 6
_FLAT = 0, 1000, -1


class Data(Enum):
    """What the floats are. The first five keep sums and products exact, so that a licensed regrouping shows nothing."""

    MIXED = auto()
    POSITIVE = auto()
    SPARSE = auto()
    """Mostly zero, so that one element decides a sum or a search."""
    RISING = auto()
    TIED = auto()
    """All equal, and equal to the arguments."""
    ROUNDED = auto()
    """Full significands and many sizes, so that any regrouping shows."""
    QUIET_NANS = auto()
    SPECIAL = auto()
    """With zeros of both signs, infinities and signalling NaNs."""
    POISON = auto()
    EARLY_POISON = auto()
    """Only one of the first elements, which later ones may make up for."""
    FLAT = auto()
    """All equal, so that a condition on them always goes one way."""
    SIGNALLING_ARGUMENTS = auto()


@dataclass(frozen=True)
class Trial:
    count: int
    data: Data = Data.MIXED
    stagger: int | None = None
    """If the pointers share an object, how many elements each lies past the one before."""
    seed: int = 0
    poison: int | None = None
    """The place of an argument that is poison."""
    level: int | None = None
    """What all elements are that are not poison."""

    def _random(self, place: int) -> Random:
        return Random(place * 1009 + self.seed)

    def argument(self, type_: LaneType, place: int, is_count: bool) -> int:
        """The bits of a number among the arguments."""
        if not isinstance(type_, FloatType):
            return self.count if is_count and type_ != IntType(1) else self._random(place).choice((0, 1, 1, 2, 3))
        f, draw = type_.format, self._random(place)
        if self.data is Data.ROUNDED:
            return f.to_stored(_rounded(f, draw))
        if self.data is Data.SIGNALLING_ARGUMENTS:
            return f.to_stored(f.infinity | 1)
        # A power of two divides exactly.
        first = {0: 2, 1: 4, 2: -2}.get(self.seed, draw.randint(-4, 4))
        return f.to_stored(_whole(f, _TIE if self.data is Data.TIED else first))

    def mode(self, place: int, values: list[int]) -> int:
        """One of the values of an argument that picks a case. Successive series go through them."""
        return values[self.seed] if self.seed < len(values) else self._random(place).choice(values)

    def element(self, type_: LaneType, block: int, index: int) -> int | None:
        """The bits of an element of an array, or None for poison. They are the same at every count."""
        draw = self._random(block << 32 | index)
        is_special = draw.random() < _SPECIAL_SHARE * (3 if self.data is Data.SPECIAL else 1)
        if is_special and self.data is Data.POISON:
            return None
        if self.data is Data.EARLY_POISON and index == self.seed % 2:
            return None
        if self.data is Data.FLAT or self.level is not None:
            value = _FLAT[self.seed % len(_FLAT)] if self.level is None else self.level
            return type_.format.to_stored(_whole(type_.format, value)) if isinstance(type_, FloatType) else value
        if not isinstance(type_, FloatType):
            least = -_SMALL if self.data is Data.EARLY_POISON else 0  # it may be an index
            return draw.randint(least, _SMALL) if isinstance(type_, IntType) else 0
        f = type_.format
        if self.data is Data.ROUNDED:
            return f.to_stored(_rounded(f, draw))
        if is_special and self.data is Data.QUIET_NANS:
            return f.to_stored(f.infinity | f.quiet_bit)
        if is_special and self.data is Data.SPECIAL:
            return f.to_stored(draw.choice((0, f.infinity, f.infinity | 1)) | f.sign_bit * draw.getrandbits(1))
        return f.to_stored(_whole(f, self._whole_element(draw, index, is_special)))

    def _whole_element(self, draw: Random, index: int, is_special: bool) -> int:
        match self.data:
            case Data.SPARSE:
                return draw.randint(-_LARGE, _LARGE) * is_special
            case Data.RISING:
                return index + 1 if self.seed % 2 else -index - 1
            case Data.TIED:
                return _TIE
        return draw.randint(1 if self.data is Data.POSITIVE else -_SMALL, _SMALL)


def _whole(f: Format, value: int) -> int:
    return round_scaled(f, NEAREST, value < 0, abs(value), 0)


def _rounded(f: Format, draw: Random) -> int:
    significand = draw.getrandbits(f.precision) | 1 << f.precision - 1
    return round_scaled(f, NEAREST, draw.random() < 1 / 2, significand, draw.randint(-2, 3) - f.precision)


def _depths(function: Function) -> list[int]:
    """Those of its loops, and of its callees'."""
    branching = (each for each in reached_functions(function) if len(each.blocks) > 1)
    return sorted(loop.depth for each in branching for loop in natural_loops(each).loops)


def has_loops(function: Function) -> bool:
    return bool(_depths(function))


def _fixed_count(loop: Loop, made: dict[str | None, Instruction]) -> int:
    """How often it runs if a counter plainly says so, and otherwise 1."""
    names = {each.name for each in loop.blocks}
    exits = [e.instructions[-1] for e in loop.blocks if not names.issuperset(e.instructions[-1].labels)]
    test = made.get(getattr(exits[0].operands[0], "name", "")) if len(exits) == 1 and exits[0].operands else None
    if not (test and test.opcode == "icmp" and isinstance(limit := test.operands[1], Scalar)):
        return 1
    grown = made.get(getattr(test.operands[0], "name", ""))
    phi = made.get(getattr(grown.operands[0], "name", "")) if grown and grown.opcode == "add" else None
    if not (grown and phi and phi.opcode == "phi" and isinstance(step := grown.operands[1], Scalar)):
        return 1
    starts = [each.bits for each in phi.operands if isinstance(each, Scalar)]
    return max(1, (limit.bits - starts[0]) // max(step.bits, 1)) if starts and limit.bits < 1 << 31 else 1


def fixed_steps(function: Function) -> int:
    """About how many instructions its loops of fixed length run."""
    made = {each.name: each for each in function.instructions()}
    loops = natural_loops(function).innermost.items()
    around = ((block, reachable([loop], lambda each: filter(None, [each.parent]))) for block, loop in loops)
    return sum(len(block.instructions) * prod(_fixed_count(each, made) for each in nest) for block, nest in around)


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
            elif instruction.call:
                yield from (getattr(each.type, "count", 0) for each in (instruction, *instruction.operands[:1]))


def _accessed(instruction: Instruction) -> object:
    return instruction.operands[0].type if instruction.opcode == "store" else instruction.type


def element_size(function: Function) -> int:
    """In bytes, that of the first float that it loads or stores, or else of any number."""
    accesses = (each for each in reached_instructions(function) if each.opcode in ("load", "store"))
    types = [scalar_of(each.operands[0].type if each.opcode == "store" else each.type) for each in accesses]
    widths = [each.format.stored_width for each in types if isinstance(each, FloatType)]
    widths += [each.width for each in types if isinstance(each, IntType)]
    return 1 << max(next(iter(widths), 8) - 1, 7).bit_length() - 3


def end_pointers(function: Function) -> list[int]:
    """The places of the pointers that are compared, and so may mark the end of the array before them."""
    tests = (each for each in function.instructions() if each.opcode in ("icmp", "ptrtoint"))
    operands = (each.operands for each in tests if all(isinstance(value, Local) for value in each.operands))
    compared = {value.name for values in operands for value in values if isinstance(value, Local)}
    others = (each for each in function.instructions() if each.opcode in ("phi", "getelementptr", "load", "store"))
    compared -= {value.name for each in others for value in each.operands if isinstance(value, Local)}
    pointers = [(place, each) for place, each in enumerate(function.parameters) if isinstance(each.type, PointerType)]
    return [place for place, each in pointers[1:] if each.name in compared]


def may_overlap(function: Function) -> list[int]:
    """The places of the pointer parameters that may share an object."""
    ends = end_pointers(function)
    return [
        place
        for place, each in enumerate(function.parameters)
        if isinstance(each.type, PointerType) and "noalias" not in each.attributes and place not in ends
    ]


def integer_parameters(function: Function) -> list[int]:
    """The places of those that may decide a trip count."""
    used, modes = used_names(function), mode_parameters(function)
    numbered = (each for each in enumerate(function.parameters) if each[0] not in modes)
    return [place for place, each in numbered if isinstance(each.type, IntType) and each.name in used]


def mode_parameters(function: Function) -> dict[int, list[int]]:
    """By place, the integers that are only tested for being constants: those constants, after a value that is none."""
    tested, others = defaultdict[str, set[int]](set), set[str]()
    for each in function.instructions():
        is_test = each.opcode == "switch" or (each.opcode == "icmp" and each.predicate in ("eq", "ne"))
        constants = {value.bits for value in each.operands if isinstance(value, Scalar)} if is_test else set()
        for name in names_read(each):
            tested[name] |= constants
            others |= set() if constants else {name}
    modes = ((place, tested[each.name]) for place, each in enumerate(function.parameters) if each.name not in others)
    return {place: [max(values) + 1, *sorted(values)] for place, values in modes if values}


def _tested_pointers(function: Function) -> set[int]:
    """The places of the parameters, or of pointers made from them, whose addresses it looks at."""
    made = {each.name: each for each in function.instructions() if each.opcode in ("getelementptr", "phi", "select")}
    tests = (each for each in function.instructions() if each.opcode in ("icmp", "ptrtoint"))
    read = (name for each in tests if isinstance(each.operands[0].type, PointerType) for name in names_read(each))
    names = reachable(read, lambda name: names_read(made[name]) if name in made else ())
    pointers = (each for each in enumerate(function.parameters) if isinstance(each[1].type, PointerType))
    return {place for place, each in pointers if each.name in names and "noundef" not in each.attributes}


def _sought(function: Function) -> list[int]:
    """The first constant that it compares an element with, and its neighbours."""
    loaded = {each.name for each in function.instructions() if each.opcode == "load"}
    for each in function.instructions():
        match each.opcode, each.operands:
            case "icmp", [Local(name=name), Scalar(IntType(width=width), bits)] if name in loaded:
                value = signed(bits, width)
            case "fcmp", [Local(name=name), Scalar(FloatType(format=f), bits)] if name in loaded:
                value = int(as_fraction(f, bits)) if (bits := f.from_stored(bits)) & f.infinity != f.infinity else 0
            case _:
                continue
        return [value, value + 1, value - 1]
    return []


class Plan:
    """The trials for a pair, the likeliest to refute first."""

    def __init__(self, source: Function, target: Function, is_licensed: bool) -> None:
        self._source, self._is_licensed = source, is_licensed
        ours, theirs = ({each for each in _steps(side) if 1 < each <= _WIDEST_STEP} for side in (source, target))
        self._steps, depths = sorted(ours | theirs), _depths(source)
        self._depth = max(depths, default=1)
        self.is_counted = bool(integer_parameters(source) or end_pointers(source))
        theirs_only = {each.opcode for each in target.instructions()} - {each.opcode for each in source.instructions()}
        self._freezes = "freeze" in theirs_only
        self._reduces = any(".vector.reduce." in (each.callee_name or "") for each in target.instructions())
        self._tested = sorted(_tested_pointers(target) - _tested_pointers(source))
        self.are_alike = ours == theirs and depths == _depths(target)
        """Whether the loops of the two sides may run in step."""

    def steps_for(self, count: int) -> int:
        """After how many steps the source is taken not to end, as when a loop that tests last has a count of 0."""
        if not self.is_counted:
            return _FIXED_STEPS
        length = sum(1 for _ in reached_instructions(self._source))
        least = _FIXED_STEPS if count > 1 else _SPARE_STEPS  # the count may have no part in its loops
        return least + _SPARE_TURNS * length * int(count**self._depth)

    def _counts(self, is_first: bool) -> list[int]:
        """A few, then one iteration and two of each step, with and without a remainder. Later series take fewer."""
        if not self.is_counted:
            return [0]
        if not is_first:
            return sorted({1, _FEW, *self._steps, (sum(self._steps[:1] + self._steps[-1:]) or _FEW) + _REMAINDER})
        counts = {times * step + rest for step in self._steps for times in (1, 2) for rest in (0, _REMAINDER)}
        # A narrower loop takes what the widest leaves.
        counts |= {self._steps[-1] + step + _REMAINDER for step in self._steps}
        return sorted(counts.union(range(_FEW + 1)))

    def with_poison_pointers(self) -> Iterator[Trial]:
        """A test for overlap may branch on a pointer that the source never uses."""
        count = max(self._steps, default=_FEW) * _FEW * self.is_counted
        for place, seed in product(self._tested, range(len(_FLAT))):
            yield Trial(count, Data.FLAT, seed=2 * seed, poison=place)

    def only_trial(self) -> Trial:
        """For a loop so long that there is time for one run."""
        return Trial(_FEW * self.is_counted, Data.MIXED if self._is_licensed else Data.ROUNDED)

    def is_needed(self, count: int) -> bool:
        """Whether it is among the fewest counts that run each loop of a long pair, and the widest twice."""
        return count in self._steps[-1:] or count - _REMAINDER in self._steps or count / 2 in self._steps[-1:]

    def _kinds(self) -> list[tuple[Data, int | None]]:
        first = [Data.MIXED, Data.POSITIVE if self._is_licensed else Data.ROUNDED]
        if not (self._source.parameters or self._source.module.globals):
            return [(first[0], None)]
        early = [*first, *[Data.EARLY_POISON] * (_FEW * self._freezes), Data.MIXED, Data.QUIET_NANS, Data.TIED]
        early.insert(len(first), Data.SIGNALLING_ARGUMENTS)
        late = [Data.SPARSE, Data.RISING, Data.RISING, Data.SPECIAL, Data.POISON, Data.SPECIAL]
        late += [Data.SIGNALLING_ARGUMENTS, Data.POISON] * 2
        late += [Data.ROUNDED if self._is_licensed else Data.POSITIVE]
        late += (
            [Data.SPARSE, Data.QUIET_NANS, Data.SPARSE, first[1]] * _REPEATS * bool(self._steps)
        )  # a fault may be in one lane
        staggers = (-1, 1, 0) if len(may_overlap(self._source)) > 1 else ()
        overlaps: list[tuple[Data, int | None]] = [(Data.MIXED, each) for each in staggers]
        return [*((each, None) for each in early), *overlaps, *((each, None) for each in late)]

    def series(self) -> Iterator[list[Trial]]:
        """Within each, only the count changes, and it rises."""
        for seed, (data, stagger) in enumerate(self._kinds()):
            yield [Trial(count, data, stagger, seed) for count in self._counts(is_first=not seed)]
            if not seed and self._reduces:
                yield from ([each] for each in self._for_conditional_reductions())

    def _for_conditional_reductions(self) -> Iterator[Trial]:
        """A search finds something after a poison element, or no element is added to a NaN."""
        count, instructions = max(self._steps, default=_FEW) * self.is_counted, list(self._source.instructions())
        if any(each.opcode == "select" and isinstance(each.type, IntType) for each in instructions):
            yield from (Trial(count, Data.EARLY_POISON, seed=0, level=each) for each in _sought(self._source))
        has_float = any(isinstance(each.type, FloatType) for each in self._source.parameters)
        if has_float and any(each.opcode == "fcmp" for each in instructions):
            yield Trial(count, Data.SIGNALLING_ARGUMENTS, level=0)
