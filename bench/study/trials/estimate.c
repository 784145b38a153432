#include "bench/study/trials/estimate.h"

#include <math.h>

enum {
    HALVINGS = 64,
};

/* Welford's method, under which equal values have a deviation of exactly 0. */
struct estimate estimate_of(const double *values, size_t count)
{
    size_t taken = 0;
    double mean = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        if (isnan(values[i]))
            continue;
        const double step = values[i] - mean;
        mean += step / (double)++taken;
        squares += step * (values[i] - mean);
    }
    return (struct estimate){taken, taken ? mean : NAN,
                             taken > 1 ? sqrt(squares / (double)(taken - 1)) : NAN};
}

/* P(|T| <= t) for angle = atan(t / sqrt(freedom)). Whole degrees of freedom make it a finite series. */
static double share_within(double angle, size_t freedom)
{
    const double cosine = cos(angle);
    double sum = 0, term = freedom % 2 ? cosine : 1;
    for (size_t power = freedom % 2; power + 2 <= freedom; power += 2) {
        sum += term;
        term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
    }
    return freedom % 2 ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

double student_critical(double confidence, size_t freedom)
{
    double low = 0, high = M_PI_2;
    for (int i = 0; i < HALVINGS; i++) {
        const double middle = (low + high) / 2;
        if (share_within(middle, freedom) < confidence)
            low = middle;
        else
            high = middle;
    }
    return sqrt((double)freedom) * tan(low);
}

double estimate_margin(struct estimate estimate, double confidence)
{
    if (estimate.count < 2)
        return NAN;
    return student_critical(confidence, estimate.count - 1) * estimate.deviation /
           sqrt((double)estimate.count);
}
