"""One result for each function, however many RUN lines of its file reach it."""

from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace

from llfp.check.result import Result, Verdict

_WORST_FIRST = (Verdict.INCORRECT, Verdict.UNKNOWN, Verdict.UNSUPPORTED, Verdict.ALLOWED, Verdict.CORRECT)


def _together(a: Result, b: Result) -> Result:
    return replace(a, seconds=a.seconds + b.seconds, run_lines=tuple(dict.fromkeys(a.run_lines + b.run_lines)))


class _File:
    """The results of one file so far. Of those with one outcome, only the first is kept."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._seen = Counter[tuple[str, tuple[str, ...]]]()
        self._outcomes: dict[str, dict[int, dict[object, Result]]] = {}

    def add(self, result: Result) -> None:
        # One line gives a function a result for each set of options, and those stay apart.
        variant = self._seen[result.function, result.run_lines]
        self._seen[result.function, result.run_lines] += 1
        outcomes = self._outcomes.setdefault(result.function, {}).setdefault(variant, {})
        key = result.verdict, result.kind, result.vacuous, bool(result.practice)
        outcomes[key] = _together(outcomes[key], result) if key in outcomes else result

    def results(self) -> Iterator[Result]:
        return (_worst(each.values()) for variants in self._outcomes.values() for each in variants.values())


def _worst(outcomes: Iterable[Result]) -> Result:
    worst, *others = sorted(outcomes, key=lambda each: (_WORST_FIRST.index(each.verdict), bool(each.practice)))
    return replace(worst, seconds=worst.seconds + sum(each.seconds for each in others), other_outcomes=tuple(others))


def merged(results: Generator[Result, None, None]) -> Generator[Result, None, None]:
    """Those of a file with several RUN lines wait for its last. All others pass at once."""
    held = _File("")
    with closing(results):
        try:
            for result in results:
                if held.name != result.file or not result.run_lines:
                    done, held = held, _File(result.file)
                    yield from done.results()
                if result.run_lines:
                    held.add(result)
                else:
                    yield result
        except Exception:  # Bad input is raised at the end, and must not cost the last file its results.
            yield from held.results()
            raise
        yield from held.results()
