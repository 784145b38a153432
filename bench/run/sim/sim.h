/* Runs one simulated world into a run folder, as launch_run() does a live one. */
#pragma once

#include "bench/run/results/outcome.h"
#include "bench/run/sim/cluster.h"

/* Follows a simulation. `tick` comes at least every 100 ms of run time, and may block, to pace it, or call
 * cluster_act(). Any of the calls may be NULL. */
struct sim_observer {
    void (*begin)(struct sim_observer *observer, struct cluster *cluster, const char *folder);
    void (*tick)(struct sim_observer *observer, nanos run_time);
    void (*logged)(struct sim_observer *observer, const struct event *event); /* in any order */
    void (*end)(struct sim_observer *observer);
};

struct sim_request {
    const struct scenario *scenario;
    const char *out;               /* as --out takes it; NULL for a new folder under runs/ */
    struct sim_observer *observer; /* NULL if none */
    bool quiet;                    /* no progress: the caller shows its own */
};

/* What sim_run() would refuse. */
bool sim_check(const struct scenario *scenario, struct error *error);

/* True if there is a summary, which may be that of an invalid or interrupted run. Bad input is refused before
 * any folder is made. Clear the outcome whatever the result. */
bool sim_run(const struct sim_request *request, struct run_outcome *outcome, struct error *error);
