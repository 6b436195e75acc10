"""Comparing the metadata of instructions: wherever the target's runs, the source's must promise as much."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import combinations

from llfp.ir.analysis.type_aliasing import Tag
from llfp.ir.model import Instruction
from llfp.kernel.contracts.headers import at_line
from llfp.kernel.contracts.places import PADDING, PARALLEL, Cover, Fact, Place, Places
from llfp.kernel.contracts.runs import Level, Requirement, Runs
from llfp.kernel.contracts.scopes import scope_claims
from llfp.semantics.state.blocks import is_constant, locals_in
from llfp.semantics.state.records import Step
from llfp.terms.bits import any_, implies
from llfp.terms.term import FALSE, TRUE, Term

_SAY_NOTHING_OF_CONSTANTS = ("tbaa", "invariant.load")


def _implies(ours: Fact, theirs: Fact) -> bool:
    (kind, own), (other_kind, other) = ours, theirs
    if isinstance(own, Tag) and isinstance(other, Tag):
        return own.implies(other)
    if isinstance(own, frozenset) and isinstance(other, frozenset):
        return own <= other
    return kind == other_kind and own == other


def _reason(kind: str, instruction: Instruction) -> str:
    place = f"a `{instruction.opcode}`{at_line(instruction.span)}"
    return f"the target's `!{kind}` on {place} promises what the source may not promise there"


def tags_of(place: Place) -> list[Tag]:
    return [each for _, each in place.facts if isinstance(each, Tag)]


def _may_clash(places: list[Place]) -> bool:
    """Whether the TBAA tags of these accesses to one local may cause undefined behaviour in any iteration."""
    by_tag = defaultdict(list)
    for place in places:
        for tag in tags_of(place):
            by_tag[tag].append(place)
    return any(tag.is_constant or len(tag.path) <= 1 for tag in by_tag) or any(
        None in (a.offset.value, b.offset.value) or a.shares_bytes(b) is not FALSE
        for one, other in combinations(by_tag, 2)
        if one.is_apart_from(other)
        for a in by_tag[one]
        for b in by_tag[other]
    )


def _harmless_locals(runs: Runs) -> set[tuple[int, Instruction]]:
    """The accesses to locals that do not escape and whose tags are compatible, by step and instruction."""
    by_local = defaultdict(list)
    for place in Places(runs.target).all:
        for block in () if place.call else locals_in(place.block):
            by_local[block].append(place)
    private = (each for block, each in by_local.items() if block not in runs.target.memory.shared_numbers)
    return {
        (place.step, place.instruction)
        for each in private
        if not _may_clash(each)
        for place in each
        if place.block.value is not None
    }


def _moves_the_same(runs: Runs, theirs: Place, ours: Place) -> bool:
    """Whether two accesses load or store the same value, by simplification alone."""
    steps = runs.source.trace.steps[ours.step], runs.target.trace.steps[theirs.step]
    return runs.are_alike(*(each.lanes or each.operands[0] for each in steps)) is TRUE


def _keeps_unchanged(runs: Runs, place: Place, target: Places, cover: Cover) -> Term:
    """That the target writes the bytes of an invariant load only where the source does, and with no other values."""
    stores, holds = [each for each in target.all if each.writes and not each.call], TRUE
    for store in (each for each in stores if each is not place and each.shares_bytes(place) is not FALSE):
        if store.block is place.block and store.offset is place.offset:
            holds &= ~(place.guard & store.guard)
        # Only the last value at an address is compared with the source's.
        later = (each for each in stores if each.step > store.step and each.block is store.block)
        is_last = all(store.overlaps(each) is FALSE for each in later)
        holds &= ~place.overlaps(store) | cover.holds(store, bool if is_last else partial(_moves_the_same, runs, store))
    return holds


def _may_be_padding(place: Place, source: Places, target: Places) -> Term:
    """The model copies padding. So the source must leave the same bytes unspecified, and nothing may then use them."""

    def later(places: Places, copy: Place, writes: bool) -> Iterator[Place]:
        accesses = (each for each in places.all if each.step > copy.step and each.writes is writes and not each.call)
        # A copy is there both as a whole and in parts.
        parted = {each.step for each in places.all if PADDING in each.facts}
        return (each for each in accesses if PADDING not in each.facts and (each.is_part or each.step not in parted))

    def calls_before(places: Places, copy: Place) -> int:
        return sum(each.step < copy.step for each in places.all if each.call and not each.is_part)

    def is_repeated(places: Places, copy: Place) -> bool:
        return any(each.marks[0] <= copy.step < each.marks[-1] for each in places.run.cuts)

    copies = (
        each.guard & ~any_(each.overlaps(store) for store in later(source, each, writes=True))
        for each in source.all
        if PADDING in each.facts and each.writes and calls_before(source, each) == calls_before(target, place)
        if (each.block, each.offset, each.size) == (place.block, place.offset, place.size)
        and not is_repeated(source, each)
    )
    is_read = any_(place.overlaps(each) for each in later(target, place, writes=False))
    return FALSE if is_repeated(target, place) else implies(place.guard, any_(copies)) & ~is_read


def _of_places(runs: Runs, source: Places, target: Places, cover: Cover) -> Iterator[Requirement]:
    harmless = _harmless_locals(runs)
    for place in target.all:
        is_local = not place.call and bool(locals_in(place.block)) and (place.step, place.instruction) in harmless
        is_fixed = not (place.call or place.writes) and is_constant(place.block) is TRUE
        for fact in place.facts:
            kind, contents = fact
            if (is_local and kind == "tbaa") or (is_fixed and kind in _SAY_NOTHING_OF_CONSTANTS):
                continue

            def justifies(other: Place, fact: Fact = fact, place: Place = place) -> bool:
                if fact[0] == "invariant.load" and other.instruction.opcode != "load":
                    is_alike = other.instruction.callee_name == place.instruction.callee_name
                    return is_alike and other.instruction.opcode == place.instruction.opcode and fact in other.facts
                return any(_implies(each, fact) for each in other.facts)

            if fact is PADDING:
                holds = _may_be_padding(place, source, target) if place.writes else TRUE
            else:
                holds = cover.holds(place, justifies, plainly=kind == PARALLEL)
            is_invariant = kind == "invariant.load" or (
                isinstance(contents, Tag) and contents.path and contents.is_constant
            )
            if is_invariant and not place.call:
                holds &= _keeps_unchanged(runs, place, target, cover)
            yield Requirement(holds, _reason(kind, place.instruction))


def _marked_steps(places: Places) -> list[tuple[Step, list[Fact]]]:
    """The steps that have metadata to compare, other than accesses and calls."""
    trace = places.run.trace
    facts = {
        each: found
        for function in trace.functions_run
        for each in function.instructions()
        if each.metadata and not each.call and each.opcode not in ("load", "store", "atomicrmw", "cmpxchg")
        if (found := places.facts_of(Level(each, function, None), bool))
    }
    steps = (*trace.steps, *trace.marked_branches) if facts else ()
    return [(step, facts[step.instruction]) for step in steps if step.instruction in facts]


def _of_steps(runs: Runs, source: Places, target: Places) -> Iterator[Requirement]:
    theirs = _marked_steps(target)
    ours = _marked_steps(source) if theirs else []
    for step, facts in theirs:
        for fact in facts:
            alike = (each for each, own in ours if each.instruction.opcode == step.instruction.opcode and fact in own)
            is_met = any_(each.path & runs.are_alike(each.lanes, step.lanes) for each in alike)
            yield Requirement(implies(step.path, is_met), _reason(fact[0], step.instruction))


def metadata_claims(runs: Runs) -> Iterator[Requirement]:
    source, target = Places(runs.source), Places(runs.target, runs.as_in_source)
    cover = Cover(runs, source.all)
    yield from _of_places(runs, source, target, cover)
    yield from scope_claims(source, target, cover, bool(runs.sides.induction.target))
    yield from _of_steps(runs, source, target)
