"""The three ways of making a fast-math promise: flags, `nofpclass`, and attributes of a whole function."""

from llfp.ieee.formats import ALL, CLASS_NAMES, INF, NAN
from llfp.ir.attributes import excluded_classes, is_true
from llfp.ir.model import REWRITE_FLAGS, Attributes, Function

FORBIDDEN = {"nnan": NAN, "ninf": INF}
"""The classes that each flag turns into poison."""
FUNCTION_ATTRIBUTES = {
    '"no-nans-fp-math"': frozenset({"nnan"}),
    '"no-infs-fp-math"': frozenset({"ninf"}),
    '"no-signed-zeros-fp-math"': frozenset({"nsz"}),
    '"approx-func-fp-math"': frozenset({"afn"}),
    '"unsafe-fp-math"': REWRITE_FLAGS | {"nsz"},
}
"""What each of these lets a back end assume of a whole function."""


def allowed_by(attributes: Attributes) -> int:
    return ALL & ~excluded_classes(attributes)


def allowed_by_flags(flags: frozenset[str]) -> int:
    return ALL & ~(NAN if "nnan" in flags else 0) & ~(INF if "ninf" in flags else 0)


def spelled(classes: int) -> str:
    """The argument of `nofpclass`."""
    names = []
    for name, mask in CLASS_NAMES.items():
        if classes & mask == mask:
            names.append(name)
            classes &= ~mask
    return " ".join(names)


def function_flags(function: Function) -> frozenset[str]:
    """The flags that the attributes named after one flag stand for."""
    granted = (flags for name, flags in FUNCTION_ATTRIBUTES.items() if is_true(function.attributes, name))
    return frozenset(flag for flags in granted if len(flags) == 1 for flag in flags)
