"""`llfp opt` and `llfp.optimize` as a user meets them."""

import pytest
from opt.running import define, outputs
from support import json_lines, needs_clang, run_cli

import llfp
from llfp.backend.latencies import GENERIC, Latencies
from llfp.cli import main
from llfp.opt import PASSES

FOLDS = define("%r = fadd nsz float %x, 0.0;ret float %r")
UNTOUCHED = "; a comment\ndefine i32 @other(i32 %n) {\n  %r = add i32 %n, 0   ; stays\n  ret i32 %r\n}\n"


def test_the_module_goes_to_standard_output_and_remarks_to_standard_error():
    done = run_cli("opt", "-", "--remarks", input=FOLDS + UNTOUCHED)
    assert done.returncode == 0 and "ret float %x" in done.stdout and UNTOUCHED in done.stdout
    assert done.stderr == (
        "<stdin>:2: remark: in @f, `%r = fadd nsz float %x, 0.000000e+00` is %x, relying on nsz [add_zero]\n"
    )


def test_schedule_is_checked_and_remarked_on():
    text = define("%a = fadd float %x, %y;%b = fadd float %a, %y;%d = fdiv float %x, %y;ret float %b")
    done = run_cli("opt", "-", "--passes", "schedule", "--remarks", input=text)
    assert done.returncode == 0 and done.stdout.index("fdiv") < done.stdout.index("fadd")
    assert "saves 4 cycles [schedule]" in done.stderr
    assert not llfp.optimize(text, "schedule", latencies=Latencies({**GENERIC.cycles, "fdiv.float": 0})).changed


def test_a_function_is_chosen_by_its_name_in_the_source():
    text = FOLDS + FOLDS.replace("@f", "@_Z5scaleff")
    assert llfp.optimize(text, functions=["scale"], check=False).changed == ("_Z5scaleff",)


def test_json_remarks_beside_an_output_file(tmp_path):
    done = run_cli("opt", "-", "--remarks", "--json", "-o", tmp_path / "out.ll", input=FOLDS)
    [remark] = json_lines(done)
    assert (remark["rule"], remark["flags"], remark["line"]) == ("add_zero", ["nsz"], 2)
    assert "fadd" not in (tmp_path / "out.ll").read_text()


def test_a_refuted_change_is_not_written(tmp_path, monkeypatch, capsys):
    def swap(function, context):
        function.blocks[0].instructions[0].operands.reverse()
        return True

    monkeypatch.setitem(PASSES, "swap", swap)
    wrong, right = (define(f"%r = {name} float %x, %y;ret float %r", name=name) for name in ("fsub", "fadd"))
    (path := tmp_path / "in.ll").write_text(wrong + right)
    assert main(["opt", str(path), "--passes", "swap", "-o", str(path), "-j", "1"]) == 1
    assert wrong in path.read_text() and "fadd float %y, %x" in path.read_text()
    assert "@fsub is left as it was, since the check refutes the change" in capsys.readouterr().err


def test_an_undecided_change_is_written_only_on_request():
    unmodelled = "declare i64 @llvm.readcyclecounter()\n"
    text = unmodelled + define("%t = call i64 @llvm.readcyclecounter();%r = fmul float %x, 1.0;ret float %r")
    done = run_cli("opt", "-", input=text)
    assert (done.returncode, done.stdout) == (3, text) and "readcyclecounter" in done.stderr
    assert "fmul" not in run_cli("opt", "-", "--no-check", input=text).stdout


def test_a_malformed_function_does_not_stop_the_rest():
    broken = define("%r = fadd float %x, %missing;ret float %r", name="broken")
    done = run_cli("opt", "-", input=broken + FOLDS)
    assert done.returncode == 2 and "<stdin>:2:" in done.stderr
    assert broken in done.stdout and "ret float %x" in done.stdout
    with pytest.raises(llfp.InputError):
        llfp.optimize(broken)


@pytest.mark.parametrize(
    "words",
    [["--passes", "nothing"], ["--flags", "slow"], ["--rounding", "up"], ["--function", "g"], ["--clang-args", "'"]],
)
def test_bad_usage_leaves_the_output_file_alone(words, tmp_path, capsys):
    (path := tmp_path / "in.ll").write_text(FOLDS)
    assert main(["opt", str(path), "-o", str(path), *words]) == 2
    assert path.read_text() == FOLDS and "error:" in capsys.readouterr().err


def test_progress_is_told_of_each_pass_and_of_the_check():
    told = []
    llfp.optimize(FOLDS + UNTOUCHED, jobs=1, on_progress=lambda *each: told.append(each))
    assert list(dict.fromkeys(told)) == [(0, 2, "simplify"), (1, 2, "simplify"), (0, 1, "checking"), (1, 1, "checking")]


def test_a_parsed_module_is_not_changed():
    module = llfp.parse(FOLDS, "given")
    assert llfp.optimize(module, check=False).changed == ("f",)
    assert llfp.print_module(module) == FOLDS


def test_rival_semantics_that_the_rules_ignore_are_refused():
    with pytest.raises(llfp.InputError, match="rival"):
        llfp.optimize(FOLDS, options=llfp.Options(llfp.Rules(nan="x86")))


@pytest.mark.parametrize(
    "code",
    [
        "%r = fadd float %x, 1.3",
        "%r = fcmp oeq float %x, +inf",
        "%r = fadd float %x, 0x1.8p1",
        "%r = sitofp nnan i32 %n to float",
        "%r = call i1 @llvm.signbit.f32(float %x)",
    ],
)
def test_what_llvm_22_cannot_read_is_respelled_even_where_nothing_changes(code):
    text = define(f"{code};ret void", "float %x, i32 %n")
    result = llfp.optimize(text, "inline", check=False)
    assert result.text != text and not result.changed
    outputs.append(result.text)


@needs_clang
def test_remarks_on_c_give_its_lines(tmp_path):
    (tmp_path / "a.c").write_text(
        "static float one(float x) {\n  float k = 1; return x * k;\n}\nfloat f(float x) { return one(x); }\n"
        "float at(float *p) { return *p; }\nfloat g(float *p) { return at(p); }\n"
    )
    done = run_cli("opt", "a.c", "--passes", "simplify,inline", "--remarks", cwd=tmp_path)
    assert done.returncode == 0 and "a.c:2: remark" in done.stderr and "is inlined" in done.stderr
    outputs.append(done.stdout)
