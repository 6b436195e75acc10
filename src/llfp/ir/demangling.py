"""What a function is called in its C++ or Rust source."""

import re
from string import ascii_letters

from llfp.ir.names import plain_name, readable_name

_MANGLED = ("_Z", "__Z", "_R", "?")
_LONGEST = 2048
"""The demangler recurses without a bound on some names, and nobody reads one of this length."""
_NOT_ASCII = re.compile(r"[^\0-\x7f]")
_DECORATION = re.compile(r"<[^<>]*>|\[abi:\w+\]| (?:const|volatile|&&?)$")


def display_name(name: str) -> str:
    """A function's name for people: `geo::norm(double, double)`, or `@norm` if it is not mangled."""
    return _demangled(name, parameters=True) or f"@{readable_name(name)}"


def full_name(name: str) -> str:
    """The name for people, and the IR's too if that differs, since two functions may be shown alike."""
    shown, in_ir = display_name(name), f"@{readable_name(name)}"
    return shown if shown == in_ir else f"{shown} [{in_ir}]"


def source_name(name: str) -> str:
    """The name with its scopes alone, such as `std::max`. One that is not mangled is only made plain."""
    if not (text := _demangled(name, parameters=False)):
        return plain_name(name)
    while (shorter := _DECORATION.sub("", text)) != text:
        text = shorter
    return text.removeprefix("::").rstrip()


def aliases(name: str) -> set[str]:
    """What a user may call a function: as the IR or the linker spells it, as it is shown, or as its source does."""
    plain, scopes = plain_name(name), source_name(name).split("::")
    found = {name, name.strip('"'), plain, f'"{plain}"'}
    found.update(_demangled(name, parameters) or plain for parameters in (True, False))
    return found.union("::".join(scopes[start:]) for start in range(len(scopes)))


def _demangled(name: str, parameters: bool) -> str | None:
    symbol = plain_name(name).removeprefix("\1")  # LLVM's mark for a name that takes no prefix
    if not (symbol.startswith(_MANGLED) and symbol.isprintable() and len(symbol) <= _LONGEST):
        return None
    from multi_demangle import DemangleOptions, demangle_symbol

    # The demangler takes only ASCII, and lengths count bytes, so each other letter gets a stand-in of its size.
    letters = [] if "$" in symbol else dict.fromkeys(_NOT_ASCII.findall(symbol))
    stand_ins = {
        each: "$" + code * (len(each.encode()) - 1) for each, code in zip(letters, ascii_letters, strict=False)
    }
    symbol = symbol.translate(str.maketrans(stand_ins))
    text: str = demangle_symbol(symbol, DemangleOptions(return_type=False, parameters=parameters))
    if text == symbol:
        return None
    for letter, stand_in in stand_ins.items():
        text = text.replace(stand_in, letter)
    return text
