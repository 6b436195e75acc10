"""Atomic operations, however they are spelled: as instructions, as `__atomic_*` calls, or as a processor's own."""

import re
from enum import Enum, auto
from typing import NamedTuple

from llfp.ir.address_spaces import has_segments
from llfp.ir.layout import layout_of
from llfp.ir.model import Attributes, Function, Instruction, Module, Scalar
from llfp.ir.nodes import node_integer, node_operands
from llfp.ir.types import I1, VOID, IntType, PointerType, StructType, Type


class Kind(Enum):
    LOAD = auto()
    STORE = auto()
    UPDATE = auto()
    EXCHANGE = auto()
    """A compare-and-exchange."""
    FENCE = auto()
    LINK = auto()
    """A load-linked."""
    CONDITIONAL = auto()
    """A store-conditional."""
    CLEAR = auto()
    """It gives a load-linked's reservation up."""


class Form(Enum):
    INSTRUCTION = auto()
    INTRINSIC = auto()
    MASKED = auto()
    """An intrinsic for a part of a word."""
    SIZED_CALL = auto()
    GENERIC_CALL = auto()
    """It takes a size, and its values lie in memory."""


Ordering = frozenset[str]
"""All that an ordering guarantees, so that a stronger one is a superset."""
MONOTONIC, ACQUIRE, RELEASE, SEQ_CST = "`monotonic`", "`acquire`", "`release`", "`seq_cst`"
SYNCHRONISING = frozenset({ACQUIRE, RELEASE})
_ORDERINGS = {
    "unordered": frozenset[str](),
    "monotonic": frozenset({MONOTONIC}),
    "acquire": frozenset({MONOTONIC, ACQUIRE}),
    "release": frozenset({MONOTONIC, RELEASE}),
    "acq_rel": frozenset({MONOTONIC, ACQUIRE, RELEASE}),
    "seq_cst": frozenset({MONOTONIC, ACQUIRE, RELEASE, SEQ_CST}),
}
_C_ORDERS = ("monotonic", "acquire", "acquire", "release", "acq_rel", "seq_cst")

GLOBAL_SPACE, SHARED_SPACE, PRIVATE_SPACE = 1, 3, 5
"""On AMDGPU and NVPTX."""
SYSTEM, SINGLE_THREAD = "", "singlethread"
_NESTED_SCOPES = {
    "amdgcn": (SINGLE_THREAD, "wavefront", "workgroup", "cluster", "agent", SYSTEM),
    "nvptx": (SINGLE_THREAD, "block", "cluster", "device", SYSTEM),
}


class Atomic(NamedTuple):
    kind: Kind
    form: Form
    ordering: Ordering
    type: Type = VOID
    """Of the value in memory."""
    size: int = 0
    align: int = 1
    pointer: int = 0
    """The place of the address among the operands."""
    failure: Ordering = frozenset()
    scope: str = SYSTEM
    operation: str = ""
    stored: int = 0
    """The status of a store-conditional that has stored."""

    @property
    def reads(self) -> bool:
        return self.kind in (Kind.LOAD, Kind.UPDATE, Kind.EXCHANGE, Kind.LINK, Kind.CONDITIONAL)

    @property
    def writes(self) -> bool:
        return self.kind in (Kind.STORE, Kind.UPDATE, Kind.EXCHANGE, Kind.CONDITIONAL)


def scopes_within(scope: str, triple: str) -> frozenset[str] | None:
    """The scope and those that it includes. None if the processor is not known to have it."""
    nested = next((each for name, each in _NESTED_SCOPES.items() if triple.startswith(name)), (SINGLE_THREAD, SYSTEM))
    is_amdgpu = triple.startswith("amdgcn")
    level = scope.removesuffix("one-as").removesuffix("-") if is_amdgpu and scope.endswith("one-as") else scope
    if level not in nested:
        return None
    inner = nested[: nested.index(level) + 1]
    of_one_space = [f"{each}-one-as".lstrip("-") for each in inner if is_amdgpu]
    return frozenset([*of_one_space, *(inner if level == scope else ())])


_OPCODES = {
    "load": Kind.LOAD, "store": Kind.STORE, "atomicrmw": Kind.UPDATE, "cmpxchg": Kind.EXCHANGE, "fence": Kind.FENCE,
}  # fmt: skip
_PREFIXES = (
    "__atomic_",
    "llvm.aarch64.",
    "llvm.arm.",
    "llvm.hexagon.",
    "llvm.ppc.",
    "llvm.riscv.masked.",
    "llvm.loongarch.masked.",
)


def is_atomic(instruction: Instruction) -> bool:
    """Whether it is an atomic instruction. Calls are not."""
    return instruction.opcode in _OPCODES and bool(instruction.detail)


def may_be_atomic(instruction: Instruction) -> bool:
    """A quick test that passes whatever `decode` knows."""
    return (instruction.callee_name or "").startswith(_PREFIXES) if instruction.call else is_atomic(instruction)


def _of_instruction(function: Function, instruction: Instruction) -> Atomic:
    kind, (scope, _, words) = _OPCODES[instruction.opcode], instruction.detail.rpartition(")")
    ordering, *failure = (_ORDERINGS[each] for each in words.split())
    atomic = Atomic(kind, Form.INSTRUCTION, ordering, scope=scope.partition('"')[2].rpartition('"')[0])
    if kind is Kind.FENCE:
        return atomic
    type_ = instruction.type if kind is Kind.LOAD else instruction.operands[0 if kind is Kind.STORE else 1].type
    size, pointer = layout_of(function.module).store_size(type_), int(kind is Kind.STORE)
    return atomic._replace(
        type=type_,
        size=size,
        align=instruction.align or size,
        pointer=pointer,
        failure=frozenset().union(*failure),
        operation=instruction.predicate,
    )


_LIBRARY = re.compile(r"__atomic_(load|store|exchange|compare_exchange|fetch_(?:add|sub|and|or|xor|nand))(?:_(\d+))?")
_SIGNATURES = {
    "load": (Kind.LOAD, "V Po", "- nPPo"),
    "store": (Kind.STORE, "- PVo", "- nPPo"),
    "exchange": (Kind.UPDATE, "V PVo", "- nPPPo"),
    "compare_exchange": (Kind.EXCHANGE, "B PPVoo", "B nPPPoo"),
    "fetch": (Kind.UPDATE, "V PVo", "- ?"),
}
"""With a size in the name, and without: a Value, a Pointer, a Boolean, and constants for the size and the orders."""
_LARGEST_CALL = 64


def _of_library_call(call: Instruction, name: str) -> Atomic | None:
    if not (match := _LIBRARY.fullmatch(name)):
        return None
    stem, digits = match.groups()
    kind, sized, generic = _SIGNATURES["fetch" if stem.startswith("fetch") else stem]
    result, letters = (sized if digits else generic).split()
    numbers = [
        each.bits if isinstance(each, Scalar) and isinstance(each.type, IntType) else -1 for each in call.operands
    ]
    size = int(digits) if digits else next(iter(numbers), 0)
    if len(numbers) != len(letters) or not (size in (1, 2, 4, 8, 16) if digits else 0 < size <= _LARGEST_CALL):
        return None
    types: dict[str, Type] = {"V": IntType(8 * size), "B": I1, "-": VOID, "P": PointerType()}
    given = zip(result + letters, [call.type, *(each.type for each in call.operands)], strict=True)
    orders = [number for letter, number in zip(letters, numbers, strict=True) if letter == "o"]
    if not (orders and all(types.get(letter, each) == each for letter, each in given) and {*orders} <= {*range(6)}):
        return None
    ordering, *failure = (_ORDERINGS[_C_ORDERS[each]] for each in orders)
    form, operation = Form.SIZED_CALL if digits else Form.GENERIC_CALL, stem.removeprefix("fetch_")
    atomic = Atomic(kind, form, ordering, types["V"], size, size if digits else 1, letters.index("P"))
    return atomic._replace(failure=frozenset().union(*failure), operation="xchg" if stem == "exchange" else operation)


_BY_ELEMENT = 0
_EXCLUSIVES = {
    # The load-linked and the store-conditional of each pair: their bytes, their ordering, and the status of a success.
    ("aarch64.ldxr", "aarch64.stxr"): (_BY_ELEMENT, "monotonic", 0),
    ("aarch64.ldaxr", "aarch64.stlxr"): (_BY_ELEMENT, "seq_cst", 0),
    ("aarch64.ldxp", "aarch64.stxp"): (16, "monotonic", 0),
    ("aarch64.ldaxp", "aarch64.stlxp"): (16, "seq_cst", 0),
    ("arm.ldrex", "arm.strex"): (_BY_ELEMENT, "monotonic", 0),
    ("arm.ldaex", "arm.stlex"): (_BY_ELEMENT, "seq_cst", 0),
    ("arm.ldrexd", "arm.strexd"): (8, "monotonic", 0),
    ("arm.ldaexd", "arm.stlexd"): (8, "seq_cst", 0),
    ("hexagon.L2.loadw.locked", "hexagon.S2.storew.locked"): (4, "seq_cst", 0xFF),
    ("hexagon.L4.loadd.locked", "hexagon.S4.stored.locked"): (8, "seq_cst", 0xFF),
    ("ppc.lbarx", "ppc.stbcx"): (1, "monotonic", 1),
    ("ppc.lharx", "ppc.sthcx"): (2, "monotonic", 1),
    ("ppc.lwarx", "ppc.stwcx"): (4, "monotonic", 1),
    ("ppc.ldarx", "ppc.stdcx"): (8, "monotonic", 1),
}
_BARRIERS = {"ppc.sync": "seq_cst", "ppc.lwsync": "acq_rel", "ppc.cfence": "acquire"}
_FULL_BARRIERS = (Scalar(IntType(32), 11), Scalar(IntType(32), 15))
"""The options `ish` and `sy` of `dmb`."""


_MASKED = re.compile(r"llvm\.(riscv|loongarch)\.masked\.(atomicrmw\.xchg|cmpxchg)\.i(32|64)\.p0")
_LLVM_ORDERS = {2: "monotonic", 4: "acquire", 5: "release", 6: "acq_rel", 7: "seq_cst"}


def _of_masked(call: Instruction, processor: str, stem: str, width: str) -> Atomic | None:
    kind, type_ = Kind.EXCHANGE if stem == "cmpxchg" else Kind.UPDATE, IntType(int(width))
    if [call.type, *(each.type for each in call.operands)] != [
        type_,
        PointerType(),
        *[type_] * (3 + (stem == "cmpxchg")),
    ]:
        return None
    if not (isinstance(order := call.operands[-1], Scalar) and order.bits in _LLVM_ORDERS):
        return None
    ordering = failure = _ORDERINGS[_LLVM_ORDERS[order.bits]]
    if kind is Kind.UPDATE:
        failure = frozenset()
    elif processor == "loongarch":  # The operand is for a failure, since a success orders everything.
        ordering = _ORDERINGS["seq_cst"]
    return Atomic(kind, Form.MASKED, ordering, IntType(32), 4, 4, failure=failure)


def _of_intrinsic(call: Instruction, callee: str) -> Atomic | None:
    assert call.call
    if masked := _MASKED.fullmatch(callee):
        return _of_masked(call, *masked.groups())
    name = re.sub(r"\.(p0|(v\d+)?(i|f|bf)\d+)$", "", callee.removeprefix("llvm."))
    is_full = name == "arm.dmb" and len(call.operands) == 1 and call.operands[0] in _FULL_BARRIERS
    if call.type == VOID and (is_full or name in _BARRIERS):
        return Atomic(Kind.FENCE, Form.INTRINSIC, _ORDERINGS[_BARRIERS.get(name, "seq_cst")])
    if call.type == VOID and name in ("aarch64.clrex", "arm.clrex"):
        return Atomic(Kind.CLEAR, Form.INTRINSIC, frozenset())
    pair = next((each for each in _EXCLUSIVES if name in each), None)
    pointers = [place for place, each in enumerate(call.operands) if each.type == PointerType()]
    if pair is None or len(pointers) != 1:
        return None
    (size, ordering, stored), kind = _EXCLUSIVES[pair], Kind.LINK if name == pair[0] else Kind.CONDITIONAL
    element = call.call.argument_attributes[pointers[0]].get("elementtype", "")
    size = size or {"i8": 1, "i16": 2, "i32": 4, "i64": 8}.get(element, 0)
    given = [each.type for each in call.operands if each.type != PointerType()]
    results = call.type.fields if isinstance(call.type, StructType) else (call.type,)
    carried, rest = (results, given) if kind is Kind.LINK else (given, [e for e in results if e != IntType(32)])
    is_halved = list(carried) == [IntType(4 * size or 1)] * 2
    is_whole = len(carried) == 1 and isinstance(carried[0], IntType) and carried[0].width >= 8 * size
    if rest or not (size and (is_halved or is_whole)) or (kind is Kind.CONDITIONAL and len(results) != 1):
        return None
    return Atomic(kind, Form.INTRINSIC, _ORDERINGS[ordering], IntType(8 * size), size, size, pointers[0], stored=stored)


_HARMLESS = frozenset({"elementtype", "nofree", "nounwind", "signext", "strictfp", "willreturn", "zeroext"})


def _promises_nothing(*sets: Attributes) -> bool:
    return all(each.keys() <= _HARMLESS for each in sets)


def decode(function: Function, instruction: Instruction) -> Atomic | None:
    """The atomic operation that it is, if any. A call with a promise that could be broken is none."""
    if not may_be_atomic(instruction):
        return None
    site, name = instruction.call, instruction.callee_name or ""
    callee = function.module.functions.get(name)
    if site is None:
        atomic: Atomic | None = _of_instruction(function, instruction)
    elif (
        instruction.opcode != "call"
        or callee is None
        or callee.is_definition
        or site.bundles
        or site.tail
        or site.convention
        or not _promises_nothing(site.attributes, site.return_attributes, *site.argument_attributes)
    ):
        return None
    elif name.startswith("llvm."):
        atomic = _of_intrinsic(instruction, name)
    else:
        declared = callee.attributes, callee.return_attributes, *(each.attributes for each in callee.parameters)
        atomic = _of_library_call(instruction, name) if _promises_nothing(*declared) and not callee.linkage else None
    if atomic is None:
        return None
    # A load releases nothing, and a store acquires nothing.
    idle = {Kind.LOAD: RELEASE, Kind.LINK: RELEASE, Kind.STORE: ACQUIRE, Kind.CONDITIONAL: ACQUIRE}.get(atomic.kind)
    return atomic._replace(ordering=atomic.ordering - {idle}, failure=atomic.failure - {RELEASE})


def excluded_spaces(module: Module, instruction: Instruction) -> tuple[list[int], bool]:
    """The segments of a GPU that `!noalias.addrspace` keeps an access from, and whether that is all that it says."""
    node = instruction.metadata.get("noalias.addrspace")
    ends = [node_integer(each) or 0 for each in node_operands(module, node)] if node else []
    ranges = [range(low, high) for low, high in zip(ends[::2], ends[1::2], strict=False)]
    found = [
        each
        for each in (SHARED_SPACE, PRIVATE_SPACE)
        if has_segments(module.triple) and any(each in one for one in ranges)
    ]
    return found, bool(ranges) and all(ranges) and sum(map(len, ranges)) == len(found)
