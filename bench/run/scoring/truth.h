/* Who was within a move's radius, by the avatars' latest planned positions, without going through every move.
 */
#pragma once

#include "common/movement/population.h"
#include "common/stats/counters.h"

struct truth;

struct planned_move {
    nanos time;
    uint32_t visit, sequence;
};

/* A visit that was within the radius at some moment of the race time on either side of a move. */
struct neighbour {
    uint32_t visit;
    bool racing; /* it was also outside at some moment of that time */
};

/* Borrows `scenario` and `population`. */
struct truth *truth_new(const struct scenario *scenario, const struct population *population,
                        struct window window, nanos race_time);
void truth_free(struct truth *truth);

/* The next scored move in order of time, valid until the next call; NULL after the last. */
const struct planned_move *truth_next_move(struct truth *truth);

/* For the latest move, without the mover; valid until the next call. */
const struct neighbour *truth_neighbours(struct truth *truth, size_t *count);
