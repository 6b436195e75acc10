"""What each atomic operation of a function stands for, once retry loops and fences are put together with it."""

from collections.abc import Container
from dataclasses import dataclass, field

from llfp.ir.address_spaces import has_segments
from llfp.ir.analysis.callgraph import reached_functions
from llfp.ir.analysis.cfg import natural_loops, predecessors
from llfp.ir.analysis.lowering import Lowering, lowerings
from llfp.ir.analysis.retries import RetryLoop, only_computes, retry_loops
from llfp.ir.analysis.uses import result_of
from llfp.ir.catalogue.atomics import ACQUIRE, RELEASE, SEQ_CST, Atomic, Form, Kind, Ordering, decode
from llfp.ir.layout import layout_of
from llfp.ir.model import Block, Function, Instruction, Local, Value

_FENCE_FIRST = ("powerpc", "ppc", "nvptx")
"""Where the `seq_cst` fence comes before an access. On RISC-V it does before a read, and after a store."""
_FENCE_LAST = ("armv", "armeb", "arm-", "thumb", "mips", "sparc", "riscv", "loongarch", "xtensa", "csky", "ve-")
"""Other processors have `seq_cst` instructions, with which a fence beside a weaker access is not in order."""


@dataclass
class AtomicPlan:
    operations: dict[Instruction, Atomic]
    loops: list[RetryLoop] = field(default_factory=list)
    early: set[Instruction] = field(default_factory=set)
    """The loads that find what the write of their retry loop will."""
    sure: set[Instruction] = field(default_factory=set)
    """The writes of the retry loops, which succeed."""
    back_edges: set[tuple[str, str]] = field(default_factory=set)
    """By the names of the blocks. The last attempt takes none."""
    fences: dict[Instruction, dict[str, Ordering]] = field(default_factory=dict)
    """For an access, the ordering of the fence "before" it and of that "after" it."""
    merged: set[Instruction] = field(default_factory=set)
    """Those fences."""
    operands: dict[Instruction, list[Value]] = field(default_factory=dict)
    """Those of a library call, with its address as it was before a cast to the generic space."""


def _add_loop(plan: AtomicPlan, function: Function, retry: RetryLoop) -> None:
    write = plan.operations[retry.write]
    for read in retry.reads:
        if read.call:  # Only an acquiring load with a releasing store is sequentially consistent.
            linked = plan.operations[read].ordering
            ordering = (write.ordering | linked) - ({SEQ_CST} - (write.ordering & linked))
            plan.operations[retry.write] = write._replace(ordering=ordering)
        else:
            align = read.align or layout_of(function.module).alignment(read.type)
            plan.operations[read] = Atomic(Kind.LOAD, Form.INSTRUCTION, frozenset(), read.type, write.size, align)
    plan.loops.append(retry)
    plan.early.update(retry.reads)
    plan.sure.add(retry.write)
    plan.back_edges |= retry.back_edges


class _Neighbours:
    """Finds the next instruction that does more than compute, along a path that nothing joins or leaves."""

    def __init__(self, function: Function, plan: AtomicPlan) -> None:
        self._plan, self._sources = plan, predecessors(function)
        self._named = {each.name: each for each in function.blocks}
        self._loops = {each.loop.header: each for each in plan.loops}

    def _is_passed(self, each: Instruction) -> bool:
        atomic = self._plan.operations.get(each)
        return each in self._plan.early or (atomic.kind is Kind.CLEAR if atomic else only_computes(each))

    def after(self, block: Block, place: int) -> Instruction | None:
        """A retry loop stands for its write."""
        for _ in self._named:
            if found := next((each for each in block.instructions[place:-1] if not self._is_passed(each)), None):
                return found
            if len(labels := block.instructions[-1].labels) != 1:
                return None
            source, block, place = block, self._named[labels[0]], 0
            retry = self._loops.get(block)
            if set(self._sources[block]).difference(retry.loop.blocks if retry else ()) != {source}:
                return None
            if retry:
                return retry.write
        return None

    def after_loop(self, retry: RetryLoop) -> Instruction | None:
        [way_out, *others] = retry.exits
        return None if others or set(self._sources[way_out]).difference(retry.loop.blocks) else self.after(way_out, 0)


def _with_fences(access: Atomic, fences: dict[str, Ordering], triple: str) -> Atomic:
    before, after = (fences.get(each, frozenset()) for each in ("before", "after"))
    comes_first = triple.startswith(_FENCE_FIRST) or (triple.startswith("riscv") and access.reads)
    is_in_order = triple.startswith("sparc") and access.reads  # only a store can be passed there
    total = before if comes_first else after if f"{triple}-".startswith(_FENCE_LAST) else frozenset()

    def raised(ordering: Ordering, writes: bool) -> Ordering:
        needed = {each for each, is_needed in ((RELEASE, writes), (ACQUIRE, access.reads)) if is_needed}
        more = ordering | (needed & ((before & {RELEASE}) | (after & {ACQUIRE})))
        is_total = needed <= more and (is_in_order or SEQ_CST in total)
        return ordering and (more | {SEQ_CST} if is_total else more)

    return access._replace(ordering=raised(access.ordering, access.writes), failure=raised(access.failure, False))


def _orders(fence: Instruction, access: Instruction) -> bool:
    """PowerPC's `cfence` only orders the load whose value it is given, and `!mmra` may relax a fence."""
    is_dependent = (fence.callee_name or "").startswith("llvm.ppc.cfence")
    is_relaxed = "mmra" in fence.metadata and "mmra" not in access.metadata
    return not is_relaxed and (not is_dependent or fence.operands == [result_of(access)])


def _merge_fences(plan: AtomicPlan, function: Function) -> None:
    neighbours, operations = _Neighbours(function, plan), plan.operations
    loops = {each.write: each for each in plan.loops}
    for block in function.blocks:
        for place, first in enumerate(block.instructions):
            if first not in operations or first in plan.early:
                continue
            second = neighbours.after(block, place + 1)
            if first in loops and not (second and second.opcode == "fence"):
                second = neighbours.after_loop(loops[first])
            if second is None or second not in operations or operations[first].scope != operations[second].scope:
                continue
            for access, fence, where in ((first, second, "after"), (second, first, "before")):
                if operations[access].size and operations[fence].kind is Kind.FENCE and _orders(fence, access):
                    beside = plan.fences.setdefault(access, {})
                    beside[where] = operations[fence].ordering.union(beside.get(where, ()))
                    plan.merged.add(fence)
    for access, fences in plan.fences.items():
        operations[access] = _with_fences(operations[access], fences, function.module.triple)


def _look_through_casts(plan: AtomicPlan, function: Function) -> None:
    casts = {each.name: each.operands[0] for each in function.instructions() if each.opcode == "addrspacecast"}
    for call, atomic in plan.operations.items():
        address = call.operands[atomic.pointer] if atomic.form in (Form.SIZED_CALL, Form.GENERIC_CALL) else None
        if isinstance(address, Local) and address.name in casts:
            plan.operands[call] = operands = list(call.operands)
            operands[atomic.pointer] = casts[address.name]


def atomic_plan(function: Function, lowered: Container[str]) -> AtomicPlan:
    decoded = ((each, decode(function, each)) for each in function.instructions())
    plan = AtomicPlan({each: it for each, it in decoded if it and (not each.call or Lowering.CALLS in lowered)})
    for retry in (
        retry_loops(function, plan.operations, Lowering.FENCES in lowered) if Lowering.RETRIES in lowered else ()
    ):
        _add_loop(plan, function, retry)
    if not has_segments(function.module.triple):
        _look_through_casts(plan, function)
    if Lowering.FENCES in lowered:
        _merge_fences(plan, function)
    return plan


def only_retries(source: Function, target: Function) -> bool:
    """Whether all the loops of the pair are retry loops, and so are run as straight code."""
    if Lowering.RETRIES not in (lowered := lowerings(source, target)):
        return False
    for function in (each for side in (source, target) for each in reached_functions(side)):
        retried = {block for each in atomic_plan(function, lowered).loops for block in each.loop.blocks}
        if any(each.header not in retried for each in natural_loops(function).loops):
            return False
    return True
