"""Conditions on a function's arguments, such as `%c is a power of two and 1 / %c is normal`: reading and wording."""

import re
from collections.abc import Callable
from functools import cache
from itertools import combinations
from typing import NamedTuple, NoReturn

from llfp.errors import InputError
from llfp.ieee import formats
from llfp.ieee.formats import ALL, FINITE, FORMATS, INF, NAN, NEGATIVE, NORM, POSITIVE, SUB, ZERO

CLASSES = {
    "+0": formats.PZERO, "-0": formats.NZERO, "zero": ZERO, "subnormal": SUB, "normal": NORM, "finite": FINITE,
    "positive": POSITIVE & ~ZERO, "negative": NEGATIVE & ~ZERO, "+inf": formats.PINF, "-inf": formats.NINF,
    "infinite": INF, "qNaN": formats.QNAN, "sNaN": formats.SNAN, "NaN": NAN,
}  # fmt: skip
OTHER_PROPERTIES = (
    "a power of two", "an integer", "exact", "lossless in", "sign-positive", "sign-negative", "true", "false",
    "constant", "noundef",
)  # fmt: skip
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
NAMED_NUMBERS = ("inf", "max", "min_normal", "min_subnormal", "epsilon")
_FUNCTIONS = ("abs", "unsigned", *FORMATS)
_TOKEN = re.compile(r'%"[^"]*"|%[-\w$.]+|2\^-?\d{1,6}|\d+(?:\.\d*)?(?:e[-+]?\d+)?|\w+|[<>=!]=|[^\s,]', re.ASCII | re.I)
_NUMBER = re.compile(r"2\^.*|\d{1,400}(\.\d{0,400})?(e[-+]?\d{1,4})?", re.ASCII)
_TOKEN_LIMIT, _DEPTH_LIMIT = 600, 20


class Node(NamedTuple):
    """`op` is `or`, `and`, `not`, `is`, a comparison, an operator, `negate`, a function, `argument` or `number`."""

    op: str
    args: tuple["Node", ...] = ()
    word: str = ""
    """A property, a name without its sigil, or a number."""


def _tokens(text: str) -> list[str]:
    return [each if each[0] == "%" else each.lower() for each in _TOKEN.findall(text)]


_PROPERTIES = {each: _tokens(each) for each in (*CLASSES, *OTHER_PROPERTIES)}


class _Reader:
    def __init__(self, text: str) -> None:
        self._tokens, self._at, self._depth = [*_tokens(text), ""], 0, 0
        self._farthest = (0, "")

    def whole(self) -> Node:
        if len(self._tokens) > _TOKEN_LIMIT:
            raise InputError(f"a condition may have at most {_TOKEN_LIMIT} words")
        node = self._condition()
        return self._fail("`and`, `or` or the end") if self._tokens[self._at] else node

    def _fail(self, wanted: str) -> NoReturn:
        """Of the two readings of a bracket, the one that got further is reported."""
        at, wanted = self._farthest = max((self._at, wanted), self._farthest, key=lambda each: each[0])
        raise InputError(f"expected {wanted}, not {f'`{self._tokens[at]}`' if self._tokens[at] else 'the end'}")

    def _take(self, *choices: str) -> str:
        token = self._tokens[self._at]
        self._at += token in choices
        return token if token in choices else ""

    def _chain(self, operators: tuple[str, ...], part: Callable[[], Node], of_properties: bool = False) -> Node:
        node = part()
        while (not of_properties or self._property_at(self._at + 1)) and (op := self._take(*operators)):
            node = Node(op, (node, part()))
        return node

    def _bracketed(self, part: Callable[[], Node]) -> Node:
        if self._depth == _DEPTH_LIMIT:
            self._fail(f"at most {_DEPTH_LIMIT} levels of brackets")
        self._depth += 1
        try:
            node = part() if self._take("(") else self._fail("`(`")
        finally:
            self._depth -= 1
        return node if self._take(")") else self._fail("`)`")

    def _condition(self) -> Node:
        return self._chain(("or",), lambda: self._chain(("and",), self._clause))

    def _clause(self) -> Node:
        if self._take("not"):
            return Node("not", (self._bracketed(self._condition),))
        start = self._at
        try:
            subject = self._sum()
        except InputError:
            if self._tokens[start] != "(":
                raise
            self._at = start
            return self._bracketed(self._condition)
        if self._take("is"):
            return self._chain(("or",), lambda: self._chain(("and",), lambda: self._property(subject), True), True)
        op = self._take(*COMPARISONS) or self._fail("`is` or a comparison")
        return Node(op, (subject, self._sum()))

    def _property_at(self, at: int) -> str:
        at += self._tokens[at : at + 1] == ["not"]
        return next((name for name, words in _PROPERTIES.items() if self._tokens[at : at + len(words)] == words), "")

    def _property(self, subject: Node) -> Node:
        name, is_negated = self._property_at(self._at), self._take("not")
        if not name or (is_negated and name in ("constant", "noundef")):
            self._fail(f"a property ({', '.join(_PROPERTIES)})")
        self._at += len(_PROPERTIES[name])
        if name == "lossless in":
            type_ = self._tokens[self._at]
            if type_ not in FORMATS and not re.fullmatch(r"[iu][1-9]\d{0,2}", type_):
                self._fail("a format, or an integer type such as i32 or u8")
            name += " " + self._take(type_)
        node = Node("is", (subject,), name)
        return Node("not", (node,)) if is_negated else node

    def _sum(self) -> Node:
        return self._chain(("+", "-"), lambda: self._chain(("*", "/"), self._factor))

    def _factor(self) -> Node:
        is_negated, token = self._take("-", "+") == "-", self._tokens[self._at]
        if token == "(":
            node = self._bracketed(self._sum)
        elif self._take(*_FUNCTIONS):
            node = Node(token, (self._bracketed(self._sum),))
        elif token[:1] == "%" and token[1:]:
            node = Node("argument", word=self._take(token)[1:])
        elif token in NAMED_NUMBERS or _NUMBER.fullmatch(token):
            node = Node("number", word=self._take(token))
        else:
            self._fail("an argument or a number")
        if is_negated and node.op == "number":
            return node._replace(word=node.word[1:] if node.word[0] == "-" else "-" + node.word)
        return Node("negate", (node,)) if is_negated else node


def read_condition(text: str) -> Node:
    """Raises an `InputError` that has no place."""
    return _Reader(text).whole()


def with_formats_renamed(text: str, names: dict[str, str]) -> str:
    return _TOKEN.sub(lambda token: names.get(token[0].lower(), token[0]), text)


def formats_named(text: str) -> set[formats.Format]:
    return {FORMATS[each] for each in _tokens(text) if each in FORMATS}


@cache
def _phrases() -> dict[int, tuple[str, ...]]:
    """The fewest properties, up to three, that together leave each set of classes."""
    signs_first = sorted(CLASSES, key=lambda name: name not in ("positive", "negative"))
    words = {name: CLASSES[name] for name in signs_first} | {f"not {name}": ALL & ~CLASSES[name] for name in CLASSES}
    found: dict[int, tuple[str, ...]] = {}
    for count in (1, 2, 3):
        for chosen in sorted(combinations(words, count), key=lambda each: str(each).count("not ")):
            mask = ALL
            for each in chosen:
                mask &= words[each]
            found.setdefault(mask, chosen)
    return found


def describe_classes(mask: int) -> str:
    """A set of classes, neither empty nor full, as it stands after `is`."""
    positive = {each: words for each, words in _phrases().items() if each and "not " not in str(words)}
    parts, left = [], mask
    while left:
        inside = (each for each in positive if not each & ~mask)
        parts.append(best := max(inside, key=lambda each: ((each & left).bit_count(), -len(positive[each]))))
        left &= ~best
    alternatives = [positive[each] for each in sorted(parts, key=lambda each: (len(positive[each]), -each))]
    if (single := _phrases().get(mask)) and len(single) + (len(single) > 1) < sum(map(len, alternatives)):
        return " and ".join(single)
    return (", or " if len(alternatives[-1]) > 1 else " or ").join(map(" and ".join, alternatives))
