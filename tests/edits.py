"""Pairs that are written as one module with `«source|target»` wherever the sides differ."""

import re

import pytest

from llfp import ir
from llfp.check import judgement
from llfp.check.decide import decide
from llfp.check.result import Options

_CHOICE = re.compile(r"«([^|»]*)\|([^»]*)»")


def check(text, reverse=False):
    """The result for `@f`. `;` stands for a new line."""
    sides = [_CHOICE.sub(rf"\{number}", text).replace(";", "\n") for number in ((2, 1) if reverse else (1, 2))]
    return decide(*(ir.parse(each, "pair.ll").functions["f"] for each in sides), Options(advice=False))


def row(text, verdict, reason="", back=None):
    """A pair, its verdict and a part of its reason, and the verdict with the sides exchanged."""
    return pytest.param(
        text, verdict, reason, back, id=" ".join(" ".join(map("|".join, _CHOICE.findall(text))).split())[:70]
    )


def table(*rows, module=""):
    @pytest.mark.parametrize(("text", "verdict", "reason", "back"), rows)
    @pytest.mark.parametrize("stepwise", [False, True], ids=["whole", "stepwise"])
    def test(text, verdict, reason, back, stepwise, monkeypatch):
        monkeypatch.setattr(judgement, "is_long", lambda _: stepwise)
        result = check(f"{text}\n{module}")
        assert (result.verdict, reason in result.reason) == (verdict, True), result.reason
        if back:
            result = check(f"{text}\n{module}", reverse=True)
            assert result.verdict == back, result.reason

    return test
