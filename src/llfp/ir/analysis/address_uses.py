"""Uses of a pointer that let nothing out: tests for null, the operands of a difference, and accesses."""

from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from llfp.ir.analysis.uses import names_read, result_of
from llfp.ir.model import Function, Instruction, Scalar
from llfp.ir.types import IntType


class AddressUses(NamedTuple):
    null_tests: set[Instruction]
    """Those whose results are only tested for equality with zero."""
    differences: dict[Instruction, Instruction]
    """The two operands of a `sub` in their own block, if they have no other use, each with the earlier one."""


def _tests_for_zero(user: Instruction) -> bool:
    is_test = user.opcode == "icmp" and user.predicate in ("eq", "ne") and not user.flags
    return is_test and any(isinstance(each, Scalar) and not each.bits for each in user.operands)


def is_only_accessed(function: Function, pointer: Instruction) -> bool:
    """Whether it, and what is computed from it, is only loaded from, stored to and compared."""
    for user in (each for each in function.instructions() if pointer.name in names_read(each)):
        if user.opcode == "getelementptr" or ".invariant.group" in (user.callee_name or ""):
            is_local = user is not pointer and is_only_accessed(function, user)
        elif user.opcode == "store":
            is_local = user.operands[0] != result_of(pointer)
        else:
            is_local = user.opcode in ("load", "icmp")
        if not is_local:
            return False
    return True


@lru_cache(maxsize=256)
def address_uses(function: Function) -> AddressUses:
    found, users = AddressUses(set(), {}), defaultdict[str | None, list[Instruction]](list)
    for instruction in function.instructions():
        for name in names_read(instruction):
            users[name].append(instruction)
    for block in function.blocks:
        earlier: dict[Instruction, Instruction] = {}
        for cast in (e for e in block.instructions if e.opcode == "ptrtoint" and isinstance(e.type, IntType)):
            uses = users[cast.name]
            if uses and all(map(_tests_for_zero, uses)):
                found.null_tests.add(cast)
            elif len(uses) == 1 and uses[0].opcode == "sub" and uses[0] in block.instructions:
                first = earlier.setdefault(uses[0], cast)
                found.differences.update({} if first is cast else {first: first, cast: first})
    return found
