#include "bench/peers/systems.h"

#include "common/scenario/scenario.h"

#define MS MILLISECOND

const struct cell CELLS[] = {
    {"own-10", 0, 10},
    {"own-50", 0, 50},
    {"shared-10", 8, 10},
    {"shared-50", 8, 50},
};

// clang-format off
const struct system SYSTEMS[] = {
    {"dve", FAMILY_DVE, dve_trial, false,
     {{3500, 30 * MS}, {2800, 30 * MS}, {30000, 30 * MS}, {15000, 30 * MS}}},
    {"dve-auto", FAMILY_DVE, dve_trial, false,
     {{3000, HOLD_AUTO}, {2400, HOLD_AUTO}, {30000, HOLD_AUTO}, {15000, HOLD_AUTO}}},
    {"redis", FAMILY_REDIS, redis_trial, false,
     {{1900, 17 * MS}, {1050, 17 * MS}, {68000, 3 * MS}, {52000, 3 * MS}}},
    {"enet", FAMILY_ENET, enet_trial, false,
     {{4400, 38 * MS}, {3800, 38 * MS}}},
    {"redis-plain", FAMILY_REDIS, redis_trial, true,
     {{1900, 17 * MS}, {1050, 17 * MS}, {12000, 3 * MS}, {3000, 3 * MS}}},
    {"enet-plain", FAMILY_ENET, enet_trial, true,
     {{2000, 15 * MS}, {1600, 15 * MS}}},
};
// clang-format on
