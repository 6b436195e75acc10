import ast
import inspect
import subprocess
import sys
from importlib import import_module

import pytest
from support import function, needs_clang, needs_llvm, pair, tool

import llfp
from llfp.check.driver import comparison

SAME, PLUS_ZERO, MINUS_ZERO = "ret float %x", "%r = fadd float %x, 0.0", "%r = fadd float %x, -0.0"
RIGHT, WRONG = pair(MINUS_ZERO, SAME), pair(PLUS_ZERO, SAME)


def verdicts(*inputs, **keywords):
    return [(result.function, result.verdict) for result in llfp.check(*inputs, **keywords)]


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    return [folder / name for name in files]


@pytest.mark.parametrize("first", ["", "import llfp.check.result", "from llfp.lint import as_sarif"])
def test_check_is_a_function_and_a_package_whatever_came_first(first):
    script = f"""
{first}
import llfp
from llfp import check
import llfp.check.result
assert [each.verdict for each in (*check({RIGHT!r}), *llfp.check({WRONG!r}))] == ["correct", "incorrect"]
from llfp.check.result import Result
assert Result is llfp.Result and callable(llfp.lint.as_sarif) and callable(llfp.triage.Status)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_check_has_its_signature():
    assert "passes" in inspect.signature(llfp.check).parameters


def test_importing_the_package_imports_no_tool():
    script = (
        "import llfp, sys; print([name for name in sys.modules if name.startswith('llfp') and name.count('.') > 1])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_the_names_of_pairs():
    text = RIGHT + pair(PLUS_ZERO, SAME, suffix="_add") + pair(SAME, SAME, suffix="12") + function("srcery", SAME)
    assert verdicts(text) == [("src", "correct"), ("src_add", "incorrect"), ("src12", "correct")]
    for name in ("add", "src_add", "@tgt_add"):
        assert verdicts(text, functions=[name]) == [("src_add", "incorrect")]
    assert verdicts(text, source_function="tgt12", target_function="srcery") == [("tgt12", "correct")]


def test_a_source_without_a_target_is_an_error_unless_it_is_called():
    with pytest.raises(llfp.InputError, match="@src_a has no @tgt_a"):
        verdicts(RIGHT + function("src_a", SAME))
    caller = function("user", "%r = call float @src_a(float %x)")
    assert verdicts(RIGHT + function("src_a", SAME) + caller) == [("src", "correct")]


def test_text_paths_modules_and_functions_agree(tmp_path):
    before = function("f", PLUS_ZERO) + function("same", SAME) + function("gone", SAME)
    after = function("same", SAME) + function("f", SAME)
    expected, modules = [("f", "incorrect"), ("same", "correct")], (llfp.parse(before), llfp.parse(after))
    assert verdicts(before, after) == verdicts(*modules) == verdicts(modules[0], after) == expected
    assert verdicts(*write(tmp_path, {"a.ll": before, "b.ll": after})) == expected
    source, target = (module.functions["f"] for module in modules)
    assert verdicts(source, target) == expected[:1]
    both = llfp.check_functions([(source, target), (source, source)])
    assert [result.verdict for result in both] == ["incorrect", "correct"]


def test_a_changed_function_is_checked_as_it_is_now():
    module = llfp.parse(WRONG)
    module.functions["src"].blocks[0].instructions[0].flags = frozenset({"nsz"})
    assert verdicts(module) == [("src", "correct")]


def test_a_folder(tmp_path):
    files = {
        "a.src.ll": function("f", PLUS_ZERO),
        "a.tgt.ll": function("f", SAME),
        "b.ll": "define float @src(",
        "c.ll": function("unrelated", SAME),
        "d.ll": pair("%r = fadd float %x, %nothing", SAME, suffix="1") + RIGHT,
        "e.src.ll": function("f", SAME),
        "notes.txt": WRONG,
        "deeper/f.ll": RIGHT,
    }
    write(tmp_path, files)
    errors = []
    results = list(llfp.check(tmp_path, on_error=errors.append))
    assert [(each.file, each.verdict) for each in results] == [
        (str(tmp_path / "a.src.ll"), "incorrect"),
        (str(tmp_path / "d.ll"), "correct"),
        (str(tmp_path / "deeper/f.ll"), "correct"),
    ]
    assert [error.span.file for error in errors] == [str(tmp_path / name) for name in ("b.ll", "d.ll", "e.src.ll")]
    assert all(each.seconds > 0 for each in results)
    assert verdicts(tmp_path / "a.src.ll") == verdicts(tmp_path / "a.tgt.ll") == [("f", "incorrect")]


def test_without_a_handler_the_first_error_comes_after_the_results():
    results = llfp.check(pair("%r = fadd float %x, %nothing", SAME, suffix="1") + RIGHT)
    assert next(results).function == "src"
    with pytest.raises(llfp.InputError, match="nothing"):
        next(results)


@pytest.mark.parametrize("inputs", [[function("f", SAME)], [function("f", SAME), function("g", SAME)], []])
def test_nothing_to_compare(inputs):
    with pytest.raises(llfp.InputError, match="nothing to compare"):
        verdicts(*inputs)


def test_the_time_out_holds_for_one_pair(monkeypatch):
    monkeypatch.setattr(comparison, "decide", lambda *_: sum(range(1 << 60)))
    (result,) = llfp.check(RIGHT, options=llfp.Options(timeout=0.1), jobs=1)
    assert (result.function, result.verdict, result.reason) == ("src", "unknown", "timed out after 0.1 s")


def test_compare():
    (compared,) = llfp.compare(pair("%r = fmul float %x, 1.0", SAME))
    assert compared.result.verdict == "correct"
    assert {"nan=ieee", "nan=riscv"} <= set(compared.outlawed_by) and "nan=any" not in compared.outlawed_by
    (compared,) = llfp.compare(pair(SAME, "%r = fmul float %x, 1.0"))
    assert compared.permitted_by == ["nan-bits=ignore"]


@needs_llvm
def test_passes_take_only_what_changed_in_more_than_numbering():
    text = """
define float @folded(float %x) {
  %r = fadd float %x, -0.0, !fpmath !0
  ret float %r
}
define float @kept(float %x) #0 {
  %r = fadd float %x, 1.0, !fpmath !1
  ret float %r
}
attributes #0 = { nounwind }
!0 = !{float 1.5}
!1 = !{float 2.5}
"""
    assert verdicts(text, passes="instsimplify") == [("folded", "correct")]
    assert verdicts(text, passes="verify") == []
    assert [name for name, _ in verdicts(text, passes="function-attrs")] == ["folded", "kept"]


@needs_llvm
def test_run_lines_and_bitcode(tmp_path):
    runs = "; RUN: opt < %s -S \\\n; RUN:   -passes=instsimplify | FileCheck %s\n"
    (path,) = write(tmp_path, {"t.ll": runs + function("f", MINUS_ZERO)})
    assert verdicts(path, run_lines=True) == verdicts(tmp_path, run_lines=True) == [("f", "correct")]
    subprocess.run([tool("opt"), path, "-o", tmp_path / "t.bc"], check=True)
    assert verdicts(tmp_path / "t.bc", function("f", SAME)) == [("f", "correct")]


@needs_clang
def test_c(tmp_path):
    (path,) = write(tmp_path, {"f.c": "float twice(float x) { return -x * -2.0f; }"})
    assert verdicts(path, passes="mem2reg,instcombine") == [("twice", "correct")]


@needs_llvm
def test_the_pass_that_first_made_it_wrong_is_named():
    """Folding `x * 1.0` is wrong under this rule, whatever the version of LLVM."""
    text = function("f", "%dead = fneg float %x; %a = fmul float %x, 1.0; br label %next; next:; ret float %a")
    options = llfp.Options(rules=llfp.Rules(nan="ieee"))
    (result,) = llfp.check(text, passes="dce,instsimplify,simplifycfg", options=options)
    assert result.verdict == "incorrect"
    assert "first made wrong by InstSimplifyPass (change 2 of 3)" in result.notes


def test_type_checkers_see_the_same_names():
    imports = [node for node in ast.walk(ast.parse(inspect.getsource(llfp))) if isinstance(node, ast.ImportFrom)]
    assert {alias.asname: node.module for node in imports for alias in node.names if alias.asname} == llfp._HOMES


def test_progress_over_parsed_pairs_counts_them():
    seen, sides = [], tuple(llfp.parse(RIGHT).functions.values())
    assert len(list(llfp.check_functions([sides] * 3, jobs=1, on_progress=lambda *each: seen.append(each)))) == 3
    assert seen[0] == (0, 3)
    assert seen[-1] == (pytest.approx(3), 3)


@needs_clang
def test_instcombine_need_not_reach_a_fixpoint(tmp_path):
    code = "double sum(double a, double b, double *e) { double s = a + b, v = s - a; *e = (a - (s - v)) + (b - v);"
    [file] = write(tmp_path, {"sum.c": code + " return s; }"})
    with pytest.raises(llfp.InputError, match="fixpoint"):
        verdicts(file, passes="instcombine<verify-fixpoint>")
    assert verdicts(file, passes="instcombine") == [("sum", "correct")]


@needs_llvm
@pytest.mark.parametrize(
    ("last", "verdict", "said"),
    [
        ("instcombine", "correct", "each of 2 changes is right by itself"),
        ("loop-unroll<runtime;O3>", "unknown", "change 2 of 2, by LoopUnrollPass, is unknown"),
    ],
)
def test_an_undecided_pipeline_is_checked_pass_by_pass(monkeypatch, last, verdict, said):
    undecided = llfp.Result("", "", llfp.Verdict.UNKNOWN, "timed out", "smt")
    monkeypatch.setattr(import_module("llfp.check.driver.comparison"), "decide", lambda *_: undecided)
    text = """define float @f(float %x, i32 %n) {
    entry: %m = alloca float  store float %x, ptr %m  br label %l
    l: %i = phi i32 [0, %entry], [%j, %l]  %s = load float, ptr %m  %t = fdiv float %s, 2.0  store float %t, ptr %m
       %j = add nsw i32 %i, 1  %c = icmp slt i32 %j, %n  br i1 %c, label %l, label %e
    e: %r = phi float [%t, %l]  ret float %r
    }"""
    [result] = llfp.check(text, passes=f"sroa,{last}", options=llfp.Options(timeout=3))
    assert result.verdict == verdict and said in " ".join([result.reason, *result.notes])
