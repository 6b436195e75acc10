"""Calls whose control dependence must not change: `convergent`, `noduplicate`, `nomerge` and `returns_twice`."""

from collections.abc import Iterator
from itertools import combinations

from llfp.ir.analysis.uses import used_names
from llfp.kernel.contracts.headers import at_line, is_convergent
from llfp.kernel.contracts.runs import Requirement, Runs, SideRun, callee_of, described
from llfp.semantics.state.blocks import locals_in
from llfp.semantics.state.frames import is_tail_call
from llfp.semantics.state.records import Called
from llfp.terms.bits import any_, eq, implies
from llfp.terms.term import FALSE, TRUE, Term

_BINDING = ("convergent", "noduplicate", "nomerge", "returns_twice")


def _bonds(run: SideRun, call: Called) -> list[str]:
    """Those of these attributes that hold of it. A callee that is run may be inlined, so its own calls count."""
    assert call.instruction.call
    marks = {*call.instruction.call.attributes, *(call.callee.attributes if call.callee else ())}
    if is_convergent(call.function, call.instruction):
        marks.add("convergent")
    if call.is_known or marks.isdisjoint(_BINDING):
        return []
    if call.instruction.callee_name and not is_convergent(call.function, call.instruction):
        marks.discard("convergent")
    return [each for each in _BINDING if each in marks and (run.is_unknown(call) or each == "noduplicate")]


def _together(runs: Runs, ours: Called, theirs: Called) -> Term:
    """That two calls have one path condition. A call that is not an event must also keep its loop depth."""
    source, target = runs.source, runs.target
    if target.position(theirs) is None and source.depth(source.stack_of(ours)) != target.depth(target.stack_of(theirs)):
        return FALSE
    return eq(ours.path, theirs.path) & implies(theirs.path, runs.stands_for(ours, theirs))


def _reason(run: SideRun, call: Called, fault: str) -> str:
    return f"{described(call)}{at_line(call.instruction.span)} is `{_bonds(run, call)[0]}`, and {fault}"


def _partners(runs: Runs, ours: list[Called], theirs: list[Called]) -> Iterator[Requirement]:
    """Each call needs one partner for all inputs: one with the same path condition, or else the next in order."""
    source, taken = runs.source, set[int]()
    bound = [(number, each) for number, each in enumerate(ours) if _bonds(source, each)]
    for number, call in bound:
        reason = _reason(source, call, "the target makes it on other paths")
        alike = (n for n, each in enumerate(theirs) if each.path is call.path)
        if plain := {n for n in alike if _together(runs, call, theirs[n]) is TRUE}:
            taken |= plain
        elif len(ours) == len(theirs):
            taken.add(number)
            yield Requirement(_together(runs, call, theirs[number]), reason)
        elif source.position(call) is not None or call.instruction.name in used_names(call.function):
            yield Requirement(~call.path, reason)
    if len(bound) == len(ours):
        yield from (Requirement(~each.path, reason) for number, each in enumerate(theirs) if number not in taken)


def _taken_for_one(source: SideRun, calls: list[Called]) -> Iterator[Requirement]:
    """The model merges calls that write nothing and have equal arguments, but other threads may take part in each."""
    pure = [each for each in calls if "convergent" in _bonds(source, each) and source.position(each) is None]
    for one, other in combinations(pure, 2):
        if one.path is not other.path and one.instruction is not other.instruction and one.arguments == other.arguments:
            yield Requirement(
                ~(one.path & other.path), _reason(source, one, "may differ from another with its arguments")
            )


def _tail_callees(run: SideRun, caller: str) -> set[str]:
    calls = (each for each in run.trace.calls if each.function.name == caller and not each.is_known)
    return {callee_of(each) for each in calls if each.instruction.call and is_tail_call(each.instruction.call)}


def _second_returns(runs: Runs) -> Iterator[Requirement]:
    """The model returns once. A second return needs its caller's frame, and sees the locals as changed since."""
    target, memory = runs.target, runs.target.memory
    for call in (each for each in target.trace.calls if "returns_twice" in _bonds(target, each)):
        callers = {each.function.name for each in runs.source.trace.calls if callee_of(each) == callee_of(call)}
        if call.function is not target.trace.function and call.function.name not in callers:
            yield Requirement(~call.path, _reason(target, call, "the target makes it in another function"))
        if not _tail_callees(target, call.function.name) <= _tail_callees(runs.source, call.function.name):
            yield Requirement(~call.path, _reason(target, call, "the target adds a tail call to its caller"))
        later = [
            each
            for each in memory.accesses[call.accesses.stop :]
            if any(block not in memory.shared_numbers for block in locals_in(each.pointer.block))
            and not (each.instruction and "volatile" in each.instruction.flags)
        ]
        is_changed = any_(a.guard & a.overlaps(b) for a, b in combinations(later, 2) if b.writes and not a.writes)
        yield Requirement(
            ~(call.path & is_changed), _reason(target, call, "a local may have changed when it returns again")
        )


def convergence_claims(runs: Runs) -> Iterator[Requirement]:
    source = runs.source
    for run in (source, runs.target) if runs.sides.unsteered else ():
        for call in (each for each in run.trace.calls if _bonds(run, each)):
            yield Requirement(FALSE, _reason(run, call, "one path does not show where else it is made"))
    yield from _second_returns(runs)
    for name, call in {callee_of(each): each for each in source.trace.calls if _bonds(source, each)}.items():
        ours, theirs = ([each for each in run.trace.calls if callee_of(each) == name] for run in (source, runs.target))
        before, after = (len({each.instruction for each in calls}) for calls in (ours, theirs))
        if after > before and any("noduplicate" in _bonds(source, each) for each in ours):
            yield Requirement(FALSE, f"the target duplicates {described(call)}, which is `noduplicate`")
        if source.is_unknown(call):
            yield from _partners(runs, ours, theirs)
            yield from _taken_for_one(source, ours)
