/* Our own: anneals the present allocation on a forecast of the communication graph, and charges each move
 * what the architecture does. Links between servers cost the same wherever their ends are, so any set of
 * servers can be planned apart from the rest; a large world is planned in batches of neighbouring servers. */
#include <glib.h>

#include "common/alloc/anneal.h"
#include "common/alloc/catalogue.h"
#include "common/alloc/cuts.h"
#include "common/alloc/forecast.h"

enum {
    BATCH_SERVERS = 128,   /* at most */
    BATCH_CLIENTS = 16384, /* at most, unless that leaves too few servers */
    FEWEST_BATCH_SERVERS = 8,
};

struct refine {
    struct planner planner;
    struct forecast *forecast;
    double effort;
    struct rng rng;
    ARRAY(uint32_t) homes; /* by client slot: its server before this plan */
};

/* Servers that are planned together, and their clients, numbered from 0. */
struct batch {
    const struct cut_item *servers;
    uint32_t server_count, client_count;
    uint32_t *clients, *seats, *homes;
    struct load_range *ranges;
};

static void *refine_create(const struct dve_world *world, const char *argument)
{
    (void)argument;
    struct refine *refine = NEW(struct refine);
    planner_init(&refine->planner, world, world->number(world, "overload", 1, 1e9));
    refine->forecast = forecast_new(refine->planner.interval);
    refine->effort = world->number(world, "effort", 0, 1000);
    refine->rng = rng_stream(world->seed, "refine", 0);
    return refine;
}

static void refine_destroy(void *state)
{
    struct refine *refine = state;
    planner_clear(&refine->planner);
    forecast_free(refine->forecast);
    free(refine->homes.items);
    free(refine);
}

static void refine_notify(void *state, const struct dve_world *world, enum dve_event event, uint32_t slot)
{
    struct refine *refine = state;
    planner_notify(&refine->planner, world, event, slot);
    forecast_notify(refine->forecast, world, event, slot);
}

static void start_by_bisection(const struct dve_world *world, const uint32_t *clients)
{
    g_autofree struct cut_item *items = cuts_items(world, clients, world->client_count);
    struct cuts cuts = {0};
    cuts_reset(&cuts);
    cuts_split(&cuts, 0, items, world->client_count, world->server_order,
               MIN(world->server_count, world->client_count));
    for (uint32_t i = 0; i < world->client_count; i++)
        world->assign(world, items[i].slot, cuts.nodes.items[items[i].leaf].label);
    free(cuts.nodes.items);
}

static void gather(const struct refine *refine, const struct dve_world *world, struct batch *batch)
{
    g_autofree uint32_t *numbers = memory_new(world->server_slots, sizeof *numbers); /* plus one */
    for (uint32_t i = 0; i < batch->server_count; i++) {
        numbers[batch->servers[i].slot] = i + 1;
        batch->client_count += world->servers[batch->servers[i].slot].load;
    }
    batch->clients = memory_new(batch->client_count, sizeof(uint32_t));
    batch->seats = memory_new(batch->client_count, sizeof(uint32_t));
    batch->homes = memory_new(batch->client_count, sizeof(uint32_t));
    batch->ranges = memory_new(batch->server_count, sizeof(struct load_range));
    for (uint32_t i = 0, client = 0; i < batch->server_count; i++) {
        const uint32_t server = batch->servers[i].slot;
        batch->ranges[i] = planner_range(&refine->planner, world, server);
        for (uint32_t slot = world->servers[server].first; slot != DVE_NONE;
             slot = world->clients[slot].next) {
            const uint32_t home = refine->homes.items[slot];
            batch->clients[client] = slot;
            batch->homes[client] = home == DVE_NONE || !numbers[home] ? DVE_NONE : numbers[home] - 1;
            batch->seats[client++] = i;
        }
    }
}

static void plan_batch(struct refine *refine, const struct dve_world *world, const struct batch *batch)
{
    const uint32_t count = batch->client_count;
    struct outlook outlook =
        forecast_outlook(refine->forecast, world, batch->clients, count, (uint32_t)6, 0.7);
    for (size_t i = 0; i < outlook.count; i++)
        outlook.scenes[i].weight *= world->costs.update[1];
    struct graph graph;
    graph_build(&graph, world, outlook.scenes, outlook.count, count, (size_t)(30000 + 50 * count));
    free(outlook.positions);

    const double *price = world->costs.assign;
    const struct seating_problem problem = {
        .graph = &graph,
        .server_count = batch->server_count,
        .ranges = batch->ranges,
        .homes = batch->homes,
        .joined = price[0] * 1,
        .left = price[1] * 1,
        .ticket = price[2] * world->client_count + price[3] * world->server_count,
        .crowding = 0,
    };
    anneal(&problem, batch->seats, (uint64_t)(refine->effort * (200 * count + 50000)), &refine->rng);
    graph_clear(&graph);
    for (uint32_t i = 0; i < count; i++)
        world->assign(world, batch->clients[i], batch->servers[batch->seats[i]].slot);
}

/* The servers, batch after batch. The map is turned at random, so that no border between batches lasts.
 * Release with free(). */
static struct cut_item *form_batches(struct refine *refine, const struct dve_world *world)
{
    const uint32_t count = world->server_count;
    const double angle = rng_uniform(&refine->rng) * 2 * M_PI;
    struct cut_item *servers = memory_new(count, sizeof *servers);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t server = world->server_order[i];
        const struct point at =
            world->servers[server].load
                ? survey_mean(world, server)
                : survey_position(world, (uint32_t)rng_below(&refine->rng, world->client_slots));
        servers[i] = (struct cut_item){
            .position = {at.x * cos(angle) - at.y * sin(angle), at.x * sin(angle) + at.y * cos(angle)},
            .id = rng_next(&refine->rng),
            .slot = server};
    }
    const uint32_t batches =
        MAX((count - 1) / BATCH_SERVERS + 1,
            MIN((world->client_count - 1) / BATCH_CLIENTS + 1, count / FEWEST_BATCH_SERVERS));
    struct cuts cuts = {0};
    cuts_reset(&cuts);
    cuts_split(&cuts, 0, servers, count, NULL, batches);
    free(cuts.nodes.items);
    return servers;
}

static void plan(struct refine *refine, const struct dve_world *world)
{
    g_autofree struct cut_item *servers = form_batches(refine, world);
    for (uint32_t first = 0, end = 0; first < world->server_count; first = end) {
        while (end < world->server_count && servers[end].leaf == servers[first].leaf)
            end++;
        struct batch batch = {.servers = servers + first, .server_count = end - first};
        gather(refine, world, &batch);
        if (batch.server_count > 1 && batch.client_count > 1)
            plan_batch(refine, world, &batch);
        free(batch.clients);
        free(batch.seats);
        free(batch.homes);
        free(batch.ranges);
    }
}

static int64_t refine_decide(void *state, const struct dve_world *world, const uint32_t *waiting,
                             size_t count)
{
    struct refine *refine = state;
    const bool planning = planner_is_due(&refine->planner, world, count);
    forecast_observe(refine->forecast, world, planning);
    if (!planning) {
        planner_fit(&refine->planner, world, waiting, count);
        return planner_next(&refine->planner);
    }
    refine->homes.count = 0;
    for (uint32_t slot = 0; slot < world->client_slots; slot++)
        ARRAY_PUSH(refine->homes) = world->clients[slot].server;
    if (count == world->client_count)
        start_by_bisection(world, waiting);
    planner_prepare(&refine->planner, world, waiting, count);
    plan(refine, world);
    planner_finish(&refine->planner, world);
    return planner_next(&refine->planner);
}

const struct dve_strategy STRATEGY_REFINE = {
    .version = DVE_STRATEGY_VERSION,
    .name = "refine",
    .summary = "Improves the allocation for where clients are heading, if the moves pay for themselves",
    .params =
        (const struct dve_param[]){
            PLANNER_PARAM,
            {"effort", "1", "Multiplies the time spent searching"},
            {"overload", "1",
             "If capacity is short, the most load on a server, as a multiple of an even load"},
            {0},
        },
    .create = refine_create,
    .destroy = refine_destroy,
    .notify = refine_notify,
    .decide = refine_decide,
};
