"""Where the rest of the program may know of a local. What is passed `byval` to the function counts as one."""

from collections.abc import Callable

from llfp.ir.analysis.calls import argument_attributes, result_attributes
from llfp.ir.analysis.reachability import reachable
from llfp.ir.analysis.uses import names_read
from llfp.ir.attributes import PROVENANCE, may_capture
from llfp.ir.model import Attributes, Block, Instruction, Keyword, Local, Scalar, Value
from llfp.ir.types import holds_pointer
from llfp.kernel.simulation.decoding import is_lifetime_marker
from llfp.kernel.simulation.idioms import ALIGNED, APART, is_idiom
from llfp.kernel.simulation.program import REQUIRE, Program

PASS_ON = ("getelementptr", "phi", "select", "insertelement", "extractelement", "shufflevector", "bitcast", "freeze")
_KEEP_NOTHING = (*PASS_ON, "load", "icmp", REQUIRE, APART, ALIGNED)
Marks = Callable[[Instruction, int], list[Attributes]]
"""What is promised of an argument of a call."""


def users_in(program: Program) -> dict[str, list[Instruction]]:
    users: dict[str, list[Instruction]] = {}
    for each in program.instructions():
        for name in names_read(each):
            users.setdefault(name, []).append(each)
    return users


def is_tail_access(each: Instruction) -> bool:
    """Whether it is a tail call that takes a pointer, or an access that stands for part of one."""
    is_tail = (each.call.tail if each.call else each.detail) in ("tail", "musttail")
    return is_tail and any(holds_pointer(value.type) for value in each.operands) and not is_lifetime_marker(each)


def _may_keep(marks: list[Attributes]) -> bool:
    return any("returned" in each for each in marks) or all(
        "byval" not in each and (may_capture(each) | may_capture(each, by_returning=True)) & PROVENANCE
        for each in marks
    )


def _kept_by(each: Instruction, marks: Marks) -> list[Value]:
    """The operands that it may let escape. A tail call may not even use a local, but for a copy."""
    if is_tail_access(each):
        return [e for place, e in enumerate(each.operands) if not any("byval" in one for one in marks(each, place))]
    if each.opcode in _KEEP_NOTHING or is_lifetime_marker(each) or is_idiom(each):
        return []
    if each.opcode == "store":
        return each.operands[:1]
    return [value for place, value in enumerate(each.operands) if _may_keep(marks(each, place))]


def exposures(program: Program, marks: Marks) -> dict[str, set[Block]]:
    """For each local, the blocks that may run once a callee can know of it without being given it."""
    names = [each.name for each in program.instructions() if each.opcode == "alloca" and each.name]
    names += (each.name for each in program.function.parameters if "byval" in each.attributes)
    if not names:
        return {}
    users, homes = users_in(program), {each: block for block in program.blocks for each in block.instructions}

    def exposed(local: str) -> set[Block]:
        derived = reachable([local], lambda n: (e.name for e in users.get(n, ()) if e.opcode in PASS_ON and e.name))
        uses = ((each, name) for name in derived for each in users.get(name, ()))
        first = (homes[e] for e, name in uses if any(type(v) is Local and v.name == name for v in _kept_by(e, marks)))
        return set(reachable(first, program.successors))

    return {name: exposed(name) for name in names}


def returns_fresh_memory(program: Program) -> bool:
    """Whether its result is null, or comes from a `noalias` call and escapes only by the return."""
    module, made, users = program.function.module, program.definitions, users_in(program)
    steps = {"phi": slice(None), "select": slice(1, None), "getelementptr": slice(1)}

    def origins(value: Value) -> list[Value]:
        step = made.get(value.name) if isinstance(value, Local) else None
        return step.operands[steps[step.opcode]] if step and step.opcode in steps else []

    def marks(call: Instruction, place: int) -> list[Attributes]:
        return argument_attributes(module, call, place)

    def is_kept(name: str, user: Instruction) -> bool:
        if user.opcode in (*_KEEP_NOTHING, "ret") or is_idiom(user):
            return False
        places = (place for place, each in enumerate(user.operands) if type(each) is Local and each.name == name)
        return any(not place if user.opcode == "store" else _may_keep(marks(user, place)) for place in places)

    results = (value for each in program.instructions() if each.opcode == "ret" for value in each.operands)
    for value in (each for each in reachable(results, origins) if not origins(each)):
        if value in (Keyword(value.type, "null"), Keyword(value.type, "poison"), Scalar(value.type, 0)):
            continue
        call = made.get(value.name) if isinstance(value, Local) else None
        if not (call and call.name and any("noalias" in each for each in result_attributes(module, call))):
            return False
        derived = reachable([call.name], lambda n: (e.name for e in users.get(n, ()) if e.opcode in PASS_ON and e.name))
        if any(is_kept(name, each) for name in derived for each in users.get(name, ())):
            return False
    return True
