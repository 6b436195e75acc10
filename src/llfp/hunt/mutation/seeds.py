"""Mutants of one function, each with all that it needs."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from random import Random

from llfp import ir
from llfp.errors import InputError, UnsupportedError
from llfp.hunt.generation.mix import Mix
from llfp.hunt.mutation import changes, reshaping
from llfp.hunt.units import Unit
from llfp.ir.model import Function
from llfp.ir.transform.extraction import standalone

_CHANGES: dict[changes.Change, float] = {
    changes.flag: 12, changes.constant: 8, changes.predicate: 8, changes.opcode: 5, changes.operand: 5,
    changes.wrap: 4, changes.classes: 3, changes.branch: 1, changes.detour: 0.4, changes.assumption: 0.4,
    changes.undefined: 0.3,
}  # fmt: skip
_CHANGES_TO_RUN = {change: weight for change, weight in _CHANGES.items() if change is not changes.undefined}
_TRIES = 8
_NUMBERED = re.compile(r"@f\d+(?![-\w$.])")
_SUBJECT = re.compile(r"@src(?=\()")
_ENTITY = re.compile(
    r'^(?:(?:define|declare) [^@\n]*)?([@%!](?:[-\w$.]+|"[^"]*")).*(?:(?<=\{)\n(?:.*\n)*?\}$)?', re.MULTILINE
)


def _unit(text: str, name: str) -> Unit:
    """A module of `standalone`, taken apart."""
    text = _SUBJECT.sub("@" + name, _NUMBERED.sub(r"\g<0>.callee", text))
    needs = {match[1]: match[0] for match in _ENTITY.finditer(text)}
    return Unit(needs.pop("@" + name), needs, "\n".join(re.findall(r"^target .*", text, re.MULTILINE)))


def _reshapings(mix: Mix) -> dict[Callable[[Random, Function], bool], float]:
    """With the share of mutants that each is tried on."""
    return {
        partial(reshaping.other_format, formats=list(mix.formats)): 0.12,
        reshaping.as_vectors: 0.1,
        partial(reshaping.constrained, is_run=mix.is_run): 0.05,
        partial(reshaping.denormal_mode, is_run=mix.is_run): 0.05,
        reshaping.in_a_loop: 0.03 + mix.shares["loop"] / 100,
    }


class Seed:
    def __init__(self, function: Function, mix: Mix) -> None:
        """Raises `InputError` or `UnsupportedError` if the function cannot be read."""
        self._text, self._mix = standalone([function]), mix
        self._function = ir.parse(self._text).functions["src"]

    def unchanged(self, name: str) -> Unit:
        return _unit(self._text, name)

    def mutant(self, random: Random, name: str) -> Unit:
        """It has one to three changes, unless none that was tried left it well formed."""
        for _ in range(_TRIES):
            with suppress(InputError, UnsupportedError):
                if text := self._attempt(random):
                    return _unit(text, name)
        return self.unchanged(name)

    def _attempt(self, random: Random) -> str | None:
        function, home = ir.copy_function(self._function), self._function.module
        # What one mutant declares must not be there for the next.
        function.module = module = replace(home, functions=dict(home.functions))
        reshapings = [each for each, share in _reshapings(self._mix).items() if random.random() < share]
        for _ in range(random.choice((1, 1, 2, 2, 3)) - bool(reshapings)):
            changes.change_once(random, function, _CHANGES_TO_RUN if self._mix.is_run else _CHANGES)
        if not all(each(random, function) for each in reshapings):
            return None
        for each in function.instructions():
            if (callee := each.callee_name) and callee not in module.functions:
                ir.declare(module, callee, each.type, [operand.type for operand in each.operands])
        text = standalone([function])
        return text if ir.parse(text).functions["src"].blocks else None
