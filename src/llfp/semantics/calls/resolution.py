"""Which operation of the table a call stands for: an intrinsic, or a function of the C library."""

from __future__ import annotations

import re
from functools import cache

from llfp.errors import UnsupportedError
from llfp.ieee.rounding import MODE_NAMES
from llfp.ir.catalogue.effects import Effect, ruled_out_at
from llfp.ir.catalogue.intrinsics import CONSTRAINED_PREFIX, constraints, has_signature, intrinsic_name
from llfp.ir.catalogue.operations import FENV_FUNCTIONS, OPERATIONS
from llfp.ir.model import Function, Verbatim
from llfp.semantics.definitions import table_of
from llfp.semantics.library import fenv
from llfp.semantics.library.recognition import library_function
from llfp.semantics.operation import Operation
from llfp.semantics.targets.tables import target_table
from llfp.terms import floats

TARGETS = ("x86.", "aarch64.", "arm.", "amdgcn.", "nvvm.", "ppc.", "riscv.", "s390.", "wasm.", "loongarch.", "mips.")
_PROMISES = frozenset({
    "align", "dereferenceable", "dereferenceable_or_null", "nofpclass", "nonnull", "noreturn", "noundef", "range",
    "returned",
})  # fmt: skip
_OWN_PROMISES = {
    "assume": ("noundef", ""),
    "ssa.copy": ("returned", ""),
    "threadlocal.address": ("nonnull", ""),
    **dict.fromkeys(("scmp", "ucmp"), ("range", "-1, 2")),
    **dict.fromkeys(("trap", "ubsantrap"), ("noreturn", "")),
}


@cache
def _defined_name(callee: str) -> tuple[str, bool]:
    """An intrinsic's name in the table, and whether it is the constrained form."""
    name = intrinsic_name(callee)
    is_constrained = name.startswith(CONSTRAINED_PREFIX)
    name = name.removeprefix(CONSTRAINED_PREFIX if is_constrained else "llvm.")
    return "float trunc" if name == "trunc" else name, is_constrained


def _read_metadata_arguments(op: Operation) -> None:
    """The reader has checked them against the intrinsic's signature."""
    rounding, exceptions, op.predicate = constraints(op.instruction)
    op.exceptions = exceptions or op.exceptions
    if rounding == "dynamic":
        op.rounding, op.assumes_rounding = op.machine.environment.rounding, False
    elif rounding:
        op.rounding, op.assumes_rounding = floats.mode(MODE_NAMES.index(rounding)), op.constrained


def _has_verbatim(op: Operation) -> bool:
    return Verbatim in map(type, op.written)


def _is_opaque_intrinsic(op: Operation, declared: Function | None) -> bool:
    """Whether a target's intrinsic may be taken for an unknown function of its arguments."""
    if not op.name.startswith(TARGETS) or declared is None or op.machine.world.program_start:
        return False
    return not _has_verbatim(op) and "convergent" not in declared.attributes


def _foreign_promise(name: str, declared: Function) -> str | None:
    """LLVM gives the declaration of an intrinsic its own attributes, whatever is written there."""
    sets = declared.attributes, declared.return_attributes, *(each.attributes for each in declared.parameters)
    for key, argument in (entry for each in sets for entry in each.items() if entry[0] in _PROMISES):
        if (key, argument.partition(" ")[2]) != _OWN_PROMISES.get(name):
            return key
    return None


@cache
def _has_stray_suffix(callee: str) -> bool:
    """Whether it is named like an intrinsic that is not overloaded, with more after that. LLVM knows no such one."""
    name = intrinsic_name(callee)
    row = OPERATIONS.get(name.removeprefix("llvm.")) if name != callee else None
    return bool(row and row.intrinsic and not re.search(r"\b[A-Za-z]\b", row.intrinsic))


def _require_plain_callee(op: Operation, name: str, declared: Function | None) -> None:
    if name in op.function.module.alias_texts:
        raise UnsupportedError(f"a call of the alias or ifunc @{name}")
    if name in op.function.module.globals:
        raise UnsupportedError(f"a call of the variable @{name}")
    if declared and declared.linkage == "extern_weak":
        raise UnsupportedError(f"the weak symbol @{name}")
    if name.startswith('"llvm.') or _has_stray_suffix(name):
        raise UnsupportedError(f"`@{name}`")


def resolve(op: Operation) -> bool:
    """Set the operation up as the one in the table that its call stands for, if there is one."""
    call, name = op.instruction.call, op.instruction.callee_name
    if call is None or name is None:
        return False
    declared = op.function.module.functions.get(name)
    _require_plain_callee(op, name, declared)
    if name.startswith("llvm."):
        op.name, op.constrained = _defined_name(name)
        is_typed = has_signature(intrinsic_name(name)) or (op.name == "fake.use" and not _has_verbatim(op))
        is_defined, target = op.name in table_of(op.name), target_table(op.name)
        if target and is_defined:
            is_typed = not op.constrained and target.has_its_types(op)
        if not is_defined and _is_opaque_intrinsic(op, declared):
            return False
        if not (is_defined and is_typed):
            raise UnsupportedError(f"`@{name}`" + " with these arguments" * bool(target and is_defined))
        if declared and (extra := _foreign_promise(op.name, declared)):
            raise UnsupportedError(f"`{extra}` on the declaration of `@{name}`, which LLVM ignores")
        if _has_verbatim(op):
            _read_metadata_arguments(op)
        return True
    strict = "strictfp" in op.function.attributes
    if (defined := library_function(op.function, op.instruction, strict)) is None:
        return False
    if defined in FENV_FUNCTIONS and not fenv.is_modelled(op, defined):
        op.machine.cannot_refute(f"`{defined}` is not known for the C library of {op.function.module.triple}")
        return False
    op.name = defined
    op.sets_errno = Effect.WRITES_ERRNO not in ruled_out_at(call, declared)
    if strict:
        op.rounding, op.assumes_rounding = op.machine.environment.rounding, False
        op.exceptions, op.constrained = "strict", True
    return True
