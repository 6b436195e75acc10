"""Check what a compiler does to real code: the share of its floating-point functions decided, and why the rest is not.

A function counts if the compiler emits it, changes it, and it then computes with floats itself.
"""

import argparse
import json
import random
import re
import shlex
import sys
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from llfp.check.driver.comparison import hard_limit
from llfp.check.driver.jobs import PairJob, Request
from llfp.check.driver.pairing import Selection
from llfp.errors import InputError
from llfp.ir import display_name
from llfp.ir.types import FloatType, scalar_of
from llfp.kernel.options import Options
from llfp.workers import pool

DECIDED = ("correct", "allowed", "incorrect")
SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".rs")
COMPUTING = {"fadd", "fsub", "fmul", "fdiv", "frem", "fneg", "fcmp", "call", "invoke"}
COMPUTING |= {"fptrunc", "fpext", "fptosi", "fptoui", "sitofp", "uitofp"}


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("inputs", nargs="+", type=Path, metavar="PATH", help="C, C++ or Rust files, or folders of them")
    add("--clang-args", type=shlex.split, default=["-O2"], metavar="ARGS", help="as in --clang-args='-O2 -Iinclude'")
    add("--rustc-args", type=shlex.split, default=["-Copt-level=2"], metavar="ARGS")
    add("--files", type=int, metavar="N", help="only a sample of so many files")
    add("--functions", type=int, metavar="N", help="only a sample of so many functions from each file")
    add("--share", type=float, default=1, metavar="P", help="only so much of all functions, each equally likely")
    add("--seed", type=int, default=0, help="of the samples")
    add("--timeout", type=float, default=Options.timeout, help="seconds for one function")
    add("--jobs", type=int, default=pool.all_cores(), help="worker processes")
    add("--causes", type=int, default=10, metavar="N", help="how many causes of indecision to list")
    add("--save", type=Path, metavar="FILE", help="write every result there as JSON Lines")
    return parser.parse_args()


def computes_with_floats(function):
    return any(
        isinstance(scalar_of(type_), FloatType)
        for each in function.instructions()
        if each.opcode in COMPUTING
        for type_ in (each.type, *(operand.type for operand in each.operands))
    )


def sample(items, size, seed):
    items = list(items)
    return items if size is None or size >= len(items) else random.Random(seed).sample(items, size)


@dataclass(frozen=True)
class FloatJob:
    """A compilation, cut down to a sample of the functions that count."""

    job: PairJob
    size: int | None
    share: float
    seed: int

    @property
    def file(self):
        return self.job.file

    def open(self):
        comparison = self.job.open()
        after = comparison.modules[1].functions
        seed = f"{self.seed} {Path(self.file).name}"
        drawn = (pair for pair in comparison.pairs if random.Random(f"{seed} {pair[1]}").random() < self.share)
        comparison.pairs = sample((pair for pair in drawn if computes_with_floats(after[pair[1]])), self.size, seed)
        return comparison


def cause_of(result):
    """The reason without its names, numbers and place."""
    return re.sub(r"`?[%@][\w.$]+`?|\b\d[\d,.]*", "_", re.sub(r" \([^()]*(\(.*\))?:\d+\)$", "", result.reason))[:150]


def report(results, errors, seconds, causes):
    decided = sum(each.verdict in DECIDED for each in results)
    verdicts = ", ".join(f"{n} {verdict}" for verdict, n in Counter(each.verdict for each in results).most_common())
    print(
        f"{decided} of {len(results)} functions decided ({decided / len(results):.1%}) in {seconds:.0f} s: {verdicts}"
    )
    if vacuous := sum(each.vacuous for each in results):
        print(f"{vacuous} of them only because the source is never defined")
    if errors:
        print(f"{len(errors)} files were not compiled or define no function")
    for cause, number in Counter(cause_of(each) for each in results if each.verdict not in DECIDED).most_common(causes):
        print(f"{number:7}  {cause}")
    for each in results:
        if each.verdict == "incorrect":
            print(f"incorrect: {each.file} {display_name(each.function)}: {'; '.join([each.reason, *each.notes[-1:]])}")


def main():
    arguments, started = parse_arguments(), time.perf_counter()
    found = (each for path in arguments.inputs for each in (sorted(path.rglob("*")) if path.is_dir() else [path]))
    files = sample((each for each in found if each.suffix in SUFFIXES), arguments.files, arguments.seed)
    options = Options(timeout=arguments.timeout, advice=False)
    request = Request([options], Selection(), arguments.clang_args, arguments.rustc_args)
    drawing = arguments.functions, arguments.share, arguments.seed
    jobs = [FloatJob(PairJob(request, str(each)), *drawing) for each in files]
    outcomes = list(pool.run(jobs, hard_limit(options), arguments.jobs))
    errors = [each for each in outcomes if isinstance(each, InputError)]
    if not (results := [each for each in outcomes if not isinstance(each, InputError)]):
        sys.exit(str(errors[0]) if errors else "no function computes with floats")
    report(results, errors, time.perf_counter() - started, arguments.causes)
    if arguments.save:
        fields = ("file", "function", "verdict", "reason", "method", "seconds", "notes", "vacuous")
        lines = (json.dumps({name: getattr(each, name) for name in fields}) + "\n" for each in results)
        arguments.save.write_text("".join(lines))


if __name__ == "__main__":
    main()
