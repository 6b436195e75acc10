"""Proving a pair whose loops do not run in step."""

from dataclasses import replace

from llfp.errors import UnsupportedError
from llfp.ir.analysis.cfg import natural_loops
from llfp.kernel import proof as rules
from llfp.kernel.objection import Objection
from llfp.kernel.proof import Proof
from llfp.kernel.sides import Goal
from llfp.solver.ladder import Ladder


def has_loops(goal: Goal) -> bool:
    return len(goal.target.blocks) > 1 and bool(natural_loops(goal.target).loops)
