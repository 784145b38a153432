/* Turns the running totals that a driver reports for one visit into its traffic in the measured window. */
#pragma once

#include <stdbool.h>

#include "common/stats/traffic.h"

struct totals_report {
    nanos time;
    uint64_t totals[TRAFFIC_FIGURES];
};

struct visit_totals {
    struct window visit;           /* its end is NEVER until the avatar leaves */
    struct totals_report from, to; /* the rate is taken between these */
    uint32_t in_window;            /* reports so far */
    bool is_settled;               /* later reports would add nothing */
};

struct visit_totals totals_begin(nanos join);
/* False if a total has fallen. */
bool totals_take(struct visit_totals *visit, struct window window, struct totals_report report);
/* Adds the visit's traffic. False if the reports give no rate. */
bool totals_add_to(const struct visit_totals *visit, struct window window, struct traffic *down,
                   struct traffic *up);
