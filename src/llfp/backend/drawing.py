"""A dependence graph for Graphviz."""

from collections import defaultdict
from itertools import groupby

from llfp.backend.dependences import Kind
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


def _unimplied(graph: Graph) -> list[Edge]:
    """The edges that no path implies. Only the blocks of an edge's ends are sure to run, so the path keeps to those."""
    leaving: dict[int, list[Edge]] = defaultdict(list)
    for edge in graph.edges:
        leaving[edge.source].append(edge)
    # Sets of nodes are masks. `later` is what must follow a node in its block, and `beyond` what must follow it
    # elsewhere: in this iteration, and in a later one.
    later, beyond = [0] * len(graph.nodes), [[0, 0] for _ in graph.nodes]

    def is_inner(edge: Edge) -> bool:
        same_block = graph.nodes[edge.source].block == graph.nodes[edge.target].block
        return same_block and not edge.carried and edge.source < edge.target

    for node in reversed(graph.nodes):
        for edge in filter(is_inner, leaving[node.id]):
            later[node.id] |= 1 << edge.target | later[edge.target]
    kept = set()
    for node in reversed(graph.nodes):
        implied = beyond[node.id]
        for edge in leaving[node.id]:
            implied[edge.carried] |= later[edge.target]
            for carried in (False, True) if is_inner(edge) else ():
                implied[carried] |= beyond[edge.target][carried]
        kept |= {edge for edge in leaving[node.id] if not implied[edge.carried] >> edge.target & 1}
        for edge in leaving[node.id]:
            implied[edge.carried] |= 1 << edge.target
    return [edge for edge in graph.edges if edge in kept]


def to_dot(graph: Graph) -> str:
    """Each block is a cluster. An edge's label is its kind, and its tooltip its reason. Implied edges are left out."""
    edges = _unimplied(graph)
    lines = [
        f"digraph {_quoted(display_name(graph.function).removeprefix('@'))} {{",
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
