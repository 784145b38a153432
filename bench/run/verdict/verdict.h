/* A run's verdict, read from its summary.json of any release. Thresholds, comparisons, searches and pages ask
 * here, and keep no rule of their own. bench/run/results/validity.c reaches the verdict. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "common/stats/problems.h"

#define LIMIT_OVERLOAD "overload"
#define LIMIT_BANDWIDTH "bandwidth"
#define LIMIT_SERVER_BANDWIDTH "server-bandwidth"
/* What may go unanswered before it counts against a figure: too little to move a 99th percentile far. */
#define LOST_SHARE_LIMIT 0.001

/* Its texts belong to the summary, or are static. */
struct run_verdict {
    bool valid;
    enum problem_cause cause; /* if invalid: the one to put right first */
    const char *problem;      /* its text; NULL if valid */
    bool overloaded;          /* servers dropped work for want of time, which is a valid result */
    const char *full_link;    /* the option whose emulated link dropped packets, or NULL; valid too */
    const char *limit;        /* the name of `cause`, or else LIMIT_OVERLOAD, or else `full_link` */
    double done_share;        /* of the round trips that were offered, those that came back */
    double lost_share;        /* those that did not, apart from what emulated links and leaves took */
};

/* A document that is not a run's summary, such as an evaluation, is valid and has lost nothing. */
struct run_verdict verdict_read(const json_t *summary);

/* Whether a run's logfiles hold all that its avatars did. They may, though the run is invalid. */
bool verdict_logs_are_whole(const json_t *summary);

/* Why no figure of this result may meet any threshold; NULL if they may. */
const char *verdict_refusal(const json_t *summary);
/* Why the figure at a dotted path may neither meet an upper limit nor win a comparison; NULL if it may. */
const char *verdict_objection(const json_t *summary, const char *path);

/* What to multiply that figure by before it is judged: over 1 where lost work spared the servers some bytes,
 * CPU time or queueing. It errs on the high side of what the figure would be had nothing been lost. Round
 * trips that the bots set aside count too, so that setting them aside meets no limit. */
double verdict_markup(const json_t *summary, const char *path);

#define KNOWN_SHARE_LIMIT 0.9

/* For a figure that is taken over the neighbours in pictures, the share of neighbours that those pictures
 * knew: the lowest, if the path goes through several classes. NAN for any other figure. */
double verdict_known_share(const json_t *summary, const char *path);
