"""Instructions that make pointers: locals and their lifetimes, `getelementptr` and casts."""

from dataclasses import replace
from functools import partial

from llfp.errors import UnsupportedError
from llfp.ir.analysis.address_uses import address_uses
from llfp.ir.attributes import ADDRESS
from llfp.ir.layout import DataLayout
from llfp.ir.types import ArrayType, PointerType, StructType, VectorType
from llfp.semantics.instructions.accesses import address_space, extent, the_pointer
from llfp.semantics.instructions.indices import split_index
from llfp.semantics.instructions.integers import loses_bits, overflows
from llfp.semantics.machine import Machine
from llfp.semantics.memory import promises, spaces
from llfp.semantics.operation import Definitions, Operation
from llfp.semantics.state.blocks import arms, is_on_heap, is_token, locals_in, same_block
from llfp.semantics.state.offsets import narrowed, widened
from llfp.semantics.state.records import Poisoner
from llfp.semantics.state.values import Int, Lane, Lanes, Pointer, depends_on_undef
from llfp.semantics.state.world import LOCAL_BLOCKS
from llfp.terms.bits import add, any_, boolean, equals, ite, mul, offset_of, plus, resize, sub, top_bit, ult
from llfp.terms.term import FALSE, TRUE, Term, constant

DEFINITIONS = Definitions()


@DEFINITIONS.whole("alloca")
def alloca(op: Operation, *count: Lanes) -> Lanes:
    machine, type_, layout = op.machine, op.instruction.element_type, op.machine.world.layout
    assert type_ is not None
    size = max(layout.alloc_size(type_), extent(machine, type_) if isinstance(type_, VectorType) else 0)
    times = machine.bits_of(machine.well_defined(count[0], "has a count that is poison or undef")[0]) if count else TRUE
    align, space = op.instruction.align or layout.preferred_alignment(type_), address_space(op, op.type)
    width = machine.world.space(space).index_width
    if align >> width - 1:
        raise UnsupportedError("an alignment of half the address space")
    starts_dead = not machine.world.program_start and op.instruction.name in machine.world.started_later(op.function)
    pointer = machine.memory.allocate(size * (times.value or 0), align, is_alive=not starts_dead)
    times = resize(times, max(width, times.sort))
    most = constant(times.sort, ((1 << width - 1) - 1) // size if size else -1)
    machine.undefined_if(ult(most, times), "allocates more than half the address space")
    if times.value is None:
        total = mul(resize(times, width), constant(width, size))
        machine.memory.variable_sizes[pointer.block.value] = resize(total, pointer.offset.sort)
    return [machine.memory.in_space(pointer, space)]


def _set_dead(machine: Machine, local: int, when: Term, dead: Term) -> None:
    if not machine.world.program_start:
        machine.memory.dead[local] = ite(machine.path & when, dead, machine.memory.dead.get(local, FALSE))


def _is_whole_local(op: Operation, pointer: Pointer) -> bool:
    """Older IR may mark any pointer, and then means something else by it."""
    objects, later = op.machine.memory.objects, op.machine.world.started_later(op.function)
    makers = (objects[each.value].made_by if each.value in objects else None for each in arms(pointer.block))
    return (pointer.offset.value, op.machine.frames[-1].allocates(pointer.block)) == (0, TRUE) and all(
        each and each.opcode == "alloca" and (op.name == "lifetime.end" or each.name in later) for each in makers
    )


@DEFINITIONS.whole("lifetime.start", "lifetime.end")
def lifetime(op: Operation, *operands: Lanes) -> Lanes:
    machine, pointer = op.machine, the_pointer(operands[-1])
    block, applies = pointer.block, ~pointer.poison
    if applies is not FALSE and not (machine.world.program_start or _is_whole_local(op, pointer)):
        machine.cannot_decide("a lifetime marker is given no `alloca`")
    for local in locals_in(block):
        _set_dead(machine, local, applies & equals(block, local), TRUE if op.name == "lifetime.end" else FALSE)
        if op.name == "lifetime.start":
            machine.memory.note_birth(local, applies & equals(block, local))
    if locals_in(block):
        machine.memory.overwrite(machine.path & applies, partial(same_block, block), None)
    return []


@DEFINITIONS.whole("stacksave")
def save_stack(op: Operation) -> Lanes:
    """The token is an empty local, and those that are made later have higher numbers."""
    memory = op.machine.memory
    token = memory.pointer(0) if op.machine.world.program_start else memory.allocate(0, 1)
    return [replace(token, space=getattr(op.type, "address_space", 0))]


@DEFINITIONS.whole("stackrestore")
def restore_stack(op: Operation, token: Lanes) -> Lanes:
    machine, memory = op.machine, op.machine.memory
    if machine.world.program_start:
        return []
    saved = the_pointer(machine.well_defined(token, "restores the stack from poison or undef"))
    maker = memory.objects[last].made_by if (last := saved.block.value or 0) >= LOCAL_BLOCKS else None
    is_token_here = any(each is maker for each in op.function.instructions()) and saved.offset.value == 0
    if not (maker and is_token_here and (maker.callee_name or "").startswith("llvm.stacksave")):
        machine.cannot_decide("`llvm.stackrestore` is given a pointer that is not known")
        return []
    machine.unspecified_if(memory.is_released(saved.block), "restores a stack that has been popped")
    for local in (each for each in memory.objects if each > last):
        _set_dead(machine, local, TRUE, TRUE)
        memory.released[local] = memory.released.get(local, FALSE) | machine.path
        if local in memory.shared_numbers:
            memory.overwrite(machine.path, partial(same_block, memory.pointer(local).block), None)
    return []


def _at(pointer: Pointer, offset: Term) -> Pointer:
    """At another offset, which has the width of an index."""
    return replace(pointer, offset=widened(offset, pointer.offset.sort))


def _address_wraps(machine: Machine, pointer: Pointer, step: Term, signed: bool) -> Term:
    if step.value == 0:
        return FALSE
    address = resize(machine.memory.unshared_address(pointer), step.sort)
    machine.memory.doubt_outside_local(_at(pointer, add(narrowed(pointer.offset, step.sort), step)))
    carries = ult(add(address, step), address)
    return carries ^ top_bit(step) if signed else carries


def _is_like_an_array(layout: DataLayout, type_: VectorType) -> bool:
    return layout.bit_size(type_.element) == 8 * layout.alloc_size(type_.element)


@DEFINITIONS.lanewise("getelementptr")
def element_pointer(op: Operation, base: Pointer, *indices: Int) -> Pointer:
    machine, layout, type_ = op.machine, op.machine.world.layout, op.instruction.element_type
    assert type_ is not None
    width = machine.world.space(address_space(op, op.type)).index_width
    offset, broken = narrowed(base.offset, width), FALSE
    signs = [signed for signed, flags in ((True, {"inbounds", "nusw"}), (False, {"nuw"})) if flags & op.flags]
    in_bounds, moves, total = machine.memory.dereferenceable, FALSE, constant(width, 0)
    start = machine.memory.located(base) if "inbounds" in op.flags else base
    is_unbounded = boolean(start.block.value == 0 and machine.memory.null_is_valid(base))  # only in a run
    for place, index in enumerate(indices):
        if place and isinstance(type_, StructType):
            field = op.immediate(index)
            step, type_ = constant(width, layout.field_offset(type_, field)), type_.fields[field]
            varying, fixed = constant(width, 0), step.value or 0
        else:
            if place and isinstance(type_, VectorType) and not _is_like_an_array(layout, type_):
                raise UnsupportedError(f"an index into {type_}")
            type_ = type_.element if place and isinstance(type_, ArrayType | VectorType) else type_
            if isinstance(type_, VectorType) and type_.scalable:
                raise UnsupportedError("a step over a scalable vector")
            count, stride = resize(index.bits, width, signed=True), constant(width, layout.alloc_size(type_))
            variable, added = split_index(index, width)
            varying, fixed = mul(variable, stride), added * (stride.value or 0)
            step = plus(varying, fixed)
            broken |= any_(overflows("mul", count, stride, signed) for signed in signs)
            broken |= any_(loses_bits(index.bits, width, signed) for signed in signs if index.bits.sort > width)
        if place:
            broken |= any_(overflows("add", total, step, signed) for signed in signs)
        if "inbounds" not in op.flags:
            broken |= any_(_address_wraps(machine, _at(base, offset), step, signed) for signed in signs)
        elif "nuw" in op.flags:
            broken |= top_bit(step)
        offset, distance = offset_of(offset)
        offset, total = plus(add(offset, varying), distance + fixed), add(total, step)
        moves |= ~equals(index.bits, 0)
        if "inbounds" in op.flags:
            broken |= moves & ~is_unbounded & ~(in_bounds(start, 0) & in_bounds(_at(start, offset), 0))
    if moves is not FALSE and depends_on_undef([base]):
        machine.cannot_refute("an undef pointer is moved")
    if "inbounds" not in op.flags and start.block.value == 0 and offset.value is None and not base.space:
        machine.cannot_refute("a pointer is made from an integer")
    if "inbounds" not in op.flags and machine.memory.changes_numbering:
        is_outside = ~in_bounds(_at(start, offset), 0)
        machine.doubt(machine.path & is_outside, "only where a pointer that may have been cast leaves its object")
    machine.memory.may_leave_bounds |= "inbounds" not in op.flags and not machine.world.program_start
    return replace(_at(base, offset), poison=machine.poison_cause(broken, "leaves its object or wraps", Poisoner.FLAG))


@DEFINITIONS.lanewise("ptrmask")
def mask_pointer(op: Operation, pointer: Pointer, mask: Int) -> Pointer:
    machine, memory = op.machine, op.machine.memory
    width = machine.world.space(pointer.space).index_width
    if mask.bits.sort != width:
        raise UnsupportedError("`llvm.ptrmask` with a mask that is not as wide as an index")
    if (cleared := (~mask.bits).value) == 0:
        return pointer
    if machine.world.program_start:
        address = resize(memory.address(pointer), width)
    elif cleared is not None:  # the known alignment often settles these bits
        address = resize(memory.remainder(pointer, 1 << cleared.bit_length()), width)
    else:
        address = memory.unshared_address(pointer)
    if cleared is None or cleared.bit_length() > width // 2:
        machine.cannot_refute("`llvm.ptrmask` may clear the high bits of an address")
    if depends_on_undef([pointer]):
        machine.cannot_refute("an undef pointer is moved")
    memory.may_leave_bounds |= not machine.world.program_start
    return _at(pointer, sub(narrowed(pointer.offset, width), address & ~mask.bits))


def _expose(op: Operation, pointer: Pointer) -> None:
    """An allocation does not escape by the distance between two of its own bytes, as when a vector is measured."""
    memory = op.machine.memory
    first = address_uses(op.function).differences.get(op.instruction) if memory.allocations else None
    if first is None or is_on_heap(pointer.block) is FALSE:
        memory.expose(pointer)
    else:
        promises.capture(memory, pointer)
        memory.escape(pointer, ~is_on_heap(pointer.block) & ~pointer.is_null)
    if first and first is not op.instruction:
        other = the_pointer(next(e.operands[0] for e in reversed(op.machine.trace.steps) if e.instruction is first))
        for each in (pointer, other):
            memory.escape(each, ~same_block(pointer.block, other.block))


@DEFINITIONS.lanewise("ptrtoint", "ptrtoaddr")
def to_address(op: Operation, pointer: Pointer) -> Int:
    address_space(op, op.written[0].type)
    memory = op.machine.memory
    is_whole = memory.allocations and op.width >= op.machine.width_of(pointer.type)
    if is_whole and is_on_heap(pointer.block) is not FALSE and op.instruction in address_uses(op.function).null_tests:
        promises.compare(memory, "eq", pointer, memory.pointer(0))
        return Int(resize(~memory.is_null(pointer), op.width))  # as good as the address, to those tests
    if op.name == "ptrtoint":
        _expose(op, pointer)
    else:
        promises.capture(op.machine.memory, pointer, kept=ADDRESS)
    address = resize(op.machine.memory.inspect(pointer), op.machine.world.space(pointer.space).index_width)
    return Int(resize(address, op.width))


@DEFINITIONS.lanewise("inttoptr")
def from_address(op: Operation, address: Int) -> Lane:
    type_ = PointerType(address_space(op, op.type))
    if not is_token(address.bits):
        op.machine.cannot_refute("a pointer is made from an integer")
    return op.machine.lane_from(type_, resize(address.bits, op.machine.width_of(type_)))


@DEFINITIONS.lanewise("addrspacecast")
def cast_space(op: Operation, pointer: Pointer) -> Pointer:
    address_space(op, op.written[0].type)
    return spaces.cast(op.machine.memory, pointer, address_space(op, op.type))
