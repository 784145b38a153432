/* Repeated runs of the variants of a scenario, and what their differences amount to. docs/experiments.md
 * describes the method and the summary. */
#pragma once

#include "bench/offline/eval/request.h"
#include "bench/run/launch/options.h"
#include "bench/study/require/require.h"
#include "common/scenario/draft.h"

enum compare_mode {
    COMPARE_LIVE,
    COMPARE_SIM,
    COMPARE_EVAL,
};

extern const char *const COMPARE_MODE_NAMES[];

/* Each list ends with NULL, or is NULL. */
struct compare_request {
    enum compare_mode mode;
    const scenario_draft *draft;
    char **vary;  /* KEY=A,B,... */
    char *axis;   /* the varied key that curves run along, "none", or NULL to choose one */
    char **plots; /* Y,X: two metrics */
    unsigned repeat;
    char **metrics;    /* NULL for the mode's usual ones */
    double confidence; /* that all the intervals of differences hold at once */
    requirements required;
    struct launch_options launch;
    struct eval_options eval; /* only `neighbours`, `estimator`, `from`, `to` and `paths` are read */
    char *out;                /* may hold an unfinished sweep of the same variants */
};

/* Checks every variant, does the runs that the folder lacks, and writes and returns the summary, which says
 * whether it was interrupted. Sets `*folder`, to release with g_free(), once there is one. */
json_t *compare_run(const struct compare_request *request, char **folder, struct error *error);
