"""Finding the scalars that a target makes of its vectors just after a loop."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from llfp.ir.analysis.reachability import reachable
from llfp.ir.analysis.uses import names_read
from llfp.ir.model import Block, Instruction, Local
from llfp.ir.types import VectorType
from llfp.kernel.simulation.lanes import Lanes
from llfp.kernel.simulation.plans import Recipe
from llfp.tactics.loop_summaries import Summary

_LONGEST_MULTIPLE = 4


def _exits(summary: Summary) -> list[Block]:
    """The first block with work in it on the last way out."""
    program, loop = summary.machine.program, summary.loop
    exits = [e for block in loop.blocks for e in program.successors(block) if e not in program.members[loop]][-1:]
    while exits and exits[0].instructions[0].opcode == "br" and len(program.successors(exits[0])) == 1:
        exits = program.successors(exits[0])
    return exits


def _later_values(summary: Summary, used: Iterable[str]) -> dict[str, str]:
    """The registers that hold what a variable has become, each with that variable."""
    program, loop, found = summary.machine.program, summary.loop, dict[str, str]()
    variables = [each for each in summary.variables if (each, 0) not in summary.steps]
    inside = {each.name: each for each in program.instructions(loop) if each.name not in summary.variables}
    for name in (each for each in used if each in inside):  # the loop may be left halfway
        origins = reachable([name], lambda each: names_read(inside[each]) if each in inside else ())
        alike = [each for each in variables if each in origins and program.definitions[each].type == inside[name].type]
        found.update({name: alike[0]} if len(alike) == 1 else {})
    for phi in map(program.definitions.__getitem__, variables):
        if isinstance(value := phi.operands[phi.labels.index(loop.latches[0].name)], Local):
            found[value.name] = phi.name or ""
    return found


def multiples(summary: Summary, registers: dict[str, Lanes]) -> Iterator[Recipe]:
    """The floats that the target makes of an index: the index itself, a multiple, and that with a start."""
    made, known = dict[str, Instruction](), registers.keys() - {*summary.variables}
    known |= {name for name, _ in summary.steps}
    for each in summary.machine.program.instructions(summary.loop):
        is_plain = each.opcode in ("trunc", "sitofp", "uitofp", "fmul", "fadd", "fsub") and each.name
        if is_plain and not isinstance(each.type, VectorType) and {*names_read(each)} <= known | made.keys():
            made[each.name or ""] = each
    for name, result in made.items():
        needed = reachable([result], lambda user: (made[each] for each in names_read(user) if each in made))
        if len(needed) <= _LONGEST_MULTIPLE and any(each.opcode.endswith("itofp") for each in needed):
            yield Recipe((name, 0), tuple(each for each in made.values() if each in needed), is_counter=True)


def reductions(summary: Summary, registers: dict[str, Lanes]) -> Iterator[Recipe]:
    """The last first."""
    after = [each for block in _exits(summary) for each in block.instructions[:-1] if each.name]
    renamed = _later_values(summary, (name for each in after for name in names_read(each)))
    made, invariants = dict[str, Instruction](), registers.keys() - {*summary.variables}
    for each in after:
        name, reads, op = each.name or "", names_read(each), summary.machine.decoded.get(each)
        if each.opcode == "select" and len(reads) == 3 and renamed.get(reads[2]) == reads[1]:
            renamed[name] = reads[1]  # after a NaN, a minimum is taken as it was before the iteration
        elif each.opcode == "phi":
            renamed.update((name, renamed[one]) for one in reads if len(each.operands) == 1 and one in renamed)
        elif op and not (op.effect or op.name.endswith(("load", "getelementptr"))):
            others = {*reads} - renamed.keys() - made.keys()
            made.update({name: each} if others < {*reads} and others <= invariants else {})
    for name, result in reversed(made.items()):
        needed = reachable([result], lambda user: (made[each] for each in names_read(user) if each in made))
        inputs = tuple((each, renamed[each]) for user in needed for each in names_read(user) if each in renamed)
        is_of_several = len(set(inputs)) > 1 or any(len(registers[each]) > 1 for _, each in inputs)
        is_computed = any(each.opcode not in ("extractelement", "shufflevector") for each in needed)
        if is_of_several and is_computed and not isinstance(result.type, VectorType):
            yield Recipe((name, 0), tuple(each for each in made.values() if each in needed), inputs)
