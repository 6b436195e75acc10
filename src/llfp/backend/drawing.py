"""A dependence graph for Graphviz."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import groupby

from llfp.analysis.dependences import Kind
from llfp.backend.graph import Edge, Graph
from llfp.errors import InputError
from llfp.ir.demangling import display_name
from llfp.ir.toolchain import find_tool, run_tool

_COLOURS = {
    Kind.DATA: "black",
    Kind.MEMORY: "sienna",
    Kind.ROUNDING: "blue",
    Kind.FLAGS: "darkgreen",
    Kind.TRAP: "red",
    Kind.CONTROL: "gray45",
}
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
_LABEL_WIDTH = 120


def _quoted(text: str) -> str:
    return '"' + "".join(each if each.isprintable() else "?" for each in text).translate(_ESCAPES) + '"'


def _unimplied(graph: Graph) -> Sequence[Edge]:
    """The edges that no longer path implies. A carried edge is implied only by a path with one carried edge."""
    leaving: dict[int, list[Edge]] = {node.id: [] for node in graph.nodes}
    for edge in graph.edges:
        leaving[edge.source].append(edge)
    forward = {node: [edge.target for edge in edges if not edge.carried] for node, edges in leaving.items()}
    try:
        last_first = list(TopologicalSorter(forward).static_order())
    except CycleError:  # Unreachable code may use its own result.
        return graph.edges
    # For each node, masks of the nodes that must follow it: in this iteration, and in a later one.
    later, reach = dict.fromkeys(leaving, 0), {node: [0, 0] for node in leaving}
    for node in last_first:
        for target in forward[node]:
            later[node] |= 1 << target | later[target]
    kept = set()
    for node in last_first:
        implied = reach[node]
        for edge in leaving[node]:
            implied[edge.carried] |= later[edge.target]
            implied[True] |= 0 if edge.carried else reach[edge.target][True]
        kept |= {edge for edge in leaving[node] if not implied[edge.carried] >> edge.target & 1}
        for edge in leaving[node]:
            implied[edge.carried] |= 1 << edge.target
    return [edge for edge in graph.edges if edge in kept]


def to_dot(graph: Graph) -> str:
    """Each block is a cluster. An edge's label is its kind, and its tooltip its reason. Implied edges are left out."""
    edges = _unimplied(graph)
    lines = [
        f"digraph {_quoted(display_name(graph.function).removeprefix('@'))} {{",
        "  newrank=true;",  # The older ranking fails on many clusters.
        '  node [shape=box, fontname="monospace"];',
    ]
    for number, (block, nodes) in enumerate(groupby(graph.nodes, lambda each: each.block)):
        lines += [f"  subgraph cluster_{number} {{", f"    label={_quoted(block)};"]
        for node in nodes:
            text = node.text.replace("llvm.experimental.constrained.", "constrained.").replace("metadata ", "")
            text = text if len(text) <= _LABEL_WIDTH else text[: _LABEL_WIDTH - 3] + "..."
            lines.append(f"    n{node.id} [label={_quoted(text)}{', style=rounded' if node.speculatable else ''}];")
        lines.append("  }")
    for edge in edges:
        colour = _COLOURS[edge.kind]
        style = ", style=dashed, constraint=false" if edge.carried else ""
        lines.append(
            f'  n{edge.source} -> n{edge.target} [label="{edge.kind}", tooltip={_quoted(edge.reason)}, '
            f"color={colour}, fontcolor={colour}{style}];"
        )
    return "\n".join([*lines, "}"]) + "\n"


def to_svg(graph: Graph) -> str:
    try:
        find_tool("dot")
    except InputError:
        raise InputError("SVG needs Graphviz's dot, which is not on PATH: `apt install graphviz`") from None
    return run_tool("dot", ["-Tsvg"], display_name(graph.function), to_dot(graph).encode())
