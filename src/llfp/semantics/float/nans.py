"""The bits of a NaN result, under LangRef's rule, its rivals and each processor's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import cast

from llfp.ieee.formats import NAN, X87, Format
from llfp.ieee.targets import TARGETS, Target
from llfp.semantics.state.choices import NAN_OPERAND, NAN_QUIET, Choices
from llfp.semantics.state.values import Float
from llfp.terms.bits import any_, boolean, concat, eq, equals, extract, first_of, ite, top_bit, ult
from llfp.terms.floats import abs_
from llfp.terms.term import FALSE, TRUE, Term, constant

NanBits = tuple[Term, Term]
"""The sign and the fraction."""


@dataclass(slots=True)
class NanResult:
    """One execution of an operation, as far as its NaN depends on it."""

    choices: Choices
    number: Term
    operands: Sequence[Float]
    """Those that may be NaN, in the order in which the hardware sees them."""
    always_quiet: bool
    platform: Target

    @property
    def format(self) -> Format:
        return cast(Format, self.number.sort)

    @property
    def preferred(self) -> Term:
        return constant(self.format.fraction_bits, self.format.quiet_bit)

    def choice(self, role: str, *context: Term, width: int = 1) -> Term:
        return self.choices.make(role, self.number, *context, width=width)

    def fraction_of(self, operand: Float) -> Term:
        """An operand's fraction in the result's format: casts keep it left-aligned."""
        fraction, width = operand.nan_fraction, self.format.fraction_bits
        if fraction.sort >= width:
            return extract(fraction, fraction.sort - width, width)
        return concat(fraction, constant(width - fraction.sort, 0))

    def any_fraction(self, may_signal: Term) -> Term:
        fraction = self.choice("nan-payload", width=self.format.fraction_bits)
        if self.always_quiet or may_signal is FALSE:
            return fraction | self.preferred
        return ite(may_signal & ~equals(fraction, 0), fraction, fraction | self.preferred)

    def some_operand_signals(self) -> Term:
        return any_(each.is_signalling for each in self.operands)

    def some_operand_is_unusual(self) -> Term:
        return any_(each.is_nan & ~equals(each.nan_fraction, each.format.quiet_bit) for each in self.operands)


def _langref(result: NanResult, quiet: bool = False) -> NanBits:
    picked = result.preferred
    if result.platform.fresh_nan_all_ones and not result.platform.quiet_bit_inverted:
        picked = ite(result.choice("nan-extra"), constant(picked.sort, -1), picked)
    elif result.platform.propagation == "any":
        picked = ite(result.some_operand_is_unusual(), result.any_fraction(FALSE), picked)
    # An order that does not depend on the text gives commuted operations the same term.
    for operand in sorted(result.operands, key=lambda each: abs_(each.number).order):
        fraction = result.fraction_of(operand)
        if fraction is not picked:
            picked = ite(result.choice(NAN_OPERAND, abs_(operand.number)) & operand.is_nan, fraction, picked)
    quieted = picked | result.preferred
    if quiet or result.always_quiet or quieted is picked:
        return result.choice("nan-sign"), quieted
    # A signalling NaN that loses its whole payload would read as infinity.
    narrows = any(each.format.fraction_bits > picked.sort for each in result.operands)
    must_quiet = equals(picked, 0) if narrows else FALSE
    return result.choice("nan-sign"), ite(result.choice(NAN_QUIET) | must_quiet, quieted, picked)


def _passthrough(result: NanResult) -> NanBits:
    sign, fraction = result.choice("nan-sign"), result.any_fraction(FALSE)
    for operand in () if result.always_quiet else result.operands:
        own = result.fraction_of(operand)
        passes = result.choice(NAN_OPERAND, own) & operand.is_signalling & ~equals(own, 0)
        sign, fraction = ite(passes, operand.nan_sign, sign), ite(passes, own, fraction)
    return sign, fraction


def _preferred(result: NanResult, quiet: bool = False) -> NanBits:
    free = result.any_fraction(FALSE if quiet else result.some_operand_signals())
    return result.choice("nan-sign"), ite(result.some_operand_is_unusual(), free, result.preferred)


def signals_on(target: Target | None, x: Float) -> Term:
    return x.is_nan & top_bit(x.nan_fraction) if target and target.quiet_bit_inverted else x.is_signalling


def _x87_prefers(x: Float, y: Float) -> Term:
    """The larger significand, which puts a quiet NaN before a signalling one, and on a tie the positive NaN."""
    tie = eq(x.nan_fraction, y.nan_fraction)
    return ~y.is_nan | ite(tie, ~x.nan_sign, ult(y.nan_fraction, x.nan_fraction))


def _is_refused_by_x87(x: Float) -> Term:
    """An unnormal, a pseudo-infinity or a pseudo-NaN, which is invalid and has no payload to pass on."""
    return x.is_nan & ~extract(x.stored, 63, 1) if x.format is X87 and x.stored is not None else FALSE


def _hardware(target: Target, result: NanResult) -> NanBits:
    if target.propagation == "any":
        return _preferred(result, quiet=True)
    f, operands = result.format, list(result.operands)
    fresh = f.least_normal - 1 if target.fresh_nan_all_ones else f.quiet_bit
    fresh_bits = (
        boolean(target.fresh_nan_negative),
        constant(f.fraction_bits, fresh ^ f.quiet_bit * target.quiet_bit_inverted),
    )
    if target.propagation == "signalling last":
        operands.reverse()
    cases: list[tuple[Term, NanBits]] = []
    for x in () if target.propagation == "none" else operands:
        fraction = result.fraction_of(x)
        if target.quiet_bit_inverted:
            cases.insert(0, (signals_on(target, x), fresh_bits))
            cases.append((x.is_nan & ~equals(fraction, 0), (x.nan_sign, fraction)))
            continue
        wins = x.is_nan
        for other in (each for each in operands if each is not x):
            if target.propagation != "first":
                wins &= x.is_signalling | ~other.is_signalling
            elif f is X87:
                wins &= _x87_prefers(x, other) | (eq(x.nan_fraction, other.nan_fraction) & other.nan_sign)
        cases.append((wins, (x.nan_sign, fraction | result.preferred)))
    if target.name == "x86":
        cases.insert(0, (any_(map(_is_refused_by_x87, operands)), fresh_bits))
    sign, fraction = (first_of(*((when, bits[i]) for when, bits in cases), otherwise=fresh_bits[i]) for i in (0, 1))
    return sign, fraction


NAN_RULES: dict[str, Callable[[NanResult], NanBits]] = {
    "langref": _langref,
    "ieee": partial(_langref, quiet=True),
    "any": lambda result: (result.choice("nan-sign"), result.any_fraction(TRUE)),
    "any-quiet": lambda result: (result.choice("nan-sign"), result.any_fraction(result.some_operand_signals())),
    "passthrough": _passthrough,
    "preferred": _preferred,
    **{name: partial(_hardware, target) for name, target in TARGETS.items()},
}


def may_be_nan(operands: Sequence[Float]) -> list[Float]:
    distinct = {(each.number, each.nan_sign, each.nan_fraction): each for each in operands}
    return [each for each in distinct.values() if each.number.classes & NAN]
