"""What a function may do besides returning a value, and what its attributes rule out."""

from __future__ import annotations

import re
from collections.abc import Set
from enum import StrEnum
from functools import cache

from llfp.ir.model import Attributes, Call, Function


class AccessKind(StrEnum):
    READ = "reads"
    WRITE = "writes"


class MemoryKind(StrEnum):
    """The locations of the `memory` attribute."""

    ARGUMENT = "argmem"
    INACCESSIBLE = "inaccessiblemem"
    ERRNO = "errnomem"
    OTHER = "other"
    TARGET_0 = "target_mem0"
    TARGET_1 = "target_mem1"


class Effect(StrEnum):
    """The value is the text for messages, and for the names of the solver's unknowns."""

    RETURNS = "returns"
    NEVER_RETURNS = "never returns"
    UNWINDS = "unwinds"
    RECURSES = "recurses"
    CALLS_BACK = "calls back into the module"
    FREES = "frees memory"
    SYNCHRONISES = "synchronises"
    READS_ARGUMENT, WRITES_ARGUMENT = "reads argmem", "writes argmem"
    READS_INACCESSIBLE, WRITES_INACCESSIBLE = "reads inaccessiblemem", "writes inaccessiblemem"
    READS_ERRNO, WRITES_ERRNO = "reads errnomem", "writes errnomem"
    READS_OTHER, WRITES_OTHER = "reads other", "writes other"
    READS_TARGET_0, WRITES_TARGET_0 = "reads target_mem0", "writes target_mem0"
    READS_TARGET_1, WRITES_TARGET_1 = "reads target_mem1", "writes target_mem1"


Effects = frozenset[Effect]


@cache
def access(kind: AccessKind, memory: MemoryKind) -> Effect:
    return Effect(f"{kind} {memory}")


READS, WRITES = (frozenset(access(kind, each) for each in MemoryKind) for kind in AccessKind)
ACCESSES = READS | WRITES
ARGUMENT_ACCESSES = frozenset({Effect.READS_ARGUMENT, Effect.WRITES_ARGUMENT})
INACCESSIBLE_ACCESSES = frozenset({Effect.READS_INACCESSIBLE, Effect.WRITES_INACCESSIBLE})
OTHER_ACCESSES = frozenset({Effect.READS_OTHER, Effect.WRITES_OTHER})
VISIBLE_ACCESSES = ARGUMENT_ACCESSES | OTHER_ACCESSES | {Effect.READS_ERRNO, Effect.WRITES_ERRNO}
"""Those to memory that the module's own loads and stores can reach."""
SIDE_EFFECTS = frozenset(Effect) - {Effect.RETURNS}

_RULED_OUT: dict[str, Set[Effect]] = {
    "nounwind": {Effect.UNWINDS},
    "willreturn": {Effect.NEVER_RETURNS},
    "noreturn": {Effect.RETURNS},
    "nofree": {Effect.FREES},
    "nosync": {Effect.SYNCHRONISES},
    "norecurse": {Effect.RECURSES},
    "readnone": ACCESSES,
    "readonly": WRITES,
    "writeonly": READS,
    "argmemonly": ACCESSES - ARGUMENT_ACCESSES,
    "inaccessiblememonly": ACCESSES - INACCESSIBLE_ACCESSES,
    "inaccessiblemem_or_argmemonly": ACCESSES - ARGUMENT_ACCESSES - INACCESSIBLE_ACCESSES,
}


@cache
def _ruled_out_by_memory(text: str) -> Effects:
    allowed = dict(re.findall(r"(?:(\w+)\s*:\s*)?(\w+)", text))
    return frozenset(
        access(kind, memory)
        for memory in MemoryKind
        for kind in AccessKind
        if kind.name.lower() not in allowed.get(memory, allowed.get("", "none"))
    )


def ruled_out(*attribute_sets: Attributes) -> Effects:
    found: set[Effect] = set()
    for attributes in attribute_sets:
        for name, argument in attributes.items():
            found.update(_ruled_out_by_memory(argument) if name == "memory" else _RULED_OUT.get(name, ()))
    if found >= WRITES:
        found.add(Effect.FREES)
    if found >= ACCESSES and not any("convergent" in each for each in attribute_sets):
        found.add(Effect.SYNCHRONISES)
    return frozenset(found)


def allow(attributes: Attributes, effects: Effects) -> None:
    """Weaken what a function's attributes say of memory, so that they rule out none of these accesses."""
    if not effects & (excluded := ruled_out(attributes)):
        return
    for name in [name for name, each in _RULED_OUT.items() if each <= ACCESSES]:
        attributes.pop(name, None)
    allowed = {
        memory: "".join(kind.name.lower() for kind in AccessKind if access(kind, memory) not in excluded - effects)
        or "none"
        for memory in (MemoryKind.ARGUMENT, MemoryKind.INACCESSIBLE, MemoryKind.ERRNO, MemoryKind.OTHER)
    }
    default = allowed[MemoryKind.OTHER]
    attributes["memory"] = ", ".join([default, *(f"{key}: {each}" for key, each in allowed.items() if each != default)])


def ruled_out_at(site: Call, callee: Function | None) -> Effects:
    """By the attributes of a call and of its callee together."""
    attribute_sets = site.attributes, callee.attributes if callee else {}
    found = ruled_out(*attribute_sets)
    if any("nocallback" in each for each in attribute_sets) and not (callee and callee.is_definition):
        return found | {Effect.CALLS_BACK}
    return found
