"""What a function does, on all inputs at once. Refinement compares two of these, and needs nothing of their IR."""

from dataclasses import dataclass, field

from llfp.semantics.memory.model import Memory
from llfp.semantics.state.records import Observations, Trace
from llfp.semantics.state.world import World
from llfp.terms.term import TRUE, Term


@dataclass(eq=False)
class Behaviour(Observations):
    memory: Memory = field(init=False)
    trace: Trace = field(init=False)
    """The instructions behind it, for comparing attributes and licences and for explanations."""
    running: Term = TRUE
    """That no call has failed to return."""

    @property
    def world(self) -> World:
        return self.memory.state.world
