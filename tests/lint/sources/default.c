// Each `expect` names the rules that fire on its line with no options. No other line may have a finding.
#include <fenv.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

static uint64_t bits(double x) { uint64_t u; memcpy(&u, &x, sizeof u); return u; }

double upward(double x, double y)
{
    fesetround(FE_UPWARD); // expect: missing-fenv-access
    return x / y;
}
int overflows(double x)
{
    feclearexcept(FE_ALL_EXCEPT); // expect: missing-fenv-access
    volatile double y = x * x;
    return fetestexcept(FE_OVERFLOW); // expect: missing-fenv-access
}
static void round_down(void) { fesetround(FE_DOWNWARD); }
double through_helper(double x) { round_down(); return x / 3; } // expect: missing-fenv-access
int only_asks(void) { return fegetround(); }

int sign_of_made_nan(void) { double zero = 0; return signbit(zero / zero); } // expect: nan-bits
int sign_of_root(void) { return signbit(sqrt(-1.0)); } // expect: nan-bits
int is_default_nan(double x, double y) { return bits(x / y) == 0x7ff8000000000000; } // expect: nan-bits
int is_quiet(double x) { return (bits(x * 1.0) & 1ull << 51) != 0; } // expect: nan-bits
uint64_t payload(double x, double y)
{
    union { double d; uint64_t u; } sum = {x + y};
    if (isnan(sum.d))
        return sum.u & 0xffffffff; // expect: nan-bits
    return 0;
}
uint64_t payload_or_zero(double x) { double r = x * x; return isnan(r) ? bits(r) & 0xffff : 0; } // expect: nan-bits
double copies_sign(double x) { double r = x * x; return r != r ? copysign(1, r) : 0; } // expect: nan-bits
uint64_t payload_of_argument(double x) { return isnan(x) ? bits(-x) & 0xffffffff : 0; }
int nan_by_bits(double x, double y) { return (bits(x + y) & 0x7fffffffffffffff) > 0x7ff0000000000000; }
int exponent_of_nan(double x) { double r = x * x; return isnan(r) ? bits(r) >> 52 & 0x7ff : 0; }
uint64_t hash(double x) { return bits(x + 0.0) * 31; }
int is_one(double x) { return bits(x * x) == 0x3ff0000000000000; }

#pragma STDC FENV_ACCESS ON
double announced(double x, double y) { round_down(); fesetround(FE_UPWARD); return x / y + fabs(x); }
int self_compare(double x) { return x != x; } // expect: class-by-compare
int classify(double x) { return fpclassify(x); } // expect: class-by-compare
int below_infinity(double x) { return fabs(x * 2) < INFINITY; } // expect: class-by-compare
int by_class(double x) { return __builtin_isnan(x) + __builtin_isinf(x); }
int already_quiet(double x) { double y = x * 2; return y != y; }
int ordinary(double x) { return x == 0.0 || x < 1.0 || x > 0.0; }
