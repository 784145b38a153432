/* The communication graph that planning strategies cut. In a crowd, where the graph would be quadratic,
 * clients that stand close together form a group with one set of links. */
#pragma once

#include <dve/strategy.h>

#include "common/base/point.h"

/* Where the clients are, or are expected to be, at one moment. */
struct scene {
    const struct point *positions; /* x is NaN for a client that is not there */
    double weight;                 /* what it costs for a client to have one neighbour on another server */
    uint32_t nearest; /* if not 0, the neighbours are this many nearest, whatever the world's rule */
};

struct link {
    uint32_t group;
    float weight; /* saved for each pair of the two groups' clients that shares a server */
};

struct graph {
    uint32_t client_count, group_count;
    uint32_t *group_of;
    uint32_t *member_starts, *members; /* each group's clients */
    uint32_t *starts; /* each group's links, in no order, with one to itself if it has two clients */
    struct link *links;
    float *inner; /* the weight of each group's link to itself */
};

/* Sums the neighbourhoods of `world` over the scenes. Groups are formed when there would be more than about
 * `budget` links; they go by the first scene, which must have every client, and the last. */
void graph_build(struct graph *graph, const struct dve_world *world, const struct scene *scenes,
                 size_t scene_count, uint32_t client_count, size_t budget);
void graph_clear(struct graph *graph);

/* How many clients a group has. */
static inline uint32_t graph_size(const struct graph *graph, uint32_t group)
{
    return graph->member_starts[group + 1] - graph->member_starts[group];
}

static inline const struct link *graph_begin(const struct graph *graph, uint32_t group)
{
    return graph->links + graph->starts[group];
}

static inline const struct link *graph_end(const struct graph *graph, uint32_t group)
{
    return graph->links + graph->starts[group + 1];
}

/* Between two clients. */
float graph_weight(const struct graph *graph, uint32_t first, uint32_t second);

/* Over all pairs of clients. A client of a larger group counts as half a pair with itself. */
double graph_total_weight(const struct graph *graph);
