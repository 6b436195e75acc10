"""The report as one HTML file, with no script and nothing to fetch."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from html import escape

from llfp.triage.report.wording import details, headline, timing
from llfp.triage.result import Cause, Fix, Remark, Report

_CONTEXT_LINES = 3
_BAR_ROW = 46
_STYLE = """
:root { color-scheme: light dark; --line: #8885; --dim: light-dark(#59636e, #9aa4b0);
  --bad: light-dark(#b3261e, #ff8a80); --good: light-dark(#1a7f37, #6fdd8b); --warn: light-dark(#8a5a00, #e9c46a);
  --info: light-dark(#0b5cad, #82b8ff); }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.6rem; margin-bottom: 0; } h2 { font-size: 1.25rem; margin-top: 2rem; }
h3 { font-size: 1rem; margin: 0; }
h1, h3, p, li, dd, td, summary { overflow-wrap: anywhere; }
a { color: var(--info); } .dim, dt { color: var(--dim); } .lead { font-size: 1.15rem; font-weight: 600; }
article { border: 1px solid var(--line); border-radius: 6px; padding: 1rem; margin: 1rem 0; }
dl { display: grid; grid-template-columns: 5.5rem 1fr; margin: .75rem 0; } dd { margin: 0; }
.flag { font: 600 .85rem ui-monospace, monospace; border: 1px solid; border-radius: 4px; padding: 0 .35em;
  white-space: nowrap; }
pre, .code { font: .85rem/1.5 ui-monospace, monospace; background: #8881; border-radius: 6px; padding: .5rem 0;
  overflow-x: auto; margin: .5rem 0; tab-size: 4; }
pre { padding: .5rem 1rem; } .code div { white-space: pre; min-width: max-content; }
.code i { display: inline-block; width: 3.5em; padding-right: 1em; text-align: right; color: var(--dim);
  font-style: normal; user-select: none; }
.code .note { white-space: normal; min-width: 0; padding: 0 1em .25em 4.5em; font-family: system-ui, sans-serif; }
.cause { background: #e5393526; } .lucky { background: #f9a82526; } .use { background: #1e88e51c; }
.note.cause, .removed { color: var(--bad); } .note.lucky { color: var(--warn); } .note.use { color: var(--info); }
.added { color: var(--good); }
:target { outline: 2px solid var(--info); outline-offset: -2px; }
table { border-collapse: collapse; width: 100%; }
td { border-top: 1px solid var(--line); padding: .3rem .6rem .3rem 0; vertical-align: top; }
summary { cursor: pointer; font-weight: 600; }
svg { width: 100%; } svg text { fill: currentColor; font-size: 14px; } .passes { fill: var(--good); }
.fails { fill: var(--bad); }
"""


def render_html(report: Report, sources: Mapping[str, str], project: str) -> str:
    """`sources` has the text of each file that the report names."""
    page = _Page(report, sources)
    sections = {
        "Causes": "".join(map(page.cause, report.causes)),
        "Fix": _fix(report.fix, report.verified) if report.fix else "",
        "Speed": _chart(report) if report.speeds else "",
        "Broken promises that no test notices": page.remarks(report.lucky),
        "Where fast-math changes the code": page.remarks(report.uses),
        "Output of the fast build": f"<pre>{_text(report.failure)}</pre>" if report.failure else "",
        "Annotated source": "".join(map(page.file, sorted(sources))),
    }
    title = _text(f"Fast-math triage of {project}")
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""
        f"<title>{title}</title><style>{_STYLE}</style><main><h1>{title}</h1>"
        f'<p class="lead">{_text(headline(report))}</p>'
        f'<p class="dim">{report.trials} trials in {report.seconds:.1f} s. {_text(" ".join(report.notes))}</p>'
        + "".join(f"<h2>{heading}</h2>\n{body}\n" for heading, body in sections.items() if body)
        + "</main></html>\n"
    )


class _Page:
    def __init__(self, report: Report, sources: Mapping[str, str]) -> None:
        self._lines = {name: text.removesuffix("\n").split("\n") for name, text in sources.items()}
        self._numbers = {name: number for number, name in enumerate(sorted(sources))}
        self._notes: dict[tuple[str | None, int | None], list[tuple[str, str]]] = defaultdict(list)
        for cause in report.causes:
            self._notes[cause.file, cause.line].append(("cause", f"{_flags(cause.licences)} {_text(cause.effect)}"))
        for kind, remarks in (("lucky", report.lucky), ("use", report.uses)):
            for remark in remarks:
                self._notes[remark.file, remark.line].append((kind, f"{_flags(remark.flags)} {_text(remark.message)}"))

    def cause(self, cause: Cause) -> str:
        where, excerpt = _text(cause.where), ""
        if cause.file and cause.line:
            where = self._link(cause.file, cause.line)
            around = range(max(1, cause.line - _CONTEXT_LINES), cause.line + _CONTEXT_LINES + 1)
            excerpt = self._code(cause.file, around, annotated=False)
        function = f" in {_text(cause.function)}" if cause.function else ""
        rows = "".join(f"<dt>{label}</dt><dd>{_text(text)}</dd>" for label, text in details(cause))
        return f"<article><h3>{where}{function} {_flags(cause.licences)}</h3><dl>{rows}</dl>{excerpt}</article>"

    def remarks(self, remarks: Sequence[Remark]) -> str:
        rows = "".join(
            f"<tr><td>{self._link(each.file, each.line)}<td>{_text(each.function)}<td>{_flags(each.flags)}"
            f"<td>{_text(each.message)}"
            for each in remarks
        )
        return f"<table>{rows}</table>" if rows else ""

    def file(self, name: str) -> str:
        code = self._code(name, range(1, len(self._lines[name]) + 1), annotated=True)
        return f"<details><summary>{_text(name)}</summary>{code}</details>"

    def _link(self, file: str, line: int) -> str:
        return f'<a href="#f{self._numbers[file]}-{line}">{_text(file)}:{line}</a>'

    def _code(self, file: str, numbers: range, annotated: bool) -> str:
        rows = []
        for number, line in zip(numbers, self._lines[file][numbers.start - 1 :], strict=False):
            notes = self._notes.get((file, number), [])
            attributes = f' class="{notes[0][0]}"' if notes else ""
            attributes += f' id="f{self._numbers[file]}-{number}"' if notes and annotated else ""
            rows.append(f"<div{attributes}><i>{number}</i>{_text(line.rstrip())}</div>")
            rows += [f'<div class="note {kind}">{note}</div>' for kind, note in notes if annotated]
        return f'<div class="code">{"".join(rows)}</div>'


def _fix(fix: Fix, verified: bool) -> str:
    steps = "".join(f"<li>{_text(step)}" for step in fix.steps)
    kinds = {"+": "added", "-": "removed", "@": "dim"}
    lines = (f'<span class="{kinds.get(line[:1], "")}">{_text(line)}</span>\n' for line in fix.patch.splitlines())
    warnings = "" if verified else "<p><strong>This fix is not verified.</strong></p>"
    warnings += "" if fix.complete else "<p>The options are not in the patch: add them to the build yourself.</p>"
    return f"<ul>{steps}</ul>{warnings}" + (f"<pre>{''.join(lines)}</pre>" if fix.patch else "")


def _chart(report: Report) -> str:
    longest = max(speed.seconds or 0 for speed in report.speeds)
    rows = []
    for row, speed in enumerate(report.speeds):
        top, width = row * _BAR_ROW, 100 * (speed.seconds or 0) / longest
        rows.append(
            f'<text y="{top + 15}"><tspan font-weight="600">{_text(speed.name)}</tspan>: '
            f"{_text(timing(speed, report.speeds[0]))}</text>"
            f'<rect class="{"passes" if speed.passes else "fails"}" y="{top + 21}" width="{width:.1f}%" height="16"/>'
        )
    advice = f"Recommended, as the fastest that passes: <strong>{_text(report.recommended or '')}</strong>."
    return (
        f"<p>{advice if report.recommended else ''} Shorter bars are faster.</p>"
        f'<div style="overflow-x: auto"><svg role="img" aria-label="Time of the benchmark under each build" '
        f'style="min-width: 40rem" height="{len(rows) * _BAR_ROW}">{"".join(rows)}</svg></div>'
    )


def _flags(flags: Iterable[str]) -> str:
    return " ".join(f'<span class="flag">{_text(flag)}</span>' for flag in flags)


def _text(text: str) -> str:
    return escape(text.encode(errors="replace").decode())
