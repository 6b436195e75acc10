"""Comparing the metadata of instructions: wherever the target's runs, the source's must promise as much."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

from llfp.ir.analysis.type_aliasing import Tag
from llfp.ir.model import Instruction
from llfp.kernel.contracts.headers import at_line
from llfp.kernel.contracts.places import PADDING, PARALLEL, Cover, Fact, Place, Places
from llfp.kernel.contracts.runs import Level, Requirement, Runs
from llfp.kernel.contracts.scopes import scope_claims
from llfp.semantics.state.blocks import is_constant, locals_in
from llfp.semantics.state.records import Step
from llfp.terms.bits import all_, any_, implies
from llfp.terms.term import FALSE, TRUE, Term

_TIED_TO_THE_POINTER = ("invariant.group", PARALLEL, "llvm.mem.parallel_loop_access")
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
    return any(tag.is_constant or len(tag.path) == 1 for tag in by_tag) or any(
        None in (a.offset.value, b.offset.value) or a.overlaps(b) is not FALSE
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


def _moves_the_same(runs: Runs, ours: Place, theirs: Place) -> bool:
    """Whether two accesses load or store the same value, by simplification alone."""
    if ours.call or theirs.call:
        return True
    steps = runs.source.trace.steps[ours.step], runs.target.trace.steps[theirs.step]
    return runs.are_alike(*(each.lanes or each.operands[0] for each in steps)) is TRUE


def _stores_at(place: Place, places: list[Place]) -> Iterator[Place]:
    """Those that are plainly to the same address."""
    return (each for each in places if each.writes and each.block is place.block and each.offset is place.offset)


def _of_places(runs: Runs, target: Places, cover: Cover) -> Iterator[Requirement]:
    harmless, padding = _harmless_locals(runs), defaultdict[tuple[int, bool], list[Term]](list)
    for place in target.all:
        is_local = not place.call and bool(locals_in(place.block)) and (place.step, place.instruction) in harmless
        is_fixed = not (place.call or place.writes) and is_constant(place.block) is TRUE
        for fact in place.facts:
            if (is_local and fact[0] == "tbaa") or (is_fixed and fact[0] in _SAY_NOTHING_OF_CONSTANTS):
                continue

            def justifies(other: Place, fact: Fact = fact, place: Place = place) -> bool:
                if fact[0] in ("invariant.group", "captures") and not _moves_the_same(runs, other, place):
                    return False
                stores = _stores_at(other, cover.candidates(place)) if fact[0] == "captures" else ()
                if any(each.step > other.step and fact not in each.facts for each in stores):
                    return False
                return any(_implies(each, fact) for each in other.facts)

            holds = cover.holds(place, justifies, plainly=fact[0] in _TIED_TO_THE_POINTER)
            if fact[0] == "invariant.load" and not place.call:
                holds &= ~any_(place.guard & each.guard for each in _stores_at(place, target.all))
                stores = (each for each in target.all if each.writes and not each.call)
                holds &= all_(~place.overlaps(each) | cover.holds(each, bool) for each in stores)
            if fact is PADDING:
                padding[place.step, place.writes].append(holds)
            else:
                yield Requirement(holds, _reason(fact[0], place.instruction))
    # Bytes need not be copied if they are padding where they come from, or where they go.
    for step in sorted({step for step, _ in padding}):
        reads, writes = padding[step, False], padding[step, True]
        for each in zip(reads, writes, strict=True) if len(reads) == len(writes) else zip(reads + writes):
            yield Requirement(any_(each), _reason("tbaa.struct", runs.target.trace.steps[step].instruction))


def _marked_steps(places: Places) -> list[tuple[Step, list[Fact]]]:
    """The steps that have metadata to compare, other than loads, stores and calls."""
    trace = places.run.trace
    facts = {
        each: found
        for function in trace.functions_run
        for each in function.instructions()
        if each.metadata and not each.call and each.opcode not in ("load", "store")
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
    yield from _of_places(runs, target, cover)
    yield from scope_claims(source, target, cover, bool(runs.sides.induction.target))
    yield from _of_steps(runs, source, target)
