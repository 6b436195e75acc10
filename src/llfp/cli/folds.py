"""The output of `check --all-formats`, `--precondition` and `--markdown`."""

import sys
import textwrap
from argparse import Namespace
from collections.abc import Iterable, Iterator, Sequence

from llfp.check.api import FoldResult, as_markdown, by_pair, in_brief
from llfp.check.result import Result
from llfp.cli.output import paint, safe, say
from llfp.cli.report import Report
from llfp.cli.verdicts import STYLES, Layout, details, render, title
from llfp.kernel.options import Options


def show_folds(results: Iterable[Result], arguments: Namespace, options: Options, report: Report) -> None:
    if arguments.json:
        report.show(results)
        return
    if arguments.markdown:
        report.stream = sys.stderr  # for the summary
    for rows in by_pair(results):
        known = [report.add(each) for each in rows]
        if arguments.quiet and all(
            is_known or each.verdict.is_right for each, is_known in zip(rows, known, strict=True)
        ):
            continue
        if arguments.markdown:
            say(as_markdown(rows, options))
        elif rows[0].format:
            say("\n".join(_table(rows, known, report.layout)), report.stream)
        else:
            lines = [render(rows[0], report.layout, known[0]), *_precondition(rows[0], report.layout)]
            lacks_floats = ["  note: it has no floats, so there is no other format"] * arguments.all_formats
            say("\n".join(lines + lacks_floats), report.stream)


def _wrapped(text: str, layout: Layout, indent: int) -> list[str]:
    width, margin = max(layout.width, indent + 40), " " * indent
    return textwrap.wrap(safe(text), width, initial_indent=margin, subsequent_indent=margin, break_on_hyphens=False)


def _precondition(result: FoldResult, layout: Layout) -> Iterator[str]:
    if result.precondition:
        yield from _wrapped(
            f"precondition{f' in {result.format}' if result.format else ''}: {result.precondition}", layout, 2
        )
        yield "  The pair is proved with these lines at the start of the source:\n"
        yield from (f"    {safe(each)}" for each in result.precondition_ir)
        yield ""


def _remarks(result: FoldResult) -> Iterator[str]:
    yield in_brief(result)
    if result.changes:
        yield f"here {'; '.join(result.changes)}"
    if result.precondition:
        yield f"precondition: {result.precondition}"
    # The advice on flags would repeat itself in each row.
    yield from (f"note: {each}" for each in result.notes if result.is_as_written or not each.startswith("it "))


def _table(rows: Sequence[FoldResult], known: Sequence[bool], layout: Layout) -> Iterator[str]:
    names = [f"{each.format}{' *' * each.is_as_written}" for each in rows]
    verdicts = [f"{e.verdict}{' but vacuous' * e.vacuous}{' (known)' * k}" for e, k in zip(rows, known, strict=True)]
    left, middle = max(map(len, names)), max(map(len, verdicts))
    yield f"{title(rows[0])} {paint('(* as written)', 'dim')}"
    for row, name, verdict in zip(rows, names, verdicts, strict=True):
        first, *others = [line for each in _remarks(row) for line in _wrapped(each, layout, left + middle + 6)] or [""]
        padding = " " * (middle - len(verdict))
        yield f"  {name:{left}}  {paint(verdict, STYLES[row.verdict])}{padding}  {first.lstrip()}".rstrip()
        yield from others
    yield ""
    for row in rows if layout.whole else ():
        if row.ir:
            yield f"  in {row.format}:\n"
            yield from (f"    {safe(line)}".rstrip() for line in row.ir.splitlines())
            yield from details(row, layout)
            yield from _precondition(row, layout) if row.precondition else [""]
    repaired = sorted((each for each in rows if each.precondition), key=lambda each: not each.is_as_written)
    if repaired and not layout.whole:
        yield from _precondition(repaired[0], layout)
