"""The inputs on which the model may find a fault that the IR does not have."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cache

from llfp.check.explain.conditions import is_library
from llfp.engines.exact import Model
from llfp.ir import display_name
from llfp.ir.analysis.uses import used_names
from llfp.ir.model import Instruction
from llfp.kernel.obligations import Obligation, refines
from llfp.kernel.sides import Sides
from llfp.semantics.library.heap import RELEASE
from llfp.semantics.state.records import RETURN
from llfp.semantics.state.values import Float, Int, Lane, Pointer
from llfp.solver.ladder import Ladder
from llfp.solver.search import Search
from llfp.terms.bits import all_, any_
from llfp.terms.floats import is_zero
from llfp.terms.term import FALSE, TRUE, Term

_PRINTS_OR_READS = re.compile(r"f?(printf|puts|putc)|putchar|fflush|fwrite|strn?(len|cmp)|(mem|b)cmp")


def _of_library_calls(sides: Sides) -> Iterator[tuple[Term, Term, str]]:
    """Where each is made, and where it may decide even a float, since LLVM may know what it gives, writes or requires.

    Only one that prints or reads, is given proper values and has its result unused does not."""
    both = sides.source, sides.target
    ours, theirs = (Counter(each.name for each in side.trace.unknown_calls) for side in both)
    library = {name for name in ours | theirs if is_library(sides, name)}
    for side in both:
        arguments = defaultdict[Instruction, list[Lane]](list)
        for made in side.trace.calls:
            arguments[made.instruction] += (lane for lanes in made.arguments for lane in lanes)
        for call in (each for each in side.trace.unknown_calls if each.name in library):
            matters, is_used = TRUE, call.instruction.name in used_names(call.caller)
            is_plain = _PRINTS_OR_READS.fullmatch(call.name) or call.changes_memory is FALSE
            if is_plain and ours[call.name] == theirs[call.name] and not is_used:
                lanes = arguments[call.instruction]
                nulls = (each.is_null for each in lanes if isinstance(each, Pointer))
                matters = any_([call.changes_memory, *nulls, *(each.poison for each in lanes)])
            yield call.path, call.path & matters, f"the library function {display_name(call.name)} is not modelled"


def _frees_otherwise(sides: Sides) -> Term:
    """Where the sides free as often, but in another order or with other hints, which no program can tell."""
    names = [[each.name for each in side.events] for side in (sides.source, sides.target)]
    ours, theirs = ([e for e in side.events if e.name.startswith(RELEASE)] for side in (sides.source, sides.target))
    if not ours or Counter(names[0]) != Counter(names[1]):
        return FALSE
    if any(a != b and a.startswith(RELEASE) for a, b in zip(*names, strict=True)):
        return TRUE
    return any_(
        a.guard & ~all_(refines(*each)[0] for each in zip(a.values, b.values, strict=True))
        if len(a.values) == len(b.values)
        else a.guard
        for a, b in zip(ours, theirs, strict=True)
    )


def _is_about_floats(obligation: Obligation) -> bool:
    return isinstance(obligation.lanes[0], Float) if obligation.lanes else obligation.kind not in ("defined", "event")


def _doubt_on(obligation: Obligation, about: Callable[[object], Term]) -> Term:
    """The doubts that bear on it, besides the ones that bear on anything."""
    if obligation.kind == "race" and obligation.blame:
        return about(obligation.blame.instruction)
    kinds = ["errno"] if obligation.kind == "errno" else []
    kinds += [] if _is_about_floats(obligation) else ["all but floats"]
    kinds += ["integers"] if obligation.lanes and isinstance(obligation.lanes[0], Int) else []
    if obligation.kind == "memory" and obligation.events:
        kinds += ["memory"] if obligation.events[0].name == RETURN else ["memory", "memory before the return"]
    zeros = [is_zero(each.number) & ~each.poison for each in obligation.lanes or () if isinstance(each, Float)]
    return any_(map(about, kinds)) | (about("zeros") & all_(zeros) if zeros else FALSE)


class Doubts:
    def __init__(self, sides: Sides) -> None:
        from llfp.check.explain.assumed import Doubt, doubts_from_promises  # a proof needs none of it
        from llfp.check.explain.atomics import atomic_doubts

        self._sides = sides
        found = [Doubt(*each) for each in sides.source.doubts + sides.target.doubts] + doubts_from_promises(sides)
        found.append(Doubt(sides.target.choices.varies_by_itself(), "only where uses of one value see two NaNs"))
        found.append(Doubt(_frees_otherwise(sides), "only in how or when they free memory"))
        found += atomic_doubts(sides)
        for is_made, matters, reason in _of_library_calls(sides):
            found += Doubt(matters, reason), Doubt(is_made, reason, "all but floats")
        self._doubts = [each for each in found if each.condition is not FALSE]

    def __bool__(self) -> bool:
        return bool(self._doubts)

    def _about(self, kind: object) -> Term:
        return any_(each.condition for each in self._doubts if each.about == kind)

    def search(self, ladder: Ladder, excuse: Term = FALSE, owed: list[Obligation] | None = None) -> Search:
        """The search for a refutation that is beyond doubt, of all the obligations or the given ones."""
        about = cache(self._about)
        certain = [
            each._replace(applies=each.applies & ~_doubt_on(each, about))
            for each in (self._sides.obligations if owed is None else owed)
        ]
        return self._sides.search(ladder, certain, excuse | about("anything"))

    def about(self, model: Model) -> str:
        """Why a refutation is not beyond doubt."""
        doubts = sorted(self._doubts, key=lambda each: each.about != "anything")
        return next((each.reason for each in doubts if model.holds(each.condition)), doubts[0].reason)
