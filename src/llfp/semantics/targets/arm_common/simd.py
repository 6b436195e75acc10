"""What Advanced SIMD (NEON) does alike in AArch64 and in 32-bit ARM."""

from collections.abc import Sequence

from llfp.ir.types import StructType
from llfp.semantics.operation import Operation
from llfp.semantics.state.values import Lanes, Pointer, lane_types
from llfp.semantics.targets.arm_common import memory
from llfp.semantics.targets.arm_common.integers import INTEGER, on_bits
from llfp.semantics.targets.lanes import interleaved
from llfp.terms.bits import extract, resize

SHORT = "v8i8 v4i16 v2i32"
SMALL_INTEGERS = f"{SHORT} v16i8 v8i16 v4i32"
INTEGERS = f"{SMALL_INTEGERS} v1i64 v2i64"
VECTORS = f"{INTEGERS} v4f16 v8f16 v4bf16 v8bf16 v2f32 v4f32 v1f64 v2f64"


def shift(op: Operation, name: str, a: Lanes, amounts: Lanes) -> Lanes:
    """Only the lowest byte of an amount counts."""
    rows = zip(a, amounts, strict=True)
    return [on_bits(op, lambda x, amount: INTEGER[name](x, extract(amount, 0, 8)), *each) for each in rows]


def as_masks(op: Operation, outcomes: Lanes) -> Lanes:
    return [on_bits(op, lambda holds: resize(holds, op.width, True), each) for each in outcomes]


def load(op: Operation, name: str, pointer: Pointer, vectors: Sequence[Lanes], place: int, align: int = 1) -> Lanes:
    """Whole vectors (`ld1`), a structure for each lane, one for all lanes, or one into a lane of `vectors`."""
    count, total = len(op.type.fields) if isinstance(op.type, StructType) else 1, len(lane_types(op.type))
    if name.endswith("lane"):
        return memory.with_lane(vectors, place, memory.load_run(op, pointer, count, align))
    if name.endswith(("r", "dup")):
        return memory.fields(memory.load_run(op, pointer, count, align) * (total // count), count)
    return memory.fields(memory.load_run(op, pointer, total, align), 1 if "ld1" in name else count)


def store(op: Operation, name: str, pointer: Pointer, vectors: Sequence[Lanes], place: int, align: int = 1) -> Lanes:
    if name.endswith("lane"):
        return memory.store_run(op, pointer, [each[place] for each in vectors], align)
    lanes = [lane for each in vectors for lane in each] if "st1" in name else interleaved(*vectors)
    return memory.store_run(op, pointer, lanes, align)
