/* The most avatars, or the fewest servers, that meet some requirements. docs/capacity.md describes the
 * search and the summary. */
#pragma once

#include "bench/run/launch/options.h"
#include "bench/study/require/require.h"
#include "common/scenario/draft.h"

struct capacity_request {
    const scenario_draft *draft; /* the first step, whose density the others keep */
    bool finds_servers;
    bool simulated;
    bool same_world; /* more avatars crowd the world, in place of enlarging it */
    requirements required;
    uint32_t least, most; /* 0 for the defaults */
    double precision;     /* as a share of the answer */
    struct launch_options launch;
    char *out;
};

/* Searches, and writes and returns the summary, also of a search that was cut short. Sets `*folder`, to
 * release with g_free(), once there is one. */
json_t *capacity_run(const struct capacity_request *request, char **folder, struct error *error);

/* The steps and the verdict, for people. Release with g_free(). */
char *capacity_table(const json_t *summary);
