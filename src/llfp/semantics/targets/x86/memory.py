"""Loads and stores under a mask."""

from llfp.errors import UnsupportedError
from llfp.ir.types import Type
from llfp.semantics.instructions.accesses import load, the_pointer
from llfp.semantics.instructions.masked import Place, consecutive, load_lanes, scattered, store_lanes
from llfp.semantics.instructions.scalable_memory import stepped
from llfp.semantics.operation import Operation
from llfp.semantics.state.values import Int, Lanes
from llfp.semantics.targets.flags import flagged
from llfp.semantics.targets.lanes import sign_of
from llfp.semantics.targets.x86.forms import SIZES, WIDTHS, Table, Vector, packed_forms, with_upper
from llfp.terms.bits import resize
from llfp.terms.term import TRUE

DEFINITIONS = Table()


def _signs(mask: Lanes) -> Lanes:
    return [Int(sign_of(each), each.poison) for each in mask]


def _load(op: Operation, pointer: Lanes, mask: Lanes) -> Lanes:
    places = consecutive(op.machine, the_pointer(pointer), op.type, 1)
    return [flagged(op, each) for each in load_lanes(op.machine, places, _signs(mask), op.machine.filled(op.type))]


def _store(op: Operation, pointer: Lanes, mask: Lanes, lanes: Lanes) -> Lanes:
    type_ = op.written[0 if "maskmov" in op.name else 2].type
    store_lanes(op.machine, consecutive(op.machine, the_pointer(pointer), type_, 1), _signs(mask), lanes)
    return []


def _store_bytes(op: Operation, lanes: Lanes, mask: Lanes, pointer: Lanes) -> Lanes:
    op.machine.only_as_the_source("gains a `maskmovdqu`, which is weakly ordered and may fault on bytes that are off")
    return _store(op, pointer, mask, lanes)


def _load_whole(op: Operation, pointer: Lanes) -> Lanes:
    return load(op.machine, the_pointer(pointer), op.type, 1)


def _indexed(op: Operation, type_: Type, base: Lanes, indices: Lanes, mask: Lanes, scale: Lanes) -> list[Place]:
    machine, start = op.machine, the_pointer(base)
    steps = (resize(machine.bits_of(each), start.offset.sort, signed=True) for each in indices[: len(mask)])
    moved = (stepped(start, each, op.immediate(scale[0])) for each in steps)
    places = scattered(op, (each.poisoned(index.poison) for each, index in zip(moved, indices, strict=False)), type_, 1)
    for place, bit in zip(places, mask, strict=False):
        is_inside = machine.memory.dereferenceable(
            machine.memory.located(place.pointer), machine.width_of(place.type) // 8
        )
        if (~(machine.path & sign_of(bit)) | is_inside) is not TRUE:
            raise UnsupportedError(f"`@llvm.{op.name}` beyond the object of its base")
    return places


def _gather(op: Operation, otherwise: Lanes, base: Lanes, indices: Lanes, mask: Lanes, scale: Lanes) -> Lanes:
    places = _indexed(op, op.type, base, indices, mask, scale)
    lanes = load_lanes(op.machine, places, _signs(mask[: len(places)]), otherwise[: len(places)])
    return with_upper(op, [flagged(op, each) for each in lanes])


def _scatter(op: Operation, base: Lanes, mask: Lanes, indices: Lanes, lanes: Lanes, scale: Lanes) -> Lanes:
    store_lanes(op.machine, _indexed(op, op.written[3].type, base, indices, mask, scale), mask, lanes[: len(mask)])
    return []


def _add_indexed() -> None:
    for element, older, widest, narrow in (
        ("float", "ps", "ps", "sf"), ("double", "pd", "pd", "df"), ("i32", "d", "pi", "si"), ("i64", "q", "pq", "di"),
    ):  # fmt: skip
        for size, letter, kind, index in (
            (n, *each) for n in SIZES for each in (("d", "siv", "i32"), ("q", "div", "i64"))
        ):
            count = size // max(WIDTHS[element], WIDTHS[index])
            vector, indices = (Vector(each, max(128, count * WIDTHS[each])) for each in (element, index))
            end = f".{letter}{widest}.512" if size == 512 else f"{kind}{size // WIDTHS[element]}.{narrow}"
            mask, name = f"<{count} x i1>", f"avx512.mask.gather{'3' * (size < 512)}{end}"
            DEFINITIONS.add(name, _gather, vector, vector, "ptr", indices, mask, "#i32")
            DEFINITIONS.add(f"avx512.mask.scatter{end}", _scatter, "void", "ptr", mask, indices, vector, "#i32")
            if size < 512:
                name = f"avx2.gather.{letter}.{older}{'.256' * (size == 256)}"
                DEFINITIONS.add(name, _gather, vector, vector, "ptr", indices, vector, "#i8")


def _add_consecutive() -> None:
    vectors = {form.name: form.vector for form in packed_forms("avx")}
    for letter, element in (("d", "i32"), ("q", "i64")):
        vectors |= {f"avx2.{{}}.{letter}": Vector(element), f"avx2.{{}}.{letter}.256": Vector(element, 256)}
    for name, vector in vectors.items():
        DEFINITIONS.add(name.format("maskload"), _load, vector, "ptr", vector.integers)
        DEFINITIONS.add(name.format("maskstore"), _store, "void", "ptr", vector.integers, vector)
    DEFINITIONS.add("sse2.maskmov.dqu", _store_bytes, "void", Vector("i8"), Vector("i8"), "ptr")
    DEFINITIONS.add("sse3.ldu.dq", _load_whole, Vector("i8"), "ptr")
    DEFINITIONS.add("avx.ldu.dq.256", _load_whole, Vector("i8", 256), "ptr")


_add_consecutive()
_add_indexed()
ONLY_IN_A_RUN = frozenset(name for name, each in DEFINITIONS.items() if each in (_gather, _scatter))
"""Their base may be null and their indices whole addresses, so they can reach any object. No access of the model can,
so a proof takes them for unknown calls."""
