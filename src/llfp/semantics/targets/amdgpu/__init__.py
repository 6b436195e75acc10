"""AMDGPU's intrinsics, after AMD's instruction set references and LLVM's AMDGPUUsage."""

from llfp.semantics.operation import Definitions, Operation
from llfp.semantics.targets.amdgpu import arithmetic, waves

DEFINITIONS = Definitions(arithmetic.DEFINITIONS | waves.DEFINITIONS)


def has_its_types(op: Operation) -> bool:
    return waves.has_its_types(op) if op.name in waves.DEFINITIONS else arithmetic.DEFINITIONS.has_its_types(op)
