"""Retry loops: those that repeat one atomic update until no other thread has come between its read and its write.

Every path through the loop is followed on abstract values. It is a retry loop if
- a path that leaves has written, and has seen that the guess, which is the loop's only variable, is what it read;
- a path that goes round has written nothing, has been disturbed, and hands on what it read as the next guess;
- and nothing else in it has an effect, or can be undefined for some guesses only.
So all attempts but the last are dead loads, and the last is the one that a first guess which is right would make.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from llfp.ir.analysis.cfg import Loop, natural_loops, predecessors
from llfp.ir.analysis.effects import PURE_INTRINSICS, PURE_OPCODES, is_annotation
from llfp.ir.analysis.locals import LIFETIME
from llfp.ir.analysis.operations import decode
from llfp.ir.analysis.uses import names_read
from llfp.ir.catalogue.atomics import MONOTONIC, Atomic, Form, Kind
from llfp.ir.catalogue.intrinsics import intrinsic_name
from llfp.ir.layout import layout_of
from llfp.ir.model import Block, Function, Instruction, Local, Scalar, Value
from llfp.ir.opcodes import FLOAT_BINARY
from llfp.ir.types import IntType, PointerType, StructType, scalar_of

_MOST_BLOCKS = 16
_TOTAL = (PURE_OPCODES | FLOAT_BINARY | {"fneg", "fcmp", "getelementptr"}) - {"udiv", "sdiv", "urem", "srem"}
_TOTAL_INTRINSICS = (PURE_INTRINSICS | {"llvm.ptrmask"}) - {"llvm.assume"}
_GUESS = "guess"


class _Read(NamedTuple):
    """Bits of what the attempt has read: `(read & mask) >> shift`."""

    mask: int
    shift: int = 0


@dataclass(frozen=True)
class _Comparison:
    """Of the guess with what was read."""

    is_true_if_equal: bool


class RetryLoop(NamedTuple):
    loop: Loop
    write: Instruction
    """The compare-and-exchange or the store-conditional."""
    reads: list[Instruction]
    """The first guess and the load-linked, as far as it has them. Both give what the write finds."""
    exits: set[Block]
    back_edges: set[tuple[str, str]]


class _NoRetryError(Exception):
    pass


def _require(condition: object) -> None:
    if not condition:
        raise _NoRetryError


def only_computes(instruction: Instruction) -> bool:
    """Whether it accesses no memory, and is defined whatever its operands are."""
    if not (site := instruction.call):
        return instruction.opcode in _TOTAL
    name = intrinsic_name(instruction.callee_name or "")
    is_marked = site.return_attributes or any(site.argument_attributes) or site.attributes.keys() - {"strictfp"}
    is_pure = name in _TOTAL_INTRINSICS or decode(instruction) is not None
    return is_annotation(name) or (is_pure and not (is_marked or site.bundles or "noundef" in instruction.metadata))


@dataclass
class _Attempt:
    values: dict[str | None, object]
    """By name; a value that nothing is known of has none. What a temporary holds is under its name with `*`."""
    visited: dict[Block, bool] = field(default_factory=dict)
    """Each block, with whether it was entered before the read."""
    has_read: bool = False
    has_written: bool = False
    is_right: bool = False
    """Whether the guess is known to be what was read."""
    is_disturbed: bool = False

    def fork(self, **changes: bool) -> "_Attempt":
        return replace(self, values=dict(self.values), visited=dict(self.visited), **changes)


class _Paths:
    def __init__(
        self,
        function: Function,
        loop: Loop,
        atomics: dict[Instruction, Atomic],
        write: Instruction,
        merges_fences: bool,
    ) -> None:
        self._merges_fences = merges_fences
        self._function, self._loop, self._atomics, self._write = function, loop, atomics, write
        self._layout, self._named = layout_of(function.module), {each.name: each for each in function.blocks}
        self._made = {each.name: each for each in function.instructions() if each.name}
        self._inside = {each for block in loop.blocks for each in block.instructions}
        self._size, self._whole = atomics[write].size, _Read((1 << 8 * atomics[write].size) - 1)
        self._address = self._invariant_address(write)
        self._phis = [each for each in loop.header.instructions if each.opcode == "phi"]
        self.found = RetryLoop(loop, write, [], set(), set())

    def _uncast(self, value: Value, opcode: str) -> Value:
        while isinstance(value, Local) and (maker := self._made.get(value.name)) and maker.opcode == opcode:
            value = maker.operands[0]
        return value

    def _invariant_address(self, access: Instruction) -> Value:
        place = self._atomics[access].pointer if access in self._atomics else 0
        address = self._uncast(access.operands[place], "addrspacecast")
        _require(not (isinstance(address, Local) and self._made.get(address.name) in self._inside))
        return address

    def _users(self, name: str | None) -> list[Instruction]:
        return [each for each in self._function.instructions() if name in names_read(each)]

    def _joins_the_write(self, fence: Instruction) -> bool:
        """Whether it is a fence that will be taken for a part of the write."""
        is_plain = self._merges_fences and fence.opcode == "fence" and not fence.metadata
        return is_plain and self._atomics[fence].scope == self._atomics[self._write].scope

    def _first_guess(self, phi: Instruction) -> Instruction:
        """It is a load of the same place, just before the loop, that nothing else uses and that orders nothing more."""
        entries = {each for each in predecessors(self._function)[self._loop.header] if each not in self._loop.blocks}
        _require(len(entries) == 1 and not isinstance(scalar_of(phi.type), PointerType))
        *before, branch = (entry := entries.pop()).instructions
        user, load = phi, self._made.get(getattr(phi.operands[phi.labels.index(entry.name)], "name", ""))
        while load and load.opcode == "bitcast" and self._users(load.name) == [user]:
            user, load = load, self._made.get(getattr(load.operands[0], "name", ""))
        if not (load and load.opcode == "load" and load in before and self._users(load.name) == [user]):
            raise _NoRetryError
        between = [each for each in before[before.index(load) + 1 :] if not only_computes(each)]
        _require(len(branch.labels) == 1 and (not between or (len(between) == 1 and self._joins_the_write(*between))))
        _require(self._invariant_address(load) == self._address and self._layout.store_size(load.type) == self._size)
        _require("volatile" not in load.flags - self._write.flags and not load.metadata.keys() & {"nofpclass", "range"})
        own, write = self._atomics.get(load), self._atomics[self._write]
        _require(
            not own or own.ordering <= {MONOTONIC} or (own.ordering <= write.ordering and own.scope == write.scope)
        )
        return load

    def follow(self) -> RetryLoop:
        _require(len(self._phis) <= 1 and not any(each.flags for each in self._inside if each.opcode == "phi"))
        self.found.reads.extend(map(self._first_guess, self._phis))
        self._run(self._loop.header, 0, _Attempt({each.name: _GUESS for each in self._phis}, {self._loop.header: True}))
        _require(self.found.exits)
        return self.found

    def _value(self, attempt: _Attempt, value: Value) -> object:
        if isinstance(value, Scalar) and isinstance(value.type, IntType):
            return value.bits
        return attempt.values.get(value.name) if isinstance(value, Local) else None

    def _run(self, block: Block, start: int, attempt: _Attempt) -> None:
        for place, each in enumerate(block.instructions[start:-1], start):
            if each is self._write:
                for outcome in self._outcomes(each, attempt):
                    self._run(block, place + 1, outcome)
                return
            if each.opcode != "phi":
                attempt.values[each.name] = self._step(each, attempt)
                _require(block is self._loop.header or not each.call or each in self._atomics)
        branch = block.instructions[-1]
        _require(branch.opcode == "br")
        test = self._value(attempt, branch.operands[0]) if branch.operands else 1
        if isinstance(test, _Comparison):
            same, other = branch.labels if test.is_true_if_equal else branch.labels[::-1]
            self._enter(block, self._named[same], attempt.fork(is_right=True))
            if not attempt.is_right:
                self._enter(block, self._named[other], attempt.fork(is_disturbed=True))
        else:
            _require(test in (0, 1))
            self._enter(block, self._named[branch.labels[test == 0]], attempt)

    def _enter(self, source: Block, block: Block, attempt: _Attempt) -> None:
        phis = [each for each in block.instructions if each.opcode == "phi"]
        incoming = [self._value(attempt, each.operands[each.labels.index(source.name)]) for each in phis]
        if block not in self._loop.blocks:
            _require(attempt.has_written and not attempt.is_disturbed and (attempt.is_right or not self._phis))
            self.found.exits.add(block)
        elif block in attempt.visited:
            _require(attempt.visited[block] and attempt.is_disturbed and not attempt.has_written)
            if block is self._loop.header:
                _require(incoming == [self._whole] * len(phis))
            else:  # The guess stays, so it must be right.
                _require(not phis and (attempt.is_right or not self._phis))
            self.found.back_edges.add((source.name, block.name))
        else:
            attempt.visited[block] = not attempt.has_read
            attempt.values.update(zip((each.name for each in phis), incoming, strict=True))
            self._run(block, 0, attempt)

    def _temporary(self, pointer: Value) -> str:
        """A local that only this loop uses, which hands a value to a library call or takes one from it."""
        local = self._uncast(pointer, "addrspacecast")
        maker = self._made.get(local.name) if isinstance(local, Local) else None
        if not (maker and maker.opcode == "alloca" and len(self._loop.blocks) == 1 and local != self._address):
            raise _NoRetryError
        casts = [each for each in self._users(maker.name) if each.opcode == "addrspacecast"]
        for user in (each for one in (maker, *casts) for each in self._users(one.name)):
            is_call = user is self._write or (user.callee_name or "").startswith(LIFETIME)
            is_store = user.opcode == "store" and not isinstance(user.operands[0].type, PointerType)
            _require(user in self._inside and (is_call or is_store or user.opcode == "load" or user in casts))
        markers = {intrinsic_name(each.callee_name or "") for each in self._users(maker.name)}
        _require(f"{LIFETIME}start" in markers or f"{LIFETIME}end" not in markers)  # or the next attempt finds it dead
        return f"*{maker.name}"

    def _outcomes(self, write: Instruction, attempt: _Attempt) -> Iterator[_Attempt]:
        atomic, cell = self._atomics[write], None
        if atomic.kind is Kind.CONDITIONAL:
            _require(attempt.has_read and all(each in self._inside for each in self._users(write.name)))
            # Of Hexagon's status, only whether it is zero is certain.
            for status in {atomic.stored, atomic.stored & 1, int(not atomic.stored)}:
                has_stored = bool(status) == bool(atomic.stored)
                outcome = attempt.fork(has_written=has_stored, is_disturbed=attempt.is_disturbed or not has_stored)
                outcome.values[write.name] = status
                yield outcome
            return
        expected = write.operands[atomic.pointer + 1]
        if atomic.form is not Form.INSTRUCTION:
            cell = self._temporary(expected)
        if atomic.form is Form.GENERIC_CALL:
            _require(self._temporary(write.operands[atomic.pointer + 2]) in attempt.values.keys() - {cell})
        _require((attempt.values.get(cell) if cell else self._value(attempt, expected)) == _GUESS)
        _require(not attempt.has_read and atomic.failure <= atomic.ordering)
        for succeeds in (True, False):
            outcome = attempt.fork(has_read=True, has_written=succeeds, is_right=succeeds, is_disturbed=not succeeds)
            outcome.values |= {write.name: int(succeeds), cell: self._whole} if cell else {}
            outcome.values |= {} if cell else {write.name: [self._whole, int(succeeds)]}
            yield outcome

    def _step(self, each: Instruction, attempt: _Attempt) -> object:
        operands = [self._value(attempt, value) for value in each.operands]
        if atomic := self._atomics.get(each):
            if atomic.kind is Kind.FENCE:  # Those of the failed attempts add nothing to the last one's.
                body = [one for one in self._loop.header.instructions if one is each or not only_computes(one)]
                _require(self._joins_the_write(each) and len(self._loop.blocks) == 1)
                _require(abs(body.index(each) - body.index(self._write)) == 1)
                return None
            if atomic.kind is Kind.CLEAR:
                _require(attempt.is_disturbed)
                return None
            _require(atomic.kind is Kind.LINK and not attempt.has_read and atomic.size == self._size)
            _require(self._invariant_address(each) == self._address)
            _require(all(one is each or not one.call for one in self.found.reads))
            attempt.has_read = True
            self.found.reads.extend({each}.difference(self.found.reads))
            low = _Read((1 << 4 * self._size) - 1)
            halves = [low, _Read(self._whole.mask ^ low.mask, 4 * self._size)][:: -1 if self._layout.big_endian else 1]
            return halves if isinstance(each.type, StructType) else self._whole
        if (each.callee_name or "").startswith(LIFETIME):
            attempt.values.pop(self._temporary(each.operands[-1]), None)
            return None
        if each.opcode in ("load", "store"):
            cell, type_ = self._temporary(each.operands[-1]), (each if each.opcode == "load" else each.operands[0]).type
            _require(not (each.flags or each.metadata) and self._layout.store_size(type_) == self._size)
            if each.opcode == "store":
                attempt.values[cell] = operands[0]
            _require(cell in attempt.values)
            return attempt.values[cell]
        _require(only_computes(each))
        return None if each.flags else self._computed(each, operands)

    def _computed(self, each: Instruction, operands: list[object]) -> object:
        ones = (1 << each.type.width) - 1 if isinstance(each.type, IntType) else 0
        match each.opcode, operands:
            case "bitcast", [value] if value == _GUESS or value == self._whole:
                return value
            case "extractvalue", [list(fields)] if len(each.indices) == 1:
                return fields[each.indices[0]]
            case "insertvalue", [whole, value] if isinstance(each.type, StructType) and len(each.indices) == 1:
                fields = list(whole) if isinstance(whole, list) else [None] * len(each.type.fields)
                fields[each.indices[0]] = value
                return fields
            case "zext", [int() | _Read() as value] if ones:
                return value
            case "trunc", [_Read(mask, shift)] if ones:
                return _Read(mask & ones << shift, shift)
            case "shl", [_Read(mask, shift), int(amount)] if amount == shift and mask <= ones:
                return _Read(mask)
            case "or", [_Read(a, 0), _Read(b, 0)] if ones:
                return _Read(a | b)
            case "xor", [int(a), int(b)]:
                return a ^ b
            case "icmp", [a, b] if each.predicate in ("eq", "ne") and ones:
                if isinstance(a, int) and isinstance(b, int):
                    return int((a == b) == (each.predicate == "eq"))
                if [a, b] in ([_GUESS, self._whole], [self._whole, _GUESS]):
                    return _Comparison(each.predicate == "eq")
        return None


def retry_loops(function: Function, atomics: dict[Instruction, Atomic], merges_fences: bool) -> list[RetryLoop]:
    """Those of the function, none of which is inside another."""
    found: list[RetryLoop] = []
    for loop in natural_loops(function).loops if len(function.blocks) > 1 else ():
        writes = [
            each for block in loop.blocks for each in block.instructions if each in atomics and atomics[each].writes
        ]
        if len(writes) != 1 or len(loop.blocks) > _MOST_BLOCKS or any(each.write is writes[0] for each in found):
            continue
        try:
            write = atomics[writes[0]]
            _require(write.kind in (Kind.EXCHANGE, Kind.CONDITIONAL) and write.form is not Form.MASKED)
            found.append(_Paths(function, loop, atomics, writes[0], merges_fences).follow())
        except _NoRetryError:
            continue
    return found
