"""The project's sites, and which of them meet a NaN or an infinity while the tests run."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from fnmatch import fnmatch

from llfp.compilers.command_line import Unit
from llfp.triage.compiling.cache import CompileError
from llfp.triage.compiling.compiler import Compiler
from llfp.triage.editing.listing import SourceFunction
from llfp.triage.editing.pragmas import blank_non_code
from llfp.triage.editing.sites import Site
from llfp.triage.licences import ERRNO, FRONT_END, LICENCES, OTHER, VALUE_FLAGS
from llfp.triage.plan import Denial, Extent, Plan
from llfp.triage.search.trials import MACRO_USES, TrialResult, TrialRunner

_WATCHED = Plan(denials=frozenset(Denial(licence) for licence in LICENCES if licence != OTHER), watch=True)
_MENTIONS = {name: licence for licence, names in MACRO_USES.items() for name in names} | {"__NO_MATH_ERRNO__": ERRNO}
_MENTION = re.compile(rf"\b({'|'.join(_MENTIONS)})\b")
_TEST_NAME = re.compile(r"(^|[/_.-])((unit)?test(s|ing|suite)?|[cg]test|doctest|catch2?)([/_.-]|$)", re.I)
_TEST_PROGRAM_NAME = re.compile(r"test|check|smoke|spec|verify", re.I)
_LIKELY_TRAITS = {
    **dict.fromkeys(VALUE_FLAGS, ("guard", "fcmp", "constant", "call")),
    "reassoc": ("fsub", "fadd", "fmul", "fdiv"),
    "nsz": ("fsub", "fneg", "fadd", "fmul", "fcmp", "call"),
    "arcp": ("fdiv",),
    "afn": ("call", "fdiv"),
    "contract": ("fsub", "fadd", "fmul"),
}
"""What a line most likely does if this licence harms it. Where either of two lines would do, this picks one."""


class Survey:
    def __init__(self, runner: TrialRunner, compiler: Compiler, strict: TrialResult, harness: Sequence[str]) -> None:
        build = strict
        self.sightings: dict[tuple[Extent, str], str] = {}
        if runner.commands.test:
            compiler.watch_log.unlink(missing_ok=True)
            watched = runner.run(_WATCHED, "watching for NaN and infinity")
            self.sightings = compiler.watcher.read(compiler.watch_log)
            build = watched if watched.passed else strict  # It was configured with fast-math, as the trials will be.
        self.commands = build.activity.commands
        self.units = [unit for unit in build.activity.units if os.path.exists(unit.path)]
        self.sites: dict[Extent, Site] = {}
        self.units_at: dict[Extent, set[Unit]] = defaultdict(set)
        self._workspace, self._harness_patterns = runner.workspace, harness
        self._programs: set[str] = set()
        self._built_by_tests = {unit.path for unit in self.units} - {unit.path for unit in build.built}
        self._some_built_before = bool(build.built)
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            for unit, variants in zip(
                self.units, pool.map(lambda unit: self._read(compiler, unit), self.units), strict=True
            ):
                runner.working("listing the sites")
                for sites in variants:
                    for place, site in sites.items():
                        self._add(place, site, unit)
        self._add_macro_uses(compiler)

    def saw(self, place: Extent) -> list[str]:
        """The flags whose promise was broken at this line."""
        return [flag for flag in ("nnan", "ninf") if (place, flag) in self.sightings]

    def suspicion(self, denial: Denial) -> tuple[object, ...]:
        """A key that sorts the likeliest culprit first."""
        place, likely = denial.place, _LIKELY_TRAITS.get(denial.licence, ())
        traits = self.sites[place].traits if place in self.sites else set()
        unseen = denial.licence in VALUE_FLAGS and (place, denial.licence) not in self.sightings
        kind = next((rank for rank, trait in enumerate(likely) if trait in traits), len(likely))
        return unseen, kind, self.is_harness(place.file), place

    def is_harness(self, file: str) -> bool:
        name = self._workspace.display(file)
        if self._harness_patterns:
            return any(fnmatch(name, pattern) for pattern in self._harness_patterns)
        in_project = (
            os.path.relpath(file, self._workspace.copy) if self._workspace.contains(file) else os.path.basename(file)
        )
        if file in self._programs:
            built_late = file in self._built_by_tests and self._some_built_before
            if built_late or _TEST_PROGRAM_NAME.search(os.path.basename(file)):
                return True
        return bool(_TEST_NAME.search(in_project))

    def _read(self, compiler: Compiler, unit: Unit) -> list[dict[Extent, Site]]:
        """The sites of both front ends: each shows code that the other does not, such as an `#else`."""
        variants = []
        for without in (frozenset(FRONT_END), frozenset()):
            with suppress(CompileError):  # `#error`, which is a cause like any other.
                module = compiler.module(unit, without)
                variants.append(module.sites)
                if "main" in module.own:
                    self._programs.add(unit.path)
        return variants

    def _add(self, place: Extent, site: Site, unit: Unit) -> None:
        known = self.sites.setdefault(place, Site(site.scope))
        known.licences |= site.licences
        known.traits |= site.traits
        self.units_at[place].add(unit)

    def _add_macro_uses(self, compiler: Compiler) -> None:
        readers = defaultdict(list)
        for unit in self.units:
            for file in filter(self._workspace.contains, compiler.reads[unit]):
                readers[file].append(unit)
        for file, units in readers.items():
            if _MENTION.search(text := self._workspace.text(file)):
                for mention in _MENTION.finditer(code := blank_non_code(text, keep_directives=True)):
                    place = Extent(file, code.count("\n", 0, mention.start()) + 1)
                    for unit in units:
                        self._add(place, Site(self._scope_around(place), {_MENTIONS[mention[1]]}), unit)

    def _scope_around(self, place: Extent) -> SourceFunction:
        later = (site.scope for (file, line), site in self.sites.items() if file == place.file and line >= place.line)
        return next((scope for scope in later if 0 < scope.line < place.line), SourceFunction(place.file, "", 0, 0))
