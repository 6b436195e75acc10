"""Masked, predicated, matrix and fixed-point intrinsics: written twins, the oracle, and LLVM's own expansions."""

import subprocess
from contextlib import suppress

import pytest
from case import check, table, twins
from soundness.lanes import Unsupported
from soundness.oracle import Oracle
from support import function, needs, tool

import llfp
from llfp.check.decide import decide
from llfp.errors import InputError
from llfp.ir.catalogue.operations import OPERATIONS, PREDICATED

V, W, M, Q = "<2 x half>", "<2 x i8>", "<2 x i1>", "<4 x half>"
ON, FIRST, SECOND = f"{M} splat (i1 true)", f"{M} <i1 true, i1 false>", f"{M} <i1 false, i1 true>"
FLOATS = f"{V} ({V} %a, {V} %b, {M} noundef %m, i32 %n)"
MEMORY = f"{V} (ptr %p, ptr %q, {V} %a, {M} noundef %m)"
BOTH = "%p0 = insertelement <2 x ptr> poison, ptr %p, i32 0; %ps = insertelement <2 x ptr> %p0, ptr %q, i32 1"
LOW, HIGH = (f"%{name} = extractelement {V} %a, i32 {n}" for n, name in enumerate(("lo", "hi")))
NEXT = "%p1 = getelementptr half, ptr %p, i32 1"


def call(text, type_=V, name="r"):
    return f"call void @llvm.{text}" if type_ == "void" else f"%{name} = call {type_} @llvm.{text}"


def shuffle(*lanes):
    return f"%r = shufflevector {V} %a, {V} %b, <{len(lanes)} x i32> <{', '.join(f'i32 {n}' for n in lanes)}>"


def stores(*lines):
    return "; ".join((LOW, HIGH, NEXT, *lines, f"ret {V} %a"))


def loads(place, lane):
    return f"{NEXT}; %x = load half, ptr {place}, align 1; %r = insertelement {V} %a, half %x, i32 {lane}"


def product(a="%a", b="%b", flags=""):
    return call(f"matrix.multiply({V} {a}, {V} {b}, i32 1, i32 2, i32 1)", f"{flags} <1 x half>")


def dot(last):
    parts = f"%t = fmul {V} %a, %b; %x = extractelement {V} %t, i32 0; %y = extractelement {V} %t, i32 1"
    return f"{parts}; {HIGH}; %c = extractelement {V} %b, i32 1; {last}; %r = bitcast half %s to <1 x half>"


FUSED = dot("%s = call half @llvm.fma(half %hi, half %c, half %x)")
SUM = f"vp.reduce.fadd(half %s, {V} %a, {M} %m, i32 2)"
PADDED = f"%v = select {M} %m, {V} %a, {V} splat (half PAD); " + call(f"vector.reduce.fadd(half %s, {V} %v)", "half")
COLUMNS = "matrix.column.major.load(ptr align 1 %p, i64 STRIDE, i1 false, i32 1, i32 2)"

SEEN_BY_THE_ORACLE = [
    *twins(
        "vp.fadd", FLOATS, call(f"vp.fadd({V} %a, {V} %b, {M} %m, i32 %n)"),
        correct=[f"%r = fadd {V} %a, %b", call(f"vp.fadd({V} %b, {V} %a, {ON}, i32 2)")],
        incorrect=[f"%r = fsub {V} %a, %b", call(f"vp.fadd({V} %a, {V} %b, {M} %m, i32 1)")],
    ),
    *twins(
        "too long", FLOATS, call(f"vp.fneg({V} %a, {M} %m, i32 2)"), incorrect=call(f"vp.fneg({V} %a, {M} %m, i32 3)")
    ),
    *twins(
        "vp.udiv", f"{W} ({W} %a, {W} %b)", call(f"vp.udiv({W} %a, {W} %b, {FIRST}, i32 2)", W),
        correct=f"%d = insertelement {W} %b, i8 1, i32 1; %r = udiv {W} %a, %d", incorrect=f"%r = udiv {W} %a, %b",
    ),
    *twins(
        "vp.fcmp", f"{M} ({V} %a, {V} %b)", call(f'vp.fcmp({V} %a, {V} %b, metadata !"olt", {ON}, i32 1)', M),
        correct=f"%r = fcmp ogt {V} %b, %a", incorrect=f"%r = fcmp ole {V} %a, %b",
    ),
    *twins(
        "vp.merge", FLOATS, call(f"vp.merge({ON}, {V} %a, {V} %b, i32 1)"),
        correct=shuffle(0, 3), incorrect=[shuffle(0, 1), call(f"vp.select({ON}, {V} %a, {V} %b, i32 1)")],
    ),
    *twins(
        "vp.reduce", f"half (half %s, {V} %a, {M} noundef %m)", call(SUM, "half"),
        correct=PADDED.replace("PAD", "-0.0"), incorrect=PADDED.replace("PAD", "1.0"),
    ),
    *twins(
        "vp.reverse", FLOATS, call(f"experimental.vp.reverse({V} %a, {ON}, i32 1)"),
        correct=shuffle(0, 3), incorrect=shuffle(1, 0),
    ),
    *twins(
        "vp.splice", FLOATS, call(f"experimental.vp.splice({V} %a, {V} %b, i32 -1, {ON}, i32 1, i32 2)"),
        correct=shuffle(0, 2), incorrect=shuffle(1, 2),
    ),
    *twins("left", FLOATS, call(f"vector.splice.left({V} %a, {V} %b, i32 0)"), correct=shuffle(0, 1)),
    *twins(
        "right", FLOATS, call(f"vector.splice.right({V} %a, {V} %b, i32 2)"),
        correct=shuffle(0, 1), incorrect=shuffle(2, 3),
    ),
    *twins(
        "interleave", f"{Q} ({V} %a, {V} %b)", call(f"vector.interleave2({V} %a, {V} %b)", Q),
        correct=shuffle(0, 2, 1, 3), incorrect=shuffle(0, 1, 2, 3),
    ),
    *twins(
        "deinterleave", f"{V} ({Q} %a)",
        call(f"vector.deinterleave2({Q} %a)", f"{{{V}, {V}}}", "s") + f"; %r = extractvalue {{{V}, {V}}} %s, 1",
        correct=f"%r = shufflevector {Q} %a, {Q} %a, <2 x i32> <i32 1, i32 3>",
        incorrect=f"%r = shufflevector {Q} %a, {Q} %a, <2 x i32> <i32 2, i32 3>",
    ),
    *twins(
        "compress", FLOATS, call(f"experimental.vector.compress({V} %a, {SECOND}, {V} %b)"),
        correct=shuffle(1, 3), incorrect=shuffle(1, 2),
    ),
    *twins(
        "last", f"half ({V} %a)", call(f"experimental.vector.extract.last.active({V} %a, {ON}, half 1.0)", "half"),
        correct=f"{HIGH}; ret half %hi", incorrect=f"{LOW}; ret half %lo",
    ),
    *twins(
        "cttz", f"i2 ({M} noundef %m)", call(f"experimental.cttz.elts({M} %m, i1 false)", "i2"),
        correct=f"%b = bitcast {M} %m to i2; " + call("cttz(i2 %b, i1 false)", "i2"),
        incorrect=call(f"experimental.cttz.elts({M} %m, i1 true)", "i2"),
    ),
    *twins(
        "lanes", f"{M} (i8 %n)", call("get.active.lane.mask(i8 254, i8 255)", M),
        correct=f"ret {FIRST}", incorrect=f"ret {ON}",
    ),
    *twins("wrap", f"{M} (i8 %n)", call("get.active.lane.mask(i8 -1, i8 %n)", M), correct=f"ret {M} zeroinitializer"),
    *twins(
        "gather", MEMORY, f"{BOTH}; " + call(f"masked.gather(<2 x ptr> %ps, {SECOND}, {V} %a)"),
        correct=loads("%q", 1), incorrect=[loads("%p", 1), loads("%q", 1).replace("align 1", "align 2")],
    ),
    *twins(
        "scatter", MEMORY, stores(BOTH, call(f"masked.scatter({V} %a, <2 x ptr> align 2 %ps, {ON})", "void")),
        correct=stores("store half %lo, ptr %p", "store half %hi, ptr %q"),
        incorrect=stores("store half %hi, ptr %q", "store half %lo, ptr %p"),
    ),
    *twins(
        "expand", MEMORY, call(f"masked.expandload(ptr %p, {SECOND}, {V} %a)"),
        correct=loads("%p", 1), incorrect=loads("%p1", 1),
    ),
    *twins(
        "pack", MEMORY, stores(call(f"masked.compressstore({V} %a, ptr align 2 %p, {SECOND})", "void")),
        correct=stores("store half %hi, ptr %p"), incorrect=stores("store half %hi, ptr %p1"),
    ),
    *twins(
        "vp.store", MEMORY, stores(call(f"vp.store({V} %a, ptr align 2 %p, {ON}, i32 1)", "void")),
        correct=stores("store half %lo, ptr %p"), incorrect=stores(f"store {V} %a, ptr %p, align 2"),
    ),
    *twins(
        "strided", MEMORY, f"{NEXT}; " + call(f"experimental.vp.strided.load(ptr align 1 %p1, i8 -2, {SECOND}, i32 2)"),
        correct=loads("%p", 1), incorrect=loads("%p1", 1),
    ),
    *twins(
        "columns", MEMORY, call(COLUMNS.replace("STRIDE", "1")),
        correct=f"%r = load {V}, ptr %p, align 1",
        incorrect=[call(COLUMNS.replace("STRIDE", "2")), f"%r = load {V}, ptr %p, align 2"],
    ),
    *twins(
        "transpose", "<6 x i8> (<6 x i8> %a)", call("matrix.transpose(<6 x i8> %a, i32 2, i32 3)", "<6 x i8>"),
        correct="%r = shufflevector <6 x i8> %a, <6 x i8> %a, <6 x i32> <i32 0, i32 2, i32 4, i32 1, i32 3, i32 5>",
        incorrect=call("matrix.transpose(<6 x i8> %a, i32 3, i32 2)", "<6 x i8>"),
    ),
    *twins(
        "product", f"<1 x half> ({V} %a, {V} %b)", product(),
        correct=[dot("%s = fadd half %x, %y"), product("%b", "%a")], incorrect=[FUSED, dot("%s = fsub half %x, %y")],
    ),
    *twins(
        "fixed point", "i4 (i4 noundef %x)", call("smul.fix.sat(i4 %x, i4 1, i32 1)", "i4"),
        correct=["%r = ashr i4 %x, 1", "%r = sdiv i4 %x, 2"], incorrect="%r = lshr i4 %x, 1",
    ),
    *twins(
        "fixed quotient", "i4 (i4 noundef %x)", call("sdiv.fix.sat(i4 %x, i4 -4, i32 1)", "i4"),
        correct="%r = sdiv i4 %x, -2", incorrect="%r = sdiv i4 %x, 2",
    ),
    *twins(
        "saturating shift", "i4 (i4 noundef %x)", call("sshl.sat(i4 %x, i4 1)", "i4"),
        correct=call("sadd.sat(i4 %x, i4 %x)", "i4"),
        incorrect=["%r = shl i4 %x, 1", call("ushl.sat(i4 %x, i4 1)", "i4")],
    ),
]  # fmt: skip
test_twins = table(*SEEN_BY_THE_ORACLE, ways=("default",), advice=False)


@pytest.mark.parametrize("case", SEEN_BY_THE_ORACLE, ids=lambda each: each.name)
def test_the_oracle_agrees(case):
    source, target = case.functions()
    is_wrong = "incorrect" in case.expected
    with suppress(Unsupported):  # it lacks `cttz` and `sadd.sat`
        assert bool(Oracle(source).search(target, 600 if is_wrong else 25)) == is_wrong


SIZE = "%a = alloca [8 x i8]; %r = call i32 @llvm.objectsize(ptr %a, i1 LEAST, i1 true, i1 false)"
LENGTH = call("experimental.get.vector.length(i8 COUNT, i32 4, i1 false)", "i32")
PARTIAL = call(f"vector.partial.reduce.add({W} %a, {W} %b)", W, "v") + "; " + call(f"vector.reduce.add({W} %v)", "i8")
HAZARD = "%q = getelementptr inbounds i8, ptr %p, i64 STEP; " + call(
    "loop.dependence.KIND.mask(ptr %p, ptr %q, i64 4)", M
)
MARKED = "%t = call ptr @llvm.invariant.start(i64 2, ptr %p)"
END = "call void @llvm.invariant.end(ptr %t, i64 2, ptr %p)"
LAUNDERED = "%q = call ptr @llvm.launder.invariant.group(ptr %p)"
test_open_choices_and_hints = table(
    twins(
        "a poison mask", f"{V} (ptr dereferenceable(4) %p, {M} %m)",
        call(f"masked.load(ptr %p, {M} %m, {V} undef)", V, "l") + f"; %r = select {M} %m, {V} %l, {V} zeroinitializer",
        correct=call(f"masked.load(ptr %p, {M} %m, {V} zeroinitializer)"),
    ),
    twins(
        "a poison mask excuses no access", f"{V} (ptr %p)", f"ret {V} poison",
        unknown=call(f"masked.load(ptr %p, {M} poison, {V} poison)"),
    ),
    twins(
        "an undef mask", f"{V} (ptr dereferenceable(4) %p, {V} %a)", call(f"masked.load(ptr %p, {M} undef, {V} %a)"),
        correct=[f"ret {V} %a", f"%r = load {V}, ptr %p, align 1"], incorrect=f"ret {V} zeroinitializer",
    ),
    twins(
        "default alignment", MEMORY, call(f"vp.load(ptr %p, {SECOND}, i32 2)"),
        correct=call(f"masked.load(ptr align 4 %p, {SECOND}, {V} %a)"),
        incorrect=call(f"masked.load(ptr align 8 %p, {SECOND}, {V} %a)"),
    ),
    twins(
        "a neutral zero", f"half (half %s, {V} %a, {M} %m)", call(SUM, "half"), incorrect=PADDED.replace("PAD", "0.0")
    ),
    twins(
        "a stride in elements", f"{V} (ptr %p, i64 %n)",
        "%s = shl i64 %n, 1; " + call(f"experimental.vp.strided.load(ptr align 1 %p, i64 %s, {SECOND}, i32 2)"),
        correct=f"%q = getelementptr half, ptr %p, i64 %n; %a = freeze {V} poison; {loads('%q', 1)}",
        incorrect=f"%q = getelementptr i8, ptr %p, i64 %n; %a = freeze {V} poison; {loads('%q', 1)}",
    ),
    twins("contraction", f"<1 x half> ({V} %a, {V} %b)", product(flags="contract"), allowed=FUSED),
    twins("gained", f"<1 x half> ({V} %a, {V} %b)", product(), incorrect=product(flags="contract")),
    twins(
        "gained by vp", FLOATS, call(f"vp.fmul({V} %a, {V} %b, {ON}, i32 2)"),
        incorrect=[call(f"vp.fmul({V} %a, {V} %b, {ON}, i32 2)", f"{each} {V}") for each in ("reassoc", "nnan")],
    ),
    twins(
        "kept by vp", FLOATS, call(f"vp.fmul({V} %a, {V} %b, {M} %m, i32 %n)", f"fast {V}"),
        correct=f"%r = fmul fast {V} %a, %b",
    ),
    twins("min", "i32 ()", SIZE.replace("LEAST", "true"), correct=["ret i32 8", "ret i32 0"], incorrect="ret i32 9"),
    twins("max", "i32 ()", SIZE.replace("LEAST", "false"), correct=["ret i32 8", "ret i32 -1"], incorrect="ret i32 7"),
    twins("all that is left", "i32 ()", LENGTH.replace("COUNT", "3"), correct="ret i32 3", incorrect="ret i32 4"),
    twins("a whole vector", "i32 ()", LENGTH.replace("COUNT", "8"), correct="ret i32 4"),
    twins("spread evenly", "i32 ()", LENGTH.replace("COUNT", "5"), incorrect=["ret i32 4", "ret i32 3"]),
    twins(
        "partial sums", f"i8 ({W} %a, {W} %b)", PARTIAL,
        correct=f"%v = add {W} %a, %b; " + call(f"vector.reduce.add({W} %v)", "i8"),
        unproved=call(f"vector.reduce.add({W} %a)", "i8"),
    ),
    *(
        twins(kind + step, f"{M} (ptr noundef %p)", HAZARD.replace("KIND", kind).replace("STEP", step), **expected)
        for kind, step, expected in (
            ("war", "4", {"correct": f"ret {FIRST}", "incorrect": f"ret {ON}"}),
            ("war", "-4", {"correct": f"ret {ON}"}),
            ("raw", "-4", {"correct": f"ret {FIRST}", "incorrect": f"ret {ON}"}),
        )
    ),
    twins(
        "histogram", "void (ptr %p, ptr %q)",
        f"{BOTH.replace('%q', '%p')}; " + call(f"experimental.vector.histogram.add(<2 x ptr> %ps, i8 3, {ON})", "void")
        + "; ret void",
        correct="%x = load i8, ptr %p; %y = add i8 %x, 6; store i8 %y, ptr %p; ret void",
        incorrect="%x = load i8, ptr %p; %y = add i8 %x, 3; store i8 %y, ptr %p; ret void",
    ),
    twins(
        "match", f"{M} ()", call(f"experimental.vector.match({W} <i8 1, i8 2>, {W} <i8 3, i8 1>, {ON})", M),
        correct=f"ret {FIRST}", incorrect=f"ret {SECOND}",
    ),
    twins("carryless", "i4 ()", call("clmul(i4 5, i4 6)", "i4"), correct="ret i4 14", incorrect="ret i4 6"),
    twins("hint", "void ()", "ret void", correct="call void @llvm.prefetch(ptr null, i32 0, i32 3, i32 1); ret void"),
    twins(
        "annotation", "i8 (i8 %x)", call("annotation(i8 %x, ptr null, ptr null, i32 1)", "i8"),
        correct="ret i8 %x", incorrect="ret i8 1",
    ),
    twins("widenable", "i1 ()", call("experimental.widenable.condition()", "i1"), correct=["ret i1 0", "ret i1 1"]),
    twins("not widenable", "i1 ()", "ret i1 1", incorrect=call("experimental.widenable.condition()", "i1")),
    twins(
        "a hardware loop", "i8 (i8 %x)", "%a = or i8 %x, 1; %r = sub i8 %a, 1",
        correct="%a = or i8 %x, 1; %b = call i8 @llvm.start.loop.iterations(i8 %a); "
        + call("loop.decrement.reg(i8 %b, i8 1)", "i8"),
        unproved=call("loop.decrement.reg(i8 %x, i8 1)", "i8"),
    ),
    twins(
        "invariant", "i8 (ptr %p)", f"store i8 1, ptr %p; {MARKED}; {END}; %r = load i8, ptr %p",
        correct=f"store i8 1, ptr %p; {MARKED}; {END}; ret i8 1",
        unproved=[f"{MARKED}; store i8 1, ptr %p; {END}; ret i8 1",
                  f"store i8 1, ptr %p; {MARKED}; store i8 2, ptr %p; store i8 1, ptr %p; {END}; ret i8 1"],
    ),
    twins("laundered", "i8 (ptr %p)", f"{LAUNDERED}; %r = load i8, ptr %q", correct="%r = load i8, ptr %p"),
    twins("laundered for the caller", "ptr (ptr %p)", f"{LAUNDERED}; ret ptr %q", unknown="ret ptr %p"),
    ways=("default",), advice=False,
)  # fmt: skip

test_undef_is_followed = table(
    twins(
        "into a product", f"<1 x i8> ({W} %x)", "ret <1 x i8> zeroinitializer",
        unproved=f"%t = shufflevector {W} %x, {W} poison, <2 x i32> zeroinitializer; "
        + call(f"matrix.multiply({W} %t, {W} <i8 1, i8 -1>, i32 1, i32 2, i32 1)", "<1 x i8>"),
    ),
    twins(
        "into a gather", "i8 (ptr noundef %p, i1 %i)", f"%v = load {W}, ptr %p; %r = extractelement {W} %v, i1 %i",
        unproved="%z = zext i1 %i to i8; %n = bitcast i8 %z to <1 x i8>; %q = getelementptr i8, ptr %p, <1 x i8> %n; "
        + call("masked.gather(<1 x ptr> %q, <1 x i1> <i1 true>, <1 x i8> poison)", "<1 x i8>", "g")
        + "; %r = bitcast <1 x i8> %g to i8",
    ),
    ways=("default",), advice=False, undef_inputs=True, poison_inputs=False,
)  # fmt: skip

_TYPES = {"F": "<2 x float>", "I": "<2 x i16>", "B": M, "M": M, "V": "<2 x float>", "W": "<2 x i16>"}


def _predicated_call(name):
    """With a mask and a length that are unknown, and operands that are defined."""
    result, *forms = OPERATIONS[f"vp.{name}"].intrinsic.partition("|")[0].split()
    types = _TYPES | {"e": "float" if "V" in forms else "i16"}
    types |= {"I": "<2 x i4>"} if name[1:] in ("div", "rem") else {}  # which the solver can divide
    fixed = {"C": 'metadata !"ule"', "D": 'metadata !"slt"', "#i32": "i32 3", "i1": "i1 false"}
    given = [fixed.get(each) or f"{types.get(each, each)} %a{n}" for n, each in enumerate(forms)]
    parameters = ", ".join(each.replace(" %", " noundef %") for each in given if "%" in each)
    return function(name, call(f"vp.{name}({', '.join(given)})", types[result]), f"{types[result]} ({parameters})")


@needs("opt")
def test_llvm_expands_predication_rightly():
    others = ("trunc", "zext", "sext", "fptrunc", "fpext", "ptrtoint", "inttoptr")  # these change their types
    names = [each for each in PREDICATED if each not in others]
    names += [f"reduce.{each}" for each in ("fadd", "fmul", "add", "mul", "and", "or", "xor", "smin", "umax")]
    text = 'target triple = "x86_64-unknown-linux-gnu"\n' + "".join(map(_predicated_call, names))
    command = [tool("opt"), "-S", "-passes=pre-isel-intrinsic-lowering"]
    expanded = subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout
    before, after = llfp.parse(text), llfp.parse(expanded)
    changed = [each for each in names if "@llvm.vp." not in after.functions[each].text]
    options = llfp.Options(advice=False, undef_inputs=False, timeout=10)
    verdicts = {each: decide(before.functions[each], after.functions[each], options).verdict for each in changed}
    assert len(changed) > 45 and set(verdicts.values()) == {"correct"}, verdicts


def test_a_run_takes_a_vscale_that_the_function_allows():
    long, on = "<vscale x 2 x half>", "<vscale x 2 x i1> splat (i1 true)"
    body = f"%p = alloca {long}; store {long} splat (half 1.5), ptr %p; %v = load {long}, ptr %p; "
    body += call(f"vp.reduce.fadd(half 0.0, {long} %v, {on}, i32 7)", "half")
    shown = str(llfp.run(llfp.parse(function("f", body, "half () vscale_range(4, 8)"))))
    assert "10.5" in shown and "vscale is taken to be 4" in shown


@pytest.mark.parametrize(
    "bad",
    [
        call(f"matrix.transpose({V} %a, i32 2, i32 2)"),
        call(f"matrix.multiply({V} %a, {V} %a, i32 2, i32 1, i32 1)"),
        call(f"vector.interleave2({V} %a, {V} %a)"),
        call(f"vp.fadd({V} %a, {V} %a, <4 x i1> zeroinitializer, i32 1)"),
        call(f"masked.gather(ptr null, {ON}, {V} %a)"),
        call("smul.fix(i8 1, i8 1, i32 8)", "i8", "x") + f"; ret {V} %a",
    ],
)
def test_ill_formed_calls_are_refused(bad):
    with pytest.raises(InputError):
        check(function("src", bad, f"{V} ({V} %a)") + function("tgt", f"ret {V} %a", f"{V} ({V} %a)"))
