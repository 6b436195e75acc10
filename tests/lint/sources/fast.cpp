// As fast.c, through the standard library's wrappers, whose findings belong to their callers.
#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <limits>
#include <vector>

struct Guard { ~Guard(); };
using Limits = std::numeric_limits<double>;

bool nan(float x) { return std::isnan(x); } // expect: erased-nan-test
bool finite_with_cleanup(double x) { Guard g; return std::isfinite(x); } // expect: erased-inf-test
int classify(double x) { return std::fpclassify(x); } // expect: erased-nan-test erased-inf-test
bool infinite(float x) { return std::abs(x) == Limits::infinity(); } // expect: erased-inf-test
void sentinel(double &x) { x = Limits::quiet_NaN(); } // expect: nonfinite-constant
bool sign(double x) { return std::signbit(x); } // expect: signed-zero
void divide(std::complex<double> &a, const std::complex<double> &b) { a = a / b; } // expect: complex-division
bool exponent(float x) { return (std::bit_cast<unsigned>(x) & 0x7f800000) == 0x7f800000; } // expect: erased-inf-test
bool element(const std::vector<float> &v, int i) { return v[i] != v[i]; } // expect: erased-nan-test
double least(const std::vector<double> &v)
{
    double best = INFINITY;
    for (double x : v)
        best = std::min(best, x); // expect: nonfinite-constant
    return best;
}
bool of_integer(int i) { return std::isnan(double(i)); }
bool sign_of_nonzero(double x) { return x != 0 && std::signbit(x); }
double largest(double x) { return x < Limits::max() ? std::sqrt(x) : Limits::lowest(); }

template <typename T> struct Sum {
    T total, lost;
    void add(T x)
    {
        T y = x - lost, t = total + y;
        lost = (t - total) - y; // expect: compensated-sum
        total = t;
    }
};
template struct Sum<float>;
template struct Sum<double>;

#pragma float_control(precise, on)
// The pragma does not reach the header's function, nor the promises of a signature.
bool still_erased(const double *x) { return std::isnan(*x); } // expect: erased-nan-test
bool still_promised(double x) { return __builtin_isnan(x); } // expect: erased-nan-test
bool kept(const double *x) { return __builtin_isnan(*x); }
