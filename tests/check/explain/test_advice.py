"""Flag inference."""

from importlib import import_module

import pytest
from case import check
from support import pair


def notes(source, target, **options):
    return "\n".join(check(pair(source, target, "float (float %x, float %y)"), undef_inputs=True, **options).notes)


@pytest.fixture(autouse=True)
def _ample_time(monkeypatch):
    monkeypatch.setattr(import_module("llfp.check.decide"), "_REPAIR_SECONDS", 10)


@pytest.mark.parametrize(
    ("source", "target", "flags"),
    [
        ("%r = fadd float %x, 0.0", "ret float %x", "nsz"),
        ("%r = fmul float %x, 0.0", "ret float 0.0", "nnan nsz"),
        ("%r = fdiv float %x, %y", "%i = fdiv float 1.0, %y; %r = fmul float %x, %i", "arcp"),
    ],
)
def test_the_smallest_set_of_source_flags(source, target, flags):
    assert f"right with `{flags}` on the source" in notes(source, target)


def test_the_flag_of_the_target_that_must_go():
    found = notes("%r = fmul nnan nsz float %x, %y", "%r = fmul nnan nsz ninf float %y, %x")
    assert "right without `ninf` on `%r` in the target" in found


def test_no_flag_repairs_another_value():
    assert not notes("%r = fadd float %x, 1.0", "%r = fadd float %x, 2.0")
    assert not notes("%r = fadd float %x, 0.0", "ret float %x", advice=False)


def test_flags_that_a_right_pair_does_not_need():
    source = "%r = fmul nnan ninf nsz float %x, 0.0"
    assert notes(source, "ret float 0.0", unneeded_flags=True) == "it does not need `ninf` on `%r` in the source"
    assert not notes(source, "ret float 0.0")
