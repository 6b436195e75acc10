"""The x86 intrinsics that compute with floats or move them, and the integer ones that such code mixes in."""

from llfp.semantics.targets.signatures import Intrinsics
from llfp.semantics.targets.x86 import arithmetic, conversions, integers, memory, moves, special

DEFINITIONS = Intrinsics("x86", *(e.DEFINITIONS for e in (arithmetic, conversions, special, moves, integers, memory)))
has_its_types = DEFINITIONS.has_its_types
ONLY_IN_A_RUN = memory.ONLY_IN_A_RUN
