"""Short spellings of strict code, and operands that are likely to show a fault."""

import re

from case import check
from ieee.samples import boundary_floats, some_float, some_integer
from support import function

from llfp.ieee import arithmetic
from llfp.ieee.formats import FORMATS
from llfp.ieee.rounding import NEAREST

_WITHOUT_ROUNDING = (
    "fpext fptosi fptoui fcmp fcmps ceil floor trunc round roundeven lround llround minnum maxnum minimum maximum"
)


def constrained(name, result, operands, rounding="dynamic", exceptions="strict", flags=""):
    """The text of a call. `name` may end in a predicate, as in `fcmp.olt`."""
    name, _, predicate = name.partition(".")
    words = [predicate] * bool(predicate) + [f"round.{rounding}"] * (name not in _WITHOUT_ROUNDING.split())
    arguments = ", ".join([operands, *(f'metadata !"{word}"' for word in (*words, f"fpexcept.{exceptions}"))])
    return f"call {flags} {result} @llvm.experimental.constrained.{name}({arguments}) strictfp"


def spelled_out(text):
    """`[fadd float %x, %y | upward maytrap nnan]` as a constrained call; `[fptosi float %x to i32]` for a cast."""

    def call(match):
        name, type_, operands, result, options = match.groups()
        words = (options or "").split()
        rounding = next((word for word in words if word.startswith(("to", "up", "down"))), "dynamic")
        exceptions = next((word for word in words if word in ("ignore", "maytrap")), "strict")
        typed = ", ".join(f"{type_} {each}" for each in operands.split(", "))
        flags = " ".join(word for word in words if word not in (rounding, exceptions))
        return constrained(name, result or ("i1" if "fcmp" in name else type_), typed, rounding, exceptions, flags)

    return re.sub(r"\[([a-z][\w.]+) (<[^>]+>|\w+) ([^|\]]+?)(?: to (\w+))?(?: \| ([\w ]+))?\]", call, text)


DECLARATIONS = "declare void @opaque()\ndeclare i32 @fegetround()\ndeclare i32 @fegetexcept()\n" + "".join(
    f"declare i32 @fe{name}({type_})\n"
    for type_, names in {
        "i32": "setround testexcept clearexcept raiseexcept enableexcept disableexcept setexcept",
        "ptr": "getenv setenv holdexcept updateenv getmode setmode",
        "ptr, i32": "getexceptflag setexceptflag",
    }.items()
    for name in names.split()
)


def define(name, body, signature="float (float %x, float %y)", attributes=""):
    return function(name, spelled_out(body), f"{signature} {attributes}")


def checked(source, target, signature="float (float %x, float %y)", attributes="", prelude="", **options):
    """The result for two bodies of strict code, on arguments that are not poison."""
    text = prelude + define("src", source, signature, attributes) + define("tgt", target, signature, attributes)
    return check(text, poison_inputs=False, **options)


def strict_function(name, result, types):
    """A function that is one strict operation in the current rounding mode."""
    parameters = ", ".join(f"{type_} %{'xyz'[place]}" for place, type_ in enumerate(types))
    return define("f", f"%r = {constrained(name, result, parameters)}", f"{result} ({parameters})", "strictfp")


def some_operand(random, type_, near=None):
    if type_ not in FORMATS:
        return some_integer(random, int(type_[1:]))
    f = FORMATS[type_]
    if random.random() < 0.12:
        return random.choice((0, f.sign_bit)) | f.infinity | (some_integer(random, f.fraction_bits) or f.quiet_bit)
    return some_float(random, f, near)


def operand_rows(random, name, result, types, count):
    """Every special value with every other, then seeded rows, of which some aim at the ends of the result's range."""
    f, to = FORMATS.get(types[0]), FORMATS.get(result)
    rows = []
    if f and len(set(types)) == 1:
        special = [0, f.sign_bit, 1, f.one, f.largest, f.infinity, f.infinity | f.sign_bit, f.nan | 2, f.infinity | 1]
        rows = [(each,) for each in (*boundary_floats(f), *special)]
        if len(types) > 1:
            rows = [(x, y, z)[: len(types)] for x in special for y in special for z in special[3 - len(types) :: 3]]
    for _ in range(count):
        row = [some_operand(random, types[0])]
        row += [some_operand(random, each, row[0]) for each in types[1:]]
        if f and to and random.random() < 0.4:
            edge = arithmetic.convert(to, f, NEAREST, random.choice((to.least_normal, to.least_normal, to.largest, 1)))
            if name in ("fmul", "fma", "fdiv"):
                aim = arithmetic.multiply if name == "fdiv" else arithmetic.divide
                edge = aim(f, NEAREST, edge, row[1])
                row[2:] = [random.choice((0, 1, f.sign_bit | 1))] * (name == "fma")
            below = max(0, f.precision - to.precision - 2)
            row[0] = (edge + (random.randint(-4, 4) << below) + random.randint(-1, 1) * bool(below)) % (1 << f.width)
        elif f and not to and len(types) == 1 and random.random() < 0.5:
            edge = arithmetic.from_integer(f, NEAREST, random.choice((1, -1)) << int(result[1:]) - random.randint(0, 1))
            row[0] = edge + random.randint(-2, 2)
        rows.append(tuple(row))
    return list(dict.fromkeys(rows))
