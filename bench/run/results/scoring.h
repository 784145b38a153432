/* Takes the bots' recorded deliveries to awareness scoring. */
#pragma once

#include "bench/run/results/collection.h"

/* The summary's "awareness", which is null where the parts do not allow it; NULL on failure. */
json_t *scoring_awareness(struct collection *collection, struct error *error);
/* Its keys alone. */
json_t *scoring_outline(void);
