"""Where the model of a pair falls short of its IR, so that a proof or a counterexample would not count."""

from llfp.check.approximations import speculated_effects, unchecked_promises, unobservable_differences
from llfp.check.explain.whole_module import module_doubts
from llfp.ir import display_name
from llfp.ir.analysis.addresses import Addresses
from llfp.ir.analysis.mentions import module_uses
from llfp.ir.analysis.uses import used_names
from llfp.ir.model import Attributes, Function, Parameter
from llfp.ir.transform.extraction import standalone
from llfp.kernel.contracts.comparison import Contracts, objection
from llfp.kernel.identity import is_unchanged
from llfp.kernel.sides import Sides
from llfp.semantics.library.recognition import is_known_to_llvm
from llfp.semantics.machine import RESUME, Machine

_ALLOCATES = frozenset({"allockind", "allocsize"})


def _mixed_strictness(sides: Sides) -> list[str]:
    """The environment is followed only if the function under check is strict."""
    for side in () if sides.world.strict else (sides.source, sides.target):
        if (side.reads_flags or side.unknown_calls) and any(
            "strictfp" in each.attributes for each in side.functions_run - {side.function}
        ):
            return ["a function that is not strictfp runs one that is"]
    return []


def _changes_plain_callee(sides: Sides) -> bool:
    """Whether strict code runs a changed function that is not strict, and so may raise what it likes."""
    ours = {each.name: each for each in sides.source.functions_run}
    plain = (each for each in sides.target.functions_run - {sides.target.function} if "strictfp" not in each.attributes)
    return sides.world.strict and any(each.name in ours and not is_unchanged(ours[each.name], each) for each in plain)


def proof_gaps(sides: Sides) -> list[str]:
    source, target = sides.source, sides.target
    gaps = sorted(source.proof_gaps | target.proof_gaps) + _mixed_strictness(sides)
    gaps += unchecked_promises(sides)
    return [found, *gaps] if (found := objection(sides)) else gaps


def _resumes(side: Machine) -> bool:
    return any(event.name == RESUME for event in side.events)


def _need_of(function: Function, parameter: Parameter) -> tuple[bool, bool]:
    """Whether it is used, and read through. A pass may put a constant in its place, or what it points to."""
    is_read = any(each.kind == "reads" for each in Addresses(function).uses(f"%{parameter.name}"))
    return parameter.name in used_names(function), is_read


def _may_know_its_callers(sides: Sides) -> bool:
    """Whether an internal function has gained a promise about an argument, or has lost its result or an argument."""
    source, target = sides.source.function, sides.target.function
    if source.linkage not in ("internal", "private"):
        return False
    results = [each.operands[0] for each in target.instructions() if each.opcode == "ret" and each.operands]
    is_dropped = bool(results) and all(getattr(each, "word", "") in ("poison", "undef") for each in results)
    pairs = list(zip(source.parameters, target.parameters, strict=True))
    if is_dropped or any(not theirs.attributes.items() <= ours.attributes.items() for ours, theirs in pairs):
        return True
    is_lost = any(_need_of(source, ours) > _need_of(target, theirs) for ours, theirs in pairs)
    return is_lost and bool(module_uses(source.module, source.name))


def is_library(sides: Sides, name: str) -> bool:
    """Whether LLVM may know more of a function than the source declares. Only then would it change a declaration."""
    ours, theirs = (side.function.module.functions.get(name) for side in (sides.source, sides.target))
    if is_known_to_llvm(name, sides.source.functions_run, sides.target.functions_run):
        return True
    if any(each and _ALLOCATES & each.attributes.keys() for each in (ours, theirs)):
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


def refutation_gaps(sides: Sides) -> list[str]:
    source, target = sides.source, sides.target
    gaps = sorted(source.refutation_gaps | target.refutation_gaps) + _mixed_strictness(sides)
    for name in sorted(source.unknown_callees ^ target.unknown_callees):
        if is_library(sides, name):
            gaps.append(f"the library function {display_name(name)} is not modelled")
    for name in sorted({name for name, *_ in target.callee_promises - source.callee_promises}):
        if is_library(sides, name):
            gaps.append(f"the target promises more of {display_name(name)}, which LLVM may know to hold")
    if len(source.memory.shared_numbers) != len(target.memory.shared_numbers):
        gaps.append("their locals do not correspond")
    if _changes_plain_callee(sides):
        gaps.append("a callee that is not strictfp has changed, and promises nothing about its flags")
    if _may_know_its_callers(sides):
        gaps.append("the function is internal, and the target may rely on how it is called")
    if alias := _renamed_symbol(source.function, target.function):
        gaps.append(f"{display_name(alias)} is another name of one symbol in only one of the modules")
    if _resumes(source) != _resumes(target):
        gaps.append("an exception that is caught and thrown again is taken for a new one")
    gaps += speculated_effects(sides)
    return gaps + unobservable_differences(sides) + module_doubts(Contracts(sides))
