/* The baseline for latency: each client on the server with the shortest round trip among those with room. */
#include <glib.h>

#include "common/alloc/catalogue.h"
#include "common/alloc/survey.h"
#include "common/base/memory.h"
#include "common/base/order.h"

struct nearest {
    bool has_new_server;
};

struct applicant {
    uint32_t client;
    uint64_t id;
    double regret; /* what it loses if it does not get its nearest site */
};

static void *nearest_create(const struct dve_world *world, const char *argument)
{
    (void)world, (void)argument;
    return NEW(struct nearest);
}

static void nearest_notify(void *state, const struct dve_world *world, enum dve_event event, uint32_t slot)
{
    (void)world, (void)slot;
    ((struct nearest *)state)->has_new_server |= event == DVE_SERVER_JOINED;
}

static double regret_of(const struct dve_world *world, uint32_t client)
{
    const uint32_t site = world->client_site(world, client);
    double first = INFINITY, second = INFINITY;
    for (uint32_t i = 0; i < world->server_count; i++) {
        const double trip = survey_round_trip(world, site, world->server_order[i]);
        if (trip != first)
            second = fmin(second, fmax(first, trip));
        first = fmin(first, trip);
    }
    return isinf(second) ? INFINITY : second - first;
}

static int by_regret(const void *left, const void *right)
{
    const struct applicant *a = left, *b = right;
    return ORDER(b->regret, a->regret) ?: ORDER(a->id, b->id);
}

/* Among servers that are equally near, and when none has room, it is the least full. */
static uint32_t choose(const struct dve_world *world, uint32_t client, const uint32_t *loads)
{
    const uint32_t site = world->client_site(world, client);
    uint32_t best = DVE_NONE;
    double best_trip = INFINITY, best_fill = INFINITY;
    for (uint32_t i = 0; i < world->server_count; i++) {
        const uint32_t server = world->server_order[i], capacity = world->servers[server].capacity;
        const double trip = loads[server] < capacity ? survey_round_trip(world, site, server) : INFINITY;
        const double fill = (loads[server] + 1.0) / fmax(capacity, 1);
        if ((ORDER(trip, best_trip) ?: ORDER(fill, best_fill)) < 0) {
            best = server;
            best_trip = trip;
            best_fill = fill;
        }
    }
    return best;
}

/* Those with most to lose choose first. A new server may be nearer to anybody, so all then choose again. */
static int64_t nearest_decide(void *state, const struct dve_world *world, const uint32_t *waiting,
                              size_t count)
{
    struct nearest *nearest = state;
    const bool deals_all = nearest->has_new_server;
    nearest->has_new_server = false;
    g_autofree uint32_t *everyone = deals_all ? survey_clients(world) : NULL;
    const uint32_t *clients = deals_all ? everyone : waiting;
    count = deals_all ? world->client_count : count;
    if (!count)
        return DVE_NEVER;

    g_autofree struct applicant *applicants = memory_new(count, sizeof *applicants);
    for (size_t i = 0; i < count; i++)
        applicants[i] =
            (struct applicant){clients[i], world->clients[clients[i]].id, regret_of(world, clients[i])};
    qsort(applicants, count, sizeof *applicants, by_regret);

    g_autofree uint32_t *loads = memory_new(world->server_slots, sizeof *loads);
    for (uint32_t server = 0; !deals_all && server < world->server_slots; server++)
        loads[server] = world->servers[server].load;
    for (size_t i = 0; i < count; i++) {
        const uint32_t client = applicants[i].client, own = world->clients[client].server;
        uint32_t server = choose(world, client, loads);
        /* Servers at one site are alike, so a client keeps its own up to an even share. */
        if (own != DVE_NONE && world->server_site(world, own) == world->server_site(world, server) &&
            loads[own] < MIN(world->servers[own].capacity, survey_share(world)))
            server = own;
        loads[server]++;
        world->assign(world, client, server);
    }
    return DVE_NEVER;
}

const struct dve_strategy STRATEGY_NEAREST = {
    .version = DVE_STRATEGY_VERSION,
    .name = "nearest",
    .summary = "The server with the shortest round trip from the client's site, among those with room",
    .ignores_moves = true,
    .any_order = true,
    .create = nearest_create,
    .destroy = free,
    .notify = nearest_notify,
    .decide = nearest_decide,
};
