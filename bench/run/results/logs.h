/* Merges the parts' events into the run folder's three logfiles. */
#pragma once

#include "bench/run/results/collection.h"

/* Leaves out, and counts in `dropped`, each event that names a client or server outside its life: a killed
 * daemon's logs end at different moments. Marks the servers that it finds as `served`. */
bool logs_merge(struct collection *collection, uint64_t *dropped, struct error *error);
