"""Random expressions, written from the result down so that every instruction is used.

Folds match operations that meet, repeat and share operands. So a function draws on few operations, values and
constants, and draws on them again. Nothing here knows of any one fold.
"""

from collections.abc import Callable, Sequence
from random import Random

from llfp.hunt import constants
from llfp.hunt.generation.mix import Mix
from llfp.hunt.generation.writer import Operand, Writer, literal, number_of, signature
from llfp.ieee.formats import X87
from llfp.ir.analysis.constants import shaped_like
from llfp.ir.opcodes import PREDICATES
from llfp.ir.types import I1, FloatType, IntType, StructType, Type, VectorType, scalar_of

I32 = IntType(32)

_FAMILIES = {
    # A name that stands twice is drawn twice as often.
    "arithmetic": "fadd fsub fmul fdiv " * 6 + "frem",
    "sign": "fneg fneg fneg fneg fabs fabs fabs copysign copysign",
    "select": "select",
    "extremum": "minnum maxnum minimum maximum minimumnum maximumnum",
    "rounding": "floor ceil trunc round roundeven rint nearbyint",
    "scaling": "ldexp " * 6 + "powi powi frexp",
    "fused": "fma fma fmuladd",
    "root": "sqrt",
    "elementary": "pow pow pow pow pow exp exp exp2 exp2 exp10 log log log2 log10 sin cos tan sinh cosh tanh atan",
    "library": "fmin fmax fdim frem remainder hypot cbrt logb nextafter atan2 asin acos asinh atanh log1p expm1 erf",
    "resize": "fpext fptrunc",
    "integer": "sitofp uitofp",
    "bits": "bitcast",
    "shuffle": "lanes",
    "other": "canonicalize canonicalize freeze arithmetic.fence modf",
    "branch": "branch",
    "loop": "loop",
    "memory": "memory",
}
_NAMES = {family: names.split() for family, names in _FAMILIES.items()}
_TO_INTEGER = ("fptosi", "fptoui") * 3 + ("fptosi.sat", "fptoui.sat")
_ON_INTEGERS = ("and", "and", "or", "xor", "add", "sub", "mul", "shl", "lshr", "ashr", "smin", "smax", "umin", "umax")
_ORDERS = sorted(PREDICATES["fcmp"] - {"true", "false"})
_INTEGER_ORDERS = sorted(PREDICATES["icmp"])
_CONSTANT_RATES = {"ldexp": 0.7, "powi": 0.0}
_UNFIXED = ("powi", "freeze")
"""The model does not say what a run of these gives."""

Rule = Callable[[Type, int], str | None]
"""Writes a value of a type with about so many operations, or declines and writes nothing."""


class Expressions(Writer):
    def __init__(self, random: Random, mix: Mix) -> None:
        super().__init__(random, mix)
        self._weights = [mix.shares[family] for family in _FAMILIES]
        self._drawn: list[str] = []
        self.wanted: list[Operand] = []
        """Values that the next leaves of their types must be."""
        self.rules: dict[str, Rule] = {
            "select": self._select, "bitcast": self._from_bits, "lanes": self._across_lanes, "freeze": self._freeze,
        }  # fmt: skip

    def value(self, type_: Type, size: int) -> str:
        if size <= 0:
            return self.leaf(type_)
        element = scalar_of(type_)
        if isinstance(element, FloatType):
            return self._float(type_, size)
        return self._condition(type_, size) if element == I1 else self._integer(type_, size)

    def leaf(self, type_: Type) -> str:
        """A value that is there already, a parameter, or one of those in the function's own type, converted."""
        for each in self.wanted:
            if each[0] == type_:
                self.wanted.remove(each)
                return each[1]
        if self.is_constant and self.chance(0.9):
            return self.constant(type_)
        known, element = self.values.get(type_), scalar_of(type_)
        if known and self.chance(0.5 if len(known) == 1 else 0.75 if len(self.parameters) < 4 else 1):
            return self.random.choice(known)
        if isinstance(element, FloatType) and self.from_integers:
            whole = self.some_integer(type_)
            return self.operation(self.random.choice(_NAMES["integer"]), type_, [(whole, self.leaf(whole))])
        if isinstance(element, FloatType) and element != self.element and self.chance(0.55):
            own = shaped_like(type_, self.element)
            if self.element.format.stored_width < element.format.stored_width:
                return self.operation("fpext", type_, [(own, self.leaf(own))])
        return self.parameter(type_)

    def operands(self, types: Sequence[Type], size: int, constant_rate: float = 0.5) -> list[Operand]:
        """They share the size. One at least is no constant, and leaves come last so that they can repeat a value."""
        sizes = [0] * len(types)
        places = [at for at, each in enumerate(types) if each == types[0] or self.chance(0.3)]
        chief = self.random.choice(places)
        for _ in range(size):
            sizes[chief if self.chance(0.4) else self.random.choice(places)] += 1
        values = [""] * len(types)
        for rank, at in enumerate(sorted(range(len(types)), key=lambda at: (-sizes[at], at != chief))):
            is_constant = rank and not sizes[at] and self.chance(constant_rate)
            values[at] = self.constant(types[at]) if is_constant else self.value(types[at], sizes[at])
        return list(zip(types, values, strict=True))

    def condition(self, type_: Type, size: int) -> str:
        """A test in the shape of this type. It is mostly a comparison, whatever the size."""
        return self.value(shaped_like(type_, I1), size + self.chance(0.75))

    def _float(self, type_: Type, size: int) -> str:
        while True:
            if self._drawn and self.chance(0.22):
                name = self.random.choice(self._drawn)
            else:
                name = self.random.choice(_NAMES[self.random.choices(list(_FAMILIES), self._weights)[0]])
            if not self.can_write(name, type_) or (self.mix.is_run and name in _UNFIXED):
                continue
            self._drawn.append(name)
            if found := self.rules[name](type_, size) if name in self.rules else self._applied(name, type_, size):
                return found
            self._drawn.pop()

    def _applied(self, name: str, type_: Type, size: int) -> str | None:
        if name in ("fpext", "fptrunc"):
            other = self._other_format(type_, is_wider=name == "fptrunc")
            return self.operation(name, type_, self.operands([other], size - 1)) if other else None
        if name in ("sitofp", "uitofp"):
            return self.operation(name, type_, self.operands([self.some_integer(type_, narrowest=1)], size - 1))
        if name in ("frexp", "modf"):
            return self._field(name, type_, size, 0 if name == "frexp" else self.random.randrange(2))
        if name == "powi" and self.chance(0.6):  # A large exponent is a long product, which is slow to check.
            power = (I32, str(self.random.choice((0, 1, -1, 2, 2, -2, 3, 4))))
            return self.operation(name, type_, [*self.operands([type_], size - 1), power])
        letters = ["F"] if name == "fneg" else signature(name)[1:]
        exponent = I32 if name == "powi" else shaped_like(type_, I32)
        types = [type_ if letter == "F" else exponent for letter in letters]
        return self.operation(name, type_, self.operands(types, size - 1, _CONSTANT_RATES.get(name, 0.5)))

    def _field(self, name: str, type_: Type, size: int, index: int) -> str:
        pair = StructType((type_, shaped_like(type_, I32) if name == "frexp" else type_))
        both = self.operation(name, pair, self.operands([type_], size - 1))
        return self.add(pair.fields[index], f"extractvalue {pair} {both}, {index}")

    def _other_format(self, type_: Type, is_wider: bool) -> Type | None:
        element = number_of(type_)
        assert isinstance(element, FloatType)
        growth = {each: each.stored_width - element.format.stored_width for each in self.mix.formats}
        formats = [each for each, grown in growth.items() if grown and (grown > 0) == is_wider]
        if self.element.format in formats and self.chance(0.8):
            return shaped_like(type_, self.element)
        weights = [self.mix.formats[each] for each in formats]
        if not self.chance(sum(weights) / 20):  # Else every `fptrunc` to `double` would bring in a rare format.
            return None
        return shaped_like(type_, FloatType(self.random.choices(formats, weights)[0]))

    def some_integer(self, type_: Type, narrowest: int = 8) -> Type:
        known = [each for each in self.values if isinstance(element := scalar_of(each), IntType) and element != I1]
        if known and self.chance(0.6):
            return shaped_like(type_, scalar_of(self.random.choice(known)))
        return shaped_like(type_, IntType(max(narrowest, self.random.choice((1, 8, 8, 16, 16, 32, 32, 32, 64)))))

    def _bits_type(self, type_: Type) -> Type | None:
        """The integer that a float is cast to. Not every such integer is an `x86_fp80`."""
        element = number_of(type_)
        assert isinstance(element, FloatType)
        return None if element.format is X87 else shaped_like(type_, IntType(element.format.width))

    def _from_bits(self, type_: Type, size: int) -> str | None:
        bits = self._bits_type(type_)
        return self.operation("bitcast", type_, [(bits, self._masked(bits, type_, size - 1))]) if bits else None

    def _masked(self, bits: Type, source: Type, size: int) -> str:
        """Integer logic on the encodings of floats."""
        name = self.random.choice(("and", "and", "or", "xor") * 3 + _ON_INTEGERS[4:10])
        if size and self.chance(0.4):
            first = self._masked(bits, source, size - 1)
            second = self._masked(bits, source, 0) if self.chance(0.4) else self._mask(name, bits)
        else:
            first, second = self.operation("bitcast", bits, self.operands([source], size)), self._mask(name, bits)
        return self.operation(name, bits, [(bits, first), (bits, second)])

    def _mask(self, name: str, type_: Type) -> str:
        element = number_of(type_)
        assert isinstance(element, IntType)
        if name in ("shl", "lshr", "ashr"):
            return literal(type_, self.random.choice((1, element.width - 1, self.random.randrange(element.width))))
        top = 1 << element.width - 1
        return literal(type_, self.random.choice((top, top - 1))) if self.chance(0.55) else self.constant(type_)

    def _select(self, type_: Type, size: int) -> str:
        share = self.random.randrange(size) if self.chance(0.3) else 0
        tested = type_ if self.chance(0.85) else scalar_of(type_)
        test = self.condition(tested, share)
        (_, one), (_, other) = self.operands([type_, type_], size - 1 - share, 0.4)
        if size == 1 and self.chance(0.1):
            one, other = self.constant(type_), self.constant(type_)
        arms = f"{type_} {one}, {type_} {other}"
        return self.add(type_, f"select {self.flags(type_)}{shaped_like(tested, I1)} {test}, {arms}")

    def _freeze(self, type_: Type, size: int) -> str:
        return self.add(type_, f"freeze {type_} {self.value(type_, size - 1)}")

    def _across_lanes(self, type_: Type, size: int) -> str | None:
        random, element = self.random, scalar_of(type_)
        if not isinstance(type_, VectorType):
            vector = VectorType(self.lanes, element)
            if self.is_strict or self.chance(0.8):
                whole = self.value(vector, size - 1)
                return self.add(type_, f"extractelement {vector} {whole}, i64 {random.randrange(self.lanes)}")
            name = "vector.reduce." + random.choice(("fadd", "fadd", "fmul", "fmin", "fmax", "fminimum", "fmaximum"))
            if not self.can_write(name.removeprefix("vector.reduce.f"), type_):
                return None
            start = [(type_, self.constant(type_))] if len(signature(name)) == 3 else []
            return self.operation(name, type_, [*start, (vector, self.value(vector, size - 1))])
        if self.chance(0.3):
            (_, whole), (_, part) = self.operands([type_, element], size - 1)
            return self.add(
                type_, f"insertelement {type_} {whole}, {element} {part}, i64 {random.randrange(type_.count)}"
            )
        count = type_.count
        if self.chance(0.5):
            one, other = self.value(type_, size - 1), "poison"
            mask = [random.randrange(count) for _ in range(count)] if self.chance(0.7) else [0] * count
        else:
            (_, one), (_, other) = self.operands([type_, type_], size - 1, 0.3)
            keeps_lanes = self.chance(0.6)
            mask = [(n if keeps_lanes else random.randrange(count)) + count * self.chance(0.5) for n in range(count)]
        lanes = ", ".join([f"i32 {'poison' if not self.mix.is_run and self.chance(0.08) else n}" for n in mask])
        return self.add(type_, f"shufflevector {type_} {one}, {type_} {other}, <{count} x i32> <{lanes}>")

    def _condition(self, type_: Type, size: int) -> str:
        random, own, kind = self.random, shaped_like(type_, self.element), self.random.random()
        if size > 1 and kind < 0.22:
            share = random.randrange(size - 1) if self.chance(0.5) else 0
            one, other = self._condition(type_, 1 + share), self._condition(type_, 1)
            if self.chance(0.3):
                arms = random.choice(((other, literal(type_, 0)), (literal(type_, 1), other)))
                return self.add(type_, f"select {type_} {one}, {type_} {arms[0]}, {type_} {arms[1]}")
            return self.operation(
                random.choice(("and", "or", "and", "or", "xor")), type_, [(type_, one), (type_, other)]
            )
        if size > 1 and kind < 0.25:
            return self.operation("xor", type_, [(type_, self._condition(type_, size - 1)), (type_, literal(type_, 1))])
        kind = random.random()
        if kind < 0.14:
            mask = constants.some_classes(random)
            return self.operation("is.fpclass", type_, [*self.operands([own], size - 1), (I32, str(mask))])
        if kind < 0.22 and (bits := self._bits_type(own)):
            if self.chance(0.5):
                value = self.operation("bitcast", bits, self.operands([own], size - 1))
                predicate, bound = random.choice((("slt", 0), ("sgt", -1)))
                other = literal(bits, bound % (1 << self.element.format.width))
            else:
                value = self._masked(bits, own, size - 1) if self.chance(0.6) else self._integer(bits, size)
                predicate, other = random.choice(_INTEGER_ORDERS), self.constant(bits)
            return self.operation("icmp", type_, [(bits, value), (bits, other)], predicate)
        name = "fcmps" if self.is_strict and self.chance(0.5) else "fcmp"
        operands = self.operands([own, own], size - 1, 0.65)
        if operands[1][1][0] == "%" != operands[0][1][0]:  # Else most changes would only move the constant.
            operands.reverse()
        return self.operation(name, type_, operands, random.choice(_ORDERS))

    def _integer(self, type_: Type, size: int) -> str:
        random, own, kind = self.random, shaped_like(type_, self.element), self.random.random()
        if kind < 0.2 and type_ == self._bits_type(own):
            return self.operation("bitcast", type_, self.operands([own], size - 1))
        if kind < 0.5:
            name = random.choice(_TO_INTEGER[: 6 if self.is_strict else None])
            return self.operation(name, type_, self.operands([own], size - 1))
        if kind < 0.55 and scalar_of(type_) == I32 and not self.is_strict:
            return self._field("frexp", own, size, 1)
        if kind < 0.62:
            return self._select(type_, size)
        element = number_of(type_)
        assert isinstance(element, IntType)
        if kind < 0.8:
            narrow = shaped_like(type_, IntType(random.choice([n for n in (1, 1, 8, 16, 32) if n < element.width])))
            return self.operation(random.choice(("zext", "sext")), type_, self.operands([narrow], size - 1))
        name = random.choice(_ON_INTEGERS)
        if name in ("shl", "lshr", "ashr"):
            return self.operation(name, type_, [*self.operands([type_], size - 1), (type_, self._mask(name, type_))])
        return self.operation(name, type_, self.operands([type_, type_], size - 1, 0.7))
