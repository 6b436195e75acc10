"""The string and memory functions, where a constant string or a constant count says what they do."""

from collections.abc import Callable
from dataclasses import replace

from llfp.ir.types import IntType
from llfp.semantics.instructions.accesses import fetch, load, the_pointer
from llfp.semantics.instructions.copies import fill_or_copy
from llfp.semantics.machine import Machine
from llfp.semantics.operation import Operation
from llfp.semantics.state.blocks import moved
from llfp.semantics.state.values import Int, Lane, Lanes, Pointer, choose, depends_on_undef
from llfp.semantics.state.world import CONSTANT_BLOCKS
from llfp.terms.bits import any_, eq, equals, first_of, ite, resize, slt, top_bit, ult
from llfp.terms.term import FALSE, TARGET_CHOICE, TRUE, Term, constant

_LONGEST, _MOST_UNKNOWN_BYTES = 1024, 64
_BYTE = IntType(8)


def constant_of(lanes: Lanes) -> int | None:
    lane = lanes[0]
    return lane.bits.value if isinstance(lane, Int) and lane.poison is FALSE else None


def peek(machine: Machine, lanes: Lanes, count: int | None = None) -> bytes | None:
    """What is surely at a pointer: so many bytes, or else a string without its end. This is no access."""
    pointer, text = lanes[0], bytearray()
    if not isinstance(pointer, Pointer) or depends_on_undef(lanes):
        return None
    if machine.world.known and (pointer.block.value or 0) < CONSTANT_BLOCKS:
        return None  # a replay knows all memory, but must take the steps of the run that it confirms
    while len(text) != count:
        byte = machine.memory.read_byte(moved(pointer, len(text)), machine.path, None)
        if byte.bits.value is None or len(text) == _LONGEST:
            return None
        if count is None and not byte.bits.value:
            break
        text.append(byte.bits.value)
    return bytes(text)


def byte_at(machine: Machine, pointer: Lanes, place: int) -> Int:
    [byte] = load(machine, moved(the_pointer(pointer), place), _BYTE, 1)
    assert isinstance(byte, Int)
    return byte


def _meets_poison(machine: Machine, condition: Term) -> None:
    """Poison may be taken for any byte, and so the function may read on past the end."""
    machine.only_as_the_source("may read a string that has poison in it", condition)
    machine.doubt(machine.path & condition, "only where a string has poison in it")


def read(machine: Machine, pointer: Lanes, count: int) -> Term:
    """Make the access that `peek` has stood for. Gives the condition on which it meets poison."""
    if not count:
        return FALSE
    start = machine.memory.check_access(the_pointer(pointer), count, 1, writes=False)
    found = any_(fetch(machine, moved(start, place), _BYTE)[0].poison for place in range(count))
    _meets_poison(machine, found)
    return found


def _length(op: Operation, string: Lanes, limit: Lanes | None = None) -> Lanes | None:
    most = _LONGEST if limit is None else constant_of(limit)
    if most is None or (text := peek(op.machine, string)) is None:
        return None
    return [Int(constant(op.width, min(len(text), most)), read(op.machine, string, min(len(text) + 1, most)))]


def _compare(op: Operation, first: Lanes, second: Lanes, limit: Lanes | None = None) -> Lanes | None:
    """Only the sign of the result is specified, and not even that for `bcmp`."""
    machine, path, are_strings = op.machine, op.machine.path, op.name.startswith("str")
    texts = [each for one in (first, second) if are_strings and (each := peek(machine, one)) is not None]
    if (count := _LONGEST + 1 if limit is None else constant_of(limit)) is None:
        return None
    count = min([count, *(len(each) + 1 for each in texts)])
    if count > (_LONGEST if len(texts) == 2 or machine.world.program_start else _MOST_UNKNOWN_BYTES):
        return None
    poison, is_open, orders = FALSE, TRUE, []
    for place in range(count):
        machine.path = path & is_open if are_strings else path
        if machine.path is FALSE:
            break
        a, b = byte_at(machine, first, place), byte_at(machine, second, place)
        poison |= (is_open if are_strings else TRUE) & (a.poison | b.poison)
        orders.append((is_open & ~eq(a.bits, b.bits), ult(a.bits, b.bits)))
        is_open &= eq(a.bits, b.bits) & (~equals(a.bits, 0) if are_strings else TRUE)
    machine.path = path
    machine.doubt(path & poison, "only where a string has poison in it")
    _meets_poison(machine, poison if are_strings else FALSE)
    zero, differ = constant(op.width, 0), any_(each for each, _ in orders)
    size, one = machine.choices.make("difference", differ, width=op.width), constant(op.width, 1)
    for other, context in machine.choices.made.items() if machine.choices.side == TARGET_CHOICE else ():
        if other.data.role == "difference" and context == (differ,) and other.sort == size.sort:
            machine.doubt(~eq(other, size), "only where the library compares the same bytes with two results")
    if op.name == "bcmp":
        result = ite(equals(size, 0), one, size)
    else:
        is_less = first_of(*orders, otherwise=FALSE)
        result = ite(is_less, ite(top_bit(size), size, ~zero), ite(slt(zero, size), size, one))
    return [Int(ite(differ, result, zero), poison)]


def _find(op: Operation, start: Lanes, wanted: Lanes, limit: Lanes | None = None) -> Lanes | None:
    machine, count = op.machine, limit and constant_of(limit)
    if (limit and count is None) or (text := peek(machine, start, count if isinstance(count, int) else None)) is None:
        return None
    text += b"" if limit else b"\0"
    byte, poison = resize(machine.bits_of(wanted[0]), 8), wanted[0].poison
    if op.name != "strrchr" and byte.value is not None and byte.value in text:
        text = text[: text.index(byte.value) + 1]
    elif op.name == "memchr" and byte.value is None:
        return None  # how far it reads depends on the byte
    poison |= read(machine, start, len(text))
    result: Lane = machine.filled(op.type)[0]
    for each in set(text):
        place = text.rindex(each) if op.name == "strrchr" else text.index(each)
        result = choose(equals(byte, each), moved(the_pointer(start), place), result)
    return [result.poisoned(poison)]


def _copy(op: Operation, destination: Lanes, source: Lanes, count: Lanes) -> Lanes:
    if op.name == "memset":
        byte = source[0]
        assert isinstance(byte, Int)
        source = [replace(byte, bits=resize(byte.bits, 8))]
    fill_or_copy(op, destination, source, count, [Int(FALSE)])
    return destination


def _copy_string(op: Operation, destination: Lanes, source: Lanes) -> Lanes | None:
    if (text := peek(op.machine, source)) is None:
        return None
    read(op.machine, source, len(text) + 1)
    gives_end, op.name = op.name == "stpcpy", "memcpy"
    _copy(op, destination, source, [Int(constant(op.machine.world.offset_width, len(text) + 1))])
    return [moved(the_pointer(destination), len(text) * gives_end)]


FOLDS: dict[str, Callable[..., Lanes | None]] = {
    **dict.fromkeys(("strlen", "strnlen"), _length),
    **dict.fromkeys(("strcmp", "strncmp", "memcmp", "bcmp"), _compare),
    **dict.fromkeys(("strchr", "strrchr", "memchr"), _find),
    **dict.fromkeys(("memcpy", "memmove", "memset"), _copy),
    **dict.fromkeys(("strcpy", "stpcpy"), _copy_string),
}
"""Each does nothing, and gives None, unless enough is constant."""
