/* Recursive bisection of clients among servers, so that each gets work in proportion to its size.
 *
 * The tree is implicit. A node is a run of the servers, and its lower child is the first half, rounded up. */
#pragma once

#include "common/alloc/strategies/workload.h"

struct division_node {
    uint32_t first, count; /* of the servers */
    uint32_t depth;
};

struct division {
    struct cut_item *servers;
    bool alternates; /* cuts go across x and y in turn; else across the longer side of the clients' box */
    bool matches;    /* servers are reordered, so that each lands near its position */
    double *cuts;    /* if not NULL, gets each cut at the index of the first server above it */
};

static inline struct division_node division_child(struct division_node node, bool upper)
{
    const uint32_t half = (node.count + 1) / 2;
    return upper ? (struct division_node){node.first + half, node.count - half, node.depth + 1}
                 : (struct division_node){node.first, half, node.depth + 1};
}

/* Divides the clients among the node's servers, and sets each one's `leaf` to its server's slot. */
void division_cut(const struct division *division, struct division_node node, const struct workload *workload,
                  const struct dve_world *world, struct cut_item *clients, size_t count);
