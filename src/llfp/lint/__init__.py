"""Find code that breaks LLVM's floating-point rules, or depends on what fast-math removes."""

from typing import TYPE_CHECKING

from llfp.exports import on_first_use

if TYPE_CHECKING:
    from llfp.lint.api import lint
    from llfp.lint.result import Finding, Report
    from llfp.lint.rules import RULES, Rule
    from llfp.lint.sarif import as_sarif

__all__ = ["RULES", "Finding", "Report", "Rule", "as_sarif", "lint"]
__getattr__ = on_first_use(
    __name__,
    {
        "lint": "llfp.lint.api",
        "Finding": "llfp.lint.result",
        "Report": "llfp.lint.result",
        "RULES": "llfp.lint.rules",
        "Rule": "llfp.lint.rules",
        "as_sarif": "llfp.lint.sarif",
    },
)
