"""An optimizer for plain and strict floating-point code, whose every change is checked."""

from llfp.opt.api import EXCEPTIONS, PASSES, RIVALS, ROUNDINGS, LeftAlone, Optimized, optimize
from llfp.opt.context import Remark
from llfp.opt.passes.fpclass import FORMS

__all__ = ["EXCEPTIONS", "FORMS", "PASSES", "RIVALS", "ROUNDINGS", "LeftAlone", "Optimized", "Remark", "optimize"]
