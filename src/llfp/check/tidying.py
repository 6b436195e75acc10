"""Changes to one function that keep its meaning, for the reducer to tidy up with."""

from llfp.ir import cfg
from llfp.ir.model import Block, Function, Instruction, Local, Scalar, Value
from llfp.ir.types import VOID

_HAS_EFFECTS = ("call", "invoke", "callbr", "atomicrmw", "cmpxchg", "va_arg", "landingpad")


def substitute(function: Function, name: str, value: Value) -> None:
    for instruction in function.instructions():
        instruction.operands = [value if is_local(each, name) else each for each in instruction.operands]


def is_local(value: Value, name: str | None) -> bool:
    return isinstance(value, Local) and value.name == name


def used_names(function: Function) -> set[str]:
    return {each.name for user in function.instructions() for each in user.operands if isinstance(each, Local)}


def remove(function: Function, instruction: Instruction) -> None:
    next(block for block in function.blocks if instruction in block.instructions).instructions.remove(instruction)


def has_effects(instruction: Instruction) -> bool:
    if (callee := instruction.callee_name or "").startswith("llvm.") and instruction.type != VOID:
        return "constrained" in callee
    return instruction.type == VOID or instruction.opcode in _HAS_EFFECTS or "volatile" in instruction.flags


def tidy(function: Function) -> None:
    """Fold decided branches, join blocks, and drop what nothing uses."""
    while _fold_choices(function) | _join_blocks(function):
        pass
    definitions = {each.name: each for each in function.instructions() if each.name}
    live = [each for each in function.instructions() if has_effects(each)]
    for user in live:
        live += [
            definitions.pop(each.name) for each in user.operands if isinstance(each, Local) and each.name in definitions
        ]
    kept = set(live)
    for block in function.blocks:
        block.instructions = [each for each in block.instructions if each in kept]


def _fold_choices(function: Function) -> bool:
    for block in function.blocks:
        last = block.instructions[-1]
        if last.opcode in ("br", "switch") and last.operands and isinstance(chosen := last.operands[0], Scalar):
            if last.opcode == "br":
                label = last.labels[1 - chosen.bits]
            else:
                label = dict(zip(last.operands[1:], last.labels[1:], strict=True)).get(chosen, last.labels[0])
            block.instructions[-1] = Instruction("br", VOID, [], labels=(label,))
    reachable = set(cfg.reverse_postorder(function))
    function.blocks = [block for block in function.blocks if block in reachable]
    folded = False
    for block, sources in cfg.predecessors(function).items():
        for each in list(block.instructions):
            if each.opcode == "phi":
                incoming = dict(zip(each.labels, each.operands, strict=True))
                each.labels = tuple(source.name for source in sources)
                each.operands = [incoming[label] for label in each.labels]
            if each.name and (value := _only_outcome(each)):
                substitute(function, each.name, value)
                block.instructions.remove(each)
                folded = True
    return folded


def _only_outcome(instruction: Instruction) -> Value | None:
    if instruction.flags:
        return None
    if instruction.opcode == "select" and isinstance(condition := instruction.operands[0], Scalar):
        return instruction.operands[2 - condition.bits]
    return instruction.operands[0] if instruction.opcode == "phi" and len(instruction.operands) == 1 else None


def _join_blocks(function: Function) -> bool:
    for block, sources in cfg.predecessors(function).items():
        if len(sources) == 1 and _only_jumps(sources[0]) and block.instructions[0].opcode != "phi":
            sources[0].instructions[-1:] = block.instructions
            function.blocks.remove(block)
            for each in function.instructions():
                each.labels = tuple(sources[0].name if label == block.name else label for label in each.labels)
            return True
    return False


def _only_jumps(block: Block) -> bool:
    return block.instructions[-1].opcode == "br" and not block.instructions[-1].operands
