"""The definitions of each processor's intrinsics. Few modules need any, so they are loaded on demand."""

from importlib import import_module
from importlib.util import find_spec
from typing import Protocol, cast

from llfp.ir.model import Instruction
from llfp.semantics.operation import Definitions, Operation

MODULES = {"x86": "x86", "wasm": "wasm", "aarch64": "aarch64", "arm": "arm", "amdgcn": "amdgpu", "nvvm": "nvptx"}
"""By the word after `llvm.`."""
_PREFIXES = tuple(f"llvm.{each}." for each in MODULES)


class TargetTable(Protocol):
    DEFINITIONS: Definitions

    def has_its_types(self, op: Operation) -> bool:
        """Whether a call of a defined intrinsic has its signature, which the reader does not check."""


def target_table(name: str) -> TargetTable | None:
    prefix, dot, _ = name.partition(".")
    module = f"llfp.semantics.targets.{MODULES[prefix]}" if dot and prefix in MODULES else None
    return cast(TargetTable, import_module(module)) if module and find_spec(module) else None


def is_modelled_target(instruction: Instruction) -> bool:
    """Whether it calls an intrinsic of one of those processors."""
    return (instruction.callee_name or "").startswith(_PREFIXES)
