"""Target triples, and the data layout that LLVM gives a module that has only a triple."""

import re
from functools import cache
from typing import NamedTuple

# Other spellings of an architecture, as patterns.
_SPELLINGS = {
    "x86": r"i[3-9]86",
    "x86_64": r"amd64|x86_64h",
    "aarch64": r"arm64(e|ec)?",
    "aarch64_32": r"arm64_32",
    "arm": r"(arm|thumb)(v[4-9][\w.]*)?(?<!eb)|xscale",
    "armeb": r"(arm|thumb)(eb(v[4-9][\w.]*)?|v[4-9][\w.]*eb)|xscaleeb",
    "bpfel": r"bpf|bpf_le",
    "bpfeb": r"bpf_be",
    "mips": r"mips(eb|allegrex|isa32r6|r6)",
    "mipsel": r"mips(allegrex|isa32r6|r6)el",
    "mips64": r"mips(64eb|n32|isa64r6|64r6|n32r6)",
    "mips64el": r"mips(n32|isa64r6|64r6|n32r6)el",
    "powerpc": r"powerpcspe|ppc(32)?",
    "powerpcle": r"ppc(32)?le",
    "powerpc64": r"ppu|ppc64",
    "powerpc64le": r"ppc64le",
    "s390x": r"systemz",
    "sparcv9": r"sparc64",
    "spirv": r"spirv1\.[56]",
    "spirv32": r"spirv32v1\.[0-6]",
    "spirv64": r"spirv64v1\.[0-6]",
    "unknown": r"",
}
DARWIN = ("darwin", "macos", "ios", "tvos", "watchos", "xros", "visionos", "bridgeos", "driverkit")


class Triple(NamedTuple):
    """Its parts are taken by position, as LLVM takes those of a module's triple."""

    architecture: str
    """Under one name for all its spellings."""
    spelling: str
    vendor: str
    system: str
    environment: str

    @property
    def is_windows(self) -> bool:
        return self.system.startswith(("windows", "win32"))

    @property
    def object_format(self) -> str:
        if given := re.search(r"(xcoff|coff|elf|goff|macho)$", self.environment):
            return given[1]
        if self.architecture in ("x86", "x86_64", "arm", "aarch64", "aarch64_32"):
            if self.is_windows or self.system.startswith("uefi"):
                return "coff"
        elif self.architecture not in ("powerpc", "powerpc64"):
            return "goff" if (self.architecture, self.system[:3]) == ("s390x", "zos") else "elf"
        elif self.system.startswith("aix"):
            return "xcoff"
        return "macho" if self.system.startswith(DARWIN) else "elf"


@cache
def parse_triple(text: str) -> Triple:
    spelling, *rest = [*text.split("-", 3), "", "", ""][:4]
    return Triple(next((k for k, v in _SPELLINGS.items() if re.fullmatch(v, spelling)), spelling), spelling, *rest)


_MIXED_POINTERS = "p270:32:32-p271:32:32-p272:64:64"
_GPU_VECTORS = "v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024"
_FIXED = {
    "unknown": "",
    "amdgcn": "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32"
    f"-p8:128:128:128:48-p9:192:256:256:32-i64:64-{_GPU_VECTORS}-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9",
    "avr": "e-P1-p:16:8-i8:8-i16:8-i32:8-i64:8-f32:8-f64:8-n8:16-a:8",
    "bpfeb": "E-m:e-p:64:64-i64:64-i128:128-n32:64-S128",
    "hexagon": "e-m:e-p:32:32:32-a:0-n16:32-i64:64:64-i32:32:32-i16:16:16-i1:8:8-f32:32:32-f64:64:64-v32:32:32"
    "-v64:64:64-v512:512:512-v1024:1024:1024-v2048:2048:2048",
    "lanai": "E-m:e-p:32:32-i64:64-a:0:32-n32-S64",
    **dict.fromkeys(("loongarch32", "riscv32"), "e-m:e-p:32:32-i64:64-n32-S128"),
    **dict.fromkeys(("loongarch64", "riscv64", "bpfel"), "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"),
    "m68k": "E-m:e-p:32:16:32-i8:8:8-i16:16:16-i32:16:32-n8:16:32-a:0:16-S16",
    "msp430": "e-m:e-p:16:16-i32:16-i64:16-f32:16-f64:16-a:8-n8:16-S16",
    "nvptx": "e-p:32:32-p6:32:32-p7:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64",
    "nvptx64": "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64",
    "r600": f"e-m:e-p:32:32-i64:64-{_GPU_VECTORS}-v2048:2048-n32:64-S32-A5-G1",
    "riscv32be": "E-m:e-p:32:32-i64:64-n32-S128",
    "riscv64be": "E-m:e-p:64:64-i64:64-i128:128-n32:64-S128",
    "sparc": "E-m:e-p:32:32-i64:64-i128:128-f128:64-n32-S64",
    "sparcel": "e-m:e-p:32:32-i64:64-i128:128-f128:64-n32-S64",
    "sparcv9": "E-m:e-i64:64-i128:128-n32:64-S128",
    "spirv": f"e-i64:64-{_GPU_VECTORS}-n8:16:32:64-G10",
    "spirv32": f"e-p:32:32-i64:64-{_GPU_VECTORS}-n8:16:32:64-G1",
    "ve": "e-m:e-i64:64-n32:64-S128-" + "-".join(f"v{64 << step}:64:64" for step in range(9)),
    "xcore": "e-m:e-p:32:32-i1:8:32-i8:8:32-i16:16:32-i64:32-f64:32-a:0:32-n32",
    "xtensa": "e-m:e-p:32:32-i8:8:32-i16:16:32-i64:64-n32",
}


def _mangling(triple: Triple) -> str:
    if triple.object_format == "coff" and (triple.is_windows or triple.system.startswith("uefi")):
        return "m:x" if triple.architecture == "x86" else "m:w"
    return {"goff": "m:l", "macho": "m:o", "xcoff": "m:a"}.get(triple.object_format, "m:e")


def _x86(t: Triple) -> str:
    start = f"e-{_mangling(t)}"
    if t.architecture == "x86_64":
        pointer = "-p:32:32" * t.environment.startswith(("gnux32", "muslx32"))
        return f"{start}{pointer}-{_MIXED_POINTERS}-i64:64-i128:128-f80:128-n8:16:32:64-S128"
    start += f"-p:32:32-{_MIXED_POINTERS}"
    if t.system.startswith("elfiamcu"):
        return f"{start}-i64:32-f64:32-f128:32-n8:16:32-a:0:32-S32"
    if t.is_windows:
        extended = 32 if t.environment.startswith(("gnu", "cygnus", "itanium", "musl", "android", "eabi")) else 128
        return f"{start}-i64:64-i128:128-f80:{extended}-n8:16:32-a:0:32-S32"
    return f"{start}-i128:128-f64:32:64-f80:{128 if t.system.startswith(DARWIN) else 32}-n8:16:32-S128"


def _aarch64(t: Triple) -> str:
    wide = "i64:64-i128:128-n32:64-S128-Fn32"
    if t.object_format == "macho":
        return f"e-m:o{'-p:32:32' * (t.architecture == 'aarch64_32')}-{_MIXED_POINTERS}-{wide}"
    if t.object_format == "coff":
        return f"e-m:w-{_MIXED_POINTERS}-p:64:64-i32:32-{wide}"
    order, pointer = "eE"[t.architecture == "aarch64_be"], "-p:32:32" * t.environment.startswith("gnu_ilp32")
    return f"{order}-m:e{pointer}-{_MIXED_POINTERS}-i8:8:32-i16:16:32-{wide}"


def _arm(t: Triple) -> str:
    start = f"{'eE'[t.architecture == 'armeb']}-{_mangling(t)}-p:32:32-Fi8"
    if t.object_format == "macho":
        is_microcontroller = re.search(r"v(6s?m|7e?m|8m|8\.1m)", t.spelling)
        is_embedded = re.match("eabi(?!hf)", t.environment) or t.system in ("", "none", "unknown")
        is_old = not (is_microcontroller or is_embedded)
        if is_old and t.spelling.endswith("v7k"):
            return f"{start}-i64:64-a:0:32-n32-S128"
    else:
        is_old = t.system.startswith("netbsd") and not re.match("(gnu|musl)?eabi|android|ohos", t.environment)
    if is_old:
        return f"{start}-f64:32:64-v64:32:64-v128:32:128-a:0:32-n32-S32"
    return f"{start}-i64:64-v128:64:128-a:0:32-n32-S64"


def _mips(t: Triple) -> str:
    order, integers = "Ee"[t.architecture.endswith("el")], "i8:8:32-i16:16:32-i64:64"
    if t.environment.startswith(("gnuabin32", "muslabin32")) or ("n32" in t.spelling and not t.vendor):
        return f"{order}-m:e-p:32:32-{integers}-i128:128-n32:64-S128"
    if "64" in t.architecture:
        return f"{order}-m:e-{integers}-i128:128-n32:64-S128"
    return f"{order}-m:m-p:32:32-{integers}-n32-S64"


def _powerpc(t: Triple) -> str:
    is_wide, is_aix = "64" in t.architecture, t.system.startswith("aix")
    is_second_abi = t.environment.startswith("musl") or re.match(r"openbsd|freebsd(?![1-9]\b|1[0-2])", t.system)
    has_descriptors = is_aix or (t.architecture == "powerpc64" and not is_second_abi)
    parts = (
        f"{'Ee'[t.architecture.endswith('le')]}-{_mangling(t)}",
        "-p:32:32" * (not is_wide or t.system.startswith("lv2")),
        f"-Fi{64 if is_wide else 32}" if has_descriptors else "-Fn32",
        "-i64:64-i128:128-n32:64" if is_wide else "-i64:64-n32",
        "-f64:32:64" * is_aix,
        "-S128-v256:256:256-v512:512:512" * (is_wide and t.system.startswith(("aix", "linux"))),
    )
    return "".join(parts)


def _systemz(t: Triple) -> str:
    short_pointers = "-p1:32:32" * t.system.startswith("zos")
    return f"E-{_mangling(t)}{short_pointers}-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16-n32:64"


def _webassembly(t: Triple) -> str:
    width, quad = t.architecture[-2:], "-f128:64" * t.system.startswith("emscripten")
    return f"e-m:e-p:{width}:{width}-p10:8:8-p20:8:8-i64:64-i128:128{quad}-n32:64-S128-ni:1:10:20"


def _spirv64(t: Triple) -> str:
    if t.vendor == "amd" and t.system.startswith("amdhsa"):
        return f"e-i64:64-{_GPU_VECTORS}-n32:64-S32-G1-P4-A0"
    return f"e-i64:64-{_GPU_VECTORS}-n8:16:32:64-G1{'-P9-A0' * (t.vendor == 'intel')}"


_FAMILIES = {
    "x86": _x86, "aarch64": _aarch64, "arm": _arm, "mips": _mips, "powerpc": _powerpc, "s390x": _systemz,
    "wasm": _webassembly, "spirv64": _spirv64,
}  # fmt: skip
_MEMBERS = r"x86(_64)?|aarch64(_be|_32)?|arm(eb)?|mips(64)?(el)?|powerpc(64)?(le)?|s390x|wasm(32|64)|spirv64"


@cache
def default_layout(text: str) -> str | None:
    """The `target datalayout` of a triple, or None if its architecture is not known."""
    triple = parse_triple(text)
    if not re.fullmatch(_MEMBERS, triple.architecture):
        return _FIXED.get(triple.architecture)
    return next(layout for start, layout in _FAMILIES.items() if triple.architecture.startswith(start))(triple)
