"""From the options of a run to its target and its floating-point environment."""

from collections.abc import Iterable

from llfp.errors import InputError
from llfp.ieee.rounding import MODE_NAMES, MODES
from llfp.ieee.targets import EXCEPTION_NAMES, TARGETS, Target, target_of
from llfp.semantics.state.environment import DENORMAL_MODES, Environment
from llfp.terms import floats
from llfp.terms.bits import boolean
from llfp.terms.term import constant

_SYNONYMS = {
    "nearest": "tonearest", "nearesteven": "tonearest", "rne": "tonearest", "zero": "towardzero", "rtz": "towardzero",
    "up": "upward", "rtp": "upward", "down": "downward", "rtn": "downward",
    "nearestaway": "tonearestaway", "away": "tonearestaway", "rna": "tonearestaway",
    "divbyzero": "dividebyzero", "divzero": "dividebyzero",
}  # fmt: skip


def _place_of(word: str, names: tuple[str, ...], what: str) -> int:
    plain = word.strip().lower().removeprefix("round.").replace("-", "").replace("_", "")
    spelled = [name.replace("-", "") for name in names]
    if (plain := _SYNONYMS.get(plain, plain)) not in spelled:
        raise InputError(f"{what} must be one of {', '.join(names)}, not {word!r}")
    return spelled.index(plain)


def rounding_mode(word: str | int) -> int:
    """A mode by its name, or as `llvm.get.rounding` numbers it."""
    return word if isinstance(word, int) and word in MODES else _place_of(str(word), MODE_NAMES, "the rounding mode")


def hardware_named(word: str | Target | None) -> Target | None:
    if not isinstance(word, str):
        return word
    if not (word and (target := target_of(word.lower()))):
        raise InputError(f"the target must be a triple or one of {', '.join(TARGETS)}, not {word!r}")
    return target


def starting_environment(rounding: str | int, denormals: str, traps: str | Iterable[str] = ()) -> Environment:
    """All flags are clear. `denormals` is spelled as in `"denormal-fp-math"`."""
    output, _, given = denormals.partition(",")
    modes = [constant(2, _place_of(each, DENORMAL_MODES, "a denormal mode")) for each in (output, given or output)]
    words = traps.split(",") if isinstance(traps, str) else list(traps)
    enabled = {_place_of(each, (*EXCEPTION_NAMES, "all"), "an exception") for each in words if each}
    return Environment.default()._replace(
        rounding=floats.mode(rounding_mode(rounding)),
        denormals=(*modes, *modes),
        enabled=tuple(boolean({place, len(EXCEPTION_NAMES)} & enabled) for place in range(len(EXCEPTION_NAMES))),
    )
