"""A vectorised outer loop, whose lanes go through the inner loops together, as one that runs them in turn.

Its body is repeated for each lane, and each copy gathers and scatters only that lane. The result can do whatever the
loop does, if what is gathered keeps to its lane and decides no branch, and no lane touches what another writes.
"""

from itertools import product

from llfp.ir.analysis.cfg import Loop, natural_loops
from llfp.ir.analysis.constants import elements, uniform_bits
from llfp.ir.analysis.reachability import reachable
from llfp.ir.analysis.uses import names_read
from llfp.ir.model import Aggregate, Block, Function, Global, Instruction, Local, Scalar, Value
from llfp.ir.transform.edit import copy_function, copy_instruction, map_operands
from llfp.ir.types import I1, VOID, ArrayType, VectorType, scalar_of
from llfp.kernel.simulation.strips import LANEWISE
from llfp.kernel.simulation.totals import name_of

_GATHER, _SCATTER = "masked.gather", "masked.scatter"
_PURE = LANEWISE | {"br", "extractelement", "insertelement", "shufflevector"}
_MOST_LANES = 8


def _pointer(access: Instruction) -> Value:
    return access.operands[name_of(access) == _SCATTER]


class _Nest:
    def __init__(self, source: Function, target: Function, loop: Loop) -> None:
        self._loop, self._every = loop, list(target.instructions())
        self._made = {each.name: each for each in self._every}
        self._inside = [each for block in loop.blocks for each in block.instructions]
        self._accesses = [each for each in self._inside if name_of(each) in (_GATHER, _SCATTER)]
        parameters = zip(source.parameters, target.parameters, strict=True)
        self._restricted = {theirs.name: "noalias" in ours.attributes for ours, theirs in parameters}
        self._variables = target.module.globals

    def lanes(self) -> int:
        """How many it has, if they can run in turn, and otherwise 0."""
        loop, accesses = self._loop, self._accesses
        counts = {getattr(_pointer(each).type, "count", 0) for each in accesses}
        inner = {each.name for each in loop.blocks}
        leaving = [each for each in loop.blocks if not inner.issuperset(each.instructions[-1].labels)]
        if len(counts) != 1 or leaving != loop.latches or len(leaving) != 1:
            return 0
        is_plain = (
            {*leaving[0].instructions[-1].labels} & inner == {loop.header.name}
            and all(name_of(each) in _PURE or each in accesses for each in self._inside)
            and all(len(each.operands) == 3 and uniform_bits(_mask(each), ()) == 1 for each in accesses)
            and not any(getattr(_pointer(each).type, "scalable", True) for each in accesses)
        )
        stores = (each for each in accesses if name_of(each) == _SCATTER)
        are_apart = is_plain and all(self._are_apart(*each) for each in product(stores, accesses))
        return counts.pop() if are_apart and max(counts) <= _MOST_LANES and self._keeps_to_lanes() else 0

    def _keeps_to_lanes(self) -> bool:
        def users(made: Instruction) -> list[Instruction]:
            return [each for each in self._every if made.name in names_read(each)]

        def is_lanewise(each: Instruction) -> bool:
            is_carried = each.opcode == "phi" and each in self._loop.header.instructions
            counts = {
                getattr(one.type, "count", 0) for one in (each, *each.operands) if isinstance(one.type, VectorType)
            }
            return (
                name_of(each) in LANEWISE and isinstance(each.type, VectorType) and len(counts) == 1 and not is_carried
            )

        found = reachable(self._accesses, users)
        return all(each in self._accesses or (each in self._inside and is_lanewise(each)) for each in found)

    def _definition(self, value: Value) -> Instruction | None:
        return self._made.get(value.name) if isinstance(value, Local) else None

    def _object(self, pointer: Value) -> Value | None:
        """The parameter or the variable that it is into."""
        while (step := self._definition(pointer)) and step.opcode == "getelementptr":
            pointer = step.operands[0]
        is_variable = isinstance(pointer, Global) and pointer.name in self._variables
        is_parameter = isinstance(pointer, Local) and pointer.name in self._restricted
        return pointer if is_variable or (is_parameter and not isinstance(pointer.type, VectorType)) else None

    def _are_apart(self, store: Instruction, other: Instruction) -> bool:
        """In any two lanes."""
        a, b = (self._object(_pointer(each)) for each in (store, other))
        if not (a and b):
            return False
        if a == b:
            return (place := self._own_element(store)) is not None and place == self._own_element(other)
        is_restricted = any(isinstance(each, Local) and self._restricted[each.name] for each in (a, b))
        return is_restricted or (isinstance(a, Global) and isinstance(b, Global))

    def _own_element(self, access: Instruction) -> object:
        """What tells its place, if that is an element of an array which the number of the lane picks."""
        step = self._definition(_pointer(access))
        if not (step and step.opcode == "getelementptr" and "inbounds" in step.flags):
            return None
        (base, *leading, index), type_ = step.operands, step.element_type
        for _ in leading:
            type_ = type_.element if isinstance(type_, ArrayType) else None
        accessed = scalar_of(access.operands[0].type if name_of(access) == _SCATTER else access.type)
        is_fixed = not self._definition(base) and all(uniform_bits(each, ()) == 0 for each in leading)
        return (base, index, type_) if is_fixed and type_ == accessed and self._counts_lanes(index) else None

    def _counts_lanes(self, index: Value) -> bool:
        """Whether it is a variable of the outer loop that is another number in each lane."""
        phi = self._definition(index)
        if not (phi and phi.opcode == "phi" and phi in self._loop.header.instructions and len(phi.operands) == 2):
            return False
        back = phi.labels.index(self._loop.latches[0].name)
        start, later = phi.operands[1 - back], self._definition(phi.operands[back])
        firsts = {each.bits for each in elements(start) if isinstance(each, Scalar)}
        is_stepped = later and later.opcode == "add" and later.operands[0] == index
        is_even = bool(later and is_stepped and uniform_bits(later.operands[1], ()) is not None)
        return is_even and isinstance(index.type, VectorType) and len(firsts) == index.type.count


def _mask(access: Instruction) -> Value:
    return access.operands[1 + (name_of(access) == _SCATTER)]


def _copy_for(loop: Loop, lane: int, lanes: int) -> list[Block]:
    """The last has the names that the rest of the function knows."""
    header, suffix = loop.header, f" lane {lane}" * (lane < lanes - 1)
    bodies = {e: [one for one in e.instructions if e is not header or one.opcode != "phi"] for e in loop.blocks}
    names = {each.name for body in bodies.values() for each in body}
    labels = {each.name: each.name + suffix for each in loop.blocks} | {header.name: f"{header.name} lane {lane}"}
    mask = Aggregate(VectorType(lanes, I1), tuple(Scalar(I1, int(each == lane)) for each in range(lanes)))

    def copied(written: Instruction) -> Instruction:
        each = copy_instruction(written)
        map_operands(each, lambda e: Local(e.type, e.name + suffix) if isinstance(e, Local) and e.name in names else e)
        each.name = each.name and each.name + suffix
        if name_of(each) in (_GATHER, _SCATTER):
            each.operands[1 + (name_of(each) == _SCATTER)] = mask
        if written is not loop.latches[0].instructions[-1]:
            each.labels = tuple(map(labels.__getitem__, each.labels))
        elif suffix:
            return _jump(f"{header.name} lane {lane + 1}")
        return each

    return [Block(labels[block.name], list(map(copied, body))) for block, body in bodies.items()]


def _jump(label: str) -> Instruction:
    return Instruction("br", VOID, [], labels=(label,))


def with_lanes_in_turn(source: Function, target: Function) -> Function:
    """The target itself, unless it has such a loop."""
    if not any(name_of(each) == _SCATTER for each in target.instructions()):
        return target
    copy, is_changed = copy_function(target), False
    for loop in [each for each in natural_loops(copy).loops if each.depth == 1 and each.children]:
        if lanes := _Nest(source, copy, loop).lanes():
            bodies = [block for lane in range(lanes) for block in _copy_for(loop, lane, lanes)]
            phis = [each for each in loop.header.instructions if each.opcode == "phi"]
            loop.header.instructions, is_changed = [*phis, _jump(bodies[0].name)], True
            copy.blocks = [each for each in copy.blocks if each not in loop.blocks[1:]] + bodies
    copy.attributes["mustprogress"] = ""  # a lane that never ends would hide what the later ones do
    return copy if is_changed else target
