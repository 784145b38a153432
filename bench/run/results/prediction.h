/* What the servers counted, beside what the evaluator makes of the run's merged logs. */
#pragma once

#include "bench/run/results/collection.h"

/* The summary's "prediction", which is null where the parts do not allow one. */
json_t *prediction_json(struct collection *collection);
/* Its keys alone. */
json_t *prediction_outline(void);
