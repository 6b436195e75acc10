"""An acceptance shows an input on which the source is defined, and no budget stands in for undefined behaviour."""

import pytest
from case import bodies, check
from support import json_lines, needs_clang, pair, run_cli

CONTRADICTION = (
    "%n = fcmp olt float %x, 0.0; call void @llvm.assume(i1 %n); %p = fcmp ogt float %x, 0.0;"
    "call void @llvm.assume(i1 %p); %q = fdiv float 1.0, %x; ret float %q"
)


def shown(result):
    return [lane.text for each in result.witness.inputs for lane in each.lanes]


def test_the_witness_meets_what_the_source_assumes():
    source = "%c = fcmp oeq float %x, -2.5; call void @llvm.assume(i1 %c); %q = udiv i8 1, %n; ret float %x"
    result = check(bodies("float (float %x, i8 %n)", source, "ret float -2.5"))
    assert (result.verdict, result.vacuous) == ("correct", False)
    assert shown(result)[0] == "-2.5" and shown(result)[1] != "0"


def test_the_witness_has_the_rounding_mode_that_the_source_promises():
    source = (
        "%r = call float @llvm.experimental.constrained.fadd.f32(float %x, float 1.0, "
        'metadata !"round.upward", metadata !"fpexcept.strict") strictfp'
    )
    result = check(bodies("float (float %x) strictfp", source, source.replace("%x, float 1.0", "1.0, float %x")))
    assert result.witness.environment["rounding mode"] == "upward"


def test_a_witness_says_whether_it_was_followed_to_the_end():
    loop = "br label %l; l: %i = phi i32 [0, %0], [%j, %l]; %j = add i32 %i, 1; %c = icmp ult i32 %j, {};"
    loop += "br i1 %c, label %l, label %e; e: ret i32 %j"
    results = [check(bodies("i32 (i32 %n)", loop.format(bound), loop.format(bound))) for bound in ("%n", 1_000_000)]
    assert [each.witness.is_complete for each in results] == [True, False]


@pytest.mark.parametrize(
    ("source", "culprit"),
    [
        (CONTRADICTION, "llvm.assume(i1 %p)"),
        ("%f = freeze i1 poison; call void @llvm.assume(i1 %f); ret float %x", "llvm.assume(i1 %f)"),
        ("%a = alloca i8; %r = load float, ptr %a", "`%r`"),
    ],
)
def test_a_source_that_is_never_defined_is_named(source, culprit):
    result = check(bodies("float (float %x)", source, "ret float 42.0"))
    assert (result.verdict, result.vacuous, result.witness) == ("correct", True, None)
    assert culprit in result.reason


def test_text_summary_and_json_say_so():
    text = pair(CONTRADICTION, "ret float 42.0")
    printed = " ".join(run_cli("check", "-", input=text).stdout.split())
    assert "correct but vacuous" in printed and "on line 5" in printed and "1 correct (1 vacuous)" in printed
    assert json_lines(run_cli("check", "--json", "-", input=text))[0]["vacuous"] is True


def test_a_full_trace_prints_the_witness():
    text = pair("%r = fdiv float %x, 2.0", "%r = fmul float %x, 0.5")
    assert "float %x = 1.0" in run_cli("check", "--full-trace", "-", input=text).stdout


def test_advice_does_not_make_the_source_poison():
    source = (
        "%c = fcmp oeq float %x, 0x7FF0000000000000; %a = fadd float %x, 1.0; %r = select i1 %c, float 0.0, float %a"
    )
    result = check(bodies("float (float %x)", source, "ret float 42.0"))
    assert (result.verdict, result.notes) == ("incorrect", ())


def nested(depth):
    calls = (
        f"define float @f{i + 1}(float %x) {{ %a = fadd float %x, 1.0\n"
        f"%r = call float @f{i}(float %a)  ret float %r }}\n"
        for i in range(depth)
    )
    callees = "define float @f0(float %x) { ret float %x }\n" + "".join(calls)
    return callees + pair(*(f"%r = call float @f{each}(float %x)" for each in (depth, depth - 1)))


@pytest.mark.parametrize(("depth", "verdict", "words"), [(20, "incorrect", "the result"), (250, "unknown", "depth")])
def test_nested_calls_are_refuted_or_blamed_on_their_depth(depth, verdict, words):
    [result] = json_lines(run_cli("check", "--json", "-", input=nested(depth)))
    assert result["verdict"] == verdict and words in result["reason"] and "loop" not in result["reason"]


@needs_clang
def test_a_restrict_pointer_keeps_its_memory_across_a_call(tmp_path):
    file = tmp_path / "restrict.c"
    file.write_text("""struct S { void *context; double weight; };
        void log_it(void *);
        double f(struct S *restrict s) { double a = s->weight; log_it(s->context); return a + s->weight; }""")
    [result] = json_lines(run_cli("check", "--json", "--passes", "default<O2>", file))
    assert result["verdict"] == "correct"


def test_a_long_table_is_read_only_where_it_is_used():
    table = f"@t = constant [115000 x float] [{', '.join(f'float {i}.0' for i in range(115_000))}]\n"
    load = "%p = getelementptr inbounds float, ptr @t, i64 {}; %v = load float, ptr %p; %r = fadd float %x, %v"
    signature = "float (float %x, i64 %i)"
    text = table + pair(load.format("%i"), load.format("%i").replace("%x, %v", "%v, %x"), signature, "1")
    text += pair(load.format(99_999), "%r = fadd float %x, 99999.0", signature, "2")
    text += pair(load.format(99_999), "%r = fadd float %x, 99998.0", signature, "3")
    results = json_lines(run_cli("check", "--json", "--jobs", 1, "-", input=text))
    assert [each["verdict"] for each in results] == ["correct", "correct", "incorrect"]
