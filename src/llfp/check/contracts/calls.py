"""Comparing each call of the target with the call of the source that it stands for."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from llfp.check.contracts.handlers import handler_of
from llfp.check.contracts.headers import Difference, at_line, value_attributes
from llfp.check.contracts.runs import Claim, Run, Runs, callee_of, described
from llfp.ir.catalogue import attributes, headers
from llfp.ir.catalogue.treatment import Change, Table, Treatment
from llfp.ir.model import Attributes, Function, Instruction
from llfp.semantics.behaviours import ruled_out_at
from llfp.semantics.machine import Called
from llfp.semantics.values import Pointer
from llfp.terms.bits import any_, implies
from llfp.terms.term import FALSE, Term

_SITE = Table(abi="convention types", restriction="musttail notail")
_TRUE_OF_INTRINSICS = ("mustprogress", "nofree")
_TRUE_OF_LIBRARY = (*_TRUE_OF_INTRINSICS, "nocreateundeforpoison", '"vector-function-abi-variant"')
"""Of the functions that are modelled."""


class _Part(NamedTuple):
    """A call, its result or an argument."""

    place: str
    table: Table
    own: Mapping[str, object]
    declared: Mapping[str, object]


def is_plain_intrinsic(call: Called) -> bool:
    """Whether there is nothing in it to compare, as in most calls."""
    site = call.instruction.call
    assert site
    marks = [(attributes.CALL_SITE, site.attributes), (attributes.RESULT, site.return_attributes)]
    marks += [(attributes.PARAMETER, each) for each in site.argument_attributes if each]
    is_intrinsic = call.is_known and callee_of(call).startswith("llvm.")
    return is_intrinsic and all(table.ignores(name) for table, each in marks for name in each)


def _declared(call: Called) -> Function | None:
    """The callee as the caller's own module has it."""
    return call.function.module.functions.get(call.callee.name if call.callee else callee_of(call))


def _abi(part: Mapping[str, object], table: Table) -> dict[str, object]:
    return {name: value for name, value in part.items() if table[name] is Treatment.ABI}


class _Site:
    """One call instruction."""

    def __init__(self, run: Run, call: Called) -> None:
        assert call.instruction.call
        self.call, self.site, self.callee = call, call.instruction.call, _declared(call)
        self.is_intrinsic = callee_of(call).startswith("llvm.")
        self.is_unknown = run.is_unknown(call)

    @cached_property
    def parts(self) -> list[_Part]:
        site, callee, caller = self.site, self.callee, self.call.function
        shape: dict[str, object] = {
            "convention": headers.convention(site.convention),
            "types": (
                self.call.instruction.type,
                site.variadic_signature,
                *(a.type for a in self.call.instruction.operands),
            ),
        }
        own = {name: value for name, value in site.attributes.items() if name != "convergent" or not callee}
        found = [
            _Part("", _SITE, shape | dict.fromkeys({site.tail} - {"", "tail"}, ""), {}),
            _Part("", attributes.CALL_SITE, own, callee.attributes if callee else {}),
            _Part(
                "the result of ", attributes.RESULT, site.return_attributes, callee.return_attributes if callee else {}
            ),
        ]
        for place, marks in enumerate(site.argument_attributes):
            declared: Attributes = (
                callee.parameters[place].attributes if callee and place < len(callee.parameters) else {}
            )
            both = (value_attributes(each, caller) for each in (marks, declared))
            found.append(_Part(f"argument {place + 1} of ", attributes.PARAMETER, *both))
        return found

    @cached_property
    def has_other_convention(self) -> bool:
        """Whether the call is undefined for that reason. Which conventions a library accepts is decided with it."""
        if self.callee is None or self.call.is_known:
            return False
        return headers.convention(self.site.convention) != headers.convention(self.callee.qualifiers)

    @cached_property
    def faults(self) -> dict[str, object]:
        """What is wrong with the call in itself, which only the same fault in the source excuses."""
        found: dict[str, object] = {}
        if self.is_intrinsic:
            return found
        if self.has_other_convention:
            found["has another convention than its callee"] = self.site.convention
        if self.callee and self.callee.variadic != bool(self.site.variadic_signature):
            found["differs from its callee in whether it is variadic"] = ""
        for part in self.parts[2 : 3 + len(self.callee.parameters)] if self.callee else ():
            own, declared = _abi(part.own, part.table), _abi(part.declared, part.table)
            if ("slot-alignment" in own) != ("slot-alignment" in declared):
                own, declared = (each | {"slot-alignment": ""} for each in (own, declared))
            if self.call.is_known:  # LLVM puts the extension of a library call that it makes on the declaration only
                own = declared | own
            for change in part.table.changes(declared, own):
                found[f"differs from its callee in `{change.name}` on {part.place.removesuffix(' of ')}"] = change
        if "strictfp" in self.call.function.attributes and "strictfp" not in {
            **self.parts[1].own,
            **self.parts[1].declared,
        }:
            found["lacks `strictfp`, in a function that has it"] = ""
        return found

    def differences(self, source: "_Site | None") -> list[Difference]:
        """From a call of the source, or from none. Declarations are compared by themselves."""
        found = []
        is_opaque = bool(self.callee and self.callee.is_definition and source and not source.has_other_convention)
        for number, part in enumerate(self.parts):
            before = source.parts[number] if source and number < len(source.parts) else part._replace(own={})
            kept = {name for name in before.declared if part.table[name] is not Treatment.ABI}
            ours = {name: before.declared[name] for name in kept if name in part.own} | dict(before.own)
            theirs = {name: part.declared[name] for name in kept & part.declared.keys() if name in before.own}
            for change in part.table.changes(ours, theirs | dict(part.own)):
                if self._counts(change, source is not None, is_opaque):
                    found.append(Difference(change, part.place + described(self.call), self.call.instruction.span))
        return found

    def _counts(self, change: Change, is_matched: bool, is_opaque: bool) -> bool:
        if self.call.is_known and change.name in (_TRUE_OF_INTRINSICS if self.is_intrinsic else _TRUE_OF_LIBRARY):
            return False
        if change.treatment is Treatment.ABI:
            return is_matched and self.is_unknown and not (is_opaque and change.name == "convention")
        if change.treatment is Treatment.RESTRICTION:
            return self.is_unknown
        is_idle = change.name in ("elementtype", "immarg", "noext") and not (is_matched and self.is_unknown)
        return not is_idle


class Calls:
    def __init__(self, runs: Runs) -> None:
        self._runs = runs
        self._sites: dict[tuple[Run, Instruction, Function | None], _Site] = {}
        self._differences: dict[tuple[_Site | None, _Site], list[Difference]] = {}
        self._ours: dict[str, list[Called]] = defaultdict(list)
        for call in runs.source.machine.calls:
            self._ours[callee_of(call)].append(call)

    def _site(self, run: Run, call: Called) -> _Site:
        if (key := (run, call.instruction, call.callee)) not in self._sites:
            self._sites[key] = _Site(run, call)
        return self._sites[key]

    def _changes(self, ours: _Site | None, theirs: _Site) -> list[Difference]:
        if (ours, theirs) not in self._differences:
            self._differences[ours, theirs] = theirs.differences(ours)
        return self._differences[ours, theirs]

    def _objection(self, ours: Called | None, theirs: Called) -> str:
        """Why the target's call may not stand for this one of the source, or stand alone."""
        source, target = self._runs.source, self._runs.target
        before, after = ours and self._site(source, ours), self._site(target, theirs)
        place = f"{described(theirs)}{at_line(theirs.instruction.span)}"
        for difference in self._changes(before, after):
            return str(difference)
        for fault, detail in after.faults.items():
            if not (before and fault in before.faults and before.faults[fault] == detail):
                return f"in the target, {place} {fault}"
        if after.is_unknown and "unwinds" not in ruled_out_at(after.site, after.callee):
            handler, earlier = handler_of(target, theirs), ours and handler_of(source, ours)
            if handler and handler != earlier and (earlier or handler[1]):
                return f"{place} unwinds to a landing pad with other clauses, or another personality"
        return ""

    def claims(self) -> Iterator[Claim]:
        runs = self._runs
        for theirs in runs.target.machine.calls:
            alone = self._objection(None, theirs)
            if not (alone or runs.target.is_unknown(theirs)):
                continue
            matches = ((each, runs.stands_for(each, theirs)) for each in self._ours[callee_of(theirs)])
            judged = [(where, self._objection(each, theirs)) for each, where in matches if where is not FALSE]
            if reason := next((objection for _, objection in judged if objection), alone):
                is_needed = theirs.reach if alone else theirs.reach & any_(where for where, _ in judged)
                yield Claim(implies(is_needed, any_(where for where, objection in judged if not objection)), reason)

    def dead_reads(self) -> Iterator[Claim]:
        """What a callee that is run writes through a `dead_on_*` argument is poison afterwards, unseen by the model."""
        run = self._runs.target
        accesses = run.machine.memory.accesses
        for call in (each for each in run.machine.calls if each.steps and each.accesses):
            names = {"dead_on_return", "dead_on_unwind"} if handler_of(run, call) else {"dead_on_return"}
            arguments = zip(self._site(run, call).parts[3:], call.arguments, strict=False)
            marked = (lanes[0] for part, lanes in arguments if not names.isdisjoint({*part.own, *part.declared}))
            if blocks := {each.block for each in marked if isinstance(each, Pointer)}:
                written = [
                    accesses[n] for n in call.accesses if accesses[n].writes and accesses[n].pointer.block in blocks
                ]
                read = [
                    each for each in accesses[call.accesses.stop :] if not each.writes and each.pointer.block in blocks
                ]
                is_read = any_(a.guard & b.guard & a.overlaps(b) for a in read for b in written)
                yield Claim(~is_read, f"the target reads what {described(call)} has left dead")

    def broken_abi(self) -> Iterator[tuple[Term, str]]:
        """Where a call of the target is surely made in a way that its callee does not expect."""
        runs = self._runs
        for theirs in runs.target.machine.calls:
            after = self._site(runs.target, theirs)
            if after.has_other_convention:
                place = f"{described(theirs)}{at_line(theirs.instruction.span)}"
                yield theirs.reach, f"in the target, {place} has another convention than its callee"
            for ours in self._ours[callee_of(theirs)] if runs.target.position(theirs) is not None else ():
                for each in self._changes(self._site(runs.source, ours), after):
                    is_declared = any(each.change.name in part.declared for part in after.parts)
                    is_sure = each.change.name == "types" or (each.breaks_abi and not is_declared)
                    if is_sure and not (after.callee and after.callee.is_definition):
                        yield theirs.reach & runs.stands_for(ours, theirs), f"{each}, which changes its ABI"

    def undefined_in_source(self) -> Iterator[Called]:
        run = self._runs.source
        return (each for each in run.machine.calls if self._site(run, each).has_other_convention)
