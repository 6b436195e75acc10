"""The interpreter: the one semantics, on constant inputs."""

from llfp.interpreter.api import run
from llfp.interpreter.batch import Batch, Outcome
from llfp.interpreter.result import Ending, Interruption, Possible, Run, Variable

__all__ = ["Batch", "Ending", "Interruption", "Outcome", "Possible", "Run", "Variable", "run"]
