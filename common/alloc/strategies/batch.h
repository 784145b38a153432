/* A link between two servers costs the same whichever they are, so any set of servers can be planned apart
 * from the rest. A large world is planned in batches of neighbouring servers, which keeps the work linear. */
#pragma once

#include <dve/strategy.h>

#include "common/base/rng.h"

/* Numbers its servers and their clients from 0. */
struct batch {
    uint32_t server_count, client_count;
    uint32_t *servers, *clients; /* slots */
    uint32_t *server_of;         /* each client's server, by number */
    uint32_t *homes;             /* the same before this instant; DVE_NONE if that is none of these */
};

/* Every client must have a server. `homes` gives the earlier one by slot. A batch has `most_clients` on
 * average, unless that leaves it too few servers. The borders between batches differ from call to call. */
struct batch *batches_form(const struct dve_world *world, const uint32_t *homes, uint32_t most_clients,
                           struct rng *rng, size_t *count);
void batches_free(struct batch *batches, size_t count);

/* A fresh allocation: `parts` even parts by bisection, each on the server
 * that had most of it. There must be a server and a client for each part. Release with free(). */
uint32_t *batch_bisect(const struct batch *batch, const struct dve_world *world, uint32_t parts);
