"""What all the commands that read IR have in common."""

import subprocess

import pytest
from support import function, json_lines, needs, needs_clang, needs_llvm, pair, run_cli, tool

from llfp.cli import main

READERS = ("check", "run", "reduce", "opt", "lint", "deps", "conform")
PLUS_ZERO, SAME = "%r = fadd float %x, 0.0", "ret float %x"


@pytest.mark.parametrize("command", READERS)
@pytest.mark.parametrize("content", [b"", b"\x7fELF\xff\0", pair(PLUS_ZERO, SAME).encode()[:40]])
def test_a_bad_file_is_named(command, content, tmp_path, capsys):
    (path := tmp_path / "bad.ll").write_bytes(content)
    assert main([command, str(path)]) == 2
    assert capsys.readouterr().err.startswith(str(path))


@pytest.mark.parametrize("command", READERS)
def test_bad_usage_is_short_and_safe(command, capsys):
    assert main([command, "a.ll", "--\x1b[2J"]) == 2
    expected = f"llfp: error: unrecognized arguments: --\\x1b[2J\n  for the usage, see `llfp {command} --help`\n"
    assert capsys.readouterr().err == expected


@pytest.mark.parametrize("command", [["check"], ["run", "1"], ["deps"]])
def test_names_that_are_not_ascii(command):
    body = '%"é\\1B" = fneg float %x; %"é" = fneg float %"é\\1B"; %r = fadd float %"é", 0.0'
    text = function('"src_größe"', body) + function('"tgt_größe"', SAME)
    words = [command[0], "-", *command[1:], "--function", "src_größe"]
    assert json_lines(run_cli(*words, "--json", input=text))[0]["function"] == "src_größe"
    shown = run_cli(*words, *["--trace"] * (command[0] == "run"), input=text).stdout
    assert '%"é" = fneg float %"é\\1B"' in shown and "\x1b" not in shown


@needs_clang
def test_cxx_goes_by_its_own_names(tmp_path):
    (tmp_path / "a.cpp").write_text("float src(float x) { return x + ZERO; }\nfloat tgt(float x) { return x; }\n")
    assert run_cli("check", "a.cpp", "--clang-args", "-DZERO=0.0f", cwd=tmp_path).returncode == 1
    done = run_cli("run", "a.cpp", "--function", "src", "--clang-args", "-DZERO=2", "1", cwd=tmp_path)
    assert "returns float 3.0" in done.stdout


@pytest.mark.parametrize(
    ("source", "target", "shown"),
    [
        ("_ZN3geo5src_aEf", "_ZN3geo5tgt_aEf", "geo::src_a(float)"),
        ("_ZN1r3src17h0fd52fac4a46e033E", "_ZN1r3tgt17h666bb89c9fc946f5E", "r::src"),
    ],
)
def test_people_see_demangled_names_and_programs_do_not(source, target, shown):
    text = "".join(function(name, SAME) for name in (source, target, "_ZN4Edge3srcEf")) + pair(PLUS_ZERO, SAME)
    done = run_cli("check", "-", "--function", shown, input=text)
    assert done.returncode == 0 and done.stdout.startswith(f"<stdin>: {shown}: correct")
    done = run_cli("check", "-", "--json", input=text)
    assert done.returncode == 1 and [each["function"] for each in json_lines(done)] == [source, "src"]


@needs("llvm-as", "llvm-dis")
def test_a_folder_of_bitcode(tmp_path):
    texts = {"a.src": function("f", PLUS_ZERO), "a.tgt": function("f", SAME), "b": pair(SAME, SAME)}
    for name, text in texts.items():
        subprocess.run([tool("llvm-as"), "-o", tmp_path / f"{name}.bc"], input=text.encode(), check=True)
    (tmp_path / "b.ll").write_text(texts["b"])
    results = json_lines(run_cli("check", ".", "--json", cwd=tmp_path))
    assert [(each["file"], each["verdict"]) for each in results] == [("./a.src.bc", "incorrect"), ("./b.ll", "correct")]


@needs_llvm
def test_it_is_called_as_alive_tv_is(tmp_path):
    (tmp_path / "a.ll").write_text(function("f", "%r = fadd float %x, -0.0"))
    assert "@f: correct" in run_cli("-smt-to=9000", "--passes=O2", "a.ll", cwd=tmp_path).stdout


def test_reduce_keeps_flags_that_llvm_22_lacks():
    text = pair("%r = sitofp i32 %x to float", "%r = sitofp nsz i32 %x to float", "float (i32 %x)")
    assert "\n  %r = sitofp nsz i32" in run_cli("reduce", "-", input=text).stdout


def test_opt_schedules_for_the_latencies_that_deps_takes(tmp_path):
    text = function("f", "%a = fadd float %x, 1.0; %b = fdiv float 3.0, %x; %r = fmul float %a, %b")
    (tmp_path / "slow.json").write_text('{"width": 1, "fadd": 100}')
    (tmp_path / "fast.json").write_text('{"width": 1, "fadd": 1}')
    for name, is_division_first in (("slow.json", False), ("fast.json", True)):
        output = run_cli("opt", "-", "--passes", "schedule", "--latencies", name, input=text, cwd=tmp_path).stdout
        assert (output.index("fdiv") < output.index("fadd")) == is_division_first


@pytest.mark.parametrize("command", READERS)
def test_the_chosen_llvm_must_have_the_tool(command, tmp_path, capsys):
    (path := tmp_path / "a.c").write_text("float f(float x) { return x; }")
    assert main([command, str(path), "--llvm", str(tmp_path)]) == 2
    assert f"needs clang, which is not in {tmp_path}" in capsys.readouterr().err
    assert main([command, str(path), "--llvm", str(path)]) == 2
    assert "is not a folder" in capsys.readouterr().err


def test_the_chosen_opt_is_the_one_that_is_checked(tmp_path):
    script = '#!/bin/sh\ncase "$*" in *-passes*) sed s/fadd/fsub/;; *) cat;; esac\n'
    (tmp_path / "opt").write_text(script)
    (tmp_path / "opt").chmod(0o755)
    done = run_cli("check", "-", "--passes=dce", "--llvm", ".", input=function("f", PLUS_ZERO), cwd=tmp_path)
    assert "@f: incorrect" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        (["run", "--", "1"], "geo::last holds"),
        (["run"], "geo::keep(float) takes"),
        (["deps"], "geo::keep(float): 3 instructions"),
        (["opt", "--remarks", "-o", "out.ll"], "in geo::keep(float),"),
    ],
)
def test_no_command_shows_a_mangled_name(tmp_path, arguments, shown):
    body = "%r = fmul float %x, 1.0; store float %r, ptr @_ZN3geo4lastE"
    (tmp_path / "a.ll").write_text("@_ZN3geo4lastE = global float 0.0\n" + function("_ZN3geo4keepEf", body))
    done = run_cli(arguments[0], "a.ll", *arguments[1:], cwd=tmp_path)
    assert shown in done.stdout + done.stderr
