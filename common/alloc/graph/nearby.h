/* Finds one client's neighbours for a strategy, at a cost that does not grow with a crowd. */
#pragma once

#include <dve/strategy.h>

#include "common/world/kdtree.h"

enum {
    NEARBY_LIMIT = 64, /* of more neighbours, only the nearest are found */
};

/* Keeps the tree up to date with the world's clients. */
void nearby_notify(struct kdtree *tree, const struct dve_world *world, enum dve_event event, uint32_t slot);

/* Client slots, the farthest first; valid until the tree is next used. */
struct found nearby_find(struct kdtree *tree, const struct dve_world *world, uint32_t client);

/* How far a neighbour can be; may be INFINITY. */
double nearby_reach(const struct dve_world *world);
