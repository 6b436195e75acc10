"""The integer instructions that code on floats mixes in: shifts, packs and three-way logic."""

from functools import partial

from llfp.semantics.operation import Operation
from llfp.semantics.state.values import Int, Lane, Lanes, poison_of
from llfp.semantics.targets.x86.forms import SIZES, Table, Vector
from llfp.terms.bits import clamp, extract, ite, join, resize, shift, ult
from llfp.terms.term import Term, constant

DEFINITIONS = Table()
_SHIFTS = {"psll": "shl", "psrl": "lshr", "psra": "ashr"}
_INTEGERS = {"w": "i16", "d": "i32", "q": "i64"}
_FAMILIES = {128: "sse2", 256: "avx2", 512: "avx512"}


def _shifted(op: Operation, name: str, lane: Lane, amount: Term, poison: Term) -> Lane:
    """Any amount is defined, and a large one shifts every bit out."""
    bits = op.machine.bits_of(lane)
    most = constant(amount.sort, bits.sort)
    return Int(shift(name, bits, resize(ite(ult(amount, most), amount, most), bits.sort)), lane.poison | poison)


def _shift_each(name: str, op: Operation, a: Lanes, amounts: Lanes) -> Lanes:
    return [_shifted(op, name, x, op.machine.bits_of(n), n.poison) for x, n in zip(a, amounts, strict=True)]


def _shift_all(name: str, op: Operation, a: Lanes, amount: Lanes) -> Lanes:
    """By a scalar, or by the low 64 bits of a vector."""
    low = amount[: len(amount) // 2 or 1]
    return [_shifted(op, name, x, join(map(op.machine.bits_of, low)), poison_of(low)) for x in a]


def _pack(signed: bool, op: Operation, a: Lanes, b: Lanes) -> Lanes:
    width, size = op.width, 64 // op.width
    least, most = (-1 << width - 1, (1 << width - 1) - 1) if signed else (0, (1 << width) - 1)
    lanes = (lane for start in range(0, len(a), size) for each in (a, b) for lane in each[start : start + size])
    return [Int(extract(clamp(op.machine.bits_of(each), least, most), 0, width), each.poison) for each in lanes]


def _by_truth_table(table: int, operands: list[Term], width: int) -> Term:
    """The first operand is the highest bit of the table's index."""
    if not operands:
        return constant(width, -(table & 1))
    first, *rest = operands
    clear, set_ = (_by_truth_table(each, rest, width) for each in (table, table >> (1 << len(rest))))
    return clear if clear is set_ else (first & set_) | (~first & clear)


def _three_way_logic(op: Operation, a: Lanes, b: Lanes, c: Lanes, immediate: Lanes) -> Lanes:
    """An operand that the table ignores may be poison, since compilers pass that for "any register"."""
    table, results = op.immediate(immediate[0]), list[Lane]()
    matters = [any((table >> n ^ table >> (n ^ bit)) & 1 for n in range(8)) for bit in (4, 2, 1)]
    for lanes in zip(a, b, c, strict=True):
        bits = [op.machine.bits_of(x) if m else constant(op.width, 0) for x, m in zip(lanes, matters, strict=True)]
        poison = poison_of([x for x, m in zip(lanes, matters, strict=True) if m])
        results.append(Int(_by_truth_table(table, bits, op.width), poison))
    return results


def _add_shifts() -> None:
    for mnemonic, name in _SHIFTS.items():
        for letter, size in ((letter, size) for letter in _INTEGERS for size in SIZES):
            vector = Vector(_INTEGERS[letter], size)
            is_new = size == 512 or (mnemonic, letter) == ("psra", "q")
            form = f"avx512.{{}}.{letter}.{size}"
            of_all = form if is_new else f"{_FAMILIES[size]}.{{}}.{letter}"
            of_each = form if is_new or letter == "w" else f"avx2.{{}}.{letter}{'.256' * (size == 256)}"
            DEFINITIONS.add(of_all.format(mnemonic), partial(_shift_all, name), vector, vector, Vector(vector.element))
            DEFINITIONS.add(of_all.format(f"{mnemonic}i"), partial(_shift_all, name), vector, vector, "i32")
            DEFINITIONS.add(of_each.format(f"{mnemonic}v"), partial(_shift_each, name), *[vector] * 3)


def _add_others() -> None:
    for size, family in _FAMILIES.items():
        for kind in ("ssdw", "sswb", "usdw", "uswb"):
            name = f"{family}.pack{kind}{f'.{size}' * (size != 256)}".replace("sse2.packusdw.128", "sse41.packusdw")
            given, made = (Vector(each, size) for each in (("i32", "i16") if "dw" in kind else ("i16", "i8")))
            DEFINITIONS.add(name, partial(_pack, kind[0] == "s"), made, given, given)
        for letter in "dq":
            vectors = [Vector(_INTEGERS[letter], size)] * 4
            DEFINITIONS.add(f"avx512.pternlog.{letter}.{size}", _three_way_logic, *vectors, "#i32")


_add_shifts()
_add_others()
