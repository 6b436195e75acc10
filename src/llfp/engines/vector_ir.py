"""Bit-vector terms as LLVM IR on vectors, one input a lane.

A Boolean is an `i1`; any other term is held, zero-extended, in the least of `i32`, `i64` and `i128` that has room.
No instruction has a flag, and none that is selected can be poison.
"""

from collections.abc import Sequence
from functools import reduce

from llfp.engines.circuits import ARITHMETIC
from llfp.ieee.formats import DOUBLE, FLOAT, Format
from llfp.ieee.rounding import DOWNWARD, NEAREST, TOWARD_ZERO, UPWARD, round_scaled
from llfp.terms.term import Term

LANES = 16
MAX_WIDTH = 128
DIVISIONS = ("udiv", "urem", "sdiv", "srem")
ROUNDINGS = {TOWARD_ZERO: "trunc", NEAREST: "rint", UPWARD: "ceil", DOWNWARD: "floor"}
_HOST_TYPES = {FLOAT.width: "float", DOUBLE.width: "double"}


def container(width: int) -> int:
    return 1 if width == 1 else max(32, 1 << (width - 1).bit_length())


def integers(width: int) -> str:
    return f"<{LANES} x i{width}>"


def _floats(width: int) -> str:
    return f"<{LANES} x {_HOST_TYPES[width]}>"


def _splat(width: int, value: int) -> str:
    return f"splat (i{width} {value})"


def fmod_shifts(f: Format) -> range:
    """The powers of two by which long division in `double` scales the divisor, so that each step is exact."""
    digits = DOUBLE.fraction_bits - f.precision
    return range(0, f.max_exponent + 1 - f.least_exponent, digits)[::-1]


class Emitter:
    """Straight-line code. `names` holds the operand that stands for each term; the caller puts the variables in."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.declarations: set[str] = set()
        self.names: dict[Term, str] = {}

    def emit(self, instruction: str) -> str:
        name = f"%v{len(self.lines)}"
        self.lines.append(f"  {name} = {instruction}")
        return name

    def cast(self, value: str, source: int, to: int) -> str:
        if source == to:
            return value
        return self.emit(f"{'zext' if source < to else 'trunc'} {integers(source)} {value} to {integers(to)}")

    def compute(self, terms: Sequence[Term]) -> None:
        """Add the code of the terms, which are listed operands first."""
        for term in terms:
            if term.value is not None:
                self.names[term] = _splat(container(term.sort), term.value)
            elif term.op != "var":
                is_float = isinstance(term.data, Format)
                self.names[term] = self._float_operation(term) if is_float else self._bit_operation(term)

    def _binary(self, op: str, size: int, a: str, b: str | int) -> str:
        return self.emit(f"{op} {integers(size)} {a}, {_splat(size, b) if isinstance(b, int) else b}")

    def _select(self, condition: str, size: int, a: str, b: str) -> str:
        return self.emit(f"select {integers(1)} {condition}, {integers(size)} {a}, {integers(size)} {b}")

    def _unsigned(self, term: Term, size: int) -> str:
        return self.cast(self.names[term], container(term.sort), size)

    def _signed(self, term: Term, size: int) -> str:
        value, spare = self._unsigned(term, size), size - term.sort
        return self._binary("ashr", size, self._binary("shl", size, value, spare), spare) if spare else value

    def _bit_operation(self, term: Term) -> str:
        op, args, held = term.op, term.args, container(term.sort)
        ones = (1 << term.sort) - 1
        if op == "not":
            return self._binary("xor", held, self.names[args[0]], ones)
        if op in ("and", "or", "xor"):
            return reduce(lambda a, b: self._binary(op, held, a, b), [self.names[arg] for arg in args])
        if op == "ite":
            return self._select(self.names[args[0]], held, self.names[args[1]], self.names[args[2]])
        size = max(32, held, container(args[0].sort))
        a = (self._signed if op in ("slt", "sext", "ashr", "sdiv", "srem") else self._unsigned)(args[0], size)
        b = (self._signed if op in ("slt", "sdiv", "srem") else self._unsigned)(args[1], size) if args[1:] else ""
        if op in ("eq", "ult", "slt"):
            return self._binary(f"icmp {op}", size, a, b)
        if op == "concat":
            return self._binary("or", size, self._binary("shl", size, a, args[1].sort), b)
        if op in ("add", "sub", "mul"):
            value = self._binary(op, size, a, b)
        elif op in ("shl", "lshr", "ashr"):
            beyond = self._binary("ashr", size, a, size - 1) if op == "ashr" else "zeroinitializer"
            value = self._select(self._binary("icmp ult", size, b, size), size, self._binary(op, size, a, b), beyond)
        elif op in DIVISIONS:
            value = self._division(op, size, a, b)
        else:
            value = {"extract": lambda: self._binary("lshr", size, a, term.data), "sext": lambda: a}[op]()
        return self.cast(self._binary("and", size, value, ones), size, held)

    def _division(self, op: str, size: int, a: str, b: str) -> str:
        """As SMT-LIB has it. The divisors on which the processor would trap are replaced by 1."""
        by_zero = traps = self._binary("icmp eq", size, b, 0)
        if op in ("sdiv", "srem"):
            least, minus_one = self._binary("icmp eq", size, a, 1 << size - 1), self._binary("icmp eq", size, b, -1)
            traps = self._binary("or", 1, by_zero, self._binary("and", 1, least, minus_one))
        value = self._binary(op, size, a, self._select(traps, size, _splat(size, 1), b))
        special = _splat(size, -1) if op == "udiv" else a
        if op == "sdiv":
            special = self._select(self._binary("icmp slt", size, a, 0), size, _splat(size, 1), _splat(size, -1))
        return self._select(by_zero, size, special, value)

    def _as_float(self, value: str, size: int) -> str:
        return self.emit(f"bitcast {integers(size)} {value} to {_floats(size)}")

    def _as_bits(self, value: str, size: int) -> str:
        return self.emit(f"bitcast {_floats(size)} {value} to {integers(size)}")

    def _call(self, intrinsic: str, size: int, *operands: str) -> str:
        vector, name = _floats(size), f"@llvm.{intrinsic}.v{LANES}f{size}"
        self.declarations.add(f"declare {vector} {name}({', '.join([vector] * len(operands))})")
        return self.emit(f"call {vector} {name}({', '.join(f'{vector} {each}' for each in operands)})")

    def _float_operation(self, term: Term) -> str:
        """An operation on the bits of `float`s or `double`s. All but the comparisons take a constant mode first."""
        op, size = term.op, term.sort
        if op == "from_int":
            whole = max(32, container(term.args[1].sort))
            signed = self._signed(term.args[1], whole)
            return self._as_bits(self.emit(f"sitofp {integers(whole)} {signed} to {_floats(size)}"), size)
        source = term.args[1].sort
        operands = [self._as_float(self.names[arg], source) for arg in term.args if arg.sort == source]
        if op in ("flt", "feq"):
            return self.emit(f"fcmp o{op[1:]} {_floats(source)} {', '.join(operands)}")
        if op == "convert":
            cast = "fpext" if source < size else "fptrunc"
            value = self.emit(f"{cast} {_floats(source)} {operands[0]} to {_floats(size)}")
        elif op == "fround":
            value = self._call(ROUNDINGS[term.args[0].data], size, *operands)
        elif op in ("fsqrt", "fma"):
            value = self._call("sqrt" if op == "fsqrt" else op, size, *operands)
        elif op == "frem":
            value = self._fmod(term.data, *operands)
        else:
            assert op in ARITHMETIC
            value = self.emit(f"{op} {_floats(size)} {', '.join(operands)}")
        return self._as_bits(value, size)

    def _fmod(self, f: Format, x: str, y: str) -> str:
        """The remainder of values of `f` that are held in `double`s, by long division."""
        size, vector = DOUBLE.width, _floats(DOUBLE.width)
        dividend, divisor = self._call("fabs", size, x), self._call("fabs", size, y)
        left = dividend
        for shift in fmod_shifts(f):
            power = round_scaled(DOUBLE, NEAREST, False, 1, shift)
            scaled = self.emit(f"fmul {vector} {divisor}, splat (double 0x{power:016X})")
            quotient = self._call("trunc", size, self.emit(f"fdiv {vector} {left}, {scaled}"))
            left = self.emit(f"fsub {vector} {left}, {self.emit(f'fmul {vector} {quotient}, {scaled}')}")
        is_less = self.emit(f"fcmp olt {vector} {dividend}, {divisor}")  # as it is for an infinite divisor
        signed = self._call("copysign", size, left, x)
        return self.emit(f"select {integers(1)} {is_less}, {vector} {x}, {vector} {signed}")
