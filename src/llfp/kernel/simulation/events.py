"""Comparing an event of the target with the source's. From equal operands and memory, the two must do the same."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from functools import partial
from itertools import zip_longest
from math import prod
from typing import Any

from llfp.errors import UnsupportedError
from llfp.ir.analysis.calls import argument_attributes, excluded_behaviours, fits_fixed_parameters, result_attributes
from llfp.ir.attributes import byte_count, ranges
from llfp.ir.catalogue import attributes, headers, metadata
from llfp.ir.catalogue.allocators import ALLOCATION_ATTRIBUTES, Allocator, allocator_of
from llfp.ir.catalogue.effects import ACCESSES, ARGUMENT_ACCESSES, INACCESSIBLE_ACCESSES, Effect, Effects, ruled_out
from llfp.ir.catalogue.treatment import Table, Treatment
from llfp.ir.model import Attributes, Block, Function, Instruction, Scalar
from llfp.ir.nodes import node_contents
from llfp.kernel.contracts.headers import is_convergent, value_attributes
from llfp.kernel.simulation.arithmetic import Arithmetic
from llfp.kernel.simulation.contracts import Contracts
from llfp.kernel.simulation.escapes import exposures, is_tail_access
from llfp.kernel.simulation.idioms import OF_POINTERS, is_idiom
from llfp.kernel.simulation.lanes import UNSIGNED, Address, Lanes, UnprovedError
from llfp.kernel.simulation.program import Program
from llfp.kernel.simulation.state import Duty, State
from llfp.semantics.library.recognition import library_promises
from llfp.solver.polynomials import at_least, is_zero, remainder
from llfp.terms.term import FALSE, TRUE

_DIFFERENT = "the sides may make different calls"


def _promises(call: Instruction) -> set[str]:
    return {each for each in call.metadata if metadata.INSTRUCTION[each] is not Treatment.INERT}


def _passed(call: Instruction, known: list[Attributes]) -> list[Attributes]:
    assert call.call
    return [a | b for a, b in zip_longest(known[2:], call.call.argument_attributes, fillvalue=Attributes())]


def _beyond(own: Attributes, declared: Attributes, table: Table) -> Attributes:
    """The attributes of a call that its callee's do not imply."""

    def is_implied(name: str) -> bool:
        if name == "range" and name in declared and (inner := ranges(declared, name)[0])[0] < inner[1]:
            return any(0 <= low <= inner[0] and inner[1] <= high for low, high in ranges(own, name))
        return declared.get(name) == own[name] and table[name] is not Treatment.ABI and name != "align"

    return {name: value for name, value in own.items() if not is_implied(name)}


def _is_true_of(row: Allocator, call: Instruction, name: str, value: object) -> bool:
    """Of an allocator, of its result or of a parameter. Recognition has checked what the attributes say of its kind."""
    if name == "memory":
        needed = INACCESSIBLE_ACCESSES | (ARGUMENT_ACCESSES if row.frees else set())
        return ruled_out({name: str(value)}).isdisjoint(needed)
    if name == "dereferenceable_or_null":
        sizes = (each.bits if isinstance(each := call.operands[place], Scalar) else 0 for place in row.places("n"))
        return row.allocates and not row.frees and byte_count({name: str(value)}, name) <= prod(sizes)
    ends = () if row.throws else ("mustprogress", "nounwind", "willreturn")
    return name in (*ALLOCATION_ATTRIBUTES, *ends, "captures" if row.frees else "nofree")


class Events:
    def __init__(self, source: Program, target: Program, contracts: Contracts, opaque: Container[str]) -> None:
        """`opaque` callees are proved apart."""
        self._source, self._target, self._contracts, self._opaque = source, target, contracts, opaque
        self.exposures = [exposures(each, partial(self._promised_of, each)) for each in (source, target)]
        exposed = set[Block]().union(*self.exposures[1].values())
        self._may_see_locals = {block.instructions[0] for block in exposed}
        if any(is_tail_access(each) for block in exposed - target.events for each in block.instructions):
            raise UnsupportedError("a tail call that may use a local")

    def _is_described(self, call: Instruction) -> bool:
        """Whether it is a call whose attributes are compared. Those of an intrinsic need not be true."""
        declared = self._target.function.module.functions.get(name := call.callee_name or "")
        fits = not declared or fits_fixed_parameters(call, declared)
        return bool(call.call) and fits and not name.startswith("llvm.")

    def _promised_of(self, program: Program, call: Instruction, place: int) -> list[Attributes]:
        """Of an argument. Both sides call the target's definition of an opaque callee."""
        if not self._is_described(call):
            return []
        module = (self._target if call.callee_name in self._opaque else program).function.module
        known = library_promises(program.owners[call], call) or []
        return [*argument_attributes(module, call, place), *known[2 + place : 3 + place]]

    def of_argument(self, ours: Instruction, place: int) -> list[Attributes]:
        return self._promised_of(self._source, ours, place)

    def of_result(self, theirs: Instruction) -> list[Attributes]:
        """What both sides promise, once the event has been checked."""
        return result_attributes(self._target.function.module, theirs) if self._is_described(theirs) else []

    def excluded(self, theirs: Instruction) -> Effects:
        """What it does not do on either side, once it has been checked."""
        if is_idiom(theirs):
            return ACCESSES - ARGUMENT_ACCESSES
        return excluded_behaviours(self._target.function.module, theirs) if self._is_described(theirs) else Effects()

    def lent(self, theirs: Instruction, operands: Lanes) -> Iterator[tuple[Address, bool]]:
        """The pointers that it may read through, with False, and those that it may write through, with True."""
        excluded, is_by_place = self.excluded(theirs), len(operands) == len(theirs.operands)
        for place, lane in enumerate(operands):
            if not isinstance(lane, Address):
                continue
            names = {name for each in self._promised_of(self._target, theirs, place) * is_by_place for name in each}
            if is_idiom(theirs) or "byval" in names:
                yield lane, is_idiom(theirs) and not place
                continue
            if Effect.READS_ARGUMENT not in excluded and names.isdisjoint(("readnone", "writeonly")):
                yield lane, False
            if Effect.WRITES_ARGUMENT not in excluded and names.isdisjoint(("readnone", "readonly")):
                yield lane, True

    def check(self, state: State, ours: Instruction, theirs: Instruction, operands: Lanes) -> None:
        """The target's accesses so far have been checked."""
        if not (ours.call and theirs.call):
            self._check_ordered(ours, theirs, operands)
        elif is_idiom(theirs):
            self._check_copy(state, ours, theirs, operands)
        else:
            self._check_call(state, ours, theirs, operands)
        self._contracts.initialization.pass_on(state, operands)
        is_kept = ours.call and ours.call.tail == "tail" and self._source.owners[ours] is self._source.function
        if theirs.call and theirs.call.tail == "tail" and not is_kept and theirs in self._may_see_locals:
            raise UnprovedError("a tail call of the target may use a local")

    def _check_ordered(self, ours: Instruction, theirs: Instruction, operands: Lanes) -> None:
        """A volatile or atomic operation."""
        a, b = (
            (e.opcode, e.type, [one.type for one in e.operands], e.flags, e.predicate, e.detail, e.align)
            for e in (ours, theirs)
        )
        if a != b or _promises(theirs):
            raise UnprovedError("the sides may make different volatile or atomic accesses")
        self._contracts.check_escapes(operands)

    def _check_copy(self, state: State, ours: Instruction, theirs: Instruction, operands: list[Any]) -> None:
        """A copy or a fill of some bytes needs all that the target may add of its pointers, but for alignment."""
        assert ours.call and theirs.call
        before, after = (
            {kind: node_contents(side.function.module, call.metadata[kind]) for kind in _promises(call)}
            for side, call in ((self._source, ours), (self._target, theirs))
        )
        marks, length = theirs.call.argument_attributes, Arithmetic(state.facts).read(operands[2], UNSIGNED)
        is_plain = theirs.call.attributes.keys() <= {"nounwind", "strictfp"} and theirs.call.tail != "musttail"
        allowed = (OF_POINTERS if isinstance(each, Address) else set() for each in operands)
        is_plain &= all(own.keys() <= names for own, names in zip(marks, allowed, strict=True))
        is_alike = after.keys() <= {"tbaa.struct"} and after.items() <= before.items()
        if ours.callee_name != theirs.callee_name or not (is_plain and is_alike and operands[3].holds is FALSE):
            raise UnprovedError(_DIFFERENT)
        for place, (kept, own, lane) in enumerate(zip(ours.call.argument_attributes, marks, operands, strict=True)):
            needed = max(byte_count(own, "dereferenceable"), "noundef" in own)
            state.duties.append(Duty(TRUE, at_least(length, needed), "a copy may be shorter than it says"))
            if isinstance(lane, Address):
                self._contracts.check_attributes(lane.root, writes=not place)
                if (align := byte_count(own, "align")) > byte_count(kept, "align"):
                    is_aligned = is_zero(remainder(lane.root.address + lane.offset, align))
                    state.duties.append(Duty(TRUE, is_aligned, "a copy may be misaligned"))
        self._contracts.initialization.pass_on(state, operands[1:])
        self._contracts.initialization.write(state, operands[0].root, operands[0].offset, length.value or 0)

    def _marks(self, program: Program, call: Instruction, known: list[Attributes]) -> Iterator[Mapping[str, object]]:
        """Of the call and of its callee, but for `nonnull` on an argument."""
        site, function = call.call, program.function
        assert site
        own = self._target.function if call.callee_name in self._opaque else function  # both sides call the target's
        written = list[Attributes]()
        if declared := own.module.functions.get(call.callee_name or ""):
            written = [declared.attributes, declared.return_attributes, *(e.attributes for e in declared.parameters)]
        written = [a | b for a, b in zip_longest(known, written, fillvalue=Attributes())]
        around = {"nounwind": ""} if "nounwind" in self._source.function.attributes else {}
        yield site.attributes | around
        implied = defaultdict[int, Attributes](dict, enumerate(written if self._is_described(call) else ()))
        yield _beyond(site.return_attributes, implied[1], attributes.RESULT)
        for place, each in enumerate(_passed(call, known), 2):
            each = _beyond(each, implied[place], attributes.PARAMETER)
            yield value_attributes({name: value for name, value in each.items() if name != "nonnull"}, function)
        yield from (value_attributes(each, own) for each in written)

    def _form(self, program: Program, call: Instruction, known: list[Attributes]) -> object:
        site, marks = call.call, list(self._marks(program, call, known))
        assert site
        if row := allocator_of(program.owners[call], call):
            marks = [{k: v for k, v in each.items() if not _is_true_of(row, call, k, v)} for each in marks]
            for place in (1, len(call.operands) + 3):  # the result
                marks[place] = {name: each for name, each in marks[place].items() if name not in ("noalias", "noundef")}
        convention = headers.convention(site.convention)
        if (name := call.callee_name or "") in self._opaque:
            is_own = convention == headers.convention(program.function.module.functions[name].qualifiers)
            convention = "" if is_own else f"not {convention}"
        names = {name for each in marks for name in each if name[0] != '"'} - {"strictfp", "nobuiltin"}
        names -= {"uwtable"} if name in self._opaque else set()
        is_restricted = any(attributes.CALL_SITE[each] is Treatment.RESTRICTION for each in names)
        is_odd = site.tail == "musttail" or (names - {"sret", "byval"}) & attributes.NAME_A_TYPE
        if is_restricted or is_odd or is_convergent(program.function, call):
            raise UnsupportedError("a call with such attributes", call.span)
        types = call.type, *(each.type for each in call.operands)
        return name, row, types, marks, convention, site.variadic_signature, call.flags, site.tail == "notail"

    def _check_call(self, state: State, ours: Instruction, theirs: Instruction, arguments: Lanes) -> None:
        known = library_promises(self._source.owners[ours], ours) or []
        if self._form(self._source, ours, known) != self._form(self._target, theirs, known) or _promises(theirs):
            raise UnprovedError(_DIFFERENT)
        is_by_place = len(arguments) == len(theirs.operands)
        for before, after, lane in zip(_passed(ours, known), _passed(theirs, known), arguments, strict=False):
            if "nonnull" in after.keys() - before.keys():
                holds = Arithmetic(state.facts).is_not_null(lane) if is_by_place and type(lane) is Address else FALSE
                state.duties.append(Duty(TRUE, holds, "a pointer that is passed as `nonnull` may be null"))
            if "nonnull" in before.keys() - after.keys() and "noundef" not in before:
                raise UnprovedError(_DIFFERENT)
        for lane, writes in self.lent(theirs, arguments) if self._contracts.gains_memory_limits else ():
            self._contracts.check_attributes(lane.root, writes)
        declared = self._target.function.module.functions.get(theirs.callee_name or "")
        if theirs.callee_name is None:  # to call through a pointer is to read it, and keeps nothing of it
            assert isinstance(arguments[-1], Address)
            self._contracts.check_attributes(arguments[-1].root, writes=False)
            self._contracts.check_escapes(arguments[:-1])
        elif declared and is_by_place and fits_fixed_parameters(theirs, declared):
            self._pass_to(state, declared, theirs, arguments)
        else:
            self._contracts.check_escapes(arguments)

    def _pass_to(self, state: State, callee: Function, call: Instruction, arguments: Lanes) -> None:
        roots = [getattr(each, "root", None) for each in arguments]
        for place, (lane, parameter) in enumerate(zip_longest(arguments, callee.parameters)):
            is_returned = any("returned" in each for each in argument_attributes(callee.module, call, place))
            marks = parameter.attributes if parameter and not is_returned else {}
            self._contracts.check_escapes([lane], marks)
            # A callee that promises to initialize does so at least with undef, and reads poison until then.
            if isinstance(lane, Address) and roots.count(lane.root) == 1 and "byval" not in marks:
                for low, high in ranges(marks, "initializes"):
                    self._contracts.initialization.write(state, lane.root, lane.offset + low, high - low)
