/* Checks of a run against answers worked out afterwards. Each gives its key of the summary, which is null
 * where the parts do not allow it, or NULL on failure. */
#pragma once

#include "bench/results/collection.h"

/* What the bots received, against the true positions. */
json_t *scoring_awareness(struct collection *collection, struct error *error);

/* What the servers counted, against the evaluator's replay of the merged logs. */
json_t *scoring_prediction(struct collection *collection);
