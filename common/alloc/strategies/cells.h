/* What cellular, capped and medoid share: every server has a centre, the first clients seed those that
 * have none, and each client that reports goes to the nearest. */
#pragma once

#include "common/alloc/strategies/centres.h"
#include "common/alloc/strategies/hysteresis.h"

struct cell_client {
    uint64_t joined;       /* in the order of all joins, servers' too */
    struct point position; /* as counted in the mean of `server` */
    uint32_t server;
    bool counted, queued, moved;
};

struct cell {
    uint64_t joined;
    struct point sum;
    uint32_t count;
};

struct cells {
    bool capped; /* only a server below max(capacity, even share) may be joined */
    bool means;  /* each centre follows the mean of its clients; else the strategy moves it */
    double hysteresis;
    struct centres centres;
    ARRAY(struct cell_client) clients;
    ARRAY(struct cell) servers;
    ARRAY(uint32_t) queue; /* clients that joined or moved in this instant, as told */
    uint64_t joins;
};

/* Reads HYSTERESIS_PARAM. */
struct cells *cells_new(const struct dve_world *world, bool capped, bool means);

/* These three fit struct dve_strategy, with a `struct cells` as the state. */
void cells_destroy(void *state);
void cells_notify(void *state, const struct dve_world *world, enum dve_event event, uint32_t slot);
int64_t cells_decide(void *state, const struct dve_world *world, const uint32_t *waiting, size_t count);
