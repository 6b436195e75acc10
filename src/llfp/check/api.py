"""`llfp.check`, and the parts of it that other tools may use."""

import math
import os
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing

from llfp.check.decide import accepted
from llfp.check.driver.comparison import ParsedPairs, decide_timed, hard_limit
from llfp.check.driver.merging import merged
from llfp.check.driver.pipelines import Pipeline
from llfp.check.driver.planning import Checkable, OnSkip, plan
from llfp.check.exactness import FIRST_LOOK
from llfp.check.folds import ASSUMES
from llfp.check.folds.markdown import as_markdown, by_pair, in_brief
from llfp.check.folds.result import FoldResult
from llfp.check.judgement import judge
from llfp.check.result import Result
from llfp.errors import InputError
from llfp.ir.model import Function
from llfp.kernel.options import Options
from llfp.workers import pool

__all__ = ["check", "check_functions"]
__all__ += [
    "FIRST_LOOK",
    "Checkable",
    "Pipeline",
    "accepted",
    "decide_timed",
    "hard_limit",
    "judge",
    "plan",
    "validate",
]
__all__ += ["ASSUMES", "FoldResult", "as_markdown", "by_pair", "in_brief", "merged", "with_conditions_written_out"]

OnError = Callable[[InputError], None]
Results = Generator[Result, None, None]

_DEFAULT_OPTIONS = Options()


def check(
    *inputs: Checkable,
    options: Options | Sequence[Options] = _DEFAULT_OPTIONS,
    passes: str | None = None,
    opt_arguments: Sequence[str] = (),
    run_lines: bool = False,
    clang_arguments: Sequence[str] = (),
    rustc_arguments: Sequence[str] = (),
    functions: Iterable[str] = (),
    source_function: str = "src",
    target_function: str = "tgt",
    all_formats: bool = False,
    precondition: bool = False,
    with_ir: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    on_error: OnError | None = None,
    on_skip: OnSkip | None = None,
    on_progress: pool.OnJobsDone | None = None,
) -> Results:
    """Decide whether each target refines its source. Results come as they are found, in the order of the input.

    Two inputs are a before and an after, whose functions pair by name. Otherwise each input stands alone: in a module
    `@src` pairs with `@tgt`, and in a folder also `X.src.ll` with `X.tgt.ll`. With `passes`, `opt_arguments` or
    `run_lines`, each input goes through opt, and each function that changes is checked. So it is with a C,
    C++ or Rust file without `src`, if the compiler's arguments have a level: that very compilation is checked.

    `all_formats` gives each pair a result in every format, and `precondition` looks for a condition that makes a wrong
    pair right. With either, or `with_ir`, each result is a `FoldResult`, which also holds the pair as text.

    With several `options`, each pair gets one result under each. `jobs` worker processes do the work (one for each
    core), or the Dask cluster at the address `scheduler`. Closing the generator ends them.

    Bad input does not stop the rest. Each `InputError` goes to `on_error`, or else the first is raised at the end.
    A RUN line that runs opt and cannot be followed goes to `on_skip`.
    """
    variants = validate(options, jobs)
    work, lack = plan(
        inputs,
        variants,
        passes=passes,
        opt_arguments=opt_arguments,
        run_lines=run_lines,
        clang_arguments=clang_arguments,
        rustc_arguments=rustc_arguments,
        functions=functions,
        source_function=source_function,
        target_function=target_function,
        on_skip=on_skip,
    )
    if scheduler and any(isinstance(job, ParsedPairs) for job in work):
        raise InputError("a scheduler takes files and text, not parsed IR")
    wanted: Sequence[pool.Job[Result]] = work
    if all_formats or precondition or with_ir:
        from llfp.check.folds.jobs import fold_jobs

        wanted = fold_jobs(work, all_formats, precondition)
    return merged(_deliver(_run(wanted, variants, jobs, scheduler, on_progress), on_error, lack))


def check_functions(
    pairs: Iterable[tuple[Function, Function]],
    *,
    options: Options | Sequence[Options] = _DEFAULT_OPTIONS,
    jobs: int | None = None,
    on_error: OnError | None = None,
    on_progress: pool.OnJobsDone | None = None,
) -> Results:
    """`check` for any number of parsed (source, target) pairs, which share one pool of workers.

    `on_progress` counts pairs, not files.
    """
    variants, listed = validate(options, jobs), list(pairs)
    in_pairs = (lambda share, _: on_progress(share * len(listed), len(listed))) if on_progress else None
    return _deliver(_run([ParsedPairs(listed, variants)], variants, jobs, None, in_pairs), on_error, "")


def with_conditions_written_out(source: Function, target: Function) -> tuple[Function, Function]:
    """The pair with `"llfp-assume"` as instructions, for a tool that edits it or calls `judge`."""
    if ASSUMES not in source.attributes and ASSUMES not in target.attributes:
        return source, target
    from llfp.check.folds.assumptions import with_conditions

    ours, theirs = with_conditions(source, target)
    return ours.function, theirs.function


def validate(options: Options | Sequence[Options], jobs: int | None) -> tuple[Options, ...]:
    variants = (options,) if isinstance(options, Options) else tuple(options)
    if not variants or (jobs is not None and jobs < 1):
        raise InputError("there must be at least one job and one set of options")
    for each in variants:
        if not 0 < each.timeout < math.inf:
            raise InputError(f"the time-out must be a positive number of seconds, not {each.timeout}")
        if each.max_ulp is not None and not each.max_ulp >= 0:
            raise InputError(f"the error bound must be at least 0 ulp, not {each.max_ulp}")
        if each.dump_smt:
            os.makedirs(each.dump_smt, exist_ok=True)
    return variants


def _run(
    work: Sequence[pool.Job[Result]],
    variants: Sequence[Options],
    jobs: int | None,
    scheduler: str | None,
    on_progress: pool.OnJobsDone | None,
) -> Generator[Result | InputError, None, None]:
    seconds = max(map(hard_limit, variants))
    if scheduler is None:
        return pool.run(work, seconds, jobs or pool.all_cores(), on_progress)
    from llfp.workers import cluster

    return cluster.run(work, seconds, scheduler, on_progress)


def _deliver(outcomes: Generator[Result | InputError, None, None], on_error: OnError | None, lack: str) -> Results:
    first_error, previous = None, None
    with closing(outcomes):
        for outcome in outcomes:
            if isinstance(outcome, Result):
                yield outcome
            elif on_error is None:
                first_error = first_error or outcome
            elif not (isinstance(previous, InputError) and previous.args == outcome.args):  # Once for all variants.
                on_error(outcome)
            previous = outcome
    if previous is None and lack:
        raise InputError(f"nothing to compare: {lack}")
    if first_error:
        raise first_error
