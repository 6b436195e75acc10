"""The part of a source expression and of a target expression that a rewrite touches."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping
from fractions import Fraction
from functools import cached_property
from typing import TypeVar

from llfp.ieee.formats import FINITE, NAN, SUB, Format
from llfp.reals.expressions import EXTREMA, FUNCTIONS, FUSED, IGNORE_NANS, ROUNDING, SAME, SUMS, Atom, Expression, below
from llfp.terms import floats
from llfp.terms.operations import signed
from llfp.terms.term import Term

_CASE_LIMIT = 1024
_BASES = {
    "e": ("exp", "expm1", "log", "log1p", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
    "2": ("exp2", "log2"),
    "10": ("exp10", "log10"),
}
T = TypeVar("T")


class TooHardError(Exception):
    """The algebra gave up."""


class Region:
    """Two expressions, down to the operations that they leave alone. Those are atoms, like the inputs."""

    def __init__(
        self,
        source: Expression,
        target: Expression,
        closes: Callable[[Expression], object],
        aliases: Mapping[Expression, Atom] | None = None,
    ) -> None:
        self.roots, self.closes, self.aliases = (source, target), closes, aliases or {}
        self.atoms: dict[Expression, Atom] = dict(self.aliases)
        self.all = [below([root], self._stops) for root in self.roots]
        self.source, self.target = ([each for each in side if not self._stops(each)] for side in self.all)
        """The operations that are opened, operands first."""
        self.rounded = [each for each in self.source if each.name in ROUNDING]

    def _stops(self, each: Expression) -> bool:
        if each not in self.atoms and (not (each.args or each.integer) or self.closes(each)):
            self.atoms[each] = each.atom
        return each in self.atoms

    def constant(self, each: Expression) -> Fraction | None:
        return each.constant if each in self.atoms else None

    def inner(self, each: Expression) -> Iterator[Expression]:
        """The opened operations that round and that give `each` its operands, through any that do not round."""
        for found in below(each.args, lambda arg: arg in self.atoms or arg.name in ROUNDING):
            if found.name in ROUNDING and found not in self.atoms:
                yield found

    @cached_property
    def slack(self) -> Fraction:
        """The relative error that folding the source's constants may have left in the target's, in their own format."""
        return self._slack_at(self._precision)

    @cached_property
    def rational_slack(self) -> Fraction:
        """The same, if no function's value has been folded."""
        opened = self.source + self.target
        bases = {base for each in opened for base, names in _BASES.items() if each.name in names}
        return self._slack_at(self._precision, folds_functions=len(bases) > 1 or any(map(self._takes_a_root, opened)))

    @cached_property
    def slack_of_sums(self) -> Fraction | None:
        """The same, if the source only adds its constants or scales by powers of two, and no quotient is inexact."""
        scales = (self.constant(arg) for each in self.source if each.name not in SUMS for arg in each.args)
        if any(each.name in FUNCTIONS for each in self.source) or not all(map(is_power_of_two, filter(None, scales))):
            return None
        return self._slack_of_normals(Fraction(1, 1 << self._precision), folds_functions=False, divides=False)

    def _takes_a_root(self, each: Expression) -> bool:
        """Whether it has an exponent such as a third, which no float is."""
        exponent = self.constant(each.args[1]) if each.name == "pow" else None
        return each.name == "cbrt" or bool(exponent and _is_long(exponent, each.format))

    @property
    def _precision(self) -> int:
        ours = {abs(each) for each in self._constants[0]}
        new = (each for each in self.all[1] if (value := self.constant(each)) and abs(value) not in ours)
        finest = max((each.format.precision for each in new), default=self.roots[0].format.precision)
        return max(finest, self._least_precision)

    @cached_property
    def widest_slack(self) -> Fraction:
        """The same, if they were folded in the source's narrowest format."""
        return self._slack_at(self._least_precision)

    @property
    def _least_precision(self) -> int:
        return min(each.format.precision for each in (*self.roots, *self.rounded))

    def _slack_at(self, precision: int, folds_functions: bool = True) -> Fraction:
        slack = self._slack_of_normals(Fraction(1, 1 << precision), folds_functions)
        uses = [arg for each in self.target for arg in each.args if self.constant(arg)]
        if len(uses) == 1 and uses[0].term.classes & SUB and self._constants[0][1:]:
            # A subnormal has fewer digits, which excuses no other constant.
            coarse = Fraction(1, 2 * uses[0].format.unpack(uses[0].term.value or 0)[1] - 1)
            return max(slack, coarse if coarse < Fraction(1, 16) else Fraction(0))
        return slack

    def _slack_of_normals(self, unit: Fraction, folds_functions: bool, divides: bool = True) -> Fraction:
        folds, divisions = self._constants[0], self._constants[1] * divides
        if folds_functions and any(each.name in FUNCTIONS - {"powi", "ldexp"} for each in self.source):
            return 4 * (len(folds) + 1) * unit
        digits = sum((value.numerator * value.denominator).bit_length() for value in folds) + len(self.rounded)
        if not divisions and (Fraction(1, 1 << digits) >= unit or not folds or self._cannot_fold):
            return Fraction(0)
        kept = Counter(abs(value) for each in self.target for arg in each.args if (value := self.constant(arg)))
        if len(folds) + divisions <= 2 or (Counter(map(abs, folds)) - kept).total() + divisions <= 1:
            return unit * 65 / 64 if len(self.rounded) > 1 or divisions else Fraction(0)
        return 2 * (len(folds) + divisions) * unit

    @cached_property
    def _cannot_fold(self) -> bool:
        """Whether the source has one constant and uses nothing twice, so that nothing can be folded into it."""
        uses = Counter(self.atoms.get(arg, (arg,))[0] for each in self.source for arg in each.args)
        has_integers = any(each.integer and each.name != "select" for each in self.source)
        return len(self._constants[0]) == 1 and max(uses.values()) == 1 and not has_integers

    @property
    def folds_again(self) -> bool:
        """Whether a rounded constant may have been folded once more, so that cancellation can magnify its error."""
        return len(self._constants[0]) > 2

    @cached_property
    def _constants(self) -> tuple[list[Fraction], int]:
        """Each use of a constant in the source, and how many divisions may have an inexact constant quotient."""
        uses = [value for each in self.source for arg in each.args if (value := self.constant(arg))]
        if any(each.name in SUMS | FUSED for each in self.source):  # A power of two rounds only in a sum.
            uses += filter(None, map(_scale_of, self.source))
        divides = any(each.name in ("fdiv", "powi") for each in self.source)
        divisors = (self.constant(each.args[1]) for each in self.target if each.name == "fdiv")
        new = (each for each in divisors if each and abs(each) not in map(abs, uses))
        divides |= any(_is_long(each, self.roots[0].format) for each in new)
        return uses, int(divides and any(not is_power_of_two(value) for value in uses))

    @cached_property
    def may_be_nan(self) -> set[Hashable]:
        """The inputs whose NaN the source may drop in a minimum or maximum, and so still be real."""
        dropping = (each for each in self.source if each.name in IGNORE_NANS and "nnan" not in each.flags)
        beneath = below(dropping, lambda each: each in self.atoms or "nnan" in each.flags)
        inputs = (each for each in beneath if each in self.atoms and "nnan" not in each.flags)
        return {self.atoms[each][0] for each in inputs if each.term.classes & NAN}

    @cached_property
    def guards(self) -> frozenset[Term]:
        """The target's own tests for infinity or NaN, by which it handles the special cases of an identity.

        The value tested must be finite wherever the source is real, so that the outcome of each test is known."""
        if not any(each.name in FUNCTIONS for each in self.source):
            return frozenset()
        needed = below(self.roots[:1], lambda each: each in self.atoms or each.name in EXTREMA | {"select", "copysign"})
        real = {term for each in needed for term in (each.term, floats.neg(each.term), floats.abs_(each.term))}
        ours, theirs = (
            {each.integer.bits for each in side if each.name == "select" and each.integer}
            for side in (self.source, self.target)
        )
        tests = (each.args[0] if each.op == "not" else each for each in theirs - ours)
        of_class = (each for each in tests if each.op == "class" and each.args[0] in real)
        return frozenset(each for each in of_class if each.data & FINITE in (0, FINITE))

    @cached_property
    def loses_fma(self) -> bool:
        """Whether the target has fewer. An `fmuladd` is none, as it need not be fused."""
        ours, theirs = (sum(each.name == "fma" for each in side) for side in (self.source, self.target))
        return ours > theirs

    @cached_property
    def frees_zero(self) -> bool:
        """Whether `nsz` frees the sign of the source's result, if that is zero."""

        def is_free(each: Expression) -> bool:
            if "nsz" in each.flags or each in self.atoms or not each.args:
                return "nsz" in each.flags
            return each.name in (SAME, "fneg", "fptrunc", "select") and all(map(is_free, each.args))

        return is_free(self.roots[0])


def _scale_of(each: Expression) -> Fraction | None:
    """The factor of an `ldexp` with a constant exponent that some float can bear."""
    if each.name != "ldexp" or each.integer is None or (bits := each.integer.bits).value is None:
        return None
    exponent = signed(bits.value, bits.sort)
    return Fraction(2) ** exponent if abs(exponent) <= -2 * each.format.least_exponent else None


def _is_long(value: Fraction, f: Format) -> bool:
    """Whether a constant has so many digits that it may be a rounded one."""
    return 2 * (value.numerator // (value.numerator & -value.numerator)).bit_length() > f.precision


def is_power_of_two(value: Fraction) -> bool:
    return abs(value.numerator * value.denominator).bit_count() == 1


class Case:
    """Answers to the questions that an evaluation asks: conditions, signs, parities."""

    def __init__(self, script: list[bool], finite: frozenset[Term]) -> None:
        self.script, self._finite = script, finite
        self.answers: dict[Hashable, bool] = {}

    def ask(self, question: Hashable) -> bool:
        if question not in self.answers:
            if len(self.answers) == len(self.script):
                self.script.append(True)
            self.answers[question] = self.script[len(self.answers)]
        return self.answers[question]

    def holds(self, condition: Term) -> bool:
        if condition.value is not None:
            return bool(condition.value)
        if condition.op == "not":
            return not self.holds(condition.args[0])
        if condition.op in ("and", "or"):
            return (all if condition.op == "and" else any)(map(self.holds, condition.args))
        return bool(condition.data & FINITE) if condition in self._finite else self.ask(condition)


def in_each_case(evaluate: Callable[[Case], T], guards: frozenset[Term] = frozenset()) -> Iterator[T]:
    """The evaluation under every combination of answers that it can meet."""
    script: list[bool] = []
    for _ in range(_CASE_LIMIT):
        yield evaluate(Case(script, guards))
        while script and not script[-1]:
            script.pop()
        if not script:
            return
        script[-1] = False
    raise TooHardError
