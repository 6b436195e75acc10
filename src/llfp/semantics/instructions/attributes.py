"""Attributes and metadata that promise something of a value."""

from collections.abc import Sequence

from llfp.ir.attributes import byte_count, excluded_classes, named_type, ranges
from llfp.ir.model import Attributes, Function
from llfp.ir.types import Type
from llfp.semantics.machine import Machine
from llfp.semantics.state.records import Poisoner
from llfp.semantics.state.values import Float, Int, Lane, Lanes, Pointer, depends_on_undef, poison_of
from llfp.terms.bits import all_, any_, eq, plus, ult
from llfp.terms.rewriting import substitute
from llfp.terms.term import FALSE, TRUE, UNDEF, Term, constant, variables

_POINTEES = ("sret", "byref", "inalloca", "preallocated")
_LEAST_SLOT = 4  # bytes: i686 aligns no argument on the stack further


def _broken(machine: Machine, lane: Lane, name: str, attributes: Attributes) -> Term:
    if isinstance(lane, Float):
        return lane.has_class(excluded_classes(attributes)) if name == "nofpclass" else FALSE
    if isinstance(lane, Int):
        if name != "range":
            return FALSE
        bits = lane.bits
        return ~any_(ult(plus(bits, -low), constant(bits.sort, high - low)) for low, high in ranges(attributes, name))
    if name == "align":
        return ~machine.memory.aligned(lane, byte_count(attributes, name))
    return machine.memory.is_null(lane) if name == "nonnull" else FALSE


def _dereferenceable_bytes(machine: Machine, name: str, attributes: Attributes) -> int:
    if name in _POINTEES:
        return machine.world.layout.store_size(named_type(attributes, name, machine.frames[-1].function))
    return byte_count(attributes, name) if name.startswith("dereferenceable") else 0


def constrain(
    machine: Machine, lanes: Lanes, attribute_sets: Sequence[Attributes], where: str = "", lasting: bool = True
) -> Lanes:
    """The lanes under their attributes: poison where one is broken, and undefined behaviour with `noundef`.

    LLVM takes a `dereferenceable` parameter or result to stay so, whatever is called later; that is `lasting`."""
    promises = [(name, attributes) for attributes in attribute_sets for name in attributes]
    where = f" on {where}" if where else ""
    for name, attributes in promises:
        if name in ("nofpclass", "range", "nonnull", "align"):
            cause = f"breaks {name}{f'({attributes[name]})' if attributes[name] else ''}{where}"
            lanes = [
                lane.poisoned(machine.poison_cause(_broken(machine, lane, name, attributes), cause, Poisoner.ATTRIBUTE))
                for lane in lanes
            ]
    for name, attributes in promises:
        size, memory = _dereferenceable_bytes(machine, name, attributes), machine.memory
        if name == "noundef" or size:
            lanes = machine.well_defined(lanes, f"has poison or undef against {name}{where}")
        if size and isinstance(lane := lanes[0], Pointer):
            pointer, excused = memory.follow(memory.located(lane)), lane.is_null if name.endswith("null") else FALSE
            is_there = memory.dereferenceable(pointer, size) & ~memory.is_freed(pointer.block)
            machine.undefined_if(~excused & ~is_there, f"breaks {name}{where}")
            if excused is FALSE:
                memory.note_extent(pointer, size)
            if lasting and not machine.world.program_start:
                is_reached = machine.path & machine.running
                machine.behaviour.preconditions.append(~(is_reached & memory.can_be_freed(pointer.block)))
            if name == "sret" and not any("align" in each for each in attribute_sets):
                natural = machine.world.layout.alignment(named_type(attributes, name, machine.frames[-1].function))
                machine.undefined_if(~memory.aligned(pointer, natural), f"is misaligned for sret{where}")
            is_writable = any("writable" in each for each in attribute_sets)
            if is_writable or name == "sret":
                machine.undefined_if(~excused & memory.is_read_only(pointer.block), f"is read-only{where}")
            if is_writable:
                machine.undefined_if(memory.is_dead(pointer.block), f"is outside its lifetime{where}")
                is_alone = any("noalias" in each for each in attribute_sets)
                memory.store_back(~excused, pointer, size, is_alone)
    return lanes


def passed_by_value(machine: Machine, function: Function, attributes: Attributes) -> tuple[int, int]:
    """The size and the alignment of a `byval` argument in a function."""
    type_, layout = named_type(attributes, "byval", function), machine.world.layout
    if "align" not in attributes and layout.alignment(type_) > _LEAST_SLOT:
        machine.cannot_refute("the alignment of a `byval` argument is left to the target")
    return layout.alloc_size(type_), byte_count(attributes, "align") or min(layout.alignment(type_), _LEAST_SLOT)


def hold_to_returned(machine: Machine, promised: Lanes, actual: Lanes, type_: Type, callee: str | None) -> None:
    """For `returned`: the result must stand for the argument. `callee` names a body that is run, as its frame does."""

    def same(a: Lane, b: Lane) -> Term:
        if a is b:
            return TRUE
        if isinstance(a, Pointer) and isinstance(b, Pointer):
            return eq(a.block, b.block) & eq(a.offset, b.offset)
        return eq(machine.bits_of(a), machine.bits_of(b))

    promised = promised if len(promised) == len(actual) else machine.repack(promised, type_)
    is_same = all_(b.poison | (~a.poison & same(a, b)) for a, b in zip(promised, actual, strict=False))
    # An undef argument is returned if the result has its value whenever all uses agree.
    is_broken = ~substitute(is_same, {each: constant(each.sort, 0) for each in variables([is_same], UNDEF)}, UNDEF)
    if callee is not None and not machine.world.program_start:
        # LangRef does not say whether a body may refine a poison or undef argument, as by freezing it.
        is_vague = TRUE if depends_on_undef(promised) else poison_of(promised)
        machine.promise(key := (callee, "returned"), machine.path & is_broken)
        reason = "may return a refinement of its `returned` argument"
        machine.breach(key, is_broken & is_vague, reason, is_sure=False, casts_doubt=True)
        is_broken &= ~is_vague
    machine.undefined_if(is_broken, "does not return its `returned` argument")
