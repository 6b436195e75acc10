"""How many cycles each operation takes, as data."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass

from llfp.errors import InputError, Span
from llfp.ir import intrinsic_name
from llfp.ir.analysis.operations import decode
from llfp.ir.files import read_json
from llfp.ir.model import Instruction
from llfp.ir.types import scalar_of


def _table(groups: Mapping[str, int]) -> dict[str, int]:
    return {name: cycles for names, cycles in groups.items() for name in names.split()}


@dataclass(frozen=True)
class Latencies:
    cycles: Mapping[str, int]
    """By operation (`fdiv`), operation and result type (`fdiv.double`), or callee. `call` stands for other calls and
    intrinsics, `default` for other instructions, and `width` is how many instructions start in one cycle."""

    @property
    def width(self) -> int:
        return self.cycles["width"]

    def of(self, instruction: Instruction) -> int:
        op = decode(instruction)
        name = op.name if op else intrinsic_name(instruction.callee_name or instruction.opcode).removeprefix("llvm.")
        keys = (f"{name}.{scalar_of(instruction.type)}", name, "call" if instruction.call else "default")
        return next(self.cycles[key] for key in keys if key in self.cycles)

    @staticmethod
    def read(path: str | os.PathLike[str]) -> Latencies:
        """The generic table, with the entries of a JSON object in place of its own."""
        file = os.fspath(path)
        given = read_json(file)
        if not isinstance(given, dict) or not all(type(each) is int and each >= 0 for each in given.values()):
            raise InputError('latencies are an object of whole numbers, such as {"fdiv": 20}', Span(file))
        if given.get("width") == 0:
            raise InputError("the width must be at least 1", Span(file))
        return Latencies({**GENERIC.cycles, **given})


GENERIC = Latencies(
    _table(
        {
            "width": 2,
            "phi alloca bitcast freeze assume lifetime.start lifetime.end": 0,
            "default fneg fabs copysign is.fpclass abs smin smax umin umax": 1,
            "mul fcmp fcmps minnum maxnum minimum maximum minimumnum maximumnum": 3,
            "load fadd fsub fmul fma fmuladd canonicalize": 4,
            "fpext fptrunc fptosi fptoui sitofp uitofp lrint llrint": 5,
            "floor ceil trunc.float trunc.double rint nearbyint roundeven": 8,
            "get.rounding set.rounding fegetround fesetround fetestexcept feclearexcept": 10,
            "fdiv.float sqrt.float": 11,
            "fdiv": 14,
            "sqrt": 18,
            "udiv sdiv urem srem": 20,
            "call frem": 40,
        }
    )
)
"""Round figures for a pipelined core that starts two instructions a cycle. They describe no particular chip."""
