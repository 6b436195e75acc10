"""The block of a pointer, as a term: which kind it is, and which it may have been selected from."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from llfp.semantics.state.values import Pointer
from llfp.semantics.state.world import BLOCK_WIDTH, CONSTANT_BLOCKS, ESCAPED_BLOCKS, LOCAL_BLOCKS, STACK_BLOCKS
from llfp.terms.bits import boolean, eq, equals, extract, ite, offset_of, plus, sub
from llfp.terms.term import FALSE, TRUE, Term, constant

BlockTest = Callable[[Term], Term]
UNKNOWN_BLOCK_BITS = ESCAPED_BLOCKS.bit_length() - 1


def moved(pointer: Pointer, distance: int) -> Pointer:
    return replace(pointer, offset=plus(pointer.offset, distance)) if distance else pointer


def difference(a: Term, b: Term) -> Term:
    """`a - b`, with the constants outside. Solvers then see one subtraction for all the fields of two objects."""
    (x, ahead), (y, behind) = offset_of(a), offset_of(b)
    return constant(a.sort, ahead - behind) if x is y else plus(sub(x, y), ahead - behind)


def map_blocks(block: Term, change: Callable[[Term], Term]) -> Term:
    """Apply a function to each block that a pointer may have been selected from."""
    if block.op != "ite":
        return change(block)

    @cache  # selections share their arms, so a plain walk would be exponential
    def mapped(each: Term) -> Term:
        return ite(each.args[0], mapped(each.args[1]), mapped(each.args[2])) if each.op == "ite" else change(each)

    return mapped(block)


def same_block(a: Term, b: Term) -> Term:
    if a is b or "ite" not in (a.op, b.op):
        return eq(a, b)
    return map_blocks(a, lambda x: map_blocks(b, lambda y: eq(x, y)))


def arms(block: Term) -> list[Term]:
    """The blocks that a pointer may have been selected from."""
    found, pending = dict[Term, None](), [block]
    while pending:
        if (each := pending.pop()) not in found:
            found[each] = None
            pending += each.args[:0:-1] if each.op == "ite" else ()
    return [each for each in found if each.op != "ite"]


def locals_in(block: Term) -> list[int]:
    return [each.value for each in arms(block) if each.value is not None and each.value >= LOCAL_BLOCKS]


def is_shared(block: Term) -> Term:
    """Whether the block is a variable or unknown: no local and no constant."""
    return map_blocks(
        block, lambda each: equals(extract(each, UNKNOWN_BLOCK_BITS, BLOCK_WIDTH - UNKNOWN_BLOCK_BITS), 0)
    )


def is_constant(block: Term) -> Term:
    return map_blocks(block, lambda each: boolean(CONSTANT_BLOCKS <= (each.value or 0) < LOCAL_BLOCKS))


def outlives_return(block: Term) -> Term:
    return map_blocks(block, lambda each: boolean((each.value or 0) < LOCAL_BLOCKS))


def is_local(block: Term) -> Term:
    return ~outlives_return(block)


def is_on_heap(block: Term) -> Term:
    """Whether the running function has allocated it there."""
    return map_blocks(block, lambda each: boolean(LOCAL_BLOCKS <= (each.value or 0) < STACK_BLOCKS))


def anywhere(block: Term) -> Term:
    return TRUE


def nowhere(block: Term) -> Term:
    return FALSE


def is_token(address: Term) -> bool:
    """Whether it is null, or one of the last two addresses, which C libraries use as tokens."""
    return address.value is not None and (address.value + 2) % (1 << address.sort) <= 2
