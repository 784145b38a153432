/* The files that a scenario reads, for those who hash them or carry them to other hosts. */
#pragma once

#include <glib.h>

#include "common/scenario/scenario.h"

enum input_kind {
    INPUT_TRACE,
    INPUT_STATIONS,
    INPUT_PARTITION,
    INPUT_REGIONS,
    INPUT_PLUGIN,
    INPUT_SITES,
    INPUT_MACHINE,
};

struct scenario_input {
    enum input_kind kind;
    const char *role; /* "trace", "stations", "partition", "regions", "plug-in", "sites" or "machine" */
    char *path;       /* absolute, in a scenario from scenario_resolve() */
};

/* Each file once, including those inside `multi:` and `at` events. Release with g_array_unref(). */
GArray *scenario_inputs(const struct scenario *scenario);

/* In hexadecimal; NULL if the file cannot be read. Release with g_free(). */
char *file_sha256(const char *path);

/* Replaces every mention of the file `path`. A `replacement` without a slash gets "./" before it. */
bool scenario_replace_input(struct scenario *scenario, const char *path, const char *replacement,
                            struct error *error);
