"""Where the model of a pair falls short of its IR, so that a proof or a counterexample would not count."""

from itertools import combinations

from llfp.check.sides import Sides
from llfp.semantics.attributes import ABOUT_ALIASING, unmodelled_promises
from llfp.semantics.libc import is_known_to_llvm
from llfp.semantics.machine import RESUME, Machine
from llfp.semantics.values import Pointer
from llfp.terms.bits import all_, eq, equals
from llfp.terms.term import Term

_OF_NO_USE_TO_A_BODY = frozenset({"speculatable", "nocreateundeforpoison", "byval"})


def _adds_noalias(sides: Sides) -> bool:
    pairs = zip(sides.source.function.parameters, sides.target.function.parameters, strict=True)
    return any("noalias" in theirs.attributes and "noalias" not in ours.attributes for ours, theirs in pairs)


def _has_fpmath(side: Machine) -> bool:
    return any("fpmath" in each.metadata for each in side.function.instructions())


def proof_gaps(sides: Sides) -> list[str]:
    source, target = sides.source, sides.target
    gaps = sorted(source.proof_gaps | target.proof_gaps)
    if (target.unknown_callees or target.choices_before_loop) and _adds_noalias(sides):
        gaps.append("the target adds `noalias`, which is not checked across calls or turns of a loop")
    if _has_fpmath(target) and not _has_fpmath(source):
        gaps.append("the target adds `!fpmath`, whose error is not modelled")
    if gained := unmodelled_promises(target.function):
        gained -= unmodelled_promises(source.function)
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


def refutation_gaps(sides: Sides) -> list[str]:
    source, target = sides.source, sides.target
    gaps = sorted(source.refutation_gaps | target.refutation_gaps)
    for name in sorted(source.unknown_callees ^ target.unknown_callees):
        if is_known_to_llvm(name):
            gaps.append(f"the library function @{name} is not modelled")
    for name, _, attribute, _ in sorted(target.library_promises - source.library_promises):
        gaps.append(f"LLVM may know that `{attribute}` holds for @{name}")
    if len(source.memory.shared_numbers) != len(target.memory.shared_numbers):
        gaps.append("their locals do not correspond")
    if _may_know_its_callers(sides):
        gaps.append("the function is internal, and the target may rely on how it is called")
    if _resumes(source) != _resumes(target):
        gaps.append("an exception that is caught and thrown again is taken for a new one")
    if source.memory.history or target.memory.history:
        harmless = ABOUT_ALIASING | _OF_NO_USE_TO_A_BODY | (set() if source.unknown_callees else {"dead_on_unwind"})
        ignored = sorted(each for each in unmodelled_promises(source.function) if each[0] not in harmless)
        gaps += [f"the source's `{name}` on {what} is not modelled" for name, what in ignored]
    return gaps


def apart(sides: Sides) -> Term | None:
    """That no two pointer arguments or globals are the same object, if the source makes promises about aliasing."""
    promised = (name for name, _ in unmodelled_promises(sides.source.function))
    if not sides.source.memory.history or ABOUT_ALIASING.isdisjoint(promised):
        return None
    blocks = [lane.block for lanes in sides.world.arguments() for lane in lanes if isinstance(lane, Pointer)]
    distinct = [~eq(a, b) for a, b in combinations(blocks, 2)]
    return all_([*distinct, *(~equals(block, number) for block in blocks for number in sides.world.blocks.values())])
