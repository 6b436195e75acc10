"""A condition as plain IR, which is its definition."""

from fractions import Fraction
from itertools import count
from typing import NamedTuple

from llfp.check.folds.language import CLASSES, COMPARISONS, Node
from llfp.errors import InputError, UnsupportedError
from llfp.ieee.formats import ALL, DOUBLE_DOUBLE, FINITE, FLOAT, FORMATS, NORM, NZERO, SUB, ZERO, Format
from llfp.ieee.rounding import NEAREST, round_ratio, round_scaled
from llfp.ir import intrinsic_suffix
from llfp.ir.attributes import declared_denormal_modes
from llfp.ir.literals import write_float, write_integer
from llfp.ir.model import Function
from llfp.ir.names import canonical_name
from llfp.ir.opcodes import shape
from llfp.ir.types import I1, FloatType, IntType, Type, VectorType, scalar_of
from llfp.semantics.function_flags import implied_flags

_OPCODES = {"+": "fadd", "-": "fsub", "*": "fmul", "/": "fdiv"}
_FCMP = dict(zip(COMPARISONS, ("oeq", "une", "olt", "ole", "ogt", "oge"), strict=True))
_ICMP = dict(zip(COMPARISONS, ("eq", "ne", "slt", "sle", "sgt", "sge"), strict=True))
_OF_INTEGERS = {"zero": "eq", "positive": "sgt", "negative": "slt", "false": "eq", "true": "ne"}


class Operand(NamedTuple):
    type: Type
    text: str

    def __str__(self) -> str:
        return f"{self.type} {self.text}"

    @property
    def format(self) -> Format:
        if not isinstance(element := scalar_of(self.type), FloatType):
            raise InputError(f"a float is needed, not {self.type}")
        return element.format

    def as_float(self) -> "Operand":
        return Operand(_shaped(self.type, FloatType(self.format)), self.text)


def _shaped(like: Type, element: Type) -> Type:
    return VectorType(like.count, element, like.scalable) if isinstance(like, VectorType) else element


def _constant(type_: Type, bits: int) -> Operand:
    element = scalar_of(type_)
    if isinstance(element, FloatType):
        text = write_float(element.format.to_stored(bits), element.format)
    else:
        assert isinstance(element, IntType)
        text = write_integer(bits % (1 << element.width), element.width)
    return Operand(type_, text if type_ == element else f"splat ({element} {text})")


def _number(word: str, type_: Type) -> Operand:
    element, size = scalar_of(type_), word.removeprefix("-")
    is_negative, value = size != word, None
    if size[0].isdigit():
        value = Fraction(2) ** int(size[2:]) if size.startswith("2^") else Fraction(size)
    if isinstance(element, IntType):
        if value is None or value.denominator > 1 or value >= (1 << element.width - 1) + is_negative:
            raise InputError(f"{word} is not a signed {element}")
        return _constant(type_, int(-value if is_negative else value))
    assert isinstance(element, FloatType)
    f = element.format
    if value is None:
        named = {"inf": f.infinity, "max": f.largest, "min_normal": f.least_normal, "min_subnormal": 1}
        bits = named.get(size, f.one - f.fraction_bits * f.least_normal)
    elif (bits := round_ratio(f, NEAREST, False, *value.as_integer_ratio())) in (0, f.infinity) and value:
        raise InputError(f"{word} is out of the range of {f}")
    return _constant(type_, bits | f.sign_bit * is_negative)


def _classes(node: Node) -> tuple[Node, int] | None:
    """The subject and the mask of a condition that only tests the class of one value."""
    if node.op == "is":
        return (node.args[0], CLASSES[node.word]) if node.word in CLASSES else None
    parts = [_classes(each) for each in node.args] if node.op in ("not", "and", "or") else [None]
    (a, b) = parts[0], parts[-1]
    if a is None or b is None or a[0] != b[0]:
        return None
    return a[0], ALL & ~a[1] if node.op == "not" else a[1] & b[1] if node.op == "and" else a[1] | b[1]


class Lowering:
    """Collects instructions for the start of a function. Raises `InputError`s that have no place."""

    def __init__(self, function: Function) -> None:
        self._parameters = {each.name: each.type for each in function.parameters}
        names = [*self._parameters, *(each.name for each in function.blocks)]
        names += [each.name or "" for each in function.instructions()]
        prefixes = (f"pre{number or ''}." for number in count())
        self.prefix = next(each for each in prefixes if not any(name.startswith(each) for name in names))
        self._is_strict = "strictfp" in function.attributes
        is_flushing = not set(declared_denormal_modes(function.attributes)) <= {"", "ieee"}
        self._has_flags = bool(implied_flags(function))
        self._is_plain = not (self._is_strict or is_flushing or self._has_flags)
        self._made: dict[str, Operand] = {}
        self.named: dict[str, Type] = {}
        """The arguments that the conditions name."""

    @property
    def lines(self) -> list[str]:
        return [f"{result.text} = {text}" for text, result in self._made.items()]

    def holds(self, node: Node) -> Operand:
        """Whether the condition holds in every lane. One that is refused leaves no instruction."""
        before = dict(self._made)
        try:
            return self._in_all_lanes(node)
        except (InputError, UnsupportedError):
            self._made = before
            raise

    def assumption(self, condition: str, bundles: str = "") -> str:
        return f"call void @llvm.assume(i1 {condition}){' strictfp' * self._is_strict}{bundles}"

    def _emit(self, type_: Type, text: str) -> Operand:
        # There it would raise, flush or take the function's flags, and so change it or mean something else.
        gives_float = isinstance(scalar_of(type_), FloatType)
        if (not self._is_plain and text.startswith(("f", "sitofp"))) or (self._has_flags and gives_float):
            raise UnsupportedError("a condition that computes with floats, under strictfp, flushing or fast-math")
        return self._made.setdefault(text, Operand(type_, f"%{self.prefix}{len(self._made)}"))

    def _binary(self, opcode: str, a: Operand, b: Operand | int) -> Operand:
        b = _constant(a.type, b) if isinstance(b, int) else b
        if a.type != b.type:
            raise InputError(f"the operands have different types, {a.type} and {b.type}")
        return self._emit(_shaped(a.type, I1) if "cmp" in opcode else a.type, f"{opcode} {a}, {b.text}")

    def _cast(self, opcode: str, a: Operand, element: Type) -> Operand:
        return self._emit(to := _shaped(a.type, element), f"{opcode} {a} to {to}")

    def _call(self, name: str, result: Type, *operands: Operand) -> Operand:
        callee, given = f"llvm.{name}.{intrinsic_suffix(operands[0].type)}", ", ".join(map(str, operands))
        return self._emit(result, f"call {result} @{callee}({given}){' strictfp' * self._is_strict}")

    def _join(self, opcode: str, first: Operand, *others: Operand) -> Operand:
        for each in others:
            first = self._binary(opcode, self._in_lanes_of(first, each), self._in_lanes_of(each, first))
        return first

    def _in_lanes_of(self, test: Operand, other: Operand) -> Operand:
        """A scalar's test goes with each lane of a vector's."""
        if shape(test.type) == shape(other.type) or other.type == I1:
            return test
        if test.type != I1:
            raise InputError("conditions on vectors of different lengths can only be joined by an outermost `and`")
        return self._emit(other.type, f"select {test}, {_constant(other.type, 1)}, {_constant(other.type, 0)}")

    def _in_all_lanes(self, node: Node) -> Operand:
        if node.op == "and" and not _classes(node):
            return self._join("and", *map(self._in_all_lanes, node.args))
        test = self._condition(node)
        return test if test.type == I1 else self._call("vector.reduce.and", I1, test)

    def _in_class(self, x: Operand, mask: int) -> Operand:
        return self._call("is.fpclass", _shaped(x.type, I1), x, _constant(IntType(32), mask))

    def _bits(self, x: Operand) -> Operand:
        return self._cast("bitcast", x, IntType(x.format.stored_width))

    def _condition(self, node: Node) -> Operand:
        if (found := _classes(node)) and isinstance(scalar_of((x := self._value(found[0])).type), FloatType):
            return self._in_class(x, found[1])
        if node.op in ("and", "or"):
            return self._join(node.op, *map(self._condition, node.args))
        if node.op == "not":
            return self._binary("xor", self._condition(node.args[0]), 1)
        if node.op == "is":
            x = self._value(node.args[0])
            if node.word in ("constant", "noundef"):
                return _constant(I1, 1)  # as every argument that is named
            if isinstance(element := scalar_of(x.type), IntType):
                return self._of_integer(x, element.width, node.word)
            x = x.as_float()
            return self._is_exact(node.args[0], x) if node.word == "exact" else self._of_float(x, node.word)
        a, b = self._operands(node)
        if isinstance(scalar_of(a.type), IntType):
            return self._binary(f"icmp {_ICMP[node.op]}", a, b)
        return self._binary(f"fcmp {_FCMP[node.op]}", a.as_float(), b)

    def _operands(self, node: Node) -> tuple[Operand, Operand]:
        """A number takes the type of the other."""
        a, b = node.args
        if a.op == "number":
            right = self._value(b)
            return self._value(a, right.type), right
        return (left := self._value(a)), self._value(b, left.type)

    def _value(self, node: Node, wanted: Type | None = None) -> Operand:
        if node.op == "number":
            if wanted is None or not isinstance(scalar_of(wanted), IntType | FloatType):
                raise InputError(f"the number {node.word} must stand beside a float or an integer, to have a type")
            return _number(node.word, wanted)
        if node.op == "argument":
            name = node.word if node.word in self._parameters else canonical_name(node.word.strip('"'))
            if name not in self._parameters:
                raise InputError(f"there is no argument `%{node.word}`")
            self.named[name] = type_ = self._parameters[name]
            if scalar_of(type_) == FloatType(DOUBLE_DOUBLE):
                raise UnsupportedError("a condition on a ppc_fp128")
            return Operand(type_, f"%{name}")
        if node.op in _OPCODES:
            a, b = self._operands(node)
            return self._binary(_OPCODES[node.op], a.as_float(), b)
        x = self._value(node.args[0])
        if node.op == "unsigned":
            if not isinstance(element := scalar_of(x.type), IntType):
                raise InputError("`unsigned` takes an integer")
            return self._cast("zext", x, IntType(element.width + 1))
        if node.op in FORMATS:
            return self._converted(x, FORMATS[node.op])
        x = x.as_float()
        return self._call("fabs", x.type, x) if node.op == "abs" else self._emit(x.type, f"fneg {x}")

    def _converted(self, x: Operand, to: Format) -> Operand:
        if to is DOUBLE_DOUBLE:
            raise UnsupportedError("a condition on a ppc_fp128")
        if isinstance(scalar_of(x.type), IntType):
            return self._cast("sitofp", x, FloatType(to))
        if to.holds(x.format):
            return x if to is x.format else self._cast("fpext", x, FloatType(to))
        return self._cast("fptrunc", x if x.format.holds(to) else self._converted(x, FLOAT), FloatType(to))

    def _of_integer(self, n: Operand, width: int, word: str) -> Operand:
        to = word.removeprefix("lossless in ")
        if word in _OF_INTEGERS:
            return self._binary(f"icmp {_OF_INTEGERS[word]}", n, 0)
        if word == "a power of two":
            return self._binary("icmp eq", self._call("ctpop", n.type, n), 1)
        if to == word:
            raise InputError(f"`{word}` is not a property of an integer")
        if to not in FORMATS:
            digits = min(int(to[1:]) - (to[0] == "i"), width - 1)
            least = -1 << digits if to[0] == "i" else 0
            return self._join("and", self._binary("icmp sge", n, least), self._binary("icmp sle", n, (1 << digits) - 1))
        # One more bit holds whatever rounding gives, and an infinity saturates beyond the range.
        wide, x = self._cast("sext", n, IntType(width + 1)), self._converted(n, FORMATS[to])
        return self._binary("icmp eq", self._call(f"fptosi.sat.{intrinsic_suffix(wide.type)}", wide.type, x), wide)

    def _of_float(self, x: Operand, word: str) -> Operand:
        f, to = x.format, word.removeprefix("lossless in ")
        if word.startswith("sign-"):
            return self._binary("icmp slt" if word == "sign-negative" else "icmp sge", self._bits(x), 0)
        if word == "a power of two":
            fraction = self._binary("and", self._bits(x), f.least_normal - 1)
            normal = self._join("and", self._in_class(x, NORM), self._binary("icmp eq", fraction, 0))
            one_bit = self._binary("icmp eq", self._binary("and", fraction, self._binary("add", fraction, -1)), 0)
            return self._join("or", normal, self._join("and", self._in_class(x, SUB), one_bit))
        if word in ("true", "false"):
            raise InputError(f"`{word}` is not a property of a float")
        if to in FORMATS:
            return self._binary("fcmp oeq", self._converted(self._converted(x, FORMATS[to]), f), x)
        is_whole = self._binary("fcmp oeq", self._call("trunc", x.type, x), x)
        if word == "an integer":
            return self._join("and", is_whole, self._in_class(x, FINITE))
        limit = round_scaled(f, NEAREST, False, 1, int(to[1:]) - (to[0] == "i"))
        ends = (
            self._binary("fcmp oge", x, limit | f.sign_bit if to[0] == "i" else 0),
            self._binary("fcmp olt", x, limit),
        )
        return self._join("and", is_whole, self._in_class(x, FINITE & ~NZERO), *ends)

    def _lowest_bit(self, x: Operand) -> Operand:
        """The exponent of the lowest set bit of a number that is not zero, counted from 1 for the least subnormal."""
        f, bits = x.format, self._bits(x)
        field = self._binary("lshr", bits, f.stored_width - 1 - f.exponent_bits)
        field = self._binary("and", field, 2 * f.max_exponent + 1)
        is_zero = self._binary("icmp eq", field, 0)
        exponent = self._emit(bits.type, f"select {is_zero}, {_constant(bits.type, 1)}, {field}")
        zeros = self._call("cttz", bits.type, self._binary("or", bits, f.least_normal), _constant(I1, 0))
        return self._binary("add", exponent, zeros)

    def _keeps_lowest_bit(self, a: Operand, b: Operand, product: Operand) -> Operand:
        """A product's lowest set bit is that of its factors' lowest, and it is the first that rounding takes away."""
        expected = self._binary("add", self._lowest_bit(a), self._lowest_bit(b))
        return self._binary(
            "icmp eq", expected, self._binary("add", self._lowest_bit(product), 1 - a.format.least_exponent)
        )

    def _is_exact(self, node: Node, result: Operand) -> Operand:
        """Whether the last operation needs no rounding, and it and its operands are finite."""
        finite = self._in_class(result, FINITE)
        if node.op in FORMATS:
            return self._join("and", finite, self._condition(Node("is", node.args, f"lossless in {node.op}")))
        if node.op not in _OPCODES:
            raise InputError("only a sum, a difference, a product, a quotient or a conversion can be `exact`")
        a, b = self._operands(node)
        if node.op in "+-":  # Taking the larger term away again is exact.
            b = b if node.op == "+" else self._emit(b.type, f"fneg {b}")
            back = (self._binary("fcmp oeq", self._binary("fsub", result, x), y) for x, y in ((a, b), (b, a)))
            return self._join("and", finite, *back)
        if node.op == "*":
            kept = self._join("and", self._in_class(result, NORM | SUB), self._keeps_lowest_bit(a, b, result))
            return self._join("and", finite, self._join("or", self._in_class(a, ZERO), self._in_class(b, ZERO), kept))
        if a == _constant(a.type, a.format.one):
            return self._join("and", finite, self._of_float(b, "a power of two"))
        undone = self._binary("fcmp oeq", self._binary("fmul", result, b), a)
        kept = self._join("or", self._in_class(a, ZERO), self._keeps_lowest_bit(result, b, a))
        return self._join("and", finite, undone, kept)
