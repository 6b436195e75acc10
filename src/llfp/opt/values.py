"""Reading and making constants, and finding what defines a value."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from llfp.ieee.formats import ALL, X87, Format
from llfp.ir.model import Aggregate, Function, Instruction, Keyword, Local, Scalar, Splat, Value
from llfp.ir.transform.tidying import used_values
from llfp.ir.types import FloatType, IntType, Type, VectorType, scalar_of
from llfp.semantics.decoding import FloatOperation, decode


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


def constant_classes(value: Value, f: Format) -> int:
    found = 0
    for each in elements(value):
        if type(each) is Scalar:
            number = f.from_stored(each.bits)
            found |= ALL if f is X87 and f.to_stored(number) != each.bits else f.classify(number)
        elif not is_keyword(each, "poison"):
            return ALL
    return found


def _has_undef(value: Value) -> bool:
    if isinstance(value, Aggregate | Splat):
        return any(map(_has_undef, elements(value)))
    return is_keyword(value, "undef")


def used_names(instruction: Instruction) -> list[str]:
    return [each.name for each in used_values(instruction) if type(each) is Local]


class Definitions:
    def __init__(self, function: Function) -> None:
        self.function = function
        self.by_name = {each.name: each for each in function.instructions() if each.name is not None}

    def instruction(self, value: Value) -> Instruction | None:
        return self.by_name.get(value.name) if type(value) is Local else None

    def operation(self, value: Value) -> FloatOperation | None:
        instruction = self.instruction(value)
        return decode(instruction) if instruction else None

    def is_fixed(self, value: Value) -> bool:
        """Whether all uses see one value, as they need not if it comes from `undef`, as an argument may."""
        return value.name not in self._unfixed if type(value) is Local else not _has_undef(value)

    @cached_property
    def _unfixed(self) -> set[str]:
        users: dict[str, list[str]] = {}
        pending = [each.name for each in self.function.parameters if "noundef" not in each.attributes]
        for name, each in self.by_name.items():
            promises = each.call.return_attributes if each.call else each.metadata
            if each.opcode == "freeze" or "noundef" in promises:
                continue
            from_outside = each.opcode in ("load", "va_arg", "atomicrmw", "cmpxchg") or (each.call and not decode(each))
            if from_outside or any(_has_undef(operand) for operand in each.operands if type(operand) is not Local):
                pending.append(name)
            for used in used_names(each):
                users.setdefault(used, []).append(name)
        found = set(pending)
        while pending:
            fresh = set(users.pop(pending.pop(), ())) - found
            found |= fresh
            pending += fresh
        return found
