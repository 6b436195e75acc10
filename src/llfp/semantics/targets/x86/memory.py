"""Loads and stores under the sign bits of a mask.

Gathers and scatters stay unknown calls. Their base may be null and their indices whole addresses, so LLVM lets them
reach any object, which no access of the model can."""

from llfp.semantics.instructions.accesses import load, the_pointer
from llfp.semantics.instructions.masked import consecutive, load_lanes, store_lanes
from llfp.semantics.operation import Operation
from llfp.semantics.state.values import Int, Lanes
from llfp.semantics.targets.generic import flagged, sign_of
from llfp.semantics.targets.x86.forms import Table, Vector, packed_forms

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
    return _store(op, pointer, mask, lanes)


def _load_whole(op: Operation, pointer: Lanes) -> Lanes:
    return load(op.machine, the_pointer(pointer), op.type, 1)


def _add_all() -> None:
    vectors = {form.name: form.vector for form in packed_forms("avx")}
    for letter, element in (("d", "i32"), ("q", "i64")):
        vectors |= {f"avx2.{{}}.{letter}": Vector(element), f"avx2.{{}}.{letter}.256": Vector(element, 256)}
    for name, vector in vectors.items():
        DEFINITIONS.add(name.format("maskload"), _load, vector, "ptr", vector.integers)
        DEFINITIONS.add(name.format("maskstore"), _store, "void", "ptr", vector.integers, vector)
    DEFINITIONS.add("sse2.maskmov.dqu", _store_bytes, "void", Vector("i8"), Vector("i8"), "ptr")
    DEFINITIONS.add("sse3.ldu.dq", _load_whole, Vector("i8"), "ptr")
    DEFINITIONS.add("avx.ldu.dq.256", _load_whole, Vector("i8", 256), "ptr")


_add_all()
