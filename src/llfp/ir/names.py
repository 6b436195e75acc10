"""The spelling of names and strings."""

import re

_BARE = re.compile(r"[-a-zA-Z._][-a-zA-Z._0-9]*|[0-9]+")
_ESCAPE = re.compile(rb"\\(\\|[0-9a-fA-F]{2})")
_MANGLED = re.compile(r"_?_Z(N?)[LKVRO]*(St)?")
_LENGTH = re.compile(r"L?([0-9]{1,6})")
_RUST_HASH = re.compile(r"::h[0-9a-f]{16}$")
_ESCAPED = [chr(byte) if 32 <= byte < 127 and byte != 34 else f"\\{byte:02X}" for byte in range(256)]
_ESCAPED[92] = "\\\\"


def unescape(text: str) -> bytes:
    """The bytes that the inside of a quoted string stands for."""
    raw = text.encode(errors="surrogatepass")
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


def plain_name(name: str) -> str:
    """A name without quotes and escapes, as the linker knows it. It may hold control characters."""
    return unescape(name[1:-1]).decode(errors="replace") if name.startswith('"') else name


def readable_name(name: str) -> str:
    """The plain name, if that can be shown and still tells it from every other."""
    plain = plain_name(name)
    return plain if plain.isprintable() and canonical_name(plain) == name else name


def source_name(name: str) -> str:
    """What a C++ or Rust function is called in its source, such as `geo::norm`. Any other keeps its plain name.

    So do operators, constructors and the members of templates, for which one would need a whole demangler.
    """
    symbol = unescape(name.strip('"')).decode("latin-1")  # Lengths count bytes.
    if not (start := _MANGLED.match(symbol)):
        return plain_name(name)
    is_nested, parts, at = bool(start[1]), ["std"] * bool(start[2]), start.end()
    while length := _LENGTH.match(symbol, at):
        at = length.end() + int(length[1])
        parts.append(symbol[length.end() : at])
        if not is_nested:
            break
    if at == start.end() or (is_nested and not symbol.startswith("E", at)):
        return plain_name(name)
    return _RUST_HASH.sub("", "::".join(parts)).encode("latin-1").decode(errors="replace")


def aliases(name: str) -> set[str]:
    """What a user may call a function: as the IR spells it, as the linker does, or as its source does."""
    plain, scopes = plain_name(name), source_name(name).split("::")
    return {name, name.strip('"'), plain, f'"{plain}"', *("::".join(scopes[start:]) for start in range(len(scopes)))}
