"""Where the semantics of memory and calls is approximate, so that a proof or a counterexample would not count."""

from collections.abc import Iterator

from llfp.ir import display_name
from llfp.ir.catalogue.effects import VISIBLE_ACCESSES, WRITES, Effect, ruled_out, ruled_out_at
from llfp.kernel.identity import is_unchanged
from llfp.kernel.sides import Sides
from llfp.semantics.machine import Machine
from llfp.semantics.memory.blocks import same_block
from llfp.semantics.memory.promises import Access
from llfp.semantics.state.world import INDIRECT
from llfp.solver.ladder import Ladder, UndecidedError
from llfp.terms.bits import add, any_, ult
from llfp.terms.term import FALSE, TRUE, Term

_SECONDS = 1.0
_RANGES = ("llvm.memcpy.", "llvm.memmove.", "llvm.memset.")


def _can_happen(condition: Term, sides: Sides) -> bool:
    try:
        return condition is not FALSE and Ladder.within(_SECONDS).satisfy(condition & ~sides.excuse) is not None
    except UndecidedError:
        return True


def _place(access: Access) -> tuple[Term, ...]:
    return access.guard, access.pointer.block, access.pointer.offset, access.size


def _new_restricted_reads(sides: Sides) -> Term:
    """That the target reads a byte through a `noalias` parameter, and the source does not access it."""
    target, found = sides.target, FALSE
    restricted = list(target.frames[0].parameters_with("noalias"))
    if not restricted or all(each.changes_memory is FALSE for each in target.unknown_calls):
        return FALSE
    ours = [*sides.source.memory.accesses, *(each for each, _ in sides.source.memory.stored_back)]
    places = set(map(_place, ours))
    for read in target.memory.accesses:
        is_based = any_(target.memory.is_based_on(read.pointer, each) for each in restricted)
        if not read.writes and is_based is not FALSE and _place(read) not in places:
            distance = sides.world.input("byte of a load", read.size.sort, "offset")
            at, block = add(read.pointer.offset, distance), read.pointer.block
            is_old = any_(each.guard & same_block(block, each.pointer.block) & each.covers(at) for each in ours)
            found |= read.guard & is_based & ult(distance, read.size) & ~is_old
    return found


def _inferred_from_one_definition(sides: Sides) -> Iterator[str]:
    """The linker may choose another definition of an `odr` function, which does more than this optimized one."""
    for theirs in sides.target.functions_run:
        is_main = theirs is sides.target.function
        ours = sides.source.function if is_main else sides.source.function.module.functions.get(theirs.name)
        if ours and ours is not theirs and theirs.linkage.endswith(("_odr", "available_externally")):
            implied = {Effect.NEVER_RETURNS} if "mustprogress" in ours.attributes else set()
            pairs = zip(ours.parameters, theirs.parameters, strict=False)
            gains = any(not b.attributes.items() <= a.attributes.items() for a, b in pairs)
            gains |= not theirs.return_attributes.items() <= ours.return_attributes.items()
            if gains or ruled_out(theirs.attributes) - ruled_out(ours.attributes) - implied:
                yield f"promises more of {display_name(theirs.name)}, of which another definition may be linked"


def _changed_behind_pointers(sides: Sides) -> Iterator[str]:
    """An indirect call is taken for the same on both sides, so the functions that it may reach must be."""
    if INDIRECT in sides.target.unknown_callees:
        ours, theirs = (side.function.module for side in (sides.source, sides.target))
        for name in sides.world.blocks:
            is_other = ours.defines(name) and theirs.defines(name) and name != sides.target.function.name
            if is_other and not is_unchanged(ours.functions[name], theirs.functions[name]):
                yield f"may call {display_name(name)} through a pointer, and that has changed"


def _lost_inline_copies(sides: Sides) -> Iterator[str]:
    """The `.inline` forms guarantee that no external function is called, which no input can test."""

    def count(side: Machine, is_inline: bool) -> int:
        names = (each.callee_name or "" for function in side.functions_run for each in function.instructions())
        return sum(is_inline == (".inline." in each) for each in names if each.startswith(_RANGES))

    source, target = sides.source, sides.target
    if count(target, True) < count(source, True) and count(target, False) > count(source, False):
        yield "may call a library function for a copy or a fill that must be inline"


def unchecked_promises(sides: Sides) -> list[str]:
    """The promises that the target may break, and the source does not make. One that both make is about behaviour
    that the rest of the program sees, so the target keeps it by refining the source."""
    unsure: dict[str, Term] = {}
    for each in sides.target.breaches:
        if not each.is_sure and (inherited := sides.source.promised.get(each.promise, FALSE)) is not TRUE:
            unsure[each.reason] = unsure.get(each.reason, FALSE) | (each.condition & ~inherited)
    unsure["reads more through a `noalias` parameter, and a callee may write there"] = _new_restricted_reads(sides)
    for reasons in (_inferred_from_one_definition, _changed_behind_pointers, _lost_inline_copies):
        unsure.update(dict.fromkeys(reasons(sides), TRUE))
    return [f"the target {reason}" for reason, condition in unsure.items() if _can_happen(condition, sides)]


def _only_writes(side: Machine) -> bool:
    """Whether it makes a call that shows by nothing but the memory that it writes."""
    needed = {Effect.UNWINDS, Effect.NEVER_RETURNS} | WRITES - VISIBLE_ACCESSES
    for call in side.calls:
        assert call.instruction.call
        if call.events and ruled_out_at(call.instruction.call, call.callee) >= needed:
            return True
    return False


def unobservable_differences(sides: Sides) -> list[str]:
    """Why the events may differ where no program could tell."""
    source, target = sides.source, sides.target
    ours, theirs = (
        [(each.name, *(lane.terms()[1] for lane in each.values)) for each in side.events[:-1]]
        for side in (source, target)
    )
    is_alone = len(ours) + len(theirs) == 1 and not any(each.writes for each in source.memory.accesses)
    is_moved = len(ours) != len(theirs) or (ours != theirs and set(ours) == set(theirs))
    if not (_only_writes(source) or _only_writes(target)):
        return []
    if not is_moved and (source.memory.shared_numbers or any(each.writes for each in source.memory.accesses)):
        # It may be dead on some paths only.
        paired = zip(source.events[:-1], target.events[:-1], strict=True)
        is_moved = _can_happen(any_(a.guard & ~b.guard for a, b in paired), sides)
    if is_moved and not is_alone:
        return ["a call that only writes memory may be dead, or commute with another"]
    return []


def speculated_effects(sides: Sides) -> list[str]:
    """`speculatable` rules out the effects that the other attributes leave, and LLVM needs no other to move a call."""
    return [
        f"the model gives effects to {display_name(call.callee.name)}, which is speculatable"
        for call in sides.source.calls + sides.target.calls
        if call.events and call.callee and "speculatable" in call.callee.attributes
    ][:1]
