"""The nodes of the DAG."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator
from functools import cache
from itertools import count
from typing import Any, ClassVar, NamedTuple
from weakref import ref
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
    """A hash that ignores which lane or choice a variable is, so that similar terms order their operands alike."""
    order: tuple[int, int]

    def __bool__(self) -> bool:
        raise TypeError("a term has no truth value: compare it with TRUE or FALSE")

    # `bits` fills these in with its constructors.
    __invert__: ClassVar[Callable[[Term], Term]]
    __and__: ClassVar[Callable[[Term, Term], Term]]
    __or__: ClassVar[Callable[[Term, Term], Term]]
    __xor__: ClassVar[Callable[[Term, Term], Term]]

    def __repr__(self) -> str:
        return _spell(self, 6)


def _spell(term: Term, depth: int) -> str:
    if term.value is not None:
        return f"{term.value:#x}"
    operation = term.op if term.data is None else f"{term.op}:{term.data}"
    label = term.data.name if isinstance(term.data, Symbol) else operation
    if not term.args:
        return label
    return f"{label}({', '.join(_spell(arg, depth - 1) for arg in term.args) if depth else '...'})"


_table: dict[tuple[Any, ...], Term] = {}
_serial = count()
# A constant that is still held somewhere stays the only one of its value, even when the table is emptied.
_constants: dict[tuple[Sort, int], ref[Term]] = {}


@cache
def stable_hash(item: object) -> int:
    """A hash that is the same in every process, as Python's hash of a string is not."""
    return crc32(str(item).encode(errors="surrogateescape"))


@cache
def _shape_of_operation(op: str, sort: Sort, data: Any) -> int:
    return hash((stable_hash(op), stable_hash(sort), stable_hash(data)))


def intern(op: str, sort: Sort, args: tuple[Term, ...], data: Any = None, shape: int | None = None) -> Term:
    """The node itself, with no rule applied. The constructors in `bits` and `floats` are the way in."""
    key = (op, sort, args, data)
    term = _table.get(key)
    if term is not None:
        return term
    term = _table[key] = Term()
    term.op, term.sort, term.args = op, sort, args
    term.data, term.value, term.classes = data, None, 0
    depends = data.kind if type(data) is Symbol else 0
    if shape is None:
        shape = _shape_of_operation(op, sort, data)
    for arg in args:
        depends |= arg.depends
        shape = hash((shape, arg.shape))
    term.depends, term.shape, term.order = depends, shape, (shape, next(_serial))
    return term


def constant(sort: Sort, value: int) -> Term:
    """A constant. An integer wraps to the width, and every NaN becomes the one NaN."""
    term = _table.get((sort, value))
    if term is not None:
        return term
    if isinstance(sort, int):
        value, classes = value & (1 << sort) - 1, 0
    elif (classes := sort.classify(value)) & NAN:
        value, classes = sort.nan, NAN
    key = (sort, value)
    held = _constants.get(key)
    term = held() if held else None
    if term is None:
        term, shape = Term(), hash((stable_hash(sort), value))
        term.op, term.sort, term.args = "const", sort, ()
        term.data, term.value, term.classes = value, value, classes
        term.depends, term.shape, term.order = 0, shape, (shape, next(_serial))
        _constants[key] = ref(term)
    _table[key] = term
    return term


def variable(width: int, symbol: Symbol, family: int | None = None) -> Term:
    """A bit-vector variable. Those of one `family` have the same shape."""
    return intern("var", width, (), symbol, hash((width, stable_hash(symbol.name) if family is None else family)))


def apply(width: int, symbol: Symbol, *args: Term) -> Term:
    """An uninterpreted function of bit-vectors. Its name must determine the widths."""
    return intern("apply", width, args, symbol) if args else variable(width, symbol)


def walk(roots: Iterable[Term], depends: int = 0, known: Container[Term] = ()) -> list[Term]:
    """Every subterm not yet `known`, once, operands first. With `depends`, only those with symbols of that kind."""
    seen: set[Term] = set()
    ordered: list[Term] = []
    waiting: list[tuple[Term, Iterator[Term]]] = []
    siblings = iter(roots)
    while True:
        for term in siblings:
            if term not in seen and (not depends or term.depends & depends) and term not in known:
                seen.add(term)
                if term.args:
                    waiting.append((term, siblings))
                    siblings = iter(term.args)
                    break
                ordered.append(term)
        else:
            if not waiting:
                return ordered
            term, siblings = waiting.pop()
            ordered.append(term)


def variables(roots: Iterable[Term], kind: int = 0) -> list[Term]:
    return [term for term in walk(roots, kind) if term.op == "var"]


FALSE, TRUE = constant(1, 0), constant(1, 1)


def forget(above: int = 0) -> None:
    """Empty the table if it holds more than `above` terms. Live terms stay right, but only constants stay shared."""
    if len(_table) > above:
        _table.clear()
        stable_hash.cache_clear()
        _shape_of_operation.cache_clear()
        for key, held in list(_constants.items()):
            if held() is None:
                _constants.pop(key, None)
