/* The small worlds that a calibration measures, chosen so that each cost dominates in some of them. */
#pragma once

#include "common/scenario/scenario.h"

struct probe_world {
    uint32_t avatars, neighbours;
    uint32_t period_ms;  /* of moves, and of snapshots unless the options give theirs */
    const char *options; /* NAME=VALUE, separated by spaces */
    bool is_in_quick;
};

extern const struct probe_world PROBE_WORLDS[];
extern const size_t PROBE_WORLD_COUNT;

/* All of its options in that form. A `slowdown` above 1 lengthens the periods, for hardware that could not
 * keep up. Release with g_free(). */
char *probe_options(const struct probe_world *world, unsigned slowdown);

struct scenario *probe_scenario(const char *options, struct error *error);
