"""Attributes and metadata that promise something of a value."""

import re
from collections.abc import Sequence

from llfp.ieee.formats import class_mask
from llfp.ir.model import Attributes, Function, Instruction, Module
from llfp.semantics.machine import Machine
from llfp.semantics.values import Float, Int, Lane, Lanes, Pointer
from llfp.terms.bits import all_, any_, eq, plus, ult
from llfp.terms.term import FALSE, TRUE, Term, constant

_INTEGER = re.compile(r"(?<![\w-])-?\d+|true|false")


def _outside(lane: Int, ranges: str) -> Term:
    """Whether an integer is in none of the half-open, wrapping ranges that the text lists."""
    ends = [int({"true": "1", "false": "0"}.get(each, each)) for each in _INTEGER.findall(ranges)]
    pairs = zip(ends[::2], ends[1::2], strict=True)
    return ~any_(ult(plus(lane.bits, -low), constant(lane.bits.sort, high - low)) for low, high in pairs)


def _broken(machine: Machine, lane: Lane, name: str, argument: str) -> Term:
    if isinstance(lane, Float):
        return lane.has_class(class_mask(argument)) if name == "nofpclass" else FALSE
    if isinstance(lane, Int):
        return _outside(lane, argument) if name == "range" else FALSE
    if name == "align":
        return ~machine.memory.aligned(lane, int(argument))
    return lane.is_null if name == "nonnull" else FALSE


def constrain(machine: Machine, lanes: Lanes, attribute_sets: Sequence[Attributes], where: str = "") -> Lanes:
    """The lanes under their attributes: poison where one is broken, and undefined behaviour with `noundef`."""
    promises = [each for attributes in attribute_sets for each in attributes.items()]
    where = f" on {where}" if where else ""
    for name, argument in promises:
        if name in ("nofpclass", "range", "nonnull", "align"):
            cause = f"breaks {name}{f'({argument})' if argument else ''}{where}"
            lanes = [
                lane.poisoned(machine.poison_cause(_broken(machine, lane, name, argument), cause)) for lane in lanes
            ]
    for name, argument in promises:
        if name == "noundef" or name.startswith("dereferenceable"):
            lanes = machine.well_defined(lanes, f"has poison or undef against {name}{where}")
        if name.startswith("dereferenceable") and isinstance(pointer := lanes[0], Pointer):
            excused = pointer.is_null if name.endswith("null") else FALSE
            machine.undefined_if(
                ~excused & ~machine.memory.dereferenceable(pointer, int(argument)), f"breaks {name}{where}"
            )
    return lanes


def metadata_as_attributes(module: Module, instruction: Instruction) -> Attributes:
    """The attachments that say of a result what an attribute could."""
    found = {}
    for kind, reference in instruction.metadata.items():
        if kind in ("range", "nofpclass", "align", "dereferenceable", "dereferenceable_or_null", "noundef", "nonnull"):
            node = module.metadata.get(reference, reference)
            found[kind] = node if kind == "range" else "".join(_INTEGER.findall(node)[:1])
    return found


def is_same_value(machine: Machine, promised: Lanes, actual: Lanes) -> Term:
    """For `returned`: whether the result may stand for the argument."""

    def same(a: Lane, b: Lane) -> Term:
        if a is b:
            return TRUE
        if isinstance(a, Pointer) and isinstance(b, Pointer):
            return eq(a.block, b.block) & eq(a.offset, b.offset)
        return eq(machine.bits_of(a), machine.bits_of(b))

    return all_(b.poison | (~a.poison & same(a, b)) for a, b in zip(promised, actual, strict=False))


# These can make behaviour undefined, and the model does not say when.
_UNMODELLED = frozenset({
    "speculatable", "nocreateundeforpoison", "initializes", "writable", "dead_on_unwind", "dead_on_return", "byval",
    "tbaa", "alias.scope", "noalias", "invariant.load", "invariant.group", "captures", "nofree", "noalias.addrspace",
})  # fmt: skip


def unmodelled_promises(function: Function) -> set[str]:
    """The promises in a function that the model ignores."""
    found = {name for name in function.attributes if name in ("speculatable", "nocreateundeforpoison")}
    found.update(name for name in function.return_attributes if name == "noalias")
    for parameter in function.parameters:
        modelled = ("noalias", "nofree", *(["captures"] if parameter.attributes.get("captures") == "none" else ()))
        found.update(name for name in parameter.attributes if name in _UNMODELLED and name not in modelled)
    for instruction in function.instructions():
        found.update(f"!{kind}" for kind in instruction.metadata if kind in _UNMODELLED)
    return found
