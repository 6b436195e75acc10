"""The arguments of attributes as typed values.

The model keeps each argument as the reader spelled it, so that it prints back unchanged. Only this module takes that
text apart, and `catalogue.effects` for `memory`.
"""

import re
from enum import StrEnum
from functools import lru_cache

from llfp.ieee.formats import class_mask
from llfp.ir.model import Attributes, Function, Instruction
from llfp.ir.reader.module import parse_type
from llfp.ir.types import Type


def is_true(attributes: Attributes, name: str) -> bool:
    return attributes.get(name) == "true"


def byte_count(attributes: Attributes, name: str) -> int:
    """The argument of `align`, `dereferenceable` or `dereferenceable_or_null`, and 0 without the attribute."""
    return int(attributes.get(name) or 0)


def excluded_classes(attributes: Attributes) -> int:
    """The mask of `nofpclass`."""
    return class_mask(attributes.get("nofpclass", ""))


def named_type(attributes: Attributes, name: str, function: Function) -> Type:
    """The argument of `byval`, `sret` or their kin, where it stands in that function."""
    return parse_type(attributes[name], function.module, function.span)


def ranges(attributes: Attributes, name: str) -> tuple[tuple[int, int], ...]:
    """The half-open intervals of `range`, which may wrap, or of `initializes`."""
    return _ranges(attributes.get(name, ""))


@lru_cache(maxsize=1024)
def _ranges(text: str) -> tuple[tuple[int, int], ...]:
    words = re.findall(r"(?<![\w-])-?\d+|true|false", text)
    ends = [int({"true": "1", "false": "0"}.get(each, each)) for each in words]
    return tuple(zip(ends[::2], ends[1::2], strict=True))


def in_range(address: Instruction) -> list[int]:
    """The bounds of a constant `getelementptr`'s `inrange`."""
    return list(map(int, re.findall(r"-?\d+", address.detail)))


class Capture(StrEnum):
    """What a callee may keep of a pointer."""

    ADDRESS_IS_NULL = "address_is_null"
    ADDRESS = "address"
    READ_PROVENANCE = "read_provenance"
    PROVENANCE = "provenance"


NULLNESS = frozenset({Capture.ADDRESS_IS_NULL})
ADDRESS = NULLNESS | {Capture.ADDRESS}
PROVENANCE = frozenset({Capture.READ_PROVENANCE, Capture.PROVENANCE})
WHOLLY = ADDRESS | PROVENANCE
_COMPONENTS = {"address_is_null": NULLNESS, "address": ADDRESS, "read_provenance": {Capture.READ_PROVENANCE}}


def may_capture(attributes: Attributes, by_returning: bool = False) -> frozenset[Capture]:
    if "nocapture" in attributes:
        return frozenset()
    return _captures(attributes["captures"], by_returning) if "captures" in attributes else WHOLLY


@lru_cache(maxsize=256)
def _captures(text: str, by_returning: bool) -> frozenset[Capture]:
    otherwise, has_own, returned = re.sub(r"ret\s*:", ":", text).partition(":")
    words = re.findall(r"\w+", returned if has_own and by_returning else otherwise)
    return frozenset().union(*(_COMPONENTS.get(each, PROVENANCE) for each in words if each != "none"))


def declared_denormal_modes(attributes: Attributes) -> tuple[str, str, str, str]:
    """The output and input modes, then those for `float`, which are empty unless it has its own."""
    return _denormal_modes(attributes.get('"denormal-fp-math"', ""), attributes.get('"denormal-fp-math-f32"', ""))


@lru_cache(maxsize=256)
def _denormal_modes(general: str, single: str) -> tuple[str, str, str, str]:
    def pair(text: str) -> tuple[str, str]:
        output, _, input_ = text.partition(",")
        return output or "ieee", input_ or output or "ieee"

    return pair(general) + (pair(single) if single else ("", ""))


def vscale_range(function: Function) -> tuple[int, int | None]:
    """The least and the greatest `vscale` that a function allows."""
    bounds = list(map(int, re.findall(r"\d+", function.attributes.get("vscale_range", "")))) or [1, 0]
    return max(bounds[0], 1), bounds[-1] or None


def allows_vscale(function: Function, vscale: int) -> bool:
    least, most = vscale_range(function)
    return least <= vscale <= (most or vscale)


def enabled_features(function: Function) -> set[str]:
    return {each[1:] for each in function.attributes.get('"target-features"', "").split(",") if each.startswith("+")}


def stack_probe_size(function: Function) -> int | None:
    """None unless it is in decimal."""
    text = function.attributes.get('"stack-probe-size"', "4096")
    return int(text) if re.fullmatch("0|[1-9][0-9]{0,19}", text) else None


def allocation_kinds(attributes: Attributes) -> set[str]:
    """The words of `allockind`: `alloc`, `realloc`, `free`, `zeroed` and so on."""
    return set(re.findall(r"\w+", attributes.get("allockind", "")))
