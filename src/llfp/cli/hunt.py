"""`llfp hunt`."""

import signal
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from threading import current_thread, main_thread

import llfp
from llfp.check.result import Result, Verdict
from llfp.cli.check_options import add_decision_options, options_from
from llfp.cli.files import BASELINE, Output
from llfp.cli.options import add_arguments_option, add_json_option, positive_integer, positive_number
from llfp.cli.output import Exit, count, paint, report_error, safe, say, say_json
from llfp.cli.progress import Progress
from llfp.errors import InputError
from llfp.hunt import Fault, Hunt

_USAGE = """\
llfp hunt [options] --passes PIPELINE [SEED...]   what opt gets wrong
       llfp hunt [options] --target NAME [SEED...]       what llc gets wrong"""
_EPILOG = """\
Run it again with the same --output to go on from where it stopped.

exit status: 0 no fault outside the baseline, 1 faults, 2 bad input or usage, 3 no function could be decided"""
_IN_A_BASELINE = "<hunt>"
"""The file under which a baseline lists causes."""
_SECONDS = 60.0


def configure(parser: ArgumentParser) -> None:
    parser.usage, parser.epilog = _USAGE, _EPILOG
    parser.add_argument("seeds", nargs="*", metavar="PATH", help="tests to mutate: IR, bitcode, C or C++, or a folder")
    group = parser.add_argument_group("where to hunt")
    add = group.add_argument
    add("--passes", "-passes", metavar="PIPELINE", help="in these passes of opt")
    add_arguments_option(group, "opt", "-mtriple=aarch64")
    add("--target", metavar="NAME", help="in llc, for a target of `llfp conform`")
    add_arguments_option(group, "llc", "-mcpu=x86-64-v3")
    add = parser.add_argument_group("how long").add_argument
    add("--seconds", type=positive_number, metavar="N", help=f"of this run ({_SECONDS:g}, unless --count is given)")
    add("--count", type=positive_integer, metavar="N", help="stop once so many functions have been tried in all")
    add("--seed", type=int, default=0, metavar="N", help="which functions are tried (0)")
    add = parser.add_argument_group("what to report").add_argument
    add("-o", "--output", default="llfp-hunt", metavar="FOLDER", help="for the reports and the state (llfp-hunt)")
    add("--baseline", metavar="FILE", help="leave out the faults listed there")
    add("--write-baseline", metavar="FILE", help="accept the faults found, and list them there with --baseline's")
    add("--quiet", "-q", action="store_true", help="print only the list of faults at the end")
    add_json_option(parser)
    add_decision_options(parser)
    parser.add_argument("--scheduler", metavar="ADDRESS", help="check on the Dask cluster at this address")


def execute(arguments: Namespace) -> int:
    earlier = llfp.Baseline.read(arguments.baseline) if arguments.baseline else None
    known = earlier.names_in(_IN_A_BASELINE) if earlier else []
    accepted = Output(arguments.write_baseline, BASELINE, arguments.seeds) if arguments.write_baseline else None
    if accepted:
        accepted.refuse_beside_json(arguments.json)
    stream = sys.stderr if arguments.json or (accepted and accepted.is_standard) else sys.stdout
    seconds = arguments.seconds or (None if arguments.count else _SECONDS)
    errors: list[InputError] = []
    seen: list[Hunt] = []

    def on_error(error: InputError) -> None:
        errors.append(error)
        report_error(error)

    def on_fault(fault: Fault) -> None:
        if not (arguments.quiet or arguments.json):
            say("\n".join(_details(fault)), stream)

    def on_progress(hunt: Hunt) -> None:
        seen[1:] = [hunt]
        tally = hunt.tally
        shares = [(tally.seconds - seen[0].tally.seconds) / seconds] if seconds else []
        shares += [tally.functions / arguments.count] if arguments.count else []
        progress.update(max(shares), 1, f"{tally.changed:,} checked, {count(len(hunt.faults), 'fault')}")

    def finish() -> None:
        for each in seen[-1].faults if arguments.json else ():
            say_json(vars(each) | {"version": seen[-1].version})
        say("\n".join(_summary(seen[-1], arguments)), stream)

    try:
        with _interrupted_by_a_kill(), Progress("hunting") as progress:
            hunt = llfp.hunt(
                *arguments.seeds,
                output=arguments.output,
                passes=arguments.passes,
                opt_arguments=arguments.opt_args,
                target=arguments.target,
                llc_arguments=arguments.llc_args,
                options=options_from(arguments),
                seconds=seconds,
                count=arguments.count,
                seed=arguments.seed,
                known=known,
                jobs=arguments.jobs,
                scheduler=arguments.scheduler,
                on_fault=on_fault,
                on_error=on_error,
                on_progress=on_progress,
            )
    except KeyboardInterrupt as stop:
        if seen:
            finish()
            say("interrupted: the same command goes on from here", sys.stderr)
        return 128 + int(stop.args[0] if stop.args else signal.SIGINT)
    finish()
    if accepted:
        baseline = llfp.Baseline(accepted.path)
        if earlier:
            baseline.update(earlier)  # with what `check` has listed there
        for fault in hunt.faults:
            baseline.add(Result(_IN_A_BASELINE, fault.cause, Verdict.INCORRECT, "", ""))
        accepted.write([baseline.text()])
        say(f"wrote {count(len(baseline), 'finding')} to {safe(accepted.path)}", stream)
    if errors:
        return Exit.BAD_INPUT
    if hunt.faults and not accepted:
        return Exit.FINDINGS
    return Exit.UNDECIDED if 0 < hunt.tally.changed == hunt.tally.undecided else Exit.OK


@contextmanager
def _interrupted_by_a_kill() -> Iterator[None]:
    """SIGTERM, as from `timeout`, ends a hunt as Ctrl-C does."""

    def interrupt(number: int, frame: object) -> None:
        raise KeyboardInterrupt(number)

    if current_thread() is not main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _details(fault: Fault) -> Iterator[str]:
    yield f"{safe(fault.reproducer)}: {paint(safe(fault.kind), 'bold red')}"
    yield from (safe(f"  {line}") for line in fault.source.splitlines())
    if fault.target:
        yield safe(f"  becomes, under {fault.culprit},")
        yield from (safe(f"  {line}") for line in fault.target.splitlines()[1:-1])
    if fault.inputs:
        yield safe(f"  given {', '.join(fault.inputs)}")
    yield safe(f"  {fault.reason.splitlines()[0]}")
    yield ""


def _summary(hunt: Hunt, arguments: Namespace) -> Iterator[str]:
    for each in () if arguments.json else hunt.faults:
        yield safe(f"{each.count:>6,}  {each.cause}")
    tally = hunt.tally
    resumed = f", resumed at {hunt.resumed_at:,}" if hunt.resumed_at else ""
    changed = "run" if arguments.target else "changed"
    checked = f"{tally.changed:,} {changed}, checked at {tally.rate:,.0f} a second"
    outcomes = f"{tally.right:,} right, {tally.undecided:,} undecided, {tally.wrong:,} wrong"
    yield f"{count(tally.functions, 'function')} in {tally.seconds:.1f} s{resumed}; {checked}: {outcomes}"
    known = f"; {len(hunt.known):,} more in the baseline" if hunt.known else ""
    where = f", reported in {safe(arguments.output)}" if hunt.faults else ""
    yield f"{count(len(hunt.faults), 'distinct fault')}{where}{known}"
