"""`strictify`, `unstrictify` and `inline`."""

import pytest
from opt.instances import Setting, spell
from opt.running import body, define, run

from llfp.ir.analysis.operations import CONSTRAINABLE
from llfp.opt import optimize
from llfp.semantics.rules import Rules

PLAIN_NAN = Rules(constrained_nan="plain")
SIGNATURES = {
    **dict.fromkeys(("fadd", "fsub", "fmul", "fdiv", "frem", "pow", "atan2"), ("float", ["float %x", "float %y"])),
    **dict.fromkeys(("minnum", "maxnum", "minimum", "maximum"), ("float", ["float %x", "float %y"])),
    **dict.fromkeys(("fma", "fmuladd"), ("float", ["float %x", "float %y", "float %x"])),
    **dict.fromkeys(("fptosi", "fptoui", "lrint", "llrint", "lround", "llround"), ("i64", ["float %x"])),
    **dict.fromkeys(("sitofp", "uitofp"), ("float", ["i32 %n"])),
    **dict.fromkeys(("ldexp", "powi"), ("float", ["float %x", "i32 %n"])),
    "fcmp": ("i1", ["float %x", "float %y"]),
    "fpext": ("double", ["float %x"]),
    "fptrunc": ("half", ["float %x"]),
}


def test_every_operation_goes_there_and_back():
    text = ""
    for name in sorted(CONSTRAINABLE - {"fcmps"}):
        result, operands = SIGNATURES.get(name, ("float", ["float %x"]))
        operation = spell(name, result, operands, Setting(), predicate="olt" * (name == "fcmp"))
        operation = operation.replace("ldexp.f32", "ldexp.f32.i32").replace("powi.f32", "powi.f32.i32")
        text += define(f"%r = {operation};ret {result} %r", "float %x, float %y, i32 %n", name=f"f.{name}")
    strict = run(text, "strictify")
    assert all('metadata !"fpexcept.ignore") strictfp' in body(strict, name)[0] for name in strict.changed)
    back, same = run(strict.text, "unstrictify", PLAIN_NAN), run(text, "strip-flags")
    assert len(back.changed) == len(CONSTRAINABLE) - 1
    assert all(body(back, name) == body(same, name) for name in back.changed)


def test_calls_and_attributes_become_strict():
    code = "%t = fcmp true float %x, %y;%a = call float @g(float %x);%r = select i1 %t, float %a, float %y;ret float %r"
    text = define(code, attributes="memory(argmem: read) speculatable") + "declare float @g(float)\n"
    result = run(text, "strictify")
    assert body(result)[:2] == ["%a = call float @g(float %x) strictfp", "%r = select i1 true, float %a, float %y"]
    assert "memory(none, argmem: read, inaccessiblemem: readwrite) strictfp {" in result.text
    assert not run(result.text, "strictify").changed


def test_another_environment_is_a_change_of_meaning_that_the_check_steps_over():
    text = define("%a = fdiv float 1.0, 3.0;%b = fadd float 1.0, 1.0;%r = fmul float %a, %b;ret float %r")
    result = optimize(text, "strictify,simplify", rounding="upward", exceptions="strict", jobs=1)
    assert not result.left_alone and len(body(result)) == 3 and result.text.count('"round.upward"') == 2


@pytest.mark.parametrize(
    ("code", "promise", "rules", "refusal"),
    [
        ("%r = call float strict.sqrt.f32(float %x | tonearest ignore)", "", Rules(), "signalling"),
        ("%r = call float strict.sqrt.f32(float %x | tonearest ignore)", "nofpclass(snan)", Rules(), None),
        ("%r = call float strict.sqrt.f32(float %x | tonearest ignore)", "", PLAIN_NAN, None),
        ("%r = call float strict.sqrt.f32(float %x | dynamic ignore)", "", PLAIN_NAN, "not in the default"),
        ("%r = call float strict.sqrt.f32(float %x | tonearest maytrap)", "", PLAIN_NAN, "not in the default"),
        ("%t = call i1 strict.fcmps.f32(float %x, float %x | olt ignore);%r = fneg float %x", "", Rules(), None),
        ("%r = call float strict.floor.f32(float %x | ignore);call void @g() strictfp", "", PLAIN_NAN, "may read"),
    ],
)
def test_the_inverse_needs_the_default_environment_throughout(code, promise, rules, refusal):
    result = run(define(f"{code};ret float %r", f"float {promise} %x") + "declare void @g()\n", "unstrictify", rules)
    [remark] = result.remarks
    assert remark.declined and refusal in remark.message if refusal else "strictfp" not in result.text
    assert bool(result.changed) != bool(refusal)


CALLEE = define(
    "0:;%p = alloca float;store float %x, ptr %p;%c = fcmp olt float %x, %y;br i1 %c, label %t, label %e;"
    "t:;%1 = load float, ptr %p;ret float %1;e:;%s = phi float [%y, %0];"
    "%r = call float @twice(float %s);ret float %r",
    name="g",
) + define("%r = fadd float %x, %x;ret float %r", "float %x", name="twice")


@pytest.mark.parametrize("strict", ["", "strictfp"])
def test_a_plain_callee_is_inlined_and_converted(strict):
    caller = define(
        f"e:;br i1 %c, label %t, label %j;t:;%a = call float @g(float %x, float %y) {strict};"
        f"%b = call float @g(float %a, float %x) {strict};br label %j;"
        "j:;%r = phi float [%b, %t], [%y, %e];ret float %r",
        "float %x, float %y, i1 %c",
        strict,
    )
    found = "\n".join(body(run(CALLEE + caller, "inline")))
    assert "@g" not in found and "@twice" not in found and found.startswith("%p.1 = alloca")
    assert found.count("constrained") == (4 if strict else 0)


def test_a_strict_callee_is_refused_in_a_plain_caller():
    callee = define("%r = call float strict.sqrt.f32(float %x | dynamic strict);ret float %r", "float %x", name="g")
    call = "%r = call float @g(float %x) strictfp;ret float %r"
    result = run(callee + define(call), "inline")
    assert not result.changed and "@g is strict, and its caller is not" in result.remarks[0].message
    assert "round.dynamic" in body(run(callee + define(call, attributes="strictfp"), "inline"))[0]


@pytest.mark.parametrize(
    "callee",
    [
        define("ret float %x", "float %x", "noinline", "g"),
        define("ret float %x", "float %x", '"denormal-fp-math"="preserve-sign"', "g"),
        define("ret float %x", "float %x", name="g").replace("define", "define weak"),
    ],
)
def test_some_callees_stay_calls(callee):
    assert not run(callee + define("%r = call float @g(float %x);ret float %r"), "inline").changed


def test_recursion_ends_and_a_callee_need_not_return():
    recursive = define("%r = call float @g(float %x);ret float %r", "float %x", name="g")
    stuck = "define float @h() {\nunreachable\n}\n"
    caller = define("%a = call float @g(float %x);%r = call float @h();ret float %r")
    assert body(run(recursive + stuck + caller, "inline", proved=False)) == [
        "%r.1 = call float @g(float %x)",
        "unreachable",
        "ret float poison",
    ]


def test_a_call_that_becomes_an_instruction_loses_the_metadata_of_calls():
    call = "%r = call float strict.fdiv.f32(float %x, float %y | tonearest ignore)"
    text = define(f'{call}, !prof !{{!"branch_weights", i32 3}}, !fpmath !{{float 2.5}};ret float %r')
    written = run(text, "unstrictify", PLAIN_NAN).text
    assert "!fpmath" in written and "!prof" not in written
