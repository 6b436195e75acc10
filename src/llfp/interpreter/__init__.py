"""The interpreter: the one semantics, on constant inputs."""

from llfp.interpreter.api import DEFAULT_STEPS, SOURCE_LINES, run
from llfp.interpreter.batch import Batch, RowResult, Traced, columns_of
from llfp.interpreter.choices import can_hold
from llfp.interpreter.result import Interruption, NamedValue, Possible, Run, Termination

__all__ = ["DEFAULT_STEPS", "SOURCE_LINES", "Batch", "run"]
__all__ += ["Interruption", "NamedValue", "Possible", "RowResult", "Run", "Termination"]
__all__ += ["Traced", "can_hold", "columns_of"]
