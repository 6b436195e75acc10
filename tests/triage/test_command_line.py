"""The command as a user meets it: its checks, its output, and what it leaves behind."""

import signal
import subprocess

import pytest
from support import LLFP, json_lines, needs, run_cli
from triage_projects import Project

pytestmark = needs("clang", "make")

MAKE = ("triage", "--build", "make", "--test", "make check", "--clean", "make clean")
LUCKY = """\
=== ratio.c
double ratio(double a, double b) { return a / b; }
double third(double a) { return a / 3; }
int twice(int a) { return 2 * a; }
=== test.c
double ratio(double, double);
int main(void) { volatile double ignored = ratio(1, 0); return ratio(1, 2) != 0.5; }
"""


def files(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_an_output_folder_that_cannot_be_made_is_refused_before_any_build(tmp_path):
    (tmp_path / "file").touch()
    done = run_cli("triage", "--build", "false", "--test", "false", "--output", "file/report", cwd=tmp_path)
    assert "file: error: is not a folder" in done.stderr


def test_json_names_the_cause_and_only_the_report_is_left_behind(tmp_path, private_cache):
    before = files(Project.named("harness").write(tmp_path))
    done = run_cli(*MAKE, "--json", cwd=tmp_path)
    [report] = json_lines(done)
    [cause] = report["causes"]
    assert [cause[key] for key in ("file", "function", "line", "flags", "harness")] == [
        "test.c",
        "main",
        5,
        ["ninf"],
        True,
    ]
    assert (done.returncode, report["verified"]) == (1, True)
    assert [(each["file"], each["line"], each["message"]) for each in report["lucky"]] == [
        ("ratio.c", 1, "1 / 0 gives +inf")
    ]
    assert [line.split()[0] for line in done.stderr.splitlines()[-5:]] == [
        "Link-time",
        "Flag:",
        "File",
        "Function",
        "Line",
    ]
    after = files(tmp_path)
    assert after.keys() - before.keys() == {"llfp-triage/fix.patch", "llfp-triage/report.html"}
    assert before.items() <= after.items()
    assert files(private_cache) == {}


def test_passing_tests_still_show_the_promise_that_is_broken_by_luck(tmp_path):
    done = run_cli(*MAKE, cwd=Project.parse(LUCKY).write(tmp_path))
    assert done.returncode == 0
    assert "no failure to trace" in done.stdout
    assert "ratio.c:1: ninf: 1 / 0 gives +inf" in done.stdout


def test_a_probe_that_fast_math_misleads_is_not_taken_for_a_pass(tmp_path):
    (tmp_path / "conftest.c").write_text("int main(void) { volatile double z = 0; double x = z / z; return x == x; }")
    build = "$CC -O2 conftest.c -o conftest && (./conftest && touch has-nan; make)"
    folder = Project.parse(LUCKY).write(tmp_path)
    done = run_cli("triage", "--build", build, "--test", "test -f has-nan", "--fast-flags", "-Ofast", cwd=folder)
    assert done.returncode == 3
    assert "a configure-time probe gives another answer" in done.stdout


def test_report_only_lists_the_lines_that_change(tmp_path):
    done = run_cli("triage", "--build", "make", "--report-only", "--json", cwd=Project.parse(LUCKY).write(tmp_path))
    [use] = json_lines(done)[0]["uses"]
    assert (done.returncode, use["file"], use["line"], use["flags"]) == (0, "ratio.c", 2, ["arcp"])
    assert "reciprocal" in use["message"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--test", "printf 'bad \\033[31m'; false"], "the strict build fails, so fast-math is not to blame"),
        (["--build", "false"], "the strict build fails in the build command"),
        (["--build", "true", "--test", "true"], "did not use the compiler wrappers"),
        (["--test", "echo >> runs; test $(wc -l < runs) != 4"], "flaky: the strict build"),
        (["--test", "./test || ! mkdir failed-once"], "flaky: the fast build"),
        (["--fast-flags", "-ffast-maths"], "must accept -ffast-maths"),
        (["--cc", "no-such-clang"], "no compiler 'no-such-clang'"),
    ],
)
def test_each_check_has_a_plain_message(options, message, tmp_path, private_cache):
    done = run_cli(*MAKE, *options, cwd=Project.named("reciprocal").write(tmp_path))
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert "\x1b" not in done.stderr
    assert files(private_cache) == {}


def test_ctrl_c_leaves_the_project_alone_and_the_next_run_goes_on(tmp_path):
    before = files(Project.named("reciprocal").write(tmp_path))
    with subprocess.Popen([*LLFP, *MAKE], cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        assert any(line.startswith("Flag: arcp") for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert "Run the same command" in process.stderr.read()
    assert process.returncode == 130
    assert files(tmp_path) == before
    done = run_cli(*MAKE, "--json", cwd=tmp_path)
    [report] = json_lines(done)
    assert "Resuming" in done.stderr
    assert (report["verified"], report["causes"][0]["line"]) == (True, 5)
    assert report["trials"] <= 11


def test_the_budget_ends_a_build_that_never_would(tmp_path):
    done = run_cli("triage", "--build", "sleep 600", "--test", "true", "--budget", "0.5", "--json", cwd=tmp_path)
    [report] = json_lines(done)
    assert (done.returncode, report["status"], report["verified"]) == (3, "out-of-time", False)
