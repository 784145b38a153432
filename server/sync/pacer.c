#include "server/sync/pacer.h"

#include <string.h>

#include "common/base/rng.h"

enum {
    SPREAD_STEPS = 100,
};

void pacer_init(struct pacer *pacer, const struct dve_sync_host *host, enum dve_pacing usual)
{
    const enum dve_pacing pacing = host->pacing == DVE_PACING_DEFAULT ? usual : host->pacing;
    *pacer = (struct pacer){host->sync_period, pacing == DVE_PACING_SPREAD ? SPREAD_STEPS : 1, .step = -1};
}

void pacer_clear(struct pacer *pacer)
{
    free(pacer->step_plus_one.items);
}

void pacer_add(struct pacer *pacer, uint32_t slot, uint32_t avatar)
{
    /* Multiples of the golden ratio spread any run of ids evenly, and alike on every server. */
    const uint64_t fraction = (avatar * RNG_INCREMENT) >> 32;
    ARRAY_COVER(pacer->step_plus_one, slot);
    pacer->step_plus_one.items[slot] = (uint8_t)(1 + (fraction * (uint64_t)pacer->steps >> 32));
}

void pacer_remove(struct pacer *pacer, uint32_t slot)
{
    pacer->step_plus_one.items[slot] = 0;
}

nanos pacer_time(const struct pacer *pacer)
{
    return pacer->step / pacer->steps * pacer->period +
           pacer->step % pacer->steps * pacer->period / pacer->steps;
}

uint32_t pacer_next(struct pacer *pacer, nanos now)
{
    /* A server that joins a running world has no turns to catch up on. */
    if (pacer->step < 0)
        pacer->step = now / pacer->period * pacer->steps;
    const uint8_t *steps = pacer->step_plus_one.items;
    for (; pacer_time(pacer) <= now; pacer->step++, pacer->scanned = 0) {
        const size_t left = pacer->step_plus_one.count - pacer->scanned;
        const int wanted = (int)(1 + pacer->step % pacer->steps);
        const uint8_t *found = left ? memchr(steps + pacer->scanned, wanted, left) : NULL;
        if (found) {
            pacer->scanned = (size_t)(found - steps) + 1;
            return (uint32_t)(found - steps);
        }
    }
    return NO_SLOT;
}
