/* The results of a run that a driver played into another engine. `collection->engine` is set for one. */
#pragma once

#include "bench/run/results/activity.h"

/* In place of the judgement of the bots. */
void engine_judge(struct collection *collection, const struct activity *activities);
/* Adds `engine`, and makes null what only dve's own servers can tell. */
void engine_amend_summary(json_t *summary, const struct collection *collection);
