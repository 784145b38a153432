/* What repeated measurements say about their mean, by Student's t. */
#pragma once

#include <stddef.h>

struct estimate {
    size_t count;
    double mean;      /* NAN without values */
    double deviation; /* of the sample; NAN with fewer than two values */
};

/* Values that are NAN are left out. */
struct estimate estimate_of(const double *values, size_t count);

/* Half the width of the confidence interval of the mean, at a `confidence` such as 0.95. NAN with fewer than
 * two values. */
double estimate_margin(struct estimate estimate, double confidence);

/* The t that |T| stays within with probability `confidence`. `freedom` is at least 1. */
double student_critical(double confidence, size_t freedom);
