"""A pair of functions in other formats. What is not known to carry over is refused."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations, product
from typing import NamedTuple

from llfp import ir
from llfp.check.folds import ASSUMES
from llfp.check.folds.bits import Bits, calls_a_function, is_data, is_wide_integer
from llfp.check.folds.constants import Constants, NotCarriedError
from llfp.check.folds.language import formats_named, with_formats_renamed
from llfp.errors import InputError
from llfp.ieee.formats import DOUBLE_DOUBLE, FORMATS, IEEE_FORMATS, X87, Format
from llfp.ir.attributes import declared_denormal_modes
from llfp.ir.catalogue.attributes import NAME_A_TYPE
from llfp.ir.catalogue.c_library import c_library
from llfp.ir.catalogue.intrinsics import has_signature
from llfp.ir.model import (
    Aggregate,
    Attributes,
    ConstantExpression,
    Function,
    Global,
    Instruction,
    Module,
    Scalar,
    Splat,
    Value,
)
from llfp.ir.types import ArrayType, FloatType, IntType, StructType, Type, VectorType
from llfp.semantics.library.recognition import is_known_to_llvm, math_function

Formats = tuple[Format, ...]

_ON_BITS = """bitcast and or xor shl lshr ashr add sub icmp select phi freeze ret extractelement insertelement
    shufflevector llvm.ctpop llvm.smin llvm.smax llvm.umin llvm.umax""".split()  # noqa: SIM905
_SIZED = NAME_A_TYPE | {"dereferenceable", "dereferenceable_or_null", "initializes"}
_OF_ONE_FORMAT = ("llvm.convert.", "llvm.s390.")
_C_SUFFIXES = {"half": "f16", "float": "f", "double": "", "x86_fp80": "l", "fp128": "f128"}


class Carried(NamedTuple):
    source: Function
    target: Function
    changes: tuple[str, ...]
    """All that differs besides the formats."""


def _reached(root: Function) -> list[Function]:
    found = [root]
    for function in found:
        names = dict.fromkeys(each.callee_name for each in function.instructions())
        callees = (root.module.functions.get(name or "") for name in names if name != root.name)
        found += [each for each in callees if each and each not in found]
    return found


def _formats_in(type_: Type | None) -> set[Format]:
    if isinstance(type_, VectorType | ArrayType):
        return _formats_in(type_.element)
    if isinstance(type_, StructType):
        return {f for each in type_.fields for f in _formats_in(each)}
    return {type_.format} if isinstance(type_, FloatType) else set()


def _types_of(instruction: Instruction) -> list[Type | None]:
    return [instruction.type, instruction.element_type, *(each.type for each in instruction.operands)]


def formats_of(source: Function, target: Function) -> Formats:
    """Those that the pair uses or its conditions name, the narrowest first."""
    found = {f for side in (source, target) for f in formats_named(side.attributes.get(ASSUMES, ""))}
    for function in (*_reached(source), *_reached(target)):
        types = {type_ for each in function.instructions() for type_ in _types_of(each)}
        found.update(*map(_formats_in, [*types, function.return_type, *(each.type for each in function.parameters)]))
    return tuple(each for each in FORMATS.values() if each in found)


def choices_for(written: Formats) -> list[Formats]:
    """Each way to replace the formats by others, so that one holds another just where it did."""
    if DOUBLE_DOUBLE in written:
        return [written] + [(each,) for each in IEEE_FORMATS if len(written) == 1]

    def order(formats: Formats) -> list[bool]:
        return [a.holds(b) for a, b in product(formats, repeat=2)]

    return [each for each in permutations(IEEE_FORMATS, len(written)) if order(each) == order(written)]


class _Carrier:
    def __init__(self, roots: Sequence[Function], formats: dict[Format, Format], rounds: bool) -> None:
        functions = [each for root in roots for each in _reached(root)]
        kinds = [each.callee_name or each.opcode for function in functions for each in function.instructions()]
        converts = any(re.search(r"[su]itofp|fpto[su]i|l(rint|round)", each) for each in kinds)
        self._formats, self._constants = formats, Constants(formats, converts, rounds)
        self._bits = Bits(roots, functions)
        self.changes = self._constants.changes

    def _type(self, type_: Type, bits: Format | None = None) -> Type:
        if isinstance(type_, VectorType | ArrayType):
            return replace(type_, element=self._type(type_.element, bits))
        if isinstance(type_, StructType):
            return StructType(tuple(map(self._type, type_.fields)), type_.packed)
        if bits and is_wide_integer(type_):
            if (new := IntType(self._formats[bits].stored_width)) != type_:
                self.changes[f"the bits are {new}"] = None
            return new
        return FloatType(self._formats[type_.format]) if isinstance(type_, FloatType) else type_

    def _value(self, value: Value, bits: Format | None = None, role: str = "") -> Value:
        type_ = self._type(value.type, bits)
        if isinstance(value, Global | ConstantExpression):
            raise NotCarriedError(f"it uses {ir.print_value(value)}")
        if isinstance(value, Aggregate):
            return Aggregate(type_, tuple(self._value(each, bits, role) for each in value.elements))
        if isinstance(value, Splat):
            return Splat(type_, self._value(value.element, bits, role))
        if isinstance(value, Scalar) and isinstance(value.type, FloatType):
            return Scalar(type_, self._constants.stored(value.bits, value.type.format))
        if isinstance(value, Scalar) and bits:
            if role in ("shift", "exponent"):
                return Scalar(type_, getattr(self._constants, role)(value.bits, bits))
            return Scalar(type_, self._constants.mask(value.bits, bits, may_be_number=role != "and"))
        return replace(value, type=type_)

    def _attributes(self, attributes: Attributes, bits: Format | None) -> None:
        if sized := [each for each in attributes if each in _SIZED or (bits and each == "range")]:
            raise NotCarriedError(f"`{sized[0]}` depends on the format's width")

    def _callee(self, module: Module, name: str, types: Sequence[Type | None], bits: Format | None = None) -> str:
        formats = {f for each in types for f in _formats_in(each)}
        if name.startswith("llvm."):
            base = ir.intrinsic_name(name)
            if base.startswith("llvm.mem") or (
                formats and (not has_signature(base) or base.startswith(_OF_ONE_FORMAT))
            ):
                raise NotCarriedError(f"@{name} has no form for every format")
            named: list[Type] = [*map(FloatType, formats), *([IntType(bits.stored_width)] if bits else [])]
            new = {ir.intrinsic_suffix(each): ir.intrinsic_suffix(self._type(each, bits)) for each in named}
            return base + re.sub(r"b?f\d+|i\d+", lambda each: new.get(each[0], each[0]), name.removeprefix(base))
        if all(self._formats[each] is each for each in formats):
            return name
        if (math := math_function(name)) and len(formats) == 1 and not module.defines(name):
            to, library = self._formats[formats.pop()], c_library(module.triple)
            if to.name not in _C_SUFFIXES or (to is X87 and to not in library.long_doubles):
                raise NotCarriedError(f"the C library has no `{math[0]}` for {to}")
            self.changes[f"@{name} becomes @{math[0]}{_C_SUFFIXES[to.name]}"] = None
            return math[0] + _C_SUFFIXES[to.name]
        if math or is_known_to_llvm(name):
            raise NotCarriedError(f"the library function @{name} has no form for every format")
        return name

    def _refuse_dependence(self, function: Function, each: Instruction) -> None:
        """On the width of a float, by way of its bits or of its place in memory."""
        bits, name = self._bits.at(function, each), ir.intrinsic_name(each.callee_name or each.opcode)
        types = [one for one in _types_of(each) if one]
        if bits and not calls_a_function(each) and each.opcode != "ret":
            is_flag = name in ("zext", "sext", "trunc") and not all(map(is_wide_integer, types))
            has_integer_bit = name in ("add", "sub") and X87 in (bits, self._formats[bits])
            if not (name in _ON_BITS or is_flag) or has_integer_bit:
                raise NotCarriedError(f"`{ir.print_instruction(each, brief=True)}` depends on the format's layout")
        if each.opcode in ("load", "store", "alloca", "getelementptr", "atomicrmw", "cmpxchg") and not any(
            map(_formats_in, types)
        ):
            raise NotCarriedError(f"`{ir.print_instruction(each, brief=True)}` may depend on the format's width")
        if "range" in each.metadata and bits:
            raise NotCarriedError("`!range` depends on the format's width")

    def _instruction(self, function: Function, old: Instruction, new: Instruction, has_exponent: bool) -> None:
        self._refuse_dependence(function, old)
        bits = self._bits.at(function, old)
        new.type = self._type(old.type, bits)
        new.element_type = old.element_type and self._type(old.element_type)
        for place, each in enumerate(old.operands):
            held = self._bits.at(function, old, place) if is_data(old, place) else None
            is_amount = place == 1 and old.opcode in ("shl", "lshr", "ashr")
            role = "shift" if is_amount else "exponent" if has_exponent else old.opcode
            new.operands[place] = self._value(each, held, role)
            self._attributes(new.call.argument_attributes[place] if new.call else {}, held)
        if call := new.call:
            if not isinstance(call.callee, Global) or call.variadic_signature:
                raise NotCarriedError("it makes an indirect or variadic call")
            self._attributes(call.return_attributes, bits)
            call.callee = Global(
                call.callee.type, self._callee(function.module, call.callee.name, _types_of(old), bits)
            )
            call.bundles = [(tag, [self._bundled(function, each) for each in values]) for tag, values in call.bundles]

    def _bundled(self, function: Function, value: Value) -> Value:
        places = (n for n, each in enumerate(function.parameters) if each.name == getattr(value, "name", None))
        return self._value(value, next((self._bits.in_signature(function, place) for place in places), None))

    def _function(self, old: Function) -> Function:
        if any(declared_denormal_modes(old.attributes)[2:]):
            raise NotCarriedError("it has a denormal mode for `float` alone")
        new = ir.copy_function(old, old.name + ".copy")  # which drops debug information
        new.name = self._callee(old.module, old.name, [old.return_type, *(each.type for each in old.parameters)])
        new.origin, new.trailer = None, ""
        new.return_type = self._type(old.return_type, self._bits.in_signature(old))
        self._attributes(old.return_attributes, self._bits.in_signature(old))
        for place, each in enumerate(new.parameters):
            each.type = self._type(each.type, bits := self._bits.in_signature(old, place))
            self._attributes(each.attributes, bits)
        if ASSUMES in new.attributes:
            names = {a.name: b.name for a, b in self._formats.items()}
            new.attributes[ASSUMES] = with_formats_renamed(new.attributes[ASSUMES], names)
        kept = [each for each in old.instructions() if not (each.callee_name or "").startswith("llvm.dbg.")]
        with_exponents = self._bits.with_exponents(old)
        for before, after in zip(kept, new.instructions(), strict=True):
            self._instruction(old, before, after, before in with_exponents)
        return new

    def text(self, roots: Sequence[Function]) -> str:
        """A module with these functions of one module, and all that they call."""
        home = roots[0].module
        module = Module(home.file, home.triple, home.data_layout)
        for old in dict.fromkeys(each for root in roots for each in _reached(root)):
            if not old.name.startswith("llvm."):
                new = self._function(old)
                if new.name in module.functions:
                    raise NotCarriedError(f"two of its functions would both be @{new.name}")
                module.functions[new.name] = new
        wanted = [ir.print_module(module, exact=True), "!llvm.module.flags"]
        for node in _nodes(wanted):
            if node in home.metadata and node not in module.metadata:
                module.metadata[node] = home.metadata[node]
                wanted.append(home.metadata[node])
        return ir.print_module(module, exact=True)


def _nodes(texts: list[str]) -> Iterator[str]:
    for text in texts:
        yield from re.findall(r"!\d+|!llvm\.module\.flags", text)


def carry(source: Function, target: Function, formats: Formats, rounds: bool = False) -> Carried:
    """The pair with these formats for those of `formats_of`. With `rounds`, constants need not be exact."""
    if DOUBLE_DOUBLE in (written := formats_of(source, target)):
        raise NotCarriedError("LLVM does not specify ppc_fp128 as it does the other formats")
    carrier = _Carrier((source, target), dict(zip(written, formats, strict=True)), rounds)
    file, label = source.module.file, "/".join(map(str, formats))
    sides = [[source, target]] if source.module is target.module else [[source], [target]]
    try:
        modules = [ir.parse(carrier.text(each), file, f"{file} (in {label})") for each in sides]
        ours, theirs = modules[0].functions[source.name], modules[-1].functions[target.name]
        formats_of(ours, theirs)  # reads and verifies every body
    except InputError as error:
        raise NotCarriedError(f"it would not be valid: {error.message}") from None
    return Carried(ours, theirs, tuple(carrier.changes))
