/* Random and nearest points, for the distributions and movements. */
#include "common/movement/patterns.h"

static double draw_normal_within(struct rng *rng, double centre, double deviation, double side)
{
    for (int attempt = 0; attempt < 64; attempt++) {
        const double value = centre + deviation * rng_normal(rng);
        if (value >= 0 && value <= side)
            return value;
    }
    /* The world is so much narrower than the bell that the bell is flat across it. */
    return side * rng_uniform(rng);
}

struct point terrain_draw_normal(const struct dve_terrain *terrain, struct rng *rng, struct point centre,
                                 double deviation)
{
    const double x = draw_normal_within(rng, centre.x, deviation, terrain->side);
    return (struct point){x, draw_normal_within(rng, centre.y, deviation, terrain->side)};
}

struct point terrain_draw_in_disc(const struct dve_terrain *terrain, struct rng *rng, struct point centre,
                                  double radius)
{
    const struct point min = terrain_clamp(terrain, (struct point){centre.x - radius, centre.y - radius});
    const struct point max = terrain_clamp(terrain, (struct point){centre.x + radius, centre.y + radius});
    for (int attempt = 0; attempt < 64; attempt++) {
        const double x = min.x + (max.x - min.x) * rng_uniform(rng);
        const struct point point = {x, min.y + (max.y - min.y) * rng_uniform(rng)};
        if (point_within(point, centre, radius))
            return point;
    }
    return centre;
}

uint32_t nearest_point(const struct point *points, uint32_t count, struct point to)
{
    uint32_t nearest = 0;
    double least = INFINITY;
    for (uint32_t i = 0; i < count; i++) {
        const double distance = point_distance_squared(points[i], to);
        if (distance < least) {
            least = distance;
            nearest = i;
        }
    }
    return nearest;
}
