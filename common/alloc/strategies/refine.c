/* Our own strategy: anneals the present allocation on a forecast of the communication graph, and charges
 * each move what the architecture does. Between plans it touches up, if the world has outrun the plan. */
#include <glib.h>

#include "common/alloc/catalogue.h"
#include "common/alloc/graph/anneal.h"
#include "common/alloc/graph/nearby.h"
#include "common/alloc/graph/update_rate.h"
#include "common/alloc/strategies/batch.h"
#include "common/alloc/strategies/cuts.h"
#include "common/alloc/strategies/periodic.h"

enum {
    PROBES = 64, /* clients that stand for a batch */
    BATCH_CLIENTS = 16384,
    DRAWS = 8,
    BASE_LINKS = 30000,
    LINKS_PER_CLIENT = 50,
    BASE_STEPS = 20000,
    STEPS_PER_CLIENT = 120,
};

#define CROWDING_SHARE 0.65 /* of a move's price, paid ahead for each pair on a server */

struct pass {
    double effort;
    bool tries_afresh;
    double least_gain; /* as a share of the links that are cut */
};

static const struct pass PLAN = {.effort = 1, .tries_afresh = true};
static const struct pass TOUCH_UP = {.effort = 0.25, .least_gain = 0.01};

struct refine {
    struct periodic periodic;
    struct forecast *forecast;
    struct update_rate rate;
    double effort, toll;
    uint32_t touch_ups;
    nanos last_pass, pause; /* before the next touch-up */
    struct rng rng;
};

static void *refine_create(const struct dve_world *world, const char *argument)
{
    (void)argument;
    struct refine *refine = NEW(struct refine);
    periodic_init(&refine->periodic, world);
    update_rate_init(&refine->rate, refine->periodic.interval);
    refine->forecast = forecast_new(refine->periodic.interval);
    refine->touch_ups = (uint32_t)world->number(world, "touch-ups", 0, 1000);
    refine->toll = world->number(world, "toll", 0, 1e6);
    refine->effort = world->number(world, "effort", 0, 1000);
    refine->rng = rng_stream(world->seed, "refine", 0);
    return refine;
}

static void refine_destroy(void *state)
{
    struct refine *refine = state;
    periodic_clear(&refine->periodic);
    forecast_free(refine->forecast);
    free(refine);
}

static void refine_notify(void *state, const struct dve_world *world, enum dve_event event, uint32_t slot)
{
    struct refine *refine = state;
    periodic_notify(&refine->periodic, world, event, slot);
    update_rate_notify(&refine->rate, world, event, slot);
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

static struct move_prices prices_of(const struct refine *refine, const struct dve_world *world)
{
    const double *price = world->costs.assign;
    return (struct move_prices){
        .joined = refine->toll * price[0],
        .left = refine->toll * price[1],
        .fixed = refine->toll * (price[2] * world->client_count + price[3] * world->server_count),
        .crowding = refine->toll * (price[0] + price[1]) * CROWDING_SHARE,
    };
}

/* How many updates apart from all its neighbours cost a usual client as much as a move. */
static double updates_worth_a_move(struct refine *refine, const struct dve_world *world,
                                   const struct batch *batch)
{
    const struct move_prices prices = prices_of(refine, world);
    const uint32_t probes = MIN(batch->client_count, (uint32_t)PROBES);
    double moves = 0, links = 0;
    for (uint64_t i = 0; i < probes; i++) {
        const uint32_t client = batch->clients[i * batch->client_count / probes];
        const double load = world->servers[world->clients[client].server].load;
        moves += (prices.joined + prices.left) * load + prices.fixed;
        links += 2 * world->costs.update[1] *
                 fmin(load, (double)nearby_find(refine->periodic.nearby, world, client).count);
    }
    return links > 0 ? fmax(0, moves / links) : HUGE_VAL;
}

static void foresee_graph(struct refine *refine, const struct dve_world *world, const struct batch *batch,
                          struct graph *graph)
{
    const size_t firm = MAX(1, QUARTERS / (refine->touch_ups + 1));
    const struct scene_weights weights =
        update_rate_weights(&refine->rate, firm, updates_worth_a_move(refine, world, batch));
    struct outlook outlook =
        forecast_outlook(refine->forecast, world, batch->clients, batch->client_count, &weights, DRAWS);
    for (size_t i = 0; i < outlook.count; i++)
        outlook.scenes[i].weight *= world->costs.update[1];
    graph_build(graph, world, outlook.scenes, outlook.count, batch->client_count,
                BASE_LINKS + (size_t)LINKS_PER_CLIENT * batch->client_count);
    free(outlook.positions);
}

/* Once clients have mixed, no single move pays although a new division would. Returns what that gains over
 * the batch's allocation, which cost `cost`, and takes it if it does. */
static double try_afresh(struct refine *refine, const struct dve_world *world, const struct batch *batch,
                         const struct anneal_problem *problem, uint64_t steps, double cost)
{
    g_autofree uint32_t *server_of =
        batch_bisect(batch, world, MIN(batch->server_count, batch->client_count));
    if (!anneal_fits(problem, server_of))
        return 0;
    const double gain = cost - anneal(problem, server_of, steps, &refine->rng).cost;
    if (gain > 0)
        memcpy(batch->server_of, server_of, batch->client_count * sizeof *server_of);
    return fmax(0, gain);
}

/* Returns whether it found enough to gain. */
static bool improve_batch(struct refine *refine, const struct dve_world *world, const struct batch *batch,
                          const struct pass *pass)
{
    struct graph graph;
    foresee_graph(refine, world, batch, &graph);
    g_autofree struct load_range *ranges = memory_new(batch->server_count, sizeof *ranges);
    for (uint32_t i = 0; i < batch->server_count; i++)
        ranges[i] = periodic_range(&refine->periodic, world, batch->servers[i]);
    const struct anneal_problem problem = {.graph = &graph,
                                           .server_count = batch->server_count,
                                           .ranges = ranges,
                                           .homes = batch->homes,
                                           .prices = prices_of(refine, world)};
    const double steps =
        refine->effort * pass->effort * (BASE_STEPS + (double)STEPS_PER_CLIENT * batch->client_count);
    struct annealed annealed = anneal(&problem, batch->server_of, (uint64_t)steps, &refine->rng);
    if (pass->tries_afresh)
        annealed.gain += try_afresh(refine, world, batch, &problem, (uint64_t)steps, annealed.cost);
    graph_clear(&graph);
    if (annealed.gain <= pass->least_gain * annealed.cut_before)
        return false;
    for (uint32_t i = 0; i < batch->client_count; i++)
        world->assign(world, batch->clients[i], batch->servers[batch->server_of[i]]);
    return true;
}

static bool improve(struct refine *refine, const struct dve_world *world, const uint32_t *waiting,
                    size_t count, const struct pass *pass)
{
    g_autofree uint32_t *homes = survey_servers_by_client(world);
    if (count == world->client_count)
        start_by_bisection(world, waiting);
    periodic_prepare(&refine->periodic, world, waiting, count);

    size_t batch_count;
    struct batch *batches = batches_form(world, homes, BATCH_CLIENTS, &refine->rng, &batch_count);
    bool gained = false;
    for (const struct batch *batch = batches; batch < batches + batch_count; batch++)
        if (batch->server_count > 1 && batch->client_count > 1)
            gained |= improve_batch(refine, world, batch, pass);
    batches_free(batches, batch_count);
    refine->last_pass = world->time;
    return gained;
}

static int64_t refine_decide(void *state, const struct dve_world *world, const uint32_t *waiting,
                             size_t count)
{
    struct refine *refine = state;
    const bool planning = periodic_is_due(&refine->periodic, world, count);
    const nanos usual_pause = refine->periodic.interval / (refine->touch_ups + 1);
    forecast_observe(refine->forecast, world);
    update_rate_observe(&refine->rate, world, planning);
    if (planning) {
        improve(refine, world, waiting, count, &PLAN);
        periodic_finish(&refine->periodic, world);
        refine->pause = usual_pause;
    } else if (refine->rate.present > 0 && world->time - refine->last_pass >= refine->pause) {
        refine->pause = improve(refine, world, waiting, count, &TOUCH_UP) ? usual_pause : 2 * refine->pause;
    } else {
        periodic_fit(&refine->periodic, world, waiting, count);
    }
    return periodic_next(&refine->periodic);
}

const struct dve_strategy STRATEGY_REFINE = {
    .version = DVE_STRATEGY_VERSION,
    .name = "refine",
    .summary = "Moves clients to suit where they are heading, if that pays for the moves",
    .params =
        (const struct dve_param[]){
            PERIODIC_PARAMS,
            {"touch-ups", "4", "Quick corrections between two plans, at most"},
            {"toll", "1", "Multiplies the price of a move: less buys fewer links with more moves"},
            {"effort", "1", "Multiplies the time spent searching"},
            {0},
        },
    .any_order = true,
    .create = refine_create,
    .destroy = refine_destroy,
    .notify = refine_notify,
    .decide = refine_decide,
};
