"""The entry to the contracts: the first promise that a target gains, or restriction that it drops."""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from weakref import WeakKeyDictionary

from llfp.ir.catalogue import metadata
from llfp.ir.layout import layout_of
from llfp.ir.types import PointerType, scalar_of
from llfp.kernel.contracts.calls import Calls, is_plain_intrinsic
from llfp.kernel.contracts.convergence import convergence_claims
from llfp.kernel.contracts.headers import Difference, module_differences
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
        yield from symbol_differences(self.source, self.target)
        yield from hidden_code(self.source, self.target)
        yield from chain(left_to_the_linker(self.source), left_to_the_linker(self.target))
        yield from unnamed_aliases(self.source, self.target)
        yield from gained_ranges(self.source, self.target)
        if "llvm.loop" in kinds:
            from llfp.kernel.contracts.loops import loop_differences

            yield from loop_differences(self.runs)

    def _claims(self, kinds: set[str]) -> Iterator[Requirement]:
        if not all(map(is_plain_intrinsic, self.runs.target.trace.calls)):
            calls = Calls(self.runs)
            yield from chain(calls.claims(), calls.other_definitions(), calls.repeated_pointers())
            yield from chain(calls.dead_memory(), calls.untested_callees())
        yield from convergence_claims(self.runs)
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
