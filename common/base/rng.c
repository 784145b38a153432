#include "common/base/rng.h"

#include <math.h>

struct rng rng_stream(uint64_t seed, const char *purpose, uint64_t index)
{
    uint64_t state = rng_mix(seed + RNG_INCREMENT);
    for (; *purpose; purpose++)
        state = rng_mix(state + RNG_INCREMENT + (unsigned char)*purpose);
    return (struct rng){rng_mix(state ^ rng_mix(index + RNG_INCREMENT))};
}

double rng_normal(struct rng *rng)
{
    const double length = sqrt(-2 * log(1 - rng_uniform(rng)));
    return length * cos(2 * M_PI * rng_uniform(rng));
}
