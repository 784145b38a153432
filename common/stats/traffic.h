/* What players' links carried, with IP and UDP or TCP headers. */
#pragma once

#include "common/stats/histogram.h"

struct traffic {
    uint64_t packets, bytes;
};

enum traffic_figure {
    DOWN_BYTES,
    UP_BYTES,
    DOWN_PACKETS,
    UP_PACKETS,
    TRAFFIC_FIGURES,
};

extern const char *const TRAFFIC_NAMES[TRAFFIC_FIGURES];

/* Histograms hold whole numbers, so a rate is kept in these parts of one a second. */
#define RATE_PARTS 1000.0

struct player_traffic {
    double seconds; /* that the players spent in the measured window, summed */
    uint64_t totals[TRAFFIC_FIGURES];
    struct histogram rates[TRAFFIC_FIGURES]; /* a sample for each player that stayed long enough */
};

static inline void player_traffic_merge(struct player_traffic *into, const struct player_traffic *from)
{
    into->seconds += from->seconds;
    for (int figure = 0; figure < TRAFFIC_FIGURES; figure++) {
        into->totals[figure] += from->totals[figure];
        histogram_merge(&into->rates[figure], &from->rates[figure]);
    }
}
