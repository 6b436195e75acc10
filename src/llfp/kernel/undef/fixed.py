"""A run in which `undef` has one value, so that its uses do not multiply. It serves proofs, and refutes nothing.

A value that uses each undef input once has the outcomes that it has for fixed inputs. Where the target's operands share
such an input, its result becomes an unknown function of them, and so an undef input in its turn. The source takes that
result if it does the same to the same operands; otherwise it lets all its uses agree, which it may.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import combinations

from llfp.ir.model import Function, Instruction, Scalar
from llfp.ir.types import Type
from llfp.semantics.machine import Machine
from llfp.semantics.memory.contents import BYTE, type_of
from llfp.semantics.state.choices import Choices
from llfp.semantics.state.history import Overwrite, Write
from llfp.semantics.state.path import FULL_LATITUDE, Latitude
from llfp.semantics.state.records import Step
from llfp.semantics.state.values import Float, Int, Lane, Lanes, LaneType, Pointer
from llfp.semantics.state.world import BLOCK_WIDTH, World
from llfp.semantics.targets.tables import is_modelled_target
from llfp.terms.bits import all_, any_, conjuncts, eq
from llfp.terms.rewriting import rebuild
from llfp.terms.term import FALSE, SOURCE_CHOICE, TRUE, Term, apply, constant, variables, walk

Operations = dict[tuple[object, ...], tuple[int, Instruction]]
"""The target's operations on operands that share an undef input, each with a number of its own."""

_UNINITIALISED, _COMBINED = "uninitialised", "from several uses"
_PASS_ON_VARIABLES = ("br", "switch", "invoke", "load", "call")
_ONLY_MOVE = frozenset({"phi", "load", "store", "ret", "argument", "extractvalue", "insertvalue", "shufflevector"})
_GATHER = frozenset({"insertvalue", "insertelement", "shufflevector", "load"})
_COMMUTATIVE = frozenset({"fadd", "fmul", "add", "mul", "and", "or", "xor"})
_DIVISIONS = frozenset({"sdiv", "srem"})
_MOST_POISONS = 32
_NONE = frozenset[Term]()


class FixedUndef(Machine):
    def __init__(
        self,
        combined: Operations,
        world: World,
        function: Function,
        choices: Choices,
        latitude: Latitude = FULL_LATITUDE,
    ) -> None:
        super().__init__(world, function, choices, latitude=latitude)
        self._combined, self.is_source = combined, choices.side == SOURCE_CHOICE
        self._inputs: dict[Term, frozenset[Term]] = {}
        """For each term, the undef inputs that it is made from."""
        self._other_use: dict[Term, Term] = {}
        """Each term as another use may see it."""
        self._undefs: set[Term] = set()
        self._firsts: dict[str, Term] = {}
        self._settled: list[tuple[set[Term], Term]] = []
        """The inputs that the target has required to have one value, each after the conjuncts of its path."""
        self._stored, self._masks = _NONE, _NONE
        """The inputs in all that has been stored, and in the operands of the stores that may have a mask."""
        self.has_undef = False
        self.ties_lanes = False
        """Whether one use of undef has made several lanes."""
        self.gathers_lanes = False
        """Whether lanes that share an input may have been put side by side."""

    def any_value(self, type_: LaneType, *context: Term, undef: bool = False) -> Lane:
        """A variable that is not yet assigned is zero in the source, which is one of the values of `undef`, and poison
        in the target, which covers them all. The `undef` of an operand or of a byte stays, and is mostly masked out."""
        if not (undef and self.step.instruction.opcode in _PASS_ON_VARIABLES) or type_ == BYTE:
            return super().any_value(type_, *context, undef=undef)
        return self.filled(type_, FALSE if self.is_source else TRUE)[0]

    def uninitialised_byte(self, pointer: Pointer) -> Int | None:
        """A local that a callee may have filled is too often used for poison to stand in."""
        if pointer.block.value not in self.memory.shared_numbers:
            return None
        self.has_undef = True
        block = self.memory.renumbered(pointer.block, to_shared=True)
        return Int(self.world.response(_UNINITIALISED, 8, block, pointer.offset, role="byte"))

    def as_set(self, name: str, type_: Type, parameter: int = 0) -> Lanes:
        self.has_undef, fixed = True, self.world.unknown_value(name, type_, parameter)
        self._undefs.update(variables(term for lane in fixed for term in lane.terms()[1:]))
        return fixed

    def hides_undef(self, terms: Iterable[Term]) -> None:
        self.has_undef = True
        for term in terms:
            self._undefs.update(_outermost_unknowns(term))

    def may_be_undef(self, lanes: Lanes) -> bool:
        return super().may_be_undef(lanes) or any(map(self.made_from, lanes))

    def is_input(self, term: Term) -> bool:
        return term in self._undefs or (term.op == "apply" and term.data.name.startswith((_UNINITIALISED, _COMBINED)))

    def made_from(self, lane: Lane) -> frozenset[Term]:
        return self._origins(lane) - self._settled_here()

    def _origins(self, lane: Lane) -> frozenset[Term]:
        if not self.has_undef:
            return _NONE
        known, roots = self._inputs, lane.terms()
        for term in walk(roots, known=known):
            if self.is_input(term):
                known[term] = frozenset([self._origin(term)])
            else:
                known[term] = _NONE.union(*(known[each] for each in term.args))
        return _NONE.union(*(known[each] for each in roots))

    def _origin(self, term: Term) -> Term:
        """What stands for all the inputs that may be this one, unseen: its block, or the first of its function."""
        if term.op != "apply":
            return term
        if term.data.role == "byte":
            return term.args[-2]
        return self._firsts.setdefault(term.data.name, term) if term.data.name.startswith(_COMBINED) else term

    def _settled_here(self) -> set[Term]:
        known = set(conjuncts(self.path)) if self._settled else set()
        return {each for before, each in self._settled if before <= known}

    def _determined_by(self, term: Term) -> Iterator[Term]:
        """The input that has only one value if the term has."""
        if term.op == "var":
            yield term
        elif term.op in ("add", "concat") and len(open_ := [e for e in term.args if self.made_from(Int(e))]) == 1:
            yield from self._determined_by(open_[0])

    def _at_another_use(self, root: Term) -> Term:
        seen = self._other_use
        for term in walk([root], known=seen):
            if self.is_input(term):
                seen[term] = apply(term.sort, term.data._replace(name=f"again {term.data.name}"), *term.args)
            else:
                seen[term] = rebuild(term, [seen[each] for each in term.args]) if term.args else term
        return seen[root]

    def well_defined(self, lanes: Lanes, reason: str) -> Lanes:
        shown = [term for lane in lanes if self.made_from(lane) for term in lane.terms()[1:4]]
        self.undefined_if(any_(~eq(each, self._at_another_use(each)) for each in shown), reason)
        if not self.is_source:
            self._settled += [(set(conjuncts(self.path)), each) for term in shown for each in self._determined_by(term)]
        return super().well_defined(lanes, reason)

    def _rows(self, step: Step) -> list[Lanes]:
        """For each lane of the result, the lanes that are combined in it."""
        instruction, count = step.instruction, len(step.lanes)
        opcode = instruction.opcode
        if opcode in _ONLY_MOVE or (opcode.endswith("element") and isinstance(instruction.operands[-1], Scalar)):
            return []
        if instruction.call and not (self.trace.calls and self.trace.calls[-1].is_known):
            return []  # each argument is shown by itself
        if is_lanewise(step):
            return [[each[index % len(each)] for each in step.operands] for index in range(count)]
        return [[lane for each in step.operands for lane in each]] * count

    def _share_an_input(self, opcode: str, row: Lanes) -> bool:
        inputs = list(map(self.made_from, row))
        if opcode == "select" and len(row) == 3:
            inputs = [inputs[0], inputs[1] | inputs[2]]
        return any(_may_meet(a, b) for a, b in combinations(inputs, 2))

    def _joins_uses(self, lane: Lane) -> bool:
        """Whether a loaded value is put together from parts that share an input."""
        is_pointer = isinstance(lane, Pointer)
        bits = lane.stored if isinstance(lane, Float) else lane.bits if isinstance(lane, Int) else lane.offset
        pending = [] if bits is None else [bits]
        seen = set(pending)
        for term in pending:
            if not (is_pointer or term.op in ("concat", "ite", "extract")) or not self.made_from(Int(term)):
                continue
            if term.op == "concat":
                high, low = (set(filter(self.is_input, walk([each]))) - self._settled_here() for each in term.args)
                if any(_may_be_one(a, b) for a in high for b in low):
                    return True
            parts = set(term.args[term.op == "ite" :]) - seen
            pending += parts
            seen |= parts
        return False

    def _undef_writes(self) -> list[tuple[tuple[Term, int], frozenset[Term]]]:
        """The offset and size of each write of undef that may be seen, and its inputs. A fill stands for two."""
        found = []
        for entry in self.memory.history:
            if isinstance(entry, Overwrite) or self.memory.is_exposed(entry.pointer.block) is FALSE:
                continue
            if isinstance(entry, Write):
                found.append(((entry.pointer.offset, entry.size), self._origins(entry.lane)))
            elif (byte := entry.byte_at(constant(entry.length.sort, 0))) == entry.byte_at(
                constant(entry.length.sort, 1)
            ):
                found += [((entry.pointer.offset, 0), self._origins(byte))] * 2
        return [each for each in found if each[1]]

    def splits_a_store_of(self, source: "FixedUndef") -> bool:
        """Whether writes that share an input may together take the place of one of the source's."""
        ours, theirs = self._undef_writes(), {place for place, _ in source._undef_writes()}
        if all(size <= 1 for _, size in theirs.difference(place for place, _ in ours)):
            return False
        new = (inputs for place, inputs in ours if place not in theirs)
        return any(_may_meet(a, b) for a, b in combinations(new, 2))

    def _note_lanes(self, step: Step) -> None:
        if not any(_may_meet(a, b) for a, b in combinations(filter(None, map(self.made_from, step.lanes)), 2)):
            return
        opcode, counts = step.instruction.opcode, {len(each) for each in step.operands}
        if opcode in _GATHER or (step.instruction.call and not (is_lanewise(step) and counts == {len(step.lanes)})):
            self.gathers_lanes = True
        if opcode not in _GATHER - {"load"} and opcode not in ("argument", "phi", "ret"):
            self.ties_lanes |= not is_lanewise(step) or counts != {len(step.lanes)}

    def _note_store(self, step: Step) -> None:
        """What a masked store leaves is made from its mask, its value and what was there, as by a `select`."""
        instruction = step.instruction
        is_call = bool(instruction.call and not step.lanes and self.trace.calls and self.trace.calls[-1].is_known)
        if not (is_call or instruction.opcode == "store"):
            return
        vectors = [each for each in step.operands if len(each) > 1]
        may_be_masked = is_call and len(vectors) > 1
        for lanes in vectors if is_call else step.operands[:1]:
            inputs = _NONE.union(*map(self.made_from, lanes))
            if _may_meet(inputs, self._stored if may_be_masked else self._masks):
                self.cannot_prove("a masked store joins several uses of undef")
            self._stored |= inputs
            self._masks |= inputs if may_be_masked else _NONE

    def combine_uses(self, step: Step) -> None:
        """Put an unknown function in place of each result that is made from several uses of an undef input."""
        instruction, rows = step.instruction, self._rows(step) if self.has_undef else []
        if (
            self.has_undef
            and instruction.opcode == "load"
            and not self.is_source
            and any(map(self._joins_uses, step.lanes))
        ):
            self.cannot_prove("a load joins several uses of undef")
        if self.has_undef and not self.is_source:
            self._note_store(step)
        if self.has_undef and len(step.lanes) > 1:
            self._note_lanes(step)
        step.lanes = list(step.lanes) if rows else step.lanes
        for index, row in enumerate(rows):
            if not any(map(self.made_from, row)):
                continue
            if instruction.opcode == "freeze" or (self.world.strict and instruction.call):
                self.cannot_prove("undef is frozen, or raises exceptions")
            if instruction.opcode in _COMMUTATIVE and self.world.rules.nan == "langref":
                row = sorted(row, key=lambda lane: lane.terms()[1].order)
            name = f"{instruction.callee_name or instruction.opcode} {instruction.predicate} {instruction.element_type}"
            name += "" if is_lanewise(step) else f" lane {index}"
            key = name, *(term for lane in row for term in lane.terms()[1 : 3 if isinstance(lane, Pointer) else 2])
            if self.is_source:
                number, theirs = self._combined.get(key, (0, None))
            elif theirs := instruction if self._share_an_input(instruction.opcode, row) else None:
                # Operands that are only proved equal do not make equal results, so each has a function of its own.
                number, _ = self._combined.setdefault(key, (len(self._combined), theirs))
            if theirs and _is_as_weak(theirs, instruction):
                step.lanes[index] = self._unknown(f"{number} {name}", theirs, row, step.lanes[index])

    def _unknown(self, name: str, theirs: Instruction, row: Lanes, lane: Lane) -> Lane:
        parts = [
            (each.poison, *((each.block, each.offset) if isinstance(each, Pointer) else (each.bits,))) for each in row
        ]
        label = f"{_COMBINED} {name} {sorted(theirs.flags)} {[str(type_of(each)) for each in row]}"
        if theirs.opcode in _DIVISIONS or (theirs.call and not (theirs.callee_name or "").startswith("llvm.")):
            # Its uses may combine to an overflow, or to an `errno`, that no fixed value gives.
            goes_wrong = self.world.response(
                f"effect {label}", 1, *(term for each in parts for term in each), role="rare"
            )
            self.undefined_if(goes_wrong, "has an effect that depends on several uses of undef")
        if isinstance(lane, Pointer):
            if theirs.opcode != "getelementptr":
                self.cannot_prove("a pointer is chosen by several uses of undef")
            [offset] = self.responses(label, type_of(Int(lane.offset)), *(term for each in parts for term in each))
            return replace(lane, offset=self.bits_of(offset)).poisoned(offset.poison)
        [unknown] = self.responses(label, type_of(lane), *(term for each in parts for term in each))
        if len(self.made_from(Int(lane.poison))) < _MOST_POISONS:  # a long chain would pile them up
            unknown = unknown.poisoned(lane.poison)
        return (
            replace(unknown, origin=lane.origin) if isinstance(unknown, Float) and isinstance(lane, Float) else unknown
        )


def _may_meet(ours: frozenset[Term], theirs: frozenset[Term]) -> bool:
    """Whether two sets of origins have an input in common. Blocks may be one unless their numbers say otherwise."""
    if not ours.isdisjoint(theirs):
        return True
    a, b = ([each for each in origins if each.sort == BLOCK_WIDTH] for origins in (ours, theirs))
    return any(eq(x, y) is not FALSE for x in a for y in b)


def _may_be_one(a: Term, b: Term) -> bool:
    return a is b or (a.op == b.op == "apply" and a.data == b.data and all_(map(eq, a.args, b.args)) is not FALSE)


def _outermost_unknowns(term: Term) -> Iterator[Term]:
    if term.op == "apply":
        yield term
    else:
        yield from (each for arg in term.args for each in _outermost_unknowns(arg))


def is_lanewise(step: Step) -> bool:
    lengths = {len(each) for each in step.operands}
    crosses = step.instruction.opcode == "insertelement" or ".vector." in (step.instruction.callee_name or "")
    crosses |= is_modelled_target(step.instruction)  # its lanes may also differ in what they do
    return not crosses and lengths - {1} <= {len(step.lanes)} and max(lengths, default=0) == len(step.lanes)


def _is_as_weak(theirs: Instruction, ours: Instruction) -> bool:
    """Whether the target's instruction promises no more than the source's."""
    attributes = [each.call and (each.call.argument_attributes, each.call.return_attributes) for each in (ours, theirs)]
    return (
        theirs.flags <= ours.flags and theirs.metadata.keys() <= ours.metadata.keys() and attributes[0] == attributes[1]
    )
