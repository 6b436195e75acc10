"""Comparing the symbols that a pair reaches."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from llfp.ir.analysis.addresses import Addresses, Use, constants_in, symbols_in
from llfp.ir.analysis.constants import nonzero_bytes, structure
from llfp.ir.analysis.linkage import may_be_replaced
from llfp.ir.analysis.mentions import module_uses
from llfp.ir.analysis.offsets import constant_offset
from llfp.ir.analysis.uses import used_values
from llfp.ir.attributes import enabled_features, in_range
from llfp.ir.catalogue import attributes, headers
from llfp.ir.catalogue.treatment import Change, Treatment
from llfp.ir.demangling import display_name
from llfp.ir.layout import DataLayout, layout_of
from llfp.ir.model import ConstantExpression, Function, Global, GlobalVariable, Local, Scalar
from llfp.ir.names import symbols_in_text
from llfp.ir.spelling import print_value
from llfp.ir.types import holds_pointer
from llfp.kernel.contracts.headers import (
    Difference,
    attached,
    header_differences,
    metadata_changes,
    module_fields,
    own_promises,
    untested_promises,
)
from llfp.kernel.contracts.heap import is_true_of_declaration
from llfp.kernel.identity import is_same_symbol
from llfp.semantics.behaviour import Behaviour
from llfp.semantics.state.blocks import arms
from llfp.semantics.state.world import LOCAL_BLOCKS


class Reached:
    """The symbols that one side's functions name, and that their initializers lead to."""

    def __init__(self, side: Behaviour) -> None:
        self.behaviour = side
        self.function, self.module = side.trace.function, side.trace.function.module
        self.functions = sorted(side.trace.functions_run, key=lambda each: (each is not side.trace.function, each.name))
        self.constants = [
            each
            for function in self.functions
            for instruction in function.instructions()
            for value in used_values(instruction)
            if not isinstance(value, Local | Scalar)
            for each in constants_in(value)
        ]
        self.mentions = [each.name for each in self.constants if isinstance(each, Global)]
        in_header = symbols_in_text(self.function.trailer)
        self.names = dict.fromkeys(self.mentions + in_header)
        self.stored = set(in_header)
        """Those whose addresses are in initializers, or in the function's header."""
        pending = list(self.names)
        while pending:
            if variable := self.module.globals.get(pending.pop()):
                inner = dict.fromkeys(symbols_in(variable.initializer))
                pending += [name for name in inner if name not in self.names]
                self.names |= inner
                self.stored.update(inner)
        self.variables = [self.module.globals[name] for name in self.names if name in self.module.globals]

    @cached_property
    def aliases(self) -> list[str]:
        """The aliases and ifuncs among them, and the aliases by which they are called."""
        held = (each for variable in self.variables for each in constants_in(variable.initializer))
        second_names = [each.alias for each in (*self.constants, *held) if isinstance(each, Global)]
        return sorted(self.module.alias_texts.keys() & {*self.names, *second_names})

    @cached_property
    def _addresses(self) -> list[Addresses]:
        return list(map(Addresses, self.functions))

    def symbol(self, name: str) -> GlobalVariable | Function | None:
        return self.module.globals.get(name) or self.module.functions.get(name)

    def uses(self, name: str) -> list[Use]:
        return [use for each in self._addresses for use in each.uses(f"@{name}")] if name in self.names else []

    def only_calls(self, name: str) -> bool:
        """Whether each use is a direct call, at which the model holds the function to its attributes."""
        calls = (each.kind == "calls" and each.instruction.callee_name == name for each in self.uses(name))
        return name not in self.stored and all(calls)

    def address_matters(self, name: str) -> bool:
        return name in self.stored or any(each.kind in ("compares", "escapes") for each in self.uses(name))


def _is_literal(variable: GlobalVariable) -> bool:
    """Whether it is a local constant, whose name means nothing in another module."""
    return variable.constant and variable.linkage in headers.LOCAL_LINKAGES


def _is_own(variable: GlobalVariable) -> bool:
    return variable.initializer is not None and variable.linkage in headers.EXACT_LINKAGES


def _variable_fields(side: Reached, variable: GlobalVariable) -> dict[str, object]:
    return headers.variable_fields(side.module, variable) | {"initializer": structure(variable.initializer)}


def _surely_differ(layout: DataLayout, ours: GlobalVariable, theirs: GlobalVariable) -> bool:
    if layout.alloc_size(ours.type) != layout.alloc_size(theirs.type):
        return True
    before, after = (each.initializer and nonzero_bytes(layout, each.initializer) for each in (ours, theirs))
    return before is not None and after is not None and before != after


def _variable_changes(
    ours: GlobalVariable, theirs: GlobalVariable, source: Reached, target: Reached
) -> Iterator[Change]:
    before, after = _variable_fields(source, ours), _variable_fields(target, theirs)
    if ours.constant and theirs.constant and before["initializer"] != after["initializer"]:
        # The model takes them for two objects, which is right only if their bytes differ.
        if not _surely_differ(layout_of(source.module), ours, theirs):
            yield Change("definition", Treatment.MATCH, "", "")
        elif _is_literal(ours) and _is_literal(theirs) and ours.name not in source.stored & target.stored:
            return  # two literals that share a name by chance
    may_grow = _is_own(theirs) and not may_be_replaced(target.module, theirs) and theirs.align > ours.align
    is_capped = theirs.thread_local and "MaxTLSAlign" in module_fields(target.module)[1]
    may_grow = may_grow and not (is_capped or theirs.attributes or theirs.properties.keys() & {"section", "comdat"})
    may_grow = may_grow and bool(ours.align or theirs.align >= layout_of(source.module).alignment(ours.type))
    yield from (each for each in headers.SYMBOL.changes(before, after) if not (each.name == "align" and may_grow))
    yield from attributes.VARIABLE.changes(ours.attributes, theirs.attributes)
    yield from metadata_changes(attached(source.module, ours.metadata), attached(target.module, theirs.metadata))


def _has_a_new_type(ours: Function, theirs: Function) -> bool:
    """Of an internal definition, as when a dead argument is dropped."""
    before, after = (headers.function_fields(each)["type"] for each in (ours, theirs))
    return before != after and all(e.is_definition and e.linkage in headers.LOCAL_LINKAGES for e in (ours, theirs))


def _of_symbol(name: str, source: Reached, target: Reached) -> list[Difference]:
    def differences(changes: Iterable[Change]) -> list[Difference]:
        return [Difference(each, display_name(name)) for each in changes]

    ours, theirs = source.symbol(name), target.symbol(name)
    if isinstance(theirs, Function) and not isinstance(ours, GlobalVariable):
        # Nothing has proved the attributes of a function that the source does not reach.
        found = own_promises(theirs) if ours is None or (theirs.is_definition and name not in source.names) else []
        if ours and _has_a_new_type(ours, theirs) and target.only_calls(name):
            # Each side runs its own body, so only what the whole function promises is compared.
            whole = (e for e in header_differences(ours, theirs) if e.place == display_name(name))
            parts = (e for e in own_promises(theirs) if e.place != display_name(name))
            return [*parts, *(each for each in whole if each.change.name != "type")]
        if not (ours is None or ours is theirs):
            is_tested = theirs.is_definition or target.only_calls(name)
            found += header_differences(ours, theirs) + ([] if is_tested else untested_promises(ours, theirs))
        return [each for each in found if not is_true_of_declaration(each.change, theirs, target.functions)]
    if theirs is None or ours is theirs:
        return []
    if isinstance(theirs, GlobalVariable) and not isinstance(ours, Function):
        if ours:
            return differences(_variable_changes(ours, theirs, source, target))
        return [] if _is_own(theirs) else differences([Change("linkage", Treatment.MATCH, None, theirs.linkage)])
    return differences([Change("type", Treatment.MATCH, type(ours), type(theirs))])


def _is_address_significant(side: Reached, name: str) -> bool:
    uses = module_uses(side.module, name)
    return side.address_matters(name) or any(kind in ("compares", "escapes") for kind, _ in uses)


def _without_inferred_unnamed(found: Iterable[Difference], name: str, target: Reached) -> Iterator[Difference]:
    """If the module never uses the address, `local_unnamed_addr` holds, and `unnamed_addr` of a local symbol."""
    for each in found:
        if each.change.name in headers.UNNAMED and not _is_address_significant(target, name):
            symbol = target.symbol(name) or target.function
            if each.change.name == "local_unnamed_addr" or symbol.linkage in headers.LOCAL_LINKAGES:
                continue
        yield each


def symbol_differences(source: Reached, target: Reached) -> list[Difference]:
    """Of the function under check, and of all that the target reaches. LLVM fixes the header of an intrinsic."""
    own = target.function.name
    found = list(_without_inferred_unnamed(header_differences(source.function, target.function), own, target))
    for name in target.names:
        if name != own and (name in target.module.globals or not name.startswith("llvm.")):
            found += _without_inferred_unnamed(_of_symbol(name, source, target), name, target)
    return [*found, *_changed_aliases(source, target), *_inexact_pointers(target)]


def hidden_code(source: Reached, target: Reached) -> Iterator[str]:
    """Callees that run code outside their bodies, or that one side inlines into a caller with other attributes."""
    for one, other in ((source, target), (target, source)):
        for callee in one.functions[1:]:
            if "naked" in callee.attributes or "prologue" in headers.function_fields(callee):
                yield f"{display_name(callee.name)} is `naked` or has a `prologue`, which is not modelled"
            if callee.name not in other.names and (need := _unmet_need(callee, source.function, one is source, target)):
                yield f"only one side calls {display_name(callee.name)}, whose `{need}` its caller lacks"


def _unmet_need(callee: Function, caller: Function, is_inlined: bool, target: Reached) -> str | None:
    """The attribute that a caller lacks: of the processor for a new call, or of the frame for an inlined one."""
    if not is_inlined:
        if callee.attributes.get('"target-cpu"') not in (None, caller.attributes.get('"target-cpu"')):
            return '"target-cpu"'
        return None if enabled_features(callee) <= enabled_features(caller) else '"target-features"'
    if "gc" in headers.function_fields(callee).keys() - headers.function_fields(target.function).keys():
        return "gc"
    kept = {name for each in target.functions for name in each.attributes}
    return next(
        (name for name in callee.attributes if name.startswith(attributes.INHERITED) and name not in kept), None
    )


def _changed_aliases(source: Reached, target: Reached) -> Iterator[Difference]:
    """The model takes an alias for its aliasee, or knows nothing of it. So both modules must mean the same by it."""
    for one, other in ((source, target), (target, source)):
        for name in one.aliases if one.module.alias_texts else ():
            if name in one.module.aliases and name not in one.names:
                is_kept = f"@{name}" in other.module.names_in_text or name in other.module.functions
                is_known = not is_kept or one.module.alias_texts[name] == other.module.alias_texts.get(name)
            else:
                is_known = name in other.aliases and is_same_symbol(source.module, target.module, name)
            if not is_known:
                yield Difference(Change("alias", Treatment.MATCH, "", ""), display_name(name))


def unnamed_aliases(source: Reached, target: Reached) -> Iterator[str]:
    """The model resolves an alias to its aliasee, but an `unnamed_addr` alias may have another address."""
    ours, theirs = ([each for each in side.constants if isinstance(each, Global)] for side in (source, target))
    for alias in target.aliases if target.module.aliases else ():
        name = target.module.aliases.get(alias)
        if name and headers.is_unnamed_alias(target.module, alias) and target.address_matters(name):
            before, after = ({each.alias for each in side if each.name == name} for side in (ours, theirs))
            is_held = name in target.stored and not all(
                is_same_symbol(source.module, target.module, each.name)
                for each in target.variables
                if name in symbols_in(each.initializer)
            )
            if is_held or (alias in after and before != {alias}):
                yield f"{display_name(alias)} need not have the address of {display_name(name)}"


def _inexact_pointers(target: Reached) -> Iterator[Difference]:
    """Other copies of an ODR constant may make its bytes poison, which is modelled only for numbers."""
    memory, module = target.behaviour.memory, target.module
    read = {block.value for each in memory.accesses if not each.writes for block in arms(each.pointer.block)}
    for block, held in memory.objects.items():
        variable = module.globals.get(held.name) if block in read and block < LOCAL_BLOCKS and held.contents else None
        if variable and variable.linkage not in headers.EXACT_LINKAGES and holds_pointer(variable.type):
            place = f"a pointer in {display_name(variable.name)}, of which another definition may be linked"
            yield Difference(Change("load", Treatment.PROMISE, None, ""), place)


def left_to_the_linker(side: Reached) -> Iterator[str]:
    """The symbols whose addresses or contents the linker decides in ways that are not modelled."""
    for variable in side.variables:
        if any(kind == "absolute_symbol" for kind, _ in variable.metadata) and side.address_matters(variable.name):
            yield f"the `!absolute_symbol` of {display_name(variable.name)} is not modelled"
    for function in filter(None, map(side.module.functions.get, side.names)):
        if "prefix" in function.trailer and any(each.kind == "reads" for each in side.uses(function.name)):
            yield f"the `prefix` of {display_name(function.name)} is not modelled"
    if "SemanticInterposition" in module_fields(side.module)[1]:
        fields = {each.name: headers.function_fields(each) for each in side.functions[1:]}
        fields |= {each.name: headers.variable_fields(side.module, each) for each in side.variables if each.constant}
        for name in (name for name, each in fields.items() if "definition" in each and "dso_local" not in each):
            yield f"{display_name(name)} may be interposed, which is not modelled"


def _ranges(side: Reached) -> list[tuple[str, object]]:
    """Each symbol that an expression limits with `inrange`, and the bounds, counted from its start if they can be."""
    found: list[tuple[str, object]] = []
    for each in side.constants:
        if isinstance(each, ConstantExpression) and each.instruction.detail:
            is_direct = isinstance(each.instruction.operands[0], Global)
            offset = constant_offset(each.instruction, layout_of(side.module)) if is_direct else None
            bounds = print_value(each) if offset is None else tuple(offset + end for end in in_range(each.instruction))
            found += [(name, bounds) for name in symbols_in(each)]
    return found


def gained_ranges(source: Reached, target: Reached) -> Iterator[str]:
    """An `inrange` needs the same bounds in the source, and one on each of the source's uses of the symbol."""
    for name, bounds in _ranges(target):
        ours = [each for symbol, each in _ranges(source) if symbol == name]
        if bounds not in ours or len(ours) < source.mentions.count(name):
            yield f"the target adds `inrange` to an address in {display_name(name)}"
