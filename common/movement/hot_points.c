/* Each goal is near a hot point: any of them for hpa, and the nearest for hpn. */
#include "common/movement/leg.h"

static void head_near(const struct terrain *terrain, struct path *path, uint64_t hot_point)
{
    const struct point goal = terrain_draw_normal(terrain, &path->rng, terrain->hot_points[hot_point],
                                                  HOT_POINT_DEVIATION * terrain->scale);
    leg_head_for(&path->leg, goal, terrain->speed, NEVER);
}

struct motion hpa_locate(const struct terrain *terrain, struct path *path, nanos time)
{
    while (time >= path->leg.arrival)
        head_near(terrain, path, rng_below(&path->rng, HOT_POINTS));
    return leg_motion(terrain, &path->leg, time);
}

struct motion hpn_locate(const struct terrain *terrain, struct path *path, nanos time)
{
    while (time >= path->leg.arrival)
        head_near(terrain, path, nearest_point(terrain->hot_points, HOT_POINTS, path->leg.goal));
    return leg_motion(terrain, &path->leg, time);
}
