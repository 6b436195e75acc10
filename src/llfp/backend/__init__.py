"""What a back end must respect: the order of strict operations, and their bits and flags in machine code."""

from typing import TYPE_CHECKING

from llfp.analysis.dependences import Kind
from llfp.backend.conformance.result import Conformance, Mismatch, Severity
from llfp.backend.drawing import to_dot, to_svg
from llfp.backend.graph import Edge, Graph, Node, deps
from llfp.backend.latencies import GENERIC, Latencies
from llfp.exports import on_first_use

if TYPE_CHECKING:
    from llfp.backend.conformance.api import conform
    from llfp.backend.conformance.planning import LEVELS
    from llfp.backend.conformance.platforms import PLATFORMS

__all__ = [
    "GENERIC", "LEVELS", "PLATFORMS", "Conformance", "Edge", "Graph", "Kind", "Latencies", "Mismatch", "Node",
    "Severity", "conform", "deps", "to_dot", "to_svg",
]  # fmt: skip
_MODULES = {"conform": "api", "LEVELS": "planning", "PLATFORMS": "platforms"}
__getattr__ = on_first_use(__name__, {name: f"llfp.backend.conformance.{home}" for name, home in _MODULES.items()})
