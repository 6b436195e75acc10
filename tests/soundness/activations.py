"""The attributes of parameters and results, and the frame that a call runs in."""

from soundness import pointers, promises
from soundness.decoding import operation_of
from soundness.lanes import (
    POINTER,
    POISON,
    Inconclusive,
    Loose,
    Pointer,
    Stop,
    Undefined,
    Unwind,
    in_classes,
    lane_types,
)
from soundness.memory import is_aligned, is_inside
from soundness.processor import Format

from llfp.ir.reader.module import parse_type

_MAX_DEPTH = 40


def _type(run, text):
    return parse_type(text, run.module, run.function.span)


def promised(run, attributes, type_, lanes):
    """A value as the attributes of a parameter or a result leave it."""
    if not attributes:
        return lanes
    sizes = [int(attributes.get("dereferenceable", 0))]
    sizes += [run.layout.size(_type(run, attributes[name])) for name in ("sret", "byref") if name in attributes]
    is_defined = "noundef" in attributes or any(sizes) or "dereferenceable_or_null" in attributes
    if is_defined and Loose in map(type, lanes):
        raise Undefined
    if attributes.keys() & {"nofpclass", "range", "nonnull", "align"} and "byval" not in attributes:
        kinds = lane_types(type_)
        lanes = [_filtered(run, attributes, *each) for each in zip(kinds, lanes, strict=True)]
    if is_defined and POISON in lanes:
        raise Undefined
    if "dereferenceable_or_null" in attributes and lanes[0].address:
        sizes.append(int(attributes["dereferenceable_or_null"]))
    if size := max(sizes):
        if lanes[0].object is pointers.WILD or lanes[0].object in run.memory.dead:
            raise Inconclusive
        if not is_inside(lanes[0], size) or lanes[0].object in run.memory.freed:
            raise Undefined
        run.memory.pinned.add(lanes[0].object)
    if "sret" in attributes and not is_aligned(lanes[0], run.layout.shape(_type(run, attributes["sret"]))[1]):
        raise Inconclusive
    return lanes


def _filtered(run, attributes, kind, lane):
    if type(lane) is Loose:
        run.approximate = True
        return POISON if run.is_source else lane
    if lane is POISON:
        return lane
    if kind is POINTER:
        if "nonnull" in attributes and lane.object.depth is not None and not is_inside(lane, 0):
            raise Inconclusive
        holds = is_aligned(lane, int(attributes.get("align", 1))) and ("nonnull" not in attributes or lane.address)
    elif isinstance(kind, Format):
        holds = not in_classes(kind, lane, promises.class_mask(attributes["nofpclass"]))
    else:
        holds = any((lane - a) % 2**kind < (b - a) % 2**kind for a, b in promises.ranges(attributes["range"]))
    return lane if holds else POISON


def activate(run, declared, instruction, values, body):
    """Give the arguments to `body` in a new frame, with what the declaration and the call promise."""
    call, memory = instruction and instruction.call, run.memory
    holders = [each for each in (call, declared) if each]
    types = [each.type for each in (operation_of(instruction)[1] if call else declared.parameters)]
    lists = [call.argument_attributes] if call else []
    lists += [[each.attributes for each in declared.parameters]] if declared else []
    if len(memory.frames) > _MAX_DEPTH:
        raise Inconclusive
    values, own, copies = (list(values), [[each[n] for each in lists if n < len(each)] for n in range(len(types))], {})
    for n, type_ in enumerate(types):
        for attributes in own[n]:
            values[n] = promised(run, attributes, type_, values[n])
        if copied := next((each for each in own[n] if "byval" in each), None):
            align = int(copied.get("align", 1))
            if "align" not in copied and any("align" in each for each in own[n]):
                raise Inconclusive  # the slot's alignment is then the target machine's choice
            copies[n] = memory.read(values[n][0], run.layout.size(_type(run, copied["byval"])), align), align
            sizes = (int(v) for each in own[n] for name, v in each.items() if name.startswith("dereferenceable"))
            if max(sizes, default=0) > len(copies[n][0]):
                raise Inconclusive  # it may speak of the caller's pointer, or of the copy
    frame = memory.enter([each.attributes for each in holders], bool(call and call.tail in ("tail", "musttail")))
    for n, (data, align) in copies.items():
        values[n] = [memory.allocate(len(data), align)]
        memory.cells[values[n][0].object], values[n][0].object.is_byval = dict(enumerate(data)), True
    for n, lanes in enumerate(values):
        if len(lanes) == 1 and isinstance(lanes[0], Pointer):
            values[n] = [frame.tagged(lanes[0], own[n] or [{}])]
    for n, lanes in enumerate(values):
        if len(lanes) == 1 and isinstance(lanes[0], Pointer):
            for size in (int(each.get("dereferenceable", 0)) for each in own[n] if "writable" in each):
                pointers.write_back(run, values[n][0], size)
        elif run.is_source and any("initializes" in each for each in own[n]):
            raise Inconclusive  # LangRef does not say what it promises of a poison pointer
    try:
        result = body(values)
    except (Stop, Unwind) as end:
        if frame.has("willreturn" if isinstance(end, Stop) else "nounwind"):
            raise Undefined from None
        if isinstance(end, Stop):
            memory.frames.pop()
        else:
            memory.leave([], returns=False)
        raise
    if frame.has("noreturn"):
        raise Undefined
    memory.leave(result)
    for lanes, attributes in zip(values, own, strict=True):
        if any("returned" in each for each in attributes) and lanes != result:
            is_sure = all(type(each) is int for each in (*lanes, *result))
            raise Undefined if is_sure else Inconclusive
    for holder in reversed(holders):
        result = promised(run, holder.return_attributes, instruction.type if call else declared.return_type, result)
    return result
