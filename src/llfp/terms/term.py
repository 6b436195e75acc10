"""The nodes of the DAG."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from itertools import count
from typing import Any, NamedTuple
from weakref import WeakValueDictionary
from zlib import crc32

from llfp.ieee.formats import NAN, Format

Sort = int | Format

# What a term depends on. Each symbol has one of the first three; an `undef` is also a choice of its side.
INPUT, SOURCE_CHOICE, TARGET_CHOICE, UNDEF = 1, 2, 4, 8
CHOICE = SOURCE_CHOICE | TARGET_CHOICE


class Symbol(NamedTuple):
    """What a variable or an uninterpreted function stands for."""

    name: str
    kind: int = INPUT
    role: str = ""
    """Guides the search, never a proof: "rare" is usually zero, "small" is a small number, and see `Choices`."""
    format: Format | None = None
    """The format whose stored bits it holds, if any."""


class Term:
    """An operation on terms. Equal terms are one object."""

    __slots__ = ("__weakref__", "args", "classes", "data", "depends", "op", "order", "shape", "sort", "value")

    op: str
    sort: Any
    args: tuple[Term, ...]
    data: Any
    value: int | None
    """The bits of a constant."""
    classes: int
    """The classes that a float may have."""
    depends: int
    shape: int
    """A hash that is blind to which lane or choice a variable is, so that alike terms order their operands alike."""
    order: tuple[int, int]

    def __bool__(self) -> bool:
        raise TypeError("a term has no truth value: compare it with TRUE or FALSE")

    def __invert__(self) -> Term:
        return bits.not_(self)

    def __and__(self, other: Term) -> Term:
        return bits.and_(self, other)

    def __or__(self, other: Term) -> Term:
        return bits.or_(self, other)

    def __xor__(self, other: Term) -> Term:
        return bits.xor(self, other)

    def __repr__(self) -> str:
        return _spell(self, 6)


def _spell(term: Term, depth: int) -> str:
    if term.value is not None:
        return f"{term.value:#x}"
    label = (
        term.data.name if isinstance(term.data, Symbol) else term.op + ("" if term.data is None else f":{term.data}")
    )
    if not term.args:
        return label
    return f"{label}({', '.join(_spell(arg, depth - 1) for arg in term.args) if depth else '...'})"


_table: dict[tuple[Any, ...], Term] = {}
_serial = count()
# A constant that is still held somewhere stays the only one of its value, even when the table is emptied.
_constants: WeakValueDictionary[tuple[Any, ...], Term] = WeakValueDictionary()


@cache
def stable_hash(item: object) -> int:
    """A hash that is the same in every process, as Python's hash of a string is not."""
    return crc32(str(item).encode())


def intern(op: str, sort: Sort, args: tuple[Term, ...], data: Any = None, shape: int | None = None) -> Term:
    """The node itself, with no rule applied. The constructors in `bits` and `floats` are the way in."""
    key = (op, sort, args, data)
    term = _table.get(key)
    if term is not None:
        return term
    term = _table[key] = Term()
    term.op, term.sort, term.args, term.data, term.value, term.classes = op, sort, args, data, None, 0
    depends = data.kind if type(data) is Symbol else 0
    if shape is None:
        shape = hash((stable_hash(op), stable_hash(sort), stable_hash(data)))
    for arg in args:
        depends |= arg.depends
        shape = hash((shape, arg.shape))
    term.depends, term.shape, term.order = depends, shape, (shape, next(_serial))
    return term


def constant(sort: Sort, value: int) -> Term:
    """A constant. An integer wraps to the width, and every NaN becomes the one NaN."""
    if isinstance(sort, int):
        value &= (1 << sort) - 1
    elif sort.is_nan(value):
        value = sort.nan
    key = ("const", sort, (), value)
    term = _table.get(key)
    if term is None:
        term = _constants.get(key)
        if term is None:
            term = _constants[key] = intern("const", sort, (), value, hash((stable_hash(sort), value)))
            term.value = value
            if not isinstance(sort, int):
                term.classes = NAN if value == sort.nan else sort.classify(value)
        _table[key] = term
    return term


def variable(width: int, symbol: Symbol, family: int | None = None) -> Term:
    """A bit-vector variable. Those of one `family` have the same shape."""
    return intern("var", width, (), symbol, hash((width, stable_hash(symbol.name) if family is None else family)))


def apply(width: int, symbol: Symbol, *args: Term) -> Term:
    """An uninterpreted function of bit-vectors. Its name must determine the widths."""
    return intern("apply", width, args, symbol) if args else variable(width, symbol)


def walk(roots: Iterable[Term], depends: int = 0) -> list[Term]:
    """Every subterm once, operands first. With `depends`, only those that depend on symbols of that kind."""
    seen: set[Term] = set()
    ordered: list[Term] = []
    stack = [(root, False) for root in roots][::-1]
    while stack:
        term, expanded = stack.pop()
        if expanded:
            ordered.append(term)
        elif term not in seen and (not depends or term.depends & depends):
            seen.add(term)
            stack.append((term, True))
            stack.extend([(arg, False) for arg in term.args[::-1] if arg not in seen])
    return ordered


def variables(roots: Iterable[Term], kind: int = 0) -> list[Term]:
    return [term for term in walk(roots, kind) if term.op == "var"]


FALSE, TRUE = constant(1, 0), constant(1, 1)


def forget(above: int = 0) -> None:
    """Empty the table if it holds more than `above` terms. Live terms stay right, but only constants stay shared."""
    if len(_table) > above:
        _table.clear()
        stable_hash.cache_clear()


from llfp.terms import bits  # noqa: E402
