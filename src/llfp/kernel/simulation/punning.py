"""Memory that one side accesses as integers and the other as floats, as in a group of interleaved fields."""

from collections.abc import Iterable, Mapping
from functools import cached_property

from llfp.ir.model import Instruction
from llfp.ir.types import FloatType, IntType, Type, scalar_of
from llfp.kernel.simulation.accesses import MemoryMachine
from llfp.kernel.simulation.decoding import ACCESSES, WRITES, Decoded
from llfp.kernel.simulation.lanes import Expression, Integer, Lane, Operator
from llfp.kernel.simulation.state import Access

Operations = Mapping[Instruction, Decoded]


def _casts(operations: Operations) -> list[frozenset[Type]]:
    casts = (each for each, op in operations.items() if op.name == "bitcast")
    return [frozenset(scalar_of(each.type) for each in (cast, cast.operands[0])) for cast in casts]


def _pairs(types: Iterable[Type]) -> Iterable[tuple[IntType, FloatType]]:
    floats = (each for each in types if isinstance(each, FloatType) and each.format.stored_width in (16, 32, 64))
    return ((IntType(each.format.stored_width), each) for each in floats)


def punned_types(source: Operations, target: Operations) -> dict[Type, Type]:
    """The integers that the source accesses beside floats of their size, where the target casts more between them."""
    accesses = ((each, op) for each, op in source.items() if op.name in ACCESSES)
    types = dict.fromkeys(scalar_of(op.operands[0].type if op.name in WRITES else e.type) for e, op in accesses)
    ours, theirs = _casts(source), _casts(target)
    pairs = (each for each in _pairs(types) if each[0] in types)
    return dict(each for each in pairs if theirs.count(frozenset(each)) > ours.count(frozenset(each)))


class PunningMachine(MemoryMachine):
    punned: Mapping[Type, Type] = {}
    """The integers that are accessed as floats, and cast."""

    @cached_property
    def _origins(self) -> dict[Lane, Expression]:
        """The floats that integers have been cast from."""
        return {}

    def _made(self, instruction: Instruction, access: Access) -> Lane:
        if not (type_ := self.punned.get(written := access.location.type)):
            return super()._made(instruction, access)
        lane = self.cast(access.lane, type_) if access.writes else access.lane
        made = super()._made(instruction, access._replace(location=access.location._replace(type=type_), lane=lane))
        return access.lane if access.writes else self.cast(made, written)

    def _is_punned(self, cast: Instruction) -> bool:
        one, other = scalar_of(cast.type), scalar_of(cast.operands[0].type)
        return self.punned.get(one) == other or self.punned.get(other) == one

    def cast(self, lane: Lane, type_: Type) -> Lane:
        """A cast back gives what was cast."""
        if isinstance(lane, Expression):
            is_back = lane.operator == Operator("bitcast", lane.type) and lane.args[0].type == type_
            if is_back and isinstance(integer := lane.args[0].integer, Integer):
                return Integer(integer.width, integer.value, lane.poison)
        elif (origin := self._origins.get(lane)) and origin.type == type_:
            return origin
        made = self.make(Operator("bitcast", type_), (self._as_operand(lane),))
        if made.integer and not made.is_own:
            self._origins[made.integer] = made.args[0]
        return self._typed(made)
