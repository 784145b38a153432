/* Puts summary.json together. */
#pragma once

#include "bench/run/results/account.h"

/* What the steps before it found. */
struct findings {
    struct activity *activities; /* one for each part */
    struct round_trips *all_trips;
    struct account account;
    uint64_t dropped_events;
    json_t *awareness, *prediction;
};

json_t *summary_build(const struct collection *collection, const struct findings *findings);
