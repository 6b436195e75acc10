"""The table of every operation that has a meaning, merged from the modules that define them."""

from collections.abc import Mapping

from llfp.semantics.calls import intrinsics
from llfp.semantics.float import arithmetic, conversions
from llfp.semantics.instructions import accesses, copies, integers, pointers, structure
from llfp.semantics.library import fenv, libc, libm
from llfp.semantics.operation import Definition

MODULES = arithmetic, conversions, integers, pointers, structure, accesses, copies, intrinsics, libm, libc, fenv
DEFINITIONS: Mapping[str, Definition] = {name: each for module in MODULES for name, each in module.DEFINITIONS.items()}
"""Without the intrinsics of targets."""
_READ_FLAGS = {name for module in (arithmetic, conversions, libm, libc) for name in module.DEFINITIONS}
_CALLS = {
    name: each if name in _READ_FLAGS or name.startswith("vector.reduce.") else structure.with_value_flags(each)
    for name, each in DEFINITIONS.items()
}


def table_of(name: str) -> Mapping[str, Definition]:
    """The table in which to look a call up. Few modules need a target's, so it is loaded on demand."""
    if name.startswith("x86."):
        from llfp.semantics.targets import x86

        return x86.DEFINITIONS
    return _CALLS
