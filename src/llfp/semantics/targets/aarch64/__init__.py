"""The intrinsics of AArch64: Advanced SIMD (NEON) and the scalable vector extension (SVE)."""

from llfp.semantics.operation import Definitions, Operation
from llfp.semantics.targets.aarch64 import neon, sve_arithmetic, sve_memory, sve_moves, sve_predicates
from llfp.semantics.targets.aarch64.sve import as_written

_SCALABLE = (sve_arithmetic.TABLE, sve_memory.TABLE, sve_moves.TABLE, sve_predicates.TABLE)
TABLES = (neon.TABLE, neon.SCALAR, *_SCALABLE)
DEFINITIONS = Definitions({name: each for table in TABLES for name, each in table.items()})
HAS_MORE_TYPES = True
"""LLVM overloads them on more types than there are instructions for. Those are unknown intrinsics."""


def has_its_types(op: Operation) -> bool:
    types = [op.type, *(each.type for each in op.written)]
    if op.name.startswith("aarch64.sve."):
        types = [as_written(op, each) for each in types]
    return any(op.name in table and table.accepts(op, types) for table in TABLES)
