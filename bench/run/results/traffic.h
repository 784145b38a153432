/* What a player pays: the summary's `per_client`. */
#pragma once

#include "bench/run/results/collection.h"

/* Null where avatars share sockets. */
json_t *per_client_json(const struct collection *collection, const struct player_traffic *traffic);
