"""The proof that a target expression equals its source over the reals, wherever the source is real."""

import operator
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import cache, partial

from llfp.ieee.formats import FINITE, NEGATIVE, POSITIVE, ZERO
from llfp.reals.constants import alters_a_constant, is_altered
from llfp.reals.expressions import CONVERSIONS, EXTREMA, FUNCTIONS, FUSED, IGNORE_NANS, MINIMA, SUMS, Expression
from llfp.reals.functions import INTEGER, Functions, ImpossibleError
from llfp.reals.polynomials import NewZeroError, NotRealError, OutOfAtomsError, Ratio, Reals, rational
from llfp.reals.region import Case, Region, TooHardError, in_each_case
from llfp.solver.ladder import Ladder, UndecidedError
from llfp.terms import bits
from llfp.terms.operations import signed
from llfp.terms.term import Term

_OPERATORS = {"fadd": operator.add, "fsub": operator.sub, "fmul": operator.mul}
_MAGNIFICATION_LIMIT = 64


def _never_wraps(ladder: Ladder, term: Term, poison: Term) -> bool:
    width = term.sort * 2 if term.op == "mul" else term.sort + 1
    wide = [bits.resize(each, width, signed=True) for each in (term, *term.args)]
    with suppress(UndecidedError):
        return ladder.satisfy(~bits.eq(wide[0], getattr(bits, term.op)(*wide[1:])) & ~poison) is None
    return False


def _is_dyadic(value: Ratio) -> bool:
    return all(int(each.q).bit_count() == 1 for each in (*value.top.coeffs(), *value.bottom.coeffs()))


class _Evaluation:
    def __init__(self, region: Region, never_wraps: Callable[[Term, Term], bool], atoms: int, case: Case) -> None:
        self._region, self._never_wraps, self._case = region, never_wraps, case
        self._reals = Reals(case, atoms, region.rational_slack, region.slack, partial(is_altered, region))
        self._functions = Functions(self._reals)
        self._values: dict[Expression, Ratio] = {}
        self._given: set[Hashable] = set()
        """The inputs that the source computes with in this case. Any other may be infinite or NaN."""

    def agrees(self) -> bool:
        while True:
            self._functions.in_source = True
            self._values.clear()
            try:
                ours = self._value(self._region.roots[0])
                if self._region.slack_of_sums == 0 and _is_dyadic(ours):
                    self._reals.slack = rational(0)  # no fold can have rounded
                self._functions.in_source = False
                return self._reals.equal(ours, self._value(self._region.roots[1]))
            except NewZeroError:
                continue
            except NotRealError:
                return self._functions.in_source
            except ImpossibleError:
                return True

    def _value(self, each: Expression) -> Ratio:
        if each not in self._values:
            self._values[each] = self._reals.reduced(self._compute(each))
        return self._values[each]

    def _atom(self, each: Expression) -> Ratio:
        if each.constant is not None:
            return self._reals.number(rational(each.constant))
        key, negative = self._region.atoms[each]
        if key in self._region.may_be_nan and self._case.ask(("NaN", key)):
            raise NotRealError
        if self._functions.in_source:
            self._given.add(key)
        elif key not in self._given and each.term.classes & ~FINITE:
            raise NotRealError
        classes = each.term.classes & ~ZERO
        sign = 1 if not classes & NEGATIVE else -1 if not classes & POSITIVE else 0
        if each.name in CONVERSIONS:
            key = INTEGER, key
        value = self._reals.atom(key, sign=-sign if negative else sign)
        if not each.term.classes & ZERO:
            self._reals.take_as_nonzero(value)
        return -value if negative else value

    def _compute(self, each: Expression) -> Ratio:
        name, reals, integer = each.name, self._reals, each.integer
        if each in self._region.atoms:
            return self._atom(each)
        if name == "select" and integer:
            return self._value(each.args[0 if self._case.holds(integer.bits) else 1])
        if name in IGNORE_NANS and "nnan" not in each.flags:
            args = [value for arg in each.args if (value := self._if_real(arg))]
            if len(args) < 2:
                return args[0] if args else self._value(each.args[0])
        args = list(map(self._value, each.args))
        if integer:
            as_signed = bits.resize(integer.bits, integer.bits.sort + (name == "uitofp"))
            args.append(self._integer(as_signed, integer.poison))
        if name == "fdiv":
            return reals.divide(*args)
        if name in FUSED:
            args = [args[0] * args[1], args[2]]
        if name in SUMS | FUSED and self._region.folds_again:
            self._allow_for_cancellation(args[0], -args[1] if name == "fsub" else args[1])
        if name in _OPERATORS or name in FUSED:
            result: Ratio = _OPERATORS.get(name, operator.add)(*args)
            return result
        if name in FUNCTIONS:
            return self._functions(name, *args)
        if name in EXTREMA:
            return args[(reals.sign(args[0] - args[1]) < 0) != (name in MINIMA)]
        if name in ("fabs", "copysign"):
            size = self._functions.magnitude(args[0])
            return -size if name == "copysign" and self._has_sign_bit(each.args[1], args[1]) else size
        return -args[0] if name == "fneg" else args[0]

    def _if_real(self, each: Expression) -> Ratio | None:
        with suppress(NotRealError):
            return self._value(each)
        return None

    def _has_sign_bit(self, each: Expression, value: Ratio) -> bool:
        """The reals have no signed zero, so each sign of one is a case."""
        key, negative = self._region.atoms.get(each, each.atom)
        if self._reals.is_zero(value):
            return self._case.ask(("sign of zero", key)) ^ negative
        return self._reals.sign(value) < 0

    def _allow_for_cancellation(self, a: Ratio, b: Ratio) -> None:
        """Where coefficients nearly cancel, the error in one that was rounded grows in proportion."""
        if not (self._functions.in_source and a.bottom == b.bottom):
            return
        slack, others = rational(self._region.rational_slack), b.top.to_dict()
        for powers, x in a.top.terms():
            if (y := others.get(powers)) is not None and x + y:
                grown = slack * min(max(abs(x), abs(y)) / abs(x + y), rational(_MAGNIFICATION_LIMIT))
                self._reals.slack = max(self._reals.slack, min(grown, rational(1) / 256))

    def _integer(self, term: Term, poison: Term) -> Ratio:
        """The value of a signed integer."""
        reals, inner = self._reals, partial(self._integer, poison=poison)
        if term.value is not None:
            return reals.number(signed(term.value, term.sort))
        if term.op == "sext":
            return inner(term.args[0])
        if term.op == "ite":
            return inner(term.args[1 if self._case.holds(term.args[0]) else 2])
        if term.sort == 1:
            return reals.number(-self._case.holds(term))
        if term.op == "concat" and term.args[0].value == 0:
            low = term.args[1]
            return -inner(low) if low.sort == 1 else reals.atom((INTEGER, "unsigned", low), sign=1)
        if term.op in ("add", "sub", "mul") and self._never_wraps(term, poison):
            result: Ratio = getattr(operator, term.op)(*map(inner, term.args))
            return result
        return reals.atom((INTEGER, term))


def equal_over_the_reals(region: Region, ladder: Ladder) -> bool:
    """False only says that no proof was found."""
    if alters_a_constant(region):
        return False
    never_wraps = cache(partial(_never_wraps, ladder))
    atoms = 8 * (len(region.atoms) // 8 + 1)

    def agrees(case: Case) -> bool:
        if ladder.remaining() <= 0:
            raise TooHardError
        return _Evaluation(region, never_wraps, atoms, case).agrees()

    while True:
        try:
            return all(in_each_case(agrees, region.guards))
        except OutOfAtomsError:
            atoms *= 2
        except TooHardError:
            return False
