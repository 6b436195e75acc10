"""Lanes as single integers, and memory that holds them, for compiled code.

A word's kind is its width, or 0 for a pointer.
"""

from llfp.interpreter.compiled import UndeterminedError
from llfp.interpreter.runtime import RunMachine
from llfp.ir.types import POINTER, IntType, PointerType
from llfp.semantics.machine import Machine
from llfp.semantics.state.values import Int, Lane, LaneType, Pointer
from llfp.semantics.state.world import BASIS_WIDTH, BLOCK_WIDTH
from llfp.terms.bits import extract, join
from llfp.terms.term import FALSE, TRUE, Term, constant

TAG_WIDTH = BLOCK_WIDTH + BASIS_WIDTH
"""That of the low part of a pointer's word, which says what it points into."""


def kind_of(machine: Machine, type_: LaneType) -> int:
    return 0 if isinstance(type_, PointerType) else machine.width_of(type_)


def word_of(machine: Machine, lane: Lane) -> Term:
    return join((lane.block, lane.basis, lane.offset)) if isinstance(lane, Pointer) else machine.bits_of(lane)


def value_of(machine: Machine, lane: Lane) -> int:
    value = word_of(machine, lane).value
    if value is None or lane.poison is not FALSE:
        raise UndeterminedError
    return value


def pointer_from(word: Term) -> Pointer:
    block, basis = extract(word, 0, BLOCK_WIDTH), extract(word, BLOCK_WIDTH, BASIS_WIDTH)
    return Pointer(block, extract(word, TAG_WIDTH, word.sort - TAG_WIDTH), basis)


class Cells:
    """A cache in front of a run's memory, by kind, block and offset. No two of its cells overlap."""

    def __init__(self, machine: RunMachine) -> None:
        self._machine, self._memory = machine, machine.memory
        self._words: dict[tuple[int, int, int], int] = {}
        self._changed: set[tuple[int, int, int]] = set()
        self._covered: set[tuple[int, int]] = set()

    def load(self, kind: int, block: int, offset: int) -> int:
        """Raises `UndeterminedError` unless memory has just one value there."""
        word = self._words.get((kind, block, offset))
        if word is None:
            if block not in self._memory.objects:
                raise UndeterminedError
            self._claim(kind, block, offset)
            type_, at = IntType(kind) if kind else POINTER, self._memory.pointer(block, offset)
            word = value_of(self._machine, self._memory.read(at, type_, self._size(kind), 1, TRUE))
            self._words[kind, block, offset] = word
        return word

    def store(self, kind: int, block: int, offset: int, word: int) -> None:
        cell = kind, block, offset
        if cell not in self._words:
            self._claim(*cell)
        self._words[cell] = word
        self._changed.add(cell)

    def flush(self) -> None:
        for cell in self._changed:
            kind, block, offset = cell
            word = constant(kind or TAG_WIDTH + self._machine.width_of(POINTER), self._words[cell])
            lane = Int(word) if kind else pointer_from(word)
            self._memory.write(TRUE, self._memory.pointer(block, offset), lane, self._size(kind), 1)
        for table in (self._words, self._changed, self._covered):
            table.clear()

    def _size(self, kind: int) -> int:
        return ((kind or self._machine.width_of(POINTER)) + 7) // 8

    def _claim(self, kind: int, block: int, offset: int) -> None:
        places = [(block, each) for each in range(offset, offset + self._size(kind))]
        if not self._covered.isdisjoint(places):
            self.flush()
        self._covered.update(places)
