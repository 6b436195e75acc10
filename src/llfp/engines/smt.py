"""The SMT engine: Bitwuzla, and Z3 for arithmetic in the formats that Bitwuzla lacks. It takes lowered terms."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from llfp import clock
from llfp.engines.circuits import ARITHMETIC, remainder
from llfp.engines.exact import Model
from llfp.engines.solvers import Z3, Bitwuzla
from llfp.ieee.formats import DOUBLE, FLOAT, HALF, QUAD, Format
from llfp.ieee.rounding import NEAREST
from llfp.terms.term import Symbol, Term, walk

_BITWUZLA_FORMATS = (HALF, FLOAT, DOUBLE, QUAD)
MULTIPLYING = ("mul", "udiv", "urem", "sdiv", "srem")
_MODES = ("RTZ", "RNE", "RTP", "RTN", "RNA")
_ON_BITS = {
    **{op: f"BV_{op.upper()}" for op in "not and or xor add sub mul udiv urem sdiv srem shl ashr concat".split()},  # noqa: SIM905
    "lshr": "BV_SHR",
    "ult": "BV_ULT",
    "slt": "BV_SLT",
    "eq": "EQUAL",
}
_ON_FLOATS = {"fadd": "FP_ADD", "fmul": "FP_MUL", "fdiv": "FP_DIV", "fma": "FP_FMA", "fsqrt": "FP_SQRT"}


class _Translation:
    """A one-bit term is a Boolean to the solver, a bit-vector, or both, as its uses ask."""

    def __init__(self, solver: Bitwuzla | Z3) -> None:
        self.solver = solver
        self.definitions: list[Any] = []
        self._as_bits: dict[Term, Any] = {}
        self._as_truth: dict[Term, Any] = {}
        self._names: dict[Symbol, str] = {}
        self._one, self._zero = solver.bits(1, 1), solver.bits(1, 0)

    def bits(self, term: Term) -> Any:
        if term not in self._as_bits:
            self._as_bits[term] = self.solver.term("ITE", (self._as_truth[term], self._one, self._zero))
        return self._as_bits[term]

    def truth(self, term: Term) -> Any:
        if term not in self._as_truth:
            self._as_truth[term] = self.solver.term("EQUAL", (self._as_bits[term], self._one))
        return self._as_truth[term]

    def _name(self, symbol: Symbol) -> str:
        """A name that is a plain SMT-LIB symbol, whatever the user's functions are called."""
        if symbol not in self._names:
            plain = "".join(c if c.isascii() and c.isalnum() else "_" for c in symbol.name)
            self._names[symbol] = f"{plain}_{len(self._names)}"
        return self._names[symbol]

    def add(self, term: Term) -> None:
        op, args, solver = term.op, term.args, self.solver
        if term in self._as_bits or term in self._as_truth:
            return
        if op == "frem" and (isinstance(solver, Z3) or term.data not in _BITWUZLA_FORMATS):
            # Z3's fp.rem is never used: before 5.3 it is wrong for a subnormal divisor.
            own = remainder(term.data, args[1], args[2], nearest=args[0].value == NEAREST)
            for each in walk([own]):
                self.add(each)
            self._as_bits[term] = self.bits(own)
        elif term.sort == 1 and op in ("not", "and", "or", "xor", "ite"):
            self._as_truth[term] = solver.term(op.upper(), [self.truth(arg) for arg in args])
        elif op in ("eq", "ult", "slt"):
            self._as_truth[term] = solver.term(_ON_BITS[op], [self.bits(arg) for arg in args])
        else:
            self._as_bits[term] = self._bit_vector(term)

    def _bit_vector(self, term: Term) -> Any:
        op, solver = term.op, self.solver
        if term.value is not None:
            return solver.bits(term.sort, term.value)
        if op == "ite":
            return solver.term("ITE", (self.truth(term.args[0]), self.bits(term.args[1]), self.bits(term.args[2])))
        args = [self.bits(arg) for arg in term.args]
        if op == "extract":
            return solver.term("BV_EXTRACT", args, (term.data + term.sort - 1, term.data))
        if op == "sext":
            return solver.term("BV_SIGN_EXTEND", args, (term.sort - term.args[0].sort,))
        if op == "var":
            return solver.unknown(self._name(term.data), term.sort)
        if op == "apply":
            return solver.call(self._name(term.data), term.sort, args, [arg.sort for arg in term.args])
        return self._arithmetic(term, args[1:]) if op in ARITHMETIC else solver.term(_ON_BITS[op], args)

    def _arithmetic(self, term: Term, operands: Sequence[Any]) -> Any:
        solver, mode = self.solver, term.args[0]
        f: Format = term.data

        def as_float(bits: Any) -> Any:
            return solver.term("FP_TO_FP_FROM_BV", (bits,), (f.exponent_bits, f.precision))

        def pick(otherwise: Any, number: int) -> Any:
            is_it = solver.term("EQUAL", (self.bits(mode), solver.bits(mode.sort, number)))
            return solver.term("ITE", (is_it, solver.mode(_MODES[number]), otherwise))

        floats = [as_float(each) for each in operands]
        if term.op == "frem":
            value = solver.term("FP_REM", floats) if mode.value == NEAREST else self._fmod(*floats)
        elif mode.value is None:
            value = solver.term(_ON_FLOATS[term.op], (reduce(pick, range(4), solver.mode(_MODES[4])), *floats))
        else:
            value = solver.term(_ON_FLOATS[term.op], (solver.mode(_MODES[mode.value]), *floats))
        # SMT-LIB cannot convert a float to its bits, so they are a new variable that converts to the float.
        result = solver.unknown(f"result.{len(self.definitions)}", f.width)
        self.definitions.append(solver.term("EQUAL", (as_float(result), value)))
        return result

    def _fmod(self, x: Any, y: Any) -> Any:
        make = self.solver.term
        divisor = make("FP_ABS", (y,))
        nearest = make("FP_REM", (make("FP_ABS", (x,)), divisor))
        wrapped = make("FP_ADD", (self.solver.mode("RNE"), nearest, divisor))
        size = make("ITE", (make("FP_IS_NEG", (nearest,)), wrapped, nearest))
        return make("ITE", (make("FP_IS_NEG", (x,)), make("FP_NEG", (size,)), size))


def solve(formula: Term, deadline: float, dump: Callable[[str], None] | None = None, z3: bool = False) -> Model | None:
    """A model of the formula, or None if it has none. Raises `TimeoutError` at the deadline, by `clock.now`."""
    if formula.value is not None:
        return Model() if formula.value else None
    clock.check()
    if clock.now() >= deadline:
        raise TimeoutError
    terms = walk([formula])
    z3 = z3 or any(term.op in _ON_FLOATS and term.data not in _BITWUZLA_FORMATS for term in terms)
    # Without multipliers or dividers, preprocessing a small query takes longer than solving it.
    preprocess = len(terms) > 2000 or any(term.op in ARITHMETIC or term.op in MULTIPLYING for term in terms)
    translation = _Translation(Z3(deadline) if z3 else Bitwuzla(deadline, preprocess))
    for term in terms:
        translation.add(term)
    if not translation.solver.check([translation.truth(formula), *translation.definitions], dump):
        return None

    def value(term: Term) -> int:
        return translation.solver.value(translation.bits(term))

    return Model(
        {term: value(term) for term in terms if term.op == "var"},
        {(term.data, tuple(map(value, term.args))): value(term) for term in terms if term.op == "apply"},
    )
