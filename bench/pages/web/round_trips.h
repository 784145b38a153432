/* The current round trips of a watched run, which are those that came back in the last few seconds. */
#pragma once

#include <glib.h>
#include <jansson.h>

#include "common/base/limits.h"
#include "common/base/nanos.h"

#define CURRENT_SPAN (5 * SECOND)

/* Both are NAN if none came back. */
struct round_trip {
    double mean_ms, p99_ms;
};

struct current_trips {
    GQueue statuses; /* of the bots, as they came */
    struct round_trip overall, by_server[SERVER_LIMIT];
};

void current_trips_add(struct current_trips *current, json_t *status);
/* Works the figures out anew. Call it first with the run time 0. */
void current_trips_update(struct current_trips *current, nanos now);
void current_trips_clear(struct current_trips *current);
