/* Crowded into the corner at (0, 0): x and y are each half of a normal distribution. */
#include "common/movement/patterns.h"

#define DEVIATION_PER_SIDE 0.27

struct point skewed_draw(const struct terrain *terrain, struct rng *rng)
{
    return terrain_draw_normal(terrain, rng, (struct point){0, 0}, DEVIATION_PER_SIDE * terrain->side);
}
