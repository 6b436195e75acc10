"""Blends, permutations and tests of sign bits."""

from dataclasses import replace
from functools import partial
from itertools import product

from llfp.semantics.float.value_flags import flip_zero
from llfp.semantics.instructions.masked import doubt_poison
from llfp.semantics.instructions.vectors import compress, counts_before
from llfp.semantics.operation import Operation
from llfp.semantics.state.values import Float, Int, Lane, Lanes, Origin, choose, poison_of
from llfp.semantics.targets.flags import flagged, held, on_bits_alone
from llfp.semantics.targets.lanes import doubt_partial_poison, entry, sign_of
from llfp.semantics.targets.x86.forms import AVX, SIZES, SSE, WIDTHS, Table, Vector, packed_forms
from llfp.terms.bits import equals, extract, join, resize
from llfp.terms.term import constant

DEFINITIONS = Table()


def _blend(op: Operation, a: Lanes, b: Lanes, mask: Lanes) -> Lanes:
    op = on_bits_alone(op)

    def pick(*given: Lane) -> Lane:
        x, y, each = (flip_zero(op, lane) if "nsz" in op.flags else lane for lane in given)
        chosen = choose(is_second := sign_of(each), y, x).poisoned(each.poison)
        if isinstance(chosen, Float) and is_second.value is None:  # a licence of the mask's making counts too
            chosen = replace(chosen, origin=Origin("blend", given))
        return held(op, given, chosen)

    if any(sign_of(each).value is None for each in mask):  # a mask of wider lanes makes it a wider `select`
        size = 128 // op.machine.bits_of(a[0]).sort
        for lanes, start in product((a, b), range(0, len(a), size)):
            doubt_partial_poison(op, lanes[start : start + size])
    return list(map(pick, a, b, mask))


def _signs(op: Operation, a: Lanes) -> Lanes:
    lanes = [flagged(op, each) for each in a]
    return [Int(resize(join(map(sign_of, lanes)), op.width), poison_of(lanes))]


def _test(flag: str, op: Operation, a: Lanes, b: Lanes) -> Lanes:
    """The zero flag says that `b` has none of `a`'s bits, and the carry that it has no other. Floats give signs."""
    a, b = ([flagged(op, lane) for lane in each] for each in (a, b))
    x, y = (join(each.bits if isinstance(each, Int) else sign_of(each) for each in lanes) for lanes in (a, b))
    zero, carry = equals(x & y, 0), equals(~x & y, 0)
    return [Int(resize({"z": zero, "c": carry, "nzc": ~zero & ~carry}[flag], op.width), poison_of([*a, *b]))]


def _insert(op: Operation, a: Lanes, b: Lanes, immediate: Lanes) -> Lanes:
    word, lanes, zeros = op.immediate(immediate[0]), list(a), op.machine.filled(op.type)
    lanes[word >> 4 & 3] = b[word >> 6]
    return [flagged(op, zeros[n] if word >> n & 1 else each) for n, each in enumerate(lanes)]


def _look_up(op: Operation, table: Lanes, index: Lane, low: int = 0) -> Lane:
    """The index has as many bits as the table needs, from `low` up. As in a shuffle, each is a use."""
    table = op.machine.choices.choose_again(table)
    bits = extract(op.machine.bits_of(index), low, len(table).bit_length() - 1)
    return flagged(op, entry(table, bits).poisoned(index.poison))


def _permute(op: Operation, table: Lanes, indices: Lanes, more: Lanes | None = None) -> Lanes:
    return [_look_up(op, table + (more or []), each) for each in indices]


def _permute_blocks(op: Operation, table: Lanes, indices: Lanes) -> Lanes:
    """Within each 128 bits. A double's index starts at its second bit, and a negative one for a byte gives zero."""
    size = 128 // op.machine.bits_of(indices[0]).sort
    lanes = [_look_up(op, table[n - n % size :][:size], each, int(size == 2)) for n, each in enumerate(indices)]
    if size < 16:
        return lanes
    zeros = (Int(constant(8, 0), each.poison) for each in indices)
    return list(map(choose, map(sign_of, indices), zeros, lanes))


def _compress(op: Operation, a: Lanes, otherwise: Lanes, mask: Lanes) -> Lanes:
    doubt_poison(op.machine, mask)
    return [flagged(op, each) for each in compress(op, a, mask, otherwise)]


def _expand(op: Operation, a: Lanes, otherwise: Lanes, mask: Lanes) -> Lanes:
    doubt_poison(op.machine, mask)
    bits = list(map(op.machine.bits_of, mask))
    taken = [entry(a, resize(each, len(a).bit_length() - 1)) for each in counts_before(bits)[:-1]]
    return [flagged(op, each.poisoned(poison_of(mask))) for each in map(choose, bits, taken, otherwise)]


def _add_selections() -> None:
    for form in packed_forms("sse41"):
        vector = form.vector
        DEFINITIONS.add(form.name.format("blendv").replace("41.blendv.", "41.blendv"), _blend, *[vector] * 4)
    for form in (*SSE[1::2], *AVX):
        DEFINITIONS.add(form.name.format("movmsk"), _signs, "i32", form.vector)
    for blend, signs, size in (("sse41.pblendvb", "sse2.pmovmskb.128", 128), ("avx2.pblendvb", "avx2.pmovmskb", 256)):
        DEFINITIONS.add(blend, _blend, *[Vector("i8", size)] * 4)
        DEFINITIONS.add(signs, _signs, "i32", Vector("i8", size))
    for flag in ("z", "c", "nzc"):
        tests = [(form.name.format(f"vtest{flag}"), form.vector) for form in packed_forms("avx")]
        tests += [(f"sse41.ptest{flag}", Vector("i64")), (f"avx.ptest{flag}.256", Vector("i64", 256))]
        for name, vector in tests:
            DEFINITIONS.add(name, partial(_test, flag), "i32", vector, vector)
    DEFINITIONS.add("sse41.insertps", _insert, *[Vector("float")] * 3, "#i8")


def _add_permutations() -> None:
    within = {form.name.format("vpermilvar"): form.vector for form in packed_forms("avx")} | {
        "avx512.vpermilvar.ps.512": Vector("float", 512), "avx512.vpermilvar.pd.512": Vector("double", 512),
        "ssse3.pshuf.b.128": Vector("i8"), "avx2.pshuf.b": Vector("i8", 256), "avx512.pshuf.b.512": Vector("i8", 512),
    }  # fmt: skip
    for name, vector in within.items():
        DEFINITIONS.add(name, _permute_blocks, vector, vector, vector.integers)
    older = {"avx512.permvar.sf.256": "avx2.permps", "avx512.permvar.si.256": "avx2.permd"}
    for element, of_one, of_two in (
        ("float", "sf", "ps"), ("double", "df", "pd"), ("i8", "qi", "qi"), ("i16", "hi", "hi"), ("i32", "si", "d"),
        ("i64", "di", "q"),
    ):  # fmt: skip
        for vector in (Vector(element, size) for size in SIZES):
            types, name = (vector, vector, vector.integers), f"avx512.permvar.{of_one}.{vector.bits}"
            DEFINITIONS.add(f"avx512.vpermi2var.{of_two}.{vector.bits}", _permute, *types, vector)
            if vector.bits > 128 or WIDTHS[element] < 32:
                DEFINITIONS.add(older.get(name, name), _permute, *types)
            suffix = f"v{vector.lanes}{'i' if element[0] == 'i' else 'f'}{WIDTHS[element]}"
            for name, define in (("compress", _compress), ("expand", _expand)):
                DEFINITIONS.add(f"avx512.mask.{name}.{suffix}", define, *[vector] * 3, vector.booleans)


_add_selections()
_add_permutations()
