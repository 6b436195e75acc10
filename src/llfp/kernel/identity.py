"""Whether two modules define a function alike, along with all that it can reach. It then refines itself."""

from collections.abc import Iterator

from llfp.ir.analysis.addresses import constants_in
from llfp.ir.analysis.constants import structure
from llfp.ir.catalogue.headers import function_fields, variable_fields
from llfp.ir.model import Function, Global, Instruction, Local, Module, Scalar, Value, Verbatim
from llfp.ir.names import symbols_in_text
from llfp.ir.nodes import node_contents, node_text, renumbered
from llfp.ir.reader.module import types_in_text
from llfp.ir.types import METADATA
from llfp.kernel.contracts.headers import attached, module_fields, value_attributes

_REACH_LIMIT = 200  # symbols and nodes, so that each function of a large module does not read all the others


class _Description:
    """A stream of facts that is the same for two symbols only if they mean the same."""

    def __init__(self, module: Module, name: str, function: Function | None = None) -> None:
        """`function` stands for the module's own of that name."""
        self._module, self._function = module, function
        self._reached = [f"@{name}"]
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
            elif self._function and not place:
                yield from self._of_function(self._function)
            elif name in module.functions:
                yield from self._of_function(module.functions[name])
            else:
                yield self._text(module.alias_texts[name]) if name in module.alias_texts else object()

    def _text(self, text: str) -> object:
        """For what the model keeps only as text, with the symbols and the types that it names."""
        for name in symbols_in_text(text):
            self._place(f"@{name}")
        return text, types_in_text(text, self._module)

    def _place(self, reference: str) -> int:
        if reference not in self._places:
            self._places[reference] = len(self._reached)
            self._reached.append(reference)
        return self._places[reference]

    def _of_function(self, function: Function) -> Iterator[object]:
        yield [(block.name, len(block.instructions)) for block in function.blocks]
        yield function_fields(function), attached(self._module, function.metadata)
        yield self._text(function.trailer)
        yield function.return_attributes, function.attributes
        yield [(each.name, value_attributes(each.attributes, function)) for each in function.parameters]
        yield from (self._instruction(each, function) for each in function.instructions())

    def _instruction(self, each: Instruction, function: Function) -> object:
        call = each.call and (
            (self._value(each.call.callee), each.call.tail, each.call.convention, each.call.variadic_signature),
            (each.call.attributes, each.call.return_attributes),
            [value_attributes(marks, function) for marks in each.call.argument_attributes],
            [(tag, *map(self._value, values)) for tag, values in each.call.bundles],
        )
        return (
            (each.opcode, each.type, each.name, each.flags, each.predicate, each.labels, each.indices),
            (each.element_type, each.align, each.detail, call, *map(self._value, each.operands)),
            {kind: self._node(kind, node) for kind, node in each.metadata.items() if kind != "dbg"},
        )

    def _node(self, kind: str, node: str) -> object:
        """Other functions use the same types, so a distinct one is not just as good as one that looks like it."""
        return node_contents(self._module, node) if kind in ("tbaa", "tbaa.struct") else renumbered(node, self._place)

    def _value(self, value: Value) -> object:
        if isinstance(value, Local | Scalar):
            return value
        if isinstance(value, Verbatim):
            return value.type, self._text(renumbered(value.text, self._place) if value.type == METADATA else value.text)
        symbols = (each for each in constants_in(value) if isinstance(each, Global))
        return structure(value), [self._place(f"@{each.alias or each.name}") for each in symbols]


def _are_alike(ours: _Description, theirs: _Description) -> bool:
    return all(a == b for a, b in zip(ours, theirs, strict=True))


def is_same_symbol(source: Module, target: Module, name: str) -> bool:
    return source is target or _are_alike(_Description(source, name), _Description(target, name))


def is_unchanged(source: Function, target: Function) -> bool:
    if source.name != target.name:
        return False
    return _are_alike(*(_Description(each.module, each.name, each) for each in (source, target)))
