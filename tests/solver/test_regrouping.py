"""Trees of one operation in two groupings: on random terms at every input, and as horizontal reductions."""

from itertools import product
from random import Random

import pytest
from case import table, twins
from ieee.samples import tiny

from llfp.engines.exact import evaluate_columns
from llfp.ieee.formats import ZERO
from llfp.solver.regrouping import regrouped
from llfp.solver.splitting import on_compared_nans
from llfp.terms import bits, floats
from llfp.terms.bits import eq, ite
from llfp.terms.term import Symbol, variable, walk

WORDS = [variable(4, Symbol(name)) for name in "abc"]
NUMBERS = [floats.from_bits(tiny(2, 2), each) for each in WORDS]
ROWS = list(product(range(16), repeat=3))


def columns(*formulas):
    found = evaluate_columns(walk(formulas), len(ROWS), lambda each: [row[WORDS.index(each)] for row in ROWS])
    return [list(map(bool, found[each])) for each in formulas]


def tree(random, leaves, steps):
    pending = random.sample(leaves, len(leaves)) + random.sample(leaves, random.randint(0, 1))
    while len(pending) > 1:
        pending.insert(random.randrange(len(pending) - 1), random.choice(steps)(pending.pop(), pending.pop()))
    return pending[0]


def picks(test):
    return [lambda a, b: ite(test(a, b), a, b), lambda a, b: ite(test(a, b), b, a)]


def both_zero(a, b):
    return floats.is_zero(a) & floats.is_zero(b)


INTEGER_STEPS = [bits.add, bits.sub, bits.mul, bits.and_, bits.or_, bits.xor, *picks(bits.slt), *picks(bits.ult)]
FLOAT_STEPS = [
    *picks(floats.less),
    *picks(floats.at_most),
    *picks(lambda a, b: floats.less(a, b) | (floats.is_negative(a) & both_zero(a, b))),
    *picks(lambda a, b: floats.less(a, b) | (floats.is_negative(b) & both_zero(a, b))),
    *picks(lambda a, b: floats.less(a, b) | (floats.is_negative(a) & bits.has_class(b, ZERO))),
    lambda a, b: floats.flip_zero(bits.top_bit(WORDS[0]), ite(floats.less(a, b), a, b)),
]


@pytest.mark.parametrize(("leaves", "steps"), [(WORDS, INTEGER_STEPS), (NUMBERS, FLOAT_STEPS)], ids=["int", "float"])
def test_regrouping_keeps_the_models(leaves, steps):
    random, changed = Random(1), 0
    for _ in range(250):
        used = random.choices(steps, k=random.randint(1, 2))
        formula = eq(tree(random, leaves, used), tree(random, leaves, used)) ^ bits.top_bit(WORDS[1])
        if (simpler := regrouped(formula, walk([formula]))) is not formula:
            changed += 1
            before, after = columns(formula, simpler)
            assert before == after, formula
    assert changed > 40


def test_the_cases_with_and_without_nans_cover_their_formula():
    random, used = Random(2), 0
    for _ in range(20):
        formula = eq(*(tree(random, NUMBERS, FLOAT_STEPS) for _ in "ab"))
        if cases := on_compared_nans(formula):
            used += 1
            whole, *parts = columns(formula, *cases)
            assert whole == list(map(any, zip(*parts, strict=True)))
    assert used > 5


def horizontal(type_, step, count, right, wrong):
    """Lanes that are combined two by two, from both ends, against a reduction."""
    vector = f"<{count} x {type_}>"
    lines = [f"%e{lane} = extractelement {vector} %v, i32 {lane}" for lane in range(count)]
    pending = [f"%e{lane}" for lane in range(count)]
    while len(pending) > 1:
        result = f"%t{len(pending)}" if len(pending) > 2 else "%r"
        lines.append(step.format(r=result, a=pending.pop(0), b=pending.pop()))
        pending.insert(len(pending) // 2, result)
    correct, incorrect = (f"%r = call {each}({vector} %v)" for each in (right, wrong))
    return twins(f"{right} {count}", f"{type_} ({vector} %v)", "; ".join(lines), correct=correct, incorrect=incorrect)


test_selected_factors = table(
    twins(
        "swapped",
        "i1 (i1 %c, i32 %a, i32 %b)",
        "%x = select i1 %c, i32 %a, i32 %b; %y = select i1 %c, i32 %b, i32 %a; "
        "%p = call {i32, i1} @llvm.smul.with.overflow(i32 %x, i32 %y); %r = extractvalue {i32, i1} %p, 1",
        correct="%p = call {i32, i1} @llvm.smul.with.overflow(i32 %a, i32 %b); %r = extractvalue {i32, i1} %p, 1",
        incorrect="%p = call {i32, i1} @llvm.smul.with.overflow(i32 %a, i32 %a); %r = extractvalue {i32, i1} %p, 1",
    )
)

INTEGER, FLOAT = "i32 @llvm.vector.reduce", "float @llvm.vector.reduce"
test_horizontal_reductions = table(
    horizontal("i32", "{r} = xor i32 {a}, {b}", 32, f"{INTEGER}.xor", f"{INTEGER}.or"),
    horizontal("i32", "{r} = call i32 @llvm.smax(i32 {a}, i32 {b})", 32, f"{INTEGER}.smax", f"{INTEGER}.umax"),
    horizontal(
        "i32", "{r}c = icmp ule i32 {a}, {b}; {r} = select i1 {r}c, i32 {a}, i32 {b}", 16,
        f"{INTEGER}.umin", f"{INTEGER}.umax",
    ),
    horizontal(
        "float", "{r} = call nnan float @llvm.maxnum(float {a}, float {b})", 16,
        f"nnan {FLOAT}.fmax", f"nnan nsz {FLOAT}.fmax",
    ),
    horizontal(
        "float", "{r}c = fcmp fast olt float {a}, {b}; {r} = select fast i1 {r}c, float {a}, float {b}", 8,
        f"fast {FLOAT}.fmin", f"fast {FLOAT}.fmax",
    ),
    horizontal(
        "float", "{r} = call float @llvm.maximum(float {a}, float {b})", 6,
        f"{FLOAT}.fmaximum", f"{FLOAT}.fmax",
    ),
)  # fmt: skip
