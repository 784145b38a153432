/* Changing circular pattern: lap after lap through the start point, each on a new circle. */
#include "common/movement/patterns.h"

#include <string.h>

#define RADIUS 0.03

/* A lap depends on its number alone, so skipping any number of them is free. */
static struct rng lap_stream(const struct walk *walk)
{
    uint64_t bits;
    memcpy(&bits, &walk->circle.lap, sizeof bits);
    return (struct rng){walk->rng.state ^ rng_mix(bits)};
}

static void ccp_start(const struct dve_terrain *terrain, struct dve_path *path, struct point from, nanos time)
{
    struct walk *walk = walk_of(path);
    (void)terrain;
    walk->circle.start = from;
    walk->circle.began = time;
    walk->circle.lap = -1;
}

static struct dve_motion ccp_locate(const struct dve_terrain *terrain, struct dve_path *path, nanos time)
{
    struct walk *walk = walk_of(path);
    const double radius = RADIUS * terrain->scale;
    const double laps = (double)(time - walk->circle.began) * (terrain->speed * (1e-9 / (2 * M_PI * radius)));
    const double lap = floor(laps);
    const bool is_new_lap = lap != walk->circle.lap;
    walk->circle.lap = lap;
    struct rng rng = lap_stream(walk);
    const double direction = (double)(rng_next(&rng) & 2) - 1;
    if (is_new_lap) {
        const double bearing = 2 * M_PI * rng_uniform(&rng);
        walk->circle.spoke = (struct point){radius * cos(bearing), radius * sin(bearing)};
    }

    const double angle = direction * 2 * M_PI * (laps - lap), cosine = cos(angle), sine = sin(angle);
    const struct point start = walk->circle.start, spoke = walk->circle.spoke;
    const struct point turned = {spoke.x * cosine - spoke.y * sine, spoke.x * sine + spoke.y * cosine};
    const struct point on_circle = {start.x + (turned.x - spoke.x), start.y + (turned.y - spoke.y)};
    const struct point position = terrain_clamp(terrain, on_circle);
    const double turn_rate = direction * terrain->speed * (1 / radius);
    return (struct dve_motion){position,
                               {position.x == on_circle.x ? -turned.y * turn_rate : 0,
                                position.y == on_circle.y ? turned.x * turn_rate : 0}};
}

const struct dve_movement MOVEMENT_CCP = {DVE_MOVEMENT_VERSION, "ccp", .speed = 0.005, .start = ccp_start,
                                          .locate = ccp_locate};
