"""Giving a function other types: another format, or vectors for its scalars."""

from collections.abc import Callable
from dataclasses import replace

from llfp.ieee.formats import DOUBLE, FLOAT
from llfp.ir.catalogue.intrinsics import intrinsic_name, intrinsic_suffix, mangled
from llfp.ir.catalogue.operations import C_FUNCTIONS
from llfp.ir.model import Aggregate, Function, Global, Instruction, Keyword, Local, Scalar, Splat, Value
from llfp.ir.types import POINTER, FloatType, StructType, Type

C_SUFFIXES: dict[Type, str] = {FloatType(FLOAT): "f", FloatType(DOUBLE): ""}
"""What ends the name of a C function on each type, whatever the target."""


_SCALAR_LAST = ("llvm.is.fpclass", "llvm.powi", "llvm.abs", "llvm.ctlz", "llvm.cttz")


def _callee(call: Instruction, name: str, old: list[Type]) -> str | None:
    types = (call.type, *(each.type for each in call.operands))
    changed = [(before, after) for before, after in zip(old, types, strict=True) if before != after]
    if not changed:
        return name
    if name.startswith("llvm."):
        return mangled(intrinsic_name(name), types)
    (before, after), *_ = changed
    stem = name.removesuffix(C_SUFFIXES.get(before, "l"))
    if stem in C_FUNCTIONS:
        return stem + C_SUFFIXES[after] if after in C_SUFFIXES else None
    return None if name[0] == '"' else f"{name}.{intrinsic_suffix(after)}"


def retype(function: Function, new_type: Callable[[Type], Type], new_constant: Callable[[Scalar], Value]) -> bool:
    """Change a function in place. False if some callee has no such form, which leaves the function spoilt.

    `new_type` is asked about all but structs. Callees are renamed and not declared, and casts are not checked.
    """

    def type_of(type_: Type) -> Type:
        if isinstance(type_, StructType):
            fields = tuple(map(type_of, type_.fields))
            return type_ if fields == type_.fields else StructType(fields, type_.packed)
        return new_type(type_)

    def value_of(value: Value) -> Value:
        if (type_ := type_of(value.type)) == value.type:
            return value
        if isinstance(value, Aggregate):
            return Aggregate(type_, tuple(map(value_of, value.elements)))
        if isinstance(value, Splat):
            return Splat(type_, value_of(value.element))
        if isinstance(value, Scalar):
            return new_constant(value)
        return replace(value, type=type_) if isinstance(value, Local | Keyword) else value

    function.return_type = type_of(function.return_type)
    for parameter in function.parameters:
        parameter.type = type_of(parameter.type)
    for each in function.instructions():
        old = [each.type, *(operand.type for operand in each.operands)]
        name = intrinsic_name(each.callee_name or "")
        kept = each.operands[-1:] if name in _SCALAR_LAST and isinstance(each.operands[-1], Scalar) else []
        each.operands = [*map(value_of, each.operands[: len(each.operands) - len(kept)]), *kept]
        each.type, each.element_type = type_of(each.type), each.element_type and type_of(each.element_type)
        if each.call and each.callee_name:
            if not (callee := _callee(each, each.callee_name, old)):
                return False
            each.call.callee = Global(POINTER, callee)
    return True
