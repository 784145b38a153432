/* What the benchmark can measure, and under which loads. */
#pragma once

#include "bench/speed/peers/trial.h"

enum {
    CELL_COUNT = 4,
    SYSTEM_COUNT = 6,
};

struct cell {
    const char *name;
    uint32_t sockets, neighbours; /* as in a trial */
};

enum family {
    FAMILY_DVE,
    FAMILY_REDIS,
    FAMILY_ENET,
    FAMILY_COUNT,
};

/* How a system enters one cell. */
struct entry {
    uint32_t guess; /* where the search starts; 0 if the system has no part in the cell */
    nanos tick;
};

struct system {
    const char *name;
    enum family family;
    trial_runner *run;
    bool plain;
    struct entry entries[CELL_COUNT];
};

extern const struct cell CELLS[CELL_COUNT];
extern const struct system SYSTEMS[SYSTEM_COUNT];
