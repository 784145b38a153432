#include "common/alloc/graph/anneal.h"

#include <assert.h>
#include <string.h>

#include "common/base/memory.h"

enum {
    STAGES = 24,
    THRESHOLDS = 256,
    PARTNERS = 4, /* tried for a swap that suits the first client */
};

#define LEAVING_FIRST 0.5 /* the share of a server's leavers that go before its joiners come */
/* Temperatures, in units of usual_change(). */
#define HOTTEST 0.5
#define COLDEST 0.05

struct part {
    uint32_t *clients;
    uint32_t load, stayers, first_load;
    double work;
    float toll; /* of one more client having left it and another having come */
};

struct annealer {
    const struct anneal_problem *problem;
    const struct graph *graph;
    uint32_t *server_of, *places; /* each client's server, and its index there */
    struct part *parts;
    float *pull; /* by server, then group: the weight of the group's links to that server's clients */
    float thresholds[THRESHOLDS];
    double gain;
    struct rng rng;
};

static float *pull_of(const struct annealer *annealer, uint32_t server)
{
    return annealer->pull + (size_t)server * annealer->graph->group_count;
}

/* Moves are priced as if the load fell to a low point and then rose; sequence_moves() gets near that. */
static double part_cost(const struct annealer *annealer, const struct part *part, double load, double stayers)
{
    const struct move_prices *prices = &annealer->problem->prices;
    const double low = LEAVING_FIRST * stayers + (1 - LEAVING_FIRST) * (part->first_load + load) / 2;
    return (load - stayers) * (prices->joined * (low + load - 1) / 2 + prices->fixed) +
           (part->first_load - stayers) * prices->left * (low + part->first_load - 1) / 2 +
           prices->crowding * load * (load - 1) / 2;
}

static double part_change(const struct annealer *annealer, uint32_t server, uint32_t client, double step)
{
    const struct part *part = &annealer->parts[server];
    const double stayers = part->stayers + (annealer->problem->homes[client] == server ? step : 0);
    return part_cost(annealer, part, part->load + step, stayers) -
           part_cost(annealer, part, part->load, part->stayers);
}

static double work_of(const struct annealer *annealer, uint32_t client)
{
    return annealer->problem->work ? annealer->problem->work[client] : 0;
}

/* What a server's work would cost with `added` more. */
static double work_cost(const struct annealer *annealer, uint32_t server, double added)
{
    const struct work_range *range = &annealer->problem->work_ranges[server];
    const double work = annealer->parts[server].work + added;
    const double excess = work > range->most    ? work - range->most
                          : work < range->least ? range->least - work
                                                : 0;
    return range->stiffness * excess * excess;
}

/* The cost of shifting this much work between two servers. */
static double work_change(const struct annealer *annealer, uint32_t from, uint32_t to, double work)
{
    if (!annealer->problem->work)
        return 0;
    return work_cost(annealer, from, -work) - work_cost(annealer, from, 0) + work_cost(annealer, to, work) -
           work_cost(annealer, to, 0);
}

static void reprice(const struct annealer *annealer, struct part *part)
{
    part->toll = (float)(part_cost(annealer, part, part->load, part->stayers - 0.5) -
                         part_cost(annealer, part, part->load, part->stayers + 0.5));
}

static void add(struct annealer *annealer, uint32_t client, uint32_t server)
{
    struct part *part = &annealer->parts[server];
    annealer->server_of[client] = server;
    annealer->places[client] = part->load;
    part->clients[part->load++] = client;
    part->work += work_of(annealer, client);
    part->stayers += annealer->problem->homes[client] == server;
    reprice(annealer, part);
}

static float copies_cost(const struct annealer *annealer, uint32_t group, float pull)
{
    const struct anneal_problem *problem = annealer->problem;
    return problem->copy_price * (float)graph_size(annealer->graph, group) *
           (pull < problem->copy_weight ? pull : problem->copy_weight);
}

/* What a move would change in the cost of copies. It reads all the client's links, so it is asked last. */
static float copies_change(const struct annealer *annealer, uint32_t client, uint32_t server)
{
    if (annealer->problem->copy_price == 0)
        return 0;
    const float *from = pull_of(annealer, annealer->server_of[client]), *to = pull_of(annealer, server);
    const uint32_t group = annealer->graph->group_of[client];
    float change = 0;
    for (const struct link *link = graph_begin(annealer->graph, group);
         link < graph_end(annealer->graph, group); link++) {
        const uint32_t other = link->group;
        change += copies_cost(annealer, other, from[other] - link->weight) -
                  copies_cost(annealer, other, from[other]) +
                  copies_cost(annealer, other, to[other] + link->weight) -
                  copies_cost(annealer, other, to[other]);
    }
    return change;
}

static void move(struct annealer *annealer, uint32_t client, uint32_t server)
{
    const uint32_t old = annealer->server_of[client], group = annealer->graph->group_of[client];
    struct part *part = &annealer->parts[old];
    const uint32_t last = part->clients[--part->load];
    part->clients[annealer->places[client]] = last;
    annealer->places[last] = annealer->places[client];
    part->work -= work_of(annealer, client);
    part->stayers -= annealer->problem->homes[client] == old;
    reprice(annealer, part);
    add(annealer, client, server);

    float *from = pull_of(annealer, old), *to = pull_of(annealer, server);
    const struct link *end = graph_end(annealer->graph, group);
    for (const struct link *link = graph_begin(annealer->graph, group); link < end; link++) {
        from[link->group] -= link->weight;
        to[link->group] += link->weight;
    }
}

static float seat_cost(const struct anneal_problem *problem, uint32_t client, uint32_t server)
{
    return problem->seat_costs ? problem->seat_costs[(size_t)client * problem->server_count + server] : 0;
}

/* What a client would lose by going from one server to another: links, and a better seat. */
static float loss(const struct annealer *annealer, uint32_t client, uint32_t from, uint32_t to)
{
    const uint32_t group = annealer->graph->group_of[client];
    return pull_of(annealer, from)[group] - annealer->graph->inner[group] - pull_of(annealer, to)[group] +
           seat_cost(annealer->problem, client, to) - seat_cost(annealer->problem, client, from);
}

/* One client's part in the cost of a swap, which leaves the loads as they are. */
static float half_swap(const struct annealer *annealer, uint32_t client, uint32_t from, uint32_t to)
{
    const uint32_t home = annealer->problem->homes[client];
    return loss(annealer, client, from, to) + (float)(home == from) * annealer->parts[from].toll -
           (float)(home == to) * annealer->parts[to].toll;
}

static uint32_t below(uint64_t bits, uint32_t bound)
{
    return (uint32_t)((bits & 0xffffff) * bound >> 24);
}

/* Mostly the server of a neighbour. */
static uint32_t pick_target(const struct annealer *annealer, uint32_t client, uint64_t bits)
{
    const struct graph *graph = annealer->graph;
    const uint32_t group = graph->group_of[client], home = annealer->problem->homes[client];
    const uint32_t degree = graph->starts[group + 1] - graph->starts[group], kind = bits >> 48 & 15;
    if (kind < 2 && home != DVE_NONE && home != annealer->server_of[client])
        return home;
    if (kind == 2 || !degree)
        return below(bits, annealer->problem->server_count);
    const uint32_t other = graph_begin(graph, group)[below(bits, degree)].group;
    const uint32_t first = graph->member_starts[other];
    return annealer
        ->server_of[graph->members[first + below(bits >> 24, graph->member_starts[other + 1] - first)]];
}

static void try_swap(struct annealer *annealer, uint32_t client, uint32_t target, float threshold)
{
    const uint32_t own = annealer->server_of[client];
    const struct part *part = &annealer->parts[target];
    const float mine = half_swap(annealer, client, own, target);
    const uint32_t tries = mine < threshold ? PARTNERS : 1;
    uint32_t at = below(rng_next(&annealer->rng), part->load);
    for (uint32_t i = 0; i < tries; i++, at = at + 1 == part->load ? 0 : at + 1) {
        const uint32_t partner = part->clients[at];
        float change = mine + half_swap(annealer, partner, target, own);
        change +=
            (float)work_change(annealer, own, target, work_of(annealer, client) - work_of(annealer, partner));
        if (change >= threshold)
            continue;
        change += 2 * graph_weight(annealer->graph, client, partner);
        if (change >= threshold)
            continue;
        change += copies_change(annealer, client, target);
        move(annealer, client, target);
        change += copies_change(annealer, partner, own);
        if (change >= threshold) {
            move(annealer, client, own);
            return;
        }
        move(annealer, partner, own);
        annealer->gain -= change;
        return;
    }
}

static void step(struct annealer *annealer, uint32_t client)
{
    const uint64_t bits = rng_next(&annealer->rng);
    const uint32_t own = annealer->server_of[client], target = pick_target(annealer, client, bits);
    if (target == own)
        return;
    const float threshold = annealer->thresholds[bits >> 56];
    const struct load_range *ranges = annealer->problem->ranges;
    if (annealer->parts[target].load < ranges[target].most && annealer->parts[own].load > ranges[own].least) {
        double change = loss(annealer, client, own, target) + part_change(annealer, own, client, -1) +
                        part_change(annealer, target, client, 1) +
                        work_change(annealer, own, target, work_of(annealer, client));
        if (change < threshold)
            change += copies_change(annealer, client, target);
        if (change < threshold) {
            move(annealer, client, target);
            annealer->gain -= change;
            return;
        }
    }
    if (annealer->parts[target].load)
        try_swap(annealer, client, target, threshold);
}

/* Accepting a change below an exponential draw is Metropolis's rule. */
static void run_stage(struct annealer *annealer, double temperature, double least_gain, uint64_t sweeps)
{
    for (size_t i = 0; i < THRESHOLDS; i++)
        annealer->thresholds[i] = (float)(-temperature * log(((double)i + 0.5) / THRESHOLDS) - least_gain);
    for (uint64_t sweep = 0; sweep < sweeps; sweep++)
        for (uint32_t client = 0; client < annealer->graph->client_count; client++)
            step(annealer, client);
}

static void add_all(struct annealer *annealer)
{
    const struct anneal_problem *problem = annealer->problem;
    const struct graph *graph = annealer->graph;
    for (uint32_t client = 0; client < graph->client_count; client++)
        if (problem->homes[client] != DVE_NONE)
            annealer->parts[problem->homes[client]].first_load++;
    for (uint32_t client = 0; client < graph->client_count; client++) {
        const uint32_t server = annealer->server_of[client], group = graph->group_of[client];
        float *pull = pull_of(annealer, server);
        add(annealer, client, server);
        for (const struct link *link = graph_begin(graph, group); link < graph_end(graph, group); link++)
            pull[link->group] += link->weight;
    }
}

/* The size of the changes that matter: a client's links within its server, or a move if that costs less. */
static double usual_change(const struct annealer *annealer)
{
    const struct graph *graph = annealer->graph;
    double held = 0, tolls = 0, strongest = 0;
    for (uint32_t client = 0; client < graph->client_count; client++) {
        const uint32_t server = annealer->server_of[client], group = graph->group_of[client];
        held += pull_of(annealer, server)[group] - graph->inner[group];
        tolls += annealer->parts[server].toll;
        float most = 0;
        for (const struct link *link = graph_begin(graph, group); link < graph_end(graph, group); link++)
            most = link->weight > most ? link->weight : most;
        strongest += most;
    }
    return (fmin(held / 2, tolls) + strongest) / graph->client_count;
}

static double cut_weight(const struct annealer *annealer)
{
    const struct graph *graph = annealer->graph;
    double both_ways = 2 * graph_total_weight(graph);
    for (uint32_t client = 0; client < graph->client_count; client++)
        both_ways -= pull_of(annealer, annealer->server_of[client])[graph->group_of[client]];
    return fmax(0, both_ways / 2);
}

/* Annealing may end worse than plain descent from the same start, so the better of the two is kept. */
static void search(struct annealer *annealer, uint64_t steps)
{
    const uint32_t count = annealer->graph->client_count;
    const double scale = usual_change(annealer), least_gain = scale * 1e-4;
    const uint64_t sweeps = steps / count / (STAGES + 2) + 1;
    run_stage(annealer, 0, least_gain, sweeps);
    const double reserve_gain = annealer->gain;
    uint32_t *reserve =
        memcpy(memory_new(count, sizeof *reserve), annealer->server_of, count * sizeof *reserve);
    for (int stage = 0; stage < STAGES; stage++)
        run_stage(annealer, scale * (HOTTEST + (COLDEST - HOTTEST) * stage / (STAGES - 1)), least_gain,
                  sweeps);
    run_stage(annealer, 0, least_gain, sweeps);
    if (annealer->gain <= reserve_gain + least_gain) {
        memcpy(annealer->server_of, reserve, count * sizeof *reserve);
        annealer->gain = reserve_gain;
    }
    free(reserve);
}

struct annealed anneal(const struct anneal_problem *problem, uint32_t *server_of, uint64_t steps,
                       struct rng *rng)
{
    const uint32_t count = problem->graph->client_count;
    struct annealer annealer = {
        .problem = problem,
        .graph = problem->graph,
        .server_of = server_of,
        .places = memory_new(count, sizeof(uint32_t)),
        .parts = memory_new(problem->server_count, sizeof(struct part)),
        .pull = memory_new((size_t)problem->server_count * problem->graph->group_count, sizeof(float)),
        .rng = {rng_next(rng)},
    };
    for (uint32_t i = 0; i < problem->server_count; i++) {
        const uint32_t most = problem->ranges[i].most < count ? problem->ranges[i].most : count;
        annealer.parts[i].clients = memory_new(most + 1, sizeof(uint32_t));
    }
    add_all(&annealer);
    const double cut_before = cut_weight(&annealer);
    double cost = cut_before;
    for (const struct part *part = annealer.parts; part < annealer.parts + problem->server_count; part++)
        cost += part_cost(&annealer, part, part->load, part->stayers);
    for (uint32_t i = 0; problem->work && i < problem->server_count; i++)
        cost += work_cost(&annealer, i, 0);
    for (uint32_t i = 0; problem->copy_price > 0 && i < problem->server_count; i++)
        for (uint32_t group = 0; group < problem->graph->group_count; group++)
            cost += copies_cost(&annealer, group, pull_of(&annealer, i)[group]);
    for (uint32_t client = 0; client < count; client++)
        cost += seat_cost(problem, client, server_of[client]);
    search(&annealer, steps);
    for (uint32_t i = 0; i < problem->server_count; i++)
        assert(annealer.parts[i].load <= problem->ranges[i].most);

    for (uint32_t i = 0; i < problem->server_count; i++)
        free(annealer.parts[i].clients);
    free(annealer.parts);
    free(annealer.places);
    free(annealer.pull);
    return (struct annealed){cut_before, annealer.gain, cost - annealer.gain};
}

bool anneal_fits(const struct anneal_problem *problem, const uint32_t *server_of)
{
    uint32_t *loads = memory_new(problem->server_count, sizeof *loads);
    for (uint32_t client = 0; client < problem->graph->client_count; client++)
        loads[server_of[client]]++;
    bool fits = true;
    for (uint32_t i = 0; i < problem->server_count; i++)
        fits &= loads[i] >= problem->ranges[i].least && loads[i] <= problem->ranges[i].most;
    free(loads);
    return fits;
}
