"""Which operation of the table a call stands for: an intrinsic, or a function of the C library."""

from __future__ import annotations

import re
from functools import cache

from llfp.errors import UnsupportedError
from llfp.ieee.rounding import MODE_NAMES
from llfp.ir.analysis.callgraph import reached_functions, reached_instructions
from llfp.ir.analysis.calls import callee_of, excluded_behaviours
from llfp.ir.analysis.operations import REDUCTIONS, decode
from llfp.ir.catalogue.allocators import allocator_of
from llfp.ir.catalogue.attributes import NAME_A_TYPE
from llfp.ir.catalogue.effects import WRITES, Effect, ruled_out_at
from llfp.ir.catalogue.intrinsics import CONSTRAINED_PREFIX, constraints, has_signature, intrinsic_name
from llfp.ir.catalogue.operations import FENV_FUNCTIONS, OPERATIONS
from llfp.ir.catalogue.vector_libraries import Variant, plain_name
from llfp.ir.model import Function, Instruction, Verbatim
from llfp.ir.types import VOID, VectorType, holds_pointer
from llfp.semantics.definitions import table_of
from llfp.semantics.library import fenv, variants
from llfp.semantics.library.effects import C_CALL
from llfp.semantics.library.heap import HEAP_CALL
from llfp.semantics.library.recognition import is_c_call, library_function, offered_function, one_lane, vector_function
from llfp.semantics.library.strings import FOLDS
from llfp.semantics.operation import Operation
from llfp.semantics.targets.tables import target_table
from llfp.terms import floats

TARGETS = ("x86.", "aarch64.", "arm.", "amdgcn.", "nvvm.", "ppc.", "riscv.", "s390.", "wasm.", "loongarch.", "mips.")
_PROMISES = frozenset({
    "align", "dereferenceable", "dereferenceable_or_null", "nofpclass", "nonnull", "noreturn", "noundef", "range",
    "returned",
})  # fmt: skip
_OWN_PROMISES = {
    **dict.fromkeys(("assume", "experimental.widenable.condition", "allow.ubsan.check"), ("noundef", "")),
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
    # A convergent one without a result, such as a barrier, is an event like any convergent call.
    return not _has_verbatim(op) and (op.type == VOID or "convergent" not in declared.attributes)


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


def _set_up_variant(op: Operation, variant: Variant, scalar: Operation, is_known: bool = True) -> bool:
    op.variant = scalar.variant = variant
    op.name, op.sets_errno, scalar.flags = scalar.name, scalar.sets_errno, op.flags
    is_lanewise = is_known and op.name != "cabs" and not any(holds_pointer(each.type) for each in op.written)
    if not is_lanewise or variant.is_masked or set(variant.steps) != {None}:
        op.name = variants.BY_LANES
        op.scalar = scalar, table_of(scalar.name)[scalar.name] if is_known else variants.unknown_function
    return True


def _is_pure_declaration(source: Function, call: Instruction) -> bool:
    """Whether the order and the number of its calls cannot show."""
    site, callee = call.call, callee_of(source.module, call)
    if not (site and callee) or callee.is_definition or callee.variadic or holds_pointer(call.type):
        return False
    marks = *site.argument_attributes, *(each.attributes for each in callee.parameters)
    is_plain = "convergent" not in site.attributes | callee.attributes and not site.bundles
    is_plain &= all(NAME_A_TYPE.isdisjoint(each) and "returned" not in each for each in marks)
    return is_plain and ruled_out_at(site, callee) >= WRITES


def _has_twin_without_errno(source: Function, name: str, defined: str) -> bool:
    """Whether the source also computes that function by an intrinsic, or by a call that leaves `errno` alone."""
    return any(
        _defined_name(callee)[0] == defined
        if callee.startswith("llvm.")
        else plain_name(callee) == name and Effect.WRITES_ERRNO in excluded_behaviours(source.module, each)
        for each in reached_instructions(source)
        if (callee := each.callee_name)
    )


def _resolve_variant(op: Operation, declared: Function | None) -> bool:
    """A vector function does to `errno` what the source lets it, or its scalar function, do."""
    world, call = op.machine.world, op.instruction
    assert call.call
    if not any(isinstance(each.type, VectorType) for each in (call, *op.written)):
        return False
    may_set_errno = Effect.WRITES_ERRNO not in ruled_out_at(call.call, declared)
    if found := vector_function(op.function, call):
        variant, defined = found
        scalar = Operation(op.machine, op.function, call, defined)
        lane = one_lane(call, variant)
        scalar.type, scalar.written = lane.type, lane.operands
        for name, limits in world.callee_limits.items() if may_set_errno else ():
            is_same = name == call.callee_name or plain_name(name) == found[0].scalar
            if is_same and not all(Effect.WRITES_ERRNO in each for each in limits):
                scalar.sets_errno = True
                variant = variant if name == call.callee_name else variant._replace(scalar=name)
        if scalar.sets_errno and _has_twin_without_errno(world.source, found[0].scalar, defined):
            op.machine.cannot_refute("a vector function may stand for a call that sets `errno` or one that does not")
        return _set_up_variant(op, variant, scalar)
    if not (offered := offered_function(world.source, op.function, call)):
        return False
    variant, theirs = offered
    scalar = Operation(op.machine, op.function, theirs, "call")
    if variant.scalar.startswith("llvm."):
        if not (decoded := decode(theirs)) or decoded.name in REDUCTIONS or _has_verbatim(scalar):
            return False
    elif not library_function(op.function, theirs, False):
        return _is_pure_declaration(world.source, theirs) and _set_up_variant(op, variant, scalar, is_known=False)
    is_known = resolve(scalar)
    scalar.sets_errno &= may_set_errno
    scalar.instruction = call
    return is_known and _set_up_variant(op, variant, scalar)


def _is_c_call(op: Operation) -> bool:
    """Not where the source may mean its own function of that name. A run can do only what needs no outside world."""
    world, name = op.machine.world, op.instruction.callee_name
    if not is_c_call(op.function, op.instruction):
        return False
    if world.program_start:
        return name in FOLDS
    calls = ((caller, each) for caller in reached_functions(world.source) for each in caller.instructions())
    return all(is_c_call(caller, each) for caller, each in calls if each.callee_name == name)


def resolve(op: Operation, with_effects: bool = False) -> bool:
    """Set the operation up as the one in the table that its call stands for, if there is one.

    Only `with_effects` does that include the library's string functions, input and output."""
    call, name = op.instruction.call, op.instruction.callee_name
    if call is None or name is None:
        return False
    declared = op.function.module.functions.get(name)
    _require_plain_callee(op, name, declared)
    if name.startswith("llvm."):
        op.name, op.constrained = _defined_name(name)
        is_typed = has_signature(intrinsic_name(name)) or (op.name == "fake.use" and not _has_verbatim(op))
        is_defined, target = op.name in table_of(op.name), target_table(op.name)
        is_defined &= op.machine.world.program_start or op.name not in getattr(target, "ONLY_IN_A_RUN", ())
        if target and is_defined:
            is_typed = not op.constrained and target.has_its_types(op)
        if target and not is_typed and getattr(target, "HAS_MORE_TYPES", False) and _is_opaque_intrinsic(op, declared):
            return False  # an overload that the table lacks
        if not is_defined and _is_opaque_intrinsic(op, declared):
            return False
        if not (is_defined and is_typed):
            raise UnsupportedError(f"`@{name}`" + " with these arguments" * bool(target and is_defined))
        # A register that a target reads is declared with its range.
        if declared and not (target and not declared.parameters) and (extra := _foreign_promise(op.name, declared)):
            raise UnsupportedError(f"`{extra}` on the declaration of `@{name}`, which LLVM ignores")
        if _has_verbatim(op):
            _read_metadata_arguments(op)
        return True
    if not op.machine.world.program_start and allocator_of(op.function, op.instruction):
        op.name = HEAP_CALL
        return True
    if with_effects and _is_c_call(op):
        op.name = C_CALL
        return True
    strict = "strictfp" in op.function.attributes
    if (defined := library_function(op.function, op.instruction, strict)) is None:
        return not (strict or op.machine.world.strict) and _resolve_variant(op, declared)
    if defined in FENV_FUNCTIONS and not fenv.is_modelled(op, defined):
        op.machine.cannot_refute(f"`{defined}` is not known for the C library of {op.function.module.triple}")
        return False
    op.name = defined
    op.sets_errno = Effect.WRITES_ERRNO not in ruled_out_at(call, declared)
    if strict:
        op.rounding, op.assumes_rounding = op.machine.environment.rounding, False
        op.exceptions, op.constrained = "strict", True
    return True
