/* The spatial index: moving points, found by circle. The plane is unbounded. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/base/point.h"

struct grid;

/* Slots that a search found, in no particular order; valid until the grid is next used. */
struct found {
    const uint32_t *slots;
    size_t count;
};

/* Searches are fastest at about `usual_radius`, and right at any. */
struct grid *grid_new(double usual_radius);
void grid_free(struct grid *grid);

/* Adds or moves a point. Slots index an array, so keep them dense. */
void grid_put(struct grid *grid, uint32_t slot, struct point position);
/* Does nothing if the slot is absent. */
void grid_remove(struct grid *grid, uint32_t slot);

/* Every slot for which point_within() holds, but `except` (which may be NO_SLOT). */
struct found grid_search(struct grid *grid, struct point centre, double radius, uint32_t except);

/* Starts loading what a grid_put() and a grid_search() there will need. It changes nothing. */
void grid_prefetch(const struct grid *grid, uint32_t slot, struct point centre, double radius);
