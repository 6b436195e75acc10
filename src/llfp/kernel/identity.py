"""Whether two modules define a function alike, along with all that it can reach. It then refines itself."""

from collections.abc import Iterator

from llfp.ir.analysis.mentions import symbols_in_text
from llfp.ir.catalogue.headers import function_fields, is_unnamed_alias, symbols_in_header, variable_fields
from llfp.ir.model import (
    Aggregate,
    ConstantExpression,
    Function,
    Global,
    Instruction,
    Module,
    Splat,
    Value,
    Verbatim,
)
from llfp.ir.nodes import node_text, renumbered
from llfp.ir.types import METADATA
from llfp.kernel.contracts.headers import attached, module_fields, value_attributes

_REACH_LIMIT = 200  # symbols and nodes, so that each function of a large module does not read all the others


class _Description:
    """A stream of facts that is the same for two functions only if they mean the same."""

    def __init__(self, function: Function) -> None:
        self._module: Module = function.module
        self._function = function
        self._reached = [f"@{function.name}"]
        self._places = {self._reached[0]: 0}

    def __iter__(self) -> Iterator[object]:
        module = self._module
        yield module_fields(module)
        for place, reference in enumerate(self._reached):
            name = reference[1:]
            if place > _REACH_LIMIT:
                yield object()
            elif reference.startswith("!"):
                yield renumbered(node_text(module, reference), self._place)
            elif variable := module.globals.get(name):
                yield variable_fields(module, variable), variable.attributes, attached(module, variable.metadata)
                yield variable.initializer and self._value(variable.initializer)
            elif name in module.functions:
                yield from self._of_function(module.functions[name] if place else self._function)
            else:
                yield object()  # an alias, whose meaning is not kept

    def _place(self, reference: str) -> int:
        if reference not in self._places:
            self._places[reference] = len(self._reached)
            self._reached.append(reference)
        return self._places[reference]

    def _of_function(self, function: Function) -> Iterator[object]:
        yield [(block.name, len(block.instructions)) for block in function.blocks]
        yield function_fields(function), attached(self._module, function.metadata)
        yield [self._place(f"@{name}") for name in symbols_in_header(function)]
        yield function.return_attributes, function.attributes
        yield [(each.name, value_attributes(each.attributes, function)) for each in function.parameters]
        yield from map(self._instruction, function.instructions())

    def _instruction(self, each: Instruction) -> object:
        call = each.call and (
            (self._value(each.call.callee), each.call.tail, each.call.convention, each.call.variadic_signature),
            (each.call.attributes, each.call.return_attributes),
            [value_attributes(marks, self._function) for marks in each.call.argument_attributes],
            [(tag, *map(self._value, values)) for tag, values in each.call.bundles],
        )
        return (
            (each.opcode, each.type, each.name, each.flags, each.predicate, each.labels, each.indices),
            (each.element_type, each.align, each.detail, call, *map(self._value, each.operands)),
            {kind: renumbered(node, self._place) for kind, node in each.metadata.items() if kind != "dbg"},
        )

    def _value(self, value: Value) -> object:
        match value:
            case Global():
                self._place(f"@{value.name}")
                return value, is_unnamed_alias(self._module, value.alias) and value.alias
            case Aggregate():
                return value.type, *map(self._value, value.elements)
            case Verbatim():
                for name in symbols_in_text(value.text):
                    self._place(f"@{name}")
                return value.type, renumbered(value.text, self._place) if value.type == METADATA else value.text
            case Splat():
                return value.type, "splat", self._value(value.element)
            case ConstantExpression():
                return self._instruction(value.instruction)
        return value


def is_unchanged(source: Function, target: Function) -> bool:
    if source.name != target.name:
        return False
    return all(a == b for a, b in zip(_Description(source), _Description(target), strict=True))
