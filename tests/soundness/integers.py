"""The oracle's integer operations, on one lane."""

import operator

from soundness.lanes import POISON, Loose, Undefined, signed

_PLAIN = {
    "add": operator.add, "sub": operator.sub, "mul": operator.mul, "and": operator.and_, "or": operator.or_,
    "xor": operator.xor, "shl": operator.lshift, "lshr": operator.rshift, "ashr": operator.rshift,
    "smin": min, "smax": max, "umin": min, "umax": max,
}  # fmt: skip
_DIVISIONS = ("udiv", "sdiv", "urem", "srem")
OPERATIONS = {*_PLAIN, *_DIVISIONS, "icmp", "abs", "zext", "sext", "trunc"}


def _divide(name, flags, width, a, b):
    if b in (POISON, 0) or (name[0] == "s" and signed(b, width) == -1 and a in (POISON, 1 << width - 1)):
        raise Undefined
    if a is POISON:
        return POISON
    if name[0] == "s":
        a, b = signed(a, width), signed(b, width)
    quotient = abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
    rest = a - quotient * b
    return POISON if rest and "exact" in flags else (quotient if "div" in name else rest) % (1 << width)


def _cast(name, flags, to, width, a):
    value = signed(a, width)
    result = (value if name == "sext" else a) % (1 << to)
    broken = {"nneg": value < 0, "nuw": result != a, "nsw": signed(result, to) != value}
    return POISON if any(broken[flag] for flag in flags) else result


def integer(name, instruction, to, width, operands):
    flags = instruction.flags
    if name in _DIVISIONS:
        return _divide(name, flags, width, *operands)
    if POISON in operands:
        return POISON
    if len(operands) == 1:
        return _cast(name, flags, to, width, *operands)
    a, b = operands
    x, y = signed(a, width), signed(b, width)
    if name == "abs":
        return POISON if b and a == 1 << width - 1 else abs(x)
    if name == "icmp":
        compare = getattr(operator, instruction.predicate[-2:])
        if flags and (x < 0) != (y < 0):
            return POISON
        return int(compare(x, y) if instruction.predicate[0] == "s" else compare(a, b))
    if name in ("shl", "lshr", "ashr"):
        if b >= width or ("exact" in flags and a % (1 << b)):
            return POISON
        y = b
    as_unsigned, as_signed = _PLAIN[name](a, b), _PLAIN[name](x, y)
    result = (as_signed if name in ("ashr", "smin", "smax") else as_unsigned) % (1 << width)
    broken = {"nuw": result != as_unsigned, "nsw": signed(result, width) != as_signed, "disjoint": a & b}
    return POISON if any(broken.get(flag) for flag in flags) else result


def partly(name, width, a, b):
    """What stays known of an operation without flags on a `Loose` value and a number, or None."""
    if isinstance(b, Loose) and name != "shl":
        a, b = b, a
    if not isinstance(b, int):
        return None
    everything = (1 << width) - 1
    if name == "shl" and b < width:
        name, b = "mul", 1 << b
    known = {"and": a.known | everything & ~b, "or": a.known | b, "xor": a.known, "mul": (b & -b) - 1 & everything}
    if name not in known:
        return None
    bits = _PLAIN[name](a.bits, b) & known[name]
    return bits if known[name] == everything else Loose(known[name], bits)
