"""Functions without a body: the few of LLVM and of C that touch memory or the environment, and unknown ones.

An unknown callee is a concrete function with random habits, within what the source's declaration allows. It makes real
accesses in a frame of its own, so any further attribute that either side claims is checked like those of a definition.
"""

import ctypes
import math
import struct
from functools import cache
from typing import NamedTuple

from soundness import heap, libraries, promises
from soundness.lanes import (
    POINTER,
    POISON,
    Inconclusive,
    Loose,
    Pointer,
    Stop,
    Undefined,
    Unsupported,
    Unwind,
    bits_of,
    lane_types,
)  # fmt: skip
from soundness.memory import NOWHERE, Fragment, Object, to_bytes
from soundness.processor import MODES
from soundness.promises import READ, WRITE

_MODE_NUMBERS = ("towardzero", "tonearest", "upward", "downward")
_KEPT = Object("what callees keep", 8, 0)


def _number(run, lanes):
    if not isinstance(lanes[0], int):
        raise Inconclusive
    return lanes[0]


def _memset(run, to, byte, size, is_volatile):
    if is_volatile != [0]:
        raise Unsupported("a volatile memset")
    if size := _length(run, size):
        run.memory.write(to[0], to_bytes(8, byte[0]) * size)


def _length(run, lanes):
    if _number(run, lanes) > 2**16:
        raise Undefined  # no object is so large
    return lanes[0]


def _memmove(run, to, origin, size, is_volatile):
    if is_volatile != [0]:
        raise Unsupported("a volatile copy")
    if size := _length(run, size):
        run.memory.write(to[0], run.memory.read(origin[0], size))


def _memcpy(run, to, origin, size, is_volatile):
    _memmove(run, to, origin, size, is_volatile)
    if size[0] and to[0].object is origin[0].object and 0 < abs(to[0].offset - origin[0].offset) < size[0]:
        raise Undefined


def _lifetime(is_start):
    def mark(run, *arguments):
        if (pointer := arguments[-1][0]) is POISON:
            return
        if not isinstance(pointer, Pointer) or pointer.object.depth is None or pointer.offset:
            raise Inconclusive
        run.memory.cells.pop(pointer.object, None)
        (run.memory.dead.discard if is_start else run.memory.dead.add)(pointer.object)

    return mark


def _assume(run, condition):
    if condition != [1]:
        raise Undefined


def _trap(run):
    run.memory.touch_hidden_state(WRITE)
    raise Stop


def _get_rounding(run):
    return [_MODE_NUMBERS.index(run.mode) if not run.is_strict or run.memory.touch_hidden_state(READ) else POISON]


def _change_mode(run, mode):
    if not mode or not run.is_strict:
        raise Inconclusive
    run.memory.touch_hidden_state(WRITE)
    run.mode = mode


def _set_rounding(run, number):
    _change_mode(run, dict(enumerate(_MODE_NUMBERS)).get(_number(run, number)))


def _fesetround(run, number):
    _change_mode(run, {value: name for name, value in MODES.items()}.get(_number(run, number)))
    return [0]


def _double(lanes):
    (value,) = struct.unpack("d", struct.pack("Q", _number(None, lanes)))
    if not math.isfinite(value):
        raise Inconclusive
    return value


def _bits(value):
    return struct.unpack("Q", struct.pack("d", value))[0]


def _frexp(run, x, to):
    fraction, exponent = math.frexp(_double(x))
    run.memory.write(to[0], to_bytes(32, exponent % 2**32), 4)
    return [_bits(fraction)]


def _modf(run, x, to):
    fraction, whole = math.modf(_double(x))
    run.memory.write(to[0], to_bytes(64, _bits(whole)), 8)
    return [_bits(fraction)]


def _errno(run):
    return [Pointer(run.world.errno)]


def _nothing(run, *arguments):
    run.approximate = True


KNOWN = {
    "memset": _memset, "memmove": _memmove, "memcpy": _memcpy, "assume": _assume, "trap": _trap,
    "lifetime.start": _lifetime(True), "lifetime.end": _lifetime(False), "get.rounding": _get_rounding,
    "set.rounding": _set_rounding, "sideeffect": _nothing, "experimental.noalias.scope.decl": _nothing,
    "@fesetround": _fesetround, "@frexp": _frexp, "@modf": _modf, "@__errno_location": _errno,
    "@__error": _errno, **heap.FUNCTIONS, **libraries.FUNCTIONS,
}  # fmt: skip


@cache
def is_in_c_library(name):
    return name.startswith("_Z") or any(hasattr(ctypes.CDLL(each), name) for each in ("libc.so.6", "libm.so.6"))


class Habits(NamedTuple):
    prints: bool
    """It shows its arguments and what it reads to the world, and may remember them."""
    counts: bool
    """Its answers depend on how much has been printed."""
    accesses: list
    """The place, kind and size of each. A place is an argument's number, an object, or the pointer last "kept"."""
    addresses: list
    """The arguments whose addresses it looks at."""
    keeps: int | None
    frees: int | None
    returns: int | None
    ends: type | None
    mode: str | None


def _choose_habits(run, name, kinds):
    world, random = run.world, run.world.random
    declared = world.source.module.functions.get(name)
    attributes = declared.attributes if declared else {}
    lists = [each.attributes for each in declared.parameters] if declared else []
    lists += [{}] * (len(kinds) - len(lists))
    effects, zeal = promises.effects(attributes), random.choice((0.15, 0.5, 0.8))

    def does(condition, share=1.0):
        return bool(condition) and random.random() < zeal * share

    prints = bool(effects["inaccessiblemem"] & WRITE) and random.random() < 0.9
    pointers = [n for n, each in enumerate(kinds) if each == (POINTER,)]
    places = [(n, effects["argmem"] & _allowed(lists[n]), 1.2) for n in pointers]
    places += [(each, effects["other"] & (READ if each.is_constant else 3), 0.8) for each in world.shared_variables()]
    places += [(each, effects["other"], 0.3) for each in world.objects[:3]] + [(world.errno, effects["errnomem"], 0.5)]
    places += [("kept", effects["other"], 0.7)] * (prints and effects["inaccessiblemem"] == READ | WRITE)
    accesses = [
        (
            place,
            kind,
            min(place.size, 16 if kind == READ else 4) if isinstance(place, Object) else random.choice((4, 4, 8)),
        )
        for kind in (READ, WRITE)
        for place, allowed, share in places
        if does(allowed & kind, share)
    ]
    whole = [
        n for n in pointers if not {"address", "provenance"} - promises.captured(lists[n]) and "byval" not in lists[n]
    ]
    freeable = [n for n in whole if effects["argmem"] & _allowed(lists[n]) & WRITE and "nofree" not in lists[n]]
    ends = [Unwind] * ("nounwind" not in attributes) + [Stop] * ("willreturn" not in attributes and prints)
    returned = [n for n, each in enumerate(lists) if "returned" in each]
    return Habits(
        prints,
        does(effects["inaccessiblemem"] & READ, 2),
        accesses,
        [n for n in whole if prints and does(True, 1.5)],
        random.choice(whole) if does(whole and prints) else None,
        random.choice(freeable) if does(freeable and prints and "nofree" not in attributes, 0.15) else None,
        returned[0] if returned else random.choice(whole) if does(whole) else None,
        random.choice(ends) if ends and ("noreturn" in attributes or does(not world.plain, 0.4)) else None,
        random.choice(list(MODES)) if does(prints and run.is_strict, 0.5) else None,
    )


def _allowed(attributes):
    if "readnone" in attributes:
        return 0
    return READ if "readonly" in attributes else WRITE if "writeonly" in attributes else READ | WRITE


def _question(run, lanes):
    """What an answer depends on, or None if it is poison. No address counts, since a pointer need not be captured."""
    if POISON in lanes:
        return None
    if Loose in map(type, lanes):
        run.approximate = True
        if run.is_source:
            return None
    return tuple(each if isinstance(each, int) else 0 for each in lanes)


def _local_in(data):
    """The pointer to a local that these bytes start with."""
    if any(each is POISON or isinstance(each, Loose) for each in data):
        raise Inconclusive
    if type(data[0]) is Fragment and data == to_bytes(POINTER, data[0].pointer):
        return data[0].pointer if data[0].pointer.object.depth is not None else None
    return None


def call_unknown(run, name, instruction, values, abi):
    """The result of the call, whose frame has been entered."""
    world, memory, kinds = run.world, run.memory, [lane_types(each.type) for each in instruction.operands]
    if name not in world.habits:
        world.habits[name] = _choose_habits(run, name, kinds)
    habits, run.approximate = world.habits[name], True
    given = {n: lanes[0] for n, lanes in enumerate(values) if kinds[n] == (POINTER,)}
    given["kept"] = memory.cells[_KEPT][0].pointer if _KEPT in memory.cells else None
    seen = [bits_of(*each) for pair in zip(kinds, values, strict=True) for each in zip(*pair, strict=True)]
    seen, data, writes = [0 if isinstance(each, Pointer) else each for each in seen], [], []
    for place, kind, size in habits.accesses:
        pointer = Pointer(place) if isinstance(place, Object) else given.get(place)
        if pointer is None or (place == "kept" and not memory.touch_hidden_state(READ)):
            continue
        if kind == WRITE:
            writes.append((pointer, place, size))
            continue
        data += memory.read(pointer, size)
        is_slot = isinstance(place, Object) and size == 8 and habits.prints and memory.allows("other", WRITE)
        if is_slot and (local := _local_in(data[-8:])):
            writes.append((local, None, 4))
    clock = len(run.calls) if habits.counts and memory.touch_hidden_state(READ) else 0
    if habits.prints:
        memory.touch_hidden_state(WRITE)
        for pointer in (given.get(n) for n in habits.addresses):
            seen.append(pointer)
            if isinstance(pointer, Pointer):
                memory.show_address(pointer)
        run.calls.append(name)
        run.show((name, abi, kinds), seen, data)
        question = (name, clock)
    else:
        asked = _question(run, seen + world.settled(data))
        question = None if asked is None else (name, clock, asked)
    for pointer, place, size in writes:
        memory.write(pointer, to_bytes(8 * size, world.answer((question, place), 8 * size) if question else POISON))
    if isinstance(kept := given.get(habits.keeps), Pointer):
        memory.cells[_KEPT] = {0: Fragment(kept, 0)}
    if isinstance(freed := given.get(habits.frees), Pointer) and freed.object is not NOWHERE:
        memory.free(freed)
    run.mode = habits.mode or run.mode
    if habits.ends:
        raise habits.ends(Pointer(world.exception(name)))
    results = lane_types(instruction.type)
    if habits.returns is not None and kinds[habits.returns : habits.returns + 1] == [results]:
        return values[habits.returns]
    return [world.answer((question, n), kind) if question else POISON for n, kind in enumerate(results)]


def set_errno(run, code):
    """A library function does so only where the attributes of its own call let it. None leaves it unspecified."""
    frames = run.memory.frames
    if frames[-1].effects["errnomem"] & WRITE:
        if not run.is_source and not all(each.effects["errnomem"] & WRITE for each in frames):
            raise Inconclusive  # the source's declaration may promise that this library leaves `errno` alone
        if code is None and not run.is_source:
            raise Inconclusive
        run.approximate = True
        run.memory.write(Pointer(run.world.errno), to_bytes(32, code or POISON))
