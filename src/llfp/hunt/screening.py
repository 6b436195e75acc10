"""A quick check of each function that opt changes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from llfp import clock
from llfp.check.api import decide_timed, judge
from llfp.check.result import Result, Verdict
from llfp.engines.exact import Model
from llfp.errors import InputError, UnsupportedError
from llfp.hunt.causes import Rewrite
from llfp.hunt.quarry import Outcome, Suspect, Tried
from llfp.ir.model import Function, Local
from llfp.ir.transform.extraction import standalone
from llfp.kernel.options import Options
from llfp.kernel.proof import Proof
from llfp.kernel.sides import Goal
from llfp.solver.abstraction import Abstraction
from llfp.solver.ladder import Ladder, UndecidedError
from llfp.solver.sampling import Sampler
from llfp.terms.term import Term, forget, walk
from llfp.workers.pool import Workload

_SAMPLES, _MOST_TERMS, _LEMMA_ROUNDS = 64, 56, 3
_SECONDS = 0.15


class _Brief(Ladder):
    """Its effort depends on the formula and not on the clock, so that a seed gives the same findings again."""

    def _climb(self, formula: Term, splits: int, regroups: int) -> Model | None:
        if self.thorough:  # A counterexample is being made simple.
            return super()._climb(formula, splits, regroups)
        sampler = Sampler(walk([formula]))
        if model := self._sample(sampler, _SAMPLES):
            return model
        if len(sampler.terms) <= _MOST_TERMS:
            abstraction = Abstraction(formula)
            for _ in range(_LEMMA_ROUNDS):
                if (model := self._solve(abstraction, _SECONDS / 2)) is None or model.holds(formula):
                    return model
                if not abstraction.refine(model):
                    break
        if model := self._sample(sampler, 2 * _SAMPLES):
            return model
        raise UndecidedError("no quick proof was found")


def screened(source: Function, target: Function, options: Options) -> Result | Verdict:
    """The result if it is incorrect, and otherwise only the verdict."""
    forget()
    goal, started = Goal(source, target, options), clock.now()
    found: Proof | Result | None = None
    if _signature(source) == _signature(target) and not goal.is_scalable:
        ladder = _Brief(started + _SECONDS, thorough=False)
        try:
            with clock.until(ladder.deadline):
                found = judge(goal, ladder)
        except UnsupportedError:
            return Verdict.UNSUPPORTED
        if found is None:
            return Verdict.UNKNOWN
    if found is None or (isinstance(found, Proof) and options.undef_inputs and _may_show_undef(source, target)):
        found = decide_timed(source, target, replace(options, timeout=_SECONDS))
    if isinstance(found, Proof):
        return Verdict.CORRECT
    return found if found.verdict is Verdict.INCORRECT else found.verdict


def _signature(function: Function) -> list[object]:
    return [function.return_type, *(each.type for each in function.parameters)]


def _may_show_undef(source: Function, target: Function) -> bool:
    """Whether the target reads a value twice, or has lost a `freeze`."""
    reads = [each for user in target.instructions() for each in user.operands if isinstance(each, Local)]
    return len(set(reads)) < len(reads) or any(each.opcode == "freeze" for each in source.instructions())


class Changes(Protocol):
    """The functions of a module that opt changed, as `plan` gives them."""

    pairs: Sequence[tuple[str, str] | InputError]

    def load(self) -> None: ...

    def functions(self, index: int) -> tuple[Function, Function]: ...


@dataclass
class Screening(Workload[list[Tried]]):
    """A batch after opt. Each item is a changed function, by its number, comparison and place there, or is settled."""

    comparisons: list[Changes]
    items: list[tuple[int, int, int] | Tried]
    options: Options

    def __len__(self) -> int:
        return len(self.items)

    def load(self) -> None:
        for each in self.comparisons:
            each.load()

    def work(self, index: int, checkpoint: Callable[[list[Tried]], None]) -> list[Tried]:
        if isinstance(item := self.items[index], Tried):
            return [item]
        number, comparison, place = item
        try:
            source, target = self.comparisons[comparison].functions(place)
            result = screened(source, target, self.options)
        except InputError:
            return self.lost(index, None, 0)
        if isinstance(result, Verdict):
            return [Tried(number, Outcome.RIGHT if result.is_right else Outcome.UNDECIDED)]
        suspect = Suspect(standalone([source]), str(result.kind), Rewrite.of(source, target))
        return [Tried(number, Outcome.WRONG, suspect)]

    def lost(self, index: int, failure: str | None, seconds: float) -> list[Tried]:
        return [Tried(self.items[index][0], Outcome.UNDECIDED)]
