#include "common/alloc/graph/graph.h"

#include <string.h>

#include "common/alloc/graph/nearby.h"
#include "common/base/rng.h"
#include "common/base/slots.h"

enum {
    PROBES = 128, /* groups whose links are counted to estimate them all */
};

/* One scene's neighbourhoods, among the groups' first clients. */
struct scene_index {
    const struct scene *scene;
    struct grid *grid; /* for circles; else the tree */
    struct kdtree *tree;
};

/* Sums the weights of one group's links. */
struct tally {
    float *weights; /* by group; all zero between rows */
    ARRAY(struct link) links;
    size_t row_start;
};

struct builder {
    struct graph *graph;
    const struct dve_world *world;
    struct scene_index *indexes;
    size_t scene_count;
    struct tally tally;
};

static uint64_t cell_key(uint64_t key, struct point point, double side)
{
    const double cell[2] = {floor(point.x / side) + 0.0, floor(point.y / side) + 0.0};
    uint64_t bits[2];
    memcpy(bits, cell, sizeof bits);
    return isnan(point.x) ? key : rng_mix(rng_mix(key + bits[0]) + bits[1]);
}

/* By cells of this side in the first scene and coarser ones in the last; at 0 each client is a group. */
static void form_groups(struct builder *builder, double side)
{
    struct graph *graph = builder->graph;
    const struct point *first = builder->indexes[0].scene->positions;
    const struct point *last = builder->indexes[builder->scene_count - 1].scene->positions;
    struct slots cells = {0};
    for (uint32_t client = 0; client < graph->client_count; client++) {
        graph->group_of[client] = client;
        if (side == 0)
            continue;
        const uint64_t key = cell_key(cell_key(1, first[client], side), last[client], 4 * side);
        const uint32_t group = slots_find(&cells, key);
        graph->group_of[client] = group == NO_SLOT ? slots_take(&cells, key) : group;
    }
    graph->group_count = side == 0 ? graph->client_count : cells.end;
    slots_clear(&cells);

    uint32_t *starts = memset(graph->member_starts, 0, (graph->group_count + 1) * sizeof *starts);
    for (uint32_t client = 0; client < graph->client_count; client++)
        starts[graph->group_of[client]]++;
    for (uint32_t group = 0; group < graph->group_count; group++)
        starts[group + 1] += starts[group];
    for (uint32_t client = graph->client_count; client--;)
        graph->members[--starts[graph->group_of[client]]] = client;
}

static struct point position_of(const struct graph *graph, const struct scene *scene, uint32_t group)
{
    return scene->positions[graph->members[graph->member_starts[group]]];
}

static void close_indexes(struct builder *builder)
{
    for (struct scene_index *index = builder->indexes; index < builder->indexes + builder->scene_count;
         index++) {
        grid_free(index->grid);
        kdtree_free(index->tree);
    }
}

static void open_indexes(struct builder *builder)
{
    close_indexes(builder);
    for (struct scene_index *index = builder->indexes; index < builder->indexes + builder->scene_count;
         index++) {
        index->tree = builder->world->nearest || index->scene->nearest ? kdtree_new() : NULL;
        index->grid = index->tree ? NULL : grid_new(builder->world->radius);
        for (uint32_t group = 0; group < builder->graph->group_count; group++) {
            const struct point position = position_of(builder->graph, index->scene, group);
            if (isnan(position.x))
                continue;
            if (index->tree)
                kdtree_put(index->tree, group, group, position);
            else
                grid_put(index->grid, group, position);
        }
    }
}

static void tally_add(struct tally *tally, uint32_t group, float weight)
{
    if (tally->weights[group] == 0)
        ARRAY_PUSH(tally->links).group = group;
    tally->weights[group] += weight;
}

/* Returns where the next row starts. */
static uint32_t tally_end_row(struct tally *tally)
{
    for (; tally->row_start < tally->links.count; tally->row_start++) {
        struct link *link = &tally->links.items[tally->row_start];
        link->weight = tally->weights[link->group];
        tally->weights[link->group] = 0;
    }
    return (uint32_t)tally->row_start;
}

static struct found neighbours(const struct dve_world *world, const struct scene_index *index,
                               struct point position, uint32_t except)
{
    if (index->scene->nearest)
        return kdtree_nearest(index->tree, position, index->scene->nearest, INFINITY, except);
    if (world->nearest)
        return kdtree_nearest(index->tree, position, world->nearest, nearby_reach(world), except);
    return grid_search(index->grid, position, world->radius, except);
}

/* One direction only; mirror() adds the other. */
static uint32_t add_row(struct builder *builder, uint32_t group)
{
    const uint32_t except = graph_size(builder->graph, group) > 1 ? NO_SLOT : group;
    for (struct scene_index *index = builder->indexes; index < builder->indexes + builder->scene_count;
         index++) {
        const struct point position = position_of(builder->graph, index->scene, group);
        const float weight = (float)index->scene->weight;
        if (isnan(position.x) || weight <= 0)
            continue;
        const struct found found = neighbours(builder->world, index, position, except);
        for (size_t i = 0; i < found.count; i++)
            tally_add(&builder->tally, found.slots[i], weight);
    }
    return tally_end_row(&builder->tally);
}

static double estimate_links(struct builder *builder)
{
    const uint32_t groups = builder->graph->group_count, probes = groups < PROBES ? groups : PROBES;
    double found = 0;
    for (uint64_t probe = 0; probe < probes; probe++) {
        found += add_row(builder, (uint32_t)(probe * groups / probes));
        builder->tally.links.count = builder->tally.row_start = 0;
    }
    return found * groups / probes;
}

static void group_to_budget(struct builder *builder, size_t budget)
{
    for (double side = 0;;) {
        form_groups(builder, side);
        open_indexes(builder);
        /* Cells of any size leave as many groups as there are quadrants in two scenes. */
        if (builder->world->nearest || builder->graph->group_count <= 20)
            return;
        const double excess = estimate_links(builder) / (double)budget;
        if (excess <= 1)
            return;
        side = side == 0 ? fmax(builder->world->radius / 16, 1e-100) : side * fmax(1.3, pow(excess, 0.25));
    }
}

/* Adds each link's weight to its reverse. */
static void mirror(struct graph *graph, struct tally *tally)
{
    const uint32_t groups = graph->group_count;
    struct link *forward = tally->links.items, *reverse = memory_new(tally->links.count, sizeof *reverse);
    uint32_t *starts = graph->starts, *reverse_starts = memory_new(groups + 1, sizeof *reverse_starts);
    for (size_t i = 0; i < tally->links.count; i++)
        reverse_starts[forward[i].group]++;
    for (uint32_t group = 0; group < groups; group++)
        reverse_starts[group + 1] += reverse_starts[group];
    for (uint32_t group = 0; group < groups; group++)
        for (uint32_t i = starts[group]; i < starts[group + 1]; i++)
            reverse[--reverse_starts[forward[i].group]] = (struct link){group, forward[i].weight};

    *tally = (struct tally){.weights = tally->weights};
    graph->starts = memory_new(groups + 1, sizeof *graph->starts);
    for (uint32_t group = 0; group < groups; group++) {
        for (uint32_t i = starts[group]; i < starts[group + 1]; i++)
            tally_add(tally, forward[i].group, forward[i].weight);
        for (uint32_t i = reverse_starts[group]; i < reverse_starts[group + 1]; i++)
            tally_add(tally, reverse[i].group, reverse[i].weight);
        graph->starts[group + 1] = tally_end_row(tally);
    }
    free(forward);
    free(reverse);
    free(starts);
    free(reverse_starts);
}

static float find_weight(const struct graph *graph, uint32_t from, uint32_t to)
{
    const struct link *end = graph_end(graph, from);
    for (const struct link *link = graph_begin(graph, from); link < end; link++)
        if (link->group == to)
            return link->weight;
    return 0;
}

void graph_build(struct graph *graph, const struct dve_world *world, const struct scene *scenes,
                 size_t scene_count, uint32_t client_count, size_t budget)
{
    *graph = (struct graph){
        .client_count = client_count,
        .group_of = memory_new(client_count, sizeof(uint32_t)),
        .member_starts = memory_new(client_count + 1, sizeof(uint32_t)),
        .members = memory_new(client_count, sizeof(uint32_t)),
        .starts = memory_new(client_count + 1, sizeof(uint32_t)),
        .inner = memory_new(client_count, sizeof(float)),
    };
    struct builder builder = {graph, world, memory_new(scene_count, sizeof(struct scene_index)), scene_count,
                              .tally.weights = memory_new(client_count, sizeof(float))};
    for (size_t i = 0; i < scene_count; i++)
        builder.indexes[i].scene = &scenes[i];
    group_to_budget(&builder, budget);
    for (uint32_t group = 0; group < graph->group_count; group++)
        graph->starts[group + 1] = add_row(&builder, group);
    close_indexes(&builder);
    if (builder.tally.links.count)
        mirror(graph, &builder.tally);
    ARRAY_RESERVE(builder.tally.links, (size_t)1);
    graph->links = builder.tally.links.items;
    for (uint32_t group = 0; group < graph->group_count; group++)
        if (graph_size(graph, group) > 1)
            graph->inner[group] = find_weight(graph, group, group);
    free(builder.indexes);
    free(builder.tally.weights);
}

void graph_clear(struct graph *graph)
{
    free(graph->group_of);
    free(graph->member_starts);
    free(graph->members);
    free(graph->starts);
    free(graph->links);
    free(graph->inner);
}

float graph_weight(const struct graph *graph, uint32_t first, uint32_t second)
{
    const uint32_t from = graph->group_of[first], to = graph->group_of[second];
    return from == to ? graph->inner[from] : find_weight(graph, from, to);
}

double graph_total_weight(const struct graph *graph)
{
    double both_ways = 0;
    for (uint32_t group = 0; group < graph->group_count; group++)
        for (const struct link *link = graph_begin(graph, group); link < graph_end(graph, group); link++)
            both_ways += (double)link->weight * graph_size(graph, group) * graph_size(graph, link->group);
    return both_ways / 2;
}
