// Each `expect` names the rules that fire on its line under -ffast-math. No other line may have a finding.
#include <complex.h>
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

void use(double);
void change(double *);
struct pair { double sum, error; int count; };

int macro_nan(double x) { return isnan(x); } // expect: erased-nan-test
int self_compare(double x) { return x != x; } // expect: erased-nan-test
int self_compare_in_memory(struct pair *p) { return !(p->sum == p->sum); } // expect: erased-nan-test
int self_compare_of_element(float *v, int i) { return v[i + 1] != v[i + 1]; } // expect: erased-nan-test
int unordered(double x, double y) { return isunordered(x, y); } // expect: erased-nan-test
int neither_side(double x) { return !(x >= 0 || x < 0); } // expect: erased-nan-test
int either_side(struct pair *p) { return p->sum > 3 || 5 >= p->sum; } // expect: erased-nan-test
int without_branches(float x) { return !((x >= 0) | (x < 0.0)); } // expect: erased-nan-test
int by_variables(double x) { _Bool a = x > 1, b = x <= 1; return a == b; } // expect: erased-nan-test
void in_no_order(double x, double y) { if (!(x < y) && !(y <= x)) use(1); } // expect: erased-nan-test
void in_some_order(double x, double y) { if (x < y || x > y || x == y) use(1); } // expect: erased-nan-test
void last_else(double x) { if (x >= 0 && x <= 1) use(0); else if (x < 0 || x > 1) use(1); else use(2); } // expect: erased-nan-test
int no_magnitude(double x) { return !(fabs(x) >= 0); } // expect: erased-nan-test
void no_last_else(double x) { if (x < 0) use(0); else if (x >= 0) use(1); }
int with_a_gap(double x) { return !(x > 0 || x < 0) + !(x >= 2 || x <= 1) + (fabs(x) > 0); }
int of_two_values(double x, double y) { return !(x >= 0 || y < 0); }
int macro_inf(long double x) { return isinf(x); } // expect: erased-inf-test
int macro_finite(float x) { return isfinite(x); } // expect: erased-inf-test
int classify(double x) { return fpclassify(x); } // expect: erased-nan-test erased-inf-test
int against_huge(float x) { return x == HUGE_VAL; } // expect: erased-inf-test
int above_largest(double x) { return fabs(x) > DBL_MAX; } // expect: erased-inf-test
int difference_is_zero(double x) { return x - x == 0; } // expect: erased-inf-test
int product_is_zero(double x) { return x * 0 != 0; } // expect: erased-inf-test
int through_variable(double x) { double top = INFINITY; return x < top; } // expect: erased-inf-test
int exponent_bits(double x)
{
    uint64_t u;
    memcpy(&u, &x, sizeof u);
    return (u >> 52 & 0x7ff) == 0x7ff; // expect: erased-inf-test
}
static int own_test(double x) { return x != x; } // expect: erased-nan-test
int calls_own_test(double x) { return own_test(x); }
static double infinite(void) { return INFINITY; } // expect: nonfinite-constant
double calls_infinite(double x) { return x + infinite(); }

int bits_from_memory(const uint64_t *p) { return (*p >> 52 & 0x7ff) == 0x7ff; }
int never_nan(int i) { return isnan((double)i); }
int normal(double x) { return isnormal(x); }
int ordinary(double x) { return x < DBL_MAX && x > 1e300 && !(x > 0); }
int changed_by_call(double *p) { double old = *p; change(p); return *p != old; }
int changed_by_alias(double *p, double *q) { double old = *p; *q = 1; return *p != old; }
int changed_by_index(double *v, int i) { double old = v[0]; v[i] = 1; return v[0] != old; }
int changed_in_branch(double x, int c) { double old = x; if (c) x = 2 * x; return x != old; }
int changed_in_loop(double *p, int n) { double old = *p; while (n--) *p += 1; return *p != old; }
int changed_after_escape(double x) { double old = x; change(&x); return x != old; }
int changed_in_part(double x) { union { double d; char c[8]; } u = {x}; u.c[3] = 1; return u.d != x; }
int changed_by_memset(struct pair *p) { double old = p->sum; memset(p, 0, 8); return p->sum != old; }

double least(const double *v, int n)
{
    double best = INFINITY;
    for (int i = 0; i < n; i++)
        if (v[i] < best) // expect: nonfinite-constant
            best = v[i];
    return 2 * best;
}
double missing(double x)
{
    if (x < 0)
        return NAN; // expect: nonfinite-constant
    if (x == 0)
        return -INFINITY; // expect: nonfinite-constant
    return log(x);
}
void passes_nan(void) { use(NAN); } // expect: nonfinite-constant
double chooses(double x) { return x > 0 ? x : INFINITY; } // expect: nonfinite-constant
double made_by_division(void) { double zero = 0; return 1 / zero; } // expect: nonfinite-constant
double nan_by_call(void) { return nan(""); } // expect: nonfinite-constant
void only_stored(struct pair *p) { p->sum = NAN; }
double overwritten(double x) { double y = NAN; y = x; return y + 1; }

double kahan(const double *v, int n)
{
    double sum = 0, lost = 0;
    for (int i = 0; i < n; i++) {
        double y = v[i] - lost, t = sum + y;
        lost = (t - sum) - y; // expect: compensated-sum
        sum = t;
    }
    return sum;
}
void neumaier(struct pair *p, double x)
{
    double t = p->sum + x;
    p->count++;
    if (fabs(p->sum) >= fabs(x))
        p->error += (p->sum - t) + x; // expect: compensated-sum
    else
        p->error += (x - t) + p->sum; // expect: compensated-sum
    p->sum = t;
}
void fast_two_sum(double a, double b, double *s, double *e)
{
    *s = a + b;
    *e = b - (*s - a); // expect: compensated-sum
}
double product_error(double a, double b) { return fma(a, b, -(a * b)); } // expect: compensated-sum
double to_integer(double x) { return (x + 0x1.8p52) - 0x1.8p52; } // expect: add-then-subtract
float to_integer_in_steps(float x) { x -= 0x1p23f; x += 0x1p23f; return x; } // expect: add-then-subtract
double split(double a) { double c = 134217729.0 * a; return c - (c - a); } // expect: add-then-subtract
double exact_step(double x, double h) { double t = x + h; return t - x; } // expect: add-then-subtract
double log_1p(double x) { double u = 1 + x; return log(u) * x / (u - 1); } // expect: add-then-subtract
int absorbed(double *s, double x) { double old = *s; *s += x; return fabs(*s - old) > 0; } // expect: add-then-subtract
int width_by_chance(double a, double n) { double b = a + n; use(b); return fabs(b - a) < 2; }
double shift_by_chance(double a) { double b = a + 1; return tgamma(b) * (1 - b); }
double counter_by_chance(double c) { int k = 1; return 2 * (c + k - 1.0); }
double named_constant(int k) { const double c = 1; return 2 * (c + k - 1.0); }
double through_volatile(double x) { volatile double t = x + 0x1p52; return t - 0x1p52; }
double unrelated(double a, double b, double c) { return (a + b) - c + ((a + b) + a); }
double guarded(double a, double b)
{
#pragma clang fp reassociate(off)
    return ((a + b) - a) - b;
}

int sign(double x) { return signbit(x); } // expect: signed-zero
double unit(double x) { return copysign(1, x); } // expect: signed-zero
double zero_like(double x) { return copysign(0, x); } // expect: signed-zero
int reciprocal_sign(double x) { return 1 / x < 0; } // expect: signed-zero
double positive_zero(double x) { return x + 0.0; } // expect: signed-zero
double positive_zero_by_test(double x) { return x == 0 ? 0 : x; } // expect: signed-zero
double branch_cut(double y) { return atan2(y, -1); } // expect: signed-zero
double at_zero(double x, double y) { return x == 0 ? copysign(y, x) : y; } // expect: signed-zero
double clamps(double x) { if (x == 0) return 1; return 2 + (x > 0 ? x : 0.0); }
double positive_zero_by_if(double x) { if (x == 0) x = 0; return x; } // expect: signed-zero
double negligible(double x, int c) { double y; if (x == 0 || c) y = 0; else y = x; return y; }
int sign_of_nonzero(double x) { return x != 0 && signbit(x); }
double reflection(double norm, double x) { return copysign(norm, x); }
double angle(double y, double x) { return atan2(y, x) + 1 / x; }
double starts_at_zero(double x) { double sum = 0; sum += x; return sum; }
double quiets(double x, double y) { return fabs(x + 0.0) - fabs(y + 0.0); }
float odd_function(float x)
{
    int32_t word;
    memcpy(&word, &x, sizeof word);
    return word < 0 ? -expf(-x) : expf(x);
}

double complex quotient(double complex a, double complex b) { return a / b; } // expect: complex-division
float complex inverse(float complex b) { return 1 / b; } // expect: complex-division
double complex other_arithmetic(double complex a, double x) { return -I * a * a / x + x * I + conj(a); }
double written_out(double a, double b, double c, double d) { return (a * c + b * d) / (c * c + d * d); }
