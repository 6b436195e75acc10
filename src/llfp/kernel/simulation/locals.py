"""The locals that both sides keep in memory. Each of the target's is taken for one of the source's of the same size."""

from collections.abc import Iterable, Iterator, Mapping

from llfp.errors import UnsupportedError
from llfp.ir.analysis.reachability import reachable
from llfp.ir.analysis.uses import names_read
from llfp.ir.catalogue.allocators import allocator_of
from llfp.ir.layout import DataLayout
from llfp.ir.model import Block, Instruction, Local, Value
from llfp.ir.types import FloatType, PointerType, holds_pointer, scalar_of
from llfp.kernel.simulation.decoding import ACCESSES, WRITES, Decoded, is_lifetime_marker
from llfp.kernel.simulation.idioms import is_idiom
from llfp.kernel.simulation.lanes import Root
from llfp.kernel.simulation.program import Program
from llfp.solver.polynomials import ZERO, number

_PASS_ON = ("getelementptr", "phi", "select", "insertelement", "extractelement", "shufflevector", "bitcast", "freeze")


def _locals(program: Program, layout: DataLayout) -> Iterator[tuple[Instruction, tuple[object, ...]]]:
    """Each with what its counterpart must have too."""
    written = program.instructions() if program.is_source else program.function.instructions()  # in dead code too
    starts = (each for each in written if (each.callee_name or "").startswith("llvm.lifetime.start"))
    marked = {name for each in starts for name in names_read(each)}
    for block in program.blocks:
        for each in (each for each in block.instructions if each.opcode == "alloca"):
            if block in program.innermost or each.operands or each.flags or not each.element_type:
                raise UnsupportedError("this `alloca`", each.span)
            yield each, (each.type, layout.alloc_size(each.element_type), each.name in marked)


def paired_locals(source: Program, target: Program, layout: DataLayout) -> dict[Instruction, Root]:
    """A stricter alignment is one of the ways to lay out the source's."""
    waiting, roots = list(_locals(source, layout)), dict[Instruction, Root]()
    for theirs, kind in _locals(target, layout):
        alike = [each for each in waiting if each[1] == kind and 0 < each[0].align <= theirs.align]
        type_, size, _ = kind
        assert isinstance(type_, PointerType) and isinstance(size, int)
        if not (alike and 0 < size < 1 << layout.pointer_width(type_.address_space) - 2):
            raise UnsupportedError("an `alloca` that only the target has", theirs.span)
        stem = (theirs.name or "").split(".")[0]
        waiting.remove(ours := max(alike, key=lambda each: (each[0].name or "").split()[-1].split(".")[0] == stem))
        roots[ours[0]] = roots[theirs] = root = Root(layout, type_, f"local {len(roots)}", theirs.align)
        root.start, root.is_local, root.is_restricted = ZERO, True, True
        root.capacity = root.fixed_end = number(size)
    if waiting:
        raise UnsupportedError("an `alloca` that only the source has", waiting[0][0].span)
    return roots


def may_hold_undef(program: Program) -> bool:
    """Whether it has memory that nothing has written at first."""
    calls = (each.instructions[0] for each in program.events)
    allocates = any(each.call and allocator_of(program.function, each) for each in calls)
    return allocates or any(each.opcode == "alloca" for each in program.instructions())


def computes_with_undef(source: Program, target: Program, decoded: Mapping[Instruction, Decoded]) -> bool:
    """Whether what may be read from such memory goes anywhere but into moves, accesses and lemmas.

    A polynomial is one value at all its uses, and is defined if it is not poison. Neither is true of undef."""
    users, made = _users(target), target.definitions

    def is_plain(pointer: Value) -> bool:
        """Based on parameters and variables alone."""
        below = reachable([pointer], lambda e: made[e.name].operands if type(e) is Local and e.name in made else ())
        steps = (made[e.name] for e in below if type(e) is Local and e.name in made and holds_pointer(e.type))
        return all(each.opcode in _PASS_ON for each in steps)

    def flow(first: Iterable[Instruction]) -> list[tuple[Instruction, Instruction]]:
        tainted = reachable(first, lambda each: users.get(each.name or "", ()))
        return [(each, user) for each in tainted for user in users.get(each.name or "", ())]

    accesses = {each: op.name for each, op in decoded.items() if op.name in ACCESSES}
    events = {each.instructions[0] for each in target.events}
    loads = [each for each in (*accesses, *events) if each.name and (each in accesses or not each.call)]
    uses = flow(each for each in loads if not is_plain(each.operands[0]))
    if any(accesses.get(user) in WRITES for _, user in uses) or any(map(is_idiom, events)):
        uses = flow(loads)
    freezes = any(each.opcode == "freeze" for each in source.instructions())
    for value, user in uses:
        op, lane = decoded.get(user), scalar_of(value.type)
        is_promised = user.opcode == "ret" and "noundef" in target.function.return_attributes
        if freezes or is_promised or (op and op.defined):
            return True
        moves = not op or op.name in ("phi", "load", "store", "ret") or op.picks is not None
        if not (
            moves or isinstance(lane, FloatType) or (isinstance(lane, PointerType) and user.opcode == "getelementptr")
        ):
            return True
    return any(decoded[each].defined for each in loads if each in decoded and not is_plain(each.operands[0]))


def _users(program: Program) -> dict[str, list[Instruction]]:
    users: dict[str, list[Instruction]] = {}
    for each in program.instructions():
        for name in names_read(each):
            users.setdefault(name, []).append(each)
    return users


def is_tail_access(each: Instruction) -> bool:
    """Whether it is a tail call that takes a pointer, or an access that stands for part of one."""
    is_tail = (each.call.tail if each.call else each.detail) in ("tail", "musttail")
    return is_tail and any(holds_pointer(value.type) for value in each.operands) and not is_lifetime_marker(each)


def after_escapes(program: Program) -> set[Block]:
    """The blocks that may run once a callee can know of a local."""
    users = _users(program)
    made = (each.name for each in program.instructions() if each.opcode == "alloca" and each.name)
    derived = reachable(made, lambda name: (e.name for e in users.get(name, ()) if e.opcode in _PASS_ON and e.name))

    def lets_escape(each: Instruction) -> bool:
        shown = each.operands
        if not is_tail_access(each):
            if each.opcode in (*_PASS_ON, "load", "icmp") or is_lifetime_marker(each):
                return False
            shown = shown[:1] if each.opcode == "store" else shown
        return any(isinstance(value, Local) and value.name in derived for value in shown)

    first = (block for block in program.blocks if any(map(lets_escape, block.instructions)))
    return set(reachable(first, program.successors))
