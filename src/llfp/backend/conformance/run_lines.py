"""The RUN lines of a back-end test, as ways to compile it for a target that can be run."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from llfp.backend.conformance.modules import Promises
from llfp.backend.conformance.platforms import PLATFORMS, Platform, find_platform, platform_named
from llfp.ir.model import REWRITE_FLAGS, Module
from llfp.ir.triples import parse_triple

_ABOUT_OUTPUT = re.compile(
    r"filetype|asm-(verbose|show-inst)|show-mc-\w+|x86-asm-syntax|output-asm-variant|aarch64-neon-syntax|M"
    r"|riscv-(no-aliases|arch-reg-names)|stop-(after|before)|pass-remarks.*|debug-pass|simplify-mir|no-integrated-as"
    r"|debugify.*|mtriple|march"
)
_NOT_RUN = {
    r"(start-(after|before)|run-pass|passes)=.*|x=mir": "it runs only some of the passes",
    r"code-model=kernel": "its code is for a kernel",
    r"force-streaming(=(1|true))?": "its code runs only in streaming mode",
    r"target-abi=(ilp32.*|lp64e)|.*ilp32.*": "its ABI is not that of the target's libraries",
}
_OTHER_POINTERS = re.compile(r"x32|ilp32|arm64ec")
_ATTRIBUTE_OPTION = re.compile(r"enable-((?:no-(?:nans|infs|signed-zeros)|unsafe|approx-func)-fp-math)")
_FLAGS = {"unsafe-fp-math": REWRITE_FLAGS | {"nsz"}, "approx-func-fp-math": {"afn"}}
_MODULE_ABI = re.compile(r'!"target-abi", *!"(\w+)"')


class NotRun(Exception):
    """Why a RUN line's code cannot be run."""


class Line(NamedTuple):
    platform: Platform
    arguments: tuple[str, ...]
    note: str


def joined(words: Iterable[str]) -> list[str]:
    """With each value attached to its option."""
    found: list[str] = []
    for word in words:
        takes_list = found and re.fullmatch(r"--?mattr", found[-1])
        if takes_list or (found and not word.startswith("-") and "=" not in found[-1]):
            found[-1] += f"={word}"
        else:
            found.append(word)
    return found


def _options(arguments: Sequence[str]) -> Iterator[tuple[str, str]]:
    for word in arguments:
        name, _, value = word.lstrip("-").partition("=")
        yield name, value


def line_for(words: Sequence[str], module: Module, default: Platform | None) -> Line:
    """Code for another system, or for none, is compiled for Linux: only the calls and the sections differ."""
    arguments = joined(words)
    options = dict(_options(arguments))
    triple = options.get("mtriple") or module.triple or (default or platform_named(None)).triple
    architecture = options.get("march") or triple.partition("-")[0]
    # `x86` is a name that users give the 64-bit target, and llc the 32-bit one.
    platform = None if architecture == "x86" else find_platform(architecture)
    if platform is None or _OTHER_POINTERS.search(triple):
        raise NotRun(f"{options.get('march') or triple} is not among the targets that run ({', '.join(PLATFORMS)})")
    for pattern, reason in _NOT_RUN.items():
        if any(re.fullmatch(pattern, each.lstrip("-")) for each in arguments):
            raise NotRun(reason)
    names = (name for name, _ in _options(arguments))
    kept = [word for word, name in zip(arguments, names, strict=True) if not _ABOUT_OUTPUT.fullmatch(name)]
    kept = [word for word in kept if not re.fullmatch(r"--?relocation-model=(dynamic-no-pic|r[ow]pi.*)", word)]
    if "target-abi" not in options and (abi := _MODULE_ABI.search(module.text)) and platform.name == "riscv64":
        kept.append(f"-target-abi={abi[1]}")
    parts = parse_triple(triple)
    is_foreign = parts.object_format != "elf" or re.search(r"darwin|apple|win32|windows|mingw|cygwin", triple)
    note = f"compiled for Linux in place of {triple}" if is_foreign else ""
    return Line(platform, (f"-mtriple={platform.triple}", *kept), note)


def promises_of(arguments: Sequence[str]) -> Promises:
    attributes, flags = {}, set[str]()
    for name, value in dict(_options(joined(arguments))).items():
        if (match := _ATTRIBUTE_OPTION.fullmatch(name)) and value.lower() not in ("0", "false"):
            attributes[f'"{match[1]}"'] = "true"
            flags |= _FLAGS.get(match[1], set())
        elif name in ("denormal-fp-math", "denormal-fp-math-f32") and value != "ieee":
            attributes[f'"{name}"'] = f"{value},{value}"
        elif (name, value) == ("fp-contract", "fast"):
            flags.add("contract")
    return Promises(tuple(sorted(attributes.items())), frozenset(flags))
