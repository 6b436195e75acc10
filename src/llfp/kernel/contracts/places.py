"""Each access and call of one execution, with what its metadata promises, and what covers it in the source."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property

from llfp.ir.analysis.cfg import Loop, natural_loops
from llfp.ir.analysis.type_aliasing import errno_tags, read_tag, struct_fields
from llfp.ir.attachments import access_groups, listed_scopes, parallel_groups
from llfp.ir.catalogue import metadata
from llfp.ir.catalogue.atomics import excluded_spaces, is_atomic
from llfp.ir.model import Instruction, Module
from llfp.ir.nodes import node_contents, node_operands
from llfp.kernel.contracts.runs import Level, Runs, SideRun, callee_of, surely_implies
from llfp.semantics.state.blocks import difference
from llfp.semantics.state.records import Called
from llfp.semantics.state.values import Pointer
from llfp.semantics.state.world import ERRNO_BLOCK
from llfp.terms.bits import add, any_, eq, implies, offset_of, plus, ult
from llfp.terms.term import FALSE, TRUE, Term, constant

Fact = tuple[str, object]
"""A kind of metadata, and its contents."""

SCOPES = ("alias.scope", "noalias")
PARALLEL = "llvm.access.group"
PADDING: Fact = ("tbaa.struct", "padding")
_COPIES = ("llvm.memcpy.p", "llvm.memcpy.inline.", "llvm.memmove.p", "llvm.memset.p", "llvm.memset.inline.")
_OF_MEMORY = ("invariant.load", "noalias.addrspace", "tbaa", *SCOPES)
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
        return self.guard & other.guard & self.shares_bytes(other)

    def shares_bytes(self, other: "Place") -> Term:
        if self.call or other.call:
            return TRUE
        ahead = ult(difference(self.offset, other.offset), other.size)
        return eq(self.block, other.block) & (ahead | ult(difference(other.offset, self.offset), self.size))


def _is_held_to_spaces(level: Level) -> bool:
    """Whether running it checks all that its `!noalias.addrspace` says."""
    return is_atomic(level.instruction) and excluded_spaces(level.function.module, level.instruction)[1]


class Places:
    def __init__(self, run: SideRun, as_in_source: Callable[[Term], Term] = lambda block: block) -> None:
        self.run, self._as_in_source = run, as_in_source
        self._contents = cache(self._read)
        self._groups = cache(parallel_groups)
        self._unrolled: dict[tuple[int, Loop], int] = {}
        """The parallel loops that are not cut, in the order in which they are met."""

    def _read(self, module: Module, kind: str, node: str) -> object:
        """None if there is nothing to compare. A new object is equal to nothing on the other side."""
        if kind in metadata.UNCOMPARED:
            return object()
        if kind in SCOPES:  # a named scope may be used by code that is not seen
            scopes = listed_scopes(module, node)
            domains = {each.domain for each in scopes if each.is_named}
            return sorted(each for each in scopes if each.domain in domains) or None
        if kind == "callees":
            return frozenset(node_operands(module, node))
        return read_tag(module, node) if kind == "tbaa" else node_contents(module, node)

    def facts_of(self, level: Level, wanted: Callable[[str], bool]) -> list[Fact]:
        return [
            (kind, contents)
            for kind, node in level.instruction.metadata.items()
            if wanted(kind) and kind not in (PARALLEL, "tbaa.struct") and not metadata.INSTRUCTION.ignores(kind)
            if kind != "noalias.addrspace" or self.run.is_source or not _is_held_to_spaces(level)
            if (contents := self._contents(level.function.module, kind, node)) is not None
        ]

    def _iteration(self, level: Level, loop: Loop, step: int) -> object:
        """Which run of a loop a step is in, and which iteration, in terms that mean the same on both sides."""
        for number, (_, cut, marks) in enumerate(self.run.cuts):
            if cut.header is loop.header and marks[0] <= step < marks[-1]:
                return "cut", number, bisect_right(marks, step)
        if loop.parent or loop.children or natural_loops(level.function).irreducible:
            return object()  # the unrolled iterations of a nest are interleaved
        number = self._unrolled.setdefault((level.entry, loop), len(self._unrolled))
        return "unrolled", number, self.run.iteration(loop, step)[0]

    def _of_memory(self, stack: list[Level], step: int) -> list[Fact]:
        found, groups = list[Fact](), set[str]()
        for level in reversed(stack):
            module, attached = level.function.module, level.instruction.metadata
            is_call = level.instruction.call is not None
            found += self.facts_of(level, _OF_MEMORY.__contains__ if is_call else bool) if attached else ()
            if "tbaa.struct" in attached and is_call and not (level.instruction.callee_name or "").startswith(_COPIES):
                found.append(("tbaa.struct", object()))
            groups |= access_groups(module, level.instruction)
            for loop in self.run.loops_around(level) if groups else ():
                if groups & self._groups(module, loop, self.run.is_source):
                    found.append((PARALLEL, self._iteration(level, loop, step)))
        return found

    def _parts(self, whole: Place) -> Iterator[Place]:
        module, node = whole.stack[-1].function.module, whole.instruction.metadata["tbaa.struct"]
        fields = struct_fields(module, node, whole.size.value) if whole.size.value is not None else None
        if fields is None:
            whole.facts.append(("tbaa.struct", object()))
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
            place = Place(each.guard, stack, each.step, self._of_memory(stack, each.step), each.writes, *bytes_)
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
                yield Place(call.path, stack, step, facts + self._of_memory(stack, step), True, call=call)
            elif facts:
                yield Place(call.path, stack, step, facts, True, call=call, is_part=True)
            if call.is_known and not callee_of(call).startswith("llvm."):
                bytes_ = errno.block, errno.offset, constant(errno.offset.sort, 4)
                yield Place(call.path, stack, step, self._of_memory(stack, step) + of_errno, True, *bytes_)

    def markers(self) -> Iterator[Place]:
        """The lifetime markers, each as a write of its local. They are no accesses, and so are not among `all`."""
        for call in self.run.trace.calls:
            if callee_of(call).startswith("llvm.lifetime.") and isinstance(local := call.arguments[-1][0], Pointer):
                stack, block = self.run.stack_of(call), self._as_in_source(local.block)
                yield Place(call.path, stack, call.steps.stop, [], True, block)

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
