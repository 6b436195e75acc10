"""Tables of sources, each with targets that are right, wrong, or beyond the model."""

import re

import pytest

from llfp import ir
from llfp.check import judgement
from llfp.check.decide import decide
from llfp.check.result import Options

RIGHT = {"correct", "allowed"}
_ACCEPTED = {
    "unproved": {"incorrect", "unknown", "unsupported"},
    "unrefuted": RIGHT | {"unknown", "unsupported"},
}


def definition(body, signature):
    """`@f`, whose body has `;` between instructions and returns `%r` unless it ends in a terminator."""
    result, parameters = signature.split(" (", 1)
    lines = [line.strip() for line in body.split(";")]
    if not re.match(r"(\w+: )?(ret|br|unreachable|resume)\b", lines[-1]):
        lines.append(f"ret {re.sub(r'noundef |nonnull |nofpclass[(].*?[)] ', '', result)} %r")
    return f"define {result} @f({parameters} {{\n" + "\n".join(lines) + "\n}\n"


def check(signature, source, target, module="", timeout=10, undef=False):
    """The result for two bodies. A target may start with a `signature =>` of its own, and keep the source's body."""
    own, _, body = target.rpartition("=>")
    sides = ((source, signature), (body.strip() or source, own.strip() or signature))
    texts = [f"{module}\n{definition(*side)}" for side in sides]
    return decide(
        *(ir.parse(text, "twin.ll").functions["f"] for text in texts), Options(timeout=timeout, undef_inputs=undef)
    )


def twins(name, signature, source, module="", **targets):
    """The cases of one source. Each keyword is a verdict, `unproved` or `unrefuted`, with one target or several."""
    return [
        pytest.param((signature, source, target, module), verdict, id=f"{name}-{verdict}-{number}")
        for verdict, each in targets.items()
        for number, target in enumerate([each] if isinstance(each, str) else each)
    ]


def table(module, *groups, ways=(False, True), undef=False):
    """A test of all these cases, with `module` standing before each function. Arguments are undef only if asked."""

    @pytest.mark.parametrize(("case", "verdict"), [case for group in groups for case in group])
    @pytest.mark.parametrize("stepwise", ways, ids=lambda each: "stepwise" if each else "whole")
    def test(case, verdict, stepwise, monkeypatch):
        monkeypatch.setattr(judgement, "is_long", lambda _: stepwise)
        *texts, own = case
        result = check(*texts, f"{own}\n{module}", undef=undef)
        assert result.verdict in _ACCEPTED.get(verdict, {verdict}), f"{result.verdict}: {result.reason}"

    return test
