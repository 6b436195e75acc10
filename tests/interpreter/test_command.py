"""`llfp run`, as a user sees it."""

import pytest
from support import REPOSITORY, json_lines, needs, run_cli

DIVIDE = REPOSITORY / "examples" / "divide.ll"


def test_a_set_and_its_flags():
    done = run_cli("run", DIVIDE, "--function", "strict", "-inf", "inf")
    assert (done.returncode, done.stdout.splitlines()) == (
        0,
        [
            "float %x = -inf  (0xFF800000, infinity)",
            "float %y = inf  (0x7F800000, infinity)",
            "returns float ±nan  (0x7FC00000 0xFFC00000, quiet NaN)",
            "raises invalid",
        ],
    )


def test_json_with_a_trace():
    done = run_cli("run", "--json", "--trace", DIVIDE, "1", "3", "--function", "strict", "--rounding", "round.downward")
    *steps, answer = json_lines(done)
    assert [each["step"]["raises"] for each in steps] == [[], [], ["inexact"], []]
    assert answer["result"]["lanes"][0]["values"][0]["bits"] == "0x3EAAAAAA"
    assert (answer["ending"], answer["must_raise"], answer["rounding"]) == ("returns", ["inexact"], ["downward"])


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (
            "--function plain --trap invalid,overflow -- 0 0",
            1,
            "trap at line 4: `%r = fdiv float %x, %y` raises invalid",
        ),
        ("--function plain --steps 1 1 1", 3, "the limit of 1 steps"),
        ("1 1", 2, "choose a function with --function: the module defines @plain, @strict"),
        ("--function plain 1", 2, "@plain takes (float %x, float %y), but was given 1"),
    ],
)
def test_statuses(words, status, message):
    done = run_cli("run", DIVIDE, *words.split())
    assert done.returncode == status and message in done.stdout + done.stderr


@needs("clang")
def test_places_in_c_are_its_own_lines(tmp_path):
    (tmp_path / "at.h").write_text("static float at(float *p) {\n  return *p;\n}\n")
    (tmp_path / "a.c").write_text('#include "at.h"\nvoid g(void);\nfloat f(float *p, int n) {\n'
                                  "if (n) g();\nreturn at(p);\n}")  # fmt: skip
    done = run_cli("run", "a.c", "--function", "f", "--trace", "null", "0", cwd=tmp_path)
    assert "at.h:2: `%1 = load float, ptr %0` accesses memory out of bounds" in done.stdout
    assert "    4  %tobool = icmp ne i32 %0, 0  ; false" in done.stdout and "at.h:2  %0 = load ptr" in done.stdout
    done = run_cli("run", "a.c", "--function", "f", "null", "1", cwd=tmp_path)
    assert done.stderr.startswith("a.c:4:8: error: cannot run a call of @g")


def test_what_is_not_modelled():
    done = run_cli("run", "-", input='define void @f() {\n  call void asm "nop", ""()\n  ret void\n}')
    assert done.returncode == 3 and "<stdin>:2:3: error: inline assembly is not modelled" in done.stderr
