"""Where a module's text names each symbol, so that a question about the whole module reads only those functions."""

from bisect import bisect
from contextlib import suppress
from weakref import WeakKeyDictionary

from llfp.errors import InputError, UnsupportedError
from llfp.ir.analysis.addresses import Addresses, Use
from llfp.ir.model import Module
from llfp.ir.names import SYMBOL, canonical_name

_users: WeakKeyDictionary[Module, dict[str, set[str | None]]] = WeakKeyDictionary()
_kinds: WeakKeyDictionary[Module, dict[str, set[tuple[str, str]]]] = WeakKeyDictionary()


def _index(module: Module) -> dict[str, set[str | None]]:
    """For each symbol, the functions whose bodies name it, and None if anything else does."""
    found: dict[str, set[str | None]] = {}
    origins = list(module.origins.items())
    starts = [origin.start for _, origin in origins]
    for match in (each for each in SYMBOL.finditer(module.text) if each[1]):
        name, place = canonical_name(match[1]), bisect(starts, match.start()) - 1
        user, origin = origins[place] if place >= 0 else (None, None)
        if not origin or match.start() >= origin.end:
            found.setdefault(name, set()).add(None)
        elif match.start() >= origin.body or name != user:
            found.setdefault(name, set()).add(user if match.start() >= origin.body else None)
    return found


def _uses_in(module: Module, user: str | None, name: str) -> set[tuple[str, str]]:
    """A mention that is no operand, or is in a body that cannot be read, lets the address escape."""
    uses: list[Use] = []
    if user and user in module.functions:
        with suppress(InputError, UnsupportedError):
            uses = list(Addresses(module.peek(user)).uses(f"@{name}"))
    found = {(kind, each.call.convention if each.call and kind == "calls" else "") for kind, each in uses}
    return found or {("escapes", "")}


def module_uses(module: Module, name: str) -> set[tuple[str, str]]:
    """The kind of each `Use` of a symbol, with the convention if it is called."""
    if module not in _users:
        _users[module], _kinds[module] = _index(module), {}
    if name not in _kinds[module]:
        _kinds[module][name] = {use for user in _users[module].get(name, ()) for use in _uses_in(module, user, name)}
    return _kinds[module][name]
