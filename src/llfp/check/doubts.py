"""The inputs on which the model may find a fault that the IR does not have."""

from collections import Counter
from itertools import combinations

from llfp.check.gaps import is_library, promises_made
from llfp.check.obligations import Obligation
from llfp.check.prover.ladder import Ladder
from llfp.check.prover.search import Search
from llfp.check.sides import Sides
from llfp.engines.exact import Model
from llfp.ir import display_name
from llfp.ir.tidying import used_names
from llfp.ir.types import IntType
from llfp.semantics.attributes import ABOUT_ALIASING
from llfp.semantics.blocks import arms
from llfp.semantics.machine import UnknownEffects
from llfp.semantics.values import Float
from llfp.terms.bits import any_, eq
from llfp.terms.term import FALSE, Term


def _gives_a_used_integer(call: UnknownEffects) -> bool:
    """Such as a length, of which LLVM may know more."""
    return isinstance(call.instruction.type, IntType) and call.instruction.name in used_names(call.caller)


def _pointers_alias(sides: Sides) -> Term:
    """That two unrelated pointers are to the same object, if the source makes promises about aliasing."""
    promised = (name for name, _ in promises_made(sides.source))
    if not sides.source.memory.history or ABOUT_ALIASING.isdisjoint(promised):
        return FALSE
    blocks = sorted({arm for each in sides.source.memory.accessed for arm in arms(each)}, key=lambda each: each.order)
    return any_(eq(a, b) for a, b in combinations(blocks, 2))


def _is_about_floats(obligation: Obligation) -> bool:
    return isinstance(obligation.lanes[0], Float) if obligation.lanes else obligation.kind not in ("defined", "event")


class Doubts:
    def __init__(self, sides: Sides) -> None:
        self._sides = sides
        self._always = [
            *sides.source.doubts,
            *sides.target.doubts,
            (_pointers_alias(sides), "only where pointers alias, which the source's metadata may rule out"),
        ]
        self._unless_of_floats: list[tuple[Term, str]] = []
        """LLVM may know the size or the alignment of an allocation, but that decides no float."""
        ours, theirs = (Counter(each.name for each in side.unknown_calls) for side in (sides.source, sides.target))
        library = {name for name in ours | theirs if is_library(sides, name)}
        for call in sides.source.unknown_calls + sides.target.unknown_calls:
            if call.name in library:
                doubt = f"the library function {display_name(call.name)} is not modelled"
                may_decide_a_float = ours[call.name] != theirs[call.name] or _gives_a_used_integer(call)
                self._always.append((call.reach if may_decide_a_float else call.changes_memory, doubt))
                self._unless_of_floats.append((call.reach, doubt))

    def __bool__(self) -> bool:
        return any(condition is not FALSE for condition, _ in self._always + self._unless_of_floats)

    def search(self, ladder: Ladder, excuse: Term = FALSE) -> Search:
        """The search for a refutation that is beyond doubt."""
        plain = ~any_(condition for condition, _ in self._unless_of_floats)
        owed = [
            each if _is_about_floats(each) else each._replace(applies=each.applies & plain)
            for each in self._sides.obligations
        ]
        return self._sides.search(ladder, owed, any_([excuse, *(condition for condition, _ in self._always)]))

    def about(self, model: Model) -> str:
        """Why a refutation is not beyond doubt."""
        doubts = [each for each in self._always + self._unless_of_floats if each[0] is not FALSE]
        return next((doubt for condition, doubt in doubts if model.holds(condition)), doubts[0][1])
