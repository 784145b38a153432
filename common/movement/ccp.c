/* Changing circular pattern: lap after lap through the start point, each on a new circle. */
#include "common/movement/patterns.h"

#include <string.h>

#define RADIUS 0.03

/* A lap depends on its number alone, so skipping any number of them is free. */
static struct rng lap_stream(const struct path *path)
{
    uint64_t bits;
    memcpy(&bits, &path->circle.lap, sizeof bits);
    return (struct rng){path->rng.state ^ rng_mix(bits)};
}

void ccp_start(const struct terrain *terrain, struct path *path, struct point from, nanos time)
{
    (void)terrain;
    path->circle.start = from;
    path->circle.began = time;
    path->circle.lap = -1;
}

struct motion ccp_locate(const struct terrain *terrain, struct path *path, nanos time)
{
    const double radius = RADIUS * terrain->scale;
    const double laps = (double)(time - path->circle.began) * (terrain->speed * (1e-9 / (2 * M_PI * radius)));
    const double lap = floor(laps);
    const bool is_new_lap = lap != path->circle.lap;
    path->circle.lap = lap;
    struct rng rng = lap_stream(path);
    const double direction = (double)(rng_next(&rng) & 2) - 1;
    if (is_new_lap) {
        const double bearing = 2 * M_PI * rng_uniform(&rng);
        path->circle.spoke = (struct point){radius * cos(bearing), radius * sin(bearing)};
    }

    const double angle = direction * 2 * M_PI * (laps - lap), cosine = cos(angle), sine = sin(angle);
    const struct point start = path->circle.start, spoke = path->circle.spoke;
    const struct point turned = {spoke.x * cosine - spoke.y * sine, spoke.x * sine + spoke.y * cosine};
    const struct point on_circle = {start.x + (turned.x - spoke.x), start.y + (turned.y - spoke.y)};
    const struct point position = terrain_clamp(terrain, on_circle);
    const double turn_rate = direction * terrain->speed * (1 / radius);
    return (struct motion){position,
                           {position.x == on_circle.x ? -turned.y * turn_rate : 0,
                            position.y == on_circle.y ? turned.x * turn_rate : 0}};
}
