"""`llfp deps`."""

from argparse import ArgumentParser, Namespace
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import asdict

from llfp.analysis.schedule import block_timings
from llfp.backend import GENERIC, Edge, Graph, Kind, Latencies, deps, to_dot, to_svg
from llfp.cli.files import GRAPH, Output
from llfp.cli.options import FILE_HELP, add_arguments_option, add_functions_option, add_json_option
from llfp.cli.output import Exit, as_json, count, report_error, safe
from llfp.errors import InputError, Span
from llfp.ir import display_name, readable_name
from llfp.ir.files import functions_in
from llfp.ir.suffixes import suffix_of

_FORMATS = ("text", "json", "dot", "svg")
_PICTURES = ("png", "pdf", "jpg", "jpeg", "gif", "ps")


def configure(parser: ArgumentParser) -> None:
    parser.epilog = "exit status: 0, or 2 for bad input or usage"
    parser.add_argument("file", metavar="FILE", help=FILE_HELP)
    add_functions_option(parser)
    parser.add_argument("--format", choices=_FORMATS, help="by default what the output file's name says, or else text")
    add_json_option(parser)
    for name in ("dot", "svg"):
        parser.add_argument(f"--{name}", dest="format", action="store_const", const=name, help=f"--format {name}")
    parser.add_argument("-o", "--output", metavar="FILE", default="-", help="write there")
    parser.add_argument("--latencies", metavar="FILE", help="a JSON object of cycles, for the critical paths")
    add_arguments_option(parser, "clang", "-O2 -ffp-model=strict")


def execute(arguments: Namespace) -> int:
    suffix = suffix_of(arguments.output)[1:]
    format_ = arguments.format or ("json" if arguments.json else suffix if suffix in _FORMATS else "text")
    if suffix in _PICTURES and not (arguments.format or arguments.json):
        raise InputError(
            f"cannot draw a .{suffix}: write a .svg, or pipe --dot into `dot -T{suffix}`", Span(arguments.output)
        )
    if arguments.json and format_ != "json":
        raise InputError(f"--json and the format {format_} exclude each other")
    output = Output(arguments.output, GRAPH, [arguments.file, arguments.latencies])
    latencies = Latencies.read(arguments.latencies) if arguments.latencies else GENERIC
    functions = functions_in(arguments.file, arguments.function, arguments.clang_args)
    file = functions[0].module.file
    if format_ == "svg" and len(functions) > 1:
        raise InputError("an SVG shows one function: choose it with --function", Span(file))
    status, parts = Exit.OK, []
    for function in functions:
        try:
            graph = deps(function)
        except InputError as error:
            report_error(error)
            status = Exit.BAD_INPUT
            continue
        if format_ in ("dot", "svg"):
            parts.append((to_dot if format_ == "dot" else to_svg)(graph).rstrip("\n"))
            continue
        paths = {name: each.critical_path() for name, each in block_timings(function, latencies).items()}
        parts.append(_json(file, graph, paths) if format_ == "json" else "\n".join(_text(graph, paths)))
    text = ("\n\n" if format_ == "text" else "\n").join(parts)
    if parts:
        output.write([text + "\n"])
    return status


def _json(file: str, graph: Graph, paths: dict[str, int]) -> str:
    nodes, edges = list(map(asdict, graph.nodes)), [each._asdict() for each in graph.edges]
    name = readable_name(graph.function)
    return as_json({"file": file, "function": name, "nodes": nodes, "edges": edges, "critical_paths": paths})


def _text(graph: Graph, paths: dict[str, int]) -> Iterator[str]:
    kinds = Counter(each.kind for each in graph.edges)
    summary = ", ".join(f"{kinds[kind]:,} {kind}" for kind in Kind if kinds[kind])
    yield safe(
        f"{display_name(graph.function)}: {count(len(graph.nodes), 'instruction')}, {count(len(graph.edges), 'edge')}"
        + (f" ({summary})" if summary else "")
    )
    incoming: dict[int, list[Edge]] = defaultdict(list)
    for edge in graph.edges:
        incoming[edge.target].append(edge)
    width, block = len(str(len(graph.nodes) - 1)), None
    for node in graph.nodes:
        if node.block != block:
            block = node.block
            yield safe(f"{block}:  ; critical path {count(paths[block], 'cycle')}")
        yield safe(f"  {node.id:>{width}}  {node.text}")
        for edge in incoming[node.id]:
            carried = " (in a later iteration)" if edge.carried else ""
            yield safe(f"  {'':{width}}      after {edge.source:<{width}}  {edge.kind:<8}  {edge.reason}{carried}")
