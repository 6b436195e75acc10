"""Verdicts that have no counterexample, or no witness, go through every report."""

from xml.etree import ElementTree

from support import json_lines, pair, run_cli

BODY = "%a = fmul float %x, %x; %b = fdiv {}float %a, 3.0; %r = fadd float %b, %x"
GAINED = pair(BODY.format(""), BODY.format("arcp "))


def test_it_is_reduced_to_the_same_fault():
    (reduction,) = json_lines(run_cli("reduce", "-", "-j1", "--json", input=GAINED))
    assert reduction["instructions"] == [8, 4] and "fdiv arcp" in reduction["text"]
    assert reduction["result"]["counterexample"] is None


def test_it_fails_junit_and_can_be_known(tmp_path):
    run_cli("check", "-", "--junit=r.xml", "--write-baseline=k.json", input=GAINED, cwd=tmp_path)
    assert "arcp" in ElementTree.parse(tmp_path / "r.xml").find(".//failure").get("message")
    assert run_cli("check", "-", "--baseline=k.json", input=GAINED, cwd=tmp_path).returncode == 0


def test_its_pass_is_blamed(tmp_path):
    (tmp_path / "opt").write_text("""#!/bin/sh
case "$*" in
  *print-changed*) (echo '*** IR Dump After Gain on src ***'; sed 's/fdiv float/fdiv arcp float/') >&2;;
  *-passes*) sed 's/fdiv float/fdiv arcp float/';;
  *) cat;;
esac
""")
    (tmp_path / "opt").chmod(0o755)
    assert "first made wrong by Gain" in run_cli("check", "-", "--passes=a,b", "--llvm", tmp_path, input=GAINED).stdout


def test_a_vacuous_verdict_is_counted_and_explained():
    text = pair("store float %x, ptr null; ret float %x", "ret float 1.0")
    done = run_cli("check", "-", "--junit=-", input=text)
    assert done.returncode == 0 and "1 correct (1 vacuous)" in done.stderr
    assert "store" in ElementTree.fromstring(done.stdout).find(".//system-out").text
