"""Reading types. Equal types of a module are mostly one object, so that `is` settles most comparisons."""

from llfp.errors import InputError, Span
from llfp.ieee.formats import FORMATS
from llfp.ir import limits, types
from llfp.ir.layout import named_address_space
from llfp.ir.model import Local, Module
from llfp.ir.reader.tokens import Cursor, SourceText, shown
from llfp.ir.types import POINTER, ArrayType, FloatType, IntType, OtherType, PointerType, StructType, Type, VectorType

Stretch = tuple[int, int, Span]

_WORDS: dict[str, Type] = {
    **{name: FloatType(each) for name, each in FORMATS.items()},
    **{f"i{width}": IntType(width) for width in (8, 16, 32, 64, 128)},
    **{str(each): each for each in (types.I1, POINTER, types.VOID, types.METADATA, types.TOKEN, types.LABEL)},
    **{word: OtherType(word) for word in ("x86_mmx", "x86_amx")},
}
_SUFFIXES = frozenset({"*", "addrspace", "("})
_NOT_DATA = ("void", "label", "metadata")


def is_sized(type_: Type) -> bool:
    if isinstance(type_, OtherType):
        return type_.spelling.startswith(("target(", "x86_", "b"))
    if isinstance(type_, StructType):
        return all(map(is_sized, type_.fields))
    return is_sized(type_.element) if isinstance(type_, ArrayType) else True


class Scope:
    """What the readers of one module share."""

    def __init__(self, module: Module, source: SourceText) -> None:
        self.module, self.source = module, source
        self.type_definitions: dict[str, Stretch] = {}
        self.types = dict(_WORDS)
        """The types that one token spells."""
        self.unfinished: set[str] = set()
        self.composites: dict[tuple[object, ...], Type] = {}
        self.extents: dict[int, tuple[int, int]] = {}
        """The depth and the number of parts of each array and struct, by `id`."""
        self.locals: dict[str, Local] = {}
        """The last local of each name. Names recur from body to body, and sharing them saves time and memory."""
        self.broken: dict[str, InputError] = {}
        """The definitions whose headers could not be read."""

    def vector(self, count: int, element: Type, scalable: bool) -> Type:
        key = ("vector", count, id(element), scalable)
        return self.composites.get(key) or self.composites.setdefault(key, VectorType(count, element, scalable))


class TypeReader(Cursor):
    def __init__(self, scope: Scope, start: int, end: int, place: Span) -> None:
        super().__init__(scope.source, start, end, place)
        self.scope, self.types = scope, scope.types
        self.has_typed_pointers = "*" in self.text

    def type(self) -> Type:
        """Any type but a function's, whose parameter list is left for the caller."""
        position = self.position
        token = self.tokens[position]
        known = self.types.get(token)
        if known is not None and self.tokens[position + 1] not in _SUFFIXES:
            self.position = position + 1
            return known
        if self.has_typed_pointers and (pointer := self._typed_pointer()):
            return pointer
        self.position += 1
        if token == "ptr":
            return self.pointer(self.address_space())
        if known is not None:
            return known
        if token == "<" and self.tokens[position + 1] != "{":
            return self._vector()
        if token in ("{", "<"):
            self.position = position
            return self._struct(None)
        if token == "[":
            return self._array()
        if token[0] == "%":
            return self._named(token)
        if token == "target":
            self.skip_parentheses()
            return OtherType(self.text_from(position))
        self.position = position
        if not (token[0] in "ib" and token[1:].isdigit() and token.isascii()):
            self.expected("a type")
        if len(token) > 9 or not 0 < int(token[1:]) <= limits.INTEGER_WIDTH:
            self.fail(f"an integer's width must be from 1 to the limit of {limits.INTEGER_WIDTH}")
        self.position += 1
        return self.types.setdefault(token, IntType(int(token[1:])) if token[0] == "i" else OtherType(token))

    def data_type(self) -> Type:
        """A type that a value in a register or in memory can have."""
        position = self.position
        type_ = self.type()
        if type_.__class__ is OtherType and str(type_) in _NOT_DATA:
            self.fail(f"a value cannot have type {type_} here", position)
        return type_

    def sized_type(self) -> Type:
        position = self.position
        type_ = self.type()
        if not is_sized(type_):
            self.fail(f"type {shown(str(type_))} has no size", position)
        return type_

    def address_space(self) -> int:
        if not self.accept("addrspace"):
            return 0
        self.expect("(")
        if self.peek()[0] == '"':
            space = named_address_space(self.scope.module.data_layout, self.string()[1:-1])
            if space is None:
                self.fail("the data layout has no address space of this name", self.position - 1)
        else:
            space = self.number("an address space")
        self.expect(")")
        return space

    def pointer(self, space: int) -> Type:
        return self.scope.composites.setdefault(("pointer", space), PointerType(space)) if space else POINTER

    def _typed_pointer(self) -> Type | None:
        """Pass a type that ends in `*`. What it points to is not resolved, since it may hold the type being read."""
        tokens, position = self.tokens, self.position
        token = tokens[position]
        if token in ("{", "[", "<"):
            position = self.after_brackets(position)
        elif token in self.types or token in self.scope.type_definitions or (token[0] in "ib" and token[1:].isdigit()):
            position += 1
        else:
            return None
        star = 0
        while (token := tokens[position]) in _SUFFIXES:
            if token == "*":
                star = position
            position = self.after_brackets(position) if token == "(" else position + 1
        if not star:
            return None
        self.position = max(star - 4, self.position)
        space = self.address_space() if tokens[star - 1] == ")" else 0
        self.position = star + 1
        return self.pointer(space)

    def _vector(self) -> Type:
        scalable = self.accept("vscale")
        if scalable:
            self.expect("x")
        count = self.number("a vector's length")
        if not 0 < count <= limits.VECTOR_LENGTH:
            self.fail(f"a vector's length must be from 1 to the limit of {limits.VECTOR_LENGTH}", self.position - 1)
        self.expect("x")
        position = self.position
        self.descend()
        element = self.type()
        self.depth -= 1
        is_scalar = isinstance(element, (FloatType, IntType, PointerType))
        if not (is_scalar or self.tokens[position] == "target" or types.byte_width(element)):
            self.fail("a vector's elements must be integers, floats or pointers", position)
        self.expect(">")
        return self.scope.vector(count, element, scalable)

    def _array(self) -> Type:
        count = self.number("an array's length")
        self.expect("x")
        self.descend()
        element = self.data_type()
        self.depth -= 1
        self.expect("]")
        return self._interned(("array", count), ArrayType(count, element), (element,))

    def _struct(self, name: str | None) -> Type:
        packed = self.accept("<")
        self.expect("{")
        self.descend()
        fields = tuple([self.data_type() for _ in self.items("}")])
        self.depth -= 1
        if packed:
            self.expect(">")
        return self._interned(("struct", packed, name), StructType(fields, packed, name), fields)

    def _interned(self, kind: tuple[object, ...], type_: Type, parts: tuple[Type, ...]) -> Type:
        key = (*kind, *map(id, parts))
        if known := self.scope.composites.get(key):
            return known
        extents = [self.scope.extents.get(id(part), (0, 1)) for part in parts]
        depth = 1 + max((depth for depth, _ in extents), default=0)
        size = 1 + sum(size for _, size in extents)
        if depth > limits.NESTING:
            self.fail(f"nesting is deeper than the limit of {limits.NESTING}", self.position - 1)
        if size > limits.TYPE_PARTS:
            self.fail(f"the type has more parts than the limit of {limits.TYPE_PARTS}", self.position - 1)
        self.scope.extents[id(type_)] = depth, size
        self.scope.composites[key] = type_
        return type_

    def _named(self, token: str) -> Type:
        scope = self.scope
        if token not in scope.type_definitions:
            self.fail(f"expected a type, found '{shown(token)}', which names none", self.position - 1)
        if token in scope.unfinished:
            self.fail(f"type {shown(token)} contains itself", self.position - 1)
        self.descend()
        type_ = define_type(scope, token, self.depth)
        self.depth -= 1
        return type_


def define_type(scope: Scope, token: str, depth: int = 0) -> Type:
    """Read the definition of a named type, and first those that it needs."""
    reader = TypeReader(scope, *scope.type_definitions[token])
    reader.depth = depth
    scope.unfinished.add(token)
    if reader.accept("opaque"):
        type_: Type = OtherType(token)
    elif "{" in reader.tokens[:2] and reader.tokens[0] != "[" and reader.tokens[-4] != "*":
        type_ = reader._struct(token[1:])
    else:
        type_ = reader.data_type()
    reader.expect_end()
    scope.unfinished.remove(token)
    scope.types[token] = type_
    return type_
