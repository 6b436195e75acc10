"""An optimizer for plain and strict floating-point code, whose every change is checked."""

from llfp.opt.api import PASSES, LeftAlone, Optimized, optimize
from llfp.opt.context import Remark

__all__ = ["PASSES", "LeftAlone", "Optimized", "Remark", "optimize"]
