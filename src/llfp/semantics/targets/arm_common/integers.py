"""The integer operations of one lane, by their AArch64 mnemonics. None is ever undefined or makes poison."""

from collections.abc import Callable
from functools import partial, reduce

from llfp.semantics.instructions.integers import compare
from llfp.semantics.operation import Operation
from llfp.semantics.state.values import Int, Lane, poison_of
from llfp.terms import bits
from llfp.terms.bits import add, clamp, equals, extract, ite, join, mul, negate, plus, resize, shift, sub, top_bit
from llfp.terms.term import Term, constant

Compute = Callable[..., Term]


def saturated(a: Term, width: int, signed: bool) -> Term:
    """A signed value, brought into a narrower type."""
    least, most = (-1 << width - 1, (1 << width - 1) - 1) if signed else (0, (1 << width) - 1)
    return resize(clamp(a, least, most), width)


def _widened(signed: bool, *operands: Term) -> list[Term]:
    return [resize(each, each.sort + 2, signed) for each in operands]


def _magnitude(a: Term) -> Term:
    return ite(top_bit(a), negate(a), a)


def _reversed(a: Term, unit: int) -> Term:
    return join([extract(a, low, unit) for low in range(0, a.sort, unit)][::-1])


def _shifted(a: Term, amount: Term, signed: bool, rounds: bool, saturates: bool) -> Term:
    """Left by a signed amount, and so right by a negative one."""
    width, wide = a.sort, 2 * a.sort + 3
    value, places = resize(a, wide, signed), resize(clamp(amount, -width - 1, width + 1), wide, True)
    half = shift("shl", constant(wide, rounds), ~places)
    right, left = shift("ashr", add(value, half), negate(places)), shift("shl", value, places)
    result = ite(top_bit(places), right, left)
    return saturated(result, width, signed) if saturates else resize(result, width)


def narrowed(a: Term, places: int, rounds: bool, signed: bool, saturates: bool | None) -> Term:
    """Shifted right into half the width. `saturates` is whether the result is signed, or None if it wraps."""
    value = plus(resize(a, a.sort + 2, signed), (1 << places >> 1) * rounds)
    value = shift("ashr", value, constant(value.sort, places))
    return resize(value, a.sort // 2) if saturates is None else saturated(value, a.sort // 2, saturates)


def _of_sign(sign: str) -> dict[str, Compute]:
    signed = sign == "s"
    wide = partial(_widened, signed)

    def product(a: Term, b: Term) -> Term:
        return mul(resize(a, 2 * a.sort, signed), resize(b, 2 * a.sort, signed))

    rows: dict[str, Compute] = {
        "min": lambda a, b: ite(compare(sign + "lt", a, b), a, b),
        "max": lambda a, b: ite(compare(sign + "gt", a, b), a, b),
        "abd": lambda a, b: ite(compare(sign + "lt", a, b), sub(b, a), sub(a, b)),
        "div": lambda a, b: ite(equals(b, 0), b, bits.divide(sign + "div", a, b)),
        "mull": product,
        "mulh": lambda a, b: extract(product(a, b), a.sort, a.sort),
        "qadd": lambda a, b: saturated(add(*wide(a, b)), a.sort, signed),
        "qsub": lambda a, b: saturated(sub(*wide(a, b)), a.sort, signed),
        "hadd": lambda a, b: extract(add(*wide(a, b)), 1, a.sort),
        "hsub": lambda a, b: extract(sub(*wide(a, b)), 1, a.sort),
        "rhadd": lambda a, b: extract(plus(add(*wide(a, b)), 1), 1, a.sort),
    }
    for name in SHIFTS:
        rows[name] = partial(_shifted, signed=signed, rounds="r" in name, saturates="q" in name)
    for letter, width in (("b", 8), ("h", 16), ("w", 32)):
        rows[f"xt{letter}"] = partial(lambda width, a: resize(extract(a, 0, width), a.sort, signed), width)
    return {sign + name: each for name, each in rows.items()}


SHIFTS = ("shl", "rshl", "qshl", "qrshl")
INTEGER: dict[str, Compute] = {
    **_of_sign("s"),
    **_of_sign("u"),
    "add": add,
    "sub": sub,
    "mul": mul,
    "and": bits.and_,
    "orr": bits.or_,
    "eor": bits.xor,
    "bic": lambda a, b: a & ~b,
    "orn": lambda a, b: a | ~b,
    "nand": lambda a, b: ~(a & b),
    "nor": lambda a, b: ~(a | b),
    "lsl": partial(shift, "shl"),
    "lsr": partial(shift, "lshr"),
    "asr": partial(shift, "ashr"),
    "suqadd": lambda a, b: saturated(add(*_widened(True, a), *_widened(False, b)), a.sort, True),
    "usqadd": lambda a, b: saturated(add(*_widened(False, a), *_widened(True, b)), a.sort, False),
    "mla": lambda a, b, c: add(a, mul(b, c)),
    "mls": lambda a, b, c: sub(a, mul(b, c)),
    "mad": lambda a, b, c: add(c, mul(a, b)),
    "msb": lambda a, b, c: sub(c, mul(a, b)),
    "bsl": lambda mask, a, b: (mask & a) | (~mask & b),
    "abs": _magnitude,
    "neg": negate,
    "not": bits.not_,
    "sqabs": lambda a: saturated(_magnitude(*_widened(True, a)), a.sort, True),
    "sqneg": lambda a: saturated(negate(*_widened(True, a)), a.sort, True),
    "cnot": lambda a: resize(equals(a, 0), a.sort),
    "clz": lambda a: bits.leading_zeros(a, a.sort),
    "cls": lambda a: bits.leading_zeros(extract(a, 1, a.sort - 1) ^ extract(a, 0, a.sort - 1), a.sort),
    "rbit": partial(_reversed, unit=1),
    "revb": partial(_reversed, unit=8),
    "revh": partial(_reversed, unit=16),
    "revw": partial(_reversed, unit=32),
    "cnt": lambda a: reduce(add, (resize(extract(a, place, 1), a.sort) for place in range(a.sort))),
}


def on_bits(op: Operation, compute: Compute, *lanes: Lane) -> Lane:
    return Int(compute(*map(op.machine.bits_of, lanes)), poison_of(lanes))
