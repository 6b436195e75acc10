"""Plain operations against LLVM's constant folder, on seeded operands."""

import subprocess
from random import Random

import pytest
from ieee.samples import some_float
from semantics.strict import define, operand_rows
from support import needs, tool

import llfp
from llfp.ieee.formats import DOUBLE, FORMATS, NORM, X87
from llfp.interpreter import Batch
from llfp.ir.literals import write_float, write_integer
from llfp.ir.model import Aggregate, Keyword, Scalar
from llfp.semantics.float.arithmetic import FCMP_PREDICATES
from llfp.semantics.state.values import lane_types

pytestmark = needs("opt")
ROWS = 40


def instruction(opcode, type_, count=2, result=None):
    return f"{opcode} {type_} {', '.join(f'%{name}' for name in 'xyz'[:count])}", result or type_, (type_,) * count


def cast(opcode, type_, result):
    return f"{opcode} {type_} %x to {result}", result, (type_,)


def intrinsic(name, result, *types, last=""):
    operands = ", ".join(f"{type_} %{'xyz'[place]}" for place, type_ in enumerate(types))
    return f"call {result} @llvm.{name}({operands}{last})", result, types


def on_integers(t):
    for opcode in ["add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor"]:
        yield instruction(opcode, t)
    for predicate in ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"]:
        yield instruction(f"icmp {predicate}", t, result="i1")
    for name in ["smin", "smax", "umin", "umax", "sadd.sat", "ssub.sat", "uadd.sat", "usub.sat"]:
        yield intrinsic(name, t, t, t)
    for name in ["sadd", "uadd", "ssub", "usub", "smul", "umul"]:
        yield intrinsic(f"{name}.with.overflow", f"{{{t}, i1}}", t, t)
    yield from (intrinsic(name, "i8", t, t) for name in ("scmp", "ucmp"))
    yield from (intrinsic(name, t, t, t, t) for name in ("fshl", "fshr"))
    yield from (intrinsic(name, t, t) for name in ("ctpop", "bitreverse", *["bswap"] * (t == "i64")))
    yield from (intrinsic(name, t, t, last=f", i1 {flag}") for name in ("abs", "ctlz", "cttz") for flag in (0, 1))
    yield from (cast("trunc", t, "i3"), cast("zext", t, "i128"), cast("sext", t, "i65"))


def on_any_floats(t):
    yield from (instruction("fneg", t, 1), intrinsic("fabs", t, t), intrinsic("copysign", t, t, t))
    yield from (instruction(f"fcmp {predicate}", t, result="i1") for predicate in FCMP_PREDICATES[1::2])
    yield from (intrinsic("is.fpclass", "i1", t, last=f", i32 {mask}") for mask in (0b0101010101, 0b1100110010))
    yield cast("bitcast", t, f"i{FORMATS[t].stored_width}")


def on_floats(t):
    yield from on_any_floats(t)
    yield from (instruction(opcode, t) for opcode in ("fadd", "fsub", "fmul", "fdiv", "frem"))
    for name in ["minnum", "maxnum", "minimum", "maximum", "minimumnum", "maximumnum"]:
        yield intrinsic(name, t, t, t)
    for name in ["floor", "ceil", "trunc", "round", "roundeven", "rint", "nearbyint", "canonicalize"]:
        yield intrinsic(name, t, t)
    yield from (intrinsic(name, t, t, t, t) for name in ("fma", "fmuladd"))
    yield from (intrinsic("ldexp", t, t, "i32"), intrinsic("frexp", f"{{{t}, i32}}", t))
    for integer in ("i8", "i128"):
        yield from (cast(opcode, integer, t) for opcode in ("sitofp", "uitofp"))
        yield from (cast(opcode, t, integer) for opcode in ("fptosi", "fptoui"))
        yield from (intrinsic(name, integer, t) for name in ("fptosi.sat", "fptoui.sat"))
    for other in ("half", "bfloat", "double", "x86_fp80", "fp128"):
        if (wider := FORMATS[other].stored_width - FORMATS[t].stored_width) != 0:
            yield cast("fpext" if wider > 0 else "fptrunc", t, other)


def on_double_doubles(t):
    yield from on_any_floats(t)
    yield from (cast("fpext", "float", t), cast("fpext", "double", t), cast("fptrunc", t, "double"))


def stored(random, type_, bits):
    if type_ == "ppc_fp128" and DOUBLE.classify(bits) & NORM and (room := (bits & DOUBLE.infinity) - (55 << 52)) > 0:
        return (some_float(random, DOUBLE) & ~DOUBLE.infinity | room) * random.randrange(2) << 64 | bits
    return X87.to_stored(bits) if type_ == "x86_fp80" else bits


def spelled(operation, types, row):
    for name, type_, bits in zip("xyz", types, row, strict=False):
        literal = write_float(bits, FORMATS[type_]) if type_ in FORMATS else write_integer(bits, int(type_[1:]))
        operation = operation.replace(f"%{name}", literal)
    return operation


def lanes_of(value):
    """Bits, with None for poison or undef."""
    if isinstance(value, Aggregate):
        return [lane for each in value.elements for lane in lanes_of(each)]
    if isinstance(value, Keyword):
        return [0 if value.word == "zeroinitializer" else None] * len(lane_types(value.type))
    return [value.bits]


@pytest.mark.parametrize(
    ("operations", "type_"),
    [
        *((on_integers, each) for each in ("i5", "i64")),
        *((on_floats, each) for each in ("half", "bfloat", "float", "double", "x86_fp80", "fp128")),
        (on_double_doubles, "ppc_fp128"),
    ],
)
def test_what_llvm_folds_is_allowed(operations, type_):
    random, cases = Random(type_), []
    for operation, result, types in operations(type_):
        rows = operand_rows(random, "", result if result[0] != "{" else type_, types, ROWS)
        rows = [
            [stored(random, *each) for each in zip(types, row, strict=True)] for row in random.choices(rows, k=ROWS)
        ]
        cases.append((operation, result, types, rows))
    text = "".join(
        define(f"f{number}.{place}", f"%r = {spelled(operation, types, row)}", f"{result} ()")
        for number, (operation, result, types, rows) in enumerate(cases)
        for place, row in enumerate(rows)
    )
    opt = subprocess.run([tool("opt"), "-S", "-passes=instsimplify"], input=text, capture_output=True, text=True)
    assert not opt.returncode, opt.stderr
    folded, compared, wrong = llfp.parse(opt.stdout).functions, 0, []
    for number, (operation, result, types, rows) in enumerate(cases):
        parameters = ", ".join(f"{each} %{name}" for each, name in zip(types, "xyz", strict=False))
        batch = Batch(define("f", f"%r = {operation}", f"{result} ({parameters})"))
        returned = [folded[f"f{number}.{place}"].blocks[0].instructions[-1].operands[0] for place in range(ROWS)]
        answers = [
            (row, lanes_of(each))
            for row, each in zip(rows, returned, strict=True)
            if isinstance(each, Scalar | Aggregate | Keyword)
        ]
        rows, compared = [row for row, _ in answers], compared + len(answers)
        allowed = batch.allows(rows, [([each or 0 for each in lanes], None) for _, lanes in answers])
        for (row, lanes), ours, is_allowed in zip(answers, batch.evaluate(rows), allowed, strict=True):
            if not is_allowed or (ours.undefined or any(ours.poison)) != (lanes[0] is None):
                wrong.append((spelled(operation, types, row), [each and hex(each) for each in lanes], ours))
    assert not wrong
    assert compared > 0.7 * ROWS * len(cases)
