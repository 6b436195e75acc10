"""AMDGPU's intrinsics, after AMD's instruction set references and LLVM's AMDGPUUsage."""

from llfp.semantics.operation import Definitions, Operation
from llfp.semantics.targets.amdgpu import arithmetic, exports, waves

DEFINITIONS = Definitions(arithmetic.DEFINITIONS | exports.DEFINITIONS | waves.DEFINITIONS)


def has_its_types(op: Operation) -> bool:
    if op.name in waves.DEFINITIONS:
        return waves.has_its_types(op)
    table = exports.DEFINITIONS if op.name in exports.DEFINITIONS else arithmetic.DEFINITIONS
    return table.has_its_types(op)
