"""A transformation with the verdicts that pass: its loader, its builder and its runner.

tests/cases/README.md describes both spellings.
"""

import re
import shlex
from argparse import ArgumentParser
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from functools import cache
from pathlib import Path
from unittest import mock

import pytest
from support import function

from llfp import ir
from llfp.check import judgement, loops
from llfp.check.decide import decide
from llfp.check.result import Verdict
from llfp.cli.check_options import add_check_options, options_from
from llfp.errors import UnsupportedError
from llfp.kernel.objection import Objection
from llfp.kernel.options import Options
from llfp.kernel.proof import Proof
from llfp.kernel.sides import Goal
from llfp.semantics.rules import Rules
from llfp.solver.ladder import Ladder
from llfp.tactics.trip_counts import has_loops
from llfp.terms.term import forget

FOLDER = Path(__file__).with_name("cases")
WAYS = ("whole", "stepwise")
_SHORTHANDS = {
    "vacuous": "correct",
    "unproved": "incorrect unknown unsupported",
    "unrefuted": "correct allowed unknown unsupported",
}
_CHOICE = re.compile(r"«([^|»]*)\|([^»]*)»")


@contextmanager
def proving(way):
    """Every pair is proved in one of `WAYS`, and loops by induction. With `default`, llfp chooses."""
    if way == "default":
        yield
        return
    with (
        mock.patch.object(judgement, "is_long", lambda _: way == "stepwise"),
        mock.patch.object(loops, "by_simulation", lambda *_, **__: Objection("none was tried")),
    ):
        yield


def _is_simulated(source, target, options):
    """Whether llfp, left to itself, would prove the pair in neither of `WAYS`."""
    forget()
    goal = Goal(source, target, options)
    try:
        goal.require_one_type()
        if not (has_loops(source) or has_loops(target)):
            return False
    except UnsupportedError:
        return False
    return isinstance(loops.by_simulation(goal, Ladder.within(options.timeout / 2), judgement.judge), Proof)


@dataclass(frozen=True)
class Case:
    name: str
    modules: tuple[str, ...]
    """One with `@src` and `@tgt`, or the source's and the target's, each with `@f` or only one definition."""
    options: Options
    expected: frozenset[Verdict]
    reason: str = ""
    """A part of the result's reason."""
    back: frozenset[Verdict] = frozenset()
    """The verdicts that pass with the sides exchanged, if that is to be tried."""
    vacuous: bool = False

    def functions(self):
        """The source and the target, read afresh."""
        first, *second = (ir.parse(text, "case.ll") for text in self.modules)
        if not second:
            return first.functions["src"], first.functions["tgt"]
        [name] = ["f"] if first.defines("f") else first.definition_names()
        return first.functions[name], second[0].functions[name]


def _verdicts(words):
    return frozenset(Verdict(each) for word in words.split() for each in _SHORTHANDS.get(word, word).split())


def _timeout(expected):
    """Ample, unless a time-out passes and may be waited for."""
    return 10 if Verdict.UNKNOWN in expected else 60


@cache
def _parser():
    add_check_options(parser := ArgumentParser())
    return parser


def load(path):
    """The case of `NAME.ll`, or of `NAME.src.ll` and `NAME.tgt.ll`."""
    name = path.stem.removesuffix(".src")
    paths = [path] if name == path.stem else [path, path.with_name(f"{name}.tgt.ll")]
    modules = tuple(each.read_text() for each in paths)
    header = dict(re.findall(r"^; ([A-Z]+): (.+)", modules[0], re.MULTILINE))
    assert {"EXPECT", "WHY"} <= set(header) <= {"EXPECT", "WHY", "WITNESS", "OPTIONS"}, path
    expected = frozenset(map(Verdict, header["EXPECT"].split()))
    arguments = [str(path), f"--timeout={_timeout(expected)}", *shlex.split(header.get("OPTIONS", ""))]
    return Case(f"{path.parent.name}/{name}", modules, options_from(_parser().parse_args(arguments)), expected)


def load_all(folder=""):
    return [load(path) for path in sorted((FOLDER / folder).rglob("*.ll")) if not path.name.endswith(".tgt.ll")]


def case(text, expect="", reason="", back="", name="", **options):
    """`text` is two modules, or one with `@src` and `@tgt`, or one with `«source|target»` where the sides differ.

    In it `;` stands for a new line. `options` are fields of `Options` or `Rules`. Arguments are undef only if asked.
    """
    modules = (text,) if isinstance(text, str) else text
    if len(modules) == 1 and "@src(" not in text:
        name = name or " ".join(" ".join(map("|".join, _CHOICE.findall(text))).split())[:70]
        modules = (_CHOICE.sub(r"\1", text), _CHOICE.sub(r"\2", text))
    expected = _verdicts(expect)
    rules = Rules(**{each.name: options.pop(each.name) for each in fields(Rules) if each.name in options})
    options = Options(rules, **{"timeout": _timeout(expected), "undef_inputs": False} | options)
    modules = tuple(each.replace(";", "\n") for each in modules)
    return Case(name, modules, options, expected, reason, _verdicts(back), expect == "vacuous")


def bodies(signature, source, target, module=""):
    """Two modules with an `@f` each. A target may start with its own `signature =>`, and keep the source's body."""
    own, _, body = target.rpartition("=>")
    sides = ((source, signature), (body.strip() or source, own.strip() or signature))
    return tuple(f"{module}\n{function('f', *side)}" for side in sides)


def twins(name, signature, source, module="", **targets):
    """The cases of one source. Each keyword is what to expect, with one target or several."""
    return [
        case(bodies(signature, source, target, module), expect, name=f"{name}-{expect}-{number}")
        for expect, each in targets.items()
        for number, target in enumerate([each] if isinstance(each, str) else each)
    ]


def check(text, **options):
    """The result for what `case` takes, proved in the way that llfp chooses."""
    made = case(text, **options)
    return decide(*made.functions(), made.options)


def table(*rows, module="", ways=WAYS, **options):
    """A test of these cases and lists of cases, in each way. `module` is added to all, and so are the `options`."""
    cases = [each for row in rows for each in ([row] if isinstance(row, Case) else row)]
    shared = "\n" + module.replace(";", "\n")

    @pytest.mark.parametrize("case", cases, ids=lambda each: each.name)
    @pytest.mark.parametrize("way", ways)
    def test(case, way):
        case = replace(case, modules=tuple(each + shared for each in case.modules))
        settings = replace(case.options, **options)
        if way != ways[0]:  # Advice changes no verdict, and takes longer than most do.
            settings = replace(settings, advice=False)

        def results(order):
            with proving(way):
                first = decide(*case.functions()[::order], settings)
            yield first
            if way == ways[0] != "default" and _is_simulated(*case.functions()[::order], settings):
                yield decide(*case.functions()[::order], settings)

        for result in results(1):
            assert result.verdict in case.expected and case.reason in result.reason, result.reason
            assert result.vacuous == case.vacuous, result.reason
        for result in results(-1) if case.back else ():
            assert result.verdict in case.back, result.reason

    return test
