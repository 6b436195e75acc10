"""Imports point one way, and a small check loads no more than it needs."""

import ast
import subprocess
import sys
from functools import cache
from graphlib import TopologicalSorter

from support import REPOSITORY, pair

LAYERS = """
    exports errors clock files workers ieee ir terms engines semantics solver reals kernel tactics display check
    interpreter reduction analysis compilers backend hunt lit opt triage lint cli
""".split()  # noqa: SIM905
PACKAGE = REPOSITORY / "src" / "llfp"


MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}


@cache
def imports(module):
    """Those within functions and for type checkers too."""
    found = set()
    for node in ast.walk(ast.parse(MODULES[module].read_text())):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            found |= {name if (name := f"{node.module}.{each.name}") in MODULES else node.module for each in node.names}
        elif isinstance(node, ast.Import):
            found |= {each.name for each in node.names}
    return found & MODULES.keys()


def layer(module):
    return module.split(".")[1]


def trusted():
    """All that the kernel's rules import, and the reader."""
    found = ["llfp.kernel.proof", "llfp.kernel.stepwise", "llfp.ir.reader.module"]
    for module in found:
        found += imports(module).difference(found)
    return found


def test_each_package_imports_only_those_below_it():
    inside = [each for each in MODULES if each.count(".") and not each.endswith("__main__")]
    assert set(map(layer, inside)) == set(LAYERS)
    used = ((each, other) for each in inside for other in imports(each) if other != "llfp")
    assert not [(each, other) for each, other in used if LAYERS.index(layer(other)) > LAYERS.index(layer(each))]


def test_there_is_no_cycle():
    TopologicalSorter({each: imports(each) for each in MODULES}).prepare()


def test_nothing_trusted_imports_a_tactic():
    layers = set(map(layer, trusted()))
    assert {"kernel", "semantics", "solver"} <= layers <= set(LAYERS[: LAYERS.index("tactics")])


def test_nothing_trusted_reads_files_runs_tools_or_prints_modules():
    untrusted = {f"llfp.ir{each}" for each in ("", ".debug", ".files", ".lookup", ".printer", ".toolchain")}
    assert untrusted <= MODULES.keys() and not untrusted.intersection(trusted())


def test_a_pair_that_normalises_loads_no_engine():
    program = f"""
import sys, llfp
from llfp.check.decide import decide
module = llfp.parse({pair("%r = fdiv float %x, 2.0", "%r = fmul float %x, 0.5")!r})
print(decide(module.functions["src"], module.functions["tgt"], llfp.Options()).verdict)
print(*sorted({{"bitwuzla", "z3", "llvmlite", "gmpy2", "flint", "rich"}} & set(sys.modules)))
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout.split() == ["correct"]
