/* Recursive bisection of points, and the tree of cuts that it leaves. All zero is no tree. */
#pragma once

#include "common/alloc/survey.h"
#include "common/base/memory.h"

struct cut_item {
    struct point position;
    uint64_t id; /* orders identical points */
    uint32_t slot;
    uint32_t leaf; /* the node that cuts_split() put it in */
};

struct cut_node {
    uint32_t low; /* the child below `at`; the other follows it. 0 in a leaf */
    bool along_y;
    double at;
    struct bounds region;
    uint32_t label; /* of a leaf */
};

struct cuts {
    ARRAY(struct cut_node) nodes;
};

static inline double coordinate(struct point point, bool along_y)
{
    return along_y ? point.y : point.x;
}

/* Whether the items' box is higher than it is wide. */
bool cuts_is_tall(const struct cut_item *items, size_t count);
void cuts_sort(struct cut_item *items, size_t count, bool along_y);
/* Rotates the items about the origin. */
void cuts_turn(struct cut_item *items, size_t count, double angle);

/* Makes the whole plane one leaf, node 0. */
void cuts_reset(struct cuts *cuts);

/* Splits a leaf into `parts` leaves that hold equally many items, each time across the longer side of the
 * items' box. They get `labels` in order, or 0, 1, ... for NULL. Reorders the items, leaf after leaf.
 * With more than one part there must be an item for each. */
void cuts_split(struct cuts *cuts, uint32_t leaf, struct cut_item *items, size_t count,
                const uint32_t *labels, uint32_t parts);

/* The leaf that holds a point; one on a cut belongs to the upper side. */
uint32_t cuts_find(const struct cuts *cuts, struct point point);

/* Items for these client slots. Release with free(). */
struct cut_item *cuts_items(const struct dve_world *world, const uint32_t *clients, size_t count);
