/* When the bots themselves were behind, on the run clock: descheduled, stopped, or short of CPU. They then
 * neither send moves nor answer or read them, and a round trip measures the bots rather than the servers. */
#pragma once

#include <stdbool.h>

#include "common/base/nanos.h"

enum {
    STALLS_KEPT = 32,
};

/* Set `due` to NEVER at first. */
struct stalls {
    nanos due;                         /* when the bots last asked to run again */
    struct window latest[STALLS_KEPT]; /* a ring */
    uint64_t count;
};

/* The bots are running at `now`. */
void stalls_note(struct stalls *stalls, nanos now);
/* Whether stalls took over a quarter of that round trip. One that the servers made long stays theirs. */
bool stalls_shaped(const struct stalls *stalls, struct window round_trip);
