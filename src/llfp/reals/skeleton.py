"""Comparing two expressions by which roundings they make, and in what order."""

from collections.abc import Hashable
from fractions import Fraction

from flint import arb

from llfp.ieee.arithmetic import as_fraction
from llfp.ieee.formats import FINITE, Format
from llfp.ieee.rounding import NEAREST, round_ratio
from llfp.reals.balls import operate
from llfp.reals.expressions import EXTREMA, FUNCTIONS, FUSED, MINIMA, SAME, SUMS, Expression, below
from llfp.reals.region import Case, Region, in_each_case, is_power_of_two

Form = tuple[bool, int]
"""A sign, and the number of a shape."""


def rounded_reciprocal(f: Format, value: Fraction) -> Fraction | None:
    bits = round_ratio(f, NEAREST, False, value.denominator, abs(value.numerator))
    return as_fraction(f, bits) if f.classify(bits) & FINITE else None


class _Skeleton:
    """Shapes that are equal where only steps that change no rounding, and those named in `blind_to`, tell them apart.

    Those are "contract" (fusing), "arcp" (reciprocals) and "precision" (formats). If it is `strict`, a step that
    changes no rounding must also keep zeros, infinities and NaNs, as far as the source's value flags do not free them.
    """

    def __init__(self, region: Region, case: Case, blind_to: tuple[str, ...], strict: bool) -> None:
        self._region, self._case, self._blind_to, self._strict = region, case, blind_to, strict
        self._signed_zeros = strict and not region.frees_zero
        self._numbers: dict[tuple[Hashable, ...], int] = {}
        self._shapes: list[tuple[Hashable, ...]] = []
        self._forms: dict[Expression, Form] = {}
        self._zero, self._one = (self._shape("constant", Fraction(each)) for each in range(2))
        # Among several sums, or products, a cancellation or a change of signs may be a regrouping.
        names = [each.name for each in region.rounded]
        self._lone_sum = sum(name in SUMS | FUSED for name in names) < 2
        self._lone_product = sum(name in FUSED | {"fmul", "fdiv"} for name in names) < 2
        self._kept = {region.atoms[each][0] for each in region.all[1] if each in region.atoms}
        self._reciprocals = self._constant_reciprocals() if "arcp" in blind_to else {}

    def _constant_reciprocals(self) -> dict[Fraction | None, Fraction]:
        region = self._region
        divisions = (each for each in region.source + region.target if each.name == "fdiv")
        divisors = {abs(value): each.format for each in divisions if (value := region.constant(each.args[1]))}
        found = {rounded_reciprocal(f, value): value for value, f in divisors.items() if not is_power_of_two(value)}
        return {reciprocal: value for reciprocal, value in found.items() if reciprocal not in divisors}

    def _shape(self, *parts: Hashable) -> int:
        if parts not in self._numbers:
            self._numbers[parts] = len(self._shapes)
            self._shapes.append(parts)
        return self._numbers[parts]

    def agree(self) -> bool:
        a, b = map(self._form, self._region.roots)
        return a == b or (a[1] == b[1] == self._zero and not self._signed_zeros)

    def _form(self, each: Expression) -> Form:
        if each not in self._forms:
            self._forms[each] = self._build(each)
        return self._forms[each]

    def _build(self, each: Expression) -> Form:
        region, name = self._region, each.name
        f = None if "precision" in self._blind_to else each.format
        if (value := region.constant(each)) is not None:
            if (divisor := self._reciprocals.get(abs(value))) is not None:
                return value < 0, self._shape("reciprocal", f, self._shape("constant", divisor))
            return value < 0 if value else bool(each.term.value), self._shape("constant", abs(value))
        if each in region.atoms:
            return region.atoms[each][1], self._shape("atom", region.atoms[each][0])
        if name == "select" and each.integer:
            return self._form(each.args[0 if self._case.holds(each.integer.bits) else 1])
        args = list(map(self._form, each.args))
        if name == SAME and self._is_fused_across(each):
            a, b = map(self._form, each.args[0].args)
            return self._product(f, a, b)
        if name == SAME or (name == "fptrunc" and f is None):
            return args[0]
        if name == "fneg":
            return _negated(args[0])
        if name in SUMS:
            return self._sum(each, f, args[0], args[1] if name == "fadd" else _negated(args[1]))
        if name == "fdiv":
            return self._quotient(each, f, *args)
        if name == "fmul" or name in FUSED:
            vanishes = self._is_free_of(each, "nnan", "nsz") and self._vanishes(each)
            product = self._product(f, args[0], args[1], vanishes)
            if name == "fmul":
                return product
            is_exact = {self._zero, self._one} & {shape for _, shape in args[:2]}
            fused = "contract" not in self._blind_to and not is_exact and (self._strict or args[2][1] != self._zero)
            kind = name if region.loses_fma else "unrounded"
            return self._sum(each, f, (product[0], self._shape(kind, product[1])) if fused else product, args[2])
        if name == "fabs":
            return False, self._magnitude(args[0][1])
        if name == "pow" and each.args[1] not in region.atoms and args[1] in ((False, self._zero), (False, self._one)):
            return args[0] if args[1][1] == self._one else (False, self._one)
        if name in EXTREMA:
            operands = frozenset(map(_negated, args) if name in MINIMA else args)  # min(x, y) is -max(-x, -y)
            return name in MINIMA, self._shape("greatest", self._strict and name[3:], operands)
        if name in FUNCTIONS and len(args) == 1 and not each.integer and args[0][1] in (self._zero, self._one):
            negative, shape = args[0]
            result = operate(name, arb(0 if shape == self._zero else -1 if negative else 1))
            if result.is_zero() or result == 1:
                return (negative, self._zero) if result.is_zero() else (False, self._one)
        return False, self._shape(name, f, each.integer and each.integer.bits, *args)

    def _is_fused_across(self, extension: Expression) -> bool:
        """Whether it widens a product of the source's that becomes part of a wider `fma`."""
        region, product = self._region, extension.args[0]
        if "contract" not in self._blind_to or product.name != "fmul" or product not in region.rounded:
            return False
        fused = (each for each in region.target if each.name in FUSED and each.format is not product.format)
        return self._factors(product) in map(self._factors, fused)

    def _factors(self, each: Expression) -> set[int]:
        return {self._form(arg)[1] for arg in each.args[:2]}

    def _magnitude(self, shape: int) -> int:
        """The shape of the absolute value. |x * y| rounds as |x| * |y| does, so they get one shape."""
        kind, *parts = self._shapes[shape]
        if kind in ("constant", "fabs"):
            return shape
        if kind not in ("product", "reciprocal"):
            return self._shape("fabs", shape)
        return self._shape(kind, parts[0], *sorted(self._magnitude(e) for e in parts[1:] if isinstance(e, int)))

    def _vanishes(self, product: Expression) -> bool:
        """Whether nothing of a product is left in the target, so that a zero factor cannot have been factored out."""
        atoms = self._region.atoms
        inputs = (e for e in below(product.args[:2], atoms.__contains__) if e in atoms and e.constant is None)
        is_alone = self._lone_sum and len(self._region.rounded) == 1
        return is_alone or not any(atoms[each][0] in self._kept for each in inputs)

    def _is_free_of(self, each: Expression, *flags: str) -> bool:
        """Whether an operation need not keep the special values of which these flags speak."""
        own = each.flags if each in self._region.rounded else frozenset()
        return not self._strict or all(flag in own or (flag == "nsz" and not self._signed_zeros) for flag in flags)

    def _sum(self, each: Expression, f: Format | None, a: Form, b: Form) -> Form:
        a, b = sorted((a, b), key=lambda form: form[::-1])
        if a[1] == self._zero and (a[0] or self._is_free_of(each, "nsz")):
            return b
        if a == b:
            return self._product(f, a, (False, self._shape("constant", Fraction(2))))
        if a[1] == b[1] and self._lone_sum and self._is_free_of(each, "nnan"):
            return False, self._zero
        if (self._lone_sum or self._blind_to) and not self._signed_zeros:
            return a[0], self._shape("sum", f, a[1], b[1], a[0] ^ b[0])
        return False, self._shape("sum", f, a, b)

    def _product(self, f: Format | None, a: Form, b: Form, vanishes: bool = False) -> Form:
        low, high = sorted((a[1], b[1]))
        if low == self._zero and vanishes:
            return False, low
        return a[0] ^ b[0], high if low == self._one else self._shape("product", f, low, high)

    def _quotient(self, each: Expression, f: Format | None, a: Form, b: Form) -> Form:
        if self._is_free_of(each, "nnan"):
            if a[1] == self._zero and self._is_free_of(each, "nsz"):
                return a[0] ^ b[0], self._zero
            if a[1] == b[1] and self._lone_product:
                return a[0] ^ b[0], self._one
        kind, divisor, *_ = self._shapes[b[1]]
        if kind == "constant" and isinstance(divisor, Fraction) and is_power_of_two(divisor):
            return self._product(f, a, (b[0], self._shape(kind, 1 / divisor)))
        if "arcp" in self._blind_to:
            return self._product(f, a, (b[0], self._reciprocal(f, b[1])))
        return a[0] ^ b[0], self._shape("quotient", f, a[1], b[1])

    def _reciprocal(self, f: Format | None, shape: int) -> int:
        kind, *parts = self._shapes[shape]
        operands = [each for each in parts[1:] if isinstance(each, int)]
        if kind == "reciprocal":
            return operands[0]
        if kind == "product" and any(self._shapes[each][0] == "reciprocal" for each in operands):
            a, b = ((False, self._reciprocal(f, each)) for each in operands)
            return self._product(f, a, b)[1]
        return self._shape("reciprocal", f, shape)


def _negated(form: Form) -> Form:
    return not form[0], form[1]


def same_but_for(region: Region, *blind_to: str, strict: bool = False) -> bool:
    """Whether the two expressions round alike, apart from the named kinds of step."""
    guards = frozenset() if strict else region.guards
    return all(in_each_case(lambda case: _Skeleton(region, case, blind_to, strict).agree(), guards))
