"""What the oracle reads from a function without running it."""

from functools import lru_cache

from soundness import callees, floats, libraries, promises
from soundness.floats import Operation
from soundness.lanes import lane_types

from llfp.ir import intrinsic_name
from llfp.ir.model import Verbatim

_ARITIES = {"pow": 2, "atan2": 2, "copysign": 2, "fmod": 2, "fma": 3}
_C_FUNCTIONS = {
    name + suffix: ({"fmod": "frem"}.get(name, name), [type_] * (1 + _ARITIES.get(name, 1)))
    for name in (*floats.LIBRARY, *floats.ROUNDINGS, *_ARITIES, "sqrt", "fabs")
    for suffix, type_ in (("f", "float"), ("", "double"))
}


@lru_cache(maxsize=4096)
def operation_of(instruction):
    """What an instruction does, however it is spelled; its operands without the metadata; their kinds; its own."""
    operands = [each for each in instruction.operands if not isinstance(each, Verbatim)]
    name, fields = "call" if instruction.call else instruction.opcode, {"predicate": instruction.predicate}
    if instruction.call:
        callee = instruction.callee_name or ""
        if callee.startswith("llvm."):
            name = intrinsic_name(callee).removeprefix("llvm.").removeprefix("experimental.constrained.")
        elif callee in _C_FUNCTIONS and _C_FUNCTIONS[callee][1] == [str(e.type) for e in (instruction, *operands)]:
            name = _C_FUNCTIONS[callee][0]
        elif callee in libraries.VARIANTS:
            name = libraries.BY_LANES
        elif f"@{callee}" in callees.KNOWN:
            name = f"@{callee}"
        for word in (each.text[2:-1] for each in instruction.operands if isinstance(each, Verbatim)):
            kind, _, value = word.rpartition(".")
            fields[{"round": "rounding", "fpexcept": "exceptions"}.get(kind, "predicate")] = value
    kinds = [(lane_types(each.type) or [None])[0] for each in operands]
    return Operation(name, instruction.flags, **fields), operands, kinds, lane_types(instruction.type)


@lru_cache(maxsize=256)
def outline(function):
    """The phis, the body and the terminator of each block; the locals that start dead; the flags of its attributes."""
    blocks = {}
    for block in function.blocks:
        count = sum(each.opcode == "phi" for each in block.instructions)
        blocks[block.name] = block.instructions[:count], block.instructions[count:-1], block.instructions[-1]
    starts = [each for each in function.instructions() if (each.callee_name or "").startswith("llvm.lifetime.start")]
    flags = frozenset(flag for name, flag in promises.AS_FLAGS.items() if function.attributes.get(name) == "true")
    return blocks, {getattr(each.operands[-1], "name", None) for each in starts}, flags


def own_abi(function):
    return list(map(promises.abi_of, (function.return_attributes, *(each.attributes for each in function.parameters))))


def passing(call, declared):
    """How the result and each argument are passed, by the words of the call and of the declaration together."""
    theirs = [declared.return_attributes, *(each.attributes for each in declared.parameters)] if declared else []
    ours = [call.return_attributes, *call.argument_attributes]
    return [promises.abi_of(each, *theirs[n : n + 1]) for n, each in enumerate(ours)]
