/* A number of the nearest clients, however far away they are; or for hybrid, only those within a radius. */
#include "bench/offline/eval/neighbourhood.h"

#include "common/base/memory.h"
#include "common/world/kdtree.h"

struct nearest_index {
    struct neighbour_index index;
    struct kdtree *tree;
    struct neighbourhood limits;
};

static struct nearest_index *nearest_of(struct neighbour_index *index)
{
    return CONTAINER_OF(index, struct nearest_index, index);
}

static void nearest_put(struct neighbour_index *index, uint32_t slot, uint64_t id, struct point position)
{
    kdtree_put(nearest_of(index)->tree, slot, id, position);
}

static void nearest_remove(struct neighbour_index *index, uint32_t slot)
{
    kdtree_remove(nearest_of(index)->tree, slot);
}

static struct found nearest_find(struct neighbour_index *index, uint32_t slot, struct point position)
{
    const struct nearest_index *nearest = nearest_of(index);
    return kdtree_nearest(nearest->tree, position, nearest->limits.nearest, nearest->limits.radius, slot);
}

static void nearest_close(struct neighbour_index *index)
{
    kdtree_free(nearest_of(index)->tree);
    free(nearest_of(index));
}

static struct neighbour_index *nearest_open(const struct neighbourhood *neighbourhood)
{
    struct nearest_index *nearest = NEW(struct nearest_index);
    *nearest = (struct nearest_index){
        {nearest_put, nearest_remove, nearest_find, nearest_close}, kdtree_new(), *neighbourhood};
    return &nearest->index;
}

const struct neighbourhood_kind NEIGHBOURHOOD_NEAREST = {
    .name = "nearest", .takes_nearest = true, .open = nearest_open};
const struct neighbourhood_kind NEIGHBOURHOOD_HYBRID = {
    .name = "hybrid", .takes_nearest = true, .takes_radius = true, .open = nearest_open};

struct neighbourhood neighbourhood_nearest(uint32_t count)
{
    return (struct neighbourhood){&NEIGHBOURHOOD_NEAREST, INFINITY, count};
}
