/* Pulo and Houle's experiment, in memory: 3 station sets, 5 numbers of clients, 4 server loads and 5
 * neighbourhoods, each under `random`, `cellular` and any contestants. docs/paper-allocation.md has the rest.
 */
#pragma once

#include <jansson.h>

#include "bench/offline/eval/estimator.h"

struct paper_allocation_settings {
    char *const *contestants; /* ends with NULL; may be NULL, like the next */
    char *const *params;
    uint64_t seed;
    const struct estimator *estimator;            /* may be NULL */
    uint32_t most_clients;                        /* larger scenarios are left out */
    uint32_t jobs;                                /* threads; the results do not depend on it */
    void (*progress)(void *context, double done); /* may be NULL; called by one thread at a time */
    void *context;
};

/* Quickly refuses settings that paper_allocation_run() would. */
bool paper_allocation_check(const struct paper_allocation_settings *settings, struct error *error);

/* Returns the summary document. */
json_t *paper_allocation_run(const struct paper_allocation_settings *settings, struct error *error);

/* Writes summary.json, scenarios.csv and figure4.csv to figure7.csv. */
bool paper_allocation_write(const json_t *summary, const char *folder, struct error *error);

/* The summary for a terminal. Release with g_free(). */
char *paper_allocation_text(const json_t *summary);
