/* A straight line at a steady speed. */
#include "bench/offline/eval/estimator.h"

static struct point linear_position(struct point from, struct point to, uint64_t step, uint64_t steps)
{
    return (struct point){from.x + (to.x - from.x) * (double)step / (double)steps,
                          from.y + (to.y - from.y) * (double)step / (double)steps};
}

const struct estimator ESTIMATOR_LINEAR = {"linear", linear_position};
