"""Comparing each call of the target with the call of the source that it stands for."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from typing import NamedTuple

from llfp.ir.analysis.uses import used_names
from llfp.ir.catalogue import attributes, headers
from llfp.ir.catalogue.allocators import allocator_of
from llfp.ir.catalogue.effects import ACCESSES, Effect, ruled_out_at
from llfp.ir.catalogue.treatment import Change, Table, Treatment
from llfp.ir.catalogue.vector_libraries import VARIANTS
from llfp.ir.model import Function, Instruction
from llfp.ir.types import PointerType
from llfp.kernel.contracts.handlers import Handler, handler_of
from llfp.kernel.contracts.headers import Difference, at_line, value_attributes, vector_passing
from llfp.kernel.contracts.heap import is_true_of_call
from llfp.kernel.contracts.runs import Requirement, Runs, SideRun, callee_of, described, surely_implies
from llfp.kernel.contracts.variants import are_true_offers
from llfp.semantics.state.blocks import is_local, locals_in, same_block
from llfp.semantics.state.records import Called
from llfp.semantics.state.values import Lane, Pointer
from llfp.terms.bits import all_, any_, implies
from llfp.terms.term import FALSE, TRUE, Term

_SITE = Table(abi="convention types", restriction="musttail notail")
_OTHER_ABI = "differs from its callee in"
_ONLY_BETWEEN_CALLS = ("elementtype", "immarg", "noext", "vector registers")
_TRUE_OF_INTRINSICS = ("mustprogress", "nofree")
_TRUE_OF_LIBRARY = (*_TRUE_OF_INTRINSICS, "nocreateundeforpoison", '"scalable-values"')
"""Promises that hold of every modelled function, and so may be gained."""
_DEAD = {"dead_on_return", "dead_on_unwind"}
_TESTED = {
    *_DEAD, "vscale_range", '"no-trapping-math"',
    *(name for name, each in attributes.FUNCTION.rows.items() if each is Treatment.MODELLED),
}  # fmt: skip
"""The promises of a definition that its run is held to, or that no run can break."""


class _Part(NamedTuple):
    """A call, its result or an argument."""

    place: str
    table: Table
    own: Mapping[str, object]
    declared: Mapping[str, object]


def is_plain_intrinsic(call: Called) -> bool:
    """Whether it calls a modelled intrinsic with no attribute to compare, as most calls do."""
    site = call.instruction.call
    assert site
    marks = [(attributes.CALL_SITE, site.attributes), (attributes.RESULT, site.return_attributes)]
    marks += [(attributes.PARAMETER, each) for each in site.argument_attributes if each]
    is_intrinsic = call.is_known and callee_of(call).startswith("llvm.")
    return is_intrinsic and all(table.ignores(name) for table, each in marks for name in each)


def _declared(call: Called) -> Function | None:
    """The callee as the caller's own module has it."""
    return call.function.module.functions.get(callee_of(call))


def _abi(part: Mapping[str, object], table: Table) -> dict[str, object]:
    return {name: value for name, value in part.items() if table[name] is Treatment.ABI}


class _Site:
    """One call instruction."""

    def __init__(self, run: SideRun, call: Called) -> None:
        assert call.instruction.call
        self.call, self.site, self.callee = call, call.instruction.call, _declared(call)
        self.is_intrinsic = callee_of(call).startswith("llvm.")
        self.is_unknown = run.is_unknown(call)
        self.may_throw = self.is_unknown or bool((row := allocator_of(call.function, call.instruction)) and row.throws)
        is_guaranteed = self.site.tail == "tail" and self.site.convention in ("tailcc", "swifttailcc")
        self.must_be_last = self.site.tail == "musttail" or is_guaranteed

    def __str__(self) -> str:
        return f"{described(self.call)}{at_line(self.call.instruction.span)}"

    def _passing(self, function: Function) -> object:
        instruction = self.call.instruction
        return vector_passing(function, [instruction.type, *(each.type for each in instruction.operands)])

    @cached_property
    def parts(self) -> list[_Part]:
        site, callee, caller, instruction = self.site, self.callee, self.call.function, self.call.instruction
        types = instruction.type, site.variadic_signature, *(each.type for each in instruction.operands)
        shape: dict[str, object] = {"convention": headers.convention(site.convention), "types": types}
        if self.is_unknown:
            shape["vector registers"] = self._passing(caller)
        if self.must_be_last:
            shape["musttail"] = ""
        own = {name: value for name, value in site.attributes.items() if name != "convergent" or not callee}
        if caller.attributes.keys() & {'"no-builtins"', f'"no-builtin-{callee_of(self.call)}"'}:
            own["nobuiltin"] = ""
        results = site.return_attributes, callee.return_attributes if callee else {}
        found = [
            _Part("", _SITE, shape | dict.fromkeys({site.tail} - {"", "tail"}, ""), {}),
            _Part("", attributes.CALL_SITE, own, callee.attributes if callee else {}),
            _Part("the result of ", attributes.RESULT, *(value_attributes(each, caller) for each in results)),
        ]
        for place, marks in enumerate(site.argument_attributes):
            declared = callee.parameters[place].attributes if callee and place < len(callee.parameters) else {}
            both = (value_attributes(each, caller) for each in (marks, declared))
            found.append(_Part(f"argument {place + 1} of ", attributes.PARAMETER, *both))
        return found

    @cached_property
    def has_other_convention(self) -> bool:
        """Whether it differs from its callee's, which is undefined. Recognition checks that of a library call."""
        if self.callee is None or self.call.is_known:
            return False
        return headers.convention(self.site.convention) != headers.convention(self.callee.qualifiers)

    @cached_property
    def faults(self) -> dict[str, object]:
        """Mismatches with its callee or its caller. The target may have one only where the source has the same."""
        found: dict[str, object] = {}
        if self.is_intrinsic:
            return found
        if self.has_other_convention:
            found["has another convention than its callee"] = self.site.convention
        if self.callee and self.callee.variadic != bool(self.site.variadic_signature):
            found[f"{_OTHER_ABI} whether it is variadic"] = ""
        is_defined = self.callee and self.callee.is_definition
        if self.callee and is_defined and self._passing(self.callee) != self._passing(self.call.function):
            found["may pass a vector in other registers than its callee expects"] = ""
        for part in self.parts[2 : 3 + len(self.callee.parameters)] if self.callee else ():
            own, declared = _abi(part.own, part.table), _abi(part.declared, part.table)
            if ("slot-alignment" in own) != ("slot-alignment" in declared):
                own, declared = (each | {"slot-alignment": ""} for each in (own, declared))
            if self.call.is_known:  # LLVM puts the extension of a library call that it makes on the declaration only
                own = declared | own
            for change in part.table.changes(declared, own):
                found[f"{_OTHER_ABI} `{change.name}` on {part.place.removesuffix(' of ')}"] = change
        is_strict = "strictfp" in self.parts[1].own or "strictfp" in self.parts[1].declared
        if "strictfp" in self.call.function.attributes and not is_strict:
            found["lacks `strictfp`, in a function that has it"] = ""
        return found

    @property
    def may_be_undefined(self) -> bool:
        return self.has_other_convention or any(each.startswith(_OTHER_ABI) for each in self.faults)

    def differences(self, source: "_Site | None") -> list[Difference]:
        """From a call of the source, or from a bare call if there is none. Declarations are compared elsewhere."""
        found = []
        is_opaque = bool(self.callee and self.callee.is_definition and source and not source.has_other_convention)
        for number, part in enumerate(self.parts):
            before = source.parts[number] if source and number < len(source.parts) else part._replace(own={})
            # An attribute may move between a call and its callee, unless it is of the ABI.
            kept = {name for name in before.declared if part.table[name] is not Treatment.ABI}
            ours = {name: before.declared[name] for name in kept if name in part.own} | dict(before.own)
            theirs = {name: part.declared[name] for name in kept & part.declared.keys() if name in before.own}
            for change in part.table.changes(ours, theirs | dict(part.own)):
                if self._counts(change, source is not None, is_opaque):
                    found.append(Difference(change, part.place + described(self.call), self.call.instruction.span))
        return found

    def _counts(self, change: Change, is_matched: bool, is_opaque: bool) -> bool:
        if self.call.is_known and is_true_of_call(change, self.call.function, self.call.instruction):
            return False
        if self.call.is_known and change.name in (_TRUE_OF_INTRINSICS if self.is_intrinsic else _TRUE_OF_LIBRARY):
            return False
        if change.name == VARIANTS and change.after:
            return not are_true_offers(self.call.function, self.call.instruction, change.before)
        if change.treatment is Treatment.ABI:
            return is_matched and self.is_unknown and not (is_opaque and change.name == "convention")
        if change.treatment is Treatment.RESTRICTION:
            return self.is_unknown or (change.name == "musttail" and not self.is_intrinsic)
        return change.name not in _ONLY_BETWEEN_CALLS or (is_matched and self.is_unknown)


class _Execution(NamedTuple):
    """One execution of a call, without its arguments."""

    site: _Site
    handler: Handler | None

    @property
    def kind(self) -> object:
        """All that matters of it as a call of the source, so that many alike are compared once."""
        site = self.site
        return (
            repr([(each.own, each.declared) for each in site.parts]),
            repr(site.faults),
            site.must_be_last,
            self.handler,
        )


def _objection(ours: _Execution | None, theirs: _Execution) -> str:
    """Why the target's call may not replace this call of the source or, without one, be new."""
    (before, earlier), (after, handler) = ours or (None, None), theirs
    for difference in after.differences(before):
        return str(difference)
    for fault, detail in after.faults.items():
        if not (before and (fault, detail) in before.faults.items()):
            return f"in the target, {after} {fault}"
    if handler and handler != earlier and (earlier or handler[1]):
        return f"{after} unwinds to a landing pad with other clauses, or another personality"
    return ""


def _unused_parameters(function: Function) -> list[int]:
    used = used_names(function)
    return [place for place, each in enumerate(function.parameters) if each.name not in used]


def _is_local(lane: Lane) -> bool:
    return isinstance(lane, Pointer) and bool(locals_in(lane.block))


def _excluded_accesses(call: Called) -> frozenset[str]:
    assert call.instruction.call
    return ruled_out_at(call.instruction.call, call.callee) & ACCESSES


class Calls:
    def __init__(self, runs: Runs) -> None:
        self._runs = runs
        self._sites: dict[tuple[SideRun, Instruction, Function | None], _Site] = {}
        self._ours: dict[str, list[Called]] = defaultdict(list)
        for call in runs.source.trace.calls:
            self._ours[callee_of(call)].append(call)

    def _site(self, run: SideRun, call: Called) -> _Site:
        if (key := (run, call.instruction, call.callee)) not in self._sites:
            self._sites[key] = _Site(run, call)
        return self._sites[key]

    def _made(self, run: SideRun, call: Called) -> _Execution:
        site = self._site(run, call)
        may_unwind = site.may_throw and Effect.UNWINDS not in ruled_out_at(site.site, site.callee)
        return _Execution(site, handler_of(run, call) if may_unwind else None)

    def claims(self) -> Iterator[Requirement]:
        runs, objection = self._runs, cache(_objection)
        made = {name: [self._made(runs.source, each) for each in calls] for name, calls in self._ours.items()}
        kinds = {name: {each.kind: each for each in calls}.values() for name, calls in made.items()}
        for theirs in runs.target.trace.calls:
            name, after = callee_of(theirs), self._made(runs.target, theirs)
            alone = objection(None, after)
            is_compared = after.site.may_throw or any(each.site.must_be_last for each in kinds.get(name, ()))
            if not (alone or (is_compared and any(objection(each, after) for each in kinds.get(name, ())))):
                continue
            judged = [
                (where, objection(before, after))
                for ours, before in zip(self._ours[name], made.get(name, ()), strict=True)
                if (where := runs.stands_for(ours, theirs)) is not FALSE
            ]
            if reason := next((each for _, each in judged if each), alone):
                is_needed = theirs.path if alone else theirs.path & any_(where for where, _ in judged)
                yield Requirement(implies(is_needed, any_(where for where, each in judged if not each)), reason)

    def other_definitions(self) -> Iterator[Requirement]:
        """The linker may pick another copy of an ODR callee, which still uses the arguments that this copy ignores."""
        runs, unused = self._runs, cache(_unused_parameters)
        for theirs in runs.target.trace.calls:
            if not (theirs.steps and theirs.callee) or theirs.callee.linkage in headers.EXACT_LINKAGES:
                continue
            places = [n for n in unused(theirs.callee) if not any(map(_is_local, theirs.arguments[n]))]
            alike = (
                (TRUE if surely_implies(theirs.path, ours.path) else ours.path)
                & all_(runs.are_alike(ours.arguments[n], theirs.arguments[n]) for n in places)
                for ours in self._ours[callee_of(theirs)]
                if len(ours.arguments) == len(theirs.arguments)
                and _excluded_accesses(theirs) <= _excluded_accesses(ours)
            )
            reason = f"{self._site(runs.target, theirs)} relies on its body, which the linker may take from elsewhere"
            yield Requirement(implies(theirs.path, any_(alike)), reason)

    def repeated_pointers(self) -> Iterator[Requirement]:
        """The model takes a pointer from a call that writes nothing for a function of its arguments, which is open."""
        source, target, names = self._runs.source, self._runs.target, cache(used_names)

        def used(run: SideRun) -> dict[str, list[Called]]:
            found: dict[str, list[Called]] = defaultdict(list)
            for call in run.trace.calls:
                is_pure = run.is_unknown(call) and run.position(call) is None
                if is_pure and isinstance(call.instruction.type, PointerType):
                    found[callee_of(call)] += [call] * (call.instruction.name in names(call.function))
            return found

        before = used(source)
        for name, theirs in used(target).items():
            ours = before[name]
            depth = max((source.depth(source.stack_of(each)) for each in ours), default=None)
            for number, call in enumerate(theirs):
                reason = f"the target repeats {described(call)}, which may give another pointer each time"
                if depth is not None and target.depth(target.stack_of(call)) > depth:
                    yield Requirement(~call.path, reason)
                for other in theirs[:number] if len(theirs) > len(ours) else ():
                    yield Requirement(~(call.path & other.path), reason)

    def dead_memory(self) -> Iterator[Requirement]:
        """What a callee writes through a `dead_on_*` argument is poison afterwards, which is not modelled."""
        run = self._runs.target
        for call in run.trace.calls:
            for place, (marks, lanes) in enumerate(zip(self._marks(run, call), call.arguments, strict=False)):
                if marks & _DEAD and isinstance(pointer := lanes[0], Pointer):
                    reason = f"the target may use what {described(call)} has left dead"
                    yield Requirement(~self._shows_dead(call, place, marks, pointer), reason)

    def _marks(self, run: SideRun, call: Called) -> list[set[str]]:
        return [{*each.own, *each.declared} for each in self._site(run, call).parts[3:]]

    def _shows_dead(self, call: Called, place: int, marks: set[str], pointer: Pointer) -> Term:
        run, memory = self._runs.target, self._runs.target.memory
        if call.is_known:
            return call.path
        if not call.steps:  # it writes what it does in the source, unless `writable` is new
            ours = (self._marks(self._runs.source, each)[place:][:1] for each in self._ours[callee_of(call)])
            return call.path if any("writable" in marks.difference(*each) for each in ours) else FALSE
        goes_on = "dead_on_return" in marks or bool(handler_of(run, call))
        if not goes_on:
            assert call.instruction.call
            is_dead = (memory.is_based_on(pointer, each) for each in memory.outermost.parameters_with(*_DEAD))
            may_unwind = Effect.UNWINDS not in ruled_out_at(call.instruction.call, call.callee)
            if not (may_unwind and call.events) or any_(is_dead) is TRUE or is_local(pointer.block) is TRUE:
                return FALSE
        during = [memory.accesses[each] for each in call.accesses]
        during += (each for each, _ in memory.stored_back if "writable" in marks)
        written = [e for e in during if e.writes and same_block(e.pointer.block, pointer.block) is not FALSE]
        if not locals_in(pointer.block) or pointer.block.value in {None, *memory.shared_numbers}:
            return any_(each.guard for each in written)
        read = (each for each in memory.accesses[call.accesses.stop :] if not each.writes)
        return any_(a.guard & b.guard & a.overlaps(b) for a in read for b in written)

    def untested_callees(self) -> Iterator[Requirement]:
        """A body is not held to the promises that the model does not run, so only the source can vouch for a call."""
        runs = self._runs
        for theirs in (each for each in runs.target.trace.calls if each.steps):
            marks = ((part.table, name) for part in self._site(runs.target, theirs).parts[1:] for name in part.declared)
            if untested := [name for table, name in marks if table[name] is Treatment.PROMISE and name not in _TESTED]:
                alike = (
                    ours.path & all_(map(runs.are_alike, ours.arguments, theirs.arguments))
                    for ours in self._ours[callee_of(theirs)]
                    if len(ours.arguments) == len(theirs.arguments)
                )
                reason = f"the target makes {described(theirs)} anew, and its `{untested[0]}` may not hold there"
                yield Requirement(implies(theirs.path, any_(alike)), reason)

    def broken_abi(self) -> Iterator[tuple[Term, str]]:
        """Where a call of the target is surely made in a way that its callee does not expect."""
        runs, differences = self._runs, cache(_Site.differences)
        for theirs in runs.target.trace.calls:
            after = self._site(runs.target, theirs)
            if after.has_other_convention:
                yield theirs.path, f"in the target, {after} has another convention than its callee"
            for ours in self._ours[callee_of(theirs)] if runs.target.position(theirs) is not None else ():
                for each in differences(after, self._site(runs.source, ours)):
                    is_declared = any(each.change.name in part.declared for part in after.parts)
                    is_sure = each.change.name == "types" or (each.breaks_abi and not is_declared)
                    if is_sure and not (after.callee and after.callee.is_definition):
                        yield theirs.path & runs.stands_for(ours, theirs), f"{each}, which changes its ABI"

    def undefined_in_source(self) -> Iterator[Called]:
        run = self._runs.source
        return (each for each in run.trace.calls if self._site(run, each).may_be_undefined)
