"""AMDGPU's intrinsics, after AMD's instruction set references and LLVM's AMDGPUUsage."""

from llfp.semantics.operation import Definitions, Operation
from llfp.semantics.targets.amdgpu import arithmetic, exports, waves
from llfp.semantics.targets.signatures import Intrinsics

_OF_ONE_LANE = Intrinsics("amdgcn", arithmetic.DEFINITIONS, exports.DEFINITIONS)
DEFINITIONS = Definitions(_OF_ONE_LANE | waves.DEFINITIONS)


def has_its_types(op: Operation) -> bool:
    return waves.has_its_types(op) if op.name in waves.DEFINITIONS else _OF_ONE_LANE.has_its_types(op)
