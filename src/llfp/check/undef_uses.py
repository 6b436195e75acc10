"""The arguments for which a proof on fixed values does not cover `undef`.

An undef argument is a set of values, and each use may see another. Where all that the target shows comes from one use,
each of its outcomes is that of a fixed value, which the source can choose at all its uses. What it computes just as the
source does needs no proof either. That leaves values made from several uses, and new demands that a value be defined.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator

from llfp.ir.model import Attributes, Function, Instruction, Local, Parameter, Scalar, Value
from llfp.ir.tidying import used_values
from llfp.ir.types import FloatType, IntType, PointerType, VectorType

Uses = Counter[tuple[int, int | None]]
"""How often an argument is used to make a value, by its place and by its lane if only one is taken."""

_MANY = 64
_NEVER_UNDEF = frozenset({"noundef", "dereferenceable", "dereferenceable_or_null", "byval", "sret", "byref"})
_ONE_TO_ONE = frozenset({"add", "sub", "xor", "zext", "sext", "bitcast", "fneg"})
_SHOWN = frozenset({"ret", "store", "call", "invoke", "resume", "load", "br", "switch", "alloca", "freeze"})


def _is_defined(*attribute_sets: Attributes) -> bool:
    return any(not _NEVER_UNDEF.isdisjoint(each) for each in attribute_sets)


def _is_pure(instruction: Instruction) -> bool:
    """Whether a call is of an intrinsic that only computes its result."""
    takes_pointer = any(isinstance(each.type, PointerType) for each in instruction.operands)
    return (instruction.callee_name or "").startswith("llvm.") and instruction.name is not None and not takes_pointer


def _may_use_memory(instruction: Instruction) -> bool:
    return instruction.opcode in ("load", "store") or bool(instruction.call and not _is_pure(instruction))


def _may_run_a_callee(function: Function, instruction: Instruction) -> bool:
    name = instruction.callee_name
    return instruction.call is not None and (name is None or function.module.defines(name))


def _must_be_defined(function: Function, instruction: Instruction) -> list[Value]:
    """The operands for which undef is undefined behaviour."""
    operands, call = instruction.operands, instruction.call
    if instruction.opcode in ("br", "switch", "alloca", "load", "store"):
        return operands[-1:] if instruction.opcode == "store" else operands[:1]
    if instruction.opcode == "ret":
        return operands if _is_defined(function.return_attributes) else []
    if call is None:
        return []
    name = instruction.callee_name or ""
    if name.startswith("llvm.") and not _is_pure(instruction):
        return list(used_values(instruction))
    callee = function.module.functions.get(name)
    declared = [each.attributes for each in callee.parameters] if callee else []
    marked = zip(operands, call.argument_attributes, declared + [{}] * len(operands), strict=False)
    if _is_defined(call.return_attributes, callee.return_attributes if callee else {}):
        return [*operands, call.callee]
    return [*(value for value, *marks in marked if _is_defined(*marks)), call.callee]


def _surely_defined(source: Function) -> set[str]:
    """The values that make the source undefined at once if they are undef."""
    made, pending = dict[str | None, Instruction](), list[Value]()
    for each in source.blocks[0].instructions:
        made[each.name] = each
        if each.call and not _is_pure(each):
            break
        pending += [] if each.call else _must_be_defined(source, each)
        if "volatile" in each.flags:
            break
    found = set()
    for value in pending:
        if isinstance(value, Local) and value.name not in found and not isinstance(value.type, VectorType):
            found.add(value.name)
            maker = made.get(value.name)
            if maker and maker.opcode in _ONE_TO_ONE:
                pending += maker.operands
            elif maker and maker.opcode == "getelementptr":
                pending += maker.operands[: 2 if _steps_one_to_one(maker) else 1]
    return found


def _is_only_frozen(function: Function, parameter: Parameter) -> bool:
    """Whether the function fixes one value at its start, and uses nothing else of the argument."""
    value = Local(parameter.type, parameter.name)
    if not any(each.opcode == "freeze" and value in each.operands for each in function.blocks[0].instructions):
        return False
    uses = sum(one == value for each in function.instructions() for one in used_values(each))
    return uses == 1 and not _is_defined(parameter.attributes)


def _steps_one_to_one(step: Instruction) -> bool:
    return "inbounds" in step.flags and isinstance(step.element_type, IntType | FloatType | PointerType)


def _most(parts: list[Uses]) -> Uses:
    most = Uses()
    for each in parts:
        most |= each
    return most


class _Flow:
    """How often each value of a function uses the arguments that may be undef."""

    def __init__(self, function: Function, places: list[int]) -> None:
        self.function = function
        self._arguments = {function.parameters[place].name: place for place in places}
        self._uses: dict[str | None, Uses] = defaultdict(Uses)
        self._uses.update((name, Uses({(place, None): 1})) for name, place in self._arguments.items())
        self._stored = Uses()
        instructions = list(function.instructions())
        self._stored_types = {each.operands[0].type for each in instructions if each.opcode == "store"}
        self._copies_lanes = any(each.opcode == "shufflevector" for each in instructions)
        is_straight = len(function.blocks) == 1
        while sum(map(self._update, instructions)) and not is_straight:
            pass

    def of(self, value: Value) -> Uses:
        return self._uses[value.name] if isinstance(value, Local) else Uses()

    def joint(self, instruction: Instruction) -> Uses:
        """The uses that go into one execution of the instruction."""
        operands, opcode = instruction.operands, instruction.opcode
        if opcode == "extractelement" and isinstance(lane := operands[1], Scalar):
            place = self._arguments.get(getattr(operands[0], "name", ""))
            if place is not None:
                return Uses({(place, lane.bits): 1})
        parts = [self.of(each) for each in operands]
        if opcode == "phi":
            return _most(parts)
        if opcode == "select" and not isinstance(operands[0].type, VectorType):
            return parts[0] + _most(parts[1:])
        if opcode == "store" or (instruction.call and instruction.name is None):
            return _most([*parts, self._stored if instruction.call else Uses()])  # each is shown by itself
        if opcode == "load" or (instruction.call and not _is_pure(instruction)):
            # An address is the same at each use, or else the access is undefined.
            values = (
                uses for each, uses in zip(operands, parts, strict=True) if not isinstance(each.type, PointerType)
            )
            is_pieced = opcode == "load" and not self._stored_types <= {instruction.type}
            return sum(values, self._stored + self._stored if is_pieced else self._stored) | _most(
                parts if instruction.call else []
            )
        total = sum(parts, Uses())
        combines_lanes = opcode == "bitcast" or ".vector.reduce." in (instruction.callee_name or "")
        return total + total if combines_lanes and self._copies_lanes else total

    def _update(self, instruction: Instruction) -> bool:
        if instruction.name is None and instruction.opcode != "store" and not instruction.call:
            return False
        uses = self.joint(instruction)
        for key in uses:
            uses[key] = min(uses[key], _MANY)
        before = self._stored, self._uses[instruction.name]
        if instruction.opcode == "store":
            self._stored = self._stored | self.of(instruction.operands[0])
        elif (instruction.callee_name or "").startswith(("llvm.memset", "llvm.masked.store")):
            self._stored = self._stored | Uses(dict.fromkeys(uses, _MANY))
        elif instruction.name is not None:
            self._uses[instruction.name] = uses
        return before != (self._stored, self._uses[instruction.name])

    def most_shown(self) -> Counter[int]:
        shown = (self.joint(each) for each in self.function.instructions() if each.opcode in _SHOWN)
        return _by_argument(_most(list(shown)))


def _by_argument(uses: Uses) -> Counter[int]:
    """The uses of the lane that has most."""
    counts = Counter[int]()
    for (place, lane), count in uses.items():
        counts[place] = max(counts[place], count + (0 if lane is None else uses[place, None]))
    return counts


def _is_alike(pair: tuple[Function, Function], ours: Instruction, theirs: Instruction, renamed: dict[str, str]) -> bool:
    """Whether the target's instruction is the source's, with no more flags."""

    def described(function: Function, each: Instruction, names: dict[str, str]) -> object:
        values = [names.get(one.name, one.name) if isinstance(one, Local) else one for one in used_values(each)]
        call = each.call and (each.call.argument_attributes, each.call.return_attributes)
        callee = function.module.functions.get(each.callee_name or "")
        declared = callee and ([one.attributes for one in callee.parameters], callee.return_attributes)
        return (
            declared,
            each.opcode,
            each.type,
            each.predicate,
            each.labels,
            each.indices,
            each.element_type,
            values,
            call,
        )

    is_weaker = theirs.flags <= ours.flags and theirs.metadata.keys() <= ours.metadata.keys()
    return is_weaker and described(pair[0], ours, {}) == described(pair[1], theirs, renamed)


def _changed(source: Function, flow: _Flow) -> set[Instruction]:
    """The target's instructions that may see other sets of values than any of the source's, or on other paths."""
    target = flow.function
    if [each.name for each in source.blocks] != [each.name for each in target.blocks]:
        return set(target.instructions())
    renamed = {b.name: a.name for a, b in zip(source.parameters, target.parameters, strict=True)}
    changed, names, stores_other = set[Instruction](), set[str | None](), False

    def is_alike(ours: Instruction, theirs: Instruction) -> bool:
        return _is_alike((source, target), ours, theirs, renamed)

    for ours, theirs in zip(source.blocks, target.blocks, strict=True):
        named = defaultdict(list)
        for each in ours.instructions:
            named[each.name].append(each)
        changed.update(b for b in theirs.instructions if not any(is_alike(a, b) for a in named[b.name]))
        effects = [[each for each in block.instructions if _may_use_memory(each)] for block in (ours, theirs)]
        stores_other |= len(effects[0]) != len(effects[1]) or not all(map(is_alike, *effects))
    pairs = zip(source.parameters, target.parameters, strict=True)
    names.update(b.name for a, b in pairs if not b.attributes.items() <= a.attributes.items())
    is_promised = target.return_attributes.items() <= source.return_attributes.items()
    while True:
        names.update(each.name for each in changed if each.name is not None)
        stores_other |= any(map(_may_use_memory, changed))
        more = {
            each
            for each in target.instructions()
            if each not in changed
            if any(getattr(one, "name", "") in names for one in used_values(each) if isinstance(one, Local))
            or (stores_other and _may_use_memory(each) and flow.joint(each))
            or (each.opcode == "ret" and not is_promised)
        }
        if not more:
            break
        changed |= more
    is_rerouted = any(each.labels and each.opcode != "phi" for each in changed)
    return set(target.instructions()) if is_rerouted else changed


class UndefUses:
    def __init__(self, source: Function, target: Function) -> None:
        self._source, self._target = source, target
        places = [place for place, each in enumerate(source.parameters) if not _is_defined(each.attributes)]
        defined = _surely_defined(source) if places else set()
        self._places = [
            place
            for place in places
            if source.parameters[place].name not in defined and not _is_only_frozen(target, target.parameters[place])
        ]
        self.demanded: set[int] = set()
        """The places of the arguments on whose values the target makes a demand that the source may not."""
        self.repeated = Counter[int]()
        """Those that a changed value of the target uses several times, and how often."""
        if self._places:
            self._look()

    @property
    def places(self) -> frozenset[int]:
        return frozenset((*self.demanded, *self.repeated))

    def are_no_more_than_the_sources(self) -> bool:
        return not self.demanded and self.repeated <= _Flow(self._source, self._places).most_shown()

    def _look(self) -> None:
        source, target = self._source, self._target
        flow = _Flow(target, self._places)
        self.demanded.update(place for place in self._places if _is_defined(target.parameters[place].attributes))
        found = [(each, list(self._demands(flow, each)), _by_argument(flow.joint(each))) for each in self._shown()]
        if "strictfp" in source.attributes:  # the flags of all its operations show together
            together = sum((flow.joint(each) for each in target.instructions() if each.call), Uses())
            found += [(each, [], _by_argument(together)) for each in target.instructions() if each.call]
        found = [(each, demands, uses) for each, demands, uses in found if demands or max(uses.values(), default=0) > 1]
        changed = _changed(source, flow) if found else set()
        # The body of a callee is not looked into, so whether it has changed is not known.
        changed.update(each for each, *_ in found if _may_run_a_callee(target, each))
        for _, demands, uses in (each for each in found if each[0] in changed):
            self.demanded.update(demands)
            self.repeated |= Counter({place: count for place, count in uses.items() if count > 1})
        if any(map(self._fixes_a_value, source.instructions())):
            ours = _Flow(source, self._places)
            frozen = (ours.joint(each) for each in source.instructions() if self._fixes_a_value(each))
            self.demanded.update(place for uses in frozen for place, _ in uses)

    def _shown(self) -> Iterator[Instruction]:
        return (each for each in self._target.instructions() if each.opcode in _SHOWN)

    def _fixes_a_value(self, instruction: Instruction) -> bool:
        return instruction.opcode == "freeze" or _may_run_a_callee(self._source, instruction)

    def _demands(self, flow: _Flow, instruction: Instruction) -> Iterator[int]:
        target = self._target
        if instruction.opcode == "freeze" or _may_run_a_callee(target, instruction):
            yield from (place for each in instruction.operands for place, _ in flow.of(each))
            yield from (place for place, _ in flow.joint(instruction))
        elif instruction.opcode != "ret" or not _is_defined(self._source.return_attributes):
            # An access is within an object only because the source uses the same pointer, which is then not undef.
            is_access = instruction.opcode in ("load", "store") and "volatile" not in instruction.flags
            for place, _ in (key for each in _must_be_defined(target, instruction) for key in flow.of(each)):
                if not (is_access and isinstance(target.parameters[place].type, PointerType)):
                    yield place
            if _is_defined(dict.fromkeys(instruction.metadata, "")):
                yield from (place for place, _ in flow.joint(instruction))
