/* Each goal is near a hot point: any of them for hpa, and the nearest for hpn. */
#include "common/base/memory.h"
#include "common/movement/leg.h"

enum {
    HOT_POINTS = 3,
};

#define HOT_POINT_DEVIATION 0.1 /* of the goals around one */

static void *draw_hot_points(const struct dve_setup *setup, const struct dve_terrain *terrain)
{
    struct point *hot_points = memory_new(HOT_POINTS, sizeof *hot_points);
    struct rng rng = rng_stream(setup->seed, "hot points", 0);
    for (size_t i = 0; i < HOT_POINTS; i++)
        hot_points[i] = uniform_draw(terrain, &rng);
    return hot_points;
}

static void head_near(const struct dve_terrain *terrain, struct walk *walk, uint64_t hot_point)
{
    const struct point *hot_points = terrain->shared;
    const struct point goal =
        terrain_draw_normal(terrain, &walk->rng, hot_points[hot_point], HOT_POINT_DEVIATION * terrain->scale);
    leg_head_for(&walk->leg, goal, terrain->speed, NEVER);
}

static struct dve_motion hpa_locate(const struct dve_terrain *terrain, struct dve_path *path, nanos time)
{
    struct walk *walk = walk_of(path);
    while (time >= walk->leg.arrival)
        head_near(terrain, walk, rng_below(&walk->rng, HOT_POINTS));
    return leg_motion(terrain, &walk->leg, time);
}

static struct dve_motion hpn_locate(const struct dve_terrain *terrain, struct dve_path *path, nanos time)
{
    struct walk *walk = walk_of(path);
    while (time >= walk->leg.arrival)
        head_near(terrain, walk, nearest_point(terrain->shared, HOT_POINTS, walk->leg.goal));
    return leg_motion(terrain, &walk->leg, time);
}

const struct dve_movement MOVEMENT_HPA = {DVE_MOVEMENT_VERSION, "hpa",
                                          .speed = 0.005,       .create = draw_hot_points,
                                          .start = leg_start,   .locate = hpa_locate};

const struct dve_movement MOVEMENT_HPN = {DVE_MOVEMENT_VERSION, "hpn",
                                          .speed = 0.005,       .create = draw_hot_points,
                                          .start = leg_start,   .locate = hpn_locate};
