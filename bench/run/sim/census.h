/* A simulation that writes nothing: it gives only counts and awareness. Any number may run at
 * once, each in its own thread. */
#pragma once

#include "bench/run/scoring/awareness.h"

struct census {
    uint64_t counts[COUNTER_KINDS]; /* in the measured window, summed over all daemons */
    struct awareness_score awareness;
};

/* For a checked scenario with a fixed hold. Deliveries that do not fit in memory wait in `spill_folder`.
 * Fails if the run would be invalid. */
bool census_take(const struct scenario *scenario, const char *spill_folder, struct census *census,
                 struct error *error);
