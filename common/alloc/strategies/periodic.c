#include "common/alloc/strategies/periodic.h"

#include <assert.h>

#include "common/alloc/graph/nearby.h"
#include "common/base/order.h"

enum {
    SPARE_CANDIDATES = 24, /* clients looked at beyond those that have to leave a server */
};

struct choice {
    uint32_t client, server;
    int64_t gain; /* neighbours there, less those on its own server */
};

void periodic_init(struct periodic *periodic, const struct dve_world *world)
{
    *periodic = (struct periodic){.interval = survey_interval(world),
                                  .overload = world->number(world, "overload", 1, 1e9),
                                  .nearby = kdtree_new()};
}

void periodic_clear(struct periodic *periodic)
{
    kdtree_free(periodic->nearby);
    centres_clear(&periodic->centres);
    free(periodic->votes.items);
}

void periodic_notify(struct periodic *periodic, const struct dve_world *world, enum dve_event event,
                     uint32_t slot)
{
    nearby_notify(periodic->nearby, world, event, slot);
    periodic->changed = true;
    periodic->loads_changed |= event != DVE_CLIENT_MOVED;
    periodic->servers_changed |= event == DVE_SERVER_JOINED || event == DVE_SERVER_LEFT;
    periodic->may_be_overfull |= event == DVE_CLIENT_ASSIGNED;
    if (event == DVE_SERVER_JOINED) {
        ARRAY_COVER(periodic->votes, slot);
        periodic->capacity += world->servers[slot].capacity;
    } else if (event == DVE_SERVER_LEFT) {
        centres_remove(&periodic->centres, slot);
        periodic->capacity -= world->servers[slot].capacity;
    }
}

bool periodic_is_due(const struct periodic *periodic, const struct dve_world *world, size_t waiting)
{
    return world->client_count && periodic->changed &&
           (world->time >= periodic->due || periodic->servers_changed || waiting == world->client_count);
}

nanos periodic_next(const struct periodic *periodic)
{
    return periodic->changed ? periodic->due : NEVER;
}

static bool is_short(const struct periodic *periodic, const struct dve_world *world)
{
    return world->client_count > periodic->capacity;
}

struct load_range periodic_range(const struct periodic *periodic, const struct dve_world *world,
                                 uint32_t server)
{
    const uint32_t capacity = world->servers[server].capacity;
    if (!is_short(periodic, world))
        return (struct load_range){0, capacity};
    const double even =
        capacity + ceil((double)(world->client_count - periodic->capacity) / world->server_count);
    return (struct load_range){capacity, (uint32_t)fmin(even * periodic->overload, world->client_count)};
}

static bool accepts(const struct periodic *periodic, const struct dve_world *world, uint32_t server,
                    bool needs_room)
{
    const uint32_t load = world->servers[server].load;
    return load < world->servers[server].capacity ||
           (!needs_room && load < periodic_range(periodic, world, server).most);
}

/* The server that accepts the client and has most of its neighbours; DVE_NONE if none has any. */
static struct choice vote(struct periodic *periodic, const struct dve_world *world, uint32_t client,
                          bool needs_room)
{
    const struct found found = nearby_find(periodic->nearby, world, client);
    const uint32_t own = world->clients[client].server;
    uint32_t *votes = periodic->votes.items;
    struct choice choice = {client, DVE_NONE, 0};
    for (size_t i = 0; i < found.count; i++) {
        const uint32_t server = world->clients[found.slots[i]].server;
        if (server != DVE_NONE && ++votes[server] >= choice.gain && server != own &&
            accepts(periodic, world, server, needs_room))
            choice = (struct choice){client, server, votes[server]};
    }
    choice.gain -= own == DVE_NONE ? 0 : votes[own];
    for (size_t i = 0; i < found.count; i++)
        if (world->clients[found.slots[i]].server != DVE_NONE)
            votes[world->clients[found.slots[i]].server] = 0;
    return choice;
}

/* Some server must accept. */
static void place(struct periodic *periodic, const struct dve_world *world, uint32_t client, bool needs_room)
{
    const struct point position = survey_position(world, client);
    uint32_t server = vote(periodic, world, client, needs_room).server;
    if (server == DVE_NONE && needs_room)
        server = centres_nearest(&periodic->centres, world, position, DVE_NONE, 0);
    if (server == DVE_NONE)
        server = survey_roomiest(world);
    if (!centres_has(&periodic->centres, server))
        centres_put(&periodic->centres, server, position);
    world->assign(world, client, server);
}

static int compare_gains(const void *left, const void *right)
{
    const struct choice *a = left, *b = right;
    return ORDER(b->gain, a->gain) ?: ORDER(a->client, b->client);
}

/* Moves away the `count` clients that lose least by it. */
static void evict(struct periodic *periodic, const struct dve_world *world, uint32_t server, size_t count,
                  bool needs_room)
{
    const size_t most = 2 * count + SPARE_CANDIDATES;
    struct choice *choices = memory_new(most, sizeof *choices);
    size_t found = 0;
    for (uint32_t slot = world->servers[server].first; slot != DVE_NONE && found < most;
         slot = world->clients[slot].next)
        choices[found++] = vote(periodic, world, slot, needs_room);
    assert(count <= found);
    qsort(choices, found, sizeof *choices, compare_gains);
    for (size_t i = 0; i < count; i++)
        place(periodic, world, choices[i].client, needs_room);
    free(choices);
}

static uint64_t total_room(const struct dve_world *world)
{
    uint64_t room = 0;
    for (uint32_t i = 0; i < world->server_count; i++) {
        const struct dve_server *server = &world->servers[world->server_order[i]];
        room += server->load < server->capacity ? server->capacity - server->load : 0;
    }
    return room;
}

static uint32_t most_overfull(const struct dve_world *world)
{
    uint32_t worst = DVE_NONE, most = 0;
    for (uint32_t i = 0; i < world->server_count; i++) {
        const struct dve_server *server = &world->servers[world->server_order[i]];
        if (server->load > server->capacity && server->load - server->capacity > most) {
            most = server->load - server->capacity;
            worst = world->server_order[i];
        }
    }
    return worst;
}

static void use_all_room(struct periodic *periodic, const struct dve_world *world)
{
    uint32_t server;
    for (uint64_t room = total_room(world); room && (server = most_overfull(world)) != DVE_NONE;) {
        const uint64_t excess = world->servers[server].load - world->servers[server].capacity;
        const uint64_t count = excess < room ? excess : room;
        evict(periodic, world, server, count, true);
        room -= count;
    }
}

void periodic_fit(struct periodic *periodic, const struct dve_world *world, const uint32_t *waiting,
                  size_t count)
{
    const bool short_of_room = is_short(periodic, world);
    uint64_t room = short_of_room && count ? total_room(world) : UINT64_MAX;
    for (size_t i = 0; i < count; i++)
        if (world->clients[waiting[i]].server == DVE_NONE) {
            place(periodic, world, waiting[i], room > 0);
            room -= room > 0;
        }
    if (periodic->loads_changed && (periodic->may_be_overfull || short_of_room))
        use_all_room(periodic, world);
    periodic->may_be_overfull = short_of_room;
    periodic->loads_changed = false;
}

void periodic_prepare(struct periodic *periodic, const struct dve_world *world, const uint32_t *waiting,
                      size_t count)
{
    for (uint32_t i = 0; i < world->server_count; i++) {
        const uint32_t server = world->server_order[i];
        if (world->servers[server].load)
            centres_put(&periodic->centres, server, survey_mean(world, server));
        else
            centres_remove(&periodic->centres, server);
    }
    periodic->loads_changed = periodic->may_be_overfull = true;
    periodic_fit(periodic, world, waiting, count);
    for (uint32_t i = 0; i < world->server_count; i++) {
        const uint32_t server = world->server_order[i], most = periodic_range(periodic, world, server).most;
        if (world->servers[server].load > most)
            evict(periodic, world, server, world->servers[server].load - most, false);
    }
}

void periodic_finish(struct periodic *periodic, const struct dve_world *world)
{
    periodic_prepare(periodic, world, NULL, 0);
    periodic->due = world->time + periodic->interval;
    periodic->changed = periodic->servers_changed = false;
}
