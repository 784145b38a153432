/* Where avatars start. */
#include "common/movement/patterns.h"

/* Evenly over the world. */
struct point uniform_draw(const struct dve_terrain *terrain, struct rng *rng)
{
    const double x = terrain->side * rng_uniform(rng);
    return (struct point){x, terrain->side * rng_uniform(rng)};
}

#define DEVIATION_PER_SIDE 0.27

/* Crowded into the corner at (0, 0): x and y are each half of a normal distribution. */
struct point skewed_draw(const struct dve_terrain *terrain, struct rng *rng)
{
    return terrain_draw_normal(terrain, rng, (struct point){0, 0}, DEVIATION_PER_SIDE * terrain->side);
}

#define CLUSTERS_PER_AREA 4
#define CLUSTER_DEVIATION 0.08
#define MARGIN 0.15 /* no centre is within this share of the side from an edge */

/* In equal, normal clusters. A larger world has more of them, not larger ones. */
struct point clustered_draw(const struct dve_terrain *terrain, struct rng *rng)
{
    const double side = terrain->side, scaled = side / terrain->scale;
    const double clusters = fmin(fmax(round(CLUSTERS_PER_AREA * scaled * scaled), 1), 0x1p62);
    struct rng cluster = rng_stream(terrain->seed, "cluster", rng_below(rng, (uint64_t)clusters));
    const struct point spot = uniform_draw(terrain, &cluster);
    const struct point centre = {MARGIN * side + (1 - 2 * MARGIN) * spot.x,
                                 MARGIN * side + (1 - 2 * MARGIN) * spot.y};
    return terrain_draw_normal(terrain, rng, centre, CLUSTER_DEVIATION * terrain->scale);
}
