"""What a proof assumes of vector libraries, and what a target may say of libraries unasked because it is true."""

from llfp.ir.analysis.operations import decode
from llfp.ir.catalogue.c_functions import promises_of
from llfp.ir.catalogue.effects import WRITES, ruled_out
from llfp.ir.catalogue.operations import C_FUNCTIONS
from llfp.ir.catalogue.vector_libraries import (
    PROVISO,
    VARIANTS,
    Variant,
    called_variant,
    declared_variant,
    offered_variant,
    offers,
    plain_name,
)
from llfp.ir.model import Function, Instruction, Module
from llfp.ir.types import holds_pointer, scalar_of
from llfp.semantics.behaviour import Behaviour
from llfp.semantics.library.recognition import has_c_signature, may_be_library_function

_TRUE_OF_ALL = frozenset({"mustprogress", "nocreateundeforpoison", "nofree"})


def library_provisos(*sides: Behaviour) -> list[str]:
    calls = (each for side in sides for each in side.trace.calls)
    return [PROVISO] if any(each.is_known and called_variant(each.instruction) for each in calls) else []


def holds_of_declaration(promise: str, function: Function) -> bool:
    """Whether it is a function of the C library or of a vector library, and keeps that promise."""
    if "nobuiltin" in function.attributes:
        return False
    if has_c_signature(function):
        return promise in promises_of(function.name).own | promises_of(function.name).result
    if not declared_variant(function):
        return False
    is_pure = ruled_out(function.attributes) >= WRITES and not any(holds_pointer(e.type) for e in function.parameters)
    return promise in _TRUE_OF_ALL or (promise == "speculatable" and is_pure)


def _computes_the_same(variant: Variant, caller: Function, call: Instruction) -> bool:
    name = call.callee_name or ""
    if not name.startswith("llvm."):
        return plain_name(name) == variant.scalar and may_be_library_function(caller, call)
    row = C_FUNCTIONS.get(variant.scalar) or C_FUNCTIONS[variant.scalar[:-1]]
    return bool((op := decode(call)) and not op.constrained and op.name == row.operation)


def _is_true_offer(module: Module, name: str, mangled: str, caller: Function, call: Instruction) -> bool:
    declared = module.functions.get(name)
    known, said = (declared_variant(declared), offered_variant(mangled, declared)) if declared else (None, None)
    if not (declared and known and said) or said != known._replace(scalar=call.callee_name or ""):
        return False
    types = [declared.return_type, *(each.type for each in declared.parameters[: len(known.steps)])]
    has_its_types = list(map(scalar_of, types)) == [call.type, *(each.type for each in call.operands)]
    return has_its_types and _computes_the_same(known, caller, call)


def are_true_offers(caller: Function, call: Instruction, promised: object = None) -> bool:
    """Whether each variant that a call offers is a library's own for that function, or is in `promised` already."""
    assert call.call
    before = offers({VARIANTS: str(promised or "")}).items()
    gained = offers(call.call.attributes).items() - before
    return all(_is_true_offer(caller.module, name, mangled, caller, call) for name, mangled in gained)
