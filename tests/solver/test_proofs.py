"""`bench/theorems.py` leaves no fact out, and refutes what is false."""

import ast
import sys
from importlib.util import module_from_spec, spec_from_file_location
from math import inf
from pathlib import Path
from random import Random

import pytest
from engines import native_rows
from support import REPOSITORY
from terms.expressions import Table

from llfp.ieee.formats import FLOAT, HALF
from llfp.ieee.rounding import MODE_NAMES, MODES
from llfp.solver import abstraction, exact_products, lemmas, monotony, theorems
from llfp.terms import floats
from llfp.terms.bits import eq, equals
from llfp.terms.term import FALSE, TRUE, constant, variables

spec = spec_from_file_location("bench_theorems", REPOSITORY / "bench/theorems.py")
bench = module_from_spec(spec)
spec.loader.exec_module(bench)


@pytest.fixture(autouse=True)
def fresh_statements():
    bench.statements.cache_clear()


def test_every_fact_has_an_instance():
    files = {each.__file__ for each in (abstraction, exact_products, lemmas, monotony, theorems)}
    yields = {
        (file, each.lineno)
        for file in files
        for each in ast.walk(ast.parse(Path(file).read_text()))
        if isinstance(each, ast.YieldFrom) or (isinstance(each, ast.Yield) and isinstance(each.value, ast.Tuple))
    }
    made = {}

    def record(frame, event, value):
        place = frame.f_code.co_filename, frame.f_lineno
        if event == "return" and isinstance(value, tuple) and place in yields:
            made.setdefault(place, set()).add(value[0])

    sys.setprofile(record)
    try:
        stated = bench.statements(HALF)
    finally:
        sys.setprofile(None)
    assert len(yields) > 40
    assert sorted(yields - made.keys()) == []
    assert set().union(*made.values()) <= {name.split(": ")[1] for name in stated}


def test_only_the_double_rounding_of_fma_has_no_instance_in_float():
    assert bench.statements(HALF).keys() - bench.statements(FLOAT).keys() == {"fma: double rounding"}


@pytest.mark.parametrize("engine", [bench.by_solver, bench.by_sweep])
@pytest.mark.parametrize("mode", MODES)
def test_each_engine_finds_the_one_input_where_a_statement_is_false(engine, mode):
    value = Random(mode).randrange(1, HALF.infinity)
    [x] = bench.inputs(HALF, "x")
    third = floats.number(HALF, 0x555, -12)
    product, there = bench.bare("fmul", bench.MODE, x, third), constant(HALF, value)
    failure = eq(x, there) & equals(bench.MODE, mode) & eq(product, floats.multiply(floats.mode(mode), there, third))
    assert bench.confirmed(engine(failure, inf), [failure]) == f"mode = {MODE_NAMES[mode]}, x = {value:#x}"
    assert engine(failure & floats.is_nan(product), inf) is None


@pytest.mark.parametrize("op", ["fadd", "fmul", "fdiv", "fsqrt"])
@pytest.mark.parametrize("f", [HALF, FLOAT], ids=str)
def test_the_arithmetic_of_sweeps_agrees_with_the_exact_engine(op, f):
    table = Table.sampled(Random(op), 400, **dict.fromkeys("xy"[: bench.ARITY[op]], f))
    operands = [each.term for each in table.inputs.values()]
    swept = [bench.in_double(op, f, floats.mode(mode), *operands) for mode in MODES]
    if (op, f) == ("fadd", FLOAT):
        assert swept == [None] * len(MODES)  # such a sum may be inexact in double
        return
    rows = [{each: table.column(each)[row] for each in variables(operands)} for row in range(table.size)]
    assert native_rows.evaluate(swept, rows) == [table.column(bench.bare(op, floats.mode(m), *operands)) for m in MODES]


def test_a_sweep_takes_over_from_a_solver_that_does_not_finish(monkeypatch):
    def too_slow(formula, deadline):
        raise TimeoutError

    monkeypatch.setattr(bench, "by_solver", too_slow)
    x, y = bench.inputs(HALF, "xy")
    product = bench.bare("fmul", bench.MODE, x, y)
    failures = [floats.is_inf(product) & floats.is_zero(x), floats.is_zero(product) & ~floats.is_zero(y)]
    assert bench.confirmed(bench.search(failures, inf, set()), failures[1:])


def planted(r, mode, x):
    yield "true", floats.is_nan(x), floats.is_nan(r)
    yield "false", floats.is_finite(x) & floats.less(constant(HALF, HALF.one), x), floats.less(r, x)
    yield "vacuous", floats.less(x, r) & floats.less(r, x), FALSE


@pytest.mark.parametrize(
    ("name", "seconds", "status", "shown"),
    [
        ("true", 60, 0, "proved"),
        ("false", 60, 1, "REFUTED (mode = upward, x = 0x3c01)"),
        ("vacuous", 60, 1, "VACUOUS"),
        ("true", 0, 3, "not finished"),
    ],
)
def test_outcomes_and_exit_statuses(monkeypatch, capsys, name, seconds, status, shown):
    monkeypatch.setitem(lemmas.FACTS, "fsqrt", planted)
    assert bench.main(["--match", f"fsqrt: {name}", "--timeout", str(seconds)]) == status
    assert shown in capsys.readouterr().out.splitlines()[1]


def test_a_wrong_rule_is_refuted(monkeypatch):
    monkeypatch.setattr(floats, "_prevails", lambda *_: TRUE)
    assert bench.prove(bench.statements(HALF)["fadd: normal form"][7:], 60)[0] == bench.REFUTED
