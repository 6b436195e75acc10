"""Constants and globals as run-time values."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache

from llfp.errors import UnsupportedError
from llfp.ir.analysis.addresses import symbols_in
from llfp.ir.analysis.constants import structure
from llfp.ir.analysis.linkage import may_be_replaced
from llfp.ir.catalogue.c_library import c_library
from llfp.ir.catalogue.headers import EXACT_LINKAGES
from llfp.ir.layout import DataLayout, layout_description
from llfp.ir.model import (
    Aggregate,
    ConstantExpression,
    Global,
    GlobalVariable,
    Instruction,
    Keyword,
    Module,
    Scalar,
    Splat,
    Value,
)
from llfp.ir.types import ArrayType, FloatType, IntType, StructType
from llfp.semantics.instructions.accesses import alignment_at, as_writes
from llfp.semantics.machine import Machine
from llfp.semantics.memory.objects import Object
from llfp.semantics.state.blocks import moved
from llfp.semantics.state.history import Fill, Write
from llfp.semantics.state.values import Int, Lanes, Pointer, from_bits, lane_types
from llfp.terms.bits import extract, resize
from llfp.terms.term import TRUE, Term, constant

Evaluate = Callable[[Instruction], Lanes]

_LONGEST_TABLE, _WINDOW = 1 << 13, 256  # bytes; a read of a longer table looks at a window


def constant_lanes(machine: Machine, module: Module, value: Value, evaluate: Evaluate) -> Lanes:
    if isinstance(value, Scalar):
        assert isinstance(value.type, IntType | FloatType)
        return [from_bits(value.type, constant(machine.width_of(value.type), value.bits))]
    if isinstance(value, Aggregate):
        return [lane for element in value.elements for lane in constant_lanes(machine, module, element, evaluate)]
    if isinstance(value, Splat):
        return [
            lane for _ in lane_types(value.type) for lane in constant_lanes(machine, module, value.element, evaluate)
        ]
    if isinstance(value, Keyword):
        if value.word == "undef":
            return [machine.any_value(each, undef=True) for each in lane_types(value.type)]
        return machine.filled(value.type, TRUE) if value.word == "poison" else machine.filled(value.type)
    if isinstance(value, Global):
        return [
            replace(_address_of(machine, module, value.name, evaluate), space=getattr(value.type, "address_space", 0))
        ]
    if isinstance(value, ConstantExpression):
        return evaluate(value.instruction)
    raise UnsupportedError(f"the operand `{value.type} {getattr(value, 'text', value)}`")


def _leaves(value: Value) -> object:
    """Its `structure`, without the types that its own implies, which would be most of a long table's."""
    if isinstance(value, Aggregate):
        return list(map(_leaves, value.elements))
    return value.bits if isinstance(value, Scalar) else structure(value)


@lru_cache(maxsize=64)
def _described(variable: GlobalVariable) -> tuple[str, list[str]]:
    """A digest of a constant's value, and the symbols that it names."""
    from hashlib import sha256  # it is slow to import

    assert variable.initializer
    text = repr((variable.type, _leaves(variable.initializer))).encode(errors="surrogateescape")
    return sha256(text).hexdigest(), list(dict.fromkeys(symbols_in(variable.initializer)))


def _with_contents(machine: Machine, module: Module, name: str) -> str:
    """A constant's name, with its size and value and those of the constants that it leads to."""
    reached, values = [name], []
    for each in reached:
        if each in module.alias_texts:
            machine.cannot_refute(f"the alias or ifunc @{each} is not modelled")
        if (variable := module.globals.get(each)) and variable.constant and variable.initializer:
            digest, named = _described(variable)
            values += [str(machine.world.layout.alloc_size(variable.type)), digest]
            reached += [other for other in named if other not in reached]
    return " ".join([name, *values])


def _parts(layout: DataLayout, value: Value, start: int, window: range) -> Iterator[tuple[int, Value]]:
    """The parts of an initializer that lie in a window of offsets, each with its own offset."""
    type_, size = value.type, layout.alloc_size(value.type)
    if start >= window.stop or start + size <= window.start:
        return
    if size <= len(window) or not (
        isinstance(value, Aggregate | Keyword) and isinstance(type_, ArrayType | StructType)
    ):
        yield start, value
        return
    if isinstance(type_, StructType):
        fields = [(index, each, layout.field_offset(type_, index)) for index, each in enumerate(type_.fields)]
    else:
        stride = layout.alloc_size(type_.element)
        indices = range(max(0, window.start - start) // stride, min(type_.count, (window.stop - start) // stride + 1))
        fields = [(index, type_.element, index * stride) for index in indices]
    for index, each, offset in fields:
        part = value.elements[index] if isinstance(value, Aggregate) else Keyword(each, value.word)
        yield from _parts(layout, part, start + offset, window)


def _in_any_copy(machine: Machine, write: Write, name: str, differs: Term) -> Iterator[Write]:
    """A part of an ODR constant. Each byte is poison if the copies of other modules do not agree on it."""
    if isinstance(write.lane, Pointer):
        yield write  # it stays whole, so that a call through it finds its callee; the kernel lets no target read it
        return
    world, bits = machine.world, resize(machine.bits_of(write.lane), 8 * write.size)
    for index in range(write.size):
        at, place = moved(write.pointer, index), write.size - 1 - index if world.layout.big_endian else index
        is_poison = differs & world.response(f"copies of @{name} differ at", 1, at.offset, role="rare")
        yield Write(TRUE, at, Int(extract(bits, 8 * place, 8), write.lane.poison | is_poison), 1, 1)


def _address_of(machine: Machine, module: Module, name: str, evaluate: Evaluate) -> Pointer:
    memory, variable = machine.memory, module.globals.get(name)
    if variable is None and name not in module.functions:
        raise UnsupportedError(f"the alias @{name}")
    if (variable or module.functions[name]).linkage == "extern_weak":
        raise UnsupportedError(f"the weak symbol @{name}")
    if variable is None:
        block = machine.world.block_of(name, True)
        if block not in memory.objects:
            function = module.functions[name]
            # A pointer may lie past a prefix, or have a bit for the instruction set.
            is_offset = "prefix" in function.trailer or "Fi" in (layout_description(module) or "")
            memory.objects[block] = Object(0, 1 if is_offset else function.align or 1, writable=False, is_code=True)
            stated = re.findall(r"\bF[in](\d+)", layout_description(module) or "")
            most = max([16, *(int(bits) // 8 for bits in stated)])
            machine.doubt(~memory.aligned(memory.pointer(block), most), "the target may align its functions")
        return memory.pointer(block)
    if name == "errno" and variable.initializer is None and not variable.constant:
        if variable.type != IntType(c_library(module.triple).int_width):
            raise UnsupportedError("an `@errno` that is no `int`")
        return memory.errno()
    is_final = not may_be_replaced(module, variable) and not variable.externally_initialized
    initializer = variable.initializer if is_final else None
    fixed = variable.constant and initializer is not None
    # Two constants of one name but other contents are different objects.
    block = machine.world.block_of(_with_contents(machine, module, name) if fixed else name, variable.constant)
    pointer, layout = replace(memory.pointer(block), space=variable.address_space), machine.world.layout
    if block not in memory.objects:
        align = variable.align or layout.alignment(variable.type)
        differs = None
        if fixed and variable.linkage not in EXACT_LINKAGES and not machine.world.program_start:
            differs = machine.world.response(f"copies of @{name} differ", 1, role="rare")
            machine.doubt(differs, f"another module's copy of @{name} may differ")

        @cache
        def writes_in(window: range) -> list[Write]:
            assert initializer is not None
            zero, writes = Int(constant(8, 0)), []  # as LLVM emits padding, and folds loads of it
            for start, part in _parts(layout, initializer, 0, window):
                at, lanes = moved(pointer, start), constant_lanes(machine, module, part, evaluate)
                fields = as_writes(machine, at, part.type, lanes, alignment_at(align, start), TRUE)
                starts = [each.pointer.offset.value or 0 for each in fields]
                ends = [start, *(first + each.size for first, each in zip(starts, fields, strict=True))]
                gaps = map(range, ends, [*starts, start + layout.alloc_size(part.type)])
                writes += [*(Write(TRUE, moved(pointer, each), zero, 1, 1) for gap in gaps for each in gap), *fields]
            if differs is None:
                return writes
            return [byte for each in writes for byte in _in_any_copy(machine, each, name, differs)]

        def contents(offset: Term | None) -> Sequence[Write | Fill]:
            if offset is None or size <= _LONGEST_TABLE or machine.world.program_start:
                return writes_in(range(size))
            if differs is None and initializer == Keyword(variable.type, "zeroinitializer"):
                return [Fill(TRUE, pointer, constant(offset.sort, size), lambda _: Int(constant(8, 0)))]
            if offset.value is None:
                return []  # any contents stand for them, and a replay reads the true ones
            first = offset.value - offset.value % _WINDOW
            return writes_in(range(first, first + 2 * _WINDOW))

        known = fixed or (initializer is not None and machine.world.program_start)
        size = layout.alloc_size(variable.type)
        # Another module's definition may be larger, as one that ends in a flexible array is.
        is_exact = (variable.initializer is not None and not may_be_replaced(module, variable)) or (
            machine.world.program_start and size > 0
        )
        held = Object(size if is_exact else None, align, not variable.constant, contents if known else None, name, size)
        memory.declare(block, held._replace(space=variable.address_space))
        if initializer is not None and not (variable.align or machine.world.program_start):
            most = max(16, machine.world.layout.preferred_alignment(variable.type))
            machine.doubt(~memory.aligned(pointer, most), f"LLVM may align @{name} more than its type needs")
    return pointer
