/* An allocation strategy as a plug-in: a joiner goes to the server of the nearest client that has one with
 * room, or else to the emptiest. It reads every client for each joiner, so it suits small worlds.
 *
 *     cc -shared -fPIC -O2 follow.c -o follow.so
 *     dve eval run --alloc ./follow.so --param reach=2 */
#include <dve/strategy.h>

static uint32_t choose(const struct dve_world *world, const struct dve_client *joiner, double reach)
{
    uint32_t best = world->server_order[0];
    for (uint32_t i = 1; i < world->server_count; i++)
        if (world->servers[world->server_order[i]].load < world->servers[best].load)
            best = world->server_order[i];
    double least = reach * reach;
    for (uint32_t slot = 0; slot < world->client_slots; slot++) {
        const struct dve_client *other = &world->clients[slot];
        if (!other->present || other->server == DVE_NONE)
            continue;
        const double x = other->x - joiner->x, y = other->y - joiner->y;
        const struct dve_server *server = &world->servers[other->server];
        if (x * x + y * y <= least && server->load < server->capacity) {
            least = x * x + y * y;
            best = other->server;
        }
    }
    return best;
}

static int64_t decide(void *state, const struct dve_world *world, const uint32_t *waiting, size_t count)
{
    (void)state;
    for (size_t i = 0; i < count; i++) {
        const double reach = world->radius * world->number(world, "reach", 0, 100);
        world->assign(world, waiting[i], choose(world, &world->clients[waiting[i]], reach));
    }
    return DVE_NEVER;
}

static const struct dve_param PARAMS[] = {{"reach", "1", "How far to look, in neighbourhood radii"}, {0}};

const struct dve_strategy dve_plugin = {
    .version = DVE_STRATEGY_VERSION,
    .name = "follow",
    .params = PARAMS,
    .decide = decide,
};
