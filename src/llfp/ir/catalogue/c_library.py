"""C's types and library on the system that a triple names. What is not listed here is not known."""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

from llfp.ieee.formats import DOUBLE, DOUBLE_DOUBLE, FLOAT, FORMATS, QUAD, X87, Format
from llfp.ieee.targets import TARGETS
from llfp.ir.triples import DARWIN, default_layout, parse_triple


class Fenv(NamedTuple):
    """A library's `<fenv.h>` on one processor. Sizes are in bytes."""

    exception_bits: tuple[int, ...]
    """`FE_INVALID` and so on, in the order of `EXCEPTION_NAMES`."""
    mode_codes: tuple[int, ...]
    """`FE_TOWARDZERO`, `FE_TONEAREST`, `FE_UPWARD`, `FE_DOWNWARD`."""
    fenv_t: int
    fexcept_t: int
    femode_t: int = 0
    """Zero if it lacks that type, and with it C23's other additions."""
    default: str = ""
    """The variable that `FE_DFL_ENV` points to, unless it is the address -1."""
    traps: str = ""
    """Whether `feenableexcept` works "always", "sometimes" or "never". Empty if it is missing."""
    other_flags: int = 0
    """What `fetestexcept` may report besides IEEE's five."""


class CLibrary(NamedTuple):
    """Where a type has several widths or formats, any of them is taken."""

    name: str = ""
    """Empty if it is not known, and "none" where there is no library."""
    int_width: int = 32
    long_widths: tuple[int, ...] = (32, 64)
    double: Format = DOUBLE
    long_doubles: tuple[Format, ...] = tuple(FORMATS.values())
    conventions: tuple[str, ...] = ("",)
    """The spellings of C's calling convention."""
    lacks: tuple[str, ...] = ()
    """How the names start of those functions beyond C's that it does not have."""
    errno_function: str = "__errno_location"
    errno_codes: tuple[int, int] = (33, 34)
    """`EDOM` and `ERANGE`."""
    sets_errno: bool = False
    """Whether its mathematical functions are sure to report errors there."""
    fenv: Fenv | None = None


# Patterns for the words after the architecture, the first that fits, and the function that gives `errno`'s address.
_LIBRARIES = {
    "android": ("android", "__errno"),
    "wasi": ("wasi", ""),
    "musl": ("musl|ohos|emscripten", "__errno_location"),
    "darwin": ("|".join(DARWIN), "__error"),
    "freebsd": ("freebsd", "__error"),
    "netbsd": ("netbsd", "__errno"),
    "openbsd": ("openbsd", "__errno"),
    "solaris": ("solaris", "___errno"),
    "aix": ("aix", "_Errno"),
    "cygwin": ("cygwin|cygnus", "__errno"),
    "mingw": ("mingw|windows-gnu", "_errno"),
    "msvc": ("windows|win32", "_errno"),
    "glibc": ("linux(-gnu|$)", "__errno_location"),
    "newlib": ("(none|unknown)-(eabi|elf)|rtems", "__errno"),
}
_WITHOUT_LIBRARY = ("amdgcn", "r600", "nvptx", "spirv")

_X86, _ARM, _RISCV, _MIPS, _SPARC, _SYSTEMZ = (
    (TARGETS[name].exception_bits, TARGETS[name].mode_codes)
    for name in ("x86", "arm", "riscv", "mips", "sparc", "systemz")
)
_ARM_UNSHIFTED = _ARM[0], (3, 0, 1, 2)
_LOONGARCH = tuple(bit << 16 for bit in _RISCV[0]), (0x100, 0, 0x200, 0x300)
_BSD = "__fe_dfl_env"
_FENVS = {
    "glibc": {
        "x86_64": Fenv(*_X86, 32, 2, 8, traps="always"),
        "x86": Fenv(*_X86, 28, 2, 8, traps="always"),
        "aarch64": Fenv(*_ARM, 8, 4, 4, traps="sometimes"),
        "arm": Fenv(*_ARM, 4, 4, 4, traps="sometimes"),
        **dict.fromkeys(("riscv32", "riscv64"), Fenv(*_RISCV, 4, 4, 4, traps="never")),
        **dict.fromkeys(("mips", "mips64"), Fenv(*_MIPS, 4, 2, 4, traps="always")),
        "sparc": Fenv(*_SPARC, 4, 4, 4, traps="always"),
        "sparcv9": Fenv(*_SPARC, 8, 8, 8, traps="always"),
        "s390x": Fenv(*_SYSTEMZ, 16, 4, 4, traps="always"),
        "loongarch64": Fenv(*_LOONGARCH, 4, 4, 4, traps="always"),
    },
    "musl": {
        "x86_64": Fenv(*_X86, 32, 2, other_flags=2),
        "x86": Fenv(*_X86, 28, 2, other_flags=2),
        "aarch64": Fenv(*_ARM, 8, 4),
        "arm": Fenv(*_ARM, 4, 4),
        "riscv64": Fenv(*_RISCV, 4, 4),
        **dict.fromkeys(("mips", "mips64"), Fenv(*_MIPS, 4, 2)),
        "s390x": Fenv(tuple(bit << 16 for bit in _SYSTEMZ[0]), _SYSTEMZ[1], 4, 4),
        "loongarch64": Fenv(*_LOONGARCH, 4, 4),
    },
    "darwin": {
        "x86_64": Fenv(*_X86, 16, 2, default="_FE_DFL_ENV", other_flags=2),
        "aarch64": Fenv(*_ARM, 16, 2, default="_FE_DFL_ENV", other_flags=0x80),
    },
    "freebsd": {
        "x86_64": Fenv(*_X86, 32, 2, default=_BSD, traps="always", other_flags=2),
        "x86": Fenv(*_X86, 28, 2, default=_BSD, traps="always", other_flags=2),
        "aarch64": Fenv(*_ARM_UNSHIFTED, 8, 8, default=_BSD),
    },
    "netbsd": {
        **dict.fromkeys(("x86_64", "x86"), Fenv(*_X86, 32, 4, default=_BSD, traps="always", other_flags=2)),
        "aarch64": Fenv(*_ARM_UNSHIFTED, 8, 4, default=_BSD),
        "arm": Fenv(*_ARM_UNSHIFTED, 4, 4, default=_BSD),
    },
    "openbsd": {
        **dict.fromkeys(("x86_64", "x86"), Fenv(*_X86, 32, 4, default=_BSD, traps="always", other_flags=2)),
        "aarch64": Fenv(*_ARM_UNSHIFTED, 8, 8, default=_BSD, other_flags=0x80),
        "riscv64": Fenv(*_RISCV, 4, 4, default=_BSD),
    },
    "android": {
        "aarch64": Fenv(*_ARM_UNSHIFTED, 8, 4, default=_BSD, other_flags=0x80),
        "arm": Fenv(*_ARM_UNSHIFTED, 4, 4, default=_BSD, other_flags=0x80),
    },
    # MinGW has changed its constants, and newlib's depend on how it was built, so neither is here.
    "msvc": dict.fromkeys(("x86_64", "x86"), Fenv(_RISCV[0], (0x300, 0, 0x200, 0x100), 8, 4, default="_Fenv1")),
}


def _long_double(architecture: str, library: str, system: str) -> tuple[Format, ...]:
    if architecture in ("x86", "x86_64"):
        if library == "android" or "ohos" in system:
            return (QUAD if architecture == "x86_64" else DOUBLE,)
        return (DOUBLE if library == "msvc" or re.search("uefi|elfiamcu", system) else X87,)
    if architecture.startswith("powerpc"):
        # glibc has both of the wider formats.
        return (DOUBLE,) if library in ("musl", "aix", "freebsd", "netbsd", "openbsd") else (DOUBLE_DOUBLE, QUAD)
    if architecture.startswith("aarch64"):
        return (DOUBLE if library in ("darwin", "msvc", "mingw") else QUAD,)
    is_quad = re.match("riscv|loongarch|s390x|sparc|wasm|ve$|mips64", architecture)
    is_quad_mips = not (architecture.startswith("mips") and library == "freebsd")
    return (FLOAT if architecture == "avr" else QUAD if is_quad and is_quad_mips else DOUBLE,)


def _convention(architecture: str, library: str, system: str) -> tuple[str, ...]:
    is_windows = library in ("msvc", "mingw", "cygwin")
    if architecture == "x86_64":
        return ("win64cc" if is_windows else "x86_64_sysvcc",)
    if architecture in ("arm", "armeb") and library != "darwin":
        return ("arm_aapcs_vfpcc" if is_windows or "eabihf" in system else "arm_aapcscc",)
    return ()


def _lacks(library: str) -> tuple[str, ...]:
    if library in ("", "darwin"):
        return ()
    return ("__sinpi", "__cospi", "__sincospi", *(("exp10", "sincos") if library == "msvc" else ()))


def _has_float_unit(architecture: str, library: str, system: str) -> bool:
    """Whether the triple promises one. Without it, the functions of `<fenv.h>` fail or do nothing."""
    if architecture == "arm" and library != "android":
        return "eabihf" in system
    return not system.endswith("sf")


def _long_width(triple: str, library: str) -> int:
    is_narrow = re.search(r"-p:(16|32):", default_layout(triple) or "") and not triple.startswith("spirv")
    return 32 if is_narrow or library in ("msvc", "mingw") or "uefi" in triple else 64


@cache
def c_library(triple: str) -> CLibrary:
    """No triple means glibc on x86-64, but with whatever `long` and `long double` the module shows."""
    if not triple:
        return CLibrary("glibc", sets_errno=True, fenv=_FENVS["glibc"]["x86_64"])
    architecture, system = parse_triple(triple).architecture, triple.partition("-")[2]
    if architecture.startswith(_WITHOUT_LIBRARY):
        return CLibrary("none")
    if not default_layout(triple):
        return CLibrary()
    name = next((name for name, (words, _) in _LIBRARIES.items() if re.search(rf"(^|-)({words})", system)), "")
    family = re.sub("(el|eb|_be)$", "", architecture)
    return CLibrary(
        name,
        int_width=16 if architecture in ("avr", "msp430") else 32,
        long_widths=(_long_width(triple, name),),
        double=FLOAT if architecture == "avr" else DOUBLE,
        long_doubles=_long_double(architecture, name, system),
        conventions=("", *_convention(architecture, name, system)),
        lacks=_lacks(name),
        errno_function=_LIBRARIES[name][1] if name else "__errno_location",
        errno_codes=(18, 68) if name == "wasi" or "emscripten" in system else (33, 34),
        sets_errno=name in ("glibc", "msvc", "mingw"),
        fenv=_FENVS.get(name, {}).get(family) if _has_float_unit(family, name, system) else None,
    )


def glibc_fenv(processor: str) -> Fenv | None:
    """That of a processor which is named without a triple."""
    architectures = {"x86": "x86_64", "arm": "aarch64", "riscv": "riscv64", "systemz": "s390x", "mips-legacy": "mips"}
    return _FENVS["glibc"].get(architectures.get(processor, processor))
