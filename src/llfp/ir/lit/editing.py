"""The parts of sed and split-file with which tests make variants of their IR."""

import re
from collections.abc import Sequence

from llfp.ir.lit.script import PERCENT, NotFollowed

_SUBSTITUTION = re.compile(r"\s*s([^\w\s\\])((?:\\.|(?!\1)[^\\])+)\1((?:\\\W|(?!\1)[^\\&])*)\1(g?)\s*(?:;|$)")
_ATOM = re.compile(r"(\\[^\w(){}|+?<>`'])|(\[\^?[\w -]+\]|[.*]|^\^|\$$)|([^\\\[])|(.)")
_PART = re.compile(r"^(?:.|//)--- +(\S.*?)[ \t\r]*\n", re.MULTILINE)
_LONGEST = 1 << 26


def sed_arguments(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """The scripts and the files."""
    scripts, others, remaining = [], [], iter(words)
    for word in remaining:
        if word == "-e":
            scripts.append(next(remaining, ""))
        elif word.startswith("-"):
            raise NotFollowed(f"sed {word} is not followed")
        else:
            others.append(word)
    return (scripts, others) if scripts else (others[:1], others[1:])


def sed(scripts: Sequence[str], text: str) -> str:
    """Only `s` is known, with a basic pattern that has no group and at most one `*`, and with plain new text."""
    for script in scripts:
        rest = script.replace(PERCENT, "%")
        while rest.strip():
            if not (match := _SUBSTITUTION.match(rest)) or not (pattern := _pattern(match[2])):
                raise NotFollowed(f"sed's `{rest}` is not followed")
            new, rest = re.sub(r"\\(?!\\)|(\\\\)", r"\1", match[3]), rest[match.end() :]
            if len(text) + len(pattern.findall(text)) * len(new) > _LONGEST:
                raise NotFollowed("sed makes the text too long")
            text = "\n".join(pattern.sub(new, line, count=0 if match[4] else 1) for line in text.split("\n"))
    return text


def _pattern(basic: str) -> re.Pattern[str] | None:
    atoms = _ATOM.findall(basic)
    if basic.count("*") > 1 or any(unknown for *_, unknown in atoms):
        return None
    try:
        return re.compile("".join(escape or special or re.escape(plain) for escape, special, plain, _ in atoms), re.M)
    except re.error:
        return None


def split_file(text: str) -> dict[str, str]:
    _, *parts = _PART.split(text)
    return dict(zip(parts[::2], parts[1::2], strict=True))
