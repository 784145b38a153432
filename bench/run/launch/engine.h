/* The launcher's part in a run of another engine: --driver, and --target or --target-pid. */
#pragma once

#include <jansson.h>

#include "bench/run/launch/options.h"
#include "common/scenario/scenario.h"

#define ENGINE_PROGRAM "dve-engine"

/* Passes a run without --driver, unless it names a target. */
bool engine_check(const struct launch_options *options, const struct scenario *scenario, bool remote,
                  struct error *error);
/* The scenario by which daemons are placed: the target is its one server. It borrows all from `scenario`. */
struct scenario engine_placed_scenario(const struct launch_options *options, const struct scenario *scenario);
/* Leaves the commands in the main server's part, which tells whoever collects it what kind of run it was. */
bool engine_mark_run(const struct launch_options *options, const char *run_folder, struct error *error);

/* `target_host` is NULL if there is no target. */
void engine_add_driver_arguments(json_t *arguments, const struct launch_options *options,
                                 const char *target_host, nanos start_timeout);
void engine_add_target_arguments(json_t *arguments, const struct launch_options *options, const char *host);
