#include "common/alloc/survey.h"

#include "common/base/memory.h"

uint32_t *survey_clients(const struct dve_world *world)
{
    uint32_t *clients = memory_new(world->client_count, sizeof *clients);
    for (uint32_t slot = 0, count = 0; slot < world->client_slots; slot++)
        if (world->clients[slot].present)
            clients[count++] = slot;
    return clients;
}

uint32_t survey_clients_of(const struct dve_world *world, uint32_t server, uint32_t *clients)
{
    uint32_t count = 0;
    for (uint32_t slot = world->servers[server].first; slot != DVE_NONE; slot = world->clients[slot].next)
        clients[count++] = slot;
    return count;
}

uint32_t *survey_servers_by_client(const struct dve_world *world)
{
    uint32_t *servers = memory_new(world->client_slots, sizeof *servers);
    for (uint32_t slot = 0; slot < world->client_slots; slot++)
        servers[slot] = world->clients[slot].server;
    return servers;
}

uint32_t survey_roomiest(const struct dve_world *world)
{
    uint32_t best = DVE_NONE;
    int64_t most = INT64_MIN;
    for (uint32_t i = 0; i < world->server_count; i++) {
        const struct dve_server *server = &world->servers[world->server_order[i]];
        const int64_t room = (int64_t)server->capacity - server->load;
        if (room > most) {
            most = room;
            best = world->server_order[i];
        }
    }
    return best;
}

uint32_t survey_find_server(const struct dve_world *world, uint64_t id)
{
    uint32_t low = 0, high = world->server_count;
    while (low < high) {
        const uint32_t middle = (low + high) / 2, slot = world->server_order[middle];
        if (world->servers[slot].id == id)
            return slot;
        if (world->servers[slot].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return DVE_NONE;
}

struct bounds survey_bounds(const struct dve_world *world)
{
    struct bounds box = EMPTY_BOUNDS;
    for (uint32_t slot = 0; slot < world->client_slots; slot++)
        if (world->clients[slot].present)
            bounds_include(&box, survey_position(world, slot));
    return box;
}

struct point survey_mean(const struct dve_world *world, uint32_t server)
{
    struct point sum = {0};
    for (uint32_t slot = world->servers[server].first; slot != DVE_NONE; slot = world->clients[slot].next)
        sum = (struct point){sum.x + world->clients[slot].x, sum.y + world->clients[slot].y};
    return (struct point){sum.x / world->servers[server].load, sum.y / world->servers[server].load};
}

nanos survey_interval(const struct dve_world *world)
{
    const nanos interval = world->duration(world, "interval");
    if (interval < MILLISECOND || interval > SECOND * 1000000)
        world->fail(world, "its interval must be from 1ms to 1000000s");
    return interval;
}
