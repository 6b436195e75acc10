"""Where the model of a pair falls short of its IR, so that a proof or a counterexample would not count."""

from llfp.check.approximations import unchecked_promises
from llfp.check.identity import is_unchanged
from llfp.check.merging import standalone
from llfp.check.sides import Sides
from llfp.ir import display_name
from llfp.ir.layout import DataLayout
from llfp.ir.model import Attributes, Function
from llfp.ir.types import PointerType, scalar_of
from llfp.semantics.attributes import ABOUT_ALIASING, unmodelled_promises
from llfp.semantics.libc import is_known_to_llvm
from llfp.semantics.machine import RESUME, Machine

_OF_NO_USE_TO_A_BODY = frozenset({"speculatable", "nocreateundeforpoison", "byval"})
_ALLOCATES = frozenset({"allockind", "allocsize"})


def _has_fpmath(side: Machine) -> bool:
    return any("fpmath" in each.metadata for function in side.functions_run for each in function.instructions())


def promises_made(side: Machine) -> set[tuple[str, str]]:
    """Those that are not modelled. What a callee says of aliasing comes along if it is inlined."""
    callees = side.functions_run - {side.function}
    inherited = {each for callee in callees for each in unmodelled_promises(callee) if each[0] in ABOUT_ALIASING}
    return unmodelled_promises(side.function) | inherited


def _other_layout(sides: Sides) -> list[str]:
    """Both sides run under the source's layout."""
    functions = sides.source.functions_run | sides.target.functions_run
    ours, theirs = (side.function.module.data_layout for side in (sides.source, sides.target))
    if ours == theirs:
        return []
    types = (operand.type for each in functions for one in each.instructions() for operand in one.operands)
    matters = DataLayout(ours).big_endian != DataLayout(theirs).big_endian or any(
        isinstance(scalar_of(each), PointerType) for each in types
    )
    return ["the two modules have different data layouts"] if matters else []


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
    gaps = sorted(source.proof_gaps | target.proof_gaps) + _other_layout(sides) + _mixed_strictness(sides)
    gaps += unchecked_promises(sides)
    if target.handlers["catch"] < source.handlers["catch"] and target.handlers["cleanup"] > source.handlers["cleanup"]:
        gaps.append("a cleanup runs only if a caller catches the exception")
    if _has_fpmath(target) and not _has_fpmath(source):
        gaps.append("the target adds `!fpmath`, whose error is not modelled")
    if gained := promises_made(target):
        gained -= promises_made(source)
    return gaps + [f"the target adds `{name}` to {what}, which is not modelled" for name, what in sorted(gained)]


def _resumes(side: Machine) -> bool:
    return any(event.name == RESUME for event in side.events)


def _may_know_its_callers(sides: Sides) -> bool:
    """Whether an internal function has gained a promise about an argument, or has lost its result."""
    source, target = sides.source.function, sides.target.function
    if source.linkage not in ("internal", "private"):
        return False
    results = [each.operands[0] for each in target.instructions() if each.opcode == "ret" and each.operands]
    is_dropped = bool(results) and all(getattr(each, "word", "") in ("poison", "undef") for each in results)
    pairs = zip(source.parameters, target.parameters, strict=True)
    return is_dropped or any(not theirs.attributes.items() <= ours.attributes.items() for ours, theirs in pairs)


def is_library(sides: Sides, name: str) -> bool:
    """Whether LLVM may know more of a function than the source declares. Only then would it change a declaration."""
    ours, theirs = (side.function.module.functions.get(name) for side in (sides.source, sides.target))
    if is_known_to_llvm(name) or any(each and _ALLOCATES & each.attributes.keys() for each in (ours, theirs)):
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
    gaps = sorted(source.refutation_gaps | target.refutation_gaps) + _other_layout(sides) + _mixed_strictness(sides)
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
    if source.memory.history or target.memory.history:
        harmless = ABOUT_ALIASING | _OF_NO_USE_TO_A_BODY | (set() if source.unknown_callees else {"dead_on_unwind"})
        ignored = sorted(each for each in unmodelled_promises(source.function) if each[0] not in harmless)
        gaps += [f"the source's `{name}` on {what} is not modelled" for name, what in ignored]
    return gaps
