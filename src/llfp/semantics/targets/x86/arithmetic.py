"""Sums, products, roots, extrema, comparisons and estimates."""

from dataclasses import replace
from functools import partial
from itertools import chain

from llfp.ieee.formats import SUB
from llfp.semantics.float.floating import Arithmetic
from llfp.semantics.memory.contents import type_of
from llfp.semantics.operation import Operation
from llfp.semantics.state.values import Int, Lane, Lanes, choose
from llfp.semantics.targets.flags import flagged, held, on_bits_alone, unheld
from llfp.semantics.targets.generic import apply, compare, unknown_function
from llfp.semantics.targets.x86.forms import (
    AVX,
    SIZES,
    SSE,
    WIDTHS,
    Form,
    Site,
    Table,
    Vector,
    avx512_forms,
    family_of,
    packed_forms,
    the_float,
    width_of,
    with_upper,
)
from llfp.terms.bits import has_class, resize

DEFINITIONS = Table()
_PREDICATES = (
    "oeq", "olt", "ole", "uno", "une", "uge", "ugt", "ord", "ueq", "ult", "ule", "false", "one", "oge", "ogt", "true",
)  # fmt: skip
_OTHER_SIGNALLING = 16
"""The bit of an immediate that makes a quiet predicate signal, and a signalling one quiet."""
_SIGNALLING_TESTS = {"eq": 16, "lt": 1, "le": 2, "neq": 20, "ge": 13, "gt": 14}


def _generic(name: str, site: Site, *lanes: Lane) -> Lane:
    return site.apply(name, *lanes)


def _add_or_subtract(site: Site, x: Lane, y: Lane) -> Lane:
    return site.apply("fadd" if site.place % 2 else "fsub", x, y)


def _fused_add_or_subtract(site: Site, x: Lane, y: Lane, z: Lane) -> Lane:
    if site.place % 2 == 0:  # a NaN keeps its sign
        z = replace(the_float(site.apply("fneg", z)), nan_sign=the_float(z).nan_sign, stored=None)
    return site.apply("fma", x, y, z)


def _extremum(predicate: str, site: Site, x: Lane, y: Lane) -> Lane:
    """The second operand, unless the first is strictly beyond it. It is flushed as an operand, never as a result."""
    op, machine = site.op, site.op.machine
    first, poison = compare(op, predicate, x, y, signals=True)
    chosen = the_float(choose(first, x, y))
    if (read := Arithmetic(op).read(chosen)) is not chosen:
        machine.doubt(machine.path & has_class(chosen.number, SUB), "LLVM takes this instruction for a `select`")
    return flagged(op, read.poisoned(poison))


def _test(op: Operation, kind: int, x: Lane, y: Lane) -> Int:
    signals = (kind % 4 in (1, 2)) != bool(kind & _OTHER_SIGNALLING)
    return Int(*compare(op, _PREDICATES[kind % 16], x, y, signals))


def _compare_to_mask(site: Site, x: Lane, y: Lane) -> Lane:
    machine, holds = site.op.machine, _test(site.op, site.immediate, x, y)
    mask = resize(holds.bits, machine.width_of(site.type), signed=True)
    return flagged(on_bits_alone(site.op), machine.lane_from(site.type, mask, holds.poison))


def _compare_to_bit(kind: int | None, site: Site, x: Lane, y: Lane) -> Lane:
    holds = _test(site.op, site.immediate if kind is None else kind, x, y)
    return Int(resize(holds.bits, width_of(site)), holds.poison)


def _estimate(name: str, site: Site, x: Lane) -> Lane:
    return unknown_function(site.op, f"x86 {name}", site.type, x)


def _lowest_fraction(op: Operation, a: Lanes) -> Lanes:
    return with_upper(op, [unknown_function(op, "x86 frcz", type_of(a[0]), a[0])])


def _per_block(op: Operation) -> int:
    """The lanes in each 128 bits, across which no horizontal instruction reaches."""
    return 128 // op.format.width


def _horizontal(name: str, op: Operation, a: Lanes, b: Lanes) -> Lanes:
    size = _per_block(op)
    lanes = [lane for start in range(0, len(a), size) for each in (a, b) for lane in each[start : start + size]]
    return [apply(op, name, type_of(x), x, y) for x, y in zip(lanes[::2], lanes[1::2], strict=True)]


def _dot_product(op: Operation, a: Lanes, b: Lanes, immediate: Lanes) -> Lanes:
    """The high bits of the immediate choose the products, and the low bits the lanes that get their sum."""
    size, wanted, type_ = _per_block(op), op.immediate(immediate[0]), type_of(a[0])
    results, steps = op.machine.filled(op.type), unheld(op)
    zero = results[0]
    for start in range(0, len(a), size):
        factors = {n: (a[start + n], b[start + n]) for n in range(size) if wanted & 16 << n}
        terms = [apply(steps, "fmul", type_, *factors[n]) if n in factors else zero for n in range(size)]
        if size == 4:
            terms = [apply(steps, "fadd", type_, *terms[n : n + 2]) for n in (0, 2)]
        for n in range(size):
            total = held(op, list(chain(*factors.values())), apply(steps, "fadd", type_, *terms))  # with its own NaN
            results[start + n] = total if wanted & 1 << n else flagged(op, zero)
    return results


def _bfloat_dot_product(op: Operation, sums: Lanes, a: Lanes, b: Lanes) -> Lanes:
    pairs = ((each, *a[2 * n : 2 * n + 2], *b[2 * n : 2 * n + 2]) for n, each in enumerate(sums))
    return [unknown_function(op, "x86 dpbf16", type_of(each[0]), *each) for each in pairs]


def _add_basic() -> None:
    extrema = {"min": partial(_extremum, "olt"), "max": partial(_extremum, "ogt")}
    basic = {name: partial(_generic, f"f{name}") for name in ("add", "sub", "mul", "div")}
    for form in (*SSE, *AVX, *avx512_forms("h", (128, 256), scalar=False)):
        for name, compute in extrema.items():
            DEFINITIONS.add_form(form, name, compute, "ab")
    for form in avx512_forms(sizes=(512,)):
        for name, compute in (basic | extrema).items():
            if form.is_scalar:
                DEFINITIONS.add_form(form._replace(name=f"{form.name}.round"), f"mask.{name}", compute, "abokr")
            else:
                DEFINITIONS.add_form(form, name, compute, "abr")
        root = ("mask.sqrt", "uaokr") if form.is_scalar else ("sqrt", "ar")
        DEFINITIONS.add_form(form, root[0], partial(_generic, "sqrt"), root[1])
    for form in packed_forms("sse3"):
        DEFINITIONS.add_form(form, "addsub", _add_or_subtract, "ab")
        for name in ("add", "sub"):
            DEFINITIONS.add(form.name.format(f"h{name}"), partial(_horizontal, f"f{name}"), *[form.vector] * 3)
    for name, vector in (
        ("sse41.dpps", SSE[0].vector),
        ("sse41.dppd", SSE[2].vector),
        ("avx.dp.ps.256", AVX[0].vector),
    ):
        DEFINITIONS.add(name, _dot_product, vector, vector, vector, "#i8")


def _add_fused() -> None:
    for form in avx512_forms(sizes=(512,), scalar=False):
        element = form.vector.element
        DEFINITIONS.add_form(form, "vfmadd", partial(_generic, "fma"), "abcr")
        DEFINITIONS.add_form(form, "vfmaddsub", _fused_add_or_subtract, "abcr")
        name = f"{family_of(element)}.vfmadd.f{WIDTHS[element]}"
        DEFINITIONS.add_by_lane(name, partial(_generic, "fma"), "abcr", element)
    for form in (*packed_forms("fma"), *avx512_forms("h", (128, 256), scalar=False)):
        renamed = form._replace(name=form.name.replace("avx.", "fma."))
        DEFINITIONS.add_form(renamed, "vfmaddsub", _fused_add_or_subtract, "abc")


def _add_comparisons() -> None:
    def add(form: Form, mnemonic: str, roles: str, result: str, kind: int | None = None) -> None:
        compute, vector = partial(_compare_to_bit, kind), form.vector
        DEFINITIONS.add_by_lane(form.name.format(mnemonic), compute, roles, result, form.is_scalar, a=vector, b=vector)

    for form in (*SSE, *AVX):
        DEFINITIONS.add_form(form, "cmp", _compare_to_mask, "abj")
        for test, kind in _SIGNALLING_TESTS.items() if form.is_scalar else ():
            add(form, f"comi{test}", "ab", "i32", kind)
            add(form, f"ucomi{test}", "ab", "i32", kind ^ _OTHER_SIGNALLING)
    for form in avx512_forms():
        if form.is_scalar:
            add(form, "mask.cmp", "abikr", "i8")
            add(form, "vcomi", "abir", "i32")
        else:
            add(form, "mask.cmp", "abim" + form.control, form.vector.booleans)


def _add_unknown() -> None:
    """Estimates differ from processor to processor, and no processor at hand has XOP or AVX512-BF16."""
    for name in ("rcp", "rsqrt"):
        for form in (*SSE[:2], AVX[0]):
            DEFINITIONS.add_form(form, name, partial(_estimate, name), "a")
        for form in avx512_forms():
            mnemonic = f"mask.{name}" if form.vector.element == "half" else f"{name}14"
            DEFINITIONS.add_form(form, mnemonic, partial(_estimate, mnemonic), "u" * form.is_scalar + "aok")
    for form in (*SSE, *AVX):
        name = "xop." + form.name.format("vfrcz").partition(".")[2]
        if form.is_scalar:
            DEFINITIONS.add(name, _lowest_fraction, form.vector, form.vector)
        else:
            DEFINITIONS.add_by_lane(name, partial(_estimate, "frcz"), "a", form.vector)
    for size in SIZES:
        sums, factors = Vector("float", size), Vector("bfloat", size)
        DEFINITIONS.add(f"avx512bf16.dpbf16ps.{size}", _bfloat_dot_product, sums, sums, factors, factors)


_add_basic()
_add_fused()
_add_comparisons()
_add_unknown()
