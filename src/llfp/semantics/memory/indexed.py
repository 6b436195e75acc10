"""Memory for long runs on constants, where looking back through every access would take quadratic time."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from llfp.semantics.memory.contents import type_of
from llfp.semantics.memory.model import Memory
from llfp.semantics.state.blocks import same_block
from llfp.semantics.state.history import Access, Moment, Overwrite, Write
from llfp.semantics.state.path import PathState
from llfp.semantics.state.values import Lane, LaneType, Pointer
from llfp.semantics.state.world import ESCAPED_BLOCKS, LOCAL_BLOCKS
from llfp.terms.term import FALSE, TRUE, Term

_LINE = 16  # bytes
_LONGEST = 1024  # bytes of an access that is indexed


def _lines(access: Access) -> list[tuple[int, int]] | None:
    block, offset, size = access.pointer.block.value, access.pointer.offset.value, access.size.value
    if block is None or offset is None or size is None or not 0 < size <= _LONGEST:
        return None
    if (offset + size) >> access.size.sort:
        return None
    return [(block, line) for line in range(offset // _LINE, (offset + size - 1) // _LINE + 1)]


@dataclass
class _Block:
    writes: dict[int, Write] = field(default_factory=dict)
    """By offset, the write that each byte is sure to be from."""
    is_complete: bool = True
    """Whether the other bytes are as they were at first."""
    entries: int = 0
    """How much of the history has been looked at."""


class IndexedMemory(Memory):
    """It gives the same answers as `Memory`, to which it leaves whatever is not constant."""

    def __init__(self, state: PathState) -> None:
        super().__init__(state)
        self._contents = defaultdict[int, _Block](_Block)
        self._by_line = defaultdict[tuple[int, int] | None, dict[object, int]](dict)
        """The places of the accesses, of equal ones only the last. Under None are those that may be anywhere."""
        self._listed = 0
        self._answers: dict[tuple[str, Term], Term] = {}

    def _remembered(self, ask: Callable[[Term], Term], block: Term) -> Term:
        """What is asked of an object from outside at each access, and never changes."""
        if block.value is None or block.value in self.objects or block.value >= ESCAPED_BLOCKS:
            return ask(block)
        if (key := (ask.__name__, block)) not in self._answers:
            self._answers[key] = ask(block)
        return self._answers[key]

    def size_of(self, block: Term) -> Term:
        return self._remembered(super().size_of, block)

    def _capacity(self, block: Term) -> Term:
        return self._remembered(super()._capacity, block)

    def _base(self, block: Term) -> Term:
        return self._remembered(super()._base, block)

    def can_be_freed(self, block: Term) -> Term:
        return self._remembered(super().can_be_freed, block)

    def _up_to_date(self, block: Term) -> _Block:
        known = self._contents[block.value or 0]
        for entry in self.history[known.entries :]:
            if isinstance(entry, Overwrite):
                changes = entry.guard & entry.covers(block)
            else:
                changes = entry.guard & same_block(block, entry.pointer.block)
            if changes is FALSE:
                continue
            if changes is TRUE and isinstance(entry, Write) and (start := entry.pointer.offset.value) is not None:
                known.writes.update(dict.fromkeys(range(start, start + entry.size), entry))
            else:
                known.writes, known.is_complete = {}, False
        known.entries = len(self.history)
        return known

    def read(
        self, pointer: Pointer, type_: LaneType, size: int, align: int, path: Term, end: Moment | None = None
    ) -> Lane:
        block, offset = pointer.block.value, pointer.offset.value
        if block and offset is not None and (end is None or end is self.now):
            known = self._up_to_date(pointer.block)
            first, *rest = map(known.writes.get, range(offset, offset + size))
            if all(each is first for each in rest):
                if first and first.size == size and type_of(first.lane) == type_:
                    return first.lane
                if not first and known.is_complete and block < LOCAL_BLOCKS and block not in self.objects:
                    return self._unknown_lane(pointer, type_, size, None)
        return super().read(pointer, type_, size, align, path, end)

    def accesses_near(self, access: Access, first: int) -> Iterable[Access]:
        for place, each in enumerate(self.accesses[self._listed :], self._listed):
            for line in _lines(each) or (None,):
                self._by_line[line][each.guard, each.size, each.writes, *each.pointer.terms()] = place
        self._listed = len(self.accesses)
        if (lines := _lines(access)) is None:
            return super().accesses_near(access, first)
        places = {place for line in (None, *lines) for place in self._by_line[line].values() if place >= first}
        return [self.accesses[each] for each in sorted(places)]
