"""A copy of a function in which values flow directly, as they will when the optimizer first looks at them.

Variables become values, loads give what was stored, type puns become casts, calls of small pure functions are
expanded, and library functions become intrinsics. No test is folded, so each stays where the source has it.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from llfp.analysis.evaluation import evaluator_for
from llfp.errors import UnsupportedError
from llfp.ir.analysis.calls import excluded_behaviours, has_types_of
from llfp.ir.analysis.cfg import Dominators
from llfp.ir.analysis.constants import format_of, width_of
from llfp.ir.analysis.dominator_walk import ScopedTable, dominator_preorder
from llfp.ir.analysis.effects import is_marker, operand_access
from llfp.ir.analysis.fast_math import FORBIDDEN, allowed_by
from llfp.ir.analysis.offsets import gep_offset
from llfp.ir.analysis.operations import BITWISE, CONSTRAINABLE, OPCODES, FloatOperation, decode
from llfp.ir.analysis.uses import result_of
from llfp.ir.catalogue.effects import WRITES
from llfp.ir.layout import DataLayout
from llfp.ir.model import Block, ConstantExpression, Function, Global, Instruction, Keyword, Local, Scalar, Value
from llfp.ir.opcodes import can_cast
from llfp.ir.types import FloatType, IntType, PointerType, Type
from llfp.lint.ssa.body import ConstantOrigin, SsaBody, math_function
from llfp.lint.ssa.memory import Address, KnownMemory
from llfp.lint.ssa.variables import SHARED, Variables
from llfp.semantics.rules import Rules

_NUMBERED = frozenset({"add", "sub", "mul", "shl", "sext", "zext", "sdiv", "fneg", "fpext"})
_INTRINSICS = (CONSTRAINABLE | BITWISE) - OPCODES
_LARGEST_ACCESS = 64
_PHI_OPERANDS_PER_INSTRUCTION = 4


class Wrapper(NamedTuple):
    """A function that only computes a small expression of its parameters."""

    function: Function
    steps: list[Instruction]
    result: Value


def promote(function: Function, layout: DataLayout, wrapper_of: Callable[[str], Wrapper | None]) -> SsaBody:
    return _Promotion(function, layout, wrapper_of).body


class _Promotion:
    def __init__(self, function: Function, layout: DataLayout, wrapper_of: Callable[[str], Wrapper | None]) -> None:
        self._module, self._layout, self._wrapper_of = function.module, layout, wrapper_of
        self._tree = tree = Dominators(function)
        walk = list(dominator_preorder(tree))
        self._variables = Variables(function, tree, [block for block, _ in walk])
        self._table = ScopedTable()
        self._memory = KnownMemory(self._table)
        self._replaced: dict[str, Value] = {}
        self._addresses: dict[str, Address] = {}
        self._shifts: dict[str, Instruction] = {}
        self._names = 0
        self._out: list[Instruction] = []
        blocks: list[Block] = []
        self.body = SsaBody(replace(function, read_body=lambda: blocks))
        phis = self._place_phis()
        for block, depth in walk:
            blocks.append(self._copy_block(block, depth, phis))
        reachable = {block.name for block in blocks}
        for phi in (each for block in blocks for each in block.instructions if each.opcode == "phi"):
            labels = self._arrivals.get(phi, phi.labels)
            arriving = [pair for pair in zip(labels, phi.operands, strict=True) if pair[0] in reachable]
            phi.labels, phi.operands = tuple(pair[0] for pair in arriving), [self._value(pair[1]) for pair in arriving]

    def _fresh(self) -> str:
        self._names += 1
        return f" {self._names}"  # No name that was read starts with a space.

    def _value(self, value: Value) -> Value:
        return self._replaced.get(value.name, value) if type(value) is Local else value

    def _place_phis(self) -> dict[Block, dict[str, Instruction]]:
        """A phi for each float variable where its stores meet. Other variables just become unknown there."""
        self._merges, self._arrivals = self._variables.merges(), dict[Instruction, list[str]]()
        budget = 1000 + _PHI_OPERANDS_PER_INSTRUCTION * sum(len(block.instructions) for block in self._tree.order)
        phis: dict[Block, dict[str, Instruction]] = {}
        for block, names in self._merges.items():
            for name in names:
                type_, cost = self._variables.scalars.get(name), len(self._tree.predecessors[block])
                if type_ and format_of(type_) and cost <= budget:
                    budget -= cost
                    phi = phis.setdefault(block, {})[name] = Instruction("phi", type_, [], self._fresh())
                    self._arrivals[phi] = []
        return phis

    def _copy_block(self, block: Block, depth: int, phis: dict[Block, dict[str, Instruction]]) -> Block:
        self._table.enter(depth)
        own = phis.get(block, {})
        self._out = list(own.values())
        for name in self._merges.get(block, ()):
            if name in self._variables.scalars:
                self._table.put(name, result_of(own[name]) if name in own else None)
            else:
                self._memory.forget(name)
        for each in block.instructions:
            self._visit(_copied(each, each.name, [self._value(operand) for operand in each.operands], each))
        for successor in self._tree.successors[block]:
            for name, phi in phis.get(successor, {}).items():
                # A name without a definition is a value of which nothing is known.
                phi.operands.append(self._table.get(name) or Local(phi.type, self._fresh()))
                self._arrivals[phi].append(block.name)
        return Block(block.name, self._out)

    def _visit(self, instruction: Instruction) -> None:
        opcode = instruction.opcode
        if opcode == "load":
            self._load(instruction)
        elif opcode == "store":
            self._store(instruction)
        elif instruction.operands and type(instruction.operands[0]) is Scalar and self._convert(instruction):
            self._out.append(instruction)
        elif instruction.call:
            self._call(instruction)
        elif opcode in _NUMBERED:
            self._number(instruction)
        else:
            if opcode == "getelementptr":
                self._step(instruction)
            elif opcode == "ashr":
                self._shifts[instruction.name or ""] = instruction
            elif opcode == "and":
                self._mask(instruction)
            elif opcode in ("atomicrmw", "cmpxchg", "va_arg"):
                self._memory.forget(SHARED)
            self._out.append(instruction)

    def _convert(self, instruction: Instruction) -> bool:
        """Fold a conversion of a constant: strict code spells `INFINITY` as an `fpext`, and 0 as a `sitofp`."""
        op = decode(instruction)
        if op is None or op.name not in ("fpext", "sitofp", "fneg"):
            return False
        key = "folded", op.name, op.type, op.operands[0]
        if key not in self._table:
            plain = FloatOperation(op.name, op.type, op.operands)
            self._table[key] = evaluator_for(self.body.function, Rules()).fold(plain)
        if type(result := self._table[key]) is Scalar:
            self._replaced[instruction.name or ""] = self._traced(
                result, self.body.origin(op.operands[0]) or instruction
            )
        return True

    def _mask(self, instruction: Instruction) -> None:
        """Read a field through a logical shift, which class analysis knows, if the mask hides the difference."""
        field, mask = instruction.operands
        shift = self._shifts.get(field.name) if type(field) is Local else None
        if shift and type(amount := shift.operands[1]) is Scalar and type(mask) is Scalar:
            is_hidden = mask.bits.bit_length() + amount.bits <= width_of(mask.type)
            instruction.operands[0] = self._emit("lshr", shift.type, shift.operands, shift) if is_hidden else field

    def _number(self, instruction: Instruction) -> None:
        """Give equal subscripts one name, and so equal negations and extensions."""
        name, key = instruction.name or "", (instruction.opcode, instruction.type, *instruction.operands)
        if known := self._table.get(key):
            self._replaced[name] = known
        else:
            self._table.put(key, Local(instruction.type, name))
        self._out.append(instruction)

    def _address(self, pointer: Value) -> Address:
        if type(pointer) is not Local:
            if type(pointer) is ConstantExpression:
                return self._offset(pointer.instruction) or Address(SHARED, self._fresh(), 0)
            return Address(SHARED, pointer, 0)
        name = pointer.name
        return self._addresses.get(name) or Address(self._variables.private.get(name, SHARED), name, 0)

    def _step(self, instruction: Instruction) -> None:
        region, name = self._address(instruction.operands[0]).region, instruction.name or ""
        self._addresses[name] = self._offset(instruction) or Address(region, name, 0)

    def _offset(self, instruction: Instruction) -> Address | None:
        if (found := gep_offset(instruction, self._layout)) is None:
            return None
        region, base, offset = self._address(instruction.operands[0])
        for index, stride in found[1]:
            base = self._table.setdefault(("index", base, index, stride), self._fresh())
        return Address(region, base, offset + found[0])

    def _size(self, type_: Type) -> int:
        """That of an access which is followed, and otherwise 0."""
        try:
            size = self._layout.store_size(type_)
        except UnsupportedError:
            return 0
        return size if size <= _LARGEST_ACCESS else 0

    def _load(self, load: Instruction) -> None:
        pointer, name, value = load.operands[0], load.name or "", None
        if type(pointer) is Local and pointer.name in self._variables.scalars:
            value = self._table.get(pointer.name)
            if value is None:
                self._table.put(pointer.name, Local(load.type, name))
        elif not load.flags:
            value = self._constant(pointer, load.type) or self._forwarded(load)
        if value is None:
            load.metadata = load.metadata | {"noundef": "!{}"}  # All uses of a C variable see one value.
            self._out.append(load)
        else:
            self._replaced[name] = value

    def _constant(self, pointer: Value, type_: Type) -> Value | None:
        known = self._module.globals.get(pointer.name) if type(pointer) is Global else None
        return known.initializer if known and known.constant and known.type == type_ else None

    def _forwarded(self, load: Instruction) -> Value | None:
        address, size, is_pointer = self._address(load.operands[0]), self._size(load.type), _is_pointer(load.type)
        if not size:
            return None
        for known in self._memory.contents(address, size, is_pointer):
            before, after = address.offset - known.offset, known.offset + known.size - address.offset - size
            if before < 0 or after < 0:
                continue
            if known.value.type == load.type:
                return known.value
            if not before + after and can_cast("bitcast", known.value.type, load.type):
                return self._emit("bitcast", load.type, [known.value], load)
            if type(known.value.type) is FloatType and type(load.type) is IntType and before + after:
                whole = IntType(known.value.type.format.stored_width)
                shift = Scalar(whole, 8 * (after if self._layout.big_endian else before))
                bits = self._emit("lshr", whole, [self._emit("bitcast", whole, [known.value], load), shift], load)
                return self._emit("trunc", load.type, [bits], load)
        self._memory.remember(address, size, result_of(load), is_pointer)
        return None

    def _emit(self, opcode: str, type_: Type, operands: list[Value], at: Instruction) -> Value:
        name = self._fresh()
        self._out.append(Instruction(opcode, type_, operands, name, metadata=at.metadata, span=at.span))
        self.body.puns.add(self._out[-1])
        return Local(type_, name)

    def _store(self, store: Instruction) -> None:
        value, pointer = store.operands
        value = self._traced(value, store)
        if type(pointer) is Local and pointer.name in self._variables.scalars:
            self._table.put(pointer.name, value)
            return
        address, size, is_pointer = self._address(pointer), self._size(value.type), _is_pointer(value.type)
        if size:
            self._memory.write(address, size, is_pointer)
            if not store.flags:
                self._memory.remember(address, size, value, is_pointer)
        else:
            self._memory.forget(address.region)
        self.body.is_pure &= address.region != SHARED
        self._out.append(store)

    def _traced(self, value: Value, at: Instruction) -> Value:
        """A float constant as an object of its own, by which its uses can find the place that it came from."""
        if type(value) is not Scalar or type(value.type) is not FloatType or self.body.origin(value):
            return value
        own = Scalar(value.type, value.bits)
        self.body.origins[id(own)] = ConstantOrigin(own, at)
        return own

    def _call(self, instruction: Instruction) -> None:
        call, callee = instruction.call, instruction.callee_name or ""
        assert call
        if is_marker(callee):
            if instruction.labels:
                self._out.append(instruction)
            return
        if operand_access(instruction, 0):
            self._copy(instruction)
        elif name := math_function(self._module, instruction):
            if name in _INTRINSICS and instruction.opcode == "call":
                instruction.call = replace(call, callee=Global(call.callee.type, f"llvm.{name}"))
            if any(_is_pointer(each.type) for each in instruction.operands):
                self._memory.forget(SHARED)
        elif (wrapper := self._wrapper_of(callee)) and has_types_of(instruction, wrapper.function):
            self._expand(wrapper, instruction)
        elif not (decode(instruction) or excluded_behaviours(self._module, instruction) >= WRITES):
            self._memory.forget(SHARED)
            self.body.is_pure = False
        self._out.append(instruction)

    def _copy(self, instruction: Instruction) -> None:
        """`memcpy`, `memmove`, or `memset`, whose byte is taken for an address at which nothing is known."""
        target, source = map(self._address, instruction.operands[:2])
        length, volatile = instruction.operands[2], instruction.operands[-1]
        self.body.is_pure &= target.region != SHARED
        if not (type(length) is Scalar and 0 < length.bits <= _LARGEST_ACCESS):
            self._memory.forget(target.region)
            return
        known = list(self._memory.contents(source, length.bits))
        self._memory.write(target, length.bits)
        self._memory.write(target, length.bits, of_pointer=True)
        for each in known if type(volatile) is Scalar and not volatile.bits else ():
            if 0 <= (start := each.offset - source.offset) <= length.bits - each.size:
                self._memory.remember(target._replace(offset=target.offset + start), each.size, each.value)

    def _expand(self, wrapper: Wrapper, call: Instruction) -> None:
        """Compute the result in place. The call stays too, for the promises that it makes."""
        parameters = wrapper.function.parameters
        values = {each.name: value for each, value in zip(parameters, call.operands, strict=True)}
        promises = {
            each.name: {flag for flag, classes in FORBIDDEN.items() if not allowed_by(each.attributes) & classes}
            for each in parameters
        }

        def here(value: Value) -> Value:
            return values.get(value.name, Keyword(value.type, "poison")) if type(value) is Local else value

        for step in wrapper.steps:
            name = self._fresh()
            copy = _copied(step, name, [here(each) for each in step.operands], call)
            if step.operands and type(first := step.operands[0]) is Local and promises.get(first.name):
                copy.flags |= promises[first.name]
            self._visit(copy)
            self.body.borrowed[copy] = wrapper.function
            values[step.name or ""] = self._value(Local(step.type, name))
        self.body.expanded.add(call)
        self._replaced[call.name or ""] = self._traced(here(wrapper.result), call)


def _copied(model: Instruction, name: str | None, operands: list[Value], at: Instruction) -> Instruction:
    return Instruction(
        model.opcode, model.type, operands, name, model.flags, model.predicate, model.labels, model.indices,
        model.element_type, model.align, model.call, at.metadata, at.span,
    )  # fmt: skip


def _is_pointer(type_: Type) -> bool:
    return type(type_) is PointerType
