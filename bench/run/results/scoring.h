/* Takes what the bots recorded to scoring: deliveries for awareness, and sightings for the view. */
#pragma once

#include "bench/run/results/collection.h"

/* The summary's "awareness", which is null where the parts do not allow it; NULL on failure. */
json_t *scoring_awareness(struct collection *collection, struct error *error);
/* Its keys alone. */
json_t *scoring_outline(void);

/* The summary's "view" in the same way, as {"all": ..., "classes": [...]}, by class index. Also
 * writes pictures.csv and percentiles.csv. */
json_t *scoring_view(struct collection *collection, const struct round_trips *all_trips, struct error *error);
json_t *scoring_view_outline(const struct scenario *scenario);
