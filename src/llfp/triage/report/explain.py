"""Turn the suspects that the search leaves, the NaNs seen and the changes of code into the entries of a report."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

from llfp.compilers.command_line import Unit
from llfp.triage.compiling.cache import CompileError
from llfp.triage.compiling.code_changes import COMPARISON_REMOVED, CodeChanges
from llfp.triage.licences import FTZ, LICENCES, MACROS, OTHER, VALUE_FLAGS, withdrawing
from llfp.triage.plan import FAST, Denial, Extent, Plan
from llfp.triage.result import Cause, Remark
from llfp.triage.search.bisection import Suspect
from llfp.triage.search.survey import Survey
from llfp.triage.search.trials import TrialRunner

_FLUSHING = (
    "The linker added start-up code that makes the processor treat subnormal numbers as zero, "
    "throughout the process and in every library."
)
_WITHDRAWN = " (the fix withdraws this promise)"
_ESTIMATING = frozenset({"afn", "arcp"})
"""With either of these the back end still estimates a root, so only withdrawing both shows the estimate."""
_MOST_UNITS_TO_EXPLAIN, _NEARBY_LINES = 3, 5


class Explainer:
    def __init__(self, runner: TrialRunner, survey: Survey, changes: CodeChanges) -> None:
        self._runner, self._workspace, self._survey, self._changes = runner, runner.workspace, survey, changes

    def causes(self, repair: Sequence[Suspect]) -> list[Cause]:
        """One cause for each place, with all its licences."""
        groups = [[suspect, *suspect.partners] for suspect in repair]
        by_place: dict[tuple[Extent, bool], list[Suspect]] = {}
        for suspect in (suspect for group in groups for suspect in group):
            by_place.setdefault((suspect.place, suspect.licences == [FTZ]), []).append(suspect)
        causes = {
            key: self._cause(Suspect([each for one in suspects for each in one.denials], suspects[0].level))
            for key, suspects in by_place.items()
        }
        for group in groups:
            keys = [(suspect.place, suspect.licences == [FTZ]) for suspect in group]
            for key in keys:
                others = [causes[other].where for other in keys if other != key]
                causes[key] = replace(causes[key], together=tuple(dict.fromkeys([*causes[key].together, *others])))
        return [causes[key] for key in sorted(causes)]

    def lucky(self, causes: Sequence[Cause] = (), fix: Plan = FAST) -> list[Remark]:
        """Promises that are broken at lines that are no cause. The likeliest to do harm some day come first."""
        survey, blamed = self._survey, {(cause.file, cause.line) for cause in causes}
        remarks = []
        for place in sorted(
            {place for place, _ in survey.sightings}, key=lambda at: survey.suspicion(Denial(survey.saw(at)[0], at))
        ):
            flags = survey.saw(place)
            message = "; ".join(survey.sightings[place, flag] for flag in flags)
            added = [set(fix.options_for(unit.path)) for unit in survey.units_at[place]]
            if added and all(each >= set(withdrawing(flags)) or each >= set(withdrawing([OTHER])) for each in added):
                message += _WITHDRAWN
            remarks.append(self._remark(place, flags, message))
        remarks.sort(key=lambda remark: remark.message.endswith(_WITHDRAWN))
        return [remark for remark in remarks if (remark.file, remark.line) not in blamed]

    def uses(self) -> list[Remark]:
        """Every line at which fast-math changes the code."""
        found = {
            place: (macros, "the preprocessor sees another value")
            for place, site in self._survey.sites.items()
            if (macros := sorted(site.licences & MACROS))
        }
        units = sorted({unit for units in self._survey.units_at.values() for unit in units})
        pool = ThreadPoolExecutor(os.cpu_count())
        try:
            for unit, uses in zip(units, pool.map(self._uses_in, units), strict=True):
                self._runner.working(f"comparing the code of {self._workspace.display(unit.path)}")
                found = {place: use for place, use in uses.items() if use[0] and place in self._survey.sites} | found
        finally:
            pool.shutdown(cancel_futures=True)
        return [
            self._remark(place, flags, self._sharpen(place, text)) for place, (flags, text) in sorted(found.items())
        ]

    def _uses_in(self, unit: Unit) -> dict[Extent, tuple[list[str], str]]:
        with suppress(CompileError):  # It refuses fast-math with `#error`.
            return self._changes.uses(unit)
        return {}

    def _cause(self, suspect: Suspect) -> Cause:
        licences, place = suspect.licences, suspect.place
        flags = tuple(dict.fromkeys(flag for name in licences for flag in LICENCES[name].flags))
        cause = Cause(None, None, None, flags, tuple(licences), effect=_FLUSHING if licences == [FTZ] else "")
        if not place.file:
            return cause
        site = self._survey.sites.get(place) if suspect.level in ("function", "line") else None
        cause = replace(
            cause,
            file=self._workspace.display(place.file),
            function=(site and site.scope.name) or None,
            line=0,
            harness=self._survey.is_harness(place.file),
        )
        if suspect.level != "line":
            return cause
        values = [self._survey.sightings[place, name] for name in licences if (place, name) in self._survey.sightings]
        return replace(
            cause,
            line=place.line,
            source=self._workspace.line(*place),
            effect=self._effect(place, licences),
            value="; ".join(values) or None,
        )

    def _effect(self, place: Extent, licences: list[str]) -> str:
        if MACROS.issuperset(licences):
            return "The preprocessor chose other code here than in the strict build."
        sites = self._survey.sites
        if (
            VALUE_FLAGS.issuperset(licences)
            and "constant" in sites[place].traits
            and "guard" not in sites[place].traits
        ):
            return "The constant is a value that was promised not to exist, so LLVM may put any other in its place."
        for unit in sorted(self._survey.units_at[place])[:_MOST_UNITS_TO_EXPLAIN]:
            with suppress(CompileError):
                changes = self._changes.of(unit, set(licences))
                if place not in changes and _ESTIMATING.issuperset(licences):
                    changes = self._changes.of(unit, _ESTIMATING)
                if place in changes:
                    return f"LLVM {self._sharpen(place, changes[place])}."
                near = [each for each in changes if sites.get(each, sites[place]).scope == sites[place].scope]
                if near := [
                    each for each in near if each.file == place.file and abs(each.line - place.line) <= _NEARBY_LINES
                ]:
                    other = min(near, key=lambda each: abs(each.line - place.line))
                    return f"At line {other.line}, LLVM {changes[other]}."
        if not VALUE_FLAGS.issuperset(licences):
            return "LLVM kept the same kinds of operation, so it changed their order, operands or constants."
        if "fcmp" in sites[place].traits:
            return "LLVM kept the comparison, but is free to invert or rearrange it as if that value could not occur."
        return "The value passes through here against the promise, so LLVM may put any other in its place."

    def _sharpen(self, place: Extent, change: str) -> str:
        """Any other comparison may have been merged with a neighbour."""
        if change == COMPARISON_REMOVED and "guard" in self._survey.sites[place].traits:
            return "folded the test for NaN or infinity to a constant"
        return change

    def _remark(self, place: Extent, flags: Sequence[str], message: str) -> Remark:
        site, workspace = self._survey.sites.get(place), self._workspace
        name = site.scope.name if site else ""
        return Remark(workspace.display(place.file), name, place.line, tuple(flags), workspace.line(*place), message)
