"""How one of two functions spells out atomic operations that the other has as instructions.

Each way needs a reading that goes beyond LangRef. Both sides then run under it, and no other pair does."""

from enum import StrEnum

from llfp.ir.address_spaces import has_segments
from llfp.ir.analysis.callgraph import reached_functions
from llfp.ir.catalogue.atomics import Atomic, Form, Kind, decode, may_be_atomic
from llfp.ir.model import Function
from llfp.ir.types import VectorType

_TESTS_OF_PRIVACY = ("llvm.amdgcn.is.private", "llvm.nvvm.isspacep.local")
WORD = 4
"""The bytes of the word to which a narrower atomic access is widened."""


class Lowering(StrEnum):
    """The value is the reading, for a proof's notes."""

    RETRIES = (
        "a retry loop is read as its last attempt: it does not starve, "
        "and neither its first load nor its exchange finds undef or poison"
    )
    WORDS = (
        "the aligned word around a narrow atomic access is taken to be accessible and to hold no poison, "
        "and a poison value to spoil all of it"
    )
    INTEGERS = "a vector that is accessed atomically is taken for one integer, so one poison lane spoils the others"
    FENCES = "fences beside an atomic access are taken to order it as the processor's convention says"
    CALLS = (
        "`__atomic_*` calls and a processor's atomic intrinsics are taken to be atomic with the instructions, "
        "and the calls to reach any address space"
    )
    SPACES = "a GPU's flat access is of global, shared or private memory, and no other thread accesses the last"
    SEGMENTS = "a flat access is the same as one through a cast to its segment"
    ORDERINGS = ""


def _atomics(function: Function) -> list[Atomic]:
    found = (
        decode(reached, each)
        for reached in reached_functions(function)
        for each in reached.instructions()
        if may_be_atomic(each)
    )
    return [each for each in found if each]


def _counts(atomics: list[Atomic]) -> tuple[int, ...]:
    accesses = [each for each in atomics if each.size and each.kind is not Kind.LINK]
    return (
        sum(each.kind in (Kind.EXCHANGE, Kind.CONDITIONAL) for each in accesses),
        sum(each.kind not in (Kind.EXCHANGE, Kind.CONDITIONAL) for each in accesses),
        sum(each.size < WORD for each in accesses),
        sum(each.size == WORD for each in accesses),
        sum(each.kind is Kind.FENCE for each in atomics),
        sum(len(each.ordering) for each in accesses),
        sum(each.form is not Form.INSTRUCTION for each in atomics),
    )


def _calls(function: Function, *names: str) -> bool:
    return any(each.callee_name in names for each in function.instructions())


def lowerings(source: Function, target: Function) -> frozenset[str]:
    """A guess, from how many operations of each sort the target has gained. Any answer would be sound."""
    if not (ours := _atomics(source)):
        return frozenset()
    theirs = _atomics(target)
    exchanges, others, narrow, words, fences, orderings, calls = map(int.__sub__, _counts(theirs), _counts(ours))
    found = {
        Lowering.RETRIES: exchanges * others < 0 or (calls > 0 and any(each.kind is Kind.LINK for each in theirs)),
        Lowering.WORDS: narrow < 0 < words,
        Lowering.FENCES: fences > 0 and (orderings < 0 or calls > 0),
        Lowering.CALLS: calls > 0,
        Lowering.SPACES: has_segments(source.module.triple)
        and (exchanges + others < 0 or _calls(target, *_TESTS_OF_PRIVACY)),
        Lowering.ORDERINGS: (orderings > 0 and len(ours) == len(theirs))
        or not {each.ordering for each in theirs} <= {each.ordering for each in ours},
    }
    # AMDGPU's branches on the kind of memory copy an operation, and so add to one count only.
    found[Lowering.RETRIES] |= exchanges > 0 and not any(each.kind is Kind.EXCHANGE for each in ours)
    before, after = ({each.type for each in side if isinstance(each.type, VectorType)} for side in (ours, theirs))
    is_traded = any(found[each] for each in (Lowering.RETRIES, Lowering.WORDS, Lowering.CALLS))
    found[Lowering.INTEGERS] = before != after or (is_traded and bool(before))
    found[Lowering.SEGMENTS] = found[Lowering.SPACES] and _calls(target, "llvm.amdgcn.is.shared")
    return frozenset(each for each, is_found in found.items() if is_found)
