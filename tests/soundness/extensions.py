"""The families of constructs that have a module of their own in the oracle.

`OPERATIONS` maps a name to `f(run, instruction, operation, *values)`, which gives the lanes, or None if the instruction
is not of the family. `STATEMENTS` maps each `f(writer)` that adds some to a random routine to its weight.
"""

from importlib import import_module
from importlib.util import find_spec

_NAMES = ("soundness.vectors", "soundness.atomics", "soundness.spaces", "soundness.heap", "soundness.libraries")
_MODULES = [import_module(name) for name in _NAMES if find_spec(name)]
TABLES = [module.OPERATIONS for module in _MODULES]
STATEMENTS = {statement: weight for module in _MODULES for statement, weight in module.STATEMENTS.items()}
PREAMBLE = "".join(module.PREAMBLE for module in _MODULES)
