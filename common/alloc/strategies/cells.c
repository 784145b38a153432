#include "common/alloc/strategies/cells.h"

struct cells *cells_new(const struct dve_world *world, bool capped, bool means)
{
    struct cells *cells = NEW(struct cells);
    cells->capped = capped;
    cells->means = means;
    cells->hysteresis = hysteresis_read(world);
    return cells;
}

void cells_destroy(void *state)
{
    struct cells *cells = state;
    centres_clear(&cells->centres);
    free(cells->clients.items);
    free(cells->servers.items);
    free(cells->queue.items);
    free(cells);
}

/* An emptied server keeps its last mean. */
static void follow_mean(struct cells *cells, uint32_t server)
{
    struct cell *cell = &cells->servers.items[server];
    if (!cell->count)
        cell->sum = (struct point){0};
    else if (cells->means || !centres_has(&cells->centres, server))
        centres_put(&cells->centres, server,
                    (struct point){cell->sum.x / cell->count, cell->sum.y / cell->count});
}

/* Brings the means up to date with where a client is now, and on which server. */
static void recount(struct cells *cells, const struct dve_world *world, uint32_t slot)
{
    struct cell_client *client = &cells->clients.items[slot];
    const uint32_t server = world->clients[slot].server;
    if (client->counted) {
        struct cell *old = &cells->servers.items[client->server];
        old->sum = (struct point){old->sum.x - client->position.x, old->sum.y - client->position.y};
        old->count--;
        if (client->server != server)
            follow_mean(cells, client->server);
    }
    client->position = survey_position(world, slot);
    client->server = server;
    client->counted = server != DVE_NONE;
    if (client->counted) {
        struct cell *cell = &cells->servers.items[server];
        cell->sum = (struct point){cell->sum.x + client->position.x, cell->sum.y + client->position.y};
        cell->count++;
        follow_mean(cells, server);
    }
}

static void enqueue(struct cells *cells, uint32_t slot, bool moved)
{
    struct cell_client *client = &cells->clients.items[slot];
    if (!client->queued)
        ARRAY_PUSH(cells->queue) = slot;
    client->queued = true;
    client->moved = moved;
}

void cells_notify(void *state, const struct dve_world *world, enum dve_event event, uint32_t slot)
{
    struct cells *cells = state;
    switch (event) {
    case DVE_CLIENT_JOINED:
        ARRAY_COVER(cells->clients, slot);
        cells->clients.items[slot].joined = cells->joins++;
        enqueue(cells, slot, false);
        break;
    case DVE_CLIENT_MOVED:
        enqueue(cells, slot, true);
        break;
    case DVE_CLIENT_LEFT:
    case DVE_CLIENT_ASSIGNED:
        recount(cells, world, slot);
        break;
    case DVE_SERVER_JOINED:
        ARRAY_COVER(cells->servers, slot);
        cells->servers.items[slot] = (struct cell){.joined = cells->joins++};
        break;
    case DVE_SERVER_LEFT:
        centres_remove(&cells->centres, slot);
        for (size_t i = 0; i < cells->clients.count; i++)
            cells->clients.items[i].counted &= cells->clients.items[i].server != slot;
        break;
    }
}

/* A server without a centre takes the next joiner. One that came later than the clients would wait for
 * ever, so it also takes the next of them to move. */
static uint32_t server_to_seed(const struct cells *cells, const struct dve_world *world, uint32_t client)
{
    const uint32_t own = world->clients[client].server;
    if (cells->centres.placed == world->server_count || (own != DVE_NONE && world->servers[own].load == 1))
        return DVE_NONE;
    for (uint32_t i = 0; i < world->server_count; i++) {
        const uint32_t server = world->server_order[i];
        if (!centres_has(&cells->centres, server) &&
            (own == DVE_NONE || cells->servers.items[server].joined > cells->clients.items[client].joined))
            return server;
    }
    return DVE_NONE;
}

static void place(struct cells *cells, const struct dve_world *world, uint32_t client)
{
    uint32_t server = server_to_seed(cells, world, client);
    if (server == DVE_NONE)
        server = centres_choose(&cells->centres, world, client,
                                cells->capped ? survey_share(world) : ANY_LOAD, cells->hysteresis);
    world->assign(world, client, server);
    recount(cells, world, client);
}

int64_t cells_decide(void *state, const struct dve_world *world, const uint32_t *waiting, size_t count)
{
    struct cells *cells = state;
    for (size_t i = 0; i < cells->queue.count; i++) {
        const uint32_t slot = cells->queue.items[i];
        cells->clients.items[slot].queued = false;
        if (world->clients[slot].present &&
            (cells->clients.items[slot].moved || world->clients[slot].server == DVE_NONE))
            place(cells, world, slot);
    }
    cells->queue.count = 0;
    for (size_t i = 0; i < count; i++)
        if (world->clients[waiting[i]].server == DVE_NONE)
            place(cells, world, waiting[i]);
    return DVE_NEVER;
}
