"""The passes `infer-flags` and `strip-flags`."""

from collections.abc import Iterable

from llfp.analysis.classes import Classes
from llfp.ieee.formats import ALL
from llfp.ir.analysis.constants import format_of
from llfp.ir.analysis.fast_math import FORBIDDEN, FUNCTION_ATTRIBUTES, allowed_by, spelled
from llfp.ir.analysis.uses import result_of
from llfp.ir.attributes import excluded_classes, is_true
from llfp.ir.model import Attributes, Function, Instruction, Local
from llfp.opt.context import Context

_EXACT_LINKAGES = ("", "external", "internal", "private")


def drop_promises(attributes: Attributes, flags: Iterable[str]) -> bool:
    """Remove what says the same as the flags from the attributes of a value or a function."""
    before, dropped = dict(attributes), frozenset(flags)
    excluded = excluded_classes(attributes)
    if (kept := excluded & ~sum(FORBIDDEN.get(flag, 0) for flag in dropped)) != excluded:
        attributes["nofpclass"] = spelled(kept)
        if not kept:
            del attributes["nofpclass"]
    for name, meaning in FUNCTION_ATTRIBUTES.items():
        if meaning & dropped and is_true(attributes, name):
            del attributes[name]
    return attributes != before


def _header_attributes(function: Function) -> list[Attributes]:
    return [function.attributes, function.return_attributes, *(each.attributes for each in function.parameters)]


def strip_flags(function: Function, context: Context) -> bool:
    flags, changed = context.flags, False
    if any([drop_promises(each, flags) for each in _header_attributes(function)]):  # noqa: C419
        context.remark(function, None, "strip_attributes", "loses the attributes that say the same as the flags")
        changed = True
    for instruction in function.instructions():
        if present := instruction.flags & flags:
            context.remark(function, instruction, "strip_flags", f"loses {' '.join(sorted(present))}")
            instruction.flags -= flags
            changed = True
        if call := instruction.call:
            for attributes in (call.attributes, call.return_attributes, *call.argument_attributes):
                changed |= bool(attributes) and drop_promises(attributes, flags)
    for name in {each.callee_name for each in function.instructions()}:
        for attributes in _header_attributes(declared) if (declared := context.declaration(name)) else ():
            drop_promises(attributes, flags)
    return changed


def _classes_met(analysis: Classes, instruction: Instruction) -> int:
    """Those of all the values that the instruction's `nnan` and `ninf` would look at; all if it can have none."""
    f = format_of(instruction.type)
    if f and instruction.opcode in ("select", "phi"):
        return analysis.of(result_of(instruction))
    op = analysis.operation
    if op is None or not (f or instruction.opcode == "fcmp") or instruction.opcode in ("sitofp", "uitofp"):
        return ALL
    found = analysis.result_of(op, f) if f else 0
    for operand in op.operands:
        found |= analysis.of(operand) if format_of(operand.type) else 0
    return found


def _promise(attributes: Attributes, classes: int) -> bool:
    allowed = allowed_by(attributes)
    if not (allowed & ~classes and allowed & classes):
        return False
    attributes["nofpclass"] = spelled(ALL & ~(allowed & classes))
    return True


def infer_flags(function: Function, context: Context) -> bool:
    analysis, returned, changed = Classes(function, context.rules), 0, False
    for instruction in analysis.walk():
        met = _classes_met(analysis, instruction)
        if added := [flag for flag, mask in FORBIDDEN.items() if not met & mask and flag not in instruction.flags]:
            context.remark(function, instruction, "infer_flags", f"gains {' '.join(added)}")
            instruction.flags = instruction.flags.union(added)
            changed = True
        if instruction.opcode == "ret" and instruction.operands:
            returned |= analysis.of(instruction.operands[0])
        elif (call := instruction.call) and not (instruction.callee_name or "llvm.").startswith("llvm."):
            for number, (value, own) in enumerate(zip(instruction.operands, call.argument_attributes, strict=False), 1):
                if type(value) is Local and format_of(value.type) and _promise(own, analysis.of(value)):
                    message = f"argument {number} gains nofpclass({own['nofpclass']})"
                    context.remark(function, instruction, "infer_nofpclass", message)
                    changed = True
    # The linker may pick another copy of an inline function, of which less is true.
    promises = function.return_attributes
    if function.linkage in _EXACT_LINKAGES and format_of(function.return_type) and _promise(promises, returned):
        context.remark(function, None, "infer_nofpclass", f"its result gains nofpclass({promises['nofpclass']})")
        changed = True
    return changed
