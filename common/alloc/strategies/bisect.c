/* Static recursive bisection: the start positions fix a region for each server, and a joiner goes to the
 * server whose region it is in. A client moves only when a server comes or goes. */
#include <glib.h>

#include "common/alloc/catalogue.h"
#include "common/alloc/strategies/cuts.h"
#include "common/alloc/strategies/labels.h"
#include "common/base/order.h"

enum {
    MOST_HEIRS = 8,    /* servers that share a lost region */
    SETTLED_LOAD = 64, /* clients per server that make a cut worth keeping */
};

struct bisect {
    struct cuts cuts;      /* labelled with server slots; DVE_NONE for a lost region */
    uint64_t redraw_above; /* clients at which a cut that began with too few is drawn again; else 0 */
    bool lost_region;
    ARRAY(uint32_t) newcomers; /* servers that have no region yet */
    ARRAY(struct dve_region) regions;
};

static void *bisect_create(const struct dve_world *world, const char *argument)
{
    (void)world, (void)argument;
    return NEW(struct bisect);
}

static void bisect_destroy(void *state)
{
    struct bisect *bisect = state;
    free(bisect->cuts.nodes.items);
    free(bisect->newcomers.items);
    free(bisect->regions.items);
    free(bisect);
}

static void relabel(struct bisect *bisect, uint32_t from, uint32_t to)
{
    for (size_t i = 0; i < bisect->cuts.nodes.count; i++)
        if (bisect->cuts.nodes.items[i].label == from)
            bisect->cuts.nodes.items[i].label = to;
}

static void bisect_notify(void *state, const struct dve_world *world, enum dve_event event, uint32_t slot)
{
    struct bisect *bisect = state;
    if (event == DVE_SERVER_JOINED)
        ARRAY_PUSH(bisect->newcomers) = slot;
    if (event != DVE_SERVER_LEFT)
        return;
    relabel(bisect, slot, DVE_NONE);
    bisect->lost_region = true;
    for (size_t i = 0; i < bisect->newcomers.count; i++)
        if (bisect->newcomers.items[i] == slot)
            bisect->newcomers.items[i] = bisect->newcomers.items[--bisect->newcomers.count];
    if (world->server_count == bisect->newcomers.count)
        bisect->cuts.nodes.count = 0;
}

static uint32_t label_of(const struct bisect *bisect, uint32_t leaf)
{
    return bisect->cuts.nodes.items[leaf].label;
}

/* Cuts the whole world afresh. Clients that have a server keep it. */
static void draw(struct bisect *bisect, const struct dve_world *world)
{
    const uint32_t count = world->client_count, parts = MIN(count, world->server_count);
    g_autofree uint32_t *clients = survey_clients(world);
    g_autofree struct cut_item *items = cuts_items(world, clients, count);
    cuts_reset(&bisect->cuts);
    cuts_split(&bisect->cuts, 0, items, count, NULL, parts);

    g_autofree uint32_t *part_of = memory_new(count, sizeof *part_of);
    for (uint32_t i = 0; i < count; i++) {
        clients[i] = items[i].slot;
        part_of[i] = label_of(bisect, items[i].leaf);
    }
    g_autofree uint32_t *servers = labels_match_world(world, clients, part_of, count, parts);
    for (size_t i = 0; i < bisect->cuts.nodes.count; i++) {
        struct cut_node *node = &bisect->cuts.nodes.items[i];
        node->label = node->low ? DVE_NONE : servers[node->label];
    }
    for (uint32_t i = 0; i < count; i++)
        if (world->clients[clients[i]].server == DVE_NONE)
            world->assign(world, clients[i], servers[part_of[i]]);

    /* A cut through a handful of early arrivals says little about the crowd to come. */
    const bool provisional = parts < world->server_count || bisect->redraw_above;
    bisect->redraw_above = provisional && count / world->server_count < SETTLED_LOAD ? count + count / 4 : 0;
    bisect->newcomers.count = 0;
    bisect->lost_region = false;
}

static int compare_leaves(const void *left, const void *right)
{
    const struct cut_item *a = left, *b = right;
    return ORDER(a->leaf, b->leaf);
}

/* Splits each region of `owner` evenly among `heirs`, by the owner's clients in it, who move with it. */
static void share_out(struct bisect *bisect, const struct dve_world *world, uint32_t owner,
                      const uint32_t *heirs, uint32_t heir_count)
{
    g_autofree uint32_t *clients = survey_clients(world);
    size_t count = 0;
    for (uint32_t i = 0; i < world->client_count; i++)
        if (world->clients[clients[i]].server == owner)
            clients[count++] = clients[i];
    g_autofree struct cut_item *items = cuts_items(world, clients, count);
    for (size_t i = 0; i < count; i++)
        items[i].leaf = cuts_find(&bisect->cuts, items[i].position);
    qsort(items, count, sizeof *items, compare_leaves);

    for (size_t first = 0, end = 0; first < count; first = end) {
        const uint32_t leaf = items[first].leaf;
        while (end < count && items[end].leaf == leaf)
            end++;
        if (label_of(bisect, leaf) != owner)
            continue;
        cuts_split(&bisect->cuts, leaf, items + first, end - first, heirs,
                   (uint32_t)MIN(heir_count, end - first));
        for (size_t i = first; i < end; i++)
            world->assign(world, items[i].slot, label_of(bisect, items[i].leaf));
    }
}

static int compare_loads(const void *left, const void *right, void *context)
{
    const struct dve_server *servers = context;
    const struct dve_server *a = &servers[*(const uint32_t *)left], *b = &servers[*(const uint32_t *)right];
    return ORDER(a->load, b->load) ?: ORDER(a->id, b->id);
}

/* Emptiest first. Release with g_free(). */
static uint32_t *servers_by_load(const struct dve_world *world)
{
    uint32_t *servers = g_memdup2(world->server_order, world->server_count * sizeof *servers);
    qsort_r(servers, world->server_count, sizeof *servers, compare_loads, (void *)world->servers);
    return servers;
}

static void replace_lost(struct bisect *bisect, const struct dve_world *world)
{
    g_autofree uint32_t *by_load = servers_by_load(world);
    const size_t replacements = bisect->newcomers.count;
    const uint32_t *heirs = replacements ? bisect->newcomers.items : by_load;
    share_out(bisect, world, DVE_NONE, heirs,
              replacements ? (uint32_t)replacements : MIN(world->server_count, (uint32_t)MOST_HEIRS));
    relabel(bisect, DVE_NONE, heirs[0]);
    bisect->newcomers.count = 0;
    bisect->lost_region = false;
}

static void admit(struct bisect *bisect, const struct dve_world *world, uint32_t newcomer)
{
    g_autofree uint32_t *by_load = servers_by_load(world);
    const uint32_t heirs[] = {by_load[world->server_count - 1], newcomer};
    share_out(bisect, world, heirs[0], heirs, 2);
    /* There was nobody to share, so try again when more have come. */
    if (!world->servers[newcomer].load)
        bisect->redraw_above = MAX(world->client_count, 1);
}

static int64_t bisect_decide(void *state, const struct dve_world *world, const uint32_t *waiting,
                             size_t count)
{
    struct bisect *bisect = state;
    if (!world->client_count)
        return DVE_NEVER;
    if (!bisect->cuts.nodes.count || (bisect->redraw_above && world->client_count > bisect->redraw_above))
        draw(bisect, world);
    if (bisect->lost_region)
        replace_lost(bisect, world);
    for (size_t i = 0; i < count; i++)
        if (world->clients[waiting[i]].server == DVE_NONE)
            world->assign(world, waiting[i],
                          label_of(bisect, cuts_find(&bisect->cuts, survey_position(world, waiting[i]))));
    while (bisect->newcomers.count)
        admit(bisect, world, bisect->newcomers.items[--bisect->newcomers.count]);
    return DVE_NEVER;
}

static size_t bisect_regions(void *state, const struct dve_world *world, const struct dve_region **regions)
{
    struct bisect *bisect = state;
    bisect->regions.count = 0;
    for (size_t i = 0; i < bisect->cuts.nodes.count; i++) {
        const struct cut_node *node = &bisect->cuts.nodes.items[i];
        if (!node->low && node->label != DVE_NONE)
            ARRAY_PUSH(bisect->regions) =
                (struct dve_region){world->servers[node->label].id, node->region.min.x, node->region.min.y,
                                    node->region.max.x, node->region.max.y};
    }
    *regions = bisect->regions.items;
    return bisect->regions.count;
}

const struct dve_strategy STRATEGY_BISECT = {
    .version = DVE_STRATEGY_VERSION,
    .name = "bisect",
    .summary = "Fixed regions, cut so that each starts with equally many clients",
    .ignores_moves = true,
    .create = bisect_create,
    .destroy = bisect_destroy,
    .notify = bisect_notify,
    .decide = bisect_decide,
    .regions = bisect_regions,
};
