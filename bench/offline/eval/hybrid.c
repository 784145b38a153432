/* A number of the nearest clients, or fewer: only those within a radius. */
#include "bench/offline/eval/neighbourhood.h"

/* The search for the nearest heeds a radius already. */
static struct neighbour_index *hybrid_open(const struct neighbourhood *neighbourhood)
{
    return NEIGHBOURHOOD_NEAREST.open(neighbourhood);
}

const struct neighbourhood_kind NEIGHBOURHOOD_HYBRID = {
    .name = "hybrid", .takes_nearest = true, .takes_radius = true, .open = hybrid_open};
