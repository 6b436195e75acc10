"""Where a module's text names each symbol, so that a question about the whole module reads only those functions."""

import re
from bisect import bisect
from weakref import WeakKeyDictionary

from llfp.ir.addresses import Addresses
from llfp.ir.model import Module
from llfp.ir.names import canonical_name

_SYMBOL = re.compile(r'"[^"]*"|;.*|@([-\w$.]++|"[^"]*")(?!\s*=)')
_users: WeakKeyDictionary[Module, dict[str, set[str | None]]] = WeakKeyDictionary()
_kinds: WeakKeyDictionary[Module, dict[str, set[tuple[str, str]]]] = WeakKeyDictionary()


def symbols_in_text(text: str) -> list[str]:
    return [canonical_name(each) for each in _SYMBOL.findall(text) if each]


def _index(module: Module) -> dict[str, set[str | None]]:
    """For each symbol, the functions whose bodies name it, and None if anything else does."""
    found: dict[str, set[str | None]] = {}
    origins = list(module.origins.items())
    starts = [origin.start for _, origin in origins]
    for match in (each for each in _SYMBOL.finditer(module.text) if each[1]):
        name, place = canonical_name(match[1]), bisect(starts, match.start()) - 1
        user, origin = origins[place] if place >= 0 else (None, None)
        if not origin or match.start() >= origin.end:
            found.setdefault(name, set()).add(None)
        elif match.start() >= origin.body or name != user:
            found.setdefault(name, set()).add(user if match.start() >= origin.body else None)
    return found


def module_uses(module: Module, name: str) -> set[tuple[str, str]]:
    """The kind of each `Use` of a symbol, with the convention if it is called. Outside a body it escapes."""
    if module not in _users:
        _users[module], _kinds[module] = _index(module), {}
    if name not in _kinds[module]:
        found = set()
        for user in _users[module].get(name, ()):
            if user is None or user not in module.functions:
                found.add(("escapes", ""))
                continue
            for kind, instruction in Addresses(module.peek(user)).uses(f"@{name}"):
                found.add((kind, instruction.call.convention if instruction.call and kind == "calls" else ""))
        _kinds[module][name] = found
    return _kinds[module][name]
