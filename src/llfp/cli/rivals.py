"""The tables of `check --compare`."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import TextIO

from llfp import Compared
from llfp.check.result import Verdict
from llfp.cli.output import count, paint, safe, say
from llfp.cli.verdicts import STYLES, title

_MARKS = {
    Verdict.CORRECT: ".",
    Verdict.ALLOWED: "a",
    Verdict.INCORRECT: "X",
    Verdict.UNKNOWN: "?",
    Verdict.UNSUPPORTED: "-",
}
_GIVEN = "as given"


class RivalsTable:
    """One pair gets a row for each semantics. Several get a row each, and then the effect of each semantics."""

    def __init__(self, stream: TextIO) -> None:
        self._say = partial(say, stream=stream)
        self._first: Compared | None = None
        self._pairs = self._right = 0
        self._outlaws: dict[str, list[str]] = defaultdict(list)
        self._permits: dict[str, int] = defaultdict(int)
        self._leaves_open: dict[str, int] = defaultdict(int)

    def add(self, compared: Compared) -> None:
        self._pairs += 1
        self._first = self._first or compared
        if self._pairs == 2:
            self._say("\n".join(_heading([_GIVEN, *compared.rivals])))
            self._say(_row(self._first))
        if self._pairs > 1:
            self._say(_row(compared))
        for name in compared.outlawed_by:
            self._outlaws[name].append(title(compared.result))
        for name in compared.permitted_by:
            self._permits[name] += 1
        if compared.result.verdict.is_right:
            self._right += 1
            for name, rival in compared.rivals.items():
                self._leaves_open[name] += rival.verdict in (Verdict.UNKNOWN, Verdict.UNSUPPORTED)

    def finish(self) -> None:
        if self._first:
            self._say(
                "\n".join(_alone(self._first) if self._pairs == 1 else self._effects(list(self._first.rivals))) + "\n"
            )

    def _effects(self, names: list[str]) -> Iterator[str]:
        width = max(map(len, names))
        yield "\n" + "   ".join(f"{mark} {verdict}" for verdict, mark in _MARKS.items())
        yield f"\nOf {count(self._right, 'right transformation')}, and {self._pairs - self._right:,} others:"
        yield paint(f"{'semantics':{width}}  outlaws  leaves undecided  newly permits", "bold")
        for name in names:
            outlaws = len(self._outlaws[name])
            yield f"{name:{width}}  {outlaws:7}  {self._leaves_open[name]:16}  {self._permits[name]:13}"
        for name in names:
            if self._outlaws[name]:
                yield f"\n{name} outlaws:"
                yield from (f"  {each}" for each in self._outlaws[name])


def _heading(names: list[str]) -> Iterator[str]:
    """Each name on a line of its own, at the top of its column."""
    for column, name in enumerate(names):
        yield paint("| " * column, "dim") + name
    yield paint(" ".join("|" * len(names)), "dim")


def _row(compared: Compared) -> str:
    verdicts = [result.verdict for result in (compared.result, *compared.rivals.values())]
    return " ".join(paint(_MARKS[verdict], STYLES[verdict]) for verdict in verdicts) + "  " + title(compared.result)


def _alone(compared: Compared) -> Iterator[str]:
    results = {_GIVEN: compared.result, **compared.rivals}
    width = max(map(len, results))
    yield title(compared.result)
    for name, result in results.items():
        is_news = name == _GIVEN or result.verdict is not compared.result.verdict
        reason = safe(result.reason) if is_news and result.verdict is not Verdict.CORRECT else ""
        padding = " " * (len(Verdict.UNSUPPORTED) - len(result.verdict))
        yield f"  {name:{width}}  {paint(result.verdict, STYLES[result.verdict])}{padding}  {reason}".rstrip()
