"""Nothing that was there before a run changes or goes, and a full disk is no cause."""

import os
import shlex
import subprocess

import pytest
from support import LLFP, json_lines, needs, run_cli, tool
from triage_projects import Project

pytestmark = needs("clang", "make", "ar")

MAKE = ("triage", "--build", "make", "--test", "make check", "--json")
SOURCES = """\
=== third.c
double third(double a) { return a / 3; }
=== test.c
double third(double);
int main(void) { return third(5) != 1.6666666666666667; }
"""
MAKEFILE = """\
$(OUT)/test: $(OUT)/test.o $(OUT)/libthird.a
\t$(CC) $(LDFLAGS) -o $@ $^
$(OUT)/libthird.a: $(OUT)/third.o
\tar rcs $@ $^
$(OUT)/%.o: %.c
\t$(CC) -O2 $(CFLAGS) -MD -c -o $@ $<
check: $(OUT)/test
\t$(OUT)/test > $(OUT)/log
clean:
\trm -f $(OUT)/*
"""


def stamps(*folders):
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files if "llfp-triage" not in path.parts}


@pytest.fixture
def project(tmp_path):
    (folder := tmp_path / "project").mkdir()
    return Project.parse(SOURCES).write(folder)


def built(project, out, makefile=MAKEFILE):
    (project / "Makefile").write_text(f"OUT = {out}\n{makefile}")
    subprocess.run(["make", "check", f"CC={tool('clang')}"], cwd=project, check=True, capture_output=True)
    (project / "Makefile").touch()


@pytest.mark.parametrize("way", ["link", "links to files", "outside", "inside", "alias", "variable"])
def test_products_stay_whatever_path_leads_to_them(project, tmp_path, way, monkeypatch):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    (tmp_path / "alias").symlink_to(project)
    monkeypatch.setenv("PRODUCTS", str(elsewhere))
    (project / "build").symlink_to(elsewhere) if way == "link" else (project / "build").mkdir()
    ways = {"outside": elsewhere, "inside": project / "build", "alias": tmp_path / "alias/build"}
    built(project, (ways | {"variable": "$(PRODUCTS)"}).get(way, "build"))
    for path in list((project / "build").iterdir()) if way == "links to files" else ():
        path.symlink_to(path.rename(elsewhere / path.name))
    before = stamps(project, elsewhere)
    clean = () if way == "links to files" else ("--clean", "make clean")
    [report] = json_lines(run_cli(*MAKE, *clean, cwd=project))
    assert stamps(project, elsewhere) == before
    assert report["verified"] and [each["file"] for each in report["causes"]] == ["third.c"]
    assert "llfp/triage" not in report["fix"]["patch"]


def test_a_product_whose_path_is_computed_is_put_back(project, tmp_path):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    (project / "place").write_text(str(elsewhere))
    built(project, "$(shell cat place)", MAKEFILE.replace("libthird.a\n", "third.o\n").replace(" > $(OUT)/log", ""))
    before = stamps(elsewhere)
    assert run_cli("triage", "--build", "make", "--report-only", cwd=project).returncode == 0
    assert stamps(elsewhere) == before


def test_sources_behind_a_link_are_found_and_left_alone(project, tmp_path):
    (tmp_path / "lib/src").mkdir(parents=True)
    (tmp_path / "lib/three.h").write_text("#define THREE 3\n")
    (tmp_path / "lib/src/third.c").write_text('#include "../three.h"\ndouble third(double a) { return a / THREE; }\n')
    (project / "src").symlink_to(tmp_path / "lib/src")
    before = stamps(tmp_path / "lib")
    done = run_cli("triage", "--build", "$CC -O2 src/third.c test.c", "--test", "./a.out", "--json", cwd=project)
    assert [(each["file"], each["line"]) for each in json_lines(done)[0]["causes"]] == [
        (f"{tmp_path}/lib/src/third.c", 2)
    ]
    assert stamps(tmp_path / "lib") == before


def test_only_its_own_report_and_patch_are_replaced(project):
    for name in ("fix.patch", "report.html"):
        (project / name).write_text("mine")
    assert run_cli(*MAKE, "--report-only", "--output", ".", cwd=project).returncode == 0
    for more in ((), ("--report-only",), ()):
        [report] = json_lines(run_cli(*MAKE, *more, "--output", ".", cwd=project))
        assert report["written"] == ["report-2.html", "fix-2.patch"][: 2 - len(more)]
        assert "#pragma" in (project / "fix-2.patch").read_text()
    assert {(project / name).read_text() for name in ("fix.patch", "report.html")} == {"mine"}


@pytest.mark.parametrize("name", ["third.c", "test.c", "Makefile"])
def test_an_edit_during_the_run_stops_apply_and_does_not_change_the_fix(project, name):
    (project / "place").write_text(str(project / name))
    before = (project / "third.c").read_text()
    done = run_cli(*MAKE, "--test", 'echo >> "$(cat place)"; make check', "--apply", cwd=project)
    assert done.returncode == 2 and f"{name}: error: changed during the run" in done.stderr
    assert "#pragma" in (project / "llfp-triage/fix.patch").read_text()
    assert (project / "third.c").read_text().rstrip() == before.rstrip()


def test_apply_keeps_owner_and_links(project, tmp_path):
    os.link(project / "third.c", tmp_path / "twin.c")
    if os.geteuid() == 0:
        os.chown(project / "third.c", 1234, 2345)
    before = (project / "third.c").stat()
    assert run_cli(*MAKE, "--apply", cwd=project).returncode == 1
    assert "#pragma" in (tmp_path / "twin.c").read_text() and (project / "third.c").stat().st_uid == before.st_uid


@pytest.mark.parametrize("full", ["compiler", "test"])
def test_a_disk_that_fills_up_is_no_cause(project, tmp_path, full):
    """From the fast build on, the compiler or the test has no room."""
    compiler, mark = tmp_path / "clang", shlex.quote(str(tmp_path / "full"))
    fills = f'case "$*" in *-ffast-math*third.c*) touch {mark};; esac'
    limit = f"if [ -e {mark} ]; then ulimit -f 0; fi"
    compiler.write_text(f'#!/bin/sh\n{fills}\n{limit * (full == "compiler")}\nexec {tool("clang")} "$@"\n')
    compiler.chmod(0o755)
    test = f"{limit}; sh -c 'echo > log' && make check"
    done = subprocess.run([*LLFP, *MAKE, "--cc", compiler, "--test", test], cwd=project, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "") and "File too large" in done.stderr
