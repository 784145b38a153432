#include "common/alloc/strategies/workload.h"

#include <assert.h>
#include <glib.h>

#include "common/alloc/graph/nearby.h"

enum {
    PROBES = 64, /* measured clients that give the rate of deliveries for each neighbour */
};

/* Work is measured only up to a client's updates, so that of a silent one goes out of date. */
#define STALE_AFTER (10 * SECOND)
/* Each client adds this share of the mean work, so that those without neighbours are spread too. */
#define BASE_WORK 0.02

void workload_init(struct workload *workload, const struct dve_world *world)
{
    *workload = (struct workload){.interval = survey_interval(world),
                                  .tolerance = world->number(world, "tolerance", 1, 1000),
                                  .nearby = kdtree_new()};
}

void workload_clear(struct workload *workload)
{
    kdtree_free(workload->nearby);
    free(workload->clients.items);
    free(workload->servers.items);
}

void workload_notify(struct workload *workload, const struct dve_world *world, enum dve_event event,
                     uint32_t slot)
{
    nearby_notify(workload->nearby, world, event, slot);
    workload->changed = true;
    workload->servers_changed |= event == DVE_SERVER_JOINED || event == DVE_SERVER_LEFT;
    if (event == DVE_SERVER_JOINED)
        ARRAY_COVER(workload->servers, slot);
    if (event == DVE_CLIENT_JOINED) {
        ARRAY_COVER(workload->clients, slot);
        workload->clients.items[slot] = workload->total / MAX(workload->planned_clients, 1);
    }
}

bool workload_is_due(const struct workload *workload, const struct dve_world *world)
{
    return world->client_count && workload->changed &&
           (world->time >= workload->due || workload->servers_changed ||
            world->client_count / 2 >= workload->planned_clients);
}

nanos workload_next(const struct workload *workload)
{
    return workload->changed ? workload->due : NEVER;
}

/* Beyond those that nearby_find() gives, the rest of the circle is taken to be as dense. */
static double count_neighbours(struct workload *workload, const struct dve_world *world, uint32_t client)
{
    const struct found found = nearby_find(workload->nearby, world, client);
    if (found.count < NEARBY_LIMIT || world->nearest)
        return (double)found.count;
    const double reach_squared =
        point_distance_squared(survey_position(world, client), survey_position(world, found.slots[0]));
    return fmin(NEARBY_LIMIT * world->radius * world->radius / reach_squared, world->client_count);
}

static bool is_measured(const struct dve_world *world, uint32_t client)
{
    return !isnan(world->client_work[client]) && world->time - world->clients[client].seen <= STALE_AFTER;
}

/* The work that one neighbour makes, which puts clients that have no measurement on the others' scale. */
static double work_per_neighbour(struct workload *workload, const struct dve_world *world,
                                 const uint32_t *clients)
{
    double work = 0, neighbours = 0;
    for (uint32_t i = 0, probes = 0; i < world->client_count && probes < PROBES; i++)
        if (is_measured(world, clients[i]) && world->client_work[clients[i]] > 0) {
            work += world->client_work[clients[i]];
            neighbours += count_neighbours(workload, world, clients[i]);
            probes++;
        }
    return neighbours > 0 ? work / neighbours : 1;
}

void workload_measure(struct workload *workload, const struct dve_world *world)
{
    assert(world->client_count && world->server_count);
    g_autofree uint32_t *clients = survey_clients(world);
    const double rate = work_per_neighbour(workload, world, clients);
    double *work = workload->clients.items, sum = 0, sizes = 0;
    for (const uint32_t *slot = clients; slot < clients + world->client_count; slot++) {
        work[*slot] = is_measured(world, *slot) ? world->client_work[*slot]
                                                : rate * count_neighbours(workload, world, *slot);
        sum += work[*slot];
    }
    const double base = sum > 0 ? BASE_WORK * sum / world->client_count : 1;
    memset(workload->servers.items, 0, workload->servers.count * sizeof(double));
    for (const uint32_t *slot = clients; slot < clients + world->client_count; slot++) {
        work[*slot] += base;
        if (world->clients[*slot].server != DVE_NONE)
            workload->servers.items[world->clients[*slot].server] += work[*slot];
    }
    for (uint32_t i = 0; i < world->server_count; i++)
        sizes += workload_size(world, world->server_order[i]);
    workload->total = sum + base * world->client_count;
    workload->per_size = workload->total / sizes;
    workload->planned_clients = world->client_count;
    workload->due = world->time + workload->interval;
    workload->changed = workload->servers_changed = false;
}

void workload_assign(struct workload *workload, const struct dve_world *world, uint32_t client,
                     uint32_t server)
{
    const uint32_t old = world->clients[client].server;
    if (old != DVE_NONE)
        workload->servers.items[old] -= workload->clients.items[client];
    workload->servers.items[server] += workload->clients.items[client];
    world->assign(world, client, server);
}

/* `sign` is 1 or -1. */
static uint32_t extreme(const struct workload *workload, const struct dve_world *world, double sign)
{
    uint32_t best = world->server_order[0];
    for (const uint32_t *server = world->server_order; server < world->server_order + world->server_count;
         server++)
        if (sign * workload_ratio(workload, world, *server) > sign * workload_ratio(workload, world, best))
            best = *server;
    return best;
}

uint32_t workload_busiest(const struct workload *workload, const struct dve_world *world)
{
    return extreme(workload, world, 1);
}

uint32_t workload_idlest(const struct workload *workload, const struct dve_world *world)
{
    return extreme(workload, world, -1);
}

size_t workload_split(const struct workload *workload, const struct cut_item *clients, size_t count,
                      double fraction)
{
    const double *work = workload->clients.items;
    double wanted = 0;
    for (size_t i = 0; i < count; i++)
        wanted += fraction * work[clients[i].slot];
    size_t taken = 0;
    for (; taken < count && work[clients[taken].slot] / 2 <= wanted; taken++)
        wanted -= work[clients[taken].slot];
    return taken;
}

struct cut_item *workload_locate(const struct dve_world *world, const uint32_t *servers, size_t count)
{
    struct cut_item *items = memory_new(count, sizeof *items);
    for (size_t i = 0; i < count; i++)
        items[i] =
            (struct cut_item){.position = world->servers[servers[i]].load ? survey_mean(world, servers[i])
                                                                          : survey_position(world, 0),
                              .id = world->servers[servers[i]].id,
                              .slot = servers[i]};
    return items;
}
