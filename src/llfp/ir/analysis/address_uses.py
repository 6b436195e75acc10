"""The `ptrtoint` instructions that let no address out: tests for null, and the operands of a difference."""

from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from llfp.ir.analysis.uses import names_read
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
