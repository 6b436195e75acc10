"""A result as a person reads it: the verdict, its cause, and both sides of a counterexample next to each other."""

import textwrap
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import groupby, zip_longest
from typing import NamedTuple

from llfp.check.result import Counterexample, Kind, Named, Result, Trace, Verdict, Witness
from llfp.cli.output import paint, safe
from llfp.display import Shown
from llfp.ir import display_name

STYLES = {
    Verdict.CORRECT: "green",
    Verdict.ALLOWED: "cyan",
    Verdict.INCORRECT: "bold red",
    Verdict.UNKNOWN: "yellow",
    Verdict.UNSUPPORTED: "yellow",
}
_CONTEXT = 4
"""The steps kept at either end of a long trace, and on either side of the place where the two part."""
_LANES = 8
_MATCHED_STEPS = 500

_Row = tuple[Named | None, Named | None]


@dataclass(frozen=True)
class Layout:
    width: int
    colour: bool = True
    whole: bool = False
    """Leave out no step and no lane."""

    def paint(self, text: str, style: str) -> str:
        return paint(text, style) if self.colour else text


class _Line(NamedTuple):
    text: str = ""
    style: str = ""


def render(result: Result, layout: Layout, known: bool = False) -> str:
    verdict = layout.paint(result.verdict, STYLES[result.verdict])
    verdict += layout.paint(" but vacuous", "bold yellow") if result.vacuous else ""
    if known:
        return f"{title(result)}: {verdict} (known)"
    cost = layout.paint(f"({safe(result.method)}, {result.seconds:.3f} s)", "dim")
    kind = f" [{layout.paint(result.kind, 'bold')}]" if result.kind else ""
    return "\n".join([f"{title(result)}: {verdict} {cost}{kind}", *details(result, layout)])


class KindCounts:
    """The refutations of a run by kind, for its summary."""

    def __init__(self) -> None:
        self._all, self._practice = Counter[Kind](), Counter[Kind]()

    def add(self, result: Result) -> None:
        if result.kind:
            self._all[result.kind] += 1
            self._practice[result.kind] += bool(result.practice)

    def table(self) -> str:
        """Whole lines. One refutation needs none, since its heading has its kind."""
        if self._all.total() < 2:
            return ""
        width, rows = max(map(len, self._all)), ["incorrect, by kind:"]
        for kind, number in sorted(self._all.items(), key=lambda each: (-each[1], each[0])):
            passing = f"{self._practice[kind]:,} right under --practice" if self._practice[kind] else ""
            rows.append(f"{number:7,}  {kind:{width}}  {passing}".rstrip())
        return "\n".join(rows) + "\n"


def title(result: Result) -> str:
    return safe(f"{result.file}: {display_name(result.function)}")


def details(result: Result, layout: Layout) -> Iterator[str]:
    if result.verdict is not Verdict.CORRECT or result.vacuous:
        yield from _wrap(result.reason, layout.width, "  ", "  ")
    if result.counterexample:
        yield ""
        yield from _given(result.counterexample, layout)
        yield from _both_sides(result.counterexample, layout)
        yield ""
    if result.witness and layout.whole:
        extent = "" if result.witness.is_complete else ", as far as its loops were followed"
        yield f"  the source is defined{extent}{', given' if result.witness.inputs else ''}"
        yield from _given(result.witness, layout)
    for note in (notes := [*result.notes, *_on_run_lines(result)]):
        yield from _wrap(f"note: {note}", layout.width, "  ", "        ")
    if result.counterexample and notes:
        yield ""


def _on_run_lines(result: Result) -> Iterator[str]:
    yield from (f"with opt {line}" for line in result.run_lines)
    for other in result.other_outcomes:
        outcome = f"{other.verdict}{' but vacuous' * other.vacuous}{f' [{other.kind}]' if other.kind else ''}"
        reason = "" if other.verdict is Verdict.CORRECT else f": {other.reason}"
        yield f"it is {outcome} {' and '.join(f'with opt {line}' for line in other.run_lines)}{reason}"


def _given(example: Counterexample | Witness, layout: Layout) -> Iterator[str]:
    """Everything needed to reproduce it, so nothing here is left out."""
    for each in example.inputs:
        name, values = f"{each.type} {each.name}", list(_values(each, None))
        if len(values) > 1:
            yield from _wrap(f"{name} =", layout.width, "  ", "      ")
        for value in values or [""]:
            yield from _wrap(f"    {value}" if len(values) > 1 else f"{name} = {value}", layout.width, "  ", "        ")
    for name, value in example.environment.items():
        yield from _wrap(f"{name}: {value}", layout.width, "  ", "      ")
    if example.inputs or example.environment:
        yield ""


def _both_sides(example: Counterexample, layout: Layout) -> Iterator[str]:
    width = max(24, (layout.width - 7) // 2)
    traces = example.source, example.target
    lanes = None if layout.whole else _telling_lanes(example)
    steps, parting = _aligned_steps(example)
    rows = [(False, [_Line("source", "bold")], [_Line("target", "bold")])]
    for kept, run in groupby(range(len(steps)), lambda at: layout.whole or _is_kept(at, parting, len(steps))):
        if len(places := list(run)) > 1 and not kept:
            left, right = ([_gap(sum(steps[at][side] is not None for at in places))] for side in (0, 1))
            rows.append((False, left, right))
            continue
        for at in places:
            left, right = (_step(each, lanes, width, "bold red" if at == parting else "") for each in steps[at])
            rows.append((at == parting, left, right))
    left, right = (_ending(trace, lanes, width) for trace in traces)
    rows.append((parting is None, left, right))

    width = max(len(line.text) for _, left, _ in rows for line in left)
    for parts, left, right in rows:
        for number, (ours, theirs) in enumerate(zip_longest(left, right, fillvalue=_Line())):
            margin = layout.paint("  > ", "bold red") if parts and number == 0 else "    "
            padding = " " * (width - len(ours.text))
            yield f"{margin}{layout.paint(*ours)}{padding} | {layout.paint(*theirs)}".rstrip()
    yield layout.paint("  (> marks where they first part)", "dim")


def _aligned_steps(example: Counterexample) -> tuple[list[_Row], int | None]:
    """The steps in rows, with the two at which the sides part in one row, and that row's number."""
    before, at_parting, after = [], [], []
    for trace, at in zip((example.source, example.target), example.parts_at, strict=True):
        steps = [step for step in trace.steps if not step.instruction.startswith("ret ")]  # The ending shows it.
        at = len(steps) if at is None else at
        before.append(steps[:at])
        at_parting.append(steps[at : at + 1])
        after.append(steps[at + 1 :])
    agreeing, parting = _by_name(*before), list(zip_longest(at_parting[0], at_parting[1]))
    return [*agreeing, *parting, *_by_name(*after)], len(agreeing) if parting else None


def _by_name(left: list[Named], right: list[Named]) -> list[_Row]:
    """Steps of one name share a row. Matching takes quadratic time, so very long traces are only zipped."""
    from difflib import SequenceMatcher

    if len(left) * len(right) > _MATCHED_STEPS**2:
        return list(zip_longest(left, right))
    matcher = SequenceMatcher(None, [step.name for step in left], [step.name for step in right])
    return [row for _, a, b, c, d in matcher.get_opcodes() for row in zip_longest(left[a:b], right[c:d])]


def _is_kept(at: int, parting: int | None, total: int) -> bool:
    return not _CONTEXT <= at < total - _CONTEXT or (parting is not None and abs(at - parting) <= _CONTEXT)


def _telling_lanes(example: Counterexample) -> set[int]:
    """The lanes to show of a wide value: the first, and some in which the results or the parting steps differ."""
    steps, parting = _aligned_steps(example)
    lanes = {0}
    for left, right in [(example.source.result, example.target.result), *([] if parting is None else [steps[parting]])]:
        if left and right:
            lanes.update([at for at, (a, b) in enumerate(zip(left.lanes, right.lanes, strict=False)) if a != b][:3])
    return lanes


def _gap(steps: int) -> _Line:
    return _Line(f"... {steps} more steps" if steps > 1 else "... 1 more step" if steps else "", "dim")


def _step(step: Named | None, lanes: Collection[int] | None, width: int, style: str) -> list[_Line]:
    if step is None:
        return []
    text = step.instruction or f"{step.type} {step.name}"
    if len(text) > width:
        text = text.replace("@llvm.experimental.constrained.", "@...constrained.").replace("metadata !", "!")
    return _cell(text, style, step, step.raises, lanes, width)


def _ending(trace: Trace, lanes: Collection[int] | None, width: int) -> list[_Line]:
    if trace.undefined:
        return _cell(f"undefined behaviour: {trace.undefined}", "bold red", None, trace.raises, lanes, width)
    heading = f"returns {trace.result.type}" if trace.result else "ends with no value"
    return _cell(heading, "bold", trace.result, trace.raises, lanes, width)


def _cell(
    heading: str, style: str, value: Named | None, raises: Collection[str], lanes: Collection[int] | None, width: int
) -> list[_Line]:
    lines = [_Line(text, style) for text in _wrap(heading, width, "", "    ")]
    for text in _values(value, lanes) if value else ():
        lines += [_Line(part, "cyan") for part in _wrap(text, width, "  ", "      ")]
    if raises:
        lines += [_Line(part, "yellow") for part in _wrap(f"raises {', '.join(raises)}", width, "  ", "      ")]
    return lines


def _values(value: Named, wanted: Collection[int] | None) -> Iterator[str]:
    """A line for each run of equal lanes, or if there are many, for each that holds a wanted lane."""
    if len(value.lanes) == 1:
        yield _scalar(value.lanes[0])
        return
    runs = [list(run) for _, run in groupby(range(len(value.lanes)), value.lanes.__getitem__)]
    shown = runs if wanted is None or len(runs) <= _LANES else [run for run in runs if any(at in wanted for at in run)]
    for run in shown:
        yield f"[{run[0]}{f'-{run[-1]}' if run[1:] else ''}] {_scalar(value.lanes[run[0]])}"
    if hidden := len(value.lanes) - sum(map(len, shown)):
        yield f"... {hidden} more lanes"


def _scalar(value: Shown) -> str:
    return "  ".join(part for part in (value.text, value.bits, value.kind) if part)


def _wrap(text: str, width: int, indent: str, hanging: str) -> list[str]:
    return textwrap.wrap(safe(text), width, initial_indent=indent, subsequent_indent=hanging, break_on_hyphens=False)
