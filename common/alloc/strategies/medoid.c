/* Robust k-medoids. A server's centre is the client with the least summed distance to the others, so a few
 * that stray do not drag it along as they would a mean. */
#include "common/alloc/catalogue.h"
#include "common/alloc/strategies/cells.h"

enum {
    MOST_CANDIDATES = 32, /* of a larger server's clients, so that an election is linear in its load */
};

struct medoid {
    struct cells *cells;
    size_t reports; /* since the last election */
};

static void *medoid_create(const struct dve_world *world, const char *argument)
{
    (void)argument;
    struct medoid *medoid = NEW(struct medoid);
    medoid->cells = cells_new(world, world->number(world, "capped", 0, 1) != 0, false);
    return medoid;
}

static void medoid_destroy(void *state)
{
    struct medoid *medoid = state;
    cells_destroy(medoid->cells);
    free(medoid);
}

static void medoid_notify(void *state, const struct dve_world *world, enum dve_event event, uint32_t slot)
{
    struct medoid *medoid = state;
    medoid->reports += event == DVE_CLIENT_MOVED || event == DVE_CLIENT_JOINED;
    cells_notify(medoid->cells, world, event, slot);
}

/* The server must have a client. The one nearest to the old centre always stands. */
static struct point elect(const struct dve_world *world, uint32_t server, struct point old,
                          struct point *members)
{
    size_t count = 0;
    for (uint32_t slot = world->servers[server].first; slot != DVE_NONE; slot = world->clients[slot].next) {
        const struct point member = members[count++] = survey_position(world, slot);
        if (point_distance_squared(member, old) < point_distance_squared(members[0], old)) {
            members[count - 1] = members[0];
            members[0] = member;
        }
    }
    struct point best = old;
    double least = INFINITY;
    for (size_t i = 0; i < count; i += (count + MOST_CANDIDATES - 1) / MOST_CANDIDATES) {
        double sum = 0;
        for (size_t j = 0; j < count && sum < least; j++)
            sum += sqrt(point_distance_squared(members[i], members[j]));
        if (sum < least) {
            least = sum;
            best = members[i];
        }
    }
    return best;
}

/* A medoid must be a client, so an emptied server takes the worst served client of the fullest. */
static void adopt(struct cells *cells, const struct dve_world *world, uint32_t server)
{
    uint32_t fullest = server, farthest = DVE_NONE;
    for (uint32_t i = 0; i < world->server_count; i++)
        if (world->servers[world->server_order[i]].load > world->servers[fullest].load)
            fullest = world->server_order[i];
    if (world->servers[fullest].load < 2)
        return;
    double most = -1;
    for (uint32_t slot = world->servers[fullest].first; slot != DVE_NONE; slot = world->clients[slot].next) {
        const double distance_squared = point_distance_squared(
            survey_position(world, slot), cells->centres.by_server.items[fullest].position);
        if (distance_squared > most) {
            most = distance_squared;
            farthest = slot;
        }
    }
    centres_put(&cells->centres, server, survey_position(world, farthest));
    world->assign(world, farthest, server);
    cells_notify(cells, world, DVE_CLIENT_ASSIGNED, farthest);
}

static void elect_all(struct cells *cells, const struct dve_world *world)
{
    struct point *members = memory_new(world->client_count, sizeof *members);
    for (uint32_t server = 0; server < world->server_slots; server++)
        if (centres_has(&cells->centres, server) && world->servers[server].load)
            centres_put(&cells->centres, server,
                        elect(world, server, cells->centres.by_server.items[server].position, members));
    for (uint32_t server = 0; server < world->server_slots; server++)
        if (centres_has(&cells->centres, server) && !world->servers[server].load)
            adopt(cells, world, server);
    free(members);
}

static int64_t medoid_decide(void *state, const struct dve_world *world, const uint32_t *waiting,
                             size_t count)
{
    struct medoid *medoid = state;
    /* One election for each round of reports keeps the cost of a report constant. */
    if (medoid->reports && medoid->reports >= world->client_count) {
        medoid->reports = 0;
        elect_all(medoid->cells, world);
    }
    return cells_decide(medoid->cells, world, waiting, count);
}

const struct dve_strategy STRATEGY_MEDOID = {
    .version = DVE_STRATEGY_VERSION,
    .name = "medoid",
    .summary = "The server whose most central client is nearest (k-medoids)",
    .params = (const struct dve_param[]){{"capped", "1", "0 lets clients join a full server"},
                                         HYSTERESIS_PARAM("auto"),
                                         {0}},
    .create = medoid_create,
    .destroy = medoid_destroy,
    .notify = medoid_notify,
    .decide = medoid_decide,
};
