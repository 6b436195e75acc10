"""Count the lines of the source, and of the part that a proof trusts: all that the kernel imports, and the reader."""

import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from test_imports import MODULES, layer, trusted


def lines(module):
    return len(MODULES[module].read_text().splitlines())


def part(module):
    is_below_kernel = layer(module) == "kernel" and MODULES[module].parent.name != "kernel"
    return f"kernel/{MODULES[module].parent.name}" if is_below_kernel else layer(module)


if __name__ == "__main__":
    counts = Counter()
    for module in trusted():
        counts[part(module)] += lines(module)
    for name, count in sorted(counts.items()):
        print(f"{name:18}{count:7,}")
    print(f"trusted: {counts.total():,} lines in {len(trusted())} files")
    print(f"source: {sum(map(lines, MODULES)):,} lines in {len(MODULES)} files")
