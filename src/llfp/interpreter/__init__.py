"""The interpreter: the one semantics, on constant inputs."""

from llfp.interpreter.api import DEFAULT_STEPS, SOURCE_LINES, run
from llfp.interpreter.batch import Batch, Outcome
from llfp.interpreter.result import Ending, Interruption, Possible, Run, Variable

__all__ = [
    "DEFAULT_STEPS",
    "SOURCE_LINES",
    "Batch",
    "Ending",
    "Interruption",
    "Outcome",
    "Possible",
    "Run",
    "Variable",
    "run",
]
