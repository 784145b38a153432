/* What the summary says of replication: what the observers saw, and what only one of the modes has. */
#pragma once

#include "bench/run/results/collection.h"

/* Completes a summary that summary_build() made. `views` is what scoring_view() gave. */
void replication_add(json_t *summary, const struct collection *collection, const json_t *views);
