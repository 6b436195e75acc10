/* The mean of the readings that are not missing. Under -ffast-math, none is ever missing. */
#include <math.h>

double mean(const double *readings, int count) {
    double sum = 0;
    int present = 0;
    for (int i = 0; i < count; i++) {
        if (isnan(readings[i]))
            continue;
        sum += readings[i];
        present++;
    }
    return sum / present;
}
