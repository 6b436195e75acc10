"""The arguments for which a proof on fixed values may not cover `undef`.

An undef argument is a set of values, and each use may see another. Where all that the target shows comes from one use,
each of its outcomes is that of a fixed value, which the source can choose at all its uses. An argument is cleared only
if it goes through plain computation to such places. Whatever else it meets needs a second proof.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property, reduce
from operator import or_

from llfp.ir.analysis.callgraph import reached_instructions
from llfp.ir.analysis.uses import used_values
from llfp.ir.model import REWRITE_FLAGS, Attributes, Function, Instruction, Local, Parameter, Scalar, Value
from llfp.ir.opcodes import FLOAT_BINARY
from llfp.ir.types import FloatType, IntType, PointerType, Type, VectorType, scalar_of
from llfp.kernel.licences.operations import operation_of
from llfp.kernel.undef.copies import WIDEST, copies_a_lane, lane_width, mixes_lanes, spread_operands

Uses = Counter[tuple[int, int | None]]
"""How often an argument is used to make a value, by its place and by its lane if only one is taken."""

_MANY = 64
_NEVER_UNDEF = frozenset({"noundef", "dereferenceable", "dereferenceable_or_null", "byval", "sret", "byref"})
_ONE_TO_ONE = frozenset({"add", "sub", "xor", "zext", "sext", "bitcast", "fneg"})
_MAY_TRAP = (
    "llvm.wasm.trunc.signed", "llvm.wasm.trunc.unsigned", "llvm.sdiv.", "llvm.udiv.", "llvm.vp.sdiv", "llvm.vp.udiv",
    "llvm.vp.srem", "llvm.vp.urem",
)  # fmt: skip
_NEVER_PASS_ON = frozenset({"freeze", "load", "alloca"})
_READ = ("load", "atomicrmw", "cmpxchg")
_PLAIN = FLOAT_BINARY | _ONE_TO_ONE | {
    "mul", "and", "or", "shl", "lshr", "ashr", "icmp", "fcmp", "select", "phi", "trunc", "fptrunc", "fpext", "fptosi",
    "fptoui", "sitofp", "uitofp", "getelementptr", "extractelement", "insertelement", "shufflevector", "extractvalue",
    "insertvalue",
}  # fmt: skip


def _is_defined(*attribute_sets: Attributes) -> bool:
    return any(not _NEVER_UNDEF.isdisjoint(each) for each in attribute_sets)


def _demands_nothing(function: Function, call: Instruction) -> bool:
    """Whether it is a call of something declared, that takes and gives undef."""
    assert call.call
    name, site = call.callee_name, call.call
    callee = function.module.functions.get(name or "")
    declared = [callee.return_attributes, *(each.attributes for each in callee.parameters)] if callee else []
    is_marked = _is_defined(site.return_attributes, *site.argument_attributes, *declared)
    return name is not None and not (is_marked or site.bundles or function.module.defines(name))


def _is_plain(function: Function, instruction: Instruction) -> bool:
    """Whether it only computes its result, and is defined for any operands."""
    if not instruction.call:
        return instruction.opcode in _PLAIN
    takes_pointer = any(isinstance(scalar_of(each.type), PointerType) for each in instruction.operands)
    is_intrinsic = (instruction.callee_name or "").startswith("llvm.") and instruction.name is not None
    may_trap = (instruction.callee_name or "").startswith(_MAY_TRAP)
    return is_intrinsic and not (takes_pointer or may_trap) and _demands_nothing(function, instruction)


def _is_arithmetic(function: Function, call: Instruction) -> bool:
    takes_float = any(isinstance(scalar_of(each.type), FloatType) for each in call.operands)
    return takes_float and call.callee_name is not None and not function.module.defines(call.callee_name)


def _surely_defined(source: Function) -> set[str]:
    """The values that make the source undefined at once if they are undef."""
    made, pending = dict[str | None, Instruction](), list[Value]()
    for each in source.blocks[0].instructions:
        made[each.name] = each
        if each.call and not _is_plain(source, each):
            break
        pending += each.operands[-1:] if each.opcode in ("br", "load", "store") else []
        if "volatile" in each.flags:
            break
    found = set()
    for value in pending:
        if isinstance(value, Local) and value.name not in found and not isinstance(value.type, VectorType):
            found.add(value.name)
            maker = made.get(value.name)
            if maker and maker.opcode in _ONE_TO_ONE and not maker.flags & {"nsz"}:
                pending += maker.operands
            elif maker and maker.opcode == "getelementptr":
                steps = "inbounds" in maker.flags and isinstance(maker.element_type, IntType | FloatType | PointerType)
                pending += maker.operands[: 2 if steps else 1]
    return found


def _is_only_frozen(function: Function, parameter: Parameter) -> bool:
    """Whether the function fixes one value at its start, and uses nothing else of the argument."""
    value = Local(parameter.type, parameter.name)
    if not any(each.opcode == "freeze" and value in each.operands for each in function.blocks[0].instructions):
        return False
    uses = sum(one == value for each in function.instructions() for one in used_values(each))
    return uses == 1 and not _is_defined(parameter.attributes)


def stored_types(function: Function) -> Counter[Type]:
    return Counter(each.operands[0].type for each in function.instructions() if each.opcode == "store")


def _by_argument(uses: Uses) -> Counter[int]:
    """The uses of the lane that has most."""
    counts = Counter[int]()
    for (place, lane), count in uses.items():
        counts[place] = max(counts[place], count + (0 if lane is None else uses[place, None]))
    return counts


class _Flow:
    """How often each value of a function uses the arguments that may be undef."""

    def __init__(self, function: Function, places: list[int], spreads: Counter[int] | None = None) -> None:
        """Each copy of a lane is another use, but that counts only for an argument that `spreads` over more."""
        self._function, self._instructions, self._spreads = function, list(function.instructions()), spreads
        self._arguments = {function.parameters[place].name: place for place in places}
        self._uses: dict[str | None, Uses] = defaultdict(Uses)
        self._uses.update((name, Uses({(place, None): 1})) for name, place in self._arguments.items())
        self._copies_lanes = any(each.opcode == "shufflevector" or mixes_lanes(each) for each in self._instructions)
        computing = [each for each in self._instructions if each.name and each.opcode not in _NEVER_PASS_ON]
        while sum(map(self._update, computing)) and len(function.blocks) > 1:
            pass

    def of(self, value: Value) -> Uses:
        return self._uses[value.name] if isinstance(value, Local) else Uses()

    def _joint(self, instruction: Instruction) -> Uses:
        operands, opcode = instruction.operands, instruction.opcode
        if opcode == "extractelement" and isinstance(lane := operands[1], Scalar):
            place = self._arguments.get(getattr(operands[0], "name", ""))
            if place is not None:
                return Uses({(place, lane.bits): 1})
        parts = [self.of(each) for each in operands]
        if opcode == "phi":
            return reduce(or_, parts, Uses())
        if opcode == "select" and not isinstance(operands[0].type, VectorType):
            return parts[0] + (parts[1] | parts[2])
        total = sum(parts, Uses())
        if self._spreads and copies_a_lane(instruction):
            width = min(lane_width(instruction.type), WIDEST - 1)
            total += Uses({key: count for key, count in total.items() if self._spreads[key[0]] > width})
        combines_lanes = opcode == "bitcast" or (instruction.call and not isinstance(instruction.type, VectorType))
        combines_lanes = combines_lanes or mixes_lanes(instruction)
        is_of_vectors = any(isinstance(each.type, VectorType) for each in operands)
        return total + total if self._copies_lanes and combines_lanes and is_of_vectors else total

    def _update(self, instruction: Instruction) -> bool:
        uses, before = self._joint(instruction), self._uses[instruction.name]
        self._uses[instruction.name] = uses = Uses({key: min(count, _MANY) for key, count in uses.items()})
        return uses != before

    def most_shown(self) -> Counter[int]:
        """The most uses that go into one value that the rest of the program may see."""
        shown = [each for each in self._instructions if each.opcode not in _PLAIN]
        parts = [self.of(one) for each in shown for one in each.operands]
        calls = [self._joint(each) for each in shown if each.call]
        if "strictfp" in self._function.attributes:  # the flags of all its operations show together
            calls = [sum(calls, Uses())]
        return _by_argument(reduce(or_, [*parts, *calls], Uses()))

    def unlicensed_joins(self) -> Counter[object]:
        """The instructions that put several uses of an argument together, and have no flag to license that."""
        return Counter(
            (operation_of(each), each.predicate, place, count)
            for each in self._instructions
            if not each.flags & REWRITE_FLAGS
            for place, count in _by_argument(self._joint(each)).items()
            if all(_by_argument(self.of(one))[place] < count for one in each.operands)
        )

    def fixed(self) -> Iterator[int]:
        """The places of those that are frozen, or may be in a callee or after they have gone into any state."""
        function = self._function
        runs_callees = any(each.call and not _demands_nothing(function, each) for each in self._instructions)
        freezes = runs_callees or self._reads_flags or any(each.opcode == "freeze" for each in self._instructions)
        for each in self._instructions if freezes else ():
            if each.opcode != "ret" and not self._only_computes(each):
                yield from (place for one in each.operands for place, _ in self.of(one))

    @cached_property
    def _reads_flags(self) -> bool:
        """Whether one use may come back through the exceptions that it raised."""
        calls = (each for each in self._instructions if each.call and not _is_arithmetic(self._function, each))
        return "strictfp" in self._function.attributes and any(calls)

    def _only_computes(self, instruction: Instruction) -> bool:
        return _is_plain(self._function, instruction) and not (instruction.call and self._reads_flags)

    def spreads(self) -> Counter[int]:
        """By place, the most bits that one use may fill: a stored number, or all that a `select` picks."""
        filled = [(one, WIDEST) for each in self._instructions for one in spread_operands(each)]
        # The flow does not follow memory or callees.
        may_spread = any(map(spread_operands, reached_instructions(self._function)))
        for each in self._instructions:
            if each.opcode == "store" and not may_spread:
                filled.append((each.operands[0], lane_width(each.operands[0].type)))
            elif each.opcode == "store" or (each.call and self._function.module.defines(each.callee_name or "")):
                filled += ((one, WIDEST) for one in each.operands)
        return reduce(or_, (Counter({place: bits for place, _ in self.of(one)}) for one, bits in filled), Counter())

    def stored_in_parts(self) -> Iterator[int]:
        """The places of those of which several uses may be stored, side by side."""
        stored = sum((self.of(each.operands[0]) for each in self._instructions if each.opcode == "store"), Uses())
        may_loop = len(self._function.blocks) > 1
        return (place for place, count in _by_argument(stored).items() if count > 1 or may_loop)

    def demanded(self, result_is_defined: bool) -> Iterator[int]:
        """The places of those that meet anything but plain computation, a return, or an outsider."""
        function = self._function
        reads = any(
            each.opcode in _READ or (each.call and not _is_plain(function, each)) for each in self._instructions
        )
        reads_back = self._reads_flags or any(
            each.opcode in _READ or (each.call and not (_is_plain(function, each) or self._is_outsider(each)))
            for each in self._instructions
        )
        for each in self._instructions:
            # What a function of the library leaves in `errno` may be read back.
            if self._only_computes(each) or (each.call and self._is_outsider(each) and not reads_back):
                continue
            operands = list(used_values(each))
            if each.opcode == "ret" and (result_is_defined or not _is_defined(function.return_attributes)):
                continue
            if each.opcode == "store" and not (reads or each.flags):
                operands = operands[1:]
            yield from (place for one in operands for place, _ in self.of(one))

    def _is_outsider(self, call: Instruction) -> bool:
        """Whether it calls an unknown function or one of the library, which shows its arguments as they are."""
        takes_pointer = any(isinstance(each.type, PointerType) for each in call.operands)
        is_intrinsic = (call.callee_name or "").startswith("llvm.")
        return _demands_nothing(self._function, call) and not (is_intrinsic or takes_pointer)


class UndefUses:
    def __init__(self, source: Function, target: Function) -> None:
        self._source, self._target = source, target
        places = [place for place, each in enumerate(source.parameters) if not _is_defined(each.attributes)]
        defined = _surely_defined(source) if places else set()
        self.candidates = places = [
            place
            for place in places
            if source.parameters[place].name not in defined and not _is_only_frozen(target, target.parameters[place])
        ]
        """The arguments that may be undef where the source is defined, and that the target does not just freeze."""
        self._demanded: set[int] = set()
        self._repeated = Counter[int]()
        if places:
            ours = _Flow(source, places)
            flow = _Flow(target, places, ours.spreads() if any(map(copies_a_lane, target.instructions())) else None)
            self._demanded.update(flow.demanded(_is_defined(source.return_attributes)))
            self._demanded.update(place for place in places if _is_defined(target.parameters[place].attributes))
            self._demanded.update(ours.fixed())
            if stored_types(source) - stored_types(target):
                self._demanded.update(flow.stored_in_parts())
            self._repeated.update({place: count for place, count in flow.most_shown().items() if count > 1})

    @property
    def places(self) -> frozenset[int]:
        return frozenset((*self._demanded, *self._repeated))

    def are_no_more_than_the_sources(self) -> bool:
        ours, theirs = (_Flow(each, self.candidates) for each in (self._source, self._target))
        is_licensed = theirs.unlicensed_joins() <= ours.unlicensed_joins()
        return not self._demanded and is_licensed and self._repeated <= ours.most_shown()
