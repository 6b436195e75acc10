"""Why the sides may differ in the model and not in a program, so that no counterexample would count."""

from collections.abc import Iterator
from itertools import chain

from llfp.check.explain.whole_module import module_doubts
from llfp.ir import display_name
from llfp.ir.analysis.addresses import Addresses
from llfp.ir.analysis.callgraph import call_sites
from llfp.ir.analysis.mentions import module_uses
from llfp.ir.analysis.uses import used_names
from llfp.ir.catalogue.effects import READS, VISIBLE_ACCESSES, WRITES, Effect, ruled_out_at
from llfp.ir.catalogue.headers import LOCAL_LINKAGES
from llfp.ir.model import Attributes, Function, Local, Parameter
from llfp.ir.transform.extraction import standalone
from llfp.ir.types import VOID, PointerType, StructType, scalar_of
from llfp.kernel.contracts.comparison import Contracts
from llfp.kernel.contracts.runs import argument_attributes
from llfp.kernel.contracts.unchecked import can_happen
from llfp.kernel.identity import is_unchanged
from llfp.kernel.sides import Sides
from llfp.semantics.behaviour import Behaviour
from llfp.semantics.library.recognition import is_known_to_llvm
from llfp.semantics.state.values import Pointer
from llfp.terms.bits import any_


def _changes_plain_callee(sides: Sides) -> bool:
    """Whether strict code runs a changed function that is not strict, and so may raise what it likes."""
    ours = {each.name: each for each in sides.source.trace.functions_run}
    plain = (
        each for each in sides.target.trace.functions_run - {sides.goal.target} if "strictfp" not in each.attributes
    )
    return sides.world.strict and any(each.name in ours and not is_unchanged(ours[each.name], each) for each in plain)


def _lends_other_locals(sides: Sides) -> bool:
    """Whether their shared locals differ, or a callee may be given the other end of a copy, as by `memcpyopt`."""
    source, target = sides.source, sides.target
    sizes, lent = list[object](), list[object]()
    for side in (source, target):
        shared = side.memory.shared_numbers
        # Those of one size may be paired wrongly, unless they are made and first shown in the same order.
        orders = (
            [(side.memory.objects[each].size or 0, shared[each]) for each in order]
            for order in (shared, sorted(shared))
        )
        sizes.append([sorted(each, key=lambda local: local[0]) for each in orders])
        pointers = ((each.name, lane) for each in side.events for lane in each.values if isinstance(lane, Pointer))
        lent.append([(name, each.block, each.offset) for name, each in pointers if each.block.value in shared.values()])
    copies = (each for each in source.memory.accesses if each.instruction and each.instruction.call)
    is_copied = any(each.pointer.block.value in source.memory.shared_numbers for each in copies)
    return sizes[0] != sizes[1] or (is_copied and lent[0] != lent[1])


def _need_of(function: Function, parameter: Parameter) -> tuple[bool, bool]:
    """Whether it is used, and read through. A pass may put a constant in its place, or what it points to."""
    is_read = any(each.kind == "reads" for each in Addresses(function).uses(f"%{parameter.name}"))
    return parameter.name in used_names(function), is_read


def _is_called_narrowly(function: Function) -> bool:
    """Whether the calls in its module all give some parameter a constant, or all leave its result unused."""
    module = function.module
    if {kind for kind, _ in module_uses(module, function.name)} != {"calls"}:
        return False
    callers = (each for each in map(module.peek, module.definition_names()) if function.name in each.text)
    calls = [each for each in call_sites(callers).get(function.name, []) if each[0].name != function.name]
    columns = zip(*(call.operands for _, call in calls), strict=False)
    is_unused = function.return_type != VOID and not any(call.name in used_names(caller) for caller, call in calls)
    return bool(calls) and (is_unused or any(Local not in map(type, each) for each in columns))


def _may_know_its_callers(sides: Sides) -> bool:
    """Whether an internal function has gained a promise from its callers, or lost its body, result or an argument."""
    source, target = sides.goal.source, sides.goal.target
    if source.linkage not in LOCAL_LINKAGES:
        return False
    if "norecurse" in target.attributes.keys() - source.attributes.keys() and sides.target.trace.unknown_calls:
        return True
    if all(each.opcode == "unreachable" for each in target.instructions()):
        return True
    results = [each.operands[0] for each in target.instructions() if each.opcode == "ret" and each.operands]
    is_dropped = bool(results) and all(getattr(each, "word", "") in ("poison", "undef") for each in results)
    pairs = list(zip(source.parameters, target.parameters, strict=True))
    if is_dropped or any(not theirs.attributes.items() <= ours.attributes.items() for ours, theirs in pairs):
        return True
    is_lost = any(_need_of(source, ours) > _need_of(target, theirs) for ours, theirs in pairs)
    is_lost |= any(isinstance(each.type, StructType) for each in source.parameters)  # perhaps a field of it
    return (is_lost and bool(module_uses(source.module, source.name))) or _is_called_narrowly(source)


def is_library(sides: Sides, name: str) -> bool:
    """Whether LLVM may know more of a function than the source declares. Only then would it change a declaration."""
    ours, theirs = (side.trace.function.module.functions.get(name) for side in (sides.source, sides.target))
    if is_known_to_llvm(name, sides.source.trace.functions_run, sides.target.trace.functions_run):
        return True
    return bool(ours and theirs and not theirs.is_definition and _promises(ours) != _promises(theirs))


def _promises(function: Function) -> list[Attributes]:
    return [function.attributes, function.return_attributes, *(each.attributes for each in function.parameters)]


def _renamed_symbol(source: Function, target: Function) -> str | None:
    """An alias of something that a side reaches, if the other module gives that name to something else.

    The model pairs symbols by name, so it would take one object for two."""
    ours, theirs = source.module, target.module
    moved = [
        (alias, name)
        for one, other in ((ours, theirs), (theirs, ours))
        for alias, name in one.aliases.items()
        if other.aliases.get(alias) != name and (alias in other.functions or f"@{alias}" in other.names_in_text)
    ]
    if not moved:
        return None
    reached = standalone([source]) + standalone([target])
    return next((each[0] for each in moved if any(f"@{name}" in reached for name in each)), None)


def _only_writes(side: Behaviour) -> bool:
    """Whether it makes a call that shows by nothing but the memory that it writes."""
    ends = {Effect.UNWINDS, Effect.NEVER_RETURNS}
    for call in side.trace.calls:
        assert call.instruction.call
        excluded = ruled_out_at(call.instruction.call, call.callee)
        writes = WRITES - excluded
        # One that reads nothing ends as the same call did before.
        if call.events and writes and writes <= VISIBLE_ACCESSES and (excluded >= ends or excluded >= READS):
            return True
    return False


def _unobservable_differences(sides: Sides) -> list[str]:
    """Why the events may differ where no program could tell."""
    source, target = sides.source, sides.target
    ours, theirs = (
        [(each.name, *(lane.terms()[1] for lane in each.values)) for each in side.events[:-1]]
        for side in (source, target)
    )
    is_alone = len(ours) + len(theirs) == 1 and not any(each.writes for each in source.memory.accesses)
    is_alone &= not any(source.memory.outermost.parameters_with("dead_on_return", "dead_on_unwind"))
    is_moved = len(ours) != len(theirs) or (ours != theirs and set(ours) == set(theirs))
    if not (_only_writes(source) or _only_writes(target)):
        return []
    if not is_moved and (source.memory.shared_numbers or any(each.writes for each in source.memory.accesses)):
        # It may be dead on some paths only.
        paired = zip(source.events[:-1], target.events[:-1], strict=True)
        is_moved = can_happen(any_(a.guard & ~b.guard for a, b in paired), sides)
    if is_moved and not is_alone:
        return ["a call that only writes memory may be dead, or commute with another"]
    return []


def _speculated_effects(sides: Sides) -> list[str]:
    """`speculatable` rules out undefined behaviour and all effects, and LLVM needs nothing else to move a call."""
    return [
        f"the model gives effects to {display_name(call.callee.name)}, which is speculatable"
        for side in (sides.source, sides.target)
        for call in side.trace.calls
        if call.callee and "speculatable" in call.callee.attributes
        if call.events or any(each.step in call.steps for each in side.undefined)
    ][:1]


def _returned_pointers(side: Behaviour) -> int:
    """How many unknown calls are known to return a pointer that they are given."""
    calls = (each for each in side.trace.calls if not (each.is_known or each.steps))
    return sum(
        any("returned" in marks for marks in argument_attributes(each))
        for each in calls
        if isinstance(scalar_of(each.instruction.type), PointerType)
    )


def _misread_callees(sides: Sides) -> Iterator[str]:
    """Where an attribute of one side makes the model take one callee for two."""
    if _returned_pointers(sides.source) > _returned_pointers(sides.target):
        yield "only the source knows that a callee returns its argument"
    gained = sides.goal.target.attributes.keys() - sides.goal.source.attributes.keys()
    if "null_pointer_is_valid" in gained and sides.target.trace.unknown_calls:
        yield "only the target lets a callee dereference null"


def _defined_library_functions(sides: Sides) -> Iterator[str]:
    ours = sides.source.trace.functions_run
    for callee in sorted(ours - {sides.goal.source}, key=lambda each: each.name):
        is_helper = callee.linkage in LOCAL_LINKAGES and callee.name.startswith("_")
        if not is_helper and is_known_to_llvm(callee.name, ours):
            yield f"LLVM may take {display_name(callee.name)} for the library's, although the module defines it"


def refutation_gaps(sides: Sides) -> list[str]:
    from llfp.check.explain.understood import not_understood  # a proof needs none of it

    source, target, contracts = sides.source, sides.target, Contracts(sides)
    gaps = sorted(source.refutation_gaps | target.refutation_gaps | source.omissions)
    gaps += chain(not_understood(contracts.source), not_understood(contracts.target))
    for name in sorted(source.trace.unknown_callees ^ target.trace.unknown_callees):
        if is_library(sides, name):
            gaps.append(f"the library function {display_name(name)} is not modelled")
    for name in sorted({name for name, *_ in target.trace.callee_promises - source.trace.callee_promises}):
        if is_library(sides, name):
            gaps.append(f"the target promises more of {display_name(name)}, which LLVM may know to hold")
    if _lends_other_locals(sides):
        gaps.append("their locals do not correspond")
    if _changes_plain_callee(sides):
        gaps.append("a callee that is not strictfp has changed, and promises nothing about its flags")
    if _may_know_its_callers(sides):
        gaps.append("the function is internal, and the target may rely on how it is called")
    if alias := _renamed_symbol(source.trace.function, target.trace.function):
        gaps.append(f"{display_name(alias)} is another name of one symbol in only one of the modules")
    gaps += [*_speculated_effects(sides), *_misread_callees(sides), *_defined_library_functions(sides)]
    return gaps + _unobservable_differences(sides) + module_doubts(contracts)
