"""The functions of a hunt. Each depends only on its number, the seeds and what the hunt is for."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from random import Random

from llfp.errors import InputError, UnsupportedError
from llfp.hunt.generation.functions import generate
from llfp.hunt.generation.meetings import meeting
from llfp.hunt.generation.mix import mix_for
from llfp.hunt.mutation.seeds import Seed
from llfp.hunt.units import Unit, modules_of
from llfp.ieee.formats import Format
from llfp.ir.model import Function

_GENERATED_SHARE = 0.2  # where there are seeds
_SEEDS_KEPT = 4096
_FOLDS_PAIRS = re.compile(r"(?<![\w-])instcombine|default<|\bO[123sz]\b")
_ONE_PAIR_IN = 4


class Inputs:
    """The first numbers are the seed functions as they are. Mutants of them and generated functions follow."""

    VERSION = 2
    """It rises whenever a number may give another function, so that an older hunt is not resumed."""

    def __init__(
        self,
        seed: int,
        seeds: Sequence[Function] = (),
        passes: str = "",
        backend: bool = False,
        formats: Sequence[Format] = (),
    ) -> None:
        """With `backend`, functions are those that can be compiled and run. `formats` are the ones to write them in."""
        self._seed, self._functions, self._mix = seed, seeds, mix_for(passes, backend, formats)
        self._lists_pairs = not (seeds or backend) and bool(_FOLDS_PAIRS.search(passes))
        self._prepared = lru_cache(_SEEDS_KEPT)(self._prepare)

    def _prepare(self, place: int) -> Seed | None:
        with suppress(InputError, UnsupportedError):
            return Seed(self._functions[place], self._mix)
        return None

    def _draw(self, index: int) -> tuple[Random, int, Seed | None]:
        """The source of a function's choices, and the seed that it comes from, with its place."""
        random, count = Random(f"{self._seed} {index}"), len(self._functions)
        if not count or (index >= count and random.random() < _GENERATED_SHARE):
            return random, 0, None
        place = index if index < count else random.randrange(count)
        return random, place, self._prepared(place)

    def origin(self, index: int) -> str:
        _, place, seed = self._draw(index)
        if not seed:
            return "generated"
        function = self._functions[place]
        return f"{'taken' if index == place else 'mutated'} from {function.module.file}:@{function.name}"

    def _unit(self, index: int) -> Unit:
        (random, place, seed), name = self._draw(index), f"f{index}"
        if self._lists_pairs and index % _ONE_PAIR_IN == _ONE_PAIR_IN - 1:
            return meeting(random, name, self._mix, self._seed, index // _ONE_PAIR_IN)
        if not seed:
            return generate(random, name, self._mix)
        return seed.unchanged(name) if index == place else seed.mutant(random, name)

    def modules(self, indices: Iterable[int]) -> list[tuple[str, list[int]]]:
        """The text of each module, and the numbers of its functions. Number 7 is called `@f7`."""
        return modules_of({index: self._unit(index) for index in indices})
