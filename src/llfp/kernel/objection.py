"""Why the kernel makes no proof."""

from typing import NamedTuple

from llfp.engines.exact import Model


class Objection(NamedTuple):
    reason: str
    is_certain: bool = False
    """Whether it makes the pair wrong, whatever the input."""
    model: Model | None = None
    """An input that may show the pair to be wrong."""
    value: int | None = None
    """The target's float there that is too far from the source's."""
