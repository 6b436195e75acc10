"""Read every .ll file in some folders, print it from the model, and have opt confirm that it is the same module.

Also times the reader, as a ratio to `opt` reading and verifying the same files.
"""

import argparse
import difflib
import os
import re
import sys
import time
from collections import Counter
from pathlib import Path

from llfp.errors import InputError
from llfp.ir import print_module, read
from llfp.ir.toolchain import run_opt, run_tool

# The order of a block's predecessors in this comment follows the order of uses, which has no meaning.
PREDECESSORS = re.compile(r" +; preds = .*")


def normal_form(text: str, file: str) -> list[str]:
    return PREDECESSORS.sub("", run_opt(text, [], file)).splitlines()


def child_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def round_trip(path: Path, totals: Counter[str]) -> list[str]:
    """The lines that differ."""
    start = time.process_time()
    module = read(path)
    opened = time.process_time()
    totals["instructions"] += sum(len(block.instructions) for f in module.functions.values() for block in f.blocks)
    forced = time.process_time()
    for function in module.functions.values():
        function.origin = None  # so that declarations too are printed from the model
    printed = print_module(module)
    totals.update(bytes=path.stat().st_size)
    totals.update({"open": opened - start, "bodies": forced - opened, "print": time.process_time() - forced})
    before = child_seconds()
    run_tool("opt", ["-disable-output"], str(path), module.text.encode())
    totals["opt"] += child_seconds() - before
    expected, found = normal_form(module.text, str(path)), normal_form(printed, f"{path} (printed)")
    return [] if expected == found else list(difflib.unified_diff(expected, found, n=0, lineterm=""))[2:]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="folders to search for .ll files, or single files")
    folders = parser.parse_args().folders
    paths = [path for folder in folders for path in (sorted(folder.rglob("*.ll")) if folder.is_dir() else [folder])]
    if not paths:
        parser.error("there are no .ll files in these folders")
    totals: Counter[str] = Counter()
    failures = 0
    for path in paths:
        try:
            problems = round_trip(path, totals)
        except InputError as error:
            problems = [str(error), error.source_line]
        if problems:
            failures += 1
            print(path, *(line[:300] for line in problems[:8]), sep="\n    ")
    print(f"{len(paths) - failures} of {len(paths)} files are the same to opt")
    if totals["opt"]:
        megabytes, reading = totals["bytes"] / 1e6, totals["open"] + totals["bodies"]
        print(f"{megabytes:.1f} MB, {totals['instructions']} instructions; in processor time:")
        print(f"  open            {megabytes / totals['open']:6.1f} MB/s")
        print(f"  open and verify {megabytes / reading:6.1f} MB/s, {reading / totals['opt']:.2f} times opt's time")
        print(f"  bodies          {totals['instructions'] / totals['bodies']:6.0f} instructions/s")
        print(f"  print           {totals['instructions'] / totals['print']:6.0f} instructions/s")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
