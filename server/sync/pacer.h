/* Gives each of a set of avatars one turn in every sync period: all at its start (burst), or each at a fixed
 * place in it (spread). Periods count from run time 0. */
#pragma once

#include "server/sync/technique.h"

struct pacer {
    nanos period;
    int64_t steps; /* in a period */
    int64_t step;  /* the one in hand, counted from time 0; negative until the first call */
    size_t scanned;
    ARRAY(uint8_t) step_plus_one; /* by slot; 0 if absent */
};

void pacer_init(struct pacer *pacer, const struct dve_sync_host *host, enum dve_pacing usual);
void pacer_clear(struct pacer *pacer);

void pacer_add(struct pacer *pacer, uint32_t slot, uint32_t avatar);
void pacer_remove(struct pacer *pacer, uint32_t slot);

/* The next slot whose turn has come by `now`, or NO_SLOT. */
uint32_t pacer_next(struct pacer *pacer, nanos now);
/* When that turn was planned; after NO_SLOT, when the next may be. */
nanos pacer_time(const struct pacer *pacer);
