"""Memory for constant addresses, where a write replaces what it covers and a read costs the same at any time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count

from llfp.errors import UnsupportedError
from llfp.ir.model import Keyword
from llfp.semantics.machine import Machine
from llfp.semantics.memory.model import Memory
from llfp.semantics.memory.objects import Object
from llfp.semantics.state.blocks import BlockTest
from llfp.semantics.state.history import Moment, Write
from llfp.semantics.state.values import Int, Lane, LaneType, Pointer
from llfp.semantics.state.world import BLOCK_WIDTH, LOCAL_BLOCKS, STACK_BLOCKS
from llfp.terms.bits import plus
from llfp.terms.term import TRUE, Term, constant

_PAGE = 4096
_LONGEST_WRITE = 1 << 20
"""Each byte is an entry of a table, so a longer fill or copy would seem to hang."""


class FlatMemory(Memory):
    """Unconditional writes go in a table of bytes. From the first that depends on a choice, all go in the history."""

    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        self._bytes: dict[int, dict[int, tuple[int, Write]]] = {}
        """By block and offset, the last write and when it was made."""
        self._clock, self._locals = count(), count()
        self._addresses: dict[int, range] = {}
        self._next_address = 16 * _PAGE
        self._zeroed: set[int | None] = set()
        """The objects whose zeros are entered only as they are read."""
        self._heap: set[int | None] = set()
        self._reading = False
        self.written: set[int | None] = set()

    def allocate(self, size: int, align: int, is_alive: bool = True) -> Pointer:
        while (block := next(self._locals) % ((1 << BLOCK_WIDTH) - STACK_BLOCKS) + STACK_BLOCKS) in self.objects:
            pass
        self.objects[block] = Object(size, align)
        return self.pointer(block)

    def declare(self, block: int, variable: Object) -> None:
        if variable.contents and (variable.size or 0) > _PAGE:
            name = next(name for name, each in self._world.blocks.items() if each == block)
            declared = self.state.function.module.globals.get(name)
            if declared and declared.initializer == Keyword(declared.type, "zeroinitializer"):
                self._zeroed.add(block)
                variable = variable._replace(contents=None)
        super().declare(block, variable)

    def release(self, block: int) -> None:
        """On a path that depends on a choice, the object stays."""
        if self.state.path is TRUE:
            for table in (self.objects, self._bytes, self._addresses):
                table.pop(block, None)
            for blocks in (self.written, self._zeroed, self._heap):
                blocks.discard(block)

    def allocate_on_heap(self, size: int, align: int, zeroed: bool) -> Pointer:
        pointer = self.allocate(size, align)
        self._heap.add(pointer.block.value)
        self._zeroed.update([pointer.block.value] * zeroed)
        return pointer

    def free(self, pointer: Pointer) -> None:
        block, offset = pointer.block.value, pointer.offset.value
        if block is None or offset is None:
            raise UnsupportedError("freeing a pointer that is not known")
        if block in self._heap and not offset:
            self.release(block)
        elif block or offset:
            self.state.undefined_if(TRUE, "frees what is not allocated on the heap")

    def size_of(self, block: Term) -> Term:
        is_released = (block.value or 0) >= LOCAL_BLOCKS and block.value not in self.objects
        return super().size_of(constant(BLOCK_WIDTH, 0) if is_released else block)

    def check_range(self, pointer: Pointer, size: Term, align: int, writes: bool) -> Pointer:
        self.accesses.clear()  # each pointer argument has an object of its own, so none breaks `noalias`
        return super().check_range(pointer, size, align, writes)

    def check_access(self, pointer: Pointer, size: int, align: int, writes: bool) -> Pointer:
        if size > _LONGEST_WRITE:
            raise UnsupportedError(f"in a run, a fill or copy of more than {_LONGEST_WRITE:,} bytes")
        return super().check_access(pointer, size, align, writes)

    def escape(self, pointer: Pointer, when: Term = TRUE) -> None:
        """There is no rest of the program to escape to."""

    def share(self, pointer: Pointer) -> Pointer:
        return pointer

    def address(self, pointer: Pointer) -> Term:
        block = pointer.block.value
        if not block or block not in self.objects:
            return super().address(pointer)
        if block not in self._addresses:
            self._addresses[block] = range(self._next_address, self._next_address + (self.objects[block].size or 0) + 1)
            self._next_address = (self._addresses[block].stop // _PAGE + 1) * _PAGE
        return plus(pointer.offset, self._addresses[block].start)

    def unshared_address(self, pointer: Pointer) -> Term:
        return self.address(pointer)

    def pointer_at(self, address: Term, origin: Term, space: int = 0) -> Pointer:
        for block, addresses in self._addresses.items():
            if address.value is not None and address.value in addresses:
                return self.pointer(block, address.value - addresses.start)
        return super().pointer_at(address, origin, space)

    def _bytes_of(self, block: int) -> dict[int, tuple[int, Write]]:
        if block not in self._bytes:
            self._bytes[block] = {}
            if (held := self.objects.get(block)) and held.contents:
                self.objects[block] = held._replace(contents=None)
                for write in held.contents(None):
                    assert isinstance(write, Write)
                    self._put(write)
        return self._bytes[block]

    def _put(self, write: Write) -> None:
        start = write.pointer.offset.value or 0
        written = dict.fromkeys(range(start, start + write.size), (next(self._clock), write))
        self._bytes_of(write.pointer.block.value or 0).update(written)

    def write(self, guard: Term, pointer: Pointer, lane: Lane, size: int, align: int) -> None:
        self.written.add(pointer.block.value)
        if self.history or guard is not TRUE or pointer.block.value is None or pointer.offset.value is None:
            super().write(guard, pointer, lane, size, align)
        else:
            self._put(Write(guard, pointer, lane, size, align))

    def overwrite(
        self, guard: Term, covers: BlockTest, position: Term | None, hides_undef: BlockTest | None = None
    ) -> None:
        covered = {block: covers(constant(BLOCK_WIDTH, block)).value for block in self._bytes}
        if self.history or guard is not TRUE or position is not None or None in covered.values():
            super().overwrite(guard, covers, position)
        else:
            self._bytes = {block: {} if covered[block] else held for block, held in self._bytes.items()}

    def _writes_under(self, pointer: Pointer, size: int) -> list[Write]:
        """The writes in the table that a read may see, in order."""
        if self._reading:
            return []
        block, start = pointer.block.value, pointer.offset.value
        if block is None or start is None:
            if self._zeroed and (block is None or block in self._zeroed):
                raise UnsupportedError("a read of a large or zeroed object at an address that depends on a choice")
            seen = dict(each for held in self._bytes.values() for each in held.values())
        else:
            held = self._bytes_of(block)
            if block in self._zeroed:
                for offset in set(range(start, start + size)).difference(held):
                    self._put(Write(TRUE, self.pointer(block, offset), Int(constant(8, 0)), 1, 1))
            seen = dict(held[offset] for offset in range(start, start + size) if offset in held)
        return [seen[time] for time in sorted(seen)]

    @contextmanager
    def _showing(self, writes: Sequence[Write]) -> Iterator[None]:
        """Put writes at the start of the history, for as long as a read takes."""
        before = self.history, self._reading
        self.history, self._reading = [*writes, *self.history], True
        try:
            yield
        finally:
            self.history, self._reading = before

    def read(
        self, pointer: Pointer, type_: LaneType, size: int, align: int, path: Term, end: Moment | None = None
    ) -> Lane:
        with self._showing(self._writes_under(pointer, size)):
            return super().read(pointer, type_, size, align, path, end)

    def read_byte(self, pointer: Pointer, path: Term, end: Moment | None) -> Int:
        with self._showing(self._writes_under(pointer, 1)):
            return super().read_byte(pointer, path, end)
