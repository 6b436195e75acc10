"""Address spaces, as views of one memory in which a pointer's address is known only in the default space."""

import re

from soundness import pointers
from soundness.lanes import POINTER, POISON, Inconclusive, Pointer, Unsupported, lane_types, signed
from soundness.memory import NOWHERE, WILD, is_inside

from llfp.ir.types import scalar_of

PREAMBLE = "@far = addrspace(3) global [4 x i32] zeroinitializer, align 16\n"


def _space(value):
    return getattr(scalar_of(value.type), "address_space", 0)


def _width(run, space):
    run.layout  # noqa: B018 - refuses what is more than an address
    found = re.search(rf"\bp{space}:(\d+)", run.module.data_layout)
    return int(found[1]) if found else 64


def _addrspacecast(run, instruction, operation, lanes):
    lanes = run.known(POINTER, lanes)
    if any(each is not POISON and not is_inside(each, 0) for each in lanes):
        raise Inconclusive  # what becomes of a pointer to no object is up to the target
    return lanes


def _ptrmask(run, instruction, operation, lanes, masks):
    def masked(pointer, mask):
        if POISON in (pointer, mask):
            return POISON
        cleared = ~mask % 2**width
        if (pointer.object.depth is not None and cleared >= pointer.object.align) or (space and cleared >> 4):
            raise Inconclusive
        return pointer.moved(-(pointer.address & cleared))

    space = _space(instruction)
    width = _width(run, space)
    return list(map(masked, run.known(POINTER, lanes), run.known(width, masks)))


def _getelementptr(run, instruction, operation, base, *indices):
    """Indices are cut to the width of the space, and so is the sum."""
    if not (space := _space(instruction)):
        return None
    width, types = _width(run, space), [each.type for each in instruction.operands[1:]]
    if len(lane_types(instruction.type)) > 1 or any(each.width > 64 for each in types):
        raise Unsupported("a vector of pointers, or a wide index")
    (start,) = base
    if isinstance(start, Pointer) and instruction.flags:
        numbers = (signed(x, each.width) for each, (x,) in zip(types, indices, strict=True) if isinstance(x, int))
        if start.object is NOWHERE or "inbounds" not in instruction.flags or any(abs(x) >> 16 for x in numbers):
            raise Inconclusive
    (moved,) = pointers.getelementptr(run, instruction, base, *indices)
    return [moved if moved is POISON else moved._replace(offset=signed(moved.offset % 2**width, width))]


def _access(run, instruction, operation, *values):
    (pointer,) = values[-1]
    if _space(instruction.operands[-1]) and isinstance(pointer, Pointer) and pointer.object in (NOWHERE, WILD):
        raise Inconclusive  # there may be memory at null


def _look(run, instruction, operation, *values):
    if any(map(_space, (instruction, *instruction.operands))):
        raise Inconclusive


OPERATIONS = {
    "addrspacecast": _addrspacecast, "ptrmask": _ptrmask, "getelementptr": _getelementptr, "load": _access,
    "store": _access, "icmp": _look, "ptrtoint": _look, "inttoptr": _look,
}  # fmt: skip


def through_another_space(writer):
    random, type_, far = writer.random, writer.some_type(), "ptr addrspace(3)"
    base = "@far" if writer.chance(0.4) else writer.add(far, f"addrspacecast ptr {writer.pick('ptr')} to {far}")
    if writer.chance(0.6):
        flags, step = random.choice([("inbounds ", 4), ("inbounds ", 8), ("", 4), ("", 2**32 + 4)])
        base = writer.add(far, f"getelementptr {flags}i8, {far} {base}, i64 {step}")
    if writer.chance(0.3):
        writer.add("ptr", f"addrspacecast {far} {base} to ptr")
    if writer.chance(0.6):
        writer.lines.append(f"  store {type_} {writer.pick(type_)}, {far} {base}, align 4")
    else:
        writer.add(type_, f"load {type_}, {far} {base}, align 4")


def aligned_down(writer):
    mask = writer.random.choice((-4, -4, -8, -16, -1))
    writer.call("ptr", "@llvm.ptrmask.p0.i64", f"ptr {writer.address('i32')}", f"i64 {mask}")
    writer.random.choice((writer.load, writer.store))()


STATEMENTS = {through_another_space: 0.6, aligned_down: 0.3}
