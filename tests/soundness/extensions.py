"""The families of constructs that have a module of their own in the oracle.

`OPERATIONS` maps a name to `f(run, instruction, operation, *values)`, which gives the lanes, or None if the instruction
is not of the family. `STATEMENTS` maps each `f(writer)` that adds some to a random routine to its weight.
"""

from soundness import atomics, exceptions, heap, lengths, libraries, spaces, vectors

_MODULES = (vectors, atomics, spaces, heap, libraries, lengths, exceptions)
TABLES = [module.OPERATIONS for module in _MODULES]
STATEMENTS = {statement: weight for module in _MODULES for statement, weight in module.STATEMENTS.items()}
PREAMBLE = "".join(module.PREAMBLE for module in _MODULES)
