"""Ordinary input is neither skipped nor refused."""

import json
import re
import subprocess
from xml.etree import ElementTree

import pytest
from support import LLFP, function, json_lines, needs, needs_clang, needs_llvm, pair, run_cli

PLUS_ZERO, SAME = "%r = fadd float %x, 0.0", "ret float %x"
NAN_TEST = "int f(double x) { return x != x; }\n"


def test_capitals_in_the_names_of_ir(tmp_path):
    (tmp_path / "UP.LL").write_text(pair(PLUS_ZERO, SAME))
    for name, body in (("A.SRC.LL", PLUS_ZERO), ("A.TGT.LL", SAME), ("b.src.LL", PLUS_ZERO), ("b.tgt.ll", SAME)):
        (tmp_path / name).write_text(function("f", body))
    results = json_lines(run_cli("check", ".", "--json", cwd=tmp_path))
    assert [each["file"] for each in results] == ["./A.SRC.LL", "./UP.LL", "./b.src.LL"]
    assert run_cli("UP.LL", cwd=tmp_path).returncode == 1
    assert "in 5 files" in run_cli("lint", ".", cwd=tmp_path).stderr


@needs_clang
@pytest.mark.parametrize("name", ["mean.CPP", "mean.Cxx", "mean.cp"])
def test_capitals_in_the_names_of_sources(tmp_path, name):
    (tmp_path / name).write_text(f"namespace n {{ {NAN_TEST} }}")
    assert "n::f(double)" in run_cli("deps", name, cwd=tmp_path).stdout
    assert run_cli("opt", name, cwd=tmp_path).returncode == 0
    assert run_cli("lint", ".", "--", "-ffast-math", cwd=tmp_path).returncode == 1


LATIN = b"""; caf\xe9
@s = constant [2 x i8] c"\xe9\r", section "\xe9"
declare void @g() "a\xe9"
define i16 @src() "target-cpu"="\xff" {
  %"\xe9" = load i16, ptr @s, align 1, !annotation !0
  ret i16 %"\xe9"
}
define i16 @tgt() "target-cpu"="\xff" {
  ret i16 VALUE
}
!0 = !{!"\xe9"}
"""


def run_on(content, *arguments):
    return subprocess.run([*LLFP, arguments[0], "-", *arguments[1:]], input=content, capture_output=True)


def test_a_byte_in_a_string_is_that_byte():
    assert run_on(LATIN.replace(b"VALUE", b"%d" % 0x0DE9), "check").returncode == 0
    assert run_on(LATIN.replace(b"VALUE", b"%d" % 0x0AE9), "check").returncode == 1


@needs_llvm
def test_bytes_go_through_opt():
    done = run_on(b"\xef\xbb\xbf; \0\n" + LATIN.replace(b"VALUE", b"0"), "check", "--passes=instcombine,gvn")
    assert done.returncode == 0 and b"@src: correct" in done.stdout


@pytest.mark.parametrize("command", ["check", "reduce", "lint", "deps", "run --function=src --trace"])
def test_bytes_break_neither_text_nor_json(command):
    text, as_json = (run_on(LATIN.replace(b"VALUE", b"0"), *command.split(), *more) for more in ([], ["--json"]))
    assert text.returncode == as_json.returncode < 2
    for line in as_json.stdout.splitlines():
        json.dumps(json.loads(line), ensure_ascii=False).encode()


def test_bytes_in_an_error_and_in_junit():
    done = run_on(b"define void @src() {\n  bad ; \xe9\n}\ndefine void @tgt() {\n ret void\n}", "check", "--junit=-")
    assert b"bad ; \\xe9" in done.stderr
    assert ElementTree.fromstring(done.stdout).find(".//error") is not None


def lint_database(folder, command, source=NAN_TEST, name="a.c"):
    (folder / name).write_text(source)
    (folder / "compile_commands.json").write_text(json.dumps([{"directory": ".", "file": name, "command": command}]))
    return run_cli("lint", ".", "--json", cwd=folder)


@needs_clang
@pytest.mark.parametrize(
    "command",
    [
        "clang -ffast-math -DOK -c -- a.c",
        "gcc -ffast-math -DOK -flto=4 -fno-fat-lto-objects -c a.c",
        "gcc -ffast-math -DOK -fsanitize=bounds-strict -fdiagnostics-format=json -mfpmath=both -fconserve-stack -c a.c",
        "/opt/x/bin/aarch64-linux-gnu-gcc-13 -march=armv8-a -ffast-math -DOK=__aarch64__ -c a.c",
        "ccache arm-none-eabi-gcc -mcpu=cortex-m4 -mfloat-abi=hard --specs=nano.specs -Ofast -DOK=__arm__ -c a.c",
        "ccache g++ -ffast-math -DOK=__cplusplus -c a.c",
        "or1k-elf-gcc -mhard-mul -march=or1200 -ffast-math -DOK -c a.c",
        "clang-cl /nologo /O2 /fp:fast /DOK /Foa.obj /c a.c",
        "C:\\\\LLVM\\\\clang-cl.exe -fp:fast -D OK=__cplusplus -TP /EHsc -MD -c -- a.c",
        "clang --driver-mode=cl /clang:-ffinite-math-only /D OK /c /Tca.c",
    ],
)
def test_commands_of_other_compilers(tmp_path, command):
    done = lint_database(tmp_path, command, f"#if OK\n{NAN_TEST}#endif\n")
    assert (done.returncode, [each["line"] for each in json_lines(done)]) == (1, [2]), done.stderr


@needs_clang
def test_a_cross_compiler_whose_headers_are_not_here(tmp_path):
    command = "mips64-linux-gnu-gcc -march=mips64r2 -ffast-math -c a.c"
    assert lint_database(tmp_path, command, f"#include <math.h>\n{NAN_TEST}").returncode == 1


@needs_clang
def test_the_last_model_counts_and_no_file_is_skipped_in_silence(tmp_path):
    assert lint_database(tmp_path, "clang-cl /fp:fast /fp:precise /c a.c").returncode == 0
    assert "does not compile a.c" in lint_database(tmp_path, "cc -c other.c").stderr


def test_sarif_doubles_braces(tmp_path):
    log = json.loads(run_cli("lint", "--sarif", "{0}.ll", cwd=tmp_path).stdout)
    assert log["runs"][0]["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"].startswith("{{0}}.ll")


def test_the_byte_type_costs_only_the_functions_that_use_it():
    text = """%S = type { b8, [2 x b32] }
@t = global %S { b8 1, [2 x b32] [b32 1, b32 -1] }
@s = constant [2 x b8] c"a\\00"
declare b64 @g(<2 x b16>)
"""
    body = "%a = bitcast float %x to b32; %b = call b64 @g(<2 x b16> splat (b16 1)); %p = bitcast b64 %b to ptr; "
    text += pair(body + "%r = load float, ptr %p", SAME, suffix="1") + pair("ret b8 %x", "ret b8 1", "b8 (b8 %x)", "2")
    done = run_cli("check", "-", "--json", input=text + pair("%r = fadd float %x, -0.0", SAME))
    assert [each["verdict"] for each in json_lines(done)] == ["unsupported", "unsupported", "correct"]
    assert done.returncode == 3


def copies(count):
    steps = (
        f"%p{n} = getelementptr float, ptr %p, i64 {n}; %q{n} = getelementptr float, ptr %q, i64 {n};"
        f"%l{n} = load float, ptr %q{n}; %v{n + 1} = fadd float %v{n}, %l{n}; store float %v{n + 1}, ptr %p{n};"
        for n in range(count)
    )
    return function("f", "".join(steps) + f"ret float %v{count}", "float (float %v0, ptr %p, ptr %q)")


def closure(edges):
    after = {}
    for source, target in sorted(edges, reverse=True):
        after[source] = after.get(source, set()) | {target} | after.get(target, set())
    return after


def test_a_drawing_has_the_order_of_the_graph_and_no_implied_edge():
    (graph,) = json_lines(run_cli("deps", "-", "--json", input=copies(20)))
    dot = run_cli("deps", "-", "--dot", input=copies(20)).stdout
    drawn = {(int(source), int(target)) for source, target in re.findall(r"n(\d+) -> n(\d+)", dot)}
    after = closure(drawn)
    assert after == closure((each["source"], each["target"]) for each in graph["edges"])
    assert not any(target in after.get(middle, ()) for source, target in drawn for middle in after[source])


@needs("dot")
def test_many_blocks_in_a_loop_are_drawn():
    steps = (
        f"%q{n} = getelementptr float, ptr %q, i64 {n}; %l{n} = load float, ptr %q{n};"
        f"%p{n} = getelementptr float, ptr %p, i64 {n}; br i1 %c, label %s{n}, label %j{n};"
        f"s{n}:; store float %l{n}, ptr %p{n}; br label %j{n}; j{n}:;"
        for n in range(15)
    )
    body = f"br label %top; top:; {''.join(steps)} br i1 %c, label %top, label %end; end:; ret void"
    done = run_cli("deps", "-", "--svg", input=function("f", body, "void (ptr %p, ptr %q, i1 %c)"))
    assert done.returncode == 0 and done.stdout.count('class="edge"') < 150


@needs("dot")
def test_a_hundred_instructions_are_drawn(tmp_path):
    assert run_cli("deps", "-", "-o", "g.svg", input=copies(20), cwd=tmp_path).returncode == 0
    assert (tmp_path / "g.svg").read_text().count('class="edge"') < 150
