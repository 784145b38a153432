#include "common/link/clock_sync.h"

#include <stdlib.h>

void clock_sync_add(struct clock_sync *sync, nanos sent, nanos main_clock, nanos received)
{
    const nanos half_trip = (received - sent + 1) / 2;
    struct clock_sample best = {main_clock - sent - half_trip, half_trip};
    sync->recent[sync->taken++ % CLOCK_SAMPLES] = best;
    for (size_t i = 0; i < CLOCK_SAMPLES && i < sync->taken; i++)
        if (sync->recent[i].error < best.error)
            best = sync->recent[i];

    /* Under load every ping is slow. Keep a good estimate until one shows that the clocks have drifted. */
    const nanos disagreement = llabs(best.offset - sync->estimate.offset);
    if (sync->taken == 1 || best.error < sync->estimate.error ||
        disagreement > best.error + sync->estimate.error)
        sync->estimate = best;
}
