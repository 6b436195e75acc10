"""The functions of a hunt. Each depends only on its number, the seed and what the hunt is for."""

from collections.abc import Iterable, Sequence
from random import Random

from llfp.hunt.generation.functions import generate
from llfp.hunt.generation.mix import mix_for
from llfp.ieee.formats import Format
from llfp.ir.model import Function


class Inputs:
    VERSION = 1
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
        self._seed, self._seeds, self._mix = seed, seeds, mix_for(passes, backend, formats)

    def origin(self, index: int) -> str:
        return "generated"

    def modules(self, indices: Iterable[int]) -> list[tuple[str, list[int]]]:
        """The text of each module, and the numbers of its functions. Number 7 is called `@f7`."""
        numbers = list(indices)
        made = [generate(Random(f"{self._seed} {each}"), f"f{each}", self._mix) for each in numbers]
        declarations = {name: text for each in made for name, text in each.declarations.items()}
        return [("\n".join([*(each.definition for each in made), *declarations.values(), ""]), numbers)]
