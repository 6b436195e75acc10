"""The table of every operation that has a meaning, merged from the modules that define them."""

from collections.abc import Mapping

from llfp.semantics.calls import intrinsics
from llfp.semantics.float import arithmetic, conversions
from llfp.semantics.instructions import (
    accesses,
    copies,
    integers,
    masked,
    matrices,
    pointers,
    predicated,
    structure,
    vectors,
)
from llfp.semantics.instructions.scalable_memory import at_any_length
from llfp.semantics.library import fenv, heap, libc, libm
from llfp.semantics.operation import Definition
from llfp.semantics.targets.tables import target_table

MODULES = (
    arithmetic, conversions, integers, pointers, structure, accesses, masked, copies, intrinsics, libm, libc, fenv,
    vectors, predicated, matrices, heap,
)  # fmt: skip
DEFINITIONS: Mapping[str, Definition] = {
    name: at_any_length(each) if name in ("alloca", "load", "store", "getelementptr") else each
    for module in MODULES
    for name, each in module.DEFINITIONS.items()
}
"""Without the intrinsics of targets."""
_READ_FLAGS = {name for module in (arithmetic, conversions, libm, libc) for name in module.DEFINITIONS} | {
    "matrix.multiply", "vector.partial.reduce.fadd", *predicated.READ_FLAGS,
}  # fmt: skip
_CALLS = {
    name: each if name in _READ_FLAGS or name.startswith("vector.reduce.") else structure.with_value_flags(each)
    for name, each in DEFINITIONS.items()
}


def table_of(name: str) -> Mapping[str, Definition]:
    """The table in which to look a call up."""
    return target.DEFINITIONS if (target := target_table(name)) else _CALLS
