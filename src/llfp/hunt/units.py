"""Functions as text, and the modules that hold many of them."""

from collections.abc import Mapping
from typing import NamedTuple


class Unit(NamedTuple):
    definition: str
    needs: dict[str, str]
    """The text of each function, variable, type and metadata node that it refers to, by name with its sigil."""
    target: str = ""
    """The lines that give the triple and the data layout."""


def modules_of(units: Mapping[int, Unit]) -> list[tuple[str, list[int]]]:
    """Few modules, each with the keys of its units. These share one if they agree on the target and on each name."""
    groups: list[tuple[str, dict[str, str], list[int]]] = []
    for key, unit in units.items():
        for target, needs, keys in groups:
            if target == unit.target and all(needs.get(name, text) == text for name, text in unit.needs.items()):
                needs |= unit.needs
                keys.append(key)
                break
        else:
            groups.append((unit.target, dict(unit.needs), [key]))
    modules = []
    for target, needs, keys in groups:
        types = [needs.pop(name) for name in list(needs) if name[0] == "%"]
        parts = [target, *types, *(units[key].definition for key in keys), *needs.values()]
        modules.append(("".join([each + "\n" for each in parts if each]), keys))
    return modules
