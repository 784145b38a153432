#include "bench/study/calibrate/fit.h"

#include <glib.h>
#include <math.h>

#include "common/base/order.h"

/* No measurement of CPU time is taken to be better than this. */
#define LEAST_NOISE 0.02
#define DEVIATION_OVER_MEDIAN 1.48 /* for normal errors */

enum {
    REWEIGHTINGS = 6,
    SWEEPS = 200,
};

static int by_value(const void *a, const void *b)
{
    return ORDER(*(const double *)a, *(const double *)b);
}

double median_magnitude(const double *values, size_t count)
{
    g_autofree double *sorted = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        sorted[i] = fabs(values[i]);
    qsort(sorted, count, sizeof *sorted, by_value);
    return (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
}

static double relative_error(const struct cpu_costs *costs, const struct observation *observation)
{
    return costs_total(costs, &observation->operations) / observation->cpu - 1;
}

/* The typical costs, made as much slower or faster as this machine is on the whole. */
static struct cpu_costs scale_typical(const struct observation *observations, size_t count)
{
    g_autofree double *ratios = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        ratios[i] = observations[i].cpu / costs_total(&TYPICAL_COSTS, &observations[i].operations);
    const double scale = median_magnitude(ratios, count);
    struct cpu_costs costs = TYPICAL_COSTS;
    for (int term = 0; term < TERM_COUNT; term++)
        costs.terms[term] *= scale;
    return costs;
}

/* Coordinate descent: each cost in turn goes to its best value, or to 0 if that is negative. The noise is
 * judged afresh from time to time. An error beyond it counts in proportion and not by its square (Huber's
 * loss), and doubling a typical cost counts as much as one error of that size. */
struct cpu_costs fit_costs(const struct observation *observations, size_t count)
{
    const struct cpu_costs typical = scale_typical(observations, count);
    struct cpu_costs costs = typical;
    g_autofree double *errors = g_new(double, count), *weights = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        errors[i] = relative_error(&costs, &observations[i]);
    double noise = 0;
    for (int sweep = 0; sweep < REWEIGHTINGS * SWEEPS; sweep++) {
        if (sweep % SWEEPS == 0) {
            noise = fmax(DEVIATION_OVER_MEDIAN * median_magnitude(errors, count), LEAST_NOISE);
            for (size_t i = 0; i < count; i++)
                weights[i] = noise / fmax(fabs(errors[i]), noise);
        }
        for (int term = 0; term < TERM_COUNT; term++) {
            if (typical.terms[term] == 0)
                continue;
            const double pull = noise * noise / (typical.terms[term] * typical.terms[term]);
            double slope = pull * (costs.terms[term] - typical.terms[term]), curvature = pull;
            for (size_t i = 0; i < count; i++) {
                const double effect = observations[i].operations.terms[term] / observations[i].cpu;
                slope += weights[i] * errors[i] * effect;
                curvature += weights[i] * effect * effect;
            }
            const double step = fmax(-slope / curvature, -costs.terms[term]);
            costs.terms[term] += step;
            for (size_t i = 0; i < count; i++)
                errors[i] += step * observations[i].operations.terms[term] / observations[i].cpu;
        }
    }
    return costs;
}

void fit_held_out_errors(const struct observation *observations, size_t count, double *errors)
{
    g_autofree struct observation *others = g_memdup2(observations, count * sizeof *observations);
    for (size_t i = 0; i < count; i++) {
        others[i] = observations[count - 1];
        const struct cpu_costs costs = fit_costs(others, count - 1);
        errors[i] = relative_error(&costs, &observations[i]);
        others[i] = observations[i];
    }
}
