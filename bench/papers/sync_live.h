/* The live runs of the sync experiment, between running them and summing them up. */
#pragma once

#include "bench/papers/sync_cases.h"
#include "common/base/memory.h"

enum load {
    LOAD_PAPER, /* the paper's size, as it is */
    LOAD_WORK,  /* the same with `work`, so that sync shows in the CPU time */
    LOADS_TRIED,
};

extern const char *const LOAD_NAMES[LOADS_TRIED];

/* What is run again and again: a row of Table 2 or 3, or a figure. */
struct cell {
    enum load load;
    const struct sync_case *which;
    const char *sync;
    guint technique;
    int figure;         /* 3 or 4; 0 in a table */
    json_t *runs;       /* by seed: a run's summary, or null if it was invalid */
    json_t *cpu_series; /* of a figure's first valid run */
};

struct cells {
    ARRAY(struct cell) all;
    nanos work; /* under LOAD_WORK */
};

static inline const char *figure_pacing(int figure)
{
    return figure == 3 ? "burst" : "spread";
}

/* Adds "cases", "figures" and "effects". */
void cells_summarise(const struct cells *cells, json_t *live);
