"""What a function may do besides returning a value, and what its attributes rule out."""

import re
from functools import cache

from llfp.ir.model import Attributes, Call, Function

LOCATIONS = ("argmem", "inaccessiblemem", "errnomem", "other")
_ALL_LOCATIONS = (*LOCATIONS, "target_mem0", "target_mem1")
READS = frozenset(f"reads {location}" for location in _ALL_LOCATIONS)
WRITES = frozenset(f"writes {location}" for location in _ALL_LOCATIONS)

_RULED_OUT = {
    "nounwind": {"unwinds"},
    "willreturn": {"never returns"},
    "noreturn": {"returns"},
    "nofree": {"frees memory"},
    "nosync": {"synchronises"},
    "norecurse": {"recurses"},
    "readnone": READS | WRITES,
    "readonly": WRITES,
    "writeonly": READS,
    "argmemonly": {each for each in READS | WRITES if "argmem" not in each},
    "inaccessiblememonly": {each for each in READS | WRITES if "inaccessible" not in each},
    "inaccessiblemem_or_argmemonly": {
        each for each in READS | WRITES if not each.endswith(("argmem", "inaccessiblemem"))
    },
}
SIDE_EFFECTS = READS | WRITES | {"unwinds", "never returns", "frees memory", "synchronises", "recurses"}


@cache
def _ruled_out_by_memory(text: str) -> frozenset[str]:
    access = dict(re.findall(r"(?:(\w+)\s*:\s*)?(\w+)", text))
    return frozenset(
        f"{verb}s {location}"
        for location in _ALL_LOCATIONS
        for verb in ("read", "write")
        if verb not in access.get(location, access.get("", "none"))
    )


def ruled_out(*attribute_sets: Attributes) -> frozenset[str]:
    found: set[str] = set()
    for attributes in attribute_sets:
        for name, argument in attributes.items():
            found.update(_ruled_out_by_memory(argument) if name == "memory" else _RULED_OUT.get(name, ()))
    if found >= WRITES:
        found.add("frees memory")
    if found >= READS | WRITES:
        found.add("synchronises")
    return frozenset(found)


def ruled_out_at(site: Call, callee: Function | None) -> frozenset[str]:
    """By the attributes of a call and of its callee together."""
    attribute_sets = site.attributes, callee.attributes if callee else {}
    found = ruled_out(*attribute_sets)
    if any("nocallback" in each for each in attribute_sets) and not (callee and callee.is_definition):
        return found | {"recurses"}
    return found
