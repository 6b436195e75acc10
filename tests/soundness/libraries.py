"""C's string functions, byte by byte, and the functions of vector libraries, lane by lane."""

from itertools import count

from soundness import floats, scalars
from soundness.lanes import Inconclusive, Pointer, Undefined, lane_types

PREAMBLE = """declare i64 @strlen(ptr)
declare i32 @memcmp(ptr, ptr, i64)
declare i32 @bcmp(ptr, ptr, i64)
declare ptr @strcpy(ptr, ptr)
@word = constant [4 x i8] c"ab\\00c"
"""
BY_LANES = "vector variant"
VARIANTS = {
    name: (scalar, real, lanes, "M" in name)
    for scalar in ("sqrt", "fabs", "floor", "exp")
    for real, suffix, lanes in (("float", "f", 4), ("double", "", 2))
    for name in (
        f"_ZGVbN{lanes}v_{scalar}{suffix}",
        f"_ZGVnM{lanes}v_{scalar}{suffix}",
        f"__svml_{scalar}{suffix}{lanes}",
    )
}
"""For each name: the operation, the type and number of its lanes, and whether it takes a mask."""
PREAMBLE += "".join(
    f"declare <{n} x {real}> @{name}(<{n} x {real}>{f', <{n} x i1>' * is_masked}) nounwind willreturn memory(none)\n"
    for name, (_, real, n, is_masked) in VARIANTS.items()
)


def _by_lanes(run, instruction, operation, numbers, mask=None):
    scalar, f = operation._replace(name=VARIANTS[instruction.callee_name][0]), lane_types(instruction.type)[0]
    run.approximate = True
    if run.is_strict or any(each not in (0, 1) for each in mask or ()):
        raise Inconclusive
    return [
        scalars.arithmetic(run, instruction, scalar, f, [f], [x])
        if is_on
        else floats.flagged(run, operation.flags, f, *run.known(f, [run.arbitrary(f)]))
        for x, is_on in zip(run.known(f, numbers), mask or [1] * len(numbers), strict=True)
    ]


OPERATIONS = {BY_LANES: _by_lanes}


def _bytes(run, lanes, size, start=0):
    (pointer,), run.approximate = lanes, True
    if not isinstance(pointer, Pointer):
        raise Undefined
    data = run.memory.read(pointer._replace(offset=pointer.offset + start), size)
    found = [run.world.settled([each], 8)[0] for each in data]
    if not all(isinstance(each, int) for each in found):
        raise Inconclusive  # C has no poison
    return found


def _strlen(run, string):
    return [next(place for place in count() if _bytes(run, string, 1, place) == [0])]


def _memcmp(run, first, second, size):
    if not isinstance(size[0], int) or not 0 < size[0] <= 64:
        raise Inconclusive
    pairs = zip(_bytes(run, first, size[0]), _bytes(run, second, size[0]), strict=True)
    difference = next((a - b for a, b in pairs if a != b), 0)
    return [(difference if run.choose(2) else (difference > 0) - (difference < 0)) % 2**32]


def _bcmp(run, *values):
    return [_memcmp(run, *values)[0] and (1, 2**32 - 1)[run.choose(2)]]


def _strcpy(run, to, string):
    data = _bytes(run, string, _strlen(run, string)[0] + 1)
    if not isinstance(to[0], Pointer) or to[0].object is string[0].object:
        raise Inconclusive
    run.memory.write(to[0], data)
    return to


FUNCTIONS = {"@strlen": _strlen, "@memcmp": _memcmp, "@bcmp": _bcmp, "@strcpy": _strcpy}


def string(writer):
    """A call that LLVM can often fold."""
    style, pointer = writer.random.random(), writer.address("i32")
    if style < 0.5:
        other, size = writer.random.choice(("@word", writer.address("i32"))), writer.random.choice((1, 2, 4))
        order = writer.add("i32", f"call i32 @memcmp(ptr {pointer}, ptr {other}, i64 {size})", keep=False)
        writer.add("i32", f"zext i1 {writer.add('i1', f'icmp {writer.random.choice(_TESTS)} i32 {order}, 0')} to i32")
    else:
        writer.call("ptr", "@strcpy", f"ptr {pointer}", "ptr @word")
        length = writer.call("i64", "@strlen", f"ptr {writer.random.choice((pointer, '@word'))}")
        writer.add("i32", f"trunc i64 {length} to i32")


def variant(writer):
    """A vector function, of which one lane is used. Where there is a mask, that lane is on."""
    if writer.is_strict or writer.closed:
        return
    name = writer.random.choice([name for name, row in VARIANTS.items() if row[1] == writer.real])
    _, real, lanes, is_masked = VARIANTS[name]
    t, place = f"<{lanes} x {real}>", writer.random.randrange(lanes)
    given = writer.add(t, f"insertelement {t} splat ({real} 2.0), {real} {writer.pick(real, 0)}, i32 {place}")
    bits = ", ".join(f"i1 {int(each == place or writer.chance(0.7))}" for each in range(lanes))
    found = writer.call(t, f"@{name}", f"{t} {given}", *[f"<{lanes} x i1> <{bits}>"] * is_masked, flags=writer.flags)
    writer.add(real, f"extractelement {t} {found}, i32 {place}")


_TESTS = ("eq", "ne", "slt")
STATEMENTS = {string: 0.6, variant: 0.4}
