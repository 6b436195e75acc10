"""Mutate pairs at random, and hold each verdict of `llfp check` against a second, concrete interpreter.

The pairs are random functions before and after opt, or those in the folders. A fault is an acceptance of what the
interpreter shows to be wrong, a counterexample that it contradicts, a claim that a source which it runs is always
undefined, or a crash. The exit status is 1 if there is one. Needs x86-64 Linux.
"""

import argparse
import gc
import math
import os
import sys
import time
from collections import Counter
from concurrent.futures import FIRST_COMPLETED, ProcessPoolExecutor, wait
from itertools import count, groupby
from pathlib import Path
from random import Random

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from soundness import campaign
from support import tool

BATCH = 25
"""Pairs for one task, and for one run of opt."""


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path, help="folders of pairs, as for `llfp check`")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=10_000, help="stop when llfp has judged so many mutants (10000)")
    parser.add_argument("--seconds", type=float, default=math.inf, help="stop after about so long")
    parser.add_argument("--jobs", type=int, default=1, help="processes (1)")
    parser.add_argument("--timeout", type=float, default=0.2, help="most seconds for one pair (0.2)")
    parser.add_argument("--share", type=float, default=0.1, help="judge this share of mutants that seem right (0.1)")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="write reproducers to FOLDER/faults and /doubts")
    arguments = parser.parse_args()
    if not arguments.folders and not tool("opt"):
        parser.error("needs opt, or a folder of pairs")
    if arguments.folders and not any(any(campaign.read_pairs(each)) for each in arguments.folders):
        parser.error("the folders hold no pair")
    return arguments


def run_batch(arguments, number, limit):
    seed = f"{arguments.seed}.{number}"
    if given := [pair for folder in arguments.folders for pair in campaign.read_pairs(folder)]:
        pairs = Random(seed).choices(given, k=BATCH)
    else:
        pairs = campaign.generated_pairs(seed, BATCH, scalable=number % 4 == 3)
    return campaign.run(pairs, seed, timeout=arguments.timeout, share=arguments.share, limit=limit)


def keep(folder, number, finding):
    folder.mkdir(parents=True, exist_ok=True)
    stem = f"{finding.kind.replace(' ', '-')}-{number}"
    (folder / f"{stem}.src.ll").write_text(f"; {finding.name}\n; {finding.detail}\n{finding.source}")
    (folder / f"{stem}.tgt.ll").write_text(finding.target)


def main():
    arguments, start = parse_arguments(), time.monotonic()
    counts, batches, files, running = Counter(), count(), count(), set()
    with ProcessPoolExecutor(arguments.jobs, initializer=gc.set_threshold, initargs=[100_000]) as pool:
        while True:
            left = arguments.count - counts["judged", "mutants"]
            while left > 0 and len(running) < arguments.jobs and time.monotonic() - start < arguments.seconds:
                running.add(pool.submit(run_batch, arguments, next(batches), left))
            if not running:
                break
            done, running = wait(running, return_when=FIRST_COMPLETED)
            for report in (each.result() for each in done):
                counts.update(report.counts)
                counts.update(("fault", each.kind) for each in report.faults)
                for fault in report.faults:
                    print(f"{fault.kind}: {fault.name}: {fault.detail[:100]}", flush=True)
                for folder, findings in (("faults", report.faults), ("doubts", report.doubts)):
                    for finding in findings if arguments.keep else ():
                        keep(arguments.keep / folder, next(files), finding)
    for group, items in groupby(
        sorted(counts.items(), key=lambda each: (each[0][0], -each[1])), lambda each: each[0][0]
    ):
        print(f"{group}:", "; ".join(f"{name} {total}" for (_, name), total in items))
    faults, judged = sum(total for (group, _), total in counts.items() if group == "fault"), counts["judged", "mutants"]
    seconds = sum(os.times()[:4])
    cost = f"{seconds:.0f} s of processor time, {1000 * seconds / max(judged, 1):.0f} ms each"
    print(f"{faults} faults in {judged} mutants; {cost}")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
