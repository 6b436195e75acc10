"""The spelling of names and strings."""

import re

COMMENT = r";[^\n]*+|/\*(?s:.*?)(?:\*/|\Z)"
SYMBOL = re.compile(rf'"[^"]*"|{COMMENT}|@([-\w$.]++|"[^"]*")(?!\s*=)')
"""A mention of a symbol, with its name as the group; or a string or a comment, which may look like one."""
_BARE = re.compile(r"[-a-zA-Z._][-a-zA-Z._0-9]*|[0-9]+")
_ESCAPE = re.compile(rb"\\(\\|[0-9a-fA-F]{2})")
_ESCAPED = [chr(byte) if 32 <= byte < 127 and byte != 34 else f"\\{byte:02X}" for byte in range(256)]
_ESCAPED[92] = "\\\\"


def unescape(text: str) -> bytes:
    """The bytes that the inside of a quoted string stands for."""
    raw = text.encode(errors="surrogateescape")
    return _ESCAPE.sub(lambda match: b"\\" if match[1] == b"\\" else bytes([int(match[1], 16)]), raw)


def quote(raw: bytes) -> str:
    return '"' + "".join([_ESCAPED[byte] for byte in raw]) + '"'


def canonical_name(spelling: str) -> str:
    """A name without its sigil, quoted or not, as LLVM would print it."""
    if _BARE.fullmatch(spelling):
        return spelling
    raw = unescape(spelling[1:-1] if spelling.startswith('"') else spelling)
    plain = raw.decode("latin-1")
    return plain if _BARE.fullmatch(plain) and not plain.isdigit() else quote(raw)


def canonical_string(string: str) -> str:
    """A string with its quotes, and with only the escapes that LLVM would print."""
    return quote(unescape(string[1:-1])) if "\\" in string else string


def canonical_metadata_name(name: str) -> str:
    """A node's number or name, or a kind of attachment, without its `!`. None is ever printed in quotes."""
    if name.isdigit():
        return name.lstrip("0") or "0"
    return plain if "\\" in name and _BARE.fullmatch(plain := canonical_name(name)) else name


def symbols_in_text(text: str) -> list[str]:
    return [canonical_name(each) for each in SYMBOL.findall(text) if each]


def plain_name(name: str) -> str:
    """A name without quotes and escapes, as the linker knows it. It may hold control characters."""
    return unescape(name[1:-1]).decode(errors="replace") if name.startswith('"') else name


def readable_name(name: str) -> str:
    """The plain name, if that can be shown and still tells it from every other."""
    plain = plain_name(name)
    return plain if plain.isprintable() and canonical_name(plain) == name else name
