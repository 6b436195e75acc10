"""Straightening the paths that a front end leads through shared blocks. Each path runs what it ran before.

Clang leaves a scope through one block, which ends its locals and then switches on a variable to go on. With a copy of
that block for each way in, the variable is a constant there.
"""

from collections import Counter
from collections.abc import Callable, Mapping

from llfp.ir.analysis.cfg import predecessors, reverse_postorder
from llfp.ir.analysis.uses import names_read
from llfp.ir.model import Block, Function, Instruction, Local, Scalar, Value
from llfp.ir.transform.branches import fold_branches
from llfp.ir.transform.edit import copy_instruction
from llfp.ir.types import VOID

_MOST_COPIES = 300


def _ends_a_local(instruction: Instruction) -> bool:
    return instruction.opcode == "call" and (instruction.callee_name or "").startswith("llvm.lifetime.end")


def _has_phis(block: Block) -> bool:
    return block.instructions[0].opcode == "phi"


def _redirect(block: Block, old: str, new: str) -> None:
    last = block.instructions[-1]
    last.labels = tuple(new if each == old else each for each in last.labels)


def _dispatches(block: Block, named: Mapping[str, Block], uses: Counter[str], found: set[str]) -> bool:
    """Whether it only ends locals, and then switches on a load or goes to such a block. No value leaves it."""
    *body, last = (each for each in block.instructions if not _ends_a_local(each))
    if last.metadata.keys() - {"dbg"} or any(_has_phis(named[each]) for each in last.labels):
        return False
    if last.opcode == "br" and not (body or last.operands):
        return last.labels[0] in found
    is_load = [(each.opcode, uses[each.name or ""]) for each in body] == [("load", 1)] and not body[0].flags
    return is_load and last.opcode == "switch" and names_read(last) == [body[0].name]


def thread_jumps(function: Function, fresh: Callable[[str], str]) -> None:
    """Every block must be reachable."""
    order, named = reverse_postorder(function), {each.name: each for each in function.blocks}
    uses = Counter(name for each in function.instructions() for name in names_read(each))
    rank, sources, shared = {each: place for place, each in enumerate(order)}, predecessors(function), set[str]()
    plain = [each for each in order if all(rank[one] < rank[each] for one in sources[each])]  # no loop's header
    for block in reversed(plain):
        if _dispatches(block, named, uses, shared):
            shared.add(block.name)
    room = _MOST_COPIES
    for block in plain:
        first, last = block.instructions[0], block.instructions[-1]
        is_test = len(block.instructions) == 2 and first.opcode == "phi" and names_read(last) == [first.name]
        if is_test and last.opcode == "br" and uses[first.name or ""] == 1 and not last.metadata.keys() - {"dbg"}:
            for value, label in zip(first.operands, first.labels, strict=True):
                if "llvm.loop" in named[label].instructions[-1].metadata:
                    continue  # it might come to close another loop, and promise of that
                if type(value) is Scalar and not _has_phis(onward := named[last.labels[1 - value.bits]]):
                    _redirect(named[label], block.name, onward.name)
                    sources[onward].append(named[label])
        for source in list(dict.fromkeys(sources[block]))[1:] if block.name in shared else ():
            if (room := room - 1) < 0:
                break
            copy = Block(fresh(block.name), list(map(copy_instruction, block.instructions)))
            for load in (each for each in copy.instructions if each.name):
                load.name = fresh(load.name or "")
                copy.instructions[-1].operands[0] = Local(load.type, load.name)
            _redirect(source, block.name, copy.name)
            function.blocks.insert(function.blocks.index(block), copy)
            for label in last.labels:
                sources[named[label]].append(copy)
    fold_branches(function, {})


def _only_resumes(pad: Block, named: Mapping[str, Block]) -> bool:
    """Whether it is a cleanup that ends locals at most, and throws the same exception on."""
    fields: dict[str | None, tuple[int | None, ...]] = {}
    """The fields of the exception that each value is made of."""

    def of(value: Value) -> tuple[int | None, ...]:
        return fields.get(getattr(value, "name", ""), ())

    block, before, seen = pad, "", set[Block]()
    while block not in seen:
        seen.add(block)
        for each in block.instructions:
            if each.opcode == "landingpad" and not each.operands and len(getattr(each.type, "fields", ())) == 2:
                fields[each.name] = 0, 1
            elif each.opcode == "phi":
                fields[each.name] = of(each.operands[each.labels.index(before)]) if before else ()
            elif each.opcode == "extractvalue" and len(each.indices) == 1:
                fields[each.name] = of(each.operands[0])[each.indices[0] :][:1]
            elif each.opcode == "insertvalue" and each.indices in ((0,), (1,)) and len(of(each.operands[1])) == 1:
                parts = list(of(each.operands[0]) or (None, None))
                parts[each.indices[0]] = of(each.operands[1])[0]
                fields[each.name] = tuple(parts)
            elif each.opcode == "resume":
                return of(each.operands[0]) == (0, 1) and each.operands[0].type == _type_of(pad)
            elif each.opcode == "br" and not each.operands:
                block, before = named[each.labels[0]], block.name
            elif not _ends_a_local(each):
                return False
    return False


def _type_of(pad: Block) -> object:
    return next(each.type for each in pad.instructions if each.opcode == "landingpad")


def drop_idle_pads(function: Function, may_unwind: Callable[[Instruction], bool]) -> bool:
    """Make a `call` of each `invoke` that cannot unwind, or that would only be seen to. Whether there was one."""
    named, is_changed = {each.name: each for each in function.blocks}, False
    for body in (each.instructions for each in function.blocks if each.instructions[-1].opcode == "invoke"):
        invoke = body[-1]
        if not may_unwind(invoke) or _only_resumes(named[invoke.labels[1]], named):
            body.append(Instruction("br", VOID, [], labels=invoke.labels[:1]))
            invoke.opcode, invoke.labels, is_changed = "call", (), True
    if is_changed:
        fold_branches(function, {})
    return is_changed
