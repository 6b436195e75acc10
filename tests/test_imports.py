"""Imports point one way, and a small check loads no more than it needs."""

import ast
import subprocess
import sys

from support import REPOSITORY, pair

LAYERS = """
    exports errors clock files workers ieee ir terms engines semantics solver reals kernel tactics check interpreter
    reduction analysis compilers backend opt triage lint cli
""".split()  # noqa: SIM905
PACKAGE = REPOSITORY / "src" / "llfp"


def imported_layers(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            names = [f"{node.module}.{each.name}" for each in node.names]
        else:
            names = [each.name for each in node.names] if isinstance(node, ast.Import) else []
        yield from (name.split(".")[1] for name in names if name.startswith("llfp."))


def test_each_package_imports_only_those_below_it():
    assert {path.stem for path in PACKAGE.iterdir() if not path.name.startswith(("_", "py."))} == set(LAYERS)
    upward = [
        (str(path.relative_to(PACKAGE)), used)
        for place, layer in enumerate(LAYERS)
        for path in (PACKAGE / layer).rglob("*.py")
        for used in imported_layers(path)
        if used in LAYERS[place + 1 :]
    ]
    assert not upward


def test_a_pair_that_normalises_loads_no_engine():
    program = f"""
import sys, llfp
from llfp.check.decide import decide
module = llfp.parse({pair("%r = fdiv float %x, 2.0", "%r = fmul float %x, 0.5")!r})
print(decide(module.functions["src"], module.functions["tgt"], llfp.Options()).verdict)
print(*sorted({{"bitwuzla", "z3", "llvmlite", "gmpy2", "flint", "rich"}} & set(sys.modules)))
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout.split() == ["correct"]
