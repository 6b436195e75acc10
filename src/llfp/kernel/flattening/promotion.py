"""Putting a source's locals in registers, also those that are structs, unions or copies of one another.

A local qualifies if it is only accessed, at constant offsets. It is cut into slices, so that each access and each lane
of one covers whole slices. A slice then holds some bytes of one value, all poison or none, and a load is put together
from its slices as memory would do it. An `undef` stays one at each use, as it does in memory.

A copy from other memory becomes a load of each slice. One poison byte then spoils a whole slice, which no load can
tell. A copy back out could, so locals that pass such bytes on are left in memory. So are those that would turn a
pointer, or an integer that is not whole bytes, into anything else.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from llfp.errors import UnsupportedError
from llfp.ir.analysis.cfg import Loop, natural_loops, predecessors, reverse_postorder
from llfp.ir.analysis.offsets import constant_offset
from llfp.ir.analysis.reachability import reachable
from llfp.ir.analysis.type_aliasing import struct_fields
from llfp.ir.analysis.uses import used_names, used_values
from llfp.ir.attributes import byte_count
from llfp.ir.layout import DataLayout
from llfp.ir.model import Block, Function, Instruction, Keyword, Local, Scalar, Value
from llfp.ir.types import POINTER, VOID, FloatType, IntType, Type
from llfp.kernel.flattening.folding import requirement
from llfp.kernel.flattening.parts import (
    BYTE,
    POISON,
    UNDEF,
    ZERO,
    Builder,
    Part,
    StaysError,
    is_opaque,
    lanes_of,
    runs_of,
)
from llfp.semantics.function_flags import OF_A_VARIABLE, OF_MEMORY

_LARGEST = 1024  # bytes
_COPIES, _FILL, _LIFETIME = ("llvm.memcpy.p0.p0.", "llvm.memmove.p0.p0."), "llvm.memset.p0.", "llvm.lifetime."


class Place(NamedTuple):
    local: str
    offset: int


class Promoted(NamedTuple):
    loaded: dict[str, Value]
    """The value of each load that is gone."""


@dataclass(eq=False)
class _Join:
    """What a slice holds where paths meet. It becomes a `phi` once it is needed."""

    block: Block
    place: Place
    value: Local | None = None


_State = dict[Place, Part | _Join]


def variable_phi(type_: Type, name: str, incoming: Mapping[str, Value]) -> Instruction:
    return Instruction("phi", type_, list(incoming.values()), name, labels=tuple(incoming), detail=OF_MEMORY)


class _Locals:
    """Which locals qualify, and their slices."""

    def __init__(self, order: list[Block], layout: DataLayout, staying: set[str]) -> None:
        self.layout, self.staying = layout, staying
        self.sizes: dict[str, int] = {}
        self.places: dict[str, Place] = {}
        self.types: dict[Place, Type] = {}
        """For a slice that some lane covers exactly, or a copy of such a one, the type of that lane."""
        self.punned: set[Place] = set()
        """The slices that are accessed with several types."""
        self._lanes: set[tuple[Place, int, Type]] = set()
        self._cuts: dict[str, set[int]] = defaultdict(set)
        self.copies: list[tuple[Place, Place, int]] = []
        instructions = [each for block in order for each in block.instructions]
        for each in instructions:
            if each.opcode == "alloca":
                self._add(each)
            elif each.opcode == "getelementptr" and each.type == POINTER and (base := self.place(each.operands[0])):
                distance = constant_offset(each, layout)
                if each.name and distance is not None and 0 <= base.offset + distance <= self.sizes[base.local]:
                    self.places[each.name] = Place(base.local, base.offset + distance)
        for each in instructions if self.sizes else ():
            if each.name not in self.places and (used := list(filter(None, map(self.place, used_values(each))))):
                stored = [self.place(each.operands[0])] if each.opcode == "store" else []
                staying.update(place.local for place in (stored if self._note(each) else used) if place)
        self.sizes = {name: size for name, size in self.sizes.items() if name not in staying}
        self.places = {name: place for name, place in self.places.items() if place.local not in staying}
        self.copies = [each for each in self.copies if not {each[0].local, each[1].local} & staying]
        self.slices: dict[str, list[Place]] = {}
        self.size_of: dict[Place, int] = {}
        self._cut()

    def place(self, value: Value) -> Place | None:
        return self.places.get(value.name) if type(value) is Local else None

    def _add(self, alloca: Instruction) -> None:
        is_plain = alloca.type == POINTER and not (alloca.operands or alloca.flags or alloca.name in self.staying)
        if is_plain and alloca.name and alloca.element_type and (size := self._size(alloca.element_type)) <= _LARGEST:
            self.sizes[alloca.name], self.places[alloca.name] = size, Place(alloca.name, 0)

    def _size(self, type_: Type) -> int:
        try:
            return self.layout.alloc_size(type_)
        except UnsupportedError:
            return _LARGEST + 1

    def _covers(self, place: Place, size: int) -> bool:
        self._cuts[place.local].update((place.offset, place.offset + size))
        return size > 0 and place.offset + size <= self.sizes[place.local]

    def _note(self, instruction: Instruction) -> bool:
        """Whether it is an access that can be done without memory."""
        operands, name = instruction.operands, instruction.callee_name or ""
        if instruction.opcode in ("load", "store"):
            type_ = instruction.type if instruction.opcode == "load" else operands[0].type
            if instruction.flags or not (place := self.place(operands[-1])) or self._size(type_) > _LARGEST:
                return False
            if (lanes := lanes_of(type_, self.layout)) is None:
                return False
            for offset, size, lane in lanes:
                self._covers(at := Place(place.local, place.offset + offset), size)
                self._lanes.add((at, size, lane))
            return self._covers(place, self.layout.store_size(type_))
        if not instruction.call or instruction.call.bundles or instruction.opcode != "call":
            return False
        if name.startswith(_LIFETIME):
            return len(operands) == 1 and getattr(operands[0], "name", "") in self.sizes
        if not name.startswith((*_COPIES, _FILL)) or type(length := operands[2]) is not Scalar:
            return False
        if operands[3] != Scalar(IntType(1), 0) or (name.startswith(_FILL) and operands[1] != Scalar(BYTE, 0)):
            return False
        to, from_ = map(self.place, operands[:2])
        if to and from_:
            self.copies.append((to, from_, length.bits))
        return all([self._covers(each, length.bits) for each in (to, from_) if each])  # noqa: C419

    def within(self, place: Place, size: int) -> list[Place]:
        return [each for each in self.slices[place.local] if 0 <= each.offset - place.offset < size]

    def _cut(self) -> None:
        """The two ends of a copy are cut alike."""
        both_ways = [(a, b, size) for to, from_, size in self.copies for a, b in ((to, from_), (from_, to))]
        is_changed = True
        while is_changed:
            is_changed = False
            for a, b, size in both_ways:
                inner = {each - a.offset + b.offset for each in self._cuts[a.local] if 0 < each - a.offset < size}
                is_changed |= not inner <= self._cuts[b.local]
                self._cuts[b.local] |= inner
        for name, size in self.sizes.items():
            bounds = list(pairwise(sorted({0, size, *self._cuts[name]})))
            self.slices[name] = [Place(name, start) for start, _ in bounds]
            self.size_of.update((Place(name, start), end - start) for start, end in bounds)
        twins: dict[Place, list[Place]] = defaultdict(list)
        for a, b, size in both_ways:
            for one, other in zip(self.within(a, size), self.within(b, size), strict=True):
                twins[one].append(other)
        typed = [
            (place, lane if self.size_of[place] == size else IntType(8 * self.size_of[place]))
            for start, size, lane in self._lanes
            if start.local in self.sizes
            for place in self.within(start, size)
        ]
        for place, lane in sorted(typed, key=lambda e: (not is_opaque(e[1]), type(e[1]) is not FloatType, str(e[1]))):
            if place not in self.types:
                self.types.update(dict.fromkeys(reachable([place], twins.__getitem__), lane))
            elif self.types[place] != lane and place not in self.punned:
                self.punned.update(reachable([place], twins.__getitem__))

    def copied_with(self, local: str) -> Iterable[str]:
        """The local, and those whose bytes may be copied to it."""
        return reachable([local], lambda name: (from_.local for to, from_, _ in self.copies if to.local == name))


def _pointers(instruction: Instruction) -> list[Value]:
    """Those that an access goes through."""
    return instruction.operands[:2] if instruction.call else instruction.operands[-1:]


class _Promotion:
    """New bodies for the blocks. The function is not changed until all is known to work."""

    def __init__(
        self, function: Function, order: list[Block], locals_: _Locals, numbers: Iterator[int], may_cut: bool
    ) -> None:
        self._may_cut = may_cut
        self._function, self._order, self._locals, self._numbers = function, order, locals_, numbers
        self._sources, self._used = predecessors(function), used_names(function)
        self._bodies = {block: Builder(locals_.layout, numbers) for block in order}
        self._ends: dict[Block, _State] = {}
        self._phis: dict[Block, list[Instruction]] = defaultdict(list)
        self._needed: list[_Join] = []
        self._copied_out: list[tuple[Place, Part | _Join]] = []
        self.loaded: dict[str, Value] = {}

    def run(self, loops: Mapping[Block, Loop]) -> set[str]:
        """The locals that must stay in memory after all. If there are none, the function has its new bodies."""
        staying = set[str]()
        for block in self._order:
            self._ends[block] = state = self._at_start(block, loops.get(block))
            for each in block.instructions[:-1]:
                try:
                    self._step(each, state, self._bodies[block])
                except StaysError:
                    staying.update(place.local for place in map(self._locals.place, _pointers(each)) if place)
        for join in self._needed:
            try:
                self._phis[join.block].append(self._phi(join))
            except StaysError:
                staying.add(join.place.local)
        for place, held in self._copied_out:
            if any(isinstance(each, Part) and each.is_raw for each in reachable([held], self._incoming)):
                staying.update(self._locals.copied_with(place.local))
        for block in () if staying else self._order:
            block.instructions = [*self._phis[block], *self._bodies[block].instructions, block.instructions[-1]]
        return staying

    def _incoming(self, held: Part | _Join) -> list[Part | _Join]:
        if isinstance(held, Part):
            return []
        return [self._ends[each].get(held.place, UNDEF) for each in self._sources[held.block]]

    def _at_start(self, block: Block, loop: Loop | None) -> _State:
        """A loop can change only what it writes."""
        states = [self._ends[each] for each in self._sources[block] if each in self._ends]
        state = dict(states[0]) if states else {}
        for other in states[1:]:
            for place in state.keys() | other.keys():
                if state.get(place, UNDEF) != other.get(place, UNDEF):
                    state[place] = _Join(block, place)
        for each in (each for inside in (loop.blocks if loop else ()) for each in inside.instructions):
            state.update((place, _Join(block, place)) for place in self._written(each))
        return state

    def _written(self, instruction: Instruction) -> list[Place]:
        locals_, operands = self._locals, instruction.operands
        if instruction.opcode == "alloca":
            return locals_.slices.get(instruction.name or "", [])
        if instruction.opcode == "store" and (place := locals_.place(operands[1])):
            return locals_.within(place, locals_.layout.store_size(operands[0].type))
        if instruction.call and operands and (place := locals_.place(operands[0])):
            length = operands[2] if operands[1:] else None
            return locals_.within(place, length.bits if isinstance(length, Scalar) else _LARGEST)
        return []

    def _type(self, place: Place) -> Type:
        return self._locals.types.get(place) or IntType(8 * self._locals.size_of[place])

    def _part(self, held: Part | _Join) -> Part:
        if isinstance(held, Part):
            return held
        if held.value is None:
            held.value = Local(self._type(held.place), f"{held.place.local}.0'{next(self._numbers)}")
            self._needed.append(held)
        return Part(held.value)

    def _phi(self, join: _Join) -> Instruction:
        assert join.value
        size, sources = self._locals.size_of[join.place], self._sources[join.block]
        values = {
            source.name: self._bodies[source].assembled(join.value.type, [(self._part(held), size)])
            for source, held in dict(zip(sources, self._incoming(join), strict=True)).items()
        }
        phi = variable_phi(join.value.type, join.value.name, {})
        phi.detail = OF_MEMORY if join.place in self._locals.punned else OF_A_VARIABLE
        phi.labels = tuple(each.name for each in sources)
        phi.operands = [values[each] for each in phi.labels]
        return phi

    def _step(self, instruction: Instruction, state: _State, body: Builder) -> None:
        locals_, operands, name = self._locals, instruction.operands, instruction.callee_name or ""
        if instruction.name in locals_.places:
            state.update(dict.fromkeys(self._written(instruction), UNDEF))
        elif not any(map(locals_.place, _pointers(instruction))):
            body.instructions.append(instruction)
        elif name.startswith((_LIFETIME, _FILL)):
            part = ZERO if name.startswith(_FILL) else UNDEF if ".start" in name else POISON
            state.update(dict.fromkeys(self._written(instruction), part))
        elif name:
            self._copy(instruction, state, body)
        elif instruction.opcode == "store":
            start, written = locals_.places[getattr(operands[1], "name", "")], self._written(instruction)
            state.update(dict.fromkeys(written, UNDEF))  # the padding
            for offset, value in body.fields(operands[0]):
                first = Place(start.local, start.offset + offset)
                for place in locals_.within(first, locals_.layout.store_size(value.type)):
                    state[place] = Part(value, place.offset - first.offset, stored=operands[0])
        elif instruction.name and instruction.name in self._used:
            start = locals_.places[getattr(operands[0], "name", "")]

            self._require_no_cut(state, locals_.within(start, locals_.layout.store_size(instruction.type)))

            def parts(offset: int, size: int) -> list[tuple[Part, int]]:
                places = locals_.within(Place(start.local, start.offset + offset), size)
                return [(self._part(state.get(each, UNDEF)), locals_.size_of[each]) for each in places]

            self.loaded[instruction.name] = value = body.loaded(instruction.type, parts)
            if "noundef" in instruction.metadata and instruction.type != POINTER:
                body.instructions.append(requirement(value))

    def _require_no_cut(self, state: _State, places: list[Place], is_copy: bool = False) -> None:
        """Two parts of one value would be two uses of it, and an undef in it could then differ between them."""
        if self._may_cut:
            return
        held = [state.get(each, UNDEF) for each in places]
        known = [(part, self._locals.size_of[at]) for at, part in zip(places, held, strict=True) if type(part) is Part]
        pieces = [part for part, _ in (runs_of(known) if len(known) == len(held) and not is_copy else known)]
        values = [each.stored for each in pieces if each.stored and not isinstance(each.stored, Scalar | Keyword)]
        unknown = len(held) - len(known) + sum(each.is_raw for each in pieces)
        if len(set(values)) < len(values) or (unknown and unknown + len(values) > 1):
            raise StaysError

    def _copy(self, copy: Instruction, state: _State, body: Builder) -> None:
        locals_, length = self._locals, copy.operands[2]
        assert isinstance(length, Scalar)
        to, from_ = map(locals_.place, copy.operands[:2])
        if to and from_:
            held = [state.get(each, UNDEF) for each in locals_.within(from_, length.bits)]
            state.update(zip(locals_.within(to, length.bits), held, strict=True))
            return
        start = to or from_
        assert start
        if from_:
            self._require_no_cut(state, locals_.within(start, length.bits), is_copy=True)
        for place in locals_.within(start, length.bits):
            size, type_ = locals_.size_of[place], self._type(place)
            if is_opaque(type_) and type_ != POINTER:
                raise StaysError
            if to and place not in locals_.types:
                state[place] = UNDEF._replace(is_raw=True)  # No load reads it, and no copy may.
                continue
            access = self._access(copy, bool(to), place.offset - start.offset, size, body)
            if to:
                access.opcode, access.type = "load", type_
                state[place] = Part(body.add(access), is_raw=True)
            else:
                self._copied_out.append((place, part := state.get(place, UNDEF)))
                access.operands.insert(0, body.assembled(type_, [(self._part(part), size)]))
                body.instructions.append(access)

    def _access(self, copy: Instruction, reads: bool, offset: int, size: int, body: Builder) -> Instruction:
        """A store, as yet without its value, to some bytes of the copy's other end. It promises what the copy does."""
        assert copy.call
        pointer, align = copy.operands[reads], byte_count(copy.call.argument_attributes[reads], "align") or 1
        if offset:
            step = [pointer, Scalar(IntType(64), offset)]
            pointer = body.add(Instruction("getelementptr", POINTER, step, None, frozenset({"inbounds"})))
            body.instructions[-1].element_type, align = BYTE, min(align, offset & -offset)
        metadata = {kind: node for kind, node in copy.metadata.items() if kind in ("tbaa", "alias.scope", "noalias")}
        if node := copy.metadata.get("tbaa.struct"):
            for first, end, tag in struct_fields(self._function.module, node, offset + size) or ():
                if tag and first <= offset and end == offset + size:
                    metadata["tbaa"] = tag
        return Instruction("store", VOID, [pointer], align=align, metadata=metadata, span=copy.span)


def promote(function: Function, layout: DataLayout, numbers: Iterator[int], may_cut: bool) -> Promoted | None:
    """None if no local qualifies. Every block must be reachable, and `numbers` make the new names unique.

    With `may_cut`, the bits of a stored undef need not stay together, as SROA takes it."""
    if not any(each.opcode == "alloca" for each in function.instructions()):
        return None
    order, staying = reverse_postorder(function), set[str]()
    found = natural_loops(function) if len(order) > 1 else None
    while not (found and found.irreducible) and (locals_ := _Locals(order, layout, staying)).sizes:
        promotion = _Promotion(function, order, locals_, numbers, may_cut)
        if not (more := promotion.run({each.header: each for each in found.loops} if found else {})):
            return Promoted(promotion.loaded)
        staying |= more
    return None
