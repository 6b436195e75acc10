"""Reading the headers of functions, and global variables."""

from typing import NamedTuple

from llfp.ir.catalogue.headers import UNNAMED, VISIBILITY
from llfp.ir.model import Function, Global, GlobalVariable, Parameter
from llfp.ir.reader.operations import OPERATIONS, OperationReader
from llfp.ir.reader.tokens import shown
from llfp.ir.types import LABEL, METADATA

_LINKAGES = frozenset({
    "private", "internal", "available_externally", "linkonce", "weak", "common", "appending", "extern_weak",
    "linkonce_odr", "weak_odr", "external",
})  # fmt: skip


class PlainAlias(NamedTuple):
    """An alias of a whole symbol, which is not thread-local."""

    aliasee: str
    qualifiers: list[str]


class HeaderReader(OperationReader):
    def function(self) -> Function:
        """A declaration, or a definition up to its body."""
        is_definition = self.one_of(("define", "declare"), "a function") == "define"
        metadata = [] if is_definition else self._attachments()
        linkage = self._linkage()
        position = self.position
        while self.peek() in VISIBILITY:
            self.position += 1
        self.convention()
        qualifiers = self.text_from(position)
        return_attributes = self.attributes()
        position = self.position
        return_type = self.type()
        if return_type is METADATA or return_type is LABEL:
            self.fail(f"a function cannot return {return_type}", position)
        self.check_attributes(return_attributes, return_type, position)
        name = self.peek()
        if name[0] != "@" or len(name) == 1:
            self.expected("a function's name")
        if is_definition and name.startswith("@llvm."):
            self.fail("an intrinsic cannot be defined")
        self.position += 1
        function = Function(self.scope.module, name[1:], return_type, [], self.place, return_attributes)
        function.linkage, function.qualifiers = linkage, qualifiers
        self._parameters(function, name.startswith("@llvm."))
        position = self.position
        if self.peek() in UNNAMED:
            self.position += 1
        self.address_space()
        function.address = self.text_from(position)
        function.attributes = self.function_attributes()
        function.align = int(function.attributes.pop("align", 0))
        function.trailer = self._trailer(function.name)
        function.metadata = self._attachments() if is_definition else metadata
        self.expect_end()
        return function

    def _linkage(self) -> str:
        return self.one_of(_LINKAGES, "") if self.peek() in _LINKAGES else ""

    def _parameters(self, function: Function, is_intrinsic: bool) -> None:
        self.expect("(")
        names: set[str] = set()
        number = 0
        for _ in self.items(")"):
            if self.accept("..."):
                function.variadic = True
                self.expect(")")
                return
            position = self.position
            type_ = METADATA if is_intrinsic and self.accept("metadata") else self.data_type()
            attributes = self.attributes()
            if attributes:
                self.check_argument(attributes, type_, function.return_type, position)
            token = self.tokens[self.position]
            name = str(number)
            if token[0] == "%" and len(token) > 1:
                name = token[1:]
                if name in names:
                    self.fail(f"{shown(token)} is already defined")
                if name.isdigit() and (len(name) > 10 or int(name) < number):
                    self.fail(f"expected the number {number} or a higher one, found {shown(name)}")
                self.position += 1
            if name.isdigit():
                number = int(name) + 1
            names.add(name)
            function.parameters.append(Parameter(type_, name, attributes))

    def _trailer(self, name: str) -> str:
        parts = []
        while True:
            position = self.position
            if self.accept("section") or self.accept("partition") or self.accept("gc"):
                self.string()
            elif self.accept("comdat"):
                if not self.accept_parentheses():
                    parts.append(f"comdat(${name})")  # spelled out, so that it survives a renaming
                    continue
            elif self.accept("align"):
                self.alignment()
            elif self.accept("prefalign"):
                self.skip_parentheses()
            elif self.accept("prefix") or self.accept("prologue") or self.accept("personality"):
                self.typed_constant()
            else:
                return " ".join(parts)
            parts.append(self.text_from(position))

    def _attachments(self) -> list[tuple[str, str]]:
        found = []
        while (kind := self.peek())[0] == "!":
            self.position += 1
            found.append((kind[1:], self.metadata_node()))
        return found

    def global_variable(self, name: str) -> GlobalVariable | PlainAlias | None:
        """What follows `@name =`: None for an ifunc, or an alias that is not plain."""
        linkage = self._linkage()
        properties = {}
        while self.peek() in VISIBILITY:
            properties[self.one_of(VISIBILITY, "")] = ""
        position = self.position
        if self.accept("thread_local"):
            self.accept_parentheses()
        thread_local = self.text_from(position)
        if self.peek() in UNNAMED:
            properties[self.one_of(UNNAMED, "")] = ""
        space = self.address_space()
        externally_initialized = self.accept("externally_initialized")
        kind = self.one_of(("global", "constant", "alias", "ifunc"), "'global' or 'constant'")
        if kind in ("alias", "ifunc"):
            self.type()
            self.accept_parentheses()
            self.expect(",")
            if self.peek() in OPERATIONS:
                self.descend()
                self.constant_expression()
                return None
            aliasee = self.typed_constant()
            if kind == "alias" and isinstance(aliasee, Global) and not thread_local:
                return PlainAlias(aliasee.name, [linkage, *properties])
            return None
        type_ = self.data_type()
        initializer = None if linkage in ("external", "extern_weak") else self.constant(type_)
        variable = GlobalVariable(name, type_, initializer, kind == "constant", 0, linkage, externally_initialized)
        variable.thread_local, variable.address_space, variable.properties = thread_local, space, properties
        self._variable_trailer(variable)
        return variable

    def _variable_trailer(self, variable: GlobalVariable) -> None:
        while self.accept(","):
            word = self.peek()
            if self.accept("align"):
                variable.align = self.alignment()
            elif word in ("section", "partition", "code_model"):
                self.position += 1
                variable.properties[word] = self.string()
            elif self.accept("comdat"):
                position = self.position
                self.accept_parentheses()
                variable.properties[word] = self.text_from(position) or f"(${variable.name})"
            elif word.startswith(("no_sanitize_", "sanitize_")):
                self.position += 1
                variable.properties[word] = ""
            elif attachments := self._attachments():
                variable.metadata += attachments
            else:
                self.expected("a property of the variable")
        variable.attributes = self.attributes()
        self.expect_end()
