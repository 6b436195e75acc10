"""`initializes` on the target's parameters: each byte is written before it is read, passed on, or left by a return."""

from collections.abc import Iterable

from llfp.errors import UnsupportedError
from llfp.ir.attributes import ranges
from llfp.ir.model import Function
from llfp.kernel.simulation.lanes import Address, Lane, Root, UnprovedError
from llfp.kernel.simulation.state import Access, State
from llfp.solver.polynomials import Polynomial, within
from llfp.terms.bits import all_
from llfp.terms.term import FALSE, TRUE, Term

_FARTHEST = 4096


class Initialization:
    def __init__(self, source: Function, target: Function) -> None:
        self._promised: dict[int | None, list[int]] = {}
        for place, parameter in enumerate(target.parameters):
            for low, high in ranges(parameter.attributes, "initializes"):
                if not -_FARTHEST <= low <= high <= _FARTHEST:
                    raise UnsupportedError("`initializes` of so many bytes")
                self._promised.setdefault(place, []).extend(range(low, high))
        for place, parameter in enumerate(source.parameters):
            kept = set(self._promised.get(place, ()))
            if not all(each in kept for span in ranges(parameter.attributes, "initializes") for each in range(*span)):
                raise UnsupportedError("a lost `initializes`")  # what the source does not write is undef

    def is_promised(self, root: Root) -> bool:
        return root.parameter in self._promised

    def write(self, state: State, root: Root, offset: Polynomial, size: int, guard: Term = TRUE) -> None:
        if self.is_promised(root) and (start := offset.value) is not None:
            keys = ((root.parameter, e) for e in self._promised[root.parameter] if start <= e < start + size)
            state.initialized = state.initialized | {e: state.initialized.get(e, FALSE) | guard for e in keys}

    def _require(self, state: State, place: int | None, offsets: Iterable[int], guard: Term = TRUE) -> None:
        if not state.facts.holds(~guard | all_(state.initialized.get((place, each), FALSE) for each in offsets)):
            raise UnprovedError("the target may not write in time all that `initializes` promises")

    def access(self, state: State, made: Access) -> None:
        root, offset, _, size = made.location
        if made.writes:
            self.write(state, root, offset, size, made.guard)
            self.pass_on(state, [made.lane])
        elif promised := self._promised.get(root.parameter):
            is_past = state.facts.simplified(within(offset, max(promised) + 1, root.modulus // 2)) is TRUE
            start = offset.value if abs(offset.constant) < root.modulus // 2 else None
            read = (each for each in promised if not is_past and (start is None or start <= each < start + size))
            self._require(state, root.parameter, read, made.guard)

    def pass_on(self, state: State, lanes: Iterable[Lane]) -> None:
        for place in (each.root.parameter for each in lanes if isinstance(each, Address)):
            self._require(state, place, self._promised.get(place, ()))

    def leave(self, state: State) -> None:
        for place, offsets in self._promised.items():
            self._require(state, place, offsets)
