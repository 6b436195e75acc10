"""Every example of the manual is run, and must print what its page shows.

In a fenced block, `$ llfp ...` or `$ cat FILE` is followed by its output and errors, where `...` stands for any text.
A table row of a command and an answer gives a verdict of `check`, or else one line of the output. A Python block that
imports something starts a program, which the page's later blocks continue. All run beside a copy of `examples/`.
"""

import io
import json
import re
import shlex
import shutil
from contextlib import redirect_stderr, redirect_stdout
from importlib import import_module
from pathlib import Path

import pytest
from support import REPOSITORY

import llfp
from llfp.cli import COMMANDS, build_parsers, main

PAGES = {path.name: path.read_text() for path in [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]}
PROJECTS = {"triage": REPOSITORY / "examples/loan-book"}
"""Where a command runs, if it needs a project around it."""
MISSING_TOOL = re.compile(r"needs .*`apt install .*")


def blocks(page, language=r"\w*"):
    fenced = re.findall(r"^```(\w*)\n(.*?)^```$", PAGES[page], re.DOTALL | re.MULTILINE)
    return [text for kind, text in fenced if re.fullmatch(language, kind)]


SESSIONS = [
    pytest.param(session, id=f"{page}: {session[0][0]}")
    for page in PAGES
    for block in blocks(page)
    if (session := re.findall(r"^\$ ((?:llfp|cat) .+)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE))
]
ANSWERS = re.findall(r"^\| `(llfp .+)` \| (.+) \|$", PAGES["questions.md"], re.MULTILINE)
PROGRAMS = {page: program for page in PAGES if (program := "".join(blocks(page, "python"))).startswith("import ")}


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    shutil.copytree(REPOSITORY / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")
    monkeypatch.setattr(
        import_module("llfp.check.decide"), "_REPAIR_SECONDS", 60
    )  # A busy machine must not lose a note.


def output_of(command):
    program, *words = shlex.split(command, comments=True)
    if program == "cat":
        return "".join(Path(each).read_text() for each in words)
    if words[0] in PROJECTS:
        if not shutil.which("make"):
            pytest.skip("needs make")
        shutil.copytree(PROJECTS[words[0]], ".", dirs_exist_ok=True)
    with redirect_stdout(printed := io.StringIO()), redirect_stderr(printed):
        main(words)
    if missing := MISSING_TOOL.search(printed.getvalue()):
        pytest.skip(missing[0])
    return printed.getvalue()


def untimed(text):
    """Without times, nor the method that was quickest."""
    return re.sub(r"(?:(?<=\()[\w -]+, )?\d+\.\d+ s\b| +$", "", text, flags=re.MULTILINE).strip("\n") + "\n"


def is_shown(printed, shown):
    """A line of `...` stands for any lines, and elsewhere it stands for any part of a line.

    An output that starts with such a line is an excerpt, and may stop early too.
    """
    patterns = [
        r"(?:.*\n)*?" if line.strip() == "..." else ".*".join(map(re.escape, line.split("...")))
        for line in untimed(shown).splitlines(keepends=True)
    ]
    match = re.match if shown.startswith("...\n") else re.fullmatch
    return match("".join(patterns), untimed(printed)) is not None


def test_only_times_and_gaps_are_overlooked():
    printed = "a: incorrect (smt, 0.12 s)\n  x = 1.0\n  y = 2.0\n"
    assert is_shown(printed, "a: incorrect (sweep, 3.00 s)\n...\n  y = ...\n")
    assert not is_shown(printed, printed.replace("2.0", "2.5"))
    assert not is_shown(printed, "a: incorrect (smt, 0.12 s)\n")


@pytest.mark.parametrize("session", SESSIONS)
def test_sessions(scratch, session):
    for command, shown in session:
        printed = output_of(command)
        assert is_shown(printed, shown), f"$ {command}\n{printed}"


@pytest.mark.parametrize(("command", "answer"), ANSWERS)
def test_answers(scratch, command, answer):
    if command.startswith("llfp check"):
        assert json.loads(output_of(f"{command} --json --jobs 1 --timeout 120"))["verdict"] == answer
    else:
        assert answer in [line.split("  (")[0] for line in output_of(command).splitlines()]


@pytest.mark.parametrize("page", PROGRAMS)
def test_programs(scratch, page):
    try:
        exec(PROGRAMS[page], {})
    except llfp.InputError as error:
        if not MISSING_TOOL.search(error.message):
            raise
        pytest.skip(error.message)


def test_every_example_is_shown():
    manual = "".join(PAGES.values())
    for path in filter(Path.is_file, (REPOSITORY / "examples").iterdir()):
        assert f"examples/{path.name}" in manual
        for name in re.findall(r"@src_(\w+)", path.read_text()):
            assert re.search(rf"examples/{path.name} --function {name}\b", manual), (path, name)


@pytest.mark.parametrize("command", sorted(COMMANDS.keys() - {"completion", "reduce"}))
def test_every_option_is_on_its_page(command):
    options = [each.option_strings for each in build_parsers([command])[1][command]._actions if each.dest != "help"]
    named = set(re.findall(r"(?<![\w-])--?\w[\w-]*", PAGES["lit.md" if command == "summary" else f"{command}.md"]))
    assert [spellings for spellings in options if spellings and named.isdisjoint(spellings)] == []


def test_every_public_name_and_option_is_in_the_api():
    names = [*llfp.__all__, *vars(llfp.Options()), *vars(llfp.Rules())]
    assert [name for name in names if not re.search(rf"`{name}[`(]", PAGES["api.md"])] == []
