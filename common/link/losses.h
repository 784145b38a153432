/* Counts what a lost packet held, so that a run can account for each move, delivery and ACK. */
#pragma once

#include "common/link/core.h"

/* For a packet of a client link that an emulated link dropped. */
void losses_count_emulated(struct core *core, struct bytes packet, nanos now);

/* An ACK does not say when its move was planned. It counts for the window from the window's start on, since
 * the last moves are answered after its end. */
static inline void losses_count_acks(struct core *core, enum counter counter, nanos now, uint32_t count)
{
    struct counters *counters = &core->measures.counters;
    counters_add(counters, counter, nanos_min(core_run_time(core, now), counters->window.end - 1), count);
}
