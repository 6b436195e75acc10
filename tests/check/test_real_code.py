"""Small numerical C functions through LLVM's passes, which are right on all of them."""

import subprocess

import pytest
from support import needs_clang, tool

import llfp

PROGRAM = """
#include <math.h>
#include <string.h>
typedef struct { double m[2][2]; } M;
void use(double *); void look(const double * __attribute__((noescape))); void tick(void);
double det(M m) { return m.m[0][0] * m.m[1][1] - m.m[0][1] * m.m[1][0]; }
M flip(const M *m) { M r = *m; double t = r.m[0][1]; r.m[0][1] = r.m[1][0]; r.m[1][0] = t; return r; }
double lent(double x) { double t = x; look(&t); t = 2; tick(); return t; }
double branchy(double x, int c) { double t = x; if (c) { use(&t); return 0; } tick(); return t; }
double kept(double *restrict p) { *p = 1; tick(); return *p; }
double halved(double x) { int e; double m = frexp(x, &e); return ldexp(m, e - 1); }
void copy(double *p, double *q, unsigned long n) { memcpy(p, q, n * 8); p[0] = 1; }
double sparse(void) { double a[300] = {0}; a[1] = 2; return a[1] + a[2]; }
void add(float *restrict o, float *a, float *b) { o[0] = a[0] + b[0]; o[1] = a[1] + b[1]; o[2] = a[2] + b[2]; }
double *next(double *p) { *p = 0; return p + 1; }
double sum(const double *a, int n) { double s = 0; for (int i = 0; i < n; i++) s += a[i]; return s; }
void scale(float *p, float *end, float k) { for (; p != end; p++) *p *= k; }
"""


@needs_clang
@pytest.mark.parametrize(
    ("before", "passes"),
    [
        ("", "sroa"),
        *(("sroa", each) for each in ("instcombine", "gvn,dse", "function-attrs", "simplifycfg,loop(loop-rotate),gvn")),
    ],
)
def test_every_change_is_proved(tmp_path, before, passes):
    file = tmp_path / "program.ll"
    emit = [tool("clang"), "-O2", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", "-xc", "-", "-o", file]
    subprocess.run(emit, input=PROGRAM, text=True, check=True)
    if before:
        subprocess.run([tool("opt"), "-S", f"-passes={before}", file, "-o", file], check=True)
    results = list(llfp.check(file, passes=passes, jobs=1))
    assert len(results) >= 5
    assert [(each.function, each.reason) for each in results if each.verdict != "correct"] == []
