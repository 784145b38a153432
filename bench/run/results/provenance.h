/* Where a run's figures come from. */
#pragma once

#include "bench/run/results/collection.h"

/* Sets "scenario", "hosts" and "inputs". */
void provenance_add(json_t *summary, const struct collection *collection);
