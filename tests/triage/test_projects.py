"""Whole runs on small projects. bench/triage.py runs all of them; these are one of each mechanism."""

import os
import subprocess

import pytest
from support import needs, tool
from triage_projects import Project

from llfp.triage import Status, triage

pytestmark = needs("clang", "make", "patch")


def solve(name, folder, **settings):
    project = Project.named(name)
    if project.lacking:
        pytest.skip(f"needs {project.lacking}")
    report = triage(*project.commands, folder=project.write(folder), **settings)
    assert project.mistakes(report.causes) == []
    assert (report.status, report.verified, report.fix.complete) == (Status.FIXED, True, True)
    return report


def passes_with_plain_clang(folder, command="make -B check"):
    environment = os.environ | {"CC": f"{tool('clang')} -ffast-math"}
    return subprocess.run(command, shell=True, cwd=folder, env=environment, capture_output=True).returncode == 0


@pytest.mark.parametrize("name", ["complex-quotient", "errno", "fused", "macro", "macro-error", "limits", "probe"])
def test_cause_is_traced_to_its_line_and_flag(name, tmp_path):
    solve(name, tmp_path)


def test_independent_causes_are_all_found_and_the_patch_repairs_them(tmp_path):
    report = solve("several", tmp_path)
    assert {cause.line: cause.value for cause in report.causes if cause.value} == {
        4: "NaN is compared",
        5: "+inf is compared",
    }
    assert not passes_with_plain_clang(tmp_path)
    subprocess.run(["patch", "-p1", "-i", "llfp-triage/fix.patch"], cwd=tmp_path, check=True, capture_output=True)
    assert passes_with_plain_clang(tmp_path)


@pytest.mark.parametrize("name", ["together", "two-guards"])
def test_causes_that_fail_only_together_name_each_other(name, tmp_path):
    first, second = solve(name, tmp_path).causes
    assert (first.together, second.together) == ((second.where,), (first.where,))


def test_a_hang_is_a_failure(tmp_path):
    answers = []
    solve("hang", tmp_path, timeout=0.4, on_event=lambda event: answers.append(event.message))
    assert "The fast build hangs, every time." in answers


def test_one_step_build_with_its_own_compiler_and_fast_flags_and_werror(tmp_path):
    report = solve("one-step", tmp_path, fast_flags="", apply=True)
    assert report.applied
    assert "-Wno-error=nan-infinity-disabled" in report.fix.options["gap.c"]
    assert passes_with_plain_clang(tmp_path, f"make check CC={tool('clang')}")


def test_cmake_with_libraries_and_a_build_tree_configured_beforehand(tmp_path):
    project = Project.named("cmake")
    if project.lacking:
        pytest.skip("needs cmake")
    subprocess.run(["cmake", "-B", "build"], cwd=project.write(tmp_path), check=True, capture_output=True)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    report = triage(f"cmake --build {tmp_path}/build -j2", "ctest --test-dir build", folder=tmp_path, output=None)
    assert project.mistakes(report.causes) == []
    assert report.verified
    assert report.fix.complete
    assert "+++ b/CMakeLists.txt" in report.fix.patch
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


def test_fix_keeps_the_vector_loop_beside_the_cause_and_four_builds_are_timed(tmp_path):
    report = solve("same-function", tmp_path, apply=True, bench="make bench")
    command = [tool("clang"), "-O2", "-S", "-emit-llvm", "-o", "-", "sum.c"]
    for options, is_vectorized in ((["-ffast-math"], True), ([], False)):
        done = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, text=True, check=True)
        assert ("vector.reduce.fadd" in done.stdout) == is_vectorized
    assert [(speed.name, speed.passes) for speed in report.speeds] == [
        ("strict", True),
        ("fast-math", False),
        ("-fno-finite-math-only -mno-daz-ftz", False),
        ("fix", True),
    ]
    assert report.recommended in ("strict", "fix")
