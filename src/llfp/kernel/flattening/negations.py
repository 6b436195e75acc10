"""Carrying the negation of a variable round a loop, as LLVM does under fast-math with one that is subtracted.

Only the subtractions use the new variable. Their own flags make all the poison, and free all the signs, that its do.
"""

from collections.abc import Callable

from llfp.ir.model import Block, Function, Instruction, Local, Scalar, Value
from llfp.ir.types import FloatType
from llfp.semantics.state.values import has_several_encodings

_FLAGS = frozenset({"nnan", "ninf", "nsz"})


def _stem(name: str | None) -> str:
    return (name or "").partition(".")[0]


def _negated(value: Value, block: Block, fresh: Callable[[str], str]) -> Value:
    """At the end of the block."""
    assert isinstance(value.type, FloatType)
    if type(value) is Scalar:
        return Scalar(value.type, value.bits ^ value.type.format.sign_bit)
    block.instructions.insert(-1, Instruction("fneg", value.type, [value], name := fresh("neg"), _FLAGS))
    return Local(value.type, name)


def carry_negations(source: Function, target: Function, fresh: Callable[[str], str]) -> bool:
    """For the variables whose negations the target has in a `phi`, by their names. Whether there was one."""
    stems = {_stem(each.name) for each in target.instructions() if each.opcode == "phi" and ".neg" in (each.name or "")}
    named, is_changed = {each.name: each for each in source.blocks}, False
    phis = [(b, e) for b in source.blocks for e in b.instructions if e.opcode == "phi" and _stem(e.name) in stems]
    for block, phi in phis:
        old, sources = Local(phi.type, phi.name or ""), [named[each] for each in phi.labels]
        users = [e for e in source.instructions() if e.opcode == "fsub" and e.operands[1] == old and e.flags >= _FLAGS]
        is_plain = len({*sources}) == len(sources) and all(each.instructions[-1].opcode == "br" for each in sources)
        if users and is_plain and isinstance(phi.type, FloatType) and not has_several_encodings(phi.type.format):
            values = [_negated(value, each, fresh) for value, each in zip(phi.operands, sources, strict=True)]
            name, is_changed = fresh(f"{_stem(phi.name)}.0.neg"), True
            block.instructions.insert(
                0, Instruction("phi", phi.type, values, name, labels=phi.labels, detail=phi.detail)
            )
            for each in users:
                each.opcode, each.operands[1] = "fadd", Local(phi.type, name)
    return is_changed
