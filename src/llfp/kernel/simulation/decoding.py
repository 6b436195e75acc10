"""The instructions that a simulation understands. A function with any other is refused before it is run."""

import re
from collections.abc import Container
from itertools import count
from typing import NamedTuple

from llfp.errors import UnsupportedError
from llfp.ieee.formats import DOUBLE_DOUBLE
from llfp.ir.analysis.constants import elements
from llfp.ir.analysis.operations import BITWISE, OPCODES
from llfp.ir.analysis.type_aliasing import AccessType, Tag, read_tag, scalar_type
from llfp.ir.attachments import Scope, alias_scopes
from llfp.ir.attributes import byte_count
from llfp.ir.catalogue import attributes, metadata
from llfp.ir.catalogue.allocators import allocator_of
from llfp.ir.catalogue.intrinsics import intrinsic_name
from llfp.ir.catalogue.operations import Trait, intrinsics_with
from llfp.ir.catalogue.treatment import Treatment
from llfp.ir.catalogue.vector_libraries import VARIANTS, called_variant
from llfp.ir.layout import DataLayout
from llfp.ir.model import (
    REWRITE_FLAGS,
    Attributes,
    ConstantExpression,
    Function,
    Instruction,
    Keyword,
    Local,
    Scalar,
    Value,
    Verbatim,
)
from llfp.ir.types import (
    POINTER,
    VOID,
    FloatType,
    IntType,
    PointerType,
    StructType,
    Type,
    VectorType,
    holds_pointer,
    scalar_of,
)
from llfp.kernel.contracts.variants import are_true_offers, holds_of_declaration
from llfp.kernel.simulation.hoisting import PEEK
from llfp.kernel.simulation.idioms import ALIGNED, APART, is_idiom, kind_of_copy
from llfp.kernel.simulation.lanes import Operator
from llfp.kernel.simulation.program import REQUIRE
from llfp.kernel.simulation.strips import FIRST_SET, VECTOR_LENGTH, WITH_LENGTH
from llfp.semantics.calls.forms import require_plain_call
from llfp.semantics.calls.resolution import TARGETS, resolve
from llfp.semantics.definitions import table_of
from llfp.semantics.function_flags import implied_flags
from llfp.semantics.machine import Machine
from llfp.semantics.operation import Operation
from llfp.semantics.state.values import Int, Lanes, has_several_encodings, lane_types
from llfp.terms.term import constant

STRICT, ERRNO = "strict", "errno"
INTEGER_BINARY = frozenset("add sub mul and or xor shl lshr ashr udiv urem sdiv srem smax smin umax umin".split())  # noqa: SIM905
WITH_OVERFLOW = frozenset(f"{sign}{name}.with.overflow" for sign in "su" for name in ("add", "sub", "mul"))
REDUCTIONS = {
    **{f"vector.reduce.{each}": each for each in "fadd fmul add mul and or xor smax smin umax umin".split()},  # noqa: SIM905
    **{f"vector.reduce.f{each}": f"{each}num" for each in ("max", "min")},
    **{f"vector.reduce.f{each}": each for each in ("maximum", "minimum")},
}
MASKED = frozenset({"masked.load", "masked.store", "masked.gather", "masked.scatter"})
ACCESSES, WRITES = MASKED | {"load", "store"}, frozenset({"store", "masked.store", "masked.scatter"})
POINTER_CASTS = frozenset({"ptrtoint", "inttoptr", "addrspacecast"})
OPAQUE_INTEGER = frozenset(
    "bitreverse bswap ctlz ctpop cttz fshl fshr sadd.sat scmp sshl.sat ssub.sat uadd.sat ucmp ushl.sat usub.sat".split()  # noqa: SIM905
)
MARKERS = LIFETIME_START, LIFETIME_END = "lifetime.start", "lifetime.end"
_DENSE = {"matrix.column.major.load": "load", "matrix.column.major.store": "store"}
LANE_MASK = "get.active.lane.mask"
_SHUFFLES = re.compile(r"vector\.(reverse|extract|insert|splice(\.left|\.right)?|(de)?interleave\d)|matrix\.transpose")
_ORDERED = frozenset({"atomicrmw", "cmpxchg", "fence"})
_OTHERS = {
    "icmp", "select", "phi", "freeze", "trunc", "zext", "sext", "bitcast", "alloca", "getelementptr", "extractelement",
    "insertelement", "br", "switch", "ret", "unreachable", REQUIRE, APART, ALIGNED, "assume", "abs", LANE_MASK,
    *INTEGER_BINARY, *WITH_OVERFLOW, *REDUCTIONS, *ACCESSES, *POINTER_CASTS, *OPAQUE_INTEGER, FIRST_SET,
}  # fmt: skip
_FLOAT_CALLS = {*intrinsics_with(Trait.FLOAT), "float trunc"} - {"arithmetic.fence", "canonicalize"}
_COMPARED = ("tbaa", "alias.scope", "noalias", "llvm.loop", "noundef")
_TRUE_OF_KNOWN_CALLEES = {
    "nounwind",
    "willreturn",
    "nofree",
    "nosync",
    "nocallback",
    "mustprogress",
    "memory",
    "strictfp",
}
_OF_CLASSES = {"nan": "nnan", "inf": "ninf"}
Scopes = tuple[tuple[frozenset[Scope], frozenset[Scope]], ...]
"""For each domain, those that an access is in and those that it is kept from."""


class Decoded(NamedTuple):
    name: str
    operands: list[Value]
    flags: frozenset[str]
    """With `nofpclass` at a call, as `nofpclass PLACE CLASSES`."""
    operator: Operator | None = None
    """For a floating-point operation."""
    effect: str = ""
    defined: tuple[int, ...] = ()
    """The operands that must not be poison, and -1 for the result."""
    align: int = 1
    tag: Tag | None = None
    kind: AccessType = ()
    scopes: Scopes = ()
    picks: tuple[int | None, ...] | None = None
    """For one that only moves lanes: where each comes from among those of all operands, or None for poison."""
    is_scalable: bool = False
    """Whether its one lane is any of a scalable vector."""
    is_masked: bool = False
    """Whether the last operand of a floating-point operation says which lanes it has."""
    finite: tuple[tuple[int, frozenset[str]], ...] = ()
    """The operands that must not be of some classes, each with the flags that would make those poison."""


def is_lifetime_marker(instruction: Instruction) -> bool:
    return intrinsic_name(instruction.callee_name or "").removeprefix("llvm.") in MARKERS


def _has_odd_encodings(type_: Type) -> bool:
    return isinstance(lane := scalar_of(type_), FloatType) and has_several_encodings(lane.format)


def is_plain_type(type_: Type, layout: DataLayout) -> bool:
    if isinstance(type_, VectorType) and type_.scalable:
        return False
    lane = scalar_of(type_)
    if isinstance(lane, FloatType):
        return lane.format is not DOUBLE_DOUBLE and (lane == type_ or not _has_odd_encodings(lane))
    if isinstance(lane, PointerType):
        return layout.has_plain_pointers(lane.address_space) and layout.pointer_width(lane.address_space) in (32, 64)
    return lane == VOID or (isinstance(lane, IntType) and lane.width <= 128)


def _below_its_length(instruction: Instruction, found: Decoded) -> Decoded:
    name, operands = WITH_LENGTH[found.name], found.operands[:-1]
    if name in MASKED:
        assert instruction.call
        if "align" not in instruction.call.argument_attributes[name in WRITES]:
            raise UnsupportedError(f"`{found.name}` without `align`", instruction.span)
        operands += [] if name in WRITES else [Keyword(instruction.type, "poison")]
    return found._replace(name=name, operands=operands[: 2 if name in INTEGER_BINARY else 3])


class Decoder:
    def __init__(self, machine: Machine, is_source: bool, has_strip: bool, copies: Container[object]) -> None:
        """The machine is only there to recognise callees and flags as the semantics does."""
        self._machine, self._is_source, self._has_strip, self._copies = machine, is_source, has_strip, copies

    def _require_plain_types(self, instruction: Instruction, operands: list[Value]) -> None:
        types = (instruction.type, *(each.type for each in operands))
        may_have_fields = instruction.opcode not in ("load", "store")
        may_have_fields &= instruction.opcode != "ret" or not any(holds_pointer(each.type) for each in operands)
        parts = (e.fields if isinstance(e, StructType) and e.fields and may_have_fields else [e] for e in types)
        if not all(is_plain_type(each, self._machine.world.layout) for part in parts for each in part):
            raise UnsupportedError(f"this `{instruction.opcode}`", instruction.span)

    def is_event(self, function: Function, instruction: Instruction) -> bool:
        """Whether it is only compared with one that the other side makes at the same point."""
        name = instruction.callee_name
        if not instruction.call:
            is_ordered = instruction.opcode in _ORDERED or bool(instruction.flags & {"volatile", "atomic"})
        else:
            require_plain_call(function, instruction)
            is_inline = isinstance(instruction.call.callee, Verbatim) or (
                name is None and not isinstance(instruction.call.callee, Local)
            )
            if is_inline or instruction.opcode != "call" or (instruction.call.bundles and name != "llvm.assume"):
                raise UnsupportedError("this kind of call", instruction.span)
            if name is None or allocator_of(function, instruction):
                is_ordered = True
            elif is_idiom(instruction):
                is_plain = all(e.type == POINTER for e in instruction.operands if isinstance(e.type, PointerType))
                is_ordered = (
                    is_plain and kind_of_copy(instruction) in self._copies and "tbaa" not in instruction.metadata
                )
            elif name.startswith("llvm."):
                is_ordered = name.removeprefix("llvm.").startswith((*TARGETS, "sideeffect", "trap"))
            else:
                is_ordered = not resolve(Operation(self._machine, function, instruction, "call"))
        if is_ordered:
            if any(isinstance(each.type, StructType) for each in instruction.operands):
                raise UnsupportedError("a call with such types", instruction.span)
            self._require_plain_types(instruction, instruction.operands)
        return is_ordered

    def decode(self, function: Function | None, instruction: Instruction, is_scalable: bool = False) -> Decoded:
        """The function is None for an instruction that no text has."""
        operands: list[Value] = [each for each in instruction.operands if not isinstance(each, Verbatim)]
        self._require_plain_types(instruction, operands)
        for inner in (each.instruction for each in operands if isinstance(each, ConstantExpression)):
            self.decode(None, inner)
        if function is None:  # SROA would give a variable's phi no more than this
            return Decoded(instruction.opcode, operands, frozenset(implied_flags(self._machine.function) & {"nsz"}))
        if is_lifetime_marker(instruction):
            return self._as_marker(instruction)
        op = Operation(self._machine, function, instruction, instruction.opcode)
        if instruction.call and (instruction.call.bundles or not resolve(op)):
            raise UnsupportedError(f"a call of @{instruction.callee_name}", instruction.span)
        if op.name == "bitcast" and any(_has_odd_encodings(e.type) for e in (instruction, *operands)):
            raise UnsupportedError(f"this `{op.name}`", instruction.span)
        moves = op.name in BITWISE or op.name in ("select", "phi")
        found = Decoded(op.name, operands, op.flags - REWRITE_FLAGS if moves else op.flags, is_scalable=is_scalable)
        if is_scalable and op.name in WITH_LENGTH:
            found = _below_its_length(instruction, found)
        elif op.name in ("vscale", VECTOR_LENGTH, "stepvector") and self._has_strip:
            if op.name == "stepvector" and not is_scalable:
                raise UnsupportedError("this use of scalable vectors", instruction.span)
        elif op.name in _DENSE:
            return self._as_vector_access(op, found)
        elif (picks := self._picks(op)) is not None:
            if instruction.flags - REWRITE_FLAGS and not self._is_source:
                raise UnsupportedError(f"flags on `{op.name}`", instruction.span)
            found = found._replace(picks=picks)
        elif op.name not in _OTHERS:
            found = self._as_arithmetic(op, found)
        elif "strictfp" in function.attributes and op.name.startswith("vector.reduce.f"):
            raise UnsupportedError("a plain reduction in strict code", instruction.span)
        found = self._with_metadata(op, self._with_attributes(op, found) if instruction.call else found)
        return found._replace(name=PEEK, defined=()) if instruction.detail == PEEK else found

    def _as_marker(self, call: Instruction) -> Decoded:
        assert call.call
        names = {name for each in (call.call.attributes, *call.call.argument_attributes) for name in each}
        is_plain = not call.call.tail and all(metadata.INSTRUCTION[e] is Treatment.INERT for e in call.metadata)
        if not (self._is_source or (is_plain and names <= {"nounwind", "strictfp", "nonnull", "noundef"})):
            raise UnsupportedError("a lifetime marker with such attributes", call.span)
        return Decoded(intrinsic_name(call.callee_name or "").removeprefix("llvm."), call.operands[-1:], frozenset())

    def _as_vector_access(self, op: Operation, found: Decoded) -> Decoded:
        """A matrix whose columns touch is loaded and stored as its vector is."""
        *operands, stride, is_volatile, rows, _ = found.operands
        site, name = op.instruction.call, _DENSE[op.name]
        assert site and isinstance(rows, Scalar)
        layout, element = self._machine.world.layout, scalar_of(operands[0].type if name == "store" else op.type)
        is_dense = isinstance(stride, Scalar) and stride.bits == rows.bits < 1 << getattr(stride.type, "width", 1) - 1
        is_dense &= layout.alloc_size(element) == layout.store_size(element)
        if not (self._is_source and is_dense and is_volatile == Scalar(is_volatile.type, 0)):
            raise UnsupportedError(f"this `{op.name}`", op.instruction.span)
        align = byte_count(site.argument_attributes[name == "store"], "align")
        return Decoded(name, operands, frozenset(), align=align or layout.alignment(element))

    def _picks(self, op: Operation) -> tuple[int | None, ...] | None:
        """The semantics is run on lanes that are their own numbers."""
        if op.name in ("ssa.copy", "expect", "expect.with.probability", "prefetch"):
            return tuple(range(len(lane_types(op.type))))
        if op.name == "shufflevector":
            written = tuple(each.bits if isinstance(each, Scalar) else None for each in elements(op.written[2]))
            return written * (len(lane_types(op.type)) // len(written))
        if op.name not in ("extractvalue", "insertvalue") and not _SHUFFLES.fullmatch(op.name):
            return None
        numbers = count()
        given: list[Lanes] = [[Int(constant(64, next(numbers))) for _ in lane_types(each.type)] for each in op.written]
        for place, each in enumerate(op.written if op.instruction.call else ()):
            if isinstance(each, Scalar) and isinstance(each.type, IntType):
                given[place] = [Int(constant(each.type.width, each.bits))]
            elif not isinstance(each.type, VectorType):
                raise UnsupportedError(f"this `{op.name}`", op.instruction.span)
        lanes = table_of(op.name)[op.name](op, *given)
        if any(term.value is None for each in lanes for term in each.terms()):
            raise UnsupportedError(f"this `{op.name}`", op.instruction.span)
        return tuple(None if each.poison.value else self._machine.bits_of(each).value for each in lanes)

    def _as_arithmetic(self, op: Operation, found: Decoded) -> Decoded:
        instruction, callee = op.instruction, op.instruction.callee_name or ""
        is_library = bool(callee) and not callee.startswith("llvm.")
        result, *types = (scalar_of(each.type) for each in (instruction, *found.operands))
        is_listed = op.name in OPCODES or op.name in _FLOAT_CALLS or op.name == "fcmps"
        is_strict = "strictfp" in op.function.attributes
        if op.variant:
            return self._as_variant(op, found, result)
        if is_library:
            is_listed = isinstance(result, FloatType) and all(isinstance(each, FloatType | IntType) for each in types)
        if not is_listed or (op.constrained != is_strict and op.name not in BITWISE):
            raise UnsupportedError(f"`{callee or op.name}`", instruction.span)
        if is_library:
            operator = Operator(f"@{callee}", result, "" if op.sets_errno else "memory(none)")
        elif callee:
            words = ", ".join(f"metadata {each.text}" for each in instruction.operands if isinstance(each, Verbatim))
            prefix = "experimental.constrained." * op.constrained
            operator = Operator(prefix + op.name.removeprefix("float "), result, words)
        else:
            operator = Operator(op.name, result, instruction.predicate)
        return found._replace(operator=operator, effect=ERRNO if op.sets_errno else STRICT * op.constrained)

    def _as_variant(self, op: Operation, found: Decoded, result: Type) -> Decoded:
        """A function of a vector library is its scalar function, lane by lane."""
        assert op.variant
        is_plain = called_variant(op.instruction) and set(op.variant.steps) == {None} and isinstance(result, FloatType)
        if not is_plain or (op.variant.is_masked and self._is_source):
            raise UnsupportedError(f"a call of @{op.instruction.callee_name}", op.instruction.span)
        operator = Operator(f"@{op.variant.scalar}", result, "" if op.sets_errno else "memory(none)")
        return found._replace(operator=operator, effect=ERRNO * op.sets_errno, is_masked=op.variant.is_masked)

    def _with_attributes(self, op: Operation, found: Decoded) -> Decoded:
        site, declared = op.instruction.call, op.function.module.functions.get(op.instruction.callee_name or "")
        assert site
        marks: dict[int, list[Attributes]] = {place: [each] for place, each in enumerate(site.argument_attributes)}
        marks[-1], own = [site.return_attributes], dict(site.attributes)
        if declared and not declared.name.startswith("llvm."):
            for place, each in (
                *enumerate(p.attributes for p in declared.parameters),
                (-1, declared.return_attributes),
            ):
                marks[place].append(each)
            own |= declared.attributes
        flags, defined, align = set(found.flags), list[int](), 1
        for place, name, value in ((place, *item) for place, sets in marks.items() for e in sets for item in e.items()):
            if name == "noundef":
                defined.append(place)
            elif name == "nofpclass" and found.operator:
                needed = (each for each in value.split() if _OF_CLASSES.get(each) not in found.flags)
                flags.update(f"nofpclass {place} {each}" for each in needed)
            elif name == "nofpclass" and all(_OF_CLASSES.get(each) in found.flags for each in value.split()):
                continue
            elif name == "align" and found.name in MASKED and place == (found.name in WRITES):
                align = max(align, byte_count({name: value}, name))
            elif not self._is_source:
                raise UnsupportedError(f"`{name}` on a call", op.instruction.span)
        finite = []
        for place in (each for each in dict.fromkeys(defined) if each >= 0):
            words = {word for each in marks[place] for word in each.get("nofpclass", "").split()}
            if not self._is_source and (words - _OF_CLASSES.keys() or any("align" in each for each in marks[place])):
                raise UnsupportedError("`noundef` with `nofpclass` or `align` on an argument", op.instruction.span)
            finite += [(place, frozenset(_OF_CLASSES[each] for each in words & _OF_CLASSES.keys()))] * bool(words)
        is_pure = found.name not in MASKED and found.name != "assume" and found.effect != STRICT
        for name in own.keys() - _TRUE_OF_KNOWN_CALLEES | (own.keys() & {"memory"} if not is_pure else set()):
            is_compared = name.startswith('"') and name not in site.attributes  # with the source's declaration
            is_compared |= name == '"scalable-values"' and op.variant is not None  # its name says so too
            is_compared |= name == VARIANTS and are_true_offers(op.function, op.instruction)
            is_compared |= bool(declared and name not in site.attributes and holds_of_declaration(name, declared))
            if not (self._is_source or is_compared or attributes.CALL_SITE[name] is Treatment.INERT):
                raise UnsupportedError(f"`{name}` on a call", op.instruction.span)
        may_move = "strictfp" not in own or (found.effect == STRICT and not site.attributes.keys() <= {"strictfp"})
        if may_move and found.effect and "strictfp" in op.function.attributes and not self._is_source:
            raise UnsupportedError("a strict call that may be moved", op.instruction.span)
        if found.name in MASKED and len(found.operands) != 3:
            raise UnsupportedError("a masked access with an operand for its alignment", op.instruction.span)
        return found._replace(flags=frozenset(flags), defined=tuple(defined), align=align, finite=tuple(finite))

    def _with_metadata(self, op: Operation, found: Decoded) -> Decoded:
        """A source may be run without its own, which only promises."""
        instruction, module = op.instruction, op.function.module
        is_access = found.name in ACCESSES
        for kind in () if self._is_source else instruction.metadata:
            is_compared = kind in _COMPARED and (is_access or (kind == "llvm.loop" and found.name == "br"))
            is_compared &= kind != "noundef" or found.name == "load"
            # A call that only sets `errno` may say that it writes an `int`.
            is_of_errno = (
                kind == "tbaa" and module.metadata.get("!llvm.errno.tbaa") == f"!{{{instruction.metadata[kind]}}}"
            )
            is_compared |= kind == "llvm.access.group" and (is_access or not found.effect)
            if not (is_compared or metadata.INSTRUCTION[kind] is Treatment.INERT or (is_of_errno and found.operator)):
                raise UnsupportedError(f"`!{kind}`", instruction.span)
        if not is_access:
            return found
        if found.name not in MASKED:
            accessed = instruction.type if found.name == "load" else found.operands[0].type
            if found.is_scalable and not instruction.align:
                raise UnsupportedError("a scalable access without `align`", instruction.span)
            align = instruction.align or self._machine.world.layout.alignment(accessed)
            found = found._replace(
                align=align, defined=(-1,) * (found.name == "load" and "noundef" in instruction.metadata)
            )
        if tag := instruction.metadata.get("tbaa"):
            found = found._replace(tag=read_tag(module, tag), kind=scalar_type(module, tag))
        scopes = () if self._is_source else alias_scopes(module, instruction).values()
        return found._replace(scopes=tuple((frozenset(inside), frozenset(outside)) for inside, outside in scopes))
