"""Tokens, their places, and errors at them."""

import re
from collections.abc import Container, Iterator
from functools import lru_cache
from itertools import accumulate
from typing import NoReturn

from llfp.errors import InputError, Span, escaped
from llfp.ir import limits
from llfp.ir.names import COMMENT, canonical_metadata_name, canonical_name, canonical_string

END = "\n"
"""The token after the last. No real token is white space."""

_WORD = r"[-+a-zA-Z0-9_$.\\\w]*+"
# Only a token without a sigil can be a label, and take its colon.
_TOKEN = re.compile(rf'([%@!#](?:"[^"]*+"|{_WORD})|\$?+"[^"]*+":?|[-+a-zA-Z0-9_$.\w]{_WORD}:?|\S)')
_CODE_THEN_COMMENT = re.compile(r'((?:[^";]++|"[^"]*+"?)*+)(?:;[^\n]*+)?')
_STRING_OR_COMMENT = re.compile(rf'"[^"]*+"|{COMMENT}')
_LINE_END = re.compile(r"\r\n?|\n")
_ODD_IN_NODE = re.compile(r"\\|!\s|!0[0-9]")
_NODE_PART = re.compile(r'("[^"]*+")|!\s*+([0-9]*+)')
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}


def without_comments(text: str) -> str:
    """The text with every token still on its line and column."""
    if "/*" in text:
        return _STRING_OR_COMMENT.sub(lambda m: m[0] if m[0][0] == '"' else re.sub(".", " ", m[0]), text)
    return "".join(_CODE_THEN_COMMENT.findall(text)) if ";" in text else text


def with_line_ends(text: str, end: str) -> str:
    """Every line ends with `end`. What a string holds is data, and stays."""
    return re.sub(r'("[^"]*+"|;[^\r\n]*+)|/\*(?s:.*?)\*/|\r\n?|\n', lambda m: m[1] or _LINE_END.sub(end, m[0]), text)


def unclosed_comment(text: str) -> int | None:
    """The offset of a `/*` that would hide the rest of the text."""
    if "*" in text and (last := text.rfind("/*")) >= 0 and text.find("*/", last + 2) < 0:
        for match in _STRING_OR_COMMENT.finditer(text):
            if match[0][0] == "/" and not match[0].endswith("*/", 2):
                return match.start()
    return None


def canonical_node(text: str) -> str:
    """A metadata node with one spelling for each string and each reference, as they are recognised by their text."""
    if not _ODD_IN_NODE.search(text):
        return text
    return _NODE_PART.sub(lambda m: canonical_string(m[1]) if m[1] else "!" + canonical_metadata_name(m[2]), text)


def shown(text: str) -> str:
    """A piece of the input, made short and harmless for a message."""
    if len(text) > 60:
        text = text[:57] + "..."
    return text if text.isprintable() else escaped(text)


@lru_cache(maxsize=4096)
def _canonical(token: str) -> str:
    if token[0] in "%@":
        return token[0] + canonical_name(token[1:]) if len(token) > 1 else token
    if token[0] == "!":
        return canonical_node(token) if token[1:2] == '"' else "!" + canonical_metadata_name(token[1:])
    if token[0] == token[-1] == '"':
        return canonical_string(token)
    return canonical_name(token[:-1]) + ":" if token[-1] == ":" and len(token) > 1 else token


class SourceText:
    """A file's text. Finding places is linear if they are asked for in order."""

    def __init__(self, file: str, text: str) -> None:
        self.file, self.text = file, text
        self._offset, self._line, self._line_start = 0, 1, 0

    def span(self, offset: int, length: int = 0) -> Span:
        if offset < self._offset:
            self._offset, self._line, self._line_start = 0, 1, 0
        if breaks := self.text.count("\n", self._offset, offset):
            self._line += breaks
            self._line_start = self.text.rfind("\n", self._offset, offset) + 1
        self._offset = offset
        return Span(self.file, self._line, offset - self._line_start + 1, length)

    def error(self, message: str, offset: int, length: int = 1) -> InputError:
        return InputError(message, self.span(offset, length), line_from(self.text, self._line_start))


def line_from(text: str, start: int) -> str:
    end = text.find("\n", start)
    return text[start : end if end >= 0 else len(text)]


class Cursor:
    """The tokens of one stretch of a source, which begins at `place`, and a position among them."""

    def __init__(self, source: SourceText, start: int, end: int, place: Span) -> None:
        self.source, self.start, self.place = source, start, place
        self.text = text = without_comments(source.text[start:end])
        parts = _TOKEN.split(text)
        self.tokens: list[str] = parts[1::2]
        self.bounds = list(accumulate(map(len, parts)))
        """Token `i` lies between `bounds[2 * i]` and `bounds[2 * i + 1]`."""
        if '%"' in text or '@"' in text or '":' in text or "$" in text or "\\" in text or not text.isascii():
            self.tokens = list(map(_canonical, self.tokens))
        self.tokens += (END, END, END)
        self.position = self.depth = 0

    def error_at(self, message: str, span: Span | None) -> InputError:
        assert span is not None
        text = self.source.text
        start = self.start - self.place.column + 1
        for _ in range(span.line - self.place.line):
            start = text.index("\n", start) + 1
        return InputError(message, span, line_from(text, start))

    def fail(self, message: str, position: int | None = None) -> NoReturn:
        """Raise an error at a token, by default the next."""
        index = 2 * (self.position if position is None else position)
        if index + 1 < len(self.bounds):
            start, end = self.bounds[index : index + 2]
        else:
            start = end = len(self.text.rstrip())
        breaks = self.text.count("\n", 0, start)
        column = start - self.text.rfind("\n", 0, start) if breaks else self.place.column + start
        length = max(1, len(self.text[start:end].partition("\n")[0]))
        raise self.error_at(message, Span(self.place.file, self.place.line + breaks, column, length))

    def expected(self, what: str) -> NoReturn:
        token = self.tokens[self.position]
        self.fail(f"expected {what}, found " + ("nothing more" if token == END else f"'{shown(token)}'"))

    def peek(self) -> str:
        return self.tokens[self.position]

    def accept(self, token: str) -> bool:
        if self.tokens[self.position] == token:
            self.position += 1
            return True
        return False

    def expect(self, token: str) -> None:
        if self.tokens[self.position] != token:
            self.expected(f"'{token}'")
        self.position += 1

    def expect_end(self) -> None:
        if self.tokens[self.position] != END:
            self.fail(f"unexpected '{shown(self.peek())}'")

    def one_of(self, words: Container[str], what: str) -> str:
        token = self.tokens[self.position]
        if token not in words:
            self.expected(what)
        self.position += 1
        return token

    def number(self, what: str = "a number") -> int:
        token = self.tokens[self.position]
        if not (token.isdigit() and token.isascii() and len(token) <= 20):
            self.expected(what)
        self.position += 1
        return int(token)

    def string(self) -> str:
        """A string, with its quotes."""
        token = self.tokens[self.position]
        if len(token) < 2 or token[0] != '"' or token[-1] != '"':
            self.expected("a string")
        self.position += 1
        return token

    def items(self, closer: str) -> Iterator[None]:
        """Stop before each item of a list with commas, whose opening bracket has been passed."""
        tokens = self.tokens
        if tokens[self.position] != closer:
            yield None
            while tokens[self.position] == ",":
                self.position += 1
                yield None
            if tokens[self.position] != closer:
                self.expected(f"',' or '{closer}'")
        self.position += 1

    def descend(self) -> None:
        self.depth += 1
        if self.depth > limits.NESTING:
            self.fail(f"nesting is deeper than the limit of {limits.NESTING}")

    def after_brackets(self, position: int) -> int:
        """The position after the bracket that closes the one at `position`."""
        tokens = self.tokens
        awaited = [_CLOSERS[tokens[position]]]
        while awaited:
            position += 1
            token = tokens[position]
            if token in _CLOSERS:
                awaited.append(_CLOSERS[token])
                if len(awaited) > limits.NESTING:
                    self.fail(f"nesting is deeper than the limit of {limits.NESTING}", position)
            elif token in ")]}>\n" and token != (closer := awaited.pop()):
                self.position = position
                self.expected(f"'{closer}'")
        return position + 1

    def skip_parentheses(self) -> None:
        self.expect("(")
        self.position = self.after_brackets(self.position - 1)

    def accept_parentheses(self) -> bool:
        if found := self.peek() == "(":
            self.skip_parentheses()
        return found

    def text_from(self, position: int) -> str:
        """What has been passed since `position`, on one line."""
        if position == self.position:
            return ""
        bounds = self.bounds
        text = self.text[bounds[2 * position] : bounds[2 * self.position - 1]]
        if text.isascii() and text.isprintable() and "  " not in text and '"' not in text and "$" not in text:
            return text
        return self.tokens[position] + "".join(
            " " * (bounds[2 * index] > bounds[2 * index - 1]) + self.tokens[index]
            for index in range(position + 1, self.position)
        )
