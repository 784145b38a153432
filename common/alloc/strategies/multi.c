/* Pulo and Houle's combination: every part proposes assignments to the same allocation, a comparator picks
 * one proposal, and the other parts are told of the outcome. */
#include <glib.h>

#include "common/alloc/catalogue.h"
#include "common/alloc/graph/nearby.h"
#include "common/alloc/parts.h"
#include "common/base/memory.h"
#include "common/text/suggest.h"

enum {
    MOST_PARTS = 8,
};

/* What the world would be like after one part's assignments. Only differences between parts have meaning. */
struct proposal {
    size_t part;
    double remote_neighbours, overfull, assignments, assign_cost;
    double freshness; /* grows the more recently its clients were last assigned */
};

struct multi {
    struct allocator *parts[MOST_PARTS];
    size_t count;
    const struct comparator *comparator;
    double horizon, threshold;
    struct kdtree *nearby;
    ARRAY(uint32_t) subjects; /* the clients that any part wants to assign */
    ARRAY(bool) is_subject;   /* by slot, like the next */
    ARRAY(nanos) assigned;    /* when it was last assigned */
    double updates, client_seconds;
    nanos last_instant;
};

static double by_cost(const struct multi *multi, const struct dve_world *world,
                      const struct proposal *proposal)
{
    const double rate =
        multi->updates > 0 && multi->client_seconds > 0 ? multi->updates / multi->client_seconds : 1;
    return proposal->assign_cost +
           multi->horizon * (rate * world->costs.update[1] * proposal->remote_neighbours +
                             world->costs.overfull[0] * proposal->overfull);
}

static double by_links(const struct multi *multi, const struct dve_world *world,
                       const struct proposal *proposal)
{
    (void)multi, (void)world;
    return proposal->remote_neighbours;
}

static double by_overfull(const struct multi *multi, const struct dve_world *world,
                          const struct proposal *proposal)
{
    (void)multi, (void)world;
    return proposal->overfull;
}

static double by_moves(const struct multi *multi, const struct dve_world *world,
                       const struct proposal *proposal)
{
    (void)multi, (void)world;
    return proposal->assignments;
}

static double by_recency(const struct multi *multi, const struct dve_world *world,
                         const struct proposal *proposal)
{
    (void)multi, (void)world;
    return proposal->freshness;
}

static double by_clients(const struct multi *multi, const struct dve_world *world,
                         const struct proposal *proposal)
{
    return fabs((double)proposal->part - floor(world->client_count / multi->threshold));
}

static const struct comparator {
    const char *name;
    /* The least wins, and among equals the first part. */
    double (*score)(const struct multi *multi, const struct dve_world *world,
                    const struct proposal *proposal);
    bool counts_neighbours;
} COMPARATORS[] = {
    {"cost", by_cost, true},    {"links", by_links, true},      {"overfull", by_overfull, false},
    {"moves", by_moves, false}, {"recency", by_recency, false}, {"clients", by_clients, false},
};

static void *multi_create(const struct dve_world *world, const char *argument)
{
    struct multi *multi = NEW(struct multi);
    struct error error;
    multi->nearby = kdtree_new();
    multi->horizon = nanos_to_seconds(world->duration(world, "horizon"));
    multi->threshold = world->number(world, "threshold", 1, UINT32_MAX);
    multi->comparator = FIND_ROW(COMPARATORS, "comparator", world->text(world, "comparator"), &error);
    if (!multi->comparator)
        world->fail(world, "%s", error.message);
    g_auto(GStrv) names = g_strsplit(argument, "+", -1);
    if (g_strv_length(names) < 2 || g_strv_length(names) > MOST_PARTS)
        world->fail(world, "it needs 2 to %d strategies, as in multi:capped+refine", MOST_PARTS);
    else
        for (char **name = names; *name; name++)
            multi->parts[multi->count++] = part_add(world, *name);
    return multi;
}

static void multi_destroy(void *state)
{
    struct multi *multi = state;
    kdtree_free(multi->nearby);
    free(multi->subjects.items);
    free(multi->is_subject.items);
    free(multi->assigned.items);
    free(multi);
}

static void multi_notify(void *state, const struct dve_world *world, enum dve_event event, uint32_t slot)
{
    struct multi *multi = state;
    nearby_notify(multi->nearby, world, event, slot);
    if (event == DVE_CLIENT_MOVED)
        multi->updates += 1.0 + world->clients[slot].missing;
    if (event == DVE_CLIENT_JOINED) {
        ARRAY_COVER(multi->is_subject, slot);
        ARRAY_COVER(multi->assigned, slot);
    }
    if (event == DVE_CLIENT_JOINED || event == DVE_CLIENT_ASSIGNED)
        multi->assigned.items[slot] = world->time;
}

/* Lets a part decide, in its own world, and adds the clients that it assigned to the subjects. */
static nanos hear(struct multi *multi, const struct dve_world *world, struct allocator *part)
{
    struct decision decision;
    struct error error;
    if (!allocator_decide(part, world->time, &decision, &error))
        world->fail(world, "%s", error.message);
    size_t count;
    const struct move *moves = part_moves(part, &count);
    for (size_t i = 0; i < count; i++) {
        const uint32_t slot = moves[i].client;
        if (!multi->is_subject.items[slot])
            ARRAY_PUSH(multi->subjects) = slot;
        multi->is_subject.items[slot] = true;
    }
    return decision.next;
}

static struct proposal weigh(const struct multi *multi, const struct dve_world *world, size_t part)
{
    const struct dve_world *after = part_world(multi->parts[part]);
    const double *price = world->costs.assign;
    struct proposal proposal = {.part = part};
    for (const struct dve_server *server = after->servers; server < after->servers + after->server_slots;
         server++)
        proposal.overfull += server->load > server->capacity ? server->load - server->capacity : 0;
    for (size_t i = 0; i < multi->subjects.count; i++) {
        const uint32_t slot = multi->subjects.items[i];
        const uint32_t from = world->clients[slot].server, to = after->clients[slot].server;
        if (to == from || to == DVE_NONE)
            continue;
        proposal.assignments++;
        proposal.assign_cost += price[0] * (world->servers[to].load + after->servers[to].load - 1) / 2 +
                                price[2] * world->client_count + price[3] * world->server_count;
        if (from == DVE_NONE)
            continue;
        proposal.assign_cost += price[1] * (world->servers[from].load + after->servers[from].load - 1) / 2;
        proposal.freshness += 1 / (1 + nanos_to_seconds(world->time - multi->assigned.items[slot]));
    }
    return proposal;
}

/* A neighbour that is no subject is not searched from, so it counts for both directions. */
static void count_remote_neighbours(struct multi *multi, const struct dve_world *world,
                                    struct proposal *proposals)
{
    for (size_t i = 0; i < multi->subjects.count; i++) {
        const uint32_t slot = multi->subjects.items[i];
        const struct found found = nearby_find(multi->nearby, world, slot);
        for (size_t part = 0; part < multi->count; part++) {
            const struct dve_client *clients = part_world(multi->parts[part])->clients;
            for (const uint32_t *other = found.slots; other < found.slots + found.count; other++)
                if (clients[*other].server != clients[slot].server)
                    proposals[part].remote_neighbours += multi->is_subject.items[*other] ? 1 : 2;
        }
    }
}

static size_t choose(struct multi *multi, const struct dve_world *world)
{
    struct proposal proposals[MOST_PARTS] = {0};
    for (size_t part = 0; part < multi->count; part++)
        proposals[part] = weigh(multi, world, part);
    if (multi->comparator->counts_neighbours)
        count_remote_neighbours(multi, world, proposals);
    size_t best = 0;
    for (size_t part = 1; part < multi->count; part++)
        if (multi->comparator->score(multi, world, &proposals[part]) <
            multi->comparator->score(multi, world, &proposals[best]))
            best = part;
    return best;
}

static void adopt(struct multi *multi, const struct dve_world *world, const struct allocator *winner)
{
    size_t count;
    const struct move *moves = part_moves(winner, &count);
    for (size_t i = 0; i < count; i++) {
        multi->assigned.items[moves[i].client] = world->time;
        world->assign(world, moves[i].client, moves[i].to);
    }
}

/* Tells the parts that lost where a subject has ended up. */
static void correct(struct multi *multi, const struct dve_world *world, uint32_t slot)
{
    const struct dve_client *client = &world->clients[slot];
    const struct event outcome = {.time = world->time,
                                  .type = EVENT_ASSIGN,
                                  .client = client->id,
                                  .server = world->servers[client->server].id};
    for (size_t part = 0; part < multi->count; part++)
        if (part_world(multi->parts[part])->clients[slot].server != client->server)
            allocator_tell(multi->parts[part], &outcome);
}

static int64_t multi_decide(void *state, const struct dve_world *world, const uint32_t *waiting, size_t count)
{
    (void)waiting;
    struct multi *multi = state;
    if (count < world->client_count)
        multi->client_seconds +=
            (double)(world->client_count - count) * nanos_to_seconds(world->time - multi->last_instant);
    multi->last_instant = world->time;
    nanos next = NEVER;
    for (size_t part = 0; part < multi->count; part++)
        next = nanos_min(next, hear(multi, world, multi->parts[part]));
    if (!multi->subjects.count)
        return next;
    adopt(multi, world, multi->parts[choose(multi, world)]);
    for (size_t i = 0; i < multi->subjects.count; i++) {
        const uint32_t slot = multi->subjects.items[i];
        multi->is_subject.items[slot] = false;
        if (world->clients[slot].server != DVE_NONE)
            correct(multi, world, slot);
    }
    multi->subjects.count = 0;
    return next;
}

const struct dve_strategy STRATEGY_MULTI = {
    .version = DVE_STRATEGY_VERSION,
    .name = "multi",
    .summary = "At each instant, the best of several strategies' proposals",
    .params =
        (const struct dve_param[]){
            {"comparator", "cost", "What picks a proposal: cost, links, overfull, moves, recency or clients"},
            {"horizon", "10s", "How far ahead the comparator cost projects"},
            {"threshold", "1000", "The comparator clients takes the next strategy at each multiple of this"},
            {0},
        },
    .create = multi_create,
    .destroy = multi_destroy,
    .notify = multi_notify,
    .decide = multi_decide,
};
