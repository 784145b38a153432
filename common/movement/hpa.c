/* Hot points, all: each goal is near a hot point chosen at random. */
#include "common/movement/leg.h"

struct motion hpa_locate(const struct terrain *terrain, struct path *path, nanos time)
{
    while (time >= path->leg.arrival) {
        const struct point chosen = terrain->hot_points[rng_below(&path->rng, HOT_POINTS)];
        leg_head_for(&path->leg,
                     terrain_draw_normal(terrain, &path->rng, chosen, HOT_POINT_DEVIATION * terrain->scale),
                     terrain->speed, NEVER);
    }
    return leg_motion(terrain, &path->leg, time);
}
