"""Running `conform` on text, with faults planted in what llc writes."""

import pytest
from support import tool

import llfp
from llfp.backend import conform
from llfp.backend.conformance.platforms import PLATFORMS, find_tools


def runs(target):
    try:
        find_tools(PLATFORMS[target])
    except llfp.InputError as error:
        return pytest.mark.skip(reason=error.message)
    return pytest.mark.skipif(False, reason="")


X86 = runs("x86-64")


def wrapper(folder, script):
    """An llc that edits the assembly that it writes."""
    path = folder / "llc-22"
    edit = f"""for last; do :; done\nif [ -f "$last" ]; then sed -i -E '{script}' "$last"; fi"""
    path.write_text(f'#!/bin/sh\n{tool("llc")} "$@" || exit\n{edit}\n')
    path.chmod(0o755)
    return str(path)


def results(text, **options):
    usual = {"target": "x86-64", "cases": 200, "levels": ["-O2"], "jobs": 1, "allowed": False, "reduce": False}
    return {each.operation: each for each in conform(llfp.parse(text), **usual | options)}


def breaks(text, **options):
    """The functions that break LangRef. All must run."""
    found = results(text, **options)
    assert all(each.cases for each in found.values())
    return {name for name, each in found.items() if each.breaks}
