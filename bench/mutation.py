"""Mutate pairs at random, and hold each verdict of `llfp check` against runs on this processor.

A `correct` or `allowed` is a fault if the runs show a difference that the semantics forbids. An `incorrect` is a fault
if the runs are exact and show none on its input. The exit status is 1 if there is a fault. Needs x86-64 Linux.
"""

import argparse
import math
import subprocess
import sys
import time
from collections import Counter
from itertools import chain, count, islice
from pathlib import Path
from random import Random

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from soundness import campaign
from soundness.programs import program
from support import tool

import llfp

BATCH = 100


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path, help="folders of pairs, as for `llfp check`")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=10_000, help="mutants (10000)")
    parser.add_argument("--seconds", type=float, default=math.inf, help="stop after about so long")
    parser.add_argument("--programs", type=int, default=0, metavar="N", help="also put N random functions through opt")
    parser.add_argument("--originals", action="store_true", help="also judge each pair as it is")
    parser.add_argument("--tries", type=int, default=100, help="inputs for one pair (100)")
    parser.add_argument("--timeout", type=float, default=1.0, help="seconds for one pair (1)")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="write the faults and the undecided pairs here")
    arguments = parser.parse_args()
    if arguments.programs and not tool("opt"):
        parser.error("--programs needs opt")
    return parser, arguments


def optimized_programs(seed, how_many):
    random = Random(seed)
    before = "".join(program(random, f"f{number}") for number in range(how_many))
    command = [tool("opt"), "-S", "-passes=reassociate,instcombine<no-verify-fixpoint>,early-cse"]
    after = subprocess.run(command, input=before, stdout=subprocess.PIPE, text=True, check=True).stdout
    return campaign.pairs_of(llfp.parse(before), llfp.parse(after))


def main():
    parser, arguments = parse_arguments()
    start = time.monotonic()
    given = [pair for folder in arguments.folders for pair in campaign.read_pairs(folder)]
    given += optimized_programs(arguments.seed, arguments.programs) if arguments.programs else []
    if not (pairs := list(filter(campaign.can_run, given))):
        parser.error("there is no pair that the oracle can run")
    print(f"the oracle runs {len(pairs)} of {len(given)} pairs", flush=True)
    trials = chain(pairs if arguments.originals else (), campaign.mutants(pairs, arguments.seed, arguments.count))
    counts, numbers, judged, faults = Counter(), count(), 0, 0
    while time.monotonic() - start < arguments.seconds and (batch := list(islice(trials, BATCH))):
        report = campaign.judge(batch, arguments.tries, arguments.timeout)
        counts, judged, faults = counts + report.counts, judged + len(batch), faults + len(report.faults)
        for fault in report.faults:
            print(f"{fault.kind}: {fault.pair.name}: {fault.detail}", flush=True)
        for finding in report.faults + report.undecided if arguments.keep else ():
            arguments.keep.mkdir(parents=True, exist_ok=True)
            (arguments.keep / f"{finding.kind.replace(' ', '-')}-{next(numbers)}.ll").write_text(str(finding))
    for name, total in counts.most_common():
        print(f"{total:8} {name}")
    print(f"{faults} faults in {judged} pairs, {time.monotonic() - start:.0f} s")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
