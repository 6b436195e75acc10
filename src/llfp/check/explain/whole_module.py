"""Why two sides may differ in the model and not in a linked program, so that a counterexample would not count."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain

from llfp.ir import display_name
from llfp.ir.analysis.addresses import Use
from llfp.ir.catalogue import headers
from llfp.ir.layout import layout_of
from llfp.ir.model import Function, GlobalVariable, Local
from llfp.ir.types import ArrayType, StructType
from llfp.kernel.contracts.comparison import Contracts
from llfp.kernel.contracts.symbols import Reached, left_to_the_linker, symbol_differences

_CHANGE_THE_OBJECT = ("addrspace", "constant", "definition", "thread_local", "type")
"""Both sides run in one memory, where a name stands for one object."""


def private_variables(side: Reached) -> list[GlobalVariable]:
    """Those of which LLVM sees every use."""
    return [each for each in side.variables if each.linkage in headers.LOCAL_LINKAGES and not each.constant]


def _is_arbitrary(variable: GlobalVariable, uses: list[Use]) -> bool:
    """Whether these uses alone keep a variable from being dead, or from having a few known values."""
    stores = (each.instruction for each in uses if each.kind == "writes")
    is_given_data = any(each.call or isinstance(each.operands[0], Local) for each in stores)
    has_fields = isinstance(variable.type, ArrayType | StructType)  # one may be written, and another read
    return is_given_data and not has_fields and any(each.kind == "reads" for each in uses)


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


def _contents(symbol: GlobalVariable | Function) -> object:
    """What two symbols must share to be merged, as far as is cheap to tell. None if this one never is."""
    if isinstance(symbol, GlobalVariable):
        return symbol.initializer if symbol.constant else None
    return [each.opcode for each in symbol.instructions()] or None


def _is_anonymous(side: Reached, name: str, other: Reached) -> bool:
    """Whether its address is not significant, or it is local and may have another name in the other module."""
    symbol = side.symbol(name)
    assert symbol
    fields = symbol.properties if isinstance(symbol, GlobalVariable) else headers.function_fields(symbol)
    return not headers.UNNAMED.isdisjoint(fields) or (
        symbol.linkage in headers.LOCAL_LINKAGES and not other.symbol(name)
    )


def _whole_module_knowledge(source: Reached, target: Reached) -> Iterator[str]:
    """What LLVM may have learnt from the rest of the module, and used in this target."""
    for name in sorted({each.name for side in (source, target) for each in private_variables(side)}):
        ours, theirs = (Counter(each.kind for each in side.uses(name)) for side in (source, target))
        is_in_both = name in source.module.globals and name in target.module.globals
        if not is_in_both or (ours != theirs and not _is_arbitrary(source.module.globals[name], source.uses(name))):
            yield f"{display_name(name)} is internal, and the target may rely on how the module uses it"
        elif "reads" in ours and not _value_promises(target) <= _value_promises(source):
            yield f"{display_name(name)} is internal, and the target may know which values the module gives it"
    for variable in (each for each in source.variables if source.address_matters(each.name)):
        if variable.initializer and not layout_of(source.module).alloc_size(variable.type):
            yield f"{display_name(variable.name)} is empty, and may have the address of another variable"
    symbols = [
        (name, _contents(each), _is_anonymous(side, name, other))
        for side, other in ((source, target), (target, source))
        for name in side.names
        if (each := side.symbol(name)) and _contents(each)
    ]
    mergeable = {
        each
        for name, contents, is_anonymous in symbols
        if is_anonymous
        for other, other_contents, _ in symbols
        if other != name and other_contents == contents
        for each in (name, other)
    }
    before, after = ([name for name in side.mentions if name in mergeable] for side in (source, target))
    if before != after and any(side.address_matters(name) for side in (source, target) for name in mergeable):
        yield f"{display_name(min(mergeable))} may have been renamed, or merged with a constant or function like it"


def module_doubts(contracts: Contracts) -> list[str]:
    source, target = contracts.source, contracts.target
    platform = (each for each in contracts.of_modules if each.change.name in ("triple", "datalayout"))
    objects = (each for each in symbol_differences(source, target) if each.change.name in _CHANGE_THE_OBJECT)
    return [*map(str, chain(platform, objects, left_to_the_linker(source))), *_whole_module_knowledge(source, target)]
