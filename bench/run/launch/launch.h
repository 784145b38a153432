/* Runs one live world: starts its daemons here or on other hosts, watches them, and collects a run folder. */
#pragma once

#include <jansson.h>

#include "bench/run/launch/options.h"
#include "bench/run/results/outcome.h"
#include "common/scenario/scenario.h"

struct launch;
struct uv_loop_s;

/* Follows a run from inside its event loop. Any of the calls may be NULL; none may block. */
struct launch_observer {
    /* Before the first daemon starts. `launch`, `loop` and `folder` are valid until `end`. */
    void (*begin)(struct launch_observer *observer, struct launch *launch, struct uv_loop_s *loop,
                  const char *folder);
    /* A line that a daemon printed. `daemon` is "main", "s0", "bots0" or "dis". */
    void (*event)(struct launch_observer *observer, const char *daemon, const json_t *event);
    /* Several times a second while the world runs. */
    void (*tick)(struct launch_observer *observer, nanos run_time);
    /* Follows every `begin`, and must close the handles that the observer put on the loop. */
    void (*end)(struct launch_observer *observer);
};

struct launch_request {
    const struct scenario *scenario;
    const struct launch_options *options;
    const char *out;                  /* as --out takes it; NULL for a new folder under runs/ */
    struct launch_observer *observer; /* NULL if none */
    bool quiet;                       /* no progress and no notes: the caller shows its own */
};

/* What launch_run() would refuse before it contacts any host. */
bool launch_check(const struct scenario *scenario, const struct launch_options *options, struct error *error);

/* True if there is a summary, which may be that of an invalid or interrupted run. Bad input is refused before
 * any folder is made. No process outlives the call, and it leaves signal handling as it found it. The daemons
 * are looked for beside the running program. Clear the outcome whatever the result. */
bool launch_run(const struct launch_request *request, struct run_outcome *outcome, struct error *error);

/* Acts now, as the option `at` would: "kill:s2", "add-server". The main server answers with an "action" or a
 * "refused" event. False if the world is not running, or `action` is not one line. */
bool launch_act(struct launch *launch, const char *action);
