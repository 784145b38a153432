#include "bench/speed/peers/systems.h"

#include "common/scenario/scenario.h"

#define MS MILLISECOND

const struct cell CELLS[] = {
    {"own-10", 0, 10},
    {"own-50", 0, 50},
    {"shared-10", 8, 10},
    {"shared-50", 8, 50},
};

/* The peers' ticks did best in sweeps near their capacity. A poor guess costs only time. */
// clang-format off
const struct system SYSTEMS[] = {
    {"dve", FAMILY_DVE, dve_trial, false,
     {{6400, 40 * MS}, {5000, 40 * MS}, {300000, 40 * MS}, {170000, 40 * MS}}},
    {"dve-auto", FAMILY_DVE, dve_trial, false,
     {{5500, HOLD_AUTO}, {4000, HOLD_AUTO}, {270000, HOLD_AUTO}, {150000, HOLD_AUTO}}},
    {"redis", FAMILY_REDIS, redis_trial, false,
     {{2200, 6 * MS}, {1200, 1 * MS}, {90000, 5 * MS}, {70000, 5 * MS}}},
    {"enet", FAMILY_ENET, enet_trial, false,
     {{5000, 38 * MS}, {4000, 38 * MS}}},
    {"redis-plain", FAMILY_REDIS, redis_trial, true,
     {{1800, 6 * MS}, {1100, 1 * MS}, {22000, 5 * MS}, {5000, 5 * MS}}},
    {"enet-plain", FAMILY_ENET, enet_trial, true,
     {{2000, 15 * MS}, {1600, 15 * MS}}},
};
// clang-format on
