"""Each kind of step, with the flags that license it and with near misses."""

import pytest
from case import check
from reals.prefix import module, table

ALLOWED = table("""
contract | + * x y z | fma x y z
contract | fma x y z | + * x y z
contract | - z * x y | fma neg x y z
contract | + * x y z | fmuladd x y z
contract | + * x y * z w | fma x y * z w
contract | *{} w + * x y z | *{} w fma x y z
contract | + * +{} x w y z | fma +{} x w y z
contract | + fabs * x y z | fma fabs x fabs y z
afn | / sin -{} x 7 cos -{} x 7 | tan -{} x 7
afn | pow x float n | powi x n
reassoc | sqrt + x x | * sqrt x 1.41421356237
reassoc | log exp2 x | * x 0.69314718056
arcp | * x / y z | / x / z y
arcp | / x y | * x / 1 y
arcp | * x / 1 y | / x y
arcp | / x / y z | * x / z y
arcp | / x 3 | * x 0.33333333333
arcp contract | + / x y z | fma x / 1 y z
reassoc | + + x y z | + x + y z
reassoc | - + x y y | x
reassoc | * * x 3 5 | * x 15
reassoc | * * x 1.2 2.3 | * x 2.76
reassoc | + + + x 0.1 0.7 -0.3 | + x 0.49999997
reassoc | + * x z * y z | * + x y z
reassoc | / * x y y | x
reassoc | + / x z / y z | / + x y z
reassoc | * / x y z | / * x z y
reassoc | - x * x 0.25 | * x 0.75
reassoc | * / x 2000 1.1754943508222875e-38 | * x 5.877471754e-42
reassoc | / * +{} x y z +{} x y | z
reassoc | + + fence + x y z w | + fence + x y + z w
reassoc | + + floor x y z | + floor x + y z
reassoc | floor{} + + x y z | floor{} + x + y z
reassoc | +{} w neg{} * * x 3 5 | -{} w * x 15
reassoc | select less + + x y z w x y | select less + x + y z w x y
reassoc | * select c + x 1 y 3 | select c + * x 3 3 * y 3
reassoc | + + minimum x y z maximum x y | + + x z y
reassoc | * * fabs x y fabs x | * * x x y
reassoc nnan nsz | * * select less x y x y z w | * minnum x y * z w
reassoc nnan ninf | * + x y z | + * x z * y z
reassoc arcp | / x / y z | / * x z y
reassoc contract | + + * x y z w | + fma x y w z
reassoc | +{reassoc,nnan} +{reassoc,nnan} x y z | + x + y z
reassoc | * exp x exp y | exp + x y
afn | * exp x exp y | exp + x y
fast | * @exp x @exp y | @exp + x y
fast | / x exp2 y | * x exp2 neg y
fast | log exp x | x
fast | exp2 log2 x | x
fast | log10 exp x | * x 0.4342944819
fast | + log x log y | log * x y
fast | * sqrt x sqrt y | sqrt * x y
fast | sqrt * * x x fabs y | * fabs x sqrt fabs y
fast | / x sqrt x | sqrt x
fast | sqrt exp x | exp * x 0.5
fast | * sqrt + x y sqrt + x y | + x y
fast | * pow x y x | pow x + y 1
fast | * pow x y pow x z | pow x + y z
fast | * pow x z pow y z | pow * x y z
fast | / z pow x y | * z pow x neg y
fast | pow exp x y | exp * x y
fast | pow 7 x | exp2 * x 2.807354922
fast | pow x 0.33333333333 | cbrt x
fast | pow x 3.5 | * powi x int 3 sqrt x
fast | pow x float n | powi x n
fast | pow 2 float n | ldexp 1 n
fast | log pow exp x y | * y x
fast | * powi x n x | powi x add.nsw n int 1 | n is small
fast | * powi x int 5 powi x int -2 | powi x int 3
fast | * * * x x x x | powi x int 4
reassoc | ldexp ldexp x n int 3 | ldexp x add n int 3 | n is small
fast | / sin x cos x | tan x
fast | / cos x sin x | / 1 tan x
fast | + * sin x sin x * cos x cos x | 1
fast | * 2 * sin x cos x | sin + x x
fast | tan atan x | x
fast | sin asin x | x
fast | / sinh x cosh x | tanh x
fast | sinh asinh x | x
fast | asinh sinh x | x
fast | atanh tanh x | x
fast | - @exp x 1 | expm1 x
fast | @log + 1 x | log1p x
fast | hypot x y | sqrt + * x x * y y
fast | * * cbrt x cbrt x cbrt x | x
| powi x int 5 | * * * * x x x x x
| powi x int -4 | / 1 * * x x * x x
| powi x int -3 | / / / 1 x x x
contract | + * x y 1 | fma x y 1
contract | + * x y 0 | fma x y 0
contract nsz | - z * x y | neg fma x y neg z
contract nsz nnan | + * x y + z * w 0 | fma x y z
arcp | * x / z y | / x / y z
fast | + / x y / z w | / + * x w * z y * y w
fast | / pow x y x | pow x - y 1
fast | tan x | / sin x cos x
fast | / 1 + 1 exp neg x | / exp x + 1 exp x
fast | * * sqrt x sqrt y * sqrt z sqrt w | sqrt * * x y * z w
reassoc | + + minnum{reassoc,nnan} x y z maxnum{reassoc,nnan} x y | + + x z y
reassoc | maxnum + + x y z w | maxnum + x + y z w
reassoc | * * x 3 5 | / x 0.0666666666667
afn nsz | log exp x | x
afn | exp2 log2 x | x
""")

INCORRECT = table("""
reassoc | + * x y z | fma x y z | needs `contract`
contract | + *{} x y z | fma x y z | `%t0` lacks (--rewrite-flags outermost would license that step)
contract | +{} * x y z | fma x y z | `%t1` lacks
contract | + + * x y z w | + fma x y w z | needs `reassoc`
contract | + * x y z | fma x z y | not equal over the reals
reassoc | + + * x y z w | + fma x y w z | needs `contract`
reassoc | / x y | * x / 1 y | needs `arcp`
reassoc | / x 3 | * x 0.33333333333 | needs `arcp`
reassoc | / x / y z | / * x z y | needs `arcp`
arcp | / x y | * y / 1 x | leading bit
arcp | * / x y z | / * x z y | needs `reassoc`
afn | + + x y z | + x + y z | needs `reassoc`
fast | - - x y z | - x - y z | not equal over the reals
fast | * * x 3 5 | * x 15.000001 | not equal over the reals
fast | * * x 1.2 2.3 | * x 2.7601 | not equal over the reals
fast | + fence + x y z | + x + y z | across the fence `%t1`
fast | - fence + x y y | x | across the fence
reassoc | * x 0 | 0 | the value flags must justify it
reassoc | / x x | 1 | the value flags must justify it
reassoc | + + x y 0 | + x y | the value flags must justify it
reassoc | + y * x 0 | y | the value flags must justify it
reassoc | neg - x y | - y x | the value flags must justify it
reassoc | + + x y z | +{reassoc,ninf} x + y z | may not add `ninf`
reassoc | + +{reassoc,nnan} x y z | +{nnan} x +{nnan} y z | a value flag that this input breaks
reassoc | *{} w + + x y z | *{nnan} w + x + y z | no rewrite flag licenses that
reassoc | select less + + x y z w x y | select less + x - y z w x y | not equal over the reals
reassoc | select less + +{} x y z w x y | select less + x + y z w x y | `%t0` lacks
reassoc | floor{} + + x y z | ceil{} + x + y z | not equal over the reals
contract | * exp x exp y | exp + x y | needs `reassoc` or `afn`
reassoc | * exp{} x exp y | exp + x y | `%t0` lacks
fast | * exp x exp y | exp * x y | leading bit
fast | sqrt * x x | x | not equal over the reals
fast | sqrt * x y | * sqrt x sqrt y | not equal over the reals
fast | pow pow x y z | pow x * y z | not equal over the reals
fast | cbrt x | pow x 0.33333333333 | not equal over the reals
fast | atan tan x | x | not equal over the reals
fast | acosh cosh x | x | not equal over the reals
| powi x int 5 | * * x x * x x | not equal over the reals
| * * x x x | powi x int 4 | not equal over the reals
reassoc | + * x y * x z | * * x y + 1 / z y | only the source is a real number
reassoc | - * x x * y y | / * - * x x * y y + x y + x y | only the source is a real number
reassoc | + + x y z | - + + x w + y z w | only the source is a real number
reassoc | + + select c x y z w | + + * select c 1 0 x * select c 0 1 y + z w | only the source is a real number
reassoc | + + minnum x y z maxnum x y | + + x z y | only the source is a real number
reassoc | pow fabs x + y z | * pow fabs x y pow fabs x z | only the source is a real number
reassoc | hypot x y | * fabs x sqrt + 1 * / y x / y x | only the source is a real number
fast | sqrt x | / x sqrt x | only the source is a real number
arcp | / x y | * * x / 1 y / z z | no rewrite flag licenses that
| powi x int 2 | / * * x x x x | not equal over the reals
| powi x int -2 | / x * * x x x | needs `reassoc`
contract | neg + * x y z | fma neg x y neg z | the value flags must justify it
contract | + * x y * w 0 | * x y | the value flags must justify it
contract | + * x y z | fma{contract,nsz} x y z | frees the sign of a zero
arcp | / x y | + * x / 1 y 0 | no rewrite flag licenses that
afn | log exp x | x | frees the sign of a zero
afn | pow - x 7 3 | * neg - 7 x * - 7 x - 7 x | frees the sign of a zero
afn | sqrt - x x | 0 | the result is
reassoc | exp - x x | 1 | the result is
reassoc | pow x / y y | x | the result is
arcp | * x y | / x / 1 y | new divisor
arcp contract | + * x y z | + / x / 1 y z | new divisor
reassoc | + + / x 3 y 5 | + * x 0.333333333333 + y 5 | needs `arcp`
reassoc | + + * x y z fma x w z | + fma x y + z z * x w | needs `contract`
afn | - log exp + x y y | x | needs `reassoc`
afn | * exp x exp y | exp - + + x 1000 y 1000 | needs `reassoc`
reassoc | * * x 3 5 | log exp * x 15.000002 | not equal over the reals
reassoc | * * x 3 5 | select less x 1000000 * x 15 * x 15.5 | not equal over the reals
reassoc | * exp x exp y | @exp + x y | no rewrite flag licenses that
nnan ninf nsz | pow x 3.5 | * powi x int 3 sqrt x | no rewrite flag licenses that
""")

# What opt 22 does, and no flag licenses.
LLVM_FAULTS = table("""
reassoc | * *{} x 3 5 | * x 15 | outermost would license that step
contract | * tan x cos x | sin x | needs `reassoc` or `afn`
fast | log pow x y | * y log x | is poison in the target
fast | log powi x n | * float n log x | is poison in the target
reassoc | * powi x n powi x m | powi x add n m | not equal over the reals
reassoc | ldexp ldexp x n m | ldexp x add n m | not equal over the reals
fast | sqrt * * x x y | * fabs x sqrt y | only the source is a real number
reassoc ninf | * x *{reassoc} y x | * * x x y | a value flag that this input breaks
""")


@pytest.mark.parametrize("case", ALLOWED, ids=" | ".join)
def test_licensed_steps_are_allowed(case):
    flags, source, target, *restricted = case
    text = module(source, target, flags)
    if restricted:
        text = text.replace(", i32 %n, i32 %m", ", i32 range(i32 -9, 9) %n, i32 %m")
    result = check(text)
    assert result.verdict == "allowed", result.reason


@pytest.mark.parametrize("case", INCORRECT + LLVM_FAULTS, ids=" | ".join)
def test_other_steps_are_refuted_with_the_reason(case):
    flags, source, target, reason = case
    result = check(module(source, target, flags, "float" if "n" not in source.split() else "double"))
    assert result.verdict == "incorrect", result.reason
    assert reason in result.reason
    shown = result.counterexample
    assert "errno" in result.reason or shown.source.result.lanes != shown.target.result.lanes


@pytest.mark.parametrize(
    ("source", "target"),
    [("/ x 4", "* x 0.25"), ("* x 0", "0"), ("/ x x", "1"), ("fmuladd x y z", "fma x y z"), ("+ + x x x", "* x 3")],
)
def test_a_bit_exact_pair_is_correct(source, target):
    assert check(module(source, target, "fast", "half")).verdict == "correct"


@pytest.mark.parametrize(
    ("source", "target", "exact", "off"),
    [
        ("* exp2 x exp2 y", "* exp2 + x y {}", "1", "1.0000001"),
        ("* * sqrt x sqrt x 3", "* x {}", "3", "3.0000005"),
        ("* * pow x 3 pow x 2 3", "* pow x 5 {}", "3", "3.0000005"),
        ("+ + sin x y 1", "+ sin x + y {}", "1", "1.0000002"),
        ("+ + + x 0.1 * y 0.3 * z 0.7", "+ + x {} + * y 0.3 * z 0.7", "0.1", "0.10000003"),
    ],
)
def test_a_constant_that_is_not_folded_has_no_tolerance(source, target, exact, off):
    assert check(module(source, target.format(exact), "reassoc")).verdict == "allowed"
    assert not check(module(source, target.format(off), "reassoc")).verdict.is_right


def test_outermost_looks_at_the_last_operation_only():
    assert check(module("* *{} x 3 5", "* x 15", "reassoc"), rewrite_flags="outermost").verdict == "allowed"
    assert check(module("*{} * x 3 5", "* x 15", "reassoc"), rewrite_flags="outermost").verdict == "incorrect"
    assert check(module("* fence * x 3 5", "* x 15", "reassoc"), rewrite_flags="outermost").verdict == "incorrect"


@pytest.mark.parametrize(("flag", "verdict"), [("afn", "allowed"), ("reassoc", "incorrect")])
def test_algebraic_afn_alone_licenses_identities(flag, verdict):
    assert check(module("/ sin x cos x", "tan x", flag), afn="algebraic").verdict == verdict


def test_a_failed_proof_is_no_refutation():
    result = check(module("* 2 * sin * x 0.5 cos * x 0.5", "sin x", "fast"))
    assert result.verdict == "unknown"
    assert "the algebra did not show" in result.reason


@pytest.mark.parametrize("rule", ["freeze", "strip"])
def test_a_gained_flag_is_never_allowed_under_a_rival_rule(rule):
    assert check(module("+ + x y z", "+ x + y z", "fast"), value_flags=rule).verdict == "allowed"
    assert check(module("+ + x y z", "+{nnan} x + y z", "reassoc"), value_flags=rule).verdict != "allowed"


def test_pow_does_not_become_powi_without_a_flag():
    assert check(module("pow x float n", "powi x n", "", "double")).verdict in ("unknown", "incorrect")
