/* The summary's results by class. */
#pragma once

#include "bench/run/results/collection.h"

/* Each class, and then the default one if anybody is left for it. Empty for a scenario without classes. */
json_t *classes_json(const struct collection *collection);

/* From an avatar's planned join until a server had confirmed it. */
json_t *joins_json(const struct histogram *joins);
