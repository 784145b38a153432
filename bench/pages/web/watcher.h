/* --watch: serves the page of a run or simulation that is under way, and passes on its actions. */
#pragma once

#include <glib.h>

#include "bench/run/launch/launch.h"
#include "bench/run/sim/sim.h"

/* As the flags give them; all zero for no watching. */
struct watch_options {
    gboolean watch;
    char *port, *speed;
};

GOptionGroup *watch_options_group(struct watch_options *options, bool simulated);

struct watcher;

/* Takes the port at once. `*watcher` is NULL if the options ask for none; every call below takes that. */
bool watcher_open(const struct watch_options *options, const struct scenario *scenario, bool simulated,
                  struct watcher **watcher, struct error *error);
/* If a browser is following, first gives it a moment to fetch the report of `finished_folder`, or of nothing
 * if that is NULL. */
void watcher_close(struct watcher *watcher, const char *finished_folder);

struct launch_observer *watcher_of_launch(struct watcher *watcher);
struct sim_observer *watcher_of_sim(struct watcher *watcher);
