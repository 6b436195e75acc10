"""Rewritten values among vectors, memory, calls and loops."""

import pytest
from case import check
from support import pair

SUM = "%a = fadd reassoc float %x, %y; %s = fadd reassoc float %a, %z"
REGROUPED = "%a = fadd reassoc float %y, %z; %s = fadd reassoc float %x, %a"
WRONG = "%a = fsub reassoc float %y, %z; %s = fadd reassoc float %x, %a"
SIGNATURE = "float (float %x, float %y, float %z, ptr %p)"
USES = [
    "store float %s, ptr %p; ret float %x",
    "call void @use(float %s); %r = fmul float %s, %s",
    "%i = fptosi float %s to i32; store i32 %i, ptr %p; ret float %x",
    "%c = fcmp ogt float %s, 1.0; br i1 %c, label %t, label %f; t:; ret float %x; f:; ret float %y",
    "%l = load float, ptr %p; %m = fmul float %s, %l; %n = fdiv arcp float %m, 4.0; %r = fneg float %n",
]


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize(("target", "verdict"), [(REGROUPED, "allowed"), (WRONG, "incorrect")])
def test_a_rewritten_value_may_feed_anything(use, target, verdict):
    result = check(pair(f"{SUM}; {use}", f"{target}; {use}", SIGNATURE) + "declare void @use(float)")
    assert result.verdict == verdict, result.reason


def test_all_else_must_refine_exactly():
    result = check(pair(f"{SUM}; store float %x, ptr %p; ret float %s", f"{REGROUPED}; ret float %s", SIGNATURE))
    assert result.verdict == "incorrect"
    assert "the memory at" in result.reason


def loop(step):
    return (
        "br label %l; l:; %x = phi float [0.0, %0], [%s, %l]; %i = phi i32 [0, %0], [%j, %l];"
        f"{step}; %j = add i32 %i, 1; %c = icmp ult i32 %j, %n; br i1 %c, label %l, label %e; e:; ret float %s"
    )


@pytest.mark.parametrize(("target", "verdict"), [(REGROUPED, "allowed"), (WRONG, "incorrect")])
def test_a_loop_body(target, verdict):
    result = check(pair(loop(SUM), loop(target), "float (float %y, float %z, i32 %n)"))
    assert result.verdict == verdict, result.reason


@pytest.mark.parametrize(
    ("flag", "last", "verdict"), [("reassoc", 1, "allowed"), ("reassoc", 0, "incorrect"), ("nsz", 1, "incorrect")]
)
def test_a_reduction_as_a_tree(flag, last, verdict):
    source = f"%r = call {flag} float @llvm.vector.reduce.fadd.v4f32(float -0.0, <4 x float> %v)"
    target = (
        "%h = shufflevector <4 x float> %v, <4 x float> poison, <4 x i32> <i32 2, i32 3, i32 poison, i32 poison>;"
        "%s = fadd <4 x float> %v, %h; %a = extractelement <4 x float> %s, i32 0;"
        f"%b = extractelement <4 x float> %s, i32 {last}; %r = fadd float %a, %b"
    )
    assert check(pair(source, target, "float (<4 x float> %v)")).verdict == verdict


def test_the_wrong_lane_is_shown_and_not_the_rounded_one():
    source = (
        "%a = fmul fast <2 x float> %x, splat (float 0x3FF3333340000000);"
        "%r = fmul fast <2 x float> %a, splat (float 7.0)"
    )
    target = "%r = fmul fast <2 x float> %x, <float 0x4020CCCCE0000000, float 9.0>"
    result = check(pair(source, target, "<2 x float> (<2 x float> %x)"))
    assert result.verdict == "incorrect"
    assert result.reason.startswith("element 1 ")


@pytest.mark.parametrize(
    ("flag", "narrow", "verdict"), [("afn", "exp", "allowed"), ("fast", "exp", "allowed"), ("afn", "exp2", "incorrect")]
)
def test_narrowing_a_library_call(flag, narrow, verdict):
    source = f"%w = fpext float %x to double; %e = call {flag} double @exp(double %w); %r = fptrunc double %e to float"
    declarations = f"declare double @exp(double)\ndeclare float @{narrow}f(float)"
    assert check(pair(source, f"%r = call {flag} float @{narrow}f(float %x)") + declarations).verdict == verdict


def test_two_freezes_in_the_target_are_two_values():
    source = "%f = freeze float poison; %a = fadd reassoc float %f, %x; %r = fsub reassoc float %a, %f"
    target = "%f = freeze float poison; %g = freeze float poison; %a = fsub float %f, %g; %r = fadd float %a, %x"
    assert check(pair(source, target)).verdict in ("incorrect", "unknown")


def test_a_rewritten_value_in_a_local_that_escapes():
    use = "%l = alloca float; store float %s, ptr %l; call void @take(ptr %l); %r = load float, ptr %l"
    assert (
        check(pair(f"{SUM}; {use}", f"{REGROUPED}; {use}", SIGNATURE) + "declare void @take(ptr)").verdict == "allowed"
    )
