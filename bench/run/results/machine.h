/* Marks the summary of a simulation whose CPU figures come from a machine file. */
#pragma once

#include "bench/run/results/collection.h"

/* Adds "machine", if there was one. */
bool machine_add(json_t *summary, const struct collection *collection, struct error *error);
