"""Scalable vectors in memory, at any length, on the view that `scalable` runs."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial, wraps

from llfp.errors import UnsupportedError
from llfp.ir.types import Type, VectorType
from llfp.semantics.instructions.accesses import alignment_at, as_writes, fetch, put, the_pointer
from llfp.semantics.instructions.integers import loses_bits, overflows
from llfp.semantics.instructions.scalable import ONLY_A_VIEW, WIDTH, any_vscale, is_viewed, later_part
from llfp.semantics.machine import Machine
from llfp.semantics.operation import Definition, Operation
from llfp.semantics.state.blocks import is_local, is_shared, locals_in, moved, nowhere, same_block
from llfp.semantics.state.history import Fill, Overwrite
from llfp.semantics.state.values import Int, Lane, Lanes, Pointer, depends_on_undef
from llfp.terms.bits import add, any_, mul, resize
from llfp.terms.term import FALSE, TRUE, Term, constant


def stepped(pointer: Pointer, steps: Term, size: int = 1) -> Pointer:
    width = pointer.offset.sort
    return replace(pointer, offset=add(pointer.offset, mul(resize(steps, width), constant(width, size))))


def one_part(machine: Machine, type_: Type) -> tuple[VectorType, int]:
    """The shortest instance of a scalable vector, and its size."""
    assert isinstance(type_, VectorType)
    part, layout = VectorType(type_.count, type_.element), machine.world.layout
    if layout.bit_size(type_.element) != 8 * layout.alloc_size(type_.element):
        raise UnsupportedError(f"{type_} in memory")
    return part, layout.store_size(part)


def parts_at(machine: Machine, pointer: Pointer, size: int, align: int) -> list[tuple[Pointer, int]]:
    """The start and the alignment of each part that is run."""
    return [(pointer, align), (stepped(pointer, later_part(machine), size), alignment_at(align, size))]


def write_unseen_parts(
    machine: Machine, pointers: Sequence[Pointer], mask: Sequence[Lane], lanes: Lanes, block: Term | None
) -> Overwrite | None:
    """Begin a store as an event, which leaves unknown contents in its block, or in any if that is not given."""
    memory, shown = machine.memory, [*pointers, *lanes]
    blocks = (memory.follow(memory.located(each)).block for each in shown if isinstance(each, Pointer))
    if any(map(locals_in, blocks)) or depends_on_undef([*shown, *mask]):
        machine.cannot_prove("a scalable vector may be stored in a local, or has undef or the address of a local in it")
        return None
    machine.cannot_refute(ONLY_A_VIEW)
    values = list(mask)
    for pointer, lane, bit in zip(pointers, lanes, mask, strict=True):
        is_off = ~machine.bits_of(bit)  # a poison bit allows any value, but no other place
        values += pointer.poisoned(is_off & ~bit.poison), lane.poisoned(is_off | bit.poison)
    name = f"store of {len(lanes)} lanes of {type(lanes[0]).__name__} {[each.sort for each in lanes[0].terms()[:2]]}"
    covers = is_shared if block is None else partial(same_block, block)
    hides_undef = covers if machine.has_stored_undef() else nowhere  # the function's own writes may be poison
    entry = Overwrite(machine.path, covers, machine.emit(name, values, sees_environment=False), hides_undef)
    memory.enter(entry)
    return entry


def _unseen_byte(machine: Machine, _: Term) -> Int:
    """A local needs no event, so long as only the lanes in view are read back."""
    machine.cannot_prove("a scalable vector in a local is read in other parts than were stored")
    return Int(constant(8, 0))


def access(op: Operation, type_: Type, pointer: Lanes, stored: Lanes | None, align: int = 0) -> Lanes:
    """A load or a store of all lanes."""
    machine, (part, size) = op.machine, one_part(op.machine, type_)
    align = align or op.instruction.align or machine.world.layout.alignment(part)
    width = the_pointer(pointer).offset.sort
    whole = mul(any_vscale(machine), constant(WIDTH, size))
    machine.undefined_if(loses_bits(whole, width, signed=False), "is longer than the address space")
    start = machine.memory.check_range(the_pointer(pointer), resize(whole, width), align, writes=stored is not None)
    parts = parts_at(machine, start, size, align)
    if stored is None:
        return [lane for at, aligned in parts for lane in fetch(machine, at, part, aligned)]
    if is_local(start.block) is TRUE and Pointer not in map(type, stored):
        machine.memory.enter(Fill(machine.path, start, resize(whole, width), partial(_unseen_byte, machine)))
    else:
        places = [moved(at, lane * size // part.count) for at, _ in parts for lane in range(part.count)]
        write_unseen_parts(machine, places, [Int(TRUE)] * len(places), stored, start.block)
    for (at, aligned), lanes in zip(parts, (stored[: part.count], stored[part.count :]), strict=True):
        for write in as_writes(machine, at, part, lanes, aligned, machine.path):
            put(machine, write)
    return []


def _step(define: Definition, op: Operation, base: Lanes, count: Lanes, *rest: Lanes) -> Lanes:
    """A step over a scalable vector is `vscale` steps over one part."""
    machine, type_ = op.machine, op.instruction.element_type
    assert type_
    (part, size), steps = one_part(machine, type_), machine.bits_of(count[0])
    is_plain = len(base + count) == 2 and the_pointer(base).offset.sort == WIDTH >= steps.sort
    if not is_plain or size != machine.world.layout.alloc_size(part):
        raise UnsupportedError("a step over a scalable vector")
    steps, times = resize(steps, WIDTH, signed=True), any_vscale(machine)
    signs = [signed for signed, flags in ((True, {"inbounds", "nusw"}), (False, {"nuw"})) if flags & op.flags]
    wraps_around = any_(overflows("mul", steps, times, signed) for signed in signs)
    op.instruction = replace(op.instruction, element_type=part)
    return define(op, base, [Int(mul(steps, times), count[0].poison | wraps_around)], *rest)


def _allocate(define: Definition, op: Operation, *count: Lanes) -> Lanes:
    machine, type_ = op.machine, op.instruction.element_type
    assert type_
    if any(lane.poison is not FALSE or machine.bits_of(lane).value != 1 for lanes in count for lane in lanes):
        raise UnsupportedError(f"an array of {type_}")
    op.instruction = replace(op.instruction, element_type=one_part(machine, type_)[0])
    return define(op, [Int(any_vscale(machine))])


def at_any_length(define: Definition) -> Definition:
    """Extend the definition of `alloca`, `load`, `store` or `getelementptr` to scalable vectors."""

    @wraps(define)
    def extended(op: Operation, *operands: Lanes) -> Lanes:
        type_ = op.instruction.element_type or (op.written[0].type if op.name == "store" else op.type)
        if not is_viewed(op.machine, type_):
            return define(op, *operands)
        if op.name == "alloca":
            return _allocate(define, op, *operands)
        if op.name == "getelementptr":
            return (partial(_step, define) if operands[1:] else define)(op, *operands)
        if op.flags:
            return define(op, *operands)
        return access(op, type_, operands[-1], operands[0] if op.name == "store" else None)

    return extended
