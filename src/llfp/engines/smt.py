"""The SMT engine: Bitwuzla, and Z3 for arithmetic in the formats that Bitwuzla lacks. It takes lowered terms."""

import time
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, Protocol

from llfp.engines.circuits import ARITHMETIC
from llfp.engines.exact import Model
from llfp.ieee.formats import DOUBLE, FLOAT, HALF, QUAD, Format
from llfp.ieee.rounding import NEAREST
from llfp.terms.term import Symbol, Term, walk

_BITWUZLA_FORMATS = (HALF, FLOAT, DOUBLE, QUAD)
_MULTIPLYING = ("mul", "udiv", "urem", "sdiv", "srem")
_MODES = ("RTZ", "RNE", "RTP", "RTN", "RNA")


class _Solver(Protocol):
    """The little of SMT-LIB that the translation needs. Operators go by Bitwuzla's names."""

    def term(self, operator: str, args: Sequence[Any], indices: Sequence[int] = ()) -> Any: ...
    def bits(self, width: int, value: int) -> Any: ...
    def unknown(self, name: str, width: int) -> Any: ...
    def call(self, name: str, width: int, args: Sequence[Any], widths: Sequence[int]) -> Any: ...
    def mode(self, name: str) -> Any: ...
    def check(self, assertions: Sequence[Any], dump: Callable[[str], None] | None) -> bool: ...
    def value(self, term: Any) -> int: ...


class _Bitwuzla:
    def __init__(self, milliseconds: int, preprocess: bool) -> None:
        import bitwuzla

        self._api, self._terms, options = bitwuzla, bitwuzla.TermManager(), bitwuzla.Options()
        options.set(bitwuzla.Option.PRODUCE_MODELS, True)
        options.set(bitwuzla.Option.PREPROCESS, preprocess)
        options.set(bitwuzla.Option.TIME_LIMIT_PER, milliseconds)
        self._solver = bitwuzla.Bitwuzla(self._terms, options)
        self._kinds = bitwuzla.Kind.__members__
        self._functions: dict[str, Any] = {}

    def term(self, operator: str, args: Sequence[Any], indices: Sequence[int] = ()) -> Any:
        return self._terms.mk_term(self._kinds[operator], list(args), list(indices))

    def bits(self, width: int, value: int) -> Any:
        return self._terms.mk_bv_value(self._terms.mk_bv_sort(width), f"{value:x}", 16)

    def unknown(self, name: str, width: int) -> Any:
        return self._terms.mk_const(self._terms.mk_bv_sort(width), name)

    def call(self, name: str, width: int, args: Sequence[Any], widths: Sequence[int]) -> Any:
        if name not in self._functions:
            sort = self._terms.mk_bv_sort
            self._functions[name] = self._terms.mk_const(
                self._terms.mk_fun_sort(list(map(sort, widths)), sort(width)), name
            )
        return self.term("APPLY", [self._functions[name], *args])

    def mode(self, name: str) -> Any:
        return self._terms.mk_rm_value(self._api.RoundingMode[name])

    def check(self, assertions: Sequence[Any], dump: Callable[[str], None] | None) -> bool:
        self._solver.assert_formula(*assertions)
        if dump:
            dump(self._solver.print_formula())
        answer = self._solver.check_sat()
        if answer == self._api.Result.UNKNOWN:
            raise TimeoutError
        return bool(answer == self._api.Result.SAT)

    def value(self, term: Any) -> int:
        return int(self._solver.get_value(term).value(16), 16)


class _Z3:
    def __init__(self, milliseconds: int) -> None:
        import z3

        self._api, self._milliseconds = z3, milliseconds
        self._operators: dict[str, Callable[..., Any]] = {
            "NOT": z3.Not, "AND": z3.And, "OR": z3.Or, "XOR": z3.Xor, "ITE": z3.If, "BV_ULT": z3.ULT,
            "BV_UDIV": z3.UDiv, "BV_UREM": z3.URem, "BV_SREM": z3.SRem, "BV_SHR": z3.LShR, "BV_CONCAT": z3.Concat,
            "BV_EXTRACT": z3.Extract, "BV_SIGN_EXTEND": z3.SignExt, "FP_ADD": z3.fpAdd, "FP_MUL": z3.fpMul,
            "FP_DIV": z3.fpDiv, "FP_FMA": z3.fpFMA, "FP_SQRT": z3.fpSqrt, "FP_REM": z3.fpRem, "FP_ABS": z3.fpAbs,
            "FP_NEG": z3.fpNeg, "FP_IS_NEG": z3.fpIsNegative, "FP_IS_ZERO": z3.fpIsZero,
            "FP_TO_FP_FROM_BV": lambda e, p, a: z3.fpBVToFP(a, z3.FPSort(e, p)),
            "EQUAL": lambda a, b: z3.BoolRef(z3.Z3_mk_eq(a.ctx_ref(), a.as_ast(), b.as_ast()), a.ctx),
            **{
                f"BV_{name}": getattr(z3.BitVecRef, f"__{method}__")
                for name, method in {
                    "NOT": "invert", "AND": "and", "OR": "or", "XOR": "xor", "ADD": "add", "SUB": "sub", "MUL": "mul",
                    "SDIV": "truediv", "SHL": "lshift", "ASHR": "rshift", "SLT": "lt",
                }.items()
            },
        }  # fmt: skip

    def term(self, operator: str, args: Sequence[Any], indices: Sequence[int] = ()) -> Any:
        return self._operators[operator](*indices, *args)

    def bits(self, width: int, value: int) -> Any:
        return self._api.BitVecVal(value, width)

    def unknown(self, name: str, width: int) -> Any:
        return self._api.BitVec(name, width)

    def call(self, name: str, width: int, args: Sequence[Any], widths: Sequence[int]) -> Any:
        return self._api.Function(name, *map(self._api.BitVecSort, (*widths, width)))(*args)

    def mode(self, name: str) -> Any:
        return getattr(self._api, name)()

    def check(self, assertions: Sequence[Any], dump: Callable[[str], None] | None) -> bool:
        solver = self._api.Solver()
        solver.set(timeout=self._milliseconds)
        solver.add(*assertions)
        if dump:
            dump(solver.to_smt2())
        answer = solver.check()
        if answer == self._api.unknown:
            raise TimeoutError
        self._model = solver.model() if answer == self._api.sat else None
        return self._model is not None

    def value(self, term: Any) -> int:
        assert self._model is not None
        return int(self._model.eval(term, model_completion=True).as_long())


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

    def __init__(self, solver: _Solver) -> None:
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
            self._names[symbol] = (
                "".join(c if c.isascii() and c.isalnum() else "_" for c in symbol.name) + f"_{len(self._names)}"
            )
        return self._names[symbol]

    def add(self, term: Term) -> None:
        op, args, solver = term.op, term.args, self.solver
        if term.sort == 1 and op in ("not", "and", "or", "xor", "ite"):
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
        else:
            rounding = (
                reduce(pick, range(4), solver.mode(_MODES[4]))
                if mode.value is None
                else solver.mode(_MODES[mode.value])
            )
            value = solver.term(_ON_FLOATS[term.op], (rounding, *floats))
        # SMT-LIB has no way from a float to its bits, but the other way can define them.
        result = solver.unknown(f"result.{len(self.definitions)}", f.width)
        self.definitions.append(solver.term("EQUAL", (as_float(result), value)))
        return result

    def _fmod(self, x: Any, y: Any) -> Any:
        make = self.solver.term
        divisor = make("FP_ABS", (y,))
        nearest = make("FP_REM", (make("FP_ABS", (x,)), divisor))
        size = make(
            "ITE", (make("FP_IS_NEG", (nearest,)), make("FP_ADD", (self.solver.mode("RNE"), nearest, divisor)), nearest)
        )
        return make("ITE", (make("FP_IS_NEG", (x,)), make("FP_NEG", (size,)), size))


def solve(formula: Term, deadline: float, dump: Callable[[str], None] | None = None, z3: bool = False) -> Model | None:
    """A model of the formula, or None if it has none. Raises `TimeoutError` at the deadline, a monotonic time."""
    if formula.value is not None:
        return Model() if formula.value else None
    milliseconds = int((deadline - time.monotonic()) * 1000)
    if milliseconds <= 0:
        raise TimeoutError
    terms = walk([formula])
    z3 = z3 or any(term.op in ARITHMETIC and term.data not in _BITWUZLA_FORMATS for term in terms)
    # Without multipliers or dividers, preprocessing a small query takes longer than solving it.
    preprocess = len(terms) > 2000 or any(term.op in ARITHMETIC or term.op in _MULTIPLYING for term in terms)
    translation = _Translation(_Z3(milliseconds) if z3 else _Bitwuzla(milliseconds, preprocess))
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
