"""Running opt on many functions at once, so that one which crashes or hangs it loses no other."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from llfp.errors import InputError
from llfp.hunt.causes import Rewrite
from llfp.ir.toolchain import tools_limited

T = TypeVar("T")
R = TypeVar("R")

HANG_SECONDS = 10.0
"""For one function. Several get less, since a false alarm only splits them."""
_SECONDS_FOR_A_PART, _SECONDS_FOR_EACH = 2.0, 0.01
_INVALID = "Broken module found"
_MESSAGE = re.compile(r"Assertion .*|LLVM ERROR: .*|UNREACHABLE .*")
_FRAME = re.compile(r"\bllvm::(?!sys::|report_fatal_error)[\w:]+")
_NOISE = re.compile(r"PLEASE|Stack dump|0\.\s+Program|\s*#?\d+ +(?!\S+ \S+ llvm::(?!sys::|report_fatal))[^ ]")
_ADDRESS = re.compile(r" ?\b0x[0-9a-f]{10,}")
_PASS = re.compile(r'Running pass ["\'](?!verify|Function Pass Manager)([\w -]+)')
_PARTICULARS = re.compile(r'[%@](?:"[^"]*"|[-\w$.]+)|\b\w*\d\w*|(?<=[ <])(?:half|bfloat|float|double)\b')


def in_parts(items: Sequence[T], run: Callable[[Sequence[T]], R]) -> Iterator[tuple[Sequence[T], R | InputError]]:
    """What `run` gives for all the items, or where it fails, for each half. A failure is of a single item."""
    try:
        with tools_limited(_SECONDS_FOR_A_PART + _SECONDS_FOR_EACH * len(items) if items[1:] else HANG_SECONDS):
            found: R | InputError = run(items)
    except InputError as error:
        found = error
    if isinstance(found, InputError) and items[1:]:
        yield from in_parts(items[: len(items) // 2], run)
        yield from in_parts(items[len(items) // 2 :], run)
    else:
        yield items, found


def kind_of(failure: str) -> str:
    return "hang" if re.match(r"\S+ (hung|did not finish)", failure) else "crash"


def pass_in(failure: str) -> str:
    """The innermost pass that a stack dump names, if any."""
    return str(["", *_PASS.findall(failure)][-1])


def place_of(failure: str) -> str:
    """What two crashes with one cause have in common: the message, or else the innermost frame of LLVM's."""
    if _INVALID in failure:  # The verifier's own words come first.
        return "invalid IR, " + _PARTICULARS.sub("_", failure.splitlines()[0].partition(": ")[2])[:120]
    found = _MESSAGE.search(failure) or _FRAME.search(failure)
    return _PARTICULARS.sub("_", found[0])[:120] if found else ""


def cause_of(culprit: str, failure: str, rewrite: Rewrite) -> str:
    """llc gives one message for all the operations that it cannot lower in some way, and each needs its own fix."""
    place = place_of(failure)
    details = [place, str(rewrite)] if failure.startswith("llc") or not place else [place]
    return f"{culprit}, {kind_of(failure)}: {' in '.join(filter(None, details))}"


def without_addresses(failure: str) -> str:
    """What a tool said as it crashed, but for what differs from run to run or says nothing."""
    return "\n".join(_ADDRESS.sub("", line) for line in failure.splitlines() if not _NOISE.match(line))
