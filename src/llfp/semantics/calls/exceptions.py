"""Landing pads. Which types an exception has is the rest of the program's answer, the same on both sides."""

from llfp.errors import UnsupportedError
from llfp.ir.catalogue.effects import Effect
from llfp.ir.types import IntType
from llfp.semantics.calls.unknown import EXCEPTION
from llfp.semantics.instructions.accesses import the_pointer
from llfp.semantics.machine import Machine
from llfp.semantics.operation import Operation
from llfp.semantics.state.values import Int, Lanes, Pointer, poison_of
from llfp.terms.bits import any_, eq, equals, first_of
from llfp.terms.term import FALSE, TRUE, Term

TYPE_ID = "llvm.eh.typeid.for"
_SELECTOR = IntType(32)
_ABSTRACT = "which types an exception has, and how they are numbered, is not known"


def _type_id(machine: Machine, type_: Pointer) -> Term:
    """Each function numbers its types anew, so a number is only known to be its own, and not 0."""
    machine.cannot_refute(_ABSTRACT)
    if type_.block.value is None or type_.offset.value is None or type_.poison is not FALSE:
        raise UnsupportedError("a type of exception that is no constant")
    number = machine.world.response("type id", _SELECTOR.width, type_.block, type_.offset)
    named = machine.world.response("type with an id", type_.block.sort, number)
    machine.assume(~equals(number, 0), eq(named, type_.block))
    return number


def type_id(op: Operation, arguments: list[Lanes]) -> Lanes:
    site = op.instruction.call
    assert site
    is_bare = site.attributes.keys() <= {"nounwind"} and not site.return_attributes
    if (
        op.type != _SELECTOR
        or len(arguments) != 1
        or not is_bare
        or any(e.keys() - {"nonnull"} for e in site.argument_attributes)
    ):
        raise UnsupportedError(f"`@{TYPE_ID}` in this form")
    if not isinstance(type_ := arguments[0][0], Pointer) or (
        site.argument_attributes[0] and type_.is_null is not FALSE
    ):
        raise UnsupportedError(f"`@{TYPE_ID}` in this form")
    if op.function is not op.machine.function and all(
        each.opcode != "landingpad" for each in op.function.instructions()
    ):
        op.machine.cannot_prove("a function with no landing pad numbers the types of exceptions in its own way")
    return [Int(_type_id(op.machine, type_))]


def _selected(machine: Machine, types: list[Pointer], exception: Lanes) -> tuple[Lanes, Term]:
    """The exception with the number of the first clause that catches it, and whether one does.

    Otherwise the number is 0, or that of a caller's clause once the function is inlined."""
    thrown, respond = the_pointer(exception[:1]), machine.world.response
    cases = [
        (
            TRUE
            if each.is_null is TRUE
            else respond("has a type", 1, thrown.block, thrown.offset, each.block, each.offset),
            _type_id(machine, each),
        )
        for each in types
    ]
    other = respond("a caller's selector", _SELECTOR.width, thrown.block, thrown.offset, role="rare")
    machine.assume(*(is_caught | ~eq(other, number) for is_caught, number in cases))
    selector = first_of(*cases, otherwise=other)
    return [thrown, Int(selector)], any_(is_caught for is_caught, _ in cases)


def landing_pad(op: Operation, clauses: list[Lanes], exception: Lanes) -> tuple[Lanes, Term]:
    """Its value, and the condition on which the exception passes it by."""
    machine, types = op.machine, [lane for each in clauses for lane in each if isinstance(lane, Pointer)]
    if op.type != EXCEPTION:
        raise UnsupportedError("a `landingpad` of an unusual type")
    machine.doubt(machine.path & poison_of(exception), "only where an exception is poison")
    is_caught = TRUE if clauses else FALSE
    if "filter" in op.instruction.detail or len(types) != len(clauses):
        machine.cannot_prove("which exceptions a `filter` lets through is not modelled")
    elif any(each.is_null is not TRUE or _ABSTRACT in machine.behaviour.refutation_gaps for each in types):
        # Once types have been numbered, the exception may come with an inner pad's number, even to a catch-all.
        exception, is_caught = _selected(machine, types, exception)
    if clauses and "cleanup" not in op.instruction.flags:
        # Inlining adds the caller's clauses, so the pad must be ready for an exception that it does not catch.
        thrown = the_pointer(exception[:1])
        return exception, ~is_caught & ~machine.world.response("a caller's clause", 1, thrown.block, thrown.offset)
    if is_caught is not TRUE and Effect.UNWINDS in machine.ruled_out:
        # The search for a handler passes over a cleanup, and so leaves the function even if the cleanup would not.
        machine.promise(key := "cleanup under nounwind", machine.path & ~is_caught)
        machine.breach(key, ~is_caught, "is `nounwind`, and only cleans up after an exception", is_sure=False)
    return exception, FALSE
