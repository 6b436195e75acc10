"""Find what a pass or a back end gets wrong, on generated functions and mutated tests."""

from typing import TYPE_CHECKING

from llfp.exports import on_first_use

if TYPE_CHECKING:
    from llfp.hunt.api import hunt
    from llfp.hunt.result import Fault, Hunt, Tally

__all__ = ["Fault", "Hunt", "Tally", "hunt"]
_HOMES = {"hunt": "llfp.hunt.api"} | dict.fromkeys(("Fault", "Hunt", "Tally"), "llfp.hunt.result")
__getattr__ = on_first_use(__name__, _HOMES)
