/* The spatial index: moving points, found by circle. The plane is unbounded. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/base/point.h"

enum {
    GRID_SPARE_LABELS = 16,
};

struct grid;

/* Slots that a search found, in no particular order; valid until the grid is next used. */
struct found {
    const uint32_t *slots;
    size_t count;
};

struct grid_hint {
    uint32_t buckets[4];
};

/* Searches are fastest at about `usual_radius`, and right at any. */
struct grid *grid_new(double usual_radius);
/* This one keeps a label beside each point, which spares a searcher a cache miss for each that it finds. */
struct grid *grid_new_labelled(double usual_radius);
void grid_free(struct grid *grid);

/* Adds or moves a point. Slots index an array, so keep them dense. */
void grid_put(struct grid *grid, uint32_t slot, struct point position);
/* These two do nothing if the slot is absent. A label lasts until the point is removed. */
void grid_label(struct grid *grid, uint32_t slot, uint64_t label);
void grid_remove(struct grid *grid, uint32_t slot);

/* Every slot for which point_within() holds, but `except` (which may be NO_SLOT). */
struct found grid_search(struct grid *grid, struct point centre, double radius, uint32_t except);
/* The same, as their labels. `labels` needs room for GRID_SPARE_LABELS more than the grid's points. Returns
 * their number. */
size_t grid_search_labels(struct grid *grid, struct point centre, double radius, uint32_t except,
                          uint64_t *labels);

/* Starts loading what moving that point, or a search that leaves it out, reads first. */
void grid_prefetch_slot(const struct grid *grid, uint32_t slot);
/* A search there at the usual radius reads an index, and then the points. Each of these starts loading one,
 * for a labelled grid. Call the second a while after the first, with the slot that is about to move. */
void grid_prefetch_index(const struct grid *grid, struct point centre, struct grid_hint *hint);
void grid_prefetch_points(const struct grid *grid, const struct grid_hint *hint, uint32_t slot);
