"""Markers for the targets that this machine can run, and an llc with a planted fault."""

import pytest
from support import tool

import llfp
from llfp.backend.conformance.platforms import PLATFORMS, find_tools


def runs(target):
    try:
        find_tools(PLATFORMS[target])
    except llfp.InputError as error:
        return pytest.mark.skip(reason=error.message)
    return pytest.mark.skipif(False, reason="")


TARGETS = [pytest.param(name, marks=runs(name)) for name in PLATFORMS]


def wrapper(folder, script):
    """An llc that edits the assembly that it writes."""
    path = folder / "llc-22"
    edit = f"""for last; do :; done\nif [ -f "$last" ]; then sed -i -E '{script}' "$last"; fi"""
    path.write_text(f'#!/bin/sh\n{tool("llc")} "$@" || exit\n{edit}\n')
    path.chmod(0o755)
    return str(path)
