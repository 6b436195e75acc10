"""Each check of the simulation stops a wrong target, and lets its right twin through, whatever the planner says."""

from itertools import pairwise
from pathlib import Path
from random import Random

import pytest
from case import load_all, twins

from llfp.check.exactness import find
from llfp.check.result import Verdict
from llfp.errors import UnsupportedError
from llfp.kernel.proof import Proof, simulation
from llfp.kernel.sides import Goal
from llfp.kernel.simulation.copies import Copy
from llfp.kernel.simulation.foresight import Count
from llfp.kernel.simulation.lanes import Bit, Expression
from llfp.kernel.simulation.plans import Cell, Recipe
from llfp.kernel.simulation.progressions import Step
from llfp.kernel.simulation.state import Pair
from llfp.solver.ladder import Ladder
from llfp.solver.polynomials import ZERO, at_least, flag, is_zero, number
from llfp.tactics.alignment import Alignment
from llfp.terms.term import FALSE, TRUE, forget

MODULE = """
declare void @tick()
declare i1 @ask()
declare void @show(float)
declare void @both({i32, i32})
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
!2 = distinct !{!2, !"domain"}
!3 = distinct !{!3, !2}
!4 = !{!3}
!5 = !{!"root"}
!6 = !{!"float", !5, i64 0}
!7 = !{!6, !6, i64 0}
"""
SIGNATURE = "float (ptr noundef %p, ptr noundef %q, float noundef %x, float noundef %y, i64 noundef %n)"
DISJOINT = SIGNATURE.replace("noundef %p", "noundef noalias %p")
V2, COUNT = "<2 x float>", "%h = and i64 %n, 4094; %m = add i64 %h, 2"


def proof_of(case, planner=Alignment, seconds=60):
    """What the rule gives by itself, or None."""
    forget()
    ladder = Ladder.within(seconds)

    def prove(lemma):
        found = find(lemma, Ladder.within(1), False).outcome()
        return found if isinstance(found, Proof) else None

    try:
        found = simulation(Goal(*case.functions(), case.options), planner, prove, ladder)
    except UnsupportedError:
        return None
    return found if isinstance(found, Proof) and found.is_closed else None


def loop(body="", step=1, before="", phis="", after="ret float %x", first="0", bound="%m", mark=""):
    """Over the elements `%a` of `%p` and `%b` of `%q`. The count `%m` is even, and not zero."""
    parts = (
        f"entry: {COUNT}", before, "br label %l",
        f"l: %i = phi i64 [{first}, %entry], [%j, %latch]", phis,
        "%a = getelementptr inbounds float, ptr %p, i64 %i; %b = getelementptr inbounds float, ptr %q, i64 %i", body,
        f"br label %latch; latch: %j = add i64 %i, {step}; %c = icmp ult i64 %j, {bound}",
        f"br i1 %c, label %l, label %e{mark}; e:", after,
    )  # fmt: skip
    return ";".join(filter(None, parts))


def pairs(name, source, signature=SIGNATURE, **targets):
    return twins(name, signature, source, MODULE, **targets)


def mapped(operation="fadd", type_="float", align=4):
    return (
        f"%v = load {type_}, ptr %b, align {align}; %w = {operation} {type_} %v, %v; store {type_} %w, ptr %a, align 4"
    )


def wide(operation="fadd", **options):
    return loop(mapped(operation, V2), 2, **options)


def after_loop(code):
    return loop(after=code)


def summed(flags, after="ret float %t", start="%x"):
    body = f"%v = load float, ptr %b; %t = fadd {flags} float %s, %v"
    return loop(body, phis=f"%s = phi float [{start}, %entry], [%t, %latch]", after=after)


def summed_in_lanes(flags, second="-0.0", last=None):
    total = f"%r = call {last or flags} float @llvm.vector.reduce.fadd.v2f32(float -0.0, {V2} %t)"
    return loop(
        f"%v = load {V2}, ptr %b, align 4; %t = fadd {flags} {V2} %s, %v", 2,
        before=f"%u = insertelement {V2} <float poison, float {second}>, float %x, i32 0",
        phis=f"%s = phi {V2} [%u, %entry], [%t, %latch]", after=total,
    )  # fmt: skip


def summed_by_two(first, second, last):
    return loop(
        f"%v = load float, ptr %b; {NEXT}; %t = fadd reassoc nsz float %s, %v; %w = fadd reassoc nsz float %u, %z", 2,
        phis=f"%s = phi float [{first}, %entry], [%t, %latch]; %u = phi float [{second}, %entry], [%w, %latch]",
        after=f"%r = fadd {last} float %t, %w",
    )  # fmt: skip


def from_a_sum(flags):
    return summed("reassoc nsz", start="%o").replace("br label %l;", f"%o = fadd {flags} float %x, %y; br label %l;")


def chained(name, order):
    """A sum of `%x` and multiples of `%y` that is too long for one lemma, taken in this order."""
    terms = (f"%{name}{each} = fadd reassoc float %{name}{last}, %y{each}" for last, each in pairwise(f"0{order}"))
    return ";".join(terms).replace(f"%{name}0", "%x") + f"; %{name} = fneg float %{name}{order[-1]}"


def greatest(test, choice):
    body = f"%v = load float, ptr %b; %k = fcmp {test} ogt float %v, %s; %t = select {choice} i1 %k, float %v, float %s"
    return loop(body, phis="%s = phi float [0.0, %entry], [%t, %latch]", after="ret float %t")


def greatest_in_lanes(test, choice, last="nnan nsz"):
    return loop(
        f"%v = load {V2}, ptr %b, align 4; %k = fcmp {test} ogt {V2} %v, %s;"
        f"%t = select {choice} <2 x i1> %k, {V2} %v, {V2} %s", 2,
        phis=f"%s = phi {V2} [zeroinitializer, %entry], [%t, %latch]",
        after=f"%r = call {last} float @llvm.vector.reduce.fmax.v2f32({V2} %t)",
    )  # fmt: skip


def late(right, wrong, type_="float"):
    """`%z` is the one but for a single iteration, which no short run reaches."""
    return f"%late = icmp eq i64 %i, 1000; %z = select i1 %late, {type_} {wrong}, {type_} {right}"


FILL, COPY = "store float %x, ptr %a", "%v = load float, ptr %b; store float %v, ptr %a"
CALL = "call void @show(float %x)"
COUNTS = [
    *pairs("lanes", loop(mapped()), DISJOINT,
           correct=wide(),
           unproved=[wide("fmul"), wide("fadd nnan"), wide("fadd reassoc"), wide(first="1"), wide(bound="%h"),
                     loop(mapped(), 2), loop(mapped(type_=V2), 4), loop(mapped(type_=V2, align=8), 2),
                     loop(mapped(type_="<4 x float>"), 4)]),
    *pairs("overlap", loop(mapped()), correct=loop(mapped()), unproved=wide()),
    *pairs("late value", loop(FILL),
           correct=loop(f"{late('%x', '%x')}; store float %z, ptr %a"),
           unproved=loop(f"{late('%x', '%y')}; store float %z, ptr %a")),
    *pairs("late exit", loop(FILL),
           correct=loop(FILL, before="%k = call i64 @llvm.umin(i64 %m, i64 4096)", bound="%k"),
           unproved=loop(FILL, before="%k = call i64 @llvm.umin(i64 %m, i64 4095)", bound="%k")),
    *pairs("late poison", loop(FILL),
           correct=loop(f"%k = trunc nsw i64 %i to i13; %z = sext i13 %k to i64; {FILL}; %d = icmp eq i64 %z, %i;"
                        "call void @llvm.assume(i1 %d)"),
           unproved=loop(f"%k = trunc nsw i64 %i to i12; %z = sext i12 %k to i64; {FILL}; %d = icmp eq i64 %z, %i;"
                         "call void @llvm.assume(i1 %d)")),
    *pairs("division", loop(FILL),
           correct=loop(f"%k = sub i64 %i, 5000; %z = udiv i64 1, %k; {FILL}"),
           unproved=loop(f"%k = sub i64 %i, 1000; %z = udiv i64 1, %k; {FILL}")),
    *pairs("last count", after_loop("%r = uitofp i64 %j to float"),
           correct=after_loop("%r = uitofp i64 %m to float"), unproved=after_loop("%r = uitofp i64 %i to float")),
    *pairs("calls", loop(CALL),
           correct=loop(f"{CALL}; {CALL}", 2),
           unproved=[loop(CALL, 2), loop(f"{CALL}; {CALL}"), loop(f"{CALL}; call void @show(float %y)", 2)]),
]  # fmt: skip

ACCUMULATE = "%s = load float, ptr %p; %v = load float, ptr %b; %t = fadd float %s, %v; store float %t, ptr %p"
PROMOTED = loop(
    "%v = load float, ptr %b; %t = fadd float %s, %v", before="%u = load float, ptr %p",
    phis="%s = phi float [%u, %entry], [%t, %latch]", after="store float %t, ptr %p; ret float %x",
)  # fmt: skip
HOISTED = loop("store float %v, ptr %a", before="%v = load float, ptr %q")
NEXT = "%f = getelementptr float, ptr %b, i64 1; %z = load float, ptr %f"
SOMETIMES = "%k = fcmp ogt float %x, %y; br i1 %k, label %then, label %on; then: {}; br label %on; on:"
NTH = "%f = getelementptr inbounds float, ptr %p, i64 %n"
MASKED = (
    f"{NTH};"
    f"%v = call {V2} @llvm.masked.load.v2f32.p0(ptr align 4 %f, <2 x i1> <i1 false, i1 true>, {V2} poison);"
    f"%r = extractelement {V2} %v, i32 1"
)
SECOND = f"{NTH}; %g = getelementptr {{}} float, ptr %f, i64 1; %r = load float, ptr %g"
READABLE = SIGNATURE.replace("%q", "align 4 dereferenceable(4) %q")
TAGGED = "call void @tick() nofree nosync; %z = load float, ptr %q{}"


def cleared(call):
    return f"{COUNT}; %k = shl i64 %m, 2; call void @llvm.{call}, i1 false); ret float %x"


MEMORY = [
    *pairs("stores", loop(FILL),
           correct=loop(f"store float %y, ptr %a; {FILL}"),
           unproved=[loop(), loop(f"{FILL}; store float %x, ptr %b"), loop(SOMETIMES.format(FILL))]),
    *pairs("conditional store", loop(SOMETIMES.format(FILL)),
           correct=loop(SOMETIMES.format(FILL).replace("ogt float %x, %y", "olt float %y, %x")),
           unproved=[loop(FILL), loop(SOMETIMES.format(FILL).replace("ogt", "ugt"))]),
    *pairs("order of stores", loop(f"{FILL}; store float %y, ptr %b"),
           unproved=loop(f"store float %y, ptr %b; {FILL}")),
    *pairs("order of stores apart", loop(f"{FILL}; store float %y, ptr %b"), DISJOINT,
           correct=loop(f"store float %y, ptr %b; {FILL}")),
    *pairs("store and call", loop(f"{FILL}; {CALL}"), unproved=loop(f"{CALL}; {FILL}")),
    *pairs("load and call", loop(f"{CALL}; {COPY}"), unproved=loop(COPY.replace(";", f"; {CALL};"))),
    *pairs("read past the end", loop(COPY), unproved=loop(f"{NEXT}; {COPY}")),
    *pairs("new load", loop(FILL), READABLE, correct=loop(f"%z = load float, ptr %q; {FILL}")),
    *pairs("new load under noalias", loop(FILL), READABLE.replace("%p", "noalias %p"),
           unproved=loop(f"%z = load float, ptr %q; {FILL}")),
    *pairs("new load among calls", loop(TAGGED.format("")), correct=loop(TAGGED.format("")),
           unproved=loop(TAGGED.format(", !tbaa !7"))),
    *pairs("promotion", loop(ACCUMULATE), DISJOINT,
           correct=PROMOTED,
           unproved=[PROMOTED.replace("store float %t", "store float %s"), PROMOTED.replace("[%u,", "[%x,")]),
    *pairs("promotion of what may be read", loop(ACCUMULATE), unproved=PROMOTED),
    *pairs("hoisting", loop(COPY.replace("%b", "%q")), DISJOINT, correct=HOISTED),
    *pairs("hoisting past a store", loop("%v = load float, ptr %q; %w = fneg float %v; store float %w, ptr %a"),
           unproved=loop("%w = fneg float %v; store float %w, ptr %a", before="%v = load float, ptr %q")),
    *pairs("hoisting from a branch", loop(SOMETIMES.format(COPY.replace("%b", "%q"))), DISJOINT,
           unproved=loop(SOMETIMES.format("store float %v, ptr %a"), before="%v = load float, ptr %q")),
    *pairs("a masked lane shows nothing of its base", after_loop(MASKED),
           correct=after_loop(SECOND.format("")), unproved=after_loop(SECOND.format("inbounds"))),
    *pairs("fill", loop("store float 0.0, ptr %a"),
           correct=cleared("memset.p0.i64(ptr align 4 %p, i8 0, i64 %k"),
           unproved=[cleared("memset.p0.i64(ptr align 4 %p, i8 0, i64 %m"),
                     cleared("memset.p0.i64(ptr align 8 %p, i8 0, i64 %k")]),
    *pairs("copy", loop(COPY), DISJOINT, correct=cleared("memcpy.p0.p0.i64(ptr %p, ptr %q, i64 %k")),
    *pairs("copy that may overlap", loop(COPY), unproved=cleared("memcpy.p0.p0.i64(ptr %p, ptr %q, i64 %k")),
]  # fmt: skip

SCOPED = "%v = load float, ptr %b, !noalias !4; store float %v, ptr %a, !alias.scope !4"
STORE_THEN_LEAVE = (
    "entry: br label %l; l: %i = phi i64 [0, %entry], [%j, %b]; %c = icmp ult i64 %i, %n; br i1 %c, label %b, label %e;"
    "b: store float %x, ptr %p{}; %j = add i64 %i, 1; br label %l; e: %r = load float, ptr %q{}"
)
SECOND_LAST = "%f = getelementptr inbounds float, ptr %p, i64 %h"
SCOPES = ", !alias.scope !4", ", !noalias !4"
SPIN = "br label %spin; spin: %k = fcmp ogt float %x, %y; br i1 %k, label %spin, label %on; on:"
POINTER = "ptr (ptr noundef %p, ptr noundef %q, i64 noundef %n)"
CAPTURES_NONE = POINTER.replace("%p", "captures(none) %p")
SMALL = "range(i64 0, 8) i64 (ptr noundef %p, ptr noundef %q, i64 noundef %n)"
NO_NAN = f"nofpclass(nan) {SIGNATURE}"
FROM_WIDE = "%k = sext i64 %n to i128; %r = uitofp {} i128 %k to float; ret float %r"
ABSOLUTE = "%r = call float @llvm.fabs.f32(float {} %x)"
GREATER = "%r = call float @llvm.maxnum.f32(float {}, float {})"

PROMISES = [
    *pairs("scopes", loop(COPY), unproved=loop(SCOPED)),
    *pairs("scopes apart", loop(COPY), DISJOINT, correct=loop(SCOPED)),
    *pairs("scopes of two iterations", loop(COPY.replace("%b", "%f"), before=SECOND_LAST),
           unproved=loop(SCOPED.replace("%b", "%f"), before=SECOND_LAST)),
    *pairs("scopes on two paths", STORE_THEN_LEAVE.format("", ""),
           correct=STORE_THEN_LEAVE.format(SCOPES[0], ""), unproved=STORE_THEN_LEAVE.format(*SCOPES)),
    *pairs("types", loop(FILL), unproved=loop(f"{FILL}, !tbaa !7")),
    *pairs("types kept", loop(f"{FILL}, !tbaa !7"), correct=[loop(f"{FILL}, !tbaa !7"), loop(FILL)]),
    *pairs("header", loop(COPY),
           correct=[SIGNATURE.replace("%q", "readonly %q") + " =>", f"{SIGNATURE} memory(argmem: readwrite) =>"],
           unproved=[SIGNATURE.replace("%p", "readonly %p") + " =>", f"{SIGNATURE} memory(argmem: read) =>",
                     f"{DISJOINT} =>", SIGNATURE.replace("%q", "align 8 %q") + " =>"]),
    *pairs("callee", loop(CALL), unproved=[f"{SIGNATURE} {each} =>" for each in ("nounwind", "willreturn", "nofree")]),
    *pairs("ends", loop(), correct=[f"{SIGNATURE} willreturn =>", loop(mark=", !llvm.loop !0")]),
    *pairs("inner loop may spin", loop(SPIN),
           correct=loop(SPIN), unproved=[f"{SIGNATURE} willreturn =>", loop(SPIN, mark=", !llvm.loop !0"), loop()]),
    *pairs("endless", after_loop("ret float %x"), unproved=loop(step=0)),
    *pairs("returned pointer", after_loop("ret ptr %p"), POINTER, unproved=f"{CAPTURES_NONE} =>"),
    *pairs("another pointer", after_loop("ret ptr %q"), POINTER, correct=f"{CAPTURES_NONE} =>"),
    *pairs("result out of range", after_loop("ret i64 %n"), SMALL,
           correct=f"{SMALL} =>", unproved=f"noundef {SMALL} =>"),
    *pairs("result of a class", loop(), NO_NAN, correct=f"{NO_NAN} =>", unproved=f"noundef {NO_NAN} =>"),
    *pairs("defined result", after_loop(FROM_WIDE.format("")), correct=f"noundef {SIGNATURE} =>"),
    *pairs("negative operand", after_loop(FROM_WIDE.format("nneg")), unproved=f"noundef {SIGNATURE} =>"),
    *pairs("argument of a class", after_loop(ABSOLUTE.format("nofpclass(nan)")),
           correct=after_loop(ABSOLUTE.format("nofpclass(nan)")),
           unproved=after_loop(ABSOLUTE.format("noundef nofpclass(nan)"))),
    *pairs("class of the other operand", after_loop(GREATER.format("nofpclass(nan) %x", "%y")),
           correct=after_loop(GREATER.format("%y", "nofpclass(nan) %x")),
           unproved=after_loop(GREATER.format("nofpclass(nan) %y", "%x"))),
    *pairs("aggregate argument", loop("call void @both({i32, i32} {i32 1, i32 2})"),
           unproved=loop("call void @both({i32, i32} {i32 1, i32 3})")),
]  # fmt: skip

TWICE = "store float {}, ptr %p; store float {}, ptr %q; ret float %x"
FROZEN = "%v = load float, ptr %p; %f = freeze float %v; %g = fneg float %f"
TERMS = ";".join(f"%y{each} = fmul float %y, {each}.5" for each in range(1, 8))
UP, DOWN, MIXED = chained("up", "1234567"), chained("down", "7654321"), chained("mixed", "2143657")
SQUARE, SHOW = "%z = fmul float %x, %x", "call void @show(float %z)"
STRICTLY = (
    '%{} = call float @llvm.experimental.constrained.fmul.f32(float %x, float %y, metadata !"round.dynamic",'
    ' metadata !"fpexcept.strict") strictfp'
)
STRICT, STRICT_TICK = f"{SIGNATURE} strictfp", "call void @tick() strictfp"
TO_BIT = "%k = fptoui float {} to i1; %r = select i1 %k, float 1.0, float 2.0"

FLOATS = [
    *pairs("sum", summed("reassoc nsz"),
           allowed=summed_in_lanes("reassoc nsz"),
           unproved=[summed_in_lanes("reassoc nsz", "1.0"), summed_in_lanes("reassoc nsz nnan"),
                     summed_in_lanes("reassoc nsz", last="fast")]),
    *pairs("sum without the flag", summed("nsz"), unproved=[summed_in_lanes("nsz"), summed_in_lanes("reassoc nsz")]),
    *pairs("sum before the last", summed("reassoc nsz", "ret float %s"), unproved=summed_in_lanes("reassoc nsz")),
    *pairs("maximum", greatest("nnan nsz", "nnan nsz"), allowed=greatest_in_lanes("nnan nsz", "nnan nsz")),
    *pairs("maximum of zeros", greatest("nnan nsz", "nnan"), unproved=greatest_in_lanes("nnan nsz", "nnan", "nnan")),
    *pairs("maximum of NaNs", greatest("nsz", "nnan nsz"), unproved=greatest_in_lanes("nsz", "nnan nsz")),
    *pairs("sum from a sum", from_a_sum("reassoc nsz"), allowed=summed_by_two("%x", "%y", "reassoc nsz")),
    *pairs("sum from an exact sum", from_a_sum(""), unproved=summed_by_two("%x", "%y", "")),
    *pairs("one sum, regrouped once", after_loop(f"{TERMS}; {UP}; {TWICE.format('%up', '%up')}"), DISJOINT,
           allowed=after_loop(f"{TERMS}; {DOWN}; {TWICE.format('%down', '%down')}"),
           unproved=[after_loop(f"{TERMS}; {DOWN}; {MIXED}; {TWICE.format('%down', '%mixed')}"),
                     after_loop(f"{TERMS}; {UP}; {DOWN}; {TWICE.format('%up', '%down')}")]),
    *pairs("one choice", after_loop(f"{FROZEN}; %o = fneg float %g; {TWICE.format('%g', '%o')}"), DISJOINT,
           correct=after_loop(f"{FROZEN}; {TWICE.format('%g', '%f')}"),
           unproved=after_loop(f"{FROZEN}; %o = freeze float %v; {TWICE.format('%g', '%o')}")),
    *pairs("choice before the loop", loop("store float %f, ptr %a", before="%f = freeze float poison"),
           unproved=loop("%f = freeze float poison; store float %f, ptr %a")),
    *pairs("exceptions", loop(f"{STRICT_TICK}; {STRICTLY.format('z')}"), STRICT,
           correct=loop(f"{STRICT_TICK}; {STRICTLY.format('z')}; {STRICT_TICK}; {STRICTLY.format('w')}", 2),
           unproved=[loop(STRICT_TICK), loop(f"{STRICTLY.format('z')}; {STRICT_TICK}")]),
    *pairs("a bit that is no comparison", after_loop(TO_BIT.format("%x")),
           unproved=after_loop(f"%z = fneg float %x; {TO_BIT.format('%z')}")),
]  # fmt: skip


def nest(inner, outer=""):
    """`%u` counts the outer loop."""
    return (
        f"entry: br label %o; o: %u = phi i64 [0, %entry], [%w, %x1]; {outer or '%d = add i64 %u, 0'}; br label %l;"
        f"l: %i = phi i64 [0, %o], [%j, %l]; {inner}; %j = add nuw i64 %i, 1; %c = icmp ult i64 %j, %n;"
        "br i1 %c, label %l, label %x1; x1: %w = add nuw i64 %u, 1; %k = icmp ult i64 %w, %n;"
        "br i1 %k, label %o, label %e; e: ret float %x"
    )


NUMBER = "%z = uitofp i64 {} to float; call void @show(float %z)"
ASK = (
    "%k{0} = call i1 @ask(); br i1 %k{0}, label %yes{0}, label %{1}; yes{0}: call void @show(float {2}); br label %{3}"
)
TWO_ROUNDS = (
    "entry: br label %o; o: %u = phi float [%x, %entry], [%y, %x1]; %first = phi i1 [true, %entry], [false, %x1];"
    f"br label %l; l: {ASK.format(1, 'x1', '%u', 'l')}; x1: br i1 %first, label %o, label %e; e: ret float %x"
)


def in_a_row(after_second):
    return (
        f"entry: br label %l; l: {ASK.format(1, 'second', '%x', 'l')};"
        f"second: {ASK.format(2, 'e', '%y', after_second)}; e: ret float %x"
    )


NESTS = [
    *pairs("outer counter", nest(NUMBER.format("%u")),
           correct=nest(SHOW, "%z = uitofp i64 %u to float"),
           unproved=[nest(NUMBER.format("%i")), nest(NUMBER.format("0"))]),
    *pairs("inner loop entered anew", TWO_ROUNDS,
           correct=in_a_row("second"),
           unproved=[in_a_row("l"), in_a_row("on") + "; on: %k = call i1 @ask(); br i1 %k, label %second, label %l"]),
]  # fmt: skip

CASES = [*COUNTS, *MEMORY, *PROMISES, *FLOATS, *NESTS]
WRONG = [each for each in CASES if Verdict.INCORRECT in each.expected]
RIGHT = [each for each in CASES if each not in WRONG]


@pytest.mark.parametrize("case", RIGHT, ids=lambda each: each.name)
def test_a_right_twin_is_proved(case):
    assert (proof := proof_of(case))
    assert bool(proof.provisos) == (Verdict.ALLOWED in case.expected)


@pytest.mark.parametrize("case", WRONG + load_all(Path(__file__).with_name("wrong")), ids=lambda each: each.name)
def test_a_wrong_twin_is_not(case):
    assert not proof_of(case)


@pytest.mark.parametrize(("mode", "is_proved"), [("preserve-sign", True), ("dynamic", False)])
def test_a_denormal_mode_that_a_callee_might_change_is_left_to_the_other_rules(mode, is_proved):
    source, target = loop(f"call void @tick(); {SQUARE}; {SHOW}"), loop(f"{SQUARE}; call void @tick(); {SHOW}")
    [case] = pairs("moved", source, f'{SIGNATURE} "denormal-fp-math"="{mode},{mode}"', correct=target)
    assert bool(proof_of(case)) == is_proved


class Lying:
    """The tactic's answers, with each part replaced at random by another."""

    def __init__(self, seed, source, target):
        self.random, self.honest, self.machines = Random(seed), Alignment(source, target), (source, target)
        self.rate, self.unrolled = [0.1, 0.3, 0.6][seed % 3], 0

    def _either(self, true, *lies):
        return self.random.choice(lies) if lies and self.random.random() < self.rate else true

    def _steps(self, steps, *more):
        changed = {slot: self._either(step, step * 2, step + 1, ZERO, None) for slot, step in steps.items()}
        changed |= {slot: self._either(None, ZERO) for slot in more if slot not in steps}
        return {slot: step for slot, step in changed.items() if step is not None}

    def _variables(self, state, is_source):
        side, program = state.side(is_source), self.machines[not is_source].program
        names = (each.name for each in program.phis[side.block] if each.name in program.live[side.block])
        return [(name, place) for name in names for place in range(len(side.registers[name]))]

    def unrolls(self, state):
        self.unrolled += 1
        return self.unrolled < 40 and self._either(False, False, True)

    def kind(self, state):
        return self._either(self.honest.kind(state), (), id(state))

    def are_alike(self, ours, theirs):
        return ours.type == theirs.type and self._either(self.honest.are_alike(ours, theirs), True)

    def equals(self, state):
        ours, theirs = (
            [lane for lanes in side.registers.values() for lane in lanes if isinstance(lane, Expression)]
            for side in (state.source, state.target)
        )
        lies = [[Pair(a, b)] for a in ours for b in theirs if a.type == b.type]
        return self._either(self.honest.equals(state), *lies)

    def cases(self, state):
        return self._either(self.honest.cases(state), [], [FALSE], [flag()])

    def splits(self, state):
        bits = (lane for lanes in state.target.registers.values() for lane in lanes if isinstance(lane, Bit))
        return self._either(self.honest.splits(state), [], [FALSE], [TRUE], [flag()], [e.holds for e in bits][:2])

    def spellings(self, state):
        lies = ([(slot, value)] for slot in self._variables(state, True) for value in (ZERO, number(1)))
        return self._either(list(self.honest.spellings(state)), *lies)

    def laps(self, state, around):
        laps = self.honest.laps(state, around)
        return self._either(laps, 1, 1, 2, 4, None, -1) if laps else self._either(1, None, 2)

    def count(self, state, loop):
        laps, steps, _ = self.honest.count(state, loop) or Count(number(3), {})
        return Count(self._either(laps, laps + 1, laps * 2, number(9)), self._steps(steps))

    def invariants(self, state, counter):
        lies = [FALSE, is_zero(counter), at_least(counter, 1), ~at_least(counter, 400), ~at_least(counter, 999)]
        told = [(f"lie {place}", each) for place, each in enumerate(lies) if self._either(False, True)]
        return [*self.honest.invariants(state, counter), *told]

    def plan(self, merger, counter, laps, refuted):
        plan, state = self.honest.plan(merger, counter, laps, refuted), merger.state
        ours, theirs = self._variables(state, True), self._variables(state, False)
        anything = [(name, 0) for name in state.target.registers]
        places = [each.location for path in merger.paths for each in path.source.accesses]
        counters = [each._replace(is_counter=True) for each in plan.recipes.values()]
        recipes = {
            each: self._either(plan.recipes.get(each), None, *map(Recipe, anything), *counters)
            for each in [*plan.recipes, *ours]
        }
        floats = [lane for lanes in state.target.registers.values() for lane in lanes if isinstance(lane, Expression)]
        steps = [Step(((each, 1),) * times, frozenset(["reassoc"])) for each in floats for times in (1, 2)]
        cells = [Cell(place, slot) for place in places for slot in (None, *anything)]
        tests = at_least(counter, 1), ~at_least(counter, 1000)
        origins = [Copy(each, flags) for each in theirs for flags in (None, frozenset())]
        origins += [Copy(each, frozenset(), is_source=True) for each in ours]
        if self._either(False, False, False, True):
            plan = plan._replace(laps=0, source_steps={}, settles_at_latch=False)  # the source stands still
        return plan._replace(
            laps=self._either(plan.laps, 1, plan.laps + 1),
            source_steps=self._steps(plan.source_steps, *ours),
            target_steps=self._steps(plan.target_steps, *theirs),
            recipes={subject: recipe for subject, recipe in recipes.items() if recipe},
            cells=self._either(plan.cells, [], *([*plan.cells, each] for each in cells)),
            defined=self._either(plan.defined, *(dict.fromkeys(theirs, each) for each in (FALSE, *tests, *ours))),
            masks=self._either(plan.masks, *(dict.fromkeys(theirs, each) for each in (FALSE, TRUE, flag(), *tests))),
            numbers=self._either(plan.numbers, set(theirs)),
            counters=self._either(plan.counters, *(dict.fromkeys(theirs, each) for each in steps)),
            exact=self._either(plan.exact, {(True, each) for each in ours}, {(False, each) for each in theirs}),
            tame=self._either(plan.tame, set(theirs)),
            copies=self._either(plan.copies, *({each: origin} for each in theirs for origin in origins)),
            fixed=self._either(plan.fixed, *({each} for each in ours)),
            settles_at_latch=plan.laps > 0 and self._either(plan.settles_at_latch, not plan.settles_at_latch),
        )


def attempts(case, seeds):
    for seed in seeds:
        yield bool(proof_of(case, lambda *machines, seed=seed: Lying(seed, *machines)))


@pytest.mark.parametrize("case", WRONG, ids=lambda each: each.name)
def test_a_lying_planner_proves_no_wrong_pair(case):
    first = 4 * WRONG.index(case)
    assert not any(attempts(case, range(first, first + 4)))


def test_some_lies_do_no_harm_to_a_right_pair():
    assert set(attempts(RIGHT[0], range(30))) == {False, True}
