/* A lower bound on the avoidable cost of every allocation that serves each client while a server exists, even
 * one that knows the future and assigns between instants. docs/evaluation.md gives the argument. */
#pragma once

#include "bench/offline/eval/arena.h"

/* All zero is the start. */
struct bound {
    bool broken;            /* the bound's assumptions do not hold for this log */
    bool missed_placements; /* some were made before charging began */
    uint32_t largest_capacity;
    double cheapest_company; /* the lowest price so far of a client on the new server */
    bool has_cheapest_company;
    double pairs; /* the most pairs of clients that had to share servers at one time */
    double sum;

    /* The present instant. */
    double remote_price, spread_price, leaving_price, overfull_price, crowding;
};

/* After an instant's assignments. `charged_for` is the time until the next event, and negative if the instant
 * is not charged; `joiners` were created in it. */
void bound_begin_instant(struct bound *bound, const struct arena *arena, const struct costs *costs,
                         nanos charged_for, uint64_t joiners);
void bound_add_update(struct bound *bound, uint64_t weight, size_t neighbours);
/* After its destructions. */
void bound_end_instant(struct bound *bound, const struct arena *arena, uint64_t leavers);

/* NAN if there is none. */
double bound_value(const struct bound *bound);
