"""From what the caller names (files, folders, text, parsed IR) to jobs."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from shlex import join

from llfp import ir
from llfp.check.driver.comparison import ParsedPairs, Text
from llfp.check.driver.jobs import BadJob, OptJob, PairJob, PathOrText, Request, name_of, read_source
from llfp.check.driver.pairing import Selection, own_pairs, same_name_pairs
from llfp.check.driver.pipelines import Pipeline
from llfp.errors import InputError, Span
from llfp.ir.folders import half_of, ir_files, other_half
from llfp.ir.lit import Invocation, Skipped, invocations
from llfp.ir.model import Function, Module
from llfp.ir.toolchain import find_tool
from llfp.kernel.options import Options
from llfp.workers.packed import Packed

Checkable = str | os.PathLike[str] | Module | Function | Invocation
"""A file, a folder, "-" for standard input, IR text, something that `llfp.parse` made, or a run of opt."""

FileJob = PairJob | OptJob | BadJob
OnSkip = Callable[[Skipped], None]
"""Told of each RUN line that runs opt and is not followed."""

_LEVEL = re.compile("O[0-3sz]")


def plan(
    inputs: Sequence[Checkable],
    variants: Sequence[Options],
    *,
    passes: str | None = None,
    opt_arguments: Sequence[str] = (),
    run_lines: bool = False,
    clang_arguments: Sequence[str] = (),
    rustc_arguments: Sequence[str] = (),
    functions: Iterable[str] = (),
    source_function: str = Selection.source,
    target_function: str = Selection.target,
    on_skip: OnSkip | None = None,
) -> tuple[Sequence[FileJob | ParsedPairs], str]:
    """The jobs, and the error message in case they hold no pair. It is empty if that would be no error."""
    names = [functions] if isinstance(functions, str) else functions
    source, target = source_function.removeprefix("@"), target_function.removeprefix("@")
    selection = Selection(frozenset(name.removeprefix("@") for name in names), source, target)
    request = Request(variants, selection, clang_arguments, rustc_arguments)
    wanted = " or @".join(sorted(selection.functions))
    if passes is not None and _LEVEL.fullmatch(passes):
        passes = f"default<{passes}>"
    arguments = (*([] if passes is None else [f"-passes={passes}"]), *opt_arguments)
    if not inputs:
        raise InputError("nothing to compare: no input was given")
    if passes is not None and run_lines:
        raise InputError("the passes come either from --passes or from --run-lines")
    if len(runs := [each for each in inputs if isinstance(each, Invocation)]) == len(inputs):
        return [_job_of(run, Text(run.span.file, run.text), request, arguments) for run in runs], ""
    if arguments or run_lines:
        find_tool("opt")
        jobs = Packed(_opt_jobs([_as_source(each) for each in inputs], request, arguments, run_lines, on_skip))
        if not jobs:
            return jobs, f"found no IR file{' with a RUN line for opt' * run_lines}"
        return jobs, wanted and f"opt changes no function named @{wanted}"
    lack = f"found no X.src.ll with X.tgt.ll, and no @{source} with @{target}"
    lack = f"no pair of functions is named @{wanted}" if wanted else lack
    if (parsed := _parsed_pairs(inputs, selection)) is not None:
        return [ParsedPairs(parsed, variants)], lack
    sources = [_as_source(each) for each in inputs]
    if (
        not wanted
        and len(sources) != 2
        and all((one := request.compilation(each)) and one.optimizes for each in sources)
    ):
        lack = ""  # The compiler may change no function.
    return Packed(_pair_jobs(sources, request)), lack


def _parsed_pairs(inputs: Sequence[Checkable], selection: Selection) -> list[tuple[Function, Function]] | None:
    match inputs:
        case [Function() as source, Function() as target]:
            return [(source, target)]
        case [Module() as before, Module() as after]:
            pairs = list(same_name_pairs(before, after, selection))
        case [Module() as before]:
            after, pairs = before, []
            for pair in own_pairs(before, selection):
                if isinstance(pair, InputError):
                    raise pair
                pairs.append(pair)
        case _:
            return None
    return [(before.functions[source], after.functions[target]) for source, target in pairs]


def _as_source(given: Checkable) -> PathOrText:
    if isinstance(given, Invocation):
        raise InputError("a run of opt has its own arguments, and can be checked only with other runs")
    if isinstance(given, Function):
        raise InputError("a parsed function can be compared only with one other parsed function")
    if isinstance(given, Module):
        return Text(given.file, ir.print_module(given, exact=True))
    if ir.is_ir_text(given):
        return Text("<text>", given)
    path = os.fspath(given)
    is_stream = path == "-" or (os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path))
    return read_source(path) if is_stream else path  # A pipe can be read only once, and not by a worker.


def _pair_jobs(sources: Sequence[PathOrText], request: Request) -> Iterator[FileJob]:
    paths = [source for source in sources if isinstance(source, str)]
    if len(sources) == 2 and not any(map(os.path.isdir, paths)) and list(map(half_of, paths)) != ["src", "src"]:
        yield PairJob(request, sources[0], sources[1])
        return
    listed = set(paths)
    for source, is_named in _expand(sources):
        if isinstance(source, BadJob):
            yield source
        elif isinstance(source, Text) or not (other := other_half(source)):
            yield PairJob(request, source, None, is_named)
        else:
            before, after = (source, other) if half_of(source) == "src" else (other, source)
            if not os.path.lexists(other) and os.path.lexists(source):
                yield PairJob(request, source, hint=f"and there is no {other}")
            elif source == before or (is_named and before not in listed):
                yield PairJob(request, before, after)


def _opt_jobs(
    sources: Sequence[PathOrText],
    request: Request,
    arguments: tuple[str, ...],
    from_run_lines: bool,
    on_skip: OnSkip | None,
) -> Iterator[FileJob]:
    for source, is_named in _expand(sources):
        if isinstance(source, BadJob):
            yield source
        elif not from_run_lines:
            yield OptJob(request, source, Pipeline(arguments), (), is_named)
        else:
            yield from _run_line_jobs(source, is_named, request, arguments, on_skip)


def _run_line_jobs(
    source: PathOrText, is_named: bool, request: Request, trusted: Sequence[str], on_skip: OnSkip | None
) -> Iterator[FileJob]:
    try:
        file, text, _ = read_source(source)
    except InputError as error:
        yield BadJob(name_of(source), error)
        return
    found = invocations(text, file, "opt")
    runs, skipped = (
        [each for each in found if isinstance(each, Invocation)],
        [each for each in found if isinstance(each, Skipped)],
    )
    for each in skipped:
        if each.is_error:
            yield BadJob(file, each.as_error())
        elif on_skip:
            on_skip(each)
    if is_named and not runs and not any(each.is_error for each in skipped):
        reasons = "".join(f"\nline {each.span.line}: {each.reason}" for each in skipped if not on_skip)
        lack = "no RUN line that runs opt can be followed" if skipped else "no RUN line runs opt on this file"
        yield BadJob(file, InputError(lack + reasons, Span(file)))
    for run in runs:
        is_plain = run.origin == "%s" and not run.earlier
        given = source if run.text is text else Text(file, run.text)
        label = (_label(run),) if len(runs) > 1 or not is_plain else ()
        yield replace(_job_of(run, given, request, trusted), run_lines=label, must_have_pairs=is_named and is_plain)


def _job_of(run: Invocation, source: PathOrText, request: Request, trusted: Sequence[str]) -> OptJob:
    *earlier, last = (Pipeline.confining(*each, trusted) for each in (*run.earlier, (run.arguments, run.files)))
    return OptJob(request, source, last, must_have_pairs=False, earlier=tuple(earlier))


def _label(run: Invocation) -> str:
    earlier = "".join(f", after opt {join(words)}" for words, _ in reversed(run.earlier))
    return join(run.arguments) + earlier + ("" if run.origin == "%s" else f", on {run.origin}")


def _expand(sources: Sequence[PathOrText]) -> Iterator[tuple[PathOrText | BadJob, bool]]:
    """Each file, and whether it was named and not merely found in a folder."""
    for source in sources:
        if isinstance(source, Text) or not os.path.isdir(source):
            yield source, True
            continue
        for found in ir_files(source):
            if isinstance(found, OSError):
                yield BadJob(found.filename, InputError(str(found.strerror), Span(found.filename))), False
            else:
                yield found, False
