"""WebAssembly's intrinsics, against LLVM's constant folder and against what LLVM's own operations spell."""

import re

import pytest
from case import bodies, case, table, twins
from support import function, needs_llvm

import llfp
from llfp.ir.toolchain import run_opt

V, I = "<4 x float>", "<4 x i32>"  # noqa: E741
AB, ABC = f"{V} ({V} %a, {V} %b)", f"{V} ({V} %a, {V} %b, {V} %c)"
EDGES = [sign * (2.0**n + step) for n in (0, 31, 32, 63, 64) for step in (-2048, -1, -0.5, 0, 1) for sign in (1, -1)]


@needs_llvm
@pytest.mark.parametrize("sign", ["signed", "unsigned"])
@pytest.mark.parametrize("result", ["i32", "i64"])
def test_a_truncation_traps_just_where_llvm_does_not_fold_it(result, sign):
    call = f"%r = call {result} @llvm.wasm.trunc.{sign}.{result}.f64(double {{}})"
    numbers = [*(f"{each:.1f}" for each in EDGES), "0x7FF8000000000000", "0x7FF0000000000000"]
    text = "".join(function(f"f{n}", call.format(each), f"{result} ()") for n, each in enumerate(numbers))
    folded = re.findall(r"ret \w+ (\S+)", run_opt(text, ["-passes=instsimplify"]))
    module = llfp.parse(text)
    for n, expected in enumerate(folded):
        run = llfp.run(module, function=f"f{n}")
        if expected == "%r":
            assert run.ending == "traps", numbers[n]
        else:
            assert run.result.lanes[0].bits == {int(expected) % (1 << int(result[1:]))}, numbers[n]
    assert len(folded) == len(numbers)


def call(name, operands, result=V, to="%r"):
    return f"{to} = call {result} @llvm.{name}({operands})"


TRUNCATE = call("wasm.trunc.signed.i32.f32", "float %x", "i32")
SATURATE = call("fptosi.sat.i32.f32", "float %x", "i32")
BOTH, THREE = f"{V} %a, {V} %b", f"{V} %a, {V} %b, {V} %c"
RELAXED = call("wasm.relaxed.madd.v4f32", THREE)
SMALL = f"%a = sitofp <4 x i8> %n to {V}; "

test_twins = table(
    twins("trap", "i32 (float %x)", TRUNCATE, incorrect=[SATURATE, TRUNCATE.replace("signed", "unsigned")],
          correct=f"%y = fadd float %x, 0.0; {TRUNCATE.replace('%x', '%y')}"),
    twins("no trap", "i32 (float %x)", SATURATE, incorrect=[TRUNCATE, TRUNCATE.replace("trunc.", "trunc.saturate.un")],
          correct=TRUNCATE.replace("trunc.", "trunc.saturate.")),
    twins("a trap is no poison", "i32 (float %x)", "%r = fptosi float %x to i32", incorrect=TRUNCATE),
    twins("willreturn", "i32 (float noundef %x)", TRUNCATE, incorrect="i32 (float noundef %x) willreturn =>"),
    case(bodies("i32 (float %x)", TRUNCATE, f"{TRUNCATE.replace('%r', '%z')}; %r = fptosi float %x to i32"), "unproved",
         name="a trap is a use of undef", undef_inputs=True),
    case(bodies("i32 (float %x)", f"%z = fneg float %x; {TRUNCATE}", TRUNCATE), "correct", name="one use of undef",
         undef_inputs=True),
    twins("pmin", AB, call("wasm.pmin.v4f32", BOTH), correct=call("x86.sse.min.ps", f"{V} %b, {V} %a"),
          incorrect=[call("x86.sse.min.ps", BOTH), call("minimum.v4f32", BOTH)]),
    twins("pmax", AB, call("wasm.pmax.v4f32", BOTH), correct=call("x86.sse.max.ps", f"{V} %b, {V} %a"),
          incorrect=call("wasm.pmin.v4f32", BOTH)),
    twins("relaxed min", AB, call("wasm.relaxed.min.v4f32", BOTH), unknown=call("minimum.v4f32", BOTH),
          incorrect=call("wasm.relaxed.max.v4f32", BOTH)),
    twins("relaxed madd", ABC, RELAXED, correct=call("wasm.relaxed.madd.v4f32", f"{V} %b, {V} %a, {V} %c"),
          unproved=call("fma.v4f32", THREE), incorrect=RELAXED.replace("madd", "nmadd")),
    twins("relaxed in range", f"{I} (<4 x i8> %n)", SMALL + call("wasm.relaxed.trunc.signed", f"{V} %a", I),
          correct=f"%r = sext <4 x i8> %n to {I}", unknown=SMALL + call("wasm.relaxed.trunc.unsigned", f"{V} %a", I)),
)  # fmt: skip
