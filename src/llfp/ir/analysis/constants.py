"""Reading and making constants, be they scalars or vectors."""

from collections.abc import Sequence

from llfp.ieee.formats import ALL, X87, Format
from llfp.ir.layout import DataLayout
from llfp.ir.model import Aggregate, ConstantExpression, Keyword, Local, Scalar, Splat, Value
from llfp.ir.types import FloatType, IntType, StructType, Type, VectorType, scalar_of


def format_of(type_: Type) -> Format | None:
    """That of a float, or of a vector of floats."""
    if type(type_) is VectorType:
        type_ = type_.element
    return type_.format if type(type_) is FloatType else None


def width_of(type_: Type) -> int:
    """That of an integer, or of a vector's integers; otherwise 0."""
    scalar = scalar_of(type_)
    return scalar.width if isinstance(scalar, IntType) else 0


def shaped_like(model: Type, scalar: Type) -> Type:
    return VectorType(model.count, scalar, model.scalable) if isinstance(model, VectorType) else scalar


def uniform(type_: Type, bits: int) -> Value:
    """The constant with these bits in every lane. An integer wraps."""
    width = width_of(type_)
    element = Scalar(scalar_of(type_), bits % (1 << width) if width else bits)
    return Splat(type_, element) if isinstance(type_, VectorType) else element


def uniform_float(type_: Type, value: int) -> Value:
    """The same for a float in interchange layout."""
    f = format_of(type_)
    assert f
    return uniform(type_, f.to_stored(value))


def structure(value: Value | None) -> object:
    """Equal for constants that are alike, in whichever modules. Their text would not show what a type's name means."""
    match value:
        case Aggregate():
            return value.type, *map(structure, value.elements)
        case Splat():
            return value.type, "splat", structure(value.element)
        case ConstantExpression(instruction=each):
            operation = each.opcode, each.flags, each.predicate, each.indices, each.element_type, each.detail
            return value.type, operation, *map(structure, each.operands)
    return value


def nonzero_bytes(layout: DataLayout, value: Value, start: int = 0) -> dict[int, int] | None:
    """A constant in memory, by offset. None unless it is made of numbers, each of whole bytes."""
    type_ = value.type
    if isinstance(value, Keyword):
        return {} if value.word in ("null", "zeroinitializer") else None
    if not isinstance(value, Scalar | Aggregate | Splat) or layout.bit_size(scalar_of(type_)) % 8:
        return None
    if isinstance(value, Scalar):
        stored = value.bits.to_bytes(layout.store_size(type_), "big" if layout.big_endian else "little")
        return {offset: byte for offset, byte in enumerate(stored, start) if byte}
    found: dict[int, int] = {}
    parts = [value.element] * getattr(type_, "count", 0) if isinstance(value, Splat) else value.elements
    for index, part in enumerate(parts):
        size = layout.store_size if isinstance(type_, VectorType) else layout.alloc_size
        offset = layout.field_offset(type_, index) if isinstance(type_, StructType) else index * size(part.type)
        if (inner := nonzero_bytes(layout, part, start + offset)) is None:
            return None
        found |= inner
    return found


def has_undef(value: Value) -> bool:
    if isinstance(value, Aggregate | Splat):
        return any(map(has_undef, elements(value)))
    return is_keyword(value, "undef")


def is_keyword(value: Value, word: str) -> bool:
    return type(value) is Keyword and value.word == word


def elements(value: Value) -> Sequence[Value]:
    """The lanes of a constant vector, equal ones perhaps only once. Any other value is its own one element."""
    if type(value) is Aggregate:
        return value.elements
    if type(value) is Splat:
        return (value.element,)
    return (Scalar(scalar_of(value.type), 0),) if is_keyword(value, "zeroinitializer") else (value,)


def uniform_bits(value: Value, ignoring: Sequence[str] = ("poison",)) -> int | None:
    """The bits that all lanes of a constant have, apart from those that are one of the keywords."""
    if type(value) is Scalar:
        return value.bits
    if type(value) is Local:
        return None
    lanes = {each for each in elements(value) if not (type(each) is Keyword and each.word in ignoring)}
    return lane.bits if len(lanes) == 1 and type(lane := lanes.pop()) is Scalar else None


def constant_classes(value: Value) -> int:
    """The classes that any lane may have: all, unless it is a float constant."""
    is_known = format_of(value.type) and all(
        type(each) is Scalar or is_keyword(each, "poison") for each in elements(value)
    )
    return literal_classes(value) if is_known else ALL


def literal_classes(value: Value) -> int:
    """The classes of the lanes that are float constants."""
    found = 0
    for each in elements(value) if type(value) is not Local else ():
        if type(each) is Scalar and (f := format_of(each.type)):
            number = f.from_stored(each.bits)
            found |= ALL if f is X87 and f.to_stored(number) != each.bits else f.classify(number)
    return found
