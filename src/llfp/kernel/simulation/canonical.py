"""One spelling for the arithmetic that LLVM respells, so that a long chain needs no lemma for each link.

It is for operations without flags, where denormals are not flushed. Signs move on both sides, which changes no set of
results: rounding is symmetric, and the sign of a NaN that arithmetic gives is free. The source also makes some choices.
"""

import math
import struct
from collections.abc import Callable
from contextlib import suppress

from llfp.ieee.arithmetic import as_fraction, divide, fused_multiply_add, multiply
from llfp.ieee.rounding import NEAREST
from llfp.ir.types import FloatType
from llfp.kernel.simulation.lanes import Expression, Operator
from llfp.kernel.simulation.lemmas import Lemmas
from llfp.kernel.simulation.operations import Operations
from llfp.kernel.simulation.respelling import Args, bits_of, is_finite
from llfp.kernel.simulation.state import State
from llfp.semantics.state.values import has_several_encodings

_ARITHMETIC = ("fadd", "fsub", "fmul", "fdiv", "fmuladd")
_DEEPEST = 3


class _Speller:
    def __init__(
        self, operations: Operations, state: State, is_source: bool, type_: FloatType, has_undef: bool
    ) -> None:
        self._operations, self._state, self._is_source = operations, state, is_source
        self._type, self._format, self._has_undef = type_, type_.format, has_undef

    def _make(self, name: str, *args: Expression) -> Expression:
        return self._operations.make(self._state, self._is_source, Operator(name, self._type), args)

    def _constant(self, bits: int) -> Expression:
        return self._operations.constant(self._type, bits)

    def _target_has(self, name: str, a: Expression, b: Expression, *rest: Expression) -> bool:
        keys = ((Operator(name, self._type), (*pair, *rest), None) for pair in ((a, b), (b, a)))
        return any(each in self._state.made for each in keys)

    def _may_simplify(self, name: str, *args: Expression) -> bool:
        return self._is_source and not self._target_has(name, *args)

    def refined(self, value: Expression) -> Expression:
        """What has been proved of a value holds for the source alone, even if the target makes that value too."""
        return self._state.proved.get(value, value) if self._is_source else value

    def _under(self, name: str, value: Expression) -> Expression | None:
        return self.refined(value.args[0]) if value.name == name and not value.flags else None

    def _unsigned(self, value: Expression) -> tuple[bool, Expression]:
        if is_finite(value) and (bits := bits_of(value) or 0) & self._format.sign_bit:
            return True, self._constant(bits ^ self._format.sign_bit)
        return (True, inner) if (inner := self._under("fneg", value)) else (False, value)

    def _is_never_negative_zero(self, value: Expression, depth: int = _DEEPEST) -> bool:
        if value.flags or not depth:
            return False
        if value.name == "fadd":
            return any(self._is_never_negative_zero(each, depth - 1) for each in value.args)
        return value.name == "fabs" or bits_of(value) not in (None, self._format.sign_bit)

    def _idle(self, name: str, value: Expression, identity: Expression) -> Expression:
        """It changes at most the bits of a NaN, and the source may leave those. In the target, as in a spare lane of a
        vector, the result is one that the arithmetic before it might have given itself. So the source follows it."""
        uses = (each[0].args for each in self._state.made.values() if each[0].name == name and value in each[0].args)
        if self._may_simplify(name, value, identity) and not any(
            e.name == "select" for args in uses for e in {*args} - {value}
        ):
            return value  # otherwise the target may select the identity
        made, runs = self._make(name, value, identity), self._state.made
        key = value.operator, value.args, None
        if not (self._is_source or value.flags) and value.name in _ARITHMETIC and key in runs:
            runs[key] = tuple(made if each is value else each for each in runs[key])
        return made

    def fneg(self, a: Expression) -> Expression:
        return self._under("fneg", a) or self._make("fneg", a)

    def fabs(self, a: Expression) -> Expression:
        a = self._unsigned(a)[1]
        return a if self._under("fabs", a) else self._make("fabs", a)

    def _product(self, name: str, a: Expression, b: Expression) -> Expression:
        (a_is_negated, a), (b_is_negated, b) = self._unsigned(a), self._unsigned(b)
        x, y = self._under("fabs", a), self._under("fabs", b)
        if x and a is b and name == "fmul" and not self._has_undef:
            made = self._make(name, x, x)
        elif x and y and self._may_simplify(name, a, b) and self._target_has(name, x, y):
            made = self.fabs(self._make(name, x, y))
        elif bits_of(b) == self._format.one:
            made = self._idle(name, a, b)
        elif bits_of(a) == self._format.one and name == "fmul":
            made = self._idle(name, b, a)
        else:
            made = self._make(name, a, b)
        return made if a_is_negated == b_is_negated else self.fneg(made)

    def fmul(self, a: Expression, b: Expression) -> Expression:
        return self._product("fmul", a, b)

    def fdiv(self, a: Expression, b: Expression) -> Expression:
        f, bits = self._format, bits_of(b) or 0
        if f.least_normal < bits & ~f.sign_bit < f.infinity - f.least_normal and not bits % f.least_normal:
            return self.fmul(a, self._constant(divide(f, NEAREST, f.one, bits)))  # a power of two, and both are normal
        return self._product("fdiv", a, b)

    def fsub(self, a: Expression, b: Expression) -> Expression:
        if is_finite(b) or self._under("fneg", a) or self._under("fneg", b):
            return self.fadd(a, self.fneg(b))
        is_negation = bits_of(a) == self._format.sign_bit and self._may_simplify("fsub", a, b)
        return self.fneg(b) if is_negation else self._make("fsub", a, b)

    def fadd(self, a: Expression, b: Expression) -> Expression:
        for x, y in ((a, b), (b, a)):
            if bits_of(y) == self._format.sign_bit or (bits_of(y) == 0 and self._is_never_negative_zero(x)):
                return self._idle("fadd", x, y)
        first, second = self._under("fneg", a), self._under("fneg", b)
        if second and not first:
            return self._make("fsub", a, second)
        return self._make("fsub", b, first) if first and not second else self._make("fadd", a, b)

    def fmuladd(self, a: Expression, b: Expression, c: Expression) -> Expression:
        (a_is_negated, a), (b_is_negated, b), f = self._unsigned(a), self._unsigned(b), self._format
        if bits_of(a) not in (0, f.one) and (is_finite(b) or (b.serial < a.serial and not is_finite(a))):
            a, b = b, a
        if a is b and not self._has_undef and (x := self._under("fabs", a)):
            a = b = x
        is_exact, a = bits_of(a) in (0, f.one), a if a_is_negated == b_is_negated else self.fneg(a)
        if is_exact or bits_of(c) == f.sign_bit:  # fusing then changes nothing
            product = self.fmul(a, b)
            return product if bits_of(c) == f.sign_bit else self.fadd(product, c)
        if not self._may_simplify("fmuladd", a, b, c):
            return self._make("fmuladd", a, b, c)
        if is_finite(a) and is_finite(b):
            x_bits, y_bits, z_bits = (bits_of(each) or 0 for each in (a, b, c))
            if is_finite(c):  # LLVM's folder fuses
                return self._constant(fused_multiply_add(f, NEAREST, x_bits, y_bits, z_bits))
            return self.fadd(self._constant(multiply(f, NEAREST, x_bits, y_bits)), c)
        return self._make("fmuladd", a, b, c)


_RULES: dict[str, Callable[..., Expression]] = {
    each: getattr(_Speller, each) for each in ("fneg", "fabs", *_ARITHMETIC)
}


def canonical(
    operations: Operations, lemmas: Lemmas, state: State, is_source: bool, operator: Operator, args: Args
) -> Expression | None:
    """The result of an operation that has no flags, or None if it is not one of these."""
    type_, rule = operator.type, _RULES.get(operator.name)
    if not (rule and isinstance(type_, FloatType)) or lemmas.flushes or has_several_encodings(type_.format):
        return None
    speller = _Speller(operations, state, is_source, type_, lemmas.may_be_undef)
    return rule(speller, *map(speller.refined, args))


def _guessed(call: Expression) -> int | None:
    """What this machine's library gives for constants, which is what LLVM folds the call to."""
    assert isinstance(call.type, FloatType)
    f, name = call.type.format, call.name[1:]
    code = {32: "<f", 64: "<d"}.get(f.width)
    if code and all(is_finite(each) and each.type == call.type for each in call.args):
        with suppress(AttributeError, ArithmeticError, TypeError, ValueError):
            meaning = getattr(math, name.removesuffix("f" * (f.width == 32)))
            value = meaning(*(float(as_fraction(f, bits_of(each) or 0)) for each in call.args))
            return int.from_bytes(struct.pack(code, value), "little")
    return None


def _own_signs(call: Expression) -> Expression:
    """With its own copy of each `fabs`, so that a lemma may use what is known of the value under it."""
    copies = [
        Expression(each.operator, each.args) if each.name == "fabs" and not each.flags else each for each in call.args
    ]
    copy = Expression(call.operator, tuple(copies), call.flags)
    for each in {copy, *copies} - {*call.args}:
        each.is_own = True
    return copy


def quiet_result(operations: Operations, lemmas: Lemmas, state: State, call: Expression) -> Expression | None:
    """The result of a library call that only the source makes, if here it is sure to leave `errno` alone."""
    if not call.is_own or state.looks_ahead or any(each.is_own for each in call.args):
        return None
    made = [each for runs in state.made.values() for each in runs]
    comparisons = [each for each in made if each.name == "fcmp"]

    def gives(*results: Expression) -> bool:
        return any(
            lemmas.holds(state.facts, state.proved, state.same, [(e, r) for r in results], [e], comparisons)
            for e in [call, _own_signs(call)][: 1 + any(each.name == "fabs" for each in call.args)]
        )

    intrinsics = (
        each for each in made if each.args == call.args and call.name[1:] in (each.name, *(each.name + e for e in "fl"))
    )
    guess = next(intrinsics, None) or (
        None if (bits := _guessed(call)) is None else operations.constant(call.type, bits)
    )
    if guess and guess.type == call.type and gives(guess):
        return guess
    pure = call.operator._replace(detail="memory(none)")
    return operations.make(state, True, pure, call.args, call.flags) if gives() else None
