/* The outside baseline: METIS cuts the present communication graph afresh at each plan, and its parts go to
 * the servers that already hold most of them. */
#include <glib.h>

#include "common/alloc/catalogue.h"
#include "common/alloc/graph/partition.h"
#include "common/alloc/strategies/labels.h"
#include "common/alloc/strategies/periodic.h"
#include "common/base/order.h"

enum {
    LEAST_LINK_BUDGET = 2000000,
    LINKS_PER_CLIENT = 40,
};

struct metis {
    struct periodic periodic;
    uint32_t tries;
};

struct cut {
    const uint32_t *clients, *part_of; /* slots, and the part of each */
    const uint32_t *limits;            /* by part, largest first */
};

static void *metis_create(const struct dve_world *world, const char *argument)
{
    (void)argument;
    struct metis *metis = NEW(struct metis);
    periodic_init(&metis->periodic, world);
    metis->tries = (uint32_t)world->number(world, "tries", 1, 1000);
    return metis;
}

static void metis_destroy(void *state)
{
    struct metis *metis = state;
    periodic_clear(&metis->periodic);
    free(metis);
}

static void metis_notify(void *state, const struct dve_world *world, enum dve_event event, uint32_t slot)
{
    struct metis *metis = state;
    periodic_notify(&metis->periodic, world, event, slot);
}

static int compare_descending(const void *left, const void *right)
{
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return ORDER(b, a);
}

static uint32_t limit_of(const struct metis *metis, const struct dve_world *world, uint32_t server)
{
    return MIN(periodic_range(&metis->periodic, world, server).most, world->client_count);
}

/* A part for every server, which METIS may leave empty; or one, if a server can hold everyone. */
static uint32_t choose_parts(const struct metis *metis, const struct dve_world *world, uint32_t *limits)
{
    for (uint32_t i = 0; i < world->server_count; i++)
        limits[i] = limit_of(metis, world, world->server_order[i]);
    qsort(limits, world->server_count, sizeof *limits, compare_descending);
    uint32_t parts = 1;
    while (limits[0] < world->client_count && parts < MIN(world->server_count, world->client_count) &&
           limits[parts])
        parts++;
    return parts;
}

/* Each part was cut to a limit, so the parts from `first` to `end` go only to servers that have theirs. */
static void assign_parts(const struct metis *metis, const struct dve_world *world, const struct cut *cut,
                         uint32_t first, uint32_t end)
{
    g_autofree uint32_t *servers = memory_new(world->server_count, sizeof *servers);
    for (uint32_t i = 0, found = 0; i < world->server_count; i++)
        if (limit_of(metis, world, world->server_order[i]) == cut->limits[first])
            servers[found++] = world->server_order[i];
    g_autofree uint32_t *parts = memory_new(world->client_count, sizeof *parts);
    g_autofree uint32_t *homes = memory_new(world->client_count, sizeof *homes);
    for (uint32_t i = 0; i < world->client_count; i++) {
        const uint32_t home = world->clients[cut->clients[i]].server;
        parts[i] = cut->part_of[i] - first;
        const bool may_stay =
            parts[i] < end - first && home != DVE_NONE && limit_of(metis, world, home) == cut->limits[first];
        homes[i] = may_stay ? home : DVE_NONE;
    }
    g_autofree uint32_t *chosen =
        labels_match(&(struct labelling){parts, homes, world->client_count, end - first, servers});
    for (uint32_t i = 0; i < world->client_count; i++)
        if (parts[i] < end - first)
            world->assign(world, cut->clients[i], chosen[parts[i]]);
}

static void plan(const struct metis *metis, const struct dve_world *world)
{
    const uint32_t count = world->client_count;
    g_autofree uint32_t *clients = survey_clients(world);
    g_autofree struct point *positions = memory_new(count, sizeof *positions);
    for (uint32_t i = 0; i < count; i++)
        positions[i] = survey_position(world, clients[i]);
    struct graph graph;
    graph_build(&graph, world, &(struct scene){.positions = positions, .weight = 1}, 1, count,
                LEAST_LINK_BUDGET + (size_t)LINKS_PER_CLIENT * count);

    g_autofree uint32_t *limits = memory_new(world->server_count, sizeof *limits);
    g_autofree uint32_t *part_of = memory_new(count, sizeof *part_of);
    const struct partition_settings settings = {choose_parts(metis, world, limits), limits, metis->tries,
                                                world->seed};
    if (!partition_graph(&graph, &settings, part_of))
        world->fail(world, "METIS could not cut %u clients into %u parts", count, settings.parts);
    graph_clear(&graph);

    for (uint32_t first = 0, end = 0; first < settings.parts; first = end) {
        while (end < settings.parts && limits[end] == limits[first])
            end++;
        assign_parts(metis, world, &(struct cut){clients, part_of, limits}, first, end);
    }
}

static int64_t metis_decide(void *state, const struct dve_world *world, const uint32_t *waiting, size_t count)
{
    struct metis *metis = state;
    if (periodic_is_due(&metis->periodic, world, count)) {
        plan(metis, world);
        periodic_finish(&metis->periodic, world);
    } else {
        periodic_fit(&metis->periodic, world, waiting, count);
    }
    return periodic_next(&metis->periodic);
}

const struct dve_strategy STRATEGY_METIS = {
    .version = DVE_STRATEGY_VERSION,
    .name = "metis",
    .summary = "METIS cuts the communication graph afresh at each plan",
    .params =
        (const struct dve_param[]){
            PERIODIC_PARAMS,
            {"tries", "4", "Tries of each bisection, of which the best is taken"},
            {0},
        },
    .any_order = true,
    .create = metis_create,
    .destroy = metis_destroy,
    .notify = metis_notify,
    .decide = metis_decide,
};
