"""Find code that breaks LLVM's floating-point rules, or depends on what fast-math removes."""

from llfp.lint.api import lint
from llfp.lint.result import Finding, Report
from llfp.lint.rules import RULES, Rule
from llfp.lint.sarif import as_sarif

__all__ = ["RULES", "Finding", "Report", "Rule", "as_sarif", "lint"]
