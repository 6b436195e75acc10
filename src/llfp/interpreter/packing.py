"""For compiled code: each lane packed into one integer, and a cache of memory that holds such integers."""

from llfp.interpreter.compiled import UndeterminedError
from llfp.interpreter.runtime import RunMachine
from llfp.ir.types import POINTER, IntType, PointerType
from llfp.semantics.machine import Machine
from llfp.semantics.state.values import Int, Lane, LaneType, Pointer
from llfp.semantics.state.world import BASIS_WIDTH, BLOCK_WIDTH
from llfp.terms.bits import extract, join
from llfp.terms.term import FALSE, TRUE, Term, constant

TAG_WIDTH = BLOCK_WIDTH + BASIS_WIDTH
"""The low bits of a packed pointer, its tag, hold its block and its basis."""


def cell_width(machine: Machine, type_: LaneType) -> int:
    """0 stands for a pointer."""
    return 0 if isinstance(type_, PointerType) else machine.width_of(type_)


def pack(machine: Machine, lane: Lane) -> Term:
    return join((lane.block, lane.basis, lane.offset)) if isinstance(lane, Pointer) else machine.bits_of(lane)


def packed_constant(machine: Machine, lane: Lane) -> int:
    value = pack(machine, lane).value
    if value is None or lane.poison is not FALSE:
        raise UndeterminedError
    return value


def unpack_pointer(bits: Term) -> Pointer:
    block, basis = extract(bits, 0, BLOCK_WIDTH), extract(bits, BLOCK_WIDTH, BASIS_WIDTH)
    return Pointer(block, extract(bits, TAG_WIDTH, bits.sort - TAG_WIDTH), basis)


class MemoryCache:
    """A write-back cache of a run's memory, whose cells are keyed by `cell_width`, block and offset. None overlap."""

    def __init__(self, machine: RunMachine) -> None:
        self._machine, self._memory = machine, machine.memory
        self._values: dict[tuple[int, int, int], int] = {}
        self._changed: set[tuple[int, int, int]] = set()
        self._covered: set[tuple[int, int]] = set()

    def load(self, width: int, block: int, offset: int) -> int:
        """Raises `UndeterminedError` unless memory has just one value there."""
        bits = self._values.get((width, block, offset))
        if bits is None:
            if block not in self._memory.objects:
                raise UndeterminedError
            self._claim(width, block, offset)
            type_, at = IntType(width) if width else POINTER, self._memory.pointer(block, offset)
            bits = packed_constant(self._machine, self._memory.read(at, type_, self._size(width), 1, TRUE))
            self._values[width, block, offset] = bits
        return bits

    def store(self, width: int, block: int, offset: int, bits: int) -> None:
        cell = width, block, offset
        if cell not in self._values:
            self._claim(*cell)
        self._values[cell] = bits
        self._changed.add(cell)

    def flush(self) -> None:
        for cell in self._changed:
            width, block, offset = cell
            bits = constant(width or TAG_WIDTH + self._machine.width_of(POINTER), self._values[cell])
            lane = Int(bits) if width else unpack_pointer(bits)
            self._memory.write(TRUE, self._memory.pointer(block, offset), lane, self._size(width), 1)
        for table in (self._values, self._changed, self._covered):
            table.clear()

    def _size(self, width: int) -> int:
        return ((width or self._machine.width_of(POINTER)) + 7) // 8

    def _claim(self, width: int, block: int, offset: int) -> None:
        places = [(block, each) for each in range(offset, offset + self._size(width))]
        if not self._covered.isdisjoint(places):
            self.flush()
        self._covered.update(places)
