"""`llfp.run`."""

import gc
import math
import subprocess
from fractions import Fraction

import pytest
from semantics.strict import DECLARATIONS, define
from support import needs, tool

import llfp
from llfp.terms.term import Term

ADD = define("f", "%r = fadd float %x, %y")
STRICT_PRODUCT = DECLARATIONS + define("f", "%a = [fmul float %x, %y]; %r = [fsub float %a, %a]", attributes="strictfp")
LOOP = """
define double @f(i32 %n, double %start) {{
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%j, %loop]
  %sum = phi double [%start, %entry], [%next, %loop]
  %x = sitofp i32 %i to double
  %next = {}
  %j = add i32 %i, 1
  %more = icmp ne i32 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret double %next
}}
define double @through_memory(double %a, double %b) {{
  %p = alloca double
  store double %a, ptr %p
  %c = load double, ptr %p
  %r = fadd nsz double %c, %b
  ret double %r
}}"""


def texts(variable):
    return [lane.text for lane in variable.lanes]


def passed(type_, argument):
    return llfp.run(define("f", f"ret {type_} %x", f"{type_} ({type_} %x)"), argument).result


@pytest.mark.parametrize(
    ("type_", "argument", "bits"),
    [
        *(("float", each, 0x3FC00000) for each in ("1.5", "+15e-1", ".15E1", "0x1.8p0", "0x3p-1", "0x1.8", 1.5)),
        *(("float", each, 0x3FC00000) for each in ("0x3FC00000", "f0x3fc00000", "0x3FF8000000000000", "float 1.5")),
        ("float", "0.1", 0x3DCCCCCD),
        ("float", "1.00000005960464477539062500000000001", 0x3F800001),  # by way of double it would be 1.0
        ("float", "-0", 0x80000000),
        ("float", -0.0, 0x80000000),
        ("float", 3, 0x40400000),
        ("float", "-Inf", 0xFF800000),
        ("float", math.nan, 0x7FC00000),
        ("float", "snan", 0x7F800001),
        ("float", "-qnan(0x12)", 0xFFC00012),
        ("half", "max", 0x7BFF),
        ("half", "0xH3C00", 0x3C00),
        ("bfloat", "min", 0x0080),
        ("double", "-denorm-min", 1 << 63 | 1),
        ("x86_fp80", "1", 0x3FFF8000000000000000),
        ("fp128", "0xL00000000000000003FFF000000000000", 0x3FFF << 112),
        ("i8", "-1", 255),
        ("i8", "0xFF", 255),
        ("i8", "010", 10),
        ("i1", True, 1),
    ],
)
def test_arguments(type_, argument, bits):
    assert passed(type_, argument).lanes[0].bits == {bits}


@pytest.mark.parametrize(
    ("type_", "argument", "lanes"),
    [
        ("<3 x float>", "<1, poison, nan(3)>", ["1.0", "poison", "nan(0x3)"]),
        ("<2 x float>", "<float 1.0, float 2.0>", ["1.0", "2.0"]),
        ("<2 x i8>", "7", ["7", "7"]),
        ("{float, <2 x i1>}", [0.5, [True, "false"]], ["0.5", "true", "false"]),
        ("ptr", "null", ["null"]),
    ],
)
def test_aggregates(type_, argument, lanes):
    assert texts(passed(type_, argument)) == lanes


@pytest.mark.parametrize(
    ("type_", "argument", "cause"),
    [
        ("float", "one", "'one' is no float"),
        ("float", "", "takes 1 value, not 0"),
        ("float", "0x123456789", "at most 8 digits"),
        ("float", "snan(0)", "payload"),
        ("float", "nan(0x400000)", "payload"),
        ("half", "1e9", "overflows"),
        ("i8", "256", "does not fit"),
        ("i8", "1.5", "not an integer"),
        ("<3 x float>", "<1, 2>", "takes 3 values, not 2"),
        ("ptr", "5", "write null"),
        ("ptr", "[1, 2]", "say what the buffer holds"),
    ],
)
def test_bad_arguments(type_, argument, cause):
    with pytest.raises(llfp.InputError, match=f"argument 1 of @f, %x: .*{cause}"):
        passed(type_, argument)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"function": "g"}, "@g is not defined: the module defines @f"),
        ({"rounding": "sideways"}, "rounding mode must be one of"),
        ({"target": "vax"}, "target must be"),
        ({"traps": "invalid,oops"}, "exception must be one of"),
        ({"denormals": "dynamic"}, "denormal mode must be one of"),
        ({"target": "wasm", "rounding": "upward"}, "neither rounding modes nor traps"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(llfp.InputError, match=cause):
        llfp.run(ADD, 1, 2, **options)


@pytest.mark.parametrize(
    ("body", "arguments", "rules", "text"),
    [
        ("%r = fadd float %x, %y", ("snan(5)", 1), {}, "±nan or ±nan(0x5) or ±snan(0x5)"),
        ("%r = fadd float %x, %y", ("inf", "-inf"), {"nan": "any"}, "any NaN"),
        ("%r = fadd float %x, %y", ("inf", "-inf"), {"nan": "any-quiet"}, "any quiet NaN"),
        ("%r = fdiv nsz float %x, %y", (1, 0), {}, "±inf"),
        ("%r = fadd nnan float %x, %y", ("nan", 1), {}, "poison"),
        ("%r = fadd nnan float %x, %y", ("nan", 1), {"value_flags": "freeze"}, "any value"),
        ("%r = fadd nnan float %x, %y", ("nan", 1), {"value_flags": "fixed"}, "any value"),
        ("%r = call float @llvm.fmuladd.f32(float %x, float %x, float %y)", (4097, -16785408), {}, "0.0 or 1.0"),
        ("%a = fdiv nsz float %x, %y; %r = call nnan float @llvm.sqrt.f32(float %a)", (1, 0), {}, "inf or poison"),
        ("%r = uitofp i5 undef to float", (1, 1), {}, "one of 32 numbers from 0.0 to 31.0"),
        ("%a = and i32 undef, 6; %r = uitofp i32 %a to float", (1, 1), {}, "0.0 or 2.0 or 4.0 or 6.0"),
        ("%p = alloca float; %r = load float, ptr %p", (1, 1), {}, "any value"),
    ],
)
def test_sets(body, arguments, rules, text):
    assert texts(llfp.run(define("f", body), *arguments, rules=llfp.Rules(**rules)).result) == [text]


def test_a_large_set_is_not_overstated():
    [lane] = llfp.run(define("f", "%r = or i32 undef, 1", "i32 ()")).result.lanes
    assert not lane.complete and lane.text.startswith("one of at least") and all(each & 1 for each in lane.bits)


def test_flags_that_must_and_may_be_raised():
    body = "%a = [fdiv float %x, %y]; %r = [fsub float %a, %a | maytrap]"
    run = llfp.run(define("f", body, attributes="strictfp"), 1, 0)
    assert (run.must_raise, run.may_raise) == (("divide-by-zero",), ("invalid", "divide-by-zero"))
    assert llfp.run(ADD, 1, 1e-30).must_raise == ()
    assert llfp.run(ADD, 1, 1e-30, target="aarch64").must_raise == ("inexact",)


def test_undefined_behaviour_names_its_instruction():
    branch = "%c = fcmp olt float %a, 0.0; br i1 %c, label %bad, label %good; bad:; unreachable; good:; ret float %a"
    run = llfp.run(define("f", f"%a = fdiv nnan float %x, %y; {branch}"), 0, 0)
    [stop] = run.interruptions
    assert (run.ending, run.result, stop.line, stop.always) == ("undefined", None, 4, True)
    run = llfp.run(define("f", f"%a = fdiv nsz float %x, %y; {branch}"), 1, 0)
    [stop] = run.interruptions
    assert (run.ending, texts(run.result), stop.instruction, stop.always) == (
        "undefined",
        ["inf"],
        "unreachable",
        False,
    )
    assert llfp.run(ADD, 1, 2, rounding="upward").ending == "undefined"
    run = llfp.run(define("f", "store float %x, ptr undef; " * 20 + "ret float %x"), 1, 2)
    assert [(each.ending, each.line) for each in run.interruptions] == [("undefined", 2)]


@pytest.mark.parametrize(
    ("arguments", "traps", "stop"),
    [
        (("max", 2), "invalid,overflow", ("%a", "raises overflow")),
        (("max", 2), ["invalid"], ("%r", "raises invalid")),
        (("max", 2), "all", ("%a", "raises overflow and inexact")),
        (("min", 0.5), "underflow", ("%a", "raises underflow")),  # exact, so it sets no flag
        (("min", 2), "all", None),
    ],
)
def test_traps(arguments, traps, stop):
    run = llfp.run(STRICT_PRODUCT, *arguments, traps=traps)
    assert [(each.instruction[:2], each.reason) for each in run.interruptions] == [stop] * bool(stop)
    assert run.ending == ("traps" if stop else "returns")


@pytest.mark.parametrize(
    ("switch", "traps", "ending"),
    [
        ("call i32 @feenableexcept(i32 4)", "", "traps"),
        ("call i32 @feenableexcept(i32 1)", "", "returns"),
        ("call i32 @fedisableexcept(i32 4)", "all", "returns"),
        ("%p = alloca [32 x i8]; call i32 @feholdexcept(ptr %p)", "all", "returns"),
        ("call void @llvm.trap()", "", "traps"),
    ],
)
def test_the_program_switches_traps(switch, traps, ending):
    text = DECLARATIONS + define("f", f"{switch}; %r = [fdiv float %x, %y]", attributes="strictfp")
    assert llfp.run(text, 1, 0, traps=traps).ending == ending


def test_unknown_calls_are_refused():
    with pytest.raises(llfp.InputError, match=r":\d+:\d+: cannot run a call of @opaque"):
        llfp.run(DECLARATIONS + define("f", "call void @opaque(); ret float %x"), 1, 2)
    with pytest.raises(llfp.InputError, match="only in a strictfp function"):
        llfp.run(DECLARATIONS + define("f", "call i32 @fesetround(i32 0); ret float %x"), 1, 2)


def test_limits():
    run = llfp.run(LOOP.format("fadd double %sum, %x"), -1, 0, function="f", steps=300)
    assert (run.ending, run.result) == ("unfinished", None) and "300 steps" in run.interruptions[0].reason
    assert (
        llfp.run(define("f", "br label %a; a:; br label %a; b:; ret float %x"), 1, 2, steps=300).ending == "unfinished"
    )
    assert "deep" in llfp.run(define("f", "%r = call float @f(float %x, float %y)"), 1, 2).interruptions[0].reason


def test_too_many_choices_give_one_execution_and_say_so():
    text = LOOP.format("call double @llvm.fmuladd.f64(double %x, double 0.1, double %sum)")
    run, total = llfp.run(text, 1000, 0, function="f"), 0.0
    for i in range(1000):
        total += i * 0.1
    assert (texts(run.result), run.every_choice, len(run.notes)) == ([repr(total)], False, 1)
    assert llfp.run(text, 4, 0, function="f").every_choice


def test_a_sum_with_many_choices_has_its_whole_set_without_a_solver(monkeypatch):
    monkeypatch.delattr("llfp.solver.ladder.Ladder.satisfy")
    text = LOOP.format("call double @llvm.fmuladd.f64(double %x, double 0.1, double %sum)")
    run, sums = llfp.run(text, 35, 0.3, function="f"), {0.3}
    for i in range(35):
        sums = {each for s in sums for each in (s + i * 0.1, float(Fraction(s) + i * Fraction(0.1)))}
    [lane] = run.result.lanes
    assert lane.complete and {float(each.text) for each in lane.values} == sums and len(sums) > 1
    assert run.may_raise == ("inexact",)


def test_a_hot_loop_keeps_nothing(monkeypatch):
    monkeypatch.setattr("llfp.interpreter.execution._TERMS_KEPT", 100)
    text, alive = LOOP.format("call double @through_memory(double %sum, double %x)"), []

    def count_terms(step):
        if step.name == "%j" and step.lanes[0].text in ("100", "700"):
            gc.collect()
            alive.append(sum(type(each) is Term for each in gc.get_objects()))

    assert texts(llfp.run(text, 700, 0, function="f", on_step=count_terms).result) == [f"{sum(range(700))}.0"]
    assert alive[1] - alive[0] < 300


PROGRAM = """
#include <fenv.h>
#include <math.h>
#include <stdint.h>
#include <string.h>
static const double table[] = {1, 2, 3};
double total = 4;
int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
void scale(int n, float a, float *restrict x) { for (int i = 0; i < n; i++) x[i] *= a; }
double look_up(int i) { return total += table[i]; }
double logarithm(double x) { return log(x); }
float next(float x) { uint32_t u; memcpy(&u, &x, 4); u++; memcpy(&x, &u, 4); return x; }
double second(double *p) { return *(double *)((uintptr_t)p + 8); }
static double *local(void) { double a = 1, *p = &a; return p; }
double dangle(void) { return *local(); }
struct triple { double a, b, c; };
double bump(struct triple t) { return t.a += 1; }
double by_value(double x) { struct triple t = {x}; bump(t); return t.a; }
double indirect(double x) { double (*f)(double) = by_value; return f(x); }
double copy_pointer(double *p) { struct { double *p; int n; } a = {p}, b = a; return *b.p; }
int flags_upward(double x, double y, double *quotient) {
#pragma STDC FENV_ACCESS ON
  fesetround(FE_UPWARD);
  *quotient = x / y;
  return fetestexcept(FE_ALL_EXCEPT) == FE_INEXACT;
}
"""


@needs("clang")
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_what_clang_writes(level):
    command = [tool("clang"), level, "-w", "-S", "-emit-llvm", "-xc", "-", "-o", "-"]
    module = llfp.parse(subprocess.run(command, input=PROGRAM, capture_output=True, text=True, check=True).stdout)

    def outcome(function, *arguments):
        run = llfp.run(module, *arguments, function=function)
        return run.ending if run.interruptions else [texts(each) for each in (run.result, *run.memory) if each]

    assert outcome("fib", 9) == [["34"]]
    assert outcome("scale", 2, 0.5, [1, 2, 3]) == [["0.5", "1.0", "3.0"]]
    assert outcome("scale", 4, 0.5, "[3 x float]") == outcome("look_up", 3) == "undefined"
    assert outcome("look_up", 2) == [["7.0"], ["7.0"]]
    assert outcome("logarithm", 2) == [[repr(math.log(2))]]
    assert outcome("next", 1) == [["1.0000001"]]
    assert outcome("second", "double[1, 2]") == [["2.0"], ["1.0", "2.0"]]
    assert outcome("indirect", 1) == [["1.0"]]
    assert outcome("copy_pointer", [5]) == [["5.0"], ["5.0"]]
    assert outcome("flags_upward", 1, 3, "[1 x double]") == [["1"], ["0.33333333333333337"]]
    assert level != "-O0" or outcome("dangle") == "undefined"


RUNTIME = """
#include <cassert>
#include <cstdlib>
#include <vector>
double sum(int n) { std::vector<double> v(1); while (n) v.push_back(n--);
                    double s = 0; for (auto x : v) s += x; return s; }
double rounded(double x) { volatile double t = x + 0x1p52; return t - 0x1p52; }
double positive(double x) { assert(x > 0); return x; }
void free_twice() { void *p = malloc(1); free(nullptr); free(p); free(p); }
void free_inside() { free((char *)malloc(2) + 1); }
bool too_large() { return !calloc(-1, 2); }
int escapes(double c) { int n = 0; for (double x = 0; x * x + c < 4 && n < 99; n++) x = x * x + c; return n; }
"""


@needs("clang")
def test_the_heap_volatile_variables_and_assertions_by_their_source_lines(tmp_path):
    (source := tmp_path / "a.cpp").write_text(RUNTIME)

    def outcome(function, *arguments):
        run = llfp.run(source, *arguments, function=function)
        stops = [(each.ending, each.file.endswith("a.cpp"), each.line) for each in run.interruptions]
        return stops or texts(run.result)

    assert outcome("sum", 4) == ["10.0"]
    assert outcome("rounded", 2.5) == ["2.0"]
    assert outcome("positive", 0) == [("traps", True, 8)]
    assert outcome("free_twice") == [("undefined", True, 9)]
    assert outcome("free_inside") == [("undefined", True, 10)]
    assert outcome("too_large") == ["true"]


@needs("clang")
def test_branches_on_many_choices_give_one_execution_without_a_solver(tmp_path, monkeypatch):
    (source := tmp_path / "a.cpp").write_text(RUNTIME)
    monkeypatch.delattr("llfp.solver.ladder.Ladder.satisfy")
    run = llfp.run(source, 0.1, function="escapes")
    assert (texts(run.result), run.every_choice) == (["99"], False)


GRID = """@grid = internal global [1000000 x double] zeroinitializer
define double @f(i64 %i, i64 %bytes) {
  call void @llvm.memset.p0.i64(ptr @grid, i8 64, i64 %bytes, i1 false)
  %p = getelementptr double, ptr @grid, i64 %i
  %r = load double, ptr %p
  ret double %r
}"""


@pytest.mark.parametrize(("index", "bits"), [(0, 0x4040404040404040), (1, 0x40404040), (999_999, 0)])
def test_a_large_variable_starts_as_zeros(index, bits):
    assert llfp.run(GRID, index, 12).result.lanes[0].bits == {bits}


def test_a_huge_fill_is_refused_at_once():
    with pytest.raises(llfp.UnsupportedError, match="a fill or copy of more than"):
        llfp.run(GRID, 0, 8_000_000)
