/* The servers' activity over time, and its figures: for a finished run and a live one alike. */
#pragma once

#include "bench/pages/report/page.h"
#include "common/scenario/scenario.h"

enum activity_measure {
    ACTIVITY_CPU,  /* per cent; NAN in a simulation */
    ACTIVITY_BUSY, /* per cent; NAN in a simulation without `work` */
    ACTIVITY_AVATARS,
    ACTIVITY_FIRST_RATE, /* the rest are per second */
    ACTIVITY_MOVES = ACTIVITY_FIRST_RATE,
    ACTIVITY_SHED,
    ACTIVITY_DELIVERIES,
    ACTIVITY_CROSS_DELIVERIES,
    ACTIVITY_SYNC_UPDATES,
    ACTIVITY_SYNC_REQUESTS,
    ACTIVITY_RECORDS,
    ACTIVITY_BYTES,
    ACTIVITY_ACK_BYTES,
    ACTIVITY_MEASURES,
};

/* One server, between two of its samples. */
struct stretch {
    uint32_t server; /* below SERVER_LIMIT */
    double from, to; /* seconds */
    double values[ACTIVITY_MEASURES];
};

struct timeline;

/* Times are in seconds. Servers took a sample every `finest`. */
struct timeline *timeline_new(double from, double to, double finest);
void timeline_free(struct timeline *timeline);
void timeline_add(struct timeline *timeline, const struct stretch *stretch);
/* For a death that the scenario did not plan. */
void timeline_mark_death(struct timeline *timeline, const char *server, double time);
/* Of the scenario, the figures show the warm-up, the capacity and the actions. `is_predicted`: CPU
 * and busy time come from a machine file. */
void timeline_draw(const struct timeline *timeline, const struct scenario *scenario, bool is_predicted,
                   struct page *page);
