/* Distributions say where avatars start, and movements where they go. A new one is a file here and a row in
 * patterns.c. Each draws only from the seed and the avatar's own random stream. */
#pragma once

#include "common/movement/population.h"

enum {
    HOT_POINTS = 3,
};

#define HOT_POINT_DEVIATION 0.1 /* of the goals around one */

/* What all avatars of a class share. */
struct terrain {
    uint64_t seed;
    struct bounds bounds;
    double side;    /* of the square world, which begins at (0, 0) */
    double scale;   /* multiplies the lengths that are given for a world of side 1 */
    double speed;   /* per second */
    uint32_t group; /* how many roam together */
    struct point hot_points[HOT_POINTS];
    struct station_set *stations; /* NULL unless the movement needs them */
};

struct distribution {
    const char *name;
    struct point (*draw)(const struct terrain *terrain, struct rng *rng);
};

struct movement {
    const char *name;
    double speed; /* unless the scenario gives one */
    /* `path` has its random stream, and is otherwise zero. */
    void (*start)(const struct terrain *terrain, struct path *path, struct point from, nanos time);
    struct motion (*locate)(const struct terrain *terrain, struct path *path, nanos time);
};

/* Where the avatars of a class go while no crowd has them. */
struct way {
    struct terrain terrain;
    const struct movement *movement; /* NULL with a trace */
    nanos trace_start;
};

struct motion way_locate(const struct way *way, struct path *path, nanos time);

const struct distribution *distribution_find(const char *name, struct error *error);
const struct movement *movement_find(const char *name, struct error *error);

struct point uniform_draw(const struct terrain *terrain, struct rng *rng);
struct point skewed_draw(const struct terrain *terrain, struct rng *rng);
struct point clustered_draw(const struct terrain *terrain, struct rng *rng);

void ccp_start(const struct terrain *terrain, struct path *path, struct point from, nanos time);
struct motion ccp_locate(const struct terrain *terrain, struct path *path, nanos time);
struct motion hpa_locate(const struct terrain *terrain, struct path *path, nanos time);
struct motion hpn_locate(const struct terrain *terrain, struct path *path, nanos time);
void stations_start(const struct terrain *terrain, struct path *path, struct point from, nanos time);
struct motion stations_locate(const struct terrain *terrain, struct path *path, nanos time);
void roam_start(const struct terrain *terrain, struct path *path, struct point from, nanos time);
/* After roam_start() with the group's random stream, start point and time. `own` is the member's stream. */
void roam_take_place_in_group(const struct terrain *terrain, struct path *path, struct rng *own);
struct motion roam_locate(const struct terrain *terrain, struct path *path, nanos time);
struct motion still_locate(const struct terrain *terrain, struct path *path, nanos time);

static inline struct point terrain_clamp(const struct terrain *terrain, struct point point)
{
    const struct point min = terrain->bounds.min, max = terrain->bounds.max;
    const double x = point.x < min.x ? min.x : point.x, y = point.y < min.y ? min.y : point.y;
    return (struct point){x > max.x ? max.x : x, y > max.y ? max.y : y};
}

/* Normal around `centre`, and drawn again where it falls outside the square world. */
struct point terrain_draw_normal(const struct terrain *terrain, struct rng *rng, struct point centre,
                                 double deviation);
/* Uniform in the part of the disc that is inside the world, as `centre` must be. */
struct point terrain_draw_in_disc(const struct terrain *terrain, struct rng *rng, struct point centre,
                                  double radius);

/* The index of the first among the nearest. */
uint32_t nearest_point(const struct point *points, uint32_t count, struct point to);
