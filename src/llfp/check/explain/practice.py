"""Which of the readings that LLVM's passes follow on purpose make a refuted pair right."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from llfp.check.result import Kind, Result, Verdict
from llfp.ir.analysis.callgraph import reached_instructions
from llfp.ir.attributes import declared_denormal_modes
from llfp.ir.model import Function
from llfp.kernel.licences.operations import has_rewrite_flags
from llfp.kernel.options import Options
from llfp.semantics.rules import PRACTICE, Rules

Accepts = Callable[[Options], Verdict | None]
"""The pair's verdict under those options, if it is right. It raises `TimeoutError` when its time is up."""

_UNDEF = "undef_inputs"


class _Reading(NamedTuple):
    meaning: str
    bears_on: Callable[[Function, Function], bool]
    """Whether it can change the verdict on a source and a target. This only saves a second check."""


def _calls(function: Function, *parts: str) -> bool:
    names = (each.callee_name for each in reached_instructions(function))
    return any(part in name for name in names if name for part in parts)


def _may_flush(function: Function) -> bool:
    """Its callees may have modes of their own."""
    defined = (each.callee_name for each in function.instructions() if each.callee_name)
    return not set(declared_denormal_modes(function.attributes)) <= {"", "ieee"} or any(
        map(function.module.defines, defined)
    )


_READINGS = {
    "contract": _Reading(
        "`contract` licenses tan = sin / cos", lambda ours, theirs: _calls(ours, "tan") or _calls(theirs, "tan")
    ),
    "noop_flush": _Reading("an operation that hands on its operand need not flush it", lambda it, _: _may_flush(it)),
    "memcpy": _Reading(
        "a copy may spread poison as an integer load does", lambda it, _: _calls(it, "memcpy", "memmove")
    ),
    "minnum_snan": _Reading(
        "minnum and maxnum take a signalling NaN for a quiet one",
        lambda _, it: _calls(it, "minnum", "maxnum", "fmin", "fmax"),
    ),
    "constrained_nan": _Reading(
        "a signalling NaN may pass an `fpexcept.ignore` operation", lambda it, _: _calls(it, ".constrained.")
    ),
    "rewrite_flags": _Reading("only the outermost instruction needs a flag", lambda it, _: has_rewrite_flags(it)),
}


def _under(options: Options, names: Collection[str]) -> Options:
    rules = replace(options.rules, **{name: PRACTICE[name] for name in names if name != _UNDEF})
    return replace(options, rules=rules, undef_inputs=options.undef_inputs and _UNDEF not in names)


def _option(name: str) -> str:
    return _under(Options(), [name]).words()[0]


def with_practice(result: Result, source: Function, target: Function, options: Options, accepts: Accepts) -> Result:
    """Add the note, with readings of which none can be left out. A rule that is not at its default stays as it is."""
    unchosen = (name for name in _READINGS if getattr(options.rules, name) == getattr(Rules, name))
    needed = [name for name in unchosen if _READINGS[name].bears_on(source, target)]
    if options.undef_inputs and (needed or result.kind is Kind.UNDEF):
        needed.insert(0, _UNDEF)
    verdict = None
    with suppress(TimeoutError):
        verdict = accepts(_under(options, needed)) if needed else None
        for name in list(needed) if verdict else ():
            if (fewer := [each for each in needed if each != name]) and accepts(_under(options, fewer)):
                needed = fewer
    if not verdict:
        return result
    meanings = (
        f"{'no argument is undef' if name == _UNDEF else _READINGS[name].meaning} ({_option(name)})" for name in needed
    )
    note = f"it is {verdict} under --practice, where {' and '.join(meanings)}"
    return replace(result, notes=(*result.notes, note), practice=tuple(map(_option, needed)))
