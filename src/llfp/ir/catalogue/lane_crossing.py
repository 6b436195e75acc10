"""The intrinsics of processors whose result has lanes that come from other lanes of their operands."""

import re

from llfp.ir.model import Instruction


def _named(x86: str, arm: str) -> re.Pattern[str]:
    return re.compile(rf"llvm\.(x86\..*({x86})|(aarch64|arm)\..*({arm}))")


_COPY = _named(r"perm|pshuf|\.dp", r"dup|tb[lx]|\.lane|\.wide|cmla|clast|\.index|while|vctp|ld1rq|revd|fcvtz.\.i32f")
_COMBINE = _named(
    r"hadd|hsub|\.dp|perm|pshuf|\.ps(ll|rl|ra)\.|compress|expand",
    r"(add|max|min|nm)p\b|\.vp(add|max|min)|tb[lx]|clast|splice|compact|revd|dupq",
)
_MOVE = _named(
    r"insertps|pack|2ps2bf16",
    r"zip|uzp|trn|\.ext\b|insr|unpk|svbool|cadd|fml[as]l|cvt[a-z]*\.b?[fi]\d+[fi]|vcvt\.|movn|vshrn",
)


def copies_lanes(call: Instruction) -> bool:
    """Whether one lane of an operand may go into several lanes of the result."""
    return bool(_COPY.match(call.callee_name or ""))


def combines_lanes(call: Instruction) -> bool:
    """Whether one lane of the result may be made from several lanes of one operand."""
    return bool(_COMBINE.match(call.callee_name or ""))


def leaves_its_lane(call: Instruction) -> bool:
    """Whether a lane of the result may depend on another lane of an operand."""
    return any(each.match(call.callee_name or "") for each in (_COPY, _COMBINE, _MOVE))
