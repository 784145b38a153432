/* percentiles.csv: how the players' figures are spread, over all and in each class. */
#pragma once

#include "bench/run/results/collection.h"
#include "bench/run/scoring/view.h"

/* `views` has one for each class and then the default one, as view_scorer_finish() leaves them. */
bool percentiles_write(const struct collection *collection, const struct view_score *views,
                       const struct round_trips *all_trips, struct error *error);
