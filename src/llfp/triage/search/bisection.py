"""From coarse to fine: link-time flushing, flag, file, function, line."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Literal, TypeVar

from llfp.triage.licences import COMPLEX, FRONT_END, FTZ, LICENCES, OTHER, UNSAFE_MATH_FLAGS, VALUE_FLAGS
from llfp.triage.plan import Denial, Extent, denying
from llfp.triage.search.survey import Survey
from llfp.triage.search.trials import TrialRunner

Item = TypeVar("Item")
Level = Literal["flag", "file", "function", "line"]

_MOST_PARTNER_ROUNDS = 3


def narrow(items: Sequence[Item], suffice: Callable[[list[Item]], bool]) -> list[Item]:
    """A subset that suffices and from which nothing can be dropped, given that all suffice and none do not.

    Bisection finds the shortest prefix that suffices. Its last item is needed, and any others lie before it. So k
    items among n take about k log n trials, and where there is a choice, the earlier items win.
    """
    needed: list[Item] = []
    end = len(items)
    while end and not (needed and suffice(needed)):
        low = 0
        while end - low > 1:
            middle = (low + end) // 2
            low, end = (low, middle) if suffice([*items[:middle], *needed]) else (middle, end)
        end -= 1
        needed.insert(0, items[end])
    return needed


@dataclass(eq=False)
class Suspect:
    """Denials that include a cause, and the level to which the search has narrowed them."""

    denials: list[Denial]
    level: Level
    partners: list["Suspect"] = field(default_factory=list)
    """Suspects that would repair the tests in its stead."""

    @property
    def licences(self) -> list[str]:
        return [name for name in LICENCES if any(denial.licence == name for denial in self.denials)]

    @property
    def place(self) -> Extent:
        return self.denials[0].place


class Bisection:
    """At every moment the tests pass without the licences in `repair`, so the search may be cut short."""

    def __init__(self, runner: TrialRunner, survey: Survey) -> None:
        self._runner, self._survey = runner, survey
        self.repair: list[Suspect] = []

    def run(self) -> None:
        self._find_licences()
        # Value flags come last: shielding a line for their sake could hide a rewrite.
        for suspect in sorted(
            self.repair, key=lambda each: (each.licences[0] in VALUE_FLAGS, each.licences[0] not in FRONT_END)
        ):
            if suspect.licences != [FTZ]:
                self._locate(suspect)
        for suspect in list(self.repair):
            if suspect.level == "line":
                self._settle_flag(suspect)
        for suspect in self.repair:
            if suspect.level == "line" or suspect.licences == [FTZ]:
                self._find_partners(suspect)

    def _find_licences(self) -> None:
        def suffice(licences: list[str]) -> bool:
            return self._passes(map(Denial, licences), "which flag")

        if suffice([FTZ]):
            guilty = [FTZ]
        else:
            held = {licence for site in self._survey.sites.values() for licence in site.licences}
            seen = {flag for _, flag in self._survey.sightings}
            # A promise that was seen to break is the first suspect; one that was not is among the last.
            suspects = sorted(LICENCES, key=lambda name: (name == OTHER, name not in held | {FTZ}, name not in seen))
            guilty = narrow(suspects, suffice)
            if not suffice(guilty):
                return
        self._runner.answer(f"Link-time flushing of subnormal numbers is {'a' if FTZ in guilty else 'no'} cause.")
        if others := [name for name in guilty if name != FTZ]:
            self._runner.answer(f"Flag: {', '.join(others)}")
        groups = [[name] for name in guilty if name not in VALUE_FLAGS] + [sorted(VALUE_FLAGS.intersection(guilty))]
        self.repair = [Suspect([Denial(name) for name in group], "flag") for group in groups if group]

    def _locate(self, suspect: Suspect) -> None:
        """Replace licences that are withdrawn everywhere by the lines at which it matters."""
        lines = self._sites_of(suspect.licences)
        choices = [lines]
        if suspect.licences[0] in VALUE_FLAGS:
            sites, saw = self._survey.sites, self._survey.saw
            choices.insert(0, [each for each in lines if saw(each.place) or "constant" in sites[each.place].traits])
        for denials in filter(None, choices):
            if self._passes([*self._without(suspect), *denials], "which file"):
                return self._descend(self.repair, suspect, denials, [], ("file", "function", "line"))
        # The licence acts where there is no line of the project's: in a system header, or in the back end.
        sources = sorted({unit.path for unit in self._survey.units})
        denials = [Denial(name, Extent(source)) for source in sources for name in suspect.licences]
        if self._passes([*self._without(suspect), *denials], "which file"):
            self._descend(self.repair, suspect, denials, [], ("file",))

    def _descend(
        self, pool: list[Suspect], start: Suspect, denials: list[Denial], fixed: list[Denial], levels: Sequence[Level]
    ) -> None:
        """Replace `start` in `pool` by the needed part of `denials`, one level after another."""
        current = [(start, denials)]
        for level in levels:
            finer: list[Suspect] = []
            for suspect, members in current:
                rest = [*fixed, *chain.from_iterable(each.denials for each in pool if each is not suspect)]
                needed = [Suspect(part, level) for part in self._needed(self._split(members, level), rest, level)]
                at = pool.index(suspect)
                pool[at : at + 1] = needed
                finer += needed
            current = [(suspect, suspect.denials) for suspect in finer]
            if pool is self.repair:
                self._runner.answer(
                    f"{level.capitalize()} ({' '.join(start.licences)}): {', '.join(map(self._name, finer))}"
                )

    def _needed(self, parts: list[list[Denial]], rest: list[Denial], level: Level) -> list[list[Denial]]:
        return narrow(parts, lambda chosen: self._passes(chain(rest, *chosen), f"which {level}"))

    def _settle_flag(self, suspect: Suspect) -> None:
        """A licence that some other cause needs may be blamed for this line too, though another fits it better."""
        rest, place = self._without(suspect), suspect.place
        if len(suspect.licences) > 1:
            seen = self._survey.saw(place)
            likeliest = sorted(suspect.licences, key=lambda flag: flag not in seen)
            flag = next((flag for flag in likeliest if self._passes([*rest, Denial(flag)], "which flag")), None)
            if flag and seen and flag not in seen:  # The volatile copy helped by chance: look again.
                suspect.denials, suspect.level = [Denial(flag)], "flag"
                self._locate(suspect)
            elif flag:
                suspect.denials = [Denial(flag, place)]
        elif suspect.licences == ["nsz"] and sum(each.licences == ["nsz"] for each in self.repair) > 1:
            regrouping = Denial("reassoc", place)
            if self._passes([*rest, regrouping], "which flag"):
                suspect.denials = [regrouping]

    def _find_partners(self, suspect: Suspect) -> None:
        """Look for other places whose licence the same failure needs. Withdrawing it there is another repair."""
        rest = self._without(suspect)
        candidates = [Denial(FTZ), *self._sites_of({*UNSAFE_MATH_FLAGS, COMPLEX}), *self._guards(suspect)]
        taken = {denial.place for denial in rest}
        levels: tuple[Level, ...] = ("flag", "file", "function", "line")
        for _ in range(_MOST_PARTNER_ROUNDS):
            known = {self._key(each.denials[0], "function") for each in [suspect, *suspect.partners]}
            candidates = [
                each for each in candidates if self._key(each, "function") not in known and each.place not in taken
            ]
            if not candidates or not self._passes([*rest, *candidates], "causes that fail only together"):
                return
            partners = [start := Suspect(candidates, "flag")]
            self._descend(partners, start, candidates, rest, levels)
            suspect.partners += partners
            self._runner.answer(
                f"{self._name(suspect)} fails only together with {', '.join(map(self._name, partners))}"
            )

    def _guards(self, suspect: Suspect) -> list[Denial]:
        """The lines that test for NaN or infinity. Those that merely pass the value on are not counted as causes."""
        guards = []
        for denial in self._sites_of(VALUE_FLAGS):
            traits = self._survey.sites[denial.place].traits
            fitting = VALUE_FLAGS.intersection(suspect.licences) or {"ninf" if "constant" in traits else "nnan"}
            if "guard" in traits and denial.licence in fitting:
                guards.append(denial)
        return guards

    def _sites_of(self, licences: Iterable[str]) -> list[Denial]:
        wanted = [name for name in LICENCES if name in licences]
        sites = self._survey.sites.items()
        denials = [Denial(name, place) for place, site in sites for name in wanted if name in site.licences]
        return sorted(denials, key=self._survey.suspicion)

    def _split(self, denials: list[Denial], level: Level) -> list[list[Denial]]:
        if level == "flag":
            denials = sorted(denials, key=lambda each: list(LICENCES).index(each.licence))
        parts: dict[Hashable, list[Denial]] = {}
        for denial in denials:
            parts.setdefault(self._key(denial, level), []).append(denial)
        return list(parts.values())

    def _key(self, denial: Denial, level: Level) -> Hashable:
        if level == "function" and (site := self._survey.sites.get(denial.place)):
            return site.scope
        return denial.licence if level == "flag" else denial.place.file if level == "file" else denial.place

    def _name(self, suspect: Suspect) -> str:
        place = suspect.place
        if not place.file:
            return "link-time flushing"
        if suspect.level == "function":
            return self._survey.sites[place].scope.name or "outside any function"
        return self._runner.workspace.display(place.file) + (f":{place.line}" if suspect.level == "line" else "")

    def _without(self, suspect: Suspect) -> list[Denial]:
        return [denial for each in self.repair if each is not suspect for denial in each.denials]

    def _passes(self, denials: Iterable[Denial], purpose: str) -> bool:
        return self._runner.passes(denying(denials), purpose)
