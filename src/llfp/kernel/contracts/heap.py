"""What the target owes of the heap, beyond its events: no new allocation, no new leak, and true attributes."""

from collections.abc import Iterator

from llfp.ir.catalogue.allocators import ALLOCATION_ATTRIBUTES, allocator_of, declared_allocator, is_only_built_in
from llfp.ir.catalogue.treatment import Change
from llfp.ir.model import Function, Instruction
from llfp.kernel.contracts.runs import Requirement, Runs
from llfp.semantics.state.records import RETURN
from llfp.terms.bits import any_, implies, ult
from llfp.terms.term import FALSE, Term

_TRUE_OF_ALLOCATORS = (*ALLOCATION_ATTRIBUTES, "builtin", "mustprogress", "noalias", "nofree")
"""Recognition checks the values of the first, and the run is held to `nofree`."""


def is_true_of_call(change: Change, caller: Function, call: Instruction) -> bool:
    return change.name in _TRUE_OF_ALLOCATORS and allocator_of(caller, call) is not None


def is_true_of_declaration(change: Change, declared: Function, callers: list[Function]) -> bool:
    """Whether it holds of an allocator that is known by its name, and that all these calls mean."""
    row = declared_allocator(declared) if change.name in _TRUE_OF_ALLOCATORS else None
    if not row or "__rust_" in row.family or change.name == "builtin" or (change.name == "nofree" and row.frees):
        return False
    return is_only_built_in(declared, callers)


def _may_reuse(runs: Runs, number: int) -> Term:
    """That an allocation comes after a release that it precedes in the source, and so may get the same address."""
    ours, shown = runs.source.memory.allocations, runs.target.memory.shared_numbers
    before, made = ours[number], runs.target.memory.allocations[number]
    reuses = made.follows_a_free & ult(before.position, made.position)
    for other in made.freed.keys() & shown.keys() & ours.keys():
        reuses |= made.freed[other] & ~before.freed.get(other, FALSE) & ~ours[other].freed.get(number, FALSE)
    return made.path & reuses


def heap_claims(runs: Runs) -> Iterator[Requirement]:
    ours, theirs = runs.source.memory.allocations, runs.target.memory.allocations
    exits = (e for e in runs.target.events if e.name == RETURN or (e.instruction and e.instruction.opcode == "resume"))
    returns = any_(each.guard for each in exits) if theirs else FALSE
    for number, made in theirs.items():
        before = ours.get(number)
        yield Requirement(implies(made.path, before.path if before else FALSE), "the target makes a new allocation")
        if before:
            is_freed, is_gone = (side.memory.deallocated[number] for side in (runs.source, runs.target))
            yield Requirement(implies(returns & is_freed, is_gone), "the target may not free what the source does")
        if before and number in runs.target.memory.shared_numbers:
            yield Requirement(~_may_reuse(runs, number), "the target may allocate at an address that it has freed")
