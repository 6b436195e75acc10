"""The rules that hold for every operation, merging and the removal of dead code."""

import random

import pytest
from opt.instances import SETTINGS, Setting, literal, simplified, spell
from opt.running import body, define, lines, run

import llfp
from llfp.check.result import Verdict
from llfp.ieee.formats import HALF, IEEE_FORMATS
from llfp.ir.analysis.fast_math import spelled
from llfp.opt.simplify.matching import literals
from llfp.semantics.rules import Rules

PLAIN_NAN = Rules(constrained_nan="plain")


@pytest.mark.parametrize("f", IEEE_FORMATS, ids=str)
@pytest.mark.parametrize("setting", [Setting(), Setting("dynamic", "maytrap"), Setting("upward", "strict")])
def test_each_general_rule_fires_and_is_proved(f, setting):
    one, nan = (f"{f} {literal(f, literals(f)[name])}" for name in ("1.0", "nan"))
    x = f"{f} %x"
    for rule, result, operation in [
        ("poison_operand", f, spell("fdiv", str(f), [x, f"{f} poison"], setting)),
        ("undef_operand", f, spell("frem", str(f), [f"{f} undef", x], setting)),
        ("constants", f, spell("fadd", str(f), [one, one], setting)),
        ("known_result", f, spell("fmul", str(f), [x, nan], setting)),
        ("known_test", "i1", spell("fcmp", "i1", [x, one], setting, predicate="uno")),
        ("proposed_test", "i1", spell("isinf", "i1", [x], setting)),
        ("follow_through", f, f"select i1 true, {x}, {one}"),
    ]:
        text = f"define {result} @f({f} nofpclass(nan) %x) {setting.attributes} {{\n"
        text += f"%r = {operation}\nret {result} %r\n}}\n"
        fired, found = simplified(text)
        assert (fired, found.verdict) == ([rule], Verdict.CORRECT), text


@pytest.mark.parametrize(
    ("operation", "expected"),
    [
        ("strict.fadd.f32(float 1.0, float 2.0 | dynamic strict)", "3.000000e+00"),
        ("strict.fsub.f32(float 1.0, float 1.0 | dynamic ignore)", None),
        ("strict.fsub.f32(float 1.0, float 1.0 | downward strict)", "-0.000000e+00"),
        ("strict.fdiv.f32(float 1.0, float 3.0 | dynamic ignore)", None),
        ("strict.fdiv.f32(float 1.0, float 3.0 | tonearest strict)", None),
        ("strict.fdiv.f32(float 1.0, float 3.0 | upward maytrap)", "0x3FD5555560000000"),
        ("strict.fdiv.f32(float 1.0, float 3.0 | downward ignore)", "0x3FD5555540000000"),
        ("strict.fdiv.f32(float 1.0, float 0.0 | dynamic strict)", None),
        ("strict.fdiv.f32(float 1.0, float 0.0 | dynamic maytrap)", "0x7FF0000000000000"),
        ("strict.fadd.f32(float 0x7FF4000000000000, float %x | dynamic maytrap)", "0x7FFC000000000000"),
        ("strict.fadd.f32(float 0x7FF8000000000000, float %x | dynamic strict)", None),
        ("strict.fadd.f32(float undef, float %x | dynamic strict)", None),
        ("strict.rint.f32(float 1.5 | tonearest strict)", None),
        ("strict.nearbyint.f32(float 1.5 | tonearest strict)", "2.000000e+00"),
        ("strict.trunc.f32(float -1.5 | strict)", "-1.000000e+00"),
        ("strict.sitofp.f32.i32(i32 16777217 | dynamic ignore)", None),
        ("strict.fmul.f32(float %x, float 1.0 | tonearest ignore)", None),
        ("@llvm.sin.f32(float 1.0)", None),
    ],
)
def test_constants_fold_only_if_all_modes_agree_and_no_flag_is_lost(operation, expected):
    result = run(define(f"%r = call float {operation};ret float %r"))
    assert body(result) == [f"ret float {expected}"] if expected else not result.changed


def test_the_rival_lets_a_signalling_nan_pass_only_where_exceptions_are_ignored():
    for exceptions, length in (("ignore", 1), ("maytrap", 2)):
        text = define(f"%r = call float strict.fmul.f32(float %x, float 1.0 | tonearest {exceptions});ret float %r")
        assert len(body(run(text, rules=PLAIN_NAN))) == length


@pytest.mark.parametrize(
    ("mode", "expected"), [("ieee", "0x36B0000000000000"), ("preserve-sign", "0.0"), ("dynamic", "%r")]
)
def test_constants_follow_the_denormal_mode(mode, expected):
    text = define("%r = fmul float 0x36A0000000000000, 2.0;ret float %r", attributes=f'"denormal-fp-math-f32"="{mode}"')
    assert body(run(text))[-1].startswith(f"ret float {expected}")


def test_vectors_and_structs_fold():
    vector = define("%r = fadd <2 x float> <float 1.0, float poison>, splat (float 1.0);ret <2 x float> %r")
    assert body(run(vector)) == ["ret <2 x float> <float 2.000000e+00, float poison>"]
    struct = "%s = call {float, i32} @llvm.frexp.f32.i32(float 8.0);%r = extractvalue {float, i32} %s, 1;ret i32 %r"
    assert body(run(define(struct))) == ["ret i32 4"]


def test_only_strict_dead_operations_stay():
    calls = (
        f"%{each} = call float strict.fdiv.f32(float %x, float %y | dynamic {each})" for each in ("ignore", "maytrap")
    )
    kept = "%strict = call float strict.fmul.f32(float %x, float %y | dynamic strict);%n = add i32 1, 2"
    result = run(define(f"{';'.join(calls)};{kept};ret float %x"))
    assert [line.split()[0] for line in body(result)] == ["%strict", "%n", "ret"]


def test_a_choice_that_another_use_sees_is_not_made_for_one():
    text = define("%a = fneg nsz float %x;store float %a, ptr %p;%r = fneg float %a;ret float %r", "float %x, ptr %p")
    assert not run(text).changed


@pytest.mark.parametrize(
    ("first", "between", "second", "merges"),
    [
        ("dynamic strict", "", "dynamic strict", True),
        ("dynamic strict", "", "dynamic ignore", True),
        ("dynamic ignore", "", "dynamic strict", False),
        ("dynamic ignore", "call void @g() strictfp", "dynamic ignore", False),
        ("dynamic ignore", "call void @g() strictfp memory(none) nounwind willreturn", "dynamic ignore", True),
        ("dynamic ignore", "call void @llvm.set.rounding(i32 0) strictfp", "dynamic ignore", False),
        ("upward ignore", "call void @g() strictfp", "upward ignore", True),
        ("upward strict", "call void @g() strictfp", "upward strict", False),
        ("upward ignore", "", "dynamic ignore", False),
        ("dynamic strict", "br i1 %c, label %t, label %e;t:;br label %e;e:", "dynamic strict", True),
        (
            "dynamic strict",
            "br i1 %c, label %t, label %e;t:;call void @g() strictfp;br label %e;e:",
            "dynamic strict",
            False,
        ),
    ],
)
def test_equal_operations_merge_where_the_environment_is_the_same(first, between, second, merges):
    text = define(
        f"%a = call float strict.fadd.f32(float %x, float %y | {first});store float %a, ptr %p;{between};"
        f"%b = call float strict.fadd.f32(float %y, float %x | {second});ret float %b",
        "float %x, float %y, ptr %p, i1 %c",
    )
    assert (body(run(text + "declare void @g()\n"))[-1] == "ret float %a") == merges


@pytest.mark.parametrize(("in_loop", "merges"), [("", True), ("call void @g() strictfp", False)])
def test_a_call_later_in_a_loop_stops_merging(in_loop, merges):
    add = "call float strict.fadd.f32(float %x, float %y | dynamic ignore)"
    text = define(
        f"%a = {add};call void @llvm.donothing() strictfp;br label %l;l:;%b = {add};{in_loop};"
        "br i1 %c, label %l, label %e;e:;%r = call float @llvm.copysign.f32(float %a, float %b) strictfp;ret float %r",
        "float %x, float %y, i1 %c",
    )
    result = run(text + "declare void @g()\n", proved=False)
    assert ("merge_equal" in [each.rule for each in result.remarks]) == merges


def test_a_merged_operation_keeps_only_the_shared_flags():
    text = define(
        "%a = fadd nnan ninf float %x, %y;%b = fadd ninf float %x, %y;%r = fcmp uno float %b, 0.0;"
        "store float %a, ptr %p;ret i1 %r",
        "float %x, float %y, ptr %p",
    )
    assert body(run(text))[:2] == ["%a = fadd ninf float %x, %y", "%r = fcmp uno float %a, 0.000000e+00"]


def test_remarks_name_the_flags_that_were_needed_even_upstream():
    text = define("%a = fmul fast float %x, 0.0;%b = fadd fast float %y, %y;%r = fcmp uno float %b, %a;ret i1 %r")
    found = {each.rule: (each.line, each.flags) for each in run(text).remarks}
    assert found["mul_zero"] == (2, ("nnan", "nsz"))
    assert found["known_test"] == (4, ("nnan",))


def test_one_folded_branch_decides_the_next_however_many_there_are():
    code = "".join(
        f"%c{n} = fcmp ogt float %v{n}, 0.0;br i1 %c{n}, label %t{n}, label %e{n};t{n}:;br label %j{n};"
        f"e{n}:;call void @g();br label %j{n};j{n}:;%v{n + 1} = phi float [{n + 1}.0, %t{n}], [%x, %e{n}];"
        for n in range(20)
    )
    result = run(define(f"%v0 = fneg float -1.0;{code}ret float %v20") + "declare void @g()\n")
    assert [line for line in body(result) if not line.startswith("br label")] == ["ret float 2.000000e+01"]


def test_a_block_whose_address_is_taken_stays():
    text = define("br i1 true, label %a, label %b;a:;ret float %x;b:;ret float %y")
    assert run(text).changed and not run(text + "@p = global ptr blockaddress(@f, %b)\n").changed


def random_branches(generator):
    """Any graph, cycles and repeated edges included. Each block counts in its phi, so that runs differ by path."""
    count = generator.randint(2, 6)
    edges = [[generator.randint(1, count) for _ in range(generator.randint(1, 3))] for _ in range(count)]
    code = ["%v0 = fneg float %x"]
    for block, targets in enumerate([*edges, []]):
        if block:
            arriving = [f"[%v{n}, %b{n}]" for n, each in enumerate(edges) for target in each if target == block]
            code.append(
                f"b{block}:;%p{block} = " + (f"phi float {', '.join(arriving)}" if arriving else "fneg float %y")
            )
            code.append(f"%v{block} = fadd float %p{block}, {1 << block}.0")
        labels = [f"label %b{each}" for each in targets]
        if len(labels) == 3:
            subject = generator.choice(["0", "1", "2", "%n"])
            code.append(f"switch i8 {subject}, {labels[0]} [i8 1, {labels[1]} i8 2, {labels[2]}]")
        elif len(labels) == 2:
            tested = generator.choice(["1.0", "99.0", f"%v{block}"])
            code.append(f"%c{block} = fcmp olt float {tested}, 50.0;br i1 %c{block}, {', '.join(labels)}")
        else:
            code.append(f"br {labels[0]}" if labels else f"ret float %v{block}")
    return define(";".join(["b0:", *code]), "float %x, float %y, i8 %n")


def test_folding_random_branches_keeps_the_result_and_the_module_valid():
    generator, folded = random.Random(0), 0
    for text in (random_branches(generator) for _ in range(60)):
        result = run(text, proved=False)
        folded += any(each.rule == "known_branch" for each in result.remarks)
        for n in range(3):
            before, after = (llfp.run(each, 1, 2, n, steps=300).result for each in (text, result.text))
            assert before is None or before == after, text
    assert folded > 30


def test_unreachable_code_may_define_itself():
    text = define("ret float %x;dead:;%a = fmul float %a, 1.0;%c = and i1 %c, %c;%b = fneg float %b;ret float %b")
    for passes in ("simplify", "infer-flags", "keep-checks", "raise-fpclass", "strictify"):
        assert body(run(text, passes))[0] == "ret float %x"


@pytest.mark.parametrize(
    "note",
    [
        "#dbg_value(float {}, !4, !DIExpression(), !5)",
        "call void @llvm.dbg.value(metadata float {}, metadata !4, metadata !DIExpression()), !dbg !5",
    ],
)
def test_debug_information_follows_a_replaced_value(note):
    text = lines(
        f"define float @f(float %x) !dbg !3 {{;%a = fmul float %x, 1.0, !dbg !5;{note.format('%a')};"
        f"%b = fneg float %x, !dbg !5;{note.format('%b')};ret float %a, !dbg !5;}};"
        "!llvm.dbg.cu = !{!0};!llvm.module.flags = !{!2};!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1);"
        '!1 = !DIFile(filename: "a.c", directory: "/");!2 = !{i32 2, !"Debug Info Version", i32 3};'
        '!3 = distinct !DISubprogram(name: "f", file: !1, line: 6, unit: !0, spFlags: DISPFlagDefinition);'
        '!4 = !DILocalVariable(name: "a", scope: !3);!5 = !DILocation(line: 7, scope: !3)'
    )
    result = run(text)
    assert note.format("%x") in result.text and note.format("poison") in result.text
    assert {(each.file, each.line) for each in result.remarks} == {("a.c", 7)}


def random_function(generator):
    """A few operations on halves, with many special constants and promises, so that rules often fire."""
    setting = generator.choice(SETTINGS)._replace(
        rounding=generator.choice(["", "", "dynamic", "downward", "tonearest"])
    )
    constants = [literal(HALF, bits) for bits in (*literals(HALF).values(), 1, 0x7C01, 0x4000)]
    values, code = ["%x", "%y"], []
    for place in range(generator.randint(1, 3)):
        name, count = generator.choice(
            [
                ("fadd", 2),
                ("fsub", 2),
                ("fmul", 2),
                ("fdiv", 2),
                ("fneg", 1),
                ("fabs", 1),
                ("copysign", 2),
                ("sqrt", 1),
                ("minnum", 2),
                ("maximum", 2),
                ("floor", 1),
                ("canonicalize", 1),
            ]
        )
        operands = [values[-1], *(generator.choice(generator.choice([values, constants])) for _ in range(count - 1))]
        generator.shuffle(operands)
        flags = " ".join(each for each in ("nnan", "ninf", "nsz") if generator.random() < 0.2)
        code.append(f"%v{place} = {spell(name, 'half', [f'half {each}' for each in operands], setting, flags)}")
        values.append(f"%v{place}")
    predicate = generator.choice(["oeq", "olt", "uge", "uno", "one"])
    test = spell("fcmp", "i1", [f"half {values[-1]}", f"half {generator.choice(constants)}"], setting, "", predicate)
    result, ending = generator.choice([("half", f"ret half {values[-1]}"), ("i1", f"%t = {test}\nret i1 %t")])
    parameters = ", ".join(f"half nofpclass({spelled(generator.randrange(1, 1023))}) %{each}" for each in "xy")
    return f"define {result} @f({parameters}) {setting.attributes} {{\n" + "\n".join(
        [*code, ending, "}\n"]
    ), setting.rules


@pytest.mark.parametrize("passes", ["simplify", "infer-flags", "raise-fpclass,lower-fpclass", "unstrictify"])
def test_random_functions_are_never_refuted(passes):
    generator = random.Random(passes)
    outcomes = [
        (text, *simplified(text, rules, passes)) for text, rules in (random_function(generator) for _ in range(100))
    ]
    assert [text for text, _, result in outcomes if result.verdict is Verdict.INCORRECT] == []
    assert sum(bool(fired) for _, fired, _ in outcomes) >= 10
