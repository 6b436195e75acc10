"""Loops that floats steer, and floats that LLVM moves across branches and loops. No wrong twin is proved."""

import pytest
from case import twins
from kernel.simulation.test_checks import MODULE, SIGNATURE, attempts, loop, proof_of

from llfp.check.result import Verdict

EXTRA = "declare float @draw()\ndeclare float @expf(float)\ndeclare float @logf(float)\n"
DRAW, SHOW = "%v = call noundef float @draw()", "call void @show(float %w)"


def pairs(name, source, signature=SIGNATURE, **targets):
    return twins(name, signature, source, EXTRA + MODULE, **targets)


def shown(*code):
    return loop(";".join((DRAW, *code, SHOW)))


def arms(first, second, test="%t = fcmp olt float %v, %x"):
    """`%w` is the `%r` of the first or the `%s` of the second."""
    return (
        f"{test}; br i1 %t, label %one, label %two; one: {first}; br label %join; two: {second}; br label %join;"
        "join: %w = phi float [%r, %one], [%s, %two]"
    )


def sunk(operation, a="%x", b="%y"):
    return shown(f"%t = fcmp olt float %v, %x; %u = select i1 %t, float {a}, float {b}; %w = {operation}")


def ticks(*tests):
    """If all hold."""
    steps = (f"%t{n} = {test}; br i1 %t{n}, label %s{n}, label %latch; s{n}:" for n, test in enumerate(tests))
    return loop(";".join((DRAW, "%g = call float @llvm.fabs.f32(float %v)", *steps, "call void @tick()")))


def converted(code, mask=255):
    return loop(f"%k = and i64 %i, {mask}; %f = sitofp i64 %k to float; {code}; {SHOW}")


def doubled(plus=2, mask=255):
    return converted(f"%d = shl i64 %k, 1; %o = add i64 %d, {plus}; %w = sitofp i64 %o to float", mask)


def two_sums(names="%s, %t", copy=""):
    """Both start alike, and `%u` may be the first once more."""
    first, second = names.split(", ")
    phis = "; ".join(f"%{e} = phi float [1.0, %entry], [{v}, %latch]" for e, v in (("s", "%s2"), ("t", "%t2")))
    phis += f"; %u = phi float [{copy}, %latch]" * bool(copy)
    read = "%u" if copy else first
    body = f"%v = load float, ptr %a; {first}2 = fadd float {first}, %v; {second}2 = fmul float {second}, {read}"
    return loop(body, phis=phis, after=f"ret float {second}2")


def halving(shift="lshr i64 %k, 1", is_rotated=False):
    test = "%c{0} = icmp ugt i64 {1}, 9; br i1 %c{0}, label %b, label %e"
    body = f"%z = fmul float %w, %x; store float %z, ptr %p; %h = {shift}"
    phis = "%k = phi i64 [%n, %entry], [%h, %b]; %w = phi float [%y, %entry], [%z, %b]"
    if is_rotated:
        return f"entry: {test.format(0, '%n')}; b: {phis}; {body}; {test.format(1, '%h')}; e: ret float %x"
    return f"entry: br label %l; l: {phis}; {test.format(0, '%k')}; b: {body}; br label %l; e: ret float %x"


def rejection(is_nested, again="l"):
    """Draws until a number is not zero, and then until `@ask` says so."""
    start = "entry: br label %o; o: br label %l" if is_nested else "entry: br label %l"
    return (
        f"{start}; l: {DRAW}; %z = fcmp oeq float %v, 0.0; br i1 %z, label %l, label %b;"
        f"b: %t = call i1 @ask(); br i1 %t, label %{'o' if is_nested else again}, label %e; e: ret float %v"
    )


def by_class(mask):
    return ticks(f"call i1 @llvm.is.fpclass.f32(float %v, i32 {mask})")


def unless_tiny(flags, arm="0x7FF8000000000000"):
    return shown(
        f"%t = fcmp olt float %v, %x; %u = select i1 %t, float {arm}, float %v; %w = fdiv {flags} float %y, %u"
    )


def logarithm(name, product="%v"):
    return loop(
        f"{DRAW}; %u = fmul float %v, {product}; %t = fcmp oeq float %u, 0.0; br i1 %t, label %latch, label %s;"
        f"s: %w = call float @{name}(float %u); {SHOW}"
    )


def alternating(change):
    body = "%v = load float, ptr %a; %w = fmul float %v, %s; store float %w, ptr %a"
    return loop(f"{body}; %t = {change}", phis="%s = phi float [2.0, %entry], [%t, %latch]")


def in_pairs(second):
    lanes = (
        f"%f{n} = getelementptr inbounds float, ptr %a, i64 {n}; %v{n} = load float, ptr %f{n};"
        f"%w{n} = fmul float %v{n}, {factor}; store float %w{n}, ptr %f{n}"
        for n, factor in enumerate((2.0, second))
    )
    return loop(";".join(lanes), step=2)


def recurrence(negated=""):
    """The target keeps the value before last with the other sign too, starting as given."""
    phis = "%s = phi float [1.0, %entry], [%w, %latch]; %t = phi float [2.0, %entry], [%s, %latch]"
    phis += f"; %u = phi float [{negated}, %latch]" * bool(negated)
    body = (
        "%g = fneg nsz float %s; %f = fneg float %s; %w = fadd nsz float %s, %u"
        if negated
        else "%w = fsub nsz float %s, %t"
    )
    return loop(f"{body}; call void @show(float %t)", phis=phis)


def only_negated(first="-2.0", later="%s"):
    phis = f"%s = phi float [1.0, %entry], [%w, %latch]; %t.neg = phi float [{first}, %entry], [%g, %latch]"
    return loop(f"%g = fneg float {later}; %w = fadd float %s, %t.neg; {SHOW}", phis=phis)


SUBTRACTED = loop(
    f"%w = fsub float %s, %t; {SHOW}",
    phis="%s = phi float [1.0, %entry], [%w, %latch]; %t = phi float [2.0, %entry], [%s, %latch]",
)


def cases(is_short, last="oge"):
    """Calls `@tick` unless `%x` is below and `%y` is above one of ten numbers, which may take two branches each."""
    steps = []
    for n in range(10):
        first = f"%u{n} = fcmp olt float %x, {n}.0; %v{n} = fcmp {last if n == 9 else 'oge'} float %y, -{n}.0"
        both = (
            f"br i1 %u{n}, label %h{n}, label %s{n}; h{n}: br i1 %v{n}"
            if is_short
            else f"%t{n} = and i1 %u{n}, %v{n}; br i1 %t{n}"
        )
        steps.append(f"{first}; {both}, label %out, label %s{n}; s{n}:")
    return loop(after=f"{';'.join(steps)}; call void @tick(); br label %out; out: ret float %x")


EXP, MULADD = "call float @expf(float {})", "call float @llvm.fmuladd.f32(float {}, float {}, float {})"
BOTH_EXP = arms(f"%r = {EXP.format('%x')}", f"%s = {EXP.format('%y')}")
TWICE_PLUS_2 = "%o = fadd float %f, 1.0; %w = fmul float %o, 2.0"
SQUARE, SIGN = "%z = fmul float %x, %x", "%z = fsub nsz float %y, %y"
BOUNDED = "%t = fcmp ogt float %v, {}; %u = select i1 %t, float %v, float 2.0; %w = call float @{}(float %u)"
PARTS = (
    "br label %in; in: %k = phi i64 [0, %l], [%k2, %in]; %f = getelementptr inbounds float, ptr %q, i64 %k;"
    "store float %x, ptr %f; %k2 = add i64 %k, 1; %d = icmp ult i64 %k2, 2; br i1 %d, label %in, label %out;"
    "out: store float %y, ptr %a"
)
FLAT = "store float %x, ptr %q; %f = getelementptr float, ptr %q, i64 1; store float {}, ptr %f; store float %y, ptr %a"
CASES = [
    *pairs("sunk", shown(arms("%r = fdiv float %v, %x", "%s = fdiv float %v, %y")),
           correct=sunk("fdiv float %v, %u"),
           incorrect=[sunk("fdiv float %v, %u", "%y", "%x"), sunk("fdiv nnan float %v, %u"), sunk("fdiv float %u, %v"),
                      sunk("fdiv float %v, %u").replace("select", "select nsz")]),
    *pairs("sunk call", shown(BOTH_EXP), correct=sunk(EXP.format("%u")),
           incorrect=[sunk(EXP.format("%u"), "%y", "%x"), sunk("call float @llvm.exp.f32(float %u)")]),
    *pairs("hoisted", sunk(MULADD.format("%u", "%v", "%v")),
           correct=shown(arms(f"%r = {MULADD.format('%x', '%v', '%v')}", f"%s = {MULADD.format('%v', '%y', '%v')}")),
           incorrect=shown(arms(f"%r = {MULADD.format('%x', '%v', '%v')}", f"%s = {MULADD.format('%v', '%v', '%y')}"))),
    *pairs("minus", shown("%w = fsub float %v, 0.0"), correct=shown("%w = fadd float %v, -0.0"),
           incorrect=shown("%w = fadd float %v, 0.0")),
    *pairs("quarter", shown("%w = fdiv float %v, -4.0"), correct=shown("%w = fmul float %v, -0.25"),
           incorrect=shown("%w = fmul float %v, 0.25")),
    *pairs("third", shown("%w = fdiv float %v, 3.0"), incorrect=shown("%w = fmul float %v, 0x3FD5555560000000")),
    *pairs("product", shown(f"%w = {MULADD.format(0.5, 3.0, '%v')}"), correct=shown("%w = fadd float %v, 1.5"),
           incorrect=shown("%w = fadd float %v, 3.0")),
    *pairs("exact", converted(TWICE_PLUS_2), correct=doubled(), incorrect=doubled(1)),
    *pairs("inexact", converted(TWICE_PLUS_2, 2**30 - 1).replace("and i64 %i", "and i64 %n"),
           incorrect=doubled(mask=2**30 - 1).replace("and i64 %i", "and i64 %n")),
    *pairs("negative zero", converted("%w = fmul float %f, -2.0"),
           incorrect=converted("%o = mul i64 %k, -2; %w = sitofp i64 %o to float")),
    *pairs("magnitude", ticks("fcmp oge float %v, -1.0", "fcmp ole float %v, 1.0"),
           correct=ticks("fcmp ole float %g, 1.0"),
           incorrect=[ticks("fcmp olt float %g, 1.0"), ticks("fcmp ule float %g, 1.0")]),
    *pairs("implied", ticks("fcmp ogt float %v, 1.0", "fcmp one float %v, -0.0"),
           correct=ticks("fcmp ogt float %v, 1.0")),
    *pairs("zeros", ticks("fcmp oge float %v, 0.0", "fcmp ogt float %v, -0.0"),
           incorrect=ticks("fcmp oge float %v, 0.0")),
    *pairs("no errno", shown(BOUNDED.format(2.0, "logf")), correct=shown(BOUNDED.format(2.0, "llvm.log.f32"))),
    *pairs("errno", shown(BOUNDED.format(-2.0, "logf")), incorrect=shown(BOUNDED.format(-2.0, "llvm.log.f32"))),
    *pairs("known sign", loop(f"{DRAW}; %t = fcmp ogt float %v, 0.0; br i1 %t, label %s, label %latch; s:"
                              f"%w = call float @llvm.fabs.f32(float %v); {SHOW}"),
           **{verdict: loop(f"{DRAW}; %t = fcmp {test} float %v, 0.0; br i1 %t, label %s, label %latch; s:"
                            "call void @show(float %v)")
              for verdict, test in (("correct", "ogt"), ("incorrect", "oge"))}),
    *pairs("after the loop", loop(before=SQUARE, after="ret float %z"),
           correct=loop(after=f"{SQUARE}; ret float %z"), incorrect=loop(after="ret float %x")),
    *pairs("chosen before", loop(before=f"{SIGN}; store float %z, ptr %q", after="ret float %z"),
           incorrect=loop(before="%o = fsub float %y, %y; store float %o, ptr %q", after=f"{SIGN}; ret float %z")),
    *pairs("variables", two_sums(), correct=[two_sums("%t, %s"), two_sums(copy="1.0, %entry], [%s2")],
           incorrect=[two_sums(copy="1.0, %entry], [%t2"), two_sums(copy="0x3FF0000020000000, %entry], [%s2")]),
    *pairs("nest", rejection(True), correct=rejection(False), incorrect=rejection(False, "b")),
    *pairs("is a NaN", by_class(3), correct=ticks("fcmp uno float %v, 0.0"), incorrect=ticks("fcmp ueq float %v, 0.0")),
    *pairs("is quiet", by_class(2), incorrect=ticks("fcmp uno float %v, 0.0")),
    *pairs("is +0", by_class(64), incorrect=ticks("fcmp oeq float %v, 0.0")),
    *pairs("flagged magnitude", ticks("fcmp nnan oge float %v, -1.0", "fcmp nnan ole float %v, 1.0"),
           correct=ticks("fcmp nnan ole float %g, 1.0"), incorrect=ticks("fcmp nnan ninf ole float %g, 1.0")),
    *pairs("arm of poison", unless_tiny("nnan"), correct=shown("%w = fdiv nnan float %y, %v")),
    *pairs("arm of a NaN", unless_tiny("ninf"), incorrect=shown("%w = fdiv ninf float %y, %v")),
    *pairs("arm of a number", unless_tiny("nnan", "1.0"), incorrect=shown("%w = fdiv nnan float %y, %v")),
    *pairs("square", logarithm("logf"), correct=logarithm("llvm.log.f32")),
    *pairs("no square", logarithm("logf", "%x"), incorrect=logarithm("llvm.log.f32", "%x")),
    *pairs("alternating", alternating("fneg float %s"), correct=in_pairs(-2.0), incorrect=in_pairs(2.0)),
    *pairs("growing", alternating("fmul float %s, 2.0"), incorrect=in_pairs(4.0)),
    *pairs("found to be a number", ticks("fcmp nnan olt float %v, 1.0", "fcmp olt float %g, 2.0"),
           correct=ticks("fcmp nnan olt float %v, 1.0", "fcmp nnan olt float %g, 2.0"),
           incorrect=ticks("fcmp nnan olt float %v, 1.0", "fcmp ninf olt float %g, 2.0")),
    *pairs("both signs", recurrence(), correct=recurrence("-2.0, %entry], [%f"),
           incorrect=[recurrence("2.0, %entry], [%f"), recurrence("-2.0, %entry], [%s"),
                      recurrence("-2.0, %entry], [%g").replace("fneg nsz", "fneg nnan")]),
    *pairs("other sign", SUBTRACTED, correct=only_negated(), incorrect=[only_negated("2.0"), only_negated(later="%x")]),
    *pairs("many tests", cases(True), correct=cases(False), incorrect=cases(False, "ogt")),
    *pairs("spare lane", shown("%u = fadd float %v, %x; %w = fmul float %u, %y"),
           correct=shown("%u = fadd float %v, %x; %s = fadd float %u, -0.0; %w = fmul float %u, %y"),
           incorrect=shown("%u = fadd float %v, %x; %s = fadd float %u, 0.0; %w = fmul float %s, %y")),
    *pairs("halving", halving(), correct=halving(is_rotated=True), incorrect=halving("lshr i64 %k, 2", True)),
    *pairs("parts", loop(PARTS), correct=loop(FLAT.format("%x")), incorrect=loop(FLAT.format("%y"))),
]  # fmt: skip
WRONG = [each for each in CASES if Verdict.INCORRECT in each.expected]


@pytest.mark.parametrize("case", CASES, ids=lambda each: each.name)
def test_only_a_right_twin_is_proved(case):
    assert bool(proof_of(case)) == (case not in WRONG)


@pytest.mark.parametrize("case", WRONG, ids=lambda each: each.name)
def test_a_lying_planner_proves_no_wrong_pair(case):
    assert not any(attempts(case, [WRONG.index(case)]))
