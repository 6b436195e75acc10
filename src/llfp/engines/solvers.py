"""Bitwuzla and Z3 behind one interface, in which operators go by Bitwuzla's names. Each is imported on first use.

Their own time limits count wall time, so each is instead stopped from outside, at a deadline of `clock.now`.
"""

from collections.abc import Callable, Sequence
from time import monotonic
from typing import Any

from llfp import clock

_POLL_SECONDS = 0.002


class Bitwuzla:
    def __init__(self, deadline: float, preprocess: bool) -> None:
        import bitwuzla

        self._api, self._terms, options = bitwuzla, bitwuzla.TermManager(), bitwuzla.Options()
        options.set(bitwuzla.Option.PRODUCE_MODELS, True)
        options.set(bitwuzla.Option.PREPROCESS, preprocess)
        self._solver = bitwuzla.Bitwuzla(self._terms, options)
        # The terminator is called very often. Wall time is cheaper to read, and never lags processor time.
        earliest = monotonic() + deadline - clock.now()
        self._solver.configure_terminator(lambda: monotonic() > earliest and clock.now() > deadline)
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
            signature = self._terms.mk_fun_sort(list(map(sort, widths)), sort(width))
            self._functions[name] = self._terms.mk_const(signature, name)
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


class Z3:
    def __init__(self, deadline: float) -> None:
        import z3

        self._api, self._deadline = z3, deadline
        self._operators: dict[str, Callable[..., Any]] = {
            "NOT": z3.Not, "AND": z3.And, "OR": z3.Or, "XOR": z3.Xor, "ITE": z3.If, "BV_ULT": z3.ULT,
            "BV_UDIV": z3.UDiv, "BV_UREM": z3.URem, "BV_SREM": z3.SRem, "BV_SHR": z3.LShR, "BV_CONCAT": z3.Concat,
            "BV_EXTRACT": z3.Extract, "BV_SIGN_EXTEND": z3.SignExt, "FP_ADD": z3.fpAdd, "FP_MUL": z3.fpMul,
            "FP_DIV": z3.fpDiv, "FP_FMA": z3.fpFMA, "FP_SQRT": z3.fpSqrt,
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
        solver.add(*assertions)
        if dump:
            dump(solver.to_smt2())
        answer = self._check_in_time(solver)
        if answer == self._api.unknown:
            raise TimeoutError
        self._model = solver.model() if answer == self._api.sat else None
        return self._model is not None

    def _check_in_time(self, solver: Any) -> Any:
        from threading import Event, Thread

        def watch() -> None:
            while not finished.wait(min(max(self._deadline - clock.now(), _POLL_SECONDS), 1)):
                if clock.now() > self._deadline:
                    solver.interrupt()

        finished, watcher = Event(), Thread(target=watch)
        watcher.start()
        try:
            return solver.check()
        finally:
            finished.set()
            watcher.join()

    def value(self, term: Any) -> int:
        assert self._model is not None
        return int(self._model.eval(term, model_completion=True).as_long())
