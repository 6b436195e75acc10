"""What LLVM does with a licence: the operations that each line compiles to, with it and without."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Set
from functools import cache

from llfp.compilers.command_line import Unit
from llfp.triage.compiling.compiler import Compiler
from llfp.triage.editing.listing import HAS_FLOAT, TextInstruction, read_functions
from llfp.triage.editing.sites import COMPLEX_HELPER, SETS_ERRNO
from llfp.triage.editing.withdrawal import ARITHMETIC
from llfp.triage.licences import INSTRUCTION_LICENCES, LICENCES
from llfp.triage.plan import Extent
from llfp.triage.project.layout import read_text

Census = dict[Extent, Counter[str]]

COMPARISON_REMOVED = "removed a comparison"

_BACK_END_LICENCES = frozenset({"contract", "afn", "arcp"})
_FUSED, _ESTIMATE = "fused multiply-add", "hardware estimate"
_MACHINE_OPERATIONS = {
    _FUSED: re.compile(r"\s+(v?fn?m(add|sub)|fml[as])"),
    _ESTIMATE: re.compile(r"\s+(v?(rsqrt|rcp)|frsqrte|frecpe|vfrsqrt7|vfrec7)"),
}
_FILE_DIRECTIVE = re.compile(r'\s+\.file\s+(\d+) (?:"([^"]*)" )?"([^"]*)"')
_LINE_DIRECTIVE = re.compile(r"\s+\.loc\s+(\d+) (\d+) (\d+)")


class CodeChanges:
    def __init__(self, compiler: Compiler) -> None:
        self._compiler = compiler
        self._optimized, self._lowered = cache(self._optimize), cache(self._lower)

    def of(self, unit: Unit, licences: Set[str]) -> dict[Extent, str]:
        """Each line of the unit whose code these licences change, and how."""
        without, changes = frozenset(licences & INSTRUCTION_LICENCES), defaultdict(list)
        for take in (self._optimized, self._lowered)[: 2 if without & _BACK_END_LICENCES else 1]:
            before, after = take(unit, without), take(unit, frozenset())
            for place in before.keys() | after.keys():
                if (old := before.get(place, Counter())) != (new := after.get(place, Counter())):
                    changes[place].append(_describe(old, new, without))
        return {place: ", and ".join(texts) for place, texts in changes.items()}

    def uses(self, unit: Unit) -> dict[Extent, tuple[list[str], str]]:
        """Each line that fast-math changes: the licences without which it would come out otherwise, and the change."""
        changes = self.of(unit, INSTRUCTION_LICENCES)
        by_licence = {name: self.of(unit, {name}) for name in LICENCES if name in INSTRUCTION_LICENCES and changes}
        return {
            place: ([name for name, places in by_licence.items() if place in places], change)
            for place, change in changes.items()
        }

    def vectorized_by(self, unit: Unit, licences: Set[str]) -> set[Extent]:
        """The lines whose vector code depends on these licences."""
        before, after = self._optimized(unit, frozenset(licences)), self._optimized(unit, frozenset())
        vector = {place for place, names in after.items() if any(name.startswith("vector ") for name in names)}
        # Without nnan, a search for the largest value is still vectorized, but with a slow check that has no line.
        searches = "nnan" in licences and any("reduce.fm" in name for names in after.values() for name in names)
        slowed = {"vector maxnum", "vector minnum"} if searches else set()
        return {place for place in vector if before.get(place) != after[place] or slowed & after[place].keys()}

    def _optimize(self, unit: Unit, without: frozenset[str]) -> Census:
        output = self._compiler.back_end(unit, self._compiler.edited(unit, without), ["-S", "-emit-llvm"], ".ll")
        is_own = self._compiler.ownership(unit)
        return _count(
            {
                (position.place, position.column, name)
                for function in read_functions(read_text(output), is_own).values()
                for instruction in function.body
                if (position := instruction.position) and is_own(position.place.file)
                if (name := _operation(instruction))
            }
        )

    def _lower(self, unit: Unit, without: frozenset[str]) -> Census:
        """Fusing and estimates are chosen by the back end, and show only in assembly."""
        output = self._compiler.back_end(unit, self._compiler.edited(unit, without), ["-S", "-fno-lto"], ".s")
        is_own = self._compiler.ownership(unit)
        files: dict[str, str] = {}
        found, place, column = set(), Extent(), 0
        for line in read_text(output).splitlines():
            if file := _FILE_DIRECTIVE.match(line):
                files[file[1]] = os.path.realpath(os.path.join(unit.folder, file[2] or "", file[3]))
            elif location := _LINE_DIRECTIVE.match(line):
                place, column = Extent(files.get(location[1], ""), int(location[2])), int(location[3])
            elif place.line and is_own(place.file):
                found |= {(place, column, name) for name, pattern in _MACHINE_OPERATIONS.items() if pattern.match(line)}
        return _count(found)


def _count(operations: set[tuple[Extent, int, str]]) -> Census:
    """Copies made by unrolling and inlining share a column, and so count once."""
    census: Census = defaultdict(Counter)
    for place, _, name in operations:
        census[place][name] += 1
    return dict(census)


def _operation(instruction: TextInstruction) -> str | None:
    callee = instruction.callee or ""
    if not HAS_FLOAT.search(instruction.text):
        return None
    if COMPLEX_HELPER.fullmatch(callee) or SETS_ERRNO.fullmatch(callee) or callee.startswith("cbrt"):
        return f"call of {callee}"
    if callee.startswith("llvm.is.fpclass") or instruction.opcode == "fcmp":
        name = "comparison"
    elif callee.startswith("llvm."):
        name = re.sub(r"^llvm\.(vector\.)?|(\.(nx)?(v\d+)?(b?f|i|p)\d+)+$", "", callee)
    elif instruction.opcode in (*ARITHMETIC, "fneg"):
        name = instruction.opcode
    else:
        return None
    return f"vector {name}" if re.search(r"<(vscale x )?\d+ x ", instruction.text) else name


def _vectorizes(before: Counter[str], after: Counter[str]) -> bool:
    return any(name.startswith("vector ") for name in after - before) and not any(
        name.startswith("vector ") for name in before - after
    )


def _describe(before: Counter[str], after: Counter[str], licences: Set[str]) -> str:
    gone, new = before - after, after - before
    if helper := next((name for name in gone if name.startswith("call of __")), None):
        return f"replaced the {helper}, which copes with overflow and infinity, by the textbook formula"
    if _FUSED in new and _ESTIMATE not in new:
        return "fused a product and a sum into one instruction, with one rounding"
    if _ESTIMATE in new:
        return "used the processor's estimate of a reciprocal or root, refined by Newton's method"
    if any(name.endswith("fdiv") for name in gone) and any(name.endswith("fmul") for name in new):
        return "turned a division into a product with the reciprocal"
    if _vectorizes(before, after):
        return f"vectorized it ({_list(new)})"
    if "comparison" in gone and not new:
        return COMPARISON_REMOVED
    if not new and licences == {"reassoc"}:
        return f"simplified it as if arithmetic were exact, and deleted {_list(gone)}"
    if not new and licences == {"nsz"}:
        return f"simplified it as if +0 and -0 were the same, and deleted {_list(gone)}"
    if gone and new:
        return f"replaced {_list(gone)} by {_list(new)}"
    return f"deleted {_list(gone)}" if gone else f"added {_list(new)}"


def _list(operations: Counter[str]) -> str:
    return ", ".join(f"{count} {name}" for name, count in sorted(operations.items()))
