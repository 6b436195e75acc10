"""The interpreter: the one semantics, on constant inputs."""

from llfp.interpreter.api import DEFAULT_STEPS, SOURCE_LINES, run
from llfp.interpreter.batch import Batch, RowResult
from llfp.interpreter.result import Interruption, NamedValue, Possible, Run, Termination

__all__ = ["DEFAULT_STEPS", "SOURCE_LINES", "Batch", "run"]
__all__ += ["Interruption", "NamedValue", "Possible", "RowResult", "Run", "Termination"]
