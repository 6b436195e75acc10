"""Attributes and metadata, read into the few forms that the oracle uses."""

import re
from functools import cache

CLASSES = {
    "snan": 1, "qnan": 2, "ninf": 4, "nnorm": 8, "nsub": 16, "nzero": 32, "pzero": 64, "psub": 128, "pnorm": 256,
    "pinf": 512, "nan": 3, "inf": 516, "norm": 264, "sub": 144, "zero": 96, "all": 1023,
}  # fmt: skip
READ, WRITE = 1, 2
ABI = ("signext", "zeroext", "inreg", "byval", "byref", "sret", "nest")
AS_FLAGS = {'"no-nans-fp-math"': "nnan", '"no-infs-fp-math"': "ninf", '"no-signed-zeros-fp-math"': "nsz"}
ON_VALUES = {
    *ABI, "noundef", "nofpclass", "range", "nonnull", "align", "dereferenceable", "dereferenceable_or_null", "noalias",
    "readonly", "writeonly", "readnone", "captures", "initializes", "writable", "nofree", "returned", "immarg",
}  # fmt: skip
ON_FUNCTIONS = {
    *AS_FLAGS, "memory", "nounwind", "willreturn", "noreturn", "nofree", "nosync", "strictfp", "nobuiltin",
    '"no-builtins"', '"denormal-fp-math"', '"denormal-fp-math-f32"', "vscale_range",
    # No run here recurses through unknown code or goes on for ever, so these cannot be broken.
    "norecurse", "nocallback", "mustprogress",
    "uwtable", "ssp", "noinline", "inlinehint", "alwaysinline", "optsize", "minsize", "cold", '"target-cpu"',
    '"target-features"', '"tune-cpu"', '"frame-pointer"', '"min-legal-vector-width"', '"no-trapping-math"',
    '"stack-protector-buffer-size"',
}  # fmt: skip
ON_LOADS = {"range", "nonnull", "align", "noundef", "dereferenceable", "dereferenceable_or_null"}
METADATA = {*ON_LOADS, "invariant.load", "tbaa", "fpmath", "dbg", "prof", "llvm.loop"}

_KINDS = {"none": 0, "read": READ, "write": WRITE, "readwrite": READ | WRITE}
_COMPONENTS = {"address": {"address", "address_is_null"}, "provenance": {"provenance", "read_provenance"}}
_WHOLE = frozenset().union(*_COMPONENTS.values())


@cache
def _effects(*texts):
    allowed = dict.fromkeys(("argmem", "inaccessiblemem", "errnomem", "other"), READ | WRITE)
    for text in texts:
        named = {place: _KINDS[kind] for place, kind in re.findall(r"(?:(\w+): *)?(\w+)", text)}
        allowed = {place: kinds & named.get(place, named.get("", 0)) for place, kinds in allowed.items()}
    return allowed


def effects(*attributes):
    """The kinds of access to each kind of location that all these lists of attributes allow."""
    return _effects(*(each["memory"] for each in attributes if "memory" in each))


UNRESTRICTED = effects()


def captured(attributes, by_return=False):
    """The components of a pointer that may be captured."""
    if "captures" not in attributes:
        return _WHOLE
    anywhere, _, returned = attributes["captures"].partition("ret:")
    words = re.findall(r"\w+", f"{anywhere} {returned * by_return}")
    return {part for word in words for part in _COMPONENTS.get(word, [word])}


def class_mask(text):
    mask = 0
    for word in text.split():
        mask |= CLASSES.get(word) or int(word)
    return mask


@cache
def ranges(text):
    """The pairs of bounds in `range`, `!range` or `initializes`."""
    numbers = [int(each) for each in re.findall(r"(?<!\w)-?\d+", text.replace("true", "1").replace("false", "0"))]
    return list(zip(numbers[::2], numbers[1::2], strict=True))


def abi_of(*attributes):
    return sorted({(name, each[name]) for each in attributes for name in ABI if name in each})


def convention_of(words):
    found = re.search(r"\b(\w+cc|cc ?\d+|spir_\w+|\w+_kernel)\b", words)
    return found[1] if found and found[1] != "ccc" else ""


def node(module, reference):
    return module.metadata.get(reference, reference)


def as_attributes(module, metadata):
    """What the metadata of a load or a call says of its result."""
    texts = {kind: node(module, each) for kind, each in metadata.items() if kind in ON_LOADS}
    return {kind: text if kind == "range" else text.strip("!{}").removeprefix("i64 ") for kind, text in texts.items()}


def type_path(module, tag):
    """The names from the accessed type of a `!tbaa` tag up to its root, and whether it is a field of a struct."""
    base, each = re.findall(r"!\d+", node(module, tag))[:2]
    is_field, path = base != each, []
    while each:
        name, each = re.match(r'!\{!"([^"]*)"(?:, (!\d+))?', node(module, each)).groups()
        path.append(name)
    return tuple(path), is_field
