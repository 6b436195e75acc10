"""The summary of a folder of tests: a row for each file that needs a look, with its findings by kind."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import TextIO

from llfp.check.result import Result, Verdict
from llfp.cli.output import count, paint, safe, say
from llfp.cli.verdicts import STYLES
from llfp.errors import InputError
from llfp.ir.lit import Skipped

_COLUMNS = (*map(str, Verdict), "skipped", "errors")
_RIGHT = {str(each) for each in Verdict if each.is_right}


class ByFile:
    def __init__(self) -> None:
        self._counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._kinds: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def add(self, result: Result) -> None:
        self._counts[result.file][result.verdict] += 1
        if result.kind:
            self._kinds[result.file][result.kind] += 1

    def add_error(self, error: InputError) -> None:
        if error.span:
            self._counts[error.span.file.removesuffix(" (before opt)").removesuffix(" (after opt)")]["errors"] += 1

    def add_skip(self, skipped: Skipped) -> None:
        """This also tells the user."""
        self._counts[skipped.span.file]["skipped"] += 1
        place, word = paint(safe(f"{skipped.span}:"), "bold", sys.stderr), paint("skipped:", "yellow", sys.stderr)
        say(f"{place} {word} {safe(skipped.reason)}", sys.stderr)

    def show(self, stream: TextIO) -> None:
        """One file needs no table."""
        if len(self._counts) > 1:
            say("\n".join(["", *self._lines(stream), ""]), stream)

    def _lines(self, stream: TextIO) -> Iterator[str]:
        rows, rest = list[tuple[str, Counter[str], Counter[str]]](), Counter[str]()
        for file in sorted(self._counts, key=lambda each: (-self._counts[each][Verdict.INCORRECT], each)):
            if self._counts[file].keys() <= _RIGHT:
                rest += self._counts[file]
            else:
                rows.append((safe(file), self._counts[file], self._kinds[file]))
        if rows and rest:
            rows.append((count(len(self._counts) - len(rows), "other file"), rest, Counter()))
        total = sum(self._counts.values(), Counter[str]())
        rows.append((f"all {len(self._counts):,} files", total, sum(self._kinds.values(), Counter[str]())))
        columns = {each: max(len(each), len(f"{total[each]:,}")) for each in _COLUMNS if total[each]}
        width = max(len(name) for name, _, _ in rows)
        heading = ["file".ljust(width), *(each.rjust(size) for each, size in columns.items())]
        yield paint("  ".join(heading + ["kinds"] * bool(total[Verdict.INCORRECT])), "bold", stream)
        styles = {str(verdict): style for verdict, style in STYLES.items()}
        for name, counts, kinds in rows:
            cells = (
                paint(f"{counts[each]:{size},}", styles.get(each, ""), stream) if counts[each] else "-".rjust(size)
                for each, size in columns.items()
            )
            causes = ", ".join(f"{n:,} {kind}" for kind, n in sorted(kinds.items(), key=lambda e: (-e[1], e[0])))
            yield "  ".join([name.ljust(width), *cells, causes]).rstrip()
