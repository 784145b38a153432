/* How much of a run is recorded, unless the scenario says: enough for true figures, in bounded space. */
#pragma once

#include "common/scenario/scenario.h"

/* The time in which an avatar may cover a tenth of the radius, but at most a second. Logged positions that
 * are older than that make the evaluator count neighbours on the wrong servers. */
nanos sampling_fresh_time(const struct scenario *scenario);

/* Each sets one option of an otherwise resolved scenario. */
void sampling_choose_log_resolution(struct scenario *scenario, double mean_avatars);
bool sampling_choose_score(struct scenario *scenario, double mean_avatars, struct error *error);
