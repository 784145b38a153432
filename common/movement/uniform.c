/* Evenly over the world. */
#include "common/movement/patterns.h"

struct point uniform_draw(const struct terrain *terrain, struct rng *rng)
{
    const double x = terrain->side * rng_uniform(rng);
    return (struct point){x, terrain->side * rng_uniform(rng)};
}
