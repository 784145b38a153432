/* How evenly the servers shared the work, and how many were over capacity. */
#pragma once

#include "bench/run/results/activity.h"

/* The summary's "load". `activities` has one for each part. */
json_t *load_json(const struct collection *collection, const struct activity *activities);
