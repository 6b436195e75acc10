"""What LLVM's folder leaves alone: the flags of integer operations, and a few intrinsics and encodings."""

import math
import struct
from itertools import product
from random import Random

import pytest
from ieee.samples import boundary_floats, some_float
from semantics.strict import checked, define

import llfp
from llfp.ieee.decimals import to_decimal
from llfp.ieee.formats import DOUBLE, IEEE_FORMATS
from llfp.interpreter import Batch
from llfp.interpreter.arguments import float_bits


def signed(x):
    return x - 16 * (x > 7)


def fits(value, is_signed):
    return value in (range(-8, 8) if is_signed else range(16))


HOLDS = {
    "add nsw": lambda x, y: fits(signed(x) + signed(y), True),
    "add nuw": lambda x, y: fits(x + y, False),
    "sub nsw": lambda x, y: fits(signed(x) - signed(y), True),
    "sub nuw": lambda x, y: fits(x - y, False),
    "mul nsw": lambda x, y: fits(signed(x) * signed(y), True),
    "mul nuw": lambda x, y: fits(x * y, False),
    "shl nsw": lambda x, y: y < 4 and fits(signed(x) << y, True),
    "shl nuw": lambda x, y: y < 4 and fits(x << y, False),
    "lshr exact": lambda x, y: y < 4 and x % 2**y == 0,
    "ashr exact": lambda x, y: y < 4 and x % 2**y == 0,
    "udiv exact": lambda x, y: y and x % y == 0,
    "sdiv exact": lambda x, y: y and (x, y) != (8, 15) and signed(x) % signed(y) == 0,
    "or disjoint": lambda x, y: not x & y,
    "icmp samesign ult": lambda x, y: (x > 7) == (y > 7),
    "trunc nuw i4 %x to i2": lambda x, y: x < 4,
    "trunc nsw i4 %x to i2": lambda x, y: -2 <= signed(x) < 2,
    "zext nneg i4 %x to i8": lambda x, y: x < 8,
    "uitofp nneg i4 %x to half": lambda x, y: x < 8,
}


@pytest.mark.parametrize("operation", HOLDS)
def test_integer_flags_on_every_input(operation):
    text = operation if "%" in operation else f"{operation} i4 %x, %y"
    result = "i1" if "icmp" in text else text.split()[-1] if " to " in text else "i4"
    rows = list(product(range(16), repeat=2))
    outcomes = Batch(define("f", f"%r = {text}", f"{result} (i4 %x, i4 %y)")).evaluate(rows)
    assert [not (each.poison[0] or each.undefined) for each in outcomes] == [
        bool(HOLDS[operation](*row)) for row in rows
    ]


def doubles():
    random = Random(1)
    every = [*boundary_floats(DOUBLE), *(some_float(random, DOUBLE) for _ in range(500))]
    return [(bits, struct.unpack(">d", bits.to_bytes(8))[0]) for bits in every if not DOUBLE.is_nan(bits)]


def test_modf_against_the_c_library():
    type_ = "{double, double}"
    batch = Batch(define("f", f"%r = call {type_} @llvm.modf.f64(double %x)", f"{type_} (double %x)"))
    expected = [struct.unpack("2Q", struct.pack("2d", *math.modf(x))) for _, x in doubles()]
    assert [each.bits for each in batch.evaluate([[bits] for bits, _ in doubles()])] == expected


def test_decimals_are_as_short_as_pythons():
    for bits, x in doubles():
        assert float(text := to_decimal(DOUBLE, bits)) == x
        assert len(text) <= len(repr(x)) + 2, text


@pytest.mark.parametrize("f", IEEE_FORMATS)
def test_what_is_shown_reads_back(f):
    random = Random(2)
    for bits in [
        *boundary_floats(f),
        f.nan | 5,
        f.sign_bit | f.infinity | 1,
        *(some_float(random, f) for _ in range(20)),
    ]:
        assert float_bits(to_decimal(f, bits), f) == f.to_stored(bits)


@pytest.mark.parametrize(
    ("encoding", "canonical"),
    [
        ("0xK00008000000000000001", {0x00018000000000000001}),  # a pseudo-denormal
        ("0xK3FFF8000000000000000", {0x3FFF8000000000000000}),
        ("0xK3FFF4000000000000000", {0xFFFFC000000000000000}),  # an unnormal
        ("0xK7FFF0000000000000000", {0xFFFFC000000000000000}),  # a pseudo-infinity
    ],
)
def test_x87_oddities_are_moved_as_they_are_and_canonicalised(encoding, canonical):
    def result(body):
        return llfp.run(define("f", body, "x86_fp80 (x86_fp80 %x)"), encoding, target="x86").result.lanes[0].bits

    assert result("%r = call x86_fp80 @llvm.canonicalize.f80(x86_fp80 %x)") == canonical
    assert result("%r = fneg x86_fp80 %x") == {int(encoding[3:], 16) ^ 1 << 79}


def test_a_conversion_to_a_double_double_may_be_poison():
    source, target, signature = (
        "%r = uitofp i8 %x to ppc_fp128",
        "%r = uitofp nneg i8 %x to ppc_fp128",
        "ppc_fp128 (i8 %x)",
    )
    assert checked(source, target, signature).verdict in ("unknown", "incorrect")
    assert checked(target, source, signature).verdict == "correct"


def test_a_sum_of_double_doubles_is_not_guessed():
    text = define("f", "%r = fadd ppc_fp128 %x, %y", "ppc_fp128 (ppc_fp128 %x, ppc_fp128 %y)")
    with pytest.raises(llfp.UnsupportedError, match="ppc_fp128"):
        llfp.run(text, 0.1, 1000.0)  # the sum is no double


def test_a_long_run_of_branches_and_its_selects_need_no_solver():
    source, target = ["%v0 = fneg float %x; br label %b0"], ["%v0 = fneg float %x"]
    for i in range(60):
        test, product = f"%c{i} = fcmp olt float %v{i}, {i}.0", f"%t{i} = fmul float %v{i}, %y"
        source += [f"b{i}:; {test}; br i1 %c{i}, label %then{i}, label %join{i}; then{i}:; {product}"]
        source += [f"br label %join{i}; join{i}:; %v{i + 1} = phi float [%t{i}, %then{i}], [%v{i}, %b{i}]"]
        source += [f"br label %b{i + 1}"]
        target += [f"{test}; {product}; %v{i + 1} = select i1 %c{i}, float %t{i}, float %v{i}"]
    result = checked(";".join([*source, "b60:; ret float %v60"]), ";".join([*target, "ret float %v60"]))
    assert (result.verdict, result.method) == ("correct", "normalisation")


@pytest.mark.parametrize("second", ["fadd nsz", "fsub nsz", "fmul nsz", "fmul", "fdiv nsz"])
def test_a_free_sign_of_zero_stays_free_through_the_next_operation(second):
    operand = "0.0" if second.startswith(("fadd", "fsub")) else "%y"
    run = llfp.run(define("f", f"%z = fmul nsz float %x, %y; %r = {second} float %z, {operand}"), 0.0, 3.0)
    assert {each.text for each in run.result.lanes[0].values} == {"0.0", "-0.0"}


def test_a_nan_under_nnan_may_be_frozen_to_any_bits():
    source = "%q = fdiv nnan float 0.0, 0.0; %r = freeze float %q"
    assert checked(source, "ret float 0xFFF4000000000000").verdict == "correct"
    assert checked("%r = fdiv float 0.0, 0.0", source).verdict == "incorrect"
