"""What a pass is given besides its function: the settings, the other functions, and a place for remarks."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from llfp.backend import Latencies
from llfp.errors import Span
from llfp.ir.debug import source_location, subprogram
from llfp.ir.model import Function, Instruction, Module
from llfp.ir.spelling import print_instruction
from llfp.ir.transform.edit import copy_function
from llfp.semantics.rules import Rules

T = TypeVar("T")


@dataclass(frozen=True)
class Remark:
    """A change that a pass made, or one that it declined to make."""

    file: str
    line: int
    """In the source if there is debug information, else in the IR."""
    function: str
    pass_name: str
    rule: str
    instruction: str
    """As it was before. Empty for a remark on the whole function."""
    message: str
    flags: tuple[str, ...] = ()
    """The fast-math flags, here or on the way to an operand, without which the rule would not have fired."""
    declined: bool = False


@dataclass(eq=False)
class Context:
    module: Module
    """As it was read, but for new declarations."""
    rules: Rules
    rounding: str
    exceptions: str
    flags: frozenset[str]
    fpclass_as: str
    latencies: Latencies
    wants_remarks: bool
    pass_name: str = ""
    functions: dict[str, Function] = field(default_factory=dict)
    """The copies that the passes work on."""
    declarations: dict[str, Function] = field(default_factory=dict)
    remarks: list[Remark] = field(default_factory=list)
    restated: dict[str, list[Function]] = field(default_factory=dict)
    """For each function, copies from before and after each change of its meaning."""
    shared: dict[Callable[[Context], Any], Any] = field(default_factory=dict)

    def once(self, analysis: Callable[[Context], T]) -> T:
        """The result of an analysis of the whole module, which is run once for each pass."""
        if analysis not in self.shared:
            self.shared[analysis] = analysis(self)
        return self.shared[analysis]  # type: ignore[no-any-return]

    def declaration(self, name: str | None) -> Function | None:
        """A copy of a declaration, from which a pass may drop promises. That needs no check."""
        declared = self.module.functions.get(name or "")
        if declared is None or declared.is_definition:
            return None
        if declared.name not in self.declarations:
            self.declarations[declared.name] = copy_function(declared)
        return self.declarations[declared.name]

    def restate(self, function: Function, change: Callable[[], None]) -> None:
        """Make a change of meaning that the user asked for. What comes before it and after it is checked apart."""
        before = copy_function(function)
        change()
        self.restated.setdefault(function.name, []).extend([before, copy_function(function)])

    def remark(
        self,
        function: Function,
        instruction: Instruction | None,
        rule: str,
        message: str,
        flags: Iterable[str] = (),
        declined: bool = False,
    ) -> None:
        if not (self.wants_remarks or declined):
            return
        place = _place(function, instruction)
        text = print_instruction(instruction, brief=True) if instruction else ""
        self.remarks.append(
            Remark(place.file, place.line, function.name, self.pass_name, rule, text, message, tuple(flags), declined)
        )


def _place(function: Function, instruction: Instruction | None) -> Span:
    if instruction is None:
        frame = subprogram(function)
        return frame.span if frame else function.span
    in_source = source_location(function.module, instruction)
    return in_source if in_source and in_source.line else instruction.span or function.span
