"""The locals that both sides keep in memory. Each of the target's is taken for one of the source's of the same size."""

from collections.abc import Iterator

from llfp.errors import UnsupportedError
from llfp.ir.analysis.reachability import reachable
from llfp.ir.analysis.uses import names_read
from llfp.ir.catalogue.intrinsics import intrinsic_name
from llfp.ir.layout import DataLayout
from llfp.ir.model import Block, Instruction, Local
from llfp.ir.types import PointerType
from llfp.kernel.simulation.lanes import Root
from llfp.kernel.simulation.program import Program
from llfp.solver.polynomials import ZERO, number

_PASS_ON = ("getelementptr", "phi", "select", "insertelement", "extractelement", "shufflevector", "bitcast", "freeze")


def is_lifetime_marker(instruction: Instruction) -> bool:
    return intrinsic_name(instruction.callee_name or "") in ("llvm.lifetime.start", "llvm.lifetime.end")


def _locals(program: Program, layout: DataLayout) -> Iterator[tuple[Instruction, tuple[object, ...]]]:
    """Each with what its counterpart must have too."""
    starts = (each for each in program.instructions() if (each.callee_name or "").startswith("llvm.lifetime.start"))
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
        alike = [each for each in waiting if each[1] == kind and each[0].align <= theirs.align > 0]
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


def after_escapes(program: Program) -> set[Block]:
    """The blocks that may run once a callee can know of a local."""
    users: dict[str, list[Instruction]] = {}
    for each in program.instructions():
        for name in names_read(each):
            users.setdefault(name, []).append(each)
    made = (each.name for each in program.instructions() if each.opcode == "alloca" and each.name)
    derived = reachable(made, lambda name: (e.name for e in users.get(name, ()) if e.opcode in _PASS_ON and e.name))

    def lets_escape(each: Instruction) -> bool:
        if each.opcode in (*_PASS_ON, "load", "icmp") or is_lifetime_marker(each):
            return False
        shown = each.operands[:1] if each.opcode == "store" else each.operands
        return any(isinstance(value, Local) and value.name in derived for value in shown)

    first = (block for block in program.blocks if any(map(lets_escape, block.instructions)))
    return set(reachable(first, program.successors))
