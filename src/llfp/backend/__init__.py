"""What a back end must respect: the order of strict operations, and their bits and flags in machine code."""

from typing import TYPE_CHECKING

from llfp.backend.conformance.result import Conformance, Mismatch, Severity
from llfp.backend.dependences import Kind
from llfp.backend.graph import Edge, Graph, Node, deps
from llfp.exports import on_first_use

if TYPE_CHECKING:
    from llfp.backend.conformance.api import conform

__all__ = ["Conformance", "Edge", "Graph", "Kind", "Mismatch", "Node", "Severity", "conform", "deps"]
__getattr__ = on_first_use(__name__, {"conform": "llfp.backend.conformance.api"})
