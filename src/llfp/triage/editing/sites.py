"""The sites of one translation unit: the source lines that hold a licence, and what they do with floats."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from llfp.ir.catalogue.operations import Trait, c_functions_with
from llfp.ir.model import FAST_MATH_FLAGS
from llfp.triage.editing.listing import HAS_FLOAT, SourceFunction, TextFunction, TextInstruction, read_functions
from llfp.triage.licences import COMPLEX, ERRNO, INSTRUCTION_LICENCES, VALUE_FLAGS
from llfp.triage.plan import Extent

COMPLEX_HELPER = re.compile(r"__(div|mul)[sdx]c3")
SETS_ERRNO = re.compile(f"({'|'.join(c_functions_with(Trait.ERRNO))}|[lt]gamma|nextafter)[fl]?")
NOT_FINITE = re.compile(r"0x(?:[7F]FF[0-9A-F]{13}|K[7F]FFF[0-9A-F]{16})\b|(?<=[ +-])(?:inf|[qs]?nan)\b(?![ )])")
_CLASS_TEST = re.compile(r"llvm\.is\.fpclass\..*|_*(isnan|isinf|finite|fpclassify)[fl]?")
_LOAD = re.compile(r"= load [^,]*, ptr ([^,]+)")
_COMPARISON = re.compile(r" (\w+) \S+ (\S+), ([^,\s]+)")


@dataclass
class Site:
    scope: SourceFunction
    licences: set[str] = field(default_factory=set)
    traits: set[str] = field(default_factory=set)
    """Its opcodes; also `guard` if it tests for NaN or infinity, and `constant` if it spells one."""


class TextModule:
    """Unoptimized IR. A library function such as `std::isnan` counts as part of each line that calls it."""

    def __init__(self, text: str, is_own: Callable[[str], bool]) -> None:
        self.text = text
        self.functions = read_functions(text, is_own)
        self.own = {name for name, each in self.functions.items() if each.scope and is_own(each.scope.file)}
        self._promises = {
            flag for flag, name in (("nnan", "nans"), ("ninf", "infs")) if f'"no-{name}-fp-math"="true"' in text
        } | {f"n{kind}" for kinds in set(re.findall(r"nofpclass\((.*?)\)", text)) for kind in kinds.split()}
        self.library = self._summarise_library()
        """For each library function that holds a licence, itself or through others, the licences and traits."""
        self.sites: dict[Extent, Site] = {}
        for name in sorted(self.own):
            for instruction, licences, traits in self._describe(self.functions[name]):
                inherited = self.library.get(instruction.callee or "", set())
                if (licences or inherited) and (position := instruction.position):
                    site = self.sites.setdefault(position.place, Site(position.scope))
                    site.licences |= licences | inherited & INSTRUCTION_LICENCES
                    site.traits |= traits | inherited - INSTRUCTION_LICENCES

    def _summarise_library(self) -> dict[str, set[str]]:
        facts: dict[str, set[str]] = {}
        callers: dict[str, set[str]] = {}
        for name in self.functions.keys() - self.own:
            for instruction, licences, traits in self._describe(self.functions[name]):
                if licences:
                    facts.setdefault(name, set()).update(licences, traits)
                if instruction.callee:
                    callers.setdefault(instruction.callee, set()).add(name)
        pending = list(facts)
        while pending:
            for caller in callers.get(callee := pending.pop(), ()):
                if not facts[callee] <= facts.setdefault(caller, set()):
                    facts[caller] |= facts[callee]
                    pending.append(caller)
        return facts

    def _describe(self, function: TextFunction) -> Iterable[tuple[TextInstruction, set[str], set[str]]]:
        """Each instruction that calls or computes with floats, with its licences and traits."""
        loaded_from: dict[str | None, str] = {}
        for instruction in function.body:
            if instruction.opcode in ("alloca", "getelementptr", "") or not HAS_FLOAT.search(instruction.text):
                if instruction.callee:
                    yield instruction, set(), set()
            elif instruction.opcode == "load":
                loaded_from[instruction.result] = load[1] if (load := _LOAD.search(instruction.text)) else ""
            else:
                # A promise made elsewhere can affect any line that handles a float, flagged or not.
                licences = flags_of(instruction) | self._promises & VALUE_FLAGS
                if COMPLEX_HELPER.fullmatch(instruction.callee or ""):
                    licences.add(COMPLEX)
                if SETS_ERRNO.fullmatch(instruction.callee or ""):
                    licences.add(ERRNO)
                traits = {"call" if instruction.opcode == "invoke" else instruction.opcode}
                if NOT_FINITE.search(instruction.text):
                    traits.add("constant")
                if is_class_test(instruction) or _is_guard(instruction, loaded_from):
                    traits.add("guard")
                yield instruction, licences, traits


def flags_of(instruction: TextInstruction) -> set[str]:
    flags = set(instruction.text[slice(*instruction.flags)].split())
    return set(FAST_MATH_FLAGS) if "fast" in flags else flags


def is_class_test(instruction: TextInstruction) -> bool:
    return bool(_CLASS_TEST.fullmatch(instruction.callee or ""))


def _is_guard(instruction: TextInstruction, loaded_from: dict[str | None, str]) -> bool:
    """Whether it asks if a value is ordered, equals itself, or is infinite."""
    comparison = instruction.opcode == "fcmp" and _COMPARISON.match(instruction.text, instruction.flags[1])
    if not comparison:
        return False
    predicate, left, right = comparison.groups()
    same = loaded_from.get(left, left) == loaded_from.get(right, right)
    return predicate in ("ord", "uno") or same or bool(NOT_FINITE.search(instruction.text))
