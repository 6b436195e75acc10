"""What a back end must respect: the order of strict operations, and their bits and flags in machine code."""

from typing import TYPE_CHECKING, Any

from llfp.backend.conformance.result import Conformance, Mismatch, Severity
from llfp.backend.dependences import Kind
from llfp.backend.graph import Edge, Graph, Node, deps

if TYPE_CHECKING:
    from llfp.backend.conformance.api import conform

__all__ = ["Conformance", "Edge", "Graph", "Kind", "Mismatch", "Node", "Severity", "conform", "deps"]


def __getattr__(name: str) -> Any:
    """`conform` is imported on first use, so that the graph and the scheduler do not pay for it."""
    if name != "conform":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from llfp.backend.conformance.api import conform

    return conform
