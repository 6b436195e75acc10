"""A user's module made fit to link and run, cut down to some functions, and with llc's options written into it."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from llfp.backend.conformance.harness import C_FUNCTIONS
from llfp.errors import UnsupportedError
from llfp.ir import parse, print_module
from llfp.ir.model import Function, Module
from llfp.ir.names import canonical_name, symbols_in_text
from llfp.ir.reader.tokens import without_comments
from llfp.ir.transform.scalable import at_vscale
from llfp.semantics.function_flags import can_carry_flags

_TARGET_LINE = re.compile(r"^[ \t]*(?:(?:target +(?:triple|datalayout)|source_filename) *=|module asm\b).*", re.M)
_TARGET_ATTRIBUTE = re.compile(r'"(?:target-cpu|target-features|tune-cpu|target-abi)"="[^"]*"')
_LINKAGE = re.compile(
    r'^([ \t]*(?:define|@(?:[-\w$.]+|"[^"]*") *=(?![^"\n]*\bconstant\b)) +)(?:internal|private|available_externally) ',
    re.MULTILINE,
)
_GLOBAL = re.compile(r'"[^"]*"|@([-\w$.]+|"[^"]*")')
_AWKWARD = re.compile(r'main$|__|llfp\.|\d+$|"|.*-')
"""The names of the harness and of runtimes, and those that another module or an assembler cannot spell."""
_SCALABLE = re.compile(r"vscale x|@llvm\.(vscale|experimental\.get\.vector\.length)")
_FUSED = ("fadd", "fsub", "fmul", "fneg", "fpext")
_UNCALLABLE = re.compile(
    r'\b(?:ghccc|anyregcc|x86_intrcc|naked|cc ?1[01])\b|"interrupt"'
    r"|aarch64_(?:pstate_sm_(?:enabled|body)|\w+_z[at]0?)\b"
)


class Promises(NamedTuple):
    """What options of llc take away from the meaning of the IR."""

    attributes: tuple[tuple[str, str], ...] = ()
    """For each function that does not say otherwise."""
    flags: frozenset[str] = frozenset()
    """For each instruction."""


def runnable(module: Module, taken: Collection[str], keeps_target: bool) -> tuple[str, dict[str, str]]:
    """Its text, line for line, and the new name of each function that has to give way to one in `taken`.

    Functions and variables are visible to the harness, and each variable is defined.
    """
    text = _LINKAGE.sub(r"\1", _TARGET_LINE.sub("", without_comments(print_module(module))))
    if not keeps_target:
        text = _TARGET_ATTRIBUTE.sub('"llfp"', text)
    for name, variable in module.globals.items():
        if variable.initializer is None and variable.linkage != "extern_weak":
            declaration = rf"^([ \t]*@{re.escape(name)} *=) *external (.*?)(, *(?:align|section|code_model)\b.*)?$"
            text = re.sub(declaration, r"\1 \2 zeroinitializer\3", text, count=1, flags=re.MULTILINE)
    defined = (name for name, origin in module.origins.items() if origin.body < origin.end)
    names = [name for name in defined if name in taken or name in C_FUNCTIONS or _AWKWARD.match(name)]
    names += filter(str.isdigit, module.globals)
    renamed = {name: f"llfp.{at}." + re.sub(r"\W", "", name, flags=re.ASCII) for at, name in enumerate(names)}

    def respelled(match: re.Match[str]) -> str:
        return f"@{new}" if match[1] and (new := renamed.get(canonical_name(match[1]))) else match[0]

    text = _GLOBAL.sub(respelled, text) if renamed else text
    return text, renamed


def cut_down(module: Module, names: Iterable[str], keeps_lines: bool = False) -> str:
    """Its text, with only the functions that these or its variables reach."""
    text, origins = module.text, dict(module.origins)
    ends = [0, *(each.end for each in origins.values())]
    starts = [*(each.start for each in origins.values()), len(text)]
    gaps = [text[start:end] for start, end in zip(ends, starts, strict=True)]
    pending, kept = [*map(canonical_name, names), *symbols_in_text("".join(gaps))], {}
    while pending:
        if (name := pending.pop()) in origins and name not in kept:
            kept[name] = text[origins[name].start : origins[name].end]
            pending += symbols_in_text(kept[name])
    parts = [gaps[0]]
    for (name, origin), gap in zip(origins.items(), gaps[1:], strict=True):
        parts += [kept.get(name) or "\n" * (keeps_lines and text.count("\n", origin.start, origin.end)), gap]
    if keeps_lines:
        return "".join(parts)
    return re.sub(r"\n\s*\n(?=(\s))?", lambda match: "\n" if match[1] else "\n\n", "".join(parts)).strip() + "\n"


def promised(function: Function, promises: Promises, vscale: int | None) -> Function:
    """The function as llc is told to read it, with vectors of the processor's length, and in ordinary memory.

    Raises `UnsupportedError` if no ordinary code can call it.
    """
    header = function.text.partition("@")[0] + " ".join(function.attributes)
    if odd := _UNCALLABLE.search(header):
        raise UnsupportedError(f"a call of a function with {odd[0]}", function.span)
    text, file = cut_down(function.module, [function.name], keeps_lines=True), function.module.file
    is_scalable = bool(vscale and _SCALABLE.search(text))
    if not (any(promises) or is_scalable or "volatile" in text):
        return function
    module = parse(text, file)
    if vscale and is_scalable:
        module = at_vscale(module.functions[function.name], vscale).module
    for each in map(module.functions.__getitem__, module.definition_names()):
        each.attributes = dict(promises.attributes) | each.attributes
        for instruction in each.instructions():
            instruction.flags -= {"volatile"}
            takes_them = promises.flags - {"contract"} or instruction.opcode in _FUSED
            if takes_them and can_carry_flags(instruction):
                instruction.flags |= promises.flags
    return parse(print_module(module), file).functions[function.name]
