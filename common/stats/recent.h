/* The round trips that came back in a short stretch of time, by server. Only a watched run keeps them. */
#pragma once

#include "common/base/memory.h"
#include "common/stats/histogram.h"

/* A run's mean counts each avatar once. A stretch may be shorter than an avatar's move period, so here each
 * move has a weight in place of that: the period, times the share of its ACKs that came back. */
struct recent_trips {
    double weight, weighted_sum; /* the second in nanoseconds */
    struct histogram times;
};

/* All zero is empty. */
struct recent {
    ARRAY(struct recent_trips *) by_server; /* NULL for one that has had none */
};

/* Finds or adds a server's entry. */
struct recent_trips *recent_of(struct recent *recent, uint32_t server);
/* Frees the entries, and leaves it empty. */
void recent_clear(struct recent *recent);

void recent_trips_add(struct recent_trips *trips, nanos round_trip, double weight);
void recent_trips_merge(struct recent_trips *into, const struct recent_trips *from);
