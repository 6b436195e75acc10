"""The x86 intrinsics against what InstCombine makes of them, and those on halves against those on floats."""

import re
from random import Random

import pytest
from semantics.targets.x86_calls import SIGNATURES, Call, shape, some_call, some_lane, some_operands
from support import needs_llvm

import llfp
from llfp.check.decide import decide
from llfp.ieee import arithmetic
from llfp.ieee.formats import BFLOAT, FLOAT, HALF
from llfp.ieee.rounding import NEAREST
from llfp.interpreter import Batch
from llfp.ir.toolchain import run_opt


def literal(random, type_):
    count, element, width = shape(type_)
    lanes = [some_lane(random, element, width) for _ in range(count)]
    if type_[0] != "<":
        return f"bitcast (i{width} {lanes[0]} to {type_})"
    return f"bitcast (<{count} x i{width}> <{', '.join(f'i{width} {each}' for each in lanes)}> to {type_})"


def foldable(random, call):
    """Some operands are constants, or have a constant lane, and only one lane of the result may be wanted."""
    lines, text = [], call.text
    for n, type_ in enumerate(call.types):
        count, element, _ = shape(type_)
        if random.random() < (0.7 if n and n == len(call.types) - 1 else 0.2):
            text = text.replace(f"%a{n}", literal(random, type_))
        elif count > 1 and random.random() < 0.5:
            lines.append(
                f"%b{n} = insertelement {type_} %a{n}, {element} {literal(random, element)}, i32 {count - 1}\n"
            )
            text = text.replace(f"%a{n}", f"%b{n}")
    count, element, _ = shape(call.result)
    whole = call.on_values().replace(call.text, "".join(lines) + text)
    if count == 1 or random.random() < 0.4:
        return whole
    end = f"%e = extractelement {call.result} %r, i32 {random.choice((0, 1))}\nret {element} %e"
    return whole.replace(f"ret {call.result} %r", end).replace(f"define {call.result}", f"define {element}")


@needs_llvm
def test_what_instcombine_does_is_right():
    random, functions = Random(0), {}
    for name, signature in SIGNATURES.items():
        if "ptr" not in signature and not re.search("512|256|v(16|32|64)", name):
            functions[f"f{len(functions)}"] = foldable(random, some_call(random, name, False))
    text = 'target triple = "x86_64"\n' + "".join(each.replace("@f(", f"@{name}(") for name, each in functions.items())
    before, after = (llfp.parse(each) for each in (text, run_opt(text, ["-passes=instcombine<no-verify-fixpoint>"])))
    options = llfp.Options(undef_inputs=False)
    results = {name: decide(before.functions[name], after.functions[name], options) for name in functions}
    assert not [(functions[name], each.reason) for name, each in results.items() if each.verdict != "correct"]
    kept = [any("x86" in (e.callee_name or "") for e in after.functions[name].instructions()) for name in functions]
    assert kept.count(False) > 30


def converted(bits, old, new):
    """A NaN keeps its sign and its fraction."""
    if not old.is_nan(bits):
        return arithmetic.convert(old, new, NEAREST, bits)
    fraction = bits % old.least_normal << new.fraction_bits >> old.fraction_bits
    return new.sign_bit * (bits >= old.sign_bit) | new.infinity | fraction


SCALAR_HALVES = [
    name for name in SIGNATURES if re.search(r"fp16.*(\.sh|sh2u?si)", name) and not re.search("rcp|rsq", name)
]


@pytest.mark.parametrize("name", SCALAR_HALVES)
def test_halves_agree_with_floats(name):
    """Few processors have AVX512-FP16. To nearest, each scalar form is the float one and a harmless second rounding."""
    random = Random(name)
    twin = name.replace("fp16", "").replace(".sh", ".ss").replace("sh2", "ss2")
    twin = re.sub(r"vcvtt(\w+?)(32)?$", r"cvtt\1", twin)
    for _ in range(4):
        call = some_call(random, name, False)
        operands = [*call.operands[:-1], "i32 4"] if "fpclass" not in name else call.operands
        if re.search("reduce|fpclass", name):  # to nearest, and no half is a subnormal float
            operands = [f"i32 {int(e[4:]) & 0xDC}" if e.startswith("i32 ") else e for e in operands]
        call = call._replace(operands=operands)
        result, *operands = (each.replace("8 x half", "4 x float") for each in (call.result, *operands))
        wide = Call(twin, result, operands)
        rows = [some_operands(random, call) for _ in range(100)]
        wide_rows = [
            [[converted(x, HALF, FLOAT) for x in each[:4]] if len(each) > 1 else each for each in row] for row in rows
        ]
        ours, theirs = (
            Batch(each.on_values(), target="x86-64").evaluate([[x for lanes in row for x in lanes] for row in given])
            for each, given in ((call, rows), (wide, wide_rows))
        )
        expected = [tuple(converted(x, FLOAT, HALF) if "half" in call.result else x for x in e.bits) for e in theirs]
        assert [each.bits[:4] for each in ours] == expected, call


def test_bfloat_conversion_follows_intels_steps():
    def by_bits(x):
        if x & FLOAT.infinity == 0:
            return x >> 31 << 15
        return x >> 16 | BFLOAT.quiet_bit if FLOAT.is_nan(x) else x + 0x7FFF + (x >> 16 & 1) >> 16

    random = Random(0)
    call = some_call(random, "llvm.x86.avx512bf16.cvtne2ps2bf16.128", False)
    rows = [[some_lane(random, "float", 32) ^ random.choice((0, 0x8000)) for _ in range(8)] for _ in range(200)]
    found = [each.bits for each in Batch(call.on_values()).evaluate(rows)]
    assert found == [tuple(map(by_bits, row[4:] + row[:4])) for row in rows]
