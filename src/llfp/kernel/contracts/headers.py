"""Comparing the headers of two functions, or of two modules."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import zip_longest
from typing import NamedTuple
from weakref import WeakKeyDictionary

from llfp.errors import Span
from llfp.ir.analysis.callgraph import reached_instructions
from llfp.ir.analysis.linkage import may_be_replaced
from llfp.ir.analysis.mentions import module_uses
from llfp.ir.attributes import allows_vscale, named_type, stack_probe_size, vscale_range
from llfp.ir.catalogue import attributes, headers, metadata
from llfp.ir.catalogue.effects import Effect, ruled_out
from llfp.ir.catalogue.intrinsics import constraints
from llfp.ir.catalogue.treatment import Change, Table, Treatment
from llfp.ir.demangling import display_name
from llfp.ir.layout import DataLayout, layout_description
from llfp.ir.model import REPLACEABLE, Attributes, Function, Instruction, Module
from llfp.ir.nodes import module_flags, node_contents
from llfp.ir.types import ArrayType, StructType, Type, VectorType
from llfp.kernel.contracts.variants import holds_of_declaration

Fields = Mapping[str, object]

_TYPED = attributes.NAME_A_TYPE | {"elementtype"}
_IN_MEMORY = attributes.NAME_A_TYPE - {"sret"}
_VECTOR_WIDTHS = ('"min-legal-vector-width"', '"prefer-vector-width"')
_PROBE = '"stack-probe-size"'
_MAY_BE_NATIVE = re.compile(r"cc\d+|arm_\w+|x86_64_sysvcc")
_CHOSEN_BY_PASSES = ("", "fastcc", "coldcc")
_GPU_INTRINSICS = tuple(f"llvm.{each}." for each in ("amdgcn", "dx", "nvvm", "r600", "spv"))
_DEFAULT_ENVIRONMENT = {"tonearest", "ignore"}
_USES_ENVIRONMENT = re.compile(r"\.(constrained|rounding|fpenv|fpmode)\b|xcsr")
_module_fields: WeakKeyDictionary[Module, tuple[Fields, Fields]] = WeakKeyDictionary()


class Difference(NamedTuple):
    change: Change
    place: str
    span: Span | None = None

    def __str__(self) -> str:
        return f"the target {self.change} {self.place}{at_line(self.span)}"

    @property
    def breaks_abi(self) -> bool:
        """Whether it surely does. Two types may be passed alike, and a convention may have two names."""
        name, treatment, before, after = self.change
        if name == "convention":
            return not any(_MAY_BE_NATIVE.fullmatch(str(each)) for each in (before, after))
        return treatment is Treatment.ABI and name not in attributes.DERIVED and None in (before, after)


def at_line(span: Span | None) -> str:
    return f" (line {span.line})" if span and span.line else ""


def value_attributes(marks: Attributes, function: Function) -> Mapping[str, object]:
    """With derived entries, and with types resolved, since a name may mean another type in another module."""
    is_sanitized = "noundef" in marks and "sanitize_memory" in function.attributes
    if _TYPED.isdisjoint(marks) and not is_sanitized:
        return marks
    found: dict[str, object] = dict(marks)
    if is_sanitized:
        found["sanitized-noundef"] = ""
    for name in _TYPED.intersection(marks):
        found[name] = named_type(marks, name, function)
    if "align" in marks and not _IN_MEMORY.isdisjoint(marks):
        found["slot-alignment"] = marks["align"]
    return found


def attached(module: Module, attachments: list[tuple[str, str]]) -> dict[str, object]:
    """A symbol's metadata by its contents."""
    kinds = {kind for kind, _ in attachments if not metadata.SYMBOL.ignores(kind)}
    return {kind: {node_contents(module, node) for each, node in attachments if each == kind} for kind in kinds}


def is_convergent(function: Function, instruction: Instruction) -> bool:
    """As in LLVM, a callee's attribute overrides the call's, and an intrinsic has it even if it is not written."""
    callee = function.module.functions.get(name := instruction.callee_name or "")
    if name.startswith(_GPU_INTRINSICS) and not (callee and "nounwind" in callee.attributes):
        return True
    return instruction.call is not None and "convergent" in (callee or instruction.call).attributes


def _is_only_called(function: Function) -> bool:
    """Whether all its uses are direct calls in its module, with its convention."""
    own = headers.convention(function.qualifiers)
    return function.linkage in headers.LOCAL_LINKAGES and all(
        (kind, headers.convention(words)) == ("calls", own)
        for kind, words in module_uses(function.module, function.name)
    )


def _has_final_body(module: Module, name: str) -> bool:
    callee = module.peek(name) if module.defines(name) else None
    return bool(callee and callee.linkage in headers.EXACT_LINKAGES and not may_be_replaced(module, callee))


def _widest_vector(types: Iterable[Type]) -> int:
    """In bits."""
    widths = [0]
    for each in types:
        if isinstance(each, VectorType):
            widths.append(DataLayout().bit_size(each.element) * each.count)
        elif isinstance(each, ArrayType | StructType):
            widths.append(_widest_vector([each.element] if isinstance(each, ArrayType) else each.fields))
    return max(widths)


def _signature(function: Function) -> list[Type]:
    return [function.return_type, *(each.type for each in function.parameters)]


def vector_passing(function: Function, types: Iterable[Type]) -> object:
    """The attributes that decide in which registers a function passes these types. None if no attribute does."""
    if (width := _widest_vector(types)) <= 128:
        return None
    names = ('"target-cpu"', '"target-features"', *(_VECTOR_WIDTHS if width > 256 else ()))
    return tuple(map(function.attributes.get, names))


def _settings(instructions: Iterable[Instruction]) -> set[str]:
    """The rounding modes and exception behaviours that they name."""
    return {word for each in map(constraints, instructions) for word in (each.rounding, each.exceptions) if word}


def _assumes_default_environment(function: Function) -> bool:
    """Whether all its constrained operations assume the default environment, and some do so on every path."""
    entry = (each for block in function.blocks[:1] for each in block.instructions)
    return _settings(entry) == _settings(function.instructions()) == _DEFAULT_ENVIRONMENT


def _is_justified(change: Change, source: Function, target: Function) -> bool:
    """Whether the target's body shows the change to be right, as it does where LLVM infers one."""
    if change.name == "vscale_range" and change.before:
        least, most = vscale_range(source)
        return allows_vscale(target, least) and allows_vscale(target, most or 1 << 32)
    if change.before is None and holds_of_declaration(change.name, target):
        return True
    if change.name == "mustprogress":
        return "willreturn" in target.attributes
    if not target.is_definition or target.linkage in REPLACEABLE:
        return False
    if change.name == "convention":
        return source.module is not target.module and change.after in _CHOSEN_BY_PASSES and _is_only_called(target)
    calls = (each for each in reached_instructions(target) if each.call)
    names = (each.callee_name or "" for each in calls)
    if change.name == "convergent":
        return not any(
            is_convergent(target, each) and not _has_final_body(target.module, each.callee_name or "") for each in calls
        )
    if change.name == "strictfp":
        return _assumes_default_environment(source) and all(
            name.startswith("llvm.") and not _USES_ENVIRONMENT.search(name) for name in names
        )
    if change.name == "nofree":
        return Effect.FREES in ruled_out(target.attributes) or (
            target.linkage in headers.EXACT_LINKAGES
            and all(name.startswith("llvm.") or _has_final_body(target.module, name) for name in names)
        )
    return False


def _of_code_generation(source: Function, target: Function) -> Iterator[Change]:
    before, after = (vector_passing(each, _signature(each)) for each in (source, target))
    if before != after:
        yield Change("vector registers", Treatment.MATCH, before, after)
    (ours, old), (theirs, new) = ((each.attributes.get(_PROBE), stack_probe_size(each)) for each in (source, target))
    if ours != theirs and (old is None or new is None or new > old):
        yield Change(_PROBE, Treatment.MATCH, ours or old, theirs or new)


def untested_promises(source: Function, target: Function) -> list[Difference]:
    """The modelled attributes that a function gains. They are not proved if its linked body is not the one run."""
    known = ruled_out(source.attributes)
    names = [name for name, value in target.attributes.items() if not ruled_out({name: value}) <= known]
    names += sorted({"mustprogress", "nocallback"} & target.attributes.keys() - source.attributes.keys())
    ours, theirs = ([each.return_attributes, *(one.attributes for one in each.parameters)] for each in (source, target))
    names += [name for a, b in zip(ours, theirs, strict=False) for name in b if b[name] != a.get(name)]
    place = f"{display_name(target.name)}, whose body may be another"
    return [Difference(Change(name, Treatment.PROMISE, None, ""), place, target.span) for name in names]


def metadata_changes(source: Fields, target: Fields) -> Iterator[Change]:
    return (each._replace(name=f"!{each.name}") for each in metadata.SYMBOL.changes(source, target))


def _changes(source: Function, target: Function) -> Iterator[tuple[str, Iterable[Change]]]:
    """By the part of the header, as a message names it."""

    def of_value(table: Table, ours: Attributes, theirs: Attributes) -> Iterator[Change]:
        return table.changes(value_attributes(ours, source), value_attributes(theirs, target))

    table = attributes.FUNCTION if target.is_definition else attributes.CALL_SITE
    yield "", headers.SYMBOL.changes(headers.function_fields(source), headers.function_fields(target))
    yield "", table.changes(source.attributes, target.attributes)
    yield "", _of_code_generation(source, target)
    yield "the result of ", of_value(attributes.RESULT, source.return_attributes, target.return_attributes)
    marks = ([each.attributes for each in side.parameters] for side in (source, target))
    for number, (ours, theirs) in enumerate(zip_longest(*marks, fillvalue=Attributes()), 1):
        yield f"parameter {number} of ", of_value(attributes.PARAMETER, ours, theirs)
    yield "", metadata_changes(*(attached(each.module, each.metadata) for each in (source, target)))


def _unjustified(source: Function, target: Function) -> list[Difference]:
    found = ((change, part) for part, changes in _changes(source, target) for change in changes)
    return [
        Difference(change, part + display_name(target.name), target.span)
        for change, part in found
        if not _is_justified(change, source, target)
    ]


def _as_written(function: Function) -> object:
    marks = [(each.type, each.attributes) for each in function.parameters]
    fields = function.linkage, function.qualifiers, function.address, function.trailer, function.align
    return *fields, function.variadic, function.is_definition, function.return_type, function.return_attributes, marks


def header_differences(source: Function, target: Function) -> list[Difference]:
    # Most headers are unchanged, which the text shows unless it names nodes, types or comdats.
    is_plain = not (source.metadata or target.metadata or source.trailer) and all(
        attributes.NAME_A_TYPE.isdisjoint(each.attributes) for each in source.parameters
    )
    if is_plain and source.attributes == target.attributes and _as_written(source) == _as_written(target):
        return []
    found = _unjustified(source, target)
    is_exact = not target.is_definition or target.linkage in headers.EXACT_LINKAGES
    return found if is_exact else found + untested_promises(source, target)


def own_promises(function: Function) -> list[Difference]:
    """The unproved promises of a function that has no counterpart in the source."""
    bare = Function(function.module, function.name, function.return_type, [], function.span)
    bare.qualifiers, bare.linkage, bare.address = function.qualifiers, function.linkage, function.address
    return [each for each in _unjustified(bare, function) if each.change.treatment is Treatment.PROMISE]


def module_fields(module: Module) -> tuple[Fields, Fields]:
    """Its header, and its flags."""
    if module not in _module_fields:
        errno = module.metadata.get("!llvm.errno.tbaa")
        fields: dict[str, object] = {
            "triple": module.triple,
            "datalayout": layout_description(module),
            "asm": module.assembly or None,
            "llvm.errno.tbaa": errno and node_contents(module, errno),
        }
        named = {name.replace(" ", "-"): node for name, _, node in module_flags(module)}
        flags = {
            name: node_contents(module, node) for name, node in named.items() if not metadata.MODULE_FLAG.ignores(name)
        }
        _module_fields[module] = fields, flags
    return _module_fields[module]


def module_differences(source: Module, target: Module) -> list[Difference]:
    if source is target:
        return []
    (ours, our_flags), (theirs, their_flags) = module_fields(source), module_fields(target)
    found = [Difference(each, "the module") for each in headers.MODULE.changes(ours, theirs)]
    if source.data_layout and ours["datalayout"] != theirs["datalayout"]:
        # Even with no pointer in sight it rules the frame, and what is passed in memory.
        found.append(Difference(Change("target datalayout", Treatment.MATCH, "", ""), "the module"))
    return found + [
        Difference(each, "the module's flags") for each in metadata.MODULE_FLAG.changes(our_flags, their_flags)
    ]
