/* What the repeated runs of some variants measured, and when a lower figure does not count. Each list of runs
 * has the summaries by repeat, with NULL where there is none, and all the lists are equally long. */
#pragma once

#include "bench/study/compare/contrast.h"
#include "bench/study/compare/metrics.h"

/* NAN for a run that is missing or invalid. */
double run_value(const json_t *run, const struct metric *metric);

/* The share of the offered work that each run did. Release `values` with g_free(). */
struct samples runs_done(GPtrArray *const *runs, size_t count);
/* Release `values` with g_free(). It borrows from `done`. */
struct samples runs_samples(GPtrArray *const *runs, const struct samples *done, const struct metric *metric,
                            bool is_live);

/* Why the verdict of one of these runs rules the figure out; NULL if none does. */
const char *runs_objection(const GPtrArray *runs, const char *path);
/* An objection if these pictures knew fewer neighbours than their rivals, and that can lower the figure. */
const char *runs_knew_less(const GPtrArray *runs, const GPtrArray *rivals, const char *path);
/* An objection if `variant` did less of the work than `other`, by more than chance explains and than
 * `allowed`. */
const char *runs_did_less(const struct samples *done, size_t variant, size_t other, double allowed);
