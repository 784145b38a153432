/* SplitMix64 (Steele, Lea and Flood, 2014): the same stream on every platform. Not for secrets. */
#pragma once

#include <stdint.h>

struct rng {
    uint64_t state;
};

#define RNG_INCREMENT 0x9e3779b97f4a7c15u

static inline uint64_t rng_mix(uint64_t bits)
{
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9u;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebu;
    return bits ^ bits >> 31;
}

/* An independent stream for each purpose and index, so that one draw never shifts another. */
struct rng rng_stream(uint64_t seed, const char *purpose, uint64_t index);

static inline uint64_t rng_next(struct rng *rng)
{
    return rng_mix(rng->state += RNG_INCREMENT);
}

/* In [0, 1). */
static inline double rng_uniform(struct rng *rng)
{
    return (double)(rng_next(rng) >> 11) * 0x1p-53;
}

/* In [0, bound). */
static inline uint64_t rng_below(struct rng *rng, uint64_t bound)
{
    return (uint64_t)(((__uint128_t)rng_next(rng) * bound) >> 64);
}

/* Mean 0, deviation 1. */
double rng_normal(struct rng *rng);
