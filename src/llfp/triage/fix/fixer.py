"""Find the least change to sources and options that repairs the tests, and verify it with plain clang."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from llfp.ir.model import FAST_MATH_FLAGS
from llfp.triage.compiling.code_changes import CodeChanges
from llfp.triage.editing.listing import SourceFunction
from llfp.triage.editing.pragmas import Insertion, enclosing_blocks, insert, loop_around
from llfp.triage.fix.build_files import build_file_edits
from llfp.triage.fix.patch import unified_diff
from llfp.triage.licences import COMPLEX, FAST_MACRO, FTZ, OTHER, VALUE_FLAGS, withdrawing
from llfp.triage.plan import Extent, Plan
from llfp.triage.result import Fix
from llfp.triage.search.bisection import Suspect, narrow
from llfp.triage.search.preconditions import tail
from llfp.triage.search.survey import Survey
from llfp.triage.search.trials import TrialRunner

_PRECISE, _FAST = "float_control(precise, on)", "float_control(precise, off)"
_PRAGMAS = dict.fromkeys(FAST_MATH_FLAGS, _PRECISE) | {
    "reassoc": "clang fp reassociate(off)",
    "arcp": "clang fp reciprocal(off)",
    "contract": "clang fp contract(off)",
    COMPLEX: "STDC CX_LIMITED_RANGE OFF",
}
_HONOUR_PRAGMAS = ("-ffp-contract=fast-honor-pragmas", "-Wno-overriding-option")
_KEEP_FAST = "KEEP_FAST_MATH"


@dataclass(frozen=True)
class Remedy:
    reach: int
    """0 a block; 1 a function; 2 a file with a cause; 3 a file that a NaN passes; 4 all flags; 5 all files."""
    step: str
    insertions: tuple[Insertion, ...] = ()
    sources: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    link_options: tuple[str, ...] = ()
    scope: SourceFunction | None = None
    """The function that gets the pragmas."""
    withdraws: frozenset[str] = frozenset()
    """The flags that the code within its reach loses."""


@dataclass(frozen=True)
class Repair:
    fix: Fix
    plan: Plan
    """The fix as edits of sources, and options."""
    edits: dict[str, str]
    """What the patch changes, build files included."""
    verified: bool


class Fixer:
    def __init__(self, runner: TrialRunner, survey: Survey, changes: CodeChanges) -> None:
        self._runner, self._workspace, self._survey, self._changes = runner, runner.workspace, survey, changes
        self.last_failure = ""
        """What the verifying build printed, if it failed."""

    def run(self, suspects: Sequence[Suspect]) -> Repair | None:
        chosen = self._choose(suspects)
        if chosen is None:
            return None
        if (restored := self._keep_vector_loops(chosen, suspects)) and self._passes([*chosen, *restored]):
            chosen += restored
        chosen += self._tolerate_warnings(chosen)
        plan = self._plan(chosen)
        attempts = [
            build_file_edits(plan, self._survey.commands, self._workspace, by_target) for by_target in (True, False)
        ]
        for index, build_edits in enumerate(attempts):
            if build_edits is not None and build_edits not in attempts[:index]:
                edits = dict(plan.edits) | build_edits
                if self._verify(Plan(edits=tuple(sorted(edits.items())), plain=True)):
                    return Repair(self._describe(chosen, plan, edits, complete=True), plan, edits, verified=True)
        # The options cannot be written into this build, so they are added to the commands that it runs.
        needs_options = bool(plan.options or plan.link_options)
        verified = needs_options and self._verify(replace(plan, plain=True))
        return Repair(
            self._describe(chosen, plan, dict(plan.edits), not needs_options), plan, dict(plan.edits), verified
        )

    def _verify(self, plan: Plan) -> bool:
        outcome = self._runner.run(plan, "verifying with a clean build by plain clang", fresh=True)
        self.last_failure = "" if outcome.passed else tail(outcome.last)
        return outcome.passed

    def _choose(self, suspects: Sequence[Suspect]) -> list[Remedy] | None:
        """Reach further until the tests pass, then drop whatever that has made needless."""
        by_suspect = [list(self._remedies(suspect)) for suspect in suspects]
        remedies = [remedy for each in by_suspect for remedy in each]
        lowest_of_each: dict[Remedy, Remedy] = {}
        for remedy in sorted(remedies, key=lambda remedy: remedy.reach):
            lowest_of_each.setdefault(replace(remedy, reach=0), remedy)
        ladder = list(lowest_of_each.values())
        lowest = max(min(remedy.reach for remedy in each) for each in by_suspect)
        for reach in sorted({remedy.reach for remedy in ladder if remedy.reach >= lowest}):
            if self._passes(within := [remedy for remedy in ladder if remedy.reach <= reach]):
                return narrow(within, self._passes) if reach else within
        return None

    def _remedies(self, suspect: Suspect) -> Iterator[Remedy]:
        licences, survey = suspect.licences, self._survey
        options = tuple(withdrawing(licences))
        if licences == [FTZ]:
            yield Remedy(0, f"link with {' '.join(options)}", link_options=options)
            return
        places = [denial.place for denial in suspect.denials if denial.place.file]
        if suspect.level in ("function", "line") and licences[0] in _PRAGMAS:
            yield from self._pragmas(suspect.place, licences[0], innermost=suspect.level == "line")
        for source in self._sources(places):
            yield self._with_options(2, source, options)
            yield self._with_options(4, source, tuple(withdrawing([OTHER])))
        # The search shields a line from every broken promise. A real build must stop making them.
        for flag in sorted(VALUE_FLAGS) if licences[0] in VALUE_FLAGS else ():
            for source in self._sources([*places, *(place for place, broken in survey.sightings if broken == flag)]):
                if flag not in licences or source not in self._sources(places):
                    yield self._with_options(3, source, tuple(withdrawing([flag])))
        yield self._with_options(5, "", options)

    def _pragmas(self, place: Extent, licence: str, innermost: bool) -> Iterator[Remedy]:
        scope, name = self._survey.sites[place].scope, self._workspace.display(place.file)
        blocks = self._blocks(place)
        if not blocks:
            return
        # Unless it is told otherwise, the back end fuses whatever a pragma says.
        sources, options = (tuple(self._sources([place])), _HONOUR_PRAGMAS) if licence == "contract" else ((), ())
        for reach, offset, pragmas in (
            (0, blocks[-1 if innermost else 0], [_PRAGMAS[licence]]),
            (1, blocks[0], list(dict.fromkeys([_PRECISE, _PRAGMAS[licence]]))),
        ):
            step = f"{name}: {' and '.join(f'#pragma {each}' for each in pragmas)} in {scope.name}"
            step += f", with {' '.join(options)}" if options else ""
            insertions = tuple(Insertion(place.file, offset, pragma) for pragma in pragmas)
            if not (reach and blocks[-1 if innermost else 0] == blocks[0] and _PRAGMAS[licence] == _PRECISE):
                withdraws = FAST_MATH_FLAGS if _PRECISE in pragmas else FAST_MATH_FLAGS & {licence}
                yield Remedy(reach, step, insertions, sources, options, scope=scope, withdraws=withdraws)

    def _keep_vector_loops(self, chosen: Sequence[Remedy], suspects: Sequence[Suspect]) -> list[Remedy]:
        """Give fast-math back to the innocent loops that the fix would stop from being vectorized."""
        survey, remedies = self._survey, {}
        guilty = {suspect.place for suspect in suspects} | {place for place, _ in survey.sightings}
        for place, site in sorted(survey.sites.items()):
            sources = self._sources([place]) if site.licences >= FAST_MATH_FLAGS else []
            by_options = [each for each in chosen if not each.insertions and set(each.sources) & set(sources)]
            by_pragma = [each for each in chosen if each.scope == site.scope and sources]
            if not by_options and not by_pragma:
                continue
            if by_options and site.traits & {"select", "phi"}:
                continue  # Clang gives `?:` the flags of the command line, whatever a pragma says.
            blocks = self._blocks(place)
            by_pragma = [each for each in by_pragma if each.insertions[0].offset in blocks]
            lost = frozenset(licence for each in (*by_options, *by_pragma) for licence in each.withdraws)
            avoided = {line for file, line in guilty if file == place.file}
            loop = lost and blocks and loop_around(self._workspace.text(place.file), blocks[0], place.line, avoided)
            if loop and place in self._changes.vectorized_by(min(survey.units_at[place]), lost):
                step = f"{self._workspace.display(place.file)}: keep fast-math for a loop in {site.scope.name}"
                # The pragma must not bring fast-math into a strict build, and options may have unset the usual macro.
                insertion = Insertion(place.file, loop[0], _FAST, _KEEP_FAST if by_options else FAST_MACRO, loop[1])
                defined = (tuple(sources), (f"-D{_KEEP_FAST}",)) if by_options else ((), ())
                remedies[place.file, loop] = Remedy(0, step, (insertion,), *defined)
        return list(remedies.values())

    def _tolerate_warnings(self, chosen: Sequence[Remedy]) -> list[Remedy]:
        """Under -Werror, the warnings that fast-math provokes, and that trials put up with, would stop a real build."""
        if not any("-Werror" in unit.options for unit in self._survey.units):
            return []
        warnings = self._runner.run(self._plan(chosen), "looking for warnings").activity.warnings_as_errors()
        return list(dict.fromkeys(self._with_options(2, unit.path, (f"-Wno-error={name}",)) for unit, name in warnings))

    def _blocks(self, place: Extent) -> list[int]:
        scope = self._survey.sites[place].scope
        if scope.file != place.file or not self._workspace.is_patchable(place.file):
            return []
        return enclosing_blocks(self._workspace.text(place.file), scope.body_line, place.line)

    def _sources(self, places: Iterable[Extent]) -> list[str]:
        """The source files that are compiled with these places in them."""
        at = self._survey.units_at
        return sorted(
            {path for place in places for path in ([unit.path for unit in at[place]] if place.line else [place.file])}
        )

    def _with_options(self, reach: int, source: str, options: tuple[str, ...]) -> Remedy:
        name = self._workspace.display(source) if source else "every file"
        step = f"{name}: compile with {' '.join(options)}"
        withdraws = frozenset(
            flag for flag in FAST_MATH_FLAGS if list(options) in (withdrawing([flag]), withdrawing([OTHER]))
        )
        return Remedy(reach, step, sources=(source,), options=options, withdraws=withdraws)

    def _passes(self, remedies: Sequence[Remedy]) -> bool:
        return self._runner.passes(self._plan(remedies), "trying a fix")

    def _plan(self, remedies: Sequence[Remedy]) -> Plan:
        insertions: dict[str, list[Insertion]] = {}
        options: dict[str, dict[str, None]] = {}
        for remedy in remedies:
            for insertion in remedy.insertions:
                insertions.setdefault(insertion.file, []).append(insertion)
            for source in remedy.sources:
                options.setdefault(source, {}).update(dict.fromkeys(remedy.options))
        return Plan(
            edits=tuple((file, insert(self._workspace.text(file), each)) for file, each in sorted(insertions.items())),
            options=tuple((source, tuple(each)) for source, each in sorted(options.items())),
            link_options=tuple(option for remedy in remedies for option in remedy.link_options),
        )

    def _describe(self, chosen: Sequence[Remedy], plan: Plan, edits: dict[str, str], complete: bool) -> Fix:
        options = {self._workspace.display(source) if source else "*": each for source, each in plan.options}
        steps = tuple(dict.fromkeys(remedy.step for remedy in chosen))
        return Fix(unified_diff(edits, self._workspace), steps, options, plan.link_options, complete)
