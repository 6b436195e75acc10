"""What each processor does where IEEE 754 leaves it a choice, and the constants of its `<fenv.h>`."""

import re
from typing import NamedTuple

EXCEPTION_NAMES = ("invalid", "divide-by-zero", "overflow", "underflow", "inexact")
INVALID, DIVIDE_BY_ZERO, OVERFLOW, UNDERFLOW, INEXACT = range(5)


class Target(NamedTuple):
    name: str
    triples: str
    """A pattern for the start of its triples."""
    exception_bits: tuple[int, ...]
    """`FE_INVALID` and so on, in the order of `EXCEPTION_NAMES`. Empty if it has no flags."""
    mode_codes: tuple[int, ...]
    """`FE_TOWARDZERO`, `FE_TONEAREST`, `FE_UPWARD`, `FE_DOWNWARD`."""
    tiny_before_rounding: bool = False
    propagation: str = "signalling first"
    """Which NaN operand comes out: "first", "signalling first", "signalling last", "none" or "any"."""
    fresh_nan_negative: bool = False
    fresh_nan_all_ones: bool = False
    quiet_bit_inverted: bool = False
    fma_addend_first: bool = False
    fma_invalid_with_quiet_addend: bool = True
    """Whether `fma(0, inf, qNaN)` raises invalid."""
    fma_invalid_drops_addend: bool = False
    """Whether it then gives the fresh NaN."""
    flush_is_inexact: bool = True
    never_flushes: tuple[str, ...] = ()
    """The formats that its flush-to-zero switch does not reach."""


_MIPS = Target("mips", r"mips((isa)?(32|64)r6|-?2008)", (64, 32, 16, 8, 4), (1, 0, 2, 3), fma_addend_first=True)

TARGETS = {
    target.name: target
    for target in (
        Target(
            "x86",
            r"x86|i[3-6]86|amd64|x64",
            (1, 4, 8, 16, 32),
            (0xC00, 0, 0x800, 0x400),
            propagation="first",
            fresh_nan_negative=True,
            fma_invalid_with_quiet_addend=False,
            never_flushes=("half", "x86_fp80", "fp128"),
        ),
        Target(
            "arm",
            r"aarch64|arm|thumb",
            (1, 2, 4, 8, 16),
            (0xC00000, 0, 0x400000, 0x800000),
            tiny_before_rounding=True,
            fma_addend_first=True,
            fma_invalid_drops_addend=True,
            flush_is_inexact=False,
            never_flushes=("fp128",),
        ),
        Target("riscv", r"risc-?v", (16, 8, 4, 2, 1), (1, 0, 3, 2), propagation="none"),
        _MIPS,
        _MIPS._replace(name="mips-legacy", triples=r"mips", fresh_nan_all_ones=True, quiet_bit_inverted=True),
        Target(
            "sparc",
            r"sparc",
            (512, 64, 256, 128, 32),
            (1 << 30, 0, 2 << 30, 3 << 30),
            tiny_before_rounding=True,
            propagation="signalling last",
            fresh_nan_all_ones=True,
        ),
        Target(
            "systemz",
            r"s390|systemz",
            (128, 64, 32, 16, 8),
            (1, 0, 2, 3),
            tiny_before_rounding=True,
            fma_invalid_drops_addend=True,
        ),
        Target("wasm", r"wasm", (), (), propagation="any"),
    )
}


def target_of(triple: str) -> Target | None:
    """The target that a triple, or just its first part, names. No triple means x86-64."""
    if triple in TARGETS:
        return TARGETS[triple]
    return next((each for each in TARGETS.values() if re.match(each.triples, triple or "x86_64")), None)
