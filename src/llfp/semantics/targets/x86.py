"""The x86 intrinsics that are plain IEEE operations on the lowest lane, or on all."""

import re
from collections.abc import Callable

from llfp.errors import UnsupportedError
from llfp.ieee.rounding import DOWNWARD, NEAREST, TOWARD_ZERO, UPWARD
from llfp.ir.model import Scalar
from llfp.ir.types import IntType
from llfp.semantics.float.value_flags import flip_zero, hold_to_flags
from llfp.semantics.memory.contents import type_of
from llfp.semantics.operation import Definitions, Operation
from llfp.semantics.state.environment import IEEE
from llfp.semantics.state.values import Float, Int, Lane, Lanes, choose
from llfp.semantics.targets.generic import apply, compare, flagged
from llfp.terms.bits import any_, extract, ite, join, resize
from llfp.terms.term import Term, constant

DEFINITIONS = Definitions()
_MODES = (NEAREST, DOWNWARD, UPWARD, TOWARD_ZERO)
_CURRENT_MODE = 4
_PREDICATES = (
    "oeq", "olt", "ole", "uno", "une", "uge", "ugt", "ord", "ueq", "ult", "ule", "false", "one", "oge", "ogt", "true",
)  # fmt: skip
_SCALAR_TESTS = {"eq": "oeq", "neq": "une", "lt": "olt", "le": "ole", "gt": "ogt", "ge": "oge"}
_TO_INTEGER = ("sse.cvtss2si", "sse.cvttss2si", "sse2.cvtsd2si", "sse2.cvttsd2si")
_ARITHMETIC = ("add", "sub", "mul", "div")


# By a word of the name: the result and the parameters. V is the vector that the name gives, and # marks a constant.
_SIGNATURES = {
    r"\.(min|max)\.": "V V V",
    r"\.cmp\.": "V V V #i8",
    r"comi": "i32 V V",
    r"2si$": "i32 V",
    r"2si64$": "i64 V",
    r"cvtsd2ss": "S S V",
    r"round\.s": "V V V #i32",
    r"round\.p": "V V #i32",
    r"rcp|rsqrt": "V V",
    r"\.mask\.": "V V V V i8 #i32",
    r"vfmadd$": "f f f f #i32",
    r"vfmadd": "V V V V #i32",
    r"avx512": "V V V #i32",
    r"blendv": "V V V V",
    r"movmsk": "i32 V",
}


def signature_of(name: str, scalar: str = "float") -> list[str]:
    """The types of the result and the parameters of an intrinsic that is defined here."""
    letters = next((each for word, each in _SIGNATURES.items() if re.search(word, name)), "")
    element, size = ("double", 64) if re.search(r"[ps]d", name) else ("float", 32)
    bits = int(name[-3:]) if name[-3:].isdigit() else 128
    spelled = {"V": f"<{bits // size} x {element}>", "S": "<4 x float>", "f": scalar}
    return [spelled.get(each, each) for each in letters.split()]


def has_its_types(op: Operation) -> bool:
    signature = signature_of(op.name, "double" if str(op.type) == "double" else "float")
    given = [str(op.type), *("#" * isinstance(each, Scalar) + str(each.type) for each in op.written)]
    return len(given) == len(signature) and all(b in (a, a.lstrip("#")) for a, b in zip(given, signature, strict=True))


def _forms(*names: str) -> list[str]:
    """Each operation on the lowest lane, on 128 bits and on 256."""
    forms = ("sse.{}.ss", "sse2.{}.sd", "sse.{}.ps", "sse2.{}.pd", "avx.{}.ps.256", "avx.{}.pd.256")
    return [f"x86.{form.format(name)}" for name in names for form in forms]


def _mode(control: int) -> int | None:
    """The rounding mode that an AVX-512 control word names."""
    return None if control & _CURRENT_MODE else _MODES[control & 3]


def _with_lowest(op: Operation, lowest: Lane, a: Lanes) -> Lanes:
    """A scalar form passes on the other lanes of its first operand."""
    return [lowest, *(flagged(op, each) for each in a[1:])]


def _each_lane(op: Operation, compute: Callable[[Lane, Lane], Lane], a: Lanes, b: Lanes) -> Lanes:
    return _with_lowest(op, compute(a[0], b[0]), a) if op.name.endswith((".ss", ".sd")) else list(map(compute, a, b))


@DEFINITIONS.whole(*_forms("min", "max"))
def extremum(op: Operation, a: Lanes, b: Lanes) -> Lanes:
    """The second operand, unless the first is strictly beyond it."""
    if op.denormal_mode(op.format, of_input=True).value != IEEE:
        raise UnsupportedError(f"`@{op.instruction.callee_name}` where subnormal operands may be flushed")

    def pick(x: Lane, y: Lane) -> Lane:
        first, poison = compare(op, "olt" if ".min." in op.name else "ogt", x, y)
        return flagged(op, choose(first, x, y).poisoned(poison))

    return _each_lane(op, pick, a, b)


@DEFINITIONS.whole(*_forms("cmp"))
def compare_to_mask(op: Operation, a: Lanes, b: Lanes, kind: Lanes) -> Lanes:
    def mask(x: Lane, y: Lane) -> Lane:
        holds, poison = compare(op, _PREDICATES[op.immediate(kind[0]) % 16], x, y)
        return flagged(op, op.machine.lane_from(type_of(x), resize(holds, op.format.width, signed=True), poison))

    return _each_lane(op, mask, a, b)


@DEFINITIONS.whole(
    *(each for test in _SCALAR_TESTS for each in _forms(f"comi{test}", f"ucomi{test}") if each[-2] == "s")
)
def compare_lowest(op: Operation, a: Lanes, b: Lanes) -> Lanes:
    holds, poison = compare(op, _SCALAR_TESTS[op.name.split(".")[2].partition("comi")[2]], a[0], b[0])
    return [Int(resize(holds, op.width), poison)]


@DEFINITIONS.whole(*(f"x86.{name}{size}" for name in _TO_INTEGER for size in ("", "64")))
def to_integer(op: Operation, a: Lanes) -> Lanes:
    """What does not fit gives the least integer."""
    whole_number = a[0] if ".cvtt" in op.name else apply(op, "roundeven", type_of(a[0]), a[0])
    clamped = apply(op, "fptosi.sat", IntType(op.width + 1), whole_number)
    assert isinstance(clamped, Int) and isinstance(whole_number, Float)
    fails = whole_number.is_nan | (extract(clamped.bits, op.width, 1) ^ extract(clamped.bits, op.width - 1, 1))
    return [Int(ite(fails, constant(op.width, 1 << op.width - 1), resize(clamped.bits, op.width)), clamped.poison)]


@DEFINITIONS.whole("x86.sse2.cvtsd2ss")
def narrow_lowest(op: Operation, a: Lanes, b: Lanes) -> Lanes:
    return _with_lowest(op, apply(op, "fptrunc", type_of(a[0]), b[0]), a)


@DEFINITIONS.whole(
    *(f"x86.{form}" for form in ("sse41.round.ss", "sse41.round.sd", "sse41.round.ps", "sse41.round.pd"))
)
@DEFINITIONS.whole("x86.avx.round.ps.256", "x86.avx.round.pd.256")
def to_integral(op: Operation, *operands: Lanes) -> Lanes:
    control = op.immediate(operands[-1][0])
    return _each_lane(
        op, lambda _, x: apply(op, "nearbyint", type_of(x), x, mode=_mode(control)), operands[0], operands[-2]
    )


@DEFINITIONS.whole("x86.sse.rcp.ss", "x86.sse.rcp.ps", "x86.sse.rsqrt.ss", "x86.sse.rsqrt.ps")
def estimate(op: Operation, a: Lanes) -> Lanes:
    """Some function of each lane, which differs from processor to processor."""
    machine, name = op.machine, op.name.rpartition(".")[0]
    machine.cannot_refute(f"the values of `@llvm.{op.name}` are not modelled")

    def unknown(x: Lane, _: Lane) -> Lane:
        x = flagged(op, x)
        bits = machine.world.response(name, 32, machine.bits_of(x))
        return flagged(op, machine.lane_from(type_of(x), bits, x.poison))

    return _each_lane(op, unknown, a, a)


@DEFINITIONS.whole(*(f"x86.avx512.{name}.{kind}.512" for name in _ARITHMETIC for kind in ("ps", "pd")))
def rounded_arithmetic(op: Operation, a: Lanes, b: Lanes, control: Lanes) -> Lanes:
    name, word = f"f{op.name.split('.')[2]}", op.immediate(control[0])
    return [apply(op, name, type_of(x), x, y, mode=_mode(word)) for x, y in zip(a, b, strict=True)]


@DEFINITIONS.whole(*(f"x86.avx512.mask.{name}.{kind}.round" for name in _ARITHMETIC for kind in ("ss", "sd")))
def masked_arithmetic(op: Operation, a: Lanes, b: Lanes, otherwise: Lanes, mask: Lanes, control: Lanes) -> Lanes:
    result = apply(op, f"f{op.name.split('.')[3]}", type_of(a[0]), a[0], b[0], mode=_mode(op.immediate(control[0])))
    chosen = choose(extract(op.machine.bits_of(mask[0]), 0, 1), result, flagged(op, otherwise[0]))
    return _with_lowest(op, chosen.poisoned(mask[0].poison), a)


@DEFINITIONS.whole("x86.avx512.vfmadd", "x86.avx512.vfmadd.ps.512", "x86.avx512.vfmadd.pd.512")
def rounded_fma(op: Operation, a: Lanes, b: Lanes, c: Lanes, control: Lanes) -> Lanes:
    word = op.immediate(control[0])
    return [apply(op, "fma", type_of(lanes[0]), *lanes, mode=_mode(word)) for lanes in zip(a, b, c, strict=True)]


def _sign(lane: Lane) -> Term:
    assert isinstance(lane, Float)
    return lane.sign


@DEFINITIONS.whole("x86.sse41.blendvps", "x86.sse41.blendvpd", "x86.avx.blendv.ps.256", "x86.avx.blendv.pd.256")
def blend(op: Operation, a: Lanes, b: Lanes, mask: Lanes) -> Lanes:
    def pick(*given: Lane) -> Lane:
        x, y, each = (flip_zero(op, lane) if "nsz" in op.flags else lane for lane in given)
        return hold_to_flags(op, given, [choose(_sign(each), y, x).poisoned(each.poison)])[0][0]

    return list(map(pick, a, b, mask))


@DEFINITIONS.whole("x86.sse.movmsk.ps", "x86.sse2.movmsk.pd", "x86.avx.movmsk.ps.256", "x86.avx.movmsk.pd.256")
def signs(op: Operation, a: Lanes) -> Lanes:
    return [Int(resize(join(map(_sign, a)), op.width), any_(each.poison for each in a))]
