"""`llfp.hunt`."""

import hashlib
import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from tempfile import TemporaryDirectory

from llfp.check.api import validate
from llfp.errors import InputError, Span
from llfp.hunt.inputs import Inputs
from llfp.hunt.pursuit import Pursuit
from llfp.hunt.quarry import Quarry
from llfp.hunt.result import Fault, Hunt
from llfp.hunt.state import REPORT_NAME, State, held
from llfp.ir.files import Program, functions_in, is_ir_text
from llfp.ir.folders import ir_files
from llfp.ir.model import Function
from llfp.ir.toolchain import as_bytes
from llfp.kernel.options import Options
from llfp.workers import pool

DEFAULT_SECONDS = 60.0


def hunt(
    *seeds: Program,
    output: str | os.PathLike[str],
    passes: str | None = None,
    opt_arguments: Sequence[str] = (),
    target: str | None = None,
    llc_arguments: Sequence[str] = (),
    options: Options | None = None,
    seconds: float | None = None,
    count: int | None = None,
    seed: int = 0,
    known: Iterable[str] = (),
    jobs: int | None = None,
    scheduler: str | None = None,
    on_fault: Callable[[Fault], None] | None = None,
    on_error: Callable[[InputError], None] | None = None,
    on_progress: Callable[[Hunt], None] | None = None,
) -> Hunt:
    """Hunt in opt's `passes`, or in llc for a `target`, and write a report in `output` for each cause of a fault.

    The functions are generated, and mutated from the `seeds`: files, folders, text or parsed IR. The hunt goes on from
    where the last in `output` stopped, for `seconds`, or until `count` functions have been tried in all. With neither
    it takes a minute. The causes in `known` get no report.

    `on_fault` is told of each new fault once its report is written. A bad seed does not stop the rest: its `InputError`
    goes to `on_error`, or else is raised at once. However the hunt ends, its state is saved and `on_progress` is told.
    """
    (options,), folder = validate(options or Options(), jobs), os.fspath(output)
    if (seconds is not None and not 0 < seconds < math.inf) or (count is not None and count < 1):
        raise InputError("the seconds and the count must be positive numbers")
    functions = list(_seed_functions(seeds, folder, on_error or _raise))
    if seeds and not functions:
        raise InputError("the seeds define no function")
    digest = hashlib.sha256(b"".join(as_bytes(each.text) for each in functions)).hexdigest()
    with _quarry(passes, opt_arguments, target, llc_arguments, options) as quarry, held(folder):
        pipeline = " ".join([passes or "", *opt_arguments]).strip()
        inputs = Inputs(seed, functions, pipeline, target is not None, quarry.formats)
        settings = {"seed": seed, "seed files": digest, "generator": Inputs.VERSION, "LLVM": quarry.version}
        state = State(folder, settings | quarry.settings(), known)
        pursuit = Pursuit(quarry, inputs, state, jobs or pool.all_cores(), scheduler, on_fault, on_progress)
        return pursuit.run(seconds or (math.inf if count else DEFAULT_SECONDS), count)


@contextmanager
def _quarry(
    passes: str | None, opt_arguments: Sequence[str], target: str | None, llc_arguments: Sequence[str], options: Options
) -> Iterator[Quarry]:
    if (passes is not None or bool(opt_arguments)) == (target is not None):
        raise InputError("hunt either in opt, with --passes, or in llc, with --target")
    if target is None:
        if llc_arguments:
            raise InputError("--llc-args needs --target")
        from llfp.hunt.passes import Passes

        yield Passes(passes, opt_arguments, options)
        return
    from llfp.hunt.backends import Backend

    with TemporaryDirectory(prefix="llfp-hunt-", ignore_cleanup_errors=True) as scratch:
        yield Backend(target, llc_arguments, scratch)


def _raise(error: InputError) -> None:
    raise error


def _seed_functions(
    seeds: Iterable[Program], output: str, on_error: Callable[[InputError], None]
) -> Iterator[Function]:
    for seed in seeds:
        is_folder = isinstance(seed, str | os.PathLike) and not is_ir_text(seed) and os.path.isdir(seed)
        for found in ir_files(os.fspath(seed)) if is_folder else [seed]:  # type: ignore[arg-type]
            if isinstance(found, OSError):
                on_error(InputError(str(found.strerror), Span(found.filename)))
            elif not (is_folder and _is_report(str(found), output)):
                yield from _definitions(found, is_folder, on_error)


def _is_report(path: str, output: str) -> bool:
    """Were its own reports among its seeds, a hunt could not resume."""
    folder, name = os.path.split(os.path.realpath(path))
    return folder == os.path.realpath(output) and bool(REPORT_NAME.fullmatch(name))


def _definitions(program: Program, may_be_empty: bool, on_error: Callable[[InputError], None]) -> Iterator[Function]:
    try:
        functions = functions_in(program, ())
    except InputError as error:
        if not (may_be_empty and "defines no function" in error.message):
            on_error(error)
        return
    for each in functions:
        try:
            if each.blocks:
                yield each
        except InputError as error:
            on_error(error)
