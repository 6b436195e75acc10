"""Comparing the symbols that a pair reaches."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from llfp.ir.analysis.addresses import Addresses, Use, constants_in, symbols_in
from llfp.ir.analysis.linkage import may_be_replaced
from llfp.ir.analysis.mentions import module_uses
from llfp.ir.analysis.offsets import constant_offset
from llfp.ir.analysis.uses import used_values
from llfp.ir.attributes import enabled_features, in_range
from llfp.ir.catalogue import attributes, headers
from llfp.ir.catalogue.treatment import Change, Treatment
from llfp.ir.demangling import display_name
from llfp.ir.layout import layout_of
from llfp.ir.model import ConstantExpression, Function, Global, GlobalVariable, Local, Scalar
from llfp.ir.spelling import print_value
from llfp.kernel.contracts.headers import (
    Difference,
    attached,
    header_differences,
    metadata_changes,
    module_fields,
    own_promises,
    untested_promises,
)
from llfp.semantics.behaviour import Behaviour


class Reached:
    """The symbols that one side's functions name, and that their initializers lead to."""

    def __init__(self, side: Behaviour) -> None:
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
        in_header = headers.symbols_in_header(self.function) if self.function.trailer else []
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
    def _addresses(self) -> list[Addresses]:
        return list(map(Addresses, self.functions))

    def symbol(self, name: str) -> GlobalVariable | Function | None:
        return self.module.globals.get(name) or self.module.functions.get(name)

    def uses(self, name: str) -> list[Use]:
        return [use for each in self._addresses for use in each.uses(f"@{name}")] if name in self.names else []

    def address_matters(self, name: str) -> bool:
        return name in self.stored or any(each.kind in ("compares", "escapes") for each in self.uses(name))


def _is_literal(variable: GlobalVariable) -> bool:
    """Whether it is a local constant, whose name means nothing in another module."""
    return variable.constant and variable.linkage in headers.LOCAL_LINKAGES


def _is_own(variable: GlobalVariable) -> bool:
    return variable.initializer is not None and variable.linkage in headers.EXACT_LINKAGES


def _variable_fields(side: Reached, variable: GlobalVariable, as_text: bool) -> dict[str, object]:
    value = variable.initializer
    return headers.variable_fields(side.module, variable) | {
        "initializer": print_value(value) if value and as_text else value
    }


def _variable_changes(
    ours: GlobalVariable, theirs: GlobalVariable, source: Reached, target: Reached
) -> Iterator[Change]:
    as_text = ours.initializer != theirs.initializer  # constant expressions compare by identity
    before, after = _variable_fields(source, ours, as_text), _variable_fields(target, theirs, as_text)
    is_stored = ours.name in source.stored and ours.name in target.stored
    if _is_literal(ours) and _is_literal(theirs) and not is_stored and before["initializer"] != after["initializer"]:
        return  # two literals that share a name by chance
    may_grow = _is_own(theirs) and not may_be_replaced(target.module, theirs) and theirs.align > ours.align
    is_capped = theirs.thread_local and "MaxTLSAlign" in module_fields(target.module)[1]
    may_grow = may_grow and not (is_capped or theirs.attributes or theirs.properties.keys() & {"section", "comdat"})
    may_grow = may_grow and bool(ours.align or theirs.align >= layout_of(source.module).alignment(ours.type))
    yield from (each for each in headers.SYMBOL.changes(before, after) if not (each.name == "align" and may_grow))
    yield from attributes.VARIABLE.changes(ours.attributes, theirs.attributes)
    yield from metadata_changes(attached(source.module, ours.metadata), attached(target.module, theirs.metadata))


def _of_symbol(name: str, source: Reached, target: Reached) -> list[Difference]:
    def differences(changes: Iterable[Change]) -> list[Difference]:
        return [Difference(each, display_name(name)) for each in changes]

    ours, theirs = source.symbol(name), target.symbol(name)
    before, after = (side.module.alias_texts.get(name) for side in (source, target))
    if before != after and name in source.names:
        return differences([Change("alias", Treatment.MATCH, before, after)])
    if isinstance(theirs, Function) and not isinstance(ours, GlobalVariable):
        # Nothing has proved the attributes of a function that the source does not reach.
        found = own_promises(theirs) if ours is None or (theirs.is_definition and name not in source.names) else []
        if ours is None or ours is theirs:
            return found
        is_tested = theirs.is_definition or any(each.kind == "calls" for each in target.uses(name))
        return found + header_differences(ours, theirs) + ([] if is_tested else untested_promises(ours, theirs))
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
        if name != own and not name.startswith("llvm."):
            found += _without_inferred_unnamed(_of_symbol(name, source, target), name, target)
    return found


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


def unnamed_aliases(source: Reached, target: Reached) -> Iterator[str]:
    """The model resolves an alias to its aliasee, but an `unnamed_addr` alias may have another address."""
    for each in target.constants if target.module.aliases else ():
        if isinstance(each, Global) and headers.is_unnamed_alias(target.module, each.alias):
            ours = {one.alias for one in source.constants if isinstance(one, Global) and one.name == each.name}
            is_kept = ours == {each.alias} and headers.is_unnamed_alias(source.module, each.alias)
            if not is_kept and target.address_matters(each.name):
                yield f"{display_name(each.alias)} need not have the address of {display_name(each.name)}"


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
