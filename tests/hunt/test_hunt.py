"""`llfp hunt`, on LLVM's own faults and on planted ones."""

import json
import os
import shlex
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support import LLFP, REPOSITORY, function, json_lines, needs_llvm, run_cli

import llfp
from llfp.cli import main
from llfp.hunt import failures, passes
from llfp.hunt.causes import Beside, Rewrite
from llfp.hunt.quarry import Reduced, Suspect
from llfp.hunt.result import Fault
from llfp.hunt.state import State, held
from llfp.ir.toolchain import find_tool

NEGATIONS = REPOSITORY / "examples/hunt/negation.ll"
TWO = "float (float %x, float %y)"
SEEDS = "".join(
    function(name, body, TWO)
    for name, body in {
        "right": "%r = fmul float %x, 1.0",
        "remainder": "%a = fadd nnan float %x, 3.0\n%b = frem float %a, %y\n%r = fmul float %b, %x",
        "negation": "%q = fdiv float %x, %y\n%r = fneg ninf float %q",
    }.items()
)


def hunt(folder, *seeds, **keywords):
    defaults = {"passes": "instcombine", "options": llfp.Options.practice(), "jobs": 1}
    return llfp.hunt(*seeds, output=folder, **defaults | keywords)


def plant(tmp_path, monkeypatch, script):
    """An opt that runs `script`, with its input in `$ir`, whenever it has passes to run."""
    real, fake = shlex.quote(find_tool("opt")), tmp_path / "bin" / "opt"
    fake.parent.mkdir()
    rest = f'case "$*" in *-passes=*) ;; *) exec {real} "$@";; esac\nir=$(cat)\n'
    fake.write_text(f'#!/bin/sh\n{rest}{script}\nprintf "%s\\n" "$ir" | {real} "$@"\n')
    fake.chmod(0o755)
    monkeypatch.setenv("LLFP_LLVM", str(fake.parent))


def reports(folder):
    return {each.name: each.read_text() for each in Path(folder).glob("*.ll")}


@needs_llvm
def test_one_fault_is_one_line_whose_reproducer_check_refutes(tmp_path):
    done = run_cli("hunt", "--passes=instcombine", "--practice", NEGATIONS, "--count=2", "-o", tmp_path, "--json")
    (fault,) = json_lines(done)
    assert (done.returncode, fault["kind"], fault["count"], fault["instructions"]) == (1, "poison-flag", 2, 3)
    assert "2 changed" in done.stderr and fault["version"] in Path(fault["reproducer"]).read_text()
    assert [each.verdict for each in llfp.check(fault["reproducer"], run_lines=True, jobs=1)] == ["incorrect"]


@needs_llvm
def test_a_pipeline_is_narrowed_to_its_wrong_pass(tmp_path):
    (fault,) = hunt(tmp_path, SEEDS, passes="O2", count=3).faults
    assert fault.run_line == "opt -S -passes=instcombine %s"
    assert fault.cause == "instcombine, poison-flag: fneg ninf(fdiv) -> fdiv ninf(fneg ninf)"


@needs_llvm
def test_two_faults_are_two_and_jobs_and_stops_change_nothing(tmp_path, monkeypatch):
    plant(tmp_path, monkeypatch, 'ir=$(printf "%s" "$ir" | sed "s/= frem/= fadd/")')
    whole = hunt(tmp_path / "whole", SEEDS, count=3, jobs=2)
    assert whole.faults[0].cause.endswith(": frem -> fadd") and len(whole.faults) == 2
    assert len(hunt(tmp_path / "parts", SEEDS, count=2).faults) == 1
    next((tmp_path / "parts").glob("*.ll")).unlink()
    resumed = hunt(tmp_path / "parts", SEEDS, count=3)
    assert (resumed.resumed_at, resumed.tally.changed) == (2, whole.tally.changed)
    assert reports(tmp_path / "parts") == reports(tmp_path / "whole")


@needs_llvm
@pytest.mark.parametrize(("action", "kind"), [("kill -SEGV $$", "crash"), ("exec sleep 60", "hang")])
def test_a_failure_of_opt_is_a_finding_and_loses_no_other_function(tmp_path, monkeypatch, action, kind):
    plant(tmp_path, monkeypatch, f'case "$ir" in *" frem "*) {action};; esac')
    if kind == "hang":
        for module in (failures, passes):
            monkeypatch.setattr(module, "HANG_SECONDS", 1.5)
        monkeypatch.setattr(failures, "_SECONDS_FOR_A_PART", 0.3)
    seeds = SEEDS if kind == "crash" else function("a", "%r = frem float %x, %y", TWO) + SEEDS.partition("\ndefine")[0]
    found = hunt(tmp_path / "out", seeds, count=seeds.count("define"))
    assert (found.faults[0].kind, found.faults[0].instructions, found.tally.right) == (kind, 2, 1)
    assert len(found.faults) == 1 + (kind == "crash")


@needs_llvm
def test_a_baseline_leaves_faults_out(tmp_path, capsys):
    baseline, words = tmp_path / "known.json", ["hunt", "--passes=instcombine", str(NEGATIONS), "--count=1", "-j1"]
    assert main([*words, "-o", str(tmp_path / "a"), "--write-baseline", str(baseline)]) == 0
    assert len(llfp.Baseline.read(baseline)) == 1
    assert main([*words, "-o", str(tmp_path / "b"), "--baseline", str(baseline)]) == 0
    assert "0 distinct faults; 1 more in the baseline" in capsys.readouterr().out and not reports(tmp_path / "b")
    assert main([*words, "-o", str(tmp_path / "b")]) == 1 and reports(tmp_path / "b") == reports(tmp_path / "a")


@needs_llvm
def test_a_baseline_keeps_what_check_has_listed(tmp_path):
    old, new = tmp_path / "old.json", tmp_path / "sub" / "new.json"
    old.write_text('{"format": 1, "findings": [{"file": "a.ll", "function": "f", "verdict": "unknown"}]}')
    new.parent.mkdir()
    words = ["hunt", "--passes=instcombine", str(NEGATIONS), "--count=1", "-j1", "-o", str(tmp_path / "out")]
    for path, file in ((new, "../a.ll"), (old, "a.ll")):
        assert main([*words, "--baseline", str(old), "--write-baseline", str(path)]) == 0
        written = llfp.Baseline.read(path)
        assert (len(written), written.names_in(file)) == (2, ["f"])


def test_a_smaller_function_replaces_a_report_unless_that_was_edited(tmp_path):
    state = State(str(tmp_path), {}, ())

    def find(length):
        fault = Fault("cause", "crash", "", "", "", "", "", (), length, "")
        state.add(Suspect("", "crash", Rewrite.read("fadd -> fsub")), Reduced(fault, f"of {length}", ()))
        state.save()
        return reports(tmp_path)

    find(5)
    assert find(4) == {"001-cause.ll": "of 4"}
    (tmp_path / "001-cause.ll").write_text("my notes")
    assert find(3) == {"001-cause.ll": "my notes", "001-cause-new.ll": "of 3"}


def test_an_empty_name_for_the_folder_is_refused():
    with pytest.raises(llfp.InputError, match="is empty"), held(""):
        pass


@needs_llvm
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_hunt_that_is_stopped_goes_on(tmp_path, stop):
    words = ["hunt", "--passes=instcombine", "--practice", NEGATIONS, "-j1", "-o", tmp_path, "--json"]
    with subprocess.Popen([*LLFP, *words], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not reports(tmp_path):
            time.sleep(0.05)
        process.send_signal(stop)
        assert (bool(process.stdout.read()), process.wait()) == ((True, 130) if stop == signal.SIGINT else (False, -9))
    tried = json.loads((tmp_path / "hunt.json").read_text())["tally"]["functions"]
    found = hunt(tmp_path, NEGATIONS, count=tried + 1)
    assert found.resumed_at == tried > 0 and found.tally.functions == tried + 1 and found.faults


@needs_llvm
def test_a_folder_that_cannot_be_resumed_is_refused_and_kept(tmp_path):
    hunt(tmp_path, SEEDS, count=1)
    with pytest.raises(llfp.InputError, match="differs in its seed and passes"):
        hunt(tmp_path, SEEDS, count=1, seed=1, passes="gvn")
    with held(str(tmp_path)), pytest.raises(llfp.InputError, match="another hunt"):
        hunt(tmp_path, SEEDS, count=1)
    good = (state := tmp_path / "hunt.json").read_text()
    for text in (
        good[:40],
        "[]",
        good.replace('"format": 1', '"format": 2'),
        good.replace('"right": 1', '"right": ""'),
    ):
        state.write_text(text)
        with pytest.raises(llfp.InputError, match="state"):
            hunt(tmp_path, SEEDS, count=1)
        assert state.read_text() == text


@needs_llvm
@pytest.mark.parametrize(
    "words", ["", "--passes nonesuch", "--target nonesuch", "--passes gvn --target aarch64", "--passes gvn absent.ll"]
)
def test_bad_usage_writes_nothing(tmp_path, capsys, words):
    assert main(["hunt", *words.split(), "-o", str(tmp_path / "out")]) == 2
    assert "fault in llfp" not in capsys.readouterr().err and not os.listdir(tmp_path)


@needs_llvm
def test_a_cluster_finds_the_same(tmp_path):
    distributed = pytest.importorskip("distributed")
    settings = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**settings) as cluster:
        found = hunt(tmp_path, SEEDS, count=3, scheduler=cluster.scheduler_address)
    assert ([each.kind for each in found.faults], found.tally.right) == (["poison-flag"], 1)


@needs_llvm
def test_a_planted_fault_of_llc_is_found_and_conform_shows_it(tmp_path, monkeypatch):
    real, fake = shlex.quote(find_tool("llc")), tmp_path / "bin" / "llc"
    fake.parent.mkdir()
    edit = 'for each; do case "$each" in *.ll) sed -i "s/= fdiv/= fmul/" "$each";; esac; done'
    fake.write_text(f'#!/bin/sh\n{edit}\nexec {real} "$@"\n')
    fake.chmod(0o755)
    monkeypatch.setenv("LLFP_LLVM", str(fake.parent))
    found = hunt(tmp_path / "out", SEEDS, passes=None, target="x86_64", count=3)
    assert [each.cause.partition(": ")[2] for each in found.faults] == ["fdiv"] and found.tally.right == 2
    assert any(each.breaks for each in llfp.conform(found.faults[0].reproducer, run_lines=True, cases=100, jobs=1))


def rewrite(source, target, signature=TWO):
    return [llfp.parse(function("f", each, signature)).functions["f"] for each in (source, target)]


def test_a_rewrite_explains_only_findings_that_have_it():
    def negation(type_, flags="ninf", opcode="fdiv"):
        source = f"%q = {opcode} {type_} %x, %y\n%r = fneg {flags} {type_} %q"
        target = f"%n = fneg {flags} {type_} %x\n%r = {opcode} {flags} {type_} %n, %y"
        return rewrite(source, target, f"{type_} ({type_} %x, {type_} %y)")

    sign = Rewrite.between(*negation("float"), Beside.FLAGS)
    assert Rewrite.read(str(sign)) == sign == Rewrite.between(*negation("<2 x half>"))
    assert sign.explains(Rewrite.of(*negation("double", "ninf nsz")))
    assert not sign.explains(Rewrite.of(*negation("float", "nnan")))
    assert not sign.explains(Rewrite.of(*negation("float", opcode="fmul")))
    assert not sign.explains(Rewrite.of(negation("float")[0], negation("float")[0]))
