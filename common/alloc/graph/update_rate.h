/* How often clients send updates between two plans. A link between servers costs once for each. */
#pragma once

#include "common/alloc/graph/forecast.h"

/* All in updates per client. */
struct update_rate {
    nanos interval, start;
    double told;              /* in all, so far in this instant */
    double present;           /* in the latest instant */
    double counted[MOMENTS];  /* since `start`; the last is at the end of the interval or after it */
    double expected[MOMENTS]; /* what the last whole interval had */
};

void update_rate_init(struct update_rate *rate, nanos interval);
void update_rate_notify(struct update_rate *rate, const struct dve_world *world, enum dve_event event,
                        uint32_t slot);
/* Call at the end of each instant. */
void update_rate_observe(struct update_rate *rate, const struct dve_world *world, bool planning);

/* Updates in the first `firm` quarters count in full. Later ones count less, and together for about `worth`
 * at most, the number that would pay for a move: by then the client can be moved again. */
struct scene_weights update_rate_weights(const struct update_rate *rate, size_t firm, double worth);
