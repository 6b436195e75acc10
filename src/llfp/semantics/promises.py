"""What a function's attributes promise of its pointer parameters: how they are accessed, kept and initialised."""

from __future__ import annotations

import re
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from llfp.errors import UnsupportedError
from llfp.ir.model import Attributes
from llfp.semantics.blocks import difference, is_shared
from llfp.semantics.values import Pointer
from llfp.semantics.world import ERRNO_BLOCK
from llfp.terms.bits import add, any_, eq, equals, plus, ult
from llfp.terms.term import FALSE, TRUE, Term, constant

if TYPE_CHECKING:
    from llfp.semantics.machine import Machine

NULLNESS = frozenset({"address_is_null"})
ADDRESS = NULLNESS | {"address"}
PROVENANCE = frozenset({"read_provenance", "provenance"})
WHOLLY = ADDRESS | PROVENANCE
_COMPONENTS = {"address_is_null": NULLNESS, "address": ADDRESS, "read_provenance": {"read_provenance"}}


class Access(NamedTuple):
    guard: Term
    pointer: Pointer
    size: Term
    writes: bool

    def covers(self, offset: Term) -> Term:
        return ult(difference(offset, self.pointer.offset), self.size)

    def overlaps(self, other: Access) -> Term:
        if (self.pointer.parameter.value or 0) > (other.pointer.parameter.value or 0):
            return other.overlaps(self)  # One subtraction then serves both orders.
        distance = plus(add(difference(self.pointer.offset, other.pointer.offset), self.size), -1)
        return eq(self.pointer.block, other.pointer.block) & ult(distance, plus(add(self.size, other.size), -1))


@cache
def _components(text: str) -> frozenset[str]:
    words = re.findall(r"\w+", text)
    return frozenset().union(*(_COMPONENTS.get(each, PROVENANCE) for each in words if each != "none"))


def may_capture(attributes: Attributes, by_returning: bool = False) -> frozenset[str]:
    """The components of a pointer that its attributes let the callee keep."""
    if "nocapture" in attributes:
        return frozenset()
    if "captures" not in attributes:
        return WHOLLY
    otherwise, special, returned = re.sub(r"ret\s*:", ":", attributes["captures"]).partition(":")
    return _components(returned if special and by_returning else otherwise)


def _numbered(machine: Machine) -> list[tuple[int, Attributes]]:
    found = [(number, each.attributes) for number, each in enumerate(machine.function.parameters, 1) if each.attributes]
    if found and found[-1][0] >= 255:
        raise UnsupportedError("an attribute past the 254th parameter")
    return found


def based_on(machine: Machine, pointer: Pointer, attribute: str) -> Term:
    """Whether the pointer comes from a parameter with the attribute."""
    if pointer.parameter.value == 0:
        return FALSE
    return any_(equals(pointer.parameter, number) for number, marks in _numbered(machine) if attribute in marks)


def capture(
    machine: Machine, pointer: Pointer, when: Term = TRUE, kept: frozenset[str] = WHOLLY, by_returning: bool = False
) -> None:
    """Hold it against a parameter's `captures` that these components of the pointer are kept."""
    machine.memory.may_be_parameter(pointer)
    forbidden = any_(
        equals(pointer.parameter, number)
        for number, marks in _numbered(machine)
        if not kept <= may_capture(marks, by_returning)
    )
    machine.undefined_if(when & forbidden & ~pointer.poison, "captures a parameter, which its attributes rule out")


def compare(machine: Machine, x: Pointer, y: Pointer) -> None:
    """Comparing unrelated pointers captures their addresses."""
    for one, other in ((x, y), (y, x)):
        if other.is_null is not TRUE:
            capture(machine, one, ~eq(x.parameter, y.parameter) & ~other.poison, ADDRESS)
            continue
        known = (based_on(machine, one, each) for each in ("nonnull", "dereferenceable", "dereferenceable_or_null"))
        capture(machine, one, ~any_(known), NULLNESS)


def touch(machine: Machine, pointer: Pointer, verb: str, condition: Term) -> None:
    """Hold a read or a write against the function's `memory` attribute and those of its parameters."""
    if machine.ruled_out:
        through_parameter = ~equals(pointer.parameter, 0)
        machine.does(f"{verb} argmem", condition & through_parameter)
        is_excused = machine.is_source and f"{verb} argmem" not in machine.ruled_out
        if not (is_excused and machine.memory.may_be_parameter(pointer)):
            machine.does(f"{verb} other", condition & ~through_parameter & is_shared(pointer.block))
        machine.does(f"{verb} errnomem", condition & equals(pointer.block, ERRNO_BLOCK))
    for attribute in ("readnone", "readonly" if verb == "writes" else "writeonly"):
        if (marked := based_on(machine, pointer, attribute)) is not FALSE:
            machine.undefined_if(condition & marked, f"{verb} through a {attribute} parameter")


def record(machine: Machine, access: Access) -> None:
    """Hold an access of known extent against `noalias` and `initializes`."""
    if not any("noalias" in marks or "initializes" in marks for _, marks in _numbered(machine)):
        return
    pointer, earlier = access.pointer, machine.memory.accesses
    is_restricted = based_on(machine, pointer, "noalias")
    for other in earlier:
        if (access.writes or other.writes) and (apart := ~eq(pointer.parameter, other.pointer.parameter)) is not FALSE:
            promised = TRUE if is_restricted is TRUE else is_restricted | based_on(machine, other.pointer, "noalias")
            if (clash := access.guard & other.guard & apart & promised) is not FALSE:
                machine.undefined_if(clash & access.overlaps(other), "accesses what a noalias parameter does")
    if not access.writes:
        require_initialised(machine, access)
    earlier.append(access)


def initialised_ranges(attributes: Attributes) -> list[tuple[int, int]]:
    ends = [int(each) for each in re.findall(r"-?\d+", attributes.get("initializes", ""))]
    return list(zip(ends[::2], ends[1::2], strict=True))


def require_initialised(machine: Machine, read: Access | None = None) -> None:
    """The bytes that a target newly promises to initialise must be written before this read, or the return."""
    world = machine.world
    for number, marks in _numbered(machine) if not machine.is_source else ():
        if marks.get("initializes") in (None, world.source.parameters[number - 1].attributes.get("initializes")):
            continue
        [start] = world.arguments()[number - 1]
        assert isinstance(start, Pointer)
        byte = world.input("initialised byte", start.offset.sort, "offset")
        promised = any_(
            ult(plus(byte, -low), constant(byte.sort, high - low)) for low, high in initialised_ranges(marks)
        )
        touched = [
            (each, each.guard & equals(each.pointer.parameter, number) & each.covers(add(start.offset, byte)))
            for each in (*(each for each in machine.memory.accesses if each.writes), *([read] if read else ()))
        ]
        needed = touched.pop()[1] if read else TRUE
        missed = promised & needed & ~any_(condition for _, condition in touched)
        machine.perhaps_undefined_if(missed, "the target may not write all that `initializes` promises")
