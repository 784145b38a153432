/* Who is in the world, and where: a function of the scenario alone, alike for bots, `gen` and scoring. */
#pragma once

#include "common/base/rng.h"
#include "common/plugin/plugin.h"
#include "common/scenario/classes.h"

struct population;
struct trace_sample;

/* An avatar's time in the world, over [join, leave) in run time. An id may have several, which never overlap.
 */
struct visit {
    uint32_t avatar;
    nanos join;  /* 0 for those present at the start */
    nanos leave; /* NEVER for those present at the end */
};

struct leg {
    struct point goal, velocity;
    nanos arrival; /* at `goal` */
};

enum detour_stage {
    DETOUR_CROWDING,
    DETOUR_RETURNING,
    DETOUR_REJOINING, /* this leg ends on the avatar's own way */
};

/* To a crowd and back. */
struct detour {
    struct leg leg;
    struct rng rng;
    uint32_t crowd;
    enum detour_stage stage;
};

/* What the built-in movements and traces keep in a struct dve_path. */
struct walk {
    struct rng rng;
    union {
        struct {
            struct leg leg;
            nanos departure; /* from `station` */
            uint32_t station;
        };
        struct {
            struct point start, spoke; /* `spoke` leads from the centre to `start` */
            nanos began;
            double lap;
        } circle;
        struct {
            struct point lead, run; /* the lead point at `began`, and its velocity */
            struct point slip;      /* the avatar's velocity then, less `run` */
            struct point offset;    /* from the middle of its group */
            nanos began, ends;      /* of this leg */
            nanos turns;            /* when it takes a new heading */
        } roam;
        struct {
            const struct trace_sample *sample, *last;
        } playback;
    };
};

/* How far one visit has got along its way. Plain data that the caller keeps wherever suits its cache. */
struct path {
    uint32_t changes; /* how many beginnings and ends of crowds it has passed */
    uint16_t class_index;
    bool is_diverted; /* it is on `detour` */
    union {
        struct dve_path own; /* as a movement is given it */
        struct walk walk;
    };
    uint32_t avatar;
    uint32_t party; /* its group's rank in its class, or its own if it goes alone */
    struct detour detour;
};

/* Reads the scenario's trace or stations file, if it has one. Keeps no pointer to the scenario. */
struct population *population_new(const struct scenario *scenario, struct error *error);
void population_free(struct population *population);

/* Every visit that begins before the run ends, by join time and then id. */
const struct visit *population_visits(const struct population *population, size_t *count);
struct bounds population_bounds(const struct population *population);
/* No visit covers more than this in a second, crowd actions included; INFINITY if a trace has jumps. */
double population_top_speed(const struct population *population);
/* The same for one path, which must not have passed `from`. */
double population_top_speed_between(const struct population *population, const struct path *path, nanos from,
                                    nanos to);

/* In [0, its move period). An avatar's move number n is planned at phase + n * period, if within a visit. */
nanos population_phase(const struct population *population, uint32_t avatar);

void population_start(const struct population *population, size_t visit, struct path *path);
/* Times must not decrease along one path. The answer does not depend on which times were asked before. */
struct dve_motion population_locate(const struct population *population, struct path *path, nanos time);

/* A crowd action that the scenario did not have. No path may have passed `time` yet. */
void population_add_crowd(struct population *population, nanos time, struct crowd crowd);
