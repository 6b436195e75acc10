"""A table of intrinsics, each with its signatures.

A signature lists the result and the parameters, as types are spelled in an intrinsic's name. A letter stands for a type
made from the row's main type, and `{V,V}` for a struct. `i32=0,90` is a constant with one of those values, and
`i32=lanes` one in a range of `_RANGES`.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from llfp.ir.catalogue.intrinsics import intrinsic_suffix
from llfp.ir.model import Scalar
from llfp.ir.types import Type
from llfp.semantics.operation import Definitions, F, Operation

_TYPE = re.compile(r"(?:(n?x?v)(\d+))?([a-z]+)(\d+)")
_RANGES: dict[str, Callable[[int, int], range]] = {
    "lanes": lambda count, _: range(count),
    "pairs": lambda count, _: range(count // 2),
    "halves": lambda count, _: range(2 * count),
    "bits": lambda _, width: range(1, width + 1),
    "bytes": lambda _, width: range(256 * 8 // width),
    "patterns": lambda *_: range(32),
}


class Parameter(NamedTuple):
    type: str
    values: Collection[int] | None = None
    """Those that it may have, if it must be a constant."""


@cache
def _signature(pattern: str, main: str) -> list[Parameter]:
    found = _TYPE.fullmatch(main)
    assert found
    vector, count, kind, width = found[1], int(found[2] or 1), found[3], int(found[4])

    def made(element: str, lanes: int = count) -> str:
        return f"{vector}{lanes}{element}" if vector else element

    letters = {
        "V": main,
        "E": f"{kind}{width}",
        "P": made("i1"),
        "I": made(f"i{width}"),
        "W": made(f"{kind}{2 * width}"),
        "N": made(f"{kind}{width // 2}"),
        "H": made(f"{kind}{width // 2}", 2 * count),
        "L": made(f"{kind}{2 * width}", count // 2),
    }

    def parameter(word: str) -> Parameter:
        if word[0] == "{":
            return Parameter(f"sl_{''.join(letters.get(each, each) for each in word[1:-1].split(','))}s")
        name, _, values = word.partition("=")
        if values in _RANGES:
            return Parameter(name, _RANGES[values](count, width))
        return Parameter(letters.get(name, name), list(map(int, values.split(","))) if values else None)

    return list(map(parameter, pattern.split()))


def struct_of(count: int) -> str:
    return "{" + ",".join("V" * count) + "}"


def immediate(op: Operation, place: int) -> int:
    """An operand that the signature makes a constant."""
    value = op.written[place]
    assert isinstance(value, Scalar)
    return value.bits


class Table(Definitions):
    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self._rows: dict[str, list[tuple[str, str]]] = {}

    def row(self, names: str | Collection[str], pattern: str, mains: str = "i32") -> Callable[[F], F]:
        """Define some intrinsics for each of the main types. One may have several rows, with one definition."""
        full = [self.prefix + each for each in (names.split() if isinstance(names, str) else names)]
        for each in full:
            self._rows.setdefault(each, []).append((pattern, mains))
        return self.whole(*full)

    def name(self, op: Operation) -> str:
        return op.name.removeprefix(self.prefix)

    def signatures(self, name: str) -> Iterator[list[Parameter]]:
        return (_signature(pattern, main) for pattern, mains in self._rows[name] for main in mains.split())

    def accepts(self, op: Operation, types: Sequence[Type]) -> bool:
        """Whether a call with those types of result and operands has one of its signatures."""
        spelled = list(map(intrinsic_suffix, types))
        return any(
            spelled == [each.type for each in signature] and all(map(_is_allowed, signature[1:], op.written))
            for signature in self.signatures(op.name)
        )


def _is_allowed(parameter: Parameter, value: object) -> bool:
    return parameter.values is None or (isinstance(value, Scalar) and value.bits in parameter.values)
