/* How often clients report between two plans, which is what a link costs. */
#pragma once

#include "common/alloc/graph/forecast.h"

/* All in updates per client. */
struct tempo {
    nanos interval, start;
    double told;              /* in all, so far in this instant */
    double present;           /* in the latest instant */
    double counted[MOMENTS];  /* since `start`; the last is at the end of the interval or after it */
    double expected[MOMENTS]; /* what the last whole interval had */
};

void tempo_init(struct tempo *tempo, nanos interval);
void tempo_notify(struct tempo *tempo, const struct dve_world *world, enum dve_event event, uint32_t slot);
/* Call at the end of each instant. */
void tempo_observe(struct tempo *tempo, const struct dve_world *world, bool planning);

/* Updates in the first `firm` quarters count in full. Later ones count less, and together for about `worth`
 * at most, the number that would pay for a move: by then the client can be moved again. */
struct emphasis tempo_emphasis(const struct tempo *tempo, size_t firm, double worth);
