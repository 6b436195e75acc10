"""Dropping what a function does not need. Each takes linear time."""

from collections.abc import Collection, Mapping

from llfp.ir.analysis import cfg
from llfp.ir.analysis.effects import has_effects
from llfp.ir.analysis.uses import needed_by
from llfp.ir.model import Block, Function, Instruction, Local, Scalar, Value
from llfp.ir.transform.branches import fold_branches, taken_label
from llfp.ir.transform.edit import map_operands


def substitute(function: Function, values: Mapping[str, Value]) -> None:
    """Replace every use of each name."""
    for instruction in function.instructions():
        map_operands(instruction, lambda value: values.get(value.name, value) if isinstance(value, Local) else value)


def remove(function: Function, instructions: Collection[Instruction]) -> None:
    for block in function.blocks:
        block.instructions = [each for each in block.instructions if each not in instructions]


def tidy(function: Function) -> None:
    """Fold decided branches, join blocks, and drop what nothing uses."""
    while _fold_choices(function):
        pass
    join_blocks(function)
    live = needed_by(function, filter(has_effects, function.instructions()))
    remove(function, set(function.instructions()) - live)


def _fold_choices(function: Function) -> bool:
    fold_branches(function, {each.name: to for each in function.blocks if (to := taken_label(each.instructions[-1]))})
    outcomes: dict[str, Value] = {}
    for block in cfg.reverse_postorder(function):
        for each in block.instructions:
            if each.name and (value := _only_outcome(each)):
                outcomes[each.name] = outcomes.get(value.name, value) if isinstance(value, Local) else value
        block.instructions = [each for each in block.instructions if each.name not in outcomes]
    substitute(function, outcomes)
    return bool(outcomes)


def _only_outcome(instruction: Instruction) -> Value | None:
    if instruction.flags:
        return None
    if instruction.opcode == "select" and isinstance(condition := instruction.operands[0], Scalar):
        return instruction.operands[2 - condition.bits]
    return instruction.operands[0] if instruction.opcode == "phi" and len(instruction.operands) == 1 else None


def join_blocks(function: Function) -> None:
    sources = cfg.predecessors(function)
    hosts: dict[str, Block] = {}
    for block in cfg.reverse_postorder(function):
        if len(sources[block]) == 1 and block.instructions[0].opcode != "phi":
            host = hosts.get(sources[block][0].name, sources[block][0])
            if host.instructions[-1].opcode == "br" and not host.instructions[-1].operands:
                host.instructions[-1:] = block.instructions
                hosts[block.name] = host
    function.blocks = [block for block in function.blocks if block.name not in hosts]
    for each in function.instructions():
        each.labels = tuple(hosts[label].name if label in hosts else label for label in each.labels)
