/* Finds what would stop a run, before the run starts. */
#pragma once

#include "common/scenario/scenario.h"

/* Opens every file that the scenario names, and checks its strategies, sync technique, plug-ins and
 * parameters. */
bool scenario_check(const struct scenario *scenario, struct error *error);

/* For a simulation with a machine file: refuses a world whose CPU time the model cannot predict. */
bool scenario_check_prediction(const struct scenario *scenario, struct error *error);

/* Whether its sync technique, or one of its strategies or plug-ins, has a param of this name. */
bool scenario_takes_param(const struct scenario *scenario, const char *name);
