"""A dependence graph for Graphviz."""

from itertools import groupby

from llfp.backend.dependences import Kind
from llfp.backend.graph import Graph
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


def to_dot(graph: Graph) -> str:
    """Each block is a cluster. An edge's label is its kind, and its tooltip its reason."""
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
    for edge in graph.edges:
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
