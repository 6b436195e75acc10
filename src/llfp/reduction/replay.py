"""Refuting an edited pair with the values of the last counterexample, which spares the search for another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from llfp import clock
from llfp.check.api import judge
from llfp.check.result import Counterexample, Result
from llfp.display import Shown
from llfp.engines.exact import Model
from llfp.ir.model import Function
from llfp.kernel.options import Options
from llfp.kernel.proof import Proof
from llfp.kernel.sides import Goal
from llfp.semantics.state.values import Lane, Pointer
from llfp.solver.ladder import Ladder, UndecidedError
from llfp.terms.rewriting import substitute
from llfp.terms.term import Term, constant, forget, variables

ShownLanes = tuple[Shown, ...]


def values_by_side(example: Counterexample) -> list[dict[str, ShownLanes]]:
    """The first value that each name had in the source, and in the target."""
    return [
        {each.name[1:]: each.lanes for each in reversed((*example.inputs, *trace.steps)) if each.name}
        for trace in (example.source, example.target)
    ]


def bits_of(shown: Shown) -> int | None:
    """None for poison and for a pointer."""
    return int(shown.bits, 16) if shown.bits else {"false": 0, "true": 1}.get(shown.text)


def replay(source: Function, target: Function, arguments: Sequence[ShownLanes], options: Options) -> Proof | Result:
    """The verdict of a check that looks for a counterexample only where the arguments have these values.

    An argument with no lanes is left free, as are pointers, memory and the environment. The values only steer the
    search, so `incorrect` means what it always does.
    """
    forget()
    goal = Goal(source, target, options)
    inputs = zip(goal.world().arguments(), arguments, strict=True)
    given = dict(each for lanes, shown in inputs for pair in zip(lanes, shown, strict=False) for each in _bound(*pair))
    return judge(goal, _Narrowed(clock.now() + options.timeout, given=given))


def _bound(lane: Lane, shown: Shown) -> Iterator[tuple[Term, int]]:
    bits = bits_of(shown)
    for unknown in variables(lane.terms()):
        if unknown is lane.poison:
            yield unknown, shown.text == "poison"
        elif bits is not None and not isinstance(lane, Pointer):
            f = unknown.data.format
            yield unknown, f.from_stored(bits) if f and unknown.sort != f.stored_width else bits


@dataclass
class _Narrowed(Ladder):
    given: dict[Term, int] = field(default_factory=dict)

    def satisfy(self, formula: Term, splits: int = 3, regroups: int = 2) -> Model | None:
        fixed = {each: self.given[each] for each in variables([formula]) if each in self.given}
        residue = substitute(formula, {each: constant(each.sort, value) for each, value in fixed.items()})
        if model := super().satisfy(residue, splits, regroups):
            model.values.update(fixed)
        elif fixed:
            raise UndecidedError("the last counterexample no longer refutes it")
        return model
