"""What a check answers when it is asked for a general proof."""

from dataclasses import dataclass

from llfp.check.result import Result


@dataclass(frozen=True)
class FoldResult(Result):
    format: str | None = None
    """With `all_formats`: such as `half`, or `float/double` for a pair with two. None if the pair has no floats."""
    formats: int = 1
    """How many results the pair has."""
    is_as_written: bool = True
    changes: tuple[str, ...] = ()
    """How the pair differs from the written one, besides its formats."""
    assumes: str | None = None
    """The condition that the source states."""
    precondition: str | None = None
    """For a wrong pair, a condition on the arguments under which it is proved right."""
    precondition_ir: tuple[str, ...] = ()
    """That condition as instructions for the start of the source."""
    ir: str = ""
    """The pair that the verdict is about. Empty if it could not be carried to the format."""
