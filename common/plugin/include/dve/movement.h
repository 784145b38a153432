/* The interface of a movement, for dve's own and for plug-ins alike. A movement says where an avatar is at
 * any time. A plug-in defines `dve_movement_plugin`:
 *
 *     cc -shared -fPIC -O2 mine.c -o mine.so -lm && dve sim --movement ./mine.so
 *
 * Scoring computes the positions again, in another process and at other times. So they may follow only from
 * the arguments: not from globals, a clock or rand(), nor from which times were asked before. An avatar must
 * stay in the world, and never go faster than the terrain's `speed`. Times are nanoseconds of run time. */
#ifndef DVE_MOVEMENT_H
#define DVE_MOVEMENT_H

#include <dve/shared.h>

#define DVE_MOVEMENT_VERSION 1

/* What all avatars of a class share. */
struct dve_terrain {
    uint64_t seed;
    dve_point min, max;   /* the world's corners */
    double side;          /* of the square world, which begins at (0, 0) */
    double scale;         /* multiplies the lengths that are given for a world of side 1 */
    double speed;         /* per second */
    uint32_t group;       /* how many go together; above 1 only for roam */
    const char *stations; /* the option of that name; only for stations */
    const void *shared;   /* what `create` returned */
};

/* How far one avatar has got. dve copies it and carries on from the copies, so all that changes is in here.
 */
struct dve_path {
    uint64_t random; /* the avatar's own stream, for dve_random() */
    union {          /* the movement's to use; zero at the start */
        double numbers[11];
        int64_t integers[11];
    };
};

struct dve_motion {
    dve_point position;
    dve_point velocity; /* per second */
};

/* The stream's next number, in [0, 1). This is SplitMix64. */
static inline double dve_random(uint64_t *stream)
{
    uint64_t bits = *stream += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return (double)((bits ^ bits >> 31) >> 11) * 0x1p-53;
}

/* It needs `version`, `name`, `start` and `locate`. */
struct dve_movement {
    uint32_t version; /* DVE_MOVEMENT_VERSION */
    const char *name, *summary;
    const struct dve_param *params;
    double speed; /* in a world of side 1, unless the scenario gives one */

    /* Called for each class that has this movement. Returns the terrain's `shared`. */
    void *(*create)(const struct dve_setup *setup, const struct dve_terrain *terrain);
    void (*destroy)(void *shared); /* free() if left out */
    /* An avatar joins, at a point from the scenario's distribution. */
    void (*start)(const struct dve_terrain *terrain, struct dve_path *path, dve_point from, int64_t time);
    /* Times never decrease along one path. */
    struct dve_motion (*locate)(const struct dve_terrain *terrain, struct dve_path *path, int64_t time);
};

DVE_EXPORT const struct dve_movement dve_movement_plugin;

#endif
