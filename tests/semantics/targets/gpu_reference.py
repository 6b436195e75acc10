"""AMDGPU's and NVPTX's arithmetic once more, on MPFR's numbers. `None` is a result that the vendor leaves open."""

import gmpy2
from gmpy2 import is_finite, is_infinite, is_nan, is_signed, is_zero, mpfr, mpq
from ieee.mpfr_oracle import emulating, number

from llfp.ieee.formats import FLOAT
from llfp.ieee.rounding import DOWNWARD, NEAREST, TOWARD_ZERO, UPWARD

MODES = {"rn": NEAREST, "rz": TOWARD_ZERO, "rm": DOWNWARD, "rp": UPWARD}
TO_INTEGRAL = {"rn": "rint", "rz": "rint_trunc", "rm": "rint_floor", "rp": "rint_ceil"}
WIDE = gmpy2.context(precision=4000)
NAN, ZERO = mpfr("nan"), mpfr(0)
FUNCTIONS = {
    "rsq": "rec_sqrt", "rsqrt": "rec_sqrt", "ex2": "exp2", "lg2": "log2", "log": "log2",
    **{name: name for name in ("sqrt", "exp2", "sin", "cos", "tanh", "add", "mul", "div", "fma")},
}  # fmt: skip


def flush(f, x):
    return WIDE.mul(x, 0) if 0 < abs(x) < mpq(2) ** f.min_exponent else x


def largest(f):
    return number(f, f.largest)


def rounded(context, name, *xs):
    if name == "rcp" or (FUNCTIONS[name] == "rec_sqrt" and is_zero(xs[0])):
        return context.div(mpfr(1), *xs)
    return getattr(context, FUNCTIONS[name])(*xs)


def in_order(xs):
    return sorted((x for x in xs if not is_nan(x)), key=lambda x: (x, not is_signed(x)))


def nvptx(name, f, operand_format, xs):
    """`f` is the result's format or width."""
    kind, *words = name.split(".")
    mode = next((each for each in words if each in MODES), "rn")
    signs = [is_signed(x) for x in xs] if operand_format else []
    if "ftz" in words:
        xs = [flush(operand_format, x) for x in xs]
    if isinstance(f, int):
        if is_nan(xs[0]):
            return 0 if f == operand_format.width == 32 else 1 << f - 1
        least, most = (0, 2**f - 1) if "u" in kind else (-(2 ** (f - 1)), 2 ** (f - 1) - 1)
        return int(max(least, min(most, getattr(WIDE, TO_INTEGRAL[mode])(xs[0])))) % 2**f
    context = emulating(f, MODES[mode])
    if not operand_format:
        width = 64 if "ll" in kind else 32
        return context.plus(mpfr(xs[0] if "u" in kind else xs[0] - (xs[0] >> width - 1 << width), 64))
    if kind in ("fmin", "fmax"):
        numbers = in_order(map(WIDE.abs, xs) if "abs" in words else xs)
        if len(numbers) < (2 if "nan" in words else 1):
            return NAN
        result = numbers[-(kind == "fmax")]
        return WIDE.minus(result) if "xorsign" in words and signs[0] != signs[1] else result
    if kind in ("floor", "ceil", "trunc", "round"):
        return getattr(WIDE, f"rint_{kind}".removesuffix("_round"))(*xs)
    if kind in ("fabs", "neg"):
        return WIDE.abs(*xs) if kind == "fabs" else WIDE.minus(*xs)
    result = rounded(context, kind, *xs) if kind in (*FUNCTIONS, "rcp") else context.plus(*xs)
    if "ftz" in words:
        result = flush(f, result)
    if "satfinite" in words and is_infinite(result):
        result = WIDE.mul(largest(f), gmpy2.sign(result))
    if "relu" in words and is_signed(result) and not is_nan(result):
        result = ZERO
    if "sat" in words or kind == "saturate":
        result = min(result, mpfr(1)) if result > 0 else ZERO
    return result


def fixed_quotient(f, q, d, n):
    special = emulating(f, NEAREST).div(n, d)
    if not all(is_finite(each) and each for each in (n, d)):
        return special
    is_moderate = mpq(2) ** (f.min_exponent + 1) < abs(mpq(n) / mpq(d)) < mpq(2) ** f.max_exponent
    return (WIDE.minus if is_signed(special) else WIDE.plus)(WIDE.abs(q)) if is_moderate and is_finite(q) else None


def amdgpu(name, f, operand_format, xs):
    if name.startswith("frexp.exp"):
        return gmpy2.get_exp(xs[0]) % 2**f if is_finite(xs[0]) else 0
    context = emulating(f, NEAREST)
    if name.startswith("fmed3"):
        numbers = in_order(xs)
        if len(numbers) < 3:
            return numbers[0] if numbers else NAN
        return None if is_zero(numbers[2]) else numbers[1]
    if name.startswith("fmad"):
        x, y, z = (flush(f, each) for each in xs)
        return flush(f, context.add(flush(f, context.mul(x, y)), z))
    if name.startswith("div.fixup"):
        return fixed_quotient(f, *xs)
    if name.startswith("div.fmas"):
        return None if xs[3] else context.fma(*xs[:3])
    kind, [x] = name.partition(".")[0], xs
    if kind in ("sin", "cos"):
        if not is_finite(x) or is_zero(x):
            return rounded(context, kind, x)
        turn = mpq(x) % 1
        if (4 * turn + (kind == "cos")) % 2 == 0:
            return ZERO
        turn -= turn > 0.5
        return rounded(context, kind, WIDE.mul(WIDE.const_pi(), 2 * turn))
    if kind == "tanh" or f is not FLOAT:
        result = rounded(context, kind, x)
    else:
        result = flush(f, rounded(context, kind, flush(f, x)))
    return WIDE.mul(largest(f), gmpy2.sign(result)) if "clamp" in name and is_infinite(result) else result
