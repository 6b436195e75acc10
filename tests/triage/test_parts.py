"""The pieces that need no compiler."""

import itertools
import math
import random
import subprocess
import time

import pytest
from support import needs

from llfp.compilers.command_line import parse_command
from llfp.errors import InputError
from llfp.triage import Speed
from llfp.triage.editing.pragmas import Insertion, enclosing_blocks, insert, loop_around
from llfp.triage.fix import patch
from llfp.triage.licences import without_fast_math
from llfp.triage.project.shell import Limit, run_shell
from llfp.triage.project.workspace import Workspace, find_root
from llfp.triage.search.bisection import narrow
from llfp.triage.search.timing import recommend


def test_narrow_finds_a_minimal_repair_in_few_trials():
    generator = random.Random(6)
    for _ in range(300):
        size = generator.randint(4, 200)
        # Each failure is repaired by any one of its items.
        failures = [set(generator.sample(range(size), generator.randint(1, 3))) for _ in range(generator.randint(1, 4))]
        trials = itertools.count()

        def repairs(chosen, failures=failures, trials=trials):
            next(trials)
            return all(failure.intersection(chosen) for failure in failures)

        found = narrow(range(size), repairs)
        assert next(trials) <= len(found) * (math.ceil(math.log2(size)) + 1)
        assert repairs(found)
        assert not any(repairs(set(found) - {item}) for item in found)


def test_narrow_prefers_the_earlier_of_two_repairs():
    assert narrow("abcdef", lambda chosen: "b" in chosen or "e" in chosen) == ["b"]


def test_one_step_command_is_split_into_units_and_a_link(tmp_path):
    (tmp_path / "more").write_text("'-DNAME=a b' b.cpp")
    words = ["-O2", "-I", "x.c", "a.c", "@more", "old.o", "-lm", "-oprog", "-MD", "-MF", "a.d"]
    command = parse_command("clang", str(tmp_path), words)
    assert [(unit.source, unit.options) for unit in command.units] == [
        (source, ("-O2", "-I", "x.c", "-DNAME=a b")) for source in ("a.c", "b.cpp")
    ]
    assert command.link_words == ["-O2", "-I", "x.c", 0, "-DNAME=a b", 1, "old.o", "-lm", "-o", "prog"]
    assert (command.ordinary, command.links, command.dependency_file) == (True, True, "a.d")


@pytest.mark.parametrize(
    "line", ["--version", "-E a.c", "-x c - -c", "-c start.S", "-x c++-header a.h", "a.h", "-MM a.c"]
)
def test_other_commands_go_straight_to_the_compiler(line):
    assert not parse_command("clang", "/p", line.split()).ordinary


@pytest.mark.parametrize(
    ("folder", "line", "is_probe"),
    [
        ("/p", "conftest.c -o conftest", True),
        ("/p/build/CMakeFiles/CMakeScratch/TryCompile-a", "-c /usr/share/cmake/CheckFunctionExists.c", True),
        ("/p/build", "-c /p/a.c -o CMakeFiles/a.dir/a.c.o", False),
    ],
)
def test_probes_are_recognised(folder, line, is_probe):
    assert parse_command("clang", folder, line.split()).is_probe == is_probe


def test_strict_build_drops_only_what_relaxes_arithmetic():
    options = ["-Ofast", "-ffast-math", "-ffp-contract=fast", "-ffp-contract=off", "-fno-signed-zeros", "-march=native"]
    assert without_fast_math(options) == ["-O3", "-ffp-contract=off", "-march=native"]


SOURCE = """\
double f(struct point p, int n = {1}) { // {
    const char *text = "{", brace = '{';
    for (int i = 0; i < 1'000; i++) {
        struct point q = (struct point){
            p.x + 1 };
        if (n) {
            n--;
        } else if (p.x + 2 > 0) {
            switch (n) {
            case 1: p.x += 3;
            }
        }
    }
    while (n) if (n > 1) n--; else
        p.x += 4;
    return p.x;
}
"""


@pytest.mark.parametrize(("line", "opened_at"), [(1, [1]), (5, [1, 3]), (8, [1, 3]), (10, [1, 3, 8]), (16, [1])])
def test_pragmas_go_only_where_a_block_of_statements_opens(line, opened_at):
    blocks = enclosing_blocks(SOURCE, 1, line)
    assert [SOURCE.count("\n", 0, at) + 1 for at in blocks] == opened_at
    assert SOURCE[blocks[0] :].startswith(" // {")


def test_loops_are_found_whole_and_never_around_a_cause():
    assert SOURCE[slice(*loop_around(SOURCE, 0, 15, {10}))] == "while (n) if (n > 1) n--; else\n        p.x += 4;"
    assert SOURCE[slice(*loop_around(SOURCE, 0, 7, set()))].endswith("        }\n    }")
    assert loop_around(SOURCE, 0, 7, {10}) is None


def test_insertion_keeps_line_endings_and_stays_out_of_comments():
    text = "void f() { /* a\r\n b */ g(); }\r\n"
    assert insert(text, [Insertion("f.c", 10, "P")]) == (
        "void f() {\r\n#ifdef __clang__\r\n#pragma P\r\n#endif\r\n /* a\r\n b */ g(); }\r\n"
    )


@pytest.fixture
def workspace(tmp_path):
    root = tmp_path / "project"
    root.mkdir()
    (root / "a b.c").write_bytes(b"caf\xe9\r\n\x0c\nlast")
    (root / "link.c").symlink_to(root / "a b.c")
    workspace = Workspace(root, root, tmp_path / "state", [])
    workspace.reset()
    return workspace


@needs("patch")
def test_patch_survives_odd_bytes_and_names(workspace):
    name = str(workspace.copy / "a b.c")
    diff = patch.unified_diff({name: workspace.text(name).replace("last", "new\nlast")}, workspace)
    subprocess.run(
        ["patch", "--binary", "-p1"], input=diff.encode(errors="surrogateescape"), cwd=workspace.root, check=True
    )
    assert (workspace.root / "a b.c").read_bytes() == b"caf\xe9\r\n\x0c\nnew\nlast"


def test_a_file_that_the_user_changed_meanwhile_is_not_overwritten(workspace):
    (workspace.root / "a b.c").write_text("newer")
    with pytest.raises(InputError, match="changed during the run"):
        patch.apply({str(workspace.copy / "a b.c"): "fixed"}, workspace)
    assert (workspace.root / "a b.c").read_text() == "newer"


def test_links_in_the_copy_do_not_lead_back_to_the_project(workspace):
    assert (workspace.copy / "link.c").resolve() == workspace.copy / "a b.c"


def test_the_project_around_is_copied_only_if_the_build_reaches_out(tmp_path):
    (inner := tmp_path / "build").mkdir()
    (tmp_path / "CMakeLists.txt").touch()
    assert find_root(inner, "make && echo done...") == inner
    assert find_root(inner, "cmake .. && make") == tmp_path


@pytest.mark.parametrize(
    ("command", "limit"),
    [("while :; do echo spin; done", Limit(cpu_seconds=1)), ("sleep 600 & wait", Limit(seconds=0.1))],
)
def test_loops_and_deadlocks_are_hangs(command, limit, tmp_path):
    finished = run_shell(command, tmp_path, {"PATH": "/usr/bin:/bin"}, limit, time.monotonic)
    assert (finished.succeeded, finished.hung) == (False, True)
    assert len(finished.output) < 20_000


def test_the_fastest_build_that_passes_is_recommended():
    speeds = [Speed("a", True, 4, 4), Speed("b", False, 1, 1), Speed("c", True, 2, 2), Speed("d", True, None, None)]
    assert recommend(speeds) == "c"
