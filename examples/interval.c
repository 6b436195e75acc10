/* Both bounds of a quotient. Neither division may move across a change of the rounding mode. */
#include <fenv.h>

double width(double a, double b) {
    fesetround(FE_DOWNWARD);
    double low = a / b;
    fesetround(FE_UPWARD);
    return a / b - low;
}
