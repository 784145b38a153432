/* Our strategy for capacity. It keeps each server's work near its share, and within that spends least on
 * deliveries between servers and on migrations, by annealing on a forecast of the communication graph.
 *
 * Costs are in seconds for which one client hears one neighbour on another server. */
#include <glib.h>

#include "common/alloc/catalogue.h"
#include "common/alloc/graph/anneal.h"
#include "common/alloc/graph/forecast.h"
#include "common/alloc/graph/nearby.h"
#include "common/alloc/strategies/batch.h"
#include "common/alloc/strategies/division.h"

enum {
    HORIZON = 5, /* intervals */
    BASE_LINKS = 30000,
    LINKS_PER_CLIENT = 50,
    BASE_STEPS = 20000,
    STEPS_PER_CLIENT = 25,
    FIRST_STEPS_PER_CLIENT = 500, /* in the first plan, up to the next */
    FIRST_STEPS = 250000,
    FIRST_DIVISIONS = 6,
    JOINER_CHOICES = 8, /* of the nearest clients, one of whose servers it may join */
    DRAWS = 8,
    LARGE_WORLD = 20000, /* clients; from here the forecast takes as few draws as it can */
};

/* A large world is planned less often than `interval`, so that the planner is mostly free to place joiners.
 */
#define INTERVAL_PER_CLIENT (40 * MICROSECOND)
#define PRESENT_WEIGHT 2 /* of the links as they are, beside those of the forecast's first quarter */
#define FADING 0.7       /* a quarter's weight, as a share of the one before */
#define LEAST_WORK 0.5   /* of its share, so that no server is left idle */
/* A server that is 1 / (2 * STIFFNESS) of its share beyond the tolerance sheds a client at any cost in links.
 */
#define STIFFNESS 8
#define FIRST_STIFFNESS 60 /* in the first plan with these servers, before any debt can act */
/* Of one more server among a client's neighbours, beside one neighbour on another server. */
#define COPY_PRICE 4
#define BRISK_TRAVEL 0.7 /* radii within the horizon; for faster clients the toll falls in proportion */
#define USUAL_TRIP 0.1   /* seconds; the round trip that `latency` is the price of */
#define LONGEST_TRIP 2.0 /* stands for a longer or unknown one */
/* Beyond the tolerance, since a plan moves the border for less than a stray costs. */
#define JOINER_SLACK 0.1
#define TREND_GAIN 0.4
#define DEBT_GAIN 0.3
#define MOST_DEBT 0.1
#define MOST_RISE 0.2 /* a larger one is a jump, and no trend */

/* How a server's work, over its share, has been moving between plans. */
struct trend {
    double planned; /* by the last plan; NaN if none */
    double rise;    /* from there to the next, on average */
    double debt;    /* grows while it is over the tolerance, and is paid off below it */
};

struct balance {
    ARRAY(struct trend) trends; /* by server slot */
    struct workload workload;
    struct forecast *forecast;
    double toll, effort, latency;
    bool is_first_plan; /* no client has a server yet */
    struct rng rng;
};

static void *balance_create(const struct dve_world *world, const char *argument)
{
    (void)argument;
    struct balance *balance = NEW(struct balance);
    workload_init(&balance->workload, world);
    balance->forecast = forecast_new(HORIZON * balance->workload.interval);
    balance->toll = world->number(world, "toll", 0, 1e6);
    balance->effort = world->number(world, "effort", 0, 1000);
    balance->latency = world->number(world, "latency", 0, 1000);
    balance->rng = rng_stream(world->seed, "balance", 0);
    return balance;
}

static void balance_destroy(void *state)
{
    struct balance *balance = state;
    workload_clear(&balance->workload);
    forecast_free(balance->forecast);
    free(balance->trends.items);
    free(balance);
}

static void balance_notify(void *state, const struct dve_world *world, enum dve_event event, uint32_t slot)
{
    struct balance *balance = state;
    workload_notify(&balance->workload, world, event, slot);
    forecast_notify(balance->forecast, world, event, slot);
    if (event == DVE_SERVER_JOINED)
        ARRAY_COVER(balance->trends, slot);
    for (size_t i = 0; (event == DVE_SERVER_JOINED || event == DVE_SERVER_LEFT) && i < balance->trends.count;
         i++)
        balance->trends.items[i] = (struct trend){.planned = NAN};
}

/* In multiples of the client's own traffic. */
static double trip_cost(const struct balance *balance, const struct dve_world *world, uint32_t site,
                        uint32_t server)
{
    return balance->latency * fmin(survey_round_trip(world, site, server), LONGEST_TRIP) / USUAL_TRIP;
}

static bool weighs_latency(const struct balance *balance, const struct dve_world *world)
{
    return balance->latency > 0 && world->server_site(world, world->server_order[0]) != DVE_NONE;
}

/* With the nearest client whose server has room for more work, or else on the idlest server;
 * unless another with room is so much nearer that it is worth all the client's links. */
static void place_joiner(struct balance *balance, const struct dve_world *world, uint32_t client)
{
    struct workload *workload = &balance->workload;
    const struct found found =
        kdtree_nearest(workload->nearby, survey_position(world, client), JOINER_CHOICES, INFINITY, client);
    uint32_t best = DVE_NONE;
    double least = INFINITY;
    for (const uint32_t *other = found.slots; other < found.slots + found.count; other++) {
        const uint32_t server = world->clients[*other].server;
        const double distance =
            point_distance_squared(survey_position(world, client), survey_position(world, *other));
        if (server != DVE_NONE && distance < least &&
            workload_ratio(workload, world, server) < workload->tolerance + JOINER_SLACK) {
            best = server;
            least = distance;
        }
    }
    const double links = best != DVE_NONE;
    if (best == DVE_NONE)
        best = workload_idlest(workload, world);
    if (weighs_latency(balance, world)) {
        const uint32_t site = world->client_site(world, client);
        least = trip_cost(balance, world, site, best) - links;
        for (uint32_t i = 0; i < world->server_count; i++) {
            const uint32_t server = world->server_order[i];
            const double cost = trip_cost(balance, world, site, server);
            if (cost < least && workload_ratio(workload, world, server) < workload->tolerance) {
                best = server;
                least = cost;
            }
        }
    }
    workload_assign(workload, world, client, best);
}

/* Divides clients among servers afresh, on a map that is turned at random so that each plan tries new
 * borders. */
static void divide(struct balance *balance, const struct dve_world *world, struct cut_item *clients,
                   uint32_t count, const uint32_t *slots, uint32_t server_count)
{
    g_autofree struct cut_item *servers = workload_locate(world, slots, server_count);
    const double angle = rng_uniform(&balance->rng) * 2 * M_PI;
    cuts_turn(clients, count, angle);
    cuts_turn(servers, server_count, angle);
    division_cut(&(struct division){.servers = servers, .matches = true},
                 (struct division_node){.count = server_count}, &balance->workload, world, clients, count);
}

static void share_out(struct balance *balance, const struct dve_world *world, const uint32_t *clients,
                      uint32_t count, const uint32_t *servers, uint32_t server_count)
{
    g_autofree struct cut_item *items = cuts_items(world, clients, count);
    divide(balance, world, items, count, servers, server_count);
    for (uint32_t i = 0; i < count; i++)
        workload_assign(&balance->workload, world, items[i].slot, items[i].leaf);
}

/* Annealing would fill an empty server with strays from everywhere, so it starts with a part of the busiest.
 */
static void seed_empty_servers(struct balance *balance, const struct dve_world *world)
{
    g_autofree uint32_t *clients = memory_new(world->client_count, sizeof *clients);
    for (uint32_t i = 0; i < world->server_count; i++) {
        if (world->servers[world->server_order[i]].load)
            continue;
        const uint32_t pair[] = {workload_busiest(&balance->workload, world), world->server_order[i]};
        const uint32_t count = survey_clients_of(world, pair[0], clients);
        if (count < 2)
            return;
        share_out(balance, world, clients, count, pair, 2);
    }
}

/* How far clients are expected to go within the horizon, in radii of the neighbourhood; 0 if it has none. */
static double travel_of(const struct outlook *outlook, const struct dve_world *world, uint32_t count)
{
    const struct point *now = outlook->scenes[0].positions,
                       *end = outlook->scenes[outlook->count - 1].positions;
    double sum = 0;
    for (uint32_t i = 0; i < count; i++)
        sum += isnan(end[i].x) ? 0 : sqrt(point_distance_squared(now[i], end[i]));
    return world->radius > 0 ? sum / count / world->radius : 0;
}

struct foresight {
    double seconds; /* that the graph stands for */
    double travel;
};

static struct foresight foresee_graph(struct balance *balance, const struct dve_world *world,
                                      const struct batch *batch, struct graph *graph)
{
    const double quarter = nanos_to_seconds(HORIZON * balance->workload.interval) / QUARTERS;
    const bool is_large = world->client_count >= LARGE_WORLD;
    struct scene_weights weights = {.present = quarter * PRESENT_WEIGHT};
    for (size_t moment = 0; moment < MOMENTS; moment++)
        weights.moments[moment] = quarter * pow(FADING, (double)moment);
    struct outlook outlook = forecast_outlook(balance->forecast, world, batch->clients, batch->client_count,
                                              &weights, is_large ? 1 : DRAWS);
    struct foresight foresight = {.travel = travel_of(&outlook, world, batch->client_count)};
    for (size_t i = 0; i < outlook.count; i++)
        foresight.seconds += outlook.scenes[i].weight;
    graph_build(graph, world, outlook.scenes, outlook.count, batch->client_count,
                BASE_LINKS + (size_t)LINKS_PER_CLIENT * batch->client_count);
    free(outlook.positions);
    return foresight;
}

/* By number within the batch. Release with free(). */
static uint32_t *divide_batch(struct balance *balance, const struct dve_world *world,
                              const struct batch *batch)
{
    g_autofree struct cut_item *items = cuts_items(world, batch->clients, batch->client_count);
    g_autofree uint32_t *numbers = memory_new(world->server_slots, sizeof *numbers);
    for (uint32_t i = 0; i < batch->server_count; i++)
        numbers[batch->servers[i]] = i;
    for (uint32_t i = 0; i < batch->client_count; i++)
        items[i].id = i;
    divide(balance, world, items, batch->client_count, batch->servers, batch->server_count);
    uint32_t *server_of = memory_new(batch->client_count, sizeof *server_of);
    for (uint32_t i = 0; i < batch->client_count; i++)
        server_of[items[i].id] = numbers[items[i].leaf];
    return server_of;
}

/* As anneal_problem has them; `links` is what an average client's weigh. Each of a client's deliveries
 * takes its trip, so the cost goes by its work. Release with free(). */
static float *price_seats(const struct balance *balance, const struct dve_world *world,
                          const struct batch *batch, double links)
{
    float *costs = memory_new((size_t)batch->client_count * batch->server_count, sizeof *costs),
          *cost = costs;
    for (uint32_t i = 0; i < batch->client_count; i++) {
        const uint32_t site = world->client_site(world, batch->clients[i]);
        const double weight = links * balance->workload.clients.items[batch->clients[i]] *
                              world->client_count / balance->workload.total;
        for (uint32_t k = 0; k < batch->server_count; k++)
            *cost++ = (float)(weight * trip_cost(balance, world, site, batch->servers[k]));
    }
    return costs;
}

/* Leaves the best allocation that it finds in the batch. */
static void search(struct balance *balance, const struct dve_world *world, const struct batch *batch,
                   const struct anneal_problem *problem)
{
    const uint32_t count = batch->client_count;
    double steps = BASE_STEPS + (double)STEPS_PER_CLIENT * count;
    /* The first borders cost no migration, and last long in a slow world, so they are worth more search. */
    const double first_steps = fmin((double)FIRST_STEPS_PER_CLIENT * count, FIRST_STEPS);
    const bool is_thorough = balance->is_first_plan && first_steps > steps;
    steps = balance->effort * (is_thorough ? first_steps : steps);
    double least = anneal(problem, batch->server_of, (uint64_t)steps, &balance->rng).cost;
    /* Once clients have mixed, no single move pays although a new division would. */
    for (int i = 0; i < (is_thorough ? FIRST_DIVISIONS : 1); i++) {
        g_autofree uint32_t *fresh = divide_batch(balance, world, batch);
        const double cost = anneal(problem, fresh, (uint64_t)steps, &balance->rng).cost;
        if (cost < least)
            memcpy(batch->server_of, fresh, count * sizeof *fresh);
        least = fmin(least, cost);
    }
}

static void improve_batch(struct balance *balance, const struct dve_world *world, const struct batch *batch)
{
    struct workload *workload = &balance->workload;
    const uint32_t count = batch->client_count;
    struct graph graph;
    const struct foresight foresight = foresee_graph(balance, world, batch, &graph);
    const double seconds = foresight.seconds;
    /* What an average client's links weigh. It is given one more, so that a move has a price even when
     * nobody has neighbours. */
    const double links = 2 * graph_total_weight(&graph) / count + seconds;

    g_autofree double *work = memory_new(count, sizeof *work);
    double total = 0, shares = 0;
    for (uint32_t i = 0; i < count; i++) {
        work[i] = workload->clients.items[batch->clients[i]];
        total += work[i];
    }
    for (uint32_t i = 0; i < batch->server_count; i++)
        shares += workload_share(workload, world, batch->servers[i]);
    g_autofree struct load_range *ranges = memory_new(batch->server_count, sizeof *ranges);
    g_autofree struct work_range *work_ranges = memory_new(batch->server_count, sizeof *work_ranges);
    /* Where clients are fast, no move pays for long. At the full toll they would mix, and stay mixed. */
    const double price = balance->toll * links / seconds / fmax(1, foresight.travel / BRISK_TRAVEL);
    g_autofree float *seat_costs =
        weighs_latency(balance, world) ? price_seats(balance, world, batch, links) : NULL;
    const double stake = links + price + (seat_costs ? balance->latency * links : 0);
    for (uint32_t i = 0; i < batch->server_count; i++) {
        const double share = workload_share(workload, world, batch->servers[i]);
        const struct trend *trend = &balance->trends.items[batch->servers[i]];
        ranges[i].most = count;
        /* A batch that has more than its share of the work can only spread that evenly. */
        work_ranges[i] = (struct work_range){
            LEAST_WORK * share,
            (fmax(workload->tolerance, total / shares) - trend->rise - trend->debt) * share,
            (isnan(trend->planned) ? FIRST_STIFFNESS : STIFFNESS) * stake * count / total / share};
    }
    const struct anneal_problem problem = {
        &graph, batch->server_count, ranges,     batch->homes,         {.fixed = price},
        work,   work_ranges,         COPY_PRICE, (float)(2 * seconds), seat_costs};
    search(balance, world, batch, &problem);
    for (uint32_t i = 0; i < count; i++)
        workload_assign(workload, world, batch->clients[i], batch->servers[batch->server_of[i]]);
    graph_clear(&graph);
}

/* Measurements lag, so a server where a crowd is gathering would always have too much. Its limit allows for
 * the rise. The limit is soft, so that noise moves nobody; the debt lowers it for a server that stays over.
 */
static void follow_trends(struct balance *balance, const struct dve_world *world)
{
    for (uint32_t i = 0; i < world->server_count; i++) {
        struct trend *trend = &balance->trends.items[world->server_order[i]];
        const double ratio = workload_ratio(&balance->workload, world, world->server_order[i]);
        if (isnan(trend->planned))
            continue;
        trend->rise += TREND_GAIN * (CLAMP(ratio - trend->planned, -MOST_RISE, MOST_RISE) - trend->rise);
        trend->debt = CLAMP(trend->debt + DEBT_GAIN * (ratio - balance->workload.tolerance), 0, MOST_DEBT);
    }
}

static void plan(struct balance *balance, const struct dve_world *world, const uint32_t *waiting,
                 size_t count)
{
    g_autofree uint32_t *homes = survey_servers_by_client(world);
    workload_measure(&balance->workload, world);
    follow_trends(balance, world);
    balance->is_first_plan = count == world->client_count;
    if (balance->is_first_plan)
        share_out(balance, world, waiting, world->client_count, world->server_order, world->server_count);
    else
        for (size_t i = 0; i < count; i++)
            place_joiner(balance, world, waiting[i]);
    seed_empty_servers(balance, world);

    size_t batch_count;
    struct batch *batches = batches_form(world, homes, UINT32_MAX, &balance->rng, &batch_count);
    for (const struct batch *batch = batches; batch < batches + batch_count; batch++)
        if (batch->server_count > 1 && batch->client_count > 1)
            improve_batch(balance, world, batch);
    batches_free(batches, batch_count);
    for (uint32_t i = 0; i < world->server_count; i++)
        balance->trends.items[world->server_order[i]].planned =
            workload_ratio(&balance->workload, world, world->server_order[i]);
    balance->workload.due =
        nanos_max(balance->workload.due, world->time + world->client_count * INTERVAL_PER_CLIENT);
}

static int64_t balance_decide(void *state, const struct dve_world *world, const uint32_t *waiting,
                              size_t count)
{
    struct balance *balance = state;
    forecast_observe(balance->forecast, world);
    if (workload_is_due(&balance->workload, world))
        plan(balance, world, waiting, count);
    else
        for (size_t i = 0; i < count; i++)
            place_joiner(balance, world, waiting[i]);
    return workload_next(&balance->workload);
}

const struct dve_strategy STRATEGY_BALANCE = {
    .version = DVE_STRATEGY_VERSION,
    .name = "balance",
    .summary = "Evens the servers' work, with the least traffic between them and the fewest moves",
    .params =
        (const struct dve_param[]){
            {"interval", "1s", "Time between plans"},
            {"tolerance", "1.07", "The most work on a server, as a multiple of its share"},
            {"toll", "2.5", "The price of a move, in seconds of an average client's traffic"},
            {"latency", "0",
             "With sites: the price of 100 ms of round trip, as a multiple of the client's traffic"},
            {"effort", "1", "Multiplies the time spent searching"},
            {0},
        },
    .any_order = true,
    .create = balance_create,
    .destroy = balance_destroy,
    .notify = balance_notify,
    .decide = balance_decide,
    .reads_work = true,
};
