"""The locals that both sides keep in memory. Each of the target's is taken for one of the source's of the same size."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from llfp.errors import UnsupportedError
from llfp.ir.analysis.addresses import symbols_in
from llfp.ir.analysis.constants import has_undef
from llfp.ir.analysis.reachability import reachable
from llfp.ir.analysis.uses import names_read
from llfp.ir.catalogue.allocators import allocator_of
from llfp.ir.layout import DataLayout
from llfp.ir.model import Instruction, Local, Module, Value
from llfp.ir.types import FloatType, PointerType, Type, holds_pointer, scalar_of
from llfp.kernel.simulation.decoding import ACCESSES, WRITES, Decoded, is_lifetime_marker
from llfp.kernel.simulation.escapes import PASS_ON, users_in
from llfp.kernel.simulation.idioms import is_idiom
from llfp.kernel.simulation.inputs import is_constant
from llfp.kernel.simulation.lanes import Root
from llfp.kernel.simulation.lifetimes import lifetimes
from llfp.kernel.simulation.program import Program
from llfp.solver.polynomials import ZERO, number


class _Local(NamedTuple):
    alloca: Instruction
    kind: tuple[Type, int, bool]
    """What its counterpart must have too: the type, the size, and whether its lifetime is marked."""
    stem: str
    is_inlined: bool
    calls: frozenset[tuple[str | None, int]]
    """The callees that it is passed to, each with the place."""

    def likeness(self, other: "_Local") -> tuple[int, ...]:
        return self.stem == other.stem, self.is_inlined == other.is_inlined, -len(self.calls ^ other.calls)


def _locals(program: Program, layout: DataLayout) -> list[_Local]:
    """In the order of their first uses."""
    written = program.instructions() if program.is_source else program.function.instructions()  # in dead code too
    starts = (each for each in written if (each.callee_name or "").startswith("llvm.lifetime.start"))
    marked = {name for each in starts for name in names_read(each)}
    made = [(block, each) for block in program.blocks for each in block.instructions if each.opcode == "alloca"]
    users, found = users_in(program) if made else {}, list[_Local]()
    alive = lifetimes(program.blocks) if program.is_source and any(e in program.innermost for e, _ in made) else {}
    for block, each in made:
        name = each.name or ""
        # One object may stand for all those of a loop, if each is dead before the next is made.
        is_single = block not in program.innermost or each not in alive.get(name, [each])
        if not is_single or each.operands or each.flags or not each.element_type:
            raise UnsupportedError("this `alloca`", each.span)
        calls = (one for one in users.get(name, ()) if one.call and not is_lifetime_marker(one))
        places = ((e.callee_name, n) for e in calls for n, v in enumerate(e.operands) if v == Local(each.type, name))
        kind = each.type, layout.alloc_size(each.element_type), name in marked
        stem, is_inlined = re.split(r"[.']", name.split(" ")[-1])[0], bool(re.search(r"[ ']|\.i\d*$", name))
        found.append(_Local(each, kind, stem, is_inlined, frozenset(places)))
    order = {name: place for place, name in enumerate(users)}
    return sorted(found, key=lambda each: order.get(each.alloca.name or "", len(order)))


def _root(local: _Local, layout: DataLayout, name: str) -> Root:
    type_, size, _ = local.kind
    assert isinstance(type_, PointerType)
    if not 0 < size < 1 << layout.pointer_width(type_.address_space) - 2:
        raise UnsupportedError("an `alloca` of such a size", local.alloca.span)
    root = Root(layout, type_, name, max(local.alloca.align, 1))
    root.start, root.is_local, root.is_restricted = ZERO, True, True
    root.capacity = root.fixed_end = number(size)
    return root


def paired_locals(source: Program, target: Program, layout: DataLayout) -> dict[Instruction, Root]:
    """A stricter alignment is one of the ways to lay out the source's. The target could have any other too, unused."""
    waiting, roots = _locals(source, layout), dict[Instruction, Root]()
    for theirs in _locals(target, layout):
        alike = [each for each in waiting if each.kind == theirs.kind and 0 < each.alloca.align <= theirs.alloca.align]
        if not alike:
            raise UnsupportedError("an `alloca` that only the target has", theirs.alloca.span)
        waiting.remove(ours := max(alike, key=theirs.likeness))
        roots[ours.alloca] = roots[theirs.alloca] = _root(theirs, layout, f"local {len(roots)}")
    for ours in waiting:
        roots[ours.alloca] = _root(ours, layout, f"local {len(roots)}")
    return roots


def _leads_to_undef(module: Module, values: Iterable[Value]) -> bool:
    """Whether they name a constant that has some, perhaps by way of others."""

    def contents(name: str) -> Value | None:
        return module.globals[name].initializer if is_constant(module, name) else None

    names = reachable((name for each in values for name in symbols_in(each)), lambda name: symbols_in(contents(name)))
    return any(each and has_undef(each) for each in map(contents, names))


def may_hold_undef(program: Program) -> bool:
    """Whether it has memory that nothing has written at first."""
    calls = (each.instructions[0] for each in program.events)
    allocates = any(each.call and allocator_of(program.function, each) for each in calls)
    values = (value for each in program.instructions() for value in each.operands if not isinstance(value, Local))
    has_locals = any(each.opcode == "alloca" for each in program.instructions())
    return allocates or has_locals or _leads_to_undef(program.function.module, values)


def computes_with_undef(source: Program, target: Program, decoded: Mapping[Instruction, Decoded]) -> bool:
    """Whether what may be read from such memory goes anywhere but into moves, accesses and lemmas.

    A polynomial is one value at all its uses, and is defined if it is not poison. Neither is true of undef."""
    users, made = users_in(target), target.definitions

    def is_plain(pointer: Value) -> bool:
        """Based on parameters and variables alone."""
        below = reachable([pointer], lambda e: made[e.name].operands if type(e) is Local and e.name in made else ())
        steps = (made[e.name] for e in below if type(e) is Local and e.name in made and holds_pointer(e.type))
        return all(each.opcode in PASS_ON for each in steps) and not _leads_to_undef(target.function.module, below)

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
