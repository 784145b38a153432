/* What a scenario can and cannot mean when a driver plays it into another engine. */
#pragma once

#include <glib.h>

#include "common/scenario/scenario.h"

/* Refuses what the run would seem to have had, but would not: emulated links, faults and the like. */
bool scenario_check_for_engine(const struct scenario *scenario, struct error *error);
/* As scenario_unused_options(): those that set up dve's own servers. */
GPtrArray *scenario_unused_by_engine(const struct scenario *scenario);
