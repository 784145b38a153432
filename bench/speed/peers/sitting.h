/* One sitting: in each cell, the systems take turns at a trial until every search has ended. */
#pragma once

#include <jansson.h>

#include "bench/speed/peers/systems.h"
#include "bench/study/capacity/search.h"

#define TICK_UNSET ((nanos)-2)

enum {
    FEWEST_AVATARS = 64,
    MOST_AVATARS = 500000,
};

struct attempt {
    uint32_t avatars;
    bool passed;
    struct trial_result reading;
};

/* One system in one cell. */
struct contest {
    const struct system *system;
    struct trial trial;
    uint32_t next_size; /* 0 once the search has ended */
    struct search search;
    ARRAY(struct attempt) attempts; /* one for each of the search's probes */
};

struct sitting {
    bool cells[CELL_COUNT], systems[SYSTEM_COUNT]; /* those chosen */
    nanos ticks[FAMILY_COUNT];                     /* in place of the systems' own, unless TICK_UNSET */
    uint32_t avatars;                              /* one trial of this size; 0 to search */
    nanos duration;
    uint64_t seed;

    json_t *versions;
    unsigned cpus[2]; /* the relay's and the load's */
    nanos elapsed;
    ARRAY(struct contest) contests[CELL_COUNT];
};

/* Checks that the machine has what the chosen systems need. */
bool sitting_prepare(struct sitting *sitting, struct error *error);
/* Reports each trial on standard error. If it fails, what was measured until then is kept. */
bool sitting_run(struct sitting *sitting, struct error *error);
void sitting_clear(struct sitting *sitting);
