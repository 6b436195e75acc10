"""The catalogue of rules."""

from collections.abc import Iterable
from typing import NamedTuple

from llfp.errors import InputError


class Rule(NamedTuple):
    name: str
    group: str
    summary: str
    fix: str
    level: str = "warning"
    by_default: bool = True


_KEEP_ORDER = (
    "put `#pragma clang fp reassociate(off)` at the start of the function's body, "
    "or compile the file with -fno-associative-math"
)

RULES = {
    rule.name: rule
    for rule in (
        Rule(
            "mixed-constrained",
            "strict",
            "A plain floating-point operation stands in strict code.",
            "use the constrained intrinsic, with round.tonearest and fpexcept.ignore for the default behaviour",
            "error",
        ),
        Rule(
            "missing-strictfp",
            "strict",
            "A function with constrained operations, or a call in one, lacks strictfp.",
            "add the strictfp attribute to the definition and to every call in it",
            "error",
        ),
        Rule(
            "rounding-mismatch",
            "strict",
            "A static rounding argument contradicts the mode that was just set.",
            "use round.dynamic (in C, `#pragma STDC FENV_ACCESS ON` or -frounding-math), or name the mode that is set",
            "error",
        ),
        Rule(
            "missing-fenv-access",
            "strict",
            "The floating-point environment is used by code compiled for the default one.",
            "put `#pragma STDC FENV_ACCESS ON` before the function, or compile with -ffp-model=strict; "
            "in IR, use strictfp and constrained operations",
        ),
        Rule(
            "class-by-compare",
            "strict",
            "Strict code classifies a value by a comparison, which can raise invalid.",
            "use __builtin_isnan, __builtin_isinf or __builtin_isfpclass (in IR, llvm.is.fpclass), which raise nothing",
        ),
        Rule(
            "erased-nan-test",
            "fast-math",
            "A test for NaN looks at a value that is promised not to be one.",
            "compile the file with -fno-finite-math-only after -ffast-math; in IR, drop nnan and nofpclass(nan)",
        ),
        Rule(
            "erased-inf-test",
            "fast-math",
            "A test for infinity, or for a finite value, looks at a value that is promised to be finite.",
            "compile the file with -fno-finite-math-only after -ffast-math; in IR, drop ninf, nnan and nofpclass",
        ),
        Rule(
            "nonfinite-constant",
            "fast-math",
            "A NaN or infinity constant is used where such values are promised not to occur.",
            "use a finite value such as DBL_MAX, or a separate status, or compile the file with -fno-finite-math-only",
        ),
        Rule("compensated-sum", "fast-math", "A rounding error is computed by algebra that gives zero.", _KEEP_ORDER),
        Rule("add-then-subtract", "fast-math", "A value is added and subtracted again, to round.", _KEEP_ORDER),
        Rule(
            "signed-zero",
            "fast-math",
            "The result depends on the sign of a zero, which is declared insignificant.",
            "compile the file with -fsigned-zeros after -ffast-math; in IR, drop nsz",
        ),
        Rule(
            "complex-division",
            "fast-math",
            "A complex division uses the textbook formula, which overflows early.",
            "put `#pragma STDC CX_LIMITED_RANGE OFF` before the function, or compile with -fcomplex-arithmetic=full",
        ),
        Rule(
            "nan-bits",
            "nan",
            "Code reads the sign, quiet bit or payload of a NaN that arithmetic made.",
            "test with isnan and use a NaN constant of your own, or read the bits before any arithmetic",
        ),
        Rule(
            "possible-nan-bits",
            "nan",
            "Code reads the bits of a result that may be a NaN.",
            "rule out NaN with isnan first, or replace it by a NaN constant of your own",
            by_default=False,
        ),
    )
}


def _named(names: Iterable[str]) -> set[str]:
    found = set()
    for name in [names] if isinstance(names, str) else names:
        rules = {rule.name for rule in RULES.values() if name in (rule.name, rule.group, "all")}
        if not rules:
            groups = dict.fromkeys(rule.group for rule in RULES.values())
            raise InputError(f"there is no rule {name!r}; choose from {', '.join([*RULES, *groups, 'all'])}")
        found |= rules
    return found


def chosen_rules(only: Iterable[str], enable: Iterable[str], disable: Iterable[str]) -> frozenset[str]:
    """Each argument names rules, groups or `all`."""
    start = _named(only) or {rule.name for rule in RULES.values() if rule.by_default}
    return frozenset((start | _named(enable)) - _named(disable))
