"""From the user's paths to things to read: IR, sources with their options, and compilation databases."""

import os
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from llfp.compilers.command_line import is_source, parse_command, without_outputs
from llfp.compilers.translation import as_clang, refused, split_command
from llfp.errors import InputError, Span
from llfp.ir import parse, read
from llfp.ir.files import read_json
from llfp.ir.model import Module
from llfp.ir.suffixes import header_language, is_ir_file, language_of, suffix_of
from llfp.ir.toolchain import compile_to_ir
from llfp.lint.source_map import shown_path

DATABASE = "compile_commands.json"

# The optimization level stays, since headers read it, but no pass runs: the passes are what erases the evidence.
_UNOPTIMIZED = ("-Xclang", "-disable-llvm-passes", "-gline-tables-only", "-gcolumn-info", "-fno-sanitize=all", "-w")


class Input(NamedTuple):
    file: str
    options: tuple[str, ...] = ()
    folder: str = ""
    """Where a database's command runs."""

    @property
    def system_folders(self) -> list[str]:
        words = [part for word in self.options for part in re.split("(?<=^-isystem)", word) if part]
        return [os.path.join(self.folder, value) for word, value in pairwise(words) if word == "-isystem"]

    @property
    def is_source(self) -> bool:
        return bool(self.folder or language_of(self.file) or header_language(self.file))

    def read(self) -> Module:
        if not self.is_source:
            return read(self.file)
        if not os.path.isfile(self.file):
            raise InputError("cannot read it: there is no such file", Span(self.file))
        # A header's inline functions are compiled only if something asks for them.
        header = ["-x", language, "-femit-all-decls"] if (language := header_language(self.file)) else []
        options = [*header, *without_outputs(self.options), *_UNOPTIMIZED]
        if not self.folder:
            return parse(compile_to_ir(self.file, options), self.file, f"{self.file} (as IR)")
        options += ["-working-directory", self.folder, f"-fdebug-compilation-dir={self.folder}"]
        while True:
            try:
                return parse(compile_to_ir(os.path.abspath(self.file), options), self.file, f"{self.file} (as IR)")
            except InputError as error:
                if not (foreign := refused(options, error.message)):
                    raise
                options = [each for each in options if each not in foreign]


def find_inputs(
    paths: Sequence[str], options: Sequence[str], database: str | None, errors: list[InputError]
) -> list[Input]:
    """`database` gives the options of the sources among `paths`, or is linted whole if there are no paths."""
    if database is not None and not paths:
        paths, database = [_database_path(database)], None
    known: dict[str, list[Input]] = {}
    for unit in _read_database(_database_path(database), options, errors) if database else ():
        known.setdefault(os.path.realpath(unit.file), []).append(unit)
    found: list[Input] = []
    for path in paths:
        try:
            if suffix_of(path) == ".json" or os.path.isfile(os.path.join(path, DATABASE)):
                found += _read_database(_database_path(path), options, errors)
                continue
            for file in _files_in(path) if os.path.isdir(path) else [path]:
                if listed := known.get(os.path.realpath(file)):
                    found += [each._replace(file=file) for each in listed]
                elif database and language_of(file):
                    errors.append(InputError(f"{_database_path(database)} has no command for it", Span(file)))
                else:
                    found.append(Input(file, tuple(options)))
        except InputError as error:
            errors.append(error)
    return list(dict.fromkeys(found))


def _database_path(path: str) -> str:
    return os.path.join(path, DATABASE) if os.path.isdir(path) else path


def _files_in(folder: str) -> list[str]:
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [each for each in folders if not each.startswith(".")]
        found += [os.path.join(parent, name) for name in names if is_ir_file(name) or language_of(name)]
    if not found:
        raise InputError("this folder has no IR, C or C++ file", Span(folder))
    return sorted(found)


def _read_database(path: str, extra: Sequence[str], errors: list[InputError]) -> list[Input]:
    entries = read_json(path)
    if not isinstance(entries, list):
        raise InputError("a compilation database is a list of commands", Span(path))
    found = []
    for number, entry in enumerate(entries, 1):
        try:
            found += _inputs_of(entry, os.path.dirname(path), extra)
        except (ValueError, OSError, RecursionError) as error:
            errors.append(InputError(f"entry {number}: {error}", Span(path)))
    if not found:
        raise InputError("the database has no command for a C or C++ file", Span(path))
    return found


def _inputs_of(entry: object, home: str, extra: Sequence[str]) -> list[Input]:
    fields = entry if isinstance(entry, dict) else {}
    line = fields.get("command")
    words = fields.get("arguments") or (split_command(line) if isinstance(line, str) else None)
    if not (words and isinstance(words, list)) or not all(
        isinstance(each, str) and "\0" not in each for each in (fields.get("directory"), fields.get("file"), *words)
    ):
        raise ValueError('it needs "directory", "file", and "arguments" or "command"')
    folder = os.path.abspath(os.path.join(home, fields["directory"]))
    path = os.path.realpath(os.path.join(folder, fields["file"]))
    if any(word.removeprefix("-x").startswith("assembler") for word in words):
        return []
    command = parse_command(words[0], folder, as_clang(words, folder, path))
    units = [Input(shown_path(path), (*each.options, *extra), folder) for each in command.units if each.path == path]
    if not units and is_source(fields["file"]):
        raise ValueError(f"its command does not compile {fields['file']}")
    return units
