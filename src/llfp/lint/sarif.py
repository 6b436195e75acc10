"""A report as a SARIF 2.1.0 log."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import quote

from llfp.lint.result import Finding, Report
from llfp.lint.rules import RULES

_ESCAPES = str.maketrans({"[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})


def as_sarif(report: Report) -> dict[str, Any]:
    """Relative paths are from the current folder, which the log names as `SRCROOT`."""
    from importlib.metadata import version

    rules = [
        {
            "id": rule.name,
            "shortDescription": _message(rule.summary),
            "help": _message(f"To fix it, {rule.fix}. To silence it, comment the line with llfp-ignore: {rule.name}"),
            "defaultConfiguration": {"level": rule.level, "enabled": rule.by_default},
            "properties": {"tags": [rule.group]},
        }
        for rule in RULES.values()
    ]
    failures = [{"level": "error", "message": _message(str(error))} for error in report.errors]
    run = {
        "tool": {"driver": {"name": "llfp", "version": version("llfp"), "rules": rules}},
        "invocations": [{"executionSuccessful": not failures, "toolExecutionNotifications": failures}],
        "originalUriBaseIds": {"SRCROOT": {"uri": Path.cwd().as_uri().rstrip("/") + "/"}},
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding) for finding in report],
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _message(text: str) -> dict[str, str]:
    """SARIF reads brackets as links and braces as placeholders, and a name or a type may have either."""
    return {"text": text.translate(_ESCAPES)}


def _result(finding: Finding) -> dict[str, Any]:
    file = finding.file
    artifact = (
        {"uri": Path(file).as_uri()}
        if os.path.isabs(file)
        else {"uri": quote(os.fsencode(file)), "uriBaseId": "SRCROOT"}
    )
    region: dict[str, Any] = {"startLine": max(finding.line, 1)}
    if finding.column:
        region["startColumn"] = finding.character_column
    location = {
        "physicalLocation": {"artifactLocation": artifact, "region": region},
        "logicalLocations": [{"name": finding.function, "kind": "function"}],
    }
    return {
        "ruleId": finding.rule,
        "ruleIndex": list(RULES).index(finding.rule),
        "level": finding.level,
        "message": _message(finding.message),
        "locations": [location],
        "properties": {"fix": finding.fix},
    }
