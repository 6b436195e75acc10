"""Withdraw licences from unoptimized IR, in the whole module or line by line."""

import re
from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass

from llfp.ir.analysis.fast_math import FUNCTION_ATTRIBUTES
from llfp.ir.model import FAST_MATH_FLAGS
from llfp.triage.editing.listing import FLOAT_TYPE, TextFunction, TextInstruction
from llfp.triage.editing.sites import COMPLEX_HELPER, SETS_ERRNO, TextModule, flags_of
from llfp.triage.licences import COMPLEX, ERRNO, VALUE_FLAGS
from llfp.triage.plan import Extent

ARITHMETIC = {"fadd": "+", "fsub": "-", "fmul": "*", "fdiv": "/", "frem": "%"}
_HAS_OPERANDS = {*ARITHMETIC, "fcmp", "fneg", "select", "store", "ret", "call", "invoke", "bitcast"} | {
    *("fpext", "fptrunc", "fptosi", "fptoui", "insertelement", "insertvalue")
}
_VALUE = r'(%[\w.$-]+|%"[^"]*"|0x[0-9A-Z]+|-?\d[\d.e+-]*)(?![\w.$(-])'
_OPERAND = re.compile(rf"(?<=[ (])({FLOAT_TYPE})(?: noundef| inreg| nofpclass\([^)]*\))* {_VALUE}(?:, {_VALUE})?")
_HAS_AGGREGATE_CONSTANT = re.compile(rf"(?:[<\[]|{{ |splat \(){FLOAT_TYPE} [-\d]")
_GROUP = re.compile(r"^attributes #(\d+) = (.*)$", re.M)
_LINKAGE = re.compile(
    r" (?:linkonce\w*|weak\w*|available_externally|internal|private|dso_local|hidden|protected)(?= )"
    r"| comdat(?:\([^)]*\))?(?= )"
)
_DEBUG_ATTACHMENT = re.compile(r",? !(?:dbg|llvm\.loop) !\d+")

Observer = Callable[["Withdrawal", TextFunction, TextInstruction, str], str]
"""Given an instruction and its new text, the text to use."""


def operands(instruction: TextInstruction, text: str) -> list[tuple[str, int, int]]:
    """The type and span of each float operand in `text`."""
    if instruction.opcode not in _HAS_OPERANDS or " asm " in text or "musttail " in text:
        return []
    registers_only = _HAS_AGGREGATE_CONSTANT.search(text)
    binary = instruction.opcode in ARITHMETIC or instruction.opcode == "fcmp"
    return [
        (match[1], *match.span(group))
        for match in _OPERAND.finditer(text)
        for group in ((2, 3) if binary else (2,))
        if match[group] and (match[group].startswith("%") or not registers_only)
    ]


@dataclass
class Withdrawal:
    """Gives the module's text without the licences `everywhere`, nor those of `lines` at each line."""

    module: TextModule
    everywhere: Set[str]
    lines: Mapping[Extent, Set[str]]
    regrant: Set[str] = frozenset()
    """The front end withholds `errno`, complex range and fusing from a whole file or not at all. These are given back
    wherever `lines` does not name them."""
    observer: Observer | None = None

    def __post_init__(self) -> None:
        self._groups = {int(number): body for number, body in _GROUP.findall(self.module.text)}
        self._clones: set[str] = set()
        self._pending: list[tuple[str, TextFunction, frozenset[str]]] = []
        self._names = 0
        self.additions: dict[str, None] = {}
        """Definitions to append, each once."""

    def run(self) -> str:
        text, pieces, done = self.module.text, [], 0
        for function in self.module.functions.values():
            pieces += [text[done : function.span[0]], self._function(function, None)]
            done = function.span[1]
        pieces.append(text[done:])
        while self._pending:
            name, function, denied = self._pending.pop()
            clone = _without_promises(self._function(function, denied), denied)
            header, body = _DEBUG_ATTACHMENT.sub("", clone).split("\n", 1)
            header = _LINKAGE.sub("", header).replace(f"@{function.name}(", f"@{name}(")
            pieces.append(f"define internal{header.removeprefix('define')}\n{body}")
        text = "".join([*pieces, *self.additions])
        if self.everywhere & FAST_MATH_FLAGS:
            text = _GROUP.sub(lambda group: _without_attributes(group[0], self.everywhere), text)
        return _without_promises(text, self.everywhere)

    def new_name(self) -> str:
        self._names += 1
        return f"%llfp.{self._names}"

    def _function(self, function: TextFunction, throughout: frozenset[str] | None) -> str:
        """The new text of a function, or of its clone in which every line lacks the licences `throughout`."""
        own = function.name in self.module.own
        body: list[str] = []
        withdrawn: set[str] = set()
        for instruction in function.body:
            place = instruction.position.place if own and instruction.position else None
            denied = throughout or frozenset(self.lines.get(place, ()) if place else ())
            if denied & VALUE_FLAGS:  # Shielding changes the code, and the other flag must not profit from that.
                denied |= VALUE_FLAGS
            withdrawn |= denied
            text = self._instruction(instruction, denied)
            if not (body and "musttail " in body[-1]):  # Nothing may come between such a call and its `ret`.
                if denied & VALUE_FLAGS:
                    text = self._shield(instruction, _without_promises(text, denied))
                if self.observer and place:
                    text = self.observer(self, function, instruction, text)
            body.append(text)
        header = re.sub(r" #(\d+)", lambda group: f" #{self._group_without(int(group[1]), withdrawn)}", function.header)
        return "\n".join([header, *body, "}\n"])

    def _instruction(self, instruction: TextInstruction, denied: frozenset[str]) -> str:
        text, (start, end), callee = instruction.text, instruction.flags, instruction.callee
        granted, flags = self.regrant - denied, flags_of(instruction)
        if flags and (kept := (flags | granted & FAST_MATH_FLAGS) - denied - self.everywhere) != flags:
            text = text[:start] + "".join(f" {flag}" for flag in sorted(kept)) + text[end:]
        if callee is None:
            return text
        if denied & self.module.library.get(callee, set()):
            return text.replace(f"@{callee}(", f"@{self._clone(callee, denied)}(")
        if COMPLEX in granted and COMPLEX_HELPER.fullmatch(callee):
            for declaration in re.findall(rf"^declare [^\n]*@{callee}\(.*\n", self.module.text, re.M):
                self.additions[declaration.replace(f"@{callee}", f"@__llfp{callee}")] = None
            return text.replace(f"@{callee}(", f"@__llfp{callee}(")
        if ERRNO in granted and SETS_ERRNO.fullmatch(callee):
            return re.sub(r"\) #\d+", ") nounwind willreturn memory(none)", text)
        return text

    def _clone(self, callee: str, denied: frozenset[str]) -> str:
        """A private copy of a library function, so that its other callers keep their licences."""
        name = '"' + ".".join([callee.strip('"'), "llfp", *sorted(denied)]) + '"'
        if name not in self._clones:
            self._clones.add(name)
            self._pending.append((name, self.module.functions[callee], denied))
        return name

    def _shield(self, instruction: TextInstruction, text: str) -> str:
        """Hide where the operands came from.

        `isnan(x)` carries no flag: it is folded because a signature or an operation that `x` flows through promises
        that it is no NaN. A volatile copy hides all those promises, so that withdrawing at this one line is enough.
        """
        copies = []
        for kind, start, end in reversed(operands(instruction, text)):
            name, helper = self.new_name(), f'@"llfp.opaque.{kind}"'
            copies.append(f"  {name} = call {kind} {helper}({kind} {text[start:end]})\n")
            text = text[:start] + name + text[end:]
            self.additions[
                f"define internal {kind} {helper}({kind} %x) alwaysinline nounwind {{\n  %p = alloca {kind}\n"
                f"  store volatile {kind} %x, ptr %p\n  %y = load volatile {kind}, ptr %p\n  ret {kind} %y\n}}\n"
            ] = None
        return "".join(copies) + text

    def _group_without(self, number: int, denied: Set[str]) -> int:
        """An attribute group like this one, without the attributes that grant these licences to a whole function."""
        body = _without_attributes(self._groups.get(number, ""), denied)
        if body == self._groups.get(number, ""):
            return number
        for known, text in self._groups.items():
            if text == body:
                return known
        self._groups[number := max(self._groups) + 1] = body
        self.additions[f"attributes #{number} = {body}\n"] = None
        return number


def _without_attributes(group: str, denied: Set[str]) -> str:
    for attribute, licences in FUNCTION_ATTRIBUTES.items():
        if denied & licences:
            group = group.replace(f'{attribute}="true"', f'{attribute}="false"')
    return group


def _without_promises(text: str, denied: Set[str]) -> str:
    """Take `nan` and `inf` out of every `nofpclass`."""

    def reduce(match: re.Match[str]) -> str:
        kept = [kind for kind in match[1].split() if f"n{kind}" not in denied]
        return f" nofpclass({' '.join(kept)})" if kept else ""

    return re.sub(r" nofpclass\(([a-z ]*)\)", reduce, text) if denied & VALUE_FLAGS else text
