/* Distributions say where avatars start, and movements where they go. A new one is a file here and a row in
 * patterns.c; a movement's interface is dve/movement.h. Each draws only from the seed and the avatar's own
 * random stream. */
#pragma once

#include "common/movement/population.h"

#define SPEED_TOLERANCE (1 + 1e-6) /* for a plug-in's rounding */

struct distribution {
    const char *name;
    struct point (*draw)(const struct dve_terrain *terrain, struct rng *rng);
};

/* Where the avatars of a class go while no crowd has them. */
struct way {
    struct dve_terrain terrain;
    const struct dve_movement *movement; /* NULL with a trace */
    nanos trace_start;
    bool is_checked; /* each answer is, since the movement is not ours */
    struct plugin plugin;
};

/* Starts the movement of this name on the way's terrain. `scenario` must outlast the way. */
bool way_open(struct way *way, const char *name, const struct scenario *scenario, struct error *error);
/* Also after a failure to open, or if it is all zero. */
void way_close(struct way *way);
struct dve_motion way_locate(const struct way *way, struct path *path, nanos time);

/* Whether a movement's answer is finite, in the world, and no faster than the terrain's speed. */
bool way_check_motion(const struct way *way, const struct path *path, nanos time, struct dve_motion motion,
                      struct error *error);
/* The movement's answer, unchecked. */
static inline struct dve_motion way_ask(const struct way *way, struct path *path, nanos time)
{
    return way->movement->locate(&way->terrain, &path->own, time);
}

/* As population_start(), but with no crowds. */
const struct way *population_start_way(const struct population *population, size_t visit, struct path *path);

const struct distribution *distribution_find(const char *name, struct error *error);
/* By name or path. */
const struct dve_movement *movement_find(const char *name, struct error *error);

struct point uniform_draw(const struct dve_terrain *terrain, struct rng *rng);
struct point skewed_draw(const struct dve_terrain *terrain, struct rng *rng);
struct point clustered_draw(const struct dve_terrain *terrain, struct rng *rng);

extern const struct dve_movement MOVEMENT_CCP, MOVEMENT_HPA, MOVEMENT_HPN, MOVEMENT_STATIONS, MOVEMENT_ROAM,
    MOVEMENT_STILL;

/* After roam's start with the group's random stream, start point and time. `own` is the member's stream. */
void roam_take_place_in_group(const struct dve_terrain *terrain, struct walk *walk, struct rng *own);

static inline struct walk *walk_of(struct dve_path *path)
{
    return (struct walk *)path;
}

static inline struct point terrain_clamp(const struct dve_terrain *terrain, struct point point)
{
    const struct point min = terrain->min, max = terrain->max;
    const double x = point.x < min.x ? min.x : point.x, y = point.y < min.y ? min.y : point.y;
    return (struct point){x > max.x ? max.x : x, y > max.y ? max.y : y};
}

/* Normal around `centre`, and drawn again where it falls outside the square world. */
struct point terrain_draw_normal(const struct dve_terrain *terrain, struct rng *rng, struct point centre,
                                 double deviation);
/* Uniform in the part of the disc that is inside the world, as `centre` must be. */
struct point terrain_draw_in_disc(const struct dve_terrain *terrain, struct rng *rng, struct point centre,
                                  double radius);

/* The index of the first among the nearest. */
uint32_t nearest_point(const struct point *points, uint32_t count, struct point to);
