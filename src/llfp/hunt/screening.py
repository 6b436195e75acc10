"""A quick check of each function that opt changes."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from typing import Protocol

from llfp import clock, ir
from llfp.check.api import accepted, decide_timed, judge
from llfp.check.result import Result, Verdict
from llfp.engines.exact import Model
from llfp.engines.smt import solve
from llfp.errors import InputError, UnsupportedError
from llfp.hunt.causes import Rewrite, general_cause
from llfp.hunt.quarry import Outcome, Suspect, Tried, length_of
from llfp.ir.model import Function
from llfp.ir.transform.extraction import standalone
from llfp.kernel.licences.operations import has_rewrite_flags
from llfp.kernel.options import Options
from llfp.kernel.proof import Proof, with_harmless_undef
from llfp.kernel.sides import Goal
from llfp.solver.abstraction import Abstraction
from llfp.solver.ladder import Ladder, UndecidedError
from llfp.solver.sampling import Sampler
from llfp.tactics.trip_counts import has_loops
from llfp.terms.term import Term, forget, walk
from llfp.workers.pool import Workload

_SAMPLES, _MOST_TERMS, _MOST_QUERIES = 48, 40, 3
_SECONDS_FOR_A_PROOF, _SECONDS = 0.012, 0.25
"""Nearly all the counterexamples that the solver finds take it a third of the first."""


_SMALL = 15  # instructions
_Item = tuple[int, int, int] | Tried
"""A changed function, by its number, its comparison and its place there, or else one that is settled."""
_WRONG_PAIR = """
define half @src(half %x) {
  %y = fmul reassoc half %x, 3.0
  %z = fadd reassoc half %y, %x
  ret half %z
}
define half @tgt(half %x) {
  %z = fmul reassoc half %x, 5.0
  ret half %z
}"""


@dataclass
class _Brief(Ladder):
    """Every formula is sampled, whatever the time, so that a seed gives the same findings again.

    Other ladders take their deadlines from this one's, which is near until the sides are seen to differ.
    """

    limit: float = 0.0
    patience: int = 1
    queries: int = 0

    def remaining(self) -> float:
        return min(self.limit - clock.now(), max(super().remaining(), _SECONDS_FOR_A_PROOF / 4))

    def _climb(self, formula: Term, splits: int, regroups: int) -> Model | None:
        if self.thorough:  # A counterexample is being made simple.
            return super()._climb(formula, splits, regroups)
        sampler = Sampler(walk([formula]))
        if model := self._sample(sampler, _SAMPLES) or self._solved(formula, sampler):
            self.deadline = self.limit
        return model

    def _solved(self, formula: Term, sampler: Sampler) -> Model | None:
        if len(sampler.terms) <= _MOST_TERMS * self.patience:
            abstraction = Abstraction(formula)
            with suppress(TimeoutError):
                while self.queries < _MOST_QUERIES * self.patience**2:
                    self.queries += 1
                    model = solve(abstraction.query(), clock.now() + _SECONDS_FOR_A_PROOF * self.patience)
                    if model is None or model.holds(formula):
                        return model
                    if not abstraction.refine(model):
                        break
        if model := self._sample(sampler, 2 * _SAMPLES):
            return model
        raise UndecidedError("no quick proof was found")


def screened(source: Function, target: Function, options: Options, patience: int = 1) -> Result | Verdict:
    """The result if it is incorrect, and otherwise only the verdict."""
    forget()
    goal, started = Goal(source, target, options), clock.now()
    found: Proof | Result | None = None
    if _signature(source) == _signature(target) and "vscale" not in target.text:
        deadline, limit = (started + each * patience for each in (_seconds_for_others(source), _SECONDS))
        ladder = _Brief(deadline, thorough=False, limit=limit, patience=patience)
        try:
            with clock.until(ladder.limit):
                found = judge(goal, ladder)
        except UnsupportedError:
            return Verdict.UNSUPPORTED
        if found is None:
            return Verdict.UNKNOWN
    if isinstance(found, Proof):
        proof = with_harmless_undef(found) if options.undef_inputs else found
        found = accepted(proof) if proof.is_closed else None
    if found is None:
        found = decide_timed(source, target, replace(options, timeout=_SECONDS * patience))
    return found if found.verdict is Verdict.INCORRECT else found.verdict


def _seconds_for_others(source: Function) -> float:
    """For other ladders. Those of a small function only try to prove it under any libm, which shows no fault."""
    if has_loops(source) or length_of(source) > _SMALL:
        return _SECONDS
    return _SECONDS_FOR_A_PROOF if has_rewrite_flags(source) else 0.0


@cache
def warm_up(options: Options) -> None:
    """Load the engines, so that forked workers inherit them and no function's time is spent on that."""
    pair = ir.parse(_WRONG_PAIR).functions
    decide_timed(pair["src"], pair["tgt"], options)
    import_module("bitwuzla")


def _signature(function: Function) -> list[object]:
    return [function.return_type, *(each.type for each in function.parameters)]


class Changes(Protocol):
    """The functions of a module that opt changed, as `plan` gives them."""

    pairs: Sequence[tuple[str, str] | InputError]

    def load(self) -> None: ...

    def functions(self, index: int) -> tuple[Function, Function]: ...


@dataclass
class Screening(Workload[list[Tried]]):
    """A batch after opt. Functions go in shares, since a message for each would cost a quarter of its check."""

    comparisons: list[Changes]
    items: list[_Item]
    options: Options
    share: int

    def __len__(self) -> int:
        return -(-len(self.items) // self.share)

    def load(self) -> None:
        warm_up(self.options)
        for each in self.comparisons:
            each.load()

    def work(self, index: int, checkpoint: Callable[[list[Tried]], None]) -> list[Tried]:
        return list(map(self._tried, self._share(index)))

    def lost(self, index: int, failure: str | None, seconds: float) -> list[Tried]:
        return [each if isinstance(each, Tried) else Tried(each[0], Outcome.UNDECIDED) for each in self._share(index)]

    def _share(self, index: int) -> list[_Item]:
        return self.items[index * self.share : (index + 1) * self.share]

    def _tried(self, item: _Item) -> Tried:
        if isinstance(item, Tried):
            return item
        number, comparison, place = item
        try:
            source, target = self.comparisons[comparison].functions(place)
            result = screened(source, target, self.options)
        except MemoryError:
            raise
        except Exception:  # A fault in llfp must not cost the rest of the share.
            return Tried(number, Outcome.UNDECIDED)
        if isinstance(result, Verdict):
            return Tried(number, Outcome.RIGHT if result.is_right else Outcome.UNDECIDED)
        cause = general_cause(result, source, target)
        suspect = Suspect(standalone([source]), str(result.kind), Rewrite.of(source, target), general_cause=cause)
        return Tried(number, Outcome.WRONG, suspect)
