"""The landing pads that an exception from a call would pass, within the function under check."""

from llfp.ir.catalogue import headers
from llfp.ir.model import Instruction, Keyword
from llfp.ir.spelling import print_value
from llfp.kernel.contracts.runs import Level, SideRun
from llfp.semantics.state.records import Called

Handler = tuple[frozenset[object], tuple[tuple[str, str], ...]]
"""The personalities, and the clauses up to one that catches everything. Inlining keeps both."""


def _pad_of(level: Level) -> Instruction | None:
    if level.instruction.opcode != "invoke":
        return None
    block = next(each for each in level.function.blocks if each.name == level.instruction.labels[1])
    return next(each for each in block.instructions if each.opcode != "phi")


def handler_of(run: SideRun, call: Called) -> Handler | None:
    """None if neither the call nor any that encloses it is an `invoke`."""
    personalities, clauses = set(), list[tuple[str, str]]()
    for level in reversed(run.stack_of(call)):
        if pad := _pad_of(level):
            personalities.add(headers.function_fields(level.function).get("personality"))
            for kind, value in zip(pad.detail.split(), pad.operands, strict=False):
                clauses.append((kind, print_value(value)))
                if kind == "catch" and isinstance(value, Keyword):
                    return frozenset(personalities), tuple(dict.fromkeys(clauses))
    return (frozenset(personalities), tuple(dict.fromkeys(clauses))) if personalities else None
