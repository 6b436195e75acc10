"""Comparing the headers of two functions, or of two modules."""

import re
from collections.abc import Iterator, Mapping
from itertools import zip_longest
from typing import NamedTuple
from weakref import WeakKeyDictionary

from llfp.errors import Span
from llfp.ir import display_name, parse_type
from llfp.ir.callgraph import reached_instructions
from llfp.ir.catalogue import attributes, headers, metadata
from llfp.ir.catalogue.treatment import Change, Treatment
from llfp.ir.layout import layout_description
from llfp.ir.model import Attributes, Function, Instruction, Module, Verbatim
from llfp.ir.nodes import node_contents, node_operands
from llfp.semantics.behaviours import ruled_out

_IN_MEMORY = frozenset({"byref", "byval", "inalloca", "preallocated"})
_PROCESSOR = frozenset({'"target-cpu"', '"target-features"'})
_USES_ENVIRONMENT = re.compile(r"\.(constrained|rounding|fpenv|fpmode)\b|xcsr")
_ASSEMBLY = re.compile(r'^[ \t]*module\s+asm\s+("[^"]*")', re.MULTILINE)
_NOT_CALLED = re.compile(r'@([-\w$.]++|"[^"]*")(?!\()')
_module_fields: WeakKeyDictionary[Module, tuple[dict[str, object], dict[str, object]]] = WeakKeyDictionary()
_addresses_taken: WeakKeyDictionary[Module, set[str]] = WeakKeyDictionary()


class Difference(NamedTuple):
    change: Change
    place: str
    span: Span | None = None

    def __str__(self) -> str:
        return f"the target {self.change} {self.place}{at_line(self.span)}"

    @property
    def breaks_abi(self) -> bool:
        """Whether it surely does. Two types may be passed alike, and a numbered convention may have a name too."""
        name, treatment, before, after = self.change
        if name == "convention":
            return not any(re.fullmatch(r"cc\d+", str(each)) for each in (before, after))
        return treatment is Treatment.ABI and name != "slot-alignment" and None in (before, after)


def at_line(span: Span | None) -> str:
    return f" (line {span.line})" if span and span.line else ""


def value_attributes(marks: Attributes, function: Function) -> Mapping[str, object]:
    """With types by their structure, since a name may mean another type in another module."""
    if attributes.NAME_A_TYPE.isdisjoint(marks):
        return marks
    found: dict[str, object] = dict(marks)
    for name in attributes.NAME_A_TYPE.intersection(marks):
        found[name] = parse_type(marks[name], function.module, function.span)
    if "align" in marks and not _IN_MEMORY.isdisjoint(marks):
        found["slot-alignment"] = marks["align"]
    return found


def attached(module: Module, attachments: list[tuple[str, str]]) -> dict[str, object]:
    """A symbol's metadata by its contents."""
    kinds = {kind for kind, _ in attachments if not metadata.SYMBOL.ignores(kind)}
    return {kind: {node_contents(module, node) for each, node in attachments if each == kind} for kind in kinds}


def is_convergent(function: Function, instruction: Instruction) -> bool:
    """As in LLVM, a known callee has the last word."""
    callee = function.module.functions.get(instruction.callee_name or "")
    return instruction.call is not None and "convergent" in (callee or instruction.call).attributes


def _is_only_called(function: Function) -> bool:
    """Whether all its callers are direct calls in its module, each of which is held to agree with it."""
    module = function.module
    if function.linkage not in headers.LOCAL_LINKAGES:
        return False
    if module not in _addresses_taken:
        code = re.sub(r"(?m)^[ \t]*;.*", "", module.text)
        _addresses_taken[module] = set(_NOT_CALLED.findall(code))
    return function.name not in _addresses_taken[module]


def _assumes_default_environment(function: Function) -> bool:
    """Whether it has constrained operations, and each says that it may be treated as an ordinary one."""
    operands = (each for instruction in function.instructions() for each in instruction.operands)
    words = {each.text.strip('!"') for each in operands if isinstance(each, Verbatim)}
    settings = {each for each in words if each.startswith(("round.", "fpexcept."))}
    return bool(settings) and settings <= {"round.tonearest", "fpexcept.ignore"}


def _is_justified(change: Change, source: Function, target: Function) -> bool:
    """Whether the target's body shows the change to be right, as it does where LLVM infers one."""
    if change.name in _PROCESSOR:
        # A function that names no processor is compiled for the command line's, which `opt -mattr` writes into it.
        is_unnamed = _PROCESSOR.isdisjoint(source.attributes)
        return is_unnamed and source.module is not target.module and bool(target.module.triple)
    if change.name == "vscale_range" and change.before:
        from llfp.ir.scalable import allows, vscale_range

        least, most = vscale_range(source)
        return allows(target, least) and allows(target, most or 1 << 32)
    if change.name == "mustprogress":
        return "willreturn" in target.attributes
    if not target.is_definition:
        return False
    if change.name == "convention":
        return source.module is not target.module and _is_only_called(target)
    calls = (each for each in reached_instructions(target) if each.call)
    if change.name == "convergent":
        return not any(
            is_convergent(target, each) and not target.module.defines(each.callee_name or "") for each in calls
        )
    if change.name == "strictfp":
        names = (each.callee_name or "" for each in calls)
        return _assumes_default_environment(source) and all(
            name.startswith("llvm.") and not _USES_ENVIRONMENT.search(name) for name in names
        )
    if change.name == "nofree":
        names = (each.callee_name or "" for each in calls)
        return "frees memory" in ruled_out(target.attributes) or all(
            name.startswith("llvm.") or target.module.defines(name) for name in names
        )
    return False


def _changes(source: Function, target: Function) -> Iterator[tuple[Change, str]]:
    for change in headers.SYMBOL.changes(headers.function_fields(source), headers.function_fields(target)):
        yield change, ""
    table = attributes.FUNCTION if target.is_definition else attributes.CALL_SITE
    for change in table.changes(source.attributes, target.attributes):
        yield change, ""
    for change in attributes.RESULT.changes(source.return_attributes, target.return_attributes):
        yield change, "the result of "
    for number, (ours, theirs) in enumerate(zip_longest(source.parameters, target.parameters), 1):
        marks = value_attributes(ours.attributes if ours else {}, source)
        for change in attributes.PARAMETER.changes(
            marks, value_attributes(theirs.attributes if theirs else {}, target)
        ):
            yield change, f"parameter {number} of "
    if source.metadata or target.metadata:
        for change in metadata.SYMBOL.changes(*(attached(each.module, each.metadata) for each in (source, target))):
            yield change._replace(name=f"!{change.name}"), ""


def _as_written(function: Function) -> object:
    marks = [(each.type, each.attributes) for each in function.parameters]
    fields = function.linkage, function.qualifiers, function.address, function.trailer, function.align
    return *fields, function.variadic, function.is_definition, function.return_type, function.return_attributes, marks


def header_differences(source: Function, target: Function) -> list[Difference]:
    is_plain = not (source.metadata or target.metadata) and all(
        attributes.NAME_A_TYPE.isdisjoint(each.attributes) for each in source.parameters
    )
    if is_plain and source.attributes == target.attributes and _as_written(source) == _as_written(target):
        return []
    return [
        Difference(change, place + display_name(target.name), target.span)
        for change, place in _changes(source, target)
        if not _is_justified(change, source, target)
    ]


def own_promises(function: Function) -> list[Difference]:
    """Those of a function that the source has no counterpart of."""
    bare = Function(function.module, function.name, function.return_type, [], function.span)
    bare.qualifiers, bare.linkage, bare.address = function.qualifiers, function.linkage, function.address
    return [each for each in header_differences(bare, function) if each.change.treatment is Treatment.PROMISE]


def module_fields(module: Module) -> tuple[dict[str, object], dict[str, object]]:
    """Its header, and its flags."""
    if module not in _module_fields:
        errno = module.metadata.get("!llvm.errno.tbaa")
        fields: dict[str, object] = {
            "triple": module.triple,
            "datalayout": layout_description(module),
            "asm": (_ASSEMBLY.findall(module.text) if "asm" in module.text else None) or None,
            "llvm.errno.tbaa": errno and node_contents(module, errno),
        }
        flags: dict[str, object] = {}
        for node in node_operands(module, module.metadata.get("!llvm.module.flags", "")):
            name = "".join(node_operands(module, node)[1:2]).strip('!"').replace(" ", "-")
            if not metadata.MODULE_FLAG.ignores(name):
                flags[name] = node_contents(module, node)
        _module_fields[module] = fields, flags
    return _module_fields[module]


def module_differences(source: Module, target: Module) -> list[Difference]:
    if source is target:
        return []
    (ours, our_flags), (theirs, their_flags) = module_fields(source), module_fields(target)
    found = [Difference(each, "the module") for each in headers.MODULE.changes(ours, theirs)]
    return found + [
        Difference(each, "the module's flags") for each in metadata.MODULE_FLAG.changes(our_flags, their_flags)
    ]
