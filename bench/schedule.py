"""Critical paths of strict kernels under the dependence graph, a chain of all strict operations, and no constraints.

    python bench/schedule.py

The kernels are compiled by clang with -O2 -ffp-model=strict. Figures are cycles under the generic latencies, summed
over the blocks of a kernel with each counted once; they come from a model of a core, and no code is run.
"""

import tempfile
import time
from itertools import pairwise
from math import prod
from pathlib import Path

import llfp
from llfp.analysis.dependences import block_dependences
from llfp.analysis.effects import FunctionEffects
from llfp.analysis.schedule import Timing, schedule_function
from llfp.backend import Kind, deps
from llfp.backend.latencies import GENERIC
from llfp.ir.analysis.operations import decode

KERNELS = r"""
#include <fenv.h>
#define R restrict
#define EACH(i, n) _Pragma("unroll") for (int i = 0; i < n; i++)
double horner(const double *R c, double x) { double s = c[8]; EACH(i, 8) s = s * x + c[7 - i]; return s; }
double estrin(const double *R c, double x) {
  double x2 = x * x, x4 = x2 * x2;
  return ((c[0] + c[1] * x) + (c[2] + c[3] * x) * x2) + ((c[4] + c[5] * x) + (c[6] + c[7] * x) * x2) * x4;
}
double kahan(const double *R a) {
  double s = 0, c = 0;
  EACH(i, 4) { double y = a[i] - c, t = s + y; c = (t - s) - y; s = t; }
  return s;
}
void matrix(double *R c, const double *R a, const double *R b) {
  EACH(i, 3) EACH(j, 3) c[3 * i + j] = a[3 * i] * b[j] + a[3 * i + 1] * b[3 + j] + a[3 * i + 2] * b[6 + j];
}
void butterflies(double *R v, const double *R w) {
  EACH(k, 4) {
    double *p = v + 4 * k, re = p[2] * w[2 * k] - p[3] * w[2 * k + 1], im = p[2] * w[2 * k + 1] + p[3] * w[2 * k];
    p[2] = p[0] - re, p[3] = p[1] - im, p[0] += re, p[1] += im;
  }
}
void gravity(double *R f, const double *R p, int n) {
  for (int j = 0; j < n; j++) {
    double d[3], r = 0;
    EACH(i, 3) d[i] = p[4 * j + i] - f[3 + i], r += d[i] * d[i];
    double s = p[4 * j + 3] / (r * __builtin_sqrt(r));
    EACH(i, 3) f[i] += s * d[i];
  }
}
void double_double(double *R r, double a, double al, double b, double bl) {
  double s = a + b, v = s - a, e = (a - (s - v)) + (b - v);
  double t = al + bl, w = t - al, f = (al - (t - w)) + (bl - w);
  e += t; v = s + e; e = (e - (v - s)) + f;
  r[0] = v + e, r[1] = e - (r[0] - v);
}
void intervals(double *R r, const double *R a, const double *R b) {
  int saved = fegetround();
  fesetround(FE_DOWNWARD); EACH(i, 4) r[2 * i] = (a[2 * i] + b[2 * i]) / b[8];
  fesetround(FE_UPWARD); EACH(i, 4) r[2 * i + 1] = (a[2 * i + 1] + b[2 * i + 1]) / b[8];
  fesetround(saved);
}
int checked_norms(double *R r, const double *R a) {
  feclearexcept(FE_OVERFLOW);
  EACH(i, 4) r[i] = __builtin_sqrt(a[2 * i] * a[2 * i] + a[2 * i + 1] * a[2 * i + 1]);
  return fetestexcept(FE_OVERFLOW);
}
"""
OPTIONS = ["-O2", "-ffp-model=strict", "-fno-math-errno", "-fno-vectorize", "-fno-slp-vectorize"]
COLUMNS = ("none", "graph", "in order", "in turn")


def timings(block, effects):
    """In the order of COLUMNS. A chained operation starts a cycle after the last one, or when that has finished."""
    instructions, dependences = block.instructions, block_dependences(block, effects)
    free = [each for each in dependences if each.kind not in (Kind.ROUNDING, Kind.FLAGS, Kind.TRAP)]
    none, graph, in_order, in_turn = (Timing.of(instructions, each, GENERIC) for each in (free, *[dependences] * 3))
    strict = [at for at, each in enumerate(instructions) if (op := decode(each)) and op.constrained]
    for earlier, later in pairwise(strict):
        in_order.waits[later].setdefault(earlier, 1)
        in_turn.waits[later][earlier] = in_turn.durations[earlier]
    return none, graph, in_order, in_turn


def measure(function):
    effects = FunctionEffects(function)
    by_column = list(zip(*(timings(block, effects) for block in function.blocks), strict=True))
    paths = [sum(each.critical_path() for each in column) for column in by_column]
    width = GENERIC.width
    scheduled = [sum(each.cycles(each.list_order(width), width) for each in column) for column in by_column]
    as_compiled = sum(each.cycles(range(len(each.durations)), width) for each in by_column[1])
    return [*paths, *scheduled, as_compiled]


def scaling():
    """How the time of building the graph and of scheduling grows with the size of a block."""
    for size in (200, 2_000, 20_000):
        lines = []
        for n in range(size // 4):
            lines += [
                f"%p{n} = getelementptr double, ptr %p, i64 {n}",
                f"%x{n} = load double, ptr %p{n}",
                f"%y{n} = call double @llvm.experimental.constrained.fdiv.f64(double %x{n}, double %d, "
                'metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp',
                f"store double %y{n}, ptr %p{n}",
            ]
        text = "define void @f(ptr %p, double %d) strictfp {\n" + "\n".join(lines) + "\nret void\n}"
        function, seconds = llfp.parse(text).functions["f"], []
        for step in (lambda f: f.blocks, deps, lambda f: schedule_function(f, GENERIC)):
            started = time.process_time()
            step(function)
            seconds.append(time.process_time() - started)
        reading, graph, schedule = seconds
        print(f"{size:>6} instructions: graph {graph / reading:.1f}x and schedule {schedule / reading:.1f}x reading")


def main():
    with tempfile.TemporaryDirectory() as folder:
        (source := Path(folder, "kernels.c")).write_text(KERNELS)
        module = llfp.read(source, OPTIONS)
    rows = {name: measure(each) for name, each in module.functions.items() if each.is_definition}
    print(f"{'':14}{'critical path':^40}{'scheduled, two a cycle':^40}")
    print(f"{'':14}" + "".join(f"{name:>10}" for name in (*COLUMNS, *COLUMNS, "as given")))
    for name, row in rows.items():
        print(f"{name:14}" + "".join(f"{cycles:>10}" for cycles in row))
    means = [prod(row[at] / row[min(at // 4, 1) * 4] for row in rows.values()) ** (1 / len(rows)) for at in range(9)]
    print(f"{'against none':14}" + "".join(f"{mean:>10.2f}" for mean in means) + "  (geometric mean)")
    scaling()


if __name__ == "__main__":
    main()
