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
    uint64_t kept;    /* round trips that stalls did not shape */
    double kept_time; /* their sum */
};

/* The bots are running at `now`. */
void stalls_note(struct stalls *stalls, nanos now);
/* How much of that time was in the latest stalls. */
nanos stalls_within(const struct stalls *stalls, struct window round_trip);
/* Whether stalls took over a quarter of that round trip, and the rest of it was of the usual length. One that
 * a server made long stays the server's, whatever the bots did meanwhile. Ask once for each round trip. */
bool stalls_shaped(struct stalls *stalls, struct window round_trip);
