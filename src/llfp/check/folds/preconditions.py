"""A condition on the arguments under which a wrong pair is right.

It is a list of alternatives, each a conjunction of simple conditions. One is guessed so that it admits many right
samples and no wrong one. A check then proves it, or gives a further wrong sample. The whole is proved as it is shown.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations
from math import log
from typing import NamedTuple

from llfp import clock
from llfp.check.decide import decide, decide_with_proof
from llfp.check.folds.assumptions import assuming, with_conditions, without_induction
from llfp.check.folds.language import describe_classes
from llfp.check.folds.result import FoldResult
from llfp.check.folds.samples import Evidence, Literal, members
from llfp.check.result import Result, Verdict
from llfp.errors import InputError, UnsupportedError
from llfp.ieee.formats import ALL, mirrored
from llfp.ir.model import Function
from llfp.ir.transform.scalable import at_a_short_vscale
from llfp.kernel.options import Options
from llfp.kernel.sides import Goal
from llfp.solver.ladder import Ladder, UndecidedError

Conjunction = frozenset[int]
"""Places among the literals."""

_OTHER_LITERALS, _SEEDS, _UNDECIDED, _LEAST_GAIN = 3, 24, 2, 8
_SHARE_OF_A_CHECK = 0.1


class _Stage(NamedTuple):
    takes: Callable[[Literal], bool]
    alternatives: int
    checks: int
    is_basic: bool = True


# Most conditions ignore signs, and with fewer literals a guess is less often an accident of the samples.
_STAGES = (
    _Stage(lambda each: each.is_basic and each.excluded == mirrored(each.excluded), 5, 16),
    _Stage(lambda each: each.is_basic, 4, 12),
    _Stage(lambda each: True, 2, 12, is_basic=False),
)


class _Search:
    def __init__(self, source: Function, target: Function, options: Options) -> None:
        self._source, self._target, self._deadline = source, target, clock.now() + 0.9 * options.timeout
        self._options = replace(options, undef_inputs=False, poison_inputs=False, advice=False, unneeded_flags=False)
        ours, theirs = map(at_a_short_vscale, (source, target))
        self._evidence = Evidence(Goal(ours, theirs, self._options), Ladder.within(options.timeout / 3))
        self._proved: list[Conjunction] = []
        self._given_up: set[Conjunction] = set()

    def _admitted(self, conjunction: Iterable[int]) -> int:
        points = -1
        for each in conjunction:
            points &= self._evidence.holds[each]
        return points

    def _covered(self, conjunctions: Iterable[Conjunction]) -> int:
        points = 0
        for each in conjunctions:
            points |= self._admitted(each)
        return points & self._evidence.right

    def _merit(self, conjunction: Conjunction, points: int) -> float:
        """Ordinary numbers matter most, and a short condition is less often an accident."""
        weight = points.bit_count() + 8 * (points & self._evidence.ordinary).bit_count()
        return weight / max(len(self._clauses(conjunction)), 0.5) ** 2

    def _grown(self, seed: int, literals: Sequence[int], wanted: int) -> Conjunction | None:
        """Few literals that hold on the seed, on many wanted inputs and on no wrong one."""
        holds, wrong = self._evidence.holds, self._evidence.wrong
        true = [each for each in literals if holds[each] >> seed & 1]
        if self._admitted(true) & wrong:
            return None
        chosen = []
        while wrong:
            before = log(wanted.bit_count() / (wanted | wrong).bit_count())
            gains = {}
            for each in true:
                if wrong & ~holds[each]:
                    kept = (wanted & holds[each]).bit_count()
                    gains[each] = kept * (log(kept / (kept + (wrong & holds[each]).bit_count())) - before)
            chosen.append(best := max(gains, key=gains.__getitem__))
            wanted, wrong = wanted & holds[best], wrong & holds[best]
        for each in sorted(chosen, key=lambda each: (self._evidence.literals[each].is_basic, holds[each].bit_count())):
            if not self._admitted(set(chosen) - {each}) & self._evidence.wrong:
                chosen.remove(each)
        return frozenset(chosen)

    def _clauses(self, conjunction: Conjunction) -> list[str]:
        """The claims about one subject go together."""
        classes: dict[str, int] = {}
        others: list[str] = []
        for each in (self._evidence.literals[place] for place in sorted(conjunction)):
            if each.excluded:
                classes[each.subject] = classes.get(each.subject, ALL) & ~each.excluded
            else:
                others.append(str(each))
        return [*others, *(f"{subject} is {describe_classes(mask)}" for subject, mask in classes.items())]

    def _text(self, conjunctions: Sequence[Conjunction]) -> str:
        parts = [self._clauses(each) for each in conjunctions]
        texts = [(", and " if any(" or " in one or " and " in one for one in e) else " and ").join(e) for e in parts]
        if len(texts) == 1:
            return texts[0]
        return " or ".join(f"({text})" if " or " in text or " and " in text else text for text in texts)

    def _candidates(self, literals: Sequence[int], wanted: int) -> Iterator[Conjunction]:
        """Every short one that admits no wrong input, and then those grown from the inputs that are left."""
        holds, wrong, ordinary = self._evidence.holds, self._evidence.wrong, self._evidence.ordinary
        useful = [each for each in literals if holds[each] & wanted]
        yield from (frozenset({each}) for each in useful if not holds[each] & wrong)
        pairs = combinations((each for each in useful if holds[each] & wrong), 2)
        yield from (frozenset({a, b}) for a, b in pairs if not holds[a] & holds[b] & wrong)
        seen = count = 0
        for seed in (*members(wanted & ordinary), *members(wanted & ~ordinary)):
            if not seen >> seed & 1 and (grown := self._grown(seed, useful, wanted)) is not None:
                yield grown
                seen, count = seen | self._admitted(grown), count + 1
            if count == _SEEDS or clock.now() > self._deadline:
                break

    def _guess(self, stage: _Stage) -> Conjunction | None:
        evidence = self._evidence
        literals = [place for place, each in enumerate(evidence.literals) if stage.takes(each)]
        wanted = evidence.right & ~self._covered([*self._proved, *self._given_up])
        found: dict[Conjunction, float] = {}
        for each in self._candidates(literals, wanted):
            gained, size = self._admitted(each) & wanted, len(self._clauses(each))
            is_telling = gained.bit_count() >= _LEAST_GAIN and (size == 1 or gained & evidence.ordinary)
            if gained and (stage.is_basic or (size <= _OTHER_LITERALS and (is_telling or not self._proved))):
                found[each] = self._merit(each, gained)
        return max(found, key=found.__getitem__, default=None)

    def _check(self, conjunction: Conjunction) -> Result:
        source = assuming(self._source, self._text([conjunction])).function if conjunction else self._source
        seconds = min(_SHARE_OF_A_CHECK * self._options.timeout, self._deadline - clock.now())
        return decide_with_proof(source, self._target, replace(self._options, timeout=seconds), is_bare=True)[0]

    def _extend(self, stage: _Stage) -> None:
        room, undecided = len(self._proved) + stage.alternatives, 0
        for _ in range(stage.checks):
            if (guess := self._guess(stage)) is None or clock.now() >= self._deadline:
                return
            result = self._check(guess)
            if result.verdict.is_right:
                self._proved.append(guess)
            elif not (result.counterexample and self._evidence.add(result.counterexample) & self._admitted(guess)):
                self._given_up.add(guess)
                undecided += 1
            if len(self._proved) == room or undecided == _UNDECIDED:
                return

    def _simplest(self, conjunction: Conjunction, earlier: Sequence[Conjunction]) -> Conjunction:
        """It may be shorter to say only what it adds to the earlier ones."""
        added = self._covered([conjunction]) & ~self._covered(earlier)
        places = (place for place, each in enumerate(self._evidence.literals) if each.is_basic and each.excluded)
        narrowed = conjunction | {each for each in places if not added & ~self._evidence.holds[each]}
        return min(conjunction, narrowed, key=lambda each: len(self._text([each]))) if earlier else conjunction

    def conditions(self) -> list[str]:
        """The weakest first, then its main alternative. An empty one means that only undef or poison matters."""
        for stage in _STAGES:
            self._extend(stage)
        kept = sorted(self._proved, key=lambda each: -self._merit(each, self._covered([each])))
        for each in kept[::-1]:
            if self._covered(set(kept) - {each}) == self._covered(kept):
                kept.remove(each)
        kept = [self._simplest(each, kept[:place]) for place, each in enumerate(kept)]
        return [self._text(kept[:count]) for count in dict.fromkeys((len(kept), 1)) if kept]


def _with_defined_arguments(condition: str, source: Function, is_right: Callable[[str], bool]) -> str | None:
    """The condition, with the arguments that must also be neither undef nor poison."""

    def text(names: Iterable[str]) -> str:
        marks = [f"%{name} is noundef" for name in names]
        return " and ".join([*marks, *([f"({condition})" if marks else condition] if condition else [])])

    if condition and is_right(condition):
        return condition
    marked = assuming(source, condition).function if condition else source
    names = [each.name for each in marked.parameters if "noundef" not in each.attributes]
    if not (names and is_right(text(names))):
        return None
    for name in list(names):
        if (fewer := [each for each in names if each != name]) and is_right(text(fewer)):
            names = fewer
    return text(names)


def with_precondition(
    result: FoldResult, source: Function, target: Function, options: Options, checkpoint: Callable[[Result], None]
) -> FoldResult:
    """The search gets a time-out of its own, and so does each proof of what it has found."""
    found = replace(result, notes=(*result.notes, "no precondition was found"))
    options = without_induction(options, target)
    started, plain, verdicts = clock.now(), replace(options, advice=False, unneeded_flags=False), {}
    source, target = (each.function for each in with_conditions(source, target))

    def is_right(condition: str) -> bool:
        checkpoint(found)
        proved = decide(assuming(source, condition).function, target, plain)
        verdicts[condition] = proved.verdict
        return proved.verdict.is_right and not proved.vacuous and proved.witness is not None

    checkpoint(found)
    with suppress(InputError, UndecidedError, UnsupportedError, TimeoutError):
        for each in _Search(source, target, options).conditions():
            if condition := _with_defined_arguments(each, source, is_right):
                is_licensed = verdicts[condition] is Verdict.ALLOWED
                notes = ("under its precondition it is allowed, not exact",) if is_licensed else ()
                lines = assuming(source, condition).lines
                found = replace(result, precondition=condition, precondition_ir=lines, notes=result.notes + notes)
                break
    return replace(found, seconds=result.seconds + clock.now() - started)
