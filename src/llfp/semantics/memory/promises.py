"""What the attributes of each running call promise of memory: how it is accessed, initialised and captured."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from llfp.ir.attributes import ADDRESS, NULLNESS, WHOLLY, Capture, may_capture, ranges
from llfp.ir.catalogue.effects import READS, VISIBLE_ACCESSES, WRITES, AccessKind, MemoryKind, access
from llfp.ir.catalogue.headers import convention
from llfp.ir.model import Attributes
from llfp.semantics.memory.contents import Contents
from llfp.semantics.state.blocks import difference, locals_in, map_blocks, outlives_return, same_block
from llfp.semantics.state.frames import Frame, PointerParameter
from llfp.semantics.state.history import Access, Overwrite, Write
from llfp.semantics.state.values import Lane, Lanes, Pointer
from llfp.semantics.state.world import ERRNO_BLOCK, STACK_BLOCKS
from llfp.terms.bits import add, any_, boolean, eq, equals, plus, ult
from llfp.terms.term import CHOICE, FALSE, TRUE, Term, constant

_BYTE_BY_BYTE = 64
_KERNELS = frozenset({"amdgpu_kernel", "ptx_kernel"})
_ERRNO = "noalias with errno"
_CAPTURES = ("captures", "nocapture")
_OF_POINTERS = frozenset({"readnone", "readonly", "writeonly", "noalias", "initializes", "byval", *_CAPTURES})


def _ranges_of(parameter: PointerParameter) -> list[tuple[int, int]]:
    return [each for attributes in parameter.attributes for each in ranges(attributes, "initializes")]


def _not_captured(parameter: PointerParameter, by_returning: bool = False) -> list[Capture]:
    return sorted(WHOLLY - WHOLLY.intersection(*(may_capture(each, by_returning) for each in parameter.attributes)))


def _as_named(memory: Contents, lane: Lane) -> Hashable:
    """An argument as the other side may have it too. Each side numbers its own locals and choices."""
    if not isinstance(lane, Pointer):
        return lane.terms()[1].shape if lane.terms()[1].depends & CHOICE else lane.terms()[1]
    held = memory.objects.get(lane.block.value or 0) if locals_in(lane.block) else None
    return (held.size, "" if held.name.isdigit() else held.name) if held else lane.block, lane.offset


def enter(memory: Contents, frame: Frame, arguments: list[Lanes], marks: Sequence[Sequence[Attributes]]) -> list[Lanes]:
    """Start a call. Gives the arguments, their pointers marked so that what is based on each can be told."""
    is_outermost = not memory.state.frames
    memory.state.frames.append(frame)
    memory.state.ruled_out |= frame.ruled_out
    if memory.state.world.program_start and not is_outermost:
        # A run marks no pointer anew, so of a callee's bans on memory only one on all of it holds.
        frame.ruled_out -= frozenset().union(*(kind for kind in (READS, WRITES) if not frame.ruled_out >= kind))
        return arguments
    if not is_outermost:
        alike = frame.name, *(_as_named(memory, lane) for lanes in arguments for lane in lanes)
        frame.key = alike, memory.calls_entered[alike]
        memory.calls_entered[alike] += 1
    frame.first_local = STACK_BLOCKS + (0 if is_outermost else len(memory.objects))
    frame.first_access, frame.first_write = len(memory.accesses), len(memory.history)
    frame.first_store_back = len(memory.stored_back)
    marks_all = is_outermost or not frame.ruled_out.isdisjoint(VISIBLE_ACCESSES)
    marked = list(arguments)
    for place, (lanes, attributes) in enumerate(zip(arguments, marks, strict=False)):
        if Pointer not in map(type, lanes) or not (marks_all or any(_OF_POINTERS & each.keys() for each in attributes)):
            continue
        marked[place] = lanes = list(lanes)
        for index, lane in enumerate(lanes):
            if isinstance(lane, Pointer):
                basis = place + 1 if is_outermost else memory.new_basis(lane.basis)
                lanes[index] = start = replace(lane, basis=constant(lane.basis.sort, basis))
                frame.parameters.append(parameter := PointerParameter(place + 1, basis, start, attributes))
                if is_outermost and not parameter.has("byval") and convention(frame.function.qualifiers) in _KERNELS:
                    memory.expect_in_global_memory(lane)
                restricted = ["noalias", _ERRNO] if parameter.has("noalias") else []
                memory.state.trace.restricted += [(frame, parameter)] if restricted else []
                for each in (*_not_captured(parameter), *_ranges_of(parameter), *restricted):
                    memory.state.promise((frame.key, place + 1, each), memory.state.path)
    return marked


def leave(memory: Contents, result: Lanes) -> None:
    """End the innermost call, where it returns."""
    frame = memory.state.frames[-1]
    if frame.parameters and not memory.state.world.program_start:
        for pointer in (lane for lane in result if isinstance(lane, Pointer)):
            _capture(memory, [frame], pointer, TRUE, WHOLLY, is_sure=True, by_returning=True)
        _capture_what_is_left(memory, frame)
        for parameter in frame.parameters_with("initializes"):
            _require_initialised(memory, frame, parameter)
    if len(memory.state.frames) > 1:  # the outermost stays, for those who read memory afterwards
        memory.state.frames.pop()
    else:
        memory.note_shared_slots()


def hold_to_dereferenceable(memory: Contents, place: int, pointer: Pointer) -> None:
    """At the end of a call. LLVM takes such a parameter to stay valid, though a deleting destructor frees its own."""
    state, frame, reason = memory.state, memory.state.frames[-1], "frees a dereferenceable parameter"
    is_freed, is_sure = memory.is_freed(pointer.block), memory.is_deallocated(pointer.block)
    if frame.name:
        state.undefined_if(is_freed & ~is_sure, reason)
    if (is_sure is not FALSE) if frame.name else memory.frees:
        state.promise(key := (frame.key, place, "dereferenceable"))
        state.breach(key, is_sure if frame.name else is_freed, f"may call a function that {reason}", is_sure=False)


def _capture(
    memory: Contents,
    frames: Sequence[Frame],
    pointer: Pointer,
    when: Term,
    kept: frozenset[Capture],
    is_sure: bool,
    by_returning: bool = False,
) -> None:
    for frame in frames:
        for parameter in frame.parameters_with(*_CAPTURES):
            if forbidden := [each for each in _not_captured(parameter, by_returning) if each in kept]:
                condition = when & ~pointer.poison & memory.is_based_on(pointer, parameter)
                verb = "captures" if is_sure else "may capture"
                reason = f"{verb} {_named(frame, parameter)}, which its attributes rule out"
                for each in forbidden:
                    memory.state.breach((frame.key, parameter.number, each), condition, reason, is_sure)


def _named(frame: Frame, parameter: PointerParameter) -> str:
    return f"parameter {parameter.number}" + (f" of @{frame.name}" if frame.name else "")


def capture(
    memory: Contents, pointer: Pointer, when: Term = TRUE, kept: frozenset[Capture] = WHOLLY, is_sure: bool = False
) -> None:
    """Hold it against `captures` that these components of the pointer are kept, or may be."""
    _capture(memory, memory.state.frames, pointer, when, kept, is_sure)


def _stored_pointers(memory: Contents, frame: Frame) -> Iterator[tuple[Write, Pointer]]:
    """Those that a call which promises not to capture has written to memory."""
    if any(frame.parameters_with(*_CAPTURES)):
        for entry in memory.history[frame.first_write :]:
            if isinstance(entry, Write) and isinstance(entry.lane, Pointer):
                yield entry, entry.lane


def _capture_what_is_left(memory: Contents, frame: Frame) -> None:
    """A stored pointer is captured if the caller can still read it."""
    for write, pointer in list(_stored_pointers(memory, frame)):
        if (stored := write.guard & ~frame.allocates(write.pointer.block)) is not FALSE:
            left = memory.read_whole(write.pointer, pointer.type, write.size, write.align, stored, memory.now)
            is_whole = isinstance(left, Pointer)
            _capture(memory, [frame], left if isinstance(left, Pointer) else pointer, stored, WHOLLY, is_whole)


def lose_sight(memory: Contents, of_accesses: bool) -> None:
    """Code runs that the model does not follow: an unknown callee, or the other iterations of a loop."""

    def is_shown(block: Term) -> Term:
        return outlives_return(block) | boolean(block.value in memory.shared_numbers)

    for frame in memory.state.frames:
        for write, pointer in _stored_pointers(memory, frame):
            shown = write.guard & (map_blocks(write.pointer.block, is_shown) | ~frame.allocates(write.pointer.block))
            _capture(memory, [frame], pointer, shown, WHOLLY, is_sure=False)
        for parameter in frame.parameters_with("noalias") if of_accesses else ():
            reason = f"adds `noalias` to {_named(frame, parameter)}, which is not checked across calls or iterations"
            memory.state.breach((frame.key, parameter.number, "noalias"), TRUE, reason, is_sure=False)


def share_with_threads(memory: Contents, place: Pointer) -> None:
    """Another thread may write what is accessed atomically, and does not do so through a `noalias` parameter."""
    for frame in memory.state.frames:
        for parameter in frame.parameters_with("noalias"):
            reason = f"adds `noalias` to {_named(frame, parameter)}, which other threads may access"
            key = frame.key, parameter.number, "noalias"
            memory.state.breach(key, memory.is_based_on(place, parameter), reason, is_sure=False)


def write_errno(memory: Contents, when: Term) -> None:
    """A library reaches `errno` by a pointer of its own."""
    for frame in memory.state.frames:
        for parameter in frame.parameters_with("noalias"):
            reason = f"adds `noalias` to {_named(frame, parameter)}, which may point to `errno`"
            clashes = when & equals(parameter.start.block, ERRNO_BLOCK)
            memory.state.breach((frame.key, parameter.number, _ERRNO), clashes, reason, is_sure=False)


def unwind(memory: Contents, exception: Lanes) -> None:
    """A handler may keep the exception, and what is left in memory."""
    lose_sight(memory, of_accesses=False)
    for pointer in (lane for lane in exception if isinstance(lane, Pointer)):
        capture(memory, pointer)


def compare(memory: Contents, predicate: str, x: Pointer, y: Pointer) -> None:
    """A comparison captures an address, unless offsets or nullness alone decide it."""
    if not any(any(frame.parameters_with(*_CAPTURES)) for frame in memory.state.frames):
        return
    for one, other in ((x, y), (y, x)):
        if other.is_null is TRUE:
            capture(memory, one, memory.is_null(one), NULLNESS)
            shows = memory.is_out_of_bounds(one)
        else:
            shows = ~eq(x.basis, y.basis) | ~same_block(x.block, y.block)
            shows |= memory.is_out_of_bounds(one) if predicate[0] == "u" else FALSE
        capture(memory, one, (TRUE if predicate[0] == "s" else shows) & ~other.poison, ADDRESS)


class _Ban(NamedTuple):
    frame: Frame
    applies: Term
    reason: str
    may_write: bool
    """Whether it bans only reads, which are then allowed of what the call has written."""


def _bans(memory: Contents, pointer: Pointer, kind: AccessKind) -> Iterator[_Ban]:
    """What `memory` and the attributes of parameters forbid of a read or a write through the pointer."""
    is_read = kind is AccessKind.READ
    for caller, frame in pairwise(memory.state.frames):
        if frame.is_tail_call and not memory.state.world.program_start:
            is_callers = caller.has_on_stack(pointer.block) & ~frame.has_on_stack(pointer.block)
            yield _Ban(frame, is_callers, "uses a local of the function that made a tail call", False)
    for frame in memory.state.frames:
        for attribute in ("readnone", "writeonly" if is_read else "readonly"):
            for parameter in frame.parameters_with(attribute):
                reason = f"{kind} through a {attribute} parameter"
                yield _Ban(frame, memory.is_based_on(pointer, parameter), reason, attribute == "writeonly")
        if frame.ruled_out.isdisjoint(VISIBLE_ACCESSES):
            continue
        is_argument = any_(memory.is_based_on(pointer, each) for each in frame.parameters)
        is_errno = equals(pointer.block, ERRNO_BLOCK)
        places = {
            MemoryKind.ARGUMENT: is_argument,
            MemoryKind.ERRNO: ~is_argument & is_errno,
            MemoryKind.OTHER: ~is_argument & ~is_errno & ~memory.is_made_within(frame, pointer.block),
        }
        for location, applies in places.items():
            if applies is not FALSE and access(kind, location) in frame.ruled_out:
                if location is MemoryKind.OTHER and frame.allocations:
                    is_new = any_(when & same_block(pointer.block, block) for when, block in frame.allocations)
                    memory.state.doubt(memory.state.path & applies & is_new, "only where a callee allocates")
                    applies &= ~is_new
                applies &= ~memory.is_read_only(pointer.block) if is_read else TRUE  # constants are always readable
                may_write = is_read and access(AccessKind.WRITE, location) not in frame.ruled_out
                yield _Ban(frame, applies, f"{kind} {location}, which an attribute rules out", may_write)


def touch(memory: Contents, pointer: Pointer, kind: AccessKind, condition: Term, by_callee: bool = False) -> None:
    """Hold a read or a write against the attributes. An unknown callee's is of any extent."""
    for ban in _bans(memory, pointer, kind):
        if not ban.may_write:
            memory.state.undefined_if(condition & ban.applies, ban.reason)
        elif by_callee:  # it reads poison, which excuses nothing
            memory.state.breach((ban.frame.key, ban.reason), condition & ban.applies, ban.reason)
        if by_callee and ban.may_write and len(memory.history) > ban.frame.first_write:
            memory.state.doubt(condition & ban.applies, "a callee may read only what has just been written")
    for frame in memory.state.frames if by_callee else ():  # its first write may be volatile
        for parameter in frame.parameters_with("initializes"):
            _require_initialised(memory, frame, parameter, condition & memory.is_based_on(pointer, parameter))


def use_escaped(memory: Contents, kind: AccessKind, does: Callable[[Term], Term]) -> Term:
    """The condition on which a callee that `does` so to a block breaks a promise of a parameter that has escaped."""
    banned = ("readnone", "writeonly" if kind is AccessKind.READ else "readonly")
    breaks = FALSE
    for frame, parameter in ((one, each) for one in memory.state.frames for each in one.parameters):
        escaped = memory.escaped.get(parameter.basis, FALSE)
        if kind is AccessKind.READ and parameter.has("initializes"):
            _require_initialised(memory, frame, parameter, escaped)
        is_banned = any(map(parameter.has, banned)) or access(kind, MemoryKind.ARGUMENT) in frame.ruled_out
        if is_banned and escaped is not FALSE:
            breaks |= escaped & does(memory.renumbered(parameter.start.block, to_shared=True))
    return breaks


def hold_to_noalias(memory: Contents, new: Access) -> None:
    answers: dict[Term, bool] = {}

    def may_meet(block: Term) -> bool:
        if block not in answers:
            answers[block] = eq(new.pointer.block, block) is not FALSE
        return answers[block]

    for frame in memory.state.frames:
        if not (restricted := list(frame.parameters_with("noalias"))):
            continue
        implied = (each for each, _ in memory.stored_back[frame.first_store_back :])
        others = [e for e in (*memory.accesses_near(new, frame.first_access), *implied) if new.writes or e.writes]
        others = [each for each in others if may_meet(each.pointer.block)]
        for parameter in restricted if others else ():
            is_based = memory.is_based_on(new.pointer, parameter)
            for other in others:
                apart = is_based ^ memory.is_based_on(other.pointer, parameter)
                if apart is not FALSE and (clash := other.guard & apart) is not FALSE:
                    memory.state.undefined_if(clash & new.overlaps(other), "accesses what a noalias parameter does")


def record(memory: Contents, pointer: Pointer, size: Term, writes: bool) -> None:
    """Note an access of known extent, and hold it against `noalias` and `initializes`."""
    state, instruction = memory.state, memory.state.instruction
    guard, function = state.path & state.running, state.frames[-1].function
    private = any_(equals(pointer.block, each) & ~memory.captured.get(each, FALSE) for each in locals_in(pointer.block))
    access = Access(guard, pointer, size, writes, instruction, function, len(state.trace.steps), state.epoch, private)
    if writes and memory.escaped:
        handed_out = (
            memory.is_based_on(pointer, each) & memory.escaped.get(each.basis, FALSE)
            for each in memory.outermost.parameters_with("noalias")
        )
        access = access._replace(has_escaped=any_(handed_out))
    hold_to_noalias(memory, access)
    for frame in state.frames:
        for parameter in frame.parameters_with("initializes") if writes and "volatile" in instruction.flags else ():
            is_uninitialised = _is_uninitialised(memory, frame, parameter)
            is_first = any_(is_uninitialised(plus(pointer.offset, byte)) for byte in range(size.value or 0))
            reason = "is a volatile first write of what `initializes` promises"
            memory.state.undefined_if(memory.is_based_on(pointer, parameter) & is_first, reason)
    memory.accesses.append(access)


def _unseen_writes(memory: Contents, frame: Frame, block: Term) -> list[tuple[Term, Term]]:
    """The position of each call and loop that may have written the block within the frame, and the condition."""
    return [
        (each.position, when)
        for each in memory.history[frame.first_write :]
        if isinstance(each, Overwrite) and each.position is not None
        if (when := each.guard & each.covers(block)) is not FALSE
    ]


def _is_written(
    memory: Contents, frame: Frame, block: Term, through: PointerParameter | None
) -> Callable[[Term], Term]:
    """A test of an offset: whether the call has by now written that byte of the block."""
    stores = [each for each in memory.accesses[frame.first_access :] if each.writes]
    if not through:
        stores += [each for each, _ in memory.stored_back[frame.first_store_back :]]
    writes = [(each, each.guard & same_block(block, each.pointer.block)) for each in stores]
    writes = [(each, when & memory.is_based_on(each.pointer, through) if through else when) for each, when in writes]
    unseen = _unseen_writes(memory, frame, block)
    shared, respond = memory.renumbered(block, to_shared=True), memory.state.world.response

    def is_written(offset: Term) -> Term:
        surely = any_(when & each.covers(offset) for each, when in writes if when is not FALSE)
        # Which bytes a callee or an earlier iteration has written is not known.
        perhaps = any_(when & ~respond("leaves unwritten", 1, at, shared, role="rare") for at, when in unseen)
        if (unsure := ~surely & any_(when for _, when in unseen)) is not FALSE:
            memory.state.doubt(unsure & ~perhaps, "a callee or a loop may have written what is read")
        return surely | perhaps

    return is_written


def _is_promised(parameter: PointerParameter, spans: list[tuple[int, int]], offset: Term) -> Term:
    distance = difference(offset, parameter.start.offset)
    return any_(ult(plus(distance, -low), constant(offset.sort, high - low)) for low, high in spans)


def _is_uninitialised(memory: Contents, frame: Frame, parameter: PointerParameter) -> Callable[[Term], Term]:
    block, spans = memory.located(parameter.start).block, _ranges_of(parameter)
    is_written = _is_written(memory, frame, block, parameter)
    return lambda at: FALSE if (due := _is_promised(parameter, spans, at)) is FALSE else due & ~is_written(at)


def _require_initialised(memory: Contents, frame: Frame, parameter: PointerParameter, when: Term | None = None) -> None:
    """What `initializes` promises and is not written by now reads as poison `when` a callee looks, or is left undef."""
    if when is FALSE:
        return
    start, reason = (
        memory.located(parameter.start),
        f"may not write in time all that `initializes` promises of {_named(frame, parameter)}",
    )
    is_written = _is_written(memory, frame, start.block, parameter)
    for low, high in _ranges_of(parameter):
        if high - low <= _BYTE_BY_BYTE:
            missed = {each: ~is_written(plus(start.offset, each)) for each in range(low, high)}
        else:
            byte = add(start.offset, memory.state.world.input("initialised byte", start.offset.sort, "offset"))
            missed = {low: _is_promised(parameter, [(low, high)], byte) & ~is_written(byte)}
        if when is not None:
            memory.state.breach((frame.key, parameter.number, (low, high)), when & any_(missed.values()), reason, False)
            continue
        # Bytes that are left undef are not modelled, so they must be the same, and nothing may run after.
        is_seen = ~any_(guard for _, guard in _unseen_writes(memory, frame, start.block))
        for place, is_missed in ((place, each) for place, each in missed.items() if each is not FALSE):
            key = frame.key, parameter.number, place
            memory.state.promise(key, memory.state.path & is_missed)
            memory.state.behaviour.left_undef.add(key)
            memory.state.breach(key, is_missed, reason, is_sure=False)
            memory.state.doubt(memory.state.path & is_missed, f"only where one of them {reason}")
            memory.state.breach(None, is_missed & is_seen if frame.name else FALSE, reason, is_sure=False)


def unreadable(memory: Contents, pointer: Pointer) -> Callable[[Term], Term] | None:
    """A test of an offset: whether that byte now reads as poison through the pointer, since it is yet to be written."""
    if memory.state.world.program_start:
        return None
    tests: list[tuple[Term, Callable[[Term], Term]]] = []
    for ban in _bans(memory, pointer, AccessKind.READ):
        if ban.may_write and ban.applies is not FALSE:
            tests.append((ban.applies, partial(_fails, _is_written(memory, ban.frame, pointer.block, None))))
    for frame in memory.state.frames:
        for parameter in frame.parameters_with("initializes"):
            if (is_based := memory.is_based_on(pointer, parameter)) is not FALSE:
                tests.append((is_based, _is_uninitialised(memory, frame, parameter)))
    return (lambda offset: any_(applies & test(offset) for applies, test in tests)) if tests else None


def _fails(test: Callable[[Term], Term], offset: Term) -> Term:
    return ~test(offset)
