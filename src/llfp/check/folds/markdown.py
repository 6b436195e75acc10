"""Results as Markdown, to paste into a pull request. A user's text stands only in code spans and fenced blocks."""

import re
from collections.abc import Iterable, Iterator, Sequence

from llfp.check.folds.result import FoldResult
from llfp.check.result import Named, Result, Trace, Verdict
from llfp.errors import escaped
from llfp.ir import display_name
from llfp.kernel.options import Options

_BAR = "\\|"


def as_fold(result: Result) -> FoldResult:
    return result if isinstance(result, FoldResult) else FoldResult(**vars(result))


def by_pair(results: Iterable[Result]) -> Iterator[list[FoldResult]]:
    """The results of each pair, as soon as they are all there."""
    group: list[FoldResult] = []
    for each in map(as_fold, results):
        if group and (group[0].file, group[0].function) != (each.file, each.function):
            yield group
            group = []
        group.append(each)
        if len(group) == each.formats:
            yield group
            group = []
    if group:
        yield group


def _lanes(value: Named) -> str:
    texts = [each.text for each in value.lanes]
    return texts[0] if len(texts) == 1 else f"<{', '.join(texts[:8])}{', ...' * (len(texts) > 8)}>"


def _outcome(trace: Trace) -> str:
    value = "undefined behaviour" if trace.undefined else _lanes(trace.result) if trace.result else "no value"
    return f"{value} and raises {', '.join(trace.raises)}" if trace.raises else value


def in_brief(result: Result) -> str:
    """One line that goes with a verdict: a counterexample's input and outcomes, or the reason."""
    if not (example := result.counterexample):
        return result.reason if result.verdict is not Verdict.CORRECT or result.vacuous else ""
    given = [f"{each.name} = {_lanes(each)}" for each in example.inputs]
    given += [f"{name}: {value}" for name, value in example.environment.items()]
    ours, theirs = _outcome(example.source), _outcome(example.target)
    cause = result.reason if ours == theirs else f"the source gives {ours}, the target {theirs}"
    return f"for {', '.join(given)}, {cause}" if given else cause


def _printable(text: str) -> str:
    return "".join(each if each.isprintable() else escaped(each) for each in text)


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(each) + 1 for each in re.findall("`+", text))])


def _code(text: str) -> str:
    fence, padding = _fence(text, 1), " " * ("`" in text)
    return f"{fence}{padding}{_printable(text)}{padding}{fence}" if text else ""


def _block(text: str, language: str) -> str:
    fence = _fence(text, 3)
    return "\n".join([fence + language, *map(_printable, text.strip("\n").split("\n")), fence])


def _verdict(result: Result) -> str:
    return f"**{result.verdict}{' but vacuous' * result.vacuous}**"


def _table(rows: Sequence[FoldResult]) -> str:
    columns = {
        "format": [_code(each.format or "") + " (as written)" * each.is_as_written for each in rows],
        "verdict": [_verdict(each) for each in rows],
        "why": [_code(in_brief(each)) for each in rows],
        "right if": [_code(each.precondition or "") for each in rows],
        "in this format": ["; ".join(map(_code, each.changes)) for each in rows],
    }
    shown = [[name, "---", *cells] for name, cells in columns.items() if any(cells)]
    return "\n".join(f"| {' | '.join(cell.replace('|', _BAR) for cell in row)} |" for row in zip(*shown, strict=True))


def _parts(rows: Sequence[FoldResult]) -> Iterator[str]:
    written = next((each for each in rows if each.is_as_written), rows[0])
    heading = f"### {_code(display_name(written.function))} in {_code(written.file)}"
    yield heading if written.format else f"{heading}: {_verdict(written)}"
    if written.ir:
        yield _block(written.ir, "llvm")
    if written.assumes:
        yield f"It assumes that {_code(written.assumes)}."
    if written.format:
        yield _table(rows)
    else:
        lines = [written.reason, *([in_brief(written)] if written.counterexample else [])]
        yield _block("\n".join([*dict.fromkeys(lines), *(f"note: {each}" for each in written.notes)]), "text")
    if repaired := next((each for each in (written, *rows) if each.precondition), None):
        place = f"In {_code(repaired.format)} it" if repaired.format else "It"
        yield f"{place} is proved right if {_code(repaired.precondition or '')}. At the start of the source, that is:"
        yield _block("\n".join(f"  {each}" for each in repaired.precondition_ir), "llvm")


def as_markdown(results: Iterable[Result], options: Options | None = None) -> str:
    """A section for each pair, with its IR if `check` was given `with_ir`. Give the `options` that `check` had."""
    footer = [f"Checked by {_code(' '.join(['llfp check', *options.words()]))}."] if options else []
    return "\n".join("\n\n".join([*_parts(rows), *footer]) + "\n" for rows in by_pair(results))
