"""Time `llfp check` on a folder of pairs or a table of opt runs, alone or side by side with Alive2.

A table is tab-separated with a header. Each row has a file, relative to --files, and opt's arguments for it.
"""

import argparse
import csv
import json
import re
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from dataclasses import asdict
from pathlib import Path

from llfp.check.driver.comparison import hard_limit
from llfp.check.driver.jobs import OptJob, Request
from llfp.check.driver.pairing import Selection
from llfp.check.driver.pipelines import Pipeline
from llfp.check.driver.planning import plan
from llfp.check.result import Result
from llfp.cli.progress import Progress
from llfp.errors import InputError
from llfp.ir import toolchain
from llfp.kernel.options import Options
from llfp.workers import pool

DECIDED = ("correct", "allowed", "incorrect")
ALIVE_QUERY_MILLISECONDS, ALIVE_SECONDS = 10_000, 30


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("input", type=Path, help="a folder of pairs, or a table")
    parser.add_argument("--files", type=Path, help="the folder of a table's files (`files` beside it)")
    parser.add_argument("--match", default="", metavar="REGEX", help="only the files whose path has this")
    parser.add_argument("--jobs", type=int, default=1, help="worker processes (1, as Alive2 has)")
    parser.add_argument("--timeout", type=float, default=Options.timeout, help="seconds for one function")
    parser.add_argument("--undef", action="store_true", help="let arguments be undef, for llfp alone")
    parser.add_argument("--practice", action="store_true", help="follow LLVM's own readings, for llfp alone")
    parser.add_argument("--slowest", type=int, default=10, metavar="N", help="how many of the slowest pairs to list")
    parser.add_argument("--reasons", type=int, default=10, metavar="N", help="how many causes of indecision to list")
    parser.add_argument("--save", type=Path, metavar="FILE", help="write every result there as JSON Lines")
    parser.add_argument("--alive-tv", type=Path, metavar="PATH", help="also run this alive-tv, one process a pair")
    return parser.parse_args()


def find_jobs(arguments, options):
    request = Request([options], Selection())
    if arguments.input.is_dir():
        jobs, _ = plan([arguments.input], [options])
    else:
        folder = arguments.files or arguments.input.parent / "files"
        _, *rows = csv.reader(arguments.input.read_text().splitlines(), delimiter="\t")
        jobs = (OptJob(request, str(folder / file), Pipeline(tuple(shlex.split(words)))) for file, words, *_ in rows)
    return [job for job in jobs if re.search(arguments.match, job.file)]


def name(result):
    return f"{Path(result.file).name} @{result.function}"


def print_summary(results, wall, arguments):
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10))
    times = sorted(result.seconds for result in results)
    decided = sum(result.verdict in DECIDED for result in results)
    print(f"{len(results)} pairs in {wall:.2f} s with --jobs {arguments.jobs}; {decided / len(results):.2%} decided")
    print(f"reading and deciding: {sum(times):.2f} s in all, median {1000 * times[len(times) // 2]:.1f} ms")
    print(f"peak memory of a worker or tool: {peak:.0f} MiB\n")
    for verdict, number in Counter(result.verdict for result in results).most_common():
        print(f"{number:7}  {verdict}")

    print(f"\n{'wrong':>7}  {'right in practice':>17}  kind")
    passing = Counter(result.kind for result in results if result.practice)
    for kind, number in Counter(result.kind for result in results if result.kind).most_common():
        print(f"{number:7}  {passing[kind]:17}  {kind}")

    by_method = defaultdict(list)
    for result in results:
        by_method[result.method].append(result.seconds)
    print(f"\n{'pairs':>7}  {'total s':>8}  {'mean ms':>8}  method")
    for method, seconds in sorted(by_method.items(), key=lambda entry: -sum(entry[1])):
        print(f"{len(seconds):7}  {sum(seconds):8.2f}  {1000 * sum(seconds) / len(seconds):8.1f}  {method}")

    print("\nslowest")
    for result in sorted(results, key=lambda result: -result.seconds)[: arguments.slowest]:
        print(f"{result.seconds:7.2f}  {result.verdict:11}  {result.method:16}  {name(result)}")

    undecided = [result for result in results if result.verdict not in DECIDED]
    if reasons := Counter(re.sub(r" \([^()]*:\d+\)$", "", result.reason) for result in undecided):
        print("\nundecided")
        for reason, number in reasons.most_common(arguments.reasons):
            print(f"{number:7}  {reason}")


def alive_inputs(job, scratch):
    """The files that alive-tv reads for this job. Making them is not counted against it."""
    if not isinstance(job, OptJob):
        return [job.before, job.after] if job.after else [job.before]
    comparison, files = job.open(), [scratch / "before.ll", scratch / "after.ll"]
    for file, side in zip(files, (comparison.before, comparison.after), strict=True):
        file.write_text(side.text)
    return files


def run_alive(program, files, function):
    """Its verdict and seconds on one pair."""
    function = function.strip('"')
    choice = [f"--func={function}"] if len(files) == 2 else [f"--src-fn={function}", f"--tgt-fn=tgt{function[3:]}"]
    command = [program, "--disable-undef-input", f"--smt-to={ALIVE_QUERY_MILLISECONDS}", *choice, *files]
    start = time.perf_counter()
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=ALIVE_SECONDS)
    except subprocess.TimeoutExpired:
        return "unproved", time.perf_counter() - start
    seconds = time.perf_counter() - start
    counts = {kind for number, kind in re.findall(r"(\d+) ([\w-]+) transformations", done.stdout) if int(number)}
    if "incorrect" in counts:
        return "incorrect", seconds
    return "correct" if counts == {"correct"} else "unproved" if counts else "error", seconds


def run_peer(program, jobs, results):
    """Alive2's (verdict, seconds) for each of our results."""
    job_of, peer, current = {job.file: job for job in jobs}, [], None
    with tempfile.TemporaryDirectory() as scratch, Progress("alive-tv") as progress:
        for result in results:
            if current != result.file:
                current, files = result.file, alive_inputs(job_of[result.file], Path(scratch))
            peer.append(run_alive(program, files, result.function))
            progress.update(len(peer), len(results))
    return peer


def print_comparison(results, wall, peer):
    rows = [(ours, *theirs) for ours, theirs in zip(results, peer, strict=True)]
    both = [(ours, verdict, seconds) for ours, verdict, seconds in rows if {ours.verdict, verdict} <= set(DECIDED)]
    total = sum(seconds for _, seconds in peer)
    print(f"\nAlive2: {dict(Counter(verdict for verdict, _ in peer))}")
    print(f"on all {len(rows)} pairs: {total:.2f} s against {wall:.2f} s, {total / wall:.1f} times as long")
    if both:
        theirs, ours = sum(seconds for *_, seconds in both), sum(result.seconds for result, *_ in both)
        print(f"on the {len(both)} that both decide: {theirs:.2f} s against {ours:.2f} s, {theirs / ours:.1f} times")
    for ours, verdict, _ in both:
        if (ours.verdict == "incorrect") != (verdict == "incorrect"):
            print(f"disagreement: {name(ours)}: llfp {ours.verdict} ({ours.reason}), Alive2 {verdict}")


def main():
    arguments = parse_arguments()
    if arguments.alive_tv:  # Learn now that it cannot start, not after the whole run.
        subprocess.run([arguments.alive_tv, "--version"], stdout=subprocess.DEVNULL, check=True)
    if not arguments.input.is_dir():
        toolchain.find_tool("opt")
    options = (Options.practice if arguments.practice else Options)(
        timeout=arguments.timeout, undef_inputs=arguments.undef
    )
    start = time.perf_counter()
    jobs = find_jobs(arguments, options)
    with Progress("llfp") as progress:
        outcomes = list(pool.run(jobs, hard_limit(options), arguments.jobs, progress.update))
    wall = time.perf_counter() - start
    results = [each for each in outcomes if isinstance(each, Result)]
    errors = [each for each in outcomes if isinstance(each, InputError)]
    for error in errors:
        print(f"error: {error}", file=sys.stderr)
    if not results:
        sys.exit("no pair was found")
    print_summary(results, wall, arguments)

    records = [asdict(result) for result in results] if arguments.save else []
    if arguments.alive_tv:
        peer = run_peer(arguments.alive_tv, jobs, results)
        print_comparison(results, wall, peer)
        for record, (verdict, seconds) in zip(records, peer, strict=False):
            record["alive2"] = {"verdict": verdict, "seconds": seconds}
    if arguments.save:
        arguments.save.write_text("".join(json.dumps(record) + "\n" for record in records))
    return 2 if errors else 0


if __name__ == "__main__":
    sys.exit(main())
