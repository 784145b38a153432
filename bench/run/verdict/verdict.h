/* A run's verdict, read from its summary.json of any release. Thresholds, comparisons, searches and pages ask
 * here, and keep no rule of their own. bench/run/results/validity.c reaches the verdict. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "common/stats/problems.h"

#define LIMIT_OVERLOAD "overload"

/* Its texts belong to the summary, or are static. */
struct run_verdict {
    bool valid;
    enum problem_cause cause; /* if invalid: the one to put right first */
    const char *problem;      /* its text; NULL if valid */
    bool overloaded;          /* servers dropped work for want of time, which is a valid result */
    const char *limit;        /* the name of `cause`, or else LIMIT_OVERLOAD, or else NULL */
    double done_share;        /* of the round trips that were offered, those that came back */
    double lost_share;        /* those that did not, apart from what emulated links and leaves took */
};

/* A document that is not a run's summary, such as an evaluation, is valid and has lost nothing. */
struct run_verdict verdict_read(const json_t *summary);

/* Why the figure at a dotted path may neither meet an upper limit nor win a comparison; NULL if it may. */
const char *verdict_objection(const json_t *summary, const char *path);

/* What to multiply that figure by before it is judged: over 1 for an amount of work, such as bytes or CPU%,
 * in a run whose losses spared the servers some. The product is no less than it would be without them. */
double verdict_markup(const json_t *summary, const char *path);
