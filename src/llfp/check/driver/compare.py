"""One transformation under each of the rival semantics."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, fields, replace
from typing import Any

from llfp.check.api import check
from llfp.check.driver.planning import Checkable
from llfp.check.result import Result, Verdict
from llfp.kernel.options import Options
from llfp.semantics.rules import Rules


@dataclass(frozen=True)
class Compared:
    result: Result
    """Under the rules that were given."""
    rivals: dict[str, Result]
    """Under each single change to them, such as "nan=any"."""

    @property
    def outlawed_by(self) -> list[str]:
        """The rivals under which this right transformation is wrong."""
        wrong = [name for name, rival in self.rivals.items() if rival.verdict is Verdict.INCORRECT]
        return wrong if self.result.verdict.is_right else []

    @property
    def permitted_by(self) -> list[str]:
        """The rivals under which this wrong transformation is right."""
        right = [name for name, rival in self.rivals.items() if rival.verdict.is_right]
        return right if self.result.verdict is Verdict.INCORRECT else []


def rivals_of(rules: Rules) -> dict[str, Rules]:
    return {
        f"{each.name.replace('_', '-')}={choice}": replace(rules, **{each.name: choice})
        for each in fields(Rules)
        for choice in each.metadata["choices"]
        if choice != getattr(rules, each.name)
    }


def compare(*inputs: Checkable, options: Options | None = None, **keywords: Any) -> Generator[Compared, None, None]:
    """Check each pair under `options.rules`, and under every other value of each field. The rest is as for `check`."""
    options = options or Options()
    rivals = rivals_of(options.rules)
    plain = replace(options, advice=False, unneeded_flags=False)
    variants = [options, *(replace(plain, rules=rules) for rules in rivals.values())]
    group: list[Result] = []
    with closing(check(*inputs, options=variants, **keywords)) as results:
        for result in results:
            if group and (group[0].file, group[0].function) != (result.file, result.function):
                group = []  # Bad input, which has been reported, left the last pair without all its results.
            group.append(result)
            if len(group) == len(variants):
                yield Compared(group[0], dict(zip(rivals, group[1:], strict=True)))
                group = []
