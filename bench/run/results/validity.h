/* Whether a run's figures measure its servers. */
#pragma once

#include "bench/run/results/activity.h"

/* Adds to the collection's problems and notes. */
void validity_judge(struct collection *collection, const struct activity *activities);
/* Whether moves that were sent so late would make a run invalid. */
bool validity_is_late(const struct histogram *lateness, nanos *p99);
