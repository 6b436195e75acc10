"""The entry to the contracts: the first promise that a target gains, or restriction that it drops."""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from weakref import WeakKeyDictionary

from llfp.ir.catalogue import metadata
from llfp.ir.catalogue.headers import EXACT_LINKAGES
from llfp.ir.demangling import display_name
from llfp.ir.layout import layout_of
from llfp.ir.types import PointerType, scalar_of
from llfp.kernel.contracts.calls import Calls, is_plain_intrinsic
from llfp.kernel.contracts.convergence import convergence_claims
from llfp.kernel.contracts.headers import Difference, module_differences
from llfp.kernel.contracts.heap import heap_claims
from llfp.kernel.contracts.runs import Requirement, Runs
from llfp.kernel.contracts.symbols import (
    Reached,
    gained_ranges,
    hidden_code,
    left_to_the_linker,
    symbol_differences,
    unnamed_aliases,
)
from llfp.kernel.contracts.unchecked import shrunk_locals, spanned_objects, unchecked_promises
from llfp.kernel.sides import Sides
from llfp.semantics.behaviour import Behaviour
from llfp.semantics.library.fenv import OTHER_FLAG
from llfp.semantics.state.environment import UNTOUCHED
from llfp.semantics.state.records import RETURN
from llfp.semantics.state.values import Pointer
from llfp.terms.bits import implies

_objections: WeakKeyDictionary[Sides, tuple[list[str], list[str]]] = WeakKeyDictionary()


def attached_kinds(side: Reached) -> set[str]:
    return {kind for function in side.functions for each in function.instructions() for kind in each.metadata}


class Contracts:
    def __init__(self, sides: Sides) -> None:
        self.runs = Runs(sides)
        self.source, self.target = Reached(sides.source), Reached(sides.target)

    def _layout_matters(self) -> bool:
        """Whether a change of data layout would show. Both sides run under the source's."""
        functions = self.source.functions + self.target.functions
        types = (operand.type for each in functions for one in each.instructions() for operand in one.operands)
        inner = (each.type for each in self.source.constants + self.target.constants)
        return any(isinstance(scalar_of(each), PointerType) for each in chain(types, inner)) or (
            layout_of(self.source.module).big_endian != layout_of(self.target.module).big_endian
        )

    @cached_property
    def of_modules(self) -> list[Difference]:
        """opt gives a triple to a module that has none."""
        return [
            each
            for each in module_differences(self.source.module, self.target.module)
            if (each.change.name != "triple" or each.change.before)
            and (each.change.name != "datalayout" or self._layout_matters())
        ]

    def _of_text(self, kinds: set[str]) -> Iterator[object]:
        yield from self.of_modules
        yield from (each for each in symbol_differences(self.source, self.target) if not self._is_fresh_result(each))
        yield from hidden_code(self.source, self.target)
        yield from chain(left_to_the_linker(self.source), left_to_the_linker(self.target))
        yield from unnamed_aliases(self.source, self.target)
        yield from gained_ranges(self.source, self.target)
        if "llvm.loop" in kinds:
            from llfp.kernel.contracts.loops import loop_differences

            yield from loop_differences(self.runs)

    def _is_fresh_result(self, difference: Difference) -> bool:
        """Whether the function gains `noalias` on its result, and its run shows that to hold."""
        function, run = self.target.function, self.runs.target
        if (difference.change.name, difference.place) != ("noalias", f"the result of {display_name(function.name)}"):
            return False
        returned = ((each.guard, lane) for each in run.events if each.name == RETURN for lane in each.values)
        claims = (
            Requirement(implies(when, run.memory.is_fresh(run.memory.as_own(lane))), str(difference))
            for when, lane in returned
            if isinstance(lane, Pointer)
        )
        return function.linkage in EXACT_LINKAGES and not self.runs.first_unproved(claims)

    def _claims(self, kinds: set[str]) -> Iterator[Requirement]:
        if not all(map(is_plain_intrinsic, self.runs.target.trace.calls)):
            calls = Calls(self.runs)
            yield from chain(calls.claims(), calls.other_definitions(), calls.repeated_pointers())
            yield from chain(calls.dead_memory(), calls.untested_callees())
        yield from chain(convergence_claims(self.runs), heap_claims(self.runs))
        if not all(map(metadata.INSTRUCTION.ignores, kinds)):
            from llfp.kernel.contracts.metadata import metadata_claims  # most small pairs have none

            yield from metadata_claims(self.runs)

    def objection(self) -> str | None:
        kinds = attached_kinds(self.target)
        return next(map(str, self._of_text(kinds)), None) or self.runs.first_unproved(self._claims(kinds))


def _other_flag(side: Behaviour) -> object:
    """What has been done to the flag for subnormal operands at each event, which no obligation covers."""
    return {
        (e.position, flag) for e in side.events if e.environment and (flag := e.environment.other_flag) != UNTOUCHED
    }


def unmet_conditions(sides: Sides) -> list[str]:
    """Why the target may not be accepted, even if it meets its obligations."""
    source, target = sides.source, sides.target
    if sides not in _objections:
        _objections[sides] = [*filter(None, [Contracts(sides).objection()])], unchecked_promises(sides)
    contracts, promises = _objections[sides]
    gaps = sorted(source.proof_gaps | target.proof_gaps | target.omissions)
    flag = [OTHER_FLAG] * (_other_flag(source) != _other_flag(target))
    of_objects = *shrunk_locals(sides), *spanned_objects(sides)
    return [*contracts, *gaps, *of_objects, *sides.induction.gaps(target), *promises, *flag]
