"""What `!tbaa` says of a load or a store: the type that it accesses, in the tree of a language's types."""

import re

from llfp.ir.model import Instruction, Module

AccessType = tuple[str, ...]
"""From the root down. Empty if nothing is promised."""

_TAG = re.compile(r"!\{ *!\d+, *(!\d+), *i64 \d+(, *i64 [01])? *\}")
_TYPE = re.compile(r'!\{ *!"([^"]*)"(?:, *(!\d+)(?:, *i64 0)?)? *\}')
_DEPTH_LIMIT = 32


def access_type(module: Module, instruction: Instruction) -> AccessType:
    return _type_of(module, instruction.metadata.get("tbaa", "") if instruction.opcode in ("load", "store") else "")


def errno_type(module: Module) -> AccessType:
    tags = re.findall(r"!\d+", module.metadata.get("!llvm.errno.tbaa", ""))
    return _type_of(module, tags[0]) if len(tags) == 1 else ()


def _type_of(module: Module, reference: str) -> AccessType:
    if not (tag := _TAG.fullmatch(module.metadata.get(reference, ""))):
        return ()
    names, parent = list[str](), tag[1]
    while parent:
        if len(names) > _DEPTH_LIMIT or not (node := _TYPE.fullmatch(module.metadata.get(parent, ""))):
            return ()
        names.append(node[1])
        parent = node[2]
    return tuple(reversed(names))


def are_apart(a: AccessType, b: AccessType) -> bool:
    """Whether they are of one language, and neither is a kind of the other."""
    return bool(a and b) and a[0] == b[0] and a[: len(b)] != b[: len(a)]
