"""Each integer instruction of a simulation, with each of its flags, against LangRef on plain integers."""

import operator
from itertools import combinations, product
from random import Random

import pytest
from solver.integers import holds_at, no_facts, value_at

from llfp.kernel.simulation.arithmetic import Arithmetic, constant
from llfp.kernel.simulation.lanes import SIGNED, UNSIGNED, Bit, Integer
from llfp.solver import polynomials
from llfp.solver.polynomials import at_least, atom_of, unknown, within

POISON = None
RING = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}
ORDERS = {"eq": operator.eq, "ne": operator.ne} | {
    sign + name: getattr(operator, name) for sign in "su" for name in ("lt", "le", "gt", "ge")
}
FLAGS = {
    **dict.fromkeys(["add", "sub", "mul", "shl"], "nsw nuw"),
    **dict.fromkeys(["lshr", "ashr", "udiv", "sdiv"], "exact"),
    **dict.fromkeys(["urem", "srem", "and", "xor", "smax", "smin", "umax", "umin"], ""),
    "or": "disjoint",
}
widths = pytest.mark.parametrize("width", [4, 8])


def signed(bits, width):
    return bits - (bits >> width - 1 << width)


def subsets(words):
    return [frozenset(each) for size in range(3) for each in combinations(words.split(), size)]


def kept(flags, width, as_unsigned, as_signed):
    """The bits of an exact result in both readings, unless it wraps against a flag."""
    bits = as_unsigned % (1 << width)
    wraps = ("nuw" in flags and bits != as_unsigned) or ("nsw" in flags and signed(bits, width) != as_signed)
    return POISON if wraps else bits


def binary(name, flags, width, a, b):
    x, y = signed(a, width), signed(b, width)
    if name in RING:
        return kept(flags, width, RING[name](a, b), RING[name](x, y))
    if name in ("shl", "lshr", "ashr"):
        if b >= width or ("exact" in flags and a % (1 << b)):
            return POISON
        return kept(flags, width, a << b, x << b) if name == "shl" else (a if name == "lshr" else x) >> b
    if name in ("and", "or", "xor"):
        return POISON if "disjoint" in flags and a & b else {"and": a & b, "or": a | b, "xor": a ^ b}[name]
    x, y = (x, y) if name[0] == "s" else (a, b)
    if name[1:] in ("max", "min"):
        return max(x, y) if name[1:] == "max" else min(x, y)
    rest = x - (quotient := int(x / y)) * y
    return POISON if "exact" in flags and rest else rest if name[1:] == "rem" else quotient


class Operands:
    """Two integers that may be poison, each in some reading or only congruent to its bits, and perhaps bounded."""

    def __init__(self, random, width, known=None):
        polynomials.forget()
        self.width, self._random, self._facts, self._values = width, random, no_facts(), {}
        self.arithmetic = Arithmetic(self._facts)
        self._poisoned = unknown(0, 9)
        self.a, self.b = self._unknown(8), self._unknown(9) if known is None else constant(width, known)

    def _unknown(self, poisoned_at):
        size, fits = 1 << self.width, self._random.choice([0, SIGNED, UNSIGNED, SIGNED | UNSIGNED])
        low, end = {0: (-size, 2 * size), SIGNED: (-size // 2, size // 2), UNSIGNED: (0, size)}.get(
            fits, (0, size // 2)
        )
        value, values = unknown(low, end - 1), range(low, end)
        if self._random.random() < 0.4:
            values = values[self._random.randrange(len(values)) :][: self._random.randint(1, size)]
            self._facts.assume(within(value, values[0], values[-1]))
        edges = [each for each in values if (each + 1) % (size // 2) < 3]
        self._values[atom_of(value)] = [values[0], values[-1], *edges, *self._random.choices(values, k=8)]
        return Integer(self.width, value, within(self._poisoned, poisoned_at, poisoned_at), fits)

    def points(self):
        for _ in range(40):
            point = {atom: self._random.choice(values) for atom, values in self._values.items()}
            point[atom_of(self._poisoned)] = self._random.randrange(10)
            yield point, bits_at(point, self.a), bits_at(point, self.b)


def bits_at(point, x):
    if holds_at(point, x.poison):
        return POISON
    if isinstance(x, Bit):
        return int(holds_at(point, x.holds))
    bits = (value := value_at(point, x.value)) % (1 << x.width)
    assert not x.fits & UNSIGNED or value == bits
    assert not x.fits & SIGNED or value == signed(bits, x.width)
    return bits


@widths
@pytest.mark.parametrize("name", FLAGS)
def test_binary_operations(name, width):
    random, understood = Random(f"{name} {width}"), 0
    constants = range(16) if width == 4 else [0, 1, 3, 7, 8, 0x55, 0x7F, 0x80, 0xF0, 0xFF]
    for flags, known in product(subsets(FLAGS[name]), [*constants, *[None] * 10]):
        operands = Operands(random, width, known)
        is_exchanged = random.random() < 0.2
        order = slice(None, None, -1 if is_exchanged else 1)
        if (result := operands.arithmetic.binary(name, *(operands.a, operands.b)[order], flags)) is None:
            continue
        understood += 1
        for point, *bits in operands.points():
            expected = POISON if POISON in bits else binary(name, flags, width, *bits[order])
            assert bits_at(point, result) == (expected and expected % (1 << width)), (flags, bits[order])
    assert understood >= 3


@widths
@pytest.mark.parametrize("predicate", ORDERS)
def test_comparisons(predicate, width):
    random = Random(f"{predicate} {width}")
    for flags, known in product(subsets("samesign"), [0, 1 << width - 1, (1 << width) - 1, *[None] * 8]):
        operands = Operands(random, width, known)
        result = operands.arithmetic.compare(predicate, operands.a, operands.b, flags)
        for point, a, b in operands.points():
            if POISON in (a, b) or (flags and (a ^ b) >> width - 1):
                assert bits_at(point, result) is POISON
            else:
                x, y = (signed(a, width), signed(b, width)) if predicate[0] == "s" else (a, b)
                assert bits_at(point, result) == ORDERS[predicate](x, y), (flags, a, b)


@widths
@pytest.mark.parametrize(
    ("name", "words", "to"), [("zext", "nneg", 9), ("sext", "", 16), ("trunc", "nsw nuw", 3), ("trunc", "nsw nuw", 1)]
)
def test_casts(name, words, to, width):
    random = Random(f"{name} {width}")
    for flags in subsets(words) * 12:
        operands = Operands(random, width)
        result = operands.arithmetic.cast(name, operands.a, to, flags)
        for point, a, _ in operands.points():
            if a is POISON or ("nneg" in flags and signed(a, width) < 0):
                assert bits_at(point, result) is POISON
            else:
                x = signed(a, width)
                assert bits_at(point, result) == kept(flags, to, x if name == "sext" else a, x), (flags, a)


@widths
@pytest.mark.parametrize("name", [sign + each for sign in "su" for each in RING])
def test_operations_with_overflow(name, width):
    random = Random(f"{name} {width}")
    for _ in range(12):
        operands = Operands(random, width)
        results = operands.arithmetic.with_overflow(name, operands.a, operands.b)
        for point, *bits in operands.points():
            expected = [POISON, POISON]
            if POISON not in bits:
                wraps = binary(name[1:], {f"n{name[0]}w"}, width, *bits) is POISON
                expected = [binary(name[1:], (), width, *bits), wraps]
            assert [bits_at(point, each) for each in results] == expected, bits


def test_a_select_is_poison_only_by_its_test_or_the_chosen_arm():
    random = Random(0)
    for _ in range(20):
        operands = Operands(random, 4)
        test = Bit(at_least(operands.a.value, 2), at_least(operands.b.value, 6))
        result = operands.arithmetic.select(test, operands.a, operands.b)
        for point, a, b in operands.points():
            assert bits_at(point, result) == {POISON: POISON, 1: a, 0: b}[bits_at(point, test)]
