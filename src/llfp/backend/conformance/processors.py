"""What llc's arguments and a function's attributes ask of the processor, and the command that gives it to them."""

import re
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from llfp.backend.conformance.platforms import Platform, Tools
from llfp.backend.conformance.tools import BuildError, compile_text
from llfp.ieee.formats import BFLOAT, DOUBLE, FLOAT, HALF, Format

_NOT_FOR_THE_HARNESS = re.compile(
    r"--?(O=?\d|(global|fast)-isel.*|verify-.*|fp-contract.*|enable-[\w-]+-fp-math.*|denormal-.*|disable-strictnode.*)"
)
_PROBE = "".join(
    f"define i{f.width} @{f}_argument({f} %x) {{\n  %r = bitcast {f} %x to i{f.width}\n  ret i{f.width} %r\n}}\n"
    for f in (FLOAT, DOUBLE)
)
_EMPTY = "define void @empty() {\n  ret void\n}\n"
_WITHOUT_REGISTERS = re.compile(r'"use-soft-float"="true"|[=,+"]soft-float|[=,"]-(sse2?|x87|fp-armv8)(?![-\w.])')
_SAME_ENCODINGS = re.compile(r"(?<![a-z-])(z[fdh]inx|zcm[pt]|zce)")
"""RISC-V extensions whose instructions mean something else on a processor with F and D."""
_LEAST_BITS = re.compile(r"zvl(\d+)b|vector-bits-min=(\d+)")
_MOST_BITS = re.compile(r"vector-bits-max=([1-9]\d*)")
_VSCALE = re.compile(r"vscale_range\((\d+)(?:, *(\d+))?\)")
_VECTOR_LENGTHS = {"aarch64": (128, 2048), "riscv64": (64, 1024)}
"""The bits for a `vscale` of one, and the most that QEMU has."""
_QUIETLY_OTHER = {"lzcnt": "abm", "tzcnt": "bmi1"}
"""An x86 processor without the feature runs these as other instructions."""


class Processor(NamedTuple):
    """As llc's arguments describe it."""

    tools: Tools
    soft: tuple[Format, ...]
    """The formats that RISC-V's ABI passes in integer registers."""
    description: str
    """The arguments, and the extensions that llc makes of them."""

    def has_foreign_abi(self, attributes: str) -> bool:
        """Whether a function with these attributes passes floats where neither the libraries nor a bridge looks."""
        return bool(_WITHOUT_REGISTERS.search(f"{self.description} {attributes}"))

    def vscale(self, attributes: str) -> int | None:
        """Of the shortest vector registers that such a function may assume, if the target's vary."""
        if self.tools.platform.name not in _VECTOR_LENGTHS:
            return None
        unit, limit = _VECTOR_LENGTHS[self.tools.platform.name]
        return _vector_bits(f"{self.description} {attributes}", unit, limit) // unit

    def emulator(self, attributes: str) -> tuple[str, ...]:
        """What stands before a program in the command that runs it under QEMU, for a function with these attributes."""
        target, wanted = self.tools.platform, f"{self.description} {attributes}"
        if target.name == "riscv64" and (clash := _SAME_ENCODINGS.search(wanted)):
            raise BuildError(f"{clash[1]} cannot share a processor with the target's libraries")
        cpu = target.emulated_cpu
        if vscale := self.vscale(attributes):
            bits = vscale * _VECTOR_LENGTHS[target.name][0]
            cpu += f",vlen={bits}" if target.name == "riscv64" else f",sve-default-vector-length={bits // 8}"
        if target.is_native:
            return self.tools.qemu, "-cpu", cpu
        # The search path keeps the host's cache of libraries out of it.
        root = f"/usr/{target.architecture}-linux-gnu"
        return self.tools.qemu, "-cpu", cpu, "-L", root, "-E", f"LD_LIBRARY_PATH={root}/lib"

    def suits_host(self, attributes: str, assembly: str) -> bool:
        """Whether the host either runs the code as meant, or stops at an illegal instruction."""
        target = self.tools.platform
        if target.name in _VECTOR_LENGTHS and re.search(r"sve|vscale_range|zvl|\+v\b", self.description + attributes):
            return False
        return target.is_native and all(flag in _host_flags() for op, flag in _QUIETLY_OTHER.items() if op in assembly)


def _widened_first(product: re.Match[str]) -> str:
    """QEMU 7.2 takes the first factor for one that is wide already. A spare register pair waits below the stack."""
    formats, form, first, second = product.groups()
    spare = 8 if first in ("%f12", "%f14") else 12
    save, restore = (f"{each} %f{spare}, -8(%r15); {each} %f{spare + 2}, -16(%r15)" for each in ("stdy", "ldy"))
    widen = f"l{formats}b{form} %f{spare}, {second}; l{formats}br {first}, {first}"
    return f"\t{save}; {widen}; m{formats[0]}br {first}, %f{spare}; {restore}"


_RESPELLINGS: dict[str, list[tuple[str, str | Callable[[re.Match[str]], str]]]] = {
    # QEMU 7 crashes on a truncating vector conversion, which is the plain one in that rounding mode.
    "riscv64": [
        (
            r"\t(vf[wn]?cvt)\.rtz(\.\S+\t[^#\n]*).*",
            r"\taddi sp, sp, -16; sd t0, 0(sp); fsrmi t0, 1; \1\2; fsrm t0; ld t0, 0(sp); addi sp, sp, 16",
        )
    ],
    "s390x": [
        # Its LOAD AND TEST raises nothing for a signalling NaN. A comparison does, provided that its result is used.
        (r"\tlt([edx])br\t(%f\d+), (%f\d+)", r"\tc\1br\t\3, \3; lt\1br \2, \3"),
        (r"\t[ck][edx]br?\t[^#;\n]*", r"\g<0>; jo .+6; nopr %r7"),
        (r"\tm(de|xd)b(r?)\t(%f\d+), ([^#\n]*).*", _widened_first),
    ],
}


def for_emulator(assembly: str, target: Platform) -> str:
    """With the instructions that QEMU gets wrong spelled in a way that means the same on the hardware."""
    for pattern, replacement in () if target.is_native else _RESPELLINGS.get(target.name, ()):
        assembly = re.sub(pattern, replacement, assembly)
    return assembly


def harness_arguments(tools: Tools) -> tuple[str, ...]:
    """All that may bear on the ABI, with the instruction selector that knows every type."""
    kept = (each for each in tools.llc_arguments if not _NOT_FOR_THE_HARNESS.fullmatch(each))
    return *kept, "-O0", "-fast-isel=false", "-global-isel=false"


def processor_of(tools: Tools) -> Processor:
    """Raises `BuildError` for an llc, or arguments for it, with which every function would fail."""
    without_level = tuple(each for each in tools.llc_arguments if not re.fullmatch(r"-O\d", each))
    return _probed(tools._replace(llc_arguments=without_level))._replace(tools=tools)


@lru_cache(maxsize=256)
def _probed(tools: Tools) -> Processor:
    asks = tools.platform.name == "riscv64"
    with tempfile.TemporaryDirectory() as folder:
        assembly = compile_text(tools.llc, tools.llc_arguments, _PROBE if asks else _EMPTY, Path(folder, "probe"))
    single, _, double = assembly.partition("double_argument:")
    soft = [HALF, BFLOAT, FLOAT] * (asks and "fa0" not in single) + [DOUBLE] * (asks and "fa0" not in double)
    extensions = re.findall(r'\.attribute\s+5, "(.*)"', assembly)
    return Processor(tools, tuple(soft), " ".join([*tools.llc_arguments, *extensions]))


def _vector_bits(wanted: str, unit: int, limit: int) -> int:
    """The shortest vector registers that the code may assume."""
    least = [128, *(int(a or b) for a, b in _LEAST_BITS.findall(wanted))]
    most = [limit, *map(int, _MOST_BITS.findall(wanted))]
    for low, high in _VSCALE.findall(wanted):
        least.append(unit * int(low))
        most.append(unit * int(high or low) or limit)
    if (bits := 1 << (max(least) - 1).bit_length()) > min(most):
        raise BuildError(f"QEMU has no vector registers of the length that the code assumes (128 to {limit} bits)")
    return bits


@cache
def _host_flags() -> frozenset[str]:
    with suppress(OSError), open("/proc/cpuinfo", encoding="ascii", errors="replace") as file:
        return frozenset(next((line for line in file if line.startswith("flags")), "").split())
    return frozenset()
