"""The intrinsics of processors whose result has lanes that come from other lanes of their operands."""

import re

from llfp.ir.model import Instruction

_COPY = re.compile(r"llvm\.x86\..*(perm|pshuf|\.dp)")
_COMBINE = re.compile(r"llvm\.x86\..*(hadd|hsub|\.dp|perm|pshuf|\.ps(ll|rl|ra)\.|compress|expand)")
_MOVE = re.compile(r"llvm\.x86\..*(insertps|pack|2ps2bf16)")


def copies_lanes(call: Instruction) -> bool:
    """Whether one lane of an operand may go into several lanes of the result."""
    return bool(_COPY.match(call.callee_name or ""))


def combines_lanes(call: Instruction) -> bool:
    """Whether one lane of the result may be made from several lanes of one operand."""
    return bool(_COMBINE.match(call.callee_name or ""))


def leaves_its_lane(call: Instruction) -> bool:
    """Whether a lane of the result may depend on another lane of an operand."""
    return any(each.match(call.callee_name or "") for each in (_COPY, _COMBINE, _MOVE))
