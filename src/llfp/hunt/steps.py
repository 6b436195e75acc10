"""Narrowing a wrong pipeline to one pass, and InstCombine to one fold."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from difflib import get_close_matches

from llfp import ir
from llfp.check.api import Pipeline
from llfp.errors import InputError
from llfp.hunt.quarry import FILE
from llfp.ir.model import Function
from llfp.ir.toolchain import as_text
from llfp.ir.transform.extraction import standalone

IsWrong = Callable[[Function, Function], bool]

_DUMP = re.compile(r"^(?:; )?\*\*\* IR Dump After (.+?) on .*\*\*\*\n", re.MULTILINE)
_PASS = re.compile(r"([\w-]+)(<[^<>]*>)?(?![\w<(-])")
_ONE_PASS = re.compile(r"-passes=(?:loop-mssa\()?((?!default|\w*lto)[\w-]+)(<[^<>]*>)?\)?")
_CHOOSES_PASSES = re.compile(r"--?(passes=.*|O[0-3sz])", re.DOTALL)
_MOST_VISITS = 40


def only_pass(pipeline: Pipeline) -> str:
    """Its name, or "" if there are several."""
    chosen = list(filter(_CHOOSES_PASSES.fullmatch, pipeline.arguments))
    return match[1] if len(chosen) == 1 and (match := _ONE_PASS.fullmatch(chosen[0])) else ""


def optimized(function: Function, pipeline: Pipeline, *more: str) -> Function:
    lenient = Pipeline((*pipeline.lenient().arguments, *more))
    module = ir.parse(lenient.run(standalone([function]), FILE), FILE)
    if not module.defines("src"):
        raise InputError("opt deleted the function")
    return module.functions["src"]


def first_wrong_pass(function: Function, pipeline: Pipeline, is_wrong: IsWrong) -> tuple[str, Function, Pipeline]:
    """The pass to blame. If it goes wrong by itself too, also the function that it was given, and that pass alone."""
    options = ["-print-changed=quiet", "-print-module-scope", "-filter-print-funcs=src"]
    _, *parts = _DUMP.split(as_text(pipeline.lenient().printed(options, standalone([function]), FILE)))
    before = function
    for name, dump in zip(parts[::2], parts[1::2], strict=True):
        if is_wrong(before, after := ir.parse(dump, FILE).functions["src"]):
            for alone in _pipelines_of(name, pipeline):
                try:
                    if is_wrong(before, optimized(before, alone)):
                        return only_pass(alone), before, alone
                except InputError:
                    continue
            return name, function, pipeline
        before = after
    return "", function, pipeline


def _pipelines_of(class_name: str, pipeline: Pipeline) -> Iterator[Pipeline]:
    """Dumps name a pass by its class, which is much like its name in a pipeline."""
    spelled = _PASS.findall(Pipeline((*pipeline.arguments, "-print-pipeline-passes", "-disable-output")).run("", FILE))
    others = [each for each in pipeline.arguments if not _CHOOSES_PASSES.fullmatch(each)]
    for name in get_close_matches(class_name.removesuffix("Pass").lower(), sorted({each for each, _ in spelled}), 1):
        variants = dict.fromkeys([name, *(name + parameters for each, parameters in spelled if each == name)])
        for passes in (*variants, f"loop-mssa({name})"):
            yield Pipeline((f"-passes={passes}", *others))


def first_wrong_fold(
    source: Function, target: Function, pipeline: Pipeline, is_wrong: IsWrong
) -> tuple[Function, Function]:
    """The function before and after the one visit of InstCombine that makes it wrong, if opt can count visits."""
    before, seen, final = source, ir.print_function(source), ir.print_function(target)
    with suppress(InputError):
        for last in range(_MOST_VISITS):
            after = optimized(source, pipeline, f"-debug-counter=instcombine-visit={f'0-{last}' if last else 0}")
            if (text := ir.print_function(after)) != seen:
                if (before is source and text == final) or is_wrong(before, after):
                    return before, after
                before, seen = after, text
            if text == final:
                break
    return source, target
