/* What grid.c, which keeps the points, shares with grid_search.c.
 *
 * Square cells are hashed into buckets that keep no key: cells that share a bucket only add candidates, which
 * the distance then rejects. Memory follows the points, however far apart they are. A bucket is a chain of
 * groups, all full but the first, and a point's place among all groups is its *spot*. */
#pragma once

#include "common/base/invariants.h"
#include "common/base/memory.h"
#include "common/world/grid.h"
#include "common/world/lanes.h"

enum {
    VACANT_GROUP = 0, /* that of every empty bucket; so spot 0 is nobody's */
};

_Static_assert((int)GRID_SPARE_LABELS >= (int)GROUP, "a search may write a whole group past its results");

struct bucket {
    uint32_t first_group, count;
};

struct place {
    struct point position;
    uint32_t spot; /* 0 if absent */
} __attribute__((packed, aligned(4)));

struct chain {
    uint32_t bucket;
    uint32_t next; /* in that bucket, or among the spare groups */
};

struct grid {
    double cells_per_unit;
    struct point origin; /* near the points, since floats are finest there */
    bool is_labelled, has_wide_lanes;
    size_t count;
    ARRAY(struct place) places; /* by slot */

    struct bucket *buckets;
    uint32_t mask, row_stride;

    struct group *groups; /* in cells from the origin */
    struct chain *chains; /* by group */
    uint32_t *slots;      /* by spot */
    uint64_t *labels;     /* by spot */
    uint32_t group_count, group_capacity, spare_group;

    ARRAY(uint32_t) found;
    ARRAY(uint32_t) searched; /* buckets */
    ARRAY(uint8_t) visited;   /* by bucket; all zero between searches */
};

/* Within this, squares of floats stay finite and cells fit their integers. */
#define FARTHEST_CELL 0x1p60

static inline double grid_scaled(const struct grid *grid, double length)
{
    const double cells = length * grid->cells_per_unit,
                 capped = cells < FARTHEST_CELL ? cells : FARTHEST_CELL;
    return capped > -FARTHEST_CELL ? capped : -FARTHEST_CELL;
}

static inline struct point grid_offset(const struct grid *grid, struct point position)
{
    return (struct point){grid_scaled(grid, position.x - grid->origin.x),
                          grid_scaled(grid, position.y - grid->origin.y)};
}

static inline int64_t grid_floor(double cells)
{
    const int64_t truncated = (int64_t)cells;
    return truncated - (cells < (double)truncated);
}

static inline uint32_t grid_bucket(const struct grid *grid, int64_t column, int64_t row)
{
    return ((uint32_t)column + (uint32_t)row * grid->row_stride) & grid->mask;
}

static inline uint32_t grid_spot(const struct grid *grid, uint32_t slot)
{
    return slot < grid->places.count ? grid->places.items[slot].spot : 0;
}
