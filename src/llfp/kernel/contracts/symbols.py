"""Comparing the symbols that a pair reaches, and what only their whole module can tell of them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property

from llfp.ir import display_name, print_value
from llfp.ir.analysis.addresses import Addresses, Use, constants_in, symbols_in
from llfp.ir.analysis.locals import constant_offset
from llfp.ir.analysis.mentions import module_uses
from llfp.ir.analysis.uses import used_values
from llfp.ir.attributes import enabled_features
from llfp.ir.catalogue import attributes, headers, metadata
from llfp.ir.catalogue.treatment import Change
from llfp.ir.layout import layout_of
from llfp.ir.model import ConstantExpression, Function, Global, GlobalVariable, Local, Scalar
from llfp.kernel.contracts.headers import (
    Difference,
    attached,
    header_differences,
    module_fields,
    own_promises,
    untested_promises,
)
from llfp.semantics.machine import Machine

_CHANGE_THE_OBJECT = ("addrspace", "constant", "definition", "thread_local", "type")


class Reached:
    """The symbols that one side's functions name, and that their initializers lead to."""

    def __init__(self, side: Machine) -> None:
        self.function, self.module = side.function, side.function.module
        self.functions = sorted(side.functions_run, key=lambda each: (each is not side.function, each.name))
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
        """Those in initializers, or in the function's header."""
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

    def uses(self, name: str) -> list[Use]:
        return [use for each in self._addresses for use in each.uses(f"@{name}")] if name in self.names else []

    def address_matters(self, name: str) -> bool:
        return name in self.stored or any(each.kind in ("compares", "escapes") for each in self.uses(name))


def _is_literal(variable: GlobalVariable) -> bool:
    """Whether it is known by its contents, so that its name means nothing in another module."""
    return variable.constant and variable.linkage in headers.LOCAL_LINKAGES


def _is_own(variable: GlobalVariable) -> bool:
    return variable.initializer is not None and variable.linkage in headers.EXACT_LINKAGES


def _variable_changes(ours: GlobalVariable, theirs: GlobalVariable, sides: tuple[Reached, Reached]) -> Iterator[Change]:
    fields = [
        headers.variable_fields(side.module, each) | {"initializer": each.initializer}
        for side, each in zip(sides, (ours, theirs), strict=True)
    ]
    if ours.initializer != theirs.initializer:  # expressions are equal only in print
        for each, variable in zip(fields, (ours, theirs), strict=True):
            each["initializer"] = variable.initializer and print_value(variable.initializer)
    is_stored = all(ours.name in side.stored for side in sides)
    if (
        _is_literal(ours)
        and _is_literal(theirs)
        and not is_stored
        and fields[0]["initializer"] != fields[1]["initializer"]
    ):
        return
    may_grow = _is_own(theirs) and "section" not in theirs.properties and theirs.align > ours.align
    may_grow = may_grow and bool(ours.align or theirs.align >= layout_of(sides[0].module).alignment(ours.type))
    yield from (each for each in headers.SYMBOL.changes(*fields) if not (each.name == "align" and may_grow))
    yield from attributes.VARIABLE.changes(ours.attributes, theirs.attributes)
    nodes = (attached(side.module, each.metadata) for side, each in zip(sides, (ours, theirs), strict=True))
    yield from (each._replace(name=f"!{each.name}") for each in metadata.SYMBOL.changes(*nodes))


def _of_symbol(name: str, source: Reached, target: Reached) -> list[Difference]:
    ours = source.module.globals.get(name) or source.module.functions.get(name)
    theirs = target.module.globals.get(name) or target.module.functions.get(name)
    # Nothing vouches for the promises of a body that the source does not depend on.
    is_new = isinstance(theirs, Function) and (ours is None or (theirs.is_definition and name not in source.names))
    found = own_promises(theirs) if isinstance(theirs, Function) and is_new else []
    before, after = (side.module.alias_texts.get(name) for side in (source, target))
    if before != after and name in source.names:
        return [Difference(Change("alias", headers.SYMBOL["alias"], before, after), display_name(name))]
    if ours is None and isinstance(theirs, GlobalVariable) and not _is_own(theirs):
        return [Difference(Change("linkage", headers.SYMBOL["linkage"], None, theirs.linkage), display_name(name))]
    if ours is theirs or ours is None or theirs is None:
        return found
    if isinstance(ours, Function) and isinstance(theirs, Function):
        is_tested = theirs.is_definition or any(each.kind == "calls" for each in target.uses(name))
        return found + header_differences(ours, theirs) + ([] if is_tested else untested_promises(ours, theirs))
    if isinstance(ours, GlobalVariable) and isinstance(theirs, GlobalVariable):
        return [Difference(each, display_name(name)) for each in _variable_changes(ours, theirs, (source, target))]
    return [Difference(Change("type", headers.SYMBOL["type"], type(ours), type(theirs)), display_name(name))]


def _is_looked_at(side: Reached, name: str) -> bool:
    uses = module_uses(side.module, name)
    return side.address_matters(name) or any(kind in ("compares", "escapes") for kind, _ in uses)


def _without_idle_addresses(found: Iterable[Difference], name: str, target: Reached) -> Iterator[Difference]:
    """An address may lose its meaning in a module that never looks at it, and a local symbol's everywhere."""
    for each in found:
        if each.change.name in headers.UNNAMED and not _is_looked_at(target, name):
            symbol = target.module.globals.get(name) or target.module.functions.get(name) or target.function
            if each.change.name == "local_unnamed_addr" or symbol.linkage in headers.LOCAL_LINKAGES:
                continue
        yield each


def symbol_differences(source: Reached, target: Reached) -> list[Difference]:
    """Of the function under check, and of all that the target reaches. LLVM fixes the header of an intrinsic."""
    own = target.function.name
    found = list(_without_idle_addresses(header_differences(source.function, target.function), own, target))
    for name in target.names:
        if name != own and not name.startswith("llvm."):
            found += _without_idle_addresses(_of_symbol(name, source, target), name, target)
    return found


def changes_an_object(difference: Difference) -> bool:
    """Whether the sides cannot be run in one world, where a name stands for one thing."""
    return difference.change.name in _CHANGE_THE_OBJECT


def hidden_code(source: Reached, target: Reached) -> Iterator[str]:
    """A callee may be more than its body shows, or need what its caller does not have."""
    for one, other in ((source, target), (target, source)):
        for callee in one.functions[1:]:
            if "naked" in callee.attributes or "prologue" in headers.function_fields(callee):
                yield f"{display_name(callee.name)} is `naked` or has a `prologue`, which is not modelled"
            if callee.name not in other.names and (need := _unmet_need(callee, source.function, one is source, target)):
                yield f"only one side calls {display_name(callee.name)}, whose `{need}` its caller lacks"


def _unmet_need(callee: Function, caller: Function, is_inlined: bool, target: Reached) -> str | None:
    """What a callee asks of the processor if it is called anew, or of its caller's frame if it is inlined."""
    if not is_inlined:
        if callee.attributes.get('"target-cpu"') not in (None, caller.attributes.get('"target-cpu"')):
            return '"target-cpu"'
        return None if enabled_features(callee) <= enabled_features(caller) else '"target-features"'
    if "gc" in headers.function_fields(callee).keys() - headers.function_fields(target.function).keys():
        return "gc"
    kept = {name for each in target.functions for name in each.attributes}
    return next((name for name in attributes.INHERITED if name in callee.attributes and name not in kept), None)


def unnamed_aliases(source: Reached, target: Reached) -> Iterator[str]:
    """The model takes an alias for what it names, but one that is `unnamed_addr` may be a copy."""
    for each in target.constants if target.module.aliases else ():
        if isinstance(each, Global) and each.alias and "unnamed_addr" in target.module.alias_texts[each.alias].split():
            ours = {one.alias for one in source.constants if isinstance(one, Global) and one.name == each.name}
            is_kept = ours == {each.alias} and "unnamed_addr" in source.module.alias_texts[each.alias].split()
            if not is_kept and target.address_matters(each.name):
                yield f"{display_name(each.alias)} need not have the address of {display_name(each.name)}"


def left_to_the_linker(side: Reached) -> Iterator[str]:
    """The symbols that the model takes for other than the linker may make them."""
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
        if isinstance(each, ConstantExpression) and (detail := each.instruction.detail):
            is_direct = isinstance(each.instruction.operands[0], Global)
            offset = constant_offset(each.instruction, layout_of(side.module)) if is_direct else None
            ends = re.findall(r"-?\d+", detail)
            bounds = print_value(each) if offset is None else tuple(offset + int(end) for end in ends)
            found += [(name, bounds) for name in symbols_in(each)]
    return found


def gained_ranges(source: Reached, target: Reached) -> Iterator[str]:
    """An `inrange` is kept only from a source that has the same, and never reaches the symbol without one."""
    for name, bounds in _ranges(target):
        ours = [each for symbol, each in _ranges(source) if symbol == name]
        if bounds not in ours or len(ours) < source.mentions.count(name):
            yield f"the target adds `inrange` to an address in {display_name(name)}"


def private_variables(side: Reached) -> list[GlobalVariable]:
    """Those of which LLVM sees every use."""
    return [each for each in side.variables if each.linkage in headers.LOCAL_LINKAGES and not each.constant]


def _is_arbitrary(uses: list[Use]) -> bool:
    """Whether these uses alone keep a variable from being dead, or from having a few known values."""
    stores = (each.instruction for each in uses if each.kind == "writes")
    is_given_data = any(each.call or isinstance(each.operands[0], Local) for each in stores)
    return is_given_data and any(each.kind == "reads" for each in uses)


def _value_promises(side: Reached) -> Counter[object]:
    """Those on the results and arguments of its functions and calls, and on what it loads."""
    found = Counter[object]()
    for function in side.functions:
        found.update(function.return_attributes.items())
        for each in function.instructions():
            found.update(kind for kind in each.metadata if kind in ("noundef", "nofpclass", "nonnull", "range"))
            for marks in (each.call.return_attributes, *each.call.argument_attributes) if each.call else ():
                found.update(marks.items())
    return found


def whole_module_knowledge(source: Reached, target: Reached) -> Iterator[str]:
    """What LLVM may have learnt from the rest of the module, and used in this target."""
    for name in sorted({each.name for side in (source, target) for each in private_variables(side)}):
        ours, theirs = (Counter(each.kind for each in side.uses(name)) for side in (source, target))
        is_in_both = name in source.module.globals and name in target.module.globals
        if not is_in_both or (ours != theirs and not _is_arbitrary(source.uses(name))):
            yield f"{display_name(name)} is internal, and the target may rely on how the module uses it"
        elif "reads" in ours and not _value_promises(target) <= _value_promises(source):
            yield f"{display_name(name)} is internal, and the target may know which values the module gives it"
    constants = [(side, each) for side in (source, target) for each in side.variables if each.constant]
    mergeable = {
        each.name
        for _, unnamed in constants
        if unnamed.initializer and not headers.UNNAMED.isdisjoint(unnamed.properties)
        for _, other in constants
        if other.name != unnamed.name and other.initializer == unnamed.initializer
        for each in (unnamed, other)
    }
    before, after = ([name for name in side.mentions if name in mergeable] for side in (source, target))
    if before != after and any(side.address_matters(name) for side in (source, target) for name in mergeable):
        yield f"{display_name(min(mergeable))} may have been merged with a constant of the same contents"
