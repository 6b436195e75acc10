"""A target's `memset`, `memcpy` or `memmove` as the loop that it stands for, over elements of any type."""

from dataclasses import replace

from llfp.errors import UnsupportedError
from llfp.ir.analysis.callgraph import reached_instructions
from llfp.ir.analysis.constants import format_of, width_of
from llfp.ir.attributes import byte_count
from llfp.ir.catalogue.intrinsics import intrinsic_name
from llfp.ir.model import Block, Function, Instruction, Local, Scalar, Value
from llfp.ir.types import I1, POINTER, VOID, IntType, Type

APART = "apart"
"""The opcode that requires so many bytes at two pointers not to overlap, or with `DOWNWARD`, the first to be lower."""
DOWNWARD = frozenset(["downward"])
ALIGNED = "aligned"
_SIZE = IntType(64)
_MOST_UNROLLED = 32
OF_POINTERS = {"align", "noundef", "nonnull", "dereferenceable"}


def is_idiom(call: Instruction) -> bool:
    return intrinsic_name(call.callee_name or "") in ("llvm.memset", "llvm.memcpy", "llvm.memmove")


def kind_of_copy(call: Instruction) -> object:
    return call.callee_name, *(each.bits for each in call.operands[2:3] if isinstance(each, Scalar))


def copies_in(source: Function) -> set[object]:
    """The copies and fills that it makes itself. The target's of these kinds are taken for events."""
    return {kind_of_copy(each) for each in reached_instructions(source) if each.call and is_idiom(each)}


def as_loop(before: Block, call: Instruction, element: Type) -> list[Block]:
    """End the block, and give the loop and the block after it. Wherever they differ, the loop is the less defined.

    A short one is written out in the block itself."""
    assert call.call
    destination, given, length, is_volatile = call.operands
    size = (f.width if (f := format_of(element)) else width_of(element)) // 8
    marks, is_copy = call.call.argument_attributes, given.type == POINTER
    is_plain = is_volatile == Scalar(I1, 0) and length.type == _SIZE and (is_copy or isinstance(given, Scalar))
    is_plain &= destination.type == POINTER and (is_copy or isinstance(given.type, IntType))
    # The accesses imply all of these. Without any, a pointer that breaks one is only poison.
    known = length.bits if isinstance(length, Scalar) else 0
    needed = max(max(byte_count(each, "dereferenceable"), "noundef" in each) for each in marks)
    if not (is_plain and all(each.keys() <= OF_POINTERS for each in marks)):
        raise UnsupportedError(f"this call of @{call.callee_name}", call.span)
    if not call.call.attributes.keys() <= {"nounwind", "strictfp"} or call.call.bundles or size.bit_count() != 1:
        raise UnsupportedError(f"this call of @{call.callee_name}", call.span)
    body, after = Block(f"{before.name} idiom", []), Block(f"{before.name} after idiom", [])

    def emit(block: Block, opcode: str, type_: Type, *operands: Value, **fields: object) -> Local:
        name = None if type_ == VOID else f"{block.name} {len(block.instructions)}"
        block.instructions.append(replace(Instruction(opcode, type_, list(operands), name, span=call.span), **fields))  # type: ignore[arg-type]
        return Local(type_, name or "")

    zero, aligns = Scalar(_SIZE, 0), [byte_count(each, "align") or 1 for each in marks]
    kept = {"metadata": call.metadata, "detail": call.call.tail}
    count = emit(before, "udiv", _SIZE, length, Scalar(_SIZE, size), flags=frozenset(["exact"]))
    if needed > known:
        emit(before, "assume", VOID, emit(before, "icmp", I1, length, Scalar(_SIZE, needed), predicate="uge"))
    if is_copy:
        moves = intrinsic_name(call.callee_name or "") == "llvm.memmove"
        emit(before, APART, VOID, destination, given, length, flags=DOWNWARD if moves else frozenset())

    def one_element(block: Block, index: Value) -> None:
        pointers = call.operands[: 1 + is_copy]
        places = [emit(block, "getelementptr", POINTER, each, index, element_type=element) for each in pointers]
        for pointer, align in zip(pointers, aligns, strict=False):
            if align > size:
                emit(block, ALIGNED, VOID, pointer, align=align)
        if not is_copy and isinstance(given, Scalar):
            value: Value = Scalar(element, int.from_bytes(bytes([given.bits]) * size))
        else:
            value = emit(block, "load", element, places[1], align=min(aligns[1], size), **kept)
        emit(block, "store", VOID, value, places[0], align=min(aligns[0], size), **kept)

    if 0 < known <= _MOST_UNROLLED * size and not known % size:
        for place in range(known // size):
            one_element(before, Scalar(_SIZE, place))
        return []
    emit(before, "br", VOID, emit(before, "icmp", I1, count, zero, predicate="eq"), labels=(after.name, body.name))
    following = Local(_SIZE, f"{body.name} 1")
    index = emit(body, "phi", _SIZE, zero, following, labels=(before.name, body.name))
    emit(body, "add", _SIZE, index, Scalar(_SIZE, 1))
    one_element(body, index)
    emit(body, "br", VOID, emit(body, "icmp", I1, following, count, predicate="eq"), labels=(after.name, body.name))
    return [body, after]
