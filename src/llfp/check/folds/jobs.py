"""The work of `all_formats` and `precondition`, around that of a plain check."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

from llfp.check.driver.comparison import Comparison, ParsedPairs, decide_timed
from llfp.check.folds.assumptions import stated_condition, with_conditions
from llfp.check.folds.carrying import Formats, carry, choices_for, formats_of
from llfp.check.folds.constants import InexactError, NotCarriedError
from llfp.check.folds.result import FoldResult
from llfp.check.result import Result, Verdict
from llfp.errors import InputError, UnsupportedError
from llfp.ir.model import Function
from llfp.ir.transform.extraction import standalone
from llfp.kernel.callees import defined_callees
from llfp.kernel.options import Options
from llfp.workers.packed import Packed
from llfp.workers.pool import Job, Workload


class PairsJob(Protocol):
    @property
    def file(self) -> str: ...

    def open(self) -> Comparison | ParsedPairs: ...


class _Item(NamedTuple):
    place: int
    formats: Formats = ()
    siblings: int = 1
    is_as_written: bool = True


@dataclass(frozen=True)
class FoldJob:
    job: PairsJob
    all_formats: bool
    precondition: bool

    @property
    def file(self) -> str:
        return self.job.file

    def open(self) -> "Folds":
        pairs = self.job.open()
        items = [item for place in range(len(pairs)) for item in self._items(pairs, place)]
        return Folds(pairs, items, self.precondition)

    def _items(self, pairs: Comparison | ParsedPairs, place: int) -> list[_Item]:
        with suppress(InputError):  # The item reports it.
            if self.all_formats and (written := formats_of(*(pair := pairs.functions(place)))):
                with suppress(UnsupportedError):
                    with_conditions(*pair)  # A bad one is one error, and not a row for each format.
                choices = choices_for(written)
                return [_Item(place, each, len(choices), each == written) for each in choices]
        return [_Item(place)]


def fold_jobs(jobs: Iterable[PairsJob], all_formats: bool, precondition: bool) -> Sequence[Job[Result]]:
    listed = (FoldJob(each, all_formats, precondition) for each in jobs)
    # Parsed functions do not pickle, so workers must inherit them.
    return Packed(listed) if isinstance(jobs, Packed) else [each.open() for each in listed]


@dataclass
class Folds(Workload[Result]):
    pairs: Comparison | ParsedPairs
    items: list[_Item] = field(repr=False)
    precondition: bool

    @property
    def file(self) -> str:
        return self.pairs.file

    def __len__(self) -> int:
        return len(self.items)

    def load(self) -> None:
        self.pairs.load()

    def lost(self, index: int, failure: str | None, seconds: float) -> Result:
        item = self.items[index]
        return _labelled(self.pairs.lost(item.place, failure, seconds), item)

    def work(self, index: int, checkpoint: Callable[[Result], None]) -> Result:
        item = self.items[index]
        source, target = self.pairs.functions(item.place)
        options = self.pairs.variants[item.place % len(self.pairs.variants)]
        if item.is_as_written:
            result = _labelled(self.pairs.work(item.place, lambda each: checkpoint(_labelled(each, item))), item)
        else:
            try:
                source, target, changes = carry(source, target, item.formats)
                result = replace(_labelled(decide_timed(source, target, options), item), changes=changes)
            except (NotCarriedError, InputError) as error:
                result = _not_carried(error, item, (source, target), options, checkpoint)
                return replace(result, run_lines=getattr(self.pairs, "run_lines", ()))
            result = replace(result, run_lines=getattr(self.pairs, "run_lines", ()))
        result = replace(result, assumes=stated_condition(source) or None, ir=_text(source, target))
        if self.precondition and result.verdict is Verdict.INCORRECT:
            from llfp.check.folds.preconditions import with_precondition

            return with_precondition(result, source, target, options, checkpoint)
        return result


def _labelled(result: Result, item: _Item) -> FoldResult:
    name = "/".join(map(str, item.formats)) or None
    return FoldResult(**vars(result), format=name, formats=item.siblings, is_as_written=item.is_as_written)


def _not_carried(
    error: NotCarriedError | InputError,
    item: _Item,
    pair: tuple[Function, Function],
    options: Options,
    checkpoint: Callable[[Result], None],
) -> FoldResult:
    """No verdict. What rounded constants would give is only a note, since that is another fold."""
    reason = f"it cannot be carried there: {error.message if isinstance(error, InputError) else error}"
    result = _labelled(Result(pair[0].module.file, pair[0].name, Verdict.UNSUPPORTED, reason, "none"), item)
    if isinstance(error, InexactError):
        checkpoint(result)
        with suppress(NotCarriedError, InputError):
            source, target, changes = carry(*pair, item.formats, rounds=True)
            rounded = decide_timed(source, target, replace(options, advice=False))
            note = f"another fold, in which {', '.join(changes)}, is {rounded.verdict}"
            return replace(result, notes=(note,), seconds=rounded.seconds)
    return result


def _text(source: Function, target: Function) -> str:
    """Two modules may define a callee differently, so then each side keeps its own."""
    if source.module is target.module or not (defined_callees(source) or defined_callees(target)):
        return standalone([source, target])
    return f"; before\n{standalone([source])}\n; after\n{standalone([target])}"
