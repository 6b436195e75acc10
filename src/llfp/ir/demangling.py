"""What a function is called in its C++ or Rust source."""

import re
from string import ascii_letters

from llfp.ir.names import plain_name, readable_name

_MANGLED = ("_Z", "__Z", "_R", "?")
_LONGEST = 2048
"""The demangler recurses without a bound on some names, and nobody reads one of this length."""
_NOT_ASCII = re.compile(r"[^\0-\x7f]")


def display_name(name: str) -> str:
    """A function's name for people: `geo::norm(double, double)`, or `@norm` if it is not mangled."""
    return demangled(name, parameters=True) or f"@{readable_name(name)}"


def demangled(name: str, parameters: bool) -> str | None:
    """None if the name is not mangled."""
    symbol = plain_name(name).removeprefix("\1")  # LLVM's mark for a name that takes no prefix
    if not (symbol.startswith(_MANGLED) and symbol.isprintable() and len(symbol) <= _LONGEST):
        return None
    from multi_demangle import DemangleOptions, demangle_symbol

    # The demangler takes only ASCII, and lengths count bytes, so each other letter gets a stand-in of its size.
    letters = [] if "$" in symbol else dict.fromkeys(_NOT_ASCII.findall(symbol))
    codes = zip(letters, ascii_letters, strict=False)
    stand_ins = {letter: "$" + code * (len(letter.encode()) - 1) for letter, code in codes}
    symbol = symbol.translate(str.maketrans(stand_ins))
    text: str = demangle_symbol(symbol, DemangleOptions(return_type=False, parameters=parameters))
    if text == symbol:
        return None
    for letter, stand_in in stand_ins.items():
        text = text.replace(stand_in, letter)
    return text
