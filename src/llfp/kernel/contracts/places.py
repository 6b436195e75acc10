"""Each access and call of one execution, with what its metadata promises, and what covers it in the source."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property

from llfp.ir.analysis.cfg import Loop
from llfp.ir.analysis.type_aliasing import errno_tags, read_tag, struct_fields
from llfp.ir.attachments import access_groups, parallel_groups
from llfp.ir.catalogue import metadata
from llfp.ir.model import Instruction, Module
from llfp.ir.nodes import node_contents, node_operands
from llfp.kernel.contracts.runs import Level, Runs, SideRun, callee_of, surely_implies
from llfp.semantics.state.blocks import difference
from llfp.semantics.state.records import Called
from llfp.semantics.state.world import ERRNO_BLOCK
from llfp.terms.bits import add, any_, eq, implies, offset_of, plus, ult
from llfp.terms.term import FALSE, TRUE, Term, constant

Fact = tuple[str, object]
"""A kind of metadata, and its contents."""

SCOPES = ("alias.scope", "noalias")
PARALLEL = "llvm.access.group"
PADDING: Fact = ("tbaa.struct", "padding")
_OF_MEMORY = ("invariant.load", "noalias.addrspace", "tbaa")
"""On a call, these are about each access that it makes."""


@dataclass(eq=False)
class Place:
    """A range of bytes that is accessed, or else a call, which may access any."""

    guard: Term
    stack: list[Level]
    step: int
    facts: list[Fact]
    writes: bool
    block: Term = FALSE
    offset: Term = FALSE
    size: Term = FALSE
    call: Called | None = None
    is_part: bool = False
    """Whether it is a field or the padding of a copy, which is also a place as a whole."""

    @property
    def instruction(self) -> Instruction:
        return self.stack[-1].instruction

    def overlaps(self, other: "Place") -> Term:
        both = self.guard & other.guard
        if self.call or other.call:
            return both
        ahead = ult(difference(self.offset, other.offset), other.size)
        return both & eq(self.block, other.block) & (ahead | ult(difference(other.offset, self.offset), self.size))


class Places:
    def __init__(self, run: SideRun, as_in_source: Callable[[Term], Term] = lambda block: block) -> None:
        self.run, self._as_in_source = run, as_in_source
        self._contents = cache(self._read)
        self._groups = cache(self._parallel_groups)
        self._parallel_loops: dict[Loop, int] = {}
        """In the order in which they are met."""

    def _read(self, module: Module, kind: str, node: str) -> object:
        if kind == "callees":
            return frozenset(node_operands(module, node))
        return read_tag(module, node) if kind == "tbaa" else node_contents(module, node)

    def _parallel_groups(self, module: Module, loop: Loop) -> set[str]:
        """The source needs a group at every latch, while in the target one latch may be enough to promise it."""
        groups = [parallel_groups(module, each.instructions[-1]) for each in loop.latches]
        return set.intersection(*groups) if self.run.is_source else set.union(*groups)

    def facts_of(self, level: Level, wanted: Callable[[str], bool]) -> list[Fact]:
        return [
            (kind, self._contents(level.function.module, kind, node))
            for kind, node in level.instruction.metadata.items()
            if wanted(kind)
            and kind not in (*SCOPES, PARALLEL, "tbaa.struct")
            and not metadata.INSTRUCTION.ignores(kind)
        ]

    def _of_memory(self, stack: list[Level]) -> list[Fact]:
        found, groups = list[Fact](), set[str]()
        for level in reversed(stack):
            module, attached = level.function.module, level.instruction.metadata
            is_call = level.instruction.call is not None
            found += self.facts_of(level, _OF_MEMORY.__contains__ if is_call else bool) if attached else ()
            groups |= access_groups(module, level.instruction)
            for loop in self.run.loops_around(level) if groups else ():
                if groups & self._groups(module, loop):
                    found.append((PARALLEL, self._parallel_loops.setdefault(loop, len(self._parallel_loops))))
        return found

    def _parts(self, whole: Place) -> Iterator[Place]:
        module, node = whole.stack[-1].function.module, whole.instruction.metadata["tbaa.struct"]
        fields = struct_fields(module, node, whole.size.value) if whole.size.value is not None else None
        if fields is None:
            whole.facts.append(("tbaa.struct", node_contents(module, node)))
        for start, end, tag in fields or ():
            if tag or whole.instruction.call:
                facts = [("tbaa", self._contents(module, "tbaa", tag)) if tag else PADDING]
                size = constant(whole.size.sort, end - start)
                yield replace(whole, offset=plus(whole.offset, start), size=size, facts=facts, is_part=True)

    def _accesses(self) -> Iterator[Place]:
        for each in self.run.memory.accesses:
            if not (each.instruction and each.function):
                continue  # an access that an attribute implies
            stack = self.run.stack(each.instruction, each.function, each.step)
            bytes_ = self._as_in_source(each.pointer.block), each.pointer.offset, each.size
            place = Place(each.guard, stack, each.step, self._of_memory(stack), each.writes, *bytes_)
            if "tbaa.struct" in each.instruction.metadata:
                yield from self._parts(place)
            yield place

    def _calls(self) -> Iterator[Place]:
        run, errno = self.run, self.run.memory.pointer(ERRNO_BLOCK)
        module = run.trace.function.module
        # The types of `errno` are compared with the module, so the target's need no further cover.
        of_errno = [("tbaa", self._contents(module, "tbaa", each)) for each in errno_tags(module) if run.is_source]
        for call in run.trace.calls:
            stack, step = run.stack_of(call), call.steps.stop
            facts = self.facts_of(stack[-1], lambda kind: kind not in _OF_MEMORY)
            if run.is_unknown(call):
                yield Place(call.path, stack, step, facts + self._of_memory(stack), True, call=call)
            elif facts:
                yield Place(call.path, stack, step, facts, True, call=call, is_part=True)
            if call.is_known and not callee_of(call).startswith("llvm."):
                bytes_ = errno.block, errno.offset, constant(errno.offset.sort, 4)
                yield Place(call.path, stack, step, self._of_memory(stack) + of_errno, True, *bytes_)

    @cached_property
    def all(self) -> list[Place]:
        return [each for each in (*self._accesses(), *self._calls()) if each.call or each.size.value != 0]


class Cover:
    """Finds the places of the source that justify the metadata on one of the target."""

    def __init__(self, runs: Runs, source: Iterable[Place]) -> None:
        self._runs = runs
        self._accesses: list[Place] = []
        self._calls: dict[str, list[Place]] = defaultdict(list)
        self._by_block: dict[Term, list[Place]] = defaultdict(list)
        self._by_base: dict[tuple[Term, Term], list[Place]] = defaultdict(list)
        for each in source:
            if each.call:
                self._calls[callee_of(each.call)].append(each)
            else:
                self._accesses.append(each)
                self._by_block[each.block].append(each)
                self._by_base[each.block, _split(each)[0]].append(each)

    def _beside(self, place: Place) -> list[tuple[int, int, Place]]:
        """The places that overlap it at a constant distance, each with its start and end relative to it."""
        found, half = [], 1 << (place.offset.sort - 1)
        for each in self._by_base[place.block, _split(place)[0]]:
            if each.size is place.size and each.offset is place.offset:
                found.append((0, place.size.value or 1, each))
            elif each.size.value and place.size.value:
                start = (_split(each)[1] - _split(place)[1] + half) % (2 * half) - half
                if -each.size.value < start < place.size.value:
                    found.append((start, start + each.size.value, each))
        return sorted(found, key=lambda each: each[0])

    def candidates(self, place: Place) -> list[Place]:
        if place.call:
            return self._calls[callee_of(place.call)]
        return [each for *_, each in self._beside(place)] or self._by_block[place.block] or self._accesses

    def holds(self, place: Place, justifies: Callable[[Place], bool], plainly: bool = False) -> Term:
        """That wherever the place is reached, each of its bytes is accessed by one that justifies it.

        A load justifies no store. With `plainly`, the addresses must differ only by a constant."""
        if place.call:
            calls = (each.call for each in self.candidates(place) if each.call and justifies(each))
            return implies(place.guard, any_(self._runs.stands_for(each, place.call) for each in calls))

        def is_fit(each: Place) -> bool:
            return each.writes >= place.writes and justifies(each)

        beside, size, end = [each for each in self._beside(place) if is_fit(each[2])], place.size.value or 1, 0
        for start, stop, each in beside:
            if start <= end and surely_implies(place.guard, each.guard):
                end = max(end, stop)
        if end >= size:
            return TRUE
        whole = implies(place.guard, any_(each.guard for start, stop, each in beside if start <= 0 and stop >= size))
        if plainly or whole is TRUE:
            return whole
        distance = self._runs.sides.world.input("byte of a marked access", place.size.sort, "offset")
        byte = add(place.offset, distance)
        others = list(filter(is_fit, self._by_block[place.block])) or filter(is_fit, self._accesses)
        is_met = any_(
            each.guard & eq(each.block, place.block) & ult(difference(byte, each.offset), each.size) for each in others
        )
        return whole | implies(place.guard & ult(distance, place.size), is_met)


def _split(place: Place) -> tuple[Term, int]:
    """The offset as a term and a constant."""
    return offset_of(place.offset) if place.offset.value is None else (TRUE, place.offset.value)
