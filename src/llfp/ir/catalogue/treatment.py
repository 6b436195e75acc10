"""The classes of the catalogue, and what they say of a difference between a source and a target."""

from collections.abc import Iterator, Mapping
from enum import Enum
from typing import NamedTuple


class Treatment(Enum):
    MODELLED = "modelled"
    """A rule of its own gives it meaning, so it may differ."""
    INERT = "inert"
    """It changes no defined behaviour."""
    PROMISE = "promise"
    """It may be dropped, but not gained or changed."""
    RESTRICTION = "restriction"
    """It may be gained, but not dropped or changed."""
    MATCH = "must match"
    ABI = "ABI"
    """It must match, and a difference is a fault on any input."""


class Change(NamedTuple):
    """A difference that its class does not permit. None stands for an entry that is absent."""

    name: str
    treatment: Treatment
    before: object
    after: object

    def __str__(self) -> str:
        if self.before is None:
            return f"adds `{self.name}` to"
        return f"drops `{self.name}` from" if self.after is None else f"changes `{self.name}` of"


class Table:
    """The entries that may stand in one position. A name that ends in `*` stands for all that start like it."""

    def __init__(self, default: Treatment = Treatment.MATCH, base: "Table | None" = None, **names: str) -> None:
        """Each keyword is a treatment, with its names between spaces. They add to those of `base`, or override them."""
        self.default = default
        self.rows: dict[str, Treatment] = dict(base.rows) if base else {}
        self.rows |= {name: Treatment[key.upper()] for key, each in names.items() for name in each.split()}
        self._families = [(name[:-1], each) for name, each in self.rows.items() if name.endswith("*")]

    def __getitem__(self, name: str) -> Treatment:
        return self.rows.get(name) or next((t for stem, t in self._families if name.startswith(stem)), self.default)

    def ignores(self, name: str) -> bool:
        """Whether comparing has nothing to say of it."""
        return self[name] in (Treatment.MODELLED, Treatment.INERT)

    def changes(self, source: Mapping[str, object], target: Mapping[str, object]) -> Iterator[Change]:
        for name in sorted(source.keys() | target.keys()) if source != target else ():
            before, after, treatment = source.get(name), target.get(name), self[name]
            is_permitted = (
                before == after
                or self.ignores(name)
                or (treatment is Treatment.PROMISE and after in (None, "false"))
                or (treatment is Treatment.RESTRICTION and before is None)
            )
            if not is_permitted:
                yield Change(name, treatment, before, after)
