"""Merging an operation into an equal one that dominates it, where the environment cannot have changed between them."""

from collections.abc import Hashable

from llfp.ir.analysis.cfg import Dominators, natural_loops
from llfp.ir.analysis.dominator_walk import dominator_preorder
from llfp.ir.analysis.effects import may_touch_environment
from llfp.ir.analysis.operations import BITWISE, FloatOperation, decode
from llfp.ir.attributes import declared_denormal_modes
from llfp.ir.model import Block, Function, Instruction, Local
from llfp.ir.spelling import print_value
from llfp.opt.context import Context
from llfp.opt.editor import Editor
from llfp.opt.identities import COMMUTATIVE

Epoch = Instruction | Block
"""The last call that may have touched the environment, or the block where paths with different ones met."""

_AT_LEAST_AS_STRICT = {
    "ignore": ("ignore", "maytrap", "strict"),
    "maytrap": ("maytrap", "strict"),
    "strict": ("strict",),
}


def _epochs_at_entry(function: Function, tree: Dominators, barriers: set[Instruction]) -> dict[Block, Epoch]:
    last = {block: each for block in tree.order for each in block.instructions if each in barriers}
    loops = natural_loops(function).loops if last else []
    quiet_latches = {loop.header: loop.latches for loop in loops if last.keys().isdisjoint(loop.blocks)}
    entry: dict[Block, Epoch] = {}
    for block in tree.order:
        sources = set(filter(tree.is_reachable, tree.predecessors[block])).difference(quiet_latches.get(block, ()))
        arriving = {last.get(each) or entry.get(each, block) for each in sources}
        entry[block] = tree.order[0] if not last else arriving.pop() if len(arriving) == 1 else block
    return entry


def _identity(instruction: Instruction, op: FloatOperation) -> Hashable:
    """What two operations must share, apart from their flags, their exception behaviour and the environment."""
    operands: list[Hashable] = [each.name if type(each) is Local else each for each in op.operands]
    if op.name in COMMUTATIVE:
        operands[:2] = [frozenset(operands[:2])]
    call = instruction.call
    promised = call and (call.return_attributes or any(call.argument_attributes))
    promises = repr((call.return_attributes, call.argument_attributes)) if call and promised else ""
    accuracy = instruction.metadata.get("fpmath")
    return op.name, op.type, op.predicate, op.rounding, op.constrained, promises, accuracy, *operands


def merge_equal(function: Function, context: Context, tree: Dominators) -> set[str]:
    """Gives the names of the operations that took over the uses of others."""
    editor = Editor(function)
    barriers = {each for each in function.instructions() if each.call and may_touch_environment(function, each)}
    epochs = _epochs_at_entry(function, tree, barriers)
    modes_may_change = "dynamic" in declared_denormal_modes(function.attributes)
    # In preorder, an operation that does not dominate this one will dominate no later one, so one of each is enough.
    latest: dict[Hashable, dict[str, tuple[Instruction, Block, Epoch]]] = {}
    for block, _ in dominator_preorder(tree):
        epoch = epochs[block]
        for instruction in block.instructions:
            if instruction in barriers:
                epoch = instruction
            editor.substitute(instruction)
            if instruction.name is None or (op := decode(instruction)) is None:
                continue
            is_bound = op.is_strict or op.rounding == "dynamic" or (modes_may_change and op.name not in BITWISE)
            equals = latest.setdefault(_identity(instruction, op), {})
            for leader, home, when in (equals[each] for each in _AT_LEAST_AS_STRICT[op.exceptions] if each in equals):
                if tree.dominates(home, block) and (when is epoch or not is_bound):
                    value = Local(op.type, leader.name or "")
                    context.remark(function, instruction, "merge_equal", f"is {print_value(value)}")
                    leader.flags &= instruction.flags
                    editor.replace(instruction, value)
                    break
            else:
                equals[op.exceptions] = instruction, block, epoch
    leaders = {each.name for each in editor.replacements.values() if type(each) is Local}
    editor.finish()
    return leaders
