"""The idioms of maths libraries, as clang compiles them. Each is proved, and a wrong twin of its output is not."""

import subprocess
from functools import cache

import pytest
from support import needs_clang, tool

import llfp
from llfp.check.decide import decide
from llfp.check.judgement import judge
from llfp.check.loops import by_simulation
from llfp.kernel.sides import Goal
from llfp.solver.ladder import Ladder

PROGRAM = """
typedef union { long double e; struct { unsigned long m: 64, exponent: 15, sign: 1, junk: 48; } bits; } Extended;
typedef union { float f; int i; } Word;
typedef struct { const double *c; int order, short_order; } Series;
int reduce(double *, int);
static const double table[] = {.5, .25, .3, .1, .07, .03, .01, .007, .003, .001, 7e-4, 3e-4, 1e-4, 7e-5};
static const Series series = {table, 13, 6};

long double scaled(long double x) {
  Extended u; u.e = x;
  int k = u.bits.exponent;
  if (k == 32767) return x + x;
  u.bits.exponent = 16383; u.bits.sign = 0;
  long double y = u.e;
  for (int i = 0; i < 4; i++) y = (y * y + u.e) / (y + y);
  return y * k;
}
int trimmed(double x, double y) {
  double t[3] = {x, y, x * y};
  int n = 3;
  while (t[n - 1] == 0) n--;
  return reduce(t, n);
}
double summed(double x, int mode) {
  int order = mode & 7 ? series.short_order : series.order;
  double d = 0, dd = 0;
  for (int j = order; j >= 1; j--) { double t = d; d = x * d - dd + series.c[j]; dd = t; }
  return d - dd;
}
float recurred(float x, int n) {
  Word w; w.f = x;
  if ((w.i & 0x7fffffff) > 0x7f800000) return x + x;
  float b = 1;
  for (int i = 1; i < n; i++) b = b * x + 2;
  return b;
}
double counted(double x, double limit) {
  double s = 1;
  for (int i = 1; i < limit; i++) s *= x / i;
  return s;
}
double reduced(void) {
  double y;
  reduce(&y, 1);
  double x = -y, z = x * x;
  return z > 1 ? x : x + z * x * (3 + z * 5);
}
"""
TWINS = {
    "scaled": [("16383", "16382"), ("-65536", "-32768")],
    "trimmed": [("fcmp oeq", "fcmp ueq"), ("i64 -8", "i64 -16")],
    "summed": [("i64 13", "i64 11"), ("i64 6", "i64 8")],
    "recurred": [("2139095040", "2139095039"), ("tail call float @llvm.fabs.f32(float %x)", "fneg float %x")],
    "counted": [("fcmp ogt double %limit, %conv", "fcmp oge double %limit, %conv"), ("[ 1, %entry", "[ 2, %entry")],
    "reduced": [("5.000000e+00", "4.000000e+00")],
}


@cache
def compiled(*options):
    command = [tool("clang"), "-O2", "--target=x86_64-linux-gnu", "-fno-discard-value-names", *options]
    command += ["-S", "-emit-llvm", "-xc", "-", "-o", "-"]
    return subprocess.run(command, input=PROGRAM, text=True, check=True, capture_output=True).stdout


def verdict(name, after, timeout):
    sides = (llfp.parse(each).functions[name] for each in (compiled("-Xclang", "-disable-llvm-passes"), after))
    return decide(*sides, llfp.Options(compiled=True, advice=False, timeout=timeout)).verdict


@needs_clang
@pytest.mark.parametrize("name", TWINS)
def test_it_is_proved(name):
    assert verdict(name, compiled(), 30).is_right


@needs_clang
@pytest.mark.parametrize(("name", "old", "new"), [(name, *each) for name in TWINS for each in TWINS[name]])
def test_a_wrong_twin_is_not(name, old, new):
    before, mark, body = compiled().partition(f"@{name}(")
    assert old in body.partition("\n}")[0]
    assert not verdict(name, before + mark + body.replace(old, new, 1), 1).is_right


TURN = """
define void @NAME(ptr noundef %p, ptr noundef %q) {
  %x = load x86_fp80, ptr %p
  %y = load x86_fp80, ptr %q
  BODY, ptr %q
  ret void
}"""
SUM = """%zero = fmul fast x86_fp80 %y, 0xK00000000000000000000
  %sum = fadd fast x86_fp80 %x, %zero
  store x86_fp80 %sum"""


def test_only_a_compilation_takes_loaded_x87_floats_for_canonical():
    def simulated(stored, is_compiled):
        bodies = {"s": SUM, "t": f"store x86_fp80 {stored}"}
        texts = (TURN.replace("NAME", name).replace("BODY", each) for name, each in bodies.items())
        functions = llfp.parse("".join(texts)).functions
        goal = Goal(functions["s"], functions["t"], llfp.Options(compiled=is_compiled))
        return getattr(by_simulation(goal, Ladder.within(30), judge), "provisos", None)

    assert simulated("%x", True) == ("it is right if each `x86_fp80` is canonical",)
    assert simulated("%x", False) is None and simulated("%y", True) is None
