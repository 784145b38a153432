/* A capacity search's summary.json and steps.csv. */
#pragma once

#include "bench/study/capacity/capacity.h"
#include "bench/study/capacity/diagnosis.h"
#include "bench/study/capacity/search.h"
#include "bench/study/capacity/strain.h"

struct capacity_record {
    const struct scenario *given;
    struct search search;
    enum cause causes[SEARCH_STEP_LIMIT];     /* by probe */
    struct strain strains[SEARCH_STEP_LIMIT]; /* likewise */
    json_t *steps;                            /* likewise, from capacity_step_json() */
    bool interrupted;
};

/* If no step has passed, and the one with the most servers did no better than one with at most a quarter as
 * many: that earlier one. Else NULL. */
const struct probe *capacity_plateau(const struct capacity_record *record);

/* `scenario` and `run` are NULL if the step could not be resolved or run. */
json_t *capacity_step_json(const struct capacity_request *request, uint32_t size,
                           const struct scenario *scenario, const json_t *run,
                           const struct diagnosis *diagnosis);

json_t *capacity_summary(const struct capacity_request *request, const struct capacity_record *record);

/* Release with g_free(). */
char *capacity_csv(const json_t *summary);
