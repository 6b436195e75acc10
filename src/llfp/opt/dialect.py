"""Whether a function's text can be copied into a module for LLVM 22. The reader also takes the main branch's forms."""

import re

from llfp.ieee.arithmetic import convert
from llfp.ieee.formats import DOUBLE, FLOAT, FORMATS, Format
from llfp.ieee.rounding import NEAREST
from llfp.ir.literals import read_float

_ONLY_IN_MAIN = re.compile(r"[+-](?:inf|[qs]?nan)\b|f0x|0x\w*\.?\w*[pP]|itofp (?!nneg [i<]|[i<])")
_DECIMAL = re.compile(r"[ ,]([+-]?\d+\.\d*(?:[eE][+-]?\d+)?)")


def is_spelled_as_in_22(text: str) -> bool:
    """A wrong no is harmless: the function is then printed anew."""
    code = re.sub(r";.*", "", text)
    formats = [f for name, f in FORMATS.items() if f is not DOUBLE and name in code]
    decimals = set(_DECIMAL.findall(code))
    return not _ONLY_IN_MAIN.search(code) and all(_is_exact(each, f) for each in decimals for f in formats)


def _is_exact(decimal: str, f: Format) -> bool:
    try:
        return f.width <= FLOAT.width and convert(f, DOUBLE, NEAREST, read_float(decimal, f)) == read_float(
            decimal, DOUBLE
        )
    except ValueError:
        return False
