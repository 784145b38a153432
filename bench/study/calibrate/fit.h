/* Finds the costs that best explain measured CPU times. */
#pragma once

#include <stddef.h>

#include "bench/run/costs/costs.h"

struct observation {
    struct operations operations;
    double cpu; /* nanoseconds, above 0 */
};

/* Minimises relative error, with no cost below 0. A disturbed observation counts for less, and costs that
 * the observations cannot tell apart keep their typical proportions. */
struct cpu_costs fit_costs(const struct observation *observations, size_t count);

/* For each observation, the relative error of a fit to all the others: 0.1 is a tenth too high. */
void fit_held_out_errors(const struct observation *observations, size_t count, double *errors);

/* Of the values' magnitudes. */
double median_magnitude(const double *values, size_t count);
