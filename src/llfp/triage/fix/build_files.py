"""Write per-file options into a Makefile or a CMakeLists.txt."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from llfp.compilers.command_line import Command
from llfp.triage.plan import Plan
from llfp.triage.project.layout import read_text
from llfp.triage.project.workspace import Workspace, find_makefile

_COMMENT = "# Where clang must not use all of fast-math (found by llfp triage)."
_FLAGS_VARIABLE = re.compile(r"\$[({](\w*FLAGS)[)}]")
_CMAKE_TARGET = re.compile(r"CMakeFiles/([^/]+)\.dir/")


def build_file_edits(
    plan: Plan, commands: Iterable[Command], workspace: Workspace, by_target: bool
) -> dict[str, str] | None:
    """New texts of build files that pass the plan's options. None if some command comes from no file of the user's.

    Without `by_target`, a Makefile gets the options for all its commands: a rule need not be named after its output.
    """
    additions: dict[str, dict[str, None]] = {}
    for command in commands:
        compiling = plan.options_for(*(unit.path for unit in command.units)) if command.units else []
        linking = plan.link_options if command.links else ()
        if not compiling and not linking:
            continue
        target = next(filter(None, map(_CMAKE_TARGET.search, [command.output or "", *command.inputs])), None)
        file = _cmake_lists(command) if target else find_makefile(Path(command.folder))
        if file is None or not workspace.is_patchable(str(file)):
            return None
        if target:
            lines = _cmake_lines(command, target[1], file.parent, compiling, linking)
        else:
            lines = _make_lines(command, workspace.text(str(file)), compiling, linking, by_target)
        additions.setdefault(str(file), {}).update(dict.fromkeys(lines))
    return {file: _append(workspace.text(file), file, list(lines)) for file, lines in additions.items()}


def _append(text: str, file: str, lines: list[str]) -> str:
    if file.endswith("CMakeLists.txt"):
        lines = ['if("${CMAKE_C_COMPILER_ID}${CMAKE_CXX_COMPILER_ID}" MATCHES "Clang")', *lines, "endif()"]
    addition = "\n".join(["" if text.endswith("\n") else "\n", _COMMENT, *lines, ""])
    return text + (addition.replace("\n", "\r\n") if "\r\n" in text else addition)


def _cmake_lists(command: Command) -> Path | None:
    folder = Path(command.folder)
    for cache in (parent / "CMakeCache.txt" for parent in (folder, *folder.parents)):
        if cache.is_file() and (home := re.search(r"^CMAKE_HOME_DIRECTORY:\w+=(.*)$", read_text(cache), re.M)):
            return Path(home[1], "CMakeLists.txt")
    return None


def _cmake_lines(
    command: Command, target: str, home: Path, compiling: Sequence[str], linking: Sequence[str]
) -> list[str]:
    properties = []
    if (
        compiling and "-include-pch" in command.words
    ):  # A precompiled header needs the options of the files that use it.
        properties.append(f"TARGET {target} APPEND PROPERTY COMPILE_OPTIONS {_join(compiling)}")
    elif compiling:
        name = re.sub(r'[\\"$;]', r"\\\g<0>", os.path.relpath(command.units[0].path, home))
        properties.append(
            f'SOURCE "{name}" TARGET_DIRECTORY {target}\n      APPEND PROPERTY COMPILE_OPTIONS {_join(compiling)}'
        )
    if linking:
        properties.append(f"TARGET {target} APPEND PROPERTY LINK_OPTIONS {_join(linking)}")
    return [f"  if(TARGET {target})\n    set_property({each})\n  endif()" for each in properties]


def _make_lines(
    command: Command, makefile: str, compiling: Sequence[str], linking: Sequence[str], by_target: bool
) -> list[str]:
    """Options go into the variable that the Makefile's own recipes pass to the compiler."""
    compiler, usual = ("CXX", "CXXFLAGS") if "++" in os.path.basename(command.compiler) else ("CC", "CFLAGS")
    recipes = re.findall(rf"^\t.*\$[({{]{compiler}[)}}].*", makefile.replace("\\\n", " "), re.M)
    alike = " ".join(recipe for recipe in recipes if ("-c" in recipe.split()) != command.links)
    candidates = [name for name in _FLAGS_VARIABLE.findall(alike) if not re.search(r"LD?FLAGS|CPPFLAGS", name)]
    variable = usual if usual in candidates or not candidates else candidates[0]
    link_variable = "LDFLAGS" if "LDFLAGS" in _FLAGS_VARIABLE.findall(" ".join(recipes)) or not recipes else compiler
    output = command.output_of(command.units[0] if command.units else None)
    prefix = re.sub(r"[ #:%]", r"\\\g<0>", output).replace("$", "$$") + ": private " if by_target else ""
    return [
        f"{prefix}override {name} += {_join(options)}"
        for name, options in ((variable, compiling), (link_variable, linking))
        if options
    ]


def _join(options: Sequence[str]) -> str:
    return " ".join(dict.fromkeys(options))
