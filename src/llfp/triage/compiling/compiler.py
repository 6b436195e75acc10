"""Compile one translation unit as a plan says."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence, Set
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from llfp.compilers.command_line import Unit
from llfp.triage.compiling.cache import Cache, CompileError, Environment, Product
from llfp.triage.compiling.runtime import runtime_source
from llfp.triage.editing.instrumentation import Watcher
from llfp.triage.editing.sites import TextModule
from llfp.triage.editing.withdrawal import Withdrawal
from llfp.triage.licences import COMPLEX, ERRNO, FRONT_END, FTZ, MACROS, OTHER, withdrawing, without_fast_math
from llfp.triage.plan import EVERYWHERE, Extent, Plan
from llfp.triage.project.layout import read_text

_TO_IR = ("-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-fno-discard-value-names", "-w")
_LINE_TABLES = ("-g0", "-gline-tables-only", "-gcolumn-info", "-gno-split-dwarf")
_MAY_ADD_FMA = ("-march", "-mfma", "-mavx512", "--target", "-target")
_HIDES_PATHS = ("-fdebug-prefix-map", "-ffile-prefix-map", "-fdebug-compilation-dir", "-ffile-compilation-dir")


class EditError(Exception):
    """Clang refused IR that was edited here. That is our fault, and must not count as a failing test."""


class Withdrawn(NamedTuple):
    """The part of a plan that concerns one unit."""

    everywhere: frozenset[str]
    lines: frozenset[tuple[Extent, str]] = frozenset()

    @property
    def licences(self) -> frozenset[str]:
        return self.everywhere | {licence for _, licence in self.lines}


class Compiler:
    def __init__(self, folder: Path, is_in_project: Callable[[str], bool]) -> None:
        self.cache = Cache(folder / "cache")
        self.watcher, self.watch_log = Watcher(), folder / "watch.log"
        self.reads: dict[Unit, set[str]] = defaultdict(set)
        """Every file that each unit has read, under any plan."""
        self._is_in_project = is_in_project
        self._environments: dict[Unit, Environment] = {}
        self._objects: dict[tuple[Unit, Path, Withdrawn, bool], Path | None] = {}
        self._read_module = lru_cache(maxsize=64)(self._read)

    def compile(self, unit: Unit, plan: Plan, environment: Environment) -> Product:
        self._environments[unit] = environment
        withdrawn = self._concerning(unit, plan)
        if plan.strict or OTHER in withdrawn.everywhere:
            return self._run(unit, [*without_fast_math(unit.options), "-c"], ".o")
        if withdrawn.everywhere or withdrawn.lines:
            fusing = _strict_fusing(unit) if "contract" in withdrawn.licences else []
            ir = self._front_end(unit, withdrawn, fusing)
            key = unit, ir.path, withdrawn, plan.watch
            if key not in self._objects:
                text = self._edit(unit, ir.path, withdrawn, plan.watch, bool(fusing))
                ordinary_front_end = not fusing and withdrawn.licences.isdisjoint(FRONT_END)
                unchanged = ordinary_front_end and text == self._read_module(unit, ir.path).text
                self._objects[key] = None if unchanged else self.back_end(unit, text, ["-c"], ".o")
            if path := self._objects[key]:
                return Product(path, b"", ir.dependencies)
        # Fast-math provokes warnings, as at each use of NAN. They must not stop the build before any test has run.
        options = [*unit.options, *plan.options_for(unit.path), "-Wno-error", "-c"]
        return self._run(unit, options, ".o")

    def module(self, unit: Unit, without: Set[str] = frozenset()) -> TextModule:
        """The unit as the front end writes it, when denied these licences."""
        return self._read_module(unit, self._front_end(unit, Withdrawn(frozenset(without))).path)

    def edited(self, unit: Unit, without: Set[str]) -> str:
        """The unit's unoptimized IR, without these licences."""
        withdrawn = Withdrawn(frozenset(without))
        return self._edit(unit, self._front_end(unit, withdrawn).path, withdrawn)

    def back_end(self, unit: Unit, text: str, action: Sequence[str], suffix: str) -> Path:
        """Optimize IR with no fast-math option, so that it has only the licences that are written in it."""
        command = [unit.compiler, *without_fast_math(unit.options), *action, "-w", "-Qunused-arguments", "-x", "ir"]
        try:
            return self.cache.from_text(command, unit.folder, text, suffix)
        except CompileError as error:
            raise EditError(f"clang refused the edited IR of {os.path.basename(unit.source)}:\n{error}") from None

    def runtime(self, compiler: str, folder: str, link_words: Sequence[str]) -> Path:
        target = [word for word in link_words if word.startswith(("--target=", "--sysroot=", "-m32", "-m64"))]
        command = [compiler, *target, "-O2", "-fPIC", "-w", "-c", "-x", "c"]
        return self.cache.from_text(command, folder, runtime_source(self.watch_log), ".o")

    def ownership(self, unit: Unit) -> Callable[[str], bool]:
        """Whether a file that the unit reads is the project's own, and not a library's."""
        source = unit.path
        return lambda file: file == source or self._is_in_project(file)

    def _concerning(self, unit: Unit, plan: Plan) -> Withdrawn:
        whole, reads = (EVERYWHERE, Extent(unit.path)), self.reads.get(unit)
        return Withdrawn(
            frozenset(licence for licence, place in plan.denials if place in whole and licence != FTZ),
            frozenset(
                (place, licence)
                for licence, place in plan.denials
                if place.line and licence not in MACROS and (not reads or place.file in reads)
            ),
        )

    def _front_end(self, unit: Unit, withdrawn: Withdrawn, fusing: Sequence[str] = ()) -> Product:
        options = [option for option in unit.options if not option.startswith(_HIDES_PATHS)]
        options += [*withdrawing(withdrawn.licences.intersection(FRONT_END)), *fusing]
        return self._run(unit, [*options, *_TO_IR, *_LINE_TABLES], ".ll")

    def _edit(self, unit: Unit, ir: Path, withdrawn: Withdrawn, watch: bool = False, fusing: bool = False) -> str:
        module = self._read_module(unit, ir)
        lines: dict[Extent, set[str]] = defaultdict(set)
        for place, licence in withdrawn.lines:
            lines[place].add(licence)
        withheld = {COMPLEX, ERRNO, "contract"} if fusing else {COMPLEX, ERRNO}
        regrant = (withdrawn.licences & withheld) - withdrawn.everywhere
        return Withdrawal(module, withdrawn.everywhere, lines, regrant, self.watcher if watch else None).run()

    def _read(self, unit: Unit, ir: Path) -> TextModule:
        return TextModule(read_text(ir), self.ownership(unit))

    def _run(self, unit: Unit, options: Sequence[str], suffix: str) -> Product:
        command = [unit.compiler, *options, "-Qunused-arguments", unit.source]
        product = self.cache.from_source(command, unit.folder, self._environments.get(unit), suffix)
        self.reads[unit].update(product.dependencies)
        return product


def _strict_fusing(unit: Unit) -> list[str]:
    """The option by which the strict build fuses within a statement, if the target has an instruction for it."""
    may_fuse = os.uname().machine != "x86_64" or any(option.startswith(_MAY_ADD_FMA) for option in unit.options)
    return ["-ffp-contract=on"] if may_fuse and "-ffp-contract=off" not in unit.options else []
