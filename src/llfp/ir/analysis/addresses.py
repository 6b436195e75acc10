"""What a function does with an address, as far as its text shows."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from llfp.ir.analysis.effects import operand_access
from llfp.ir.analysis.reachability import reachable
from llfp.ir.analysis.uses import used_values
from llfp.ir.model import Aggregate, ConstantExpression, Function, Global, Instruction, Local, Splat, Value, Verbatim
from llfp.ir.names import symbols_in_text
from llfp.ir.types import METADATA

_DERIVES = ("getelementptr", "bitcast", "addrspacecast", "phi", "select")


def constants_in(value: Value | None) -> Iterator[Global | ConstantExpression]:
    """The symbols and expressions that a constant is made of."""
    match value:
        case Global():
            yield value
        case Verbatim() if value.type != METADATA:  # `no_cfi @f` and its kin
            yield from (Global(value.type, name) for name in symbols_in_text(value.text))
        case Aggregate():
            for element in value.elements:
                yield from constants_in(element)
        case Splat():
            yield from constants_in(value.element)
        case ConstantExpression():
            yield value
            for operand in value.instruction.operands:
                yield from constants_in(operand)


def symbols_in(value: Value | None) -> Iterator[str]:
    return (each.name for each in constants_in(value) if isinstance(each, Global))


def derives_address(instruction: Instruction) -> bool:
    return instruction.opcode in _DERIVES or (instruction.callee_name or "").startswith("llvm.threadlocal.address")


def _sources(value: Value) -> Iterable[str]:
    return [f"%{value.name}"] if isinstance(value, Local) else (f"@{name}" for name in symbols_in(value))


class Use(NamedTuple):
    kind: str
    """Is "reads", "writes", "calls", "compares", or "escapes" for anything else."""
    instruction: Instruction


class Addresses:
    """Each symbol and value by its name with its sigil."""

    def __init__(self, function: Function) -> None:
        self._users: dict[str, list[tuple[Instruction, int]]] = {}
        self._made_from: dict[str, list[str]] = {}
        self.locals = {f"%{each.name}" for each in function.instructions() if each.opcode == "alloca"}
        for instruction in function.instructions():
            for place, value in enumerate(used_values(instruction)):
                for name in _sources(value):
                    self._users.setdefault(name, []).append((instruction, place))
            if derives_address(instruction):
                self._made_from[f"%{instruction.name}"] = [
                    name for value in instruction.operands if "ptr" in str(value.type) for name in _sources(value)
                ]

    def roots(self, pointer: Value) -> set[str]:
        """The parameters, symbols, and results of loads and calls that a pointer may be derived from."""
        reached = reachable(_sources(pointer), lambda name: self._made_from.get(name, ()))
        return {name for name in reached if name not in self._made_from}

    def uses(self, root: str) -> Iterator[Use]:
        """Of an address and of all that is derived from it."""
        reached = [root]
        for name in reached:
            for instruction, place in self._users.get(name, ()):
                if not derives_address(instruction):
                    yield Use(_kind(instruction, place), instruction)
                elif f"%{instruction.name}" not in reached:
                    reached.append(f"%{instruction.name}")


def _kind(instruction: Instruction, place: int) -> str:
    value = used_values(instruction)[place]
    if any(
        isinstance(each, ConstantExpression) and not derives_address(each.instruction) for each in constants_in(value)
    ):
        return "escapes"
    if instruction.call and place == len(instruction.operands):
        return "calls"
    return operand_access(instruction, place) or ("compares" if instruction.opcode == "icmp" else "escapes")
