"""The layout that a triple gives, against what `opt` writes into the module."""

import pytest
from support import needs_llvm, pair

import llfp
from llfp.check.decide import decide
from llfp.ir import parse
from llfp.ir.layout import layout_description
from llfp.ir.toolchain import run_opt

ARCHITECTURES = """
aarch64 aarch64_32 aarch64_be amd64 amdgcn arm armeb armv5te armebv7 armv7eb avr bpf bpfeb bpfel hexagon i386 lanai
loongarch32 loongarch64 m68k mips mips64 mips64el mipsel mipsisa32r6el mipsisa64r6 mipsn32 msp430 nvptx nvptx64 powerpc
ppc32le ppc64 powerpc64le r600 riscv32 riscv32be riscv64 riscv64be s390x systemz sparc sparc64 sparcel sparcv9 spirv
spirv32 spirv64 thumb thumbeb thumbv8.1m.main ve wasm32 wasm64 x86_64 xcore xtensa unknown
"""
SYSTEMS = {
    "x86_64 i686": "unknown-linux-gnu apple-macosx10.8.0 pc-windows-msvc w64-windows-gnu pc-windows-cygnus pc-win32 "
    "w64-mingw32 unknown-uefi pc-windows-elf unknown-linux-gnux32 unknown-linux-muslx32 windows-msvc",
    "i386": "pc-elfiamcu apple-ios-simulator pc-solaris2.11 pc-windows-itanium",
    "arm64 arm64_32": "apple-ios apple-watchos pc-windows-msvc unknown-linux-gnu_ilp32 unknown-none-macho",
    "arm64e arm64ec": "apple-macosx pc-windows-msvc",
    "armv7": "apple-ios apple-darwin-eabi none-eabi unknown-linux-gnu unknown-linux-androideabi unknown-netbsd "
    "unknown-netbsd-eabihf unknown-netbsd-gnu unknown-freebsd pc-windows-msvc apple-none-macho",
    "thumbv7k thumbv7em": "apple-watchos apple-unknown-macho",
    "mips64 mips64el": "unknown-linux-gnuabi64 unknown-linux-gnuabin32 unknown-linux-muslabin32",
    "powerpc powerpc64": "ibm-aix7.2 apple-darwin unknown-linux-gnu unknown-linux-musl unknown-freebsd "
    "unknown-freebsd12.1 unknown-freebsd14 unknown-openbsd scei-lv2",
    "powerpc64le s390x": "unknown-linux-gnu",
    "s390x": "ibm-zos",
    "wasm32 wasm64": "unknown-emscripten unknown-wasi",
    "spirv64": "amd-amdhsa intel-unknown",
}
TRIPLES = ARCHITECTURES.split() + [
    f"{first}-{rest}" for firsts, rests in SYSTEMS.items() for first in firsts.split() for rest in rests.split()
]


@needs_llvm
def test_a_triple_gives_the_layout_that_opt_gives():
    texts = {triple: f'target triple = "{triple}"\n' for triple in TRIPLES}
    ours = {triple: layout_description(parse(text)) for triple, text in texts.items()}
    assert ours == {triple: parse(run_opt(text, ["-passes=verify"])).data_layout for triple, text in texts.items()}


FIRST_BYTE = pair(
    "%a = alloca i32; store i32 %x, ptr %a; %r = load i8, ptr %a", "%r = trunc i32 %x to i8", "i8 (i32 %x)"
)


@pytest.mark.parametrize(
    ("header", "text", "verdict"),
    [
        ('target triple = "riscv64"', FIRST_BYTE, "correct"),
        ('target triple = "s390x"', FIRST_BYTE, "incorrect"),
        ('target triple = "s390x"\ntarget datalayout = "e"', FIRST_BYTE, "correct"),
        ('target triple = "pdp11"', FIRST_BYTE, "unsupported"),
        ('target triple = "pdp11"', pair("%r = fdiv float %x, 2.0", "%r = fmul float %x, 0.5"), "correct"),
    ],
)
def test_a_check_follows_the_triple(header, text, verdict):
    functions = parse(f"{header}\n{text}").functions
    assert decide(functions["src"], functions["tgt"], llfp.Options()).verdict == verdict
