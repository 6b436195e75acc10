"""The oracle's floating-point operations on one lane: the processor's result, and the freedoms that LLVM adds."""

from typing import NamedTuple

from soundness import processor
from soundness.lanes import (
    POISON,
    Inconclusive,
    Nan,
    fraction_of,
    in_classes,
    is_infinite,
    is_nan,
    is_subnormal,
    is_zero,
    rank,
    sign_of,
    signals,
    signed,
    with_sign,
)  # fmt: skip
from soundness.processor import ALL_FLAGS, INEXACT, INVALID, Format

LIBRARY = {"sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "pow"}
LIBRARY |= {"exp", "exp2", "exp10", "log", "log2", "log10"}
ROUNDINGS = ("floor", "ceil", "trunc", "round", "roundeven", "nearbyint", "rint")
EXTREMES = ("minnum", "maxnum", "minimum", "maximum", "minimumnum", "maximumnum")
_BITWISE = {"fneg", "fabs", "copysign", "is.fpclass", "arithmetic.fence"}
_TO_INTEGER = {
    **dict.fromkeys(("fptosi", "fptoui", "fptosi.sat", "fptoui.sat"), "trunc"),
    "lrint": "nearbyint", "llrint": "nearbyint", "lround": "round", "llround": "round",
}  # fmt: skip
OPERATIONS = {*LIBRARY, *ROUNDINGS, *EXTREMES, *_BITWISE, *_TO_INTEGER, "fadd", "fsub", "fmul", "fdiv", "frem", "sqrt"}
OPERATIONS |= {"fma", "fmuladd", "ldexp", "fpext", "fptrunc", "fptrunc.round", "sitofp", "uitofp", "fcmp", "fcmps"}
OPERATIONS |= {"canonicalize"}
_RELATIONS = {"eq": (0,), "ne": (-1, 1), "lt": (-1,), "le": (-1, 0), "gt": (1,), "ge": (0, 1), "rd": (-1, 0, 1)}


class Operation(NamedTuple):
    name: str
    flags: frozenset
    predicate: str = ""
    rounding: str = ""
    exceptions: str = ""  # empty for a plain operation


def flagged(run, flags, f, x):
    """An operand or a result, as the value flags leave it."""
    if not flags or not isinstance(f, Format) or x is POISON:
        return x
    if ("nnan" in flags and is_nan(f, x)) or ("ninf" in flags and is_infinite(f, x)):
        return POISON
    return x ^ f.sign * run.choose(2) if "nsz" in flags and is_zero(f, x) else x


def apply(run, operation, to, kinds, operands):
    is_bitwise = operation.name in _BITWISE
    if not is_bitwise:
        run.enter(operation)
    if POISON in operands:
        run.may |= 0 if is_bitwise else ALL_FLAGS
        return POISON
    # These pass the sign of a zero operand on to a zero result at most, which is free anyway.
    flags = operation.flags - {"nsz"} if operation.name in ("fadd", "fsub", "fmul", "fcmp") else operation.flags
    checked = [flagged(run, flags, *each) for each in zip(kinds, operands, strict=True)]
    operands = [old if new is POISON else new for old, new in zip(operands, checked, strict=True)]
    if is_bitwise:
        result, raised = _bitwise(operation.name, kinds[0], *operands), 0
    else:
        result, raised = _compute(run, operation, to, kinds, operands)
    final = POISON if POISON in checked else flagged(run, operation.flags, to, result)
    run.may |= raised
    if operation.exceptions == "strict" and POISON not in checked and (final is not POISON or result is POISON):
        run.must_raise(raised)
    if not is_bitwise:
        run.saw(operation, [*kinds, to], [*operands, result], raised)
    return final


def _bitwise(name, f, x, y=None):
    if name == "is.fpclass":
        return int(in_classes(f, x, y))
    if name == "arithmetic.fence":
        return x
    return with_sign(f, x, {"fneg": lambda: 1 - sign_of(f, x), "fabs": int, "copysign": lambda: sign_of(f, y)}[name])


def _flush(run, f, x, output):
    if not isinstance(f, Format) or not isinstance(x, int) or not is_subnormal(f, x):
        return x
    mode = run.denormal_mode(f, output)
    if mode == "ieee":
        return x
    if run.is_strict:
        raise Inconclusive  # no rule says what a flush raises
    return x if output and not run.choose(2) else x & f.sign if mode == "preserve-sign" else 0


def _new_nan(run, f, nans, quiet):
    """The preferred NaN, or one with an operand's payload."""

    def fraction():
        if not (which := run.choose(len(nans) + 1)):
            return f.quiet
        g, x = nans[which - 1]
        kept = fraction_of(g, x) << f.fraction_bits >> g.fraction_bits
        return kept | f.quiet if quiet or not kept or kept & f.quiet or not run.choose(2) else kept

    return Nan(lambda: run.choose(2), fraction)


def _compute(run, operation, to, kinds, operands):
    name, f = operation.name, kinds[0]
    if name == "fmuladd":
        if not run.choose(2):
            return _compute(run, operation._replace(name="fma"), to, kinds, operands)
        product, first = _compute(run, operation._replace(name="fmul"), to, kinds[:2], operands[:2])
        if "nsz" in operation.flags and is_zero(f, product):
            raise Inconclusive  # no rule says whether the flag holds between the two steps
        total, second = _compute(run, operation._replace(name="fadd"), to, kinds[:2], [product, operands[2]])
        return total, first | second
    operands = [_flush(run, *each, output=False) for each in zip(kinds, operands, strict=True)]
    nans = [(g, x) for g, x in zip(kinds, operands, strict=True) if isinstance(g, Format) and is_nan(g, x)]
    invalid = INVALID if run.is_strict and any(signals(*each) for each in nans) else 0
    if name in ("fcmp", "fcmps"):
        return _compare(operation.predicate, f, *operands), INVALID if nans and name == "fcmps" else invalid
    if name in _TO_INTEGER:
        return _to_integer(run, name, to, f, *operands)
    if name == "canonicalize":
        return _canonicalize(run, f, *operands), invalid
    if name in EXTREMES:
        result, raised = _extreme(run, name, bool(operation.exceptions), f, *operands), 0
    else:
        result, raised = _on_processor(run, operation, to, kinds, operands)
        if name in LIBRARY and any(signals(*each) for each in nans) and not is_nan(to, result):
            raise Inconclusive  # pow(1, sNaN) has two answers
    if is_nan(to, result):
        return _new_nan(run, to, nans, quiet=bool(operation.exceptions)), raised | invalid
    return _flush(run, to, result, output=True), raised | invalid


def _on_processor(run, operation, to, kinds, operands):
    name, mode = operation.name, run.mode
    types = [each.name if isinstance(each, Format) else f"i{each}" for each in kinds]
    values = [
        g.infinity | g.quiet if isinstance(g, Format) and is_nan(g, x) else x
        for g, x in zip(kinds, operands, strict=True)
    ]
    if name in ("sitofp", "uitofp"):
        value = signed(values[0], kinds[0]) if name == "sitofp" else values[0]
        if abs(value) >> 127:
            raise Inconclusive
        name, types, values = "sitofp", ["i128" if abs(value) >> 63 else "i64"], [value]
    elif name == "ldexp":
        types[1], values[1] = "i32", max(-50_000, min(50_000, signed(values[1], kinds[1])))
    elif name == "fptrunc.round":
        name, mode = "fptrunc", operation.rounding
    if mode not in processor.MODES or (run.is_strict and (name in LIBRARY or to.name == "bfloat")):
        raise Inconclusive
    run.approximate |= name in LIBRARY
    bits, raised = processor.compute(name, to.name, types, values, mode)
    return bits, 0 if name in ROUNDINGS[:-1] else raised


def _compare(predicate, f, x, y):
    if predicate in ("true", "false"):
        return int(predicate == "true")
    if is_nan(f, x) or is_nan(f, y):
        return int(predicate[0] == "u")
    return int((rank(f, x) > rank(f, y)) - (rank(f, x) < rank(f, y)) in _RELATIONS.get(predicate[1:], ()))


def _extreme(run, name, is_constrained, f, x, y):
    if not (is_nan(f, x) or is_nan(f, y)):
        return (min if name.startswith("min") else max)(x, y, key=lambda each: (rank(f, each), -sign_of(f, each)))
    nan, other = (x, y) if is_nan(f, x) else (y, x)
    if name.endswith("imum") or (
        name in ("minnum", "maxnum") and signals(f, nan) and (is_constrained or run.choose(2))
    ):
        return nan
    return other


def _canonicalize(run, f, x):
    if is_nan(f, x):
        return Nan(lambda: run.choose(2), lambda: fraction_of(f, x) | f.quiet)
    mode = run.denormal_mode(f, output=True) if is_subnormal(f, x) else "ieee"
    return x if mode == "ieee" else x & f.sign if mode == "preserve-sign" else 0


def _to_integer(run, name, width, f, x):
    least = 0 if name.startswith("fptoui") else -(1 << width - 1)
    most = least + (1 << width) - 1
    whole = value = None
    if is_infinite(f, x):
        value = least - 1 if x & f.sign else most + 1
    elif not is_nan(f, x):
        whole = processor.compute(_TO_INTEGER[name], f.name, [f.name], [x], run.mode)[0]
        m, e = f.split(whole)
        value = m << e if e >= 0 else m >> -e
    if name.endswith(".sat"):
        return max(least, min(most, value or 0)) % (1 << width), 0
    if value is None or not least <= value <= most:
        return POISON if name.startswith("fpto") else run.arbitrary(width), INVALID
    return value % (1 << width), INEXACT if whole != x else 0


def is_plain(operation):
    """Whether it is arithmetic that says nothing of its exceptions."""
    return operation.name in OPERATIONS - _BITWISE and not operation.exceptions
