/* Scores what the bots received against where the avatars truly were. docs/measurements.md has the rules. */
#pragma once

#include "common/log/journal.h"
#include "common/movement/population.h"
#include "common/stats/counters.h"

/* All but `moves` count pairs of a scored move and a recipient. */
struct awareness_score {
    uint64_t moves;
    uint64_t expected, missed, spurious; /* racing pairs are in none of these */
    uint64_t racing;
    uint64_t doubled; /* deliveries after a pair's first */
};

struct awareness;

/* How near a move a recipient's own event must be to race with it. */
nanos awareness_race_time(const struct scenario *scenario, nanos longest_hold);

/* Scores the moves planned in `window`. Borrows `scenario` and `population`; deliveries that do not fit in
 * memory wait in `spill_folder`. */
struct awareness *awareness_new(const struct scenario *scenario, const struct population *population,
                                struct window window, nanos race_time, const char *spill_folder);

/* In any order. Those of moves that are not scored, or from or to outside clients, are ignored. */
void awareness_add(struct awareness *awareness, struct delivery delivery);

/* Frees. */
bool awareness_finish(struct awareness *awareness, struct awareness_score *score, struct error *error);
