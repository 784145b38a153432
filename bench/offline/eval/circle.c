/* Everyone within a radius. */
#include "bench/offline/eval/neighbourhood.h"

#include "common/base/memory.h"

struct circle_index {
    struct neighbour_index index;
    struct grid *grid;
    double radius;
};

static struct circle_index *circle_of(struct neighbour_index *index)
{
    return CONTAINER_OF(index, struct circle_index, index);
}

static void circle_put(struct neighbour_index *index, uint32_t slot, uint64_t id, struct point position)
{
    (void)id;
    grid_put(circle_of(index)->grid, slot, position);
}

static void circle_remove(struct neighbour_index *index, uint32_t slot)
{
    grid_remove(circle_of(index)->grid, slot);
}

static struct found circle_find(struct neighbour_index *index, uint32_t slot, struct point position)
{
    return grid_search(circle_of(index)->grid, position, circle_of(index)->radius, slot);
}

static void circle_close(struct neighbour_index *index)
{
    grid_free(circle_of(index)->grid);
    free(circle_of(index));
}

static struct neighbour_index *circle_open(const struct neighbourhood *neighbourhood)
{
    struct circle_index *circle = NEW(struct circle_index);
    *circle = (struct circle_index){{circle_put, circle_remove, circle_find, circle_close},
                                    grid_new(neighbourhood->radius),
                                    neighbourhood->radius};
    return &circle->index;
}

const struct neighbourhood_kind NEIGHBOURHOOD_CIRCLE = {
    .name = "circle", .takes_radius = true, .mutual = true, .open = circle_open};

struct neighbourhood neighbourhood_circle(double radius)
{
    return (struct neighbourhood){&NEIGHBOURHOOD_CIRCLE, radius, 0};
}
