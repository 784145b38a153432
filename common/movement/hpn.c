/* Hot point, near: each goal is near the hot point that is nearest. */
#include "common/movement/leg.h"

struct motion hpn_locate(const struct terrain *terrain, struct path *path, nanos time)
{
    while (time >= path->leg.arrival) {
        const struct point nearest =
            terrain->hot_points[nearest_point(terrain->hot_points, HOT_POINTS, path->leg.goal)];
        leg_head_for(&path->leg,
                     terrain_draw_normal(terrain, &path->rng, nearest, HOT_POINT_DEVIATION * terrain->scale),
                     terrain->speed, NEVER);
    }
    return leg_motion(terrain, &path->leg, time);
}
