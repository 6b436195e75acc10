"""Giving a rewritten module the comments, spacing and line ends of the text that it was read from."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from llfp.ir.reader.tokens import without_comments

# A string or a block comment may hold line ends.
_LINE = re.compile(r'(?=[\s\S])((?:[^";/\r\n]++|"[^"]*+"|/\*(?s:.*?)\*/|[/"])*+)(;[^\r\n]*+)?(\r\n?|\n|\Z)')
_BLOCK_COMMENT = re.compile(r'"[^"]*+"|(/\*(?s:.*?)\*/)')
_SUBJECT = re.compile(r'%(?:"[^"]*"|\S+) =|\S+')


class _Line(NamedTuple):
    text: str
    """With the lines before it that hold no code, and its end."""
    before: str
    code: str
    comment: str
    end: str


def with_annotations(printed: str, original: str) -> str:
    """The code of `printed`. A line that has not changed is the original's, and no comment is lost."""
    mark = "\ufeff" * original.startswith("\ufeff")
    (old, trailer), (new, _) = _lines(original.removeprefix(mark)), _lines(printed)
    end = next((each.end for each in old if each.end), "\n")
    parts = [_by_function(old), _by_function(new)]
    pairs = zip(*parts, strict=True) if len(parts[0]) == len(parts[1]) else [(old, new)]
    texts = [text for before, after in pairs for text in _merged(before, after, end) if text]
    ended = [text if text.endswith(("\n", "\r")) else text + end for text in texts[:-1]]
    return "".join([mark, *ended, *texts[-1:], trailer])


def _lines(text: str) -> tuple[list[_Line], str]:
    """The lines of code, and what follows the last."""
    lines, start = [], 0
    for match in _LINE.finditer(text):
        if code := without_comments(match[1]).strip():
            comments = [*_BLOCK_COMMENT.findall(match[1]), match[2]] if "/*" in match[1] else [match[2]]
            whole, before = text[start : match.end()], text[start : match.start()]
            lines.append(_Line(whole, before, code, " ".join(filter(None, comments)), match[3]))
            start = match.end()
    return lines, text[start:]


def _by_function(lines: Sequence[_Line]) -> list[Sequence[_Line]]:
    starts = [at for at, line in enumerate(lines) if line.code.startswith("define ")]
    return [lines[start:stop] for start, stop in zip([0, *starts], [*starts, len(lines)], strict=True)]


def _merged(old: Sequence[_Line], new: Sequence[_Line], end: str) -> Iterator[str]:
    if [each.code for each in old] == [each.code for each in new]:
        yield from (each.text for each in old)
        return
    # A changed line is still known by the name that it defines, or by its first word.
    was_about, is_about = ([_SUBJECT.findall(each.code)[0] for each in side] for side in (old, new))
    for tag, old_start, old_stop, new_start, new_stop in SequenceMatcher(None, was_about, is_about).get_opcodes():
        gone, come = old[old_start:old_stop], new[new_start:new_stop]
        if tag == "equal":
            for was, now in zip(gone, come, strict=True):
                code = "  " * now.text.removeprefix(now.before).startswith(" ") + now.code
                yield was.text if was.code == now.code else f"{was.before}{code} {was.comment}".rstrip(" ") + was.end
            continue
        for was in gone:
            yield was.before
            yield was.comment and f"  {was.comment}{end}"
        for now in come:
            gap = end * bool(now.before and not any(was.before for was in gone))
            yield gap + "  " * now.text.removeprefix(now.before).startswith(" ") + now.code + end
