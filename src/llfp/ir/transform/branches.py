"""Folding branches on constants."""

from collections import Counter
from collections.abc import Mapping

from llfp.ir.analysis.cfg import predecessors, reverse_postorder
from llfp.ir.model import Block, Function, Instruction, Scalar


def taken_label(branch: Instruction) -> str | None:
    """Where a `br` or `switch` on a constant goes."""
    if not (branch.opcode in ("br", "switch") and branch.operands and type(condition := branch.operands[0]) is Scalar):
        return None
    if branch.opcode == "br":
        return branch.labels[1 - condition.bits]
    return dict(zip(branch.operands[1:], branch.labels[1:], strict=True)).get(condition, branch.labels[0])


def fold_branches(function: Function, taken: Mapping[str, str]) -> list[Block]:
    """Make each named block jump to its label, and mend the phis. Removes and returns what is then unreachable."""
    for block in (each for each in function.blocks if each.name in taken):
        branch = block.instructions[-1]
        branch.opcode, branch.operands, branch.labels = "br", [], (taken[block.name],)
        branch.metadata = {kind: node for kind, node in branch.metadata.items() if kind in ("dbg", "llvm.loop")}
    reachable = set(reverse_postorder(function))
    removed = [each for each in function.blocks if each not in reachable]
    function.blocks = [each for each in function.blocks if each in reachable]
    for block, sources in predecessors(function).items():
        edges = Counter(each.name for each in sources)  # A phi has an entry for each edge.
        for phi in (each for each in block.instructions if each.opcode == "phi"):
            incoming = dict(zip(phi.labels, phi.operands, strict=True))
            phi.labels = tuple(label for label in incoming for _ in range(edges[label]))
            phi.operands = [incoming[label] for label in phi.labels]
    return removed
