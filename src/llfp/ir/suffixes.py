"""What a file's name says that it holds. Case does not matter, except that `.C` and `.H` are C++."""

import os

IR_SUFFIXES = (".ll", ".bc")
_LANGUAGES = {
    ".c": "c",
    ".i": "cpp-output",
    ".ii": "c++-cpp-output",
    **dict.fromkeys((".C", ".cc", ".cp", ".cpp", ".cxx", ".c++"), "c++"),
}
_HEADERS = {".h": "c", **dict.fromkeys((".H", ".hh", ".hpp", ".hxx", ".h++"), "c++")}


def suffix_of(file: str) -> str:
    _, dot, suffix = os.path.basename(file).rpartition(".")
    return dot and dot + (suffix if suffix in ("C", "H") else suffix.lower())


def is_ir_file(file: str) -> bool:
    return file[-3:].lower() in IR_SUFFIXES


def language_of(file: str) -> str | None:
    """Clang's name for the language of a C or C++ source file."""
    return _LANGUAGES.get(suffix_of(file))


def header_language(file: str) -> str | None:
    return _HEADERS.get(suffix_of(file))
