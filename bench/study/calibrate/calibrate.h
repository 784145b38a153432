/* Measures what a server's operations cost, with short live runs. docs/sizing.md has the method. */
#pragma once

#include <jansson.h>

#include "bench/run/launch/options.h"

struct calibrate_request {
    struct launch_options launch;
    bool is_quick; /* only a few of the probes */
};

/* Returns the machine file. Fails for a machine that is too noisy. */
json_t *calibrate_run(const struct calibrate_request *request, struct error *error);

/* For people. Release with g_free(). */
char *calibrate_table(const json_t *file);
