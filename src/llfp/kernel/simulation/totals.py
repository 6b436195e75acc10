"""The reductions of a loop over scalable vectors, as totals that its lanes add to one after the other.

A total is a variable that is only ever combined with other values, by one associative operation. In the lane that is
followed it holds the reduction of all earlier lanes and iterations, so the reduction after the loop is a copy.
"""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from llfp.errors import UnsupportedError
from llfp.ir.analysis.constants import uniform_bits
from llfp.ir.analysis.reachability import reachable
from llfp.ir.analysis.uses import names_read
from llfp.ir.catalogue.intrinsics import intrinsic_name
from llfp.ir.model import REWRITE_FLAGS, Block, Function, Instruction, Local, Value
from llfp.ir.transform.scalable import is_scalable
from llfp.ir.types import FloatType, IntType, scalar_of
from llfp.semantics.function_flags import implied_flags

ASSOCIATIVE = ("maximum", "minimum", "maximumnum", "minimumnum")
"""Each order of these may give the same results, NaNs included."""
_KINDS = {
    "fadd": "sum", "fsub": "sum", "fmuladd": "sum", "fmul": "product", "sub": "add",
    "maxnum": "max", "fmax": "max", "minnum": "min", "fmin": "min", "fmaximum": "maximum", "fminimum": "minimum",
    **{each: each for each in (*ASSOCIATIVE, "add", "mul", "and", "or", "xor", "smax", "smin", "umax", "umin")},
}  # fmt: skip
NEEDED = {"sum": {"reassoc"}, "product": {"reassoc"}, "max": {"nnan", "nsz"}, "min": {"nnan", "nsz"}}
"""The flags that free the order of each kind. Other kinds need none."""
_PLACES = {"fsub": (0,), "sub": (0,), "fmuladd": (2,)}
"""Where a step may have the total, if not as either of two operands."""
_IDENTITIES = {"add": 0, "xor": 0, "mul": 1, "or": 0, "and": -1}
_COUNTED = ("sum", "product", "add", "xor", "mul")
"""Those in which a part may not be repeated."""
_ORDERS = {"gt": "max", "ge": "max", "lt": "min", "le": "min"}
_CHOICES = ("select", "vp.select", "vp.merge")


class Totals(NamedTuple):
    variables: frozenset[str] = frozenset()
    finals: frozenset[str] = frozenset()
    """The calls that reduce them after the loop."""
    is_licensed: bool = False
    """Whether only flags allow the order of some total."""


def name_of(instruction: Instruction) -> str:
    return intrinsic_name(instruction.callee_name or "").removeprefix("llvm.") or instruction.opcode


def is_reduction(instruction: Instruction) -> bool:
    is_named = name_of(instruction).startswith(("vector.reduce.", "vp.reduce."))
    return is_named and any(is_scalable(each.type) for each in instruction.operands)


def is_splat(instruction: Instruction, definitions: dict[str | None, Instruction]) -> bool:
    """The second half of the usual pair. Only that may use the first."""
    if instruction.opcode != "shufflevector" or uniform_bits(instruction.operands[2], ()) != 0:
        return False
    half = definitions.get(getattr(instruction.operands[0], "name", ""))
    return bool(half and half.opcode == "insertelement" and uniform_bits(half.operands[2], ()) == 0)


def _require(condition: object) -> None:
    if not condition:
        raise UnsupportedError("this reduction of a scalable vector")


def _is_identity(kind: str, value: Value) -> bool:
    bits, type_ = uniform_bits(value, ()), scalar_of(value.type)
    if isinstance(type_, FloatType):
        f = type_.format
        return bits in {"sum": (0, f.sign_bit), "product": (f.one,)}.get(kind, ())
    return isinstance(type_, IntType) and kind in _IDENTITIES and bits == _IDENTITIES[kind] % (1 << type_.width)


def _is_not_zero(value: Value) -> bool:
    type_ = scalar_of(value.type)
    return isinstance(type_, FloatType) and bool((uniform_bits(value, ()) or 0) & ~type_.format.sign_bit)


class _Total:
    """Raises `UnsupportedError` unless the variable is a total."""

    def __init__(self, loop: _Loop, phi: Instruction) -> None:
        self._loop, self._is_vector = loop, is_scalable(phi.type)
        self._chain = {each.name for each in reachable([phi], loop.inner_users)}
        self._kinds, self._steps, self._passed = set[str | None](), list[frozenset[str]](), set[str]()
        self.reductions, self._is_conditional, self._may_keep_sign = list[Instruction](), False, False
        back = phi.labels.index(loop.body.name)
        last = loop.made(phi.operands[back])
        _require(len(phi.operands) == 2 and last and last is not phi and last.name in self._chain)
        members = [each for each in loop.body.instructions if each.name in self._chain and each is not phi]
        _require(None not in self._chain)
        for each in members:
            self._add(each)
        for each in (phi, *members):
            later = [user for user in loop.users[each.name] if user not in members and user is not phi]
            _require(each is last or not later)
            _require(not any(user in loop.body.instructions for user in later))
            for user in later if self._is_vector else ():
                self._add_final(user)
        _require(len(self._kinds) == 1 and (kind := self._kinds.pop()) and not phi.flags)
        assert kind and last
        if self._is_vector:
            self._check_start(kind, phi.operands[1 - back])
            # The lanes that are not taken must keep what they have.
            _require(loop.length is None or (name_of(last) == "vp.merge" and loop.made(last.operands[2]) is phi))
        common = frozenset.intersection(*self._steps)
        is_ordered = len(members) == 1 and is_reduction(last) and kind in ("sum", "product") and "reassoc" not in common
        self.is_licensed = kind in NEEDED and not is_ordered
        # Partial results must be as defined as the total is.
        used = self._passed.union(*self._steps) - (set() if kind in ("sum", "product") else REWRITE_FLAGS)
        _require(is_ordered or NEEDED.get(kind, set()) | used <= common)
        _require(isinstance(scalar_of(phi.type), FloatType) or not used)
        _require(not (self._is_conditional and kind in ASSOCIATIVE))
        if self._may_keep_sign and "nsz" in used:  # the last reduction may flip a zero that no step has met
            _require(_is_not_zero(phi.operands[1 - back]))

    def _has(self, value: Value) -> bool:
        return getattr(self._loop.made(value), "name", "") in self._chain

    def _add(self, each: Instruction) -> None:
        name, places = name_of(each), [place for place, value in enumerate(each.operands) if self._has(value)]
        if is_reduction(each):
            _require(not self._is_vector and places == [0] and not is_scalable(each.operands[0].type))
            self._add_reduction(each)
        elif name == "fcmp":
            users = self._loop.users[each.name]
            _require(len(places) == len(users) == 1 and users[0].opcode == "select")
            _require(self._loop.made(users[0].operands[0]) is each)
        elif name == "select" and 0 in places:
            self._add_extremum(each)
        elif name in _CHOICES:
            _require(self._is_vector and places == [1, 2])
            self._is_conditional |= (is_masked := uniform_bits(each.operands[0], ()) != 1)
            self._may_keep_sign |= is_masked and "nsz" not in each.flags | self._loop.implied
            self._passed |= each.flags - REWRITE_FLAGS
        else:
            _require(len(places) == 1 and places[0] in _PLACES.get(name, (0, 1)))
            self._add_step(each, _KINDS.get(name), self._flags(each), each.operands[places[0] == 0])

    def _flags(self, each: Instruction) -> frozenset[str]:
        return (
            each.flags | self._loop.implied
            if isinstance(scalar_of(each.operands[-1].type), FloatType) or isinstance(each.type, FloatType)
            else each.flags
        )

    def _add_extremum(self, select: Instruction) -> None:
        test, (_, *arms) = self._loop.made(select.operands[0]), select.operands
        _require(test and test.opcode == "fcmp" and arms in (test.operands, test.operands[::-1]))
        assert test
        kind = _ORDERS.get(test.predicate[1:])
        kind = kind if arms == test.operands else {"max": "min", "min": "max"}.get(kind or "")
        self._passed |= select.flags - REWRITE_FLAGS
        flags = self._flags(test) - {"nsz"} | self._flags(select) & {"nsz"}
        self._add_step(select, kind, flags, arms[self._has(arms[0])])

    def _add_step(self, step: Instruction, kind: str | None, flags: frozenset[str], other: Value) -> None:
        """A scalar total takes one step for all lanes, so it may only take in a reduction of them."""
        self._kinds.add(kind)
        self._steps.append(flags)
        if not self._is_vector:
            part = self._loop.made(other)
            _require(
                part and is_reduction(part) and part in self._loop.body.instructions and name_of(step) != "fmuladd"
            )
            assert part and kind
            test = self._loop.made(step.operands[0]) if step.opcode == "select" else None
            _require(part.name not in self._chain and all(e in (step, test) for e in self._loop.users[part.name]))
            start = part.operands[0]
            _require(
                is_scalable(start.type)
                or _is_identity(kind, start)
                or (kind not in _COUNTED and uniform_bits(start, ()) is not None)
            )
            self._add_reduction(part)

    def _add_reduction(self, call: Instruction) -> None:
        self._kinds.add(_KINDS.get(name_of(call).rpartition(".")[2]))
        self._steps.append(self._flags(call))
        self._is_conditional |= len(call.operands) > 2 and uniform_bits(call.operands[2], ()) != 1
        self.reductions.append(call)

    def _add_final(self, call: Instruction) -> None:
        _require(name_of(call).startswith("vector.reduce.") and call.call and not call.metadata.keys() - {"dbg"})
        kind = _KINDS.get(name_of(call).rpartition(".")[2]) or ""
        _require(len(call.operands) == 1 or _is_identity(kind, call.operands[0]))
        self._add_reduction(call)

    def _check_start(self, kind: str, start: Value) -> None:
        """The reduction of the first vector must be its first lane."""
        made = self._loop.made(start)
        if made and made.opcode == "insertelement":
            _require(_is_identity(kind, made.operands[0]) and uniform_bits(made.operands[2], ()) == 0)
        elif kind in _COUNTED:
            _require(_is_identity(kind, start))
        else:
            _require(is_splat(made, self._loop.definitions) if made else uniform_bits(start, ()) is not None)


class _Loop:
    def __init__(self, source: Function, target: Function, body: Block, length: str | None) -> None:
        self.body, self.length, self.implied = body, length, implied_flags(source) & implied_flags(target)
        self.definitions = {each.name: each for each in target.instructions()}
        self.users = defaultdict[str | None, list[Instruction]](list)
        for each in target.instructions():
            for name in names_read(each):
                self.users[name].append(each)

    def made(self, value: Value) -> Instruction | None:
        return self.definitions.get(value.name) if isinstance(value, Local) else None

    def inner_users(self, each: Instruction) -> list[Instruction]:
        return [user for user in self.users[each.name] if user.opcode != "phi" and user in self.body.instructions]

    def is_reduced(self, phi: Instruction) -> bool:
        """Whether it is a vector that is reduced later, or a scalar that takes in a reduction."""
        if not (last := self.made(phi.operands[phi.labels.index(self.body.name)])):
            return False
        if is_scalable(phi.type):
            return any(is_reduction(each) and each not in self.body.instructions for each in self.users[last.name])
        return any(map(is_reduction, filter(None, (last, *map(self.made, last.operands)))))


def find_totals(source: Function, target: Function, body: Block, length: str | None) -> Totals:
    """Raises `UnsupportedError` unless each reduction of a scalable vector belongs to a total."""
    if not (every := frozenset(filter(is_reduction, target.instructions()))):
        return Totals()
    _require("strictfp" not in target.attributes)
    loop = _Loop(source, target, body, length)
    found = {e.name or "": _Total(loop, e) for e in body.instructions if e.opcode == "phi" and loop.is_reduced(e)}
    _require(every == {each for total in found.values() for each in total.reductions})
    finals = frozenset(each.name or "" for each in every if each not in body.instructions)
    return Totals(frozenset(found), finals, any(each.is_licensed for each in found.values()))
