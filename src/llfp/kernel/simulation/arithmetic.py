"""Integer instructions on polynomials. A result that `nsw` or `nuw` keeps from wrapping is the exact one."""

from collections.abc import Iterator, Sequence

from llfp.kernel.simulation.lanes import NULL, SIGNED, UNSIGNED, Address, Bit, Integer
from llfp.solver.facts import Facts
from llfp.solver.polynomials import (
    ONE,
    ZERO,
    Polynomial,
    at_least,
    choose,
    is_zero,
    number,
    reduced,
    with_least_factors,
    within,
    without_multiples,
)
from llfp.terms.bits import any_, ite
from llfp.terms.term import FALSE, TRUE, Term

Flags = frozenset[str]
NO_FLAGS: Flags = frozenset()


def constant(width: int, bits: int) -> Integer:
    value = bits - (bits >> width - 1 << width)
    return Integer(width, number(value), FALSE, SIGNED if value < 0 else SIGNED | UNSIGNED)


def as_integer(x: Integer | Bit) -> Integer:
    return Integer(1, choose(x.holds, ONE, ZERO), x.poison, UNSIGNED) if isinstance(x, Bit) else x


def _limits(width: int, reading: int) -> tuple[int, int]:
    return (-1 << width - 1, (1 << width - 1) - 1) if reading == SIGNED else (0, (1 << width) - 1)


def _is_bit(x: Integer) -> bool:
    return x.value.limits == (0, 1)


def _runs(mask: int) -> Iterator[tuple[int, int]]:
    """Where each run of ones starts and ends."""
    while mask:
        start = (mask & -mask).bit_length() - 1
        carried = mask + (1 << start)
        yield start, (carried & -carried).bit_length() - 1
        mask &= carried


class Arithmetic:
    def __init__(self, facts: Facts) -> None:
        self.facts = facts

    def read(self, x: Integer, reading: int) -> Polynomial:
        """Its value, as `SIGNED` or as `UNSIGNED`."""
        if x.fits & reading:
            return x.value
        facts, modulus, least = self.facts, 1 << x.width, _limits(x.width, reading)[0]
        if x.fits:
            is_large = ~at_least(x.value) if reading == UNSIGNED else at_least(x.value, modulus // 2)
            return x.value + choose(facts.decided(is_large), ONE, ZERO) * (modulus if least == 0 else -modulus)
        low, high = facts.bounds(x.value - least)
        if low // modulus == high // modulus:
            return x.value - low // modulus * modulus
        value = reduced(facts.solved(x.value), modulus)
        if value is not x.value or any(abs(times) >= modulus // 2 for _, times in value.linear.items):
            value = with_least_factors(value, modulus)
        if value is not x.value and facts.simplified(within(value, *_limits(x.width, SIGNED))) is TRUE:
            return self.read(Integer(x.width, value, fits=SIGNED), reading)
        return value - facts.quotient(value - least, modulus, seldom_wraps=True) * modulus

    def _outside(self, value: Polynomial, width: int, reading: int) -> Term:
        return self.facts.simplified(~within(value, *_limits(width, reading)))

    def _product(self, x: Polynomial, y: Polynomial) -> Polynomial:
        """Its sign is plain from its factors, but not once sums have been multiplied out."""
        if min(len(x.linear.items), len(y.linear.items)) > 1 and not (x.linear.is_data or y.linear.is_data):
            self.facts.assume(~(at_least(x) & at_least(y)) | at_least(x * y))
        return x * y

    def _ring(self, name: str, a: Integer, b: Integer, flags: Flags) -> Integer:
        def computed(x: Polynomial, y: Polynomial) -> Polynomial:
            return x + y if name == "add" else x - y if name == "sub" else self._product(x, y)

        result = Integer(a.width, computed(a.value, b.value), a.poison | b.poison)
        for flag, reading in (("nuw", UNSIGNED), ("nsw", SIGNED)):
            if flag in flags:
                exact = computed(self.read(a, reading), self.read(b, reading))
                result.fits = reading | (result.fits if exact is result.value else 0)
                result.value, result.poison = exact, result.poison | self._outside(exact, a.width, reading)
        return result

    def _low_bits(self, value: Polynomial, count: int) -> Polynomial:
        low, high = (each >> count for each in self.facts.bounds(value))
        if low == high:
            return value - (low << count)
        rest = without_multiples(value, 1 << count)
        return rest - self.facts.quotient(rest, 1 << count, seldom_wraps=count > 30) * (1 << count)

    def _masked(self, a: Integer, mask: int) -> Integer:
        runs = list(_runs(mask))
        if runs and runs[-1][1] == a.width:  # it only clears lower bits, so the value keeps its reading
            return Integer(a.width, a.value - self._masked(a, ~mask & (1 << a.width) - 1).value, a.poison, a.fits)
        value = sum((self._low_bits(a.value, end) - self._low_bits(a.value, start) for start, end in runs), ZERO)
        return Integer(a.width, value, a.poison, SIGNED | UNSIGNED)

    def _bitwise(self, name: str, a: Integer, b: Integer, mask: int, flags: Flags) -> Integer:
        both, poison = self._masked(a, mask), a.poison | b.poison
        if name == "and":
            return Integer(a.width, both.value, poison, both.fits)
        if "disjoint" in flags:
            overlaps = self.facts.simplified(~is_zero(self.read(both, SIGNED)))
            return Integer(a.width, a.value + b.value, poison | overlaps, a.fits & b.fits)
        return Integer(a.width, a.value + b.value - both.value * (1 if name == "or" else 2), poison)

    def _with_bit(self, name: str, a: Integer, b: Integer) -> Integer:
        arms = (self._bitwise(name, a, constant(a.width, each), each, NO_FLAGS) for each in (1, 0))
        chosen = self.select(Bit(at_least(b.value, 1)), *arms)
        return Integer(a.width, chosen.value, a.poison | b.poison, chosen.fits)

    def _divided(self, a: Integer, divisor: int, reading: int, truncates: bool) -> tuple[Polynomial, Polynomial]:
        """The quotient and the remainder."""
        value = self.read(a, reading)
        if truncates and (is_negative := self.facts.decided(~at_least(value))) is not FALSE:
            quotient = choose(is_negative, -self.facts.quotient(-value, divisor), self.facts.quotient(value, divisor))
        else:
            quotient = self.facts.quotient(value, divisor)
        return quotient, value - quotient * divisor

    def binary(self, name: str, a: Integer, b: Integer, flags: Flags = NO_FLAGS) -> Integer | None:
        """None if it is no polynomial. A division here is by a positive constant, and so defined."""
        if name in ("add", "sub", "mul"):
            return self._ring(name, a, b, flags)
        if name in ("smax", "smin", "umax", "umin"):
            reading = SIGNED if name[0] == "s" else UNSIGNED
            x, y = self.read(a, reading), self.read(b, reading)
            first, second = (x, y) if name[1:] == "max" else (y, x)
            if reading == UNSIGNED and a.fits == b.fits == SIGNED and x is not a.value and y is not b.value:
                first, second = (a.value, b.value) if name == "umax" else (b.value, a.value)  # as a `select` has them
                reading = SIGNED
            is_second = self.facts.simplified(at_least(y - x)) is TRUE
            value = second if is_second else choose(self.facts.simplified(at_least(x - y)), first, second)
            return Integer(a.width, value, a.poison | b.poison, reading)
        if name in ("and", "or", "xor") and (a.value.value is not None or (_is_bit(a) and b.value.value is None)):
            a, b = b, a
        if (known := b.value.value) is None:
            return self._with_bit(name, a, b) if name in ("and", "or", "xor") and _is_bit(b) and not flags else None
        known, width, poison = known % (1 << a.width), a.width, a.poison | b.poison
        if name in ("and", "or", "xor"):
            return self._bitwise(name, a, b, known, flags)
        if name in ("shl", "lshr", "ashr") and known >= width:
            return Integer(width, ZERO, TRUE)
        if name == "shl":
            return self._ring("mul", a, Integer(width, number(1 << known), b.poison, SIGNED | UNSIGNED), flags)
        reading = SIGNED if name in ("ashr", "sdiv", "srem") else UNSIGNED
        if name in ("lshr", "ashr"):
            known = 1 << known
        elif b.poison is not FALSE or not 0 < known <= _limits(width, reading)[1]:
            return None
        quotient, rest = self._divided(a, known, reading, truncates=name in ("sdiv", "srem"))
        poison |= self.facts.simplified(~is_zero(rest)) if "exact" in flags else FALSE
        return Integer(width, rest if name.endswith("rem") else quotient, poison, reading)

    def with_overflow(self, name: str, a: Integer, b: Integer) -> tuple[Integer, Bit]:
        """`uadd`, `smul` and so on."""
        plain = Integer(a.width, a.value, FALSE, a.fits), Integer(b.width, b.value, FALSE, b.fits)
        exact, poison = self._ring(name[1:], *plain, frozenset([f"n{name[0]}w"])), a.poison | b.poison
        return Integer(a.width, exact.value, poison), Bit(exact.poison, poison)

    def cast(self, name: str, x: Integer, width: int, flags: Flags = NO_FLAGS) -> Integer | Bit:
        if name != "trunc":
            reading = SIGNED if name == "sext" or "nneg" in flags else UNSIGNED
            value = self.read(x, reading)
            is_negative = self.facts.simplified(~at_least(value)) if "nneg" in flags else FALSE
            return Integer(width, value, x.poison | is_negative, SIGNED if name == "sext" else SIGNED | UNSIGNED)
        result = Integer(width, x.value, x.poison)
        for flag, reading in (("nuw", UNSIGNED), ("nsw", SIGNED)):
            if flag in flags:
                exact = self.read(x, reading)
                result = Integer(width, exact, result.poison | self._outside(exact, width, reading), reading)
        return self.as_bit(result) if width == 1 else result

    def as_bit(self, x: Integer) -> Bit:
        return Bit(at_least(self.read(x, UNSIGNED), 1), x.poison)

    def _ordered(self, predicate: str, x: Polynomial, y: Polynomial) -> Term:
        excess = self.facts.solved(x - y)
        if predicate in ("eq", "ne"):
            return self.facts.simplified(is_zero(excess) if predicate == "eq" else ~is_zero(excess))
        return self.facts.simplified(at_least(excess if predicate[1] == "g" else -excess, int(predicate[2] == "t")))

    def compare(self, predicate: str, a: Integer, b: Integer, flags: Flags = NO_FLAGS) -> Bit:
        reading, poison = UNSIGNED if predicate[0] == "u" else SIGNED, a.poison | b.poison
        if predicate in ("eq", "ne") and a.fits & b.fits == UNSIGNED:
            reading = UNSIGNED
        if "samesign" in flags:
            reading = SIGNED  # the readings then agree
            poison |= self.facts.simplified(at_least(self.read(a, SIGNED)) ^ at_least(self.read(b, SIGNED)))
        return Bit(self._ordered(predicate, self.read(a, reading), self.read(b, reading)), poison)

    def compare_offsets(self, predicate: str, a: Address, b: Address) -> Bit | None:
        """None unless they are known to be in one object, where no address shows."""
        if a.root is b.root and predicate in ("eq", "ne") and (a.trail is None or b.trail is None):
            distance = self.read(Integer(a.root.width, a.offset - b.offset), SIGNED)
            return Bit(self._ordered(predicate, distance, ZERO), a.poison | b.poison)
        if a.root is not b.root or a.trail is None or b.trail is None or predicate[0] == "s":
            return None
        return Bit(self._ordered(predicate, a.offset, b.offset), a.poison | b.poison)

    def is_not_null(self, x: Address) -> Term:
        """Or else it is poison."""
        return x.poison | is_in_an_object(x) | self.compare("ne", bits_of(x), constant(x.root.width, 0)).holds

    def select(self, test: Bit, a: Integer, b: Integer) -> Integer:
        poison = test.poison | ite(test.holds, a.poison, b.poison)
        if (a.fits | b.fits) & SIGNED and not a.fits & b.fits:  # a counter is easier to read before it is chosen
            a, b = (Integer(a.width, self.read(each, SIGNED), fits=SIGNED) for each in (a, b))
        return Integer(a.width, choose(test.holds, a.value, b.value), poison, a.fits & b.fits)

    def moved(self, base: Address, steps: Sequence[tuple[Integer, int]], flags: Flags, is_source: bool) -> Address:
        """`getelementptr`, by each index times its stride.

        `nusw` or `nuw` without `inbounds` makes less poison, so it is left out in the source and taken for more in the
        target."""
        root, offset = base.root, base.offset
        poison = any_([base.poison, *(index.poison for index, _ in steps)])
        is_checked = "inbounds" in flags or bool(flags and not is_source)
        if is_checked and is_source and base.trail is None:
            is_checked = False  # its offset may have wrapped
        inside, moves, is_backward = root.in_bounds(offset) if is_checked else TRUE, FALSE, FALSE
        for index, stride in steps:
            # An index that truncation would change leads out of bounds, and is poison either way.
            value = self.read(index, SIGNED) if is_checked or index.width < root.width else index.value
            offset += value * stride
            if is_checked and value is not ZERO:
                inside &= root.in_bounds(offset)
                moves |= ~is_zero(value)
                is_backward |= ~at_least(value) if "nuw" in flags and stride else FALSE
        if not is_checked and offset is base.offset:
            return Address(root, offset, poison, base.trail)
        if not is_checked:
            return Address(root, with_least_factors(offset, root.modulus), poison, None)
        broken = is_backward | (moves & ~inside)
        trail = base.trail if moves is FALSE or base.trail is None else base.trail & inside
        return Address(root, offset, poison | broken, trail)


def is_in_an_object(x: Address) -> Term:
    """One that has bytes, or a variable, so that it is not null unless it is poison."""
    if x.root.name == NULL or x.root.type.address_space:
        return FALSE
    if x.trail is not None and (x.root.name or x.offset.value):  # only `inbounds` has moved it
        return TRUE
    return x.root.in_bounds(x.offset) & at_least(x.root.capacity - x.root.start, 1)


def bits_of(x: Address) -> Integer:
    return Integer(x.root.width, x.root.address + x.offset, x.poison)
