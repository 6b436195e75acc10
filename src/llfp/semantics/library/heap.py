"""`malloc`, `free` and their kin. An allocation is a local that may outlive the function, and that a callee may free.

Making one is no event, since LLVM may drop it. Freeing one is, once the rest of the program knows of it.
"""

from dataclasses import replace

from llfp.ir.catalogue.allocators import Allocator, allocator_of
from llfp.ir.catalogue.effects import AccessKind, Effect
from llfp.ir.types import POINTER, IntType, StructType
from llfp.semantics.instructions.accesses import the_pointer
from llfp.semantics.instructions.copies import copy, fill
from llfp.semantics.instructions.integers import overflows, unsettled_if
from llfp.semantics.machine import Machine
from llfp.semantics.memory import promises
from llfp.semantics.operation import Definitions, Operation
from llfp.semantics.state.blocks import arms, difference, is_local, is_on_heap, outlives_return
from llfp.semantics.state.history import Access
from llfp.semantics.state.records import UNWINDING
from llfp.semantics.state.values import Int, Lanes, Pointer, choose
from llfp.terms.bits import eq, equals, ite, mul, resize, top_bit, ult
from llfp.terms.term import FALSE, Term, constant

DEFINITIONS = Definitions()
HEAP_CALL, RELEASE = "heap call", "release of memory from"
_EXCEPTION = StructType((POINTER, IntType(32)))


def _numbers(op: Operation, row: Allocator, letter: str, operands: list[Lanes]) -> list[Term]:
    machine = op.machine
    return [resize(machine.bits_of(operands[each][0]), machine.world.offset_width) for each in row.places(letter)]


def _size(factors: list[Term]) -> Term:
    """No object takes half the address space. LLVM lets a larger one succeed if it drops it, so that is the largest."""
    size, count = factors[0], factors[-1]
    size, wraps = (mul(size, count), overflows("mul", size, count, False)) if len(factors) == 2 else (size, FALSE)
    return ite(wraps | top_bit(size), constant(size.sort, (1 << size.sort - 1) - 1), size)


def _alignment(machine: Machine, asked: list[Term]) -> int | None:
    if not asked:
        return None
    if (align := asked[0].value or 0).bit_count() != 1 or align >> 32:
        machine.cannot_decide("the alignment of an allocation is not a known power of two")
        return 1
    return align


def _throw(machine: Machine, when: Term, block: Term) -> None:
    machine.does(Effect.UNWINDS, when)
    promises.lose_sight(machine.memory, of_accesses=False)
    if machine.caught is None:
        machine.emit(UNWINDING, [], True, outlives_return, when=when)
        machine.stop_if(when)
    else:
        machine.throw(when, machine.responses("failed allocation", _EXCEPTION, block))


def _allocate(op: Operation, row: Allocator, size: Term, align: int | None) -> tuple[Pointer, Term]:
    """The new object, and the condition on which there is none."""
    machine = op.machine
    pointer, fails = machine.memory.allocate_in_family(row.family, size, align, machine.event_count)
    machine.doubt(machine.path & fails, "only where an allocation fails")
    if row.is_zeroed:
        fill(machine, pointer, Int(constant(8, 0)), size)
    if row.throws:
        _throw(machine, fails, pointer.block)
    return pointer, fails


def _free(op: Operation, row: Allocator, pointer: Pointer, details: list[Term]) -> None:
    """On the running path, where the pointer is not null. `details` are the size and the alignment that it is told."""
    machine, memory = op.machine, op.machine.memory
    for block in arms(pointer.block):
        is_it, number = eq(pointer.block, block), block.value or 0
        if own := memory.allocations.get(number):
            machine.undefined_if(is_it & (~equals(pointer.offset, 0) | memory.is_freed(block)), "frees no allocation")
            made = {"o": memory.size_of(block), "a": constant(pointer.offset.sort, memory.objects[number].align)}
            for letter, told in zip((each for each in row.parameters if each in made), details, strict=True):
                unsettled_if(op, is_it & ~eq(told, made[letter]), "frees with another size or alignment than it asked")
            if own.family != row.family:
                machine.cannot_decide("memory may be freed by another family of allocators than made it")
        elif number and number in memory.objects:
            machine.undefined_if(is_it, "frees what is not on the heap")
    for frame in machine.frames:
        if Effect.FREES in frame.ruled_out:
            machine.undefined_if(~memory.is_made_within(frame, pointer.block), "frees, which an attribute rules out")
    promises.touch(memory, pointer, AccessKind.WRITE, machine.path)
    start = replace(pointer, offset=constant(pointer.offset.sort, 0))  # to `noalias` it is a write of every byte
    promises.hold_to_noalias(memory, Access(machine.path, start, memory.size_of(pointer.block), True))
    # Whether a pointer has escaped is known only roughly, and LLVM may know better.
    is_shown = memory.is_exposed(pointer.block)
    machine.doubt(machine.path & is_shown & is_local(pointer.block), "only where an allocation escapes and is freed")
    shared = replace(pointer, block=memory.renumbered(pointer.block, to_shared=True))
    position = machine.event_count
    if is_shown is not FALSE:
        machine.emit(f"{RELEASE} {row.family}", [shared, *map(Int, details)], False, None, when=is_shown)
    memory.deallocate(pointer.block, position)


def _move(machine: Machine, new: Pointer, old: Pointer, size: Term) -> None:
    memory = machine.memory
    promises.touch(memory, old, AccessKind.READ, machine.path)
    if is_on_heap(old.block).value != 1:
        machine.cannot_refute("`realloc` is given memory whose size is not known")
    left = difference(memory.size_of(old.block), old.offset)
    copy(machine, new, old, ite(ult(left, size), left, size), promises.unreadable(memory, old))


def _hold_to_attributes(machine: Machine, row: Allocator) -> None:
    machine.does(Effect.READS_INACCESSIBLE)
    machine.does(Effect.WRITES_INACCESSIBLE)
    for effect in (Effect.SYNCHRONISES, Effect.RECURSES, *[Effect.NEVER_RETURNS] * row.throws):
        if effect in machine.ruled_out:
            does = machine.world.response(f"an allocator {effect}", 1, role="rare")
            machine.does(effect, does)
            machine.doubt(does, f"only where an allocator {effect}")


@DEFINITIONS.whole(HEAP_CALL)
def heap_call(op: Operation, *arguments: Lanes) -> Lanes:
    machine, memory, row = op.machine, op.machine.memory, allocator_of(op.function, op.instruction)
    assert row
    if "null_pointer_is_valid" in op.function.attributes:
        machine.cannot_decide("the heap is not modelled where null is valid")
    operands = [machine.well_defined(each, "gives an allocator poison or undef") for each in arguments]
    _hold_to_attributes(machine, row)
    asked, result, releases = _numbers(op, row, "a", operands), Lanes(), ~FALSE
    if row.allocates:
        size = _size(_numbers(op, row, "n", operands))
        new, fails = _allocate(op, row, size, _alignment(machine, asked))
        result = [new if row.throws else choose(fails, memory.pointer(0), new)]
        # C lets `realloc` to no bytes free the object and give null.
        releases = ~fails | (equals(size, 0) & machine.world.response("realloc of no bytes frees", 1, role="rare"))
    if row.frees:
        path, given = machine.path, the_pointer(operands[0])
        machine.path &= releases & ~memory.is_null(given)
        if machine.path is not FALSE:
            old = memory.follow(memory.without_null(given))
            if row.allocates:
                _move(machine, new, old, size)
            _free(op, row, old, [*_numbers(op, row, "o", operands), *asked])
        machine.path = path
    return result
