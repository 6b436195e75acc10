"""An executable model of floating point in LLVM IR, and the tools built on it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from llfp.exports import on_first_use

_HOMES = {
    "check": "llfp.check.api",
    "check_functions": "llfp.check.api",
    "compare": "llfp.check.driver.compare",
    "reduce": "llfp.reduction.api",
    "Baseline": "llfp.check.driver.baseline",
    "Compared": "llfp.check.driver.compare",
    "Reduction": "llfp.reduction.api",
    "Counterexample": "llfp.check.result",
    "FoldResult": "llfp.check.folds.result",
    "as_markdown": "llfp.check.folds.markdown",
    "Kind": "llfp.check.result",
    "Options": "llfp.kernel.options",
    "Result": "llfp.check.result",
    "Verdict": "llfp.check.result",
    "Witness": "llfp.check.result",
    "Rules": "llfp.semantics.rules",
    "InputError": "llfp.errors",
    "UnsupportedError": "llfp.errors",
    "parse": "llfp.ir",
    "read": "llfp.ir",
    "print_module": "llfp.ir",
    "run": "llfp.interpreter",
    "hunt": "llfp.hunt",
    "optimize": "llfp.opt",
    "lint": "llfp.lint",
    "triage": "llfp.triage",
    "deps": "llfp.backend",
    "conform": "llfp.backend",
}
"""Every public name, and the module that defines it."""

if TYPE_CHECKING:  # The same table, for type checkers.
    from llfp.backend import conform as conform
    from llfp.backend import deps as deps
    from llfp.check.api import check as check
    from llfp.check.api import check_functions as check_functions
    from llfp.check.driver.baseline import Baseline as Baseline
    from llfp.check.driver.compare import Compared as Compared
    from llfp.check.driver.compare import compare as compare
    from llfp.check.folds.markdown import as_markdown as as_markdown
    from llfp.check.folds.result import FoldResult as FoldResult
    from llfp.check.result import Counterexample as Counterexample
    from llfp.check.result import Kind as Kind
    from llfp.check.result import Result as Result
    from llfp.check.result import Verdict as Verdict
    from llfp.check.result import Witness as Witness
    from llfp.errors import InputError as InputError
    from llfp.errors import UnsupportedError as UnsupportedError
    from llfp.hunt import hunt as hunt
    from llfp.interpreter import run as run
    from llfp.ir import parse as parse
    from llfp.ir import print_module as print_module
    from llfp.ir import read as read
    from llfp.kernel.options import Options as Options
    from llfp.lint import lint as lint
    from llfp.opt import optimize as optimize
    from llfp.reduction.api import Reduction as Reduction
    from llfp.reduction.api import reduce as reduce
    from llfp.semantics.rules import Rules as Rules
    from llfp.triage import triage as triage
else:
    __all__ = list(_HOMES)


_find = on_first_use(__name__, _HOMES)
_ALSO_PACKAGES = {name: import_module(f"llfp.{name}") for name in ("check", "hunt", "lint", "triage")}
"""Functions that are named like their packages. Python binds a package here only when it first imports it."""
for _name in _ALSO_PACKAGES:
    del globals()[_name]


def __getattr__(name: str) -> Any:
    found, package = _find(name), _ALSO_PACKAGES.get(name)
    for each in getattr(package, "__all__", ()):
        setattr(found, each, getattr(package, each))
    return found


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
