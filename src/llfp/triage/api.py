"""The public entry point."""

import os
import shlex
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from llfp.errors import InputError, Span, is_machine_failure
from llfp.ir.toolchain import find_tool
from llfp.triage.compiling.cache import Cache, CompileError
from llfp.triage.compiling.compiler import Compiler, EditError
from llfp.triage.compiling.wrappers import Wrappers
from llfp.triage.fix import patch
from llfp.triage.investigation import Investigation
from llfp.triage.project.external_outputs import ExternalOutputs
from llfp.triage.project.run_folder import RunFolder
from llfp.triage.project.workspace import Workspace, find_root
from llfp.triage.report.html import render_html
from llfp.triage.report.outputs import Outputs
from llfp.triage.result import Event, Report, Status
from llfp.triage.search.trials import Commands, TrialRunner

DEFAULT_BUDGET, DEFAULT_OUTPUT = 3600.0, "llfp-triage"

_BUILD_VARIABLE_ENDINGS = ("FLAGS", "PATH", "LIBS")


def triage(
    build: str,
    test: str | None = None,
    *,
    clean: str | None = None,
    bench: str | None = None,
    folder: str | os.PathLike[str] = ".",
    root: str | os.PathLike[str] | None = None,
    cc: str | None = None,
    cxx: str | None = None,
    fast_flags: str = "-ffast-math",
    harness: Sequence[str] = (),
    timeout: float | None = None,
    budget: float = DEFAULT_BUDGET,
    report_only: bool = False,
    apply: bool = False,
    output: str | os.PathLike[str] | None = DEFAULT_OUTPUT,
    on_event: Callable[[Event], None] = lambda event: None,
) -> Report:
    """Find the lines and flags by which fast-math breaks the tests of the project in `folder`, and a fix.

    The four commands are shell commands, and run in a copy of `root`. `report.html` and `fix.patch` are written to
    `output`, which is relative to `folder`. Nothing else of the user's changes, unless `apply` is set. A run that is
    interrupted or out of time is resumed by the same call.
    """
    start, commands = time.monotonic(), Commands(build, test, clean, bench)
    if not test and not report_only:
        raise InputError("give --test, or --report-only")
    if bench and not test:
        raise InputError("--bench needs --test, to know which builds pass")
    if apply and report_only:
        raise InputError("--report-only finds no fix to --apply")
    here = Path(folder).resolve()
    top = (here / root).resolve() if root else find_root(here, " ".join(filter(None, commands)))
    if not here.is_dir() or not here.is_relative_to(top):
        raise InputError(f"is no folder within {top}", Span(str(here)))
    compilers, fast_options = _find_compilers(cc, cxx), _split(fast_flags)
    outputs = Outputs((here / output).resolve()) if output else None
    with ExitStack() as stack:
        state, resumable = RunFolder(here), True
        stack.callback(lambda: state.close(resumable))
        stack.enter_context(_blaming(state.folder))
        left_out = [state.folder.parent, *(outputs.paths() if outputs else ())]
        settings = [value for name, value in os.environ.items() if not name.endswith(("PATH", "PWD"))]
        workspace = Workspace(top, here, state.folder, left_out, [*filter(None, commands), *settings])
        environment = sorted(item for item in os.environ.items() if item[0].endswith(_BUILD_VARIABLE_ENDINGS))
        state.keep_only_if(commands, compilers, fast_options, timeout, environment, workspace.fingerprint())
        compiler = Compiler(state.folder, workspace.contains)
        # A socket's path must be short, and a compiler's must have no spaces.
        short = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="llfp")))
        external_outputs = ExternalOutputs(workspace.is_private)
        stack.callback(external_outputs.restore)
        wrappers = Wrappers(short, compilers, fast_options, compiler, external_outputs)
        stack.callback(wrappers.close)
        runner = TrialRunner(commands, workspace, wrappers, state.folder / "journal", on_event)
        runner.timeout = timeout
        investigation = Investigation(runner, compiler, harness)
        try:
            _check_compiler(compiler.cache, compilers["CC"], fast_options)
            investigation.run(budget, report_only)
        except (InputError, EditError) as error:
            resumable = False
            raise error if isinstance(error, InputError) else InputError(str(error)) from None
        report = investigation.report
        resumable = report.status is Status.OUT_OF_TIME
        report.seconds = time.monotonic() - start
        if outputs:
            _write(report, workspace, outputs, here)
        if apply and (repair := investigation.repair) and repair.verified and repair.edits:
            patch.apply(repair.edits, workspace, set().union(*compiler.reads.values()))
            report.applied = True
        return report


def _find_compilers(cc: str | None, cxx: str | None) -> dict[str, str]:
    c = _locate(cc) if cc else find_tool("clang")
    name = os.path.basename(c)
    sibling = os.path.join(os.path.dirname(c), name if "++" in name else name.replace("clang", "clang++", 1))
    beside_real = os.path.join(os.path.dirname(os.path.realpath(c)), "clang++")
    use_sibling = "clang" in name and os.path.exists(sibling)
    return {
        "CC": os.path.abspath(c),
        "CXX": _locate(cxx) if cxx else os.path.abspath(sibling if use_sibling else beside_real),
    }


def _locate(name: str) -> str:
    if not (path := shutil.which(name)):
        raise InputError(f"there is no compiler {name!r}")
    return os.path.abspath(path)


def _split(flags: str) -> list[str]:
    try:
        # The build's own -O2 comes later, and would cancel -Ofast.
        return [
            each for word in shlex.split(flags) for each in (("-O3", "-ffast-math") if word == "-Ofast" else (word,))
        ]
    except ValueError as error:
        raise InputError(f"--fast-flags: {error}") from None


def _check_compiler(cache: Cache, cc: str, fast_options: Sequence[str]) -> None:
    """Otherwise a misspelt option would pass for a failure of the fast build."""
    command = [cc, *fast_options, "-S", "-emit-llvm", "-x", "c"]
    try:
        cache.from_text(command, os.curdir, "#ifndef __clang__\n#error this is not clang\n#endif\n", ".ll")
    except CompileError as error:
        options = shlex.join(fast_options)
        raise InputError(f"{cc} must be clang, and must accept {options}:\n{str(error).strip()}") from None


@contextmanager
def _blaming(folder: Path) -> Iterator[None]:
    """A failed write names no file, and nearly all of ours are to this folder."""
    try:
        yield
    except OSError as error:
        if is_machine_failure(error) and (not error.filename or error.filename2):
            raise OSError(error.errno, error.strerror, error.filename2 or str(folder)) from None
        raise


def _write(report: Report, workspace: Workspace, outputs: Outputs, here: Path) -> None:
    files = {cause.file for cause in report.causes if cause.file} | {each.file for each in report.lucky + report.uses}
    sources = {name: workspace.text(os.path.normpath(workspace.folder / name)) for name in files}
    patch_text, (_, earlier) = report.fix.patch if report.fix else "", outputs.paths()
    if not patch_text and earlier.exists():
        report.notes.append(f"{os.path.relpath(earlier, here)} is from an earlier run.")
    written = outputs.write(render_html(report, sources, here.name), patch_text)
    report.written += [os.path.relpath(path, here) for path in written]
