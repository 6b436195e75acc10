"""C and C++ through clang."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from support import needs, tool

import llfp
from llfp.lint import RULES

pytestmark = needs("clang")
SOURCES = Path(__file__).parent / "sources"


def found(*inputs, options=(), **keywords):
    report = llfp.lint(*inputs, compiler_arguments=options, **keywords)
    assert not report.errors
    return {(Path(each.file).name, each.line, each.rule) for each in report}


def expected(path):
    lines = enumerate(path.read_text().splitlines(), 1)
    return {(path.name, number, rule) for number, line in lines for rule in line.partition("// expect:")[2].split()}


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("fast.c", "-ffast-math"),
        ("fast.c", "-O2 -ffast-math -g -Werror"),
        ("fast.cpp", "-std=c++20 -O2 -ffast-math"),
        ("default.c", ""),
        ("default.c", "-O2"),
    ],
)
def test_each_marked_line_and_no_other(name, options):
    assert found(SOURCES / name, options=options.split()) == expected(SOURCES / name)


@pytest.mark.parametrize("options", [[], ["-ffp-model=strict"]])
def test_without_fast_math_its_rules_are_silent(options):
    rules = {rule for _, _, rule in found(SOURCES / "fast.c", options=["-O2", *options])}
    assert rules == ({"class-by-compare"} if options else set())


@pytest.mark.parametrize(
    ("fix", "mended"),
    [
        ("-fno-finite-math-only", {"erased-nan-test", "erased-inf-test", "nonfinite-constant"}),
        ("-fno-associative-math", {"compensated-sum", "add-then-subtract"}),
        ("-fcomplex-arithmetic=full", {"complex-division"}),
        ("-fsigned-zeros", {"signed-zero"}),
    ],
)
def test_the_suggested_option_mends_its_rules(fix, mended):
    left = {rule for _, _, rule in found(SOURCES / "fast.c", options=["-ffast-math", fix])}
    assert left and not left & mended
    assert all(fix in RULES[rule].fix for rule in mended)


@pytest.mark.parametrize(
    ("rule", "body", "argument"),
    [
        ("erased-nan-test", "return x != x;", "nan"),
        ("erased-inf-test", "return isinf(x);", "inf"),
        ("erased-inf-test", "long long u; memcpy(&u, &x, 8); return (u >> 52 & 0x7ff) == 0x7ff;", "inf"),
        ("compensated-sum", "double t = 1e20 + x; return x - (t - 1e20);", "1"),
        ("add-then-subtract", "return (x + 0x1p52) - 0x1p52;", "2.25"),
        ("signed-zero", "return x + 0.0;", "-0.0"),
        ("complex-division", "return creal(CMPLX(x, 1) / CMPLX(x, 2));", "1e200"),
    ],
)
def test_fast_math_does_change_what_is_reported(tmp_path, rule, body, argument):
    source, program = tmp_path / "f.c", tmp_path / "f"
    source.write_text(
        "".join(f"#include <{name}.h>\n" for name in ("complex", "math", "stdio", "stdlib", "string"))
        + "#undef CMPLX\n#define CMPLX(a, b) __builtin_complex((double)(a), (double)(b))\n"
        + f"__attribute__((noinline)) double f(double x) {{ {body} }}\n"
        + 'int main(int n, char **v) { printf("%g", f(atof(v[1]))); }\n'
    )
    assert found(source, options=["-O2", "-ffast-math"]) == {("f.c", 8, rule)}
    printed = set()
    for options in ([], ["-ffast-math"]):
        subprocess.run([tool("clang"), "-w", "-O2", *options, source, "-o", program, "-lm"], check=True)
        printed.add(subprocess.run([program, argument], capture_output=True, check=True).stdout)
    assert len(printed) == 2


@pytest.mark.parametrize(
    ("option", "line", "rule"),
    [("-ffp-exception-behavior=strict", 4, "rounding-mismatch"), ("-frounding-math", 5, "missing-fenv-access")],
)
def test_half_of_the_strict_model(tmp_path, option, line, rule):
    source = tmp_path / "f.c"
    source.write_text(
        "#include <fenv.h>\nint f(double *x) {\nfesetround(FE_UPWARD);\n*x /= 3.0;\nreturn fetestexcept(FE_INEXACT);\n}"
    )
    assert found(source, options=[option]) == {("f.c", line, rule)}
    assert not found(source, options=["-ffp-model=strict"])


@pytest.mark.parametrize("debug", [True, False])
def test_ir_that_clang_wrote(tmp_path, debug):
    """With debug information it names the source; without, the IR, and still not the library's functions."""
    ir, source = tmp_path / "fast.ll", SOURCES / "fast.cpp"
    options = ["-std=c++20", "-ffast-math", "-w", "-S", "-emit-llvm", *["-g"] * debug]
    subprocess.run([tool("clang"), *options, source, "-o", ir], check=True)
    if debug:
        assert found(ir) == expected(source)
    else:
        report = llfp.lint(ir)
        assert {each.rule for each in report} == {rule for _, _, rule in expected(source)}
        assert all(each.file == str(ir) and not re.match("_ZN?St", each.function) for each in report)


def test_clangs_own_code_is_not_the_users_fault(tmp_path):
    (tmp_path / "f.cpp").write_text(
        "struct A { A(double); ~A(); }; A a(1); struct B { A a; }; void f(B *b) { b->~B(); }"
    )
    assert not found(tmp_path / "f.cpp", options=["-ffp-model=strict"])


def test_a_header_is_reported_once_and_can_be_linted_alone(tmp_path):
    (tmp_path / "h.h").write_text("static inline int bad(double x) { return x != x; }\n")
    for name in "ab":
        (tmp_path / f"{name}.c").write_text(f'#include "h.h"\nint {name}(double x) {{ return bad(x); }}\n')
    for given in (tmp_path, tmp_path / "h.h"):
        report = llfp.lint(given, compiler_arguments=["-ffast-math"], jobs=2)
        assert [(Path(each.file).name, each.line, each.function) for each in report] == [("h.h", 1, "bad")]


def test_a_system_folder_is_a_library(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/h.h").write_text("static int bad(double x) { if (x != x) return 1; return (x + 1) - 1; }\n")
    (tmp_path / "a.c").write_text("#include <h.h>\nint a(double x) { return bad(x); }\n")
    options = ["-ffast-math", "-isystem", str(tmp_path / "lib")]
    assert found(tmp_path / "a.c", options=options) == {("a.c", 2, "erased-nan-test")}


def test_a_database_gives_each_file_its_options_and_nothing_is_written(tmp_path):
    for folder in ("build", "include"):
        (tmp_path / folder).mkdir()
    (tmp_path / "include/test.h").write_text("#define BAD(x) ((x) != (x))\n")
    for name in ("a b", "c", "d"):
        (tmp_path / f"{name}.c").write_text("#include <test.h>\nint f(double x) { return BAD(x); }\n")
    build = tmp_path / "build"
    foreign = "-fconserve-stack -save-temps -MD -MF a.d -ffile-prefix-map=/=/gone/"
    entries = [
        {"file": "../a b.c", "command": f"ccache gcc -I../include -Ofast {foreign} -c '../a b.c' -o a.o"},
        {"file": "../c.c", "arguments": ["cc", "-I", "../include", "-c", "../c.c"]},
        {"file": "../e.S", "arguments": ["cc", "-c", "../e.S"]},
    ]
    (build / "compile_commands.json").write_text(json.dumps([each | {"directory": str(build)} for each in entries]))
    before = sorted(tmp_path.rglob("*"))
    assert found(build / "compile_commands.json") == found(database=build) == {("a b.c", 2, "erased-nan-test")}
    assert found(tmp_path / "c.c", database=build, options=["-ffast-math"]) == {("c.c", 2, "erased-nan-test")}
    assert "no command for it" in llfp.lint(tmp_path / "d.c", database=build).errors[0].message
    assert sorted(tmp_path.rglob("*")) == before


def test_comments_silence(tmp_path):
    source = tmp_path / "f.c"
    source.write_text(
        "int a(double x) { return x != x; } // llfp-ignore\n"
        "int b(double x) { return x != x; } /* llfp-ignore: signed-zero, erased-nan-test because it is dead */\n"
        "// llfp-ignore-next-line: fast-math\n"
        "int c(double x) { return x != x; }\n"
        "int d(double x) { return x != x; } // llfp-ignore: signed-zero\n"
        'int e(double x) { return x != x && "llfp-ignore"; }\n'
        "double f(double x) { return x + 1 - 1; }\n"
        "// llfp-ignore-file: add-then-subtract\n"
    )
    report = llfp.lint(source, compiler_arguments=["-ffast-math"])
    assert ([each.line for each in report], report.silenced) == ([5, 6], 4)
