"""Licences that only the target has, and their twins that it only inherits."""

# ruff: noqa: E501 (a case is one line)

import pytest
from case import check
from reals.prefix import module, table
from support import function

# Flags, source, target, and a part of the reason.
GAINED = table("""
| + * x y z | +{contract} *{contract} x y z | `contract`, which the source's `%t1` lacks
| + * x y z | + *{reassoc} x y z | `reassoc`, which the source's `%t0` lacks
| / x y | /{arcp} x y | `arcp`
| sin x | sin{afn} x | `afn`
| @j0 x | @j0{afn} x | `afn`
| fmuladd x y z | fmuladd{contract} x y z | `contract`
| +{contract} * x y z | +{contract} *{contract} y x z | `contract`, which the source's `%t0` lacks
| +{contract} / x 4 z | +{contract} *{contract} x 0.25 z | `contract`, which the source's `%t0` lacks
| neg{arcp} / 3 x | /{arcp} -3 x | `arcp`
| + *{reassoc} x y * z w | + * x y *{reassoc} z w | `reassoc`
| + * z +{reassoc} x y * w + x y | + * z + x y * w +{reassoc} x y | `reassoc`
| * +{reassoc} x y + x y | * +{reassoc} x y +{reassoc} x y | `reassoc`
| select c +{reassoc} x y + x y | select c + x y +{reassoc} x y | `reassoc`
| select c +{reassoc} x y + x y | +{reassoc} x y | `reassoc`
| select less /{arcp} x y z w select less / y x z x y | select less /{arcp} x y z w select less /{arcp} y x z x y | `arcp`
| * x 1 | *{reassoc} x 1 | `reassoc`
| + x 0 | +{reassoc} x 0 | `reassoc`
| + * x y 0 | +{contract} *{contract} x y 0 | `contract`
| *{reassoc} + x y 1 | +{reassoc} x y | `reassoc`
reassoc | + + x y z | +{reassoc,contract} x + y z | `contract`
reassoc | *{contract} w + + x y z | *{contract} w + x +{reassoc,contract} y z | `contract`
contract | + * x y z | fma{contract,reassoc} x y z | `reassoc`
arcp | / x y | * x /{arcp,afn} 1 y | `afn`
fast | - fence + x y y | - + x y y | fence `%t1`
| fence x | x | fence `%t0`
fast | + + x fence 1 2 | + + x 1 2 | fence
reassoc | * fence + x y + x y | * + x y + x y | fence
reassoc | + * z fence + x y * w + x y | + * z + x y * w fence + x y | fence
reassoc | - fence + x y y | fence - + x y y | fence
reassoc | * fence * x 2 2 | * x 4 | fence
reassoc | + x * fence * x 2 2 | + x * x 4 | fence
reassoc | + fence + * x y z w | + + fence * x y z w | fence
reassoc | + select c fence + x y z w | + select c + x y z w | fence
""")

INHERITED = table("""
fast | + * x y z | +{} *{} x y z
| +{contract} * x y z | +{contract} z * y x
| + /{contract} x 4 z | + *{contract} x 0.25 z
| select c x y | select{fast} c x y | nnan ninf nsz
| neg fabs x | neg{reassoc,afn} fabs{contract} x
| maxnum x floor y | maxnum{reassoc} x floor{afn} y
| select less x y z w | select less{reassoc,arcp} x y z w
| * +{reassoc} x y + x y | * + x y + x y
| + * z +{reassoc} x y * w + x y | + * w + y x * +{reassoc} x y z
| select c +{reassoc} x y + x y | select c +{reassoc} y x + y x
| / select c +{reassoc} x y +{reassoc} x z w | / +{reassoc} x select c y z w
| * +{reassoc} x y 1 | +{reassoc} x y
| +{reassoc} neg x * y z | -{reassoc} * y z x
| fmuladd x y z | +{contract} *{contract} x y z
fast | fence fence + x y | fence + y x
fast | - fence + x y y | + fence + y x neg y
reassoc | + + x y z | + fence + x y z
reassoc | neg fence + x y | * -1 fence + x y
fast | + maxnum / fence - * z 2 * z 2 0.5 3 -5 | + maxnum * fence 0 2 3 -5
reassoc | fence * * x 2 2 | fence * x 4
reassoc nsz | + + 0 x x | + * x 2 0
reassoc nsz | * y neg{} +{} x 0 | * * +{} x 0 -1 y
""")

INHERITED_IN_A_REWRITE = table("""
reassoc | *{} w + + x y z | *{} w + x + y z
reassoc contract | /{} + + x y z w | /{} + x + y z w
reassoc | + + fence + x y x w | + fence + x y + x w
reassoc | fence + + x y z | fence + x + y z
reassoc arcp | / x sqrt /{reassoc} y z | * x sqrt /{reassoc} z y
""")


@pytest.mark.parametrize("case", GAINED, ids=" | ".join)
def test_a_gained_licence_is_refuted_with_its_place(case):
    flags, source, target, reason = case
    result = check(module(source, target, flags))
    assert (result.verdict, result.counterexample) == ("incorrect", None), result.reason
    assert reason in result.reason


@pytest.mark.parametrize("case", INHERITED + INHERITED_IN_A_REWRITE, ids=" | ".join)
def test_an_inherited_or_idle_flag_is_no_gain(case):
    flags, source, target, *own = case
    result = check(module(source, target, own[0] if own else flags))
    assert result.verdict == ("correct" if case in INHERITED else "allowed"), result.reason


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("*{reassoc,contract} *{reassoc} x y z", "*{reassoc,contract} x *{reassoc,contract} y z"),
        ("select c +{reassoc} x y + x z", "+{reassoc} x select c y z"),
    ],
)
def test_a_flag_of_only_some_replaced_operations_is_not_accepted(source, target):
    assert check(module(source, target, "")).verdict == "unknown"


def test_outermost_lets_the_last_operation_hand_on_its_flags():
    assert check(module("neg{arcp} / 3 x", "/{arcp} -3 x", ""), rewrite_flags="outermost").verdict == "correct"
    assert check(module("/ 3 x", "/{arcp} 3 x", ""), rewrite_flags="outermost").verdict == "incorrect"


PADDING = "".join(f"%pad{n} = fmul fast float %y, {n}.5; call void @use(float %pad{n}); " for n in range(12))
LOOP = (
    "e:; br label %l; l:; %i = phi i32 [0, %e], [%j, %l]; %s = phi float [%x, %e], [%t, %l]; {}; "
    "%j = add i32 %i, 1; %k = icmp ult i32 %j, {}; br i1 %k, label %l, label %d; d:; {}"
)
VECTOR = "%v = load <4 x float>, ptr %p; "
# Each has one licence at A and another place for it at B.
PLACES = {
    "stores": "%a = fadd A float %x, %y; store float %a, ptr %p; %b = fadd B float %x, %y; store float %b, ptr %q; ret float %x",
    "calls": "%a = fadd A float %x, %y; call void @use(float %a); %b = fadd B float %x, %y; call void @use(float %b); ret float %x",
    "long": PADDING + "%a = fadd A float %x, %y; %r = fdiv B float %a, %x",
    "conversion": "%a = fmul A float %x, %y; %b = fmul B float %x, %x; %i = fptosi float %b to i32; store i32 %i, ptr %p; ret float %a",
    "bits": "%a = fmul A float %x, %y; %b = fmul B float %x, %x; %i = bitcast float %b to <2 x half>; store <2 x half> %i, ptr %p; ret float %a",
    "exponent": "%a = fmul A float %x, %y; %b = fmul B float %x, %x; %f = call {float, i32} @llvm.frexp.f32.i32(float %b); %i = extractvalue {float, i32} %f, 1; store i32 %i, ptr %p; ret float %a",
    "indirect call": "%a = fmul A float %x, %y; %r = call B float %p(float %a)",
    "local": "%m = alloca float; %b = fmul B float %x, %x; store float %b, ptr %m; %l = load float, ptr %m; %r = fmul A float %l, %y",
    "pure call": "%a = fmul A float %x, %y; %b = fmul B float %x, %x; %c = call float @pure(float %b); %r = fadd float %a, %c",
    "reduction": VECTOR + "%a = fadd A float %x, %y; %r = call B float @llvm.vector.reduce.fadd.v4f32(float %a, <4 x float> %v)",
    "one lane": VECTOR + "%a = fadd A float %x, %y; %w = fmul B <4 x float> %v, %v; %e = extractelement <4 x float> %w, i32 3; %r = fsub float %a, %e",
    "loop": LOOP.format("%a = fmul A float %s, %y; %t = fadd B float %a, %x", "%n", "ret float %s"),
    "after a long loop": LOOP.format("%t = fmul A float %s, %y", "100000", "%r = fadd B float %t, %x"),
    "late turn": LOOP.format(
        "%a = fmul A float %s, %y; %b = fadd B float %s, %y; %z = icmp eq i32 %i, 77; %t = select i1 %z, float %b, float %a", "%n", "ret float %t"
    ),
}  # fmt: skip
SIGNATURE = "float (float noundef %x, float noundef %y, ptr noundef %p, ptr noundef %q, i32 noundef %n)"
REST = "declare void @use(float)\ndeclare float @pure(float) memory(none) nounwind willreturn\n"
REST += "!0 = !{float 1.0}\n!1 = !{float 2.5}\n!2 = !{float 2.5}\n"


def of_bodies(source, target, attributes=""):
    return check(function("src", source, SIGNATURE) + function("tgt", target, f"{SIGNATURE} {attributes}") + REST)


@pytest.mark.parametrize("place", PLACES)
def test_a_flag_stays_where_it_is(place):
    def body(a, b):
        return PLACES[place].replace(" A ", f" {a} ").replace(" B ", f" {b} ")

    assert of_bodies(body("reassoc", ""), body("reassoc", "")).verdict == "correct"
    for target in (body("", "reassoc"), body("reassoc", "reassoc")):
        result = of_bodies(body("reassoc", ""), target)
        assert (result.verdict, result.method) == ("incorrect", "licences"), result.reason


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        ("", "!0", "incorrect"),
        ("!0", "!1", "incorrect"),
        ("!1", "!0", "correct"),
        ("!1", "!2", "correct"),
        ("!1", "", "correct"),
    ],
)
@pytest.mark.parametrize("operation", ["fdiv float %x, %y", "call float @pure(float %x)", "fneg float %x"])
def test_an_error_bound_may_only_tighten(operation, ours, theirs, expected):
    other = "%o = fdiv float %y, %x, !fpmath !1; store float %o, ptr %p; "
    source, target = (f"{other}%r = {operation}{node and ', !fpmath ' + node}" for node in (ours, theirs))
    is_in_doubt = ours and expected == "incorrect" and operation.startswith("call")
    assert of_bodies(source, target).verdict == ("unknown" if is_in_doubt else expected)


def test_a_fence_may_move_past_a_freeze():
    fence = "call float @llvm.arithmetic.fence.f32(float %b)"
    source, target = (
        f"%b = load float, ptr %p; %f = {fence}; %r = freeze float %f",
        f"%l = load float, ptr %p; %b = freeze float %l; %r = {fence}",
    )
    assert of_bodies(source, target).verdict == "correct"


def test_narrowing_a_fenced_value_again_does_not_bypass_the_fence():
    def of(*lines):
        fence = "%b = load float, ptr %p; %w = fpext float %b to double; %f = call double @llvm.arithmetic.fence.f64(double %w)"
        return "; ".join([fence, *lines])

    source = of("%m = call double @llvm.fabs.f64(double %f)", "%r = fptrunc double %m to float")
    magnitude = "%r = call float @llvm.fabs.f32(float %t)"
    assert of_bodies(source, of("%t = fptrunc double %f to float", magnitude)).verdict == "correct"
    assert "bypasses" in of_bodies(source, of("%t = fptrunc double %w to float", magnitude)).reason


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("%c = fcmp nnan uno float %x, %y; %r = select i1 %c, float %f, float %x", "ret float %x"),
        ("%m = fmul nnan nsz float %f, 0.0; store float %m, ptr %p; ret float %x", "store float 0.0, ptr %p; ret float %x"),
        ("%g = call float @llvm.arithmetic.fence.f32(float 0x7FF8000000000000); %r = fmul float 0x7FF8000000000000, %g", "ret float 0x7FF8000000000000"),
        ("%i = call i8 @llvm.fptoui.sat.i8.f32(float %f); %z = and i8 %i, 0; store i8 %z, ptr %p; ret float %x", "store i8 0, ptr %p; ret float %x"),
    ],
)  # fmt: skip
def test_dropping_a_fence_whose_value_does_not_matter_is_not_refuted(source, target):
    result = of_bodies(f"%f = call float @llvm.arithmetic.fence.f32(float %x); {source}", target)
    assert result.verdict in ("correct", "unknown"), result.reason


def test_a_flag_on_what_is_computed_from_undef_is_not_called_gained():
    rest = "%m = call { float, float } @llvm.modf.f32(float %a); %e = extractvalue { float, float } %m, 1; %r = call reassoc float @llvm.log.f32(float %e)"
    result = of_bodies(f"%a = fdiv float %x, undef; {rest}", rest.replace("%a", "0x7FF8000000000000"))
    assert result.verdict in ("correct", "unknown"), result.reason


def test_a_fence_in_a_loop_stays():
    fenced, plain = (
        LOOP.format(f"%a = fadd reassoc float %s, %y; %t = {each}", "%n", "ret float %t")
        for each in ("call float @llvm.arithmetic.fence.f32(float %a)", "select i1 true, float %a, float %a")
    )
    assert of_bodies(fenced, fenced).verdict == "correct"
    assert "fence `%t`" in of_bodies(fenced, plain).reason


@pytest.mark.parametrize("name", ["unsafe-fp-math", "approx-func-fp-math", "less-precise-fpmad", "no-nans-fp-math"])
def test_a_gained_attribute_is_named(name):
    body = "%r = fadd fast float %x, %y"
    result = of_bodies(body, body, f'"{name}"="true"')
    assert result.verdict == "incorrect"
    assert name in result.reason


@pytest.mark.parametrize("size", [0, 200], ids=["run", "opaque"])
@pytest.mark.parametrize(
    ("flag", "attribute", "expected"),
    [("", "", "correct"), ("arcp", "", "incorrect"), ("", '"unsafe-fp-math"="true"', "incorrect")],
)
def test_a_callee_gains_nothing(flag, attribute, expected, size):
    def side(operands, flag, attribute):
        padding = "".join(f"%p{n} = add i32 %n, {n}; " for n in range(size * 2))
        inner = function(
            "inner", f"{padding}%m = fmul float {operands}; %r = fdiv {flag} float %m, %y", f"{SIGNATURE} {attribute}"
        )
        call = "%r = call float @{}(float %a, float %y, ptr %p, ptr %q, i32 %n)"
        callers = (("middle", "inner"), ("f", "middle"))
        texts = (
            function(name, "%a = fdiv arcp float %y, %x; " + call.format(callee), SIGNATURE) for name, callee in callers
        )
        return inner + "".join(texts)

    result = check((side("%x, %y", "", ""), side("%y, %x", flag, attribute)), undef_inputs=True)
    assert result.verdict == expected, result.reason
    assert expected == "correct" or "@inner" in result.reason


def test_a_fence_of_undef_is_not_taken_for_dropped():
    fence = "%r = call float @llvm.arithmetic.fence.f32(float {})"
    result = of_bodies("%m = alloca float; %u = load float, ptr %m; " + fence.format("%u"), fence.format("undef"))
    assert result.verdict != "incorrect", result.reason


def test_a_sign_may_change_before_a_widening_inside_a_fence():
    fenced = "%f = call double @llvm.arithmetic.fence.f64(double %a); %r = fptrunc double %f to float"
    source = "%w = fpext float %x to double; %a = call nnan double @llvm.fabs.f64(double %w); "
    target = "%w = call nnan float @llvm.fabs.f32(float %x); %a = fpext float %w to double; "
    assert of_bodies(source + fenced, target + fenced).verdict == "correct"
