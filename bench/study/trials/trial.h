/* One run of an experiment, live or simulated. */
#pragma once

#include "bench/run/launch/options.h"
#include "bench/run/results/outcome.h"
#include "bench/support/progress/progress.h"

/* The stretch of an experiment's progress line that one trial fills. All zero shows nothing. */
struct trial_progress {
    struct progress *line;
    double from, to;
    const char *detail;
};

/* `done` is the share of the trial. */
void trial_progress_update(const struct trial_progress *progress, double done);

struct trial_request {
    const struct scenario *scenario;
    const struct launch_options *launch; /* NULL to simulate */
    const char *out;                     /* a new or empty folder */
    struct trial_progress progress;
};

/* What would refuse the trial, as far as can be told without starting it. */
bool trial_check(const struct scenario *scenario, const struct launch_options *launch, struct error *error);

/* The summary of a whole run, which may be invalid. NULL if it failed, or with STATUS_INTERRUPTED if it was
 * cut short. Keep interrupts_catch() in force around a series of trials, so that no signal falls between two.
 */
json_t *trial_run(const struct trial_request *request, struct error *error);

/* The same, but a live run that is invalid gets one more try, since a hiccup of the machine is enough to make
 * the bots late. The second takes the first one's place, and its "notes" say so. */
json_t *trial_run_or_retry(const struct trial_request *request, struct error *error);
