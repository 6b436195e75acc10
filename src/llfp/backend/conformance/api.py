"""`llfp.conform`."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

from llfp.backend.conformance.catalogue import OPERATIONS, operation_named, subjects_of
from llfp.backend.conformance.executable import llc_version, try_llc
from llfp.backend.conformance.platforms import Platform, find_platform, find_tools, platform_named
from llfp.backend.conformance.result import Conformance
from llfp.backend.conformance.trial import Setup, Trial
from llfp.errors import InputError
from llfp.ieee.formats import IEEE_FORMATS, Format
from llfp.ir.files import Program, functions_in
from llfp.ir.model import Function
from llfp.workers import pool

LEVELS = ("-O0", "-O2")
_TRIAL_SECONDS = 900


@dataclass
class _Job:
    """One trial, as the pool wants it."""

    trial: Trial
    file: str = ""

    def open(self) -> _Job:
        return self

    def __len__(self) -> int:
        return 1

    def load(self) -> None:
        pass

    def work(self, index: int, checkpoint: Callable[[Conformance], None]) -> Conformance:
        return self.trial.run()

    def lost(self, index: int, failure: str | None, seconds: float) -> Conformance:
        return replace(self.trial.blank, untested=(f"llfp {failure or 'ran out of time'}",), seconds=seconds)


def conform(
    program: Program | None = None,
    *,
    target: str | None = None,
    operations: Iterable[str] = (),
    formats: Iterable[str] = (),
    functions: Iterable[str] = (),
    cases: int | None = None,
    seed: int = 0,
    levels: Sequence[str] = LEVELS,
    llc: str | None = None,
    llc_arguments: Sequence[str] = (),
    clang_arguments: Sequence[str] = (),
    jobs: int | None = None,
    on_error: Callable[[InputError], None] | None = None,
    on_progress: pool.OnJobsDone | None = None,
) -> Generator[Conformance, None, None]:
    """Compile for a target, run, and compare bits and flags with the model. Results come in order as they are found.

    Without a `program`, each of `operations` is tested in each of `formats` (by default, all). With one, each of its
    `functions` is. The target is by default the program's, or else the host's. `cases` is for each result.
    A C or C++ file is compiled for the target, with `clang_arguments`.

    A bad function does not stop the rest. Its `InputError` goes to `on_error`, or else the first is raised at the end.
    """
    names, wanted = list(map(operation_named, operations)), list(map(_format, formats))
    functions = list(functions)
    if (program is None and functions) or (program is not None and (names or wanted)):
        raise InputError("choose operations and formats for a target alone, and functions for a file")
    if not levels or set(levels) - {"-O0", "-O1", "-O2", "-O3"}:
        raise InputError("each level must be one of -O0, -O1, -O2 and -O3")
    if (cases is not None and cases < 1) or (jobs is not None and jobs < 1):
        raise InputError("there must be at least one case and one job")
    chosen = [] if program is None else _functions(program, functions, target, clang_arguments)
    own = find_platform(chosen[0].module.triple) if chosen and target is None else None
    platform = own or platform_named(target)
    work = [(each.name, None, each) for each in chosen] or _operations(platform, names, wanted)
    tools = find_tools(platform, llc, tuple(llc_arguments))
    try_llc(tools)
    setup = Setup(tools, llc_version(tools), tuple(dict.fromkeys(levels)), cases, seed, "")
    return _run(setup, work, jobs or pool.all_cores(), on_error, on_progress)


_Work = Sequence[tuple[str, Format | None, Function | None]]


def _format(name: str) -> Format:
    if found := next((each for each in IEEE_FORMATS if each.name == name), None):
        return found
    raise InputError(f"the format must be one of {', '.join(map(str, IEEE_FORMATS))}, not {name!r}")


def _functions(
    program: Program, names: Sequence[str], target: str | None, clang_arguments: Sequence[str]
) -> list[Function]:
    """C is compiled for the target, which decides what `long double` and the constants of `<fenv.h>` are."""
    if target is None or (platform := platform_named(target)).is_native:
        return functions_in(program, names, clang_arguments)
    try:
        return functions_in(program, names, [f"--target={platform.triple}", *clang_arguments])
    except InputError as error:
        if "file not found" not in error.message:
            raise
        advice = f"for {platform.name}'s C headers: `apt install libc6-dev-{platform.debian_name}-cross`"
        raise InputError(f"{error.message}\n{advice}", error.span) from None


def _operations(platform: Platform, names: Sequence[str], formats: Sequence[Format]) -> _Work:
    pairs = (
        (name, f) for name in dict.fromkeys(names or OPERATIONS) for f in dict.fromkeys(formats or platform.formats)
    )
    if work := [(name, f, None) for name, f in pairs if subjects_of(name, f, platform)]:
        return work
    raise InputError(f"{platform.name} has no format for such a conversion to lead to: --format is that of its operand")


def _run(
    setup: Setup,
    work: _Work,
    jobs: int,
    on_error: Callable[[InputError], None] | None,
    on_progress: pool.OnJobsDone | None,
) -> Generator[Conformance, None, None]:
    errors: list[InputError] = []
    with tempfile.TemporaryDirectory(prefix="llfp-conform-") as scratch:
        trials = [_Job(Trial(replace(setup, scratch=scratch), *each)) for each in work]
        with closing(pool.run(trials, _TRIAL_SECONDS, jobs, on_progress)) as outcomes:
            for outcome in outcomes:
                if isinstance(outcome, Conformance):
                    yield outcome
                else:
                    (on_error or errors.append)(outcome)
    if errors:
        raise errors[0]
