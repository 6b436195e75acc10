"""The oracle against the labelled cases, and on the freedoms that it must not take for differences."""

import re
from contextlib import suppress

import pytest
from case import load_all
from soundness.lanes import Unsupported
from soundness.oracle import Oracle
from soundness.routines import PREAMBLE
from support import function

import llfp


def sides(source, target, signature="float (float %x)"):
    module = llfp.parse(function("src", source, signature) + function("tgt", target, signature))
    return module.functions["src"], module.functions["tgt"]


def difference(source, target, tries=400):
    return Oracle(source).search(target, tries)


@pytest.mark.parametrize(("folder", "share"), [("bugs", 0.85), ("hard", 0.6), ("soundness", 0.58)])
def test_agrees_with_the_labels(folder, share):
    wrong, found = set(), set()
    for case in load_all(folder):
        name, (source, target) = case.name, case.functions()
        if "incorrect" in case.expected:
            wrong.add(name)
        with suppress(Unsupported):
            found |= {name} if difference(source, target, 120 if name in wrong else 30) else set()
    assert found <= wrong
    assert len(found) >= share * len(wrong) > 0


@pytest.mark.parametrize(
    ("free", "fixed"),
    [
        ("%r = fmul float %x, 1.0", "ret float %x"),
        ("%r = fneg nsz float %x", "%r = fneg float %x"),
        ("%r = fneg nnan float %x", "%r = fneg float %x"),
        ("%r = fneg ninf float %x", "%r = fneg float %x"),
        ("ret float %x", "%r = freeze float %x"),
        ("ret float poison", "ret float undef"),
        (
            "%r = call float @llvm.fmuladd.f32(float %x, float %x, float -1.0)",
            "%r = call float @llvm.fma.f32(float %x, float %x, float -1.0)",
        ),
        (
            "%r = call float @llvm.minnum.f32(float %x, float 1.0)",
            "%r = call float @llvm.minimumnum.f32(float %x, float 1.0)",
        ),
    ],
)
def test_a_freedom_may_be_given_up_but_not_gained(free, fixed):
    assert not difference(*sides(free, fixed))
    assert difference(*sides(fixed, free))


_LOCAL = "%a = alloca [2 x i32], align 4; "
_LOAD = "%r = load i32, ptr %p"


@pytest.mark.parametrize(
    ("free", "fixed", "kind"),
    [
        (f"{_LOAD}, align 8", f"{_LOAD}, align 4", "undefined"),
        (f"{_LOAD}, !range !{{i32 0, i32 4}}", _LOAD, "result"),
        (f"{_LOAD}; store i32 %r, ptr %p", _LOAD, "a new store|undefined"),
        ("%v = load i32, ptr %p; ret i32 0", "ret i32 0", "undefined"),
        ("%r = add i32 %x, %x", "%r = mul i32 %x, 2", "result"),
        (f"{_LOCAL}%r = load i32, ptr %a", "ret i32 7", "result"),
        (
            f"{_LOCAL}call void @llvm.lifetime.start.p0(ptr %a); call void @llvm.lifetime.end.p0(ptr %a)"
            "; store i32 1, ptr %a; ret i32 1",
            "ret i32 1",
            "undefined",
        ),
        (f"{_LOCAL}%b = getelementptr i8, ptr %a, i64 8; store i32 1, ptr %b; ret i32 1", "ret i32 1", "undefined"),
        (f"{_LOCAL}tail call void @use(ptr %a); ret i32 0", f"{_LOCAL}call void @use(ptr %a); ret i32 0", "undefined"),
        ("call void @use(ptr readonly %p); ret i32 0", "call void @use(ptr %p); ret i32 0", "undefined"),
        ("call void @use(ptr captures(none) %p); ret i32 0", "call void @use(ptr %p); ret i32 0", "undefined"),
        ("%r = call i32 @next() nounwind", "%r = call i32 @next()", "undefined"),
        ("%r = call i32 @next() memory(read)", "%r = call i32 @next()", "undefined"),
    ],
)
def test_memory_and_calls_may_become_more_defined_but_not_less(free, fixed, kind):
    signature = "i32 (ptr %p, i32 %x)"
    module = llfp.parse(PREAMBLE + function("loose", free, signature) + function("fixed", fixed, signature))
    free, fixed = module.functions["loose"], module.functions["fixed"]
    assert not difference(free, fixed, 100)
    assert re.match(kind, difference(fixed, free))


def _differences(source, target, signature, tries):
    """Those that some oracles find, each of which draws its own `vscale`."""
    module = llfp.parse(PREAMBLE + function("src", source, signature) + function("tgt", target, signature))
    return [Oracle(module.functions["src"], seed).search(module.functions["tgt"], tries) for seed in range(8)]


def test_a_scalable_vector_is_run_at_several_lengths():
    t = "<vscale x 1 x i8>"
    count = f"%s = call {t} @llvm.stepvector.nxv1i8(); %r = call i8 @llvm.vector.reduce.umax.nxv1i8({t} %s)"
    scaled = "%n = call i8 @llvm.vscale.i8(); %r = sub i8 %n, 1"
    assert not any(_differences(count, scaled, "i8 ()", 1))
    found = _differences(count, scaled.replace("%r =", "%m =") + "; %r = and i8 %m, 1", "i8 ()", 1)
    assert None in found and {"vscale 4" in each for each in found if each} == {True}


_TRIED = (
    "invoke void @opaque() to label %fine unwind label %pad; fine: ret i1 false; pad: %e = landingpad {{ ptr, i32 }} {}"
    "; %s = extractvalue {{ ptr, i32 }} %e, 1; %t = call i32 @llvm.eh.typeid.for.p0(ptr @type.a)"
    "; %r = icmp {} i32 %s, %t"
)


@pytest.mark.parametrize(
    ("clauses", "test", "differs"),
    [
        ("catch ptr @type.a catch ptr @type.b catch ptr @type.a", "eq", False),
        ("catch ptr @type.b catch ptr @type.a", "eq", True),
        ("catch ptr @type.a", "eq", True),
        ("cleanup catch ptr @type.a catch ptr @type.b", "eq", True),
        ("catch ptr @type.a catch ptr @type.b", "ne", True),
    ],
)
def test_a_landing_pad_selects_by_type(clauses, test, differs):
    sides = _TRIED.format("catch ptr @type.a catch ptr @type.b", "eq"), _TRIED.format(clauses, test)
    assert any(_differences(*sides, "i1 () personality ptr @__gxx_personality_v0", 25)) == differs


def test_rewrite_flags_excuse_rounding_alone():
    source = "%a = fmul fast float %x, 3.0; %r = fdiv fast float %a, 5.0"
    rounded, wrong = (sides(source, f"%r = fmul fast float %x, {each}") for each in ("0x3FE3333340000000", "15.0"))
    assert not difference(*rounded)
    assert not Oracle(rounded[0]).differs_grossly(rounded[1])
    assert difference(*wrong)
    assert Oracle(wrong[0]).differs_grossly(wrong[1])
