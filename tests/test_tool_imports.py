"""A tool uses another only through the names that its package exports, and `check` through `api` and `result`."""

import ast
from importlib import import_module

import pytest
from support import REPOSITORY

TOOLS = ("interpreter", "reduction", "backend", "hunt", "lit", "opt", "lint", "triage", "cli")
PACKAGE = REPOSITORY / "src" / "llfp"


def private_imports(source, own):
    """The dotted names that a module of the tool `own` takes from inside another tool."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for each in node.names:
                name = f"{node.module}.{each.name}" if isinstance(node, ast.ImportFrom) else each.name
                top, tool, inside = [*name.split(".", 2), "", ""][:3]
                if top == "llfp" and tool in (*TOOLS, "check") and tool != own and inside not in ("", *exported(tool)):
                    yield name


def exported(tool):
    if tool == "check":
        api, result = import_module("llfp.check.api"), import_module("llfp.check.result")
        classes = [name for name, each in vars(result).items() if getattr(each, "__module__", "") == result.__name__]
        return [*(f"api.{name}" for name in api.__all__), *(f"result.{name}" for name in classes)]
    return getattr(import_module(f"llfp.{tool}"), "__all__", ())


@pytest.mark.parametrize("tool", TOOLS)
def test_a_tool_imports_nothing_from_inside_another(tool):
    files = list((PACKAGE / tool).rglob("*.py"))
    assert files
    assert not [(path.name, name) for path in files for name in private_imports(path.read_text(), tool)]


@pytest.mark.parametrize("tool", TOOLS)
def test_every_exported_name_exists(tool):
    assert all(hasattr(import_module(f"llfp.{tool}"), name) for name in exported(tool))


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("from llfp.opt import optimize", []),
        ("from llfp.lint.rules import RULES", []),
        ("from llfp.opt.api import optimize", ["llfp.opt.api.optimize"]),
        ("from llfp.check.api import judge\nfrom llfp.check.result import Verdict", []),
        ("from llfp.check.api import ParsedPairs", ["llfp.check.api.ParsedPairs"]),
        ("from llfp.check.judgement import judge", ["llfp.check.judgement.judge"]),
        ("from llfp.opt import editor", ["llfp.opt.editor"]),
        ("def f():\n    import llfp.triage.plan", ["llfp.triage.plan"]),
    ],
)
def test_the_rule_sees_each_form_of_import(source, expected):
    assert list(private_imports(source, "lint")) == expected
