"""The instructions that make, compare and follow pointers."""

from soundness import integers, promises
from soundness.lanes import (
    POINTER,
    POISON,
    UNDEF,
    Inconclusive,
    Loose,
    Pointer,
    Stop,
    Undefined,
    Unsupported,
    lane_types,
    signed,
    width_of,
)
from soundness.memory import NOWHERE, NULL, WILD, Fragment, is_inside, to_bytes
from soundness.promises import READ, WRITE

from llfp.ir.types import StructType


class Address(int):
    """An integer that remembers the one pointer which it was computed from."""

    origin: Pointer


def _address(number, origin):
    made = Address(number)
    made.origin = origin
    return made


def with_origin(name, result, operands):
    origins = [each.origin for each in operands if type(each) is Address]
    keeps = len(origins) == 1 and name == "add" and result is not POISON
    return _address(result, origins[0]) if keeps else result


def encoded(run, type_, lanes):
    size, _, offsets = run.layout.shape(type_)
    data = [UNDEF] * size
    for kind, start, lane in zip(lane_types(type_), offsets, lanes, strict=True):
        data[start : start + width_of(kind) // 8] = to_bytes(kind, lane)
    return data


def _decoded(run, kind, data):
    data = run.world.settled(data, kind)
    forms = set(map(type, data))
    if forms == {int}:
        number = int.from_bytes(data, "little")
        return number if kind is not POINTER else Pointer(WILD, number) if number else NULL
    if POISON in data:
        return POISON
    if all(each == UNDEF for each in data):
        return UNDEF
    if kind is POINTER and forms == {Fragment} and data == to_bytes(POINTER, data[0].pointer):
        return data[0].pointer
    if kind is POINTER or Fragment in forms:
        raise Inconclusive  # LangRef does not say what the bytes of a pointer are as a number
    run.approximate = True
    parts = [each if type(each) is Loose else Loose(255, each) for each in data]
    whole = Loose(*(int.from_bytes(each, "little") for each in zip(*parts, strict=True)))
    return whole if run.is_source else whole.bits | run.arbitrary(width_of(kind)) & ~whole.known


def to_global(run, name):
    if name not in run.module.globals:
        return Pointer(run.world.function(name))
    if run.module.globals[name].linkage == "extern_weak":
        raise Unsupported("a variable that may be missing")
    variable, initializer = run.world.variable(run.module, name)
    if initializer is not None and not variable.initial:
        variable.initial[0] = 0  # it may hold its own address
        data = encoded(run, initializer.type, run.constant(initializer))
        variable.initial = dict(enumerate(data + [UNDEF] * (variable.size - len(data))))
    return Pointer(variable)


def write_back(run, pointer, size):
    """What `writable` does on entry."""
    if any(tag.uninitialized or "writeonly" in tag.attributes for tag in pointer.tags):
        raise Inconclusive
    if not (run.memory.allows("argmem", READ) and run.memory.allows("other", READ)):
        raise Inconclusive  # LangRef does not say what is loaded where nothing may be read
    run.memory.write(pointer, [run.memory.peek(pointer.object, pointer.offset + n) for n in range(size)])


def _access(run, instruction, pointer, type_, kind, data=()):
    """All that a load and a store have in common. Gives the size and the alignment."""
    memory, (size, natural, _) = run.memory, run.layout.shape(type_)
    if "atomic" in instruction.flags:
        raise Unsupported("an atomic access")
    if "volatile" in instruction.flags:
        if not isinstance(pointer, Pointer) or not is_inside(pointer, size) or pointer.object in memory.freed:
            raise Inconclusive  # it need not point to memory
        if any(frame.has("nosync") for frame in memory.frames) or pointer.object in memory.dead:
            raise Inconclusive
        if pointer.object.depth is not None and not memory.allows("inaccessiblemem", WRITE):
            raise Inconclusive
        memory.touch_hidden_state(WRITE)
        memory.show_address(pointer)
        if kind == WRITE and any((pointer.object, pointer.offset) in tag.uninitialized for tag in pointer.tags):
            raise Undefined
        run.show((f"volatile {instruction.opcode}", size), [pointer], data)
    if "tbaa" in instruction.metadata and isinstance(pointer, Pointer):
        memory.typed(pointer, size, kind, *promises.type_path(run.module, instruction.metadata["tbaa"]))
    return size, instruction.align or natural


def load(run, instruction, address):
    pointer, type_ = address[0], instruction.type
    size, align = _access(run, instruction, pointer, type_, READ)
    data, kinds = run.memory.read(pointer, size, align), lane_types(type_)
    if "invariant.load" in instruction.metadata:
        if pointer.object.depth is not None:
            raise Inconclusive
        if run.is_source:
            run.approximate = True
        run.memory.invariant.update((pointer.object, pointer.offset + n) for n in range(size))
    places = zip(kinds, run.layout.shape(type_)[2], strict=True)
    return run.canonical(kinds, [_decoded(run, k, data[start : start + width_of(k) // 8]) for k, start in places])


def store(run, instruction, lanes, address):
    type_ = instruction.operands[0].type
    data = encoded(run, type_, lanes)
    run.memory.write(address[0], data, _access(run, instruction, address[0], type_, WRITE, data)[1])
    if "volatile" in instruction.flags and run.world.volatile_stores_stop:
        raise Stop
    return []


def alloca(run, instruction, count=(1,)):
    if not isinstance(count[0], int) or count[0] > 2**12:
        raise Inconclusive
    type_, layout = instruction.element_type, run.layout
    return [run.memory.allocate(layout.size(type_) * count[0], instruction.align or layout.shape(type_)[1])]


def getelementptr(run, instruction, base, *indices):
    if len(lane_types(instruction.type)) > 1:
        raise Unsupported("a vector of pointers")
    flags, layout, type_, steps = instruction.flags, run.layout, None, []
    (pointer,) = run.known(POINTER, base)
    for operand, lanes in zip(instruction.operands[1:], indices, strict=True):
        (index,), width = run.known(operand.type.width, lanes), operand.type.width
        if index is POISON:
            return [POISON]
        if width > 64:
            raise Unsupported("a wide index")
        if isinstance(type_, StructType):
            steps.append((1, layout.field(type_, index), index))
            type_ = type_.fields[index]
        else:
            type_ = type_.element if type_ else instruction.element_type
            steps.append((signed(index, width), layout.size(type_), index))
    if pointer is POISON:
        return [POISON]
    if not flags or not any(index for _, _, index in steps):
        return [pointer.moved(sum(count * size for count, size, _ in steps))]
    is_placed = pointer.object is not WILD and pointer.object.depth is None
    for count, size, _ in [(0, 0, 0), *steps]:
        after = pointer.moved(count * size)
        is_within = is_inside(after, 0) or after[:2] == NULL[:2]
        if "inbounds" in flags and not is_within and pointer.object is not WILD:
            return [POISON]
        if not is_placed and not is_within:
            raise Inconclusive
        wraps = abs(count * size) >= 2**63 or not 0 <= pointer.address + count * size < 2**64
        if (wraps and flags != {"nuw"}) or ("nuw" in flags and pointer.address + count % 2**64 * size >= 2**64):
            return [POISON]
        pointer = after
    return [pointer]


def _look_at(run, pointer):
    """Whether looking at an address captures it depends on what comes of the look, which no run can tell."""
    run.approximate |= any("captures" in tag.attributes for tag in pointer.tags)


def icmp(run, instruction, left, right):
    return [
        _compared(run, instruction, *each)
        for each in zip(run.known(POINTER, left), run.known(POINTER, right), strict=True)
    ]


def _compared(run, instruction, a, b):
    if a is POISON or b is POISON:
        return POISON
    _look_at(run, a)
    _look_at(run, b)
    is_equality = instruction.predicate in ("eq", "ne")
    if a.object is not b.object and a.object.is_constant and b.object.is_constant:
        raise Inconclusive  # they may be merged
    if a.object.depth is not None or b.object.depth is not None:
        if a.object is b.object:
            is_sure = is_equality or (instruction.predicate[0] == "u" and is_inside(a, 0) and is_inside(b, 0))
        else:
            gone = run.memory.dead | run.memory.freed
            is_sure = is_equality and all(p == NULL or (is_inside(p) and p.object not in gone) for p in (a, b))
        if not is_sure or instruction.flags:
            raise Inconclusive
    return integers.integer("icmp", instruction, 1, 64, [a.address, b.address])


def ptrtoint(run, instruction, lanes):
    (pointer, *others), (width, *_) = run.known(POINTER, lanes), lane_types(instruction.type)
    if others or (pointer is not POISON and pointer.object.depth is not None):
        raise Inconclusive
    if pointer is POISON:
        return [POISON]
    _look_at(run, pointer)
    return [_address(pointer.address, pointer) if width == 64 else pointer.address % 2**width]


def inttoptr(run, instruction, lanes):
    number, *others = run.known(64, lanes)
    if others:
        raise Inconclusive
    if type(number) is Address and number.origin.object is not NOWHERE:
        return [number.origin.moved(number - number.origin.address)]
    return [POISON if number is POISON else Pointer(WILD, number % 2**64) if number else NULL]


INSTRUCTIONS = {each.__name__: each for each in (load, store, alloca, getelementptr, icmp, ptrtoint, inttoptr)}
