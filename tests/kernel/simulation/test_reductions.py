"""Reductions, searches and reversals in a simulation. Each right twin is proved, and no wrong one."""

import pytest
from kernel.simulation.test_checks import DISJOINT, SIGNATURE, V2, attempts, loop, mapped, pairs, proof_of

from llfp.check.result import Verdict

NX, ALL = "<vscale x 2 x float>", "<vscale x 2 x i1> splat (i1 true)"
SCALABLE = DISJOINT + " vscale_range(1,1024)"
LOAD, LOADS = "%v = load float, ptr %b, align 4", f"%v = load {V2}, ptr %b, align 4"
GREATEST = "0x47EFFFFFE0000000"


def scalar(step, start="%x", step_by=1, load=LOAD):
    return loop(
        f"{load}; {step}", step_by, phis=f"%s = phi float [{start}, %entry], [%t, %latch]", after="ret float %t"
    )


def strip(body, phis="", before="", after="ret float %t"):
    parts = (
        "entry: %h = and i64 %n, 4094; %m = add i64 %h, 2", before, "br label %l",
        "l: %i = phi i64 [0, %entry], [%j, %l]; %left = phi i64 [%m, %entry], [%rest, %l]", phis,
        "%vl = call i32 @llvm.experimental.get.vector.length.i64(i64 %left, i32 2, i1 true); %k = zext i32 %vl to i64",
        body, "%j = add i64 %i, %k; %rest = sub i64 %left, %k; %c = icmp eq i64 %rest, 0",
        "br i1 %c, label %e, label %l; e:", after,
    )  # fmt: skip
    return ";".join(filter(None, parts))


VP_LOAD = (
    f"%b = getelementptr inbounds float, ptr %q, i64 %i; %v = call {NX} @llvm.vp.load(ptr align 4 %b, {ALL}, i32 %vl)"
)


def in_loop(body, **others):
    return strip(f"{VP_LOAD}; {body}", "%s = phi float [%x, %entry], [%t, %l]", **others)


def reduced(name="t", start="%s", flags="", length="%vl", of="%v"):
    return f"%{name} = call {flags} float @llvm.vp.reduce.fadd(float {start}, {NX} {of}, {ALL}, i32 {length})"


def in_lanes(flags="reassoc", others="-0.0", final="reassoc", start="-0.0", merge=f"{NX} %s", last="%t", name="fadd"):
    merged = f"%t = call {NX} @llvm.vp.merge({ALL}, {NX} %u, {merge}, i32 %vl)"
    return strip(
        f"{VP_LOAD}; %u = fadd {flags} {NX} %s, %v; {merged}",
        f"%s = phi {NX} [%first, %entry], [%t, %l]",
        f"%first = insertelement {NX} splat (float {others}), float %x, i32 0",
        f"%r = call {final} float @llvm.vector.reduce.{name}(float {start}, {NX} {last}); ret float %r",
    )


def least_in_lanes(start):
    step = f"%u = call nnan ninf nsz {NX} @llvm.minnum({NX} %s, {NX} %v); %g = fcmp une {NX} %v, splat (float 3.0)"
    choice = f"%w = select nnan ninf <vscale x 2 x i1> %g, {NX} %u, {NX} %s"
    return strip(
        f"{VP_LOAD}; {step}; {choice}; %t = call {NX} @llvm.vp.merge({ALL}, {NX} %w, {NX} %s, i32 %vl)",
        f"%s = phi {NX} [splat (float {start}), %entry], [%t, %l]",
        after=f"%r = call nnan ninf nsz float @llvm.vector.reduce.fmin({NX} %t); ret float %r",
    )


def counting(first):
    """Each lane counts its iterations, as a counter would."""
    ints = "<vscale x 2 x i64>"
    size = "%g = call i64 @llvm.vscale.i64(); %w = shl nuw i64 %g, 1; %m = mul i64 %w, 3"
    return (
        f"entry: {size}; br label %l; l: %i = phi i64 [0, %entry], [%j, %l];"
        f"%s = phi {ints} [{first}, %entry], [%t, %l];"
        f"%t = add {ints} %s, splat (i64 1); %j = add i64 %i, 1; %c = icmp ult i64 %j, 3; br i1 %c, label %l, label %e;"
        f"e: %r = call i64 @llvm.vector.reduce.add({ints} %t); %f = uitofp i64 %r to float; ret float %f"
    )


def reversing(load="%r", stored="%z", back="%k", first="%r"):
    ends = f"%top = sub i64 %m, %i; %at = sub i64 %top, {back}"
    return strip(
        f"{ends}; %b = getelementptr float, ptr %q, i64 %at; %a = getelementptr float, ptr %p, i64 %at;"
        f"%v = call {NX} @llvm.vp.load(ptr align 4 %b, {ALL}, i32 %vl);"
        f"%r = call {NX} @llvm.experimental.vp.reverse({NX} %v, {ALL}, i32 %vl); %w = fadd {NX} {first}, {load};"
        f"%z = call {NX} @llvm.experimental.vp.reverse({NX} %w, {ALL}, i32 %vl);"
        f"call void @llvm.vp.store({NX} {stored}, ptr align 4 %a, {ALL}, i32 %vl)",
        after="ret float %x",
    )


DOWNWARD = loop(
    "%top = sub nsw i64 %m, %j2; %from = getelementptr inbounds float, ptr %q, i64 %top;"
    "%to = getelementptr inbounds float, ptr %p, i64 %top; %v = load float, ptr %from; %w = fadd float %v, %v;"
    "store float %w, ptr %to".replace("%top = ", "%j2 = add i64 %i, 1; %top = ")
)


def extremum(name="maximum", final="fmaximum", first="%spread"):
    spread = f"%one = insertelement {V2} poison, float %x, i32 0;"
    spread += f"%spread = shufflevector {V2} %one, {V2} poison, <2 x i32> zeroinitializer"
    return loop(
        f"{LOADS}; %t = call {V2} @llvm.{name}({V2} %s, {V2} %v)",
        2,
        spread,
        f"%s = phi {V2} [{first}, %entry], [%t, %latch]",
        f"%r = call float @llvm.vector.reduce.{final}({V2} %t); ret float %r",
    )


def if_less(flags="nnan ninf nsz", start="1.0", choice=""):
    step = f"%u = call {flags} float @llvm.minnum(float %s, float %v)"
    return scalar(f"%g = fcmp une float %v, 3.0; {step}; %t = select {choice} i1 %g, float %u, float %s", start)


def masked(flags="nnan ninf nsz", filler=GREATEST, test="une", start="1.0"):
    body = (
        f"%g = fcmp {test} {V2} %v, splat (float 3.0); %w = select <2 x i1> %g, {V2} %v, {V2} splat (float {filler});"
        f"%u = call {flags} float @llvm.vector.reduce.fmin({V2} %w);"
        f"%t = call {flags} float @llvm.minnum(float %u, float %s)"
    )
    return scalar(body, start, 2, LOADS)


def added_if(start="0.0", choice=""):
    step = "%u = fadd reassoc nsz float %s, %v"
    return scalar(f"%g = fcmp une float %v, 3.0; {step}; %t = select {choice} i1 %g, float %u, float %s", start)


def added_under_mask(start="0.0"):
    body = (
        f"%g = fcmp une {V2} %v, splat (float 3.0); %w = select <2 x i1> %g, {V2} %v, {V2} zeroinitializer;"
        f"%t = call reassoc nsz float @llvm.vector.reduce.fadd(float %s, {V2} %w)"
    )
    return scalar(body, start, 2, LOADS)


def nested(type_, inner):
    bit = "i1" if type_ == "float" else "<2 x i1>"
    one, two = (each if type_ == "float" else f"splat (float {each})" for each in ("1.0", "2.0"))
    tests = f"%g = fcmp ogt {type_} %v, {one}; %f = fcmp olt {type_} %v, {two}; %u = fadd reassoc {type_} %s, %v"
    if type_ == "float":
        return scalar(f"{tests}; %w = select i1 %f, float %u, float %s; %t = select i1 %g, float %w, float %s", "-0.0")
    return loop(
        f"{LOADS}; {tests}; %both = {inner} {bit} %g, %f; %t = select {bit} %both, {V2} %u, {V2} %s",
        2,
        phis=f"%s = phi {V2} [splat (float -0.0), %entry], [%t, %latch]",
        after=f"%r = call reassoc float @llvm.vector.reduce.fadd(float -0.0, {V2} %t); ret float %r",
    )


def folded(last="%kept"):
    """Over an odd count, so that the last vector is half full."""
    return loop(
        f"%mask = call <2 x i1> @llvm.get.active.lane.mask(i64 %i, i64 %odd);"
        f"%v = call {V2} @llvm.masked.load(ptr align 4 %b, <2 x i1> %mask, {V2} splat (float 1.0));"
        f"%t = fadd reassoc {V2} %s, %v; %kept = select <2 x i1> %mask, {V2} %t, {V2} %s",
        2,
        "%odd = add i64 %h, 1",
        f"%s = phi {V2} [splat (float -0.0), %entry], [%t, %latch]",
        f"%r = call reassoc float @llvm.vector.reduce.fadd(float -0.0, {V2} {last}); ret float %r",
    )


ODD_SUM = scalar("%t = fadd reassoc float %s, %v", "-0.0").replace("add i64 %h, 2", "add i64 %h, 1")
FOUND = "; found: %f = uitofp i64 %at to float; ret float %f"
SEARCH = loop(
    f"{LOAD}; %g = fcmp ogt float %v, %x; br i1 %g, label %hit, label %on; on:",
    after="ret float %x; hit: %at = add i64 %i, 0; br label %found" + FOUND,
).replace("4094", "62")


def first_set(of="%g", none="false"):
    tests = (
        f"%g = fcmp ogt {V2} %v, %spread; %z = freeze <2 x i1> %g; %any = call i1 @llvm.vector.reduce.or(<2 x i1> %z)"
    )
    count = f"%k = call i64 @llvm.experimental.cttz.elts.i64.v2i1(<2 x i1> {of}, i1 {none}); %at = add i64 %i, %k"
    return loop(
        f"{LOADS}; {tests}; br i1 %any, label %hit, label %on; on:",
        2,
        f"%one = insertelement {V2} poison, float %x, i32 0;"
        f"%spread = shufflevector {V2} %one, {V2} poison, <2 x i32> zeroinitializer",
        after=f"ret float %x; hit: %not = xor <2 x i1> %g, splat (i1 true); {count}; br label %found" + FOUND,
    ).replace("4094", "62")


def by_pointer(step):
    body = f"%v = load {V2}, ptr %from, align 4; %w = fadd {V2} %v, %v; store {V2} %w, ptr %a, align 4;"
    return loop(
        f"{body} %next = getelementptr i8, ptr %from, i64 {step}",
        2,
        phis="%from = phi ptr [%q, %entry], [%next, %latch]",
    )


def with_reversed_mask():
    """Only the mask of the load is reversed."""
    mask = f"%r = call <vscale x 2 x i1> @llvm.experimental.vp.reverse({ALL}, {ALL}, i32 %vl); %v = "
    text = reversing("%v", first="%v").replace(
        f"%r = call {NX} @llvm.experimental.vp.reverse({NX} %v, {ALL}, i32 %vl);", ""
    )
    return text.replace("%v = ", mask).replace(f"%b, {ALL}", "%b, <vscale x 2 x i1> %r")


def under_a_mask(passed="poison", test="olt", second="%both"):
    """The second test is of a masked load."""
    return loop(
        f"{LOADS}; %g = fcmp ogt {V2} %v, zeroinitializer;"
        f"%u = call {V2} @llvm.masked.load(ptr align 4 %a, <2 x i1> %g, {V2} {passed}); %w = fmul {V2} %u, %u;"
        f"%f = fcmp {test} {V2} %w, %v; %both = select <2 x i1> %g, <2 x i1> %f, <2 x i1> zeroinitializer;"
        f"%loose = and <2 x i1> %g, %f; call void @llvm.masked.store({V2} %w, ptr align 4 %a, <2 x i1> {second})",
        2,
    )


TWO_TESTS = loop(
    f"{LOAD}; %g = fcmp ogt float %v, 0.0; br i1 %g, label %one, label %on; one: %u = load float, ptr %a;"
    "%w = fmul float %u, %u; %f = fcmp olt float %w, %v; br i1 %f, label %two, label %on;"
    "two: store float %w, ptr %a; br label %on; on:"
)
FIELDS = loop(
    "%v = load float, ptr %b; %w = fadd float %v, %v; store float %w, ptr %a;"
    "%b1 = getelementptr inbounds i32, ptr %b, i64 1; %a1 = getelementptr inbounds i32, ptr %a, i64 1;"
    "%k = load i32, ptr %b1; %u = add i32 %k, 1; store i32 %u, ptr %a1",
    2,
)


def as_integers(cast="bitcast", field=0, added="add i32 %k, 1"):
    return loop(
        f"%pair = load <2 x i32>, ptr %b, align 4; %bits = extractelement <2 x i32> %pair, i32 {field};"
        f"%v = {cast} i32 %bits to float; %w = fadd float %v, %v; %back = bitcast float %w to i32;"
        f"%k = extractelement <2 x i32> %pair, i32 1; %u = {added};"
        f"%one = insertelement <2 x i32> poison, i32 %back, i32 0;"
        "%two = insertelement <2 x i32> %one, i32 %u, i32 1; store <2 x i32> %two, ptr %a, align 4",
        2,
    )


def products(step):
    return loop(
        f"{LOADS}; {step}",
        2,
        phis=f"%s = phi {V2} [splat (float -0.0), %entry], [%t, %latch]",
        after=f"%r = call reassoc float @llvm.vector.reduce.fadd(float -0.0, {V2} %t); ret float %r",
    )


def fused(type_=V2, flags="reassoc", factor="%v"):
    return f"%t = call {flags} {type_} @llvm.fmuladd({type_} %v, {type_} {factor}, {type_} %s)"


def unfused(type_=V2, name="fmul"):
    return f"%u = {name} reassoc {type_} %v, %v; %t = fadd reassoc {type_} %u, %s"


def greatest(type_="float", test="ogt"):
    """Only the comparison has flags of its own."""
    bit = "i1" if type_ == "float" else "<2 x i1>"
    step = f"%g = fcmp fast {test} {type_} %v, %s; %t = select {bit} %g, {type_} %v, {type_} %s"
    if type_ == "float":
        return scalar(step)
    text = extremum(final="fmax").replace(f"%t = call {V2} @llvm.maximum({V2} %s, {V2} %v)", step)
    twice = f"%f = fcmp fast ogt {V2} %t, %t; %u = select fast <2 x i1> %f, {V2} %t, {V2} %t; %r = call fast"
    return text.replace("%r = call", twice).replace(f"fmax({V2} %t)", f"fmax({V2} %u)")


def copying(flags=""):
    body = f"%a = getelementptr inbounds float, ptr %p, i64 %i; {VP_LOAD.replace('call', f'call {flags}')};"
    return strip(f"{body} call void @llvm.vp.store({NX} %v, ptr align 4 %a, {ALL}, i32 %vl)", after="ret float %x")


IF_ADDED = scalar(
    "%g = fcmp une float %v, 5.0; br i1 %g, label %add, label %on; add: %k = load float, ptr %a;"
    "%u = fadd fast float %s, %k; br label %on; on: %t = phi float [%s, %l], [%u, %add]",
    "1.0",
)


def added_under_a_mask(filler="0.0"):
    body = (
        f"%g = fcmp une {V2} %v, splat (float 5.0);"
        f"%k = call {V2} @llvm.masked.load(ptr align 4 %a, <2 x i1> %g, {V2} poison);"
        f"%w = select fast <2 x i1> %g, {V2} %k, {V2} splat (float {filler});"
        f"%t = call fast float @llvm.vector.reduce.fadd(float %s, {V2} %w)"
    )
    return scalar(body, "1.0", 2, LOADS)


NO_NANS, NO_SIGNS = ' "no-nans-fp-math"="true"', ' "no-signed-zeros-fp-math"="true"'
SUM, FREE_SUM = scalar("%t = fadd float %s, %v"), scalar("%t = fadd reassoc float %s, %v")
CASES = [
    *pairs(
        "ordered",
        SUM,
        SCALABLE,
        correct=in_loop(reduced()),
        incorrect=[
            in_loop(reduced(flags="reassoc")),
            in_loop(reduced(length="1")),
            in_loop(reduced(start="%x")),
            in_loop(reduced(), after="ret float %s"),
            in_loop(f"{reduced('u', '-0.0')}; %t = fadd float %s, %u"),
            in_lanes("", final=""),
            in_lanes(),
        ],
    ),
    *pairs(
        "ordered twice",
        scalar("%u = fadd float %s, %v; %t = fadd float %u, %v"),
        SCALABLE,
        incorrect=in_loop(f"{reduced('u')}; {reduced(start='%u')}"),
    ),
    *pairs(
        "regrouped",
        FREE_SUM,
        SCALABLE,
        allowed=[in_lanes(), in_loop(f"{reduced('u', '-0.0', 'reassoc')}; %t = fadd reassoc float %s, %u")],
        incorrect=[
            in_lanes(others="1.0"),
            in_lanes(start="1.0"),
            in_lanes(final="reassoc nnan"),
            in_lanes(merge=f"{NX} %u"),
            in_lanes(last="%u"),
            in_lanes(last="%s"),
            in_lanes(start="1.0", name="fmul"),
        ],
    ),
    *pairs(
        "once for each vector",
        scalar("%u = fadd reassoc float %s, %v; %t = fadd reassoc float %u, %y"),
        SCALABLE,
        incorrect=[
            in_loop(f"{reduced('u', flags='reassoc')}; %t = fadd reassoc float %u, %y"),
            in_loop(f"{reduced('u', '%y', 'reassoc')}; %t = fadd reassoc float %s, %u"),
        ],
    ),
    *pairs(
        "a total is no counter",
        "entry: br label %l; l: %i = phi i64 [0, %entry], [%j, %l]; %j = add i64 %i, 1; %c = icmp ult i64 %j, 3;"
        "br i1 %c, label %l, label %e; e: %f = uitofp i64 %j to float; ret float %f",
        SCALABLE,
        incorrect=counting("zeroinitializer"),
    ),
    *pairs(
        "reversed",
        DOWNWARD,
        SCALABLE,
        correct=reversing(),
        incorrect=[reversing(load="%v"), reversing(stored="%w"), reversing(back="1"), with_reversed_mask()],
    ),
    *pairs(
        "maximum",
        scalar("%t = call float @llvm.maximum(float %s, float %v)"),
        correct=extremum(),
        incorrect=[extremum(final="fminimum"), extremum(first="%one"), extremum("maximumnum")],
    ),
    *pairs(
        "maximumnum",
        scalar("%t = call float @llvm.maximumnum(float %s, float %v)", "2.0"),
        correct=extremum("maximumnum", "fmax", "splat (float 2.0)"),
        incorrect=[extremum("maxnum", "fmax", "splat (float 2.0)"), extremum("maximum", first="splat (float 2.0)")],
    ),
    *pairs(
        "conditional minimum",
        if_less(),
        allowed=masked(),
        incorrect=[masked(filler="0.0"), masked(filler="0x7FF0000000000000"), masked(test="oeq")],
    ),
    *pairs(
        "conditional minimum with infinities",
        if_less("nnan nsz", "0x7FF0000000000000"),
        incorrect=masked("nnan nsz", start="0x7FF0000000000000"),
    ),
    *pairs("conditional minimum of a zero", if_less(start="0.0"), incorrect=masked(start="0.0")),
    *pairs("conditional minimum of any zero", if_less(start="0.0", choice="nsz"), correct=masked(start="0.0")),
    *pairs("conditional sum from a zero", added_if(), incorrect=added_under_mask()),
    *pairs("conditional sum from any zero", added_if(choice="nsz"), allowed=added_under_mask()),
    *pairs("conditional sum from one", added_if("1.0"), allowed=added_under_mask("1.0")),
    *pairs("conditional minimum in lanes", if_less(choice="nnan ninf"), SCALABLE, allowed=least_in_lanes("1.0")),
    *pairs("a zero in lanes", if_less(start="0.0", choice="nnan ninf"), SCALABLE, incorrect=least_in_lanes("0.0")),
    *pairs("conditional minimum of an argument", if_less(start="%x"), incorrect=masked(start="%x")),
    *pairs(
        "attributes", greatest(), SIGNATURE + NO_NANS + NO_SIGNS, allowed=greatest(V2), incorrect=greatest(V2, "olt")
    ),
    *pairs("signed zeros", greatest(), SIGNATURE + NO_NANS, incorrect=greatest(V2)),
    *pairs(
        "a copy under attributes",
        loop(f"{LOAD}; store float %v, ptr %a, align 4"),
        SCALABLE + NO_NANS + NO_SIGNS,
        correct=copying(),
        incorrect=copying("ninf"),
    ),
    *pairs("conditional sum", IF_ADDED, allowed=added_under_a_mask(), incorrect=added_under_a_mask("1.0")),
    *pairs("nested conditions", nested("float", ""), allowed=nested(V2, "and"), incorrect=nested(V2, "or")),
    *pairs(
        "fused",
        scalar(fused("float"), "-0.0"),
        allowed=[products(fused()), products(unfused())],
        incorrect=[products(fused(factor="%s")), products(unfused(name="fadd")), products(fused(flags="reassoc nnan"))],
    ),
    *pairs("fused in order", scalar(fused("float", ""), "-0.0"), incorrect=products(fused(flags=""))),
    *pairs("not fused", scalar(unfused("float"), "-0.0"), incorrect=products(fused())),
    *pairs("folded tail", ODD_SUM, allowed=folded(), incorrect=folded("%t")),
    *pairs(
        "first set lane",
        SEARCH,
        SIGNATURE.replace("noundef %q", "noundef align 4 dereferenceable(256) %q"),
        correct=[first_set(), first_set(none="true")],
        incorrect=first_set("%not"),
    ),
    *pairs(
        "under a mask",
        TWO_TESTS,
        DISJOINT,
        correct=under_a_mask(),
        incorrect=[under_a_mask(test="ole"), under_a_mask(second="%loose"), under_a_mask(second="%f")],
    ),
    *pairs(
        "fields of two types",
        FIELDS,
        DISJOINT,
        correct=as_integers(),
        incorrect=[as_integers("sitofp"), as_integers(field=1), as_integers(added="add nsw i32 %k, 1")],
    ),
    *pairs("pointer without inbounds", loop(mapped()), DISJOINT, correct=by_pointer(8), incorrect=by_pointer(4)),
]
WRONG = [each for each in CASES if Verdict.INCORRECT in each.expected]


@pytest.mark.parametrize("case", CASES, ids=lambda each: each.name)
def test_only_a_right_twin_is_proved(case):
    proof = proof_of(case)
    assert bool(proof) == (case not in WRONG)
    assert not proof or bool(proof.provisos) == (Verdict.ALLOWED in case.expected)


@pytest.mark.parametrize("case", WRONG, ids=lambda each: each.name)
def test_a_lying_planner_proves_no_wrong_pair(case):
    first = 2 * WRONG.index(case)
    assert not any(attempts(case, range(first, first + 2)))


def test_a_remainder_that_is_left_at_its_header_is_not_cut():
    head = (
        "top: %k = phi i64 [{}, %{}], [%next, %on]; %more = icmp ult i64 %k, 4000; br i1 %more, label %on, label %out;"
    )
    body = "on: %to = getelementptr inbounds float, ptr %p, i64 %k; store float %x, ptr %to; %next = add i64 %k, 1;"
    rest = f"br label %top; {head} {body} br label %top; out: ret float %x"
    stores = (
        "store float %x, ptr %a; %second = getelementptr inbounds float, ptr %a, i64 1; store float %x, ptr %second"
    )
    right, wrong = (loop(stores, 2, bound="4000", after=rest.format(each, "e")) for each in (4000, 3999))
    cases = pairs(
        "remainder", f"entry: {rest.format(0, 'entry')}", correct=right, incorrect=wrong.replace("%j, 4000", "%j, 3998")
    )
    assert [bool(proof_of(each)) for each in cases] == [True, False]
