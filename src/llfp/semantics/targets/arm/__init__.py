"""The intrinsics of 32-bit ARM: Advanced SIMD (NEON) and the M-profile vector extension (MVE)."""

from llfp.semantics.operation import Definitions, Operation
from llfp.semantics.targets.arm import mve, neon

TABLES = (neon.TABLE, mve.TABLE)
DEFINITIONS = Definitions({name: each for table in TABLES for name, each in table.items()})
HAS_MORE_TYPES = True
"""LLVM overloads them on more types than there are instructions for. Those are unknown intrinsics."""


def has_its_types(op: Operation) -> bool:
    types = [op.type, *(each.type for each in op.written)]
    return any(op.name in table and table.accepts(op, types) for table in TABLES)
