"""The forms of calls and of exception handling that the model understands. Any other is refused."""

from llfp.errors import UnsupportedError
from llfp.ir.analysis.effects import is_annotation
from llfp.ir.catalogue.attributes import NAME_A_TYPE
from llfp.ir.catalogue.headers import convention, function_fields
from llfp.ir.catalogue.intrinsics import intrinsic_name
from llfp.ir.model import Function, Instruction
from llfp.ir.nodes import module_flags, node_integer
from llfp.ir.types import VOID

_PERSONALITIES = frozenset(
    f"ptr @{name}"
    for name in (
        *(f"__{language}_personality_{kind}0" for language in ("gcc", "gxx") for kind in ("v", "sj", "seh")),
        "__objc_personality_v0",
        "rust_eh_personality",
    )
)
"""These act only on what a callee throws, and only at landing pads. SEH also catches the faults of `nounwind` code."""
_ACROSS_LANES = frozenset(
    f"llvm.amdgcn.{name}" for name in ("readfirstlane", "readlane", "permlane64", "ballot", "icmp", "fcmp")
)
"""The intrinsics whose definitions heed a convergence token."""


def require_plain_personality(function: Function) -> None:
    if not function.trailer or (personality := function_fields(function).get("personality")) is None:
        return
    if personality not in _PERSONALITIES:
        raise UnsupportedError(f"the personality `{personality}`", function.span)
    if any(name == "eh-asynch" and node_integer(value) for name, value, _ in module_flags(function.module)):
        raise UnsupportedError("asynchronous exception handling", function.span)


def require_plain_call(caller: Function, instruction: Instruction) -> None:
    site, name = instruction.call, instruction.callee_name or ""
    assert site
    is_tied = [tag.strip('"') for tag, _ in site.bundles] == ["convergencectrl"] and intrinsic_name(
        name
    ) in _ACROSS_LANES
    if site.bundles and name != "llvm.assume" and not is_tied:
        raise UnsupportedError("an operand bundle")
    if site.tail == "musttail" and (caller.variadic or '"thunk"' in caller.attributes):
        raise UnsupportedError("a `musttail` call that forwards unnamed arguments")
    if not name.startswith("llvm."):
        return
    if not all(map(NAME_A_TYPE.isdisjoint, site.argument_attributes)):
        raise UnsupportedError("an argument of an intrinsic that is passed in memory")
    declared = caller.module.functions.get(name)
    if convention(site.convention) != convention(declared.qualifiers if declared else ""):
        raise UnsupportedError("a call of an intrinsic with another convention than it has")
    if '"trap-func-name"' in site.attributes and name.endswith("trap"):
        raise UnsupportedError("a trap that calls a function")
    if is_annotation(name) and (instruction.type != VOID or any(site.argument_attributes)):
        raise UnsupportedError(f"`@{name}` in this form")
