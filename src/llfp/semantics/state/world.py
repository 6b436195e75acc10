"""All that the two sides of a check share: the rules, the inputs, and what the rest of the program does."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Protocol

from llfp.ieee.formats import DOUBLE, DOUBLE_DOUBLE, NORM, X87, Format
from llfp.ieee.targets import TARGETS, Target, target_of
from llfp.ir.address_spaces import AddressSpace, address_space
from llfp.ir.analysis.callgraph import reached_instructions
from llfp.ir.analysis.cfg import topological_order
from llfp.ir.catalogue.effects import Effects, ruled_out_at
from llfp.ir.catalogue.intrinsics import constraints
from llfp.ir.layout import DataLayout, layout_description, layout_of
from llfp.ir.model import Block, Function, Instruction, Local, Verbatim
from llfp.ir.types import IntType, PointerType, Type, scalar_of
from llfp.semantics.rules import Rules
from llfp.semantics.state.environment import DENORMAL_NAMES, Environment, Unknown
from llfp.semantics.state.offsets import widened
from llfp.semantics.state.values import Float, Int, Lane, Lanes, LaneType, Pointer, lane_types
from llfp.terms import floats
from llfp.terms.bits import concat, equals, extract, has_class, ite, resize, top_bit
from llfp.terms.term import FALSE, Symbol, Term, apply, constant, stable_hash, variable

BLOCK_WIDTH, BASIS_WIDTH = 24, 16
# Memory blocks are numbered in ranges. 0 is null, and an unknown pointer points below ESCAPED_BLOCKS, where the
# variables and `errno` are. Each side numbers its own locals; one that escapes also gets a number that the sides share.
ESCAPED_BLOCKS, CONSTANT_BLOCKS, LOCAL_BLOCKS = 1 << 20, 1 << 22, 1 << 23
STACK_BLOCKS = LOCAL_BLOCKS + (1 << 20)
"""The locals below are allocations on the heap, which both sides number alike."""
SHARED_HEAP_BLOCKS = 2 * ESCAPED_BLOCKS
ERRNO_BLOCK = ESCAPED_BLOCKS - 1
ELSEWHERE = (1 << BASIS_WIDTH) - 1
"""The basis of a pointer from outside memory, an unknown call or an integer. It may be a parameter that came back."""
INDIRECT = "(indirect)"


class Known(Protocol):
    """Values for the inputs, and tables for the unknown functions. Whatever is not listed is 0."""

    values: dict[Term, int]

    def lookup(self, symbol: Symbol, width: int, args: Sequence[Term]) -> Term: ...


class SharedLocal(NamedTuple):
    name: str
    size: Term
    family: str = ""
    """That of its allocator, if it is on the heap."""


def _rounds_otherwise(instruction: Instruction) -> bool:
    """Whether it promises a mode that the default environment does not have, so that all its runs there are void."""
    is_constrained = ".constrained." in (instruction.callee_name or "")
    return is_constrained and constraints(instruction).rounding not in ("", "dynamic", "tonearest")


@dataclass(eq=False)
class World:
    source: Function
    """The function whose signature, `strictfp` and view of its callees set the scene."""
    rules: Rules = field(default_factory=Rules)
    ideal_libm: bool = False
    """Whether library functions are correctly rounded, or any functions that meet C's special cases."""
    folding_error: int = 0
    """By how many ulps a result of the ideal library may be off where the source gives it constants."""
    poison_inputs: bool = True
    undef_arguments: frozenset[int] = frozenset()
    """The places of those that are a set of values, of which each use may see another."""
    undef_memory: bool = False
    """Whether memory may hold undef on entry, as when a caller in the module has left it there."""
    known: Known | None = None
    """What everything is, for a replay."""
    consulted: dict[tuple[str, tuple[int | None, ...]], Term] = field(default_factory=dict)
    """What a replay has looked up, by name and arguments."""
    hardware: Target | None = None
    """The processor whose very behaviour is wanted."""
    always_flags: bool = False
    """Work out exceptions even where nothing may observe them."""
    odd_encodings: bool = False
    """Whether an `x86_fp80` or `ppc_fp128` input may be a non-canonical encoding."""
    program_start: bool = False
    """Whether variables still hold their initializers."""
    deadline: float = math.inf
    """When to stop following loops, by `clock.now`."""
    strict_aliasing: bool = False
    """Whether a load passes over the stores that `!tbaa` says it does not see. Both readings are sound."""
    opaque: Mapping[str, Function] = field(default_factory=dict)
    """Functions of the modules that are not run. Both sides call the one given here, as if it were only declared."""
    lowered: frozenset[str] = frozenset()
    """The ways in which one side spells out atomic operations that the other does not."""
    blocks: dict[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.shared_locals: dict[int, SharedLocal] = {}
        """The locals that the rest of the program has seen, by the numbers that it knows them by."""
        self._spaces: dict[int, AddressSpace] = {}
        self._orders: dict[Function, list[Block]] = {}
        self._started_later: dict[Function, set[str]] = {}
        self.strict = "strictfp" in self.source.attributes or any(map(_rounds_otherwise, self.source.instructions()))
        self.tracks_flags = self.strict or self.always_flags
        self.nan_target = self.hardware or TARGETS.get(self.rules.nan)
        self.platform = self.nan_target or target_of(self.source.module.triple) or TARGETS["x86"]

    @cached_property
    def layout(self) -> DataLayout:
        return layout_of(self.source.module)

    @cached_property
    def index_widths(self) -> set[int]:
        """Those of the default address space, and of the spaces of the source's operands."""
        types = {scalar_of(value.type) for each in self.source.instructions() for value in each.operands}
        spaces = {0, *(each.address_space for each in types if isinstance(each, PointerType))}
        return set(map(self.layout.index_width, spaces))

    @cached_property
    def offset_width(self) -> int:
        """That of the offset of a pointer into its object, in every space."""
        return max([self.layout.pointer_width(), *(() if self.program_start else self.index_widths)])

    def space(self, number: int) -> AddressSpace:
        if number not in self._spaces:
            module, widest = self.source.module, self.offset_width
            self._spaces[number] = address_space(layout_description(module) or "", module.triple, number, widest)
        return self._spaces[number]

    @cached_property
    def restricted(self) -> frozenset[int]:
        """The numbers of the source's `noalias` parameters. No callee finds their objects unaided."""
        numbered = () if self.program_start else enumerate(self.source.parameters, 1)
        return frozenset(number for number, each in numbered if "noalias" in each.attributes)

    @cached_property
    def argument_offsets(self) -> set[Term]:
        return {lane.offset for lanes in self.arguments() for lane in lanes if isinstance(lane, Pointer)}

    @cached_property
    def calls_c_extremum(self) -> bool:
        return any(re.fullmatch("fm(in|ax)[fl]?", name) for name in self.callee_limits)

    @cached_property
    def callee_limits(self) -> dict[str, list[Effects]]:
        """What the source rules out at each call of each callee, in the functions that it runs too."""
        limits: dict[str, list[Effects]] = {}
        for instruction in reached_instructions(self.source, apart_from=self.opaque):
            name = instruction.callee_name or INDIRECT
            if instruction.call and not (name.startswith("llvm.") or isinstance(instruction.call.callee, Verbatim)):
                declared = self.opaque.get(name) or self.source.module.functions.get(name)
                limits.setdefault(name, []).append(ruled_out_at(instruction.call, declared))
        return limits

    def order_of(self, function: Function) -> list[Block]:
        if function not in self._orders:
            self._orders[function] = topological_order(function) if len(function.blocks) > 1 else function.blocks
        return self._orders[function]

    def started_later(self, function: Function) -> set[str]:
        """The locals that are dead until their `lifetime.start`."""
        if function not in self._started_later:
            calls = (each for each in function.instructions() if each.call)
            last = (each.operands[-1] for each in calls if (each.callee_name or "").startswith("llvm.lifetime.start"))
            names = {each.name for each in last if isinstance(each, Local)}
            # Typed pointers had to be cast first.
            casts = (e for e in function.instructions() if e.name in names and e.opcode in ("bitcast", "getelementptr"))
            bases = [each.operands[0] for each in casts]
            self._started_later[function] = names | {each.name for each in bases if isinstance(each, Local)}
        return self._started_later[function]

    def input(self, name: str, width: int, role: str = "", f: Format | None = None, family: str = "") -> Term:
        symbol = variable(width, Symbol(name, role=role, format=f), stable_hash(family or name))
        if self.known is None:
            return symbol
        return self.consulted.setdefault((name, ()), constant(width, self.known.values.get(symbol, 0)))

    def response(self, name: str, width: int, *args: Term, role: str = "", f: Format | None = None) -> Term:
        """Something that the rest of the program determines from the arguments."""
        symbol = Symbol(f"{name}:{width}:{'.'.join(str(arg.sort) for arg in args)}", role=role, format=f)
        if not args:
            return self.input(symbol.name, width, role, f)
        if self.known is None:
            return apply(width, symbol, *args)
        self.consulted[name, tuple(arg.value for arg in args)] = value = self.known.lookup(symbol, width, args)
        return value

    @cached_property
    def environment(self) -> Environment:
        def unknown(name: str, width: int) -> Term:
            if not (self.strict or name in DENORMAL_NAMES):
                return constant(width, 0)  # the default
            return self.input(name, width, "mode" if width > 1 else "rare")

        return Environment.arbitrary(unknown)

    @cached_property
    def _arguments(self) -> list[Lanes]:
        return [self.argument(place) for place in range(len(self.source.parameters))]

    def arguments(self) -> list[Lanes]:
        return list(map(list, self._arguments))

    def argument(self, place: int, selectors: Sequence[Term] = ()) -> Lanes:
        return self.unknown_value(f"argument {place}", self.source.parameters[place].type, place + 1, selectors)

    def unknown_value(self, name: str, type_: Type, parameter: int = 0, selectors: Sequence[Term] = ()) -> Lanes:
        """An input: the given parameter, counting from 1, or a loop's state.

        With a selector for each lane it is any set of values, as what is computed from `undef` can be."""
        return [
            self._unknown_lane(name, place, each, parameter, selectors[place] if selectors else None)
            for place, each in enumerate(lane_types(type_))
        ]

    def _unknown_lane(self, name: str, place: int, type_: LaneType, parameter: int, selector: Term | None) -> Lane:
        def unknown(part: str, width: int, role: str = "", f: Format | None = None) -> Term:
            value = self.input(f"{name}.{place}{part}", width, role, f, name + part)
            if selector is None or part == " poison":
                return value
            other = self.response(f"{name}.{place}{part} member", width, selector, role=role, f=f)
            return ite(~equals(selector, 0) & self.response(f"{name}.{place} varies", 1, selector), other, value)

        if isinstance(type_, PointerType):
            block = unknown(" block", ESCAPED_BLOCKS.bit_length() - 1 if parameter else BLOCK_WIDTH, "block")
            offset = unknown(" offset", self.space(type_.address_space).index_width, "offset")
            offset = widened(offset, self.offset_width)
            basis = constant(BASIS_WIDTH, parameter or ELSEWHERE)
            lane: Lane = Pointer(resize(block, BLOCK_WIDTH), offset, basis, space=type_.address_space)
        else:
            lane = self.number(
                type_,
                lambda _, width: unknown("", width, "", getattr(type_, "format", None)),
                is_outside=bool(parameter),
            )
        return lane.poisoned(unknown(" poison", 1, "rare") if self.poison_inputs or not parameter else FALSE)

    def number(self, type_: LaneType, unknown: Unknown, is_outside: bool = True) -> Int | Float:
        """An arbitrary integer or float. One from outside is canonical, but a loop may carry any encoding."""
        assert not isinstance(type_, PointerType)
        if isinstance(type_, IntType):
            return Int(unknown("", type_.width))
        f = type_.format
        if f is X87 and is_outside and not self.odd_encodings:
            packed = unknown("", f.width)
            return Float(floats.from_bits(f, packed), top_bit(packed), extract(packed, 0, f.fraction_bits))
        stored = unknown("", f.stored_width)
        if f is DOUBLE_DOUBLE and is_outside and not self.odd_encodings:
            # Only a normal double has room for a second one below its last place.
            high, low = extract(stored, 0, 64), extract(stored, 64, 63)
            low = ite(has_class(floats.from_bits(DOUBLE, high), NORM), low, constant(63, 0))
            stored = concat(top_bit(stored), concat(low, high))
        return Float.from_bits(f, stored)

    def block_of(self, name: str, is_constant: bool) -> int:
        return self.blocks.setdefault(name, (CONSTANT_BLOCKS if is_constant else 1) + len(self.blocks))
