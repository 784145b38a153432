#include "common/link/clock_sync.h"

#include <stdlib.h>

/* Two ordinary quartz clocks stay within 100 parts in a million of each other. */
#define DRIFT_DIVISOR 10000

void clock_sync_add(struct clock_sync *sync, nanos sent, nanos main_clock, nanos received)
{
    const nanos half_trip = (received - sent + 1) / 2, offset = main_clock - sent - half_trip;
    const nanos disagreement = llabs(offset - sync->offset);
    /* This ping bounds the old estimate's error too. */
    sync->error = nanos_min(sync->error + (received - sync->time) / DRIFT_DIVISOR, disagreement + half_trip);
    if (!sync->taken++ || half_trip < sync->error || disagreement > sync->error + half_trip) {
        sync->offset = offset;
        sync->error = half_trip;
    }
    sync->time = received;
}
