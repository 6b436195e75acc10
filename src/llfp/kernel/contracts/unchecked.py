"""The promises of a target that the model cannot check. One that the source does not make too rules out a proof."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from llfp.ir.attributes import declared_denormal_modes
from llfp.ir.catalogue.effects import Effect, ruled_out
from llfp.ir.catalogue.intrinsics import intrinsic_name
from llfp.ir.demangling import display_name
from llfp.ir.layout import layout_description
from llfp.ir.model import Instruction
from llfp.ir.types import PointerType, scalar_of
from llfp.kernel.contracts.inlining import lost_by_inlining, taken_from_one_copy
from llfp.kernel.identity import is_unchanged
from llfp.kernel.sides import Sides
from llfp.semantics.behaviour import Behaviour
from llfp.semantics.memory.objects import Objects
from llfp.semantics.state.blocks import arms, is_constant, outlives_return, same_block
from llfp.semantics.state.history import Access
from llfp.semantics.state.world import ERRNO_BLOCK, INDIRECT
from llfp.solver.ladder import Ladder, UndecidedError
from llfp.terms.bits import add, any_, boolean, equals, ult
from llfp.terms.term import FALSE, TRUE, Term

_SECONDS = 1.0
_RANGES = ("llvm.memcpy", "llvm.memmove", "llvm.memset")
_TRADES = (
    ("inline", "library", "may call a library function for a copy or a fill that must be inline"),
    ("ptrtoint", "ptrtoaddr", "may not expose the provenance of a pointer that the source does"),
    ("store ptr", "ptrtoaddr", "may store an address where the source stores a pointer"),
)


def can_happen(condition: Term, sides: Sides) -> bool:
    try:
        return condition is not FALSE and Ladder.within(_SECONDS).satisfy(condition & ~sides.excuse) is not None
    except UndecidedError:
        return True


def _place(access: Access) -> tuple[Term, ...]:
    return access.guard, access.pointer.block, access.pointer.offset, access.size


def _as_shared(memory: Objects, access: Access) -> Access:
    block = memory.renumbered(access.pointer.block, to_shared=True)
    return access._replace(pointer=replace(access.pointer, block=block))


def _new_restricted_reads(sides: Sides) -> Term:
    """That the target reads a byte of a `noalias` parameter's object, and the source does not access it."""
    target, found = sides.target, FALSE
    restricted = [each for _, each in target.trace.restricted]
    may_change = any(each.changes_memory is not FALSE for each in target.trace.unknown_calls)
    if not (restricted and (may_change or ERRNO_BLOCK in target.memory.objects)):
        return FALSE
    memory = sides.source.memory
    ours = [_as_shared(memory, each) for each in (*memory.accesses, *(each for each, _ in memory.stored_back))]
    places = set(map(_place, ours))
    for read in target.memory.accesses:
        is_based = any_(same_block(read.pointer.block, each.start.block) for each in restricted)
        is_based &= outlives_return(read.pointer.block) | boolean(read.pointer.block.value in target.memory.captured)
        is_based &= ~is_constant(read.pointer.block)
        if not read.writes and is_based is not FALSE and _place(read := _as_shared(target.memory, read)) not in places:
            distance = sides.world.input("byte of a load", read.size.sort, "offset")
            at, block = add(read.pointer.offset, distance), read.pointer.block
            is_old = any_(each.guard & same_block(block, each.pointer.block) & each.covers(at) for each in ours)
            is_at_risk = TRUE if may_change else equals(block, ERRNO_BLOCK)
            found |= read.guard & is_based & is_at_risk & ult(distance, read.size) & ~is_old
    return found


def _inferred_from_one_definition(sides: Sides) -> Iterator[str]:
    """The linker may choose another definition of an `odr` function, which does more than this optimized one."""
    for theirs in sides.target.trace.functions_run:
        is_main = theirs is sides.goal.target
        ours = sides.goal.source if is_main else sides.goal.source.module.functions.get(theirs.name)
        if ours and ours is not theirs and theirs.linkage.endswith(("_odr", "available_externally")):
            implied = {Effect.NEVER_RETURNS} if "mustprogress" in ours.attributes else set()
            pairs = zip(ours.parameters, theirs.parameters, strict=False)
            gains = any(not b.attributes.items() <= a.attributes.items() for a, b in pairs)
            gains |= not theirs.return_attributes.items() <= ours.return_attributes.items()
            if gains or ruled_out(theirs.attributes) - ruled_out(ours.attributes) - implied:
                yield f"promises more of {display_name(theirs.name)}, of which another definition may be linked"


def _hidden_poison(sides: Sides) -> Iterator[str]:
    """`nocreateundeforpoison` speaks of a result before its attributes act, and only that after is compared."""
    for each in sides.target.trace.functions_run:
        if "nocreateundeforpoison" in each.attributes and (each is not sides.goal.target or each.return_attributes):
            yield f"may break the `nocreateundeforpoison` of {display_name(each.name)}"


def _changed_behind_pointers(sides: Sides) -> Iterator[str]:
    """An indirect call is taken for the same on both sides, so the functions that it may reach must be."""
    if INDIRECT in sides.target.trace.unknown_callees:
        ours, theirs = (side.trace.function.module for side in (sides.source, sides.target))
        for name in sides.world.blocks:
            is_other = ours.defines(name) and theirs.defines(name) and name != sides.goal.target.name
            if is_other and not is_unchanged(ours.functions[name], theirs.functions[name]):
                yield f"may call {display_name(name)} through a pointer, and that has changed"


def _changed_denormal_modes(sides: Sides) -> Iterator[str]:
    ours, theirs = (declared_denormal_modes(each.attributes) for each in (sides.goal.source, sides.goal.target))
    if ours != theirs and sides.target.trace.unknown_calls:
        yield "changes the denormal modes that its callees may inherit"


def _form(instruction: Instruction) -> str:
    name = intrinsic_name(instruction.callee_name or instruction.opcode)
    if name == "store" and isinstance(scalar_of(instruction.operands[0].type), PointerType):
        return "store ptr"
    return ("inline" if name.endswith(".inline") else "library") if name.startswith(_RANGES) else name


def _lost_guarantees(sides: Sides) -> Iterator[str]:
    """The target has traded one form of an instruction for another, by a difference that no input can test."""

    def forms(side: Behaviour) -> Counter[str]:
        return Counter(_form(each) for function in side.trace.functions_run for each in function.instructions())

    ours, theirs = forms(sides.source), forms(sides.target)
    for lost, gained, reason in _TRADES:
        if theirs[lost] < ours[lost] and theirs[gained] > ours[gained]:
            yield reason
    copies = [sum(each[form] for form in ("inline", "library")) for each in (ours, theirs)]
    if any(copies) and re.search(r"\bp[a-z]*e", layout_description(sides.goal.source.module) or ""):
        yield "may not copy the external state of the pointers that the source does"


def shrunk_locals(sides: Sides) -> Iterator[str]:
    ours, theirs = sides.source.memory, sides.target.memory
    owners = {number: block for block, number in ours.shared_numbers.items()}
    for block, number in theirs.shared_numbers.items():
        if (own := owners.get(number)) is not None:
            smaller = ult(theirs.size_of(theirs.pointer(block).block), ours.size_of(ours.pointer(own).block))
            if smaller is not FALSE or theirs.objects[block].align < ours.objects[own].align:
                yield "a local that escapes may be smaller or less aligned in the target"


def spanned_objects(sides: Sides) -> Iterator[str]:
    """The model gives an integer one object, which may stand for several unknown ones but not for a known one too."""
    memory, made = sides.source.memory, sides.source.trace.from_integers
    places = {each.pointer.offset for each in memory.accesses if made and made.intersection(arms(each.pointer.block))}
    is_repeated = len(places) > (0 if sides.induction.source else 1)
    if is_repeated and (memory.shared_numbers or any(0 < each < ERRNO_BLOCK for each in memory.objects)):
        yield "pointers that are made from an integer may reach both a variable and the object beside it"


def unchecked_promises(sides: Sides) -> list[str]:
    """The promises that the target may break, and the source does not make. One that both make is about behaviour
    that the rest of the program sees, so the target keeps it by refining the source."""
    unsure: dict[str, Term] = {}
    for each in sides.target.breaches:
        if not each.is_sure and (inherited := sides.source.promised.get(each.promise, FALSE)) is not TRUE:
            unsure[each.reason] = unsure.get(each.reason, FALSE) | (each.condition & ~inherited)
    unsure["reads more of what a `noalias` parameter may point to, and a callee may write there"] = (
        _new_restricted_reads(sides)
    )
    unsure["may leave poison in a byte that the source's `initializes` makes undef"] = any_(
        sides.source.promised[each] & ~sides.target.promised.get(each, FALSE) for each in sides.source.left_undef
    )
    for reasons in (
        _inferred_from_one_definition,
        taken_from_one_copy,
        lost_by_inlining,
        _hidden_poison,
        _changed_behind_pointers,
        _changed_denormal_modes,
        _lost_guarantees,
    ):
        unsure.update(dict.fromkeys(reasons(sides), TRUE))
    return [f"the target {reason}" for reason, condition in unsure.items() if can_happen(condition, sides)]
