"""`llfp.conform`."""

import os
import tempfile
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace

from llfp.backend.conformance.catalogue import OPERATIONS, operation_named, subjects_of
from llfp.backend.conformance.planning import FileJob, Plan, Request, operation_plan
from llfp.backend.conformance.platforms import Platform, platform_named
from llfp.backend.conformance.result import Conformance
from llfp.errors import InputError, Span
from llfp.ieee.formats import IEEE_FORMATS, Format
from llfp.ir.files import Program, is_ir_text
from llfp.ir.folders import ir_files
from llfp.ir.model import Function, Module
from llfp.workers import pool

_TRIAL_SECONDS = 900


def conform(
    program: Program | Iterable[Program] | None = None,
    *,
    run_lines: bool = False,
    target: str | None = None,
    operations: Iterable[str] = (),
    formats: Iterable[str] = (),
    functions: Iterable[str] = (),
    cases: int | None = None,
    seed: int = 0,
    levels: Sequence[str] | None = None,
    llc: str | None = None,
    llc_arguments: Sequence[str] = (),
    clang_arguments: Sequence[str] = (),
    allowed: bool = True,
    reduce: bool = True,
    jobs: int | None = None,
    on_error: Callable[[InputError], None] | None = None,
    on_progress: pool.OnJobsDone | None = None,
) -> Generator[Conformance, None, None]:
    """Compile for a target, run, and compare bits and flags with the model. Results come in order as they are found.

    Without a `program`, each of `operations` is tested in each of `formats` (by default, all). With one, or several, or
    folders, each of their `functions` is. The target is by default the program's, or else the host's, and the `levels`
    are -O0 and -O2. With `run_lines`, each RUN line of llc gives its own, and `target` picks among the lines.
    `cases` is for each result. A C or C++ file is compiled for the target, with `clang_arguments`.

    Differences that LangRef allows are always counted, and are among the findings if `allowed`. With `reduce`, a
    finding has the simplest function and input that still fail.

    A bad function does not stop the rest. Its `InputError` goes to `on_error`, or else the first is raised at the end.
    """
    names, wanted = list(map(operation_named, operations)), list(map(_format, formats))
    functions = tuple(functions)
    is_one = isinstance(program, str | os.PathLike | Module | Function)
    programs: list[Program] = [program] if is_one else list(program or ())  # type: ignore[list-item, arg-type]
    if (program is None and functions) or (program is not None and (names or wanted)):
        raise InputError("choose operations and formats for a target alone, and functions for a file")
    if run_lines and program is None:
        raise InputError("--run-lines needs a file or a folder")
    if levels is not None and (not levels or set(levels) - {"-O0", "-O1", "-O2", "-O3"}):
        raise InputError("each level must be one of -O0, -O1, -O2 and -O3")
    if (cases is not None and cases < 1) or (jobs is not None and jobs < 1):
        raise InputError("there must be at least one case and one job")
    request = Request(
        None if target is None else platform_named(target),
        functions,
        cases,
        seed,
        tuple(dict.fromkeys(levels or ())),
        llc,
        tuple(llc_arguments),
        tuple(clang_arguments),
        run_lines,
        reduce,
        allowed,
        jobs or pool.all_cores(),
    )
    work: Sequence[Plan | FileJob]
    if program is None:
        platform = platform_named(target)
        pairs, setup = _operations(platform, names, wanted), request.setup_for(platform)
        work = [operation_plan(setup, *each) for each in pairs]
    else:
        work = list(_jobs(request, programs))
    return _run(work, request, on_error, on_progress)


def _format(name: str) -> Format:
    if found := next((each for each in IEEE_FORMATS if each.name == name), None):
        return found
    raise InputError(f"the format must be one of {', '.join(map(str, IEEE_FORMATS))}, not {name!r}")


def _operations(platform: Platform, names: Sequence[str], formats: Sequence[Format]) -> list[tuple[str, Format]]:
    pairs = (
        (name, f) for name in dict.fromkeys(names or OPERATIONS) for f in dict.fromkeys(formats or platform.formats)
    )
    if work := [(name, f) for name, f in pairs if subjects_of(name, f, platform)]:
        return work
    raise InputError(f"{platform.name} has no format for such a conversion to lead to: --format is that of its operand")


def _jobs(request: Request, programs: Sequence[Program]) -> Iterator[Plan | FileJob]:
    """A lone file is read at once, so that the call raises its errors. Only this process has standard input."""
    for program in programs:
        is_path = not (isinstance(program, Module | Function) or is_ir_text(program))
        file = os.fspath(program) if is_path else ""  # type: ignore[arg-type]
        if not os.path.isdir(file):
            job = FileJob(request, program, file, is_one_of_many=len(programs) > 1)
            yield job.open() if len(programs) == 1 or file == "-" else job
            continue
        for each in ir_files(file):
            if isinstance(each, OSError):
                yield Plan([[InputError(f"cannot read it: {each.strerror}", Span(each.filename or file))]])
            else:
                yield FileJob(request, each, each, is_one_of_many=True, is_in_folder=True)


def _run(
    work: Sequence[Plan | FileJob],
    request: Request,
    on_error: Callable[[InputError], None] | None,
    on_progress: pool.OnJobsDone | None,
) -> Generator[Conformance, None, None]:
    errors: list[InputError] = []
    is_empty = True
    with tempfile.TemporaryDirectory(prefix="llfp-conform-") as scratch:
        jobs = [replace(each, scratch=scratch) for each in work]
        with closing(pool.run(jobs, _TRIAL_SECONDS, request.jobs, on_progress)) as batches:
            for batch in batches:
                is_empty = False
                for outcome in [batch] if isinstance(batch, InputError) else batch:
                    if isinstance(outcome, Conformance):
                        yield outcome
                    else:
                        (on_error or errors.append)(outcome)
    if is_empty:
        line = f" and a RUN line of llc{f' for {request.target.name}' if request.target else ''}" * request.run_lines
        raise InputError(f"found no file with {'such ' * bool(request.functions)}a function{line}")
    if errors:
        raise errors[0]
