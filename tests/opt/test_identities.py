"""Every identity fires and is proved, in each format. `bench/opt.py rules` tries many more environments."""

import random

import pytest
from opt.instances import SETTINGS, Setting, formats_of, instance, makers_of, simplified

from llfp.check.result import Verdict
from llfp.ieee.formats import HALF
from llfp.opt.identities import COMMUTATIVE, IDENTITIES, Applied, Identity

USUAL = (
    Setting(),
    Setting("dynamic", "strict", "nsz"),
    Setting("downward", "strict"),
    Setting("upward", "maytrap", "nnan"),
)
GUARDED = [each for each in IDENTITIES if each.guards]


def names(identities):
    return [each.name for each in identities]


def test_names_are_distinct():
    assert len(set(names(IDENTITIES))) == len(IDENTITIES)


@pytest.mark.parametrize("identity", IDENTITIES, ids=names(IDENTITIES))
def test_it_fires_and_is_proved_in_each_format(identity):
    generator = random.Random(identity.name)
    for f in formats_of(identity):
        fired = set()
        settings = [*USUAL, *generator.sample(SETTINGS, 8 * (f is HALF))]
        for setting in settings:
            if text := instance(identity, f, setting, generator.choice(makers_of(identity))):
                rules, result = simplified(text, setting.rules)
                assert result.verdict is Verdict.CORRECT, f"{result.reason}\n{text}"
                fired.update(rules)
        assert identity.name in fired, f


@pytest.mark.parametrize("identity", IDENTITIES, ids=names(IDENTITIES))
def test_each_spelling_matches(identity):
    name, operands = identity.match
    orders = [operands, (operands[1], operands[0], *operands[2:])] if name in COMMUTATIVE else [operands]
    setting = next(
        each for each in USUAL if "nsz" not in each.flags and instance(identity, HALF, each, makers_of(identity)[0])
    )
    for order in orders:
        for maker in makers_of(identity):
            rules, result = simplified(instance(identity, HALF, setting, maker, Applied(name, order)))
            assert identity.name in rules and result.verdict is Verdict.CORRECT


@pytest.mark.parametrize(
    "identity",
    [each for each in GUARDED if not each.name.endswith(("_of_integer", "abs_abs"))],
    ids=lambda each: each.name,
)
def test_without_its_guards_it_is_refuted(identity, monkeypatch):
    harsh = [Setting(mode, "strict", "", "positive-zero") for mode in ("dynamic", "tonearest")]
    texts = [instance(identity, HALF, setting, guarded=False) for setting in harsh]
    assert identity.name not in simplified(texts[0])[0]
    monkeypatch.setattr(Identity, "excluded", lambda self, _: {} if self is identity else {"x": 1023})
    assert any(simplified(text)[1].verdict is Verdict.INCORRECT for text in texts)
