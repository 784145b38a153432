/* Finds what would stop a run, before the run starts. */
#pragma once

#include "common/scenario/scenario.h"

/* Opens every file that the scenario names, and checks its strategies, sync technique and parameters. */
bool scenario_check(const struct scenario *scenario, struct error *error);

/* Whether its sync technique, or one of its strategies, has a param of this name. */
bool scenario_takes_param(const struct scenario *scenario, const char *name);
