"""Shrinking a refuted pair for a bug report."""

from typing import TYPE_CHECKING

from llfp.exports import on_first_use

if TYPE_CHECKING:
    from llfp.reduction.lone import simplest

__all__ = ["simplest"]
__getattr__ = on_first_use(__name__, {"simplest": "llfp.reduction.lone"})
