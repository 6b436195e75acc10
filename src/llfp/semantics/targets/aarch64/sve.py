"""What the SVE intrinsics share. A vector is `vscale` granules of 128 bits.

What treats each granule alike and by itself is proved for all lengths at once. All else is `across_lanes`,
or calls `crosses_granules`.
"""

from dataclasses import replace

from llfp.ir.transform.scalable import fixed_vscale
from llfp.ir.types import StructType, Type, VectorType
from llfp.semantics.operation import Operation
from llfp.semantics.state.values import VSCALE

PREFIX = "aarch64.sve."
FLOATS, INTEGERS = "nxv8f16 nxv4f32 nxv2f64", "nxv16i8 nxv8i16 nxv4i32 nxv2i64"
PREDICATES = "nxv16i1 nxv8i1 nxv4i1 nxv2i1"
PACKED = f"{FLOATS} nxv8bf16 {INTEGERS}"
"""The types that fill a register."""
UNPACKED = "nxv8i8 nxv4i8 nxv2i8 nxv4i16 nxv2i16 nxv2i32"


def vscale(op: Operation) -> int:
    return fixed_vscale(op.function) or VSCALE


def crosses_granules(op: Operation) -> None:
    if fixed_vscale(op.function) is None:
        op.machine.cannot_decide(f"`llvm.{op.name}` depends on the length of a scalable vector")


def as_written(op: Operation, type_: Type) -> Type:
    """The scalable type that a fixed one stands for, in the instance of a function at one length."""
    if isinstance(type_, StructType):
        return replace(type_, fields=tuple(as_written(op, each) for each in type_.fields))
    if isinstance(type_, VectorType) and (scale := fixed_vscale(op.function)) and not type_.count % scale:
        return VectorType(type_.count // scale, type_.element, True)
    return type_
