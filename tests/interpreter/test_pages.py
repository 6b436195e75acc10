"""Every command and answer on the pages about `llfp run` and the examples."""

import json
import re
import shlex

import pytest
from support import REPOSITORY

from llfp.cli import main

QUESTIONS = re.findall(r"^\| `llfp (.+)` \| (.+) \|$", (REPOSITORY / "docs/questions.md").read_text(), re.MULTILINE)
MANUAL = (REPOSITORY / "docs/run.md").read_text()


@pytest.fixture
def output_of(monkeypatch, capsys):
    monkeypatch.chdir(REPOSITORY)

    def run(command):
        main(shlex.split(command))
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize(("command", "answer"), QUESTIONS)
def test_answers(output_of, command, answer):
    if command.startswith("check"):
        assert json.loads(output_of(f"{command} --json --jobs 1 --timeout 120"))["verdict"] == answer
    else:
        assert answer in [line.split("  (")[0] for line in output_of(command).splitlines()]


def test_every_pair_in_the_examples_is_asked_about():
    for path in (REPOSITORY / "examples").glob("*.ll"):
        asked = [f"{command} " for command, _ in QUESTIONS if f"examples/{path.name}" in command]
        assert asked, path
        for name in re.findall(r"@src_(\w+)", path.read_text()):
            assert any(f"--function {name} " in command for command in asked), (path, name)


def test_the_manual(output_of):
    sessions = re.findall(r"^\$ llfp (.+)\n((?:[^$`].*\n)+)", MANUAL, re.MULTILINE)
    assert sessions and [(command, output_of(command)) for command, _ in sessions] == sessions
    [code] = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
    exec(code, {})
