"""Small random functions, as text. Few inputs and telling constants make their parts meet and cancel."""

from soundness import floats, inputs
from soundness.processor import FORMATS, MODES
from soundness.promises import CLASSES

from llfp.ieee.formats import FORMATS as SPELLED
from llfp.ir import print_value
from llfp.ir.model import Scalar
from llfp.ir.opcodes import PREDICATES
from llfp.ir.types import FloatType

_TYPES = ["half"] * 3 + ["float"] * 4 + ["double"] * 3 + ["bfloat", "x86_fp80", "fp128"]
_DENORMALS = ("preserve-sign", "positive-zero", "dynamic", "ieee,preserve-sign", "preserve-sign,ieee")
_PROMISES = ["", "", "", "noundef ", "nofpclass(nan) ", "nofpclass(nan inf) ", "nofpclass(ninf nnorm nsub nzero) "]
_INSTRUCTIONS = {"fadd", "fsub", "fmul", "fdiv", "frem", "fneg"}
_CASTS = {"fpext", "fptrunc", "sitofp", "uitofp", "fptosi", "fptoui", "bitcast"}
_UNCONSTRAINED = {"fneg", "fabs", "copysign", "bitcast", "is.fpclass"}
_EXACT = {"fpext", "fptosi", "fptoui", "fcmp", "fcmps", *floats.ROUNDINGS[:5], *floats.EXTREMES}


def _suffix(type_):
    return type_ if type_[0] == "i" else "bf16" if type_ == "bfloat" else f"f{FORMATS[type_].width}"


def _spelled(type_, bits):
    value = Scalar(FloatType(SPELLED[type_]), bits)
    return f"{value.type} {print_value(value)}"


class _Writer:
    def __init__(self, random):
        self.random, self.lines = random, []
        self.type, self.is_strict = random.choice(_TYPES), random.random() < 0.2
        self.rounding = random.choice(["dynamic"] * 4 + list(MODES))
        self.flags = random.choice(["", "", "", "nnan ninf nsz", "nnan ninf nsz", "nsz", "fast"]).split()
        self.is_algebraic = not self.is_strict and random.random() < 0.25
        if self.is_algebraic:
            self.type = random.choice(("float", "double"))
            self.flags = random.choice(["fast", "fast", "reassoc nsz arcp", "reassoc nsz nnan afn"]).split()
        self.values, self.parameters = {}, []

    def take(self, name, type_):
        """Add a parameter, and convert it to the function's type. Many rules apply only to what was converted."""
        random, t = self.random, self.type
        self.parameters.append(f"{type_} {random.choice(_PROMISES[: 4 if type_[0] == 'i' else None])}{name}")
        self.values.setdefault(type_, []).append(name)
        if type_ != t:
            self.emit(random.choice(("sitofp", "uitofp")) if type_[0] == "i" else "fpext", t, f"{type_} {name}")

    def pick(self, type_, constants=0.3):
        random, known = self.random, self.values.get(type_)
        if known and random.random() > constants:
            return f"{type_} {known[-1] if random.random() < 0.5 else random.choice(known)}"
        if random.random() < 0.03:
            return f"{type_} undef"
        if type_[0] == "i":
            return f"{type_} {random.choice(inputs.edges(int(type_[1:])))}"
        f = FORMATS[type_]
        plain = random.choice((0, f.one, f.power(1), f.power(-1))) | random.choice((0, f.sign))
        bits = plain if random.random() < 0.5 else random.choice(inputs.edges(f))
        return _spelled(type_, bits)

    def add(self, type_, text):
        name = f"%v{len(self.lines)}"
        self.lines.append(f"  {name} = {text}\n")
        self.values.setdefault(type_, []).append(name)
        return f"{type_} {name}"

    def some_flags(self):
        return "".join(f"{each} " for each in self.flags if self.random.random() < (0.97 if self.is_algebraic else 0.6))

    def emit(self, name, result, *operands, predicate=""):
        types = [each.split()[0] for each in operands]
        flags = self.some_flags() if name == "fcmp" or (result[0] != "i" and types[0][0] != "i") else ""
        overloads = types[:1] if result == "i1" else dict.fromkeys([result, *types])
        callee = ".".join([name, *map(_suffix, overloads)])
        if self.is_strict and name not in _UNCONSTRAINED:
            words = [predicate] * bool(predicate) + [f"round.{self.rounding}"] * (name not in _EXACT)
            words.append("fpexcept." + self.random.choice(["strict"] * 4 + ["maytrap", "ignore"]))
            operands += tuple(f'metadata !"{word}"' for word in words)
            flags, callee = "" if result == "i1" else flags, f"experimental.constrained.{callee}"
        elif name in _CASTS:
            return self.add(result, f"{name} {flags * (name != 'bitcast')}{operands[0]} to {result}")
        elif name in _INSTRUCTIONS or name == "fcmp":
            return self.binary(f"{name} {flags}{predicate}", result, *operands)
        return self.add(
            result, f"call {flags}{result} @llvm.{callee}({', '.join(operands)}){' strictfp' * self.is_strict}"
        )

    def binary(self, words, result, first, *rest):
        return self.add(result, ", ".join([f"{words} {first}", *(each.split()[1] for each in rest)]))

    def condition(self, t):
        random = self.random
        if random.random() < 0.25:
            mask = random.choice(list(CLASSES.values())) | random.choice(list(CLASSES.values()))
            return self.emit("is.fpclass", "i1", self.pick(t, 0), f"i32 {mask}")
        name = random.choice(("fcmp", "fcmps")) if self.is_strict else "fcmp"
        predicate = random.choice(sorted(PREDICATES["fcmp"] - {"true", "false"}))
        return self.emit(name, "i1", self.pick(t, 0), self.pick(t, 0.6), predicate=predicate)

    def algebra(self, t):
        """A step that rewrite flags have a say in."""
        random, f = self.random, FORMATS[t]
        small = _spelled(t, inputs.number(f, random.choice((1, 2, 3, 4, 5, 6, 10, -2, -3)), random.choice((0, 0, -1))))
        x, y = self.pick(t, 0), small if random.random() < 0.35 else self.pick(t, 0)
        if random.random() < 0.7:
            return self.emit(random.choice(("fadd", "fsub", "fmul", "fmul", "fdiv")), t, *random.sample([x, y], 2))
        name = random.choice(("fneg", "fabs", "sqrt", "sqrt", "exp", "exp2", "log", "sin", "cos", "pow", "pow"))
        return self.emit(name, t, *[x, y][: 1 + (name == "pow")])

    def step(self, t, kinds=12):
        random, kind = self.random, self.random.randrange(kinds)
        x, y, integer = self.pick(t, 0.05), self.pick(t, 0.5), f"i{random.choice((1, 8, 16, 32, 64))}"
        if kind < 3:
            name = random.choice(["fadd", "fsub", "fmul", "fdiv"] * 4 + ["frem"])
            return self.emit(name, t, *random.sample([x, y], 2))
        if kind == 3:
            return self.emit(random.choice(("fneg", "fabs")), t, x)
        if kind == 4:
            return self.emit(
                random.choice(["sqrt"] * 3 + [*floats.ROUNDINGS] + ["canonicalize"] * (not self.is_strict)), t, x
            )
        if kind == 5:
            return self.emit(random.choice(("copysign",) * 2 + floats.EXTREMES[: 4 if self.is_strict else 6]), t, x, y)
        if kind == 6 and random.random() < 0.5:
            return self.emit("ldexp", t, x, f"i32 {random.choice((0, 1, -1, 2, -2, 10, -14, 127, -149, 1024))}")
        if kind == 6:
            return self.emit(random.choice(("fma", "fmuladd")), t, x, y, self.pick(t, 0.5))
        if kind < 9:
            return self.add(t, f"select {self.some_flags()}{self.condition(t)}, {x}, {y}")
        if kind == 9:
            other = random.choice([each for each in _TYPES if FORMATS[each].width != FORMATS[t].width])
            there, back = ("fpext", "fptrunc")[:: 1 if FORMATS[other].width > FORMATS[t].width else -1]
            self.emit(there, other, y)
            self.emit(there, other, x)
            return self.emit(back, t, self.step(other, kinds=9))
        if kind == 10:
            whole = self.emit(random.choice(("fptosi", "fptoui")), "i8" if integer == "i1" else integer, x)
            return self.emit(random.choice(("sitofp", "uitofp")), t, whole)
        if t == "x86_fp80" or random.random() < 0.3:
            return self.add(t, f"freeze {x}")
        f, integer = FORMATS[t], f"i{FORMATS[t].width}"
        mask = f"{integer} {random.choice((f.sign, f.sign - 1, f.infinity, f.quiet, 1))}"
        bits = self.binary(random.choice(("and", "or", "xor")), integer, self.emit("bitcast", integer, x), mask)
        return self.emit("bitcast", t, bits)


def program(random, name):
    writer = _Writer(random)
    t = writer.type
    narrower = [each for each in _TYPES if FORMATS[each].width < FORMATS[t].width]
    types = random.choice([[t], [t], ["i1", "i4", "i8", "i8", "i16", "i32"], narrower or [t]])
    for parameter in ("%x", "%y", "%z")[: random.choice((1, 2, 2, 2, 3))]:
        writer.take(parameter, random.choice(types) if random.random() < 0.9 else t)
    for _ in range(random.randint(1, 4) + 2 * writer.is_algebraic):
        result = writer.algebra(t) if writer.is_algebraic else writer.step(t)
    if random.random() < 0.3:
        result = writer.condition(t)
    elif types == narrower and random.random() < 0.6:
        result = writer.emit("fptrunc", random.choice(narrower), result)
    signature = ", ".join(writer.parameters)
    attributes = "strictfp " * writer.is_strict
    if not writer.is_strict and random.random() < 0.1:
        attributes = f'"denormal-fp-math"="{random.choice(_DENORMALS)}" '
    return (
        f"define {result.split()[0]} @{name}({signature}) {attributes}{{\n{''.join(writer.lines)}  ret {result}\n}}\n"
    )
