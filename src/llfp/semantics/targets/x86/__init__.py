"""The x86 intrinsics that compute with floats or move them, and the integer ones that such code mixes in."""

from llfp.ir.catalogue.intrinsics import intrinsic_name
from llfp.ir.model import Scalar
from llfp.semantics.operation import Definitions, Operation
from llfp.semantics.targets.x86 import arithmetic, conversions, integers, memory, moves, special

_TABLES = [each.DEFINITIONS for each in (arithmetic, conversions, special, moves, integers, memory)]
DEFINITIONS = Definitions({name: each for table in _TABLES for name, each in table.items()})
SIGNATURES = {name: each for table in _TABLES for name, each in table.signatures.items()}
"""By the full name: the types of the result and the parameters, with `#` before a constant."""
ONLY_IN_A_RUN = memory.ONLY_IN_A_RUN


def has_its_types(op: Operation) -> bool:
    name = op.instruction.callee_name or ""
    if name in SIGNATURES:
        return _fits(op, SIGNATURES[name])
    return any(intrinsic_name(full) == name and _fits(op, each) for full, each in SIGNATURES.items())  # with no suffix


def _fits(op: Operation, signature: tuple[str, ...]) -> bool:
    given = [str(op.type), *("#" * isinstance(each, Scalar) + str(each.type) for each in op.written)]
    return len(given) == len(signature) and all(b in (a, a.lstrip("#")) for a, b in zip(given, signature, strict=True))
