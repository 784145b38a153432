/* What the strategies that balance work share: each client's work, each server's fair share, and when to look
 * at them again. */
#pragma once

#include "common/alloc/strategies/cuts.h"

struct workload {
    nanos interval, due;
    double tolerance;              /* the most work that a server should have, as a multiple of its share */
    bool changed, servers_changed; /* since the last plan */
    uint32_t planned_clients;
    struct kdtree *nearby;

    /* As of workload_measure(). */
    ARRAY(double) clients; /* work by slot, above 0 */
    ARRAY(double) servers; /* the sum of its clients', by slot */
    double total;
    double per_size; /* the total over the servers' summed sizes */
};

/* Reads the parameters `interval` and `tolerance`. */
void workload_init(struct workload *workload, const struct dve_world *world);
void workload_clear(struct workload *workload);
void workload_notify(struct workload *workload, const struct dve_world *world, enum dve_event event,
                     uint32_t slot);

/* Whether this instant calls for a plan: the interval is over, a server came or went, or the world has
 * doubled. */
bool workload_is_due(const struct workload *workload, const struct dve_world *world);
/* Begins a plan and the next interval. A client must exist. */
void workload_measure(struct workload *workload, const struct dve_world *world);
/* What a strategy's decide() returns. */
nanos workload_next(const struct workload *workload);

/* Assigns a client, and keeps the servers' sums right. */
void workload_assign(struct workload *workload, const struct dve_world *world, uint32_t client,
                     uint32_t server);

/* A capacity of 0 counts as 1, so that every server has a share. */
static inline double workload_size(const struct dve_world *world, uint32_t server)
{
    return fmax(world->servers[server].capacity, 1);
}

static inline double workload_share(const struct workload *workload, const struct dve_world *world,
                                    uint32_t server)
{
    return workload->per_size * workload_size(world, server);
}

/* A server's work over its share. */
static inline double workload_ratio(const struct workload *workload, const struct dve_world *world,
                                    uint32_t server)
{
    return workload->servers.items[server] / workload_share(workload, world, server);
}

/* The server with the greatest ratio, and that with the least. */
uint32_t workload_busiest(const struct workload *workload, const struct dve_world *world);
uint32_t workload_idlest(const struct workload *workload, const struct dve_world *world);

/* How many of these clients, from the first, come nearest to having this fraction of their work. */
size_t workload_split(const struct workload *workload, const struct cut_item *clients, size_t count,
                      double fraction);

/* Each server at its clients' mean, or at any client if it has none. Release with free(). */
struct cut_item *workload_locate(const struct dve_world *world, const uint32_t *servers, size_t count);
