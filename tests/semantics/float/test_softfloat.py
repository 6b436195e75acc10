"""Values and flags against Berkeley SoftFloat, in every mode and under both rules for tininess."""

from functools import partial
from random import Random

import pytest
from semantics.strict import operand_rows, strict_function

import llfp
from llfp.ieee.formats import FORMATS
from llfp.ieee.rounding import MODE_NAMES
from llfp.ieee.targets import EXCEPTION_NAMES
from llfp.interpreter import Batch

sf = pytest.importorskip("softfloatpy")

ROWS = 250
MODE = sf.RoundingMode
MODES = dict(zip(MODE_NAMES, (MODE.MIN_MAG, MODE.NEAR_EVEN, MODE.MAX, MODE.MIN, MODE.NEAR_MAX_MAG), strict=True))
TININESS = {"x86": sf.TininessMode.AFTER_ROUNDING, "arm": sf.TininessMode.BEFORE_ROUNDING}
TYPES = {
    "f16": ("half", sf.Float16, 2), "bf16": ("bfloat", sf.BFloat16, 2), "f32": ("float", sf.Float32, 4),
    "f64": ("double", sf.Float64, 8), "f128": ("fp128", sf.Float128, 16),
    "i32": ("i32", sf.Int32, 4), "i64": ("i64", sf.Int64, 8),
    "ui32": ("i32", sf.UInt32, 4), "ui64": ("i64", sf.UInt64, 8),
}  # fmt: skip
FIXED = {
    "floor": MODE.MIN,
    "ceil": MODE.MAX,
    "trunc": MODE.MIN_MAG,
    "round": MODE.NEAR_MAX_MAG,
    "roundeven": MODE.NEAR_EVEN,
}
COMPARISONS = {
    "eq": "fcmp.oeq", "lt_quiet": "fcmp.olt", "le_quiet": "fcmp.ole",
    "eq_signaling": "fcmps.oeq", "lt": "fcmps.olt", "le": "fcmps.ole",
}  # fmt: skip


def operations():
    """Each as our name, SoftFloat's name for the result's type and the operands', and its function."""
    for f in ("f16", "f32", "f64", "f128"):
        for name, theirs, count in [
            *((f"f{name}", name, 2) for name in ("add", "sub", "mul", "div")),
            ("fma", "mul_add", 3), ("sqrt", "sqrt", 1), ("remainder", "rem", 2),
        ]:  # fmt: skip
            yield name, f, (f,) * count, getattr(sf, f"{f}_{theirs}")
        to_integral = getattr(sf, f"{f}_round_to_int")
        for name in ("rint", "nearbyint", *FIXED):
            yield name, f, (f,), partial(to_integral, rounding_mode=FIXED.get(name), exact=name == "rint")
        for theirs, name in COMPARISONS.items():
            yield name, "i1", (f, f), getattr(sf, f"{f}_{theirs}")
    for a in TYPES:
        for b in (each for each in TYPES if hasattr(sf, f"{a}_to_{each}")):
            convert = getattr(sf, f"{a}_to_{b}")
            if "i" in a:
                yield "uitofp" if "u" in a else "sitofp", b, (a,), convert
            elif "i" not in b:
                yield "fpext" if TYPES[a][2] < TYPES[b][2] else "fptrunc", b, (a,), convert
            elif "u" in b:
                yield "fptoui", b, (a,), partial(convert, rounding_mode=MODE.MIN_MAG)
            else:
                for name, mode in {"fptosi": MODE.MIN_MAG, "lrint": None, "lround": MODE.NEAR_MAX_MAG}.items():
                    yield name, b, (a,), partial(convert, rounding_mode=mode)


def text_of(name, result, types):
    if name != "remainder":
        return strict_function(name, result, types)
    callee = "remainder" + {"half": "f16", "float": "f", "double": "", "fp128": "f128"}[result]
    return f"""declare {result} @{callee}({result}, {result}) memory(inaccessiblemem: readwrite)
        define {result} @f({result} %x, {result} %y) strictfp {{
          %r = call {result} @{callee}({result} %x, {result} %y) strictfp
          ret {result} %r
        }}"""


def by_softfloat(compute, operands, row, mode):
    sf.set_rounding_mode(MODES[mode])
    sf.set_exception_flags(0)
    value = compute(
        *(TYPES[t][1].from_bytes(bits.to_bytes(TYPES[t][2])) for t, bits in zip(operands, row, strict=True))
    )
    flags = {name for place, name in enumerate(EXCEPTION_NAMES) if sf.get_exception_flags() & 16 >> place}
    return int(value) if isinstance(value, bool) else int.from_bytes(value.to_bytes()), flags


def is_zero_times_infinity(f, row):
    return sorted(each & ~f.sign_bit for each in row[:2]) == [0, f.infinity]


CASES = list(operations())


@pytest.mark.parametrize(
    ("name", "result", "operands", "compute"), CASES, ids=[f"{c[0]}-{c[2][0]}-{c[1]}" for c in CASES]
)
def test_values_and_flags(name, result, operands, compute):
    result, types = TYPES.get(result, ["i1"])[0], [TYPES[each][0] for each in operands]
    f, random = FORMATS.get(result), Random(f"{name} {result} {operands}")
    may_underflow = name in ("fmul", "fdiv", "fma", "fptrunc")
    for target in TININESS if may_underflow else ["arm"]:
        sf.set_tininess_mode(TININESS[target])
        batch = Batch(text_of(name, result, types), target=target)
        rows = operand_rows(random, name, result, types, ROWS * (1 + 2 * may_underflow))
        for mode in MODES if "round." in batch.function.text or name == "remainder" else ["upward"]:
            outcomes = batch.evaluate(rows, mode)
            for row, ours in zip(rows, outcomes, strict=True):
                bits, flags = by_softfloat(compute, operands, row, mode)
                case = (target, mode, [hex(each) for each in row])
                if name == "fma" and target == "x86" and is_zero_times_infinity(f, row):
                    continue  # SoftFloat raises invalid even with a quiet NaN addend
                assert ours.must_raise == ours.may_raise == flags, case
                assert ours.poison == (name in ("fptosi", "fptoui") and "invalid" in flags,), case
                if f and f.is_nan(bits):
                    assert f.is_nan(ours.bits[0]), case
                elif f or result == "i1" or "invalid" not in flags:
                    assert ours.bits == (bits,), case
            # A run folds constants where a batch evaluates normalised terms.
            for row, ours in random.sample(list(zip(rows, outcomes, strict=True)), 3):
                run = llfp.run(batch.function, *map(hex, row), rounding=mode, target=target)
                assert set(run.must_raise) == set(run.may_raise) == ours.must_raise
                assert "invalid" in ours.must_raise or run.result.lanes[0].bits == set(ours.bits)
