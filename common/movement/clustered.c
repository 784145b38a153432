/* In equal, normal clusters. A larger world has more of them, not larger ones. */
#include "common/movement/patterns.h"

#define CLUSTERS_PER_AREA 4
#define DEVIATION 0.08
#define MARGIN 0.15 /* no centre is within this share of the side from an edge */

struct point clustered_draw(const struct terrain *terrain, struct rng *rng)
{
    const double side = terrain->side, scaled = side / terrain->scale;
    const double clusters = fmin(fmax(round(CLUSTERS_PER_AREA * scaled * scaled), 1), 0x1p62);
    struct rng cluster = rng_stream(terrain->seed, "cluster", rng_below(rng, (uint64_t)clusters));
    const struct point spot = uniform_draw(terrain, &cluster);
    const struct point centre = {MARGIN * side + (1 - 2 * MARGIN) * spot.x,
                                 MARGIN * side + (1 - 2 * MARGIN) * spot.y};
    return terrain_draw_normal(terrain, rng, centre, DEVIATION * terrain->scale);
}
