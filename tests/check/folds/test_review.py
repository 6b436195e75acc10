"""`--all-formats`, `--precondition` and `--markdown`, end to end."""

import json

import pytest
from support import REPOSITORY, pair

import llfp
from llfp.cli import main

EXAMPLES = str(REPOSITORY / "examples/folds.ll")
PATIENT = llfp.Options(advice=False, timeout=120)


def found(text):
    [result] = llfp.check(text, precondition=True, options=PATIENT, jobs=1)
    assert result.verdict == "incorrect"
    return result


@pytest.mark.parametrize(
    ("source", "target", "signature", "expected"),
    [
        ("%r = fmul half %x, 0.0", "ret half 0.0", "half (half %x)", "%x is +0, or positive and finite"),
        ("%r = fsub <2 x half> %x, %x", "ret <2 x half> zeroinitializer", "<2 x half> (<2 x half> %x)", "%x is finite"),
        (
            "%x = sitofp i16 %n to half; %r = fptosi half %x to i16",
            "ret i16 %n",
            "i16 (i16 %n)",
            "%n is lossless in half",
        ),
        ("%r = select i1 %a, i1 %b, i1 false", "%r = and i1 %a, %b", "i1 (i1 %a, i1 %b)", "%b is noundef"),
    ],
)
def test_a_precondition_holds_when_it_is_pasted(source, target, signature, expected):
    result = found(pair(source, target, signature))
    assert result.precondition == expected
    pasted = pair("; ".join([*result.precondition_ir, source]), target, signature)
    stated = pair(source, target, signature).replace(" {", f' "llfp-assume"="{expected}" {{', 1)
    for text in (pasted, stated):
        assert [(each.verdict, each.vacuous) for each in llfp.check(text, jobs=1)] == [("correct", False)]


@pytest.mark.parametrize(
    ("source", "signature"),
    [
        ("%r = call nnan float @llvm.fabs.f32(float %x)", "float (float %x)"),
        ("%r = call float @llvm.fabs.f32(float %x)", "float (float noundef nofpclass(inf) %x)"),
    ],
)
def test_inputs_that_spoil_the_source_are_no_precondition(source, signature):
    result = found(pair(source, "ret float -1.0", signature))
    assert (result.precondition, result.notes[-1]) == (None, "no precondition was found")


def test_json_has_a_line_for_each_format(capsys):
    assert main(["check", EXAMPLES, "--function", "round_trip", "--all-formats", "--json", "-j1"]) == 1
    lines = map(json.loads, capsys.readouterr().out.splitlines())
    assert {each["format"]: each["verdict"] for each in lines} == {
        **dict.fromkeys(("half", "bfloat"), "incorrect"),
        **dict.fromkeys(("float", "double", "x86_fp80", "fp128"), "correct"),
    }


def test_rounded_constants_give_no_verdict():
    text = pair(*["%r = fadd float %x, 0x3FB99999A0000000"] * 2)
    half = next(llfp.check(text, all_formats=True, jobs=1))
    assert (half.format, half.verdict, half.ir) == ("half", "unsupported", "")
    assert half.notes == ("another fold, in which 0.1 is rounded to half, is correct",)


def test_a_baseline_tells_formats_apart(tmp_path):
    known = tmp_path / "known.json"
    arguments = ["check", EXAMPLES, "--function", "round_trip", "--all-formats", "-j1"]
    assert main([*arguments, "--write-baseline", str(known)]) == 0
    assert main([*arguments, "--baseline", str(known)]) == 0
    known.write_text(known.read_text().replace("bfloat", "double"))
    assert main([*arguments, "--baseline", str(known)]) == 1


def test_markdown_keeps_names_as_text(tmp_path, capsys):
    path, name = tmp_path / "a|b.ll", '%"```|<b>"'
    path.write_text(pair(f"%r = fneg half {name}", f"ret half {name}", f"half (half {name})"))
    assert main(["check", str(path), "--markdown", "--all-formats", "--disable-undef-input", "-j1"]) == 1
    printed = capsys.readouterr()
    assert "````llvm\n" in printed.out
    rows = [line.replace("\\|", "") for line in printed.out.splitlines() if line.startswith("|")]
    assert [each.count("|") for each in rows] == [4] * 8
    assert "Checked by `llfp check --disable-undef-input`." in printed.out
    assert "6 results" in printed.err


@pytest.mark.parametrize("others", [["--markdown", "--json"], ["--all-formats", "--compare"]])
def test_options_that_clash(others):
    assert main(["check", EXAMPLES, *others]) == 2


def test_parsed_functions_in_every_format():
    module = llfp.parse(pair("%r = fmul float %x, 1.0", "ret float %x"))
    results = list(llfp.check(module, all_formats=True, jobs=2))
    assert [each.verdict for each in results] == ["correct"] * 6
    assert llfp.as_markdown(results).count("**correct**") == 6


def test_a_bad_condition_is_one_error_for_all_formats():
    text, errors = pair("ret float %x", "ret float %x").replace(" {", ' "llfp-assume"="%x is" {', 1), []
    assert list(llfp.check(text, all_formats=True, on_error=errors.append, jobs=1)) == []
    assert len(errors) == 1
