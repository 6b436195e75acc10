import random
import re
import struct

import gmpy2
import pytest
from support import needs_llvm

from llfp.ieee.formats import DOUBLE, FORMATS
from llfp.ir import parse
from llfp.ir.literals import read_float, read_integer, write_float, write_integer
from llfp.ir.toolchain import run_opt


@pytest.mark.parametrize(
    ("type_", "text", "bits"),
    [
        ("float", "1.e3", 0x447A0000),
        ("float", "-0.0", 0x80000000),
        ("float", "1.3", 0x3FA66666),
        ("float", "0x7FF4000000000000", 0x7FA00000),
        ("half", "0xFFF0040000000000", 0xFC01),
        ("bfloat", "0x3FF0000000000000", 0x3F80),
        ("double", "0x1", 1),
        ("double", "1.0e999", 0x7FF << 52),
        ("double", "-1.0e-99999999999999", 1 << 63),
        ("fp128", "0xL00000000000000013FFF000000000000", 0x3FFF << 112 | 1),
        ("x86_fp80", "0xK3FFF0000000000000001", 0x3FFF << 64 | 1),
        ("x86_fp80", "1.0", 0x3FFF8 << 60),
        ("x86_fp80", "-inf", 0xFFFF8 << 60),
        ("ppc_fp128", "0xM3FF00000000000000000000000000001", 1 << 64 | 0x3FF << 52),
        ("ppc_fp128", "0.1", 0xBC5999999999999A_3FB999999999999A),
        ("float", "+qnan", 0x7FC00000),
        ("float", "-nan(0x1)", 0xFFC00001),
        ("half", "+snan(0x1)", 0x7C01),
        ("float", "-0x1.8p1", 0xC0400000),
        ("half", "0x1p-24", 1),
        ("half", "f0x3c00", 0x3C00),
        ("fp128", "f0x3fff0000000000000000000000000001", 0x3FFF << 112 | 1),
        ("i1", "true", 1),
        ("i8", "-1", 255),
        ("i8", "257", 1),
        ("i16", "u0x80", 0x80),
        ("i16", "s0x80", 0xFF80),
    ],
)
def test_bits(type_, text, bits):
    assert parse(f"@g = constant {type_} {text}").globals["g"].initializer.bits == bits


@pytest.mark.parametrize(
    ("type_", "text"),
    [
        ("float", "1"),
        ("float", "1e3"),
        ("float", "inf"),
        ("float", "0x3F800000"),
        ("float", "0x7FF0000000000001"),
        ("float", "0xH3C00"),
        ("float", "1.0e39"),
        ("half", "1.0e-9"),
        ("double", "0x10000000000000000"),
        ("fp128", "0x3FF0000000000000"),
        ("float", "f0x3c00"),
        ("float", "+snan(0x0)"),
        ("half", "+nan(0x200)"),
    ],
)
def test_refused(type_, text):
    with pytest.raises(ValueError):
        read_float(text, FORMATS[type_])


def random_decimal(rng, exponent):
    return f"{rng.choice('+-')}{rng.randrange(1, 10)}.{rng.getrandbits(70)}e{rng.randint(-exponent, exponent)}"


def test_doubles_agree_with_the_host():
    rng = random.Random(0)
    for text in (random_decimal(rng, 330) for _ in range(2000)):
        assert read_float(text, DOUBLE) == int.from_bytes(struct.pack(">d", float(text)))


@pytest.mark.parametrize(("name", "exponent"), [("half", 3), ("float", 36), ("x86_fp80", 4900), ("fp128", 4900)])
def test_decimals_agree_with_mpfr(name, exponent):
    rng, to = random.Random(1), FORMATS[name]
    for text in (random_decimal(rng, exponent) for _ in range(200)):
        negative, significand, power = to.unpack(to.from_stored(read_float(text, to)))
        value = (-significand if negative else significand) * gmpy2.mpq(2) ** power
        assert value == gmpy2.mpq(gmpy2.mpfr(text, to.precision))


@needs_llvm
@pytest.mark.parametrize("name", FORMATS)
def test_llvm_sees_the_same_bits(name):
    rng, each = random.Random(2), FORMATS[name]
    width = each.stored_width
    values = [rng.getrandbits(width) for _ in range(50)]
    values += [rng.getrandbits(width) | each.to_stored(each.infinity) for _ in range(50)]
    values += [rng.getrandbits(12) << each.width - 12 for _ in range(50)]
    if name == "x86_fp80":
        values = [each.to_stored(each.from_stored(bits)) for bits in values]  # LLVM makes these canonical
    text = "".join(f"@g{n} = constant {name} bitcast (i{width} {bits} to {name})\n" for n, bits in enumerate(values))
    if name != "ppc_fp128":  # whose bitcast LLVM does not fold without a target
        assert [each.initializer.bits for each in parse(run_opt(text, [])).globals.values()] == values
    ours = "".join(f"@g{n} = constant {name} {write_float(bits, each)}\n" for n, bits in enumerate(values))
    theirs = re.findall(r"constant \w+ (\S+)", run_opt(ours, []))
    assert [read_float(text, each) for text in theirs] == values


@pytest.mark.parametrize("width", [1, 7, 64, 1799, 1801, 1 << 16])
def test_integers_of_any_width_are_read_back(width):
    for bits in (0, 1, (1 << width) - 1, 1 << width - 1, random.Random(3).getrandbits(width)):
        assert read_integer(write_integer(bits, width), width) == bits
    assert read_integer("1" + "0" * 5000, width) == 10**5000 % (1 << width)
