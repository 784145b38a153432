/* The `at` events. */
#pragma once

#include "mainserver/core/state.h"

/* Returns the run time of the next. */
nanos actions_advance(struct main_server *main);
/* Saves an action that the scenario lacks, and has it taken at its time, just as a replay will. */
bool actions_ask(struct main_server *main, const struct timed_action *action, struct error *error);
