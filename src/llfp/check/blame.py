"""Naming the pass of a pipeline that first made a function wrong."""

import re
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import replace

from llfp import ir
from llfp.check.decide import decide
from llfp.check.pairing import named_globals
from llfp.check.pipelines import split_passes
from llfp.check.result import Options, Verdict
from llfp.ir.model import Function
from llfp.ir.toolchain import find_tool

_DUMP = re.compile(r"^(?:; )?\*\*\* IR (?:Dump|Deleted) After (.+?) on .*\*\*\*\n", re.MULTILINE)


def blame(
    source: Function, arguments: Sequence[str], options: Options, restart_clock: Callable[[], None]
) -> tuple[str, ...]:
    """Check the function after each change that opt makes, and return a note on the first that is refuted."""
    pipelines, _ = split_passes(arguments)
    if len(pipelines) == 1 and re.fullmatch(r"(?!default|lto|thinlto|fatlto)[\w-]+(<[^<>]*>)?", pipelines[0]):
        return ()
    restart_clock()
    changes = _changes(source, arguments)
    undecided: list[str] = []
    for number, (name, module) in enumerate(changes, 1):
        restart_clock()
        target = ir.parse(module, f"<after {name}>").functions.get(source.name)
        verdict = (
            decide(source, target, replace(options, advice=False)).verdict if target and target.is_definition else None
        )
        if verdict is Verdict.INCORRECT:
            doubt = f", unless by {' or '.join(undecided)} before it, which is undecided" if undecided else ""
            return (f"first made wrong by {name} (change {number} of {len(changes)}){doubt}",)
        undecided = [] if verdict and verdict.is_right else [*undecided, name]
    return ("no single pass could be blamed",)


def _changes(source: Function, arguments: Sequence[str]) -> list[tuple[str, str]]:
    """Each pass that changed the function or one that it calls, with the whole module afterwards."""
    watched, functions = [source.name], source.module.functions
    for name in watched:
        named = dict.fromkeys(named_globals(functions[name]))
        watched += [
            each for each in named if each in functions and functions[each].is_definition and each not in watched
        ]
    can_be_listed = not any(name.startswith('"') or name.isdecimal() for name in watched)
    only = [f"-filter-print-funcs={','.join(watched)}"] if can_be_listed else []
    command = [find_tool("opt"), *arguments, "-disable-output", "-print-changed=quiet", "-print-module-scope", *only]
    dumps = subprocess.run(command, input=source.module.text.encode(), capture_output=True).stderr
    _, *parts = _DUMP.split(dumps.decode(errors="replace"))
    return list(zip(parts[::2], parts[1::2], strict=True))
