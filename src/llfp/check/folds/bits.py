"""Which integers of a pair hold the bits of a float, and so change their width with its format."""

from collections.abc import Hashable, Iterable, Sequence

from llfp.check.folds.constants import NotCarriedError
from llfp.ieee.formats import Format
from llfp.ir.model import Function, Instruction, Local, Scalar, Splat, Value
from llfp.ir.opcodes import shape
from llfp.ir.types import FloatType, IntType, Type, scalar_of

_INDICES = {"extractelement": 1, "insertelement": 2, "shufflevector": 2}
_RESULT = -1


def is_wide_integer(type_: Type) -> bool:
    return isinstance(element := scalar_of(type_), IntType) and element.width > 1


def is_data(instruction: Instruction, place: int) -> bool:
    """Whether an operand is an integer, and not one that numbers a lane."""
    return is_wide_integer(instruction.operands[place].type) and _INDICES.get(instruction.opcode) != place


def calls_a_function(instruction: Instruction) -> bool:
    return bool(instruction.call) and not (instruction.callee_name or "").startswith("llvm.")


def _is_shifted_by(value: Value, amounts: Iterable[int]) -> bool:
    value = value.element if isinstance(value, Splat) else value
    return isinstance(value, Scalar) and value.bits in amounts


class Bits:
    """Joins the integers that meet in an instruction or a call. A group that a `bitcast` touches holds bits."""

    def __init__(self, roots: Sequence[Function], functions: Iterable[Function]) -> None:
        self._roots = roots
        self._leaders: dict[Hashable, Hashable] = {}
        casts: list[tuple[Instruction, Format]] = []
        for function in functions:
            for place, parameter in enumerate(function.parameters):
                self._join((function, parameter.name), self._slot(function, place))
            for each in function.instructions():
                self._link(function, each)
                if each.opcode == "bitcast" and (f := _format_cast(each)):
                    casts.append((each, f))
        self._formats: dict[Hashable, Format] = {}
        for each, f in casts:
            if self._formats.setdefault(self._leader(each), f) is not f:
                raise NotCarriedError("the same bits are read in two formats")

    def _slot(self, function: Function, place: int) -> Hashable:
        """The two sides share their signature."""
        return "" if function in self._roots else function.name, place

    def _leader(self, key: Hashable) -> Hashable:
        while (above := self._leaders.get(key, key)) != key:
            self._leaders[key] = self._leaders.get(above, above)
            key = above
        return key

    def _join(self, a: Hashable, b: Hashable) -> None:
        self._leaders[self._leader(a)] = self._leader(b)

    def _holder(self, function: Function, instruction: Instruction, place: int) -> Hashable:
        if calls_a_function(instruction) and (callee := function.module.functions.get(instruction.callee_name or "")):
            return self._slot(callee, place)
        return self._slot(function, _RESULT) if instruction.opcode == "ret" else instruction

    def _link(self, function: Function, instruction: Instruction) -> None:
        if is_wide_integer(instruction.type):
            self._join((function, instruction.name), self._holder(function, instruction, _RESULT))
        for place, each in enumerate(instruction.operands):
            if isinstance(each, Local) and is_data(instruction, place):
                self._join((function, each.name), self._holder(function, instruction, place))

    def in_signature(self, function: Function, place: int = _RESULT) -> Format | None:
        """The format whose bits a parameter holds, or the result."""
        return self._formats.get(self._leader(self._slot(function, place)))

    def at(self, function: Function, instruction: Instruction, place: int = _RESULT) -> Format | None:
        """The same for the integer operands of an instruction, or its integer result."""
        return self._formats.get(self._leader(self._holder(function, instruction, place)))

    def with_exponents(self, function: Function) -> set[Instruction]:
        """The instructions that work on an exponent which has been shifted down."""
        names: set[str | None] = set()
        found = set()
        for each in function.instructions():
            if (f := self.at(function, each)) is None:
                continue
            if each.opcode == "lshr" and _is_shifted_by(each.operands[1], (f.fraction_bits, f.precision)):
                names.add(each.name)
            elif any(isinstance(one, Local) and one.name in names for one in each.operands):
                found.add(each)
                names.update([] if each.opcode in ("shl", "icmp") else [each.name])
        return found


def _format_cast(cast: Instruction) -> Format | None:
    a, b = cast.operands[0].type, cast.type
    formats = [each.format for each in map(scalar_of, (a, b)) if isinstance(each, FloatType)]
    if a == b:
        return None
    if len(formats) != 1 or shape(a) != shape(b):
        raise NotCarriedError(f"the bitcast of {a} to {b} depends on the format's width")
    return formats[0]
