"""Reading a module: a scan that finds where each entity lies, then everything but the functions."""

import re
from copy import copy

from llfp.errors import InputError, Span
from llfp.ir import limits
from llfp.ir.analysis.linkage import is_exact, qualifiers_of
from llfp.ir.layout import DataLayout
from llfp.ir.lazy import LazyDict
from llfp.ir.model import GlobalVariable, Module
from llfp.ir.names import COMMENT, canonical_metadata_name, canonical_name
from llfp.ir.nodes import node_operands
from llfp.ir.reader.attributes import group_name
from llfp.ir.reader.functions import FunctionTable, Offsets, collector_paused
from llfp.ir.reader.headers import HeaderReader, PlainAlias
from llfp.ir.reader.tokens import (
    Cursor,
    SourceText,
    canonical_node,
    shown,
    unclosed_comment,
    with_line_ends,
    without_comments,
)
from llfp.ir.reader.types import Scope, Stretch, TypeReader, define_type
from llfp.ir.types import Type

_STRING = r'"[^"]*+"'
_NAME = rf"(?:[-\w$.\\]++|{_STRING})"
_GAP = rf"(?:\s++|{COMMENT})*+"
_OPENING = (
    r"(?:define|declare|attributes|source_filename|module|uselistorder(?:_bb)?|target(?!\s*\())(?![-\w$.:])"
    rf"|[@%$!^]{_NAME}(?=\s*=)"
)
_ENTITY = re.compile(rf"{_GAP}({_OPENING})?")
# An entity other than a definition ends with the last token before the next entity opens.
_REST = re.compile(rf"(?:{_GAP}(?!{_OPENING})(?:[-\w$.@%!#]++|{_STRING}|[^\s\"]))*+")
_NODE_LINE = re.compile(
    r'^(!(?:0|[1-9][0-9]*+)) = ((?:distinct )?+!(?:\{(?:[^{}"\n;/]++|"[^"\n]*+")*+\}'
    r'|\w++\((?:[^()"\n;/]++|"[^"\n]*+"|\([^()"\n;/]*+\))*+\)))\n',
    re.MULTILINE,
)
_NODE = re.compile(r"=\s*((?:distinct\s*)?!(?:\s*\{.*\}|\w+\s*\(.*\)))\s*", re.DOTALL)
_UP_TO_NAME = re.compile(rf'(?:[^@";/]++|{_STRING}|{COMMENT})*+@({_NAME})')
_UP_TO_BRACE = re.compile(rf'(?:[^{{}}";/]++|{_STRING}|{COMMENT}|/)*+([{{}}])')
_LOCAL_NAME = re.compile(rf"{_STRING}|%({_NAME})")
_TYPE_KEYWORD = re.compile(rf"\s*={_GAP}type\b")
# Braces that open a type or a constant in a header are followed, once closed, by more of the header.
_HEADER_GOES_ON = re.compile(rf"{_GAP}(?!{_OPENING})\S")


def parse(text: str, file: str = "<string>", file_in_spans: str = "") -> Module:
    """Read textual IR. A function is read when it is first looked up, and its body when its `blocks` are asked for.

    `file_in_spans` names the text where it is not the content of `file`, but was made from it.
    """
    if len(text) > limits.FILE_BYTES:
        raise InputError(f"the input is larger than the limit of {limits.FILE_BYTES} bytes", Span(file))
    if "\0" in text and "\0" in re.sub(f"{_STRING}|{COMMENT}", "", text):
        raise InputError("the input is binary, not LLVM IR as text", Span(file))
    text = text.removeprefix("\ufeff")
    if "\r" in text:
        text = with_line_ends(text, "\n")
    with collector_paused():
        return _Scanner(file, SourceText(file_in_spans or file, text)).read()


def parse_type(text: str, module: Module, span: Span) -> Type:
    """A type that may name the module's structs, such as that of `byval(...)`. Errors are reported at `span`."""
    scope = copy(module.scope)
    assert isinstance(scope, Scope)
    scope.source = SourceText(module.file, text)
    try:
        return TypeReader(scope, 0, len(text), span).type()
    except InputError as error:
        raise InputError(error.message, span) from None


def types_in_text(text: str, module: Module) -> list[Type | None]:
    """What each `%name` in a piece of the module stands for, if that is a type."""
    known = module.scope.types if isinstance(module.scope, Scope) else {}
    return [known.get("%" + canonical_name(each)) for each in _LOCAL_NAME.findall(text) if each]


class _Scanner:
    def __init__(self, file: str, source: SourceText) -> None:
        self.text, self.source = source.text, source
        self.module = Module(file, text=source.text)
        self.module.scope = self.scope = Scope(self.module, self.source)
        self.module.origins = self.functions = FunctionTable(self.scope)
        self.declarations: list[str] = []
        self.variables: dict[str, Stretch] = {}
        self.groups: list[Stretch] = []
        self.next_definition = 0

    def read(self) -> Module:
        self._scan()
        module, scope = self.module, self.scope
        module.names_in_text.update(module.metadata)
        for token in scope.type_definitions:
            if token not in scope.types:
                define_type(scope, token)
        for stretch in self.groups:
            self._attribute_group(HeaderReader(scope, *stretch))
        aliases = self._read_variables()
        module.functions = LazyDict(self.functions, self.functions.read)
        module.aliases = {name: each.aliasee for name, each in aliases.items() if self._is_second_name(each)}
        if module.aliases:
            self._read_variables()  # Initializers may name them.
        for name in self.declarations:
            module.peek(name)  # It has no body to report its faults later.
        return module

    def _read_variables(self) -> dict[str, PlainAlias]:
        """Enter the variables in the module, and give the aliases that may be second names."""
        aliases = {}
        for name, stretch in self.variables.items():
            reader = HeaderReader(self.scope, *stretch)
            reader.expect("=")
            if isinstance(found := reader.global_variable(name), GlobalVariable):
                self.module.globals[name] = found
                continue
            self.module.alias_texts[name] = reader.text_from(1)
            if found:
                aliases[name] = found
        return aliases

    def _is_second_name(self, alias: PlainAlias) -> bool:
        """Whether an alias surely names this very definition. Nothing is known of any other alias, or of an ifunc."""
        module, name = self.module, alias.aliasee
        if variable := module.globals.get(name):
            is_plain = variable.initializer is not None and not variable.thread_local
            return is_plain and is_exact(module, alias.qualifiers) and is_exact(module, qualifiers_of(variable))
        is_plain = module.defines(name) and is_exact(module, alias.qualifiers)
        return is_plain and is_exact(module, qualifiers_of(module.peek(name)))

    def _scan(self) -> None:
        text, position = self.text, 0
        if (opener := unclosed_comment(text)) is not None:
            raise self.source.error("the comment is not closed", opener, 2)
        while True:
            match = _ENTITY.match(text, position)
            assert match is not None
            if (opening := match[1]) is None:
                break
            start = match.start(1)
            if opening == "define":
                position = self._definition(start)
            elif opening[0] != "!" or (position := self._node_lines(start)) == start:
                rest = _REST.match(text, match.end())
                assert rest is not None
                position = rest.end()
                self._entity(opening, start, match.end(), position)
        if match.end() < len(text):
            found = text[match.end() : match.end() + 80].split()[0]
            raise self.source.error(f"expected a definition or a declaration, found '{shown(found)}'", match.end())
        if not position:
            raise InputError("the input holds no LLVM IR", Span(self.module.file))

    def _node_lines(self, position: int) -> int:
        """Pass metadata nodes laid out as LLVM prints them, which are most of a file with debug information."""
        text, metadata, next_line = self.text, self.module.metadata, _NODE_LINE.match
        while (match := next_line(text, position)) and match[1] not in metadata:
            metadata[match[1]] = canonical_node(match[2])
            position = match.end()
        return position

    def _entity(self, opening: str, start: int, rest: int, end: int) -> None:
        source, sigil = self.source, opening[0]
        if opening == "declare":
            name, name_start, name_end = self._function_name(start, end)
            self.functions.add(name, Offsets(start, end, end, name_start, name_end, *source.span(start)[1:3]))
            self.declarations.append(name)
        elif opening == "attributes":
            self.groups.append((rest, end, source.span(rest)))
        elif opening == "target":
            self._target(Cursor(source, rest, end, source.span(rest)))
        elif opening in ("source_filename", "module"):
            cursor = Cursor(source, rest, end, source.span(rest))
            cursor.expect("asm" if opening == "module" else "=")
            text = cursor.string()
            cursor.expect_end()
            if opening == "module":
                self.module.assembly.append(text)
        elif sigil == "$":
            cursor = Cursor(source, rest, end, source.span(rest))
            cursor.expect("=")
            cursor.expect("comdat")
            kinds = ("any", "exactmatch", "largest", "nodeduplicate", "samesize")
            self.module.comdats[canonical_name(opening[1:])] = cursor.one_of(kinds, "a kind of comdat")
            cursor.expect_end()
        elif sigil == "@":
            name = self._new_symbol(opening[1:], start)
            self.module.names_in_text.add("@" + name)
            self.variables[name] = rest, end, source.span(rest)
        elif sigil == "%":
            token = "%" + canonical_name(opening[1:])
            keyword = _TYPE_KEYWORD.match(self.text, rest, end)
            if not keyword:
                raise source.error("expected a type's definition: instructions belong in a function", start)
            if token in self.scope.type_definitions:
                raise source.error(f"type {shown(token)} is already defined", start, len(opening))
            self.scope.type_definitions[token] = keyword.end(), end, source.span(keyword.end())
        elif sigil == "!":
            self._node("!" + canonical_metadata_name(opening[1:]), start, rest, end)

    def _node(self, name: str, start: int, rest: int, end: int) -> None:
        node = _NODE.fullmatch(canonical_node(without_comments(self.text[rest:end])).lstrip())
        if not node:
            raise self.source.error(f"{shown(name)} must be a whole metadata node", start, len(name))
        if name in self.module.metadata and name[1].isdigit():
            raise self.source.error(f"{shown(name)} is already defined", start, len(name))
        operands = [*node_operands(self.module, name), *node_operands(self.module, node[1])]
        # Each definition of a named node adds to it.
        self.module.metadata[name] = f"!{{{', '.join(operands)}}}" if name in self.module.metadata else node[1]

    def _target(self, cursor: Cursor) -> None:
        kind = cursor.one_of(("triple", "datalayout"), "'triple' or 'datalayout'")
        cursor.expect("=")
        value = cursor.string()[1:-1]
        cursor.expect_end()
        if kind == "triple":
            self.module.triple = value
            return
        try:
            DataLayout(value)
        except InputError as error:
            cursor.fail(error.message, cursor.position - 1)
        self.module.data_layout = value

    def _attribute_group(self, reader: HeaderReader) -> None:
        name = reader.peek()
        if name[0] != "#" or not name[1:].isdigit():
            reader.expected("the number of a group, such as #0")
        reader.position += 1
        reader.expect("=")
        reader.expect("{")
        self.module.attribute_groups[group_name(name)] = reader.attributes()
        if not reader.accept("}"):
            reader.expected("an attribute or '}'")
        reader.expect_end()

    def _new_symbol(self, spelling: str, offset: int) -> str:
        name = canonical_name(spelling)
        if name in self.variables or name in self.functions:
            raise self.source.error(f"@{shown(name)} is already defined", offset, len(spelling) + 1)
        return name

    def _function_name(self, start: int, limit: int) -> tuple[str, int, int]:
        match = _UP_TO_NAME.match(self.text, start, limit)
        if not match:
            raise self.source.error("the function has no name", start)
        return self._new_symbol(match[1], match.start(1) - 1), *match.span(1)

    def _definition(self, start: int) -> int:
        """Find a definition's body by its braces alone, and give its end."""
        text = self.text
        if self.next_definition <= start:
            self.next_definition = text.find("\ndefine ", start) + 1 or len(text)
        limit = self.next_definition
        name, name_start, name_end = self._function_name(start, limit)
        position = name_end
        depth = body = end = 0
        while match := _UP_TO_BRACE.match(text, position, limit):
            position = match.end()
            if match[1] == "{":
                if not depth:
                    body = position - 1
                depth += 1
            elif (depth := depth - 1) <= 0:
                if depth < 0:
                    break
                if text[position - 2] == "\n" or not _HEADER_GOES_ON.match(text, position):
                    end = position
                    break
        if not end:
            # Brackets or quotes are unbalanced. If a `}` starts a line, end there, so that only this function fails.
            end = text.rfind("\n}", start, limit) + 2
            body = text.find("{\n", start, end)
            if end < start or body < 0:
                raise self.source.error(f"the body of @{shown(name)} is missing or not closed", start, len("define"))
            if not without_comments(text[start : body + 1]).endswith("{"):
                body += 1  # that brace is in a comment
        self.functions.add(name, Offsets(start, body, end, name_start, name_end, *self.source.span(start)[1:3]))
        return end
