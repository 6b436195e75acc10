"""From a path to IR: text, bitcode, C and C++, or standard input."""

import os
import re
import sys
from collections.abc import Sequence
from typing import TypeGuard

from llfp.errors import InputError, Span
from llfp.ir import limits
from llfp.ir.lookup import find_definition
from llfp.ir.model import Function, Module
from llfp.ir.reader.module import parse
from llfp.ir.suffixes import language_of, suffix_of
from llfp.ir.toolchain import as_text, compile_to_ir, disassemble

Program = str | os.PathLike[str] | Module | Function
"""A path, the text of a module, or parsed IR."""
_BITCODE_MAGIC = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")
_SIGN_OF_TEXT = re.compile(r"\n|\bdefine\s.*\{")


def is_ir_text(given: object) -> TypeGuard[str]:
    """Whether a caller who may give a path or IR has given IR."""
    return isinstance(given, str) and bool(_SIGN_OF_TEXT.search(given)) and not os.path.lexists(given)


def read(path: str | os.PathLike[str], compiler_arguments: Sequence[str] = (), debug: bool = False) -> Module:
    """Read a `.ll`, `.bc`, C or C++ file, or standard input for `-`. The other arguments are for clang.

    Spans count the lines of the IR, so for IR that a tool made they name `FILE (as IR)`.
    """
    file = os.fspath(path)
    return parse_read(read_text(file, compiler_arguments, debug), file)


def parse_read(text: str, file: str) -> Module:
    """Parse what `read_text` gave for the file."""
    return parse(text, file, f"{file} (as IR)") if is_converted(file) else parse(text, shown_name(file))


def read_text(path: str | os.PathLike[str], compiler_arguments: Sequence[str] = (), debug: bool = False) -> str:
    """The textual IR that `read` would parse."""
    file = os.fspath(path)
    content = _content(file)
    if language_of(file):
        return compile_to_ir(file, compiler_arguments, debug)
    return disassemble(content, shown_name(file)) if is_bitcode(content) else as_text(content)


def is_bitcode(content: bytes) -> bool:
    return content.startswith(_BITCODE_MAGIC)


def is_converted(file: str) -> bool:
    """Whether a tool makes IR of this file, whose lines are then not its own."""
    return suffix_of(file) == ".bc" or bool(language_of(file))


def shown_name(file: str) -> str:
    return "<stdin>" if file == "-" else file


def _content(file: str) -> bytes:
    too_large = InputError(f"the input is larger than the limit of {limits.FILE_BYTES} bytes", Span(shown_name(file)))
    try:
        if file == "-":
            if sys.stdin is None:
                raise InputError("cannot read it: it is closed", Span(shown_name(file)))
            content = sys.stdin.buffer.read(limits.FILE_BYTES + 1)
        else:
            with open(file, "rb") as stream:
                size = os.fstat(stream.fileno()).st_size
                if size > limits.FILE_BYTES:
                    raise too_large
                content = stream.read() if size else stream.read(limits.FILE_BYTES + 1)  # a pipe has no size
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}", Span(shown_name(file))) from None
    if len(content) > limits.FILE_BYTES:
        raise too_large
    return content


def module_in(program: Program, clang_arguments: Sequence[str] = ()) -> Module:
    if isinstance(program, Function | Module):
        return program.module if isinstance(program, Function) else program
    return parse(program) if is_ir_text(program) else read(program, clang_arguments)


def function_in(program: Program, name: str | None = None, clang_arguments: Sequence[str] = ()) -> Function:
    """The named definition, or else the only one."""
    if isinstance(program, Function):
        if program.is_definition and name is None:
            return program
        name = name or program.name
    return find_definition(module_in(program, clang_arguments), name)


def functions_in(program: Program, names: Sequence[str], clang_arguments: Sequence[str] = ()) -> list[Function]:
    """The named definitions, or else all."""
    if isinstance(program, Function) and not names:
        return [function_in(program)]
    module = module_in(program, clang_arguments)
    if not (names := names or list(module.definition_names())):
        raise InputError("the module defines no function", Span(module.file))
    return [find_definition(module, name) for name in names]


def read_json(path: str) -> object:
    import json

    try:
        return json.loads(read_text(path).removeprefix("\ufeff"))
    except json.JSONDecodeError as error:
        raise InputError(f"this is not JSON: {error.msg}", Span(path, error.lineno, error.colno)) from None
    except RecursionError:
        raise InputError("this JSON is nested too deeply", Span(path)) from None
