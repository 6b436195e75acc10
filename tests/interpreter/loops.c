// Each function takes a count and a number, and turns a loop about that many times.
#include <assert.h>
#include <fenv.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

double harmonic(int n, double x) {
  for (int i = 1; i <= n; i++) x += 1.0 / i;
  return x;
}

double logistic(int n, double x) {
  float y = x;
  while (n--) y = 3.9f * y * (1 - y);
  return y;
}

static double step(double x, int i) { return i % 3 ? sqrt(fabs(x)) + i : x < 5 ? -x : x / 7; }

double branches(int n, double x) {
  for (int i = 0; i < n; i++) {
    switch (i & 7) {
    case 0: x = step(x, i); break;
    case 3: continue;
    default: x -= step(x, i) / 4;
    }
  }
  return x;
}

double recurrence(int n, double x) {
  double *a = calloc(n + 2, sizeof *a);
  a[1] = x;
  for (int i = 2; i < n + 2; i++) a[i] = (a[i - 1] + a[i / 2]) / 1.7;
  x = a[n + 1];
  free(a);
  return x;
}

static const double table[] = {0.5, -1.25, 3, 1e-3};
double total;

static double polynomial(const double *c, int degree, double x) {
  double r = 0;
  for (int k = degree; k >= 0; k--) r = r * x + c[k];
  return r;
}

double nested(int n, double x) {
  for (int i = 0; i < n; i++) total += polynomial(table, 3, x + i) / table[i % 4];
  return total;
}

double puns(int n, double x) {
  union { double d; uint32_t half[2]; } u = {x};
  for (int i = 0; i < n; i++) {
    uint64_t bits;
    u.half[0] += 12345;
    u.d *= 1.01;
    memcpy(&bits, &u.d, 8);
    x += bits % 1000;
  }
  return x;
}

double walks(int n, double x) {
  struct item { int count; double weight; } items[n];
  for (struct item *p = items; p != items + n; p++) *p = (struct item){p - items, x *= 1.1};
  for (int i = 0; i < n; i++) x += items[i].count / items[i].weight;
  return x;
}

double extended(int n, double x) {
  volatile long double y = x;
  for (int i = 0; i < n; i++) y = y / 3 + i;
  return y;
}

double overflows(int n, double x) {
  for (int i = 0; i < n; i++) x *= 1e4;
  return x;
}

double underflows(int n, double x) {
  for (int i = 0; i < n; i++) x *= 1e-4;
  return x;
}

// The rest do something that C, or a processor, has no one answer for.

double becomes_nan(int n, double x) {
  for (int i = 0; i < n; i++) x = x * 1e4 - x;
  return x;
}

double late_library_call(int n, double x) {
  for (int i = 0; i < n; i++) x += i > n - 9 ? log(i - n + 2) > 0 : 0.25;
  return x;
}

double runs_off_the_end(int n, double x) {
  double a[n - 5];
  for (int i = 0; i < n; i++) x = a[i] = x + 1;
  return x;
}

double wraps(int n, double x) {
  for (int i = INT32_MAX - n; x > -1; i++) x += i;
  return x;
}

double asserts(int n, double x) {
  for (int i = 0; i < n; i++) assert((x += 1) < n - 5);
  return x;
}

double uninitialised(int n, double x) {
  double a[n];
  for (int i = 0; i < n - 5; i++) a[i] = i;
  for (int i = 0; i < n - 4; i++) x = step(a[i], 1);
  return x;
}

double freed(int n, double x) {
  double *a = calloc(n, sizeof *a);
  for (int round = 0; round < 2; round++) {
    for (int i = 0; i < n; i++) x += a[i] += 1;
    free(a);
  }
  return x;
}

double directed(int n, double x) {
#pragma float_control(precise, on)
#pragma STDC FENV_ACCESS ON
  for (int i = 1; i < n; i++) {
    if (i % 30 == 0) fesetround(i % 60 ? FE_UPWARD : FE_DOWNWARD), feclearexcept(FE_ALL_EXCEPT);
    x += 1.0 / i + !fetestexcept(FE_INEXACT);
  }
  return x;
}
