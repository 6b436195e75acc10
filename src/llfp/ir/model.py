"""Modules, functions, instructions and values.

Names carry no sigil and are kept as LLVM would print them (`x`, `0`, `"a b"`), so equal names are equal strings.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from llfp.errors import Span
from llfp.ir.lazy import LazyDict
from llfp.ir.types import Type

FAST_MATH_FLAGS = frozenset({"reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn"})
REWRITE_FLAGS = frozenset({"reassoc", "arcp", "contract", "afn"})
REPLACEABLE = ("weak", "linkonce", "extern_weak", "common")
"""The linkages of definitions that the linker may replace with others."""

Attributes = dict[str, str]
"""Attribute to argument, with groups resolved: `noundef` to "", `nofpclass` to "nan inf", `align` to "4",
`range` to "i32 0, 10". A string attribute keeps the quotes of its key only: `"denormal-fp-math"` to `ieee,ieee`."""


@dataclass(frozen=True, slots=True)
class Local:
    type: Type
    name: str


@dataclass(frozen=True, slots=True)
class Global:
    type: Type
    name: str
    alias: str = field(default="", compare=False, repr=False)
    """What the text calls it, if that is one of `Module.aliases`."""


@dataclass(frozen=True, slots=True)
class Scalar:
    """An integer or float constant, as the unsigned bits that a `bitcast` to an integer would give."""

    type: Type
    bits: int


@dataclass(frozen=True, slots=True)
class Aggregate:
    """A vector, array or struct constant, `c"..."` included."""

    type: Type
    elements: tuple[Value, ...]


@dataclass(frozen=True, slots=True)
class Splat:
    type: Type
    element: Value


@dataclass(frozen=True, slots=True)
class Keyword:
    """`undef`, `poison`, `zeroinitializer`, `null` or `none`."""

    type: Type
    word: str


@dataclass(frozen=True, slots=True)
class ConstantExpression:
    type: Type
    instruction: Instruction


@dataclass(frozen=True, slots=True)
class Verbatim:
    """An operand known by its text alone: metadata (`!"round.dynamic"`), inline assembly, a block address."""

    type: Type
    text: str


Value = Local | Global | Scalar | Aggregate | Splat | Keyword | ConstantExpression | Verbatim


@dataclass(slots=True, eq=False)
class Call:
    """What a `call` or `invoke` has besides its arguments, which are the instruction's operands."""

    callee: Value
    argument_attributes: list[Attributes]
    return_attributes: Attributes = field(default_factory=dict)
    attributes: Attributes = field(default_factory=dict)
    bundles: list[tuple[str, list[Value]]] = field(default_factory=list)
    tail: str = ""
    convention: str = ""
    variadic_signature: str = ""
    """The parameter list of a variadic callee: `(ptr, ...)`."""


@dataclass(slots=True, eq=False)
class Instruction:
    """One instruction, with its operands in the order of the text.

    `labels` holds the successors of a terminator (the default first for `switch`, whose operands are the condition and
    then the case values) or the predecessors of a `phi`, in step with its operands.
    """

    opcode: str
    type: Type
    operands: list[Value]
    name: str | None = None
    flags: frozenset[str] = frozenset()
    """Fast-math flags (`fast` as all seven), `nsw`, `exact`, `inbounds`, `volatile`, `atomic` and their kin."""
    predicate: str = ""
    labels: tuple[str, ...] = ()
    indices: tuple[int, ...] = ()
    element_type: Type | None = None
    """What an `alloca` allocates or a `getelementptr` steps over."""
    align: int = 0
    call: Call | None = None
    metadata: dict[str, str] = field(default_factory=dict)
    """Attachments, `fpmath` to "!0"; `Module.metadata` has the nodes."""
    span: Span | None = None
    detail: str = ""
    """Words that only the printer needs: an atomic's scope and orderings, a `landingpad`'s clause kinds, `inrange`."""
    debug_records: tuple[str, ...] = ()
    """The text of the `#dbg_...` records that stand before the instruction."""

    @property
    def callee_name(self) -> str | None:
        """The name of a directly called function."""
        return self.call.callee.name if self.call and isinstance(self.call.callee, Global) else None


@dataclass(slots=True, eq=False)
class Block:
    name: str
    instructions: list[Instruction]


@dataclass(slots=True, eq=False)
class Parameter:
    type: Type
    name: str
    attributes: Attributes = field(default_factory=dict)


class TextRange(NamedTuple):
    """Where a function stands in its module's text, by offsets. A declaration's `body` is its `end`."""

    start: int
    body: int
    end: int


@dataclass(eq=False)
class Function:
    """A definition or a declaration. The body is parsed and verified on first use, which may raise `InputError`."""

    module: Module = field(repr=False)
    name: str
    return_type: Type
    parameters: list[Parameter]
    span: Span
    return_attributes: Attributes = field(default_factory=dict)
    attributes: Attributes = field(default_factory=dict)
    variadic: bool = False
    linkage: str = ""
    read_body: Callable[[], list[Block]] | None = field(default=None, repr=False)
    qualifiers: str = ""
    """What stands between the linkage and the return attributes: `dso_local hidden fastcc`."""
    address: str = ""
    """What stands between the parameters and the attributes: `unnamed_addr addrspace(1)`."""
    align: int = 0
    trailer: str = ""
    """What follows the attributes: section, comdat, collector, prefix, prologue and personality."""
    metadata: list[tuple[str, str]] = field(default_factory=list)
    """Attachments, such as `("dbg", "!12")`. A kind may repeat."""
    origin: TextRange | None = field(default=None, repr=False)

    @property
    def text(self) -> str:
        """The function as it was read, whatever has changed since. Empty for one that was built."""
        return self.module.text[self.origin.start : self.origin.end] if self.origin else ""

    @property
    def is_definition(self) -> bool:
        return self.read_body is not None

    @cached_property
    def blocks(self) -> list[Block]:
        return self.read_body() if self.read_body else []

    def instructions(self) -> Iterator[Instruction]:
        for block in self.blocks:
            yield from block.instructions


@dataclass(slots=True, eq=False)
class GlobalVariable:
    name: str
    type: Type
    initializer: Value | None
    constant: bool
    align: int
    linkage: str
    externally_initialized: bool = False
    thread_local: str = ""
    """As written: `thread_local`, or `thread_local(initialexec)`."""
    address_space: int = 0
    properties: dict[str, str] = field(default_factory=dict)
    """The rest of the header, each word with its argument: `hidden` to "", `section` to its quoted name."""
    attributes: Attributes = field(default_factory=dict)
    metadata: list[tuple[str, str]] = field(default_factory=list)


@dataclass(eq=False)
class Module:
    file: str
    triple: str = ""
    data_layout: str = ""
    functions: dict[str, Function] | LazyDict[Function] = field(default_factory=dict)
    globals: dict[str, GlobalVariable] = field(default_factory=dict)
    metadata: dict[str, str] = field(default_factory=dict)
    """The text of each node: "!0" to "!{float 2.5}"."""
    attribute_groups: dict[str, Attributes] = field(default_factory=dict, repr=False)
    text: str = field(default="", repr=False)
    """The text that was read. The printer copies from it whatever the model does not hold."""
    origins: Mapping[str, TextRange] = field(default_factory=dict, repr=False)
    """Where each function stood, in the order of the text, even if it has been replaced or removed since."""
    names_in_text: set[str] = field(default_factory=set, repr=False)
    """The variables, aliases and metadata nodes that the text defines, with their sigils."""
    aliases: dict[str, str] = field(default_factory=dict, repr=False)
    """The function or variable that each alias surely names. Operands name that instead of the alias."""
    alias_texts: dict[str, str] = field(default_factory=dict, repr=False)
    """What follows the name of each alias and ifunc."""
    comdats: dict[str, str] = field(default_factory=dict, repr=False)
    """The selection kind of each."""
    assembly: list[str] = field(default_factory=list, repr=False)
    scope: object = field(default=None, repr=False)
    """The reader's own tables."""

    def peek(self, name: str) -> Function:
        """A function to look at and not to change. A walk over these keeps none in memory."""
        return self.functions.peek(name) if isinstance(self.functions, LazyDict) else self.functions[name]

    def defines(self, name: str) -> bool:
        return name in self.functions and self.peek(name).is_definition

    def definition_names(self) -> Iterator[str]:
        return filter(self.defines, self.functions)

    def forget_functions(self, beyond: int) -> None:
        """Free the functions that have been read, if there are more than so many. Changes to them are lost."""
        if isinstance(self.functions, LazyDict):
            self.functions.forget(beyond)
