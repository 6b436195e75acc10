"""The targets that code is run for, and the tools that each needs."""

import os
import platform
import re
import shutil
import sys
from contextlib import suppress
from typing import NamedTuple

from llfp.errors import InputError
from llfp.ieee.formats import BFLOAT, DOUBLE, FLOAT, HALF, QUAD, X87, Format
from llfp.ieee.targets import Target, target_of
from llfp.ir.toolchain import FOLDER_VARIABLE, find_tool


class Platform(NamedTuple):
    name: str
    architecture: str
    """As triples, QEMU and `uname` spell it."""
    aliases: str
    debian_name: str
    loader: str
    data_layout: str
    formats: tuple[Format, ...]
    """Those whose constrained operations LLVM 22 can compile."""
    llc_arguments: tuple[str, ...] = ()
    assembler_arguments: tuple[str, ...] = ()
    emulated_cpu: str = "max"
    rounds_ties_away: bool = False
    flushing: tuple[str, ...] = ()
    """Inline assembly that sets `BITS` in the register that makes subnormals flush, and that clears them."""

    @property
    def triple(self) -> str:
        return f"{self.architecture}-unknown-linux-gnu"

    @property
    def standard_arguments(self) -> tuple[str, ...]:
        """Of llc, for code that goes with the target's libraries."""
        return f"-mtriple={self.triple}", "-relocation-model=pic", *self.llc_arguments

    @property
    def hardware(self) -> Target:
        target = target_of(self.architecture)
        assert target
        return target

    @property
    def is_native(self) -> bool:
        return sys.platform == "linux" and platform.machine() == self.architecture


PLATFORMS = {
    each.name: each
    for each in (
        Platform(
            "x86-64",
            "x86_64",
            "x86[-_]64|amd64|x86$",
            "amd64",
            "/lib64/ld-linux-x86-64.so.2",
            "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128",
            (HALF, FLOAT, DOUBLE, X87, QUAD),
            flushing=tuple(
                f'"pushq $$0; stmxcsr (%rsp); {edit}, (%rsp); ldmxcsr (%rsp); addq $$8, %rsp", "~{{flags}},~{{memory}}"'
                for edit in ("orl $$BITS", "andl $$~BITS")
            ),
        ),
        Platform(
            "aarch64",
            "aarch64",
            "aarch64(?!_)|arm64(?!_)",
            "arm64",
            "/lib/ld-linux-aarch64.so.1",
            "e-m:e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32",
            (HALF, BFLOAT, FLOAT, DOUBLE, QUAD),
            assembler_arguments=("-mattr=+all",),
            flushing=tuple(
                f'"mrs x9, fpcr; movz x8, #BITS>>16, lsl 16; {edit} x9, x9, x8; msr fpcr, x9", '
                '"~{x8},~{x9},~{memory}"'
                for edit in ("orr", "bic")
            ),
        ),
        Platform(
            "riscv64",
            "riscv64",
            "riscv64|risc-?v$",
            "riscv64",
            "/lib/ld-linux-riscv64-lp64d.so.1",
            "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128",
            (HALF, FLOAT, DOUBLE, QUAD),
            llc_arguments=("-mattr=+m,+a,+f,+d,+c,+zfh", "-target-abi=lp64d"),
            assembler_arguments=("-mattr=+d", "-target-abi=lp64d"),
            emulated_cpu="rv64,Zfh=true,zbkb=true,v=true,vext_spec=v1.0",
            rounds_ties_away=True,
        ),
        Platform(
            "s390x",
            "s390x",
            "s390x|systemz",
            "s390x",
            "/lib/ld64.so.1",
            "E-m:e-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16-n32:64",
            (HALF, FLOAT, DOUBLE, QUAD),
            assembler_arguments=("-mcpu=z16",),
        ),
    )
}


def find_platform(word: str) -> Platform | None:
    """By name or triple."""
    return next((each for each in PLATFORMS.values() if re.match(each.aliases, word.lower())), None)


def platform_named(word: str | None) -> Platform:
    """By name or triple, or else the host's own."""
    found = find_platform(platform.machine() if word is None else word)
    if found is None:
        raise InputError(f"the target must be one of {', '.join(PLATFORMS)}, not {word or platform.machine()!r}")
    return found


class Tools(NamedTuple):
    platform: Platform
    llc: str
    llc_arguments: tuple[str, ...]
    assembler: str
    linker: str
    libraries: tuple[str, ...]
    qemu: str
    """Empty if the target is the host's and QEMU is not installed."""


_LIBRARIES = ("libgcc_s.so.1", "libm.so.6", "libc.so.6")


def find_tools(target: Platform, llc: str | None = None, llc_arguments: tuple[str, ...] = ()) -> Tools:
    """Everything that is missing is named in one message."""
    missing: dict[str, str] = {}

    def tool(package: str, *names: str) -> str:
        for name in names:
            with suppress(InputError):
                return find_tool(name)
        missing[names[0]] = package
        return ""

    if llc is not None:
        if not (compiler := shutil.which(llc)):
            raise InputError(f"cannot run {llc!r}, which was given as llc")
    elif os.environ.get(FOLDER_VARIABLE):
        compiler = find_tool("llc")  # No package mends a build that lacks it.
    else:
        compiler = tool("llvm-22", "llc")
    assembler, linker = tool("llvm-22", "llvm-mc"), tool("lld-22", "ld.lld")
    multiarch = f"{target.architecture}-linux-gnu"
    root, emulator = f"/usr/{multiarch}", f"qemu-{target.architecture}"
    folders = [f"/lib/{multiarch}", "/usr/lib64", "/usr/lib"] if target.is_native else [f"{root}/lib"]
    libraries = []
    for name in _LIBRARIES:
        if path := next(filter(os.path.exists, (os.path.join(folder, name) for folder in folders)), None):
            libraries.append(path)
        else:
            package = "libgcc-s1" if "gcc" in name else "libc6"
            missing[f"its {name}"] = package if target.is_native else f"{package}-{target.debian_name}-cross"
    qemu = tool("qemu-user", emulator, f"{emulator}-static")
    if target.is_native:
        missing.pop(emulator, None)
    if missing:
        packages = " ".join(dict.fromkeys(missing.values()))
        raise InputError(f"running code for {target.name} needs {', '.join(missing)}: `apt install {packages}`")
    arguments = (*target.standard_arguments, *llc_arguments)
    return Tools(target, os.path.abspath(compiler), arguments, assembler, linker, tuple(libraries), qemu)
